"""Cutting plain notation into tokens. Where one name ends depends on the names declared."""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from cayley.words.exponents import EXPONENT, MOST_DIGITS
from cayley.words.notation import GREEK, plain
from cayley.words.syllables import Word, inverse, power, product
from solvers.support.errors import InputError

__all__ = ["Lexicon", "Token"]

# Of the ways to cut a piece of text, the one whose tokens cost least is taken.
DECLARED_COST = 0
IMPLIED_COST = 1
"""For another spelling of a name, or in a presentation of its inverse."""
SIGN_COST = 2
"""For the identity, an exponent, a sign, and each digit of a number."""
KEYWORD_COST = 4
UNREADABLE_COST = 1 << 40
"""For a letter that is in no name: more than any reading without one."""

NAMES_SHOWN = 12
"""How much of each reading an error shows."""
LONGEST_REMEMBERED = 100
"""Pieces up to this long tend to come again, so their tokens are kept."""
SHORTEST_STRETCH, LONGEST_STRETCH = 32, 4096
"""How many plain factors in a row are read in one go. Fewer would not repay it."""

_KEYWORDS = {"and": "and", "Comm": "ignored"}
"""The kind of each keyword's token. Without its name, GAP's Comm(a, b) is Magma's (a, b)."""
_IDENTITIES = {"e", "id"}
_PRESENTATION_IDENTITIES = {"E", "Id", "I", "ε", "identity", "e_G", "1_G"}
_NUMBER = re.compile(f"[0-9]{{1,{2 * MOST_DIGITS}}}")
_SPELLED = str.maketrans({letter: name for name, letter in GREEK.items()})
_LETTER_AND_INDEX = re.compile(r"[^\W\d_]_?\d*")


class Token(NamedTuple):
    kind: str
    """One of "name", "exponent", "number", "unknown", "ambiguous" and "end", or the sign itself."""
    text: str
    place: int
    word: Word = ()
    """What a name stands for."""
    readings: tuple[str, ...] = ()
    """Two ways to read on from an ambiguous token."""


