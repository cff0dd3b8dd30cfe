"""Blackjack from an infinite deck (Sutton and Barto, example 5.1), with cards as generators.

The player decides at (sum, dealer's card, usable ace). Every other state is chance's or the end,
and begins with the name of its stage.
"""

from functools import partial
from typing import Any

import cayley
from cayley.task import Task
from cayley.tasks.rewards import Reward

Hand = tuple[Any, ...]

CARDS = ["ace", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten"]
DECK = dict.fromkeys(CARDS, "1/13") | {"ten": "4/13"}
BEST_TOTAL = 21
DEALER_STICKS = 17
ACE_BONUS = 10
"""What an ace adds when it counts as 11."""


def blackjack() -> Task:
    """Hit or stick, against a dealer who sticks on 17. A natural is settled at the deal.

    Returns
    -------
    Task

    Examples
    --------
    >>> import solvers
    >>> solvers.solve(blackjack().expand()).action((20, 10, False))
    'stick'

    References
    ----------
    R. S. Sutton and A. G. Barto, Reinforcement Learning, second edition, example 5.1.
    """
    cards = {name: partial(deal, value) for value, name in enumerate(CARDS, 1)}
    return Task(
        cayley.functions(cards | {"stand": stand}, ("deal",)),
        names={name: (name,) for name in ("deal", "win", "draw", "loss")},
        turn=lambda hand: "agent" if decides(hand) else "chance",
        actions=lambda hand: {"hit": DECK, "stick": "stand"} if decides(hand) else {"card": DECK},
        terminal=["win", "draw", "loss"],
        rewards=[Reward(1, entering="win"), Reward(-1, entering="loss")],
    )


def decides(hand: Hand) -> bool:
    return not isinstance(hand[0], str)


def stand(hand: Hand) -> Hand:
    total, shown, _ = hand
    return "dealer", total, *add(shown, 0, False)


def deal(card: int, hand: Hand) -> Hand:
    """Give the card to whoever takes the next one."""
    match hand:
        case ("deal",):
            return "shown", card
        case ("shown", shown):
            return "first", card, shown
        case ("first", first, shown) if {first, card} == {1, 10}:
            return "natural", shown
        case ("first", first, shown):
            return player(shown, *add(card, *add(first, 0, False)))
        case ("natural", shown):
            return ("draw",) if {shown, card} == {1, 10} else ("win",)
        case ("dealer", rival, total, usable):
            return dealer(rival, *add(card, total, usable))
        case ("low", total, shown):
            return player(shown, *add(card, total, False))
    total, shown, usable = hand
    return player(shown, *add(card, total, usable))


def add(card: int, total: int, usable: bool) -> tuple[int, bool]:
    """Return a hand's new total, and whether an ace in it counts as 11."""
    hard = total - ACE_BONUS * usable + card
    usable = (usable or card == 1) and hard + ACE_BONUS <= BEST_TOTAL
    return hard + ACE_BONUS * usable, usable


def player(shown: int, total: int, usable: bool) -> Hand:
    if total + ACE_BONUS <= BEST_TOTAL:  # No card can hurt, so there is nothing to decide.
        return "low", total, shown
    return ("loss",) if total > BEST_TOTAL else (total, shown, usable)


def dealer(rival: int, total: int, usable: bool) -> Hand:
    if total < DEALER_STICKS:
        return "dealer", rival, total, usable
    if total > BEST_TOTAL or total < rival:
        return ("win",)
    return ("draw",) if total == rival else ("loss",)
