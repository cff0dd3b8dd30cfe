import pickle
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st
from sympy.combinatorics.free_groups import free_group

from cayley import Task, monoid, presentation
from cayley.words.alphabet import Alphabet, product
from solvers.support.errors import InputError, LimitError
from tests.known import cases


def read_by_sympy(names, relators):
    """Read words in Python's own syntax, which shares nothing with our grammar."""
    group, *generators = free_group(",".join(names))
    scope = dict(zip(names, generators, strict=True))
    words = [eval(relator.replace("^", "**"), scope) for relator in relators]
    return [tuple((group.symbols.index(s), n) for s, n in word.array_form) for word in words]


@pytest.mark.parametrize("case", cases("notations"), ids=lambda case: case["style"])
def test_known_notations(case):
    group = presentation(case["text"])
    assert list(group.relators) == read_by_sympy(*case["reading"].values())
    assert len(Task(group).expand()) == case["order"]


@pytest.mark.parametrize(
    "text",
    [
        "⟨ a , b ∣ a 2 , b 3 , ( a b ) 5 ⟩",
        "⟨ a , b ∣ a 2 , b 3 , ( a b ) 5 ⟩ "
        r"{\displaystyle \langle a,b\mid a^{2},b^{3},(ab)^{5}\rangle }",
        "⟨𝑎,𝑏∣𝑎²=𝑏³=(𝑎𝑏)⁵=𝟙⟩",
        "<a，b｜a^2，b^3，（ab）^5>",
        "\ufeff<a,\u00a0b | a^2,\u200b b^3, (a·b)^5>.",
        r"\[ A_{5} = \langle a,b \,|\, a^2 = b^3 = (ab)^5 = 1_G \rangle \tag{1} \]",
        r"\begin{equation}\label{x} \braket{a,b | a^2,b^3,{(ab)}^5} \end{equation}",
        r"\left< a,b \right| \left. a^2,~b^3,\bigl(ab\bigr)^5 = \mathrm{id} \right>",
        r"\langle \{a,b\} \mid \{a^2, b^3, (ab)^5\} \rangle",
        r"<a,b | \operatorname{ord}(a)=2, b^3=\varepsilon, \text{and } (a\circ b)^5=E>",
        "\\langle a,b \\mid a^2,b^3,(ab)^5 \rangle",
        "<math>&lt;a,b | a<sup>2</sup>, b<sup>3</sup>, (ab)<sup>5</sup>&gt;</math>",
        "<a, b | a^2=1 and b^3 -> 1 and (ab)^5 ≡ e>",
        "<a, b |\r\n a^2\r\n b^3\r\n (ab)^5\r\n>",
        "<a, b | a^2,\n b^3, (a*\n b)^5,>",
        "a b : a^{2^1}; b^(7-4); (ab)^{(3\\cdot 3+1)/2}; (aB)^\\infty",
        "G<a,b> := Group<a,b | a^2 = Id(G), b^3, (a*b)^5>;",
        "F<a,b> := FreeGroup(2); G := quo<F | a^2, b^3, (a*b)^5>;",
        'gap> f := FreeGroup("a", "b");;\ngap> r := [f.1^2,\n> f.2^3, (f.1*f.2)^5];; g := f/r;',
        'F := FreeGroup("a", "b"); x := F.2; y := F.1; G := F / [y^2, x^3, (y*x)^5]; # A5',
        'F, a, b = free_group("a, b")\nG = FpGroup(F, [a**2, b**3, (a*b)**5])',
    ],
)
def test_ways_to_paste_one_group(text):
    group = presentation(text)
    assert group.alphabet.names == ("a", "b")
    assert list(group.relators) == read_by_sympy("ab", ["a^2", "b^3", "(a*b)^5"])


@pytest.mark.parametrize(
    ("text", "meaning"),
    [
        (r"<x_1,x_2 | x^2_1 x^{-3}_{2} x1 x₂²>", "a^2*b^-3*a*b^2"),
        (r"<α,β | \alpha beta^2>", "a*b^2"),
        (r"<\bar{e},i | {\bar {e}}^{2} i e>", "a^2*b"),
        (r"<a,b | \bar a \overline{b} a¯¹ b-¹>", "a^-1*b^-1*a^-1*b^-1"),
        ("<a,A | aA^2>", "a*b^2"),
        ("<a,a' | a a'^2>", "a*b^2"),
        ("<rot,flip | rotflip^2>", "a*b^2"),
        ("<F.1,F.2 | F.1*F.2^2>", "a*b^2"),
        ("<x1,x2 | x12x23>", "a^2*b^3"),
        ("<a,b | a^{-b}>", "b^-1*a^-1*b"),
        ("<a,b | a^(b^2)>", "b^-2*a*b^2"),
        ("<a,b | [a,b,b]>", "b^-1*a^-1*b*a*b^-1*a^-1*b^-1*a*b*b"),
        ("<a,b | a/b/a>", "a*b^-1*a^-1"),
    ],
)
def test_readings(text, meaning):
    assert list(presentation(text).relators) == read_by_sympy("ab", [meaning])