class Lexicon:
    """Every way to write each generator, and the identity.

    In a `presentation` there are more ways, such as A for a⁻¹. `aliases` are further names, each
    of which stands for a word.
    """

    def __init__(
        self,
        names: Sequence[str],
        *,
        presentation: bool = False,
        aliases: Mapping[str, Word] | None = None,
    ) -> None:
        self.declared = _declared(names) | dict(aliases or {})
        self.implied = _other_spellings(self.declared)
        self.identities = set(_IDENTITIES)
        if presentation:
            self.implied = _inverse_spellings(self.implied) | self.implied
            self.identities |= _PRESENTATION_IDENTITIES
        known = [*self.declared, *self.implied, *self.identities, *_KEYWORDS]
        self._sizes = sorted(set(map(len, known)), reverse=True)
        self._signs = re.escape("".join(sorted(set("".join(self.declared)))))

    def meaning(self, name: str) -> Word | None:
        """Return the word that a whole name stands for."""
        return self.declared.get(name, self.implied.get(name))

    def tokens(self, text: str, span: range, invertible: bool) -> Iterator[Token]:
        """Yield the tokens of a span of `text`, and then an end token for ever."""
        remembered: dict[str, list[Token]] = {}
        start = span.start
        for stretch in self._stretches(text, span, invertible):
            yield from self._one_by_one(text, range(start, stretch.place), remembered)
            yield stretch
            start = stretch.place + len(stretch.text)
        yield from self._one_by_one(text, range(start, span.stop), remembered)
        while True:
            yield Token("end", "", span.stop)

    def _stretches(self, text: str, span: range, invertible: bool) -> Iterator[Token]:
        """Yield, each as one name, long products of generators' powers that need no grammar.

        The first factor is left out, since what comes before may bind to it. Another factor always
        follows, so nothing binds to the last.
        """
        if len(span) <= LONGEST_REMEMBERED:
            return
        patterns = self._plain_factor()
        if patterns is None:
            return
        opening, factor = patterns
        times = f"{{{SHORTEST_STRETCH},{LONGEST_STRETCH}}}"
        stretch = re.compile(f"{opening}(?:{factor})(?P<rest>(?:{factor}){times})")
        for match in stretch.finditer(text, span.start, span.stop):
            # The factors are sought up to the letter that follows the last.
            factors = re.compile(factor).findall(text, match.start("rest"), match.end() + 1)
            words = {each: self._power(each, invertible) for each in set(factors)}
            if all(words.values()):
                word = product(map(words.__getitem__, factors))
                yield Token("name", match["rest"], match.start("rest"), word)

    def _plain_factor(self) -> tuple[str, str] | None:
        """Return patterns for where a stretch may open and for a factor, if the names allow it."""
        if not all(re.fullmatch(r"[^\W\d_][\w.]*", name) for name in self.declared):
            return None
        forms = [*self.declared, *self.implied]
        if all(map(_LETTER_AND_INDEX.fullmatch, self.declared)):
            initial = _one_of(form[0] for form in forms if _LETTER_AND_INDEX.fullmatch(form))
            opening, name = "", rf"{initial}_?+\d*+"
        else:
            initial = _one_of(form[0] for form in forms if form[0].isalpha())
            opening, name = r"(?<![\w.])", rf"{initial}[\w.]*+"
        exponent = r"\^(-?[0-9]{1,9}+)|\^\{(-?[0-9]{1,9}+)\}"
        return opening, rf"({name})(?:{exponent})? ?+\*?+ ?+(?={initial})"

    def _power(self, factor: tuple[str, str, str], invertible: bool) -> Word:
        """Return the word of a plain factor, or () where only the grammar can judge it."""
        name, exponent, in_braces = factor
        letter = self.meaning(name)
        if not letter or len(letter) > 1:
            return ()
        times = int(exponent or in_braces or 1)
        return power(letter, times) if invertible or min(times, letter[0][1]) > 0 else ()

    def _one_by_one(
        self, text: str, span: range, remembered: dict[str, list[Token]]
    ) -> Iterator[Token]:
        pieces = re.compile(rf"(?:{EXPONENT.pattern}|[\w\u0304{self._signs}])++|\S")
        for match in pieces.finditer(text, span.start, span.stop):
            piece = match[0]
            if len(piece) <= LONGEST_REMEMBERED and piece not in remembered:
                remembered[piece] = list(self._cut(piece))
            for kind, written, place, word, readings in remembered.get(piece) or self._cut(piece):
                yield Token(kind, written, place + match.start(), word, readings)

    def _cut(self, piece: str) -> Iterator[Token]:
        """Yield the tokens that leave the least of `piece` outside declared names."""
        if piece in self.declared:
            yield Token("name", piece, 0, self.declared[piece])
            return
        rest_costs = [0] * (len(piece) + 1)
        for at in reversed(range(len(piece))):
            rest_costs[at] = min(total for total, _ in self._totals(piece, at, rest_costs))
        at = 0
        while at < len(piece):
            token, *rivals = self._best(piece, at, rest_costs)
            stop = at + len(token.text)
            if rivals and rest_costs[at] < UNREADABLE_COST and not _stands_alone(piece, at, stop):
                readings = [self._reading(piece, each, rest_costs) for each in (token, rivals[0])]
                token = Token("ambiguous", token.text, at, (), tuple(readings))
            if token.kind != "ignored":
                yield token
            at = stop

    def _totals(self, piece: str, at: int, rest_costs: list[int]) -> list[tuple[int, Token]]:
        """Return the tokens that could start here, each with the least cost from here on."""
        options = [*self._names_at(piece, at), _sign_at(piece, at)]
        return [(cost + rest_costs[at + len(token.text)], token) for cost, token in options]

    def _best(self, piece: str, at: int, rest_costs: list[int]) -> list[Token]:
        totals = self._totals(piece, at, rest_costs)
        return [token for total, token in totals if total == rest_costs[at]]

    def _reading(self, piece: str, first: Token, rest_costs: list[int]) -> str:
        names = [first.text]
        at = first.place + len(first.text)
        while at < len(piece) and len(names) < NAMES_SHOWN:
            token = self._best(piece, at, rest_costs)[0]
            if token.kind != "name":
                break
            names.append(token.text)
            at += len(token.text)
        return "*".join(names)

    def _names_at(self, piece: str, at: int) -> Iterator[tuple[int, Token]]:
        """Yield the names that could start here, longest first, each with its cost."""
        for size in self._sizes:
            text = piece[at : at + size]
            if len(text) < size:
                continue
            if text in self.declared:
                yield DECLARED_COST, Token("name", text, at, self.declared[text])
            elif text in self.implied:
                yield IMPLIED_COST, Token("name", text, at, self.implied[text])
            elif text in self.identities and _stands_alone(piece, at, at + size):
                if not piece[at + size : at + size + 1].isdigit():  # Neither 1e3 nor e1 means it.
                    yield SIGN_COST, Token("name", text, at)
            elif text in _KEYWORDS and _is_set_apart(piece, at, at + size):
                yield KEYWORD_COST, Token(_KEYWORDS[text], text, at)


