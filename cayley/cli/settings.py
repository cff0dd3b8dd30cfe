"""Reading key=value settings, as they are once a shell has taken their quotes away."""

import re
import tomllib
from contextlib import suppress
from typing import Any

from cayley.words.statements import items
from solvers.support.errors import InputError

WORDY = ("actions", "start", "terminal", "blocked", "subgroup", "moves")
"""The keys whose values are words or states, even where they look like numbers."""
CONSTANTS = {"true": True, "false": False, "none": None}
LOOKS_LIKE_TOML = re.compile(r"^\[\s*['{\]]|^['{]|\"")
BRACKETED_WORDS = re.compile(r"\[\s*[^\W\d][^\[\]]*,[^\[\]]*\]")


def read_settings(settings: list[str]) -> dict[str, Any]:
    """Return each key's value."""
    found = {}
    for setting in settings:
        key, equals, text = (part.strip() for part in setting.partition("="))
        key = key.replace("-", "_")
        if not (key and equals and text):
            raise InputError(
                f"Expected key=value, not {setting!r}. Put quotes round anything with spaces."
            )
        if key in found:
            raise InputError(f"{key} is set twice.")
        found[key] = _read_words(key, text) if key in WORDY else _read_value(text)
    return found


def _read_value(text: str) -> Any:
    """Return the value that `text` has in TOML, or else the text, which needs no quotes here."""
    if text.lower() in CONSTANTS:
        return CONSTANTS[text.lower()]
    with suppress(ValueError, RecursionError):
        return tomllib.loads(f"value = {text}")["value"]
    return text


def _read_words(key: str, text: str) -> Any:
    if LOOKS_LIKE_TOML.search(text) and (value := _read_value(text)) != text:
        return value
    if BRACKETED_WORDS.fullmatch(text):
        # A shell takes the quotes out of ["a", "b"], and leaves a commutator.
        raise InputError(
            f"{key}={text} has two readings. Write {key}={text[1:-1]} for a list, "
            f"or '{key}=({text})' for the commutator."
        )
    parts = items(text)
    return parts if len(parts) > 1 else text
