"""Blackjack from an infinite deck (Sutton and Barto, example 5.1), with cards as generators.

The player decides at (sum, dealer's card, usable ace). Every other state is chance's or the end,
and begins with the name of its stage.
"""

from functools import partial
from typing import Any

import cayley
from cayley import Reward, Task

Hand = tuple[Any, ...]

CARDS = ["ace", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten"]
DECK = dict.fromkeys(CARDS, "1/13") | {"ten": "4/13"}


def blackjack() -> Task:
    """Hit or stick, against a dealer who sticks on 17. A natural is settled at the deal."""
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
    hard = total - 10 * usable + card
    usable = (usable or card == 1) and hard <= 11
    return hard + 10 * usable, usable


def player(shown: int, total: int, usable: bool) -> Hand:
    if total < 12:  # No card can hurt, so there is nothing to decide.
        return "low", total, shown
    return ("loss",) if total > 21 else (total, shown, usable)


def dealer(rival: int, total: int, usable: bool) -> Hand:
    if total < 17:
        return "dealer", rival, total, usable
    return ("win",) if total > 21 or total < rival else ("draw",) if total == rival else ("loss",)
