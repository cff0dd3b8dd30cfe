"""Words in named generators."""

import copyreg
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from typing import Any, NamedTuple, Protocol, TypeGuard

from cayley.words.grammar import read_word
from cayley.words.notation import plain
from cayley.words.syllables import Word, inverse, length, power, product
from cayley.words.tokens import Lexicon
from solvers.support.errors import InputError, shorten, unknown

__all__ = [
    "Alphabet",
    "SympyWord",
    "Word",
    "inverse",
    "is_sympy_word",
    "length",
    "power",
    "product",
]

SYLLABLES_REMEMBERED = 1 << 14
"""The labels of a graph are made of few syllables: this is enough for the largest plane grid."""


class SympyWord(Protocol):
    """An element of a SymPy free group."""

    @property
    def array_form(self) -> Any: ...
    @property
    def letter_form_elm(self) -> Any: ...


def is_sympy_word(thing: object) -> TypeGuard[SympyWord]:
    """Return whether `thing` is an element of a SymPy free group, without importing SymPy."""
    return type(thing).__name__ == "FreeGroupElement"


class _WordStyle(NamedTuple):
    """How to write words so that no part can be taken for a generator's name."""

    identity: str
    separator: str
    power: str


@dataclass(frozen=True)
class Alphabet:
    """The generators' names, and whether they have inverses.

    Parameters
    ----------
    names
        The name of each generator. Words refer to a generator by its place here.
    invertible
        Whether words may have negative exponents.
    symbols
        The user's own SymPy symbols, if the generators came from SymPy.

    Examples
    --------
    >>> cube = Alphabet(("R", "U"))
    >>> cube.read("R U R' U2")
    ((0, 1), (1, 1), (0, -1), (1, 2))
    >>> cube.spell(cube.read("R U R' U2"))
    'RUR^-1U^2'
    """

    names: tuple[str, ...]
    invertible: bool = True
    symbols: tuple[Any, ...] = field(default=(), repr=False)

    def __post_init__(self) -> None:
        _ = self._lexicon  # Refuse names that cannot be told apart now, not at the first word.

    def __reduce__(self) -> tuple[type, tuple[Any, ...]]:
        return Alphabet, (self.names, self.invertible, self.symbols)

    @classmethod
    def of_sympy(cls, generators: Iterable[SympyWord]) -> "Alphabet":
        """Return the alphabet whose elements are words in these generators of a free group.

        A symbol with assumptions differs from a plain one of the same name, so they are kept.
        """
        symbols = tuple(generator.array_form[0][0] for generator in generators)
        return cls(tuple(map(str, symbols)), symbols=symbols)

    def read(self, word: str | SympyWord, where: str = "") -> Word:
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
            letter = self._lexicon.meaning(plain(str(symbol)).strip())
            if not letter:
                raise unknown("generator", str(symbol), self.names, where)
            if exponent < 0 and not self.invertible:
                raise InputError(f"{shorten(word)}{place} needs an inverse, but {symbol} has none.")
            syllables.append((letter[0][0], int(exponent)))
        return product([tuple(syllables)])

    def spell(self, word: Word) -> str:
        """Return short text, such as "a^-1" or "ab^2", that `read` takes back to `word`."""
        identity, separator, _ = self._style
        return separator.join(map(self._spell_syllable, word)) or identity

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

        return _free_group(self.symbols or tuple(map(Symbol, self.names)))

    @cached_property
    def _lexicon(self) -> Lexicon:
        return Lexicon(self.names)

    @cached_property
    def _spell_syllable(self) -> Callable[[tuple[int, int]], str]:
        names = self.names
        raised = self._style.power

        @lru_cache(SYLLABLES_REMEMBERED)
        def spell(syllable: tuple[int, int]) -> str:
            generator, exponent = syllable
            return names[generator] if exponent == 1 else raised.format(names[generator], exponent)

        return spell

    @cached_property
    def _style(self) -> _WordStyle:
        keys = self._lexicon.declared
        identity = next((sign for sign in ("e", "1") if sign not in keys), "1^0")
        if all(re.fullmatch(r"[^\W\d_](_?\d+)?", key) for key in keys):
            separator = ""
        elif any(re.search(r"\s", key) for key in keys):
            separator = "*"
        else:
            separator = " "
        raised = "{}^({})" if any("^" in key for key in keys) else "{}^{}"
        return _WordStyle(identity, separator, raised)


def _free_group(symbols: tuple[Any, ...]) -> Any:
    """Return SymPy's free group, and teach pickle the class that it makes for its elements."""
    from sympy.combinatorics.free_groups import FreeGroup

    group = FreeGroup(symbols)
    copyreg.pickle(group.dtype, lambda word: (_free_word, (symbols, word.array_form)))
    return group


def _free_word(symbols: tuple[Any, ...], syllables: tuple[Any, ...]) -> Any:
    return _free_group(symbols).dtype(syllables)
