"""The one place that resolves how a state, or a set of states, is written."""

import ast
import math
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cached_property, partial
from numbers import Integral
from typing import Any

import numpy as np

from cayley.groups.base import Space, State
from cayley.orbits.query import reachable
from cayley.tasks.keywords import is_function, is_word
from cayley.tasks.memo import Memo
from solvers.support.errors import InputError, shorten, unknown
from solvers.support.numbers import distribution

PROBED_STATES = 2_000
"""Without a graph, this many states near the origin are checked for text that has two meanings."""


@dataclass(frozen=True)
class StateSet:
    """States that are listed, or that pass a test which is run once for each."""

    states: frozenset[State] = frozenset()
    predicate: Callable[[State], bool] | None = None
    written: Mapping[State, Any] = field(default_factory=dict, compare=False)
    """How the user wrote each of `states`."""

    def __call__(self, state: State) -> bool:
        return self.contains(state)

    @cached_property
    def contains(self) -> Callable[[State], bool]:
        """The test itself, for inner loops."""
        return self.predicate or self.states.__contains__

    @property
    def is_empty(self) -> bool:
        """Whether the task gave neither states nor a test."""
        return not self.states and self.predicate is None


class StateReader:
    """Reads states: a name, else a word applied to the origin, else an element.

    A predicate's answers are remembered for up to `memory` states.
    """

    def __init__(self, space: Space, names: Mapping[str, Any], memory: float = math.inf) -> None:
        self.space = space
        self.memory = memory
        self.ambiguous: dict[Any, State] = {}
        """Text that was read as a word, which is wrong if it proves to name a state as well."""
        self.named: dict[str, State] = {}  # Empty while the names are read: none refers to another.
        self.named = {name: self.one(each, f"names.{name}") for name, each in names.items()}
        self.name_of = {state: name for name, state in reversed(self.named.items())}
        self._tested: dict[int, StateSet] = {}

    def one(self, written: Any, where: str = "") -> State:
        """Return the state that `written` stands for; `where` goes into errors."""
        if isinstance(written, str):
            return self._from_text(written, where)
        if is_word(written):
            return self.space.mover(self.space.alphabet.read(written, where))(self.space.origin)
        if isinstance(written, Mapping):
            return self._from_mapping(written, where)
        return self._from_element(written, where)

    def several(self, written: Any, where: str) -> StateSet:
        """Return the set for one state, a list of them or a predicate on the element."""
        if written is None:
            return StateSet()
        if is_function(written):
            if id(written) not in self._tested:  # Keywords that share a function share its answers.
                answers = Memo(partial(_passes, written, self.space.element), self.memory)
                self._tested[id(written)] = StateSet(predicate=answers.__getitem__)
            return self._tested[id(written)]
        states = {self.one(each, where): each for each in self.listed(written, where)}
        return StateSet(frozenset(states), written=states)

    def is_several(self, written: Any) -> bool:
        """Return whether `written` lists states, and is not one state however it is spelled."""
        if isinstance(written, list):
            return self.space.text_states or not self._is_element(written)
        if isinstance(written, np.ndarray):
            return written.ndim > 0 and not self._is_element(written)
        if isinstance(written, set | frozenset):
            return type(written) is not type(self.space.origin)
        return isinstance(written, range)

    def listed(self, written: Any, where: str) -> Iterable[Any]:
        """Return the states in a list, or the one state that anything else is."""
        if self.is_several(written):
            return _in_order(written)
        if isinstance(written, list):
            raise InputError(
                f"In {where}, a list is several states. For the one state {shorten(written)}, "
                "write a tuple, or in a file { element = […] }."
            )
        return [written]

    def starts(self, written: Any) -> dict[State, Fraction]:
        """Return the probability of each start, from a state, a list or {state: probability}."""
        if is_function(written):
            raise InputError('start is a state, a list, {state: probability} or "any".')
        # {"element": …} is one state, unless that is a name.
        if isinstance(written, Mapping) and ("element" not in written or "element" in self.named):
            return self._weighted_starts(written)
        states = dict.fromkeys(map(self._start, self.listed(written, "start")))
        if not states:
            raise InputError("start lists no states.")
        return dict.fromkeys(states, Fraction(1, len(states)))

    def label(self, state: State) -> str:
        """Return the user's name for `state`, or else text that is no other state's name."""
        if state in self.name_of:
            return self.name_of[state]
        label = self.space.label(state)
        while label in self.named:
            label = f"({label})"
        return label

    def settle_ambiguities(self, is_state: Callable[[State], bool]) -> None:
        """Raise if text that was read as a word is also one of the user's own states."""
        ambiguous = self.ambiguous
        self.ambiguous = {}
        _refuse_states(ambiguous, is_state)

    def probe_ambiguities(self) -> None:
        """Do as `settle_ambiguities` among the states near the origin, and settle nothing."""
        if not self.ambiguous or not isinstance(self.space.origin, str):
            return
        movers = list(map(self.space.mover, self.space.alphabet.letters()))

        def following(state: State) -> Iterable[State]:
            found: dict[State, None] = {}
            for move in movers:
                with suppress(Exception):  # The task may forbid this move here.
                    found[move(state)] = None
            return found

        near = set(reachable([self.space.origin], following, PROBED_STATES))
        _refuse_states(self.ambiguous, near.__contains__)

    def _weighted_starts(self, written: Mapping[Any, Any]) -> dict[State, Fraction]:
        starts: dict[State, Fraction] = {}
        for each, share in zip(written, distribution([*written.values()], "start"), strict=True):
            state = self._start(each)
            if share:
                starts[state] = starts.get(state, 0) + share
        return starts

    def _start(self, written: Any) -> State:
        state = self.one(written, "start")
        is_stray_text = isinstance(written, str) and state is written
        if is_stray_text and not isinstance(self.space.origin, str):
            raise unknown("state", written, [*self.named, *self.space.alphabet.names], "start")
        return state

    def _is_element(self, written: Iterable[Any]) -> bool:
        """Return whether a list spells one element, and cannot be a list of states."""
        try:
            self.space.state(written)
        except InputError:
            return False
        try:
            for each in written:
                self.one(each)
        except InputError:
            return True
        return False

    def _from_mapping(self, written: Mapping[Any, Any], where: str) -> State:
        """Return the state for {"element": …}, or for a mapping that is itself an element."""
        if "element" not in written:
            with suppress(InputError):
                return self.space.state(written)
        for key in written:
            if key != "element":
                raise unknown("key", key, ["element"], where)
        return self._from_element(written.get("element"), where)

    def _from_element(self, element: Any, where: str) -> State:
        try:
            return self.space.state(element)
        except InputError as error:
            cause = str(error)
            if isinstance(element, Integral):
                cause += " A state is never a vertex number; graph.element(vertex) gives one."
            elif isinstance(element, tuple) and element and all(map(is_word, element)):
                cause += " A tuple is one state; for several, write a list."
            raise InputError(f"In {where}: {cause}" if where else cause) from None

    def _from_text(self, text: str, where: str) -> State:
        for name in (text, text.strip()):
            if name in self.named:
                return self.named[name]
        try:
            parsed = self.space.parse(text)
        except InputError as error:
            raise InputError(f"In {where}: {error}" if where else str(error)) from None
        if parsed is not None:
            return parsed
        if not isinstance(self.space.origin, str):
            for element in _literals(text):  # "(1,)" is a label, although 1 is also a word.
                with suppress(InputError):
                    return self.space.state(element)
        try:
            word = self.space.alphabet.read(text, where)
        except InputError as error:
            return self._from_other_text(text, where, error)
        state = self.space.mover(word)(self.space.origin)
        if self.space.text_states and state != self._as_own_state(text):
            self.ambiguous[self._as_own_state(text)] = state
        return state

    def _from_other_text(self, text: str, where: str, as_word: InputError) -> State:
        """Return the state for text that is no name and no word, or say best what is wrong."""
        if self.space.text_states:
            return self._as_own_state(text)
        if elements := _literals(text):
            return self.one(elements[0], where)
        if self.named and text.replace(" ", "").isalnum():
            raise unknown("state", text, [*self.named, *self.space.alphabet.names], where) from None
        raise InputError(f"{shorten(repr(text))} is not a state. {as_word}") from None

    def _as_own_state(self, text: str) -> State:
        """Return the state whose label is `text`, where states are the user's own values."""
        if type(self.space.origin) in (int, float):
            with suppress(ValueError):
                return type(self.space.origin)(text)
        return text


