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


LIMITS = Limits()
