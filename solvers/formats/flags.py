"""Flags and sets of states, as files, spreadsheets and people give them."""

import math
from collections.abc import Iterable, Mapping
from fractions import Fraction
from typing import Any

import numpy as np

from solvers.mdp.states import Listed
from solvers.support.errors import InputError, shorten

_TRUTH = {"true": True, "yes": True, "1": True, "1.0": True}
_TRUTH |= {"false": False, "no": False, "0": False, "0.0": False}


def is_blank(value: object) -> bool:
    """Return whether `value` is what an empty cell becomes: None, NaN or no text."""
    if isinstance(value, str):
        return not value.strip()
    return value is None or (isinstance(value, (float, np.floating)) and math.isnan(value))


def truth(value: object) -> bool | None:
    """Return what a flag says, where a blank is false, or None if it is no flag."""
    if type(value) is bool:
        return value
    return False if is_blank(value) else _TRUTH.get(str(value).strip().casefold())


def flag(value: object, what: str) -> bool:
    """Return what a flag says. The text "False" is false, and so is a blank."""
    found = truth(value)
    if found is None:
        raise InputError(f"{what} must be true or false, not {shorten(repr(value))}.")
    return found


def terminal_states(given: Any, states: Listed) -> list[int]:
    """Return the numbers of no state, one, a collection, or those that a mask or mapping flags."""
    if isinstance(given, Mapping):
        flagged = (state for state, entry in given.items() if flag(entry, "A flag of `terminal`"))
        return [states.index(state) for state in flagged]
    entries = _entries(given, states)
    if entries == [0, 1] and len(states.states) == 2 and type(entries[0]) is int:
        raise _ambiguous("terminal", entries)
    return _flagged_or_named(entries, states, "terminal")


def start_weights(given: Any, states: Listed) -> dict[int, Any]:
    """Return the weights of a start: as `terminal_states` takes them, or probabilities."""
    if isinstance(given, Mapping):
        return {states.index(state): weight for state, weight in given.items()}
    entries = _entries(given, states)
    has_fractions = any(isinstance(each, float | np.floating | Fraction) for each in entries)
    if has_fractions and len(entries) == len(states.states) and not isinstance(given, set):
        return dict(enumerate(entries))
    starts = _flagged_or_named(entries, states, "start")
    if given is not None and not starts:
        raise InputError("`start` names no state. Leave it out to start anywhere.")
    return dict.fromkeys(starts, True)


def _entries(given: Any, states: Listed) -> list[Any]:
    if given is None:
        return []
    is_one = isinstance(given, str) or not isinstance(given, Iterable)
    if is_one or (isinstance(given, tuple) and given in states.states):
        return [given]
    if isinstance(given, np.ndarray) and given.dtype != np.float32:
        return list(np.atleast_1d(given).tolist())
    return sorted(given, key=states.index) if isinstance(given, set | frozenset) else list(given)


def _flagged_or_named(entries: list[Any], states: Listed, what: str) -> list[int]:
    count = len(states.states)
    if not _is_mask(entries):
        if entries == [1, 0] and count == 2:
            raise _ambiguous(what, entries)
        return [states.index(state) for state in entries]
    if len(entries) != count:
        raise InputError(
            f"`{what}` looks like a mask of {len(entries):,} flags, for {count:,} states."
        )
    return np.flatnonzero(entries).tolist()


def _is_mask(entries: list[Any]) -> bool:
    kinds = set(map(type, entries))
    if not kinds or not all(issubclass(kind, int | float | np.number | np.bool_) for kind in kinds):
        return False
    values = set(entries)
    # As a list of states, these would be no integers, or would name a state twice.
    is_no_list = len(values) < len(entries) or bool(kinds & {bool, np.bool_, float})
    return values <= {0, 1} and is_no_list


def _ambiguous(what: str, entries: list[Any]) -> InputError:
    return InputError(
        f"`{what}={entries}` could be a mask or both states. Give True and False for a mask."
    )