def _in_order(states: Iterable[Any]) -> list[Any]:
    if isinstance(states, set | frozenset):
        return sorted(states, key=repr)  # The order of a set changes from run to run.
    if isinstance(states, np.ndarray):  # Such as some rows of `graph.elements()`.
        return list(map(_as_tuples, states.tolist()))
    return list(states)


def _as_tuples(entry: Any) -> Any:
    return tuple(map(_as_tuples, entry)) if isinstance(entry, list) else entry


def _passes(test: Callable[[Any], object], element: Callable[[State], Any], state: State) -> bool:
    return bool(test(element(state)))


def _refuse_states(ambiguous: Mapping[Any, State], is_state: Callable[[State], bool]) -> None:
    for text, state in ambiguous.items():
        if is_state(text):
            raise InputError(
                f"{text!r} is a state, and also a word that leads to {state!r}. "
                f"Write {{'element': {text!r}}} for the one, or {state!r} for the other."
            )


def _literals(text: str) -> list[Any]:
    """Return the elements that `text` may spell, such as "(2, 0, 1)", "[2 0 1]" or "[1 1; 0 1]"."""
    text = text.strip()
    if text.startswith(("[", "(")) and "," in text:
        return _evaluated([text])
    if not (text.startswith("[") and text.endswith("]")):
        return []
    inside = text[1:-1]
    rows = [f"[{', '.join(row.split())}]" for row in inside.split(";")]
    spellings = [f"[{', '.join(rows)}]"]
    if len(rows) == 1:
        spellings.insert(0, rows[0])
    return [*_evaluated(spellings), inside.split()]  # Last, pieces that are text, as in [R G B].


def _evaluated(spellings: list[str]) -> list[Any]:
    """Return the values of those spellings that are Python literals."""
    values = []
    for spelling in spellings:
        with suppress(ValueError, SyntaxError, TypeError, MemoryError, RecursionError):
            values.append(ast.literal_eval(spelling))
    return values
