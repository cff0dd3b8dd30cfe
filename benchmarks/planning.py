"""The planners beside QuantEcon, mdpsolver, Storm and SciPy, all at a relative error of 1e-6.

Our time includes the checks, the certificate and the policy. A peer's leaves out loading.
PLANNING_SEED draws other models, and PLANNING_MODELS names a folder of saved ones (see
`planning_models.from_file`), where Storm is timed on their JANI sources too.
The rows marked "long" run only when `--only` names them.
"""

import os
from collections.abc import Callable, Iterator
from functools import lru_cache, partial
from math import isclose
from multiprocessing import get_context
from pathlib import Path
from random import Random
from statistics import geometric_mean
from typing import NamedTuple

import solvers
from benchmarks import planning_models as models
from benchmarks import planning_peers as peers
from benchmarks.harness import Row, best_time, in_new_process

SEED = os.environ.get("PLANNING_SEED", "0")
STORM_SECONDS = 3
"""Storm is stopped after this long, and is credited with that time."""
EXACTLY_CHECKED = 1000
"""On up to this many states, fractions settle a disagreement."""
LEAST_SECONDS = 0.02
"""On protocols, shorter times count as this."""


class Case(NamedTuple):
    name: str
    build: Callable
    discount: float
    peer: str
    target: float
    planner: str = "solve"
    long: bool = False
    saved: Path | None = None

    @property
    def work(self):
        kind = "uniform policy" if self.peer == "SciPy" else f"discount {self.discount}"
        named = "" if self.planner == "solve" else f"`{self.planner}`, "
        return f"{named}{self.name}, {kind}{' (long)' * self.long}"


def seeded(generator, *arguments):
    return lambda: generator(*arguments, Random(f"{SEED} {arguments}"))


def slippery_groups():
    for name, build, discount, long in [
        ("pancake 9", partial(models.puzzle, "pancake", 9), 0.99, False),
        ("LRX 9", partial(models.puzzle, "lrx", 9), 0.99, False),
        ("torus 500 × 500", partial(models.puzzle, "torus", 500), 0.999, True),
        ("SL(2, 67), slip 0.5", partial(models.homing, models.SL2, 67, 0.5), 0.99, False),
        (
            "Heisenberg 61, slip 0.3",
            partial(models.homing, models.HEISENBERG, 61, 0.3),
            0.995,
            True,
        ),
    ]:
        yield Case(name, build, discount, "QuantEcon", 5)
        yield Case(name, build, discount, "mdpsolver", 5, long=True)
        yield Case(name, build, 1, "Storm", 10, long=long or "pancake" in name)
        yield Case(name, build, 1, "SciPy", 1, long=long)
    burnt = partial(models.puzzle, "burnt_pancake", 7, 0.1)
    yield Case("burnt pancake 7, slip 0.1", burnt, 0.95, "QuantEcon", 5, long=True)
    yield Case("LRX 10", partial(models.puzzle, "lrx", 10), 0.99, "QuantEcon", 5, long=True)


def other_models():
    for group, discount in ("torus", 0.999), ("Heisenberg", 0.995), ("pancake", 0.99):
        for kind in "sideways", "veering", "sticky", "lopsided":
            build = seeded(models.astray, kind, group)
            yield Case(f"{kind} {group}", build, discount, "QuantEcon", 5)
    for actions, lengths, discount in (4, range(1, 10), 0.99), (8, [3], 0.95):
        build = seeded(models.irregular, 200_000, actions, lengths)
        yield Case(f"irregular, {actions} actions", build, discount, "QuantEcon", 2)
    yield Case("ring of 10,000", seeded(models.ring, 10_000), 0.999, "QuantEcon", 2)
    yield Case("ring of 100,000", seeded(models.ring, 100_000), 0.999, "QuantEcon", 2, long=True)
    for generator, sides in (models.holes, [50, 100, 200]), (models.lake, [100, 200]):
        for side in sides:
            name = f"{generator.__name__} {side} × {side}"
            yield Case(name, seeded(generator, side), 1, "Storm", 2, long=side > 100)


def namesakes():
    # QuantEcon's policy iteration factorises each policy's matrix, and so needs smaller models.
    for planner, name, n, discount in [
        ("value_iteration", "pancake", 9, 0.99),
        ("value_iteration", "torus", 300, 0.999),
        ("policy_iteration", "pancake", 6, 0.99),
        ("policy_iteration", "torus", 60, 0.999),
    ]:
        build = partial(models.puzzle, name, n)
        yield Case(f"{name} {n}", build, discount, "QuantEcon", 1, planner)


def generated_protocols():
    for kind in "timed", "staged", "shared":
        for question in "chance", "most", "least":
            build = seeded(models.protocol, kind, question)
            yield Case(f"protocol, {kind}, {question}", build, 1, "Storm", 0.5)


def saved_protocols():
    if folder := os.environ.get("PLANNING_MODELS"):
        for path in sorted(Path(folder).glob("*.npz")):
            build = partial(models.from_file, path)
            yield Case(f"protocol, saved, {path.stem}", build, 1, "Storm", 0.5, saved=path)


@lru_cache(1)
def loaded(build):
    model = build()
    return model, peers.table(model)


