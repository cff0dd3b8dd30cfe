"""Presentations as GAP, Magma and Sage define them."""

import pytest

from cayley import Task, monoid, presentation
from solvers import InputError

A4 = (((0, 2),), ((1, 3),), ((0, 1), (1, 1)) * 3)


@pytest.mark.parametrize(
    ("names", "text"),
    [
        ("u v", "F.<u,v> = FreeGroup()\nG = F / [u^2, F.1^3, (u*v)^3]"),
        ("u v", "F.<u,v> = FreeGroup()\rG = F / (F.0^2, F.gen(1)^3, (F.0*F.1)^3)"),
        ("x0 x1", "sage: F = FreeGroup(2)\nsage: G = F / [x0^2, x1^3, (x0*x1)^3]"),
        ("y0 y1", "F = FreeGroup(2, 'y'); g = F.gens(); G = F/[g[0]**2, g[1]**3, (g[0]*g[1])**3]"),
        ("a b", "F = FreeGroup('a,b')\nx, y = F.gens()\nG = F.quotient([x^2, y^3, (x*y)^3])"),
        (
            "a b",
            "F = FreeGroup(['a', 'b'])\nG = F / [F([1, 1]), F([2,2,2]), F([1,2])^3]\nG.order()",
        ),
        (
            "a b",
            "sage: F.<a,b> = FreeGroup(); F\nFree Group on generators {a, b}\n"
            "sage: G = F / [a^2, b^3,\n....:   (a*b)^3]; G\n"
            "Finitely presented group < a, b | a^2, b^3, (a*b)^3 >\nsage: G.order()\n12",
        ),
        (
            "f1 f2",
            "W := FreeGroup(2); L := GeneratorsOfGroup(W); u := L[1]; v := L[2];"
            " H := W / [u^2, v^3, (u*v)^3];",
        ),
        (
            "a b",
            'f := FreeGroup("a", "b");\r\n<free group on the generators [ a, b ]>\r\n'
            "gap> AssignGeneratorVariables(f);\r\n#I  Assigned the global variables [ a, b ]\r\n"
            "gap> rels := [a^2, b^3, (a*b)^3];\r\n[ a^2, b^3, (a*b)^3 ]\r\n"
            "gap> g := f/rels;\r\n<fp group on the generators [ a, b ]>\r\n"
            'gap> a := g.1;; StructureDescription(g);\r\n"A4"\r\ngap> ',
        ),
        (
            "f1 f2",
            "W := FreeGroup(2);\nH := W /\n  [W.1^2, W.2^3, (W.1*W.2)^3];\nn := Size(H);\n12",
        ),
        ("f1 f2", "W := FreeGroup(2); R := [f1^2, f2^3, (f1*f2)^3];\n[ f1^2, f2^3 ]\nH := W/R;"),
        ("f1 f2", "W := FreeGroup(2);; Size(W / [W.1^2, W.2^3, (W.1*W.2)^3]);"),
        ("f1 f2", "W := FreeGroup(2); c := W.1*W.2; r := c^3; H := W / [W.1^2, W.2^3, r];"),
        (
            "u v",
            'W := FreeGroup("u", "v"); AssignGeneratorVariables(W);'
            ' R := ParseRelators([u, v], "u^2=v^3=(uv)^3=1"); H := W / R;',
        ),
        (
            "u v",
            'W := FreeGroup("u","v"); H := W/ParseRelators(GeneratorsOfGroup(W), "u2,v3,(uv)3");',
        ),
        ("a b", "> G<a,b> := Group<a,b | a^2, b^3, (a*b)^3>;\n> Order(G);\n12"),
        ("a b", "F<a,b> := FreeGroup(2); R := {a^2, b^3, (a*b)^3}; G := quo<F | R>; #G;"),
    ],
)
def test_ways_to_define_one_group(names, text):
    group = Task(text).group
    assert (group.alphabet.names, tuple(group.relators)) == (tuple(names.split()), A4)


def test_a_monoid_from_gap():
    text = 'W := FreeMonoid("u"); H := W / [[W.1^12, W.1^5]];'
    assert len(Task(monoid(text)).expand()) == len(Task(text).expand()) == 12
    text = "M := FreeMonoid(2); N := M / [[M.1^2, One(M)], [M.2^2, M.2], [M.1*M.2, M.2*M.1]];"
    assert len(Task(text).expand()) == 4


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("F.<a,b> = FreeGroup(); G = F / [F.1^2, F.2^3]", "Sage, which counts from 0"),
        ("F := FreeGroup(2); G := F / [F.0^2];", "count from 1"),
        ("F := FreeGroup(1); R := [F.1^4]; Add(R, F.1^2); G := F / R;", "cannot be read"),
        ("F = FreeGroup('a'); R = [a^4]\nR += [a^2]\nG = F / R", "cannot be read"),
        ("F := FreeGroup(1); G := F / [F.1^4]; Size(G / [F.1^2]);", "cannot be read"),
        ("F := FreeGroup(1); G := F / [F.1^4]; H := Subgroup(G, [G.1^2]);", "cannot be read"),
        ("F := FreeGroup(1); G := F / rels;", "Unknown generator"),
        ("F := FreeGroup(1); G := F / [F.1^4;", "Expected|cannot be read"),
        ("F := FreeGroup(1); R := [F.1^4]; S := [F.1^2];", "one of the lists"),
        ("n := 4; F := FreeGroup(1); G := F / [F.1^n];", "wherever n stands"),
        ("F := FreeMonoid(1); G := F / [[F.1^4, F.1]];", r"cayley\.monoid"),
        ("F := FreeSemigroup(1); G := F / [[F.1^4, F.1]];", "semigroup"),
    ],
)
def test_what_would_give_another_group_is_refused(text, message):
    with pytest.raises(InputError, match=message):
        presentation(text)
