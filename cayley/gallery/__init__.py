"""Ready-made tasks. Each is a short use of the public interface, to copy and change."""

from collections.abc import Callable

from cayley.gallery.blackjack import blackjack
from cayley.gallery.cubes import pocket_cube, rubiks_cube
from cayley.gallery.puzzles import burnt_pancake, dihedral, hypercube, lrx, pancake, torus
from cayley.gallery.shuffles import random_swaps, top_to_random
from cayley.gallery.textbook import cliff, gambler, gridworld, random_walk
from cayley.gallery.tic_tac_toe import tic_tac_toe
from cayley.task import Task

__all__ = [  # noqa: RUF022 (in the order that `cayley gallery` lists them)
    "random_walk",
    "gridworld",
    "cliff",
    "gambler",
    "tic_tac_toe",
    "blackjack",
    "torus",
    "hypercube",
    "dihedral",
    "pancake",
    "burnt_pancake",
    "lrx",
    "pocket_cube",
    "rubiks_cube",
    "top_to_random",
    "random_swaps",
]

TASKS: dict[str, Callable[..., Task]] = {
    name.replace("_", "-"): globals()[name] for name in __all__
}
"""Each task by its name on the command line."""
