"""Deciding presentations: finite groups beside ACE and SymPy, and infinite ones beside KBMAG.

For a finite group our time runs from the text to the finished graph, and a peer's is for the coset
table alone. For an infinite one both run from the text to a verified structure.

By default only cases that the peers finish quickly are run. `--only ACE`, `--only GAP` (the faster
of GAP and libsemigroups) and `--only KBMAG` each run every case, and end with the geometric mean.
"""

from collections.abc import Callable, Collection, Iterator, Sequence
from functools import partial
from itertools import combinations
from statistics import geometric_mean
from typing import NamedTuple

import cayley
from benchmarks import presentation_peers as peers
from benchmarks.harness import Row, best_time, in_new_process
from cayley.limits import LIMITS
from tests.known import cases


def coxeter(*labels: int, branch: int | None = None) -> str:
    """Return the group of a path with these labels, and one more node joined to `branch`."""
    rank = len(labels) + 1 + (branch is not None)
    orders = {(i, i + 1): label for i, label in enumerate(labels)} | {(branch, rank - 1): 3}
    names = [f"s{i}" for i in range(rank)]
    pairs = [f"(s{i} s{j})^{orders.get((i, j), 2)}" for i, j in combinations(range(rank), 2)]
    return f"<{', '.join(names)} | {', '.join([f'{name}^2' for name in names] + pairs)}>"


def known(name: str, *subgroup: str) -> tuple[str, Sequence[str]]:
    case = next(case for case in cases("presentations") if case["name"] == name)
    return f"<{', '.join(case['generators'])} | {', '.join(case['relators'])}>", subgroup


E8 = coxeter(3, 3, 3, 3, 3, 3, branch=2)
LARGE: dict[str, tuple[str, Sequence[str]]] = {
    **{name: known(name) for name in ["Coxeter B6", "Coxeter E6", "Coxeter A8", "Coxeter E7"]},
    **{name: known(name) for name in ["L3(4)", "M12", "J1", "M22", "2^4.A8"]},
    "Coxeter D6": (coxeter(3, 3, 3, 3, branch=1), ()),
    "Coxeter B7": (coxeter(4, 3, 3, 3, 3, 3), ()),
    "PSL(2,37)": ("<s, t | s^37, t^2, (st)^3, (s^4 t s^19 t)^2>", ()),
    "Sz(8)": ("<a, b | a^2, b^4, (ab)^5, (ab^2)^7, [a, b]^13, (abab^-1ab^2)^7>", ()),
    "S9, two generators": (
        "<a, b | a^2, b^9, (ab)^8, [a, b]^3, [a, b^2]^2, [a, b^3]^2, [a, b^4]^2>",
        (),
    ),
    "Heisenberg modulo 31": ("<a, b, c | a^31, b^31, c^31, [a, b] = c, [a, c], [b, c]>", ()),
    "cyclic": ("<a | a^30000>", ()),
    "dihedral": ("<r, s | r^20000, s^2, (rs)^2>", ()),
    "metacyclic": ("<a, b | a^211, b^210, a^b = a^2>", ()),
    "torus": ("<a, b | a^200, b^200, [a, b]>", ()),
    "E8 over A6": (E8, [f"s{i}" for i in range(6)]),
    "E8 over A4 × A3": (E8, ["s0", "s1", "s2", "s7", "s4", "s5", "s6"]),
    "J1 over C3": known("J1", "y"),
    "S6(2) over C7": known("S6(2)", "y"),
    "p4 over a lattice": ("<a, b | a^4, b^4, (ab)^2>", ["(ab^-1)^80", "(b^-1a)^80"]),
}
QUICK_FINITE = [
    *["Coxeter B6", "Coxeter E6", "Coxeter A8", "Coxeter D6", "L3(4)", "M12", "J1", "M22"],
    *["Sz(8)", "torus", "E8 over A4 × A3", "S6(2) over C7", "p4 over a lattice"],
]
SMALL = ["A5 = von Dyck (2,3,5)", "PSL(2,7)", "Coxeter B4", "L2(11)"]

INFINITE = {case["name"]: case["text"] for case in cases("automatic")} | {
    "knot 6_1": "<a, b | a b a^-1 b a^-1 b^-1 a b^-1 a = b a^-1 b a^-1 b^-1 a b^-1 a b>",
    "Borromean rings": "<a, b, c | [a, [b^-1, c]], [b, [c^-1, a]]>",
    "Picard group": "<a, l, t, u | a^2, l^2, (al)^2, (tl)^2, (ul)^2, (at)^3, (ual)^3, [t, u]>",
}
QUICK_INFINITE = [
    *["braid B4", "figure-eight knot", "RAAG pentagon", "knot 5_2", "Fibonacci F(2,8)"],
    *["triangle (2,3,7)", "genus-3 surface", "Weeks manifold", "Artin (3,4,5)", "wallpaper p6"],
]
KBMAG_PATIENCE = 4.0
KBMAG_NOTICEABLE = 0.1
"""There is no target where KBMAG takes fewer seconds than this."""
BALLS = {"figure-eight knot": 13, "braid B4": 11, "RAAG pentagon": 8, "Coxeter E9": 18}
TYPOS = {
    "a group": 'Task("<a, b | a^2, b^3, (ab)^7, [a, b]^9>").expand()',
    "a ball": 'Task("<a, b | a^2, b^3, (ab)^7, (ababb)^9>").expand(radius=3)',
    "a monoid": 'Task(monoid("<a, b | a^2, b^3, (ab)^7, (ababb)^9>")).expand()',
}


