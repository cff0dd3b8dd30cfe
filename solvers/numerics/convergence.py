"""Judging an iteration by its rate."""

from math import inf, log


def work_left(before: float, now: float, target: float, work: float) -> float:
    """Return the work to bring an error from `now` to `target`, if `work` got it from `before`."""
    if now <= target or before == inf:
        return 0
    return work * log(now / target) / log(before / now) if now < before else inf
