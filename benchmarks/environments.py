"""The compiled vector environment, beside Gymnasium's `SyncVectorEnv` over the same task."""

import copy
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
from gymnasium.vector import SyncVectorEnv

from benchmarks.harness import Row, best_time
from cayley import gallery
from cayley.simulation.vector import make_vector_env

COPIES = 1024
STEPS = 10
"""Of the peer. Ours takes a hundred times as many, so that both are timed for about as long."""

CASES: dict[str, tuple[Any, dict[str, Any], float | None]] = {
    "8 pancakes": (partial(gallery.pancake, 8), {}, 100),
    "torus 300 × 300 with slip": (partial(gallery.torus, 300, 0.2), {}, 100),
    "blackjack": (gallery.blackjack, {}, 100),
    "tic-tac-toe": (gallery.tic_tac_toe, {}, 100),
    "7 pancakes, one-hot": (partial(gallery.pancake, 7), {"observation": "one-hot"}, None),
}


def seconds_a_step(envs: Any, steps: int) -> float:
    actions = np.random.default_rng(0).integers(envs.single_action_space.n, size=(steps, COPIES))
    envs.reset(seed=0)
    seconds, _ = best_time(lambda: [envs.step(row) and None for row in actions])
    return seconds / steps


def run(only: str) -> Iterator[Row]:
    for name, (define, options, target) in CASES.items():
        if only in name:
            ours = make_vector_env(define(), COPIES, **options)
            # Shallow copies share the tables, which spares the peer a long set-up and cache misses.
            peer = SyncVectorEnv([partial(copy.copy, define().env(**options))] * COPIES)
            seconds = seconds_a_step(ours, 100 * STEPS)
            work = f"{name}: a step of {COPIES:,} copies"
            yield Row(work, seconds, "SyncVectorEnv", seconds_a_step(peer, STEPS), target)
