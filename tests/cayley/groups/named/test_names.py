import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cayley import Task, group
from cayley.groups.named import EXAMPLES, is_name
from solvers import InputError

SPELLINGS = {
    "S4": ["s4", " S_4 ", "S₄", "S_{4}", r"$\mathfrak{S}_4$", "Sym(4)", "SymmetricGroup(4)", "𝑆₄"],
    "A5": ["Alt(5)", "alternating 5", "the alternating group of degree 5", "A_5."],
    "C6": ["Z6", "Z_6", "ℤ₆", "Z/6Z", "Z/6", r"\mathbb{Z}/6\mathbb{Z}", "cyclic group of order 6"],
    "V4": ["V", "K4", "Klein", "Klein four-group", "Klein 4-group", "V_4"],
    "D4": ["Dih4", "Dih_4", "dihedral(4)", "dihedral group of order 8", "D₄", "dihedral group D4"],
    "D∞": ["Dinf", r"D_\infty", r"D_{\infty}", "infinite dihedral group"],
    "Q8": ["Q_8", "quaternion", "quaternion group", "QuaternionGroup(8)"],
    "Dic3": ["Dic_3", "dicyclic 3"],
    "F21": ["Frobenius 21", "C7:C3", "Z_7 ⋊ Z_3", r"C_7 \rtimes C_3", "F₂₁"],
    "M11": ["gap> G := MathieuGroup(11);;", "M_{11}", "Mathieu 11", "MathieuGroup(11)"],
    "SL(2,3)": ["SL2(3)", "SL_2(F_3)", "SL(2, GF(3))", "SL₂(𝔽₃)", r"\mathrm{SL}_2(\mathbb{F}_3)"],
    "PSL(2,7)": ["L2(7)", "PSL2(7)", "psl(2, 7)", "PSL(2, Z/7Z)"],
    "SL(2,Z)": ["SL2(Z)", "SL₂(ℤ)"],
    "Coxeter A5": ["coxeter a5", "Coxeter(A5)", "W(A_5)", "Coxeter group of type A5", "Coxeter-A5"],
    "Coxeter E8": ["E8", "W(E8)", "Weyl E8"],
    "Coxeter ~A2": ["Ã2", "Ã₂", "A2~", "~A2", "A~2", r"\tilde{A}_2", "affine A2", "Coxeter A2~"],
    "Coxeter [5,3,5]": ["[5,3,5]", "Coxeter [5, 3, 5]"],
    "Coxeter I2(5)": ["I2(5)", "I_2(5)"],
    "B4": ["braid 4", "Braid(4)", "B_4", "BraidGroup(4)", "braid group on 4 strands", "braid B4"],
    "triangle(2,3,7)": [
        "Triangle(2, 3, 7)",
        "Δ(2,3,7)",
        "(2,3,7) triangle group",
        "triangle 2 3 7",
    ],
    "triangle(2,3,∞)": ["triangle(2,3,inf)", "T(2, 3, oo)"],
    "surface(2)": [
        "Surface 2",
        "genus 2",
        "genus-2 surface group",
        "surface group of genus 2",
        "Σ₂",
    ],
    "Heisenberg": ["Heisenberg group", "H3(Z)", "H_3(ℤ)", "Heis"],
    "Heisenberg(5)": ["Heis(5)", "H3(F5)", "Heisenberg mod 5"],
    "C2 wr Z": ["lamplighter", "Lamplighter group", "Z_2 ≀ Z", r"\mathbb{Z}_2 \wr \mathbb{Z}"],
    "p4m": ["P4M", "p4mm", "wallpaper p4m", "wallpaper group p4m"],
    "Free(2)": ["F2", "F_2", "free group of rank 2", "FreeGroup(2)"],
    "BS(2,-3)": ["Baumslag-Solitar(2, -3)"],
    "C2 × S3": ["C2 x S3", "C2xS3", "Z_2 × S_3", r"C_2 \times S_3", "C₂×S₃", "C2 X S3"],
    "C3 × C3": ["Z_3 × Z_3", "Z3 ⊕ Z3", "(Z/3Z) x (Z/3Z)"],
    "C2^3": ["Z_2^3", "C₂³", "(Z/2Z)^3", "C_2^{3}"],
    "C2^2 × S3^2": ["(C2 x S3)^2"],
    "C2 × C2 × C3": ["(C2 x C2) x C3"],
}


@pytest.mark.parametrize(("name", "spellings"), SPELLINGS.items(), ids=list(SPELLINGS))
def test_usual_spellings(name, spellings):
    assert [group(spelling).name for spelling in [name, *spellings]] == [name] * (
        len(spellings) + 1
    )


def test_every_example_is_a_name_and_so_is_what_it_is_called():
    for example in EXAMPLES:
        assert group(group(example).name).name == group(example).name


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("dihedrl 5", "Did you mean 'dihedral 5'"),
        ("Heisenburg", "Did you mean 'Heisenberg'"),
        ("PSU(2,11)", r"Did you mean 'PSL\(2,11\)'"),
        ("C2 x lamplihgter", "Did you mean 'C2 x lamplighter'"),
        ("Coxter H3", "Did you mean 'Coxeter H3'"),
        ("p5m", "Did you mean 'p.?m'"),
        ("C2 * C3", "free product"),
        ("S4/V4", "Unknown group"),
        ("", "Unknown group"),
        ("SL(2,4)", "4 is not prime"),
        ("DihedralGroup(8)", "D4 for the one, or D8"),
        ("F5", "no one meaning"),
        ("C5:C4", "names one group only"),
        ("Frobenius(30)", "No Frobenius group"),
        ("Q6", "multiple of 4"),
        ("M13", "M11, M12"),
        ("S0", "from 1 to 1,000"),
        ("S1000000000", "from 1 to 1,000"),
        ("C2^1000000000", "number of factors"),
        ("Coxeter H5", "no Coxeter group H5"),
        ("PSL(9,101)", "projective space"),
        ("triangle(1,2,3)", "at least 2"),
    ],
)
def test_bad_names(name, message):
    with pytest.raises(InputError, match=message):
        Task(name)


@settings(derandomize=True)
@given(st.lists(st.sampled_from([*"SDCZFLhx^:~[](),- 0123", "inf", "wr", "Coxeter"]), max_size=7))
def test_any_name_is_read_or_refused(parts):
    text = "".join(parts)
    try:
        assert group(text).alphabet.names
    except InputError as error:
        assert str(error)


def test_a_presentation_is_no_name():
    assert not any(map(is_name, ["<a | a^4>", "s4 : s4^2", "a b : a^2", "Group([(2,3,4)])"]))
