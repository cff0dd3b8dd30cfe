"""Stopping a search in Python before its states fill the memory: each may outgrow the last."""

import gc
import sys

from solvers.support.errors import LimitError

_DEPTH = 4
"""How many levels of the objects inside a state are weighed."""
_SAMPLES = 64
"""About this many states are weighed each time that their number grows by a factor of e."""


class Footprint:
    """An estimate, from samples, of the bytes that the states found so far take."""

    def __init__(self, max_states: int, bytes_each: int) -> None:
        self.bytes_each = bytes_each
        self.allowance = max_states * bytes_each
        self.total = 0
        self.next_sample = 0

    def sample(self, vertex: int, state: object, parent: object) -> None:
        """Count `state` for all until the next sample, and raise if the allowance is spent."""
        stride = 1 + vertex // _SAMPLES
        weight = _bytes_beyond(state, parent)
        self.total += weight * stride
        self.next_sample = vertex + stride
        if self.total > self.allowance:
            raise LimitError(
                f"The search stopped at {vertex:,} states, which by then take {weight:,} bytes each"
                f" and fill the {self.allowance / 1e9:.2g} GB set aside for them. Set radius, or"
                f" raise max_states: it allows {self.bytes_each:,} bytes for each state."
            )


def _bytes_beyond(state: object, parent: object) -> int:
    """Return roughly the bytes of the objects in `state` that `parent` does not hold already."""
    total = 0
    seen = {id(parent)}
    ours = [state]
    theirs = [parent]
    for _ in range(_DEPTH):
        theirs = gc.get_referents(*(part for part in theirs if not callable(part)))
        seen.update(map(id, theirs))
        fresh = {id(part): part for part in ours if id(part) not in seen and not callable(part)}
        seen.update(fresh)
        total += sum(map(sys.getsizeof, fresh.values()))
        ours = gc.get_referents(*fresh.values())
        if not ours:
            break
    return total
