"""Each episode's return and length, in bounded memory."""

import numpy as np

from solvers.learning.engine.records import EPISODE_TOTALS, Records
from solvers.support.numbers import Floats

MOST_ENTRIES = 2**18
"""Longer runs keep the totals of blocks of episodes, so that a history stays within 4 MB."""


def make_room_for(history: Records, shift: int, episodes: int) -> int:
    """Fit a history, whose blocks hold 2 ** `shift` episodes, to `episodes`. Return the shift."""
    while episodes > MOST_ENTRIES << shift:
        history.resize(MOST_ENTRIES, refcheck=False)
        totals = history.view(float).reshape(-1, 2)
        totals[: MOST_ENTRIES // 2] = totals[::2] + totals[1::2]
        totals[MOST_ENTRIES // 2 :] = 0
        shift += 1
    if len(history) < entry_count(episodes, shift):
        history.resize(entry_count(episodes, shift), refcheck=False)
    return shift


def entry_count(episodes: int, shift: int) -> int:
    """Return how many entries hold this many episodes."""
    return -(-episodes >> shift)


def add_history(history: Records, first_entry: int, part: Records) -> None:
    """Add the totals of `part` to those from `first_entry` on."""
    for field in EPISODE_TOTALS.names or ():
        history[field][first_entry : first_entry + len(part)] += part[field]


def block_means(totals: Floats, shift: int, episodes: int) -> Floats:
    """Return the mean of each block, of which the last may be short."""
    firsts = np.arange(entry_count(episodes, shift)) << shift
    return totals[: len(firsts)] / np.minimum(1 << shift, episodes - firsts)
