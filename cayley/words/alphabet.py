"""Words in named generators."""

import re
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from cayley.words.grammar import read_word
from cayley.words.notation import plain
from cayley.words.syllables import Word, inverse, length, power, product
from cayley.words.tokens import Lexicon
from solvers.support.errors import InputError, shorten, unknown

__all__ = ["Alphabet", "Word", "inverse", "is_sympy_word", "length", "power", "product"]


def is_sympy_word(thing: object) -> bool:
    """Return whether `thing` is an element of a SymPy free group, without importing SymPy."""
    return isinstance(thing, tuple) and hasattr(thing, "letter_form_elm")


@dataclass(frozen=True)
class Alphabet:
    """The generators' names, and whether they have inverses.

    >>> cube = Alphabet(("R", "U"))
    >>> cube.spell(cube.read("R U R' U2"))
    'RUR^-1U^2'
    """

    names: tuple[str, ...]
    invertible: bool = True

    def __post_init__(self) -> None:
        _ = self._lexicon  # Refuse names that cannot be told apart now, not at the first word.

    def read(self, word: Any, where: str = "") -> Word:
        """Return the word for text or a SymPy free-group element; `where` goes into errors."""
        if isinstance(word, str):
            known = self._lexicon.declared.get(word)
            return known or read_word(word, self.names, self._lexicon, self.invertible, where)
        place = f" in {where}" if where else ""
        if not is_sympy_word(word):
            raise InputError(
                f"Expected a word{place}, as text or a SymPy free-group element,"
                f" but got {shorten(repr(word))}."
            )
        syllables = []
        for symbol, exponent in word.array_form:
            key = plain(str(symbol)).strip()
            letter = self._lexicon.declared.get(key) or self._lexicon.implied.get(key)
            if not letter:
                raise unknown("generator", str(symbol), self.names, where)
            if exponent < 0 and not self.invertible:
                raise InputError(f"{shorten(word)}{place} needs an inverse, but {symbol} has none.")
            syllables.append((letter[0][0], int(exponent)))
        return product([tuple(syllables)])

    def spell(self, word: Word) -> str:
        """Return short text, such as "a^-1" or "ab^2", that `read` takes back to `word`."""
        identity, between, raised = self._style
        names = self.names
        parts = [names[g] if n == 1 else raised.format(names[g], n) for g, n in word]
        return between.join(parts) or identity

    def letters(self) -> list[Word]:
        """Return the words of one letter, in the order a, a⁻¹, b, b⁻¹, …."""
        signs = (1, -1) if self.invertible else (1,)
        return [((generator, sign),) for generator in range(len(self.names)) for sign in signs]

    def to_sympy(self, word: Word) -> Any:
        """Return `word` as an element of SymPy's free group on these names.

        >>> Alphabet(("a", "b")).to_sympy(((0, 2), (1, -1)))
        a**2*b**-1
        """
        group = self.free_group
        symbols = group.symbols
        return group.dtype(tuple((symbols[g], n) for g, n in word))

    @cached_property
    def free_group(self) -> Any:
        """SymPy's free group on these names. SymPy keeps one for each tuple of symbols."""
        from sympy import Symbol
        from sympy.combinatorics.free_groups import FreeGroup

        return FreeGroup([Symbol(name) for name in self.names])

    def __reduce__(self) -> tuple[type, tuple[tuple[str, ...], bool]]:
        return Alphabet, (self.names, self.invertible)

    @cached_property
    def _lexicon(self) -> Lexicon:
        return Lexicon(self.names)

    @cached_property
    def _style(self) -> tuple[str, str, str]:
        """The identity, what parts two syllables and the form of a power, clear of every name."""
        keys = self._lexicon.declared
        free = [sign for sign in ("e", "1", "id") if sign not in keys]
        identity = free[0] if free and free != ["id"] else "1^0"
        if all(re.fullmatch(r"[^\W\d_](_?\d+)?", key) for key in keys):
            between = ""
        else:
            between = "*" if any(re.search(r"\s", key) for key in keys) else " "
        return identity, between, "{}^({})" if any("^" in key for key in keys) else "{}^{}"
