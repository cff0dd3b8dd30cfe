"""The one place that resolves how a state, or a set of states, is written."""

import ast
import inspect
from collections.abc import Callable, Iterable, KeysView, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from numbers import Integral
from typing import Any

from cayley.groups.base import Space, State
from cayley.orbits.query import reachable
from cayley.words.alphabet import is_sympy_word
from solvers.support.errors import InputError, shorten, unknown

PROBED_STATES = 2_000


@dataclass(frozen=True)
class StateSet:
    """States that are listed, or that pass a test which is run once for each."""

    states: frozenset[State] = frozenset()
    predicate: Callable[[State], bool] | None = None
    written: Mapping[State, Any] = field(default_factory=dict, compare=False)
    """How the user wrote each of `states`."""

    def __call__(self, state: State) -> bool:
        return state in self.states if self.predicate is None else self.predicate(state)


def is_function(value: object) -> bool:
    """Return whether `value` is a user's function; a SymPy permutation can be called too."""
    return callable(value) and not hasattr(value, "array_form")


def check_arguments(function: Any, what: str, *arguments: str) -> None:
    """Raise if a user's function cannot be called with these arguments."""
    try:
        inspect.signature(function).bind(*arguments)
    except TypeError:
        raise InputError(f"{what} must take ({', '.join(arguments)}).") from None
    except ValueError:  # Some built-in functions do not tell their signature.
        pass


def is_word(value: object) -> bool:
    """Return whether `value` is text or a SymPy free-group element."""
    return isinstance(value, str) or is_sympy_word(value)


