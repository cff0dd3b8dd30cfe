"""A policy that surely finishes: follow a known route, and walk back after each slip.

Each step shortens what is left to walk by at least a fixed amount on average, the *drift*. So the
expected number of steps is at most the route's length over the drift.
"""

from dataclasses import dataclass

from cayley.routes.moves import Intentions
from cayley.words import Word
from cayley.words.syllables import inverse, product

__all__ = ["Retracing", "retracing"]

MOST_WORDS_TRIED = 2_000
"""A move that takes longer than this to undo would leave no drift anyway."""


@dataclass(frozen=True)
class Retracing:
    """How slips are made good."""

    undoing: list[int]
    """By slot of the menu, how many actions undo its move."""
    drift: float


def retracing(intentions: Intentions) -> Retracing | None:
    """Return the policy, or None if slips cannot be undone faster than they happen."""
    dynamics = intentions.dynamics
    menu = dynamics.fixed_menu
    if menu is None or not dynamics.space.alphabet.invertible:
        return None
    undoing = _fewest_actions(intentions, [inverse(dynamics.moves[m].word) for m in menu.moves])
    # A longer way back than the way that was just come might meet a wall.
    if undoing is None or (dynamics.task.blocked is not None and max(undoing) > 1):
        return None
    drifts = []
    for intended, chances in zip(intentions.of(menu).values(), menu.chances, strict=True):
        progress = [
            chance if menu.moves[slot] == intended else -chance * undoing[slot]
            for slot, chance in chances
        ]
        drifts.append(float(sum(progress)))
    return Retracing(undoing, min(drifts)) if min(drifts) > 0 else None


def _fewest_actions(intentions: Intentions, words: list[Word]) -> list[int] | None:
    """Return how many actions it takes to make each word."""
    effect = intentions.dynamics.space.effect
    wanted = [effect(word) for word in words]
    lengths = {effect(()): 0}
    queue: list[Word] = [()]
    for word in queue:
        if all(key in lengths for key in wanted):
            return [lengths[key] for key in wanted]
        if len(queue) > MOST_WORDS_TRIED:
            break
        for move in intentions.words.values():
            longer = product([word, move])
            if effect(longer) not in lengths:
                lengths[effect(longer)] = lengths[effect(word)] + 1
                queue.append(longer)
    return None
