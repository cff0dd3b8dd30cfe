"""Words, elements and numbers, written as a textbook would."""

import math
import re
from collections.abc import Sequence
from fractions import Fraction
from numbers import Rational

from cayley.words import Alphabet, Word
from solvers.support.numbers import Number

RAISED = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")
LOWERED = str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉")
INDEXED_LETTER = re.compile(r"([^\W\d_])(?:_?([0-9]+))?")
"""A generator such as a, s1 or F_2, which needs no space between it and the next."""
LONG_WORD, FEWEST_REPEATS, LONGEST_REPEAT = 10, 4, 8
"""In a word of so many syllables, a run of up to so many that repeats so often becomes a power."""
FIGURES, CLOSE_VALUES = 3, 10
"""Numbers get three figures, and up to three more where they differ by under a tenth."""
ROUNDING = 1e-6
"""A decimal place is dropped if that moves no number by this share of the largest."""
LONGEST_DECIMAL, MOST_PLACES = 10**7, 6
"""Beyond these, numbers are written with an exponent."""
ROUND_STEPS = (1, 2, 5, 10)
"""The steps between the numbers on an axis, times a power of ten."""
FEW_VALUES, SHORT_FRACTION = 30, 10**4
"""Among more values than this, fractions must have terms below this to be written exactly."""


def typeset_word(word: Word, alphabet: Alphabet) -> str:
    """Return a word with raised powers and lowered indices.

    >>> alphabet = Alphabet(("a", "s1"))
    >>> typeset_word(alphabet.read("a^-1 s1"), alphabet)
    'a⁻¹s₁'
    """
    matches = [INDEXED_LETTER.fullmatch(name) for name in alphabet.names]
    between = "" if all(matches) else " "

    def power(base: str, exponent: int) -> str:
        return base if exponent == 1 else base + str(exponent).translate(RAISED)

    def letter(generator: int) -> str:
        match = matches[generator]
        return (
            match[1] + (match[2] or "").translate(LOWERED) if match else alphabet.names[generator]
        )

    syllables = [power(letter(generator), exponent) for generator, exponent in word]
    parts = []
    place = 0
    while place < len(syllables):
        length, times = _repeat(syllables, place)
        run = between.join(syllables[place : place + length])
        parts.append(run if times == 1 else power(f"({run})", times))
        place += length * times
    return between.join(parts) or alphabet.spell(())


def _repeat(syllables: list[str], start: int) -> tuple[int, int]:
    """Return the length of the run at `start` that is worth writing as a power, and the power."""
    for length in range(2, LONGEST_REPEAT + 1) if len(syllables) >= LONG_WORD else ():
        run = syllables[start : start + length]
        times = 1
        while syllables[start + times * length : start + (times + 1) * length] == run:
            times += 1
        if times >= FEWEST_REPEATS:
            return length, times
    return 1, 1


def typeset_numbers(element: object) -> str | None:
    """Return a number or a tuple of numbers in brief, and None for anything else.

    >>> typeset_numbers((2, -1))
    '2,−1'
    """
    parts = element if isinstance(element, tuple) else (element,)
    return with_minus(",".join(map(str, parts))) if all(map(_is_exact, parts)) else None


def _is_exact(thing: object) -> bool:
    return isinstance(thing, Rational) and not isinstance(thing, bool)


def with_minus(text: str) -> str:
    """Return a number's text with a true minus sign."""
    return text.replace("-", "−")


def signed(reward: float) -> str:
    """Return a reward with its sign."""
    return with_minus(f"{reward:+.4g}") if reward else "0"


def numerals(values: Sequence[Number]) -> list[str]:
    """Write numbers alike: short fractions exactly, and the rest to the same decimal place.

    >>> numerals([Fraction(1, 6), -math.inf, math.nan]), numerals([-12.345, 0.5])
    (['1/6', '−∞', '?'], ['−12.3', '0.5'])
    """
    form = _common_format([float(value) for value in values if math.isfinite(value)])
    exact = not is_rounded(values)

    def write(value: Number) -> str:
        if math.isnan(value):
            return "?"
        if math.isinf(value):
            return "∞" if value > 0 else "-∞"
        if isinstance(value, Fraction) and exact:
            return str(value)
        return format(float(value), form) if value else "0"

    return [with_minus(write(value)) for value in values]


def _common_format(values: list[float]) -> str:
    largest = max(map(abs, values), default=0) or 1
    spread = max(values, default=0) - min(values, default=0) or largest
    scale = min(largest, max(CLOSE_VALUES * spread, largest / CLOSE_VALUES**FIGURES))
    places = max(0, FIGURES - 1 - math.floor(math.log10(scale * (1 + ROUNDING))))
    while places and all(abs(round(x, places - 1) - x) < ROUNDING * largest for x in values):
        places -= 1
    if largest >= LONGEST_DECIMAL or places > MOST_PLACES:
        return f".{FIGURES}g"
    return f"z.{places}f"


def is_rounded(values: Sequence[Number]) -> bool:
    """Return whether there are fractions too long to write. Fewer values leave room for more."""
    limit = LONGEST_DECIMAL if len(values) <= FEW_VALUES else SHORT_FRACTION
    fractions = [value for value in values if isinstance(value, Fraction)]
    return any(max(abs(each.numerator), each.denominator) >= limit for each in fractions)