def contest(case):
    """Time our planner and the fastest of the peer's ways, and see that they agree."""
    model, table = loaded(case.build)
    planner = "policy_evaluation" if case.peer == "SciPy" else case.planner
    ours = partial(getattr(solvers, planner), model, discount=case.discount)
    ours()
    seconds, solution = best_time(ours, repeats=5, budget=0.5)
    accuracy = 1e-6 * abs(solution.values).max()
    if case.saved:
        start, value = models.published(case.saved)
        assert isclose(solution.values[start], value, rel_tol=1e-6), f"We are wrong on {case.work}"
    timings = []
    for name, peer_seconds, values in peer_timings(case, table, accuracy):
        error = 0 if values is None else abs(values - solution.values).max()
        if error > 3 * accuracy and len(model) <= EXACTLY_CHECKED:
            truth = ours(exact=True).values.astype(float)
            assert abs(truth - solution.values).max() <= accuracy, f"We are wrong on {case.work}"
            name, peer_seconds, error = "wrong, and counted as stopped", STORM_SECONDS, 0
        assert error <= 3 * accuracy, f"{case.peer} disagrees on {case.work}"
        timings.append((peer_seconds, f"{case.peer}, {name}"))
    peer_seconds, peer = min(timings)
    if case.name.startswith("protocol"):
        seconds, peer_seconds = max(seconds, LEAST_SECONDS), max(peer_seconds, LEAST_SECONDS)
    return Row(case.work, seconds, peer, peer_seconds, case.target)


def peer_timings(case, table, accuracy):
    """Yield the name, the seconds and the values for each of the peer's ways."""
    if case.peer == "SciPy":
        for name, work in peers.scipy_solves(table, "torus" in case.name):
            yield name, *best_time(work, budget=0.5)
    elif case.peer == "mdpsolver":  # It starts from its last answer, so only one run counts.
        work = peers.mdpsolver(table, case.discount, accuracy)
        yield "modified policy iteration", *best_time(work, repeats=1)
    elif case.peer == "QuantEcon":
        method = "modified_policy_iteration" if case.planner == "solve" else case.planner
        work = peers.quantecon(table, case.discount, accuracy, method)
        yield method.replace("_", " "), *best_time(work, budget=0.5)
    else:
        for name, optimistic in ("optimistic value iteration", True), ("sound default", False):
            seconds, values = storm_apart(partial(peers.storm, table, optimistic))
            yield name if values is not None else "stopped", seconds, values
            if case.saved and peers.jani_source(case.saved):
                seconds, at_start = storm_apart(
                    partial(peers.storm_from_source, case.saved, optimistic)
                )
                if at_start is not None:
                    assert isclose(at_start, abs(models.published(case.saved)[1]), rel_tol=3e-6)
                    yield f"{name}, from JANI", seconds, None


def storm_apart(load):
    """Time Storm in a process of its own, since it cannot be stopped in any other way."""
    context = get_context("fork")
    receiver, sender = context.Pipe(duplex=False)

    def run():
        work = load()
        sender.send("loaded")
        seconds, read = best_time(work, repeats=1)
        sender.send((seconds, read()))

    child = context.Process(target=run)
    child.start()
    sender.close()
    try:
        receiver.recv()
        return receiver.recv() if receiver.poll(STORM_SECONDS) else (STORM_SECONDS, None)
    finally:
        child.kill()
        child.join()


def afresh(work, task, expansion, planning, megabytes):
    code = (
        f"import solvers\nfrom cayley import gallery\ngraph = gallery.{task}.expand({expansion})\n"
    )
    seconds, peak, _ = in_new_process(f"{code}solvers.solve(graph, {planning}).start_value")
    return Row(work, seconds, megabytes=peak, megabytes_limit=megabytes)


def run(only: str) -> Iterator[Row]:
    def wanted(work, peer=""):
        return only.casefold() in f"{work} {peer}".casefold() and (only or "(long)" not in work)

    tiny = peers.table(models.puzzle("pancake", 4))
    for method in "modified_policy_iteration", "value_iteration", "policy_iteration":
        peers.quantecon(tiny, 0.9, 1e-3, method)()  # It compiles too.
    for case in *slippery_groups(), *other_models(), *namesakes():
        if wanted(case.work, case.peer):
            yield contest(case)

    for kind, cases in ("generated", generated_protocols()), ("saved", saved_protocols()):
        rows = []
        for case in cases:
            if wanted(case.work, case.peer):
                rows.append(contest(case))
                yield rows[-1]
        finished = [row for row in rows if "stopped" not in row.peer]
        if len(finished) > 1:
            ours = geometric_mean(row.seconds for row in finished)
            theirs = geometric_mean(row.peer_seconds for row in finished)
            work = f"the {len(finished)} {kind} protocols that Storm finished, geometric mean"
            yield Row(work, ours, "Storm", theirs, 2)

    loaded.cache_clear()
    swaps = "random_swaps(20).replace(terminal='e', step_reward=-1, slip=0.2)"
    pancakes = "pancake({}, slip=0.2)".format
    for work, *rest in [
        ("all swaps of 20 cards, exactly (long)", swaps, "symmetry=True", "exact=True", None),
        ("pancake 10, expanded and solved", pancakes(10), "", "", 1000),
        ("pancake 11, expanded and solved (long)", pancakes(11), "max_states=4e7", "", 5000),
    ]:
        if wanted(work):
            yield afresh(work, *rest)