def _sign_at(piece: str, at: int) -> tuple[int, Token]:
    """Return the token that starts here if no name does, with its cost."""
    sign = piece[at]
    exponent = sign == "^" and EXPONENT.match(piece, at)
    if exponent:
        return SIGN_COST, Token("exponent", exponent[0], at)
    number = _NUMBER.match(piece, at)
    if number:
        return SIGN_COST * len(number[0]), Token("number", number[0], at)
    if sign.isalnum() or sign == "_":
        return UNREADABLE_COST, Token("unknown", sign, at)
    return SIGN_COST, Token("ignored" if sign.isspace() else sign, sign, at)


def _stands_alone(piece: str, start: int, stop: int) -> bool:
    return not (piece[start - 1 : start].isalpha() or piece[stop : stop + 1].isalpha())


def _is_set_apart(piece: str, start: int, stop: int) -> bool:
    """A piece holds brackets and spaces only where names do, as F.gen(0) does."""
    return not (piece[start - 1 : start] + piece[stop : stop + 1]).strip("([, ")


def _one_of(letters: Iterable[str]) -> str:
    return f"[{''.join(sorted(set(letters)))}]"


def _declared(names: Sequence[str]) -> dict[str, Word]:
    declared: dict[str, Word] = {}
    for number, name in enumerate(names):
        key = plain(name).strip() if isinstance(name, str) else ""
        if not key:
            raise InputError(f"{name!r} cannot name a generator. Use text such as 'a'.")
        if key in declared:
            raise InputError(f"The generator {name!r} is declared twice.")
        declared[key] = ((number, 1),)
    return declared


def _other_spellings(declared: Mapping[str, Word]) -> dict[str, Word]:
    """Make x_1 and x1 one name, and σ and sigma, unless that could mean two generators."""
    meanings: dict[str, set[Word]] = {}
    for name, word in declared.items():
        joined = re.sub(r"_(?=[0-9]+$)", "", name)
        subscripted = re.sub(r"(?<=[^\W\d])(?=[0-9]+$)", "_", joined)
        for form in joined, subscripted:
            in_greek = re.sub("^[A-Za-z]+", lambda stem: GREEK.get(stem[0], stem[0]), form)
            for spelling in form, form.translate(_SPELLED), in_greek:
                meanings.setdefault(spelling, set()).add(word)
    return {spelling: min(words) for spelling, words in meanings.items() if len(words) == 1}


def _inverse_spellings(spellings: Mapping[str, Word]) -> dict[str, Word]:
    """Let a capital, or a bar over the first letter, mean the inverse."""
    inverses = {}
    for name, word in spellings.items():
        barred = unicodedata.normalize("NFC", name[0] + "\u0304")
        for initial in name[0].upper(), barred:
            inverses[initial + name[1:]] = inverse(word)
    return inverses
