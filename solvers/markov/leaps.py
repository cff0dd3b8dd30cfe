"""Taking 2ᵏ steps of a slow chain at once: by Chebyshev polynomials, or by squaring its matrix."""

import math

import numpy as np

from solvers.markov.chains import EVEN, MarkovChain
from solvers.support.errors import LimitError
from solvers.support.numbers import Floats
from solvers.support.progress import report

LARGEST_DENSE = 2500
"""The most states for which a matrix is squared, which then takes about a second."""
MOST_SQUARINGS = 45
"""After 2⁴⁵ steps, rounding has added up to a hundredth of the mass."""
HIGHEST_DEGREE = 1_000_000
"""The same for a polynomial, whose rounding grows like the square of its degree; and it is slow."""
MOST_UNEVEN = 1e6
"""The polynomials magnify rounding by the root of the ratio between stationary probabilities."""
TAIL = 1e-16
"""The total weight of the polynomials that are left out."""
CALL_COST = 10_000
"""What one sparse product costs in Python, counted in entries of the matrix."""


class Leaps:
    """Long jumps of the distributions of a chain, which tend to `limit`."""

    def __init__(self, chain: MarkovChain, limit: Floats) -> None:
        self.arrivals = chain.matrix.T.tocsr()
        self.limit = limit
        self.powers: list[Floats] = []
        self.is_reversible = self._has_detailed_balance()

    @property
    def are_possible(self) -> bool:
        """Whether either method applies."""
        return self.is_reversible or len(self.limit) <= LARGEST_DENSE

    def take(self, now: Floats, doublings: int) -> Floats:
        """Return the distributions 2 ** `doublings` steps after `now`."""
        size = len(now)
        steps = 2**doublings
        degree = min(steps, math.ceil(math.sqrt(2 * steps * math.log(2 / TAIL))))
        can_square = size <= LARGEST_DENSE and doublings <= MOST_SQUARINGS
        cost = degree * (self.arrivals.nnz * now.shape[1] + CALL_COST)
        if self.is_reversible and degree <= HIGHEST_DEGREE and (cost < size**3 or not can_square):
            return self.limit + self._by_polynomials(now - self.limit, steps, degree)
        if not can_square:
            raise LimitError(
                f"The walk needs more than {steps:.0e} steps, which floats cannot count."
            )
        return self._power(doublings) @ now

    def _has_detailed_balance(self) -> bool:
        stationary = self.limit.max(axis=1)
        if self.limit.shape[1] > 1 or stationary.min() * MOST_UNEVEN < stationary.max():
            return False
        flow = self.arrivals * stationary
        return bool((abs(flow - flow.T) - EVEN * flow).max() <= 0)

    def _power(self, doublings: int) -> Floats:
        if not self.powers:
            self.powers.append(self.arrivals.toarray())
        while len(self.powers) <= doublings:
            report("Doubling the steps", len(self.powers))
            squared = self.powers[-1] @ self.powers[-1]
            self.powers.append(squared / squared.sum(axis=0))
        return self.powers[doublings]

    def _by_polynomials(self, excess: Floats, steps: int, degree: int) -> Floats:
        """Apply xⁿ = Σ P(|Sₙ| = k) Tₖ(x), with Sₙ a simple random walk (Carne, 1985).

        The eigenvalues of a reversible chain lie in [−1, 1], where |Tₖ| ≤ 1, so the terms beyond
        about √n can be left out.
        """
        weights = _distances_of_simple_walk(steps, degree)
        earlier = excess
        latest = self.arrivals @ excess
        total = weights[0] * earlier + weights[1] * latest
        for order in range(2, degree + 1):
            report("Leaping", order, degree)
            earlier, latest = latest, 2 * (self.arrivals @ latest) - earlier
            if weights[order]:
                total += weights[order] * latest
        return np.asarray(total)


def _distances_of_simple_walk(steps: int, farthest: int) -> Floats:
    """Return the probability that `steps` steps of ±1 end 0, 1, … `farthest` from their start."""
    reachable = np.arange(steps % 2, farthest + 1, 2)
    ratios = (steps - reachable[:-1]) / (steps + reachable[:-1] + 2)
    weights = np.zeros(farthest + 1)
    weights[reachable] = np.cumprod(np.append(1, ratios))
    weights[1:] *= 2
    return np.asarray(weights / weights.sum())