def ours(text: str, subgroup: Sequence[str]) -> int:
    return len(cayley.Task(cayley.presentation(text, subgroup)).expand())


def decided(text: str) -> int | float | None:
    return cayley.presentation(text).space(LIMITS.states, partial=True).size()


def mean_of(rows: list[Row], peer: str, target: float) -> Row:
    seconds = geometric_mean([row.seconds for row in rows])
    peer_seconds = geometric_mean([row.peer_seconds for row in rows])
    return Row(f"geometric mean of {len(rows)} groups", seconds, peer, peer_seconds, target=target)


def beside_ace(name: str) -> Row:
    seconds, index = best_time(partial(ours, *LARGE[name]))
    peer_seconds, found = peers.ace(cayley.presentation(*LARGE[name]))
    assert found in (index, 0), (name, index, found)
    peer = "ACE" if found else "ACE, stopped"
    return Row(f"{name}, {index:,} states", seconds, peer, peer_seconds, target=0.5)


def beside_gap(name: str) -> Row:
    seconds, index = best_time(partial(ours, *LARGE[name]))
    group = cayley.presentation(*LARGE[name])
    answers = {"GAP": peers.gap(group)}
    # Only the faster peer counts, so the second need not run for longer than the first.
    answers["libsemigroups"] = peers.libsemigroups(group, 1.1 * answers["GAP"][0])
    assert {found for _, found in answers.values()} <= {index, 0}, (name, index, answers)
    peer = min(answers, key=answers.__getitem__)
    peer_seconds, finished = answers[peer]
    peer += "" if finished else ", stopped"
    return Row(f"{name}, {index:,} states", seconds, peer, peer_seconds, target=1)


def beside_sympy(name: str) -> Row:
    seconds, index = best_time(partial(ours, *known(name)))
    peer_seconds, found = peers.sympy(cayley.presentation(*known(name)))
    assert found == index, name
    return Row(f"{name}, {index:,} states", seconds, "SymPy", peer_seconds, target=4)


def beside_kbmag(name: str) -> Row:
    seconds, size = best_time(partial(decided, INFINITE[name]), budget=0.5)
    assert size == float("inf"), name
    peer_seconds, found = peers.kbmag(cayley.presentation(INFINITE[name]), KBMAG_PATIENCE)
    target = 0.5 if peer_seconds > KBMAG_NOTICEABLE else None
    return Row(name, seconds, "KBMAG" if found else "KBMAG, stopped", peer_seconds, target)


def ball(name: str) -> Row:
    task = cayley.Task(INFINITE[name])
    task.expand(radius=8 if BALLS[name] > 8 else 5)
    seconds, graph = best_time(partial(task.expand, radius=BALLS[name]), repeats=2)
    return Row(f"ball of radius {BALLS[name]} in {name}, {len(graph):,} states", seconds)


def refusal(name: str) -> Row:
    program = f"""from cayley import Task, monoid
from solvers import LimitError
try:
    {TYPOS[name]}
except LimitError:
    print("refused")"""
    seconds, megabytes, printed = in_new_process(program)
    assert printed == "refused", name
    work = f"refusing a typo in {name}, in a new process"
    return Row(work, seconds, "the limit", 20, 1, megabytes, 2000)


class Part(NamedTuple):
    """Some cases that are measured alike."""

    name: str
    measure: Callable[[str], Row]
    cases: Collection[str]
    quick_cases: Collection[str]
    """Those that run when `--only` is not given."""
    mean_target: float | None = None


PARTS = [
    Part("ACE", beside_ace, LARGE, QUICK_FINITE, mean_target=1),
    Part("GAP or libsemigroups", beside_gap, LARGE, ["M12", "J1"], mean_target=4),
    Part("KBMAG", beside_kbmag, INFINITE, QUICK_INFINITE, mean_target=1),
    Part("SymPy", beside_sympy, SMALL, SMALL[:2]),
    Part("ball", ball, BALLS, BALLS),
    Part("refusing", refusal, TYPOS, ["a ball"]),
]


def run(only: str) -> Iterator[Row]:
    for name in "J1 over C3", "dihedral", "torus":
        ours(*LARGE[name])
    decided(INFINITE["figure-eight knot"])
    for part in PARTS:
        names = part.quick_cases
        if only:
            names = [name for name in part.cases if only in f"{part.name} {name}"]
        rows = []
        for name in names:
            rows.append(part.measure(name))
            yield rows[-1]
        if part.mean_target and len(rows) == len(part.cases):
            yield mean_of(rows, part.name, part.mean_target)
