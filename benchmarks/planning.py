"""The planners beside QuantEcon, mdpsolver, Storm and SciPy, all at a relative error of 1e-6.

Our time includes the checks, the certificate and the policy. A peer's leaves out loading.
"""

from collections.abc import Iterator
from functools import lru_cache, partial

import numpy as np
from scipy import sparse

import cayley
import solvers
from benchmarks import planning_peers as peers
from benchmarks.harness import Row, best_time, in_new_process
from cayley import gallery

SL2 = {"a": [[1, 1], [0, 1]], "b": [[1, 0], [1, 1]]}
HEISENBERG = {"x": [[1, 1, 0], [0, 1, 0], [0, 0, 1]], "y": [[1, 0, 0], [0, 1, 1], [0, 0, 1]]}


def homing(generators, modulus, slip):
    group = cayley.matrices(generators, modulus)
    return cayley.Task(group, slip=slip, terminal="e", step_reward=-1).expand().model


def irregular(count, actions, lengths, seed):
    random, chances = np.random.default_rng(seed), []
    for _ in range(actions):
        rows = np.repeat(np.arange(count), random.choice(lengths, count))
        weights, targets = random.random(len(rows)), random.integers(0, count, len(rows))
        weights /= np.bincount(rows, weights)[rows]
        chances.append(sparse.csr_array((weights, (rows, targets)), (count, count)))
    return solvers.from_arrays(chances, random.normal(size=(count, actions)))


def puzzle(name, n, slip=0.2):
    return getattr(gallery, name)(n, slip=slip).expand().model


EVERY = "QuantEcon", "mdpsolver", "Storm", "SciPy"
OTHERS = "QuantEcon", "Storm", "SciPy"
# The model, the discount, the peers, and the least speed-up over the discounted ones.
MODELS = {
    "pancake 9": (partial(puzzle, "pancake", 9), 0.99, EVERY, 5),
    "LRX 9": (partial(puzzle, "lrx", 9), 0.99, EVERY, 5),
    "torus 500 × 500": (partial(puzzle, "torus", 500), 0.999, EVERY, 5),
    "irregular, 200,000 states": (
        partial(irregular, 200_000, 4, range(1, 10), 0),
        0.99,
        EVERY[:1],
        2,
    ),
    "irregular, 8 actions": (partial(irregular, 200_000, 8, [3], 1), 0.95, EVERY[:1], 2),
    "burnt pancake 7, slip 0.1": (partial(puzzle, "burnt_pancake", 7, 0.1), 0.95, EVERY[:1], 5),
    "SL(2, 67), slip 0.5": (partial(homing, SL2, 67, 0.5), 0.99, OTHERS, 5),
    "Heisenberg mod 61, slip 0.3": (partial(homing, HEISENBERG, 61, 0.3), 0.995, OTHERS, 5),
    "LRX 10": (partial(puzzle, "lrx", 10), 0.99, EVERY[:1], 5),
}
# QuantEcon's policy iteration factorises each policy's matrix, and so needs smaller models.
NAMESAKES = [
    ("value_iteration", "pancake", 9, 0.99),
    ("value_iteration", "torus", 300, 0.999),
    ("policy_iteration", "pancake", 6, 0.99),
    ("policy_iteration", "torus", 60, 0.999),
]


def contest(work, ours, peer, load, target):
    """Time `ours`, and the fastest of the ways that `load` yields for our accuracy."""
    ours()
    seconds, solution = best_time(ours, repeats=5, budget=2)
    accuracy, timings = 1e-6 * abs(solution.values).max(), []
    for name, theirs in load(accuracy):
        # mdpsolver starts from its last answer, so only its first run counts.
        peer_seconds, values = best_time(theirs, 1 if peer == "mdpsolver" else 3, budget=1.5)
        assert abs(values - solution.values).max() <= 3 * accuracy, f"{peer} disagrees on {work}"
        timings.append((peer_seconds, f"{peer}, {name}"))
    return Row(work, seconds, min(timings)[1], min(timings)[0], target)


def against(peer, name, build, discount, target):
    model, table = loaded(build)
    if peer == "SciPy":
        ours = partial(solvers.policy_evaluation, model)
        ways = partial(peers.scipy_solves, table, "torus" in name)
        return contest(label(peer, name, discount), ours, peer, lambda _: ways(), 1)
    if peer == "Storm":
        ours, method = partial(solvers.solve, model), "optimistic value iteration"
        return contest(
            label(peer, name, 1), ours, peer, lambda _: [(method, peers.storm(table))], 10
        )
    load = partial(getattr(peers, peer.lower()), table, discount)
    ours, method = partial(solvers.solve, model, discount=discount), "modified policy iteration"
    return contest(label(peer, name, discount), ours, peer, lambda to: [(method, load(to))], target)


def label(peer, name, discount):
    kind = "uniform policy" if peer == "SciPy" else f"discount {1 if peer == 'Storm' else discount}"
    return f"{name}, {kind}"


@lru_cache(1)
def loaded(build):
    return (model := build()), peers.table(model)


def namesake(work, method, name, n, discount):
    model, table = loaded(partial(puzzle, name, n))
    ours = partial(getattr(solvers, method), model, discount=discount)
    load = partial(peers.quantecon, table, discount, method=method)
    return contest(work, ours, "QuantEcon", lambda to: [(method.replace("_", " "), load(to))], 1)


def afresh(work, task, expansion, planning, megabytes):
    code = (
        f"import solvers\nfrom cayley import gallery\ngraph = gallery.{task}.expand({expansion})\n"
    )
    seconds, peak, _ = in_new_process(f"{code}solvers.solve(graph, {planning}).start_value")
    return Row(work, seconds, megabytes=peak, megabytes_limit=megabytes)


def run(only: str) -> Iterator[Row]:
    def wanted(*words):
        return only.casefold() in " ".join(words).casefold()

    for method in "modified_policy_iteration", "value_iteration", "policy_iteration":
        peers.quantecon(peers.table(puzzle("pancake", 4)), 0.9, 1e-3, method)()  # It compiles too.
    for name, (build, discount, rivals, target) in MODELS.items():
        for peer in rivals:
            if wanted(label(peer, name, discount), peer):
                yield against(peer, name, build, discount, target)
    for method, name, n, discount in NAMESAKES:
        if wanted(work := f"`{method}`, {name} {n}"):
            yield namesake(work, method, name, n, discount)
    loaded.cache_clear()
    swaps = "random_swaps(20).replace(terminal='e', step_reward=-1, slip=0.2)"
    for work, *rest in [
        ("all swaps of 20 cards with slip, exactly", swaps, "symmetry=True", "exact=True", None),
        ("pancake 10, expanded and solved", "pancake(10, slip=0.2)", "", "", 1000),
        ("pancake 11, expanded and solved", "pancake(11, slip=0.2)", "max_states=4e7", "", 5000),
    ]:
        if wanted(work):
            yield afresh(work, *rest)
