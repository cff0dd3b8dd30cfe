"""What a job may spend. All is counted in work done, so the machine does not decide the outcome."""

from dataclasses import dataclass

__all__ = ["LIMITS", "Limits"]


@dataclass(frozen=True)
class Limits:
    """The most that one job may use before it is refused."""

    states: int = 10_000_000
    """The default for `max_states`: a graph this large takes a few gigabytes to solve."""
    python_states: int = 1_000_000
    """The same where Python code runs for each state, and time runs out before memory."""
    cheap_states: int = 500_000
    """How many states are worth expanding where the graph is a help but is not needed."""
    cheap_python_states: int = 100_000
    """The same where a function of the user's decides where the task can go."""

    counted_states: int = 20_000_000_000
    """The most that `growth` counts at two bits a state, which then take 5 GB."""
    frontier_states: int = 1_000_000_000
    """The same where states cannot be ranked, and each takes a look-up in a hash table."""
    frontier_bytes: int = 4_000_000_000
    """The memory for the layers of such a count."""
    neighbourhood_edges: int = 250_000
    """The edges round a start that `search` solves where there is luck: a few seconds' worth."""


LIMITS = Limits()
