"""Growth series by Steinberg's formula.

The reciprocal of the growth series is a sum over the sets T of generators that generate a finite
group W: of (−1)^|T| tᴺ / W(t), where N is the length of its longest element. A generator of
infinite order counts as one of order 2 would, but twice, once for each sign; for a right-angled
Artin group that gives the clique polynomial.
"""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from flint import fmpz_poly

from cayley.groups.presented.diagrams import ArtinDiagram
from cayley.groups.presented.spaces.counting import series_terms
from cayley.orbits.query import reachable

Generators = frozenset[int]


@dataclass(frozen=True)
class _RationalFunction:
    numerator: Any
    denominator: Any

    def __add__(self, other: "_RationalFunction") -> "_RationalFunction":
        numerator = self.numerator * other.denominator + other.numerator * self.denominator
        return _in_lowest_terms(numerator, self.denominator * other.denominator)

    def __mul__(self, other: "_RationalFunction") -> "_RationalFunction":
        numerator = self.numerator * other.numerator
        return _in_lowest_terms(numerator, self.denominator * other.denominator)


def _in_lowest_terms(numerator: Any, denominator: Any) -> _RationalFunction:
    common = numerator.gcd(denominator)
    return _RationalFunction(numerator // common, denominator // common)


_ONE = fmpz_poly([1])
_T = fmpz_poly([0, 1])


def coset_sphere_sizes(
    diagram: ArtinDiagram, subgroup: Generators, radius: int | None
) -> list[int]:
    """Return the growth of the cosets of the subgroup that some generators generate."""
    sums = _SteinbergSums(diagram)
    whole = sums.over(range(len(diagram.labels)))
    inner = sums.over(subgroup)
    series = inner * _RationalFunction(whole.denominator, whole.numerator)
    numerator = list(map(int, series.numerator.coeffs()))
    denominator = list(map(int, series.denominator.coeffs()))
    return series_terms(numerator, denominator, radius)


class _SteinbergSums:
    """Works out the sum a connected part at a time, since there are too many sets to list."""

    def __init__(self, diagram: ArtinDiagram) -> None:
        self.diagram = diagram
        self._known: dict[Generators, _RationalFunction] = {}

    def over(self, generators: Iterable[int]) -> _RationalFunction:
        """Return the reciprocal of the growth series of the group that these generate."""
        total = _RationalFunction(_ONE, _ONE)
        for part in map(frozenset, self.diagram.components(generators)):
            if part not in self._known:
                self._known[part] = self._over_connected(part)
            total *= self._known[part]
        return total

    def _over_connected(self, part: Generators) -> _RationalFunction:
        degrees = self.diagram.degrees(part)
        if degrees and part <= self.diagram.involutions:
            return _RationalFunction(_ONE, _poincare_polynomial(degrees))
        # Split the sets by their component that holds one generator, if they have it at all.
        pivot = max(part, key=lambda g: len(self.diagram.neighbours(g) & part))
        total = self.over(part - {pivot})
        for piece in reachable([frozenset([pivot])], lambda piece: self._grown(piece, part)):
            total += self._term(piece) * self.over(part - piece - self._border(piece))
        return total

    def _border(self, piece: Generators) -> Generators:
        return frozenset().union(*map(self.diagram.neighbours, piece)) - piece

    def _grown(self, piece: Generators, part: Generators) -> list[Generators]:
        """Return the connected sets of finite type that have one generator more."""
        larger = [piece | {generator} for generator in self._border(piece) & part]
        return [each for each in larger if self.diagram.degrees(each)]

    def _term(self, piece: Generators) -> _RationalFunction:
        polynomial = _poincare_polynomial(self.diagram.degrees(piece) or [])
        ways = 2 ** len(piece - self.diagram.involutions)
        return _RationalFunction((-1) ** len(piece) * ways * _T ** polynomial.degree(), polynomial)


def _poincare_polynomial(degrees: list[int]) -> Any:
    return math.prod((fmpz_poly([1] * degree) for degree in degrees), start=_ONE)
