"""The one grammar, for words and for presentations.

presentation = "<" names "|" relation, … ">"
relation     = word = word = …
word         = factor, then more factors, each after "*", ".", "/" or nothing
factor       = atom, then any of  '  ^n  ^atom  n
atom         = name | 1 | (word) | {word} | [word, word, …] | (word, word, …)
"""

import ast
import re
from collections.abc import Sequence
from typing import NoReturn

from cayley.words.notation import Text, plain, pointer
from cayley.words.outline import CLOSERS, outline
from cayley.words.syllables import Word, inverse, peel, power, product
from cayley.words.tokens import Lexicon, Token
from solvers.support.errors import InputError, LimitError, shorten, unknown

MAX_DEPTH = 100
MAX_SYLLABLES = 1_000_000
MAX_DIGITS = 100

_ATOMS = {"name", "number", "unknown", "ambiguous", *CLOSERS}
_SUFFIXES = {"'", "^", "exponent", "number", "-"}


class _Parser:
    """Recursive descent, with one method for each line of the grammar."""

    def __init__(
        self, text: Text, span: range, names: Sequence[str], lexicon: Lexicon, invertible: bool
    ) -> None:
        self.text, self.fail, self.names, self.invertible = text.text, text.fail, names, invertible
        self.source, self.where = text.source, text.where
        self.tokens = lexicon.tokens(text.text, span.start, span.stop)
        self.at = self.depth = 0
        self.room = MAX_SYLLABLES
        self.flattened = False
        """Whether these are relations with no ^ at all, whose exponents pasting has lowered."""
        self.in_relations = False
        """Whether relations are being read, which a new line can part."""
        self.line_break: Token | None = None

    @property
    def next(self) -> Token:
        return self.tokens[self.at]

    def take(self, *kinds: str) -> Token | None:
        token = self.tokens[self.at]
        if token.kind not in kinds:
            return None
        self.at += 1
        return token

    def unexpected(self, wanted: str) -> NoReturn:
        token = self.next
        if self.text.startswith("..", token.place):
            self.fail(token.place, "Dots cannot be filled in", "Write it out in full.")
        found = re.compile(r"\\[a-zA-Z]+").match(self.text, token.place)
        seen = repr(shorten(found[0] if found else token.text)) if token.text else "nothing"
        self.fail(token.place, f"Expected {wanted} but found {seen}")

    def two_readings(self, place: int, one: str, other: str) -> NoReturn:
        advice = f"It could mean {shorten(one)} or {shorten(other)}. Write the one you mean."
        self.fail(place, "Text with two readings", advice)

    def since(self, start: int) -> str:
        return self.text[start : self.next.place].strip()

    def spend(self, syllables: int, place: int) -> None:
        self.room -= syllables
        if self.room < 0:
            advice = f"Powers and commutators may add at most {MAX_SYLLABLES:,} letters."
            self.fail(place, "The word is too long", advice, LimitError)

    def undo(self, word: Word, place: int) -> Word:
        if not self.invertible:
            self.fail(place, "An inverse is needed", "These moves cannot be undone.")
        return inverse(word)

    def relations(self) -> list[list[Word]]:
        self.flattened = "^" not in self.text
        self.in_relations = True
        chains, commas, lines = [], False, None
        if self.tokens[1:2] == self.tokens[-1:]:  # A lone ∅ or dash says that there are none.
            self.take("∅", "-")
        while self.next.kind != "end":
            start, self.line_break = self.next.place, None
            chains.append([self.word()])
            while self.take("="):
                chains[-1].append(self.word())
            if self.line_break:
                after = self.text[self.next.place :].partition("\n")[0].partition(",")[0]
                lines = lines or (self.next.place, self.since(start), after.strip(" >"))
            elif self.take(",", ";", "and"):
                self.take("and")
                commas |= self.next.kind != "end"
            elif self.next.kind != "end":
                self.unexpected("a comma")
        if commas and lines:
            place, before, after = lines
            self.two_readings(place, f"{before}, {after}", f"{before}*{after}")
        return chains

    def word(self) -> Word:
        factors = [self.factor()]
        while True:
            last, token = self.tokens[self.at - 1], self.next
            if self.take("/"):
                factors.append(self.undo(self.factor(), token.place))
                if self.next.kind in _ATOMS and not self.on_new_line():
                    below, start = self.since(token.place), self.next.place
                    self.factor()
                    rest = self.since(start)
                    self.two_readings(start, f"…{below}*{rest}", f"…/({below[1:]}*{rest})")
            elif self.take("*", "."):
                if token.kind == "." and last.text[-1].isdigit() and self.next.kind == "number":
                    self.fail(token.place, "An exponent is not a whole number")
                if token.kind == "*" or self.next.kind != "end":
                    factors.append(self.factor())
            elif token.kind not in _ATOMS and token.kind != "~":
                break
            elif self.on_new_line():
                self.line_break = token
                break
            else:
                factors.append(self.factor())
        return product(factors)

    def on_new_line(self) -> bool:
        gap = self.text[self.tokens[self.at - 1].place : self.next.place]
        return self.in_relations and not self.depth and "\n" in gap

    def factor(self) -> Word:
        first = self.next
        word = self.atom()
        base_end = self.next.place
        bare = len(word) > 1 and self.tokens[self.at - 2].kind not in (")", "]")
        previous: Token | None = None
        while (token := self.next).kind in _SUFFIXES and not self.on_new_line():
            last = self.tokens[self.at - 1]
            touching = last.place + len(last.text) == token.place
            if token.kind == "number" and token.text == "1" and not touching:
                break
            self.at += 1
            if token.kind == "^":
                word = self.conjugate(word, token.place)
            else:
                exponent = self.exponent(token)
                word = self.power(word, exponent, token.place)
            base, whole = self.text[first.place : token.place].strip(), self.since(first.place)
            suffix = self.since(token.place)
            if previous and _is_tower(previous, token):
                stem = self.text[first.place : base_end].strip()
                top = self.text[base_end : self.next.place].strip().lstrip("^")
                self.two_readings(token.place, f"({base}){suffix}", f"{stem}^({top})")
            if not previous and first.kind == "{" and bare:
                self.two_readings(token.place, f"({base[1:-1]}){suffix}", base[1:-1] + suffix)
            glued = token.kind == "number" and touching and last.text[-1].isdigit()
            if glued and (not self.flattened or token.text == "1" or token.text[0] == "0"):
                self.two_readings(
                    first.place, f"{base}^{suffix}", f"an undeclared generator {whole}"
                )
            previous = token
        return word

    def exponent(self, token: Token) -> int:
        if token.kind == "'":
            return -1
        text = token.text
        if token.kind == "-":
            text += (self.take("number") or self.unexpected("an exponent")).text
        if "∞" in text and self.in_relations:  # As in a Coxeter matrix: no relation at all.
            return 0
        if len(text) > 2 * MAX_DIGITS:
            self.too_high(token.place)
        sums = re.sub(r"(?<![0-9])0+(?=[0-9])", "", text.lstrip("^").replace("^", "**"))
        sums = " ".join(sums.replace("{", "(").replace("}", ")").split())
        try:
            return _evaluate(ast.parse(re.sub(r"(?<=[0-9)]) ?\(", "*(", sums), mode="eval").body)
        except OverflowError:
            self.too_high(token.place)
        except (SyntaxError, ArithmeticError):
            self.fail(token.place, "An exponent is not a whole number")

    def conjugate(self, word: Word, place: int) -> Word:
        """Read the rest of a^b, a^-b or a^{-b}."""
        wrapped = self.next.kind in ("(", "{") and self.tokens[self.at + 1].kind == "-"
        if wrapped:
            self.tokens[self.at : self.at + 2] = self.tokens[self.at + 1], self.next
        if sign := self.take("-"):
            word = self.undo(word, sign.place)
        head = self.tokens[self.at + (self.next.kind in CLOSERS)]
        if head.kind in ("unknown", "end") or (head.kind == "number" and head.text != "1"):
            advice = "An exponent is a whole number, or a word to conjugate by."
            self.fail(head.place, "The exponent cannot be read", advice)
        by = self.atom()
        self.spend(2 * len(by) + len(word), place)
        return product([self.undo(by, place), word, by])

    def too_high(self, place: int) -> NoReturn:
        advice = f"It may have {MAX_DIGITS} digits."
        self.fail(place, "The exponent is too large", advice, LimitError)

    def power(self, word: Word, exponent: int, place: int) -> Word:
        if exponent < 0:
            word, exponent = self.undo(word, place), -exponent
        shell, core = peel(word)
        self.spend(len(core) * exponent + len(shell) if len(core) > 1 else len(shell), place)
        if core and abs(core[0][1]) * exponent >= 10**MAX_DIGITS:
            self.too_high(place)
        return power(word, exponent)

    def atom(self) -> Word:
        token = self.next
        if token.kind == "name" or token.text == "1":
            self.at += 1
            if token.word and token.word[0][1] < 0 and not self.invertible:
                self.unknown(token)
            return token.word
        if token.kind == "unknown":
            self.unknown(token)
        if token.kind == "ambiguous":
            self.two_readings(token.place, *token.readings)
        if self.take("~"):
            name = self.next.text if self.next.kind == "name" else "(…)"
            self.two_readings(token.place, f"{name}^-1", f"a space, then {name}")
        if not self.take(*CLOSERS):
            self.unexpected("a generator")
        self.depth += 1
        if self.depth > MAX_DEPTH:
            advice = f"They may be {MAX_DEPTH} deep."
            self.fail(token.place, "Brackets are nested too deeply", advice, LimitError)
        word = self.word()
        while token.kind != "{" and (comma := self.take(",")):
            other = self.word()
            self.spend(len(word) + len(other), comma.place)
            word = product([self.undo(word, comma.place), inverse(other), word, other])
        if not self.take(CLOSERS[token.kind]):
            self.unexpected(repr(CLOSERS[token.kind]))
        self.depth -= 1
        return word

    def unknown(self, token: Token) -> NoReturn:
        start = token.place
        if all(re.fullmatch(r"\w_?\d*", plain(name)) for name in self.names):
            indexed = any(len(name) > 1 for name in self.names)
            pattern = r"\w_?\d*" if indexed else r"\w(?:_\d+)?"
        else:
            pattern = r"\w+"
            while self.text[start - 1 : start].isalpha() or self.text[start - 1 : start] == "_":
                start -= 1
        name = re.compile(pattern).findall(self.text[start : start + 200])[0]
        error = unknown("generator", name, self.names, self.where)
        raise InputError(f"{error}{pointer(self.source, start)}")


