"""From a presentation to the finished graph, beside GAP, libsemigroups and SymPy.

The peers are timed on the coset table alone. One that is still running after `PATIENCE` is
stopped and given that time, which understates the ratio.
"""

import json
import subprocess
import sys
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import combinations
from statistics import geometric_mean

import cayley
from benchmarks.harness import Row, best_time, in_new_process
from cayley.groups.presented.presentation import Presentation
from tests.known import cases

PATIENCE = 6.0

LIBSEMIGROUPS = """
import datetime, json, sys, time
import libsemigroups_pybind11 as library
count, relators, subgroup, patience = json.load(sys.stdin)
quiet = library.ReportGuard(False)
# An involution gets one letter, as it gets one column from us.
involutions = {word[0][0] for word in relators if len(word) == 1 and abs(word[0][1]) == 2}
letters = [(2 * g, 2 * g + (g not in involutions)) for g in range(count)]
used = sorted({letter for pair in letters for letter in pair})
spell = lambda word: [used.index(letters[g][n < 0]) for g, n in word for _ in range(abs(n))]
trivial = [[(g, n), (g, -n)] for g in range(count) if g not in involutions for n in (1, -1)]
presentation = library.Presentation(list(range(len(used))))
presentation.contains_empty_word(True)
presentation.rules = [side for word in trivial + relators for side in (spell(word), [])]
start = time.perf_counter()
solver = library.ToddCoxeter(library.congruence_kind.onesided, presentation)
for word in subgroup:
    solver.add_generating_pair(spell(word), [])
solver.run_for(datetime.timedelta(seconds=patience))
print(time.perf_counter() - start, solver.number_of_classes() if solver.finished() else 0)
"""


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
SMALL = ["A5 = von Dyck (2,3,5)", "PSL(2,7)", "Coxeter B4", "L2(11)"]


def ours(text: str, subgroup: Sequence[str]) -> int:
    return len(cayley.Task(cayley.presentation(text, subgroup)).expand())


def timed_peer(command: list[str], given: str, patience: float) -> tuple[float, int]:
    """Return the seconds and the index that a peer prints. The index is 0 if it was stopped."""
    try:
        printed = subprocess.check_output(command, input=given, text=True, timeout=patience + 3)
    except subprocess.TimeoutExpired:
        return patience, 0
    seconds, index = printed.split()
    return float(seconds), int(index)


def gap(group: Presentation) -> tuple[float, int]:
    relators, subgroup = (
        ", ".join("*".join(f"F.{g + 1}^{n}" for g, n in word) for word in words)
        for words in (group.relators, group.subgroup)
    )
    program = f"""F := FreeGroup({len(group.alphabet.names)});;
        relators := [{relators}];; subgroup := [{subgroup}];; start := NanosecondsSinceEpoch();;
        table := CosetTableFromGensAndRels(GeneratorsOfGroup(F), relators, subgroup : max := 10^8);;
        Print(NanosecondsSinceEpoch() - start, "e-9 ", Length(table[1]));"""
    return timed_peer(["gap", "-q", "-A", "-o", "4g"], program, PATIENCE)


def libsemigroups(group: Presentation, patience: float) -> tuple[float, int]:
    given = json.dumps([len(group.alphabet.names), group.relators, group.subgroup, patience])
    return timed_peer([sys.executable, "-c", LIBSEMIGROUPS], given, patience)


def sympy(group: Presentation) -> tuple[float, int]:
    from sympy.combinatorics.fp_groups import FpGroup

    peer = FpGroup(group.alphabet.free_group, list(map(group.alphabet.to_sympy, group.relators)))
    seconds, table = best_time(partial(peer.coset_enumeration, []), repeats=1)
    return seconds, table.n - sum(coset != own for coset, own in enumerate(table.p))


def run(only: str) -> Iterator[Row]:
    for name in "J1 over C3", "dihedral", "torus":
        ours(*LARGE[name])
    rows = []
    for name, definition in LARGE.items():
        if only not in name:
            continue
        seconds, index = best_time(partial(ours, *definition))
        group = cayley.presentation(*definition)
        answers = {"GAP": gap(group)}
        # Only the faster peer counts, so the second need not run for longer than the first.
        answers["libsemigroups"] = libsemigroups(group, 1.1 * answers["GAP"][0])
        assert {found for _, found in answers.values()} <= {index, 0}, (name, index, answers)
        peer = min(answers, key=lambda peer: answers[peer][0])
        peer_seconds, finished = answers[peer]
        peer += "" if finished else ", stopped"
        rows.append(Row(f"{name}, {index:,} states", seconds, peer, peer_seconds, target=1))
        yield rows[-1]
    if not only:
        mean = geometric_mean([row.seconds for row in rows])
        peers = geometric_mean([row.peer_seconds for row in rows])
        yield Row("geometric mean of the above", mean, "the faster", peers, target=4)
    for name in filter(lambda name: only in name, SMALL):
        seconds, index = best_time(partial(ours, *known(name)))
        peer_seconds, peer_index = sympy(cayley.presentation(*known(name)))
        assert index == peer_index, name
        yield Row(f"{name}, {index:,} states", seconds, "SymPy", peer_seconds, target=4)
    if only in (name := "refusing an infinite group, in a new process"):
        program = """import cayley, contextlib
with contextlib.suppress(RuntimeError):
    cayley.Task("<a, b | a^2, b^3, (ab)^7, [a, b]^9>").expand()"""
        seconds, megabytes, _ = in_new_process(program)
        yield Row(name, seconds, "the limit", 20, 1, megabytes, 2000)
