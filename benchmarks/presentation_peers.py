"""Other programs that decide presentations. Each returns its seconds and what it found.

ACE and KBMAG are the programs in GAP's packages of those names, run without GAP.
"""

import json
import re
import subprocess
import sys
import tempfile
import time
from functools import cache, partial
from pathlib import Path
from string import ascii_lowercase

from benchmarks.harness import best_time
from cayley.groups.presented.presentation import Presentation
from cayley.words import Word

PATIENCE = 6.0
"""A peer that is still running after this is stopped and given it, which understates the ratio."""
RESOLUTION = 1e-4
"""The least time given to a run from which the program's start-up is subtracted."""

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


@cache
def gap_program(package: str, name: str) -> str:
    ask = f'Print(Filename(DirectoriesPackagePrograms("{package}"), "{name}"));'
    path = subprocess.check_output(["gap", "-q", "-A", "-x", "4000"], input=ask, text=True).strip()
    if not Path(path).is_file():  # Or else a peer that never ran would count as stopped.
        raise SystemExit(f"GAP has no compiled package {package}. Install conda-forge's gap.")
    return path


def run_program(command: list[str], given: str, patience: float) -> tuple[float, str | None]:
    """Return the seconds that a program takes, and what it printed unless it failed."""
    start = time.perf_counter()
    limited = ["timeout", f"{patience:.3f}", *command]  # It also stops the program's children.
    run = subprocess.run(limited, input=given, text=True, capture_output=True, check=False)
    return time.perf_counter() - start, None if run.returncode else run.stdout


@cache
def ace_start_up() -> float:
    start = partial(run_program, [gap_program("ace", "ace")], "", PATIENCE)
    return best_time(start, repeats=20)[0]


def ace(group: Presentation) -> tuple[float, int]:
    """Run ACE's three main strategies, and return the fastest."""

    def spell(word: Word) -> str:
        return "*".join(f"{ascii_lowercase[g]}^{n}" for g, n in word)

    given = f"""Group: {ascii_lowercase[: len(group.alphabet.names)]};
        Relators: {", ".join(map(spell, group.relators))};
        Generators: {", ".join(map(spell, group.subgroup))}; Workspace: 250M;"""
    best = PATIENCE, 0
    for strategy in "Default", "HLT", "Felsch":
        command = [gap_program("ace", "ace")]
        seconds, printed = run_program(command, f"{given}\n{strategy};\nStart;\n", best[0])
        if found := re.search(r"INDEX = (\d+)", printed or ""):
            best = min(best, (seconds, int(found[1])))
    return max(best[0] - ace_start_up(), RESOLUTION), best[1]


def kbmag(group: Presentation, patience: float) -> tuple[float, int]:
    """Find and verify an automatic structure, and return the states of its acceptor, or 0.

    Its settings for large examples are tried after the usual ones fail, as its manual advises.
    """
    generators = range(len(group.alphabet.names))
    relators = (
        "*".join(f"{'g' if n > 0 else 'G'}{g}^{abs(n)}" for g, n in word) for word in group.relators
    )
    record = f"""_RWS := rec(isRWS := true, ordering := "shortlex",
        generatorOrder := [{",".join(f"g{g},G{g}" for g in generators)}],
        inverses := [{",".join(f"G{g},g{g}" for g in generators)}],
        equations := [{",".join(f"[{relator},IdWord]" for relator in relators)}]);"""
    spent = 0.0
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "group")
        path.write_text(record)
        for options in [], ["-l"]:
            command = [gap_program("kbmag", "autgroup"), *options, str(path)]
            seconds, printed = run_program(command, "", max(patience - spent, 0.01))
            spent += seconds
            if printed:
                return spent, int(re.findall(r"acceptor with (\d+) states", printed)[-1])
    return spent, 0
