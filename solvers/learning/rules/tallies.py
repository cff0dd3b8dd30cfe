"""The cell of a Monte Carlo learner: a weighted mean of returns, and its standard error.

Each sample adds a weighted return x and a weight y, and the estimate is Σx / Σy. The returns of
one episode are not independent, so they make one sample.
"""

import numpy as np

from solvers.learning.engine.records import Record, Records, record
from solvers.support.jit import helper
from solvers.support.numbers import Floats

FEWEST_SAMPLES = 30
"""With fewer effective samples, the spread that they show is no guide to the error."""
FEWEST_WEIGHTED_SAMPLES = 80
"""The same under importance sampling, where a few rare weights make most of the error."""
UNSEEN_SHARE = 1.5
"""If n samples agree, up to 3 / n of all may differ (the rule of three): 1.5 / n for each error."""
CLEAR_SHORTFALL = 3
"""Luck alone seldom leaves a total of importance ratios this many standard deviations short."""


class _Tally:
    value: float
    visits: int
    episode: int  # The last that visited it, counted from 1.
    action: int  # In off-policy control, the place of π(S).
    centre: float  # Returns are measured from the first, or their squares would lose the spread.
    lowest: float
    highest: float
    x: float
    y: float
    xx: float
    xy: float
    yy: float
    w: float  # The importance ratios, which are y too unless the sampling is ordinary,
    ww: float  # and their squares.
    new_x: float  # These three are the sample of the episode in play.
    new_y: float
    new_w: float


TALLY = record(_Tally)


@helper
def count_visit(tally: Record, total: float, ratio: float) -> None:
    """Count a visit that was followed by the return `total`, and widen the range to hold that."""
    if tally.y + tally.new_y == 0:  # No earlier return has any weight.
        tally.centre = total
        tally.lowest = total
        tally.highest = total
    tally.visits += 1
    # A return that the policy could not have earned leaves the range as it is.
    possible = total if ratio > 0 else tally.lowest
    tally.lowest = min(tally.lowest, possible)
    tally.highest = max(tally.highest, possible)


@helper
def add_sample(tally: Record, x: float, y: float, w: float) -> None:
    """Add a sample to the sums, and bring the estimate up to date."""
    tally.x += x
    tally.y += y
    tally.xx += x * x
    tally.xy += x * y
    tally.yy += y * y
    tally.w += w
    tally.ww += w * w
    tally.value = tally.centre + tally.x / tally.y


@helper
def add_return(tally: Record, total: float, weight: float) -> None:
    """Average in a return as a sample of its own."""
    count_visit(tally, total, weight)
    add_sample(tally, weight * (total - tally.centre), weight, weight)


@helper
def note_return(tally: Record, total: float, ratio: float, weighted: bool) -> None:
    """Put a return into the sample of the episode in play."""
    count_visit(tally, total, ratio)
    y = ratio if weighted else 1.0
    # This is ratio × total − y × centre, in a form that keeps the digits of a small deviation.
    tally.new_x += ratio * (total - tally.centre) + (ratio - y) * tally.centre
    tally.new_y += y
    tally.new_w += ratio


@helper
def close_sample(tally: Record) -> None:
    """Add the returns that were noted in this episode."""
    add_sample(tally, tally.new_x, tally.new_y, tally.new_w)
    tally.new_x = 0.0
    tally.new_y = 0.0
    tally.new_w = 0.0


def merge_tallies(total: Records, part: Records) -> None:
    """Add the samples of `part` to `total`."""
    is_empty = total["y"] == 0
    for field in "centre", "lowest", "highest":
        total[field] = np.where(is_empty, part[field], total[field])
    has_samples = part["y"] > 0
    np.minimum(total["lowest"], part["lowest"], out=total["lowest"], where=has_samples)
    np.maximum(total["highest"], part["highest"], out=total["highest"], where=has_samples)
    shift = part["centre"] - total["centre"]
    total["x"] += part["x"] + shift * part["y"]
    total["xx"] += part["xx"] + shift * (2 * part["xy"] + shift * part["yy"])
    total["xy"] += part["xy"] + shift * part["yy"]
    for field in "visits", "y", "yy", "w", "ww":
        total[field] += part[field]
    with np.errstate(invalid="ignore"):
        total["value"] = total["centre"] + total["x"] / total["y"]


def standard_errors(tallies: Records, largest_reward: float, off_policy: bool) -> Floats:
    """Return the standard error of each estimate: NaN with no sample, and inf with too few.

    The delta method gives the error of a ratio of sums. That is too small where the samples have
    missed a rare return, so there is an allowance for one more at the far end of their range.
    """
    sampled = tallies["y"] > 0
    with np.errstate(all="ignore"):
        mean = tallies["x"] / tallies["y"]
        squares = tallies["xx"] - 2 * mean * tallies["xy"] + mean**2 * tallies["yy"]
        effective = tallies["w"] ** 2 / tallies["ww"]
        variance = np.maximum(squares, 0) / tallies["y"] ** 2 * effective / (effective - 1)

        reach = np.maximum(
            tallies["highest"] - tallies["value"], tallies["value"] - tallies["lowest"]
        )
        widest = widest_gap(tallies, largest_reward)
        reach = np.where(tallies["highest"] > tallies["lowest"], reach, UNSEEN_SHARE * widest)
        variance += (reach / effective) ** 2
        if off_policy:
            variance += (_missing_weight(tallies) * np.maximum(reach, widest)) ** 2
    fewest = FEWEST_WEIGHTED_SAMPLES if off_policy else FEWEST_SAMPLES
    errors = np.where((effective >= fewest) & np.isfinite(variance), np.sqrt(variance), np.inf)
    return np.where(sampled, errors, np.nan)


def widest_gap(tallies: Records, largest_reward: float) -> float:
    """Return how far apart two returns may be, going by all that have been seen."""
    sampled = tallies[tallies["y"] > 0]
    if len(sampled) == 0:
        return largest_reward
    return max(float(sampled["highest"].max() - sampled["lowest"].min()), largest_reward)


def _missing_weight(tallies: Records) -> Floats:
    """Return the share of the policy's episodes that the samples have plainly not met.

    Importance ratios average 1, so a total that falls short by more than its noise shows that.
    """
    noise = np.sqrt(tallies["ww"])
    shortfall = tallies["visits"] - tallies["w"] - CLEAR_SHORTFALL * noise
    return np.maximum(shortfall, 0) / tallies["visits"]  # type: ignore[no-any-return]
