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

    # Deciding a presentation. With all of these spent, a typo is still refused within 20 seconds.
    relation_letters: int = 10_000_000
    """The letters of the relations when written out, unless the generators plainly commute."""
    enumeration_work: int = 3_000_000_000
    """The steps of each of the two coset enumerations that run side by side."""
    enumeration_bytes: int = 1_200_000_000
    """The memory for their tables, or for that of a monoid."""
    monoid_work: int = 1_000_000_000
    """The letters that each strategy for listing a monoid may trace."""
    reordering_work: int = 60_000_000
    """The steps, in Python, of all short completions with other orders of the words."""
    shortlex_work: int = 1_500_000_000
    """The steps of shortlex completion, and of the automata that are built from its rules."""
    automata_bytes: int = 600_000_000
    """The memory for building one of those automata."""
    full_effort_states: int = 1_000_000
    """Under a lower `max_states`, the work above shrinks in proportion."""
    least_effort: float = 1 / 16
    """It shrinks no further than this, since a small group may well be hard to recognise."""

    move_letters: int = 20_000
    """The letters by which one move may lengthen a normal form."""
    rewriting_steps: int = 100
    """The steps on normal forms that a search may take for each state that it is allowed. Where
    forms grow long, as on a line or a plane, the limit on states alone would allow hours."""

    def effort(self, max_states: int) -> float:
        """Return the factor by which `max_states` scales the work of deciding a presentation.

        >>> [LIMITS.effort(states) for states in (100, 500_000, 10**6, 10**7, 10**8)]
        [0.0625, 0.5, 1.0, 1.0, 10.0]
        """
        if max_states > self.states:
            return max_states / self.states
        return min(max(max_states / self.full_effort_states, self.least_effort), 1.0)


LIMITS = Limits()
