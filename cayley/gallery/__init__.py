"""Ready-made tasks. Each is a short use of the public interface, to copy and change."""

from collections.abc import Callable

from cayley.gallery.blackjack import blackjack
from cayley.gallery.cubes import cube, pocket_cube, rubiks_cube, skewb
from cayley.gallery.grids import cliff, gridworld, windy_gridworld
from cayley.gallery.hanoi import hanoi
from cayley.gallery.maze import maze
from cayley.gallery.nim import nim
from cayley.gallery.puzzles import burnt_pancake, dihedral, hypercube, lrx, pancake, topspin, torus
from cayley.gallery.pyraminx import pyraminx
from cayley.gallery.shuffles import random_swaps, riffle_shuffle, top_to_random
from cayley.gallery.sliding import sliding_puzzle
from cayley.gallery.textbook import gambler, random_walk
from cayley.gallery.tic_tac_toe import tic_tac_toe
from cayley.task import Task

__all__ = [  # noqa: RUF022 (in the order that `cayley gallery` lists them)
    "random_walk",
    "gridworld",
    "windy_gridworld",
    "cliff",
    "maze",
    "gambler",
    "tic_tac_toe",
    "nim",
    "blackjack",
    "torus",
    "hypercube",
    "dihedral",
    "pancake",
    "burnt_pancake",
    "lrx",
    "topspin",
    "hanoi",
    "sliding_puzzle",
    "pocket_cube",
    "rubiks_cube",
    "cube",
    "pyraminx",
    "skewb",
    "top_to_random",
    "random_swaps",
    "riffle_shuffle",
]

TASKS: dict[str, Callable[..., Task]] = {
    name.replace("_", "-"): globals()[name] for name in __all__
}
"""Each task by its name on the command line."""