@pytest.mark.parametrize(
    ("text", "one", "other"),
    [
        ("<a | a^2^3>", "(a^2)^3", "a^(2^3)"),
        ("<a, b | a^b^-1>", "(a^b)^-1", "a^(b^-1)"),
        ("<a, b, ab, ba | aba>", "ab*a", "a*ba"),
        ("<a, b | {ab}^5>", "(ab)^5", "ab^5"),
        ("<a, b, c | a/bc>", "/b*c", "/(b*c)"),
        ("<s1, s2 | s1^2, s23>", "s2^3", "generator s23"),
        ("<a, b | a^2, b^3\n ab>", "b^3, ab", "b^3*ab"),
        ("<a, b | a*~b>", "b^-1", "a space"),
    ],
)
def test_two_readings_are_both_shown(text, one, other):
    with pytest.raises(InputError, match=f"{re.escape(one)}.* or .*{re.escape(other)}"):
        presentation(text)


@pytest.mark.parametrize(
    ("before", "after", "fault"),
    [
        ("<a, b | a^2, (a", "c)^5>", "Unknown generator 'c'"),
        ("<rot, flip | rot^4, ", "flop^2>", "Did you mean 'flip'"),
        (r"\langle \sigma_1 \mid \sigma_1^{2},", r",\sigma_1 \rangle", "Expected a generator"),
        ("⟨a, b | a⁴, (ab", "⟩", r"Expected '\)'"),
        ("<a, b | ab", ")^5>", "Expected a comma"),
        ("<a, b | a^2", "", "Expected '>'"),
        ("<a | a^2", ".5>", "whole number"),
        ("<a | a", "^(1/2)>", "whole number"),
        ("<a | a^", "n>", "exponent"),
        ("<a | a^1", "e3>", "Unknown generator 'e'"),
        ("<a, b | ab ", "≠ ba>", "Expected a comma"),
        ("<x1, ", "…, x4 | x1^2>", "without dots"),
        ("<a | a^2> ", "/ N", "after '>'"),
        ('F := FreeGroup("a"); ', 'Exec("ls");', "No code is run"),
        ('F := FreeGroup("a"); G := F/[F.1^4]; ', "H := G/[F.1^2];", "cannot be read"),
    ],
)
def test_errors_point_at_their_place(before, after, fault):
    with pytest.raises(InputError, match=fault) as error:
        presentation(before + after)
    _, shown, caret = str(error.value).split("\n")
    assert shown[caret.index("^") :].rstrip("…") == after[:25]


@pytest.mark.parametrize(
    "relator",
    [
        "(" * 10_000 + "a" + ")" * 10_000,
        "a^" + "(" * 10_000 + "2" + ")" * 10_000,
        "(ab)^100000000000000",
        "a^" + "9" * 5_000,
        "a^(9^9^9)",
        "[" + "a,b," * 40 + "a]",
    ],
    ids=lambda relator: relator[:12],
)
def test_huge_text_is_refused_as_it_is_read(relator):
    with pytest.raises((LimitError, InputError), match="at character"):
        presentation(f"<a, b | {relator}>")


@pytest.mark.parametrize("relation", ["a^-1 = b", "a' = b", "[a, b]", "a^b = a", "a/b", "A = b"])
def test_a_monoid_has_no_inverses(relation):
    with pytest.raises(InputError, match=r"inverse|Unknown generator 'A'"):
        monoid(f"<a, b | {relation}>")


@given(st.text("ab1 2-^()[]{},=*/'|<>.~\\_²₁\n", max_size=14))
def test_any_text_is_read_or_refused(text):
    for source in f"<a, b | {text}>", text:
        try:
            presentation(source)
        except (InputError, LimitError) as error:
            assert str(error)


@given(
    st.sampled_from(["a b c", "e x 1", "s1 s2 s12", "R R' R2", "a b ab", "σ₁ σ₂ τ", "up U-2 a^2"]),
    st.lists(st.tuples(st.integers(0, 2), st.integers(-12, 12)), max_size=5),
)
def test_spelled_words_read_back(names, syllables):
    alphabet, word = Alphabet(tuple(names.split())), product([syllables])
    assert alphabet.read(alphabet.spell(word)) == word
    assert pickle.loads(pickle.dumps(alphabet)).read(alphabet.to_sympy(word)) == word
