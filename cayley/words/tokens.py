"""Cutting plain notation into tokens. Where one name ends depends on the names declared."""

import re
import unicodedata
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from cayley.words.notation import GREEK, plain
from cayley.words.syllables import Word
from solvers.support.errors import InputError

_SUM = r"[-+*/^\s0-9∞]"
_EXPONENT = re.compile(
    rf"\^\s*[+-]?\s*(?:[0-9]+|∞|[({{](?:{_SUM}|[({{](?:{_SUM}|[({{]{_SUM}++[)}}])++[)}}])++[)}}])"
)
_KEYWORDS = {"and": "and", "Comm": " "}
"""GAP's Comm(a, b) is Magma's (a, b)."""
_DIGITS = re.compile("[0-9]+")
_SPELLED = str.maketrans({letter: name for name, letter in GREEK.items()})
_UNREADABLE = 1 << 40
"""The cost of a letter that is in no name: more than that of any reading without one."""


class Token(NamedTuple):
    kind: str
    """One of "name", "exponent", "number", "unknown", "ambiguous" and "end", or the sign itself."""
    text: str
    place: int
    word: Word = ()
    readings: tuple[str, ...] = ()


class Lexicon:
    """Every way to write each generator, and the identity."""

    def __init__(
        self,
        names: Sequence[str],
        *,
        presentation: bool = False,
        aliases: Mapping[str, int] | None = None,
    ) -> None:
        self.declared: dict[str, Word] = {}
        for number, name in enumerate(names):
            if not isinstance(name, str) or not (key := plain(name).strip()):
                raise InputError(f"{name!r} cannot name a generator. Use text such as 'a'.")
            if key in self.declared:
                raise InputError(f"The generator {name!r} is declared twice.")
            self.declared[key] = ((number, 1),)
        self.declared |= {alias: ((number, 1),) for alias, number in (aliases or {}).items()}
        # x_1, x₁ and x1 are one name, as are σ and sigma, unless that could mean two generators.
        meanings: dict[str, set[Word]] = {}
        for key, word in self.declared.items():
            bare = re.sub(r"_(?=[0-9]+$)", "", key)
            for form in (bare, re.sub(r"(?<=[^\W\d])(?=[0-9]+$)", "_", bare)):
                for alias in (form, form.translate(_SPELLED), _in_greek(form)):
                    meanings.setdefault(alias, set()).add(word)
        self.implied = {alias: min(words) for alias, words in meanings.items() if len(words) == 1}
        self.identities = {"e", "id"}
        if presentation:
            inverses = {
                head + key[1:]: ((word[0][0], -1),)
                for key, word in self.implied.items()
                for head in (key[0].upper(), unicodedata.normalize("NFC", key[0] + "\u0304"))
            }
            self.implied = inverses | self.implied
            self.identities |= {"E", "Id", "I", "ε", "identity", "e_G", "1_G"}
        known = [*self.declared, *self.implied, *self.identities, *_KEYWORDS]
        self._sizes = sorted({*map(len, known)}, reverse=True)
        signs = re.escape("".join(sorted({c for key in self.declared for c in key})))
        self._piece = re.compile(rf"(?:{_EXPONENT.pattern}|[\w\u0304{signs}])+|\S")

    def meaning(self, name: str) -> Word | None:
        return self.declared.get(name) or self.implied.get(name)

    def tokens(self, text: str, start: int, stop: int) -> list[Token]:
        """Return the tokens of `text[start:stop]`, and an end token."""
        found: list[Token] = []
        seen: dict[str, list[Token]] = {}
        for match in self._piece.finditer(text, start, stop):
            piece, offset = match[0], match.start()
            if piece not in seen:
                seen[piece] = self._cut(piece)
            found += [Token(t[0], t[1], t[2] + offset, t[3], t[4]) for t in seen[piece]]
        return [*found, Token("end", "", stop)]

    def _options(self, piece: str, at: int) -> list[tuple[int, Token]]:
        """Return the tokens that could start here, longest name first, each with its cost."""
        options = []
        for size in self._sizes:
            text = piece[at : at + size]
            if len(text) < size:
                continue
            if text in self.declared:
                options.append((0, Token("name", text, at, self.declared[text])))
            elif text in self.implied:
                options.append((1, Token("name", text, at, self.implied[text])))
            elif text in self.identities and _stands_alone(piece, at, at + size):
                following = piece[at + size : at + size + 1]
                if not following.isdigit():  # Neither 1e3 nor e1 is meant so.
                    options.append((2, Token("name", text, at)))
            elif text in _KEYWORDS and text == piece:
                options.append((4, Token(_KEYWORDS[text], text, at)))
        sign = piece[at]
        if sign == "^" and (match := _EXPONENT.match(piece, at)):
            options.append((2, Token("exponent", match[0], at)))
        elif match := _DIGITS.match(piece, at, at + 200):
            options.append((2 * len(match[0]), Token("number", match[0], at)))
        elif sign.isalnum() or sign == "_":
            options.append((_UNREADABLE, Token("unknown", sign, at)))
        else:
            options.append((2, Token(sign, sign, at)))
        return options

    def _cut(self, piece: str) -> list[Token]:
        """Return the tokens that leave the least of `piece` outside declared names."""
        if piece in self.declared:
            return [Token("name", piece, 0, self.declared[piece])]
        cost = [0] * (len(piece) + 1)
        best: list[list[Token]] = [[]] * len(piece)
        for at in reversed(range(len(piece))):
            totals = [(own + cost[at + len(t.text)], t) for own, t in self._options(piece, at)]
            cost[at] = min(total for total, _ in totals)
            best[at] = [token for total, token in totals if total == cost[at]]

        def reading(token: Token) -> str:
            names = [token.text]
            at = token.place + len(token.text)
            while at < len(piece) and best[at][0].kind == "name" and len(names) < 12:
                names.append(best[at][0].text)
                at += len(names[-1])
            return "*".join(names)

        tokens: list[Token] = []
        at = 0
        while at < len(piece):
            token, *rivals = best[at]
            stop = at + len(token.text)
            if rivals and cost[at] < _UNREADABLE and not _stands_alone(piece, at, stop):
                token = Token("ambiguous", token.text, at, (), (reading(token), reading(rivals[0])))
            if not token.kind.isspace():
                tokens.append(token)
            at = stop
        return tokens


def _stands_alone(piece: str, start: int, stop: int) -> bool:
    return not (piece[start - 1 : start].isalpha() or piece[stop : stop + 1].isalpha())


def _in_greek(name: str) -> str:
    return re.sub("^[A-Za-z]+", lambda match: GREEK.get(match[0], match[0]), name)