class Places:
    """Reads states: a name, else a word applied to the origin, else an element."""

    def __init__(self, space: Space, names: Mapping[str, Any]) -> None:
        self.space = space
        self.doubtful: dict[Any, State] = {}
        """Text that was read as a word, which is wrong if it proves to name a state as well."""
        self.named: dict[str, State] = {}  # Empty while the names are read: none refers to another.
        self.named = {name: self.one(each, f"names.{name}") for name, each in names.items()}
        self.name_of = {state: name for name, state in reversed(self.named.items())}
        self._predicates: dict[int, StateSet] = {}

    def one(self, written: Any, where: str = "") -> State:
        """Return the state that `written` stands for; `where` goes into errors."""
        if isinstance(written, str):
            return self._from_text(written, where)
        if is_word(written):
            return self._reached_by(written, where)
        if isinstance(written, Mapping):
            for key in written.keys() - {"element"}:
                raise unknown("key", key, ["element"], where)
            written = written.get("element")
        try:
            return self.space.state(written)
        except InputError as error:
            cause = str(error)
            if isinstance(written, Integral):
                cause += " A state is never a vertex number; graph.element(vertex) gives one."
            elif isinstance(written, tuple) and written and all(map(is_word, written)):
                cause += " A tuple is one state; for several, write a list."
            raise InputError(f"In {where}: {cause}" if where else cause) from None

    def several(self, written: Any, where: str) -> StateSet:
        """Return the set for one state, a list of them or a predicate on the element."""
        if written is None:
            return StateSet()
        if is_function(written):
            return self._predicates.setdefault(id(written), self._tested_by(written))
        states = {self.one(each, where): each for each in self.listed(written, where)}
        return StateSet(frozenset(states), written=states)

    def listed(self, written: Any, where: str) -> Iterable[Any]:
        """Return the states in a list, or the one state that anything else is."""
        if isinstance(written, list) and not self.space.text_states and self._is_element(written):
            raise InputError(
                f"In {where}, a list is several states. For the one state {shorten(written)}, "
                "write a tuple, or in a file { element = […] }."
            )
        if isinstance(written, set | frozenset) and type(written) is not type(self.space.origin):
            return sorted(written, key=repr)  # The order of a set changes from run to run.
        return written if isinstance(written, list | range | KeysView) else [written]

    def label(self, state: State) -> str:
        """Return the user's name for `state`, or else text that is no other state's name."""
        if state in self.name_of:
            return self.name_of[state]
        label = self.space.label(state)
        while label in self.named:
            label = f"({label})"
        return label

    def settle_doubts(self, is_state: Callable[[State], bool]) -> None:
        """Raise if text that was read as a word is also one of the user's own states."""
        doubtful, self.doubtful = self.doubtful, {}
        _refuse_states(doubtful, is_state)

    def check_doubts_early(self) -> None:
        """Do as `settle_doubts` among the states near the origin, and keep the doubts for later."""
        if not self.doubtful or not isinstance(self.space.origin, str):
            return
        movers = list(map(self.space.mover, self.space.alphabet.letters()))

        def following(state: State) -> Iterable[State]:
            found: dict[State, None] = {}
            for move in movers:
                with suppress(Exception):  # The task may forbid this move here.
                    found[move(state)] = None
            return found

        near = set(reachable([self.space.origin], following, PROBED_STATES))
        _refuse_states(self.doubtful, near.__contains__)

    def _is_element(self, written: list[Any]) -> bool:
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

    def _tested_by(self, test: Callable[[Any], object]) -> StateSet:
        answers: dict[State, bool] = {}
        element = self.space.element

        def predicate(state: State) -> bool:
            if (answer := answers.get(state)) is None:
                answer = answers[state] = bool(test(element(state)))
            return answer

        return StateSet(predicate=predicate)

    def _reached_by(self, word: Any, where: str) -> State:
        return self.space.mover(self.space.alphabet.read(word, where))(self.space.origin)

    def _from_text(self, text: str, where: str) -> State:
        if text in self.named or text.strip() in self.named:
            return self.named[text if text in self.named else text.strip()]
        # "(1,)" is an element's label, although 1 is also a word.
        elements = _literals(text)
        for element in elements if not isinstance(self.space.origin, str) else ():
            with suppress(InputError):
                return self.space.state(element)
        own: Any = text
        if type(self.space.origin) in (int, float):  # Then a state's label is a number.
            with suppress(ValueError):
                own = type(self.space.origin)(text)
        try:
            word = self.space.alphabet.read(text, where)
        except InputError as error:
            if self.space.text_states:
                return own
            if elements:
                return self.one(elements[0], where)
            known = [*self.named, *self.space.alphabet.names]
            if self.named and text.replace(" ", "").isalnum():
                raise unknown("state", text, known, where) from None
            raise InputError(f"{shorten(repr(text))} is not a state. {error}") from None
        state = self.space.mover(word)(self.space.origin)
        if self.space.text_states and state != own:
            self.doubtful[own] = state
        return state


def _refuse_states(doubtful: Mapping[Any, State], is_state: Callable[[State], bool]) -> None:
    for text, state in doubtful.items():
        if is_state(text):
            raise InputError(
                f"{text!r} is a state, and also a word that leads to {state!r}. "
                f"Write {{'element': {text!r}}} for the one, or {state!r} for the other."
            )


def _literals(text: str) -> list[Any]:
    """Return the elements that `text` may spell, such as "(2, 0, 1)", "[2 0 1]" or "[1 1; 0 1]"."""
    text, found = text.strip(), []
    if text[:1] + text[-1:] == "[]" and "," not in text:
        rows = [row.split() for row in text[1:-1].split(";")]
        lists = [f"[{', '.join(row)}]" for row in rows]
        matrix = f"[{', '.join(lists)}]"
        spellings = [lists[0], matrix] if len(rows) == 1 else [matrix]
        found = [text[1:-1].split()]  # Pieces that are text, as in [R G B].
    else:
        spellings = [text] if text.startswith(("[", "(")) and "," in text else []
    for spelling in reversed(spellings):
        with suppress(ValueError, SyntaxError, TypeError, MemoryError, RecursionError):
            found.insert(0, ast.literal_eval(spelling))
    return found
