"""Random rewards. Planners use their means; learners and environments draw from them."""

import math
from collections import defaultdict
from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property
from typing import Any, NamedTuple, Protocol, runtime_checkable

import numpy as np

from solvers.support.errors import InputError
from solvers.support.numbers import Floats, Ints, Number, distribution, fraction, number

__all__ = ["RandomRewards", "RewardDistribution", "SciPyDistribution", "spelling"]


@runtime_checkable
class SciPyDistribution(Protocol):
    """A frozen SciPy distribution, such as `scipy.stats.norm(0, 1)`."""

    def mean(self) -> Any:
        """Return the expected value."""

    def rvs(self, size: Any = None, random_state: Any = None) -> Any:
        """Draw values."""


@dataclass(frozen=True)
class RewardDistribution:
    """The sum of a draw from a finite table and one from each of some SciPy distributions.

    Adding a number or another distribution gives the distribution of the independent sum.

    Examples
    --------
    >>> bet = RewardDistribution.read({10: 0.25, 0: 0.75}) + -1
    >>> bet.mean, set(bet.draw(np.random.default_rng(0), 100).tolist()) == {-1, 9}
    (Fraction(3, 2), True)
    """

    values: tuple[Fraction, ...] = (Fraction(0),)
    """The table's values, in increasing order."""
    probabilities: tuple[Fraction, ...] = (Fraction(1),)
    scipy_terms: tuple[SciPyDistribution, ...] = ()

    @staticmethod
    def describes(given: object) -> bool:
        """Return whether `given` is a distribution in any form that `read` takes."""
        return isinstance(given, RewardDistribution | Mapping | SciPyDistribution)

    @classmethod
    def read(cls, given: object, what: str = "the reward") -> "RewardDistribution":
        """Return the distribution of {value: probability}, a SciPy distribution or a number."""
        if isinstance(given, RewardDistribution):
            return given
        if not isinstance(given, Mapping) and isinstance(given, SciPyDistribution):
            _check_mean(given, what)
            return cls(scipy_terms=(given,))
        table = given if isinstance(given, Mapping) else {given: 1}
        values = [fraction(number(value, f"A value of {what}")) for value in table]
        probabilities = distribution(list(table.values()), what)
        return cls._from_table(zip(values, probabilities, strict=True), ())

    @classmethod
    def _from_table(
        cls, table: Iterable[tuple[Fraction, Fraction]], scipy_terms: tuple[SciPyDistribution, ...]
    ) -> "RewardDistribution":
        merged = defaultdict[Fraction, Fraction](Fraction)
        for value, probability in table:
            if probability:
                merged[value] += probability
        values = tuple(sorted(merged))
        return cls(values, tuple(merged[value] for value in values), scipy_terms)

    def __add__(self, other: "RewardDistribution | Number") -> "RewardDistribution":
        if isinstance(other, int | float | Fraction):
            shift = fraction(other)
            return replace(self, values=tuple(value + shift for value in self.values))
        added = self.read(other)
        sums = (
            (value + other_value, probability * other_probability)
            for value, probability in self.table.items()
            for other_value, other_probability in added.table.items()
        )
        return self._from_table(sums, self.scipy_terms + added.scipy_terms)

    __radd__ = __add__

    def __hash__(self) -> int:
        return self._hash

    @cached_property
    def _hash(self) -> int:
        """Kept, since fractions are slow to hash, and a model may ask for each of its edges."""
        return hash((self.values, self.probabilities))

    @property
    def table(self) -> dict[Fraction, Fraction]:
        """The probability of each of `values`."""
        return dict(zip(self.values, self.probabilities, strict=True))

    @cached_property
    def mean(self) -> Fraction:
        """The expected reward. The mean of a SciPy term counts as its shortest decimal."""
        terms = [value * probability for value, probability in self.table.items()]
        terms += [fraction(float(term.mean())) for term in self.scipy_terms]
        return sum(terms, Fraction(0))

    def draw(self, random: np.random.Generator, count: int) -> Floats:
        """Return `count` independent rewards."""
        values, thresholds = self._float_table
        rewards = values[np.searchsorted(thresholds, random.random(count), "right")]
        for term in self.scipy_terms:
            rewards += term.rvs(size=count, random_state=random)
        return rewards

    @cached_property
    def _float_table(self) -> tuple[Floats, Floats]:
        """The values, and the cumulative probabilities that part them."""
        thresholds = np.cumsum(np.array(self.probabilities[:-1], float))
        return np.array(self.values, float), thresholds


class RandomRewards(NamedTuple):
    """Which outcomes of a model have a random reward, and what it is drawn from."""

    by_outcome: Ints
    """int32: a place in `distributions`, or −1 where the reward is sure."""
    distributions: tuple[RewardDistribution, ...]
    """Each is of an outcome's whole reward, so its mean is that outcome's `Rules.reward`."""

    @classmethod
    def collect(cls, by_outcome: Iterable[RewardDistribution | None]) -> "RandomRewards | None":
        """Return the record for these outcomes, or None if every reward is sure."""
        numbers: dict[RewardDistribution, int] = {}
        places = [
            -1 if each is None else numbers.setdefault(each, len(numbers)) for each in by_outcome
        ]
        return cls(np.array(places, np.int32), tuple(numbers)) if numbers else None


def spelling(given: Any) -> Hashable:
    """Return a key under which to remember how a number or a distribution was read.

    The key of an object without a hash is its identity, so the caller must keep it alive.
    """
    key: Hashable = tuple(given.items()) if isinstance(given, dict) else given
    try:
        hash(key)
    except TypeError:
        return id(given)
    kind: Any = type(given)
    return kind, key


def _check_mean(given: SciPyDistribution, what: str) -> None:
    try:
        mean = float(given.mean())
    except TypeError:
        raise InputError(
            f"The distribution of {what} must be frozen and of one number, "
            "such as scipy.stats.poisson(3)."
        ) from None
    if not math.isfinite(mean):
        raise InputError(f"The distribution of {what} has no finite mean.")
