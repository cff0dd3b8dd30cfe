"""What the actions of a rule do, in exact numbers, so that states can be compared."""

from collections.abc import Hashable
from fractions import Fraction
from typing import NamedTuple

from cayley.expansion.expansion import Expansion
from cayley.tasks.amounts import exact
from solvers.mdp.model import offsets
from solvers.mdp.rewards import RewardDistribution


class ExactOutcome(NamedTuple):
    slot: int
    probability: Fraction
    reward: Fraction | RewardDistribution


def exact_outcomes(expansion: Expansion) -> list[dict[Hashable, list[ExactOutcome]]]:
    """Return for each rule the outcomes of each of its actions."""
    table = expansion.table
    amounts = list(map(exact, table.amounts))
    amount_of = table.amount_of(table.menus.outcomes(table.menu)).tolist()
    first_outcome = offsets(table.menus.outcome_counts()[table.menu]).tolist()
    found = []
    for rule, menu in enumerate(expansion.menus):
        by_action: dict[Hashable, list[ExactOutcome]] = {}
        found.append(by_action)
        if menu is None:
            continue
        places = iter(amount_of[first_outcome[rule] : first_outcome[rule + 1]])
        for action, chances in zip(menu.actions, menu.chances, strict=True):
            by_action[action] = [
                ExactOutcome(slot, chance, amounts[next(places)]) for slot, chance in chances
            ]
    return found