def _evaluate(node: ast.expr) -> int:
    """Return the value of a sum in whole numbers, or raise `ArithmeticError`."""
    match node:
        case ast.Constant(int(value)):
            return value
        case ast.UnaryOp(sign, operand):
            return -_evaluate(operand) if isinstance(sign, ast.USub) else _evaluate(operand)
        case ast.BinOp(left, sign, right):
            x, y = _evaluate(left), _evaluate(right)
            match sign:
                case ast.Add() | ast.Sub():
                    return x + y if isinstance(sign, ast.Add) else x - y
                case ast.Mult():
                    return x * y
                case ast.Div() if x % y == 0:
                    return x // y
                case ast.Pow() if y >= 0:
                    if y * (abs(x).bit_length() - 1) > 4 * MAX_DIGITS:
                        raise OverflowError
                    return int(x**y)
    raise ArithmeticError


def _is_tower(lower: Token, upper: Token) -> bool:
    """Return whether `upper` could apply to the exponent `lower` alone, to different effect."""
    if lower.kind == "^":
        return True
    return lower.kind != "'" and upper.kind in ("exponent", "number", "-")


def read_word(
    source: str, names: Sequence[str], lexicon: Lexicon, invertible: bool, where: str
) -> Word:
    """Return the word that `source` spells."""
    text = Text(source, where)
    parser = _Parser(text, range(len(text.text)), names, lexicon, invertible)
    word = parser.word()
    if parser.next.kind != "end":
        parser.unexpected("a generator")
    return word


def read_presentation(source: str, invertible: bool) -> tuple[tuple[str, ...], list[list[Word]]]:
    """Return the generators' names, and each relation as the words that it says are equal.

    >>> read_presentation("⟨r, s | r⁴ = s² = e, srsr⟩", True)[1][0]
    [((0, 4),), ((1, 2),), ()]
    """
    text = Text(source, "the presentation")
    names, span, aliases = outline(text)
    lexicon = Lexicon(names, presentation=True, aliases=aliases)
    return names, _Parser(text, span, names, lexicon, invertible).relations()
