"""The one grammar, for words and for presentations.

presentation = "<" names "|" relation, … ">"
relation     = word = word = …
word         = factor, then more factors, each after "*", ".", "/" or nothing
factor       = atom, then any of  '  ^n  ^atom  n
atom         = name | 1 | (word) | {word} | [word, word, …] | (word, word, …)
"""

import re
from collections.abc import Iterator, Sequence
from typing import NoReturn

from cayley.words.cursor import Cursor
from cayley.words.exponents import MOST_DIGITS, evaluate
from cayley.words.notation import SourceText
from cayley.words.outline import CLOSERS, Outline, read_outline
from cayley.words.programs import is_program, read_program
from cayley.words.syllables import Word, inverse, peel, power, product
from cayley.words.tokens import Lexicon, Token
from solvers.support.errors import LimitError

__all__ = ["read_presentation", "read_word"]

MOST_BRACKETS = 100
"""Each takes six frames of Python's stack, which has a thousand."""
MOST_SYLLABLES = 1_000_000
"""How much longer than its text the words of one reading may be."""

_ATOMS = {"name", "number", "unknown", "ambiguous", "~", *CLOSERS}
_SUFFIXES = {"'", "^", "exponent", "number", "-"}


def read_word(
    written: str, names: Sequence[str], lexicon: Lexicon, invertible: bool, where: str
) -> Word:
    """Return the word that `written` spells."""
    source = SourceText(written, where)
    return _Parser(source, range(len(source.text)), names, lexicon, invertible).whole_word()


def read_presentation(written: str, invertible: bool) -> tuple[tuple[str, ...], list[list[Word]]]:
    """Return the generators' names, and each relation as the words that it says are equal.

    >>> read_presentation("⟨r, s | r⁴ = s² = e, srsr⟩", True)[1][0]
    [((0, 4),), ((1, 2),), ()]
    """
    source = SourceText(written, "the presentation")
    outline = read_program(source, invertible) if is_program(source.text) else read_outline(source)
    lexicon = _lexicon(source, outline, invertible)
    parser = _Parser(source, outline.relations, outline.names, lexicon, invertible)
    return outline.names, parser.relations()


def _lexicon(source: SourceText, outline: Outline, invertible: bool) -> Lexicon:
    """Return the names that the relations may use, those of the words defined on the way too."""
    aliases = dict(outline.aliases)
    for name, span in outline.definitions:
        word = aliases.get(source.text[span.start : span.stop])
        if word is None:
            so_far = Lexicon(outline.names, presentation=True, aliases=aliases)
            word = _Parser(source, span, outline.names, so_far, invertible).whole_word()
        aliases[name] = word
    return Lexicon(outline.names, presentation=True, aliases=aliases)


class _Parser(Cursor):
    """Recursive descent, with one method for each line of the grammar."""

    def __init__(
        self,
        source: SourceText,
        span: range,
        names: Sequence[str],
        lexicon: Lexicon,
        invertible: bool,
    ) -> None:
        super().__init__(source, lexicon.tokens(source.text, span, invertible))
        self.names = names
        self.invertible = invertible
        self.depth = 0
        self.room = MOST_SYLLABLES + len(span)
        self.in_relations = False
        """Whether relations are being read, which a new line can part."""
        self.flattened = False
        """Whether these are relations with no ^ at all, whose exponents pasting has lowered."""

    def whole_word(self) -> Word:
        word = self.word()
        if self.next.kind != "end":
            self.unexpected("a generator")
        return word

    def relations(self) -> list[list[Word]]:
        self.in_relations = True
        self.flattened = "^" not in self.source.text
        if self.after_next.kind == "end":  # A lone ∅ or dash says that there are none.
            self.take("∅", "-")
        relations = []
        parted_by_commas = False
        parted_by_line: list[range] = []
        while self.next.kind != "end":
            start = self.next.place
            relations.append(self.relation())
            if self.take(",", ";", "and"):
                self.take("and")
                parted_by_commas |= self.next.kind != "end"
            elif self.next.kind in _ATOMS and self.on_new_line():
                parted_by_line.append(range(start, self.next.place))
            elif self.next.kind != "end":
                self.unexpected("a comma")
        if parted_by_commas and parted_by_line:
            self.refuse_line_break(parted_by_line[0])
        return relations

    def relation(self) -> list[Word]:
        words = [self.word()]
        while self.take("="):
            words.append(self.word())
        return words

    def on_new_line(self) -> bool:
        return self.in_relations and not self.depth and self.after_line_break()

    def refuse_line_break(self, relation: range) -> NoReturn:
        before = self.source.text[relation.start : relation.stop].strip()
        after = re.split("[\n,]", self.source.text[relation.stop :], maxsplit=1)[0].strip(" >")
        self.two_readings(relation.stop, f"{before}, {after}", f"{before}*{after}")

    def word(self) -> Word:
        return product(self.factors())

    def factors(self) -> Iterator[Word]:
        yield self.factor()
        while True:
            if (self.next.kind in _ATOMS and not self.on_new_line()) or self.take("*"):
                yield self.factor()
            elif self.take("/"):
                yield self.divisor()
            elif self.take("."):
                if self.before_last.text[-1].isdigit() and self.next.kind == "number":
                    self.source.fail(self.last.place, "An exponent is not a whole number")
                if self.next.kind != "end":  # A full stop may end the text.
                    yield self.factor()
            else:
                return

    def divisor(self) -> Word:
        """Read what follows a /, and refuse a/bc."""
        stroke = self.last.place
        word = self.undo(self.factor(), stroke)
        if self.next.kind in _ATOMS and not self.on_new_line():
            below = self.since(stroke)
            start = self.next.place
            self.factor()
            rest = self.since(start)
            self.two_readings(start, f"…{below}*{rest}", f"…/({below[1:]}*{rest})")
        return word

    def factor(self) -> Word:
        first = self.next
        word = self.atom()
        in_bare_braces = first.kind == "{" and self.before_last.kind not in (")", "]")
        doubtful_base = in_bare_braces and len(word) > 1
        suffixes: list[Token] = []
        while self.at_suffix():
            glued = self.touching() and self.last.text[-1].isdigit()
            suffixes.append(self.advance())
            word = self.apply_suffix(word)
            if doubtful_base:
                self.refuse_braces(first, suffixes[0])
            if len(suffixes) > 1:
                self.check_tower(first, suffixes)
            if suffixes[-1].kind == "number":
                self.check_lowered_exponent(first, suffixes[-1], glued)
        return word

    def at_suffix(self) -> bool:
        if self.next.kind not in _SUFFIXES or self.on_new_line():
            return False
        return self.next.text != "1" or self.touching()  # In "a 1", the 1 is the identity.

    def apply_suffix(self, word: Word) -> Word:
        """Read the rest of the suffix whose first token has just been passed."""
        place = self.last.place
        if self.last.kind == "^":
            return self.conjugate(word, place)
        return self.power(word, self.exponent(), place)

    def refuse_braces(self, first: Token, suffix: Token) -> NoReturn:
        """In LaTeX, {ab}^5 is printed as ab^5."""
        base = self.source.text[first.place : suffix.place].strip()[1:-1]
        raised = self.since(suffix.place)
        self.two_readings(suffix.place, f"({base}){raised}", base + raised)

    def check_tower(self, first: Token, suffixes: list[Token]) -> None:
        """Refuse a last suffix that could apply to the exponent before it, to different effect."""
        lower, upper = suffixes[-2:]
        is_number = upper.kind in ("exponent", "number", "-")
        if lower.kind == "^" or (lower.kind != "'" and is_number):
            base = self.source.text[first.place : upper.place].strip()
            stem = self.source.text[first.place : suffixes[0].place].strip()
            top = self.since(suffixes[0].place).lstrip("^")
            self.two_readings(upper.place, f"({base}){self.since(upper.place)}", f"{stem}^({top})")

    def check_lowered_exponent(self, first: Token, number: Token, glued: bool) -> None:
        """Refuse s23 for s2^3 unless all exponents are written so, and (1 2) for the identity."""
        if first.kind == "number" and not glued:
            advice = "A cycle is no word: only a state of a permutation group may be written so."
            self.source.fail(number.place, "Expected a generator", advice)
        if glued and (not self.flattened or number.text == "1" or number.text[0] == "0"):
            base = self.source.text[first.place : number.place].strip()
            undeclared = f"an undeclared generator {base}{number.text}"
            self.two_readings(first.place, f"{base}^{number.text}", undeclared)

    def exponent(self) -> int:
        token = self.last
        if token.kind == "'":
            return -1
        text = token.text
        if token.kind == "-":
            if not self.take("number"):
                self.unexpected("an exponent")
            text += self.last.text
        if "∞" in text and self.in_relations:  # As in a Coxeter matrix: no relation at all.
            return 0
        try:
            return evaluate(text)
        except OverflowError:
            self.too_high(token.place)
        except ArithmeticError:
            self.source.fail(token.place, "An exponent is not a whole number")

    def power(self, word: Word, exponent: int, place: int) -> Word:
        if exponent < 0:
            return self.power(self.undo(word, place), -exponent, place)
        shell, core = peel(word)
        self.spend(len(shell), place)
        if len(core) > 1:
            self.spend(len(core) * exponent, place)
        if core and abs(core[0][1]) * exponent >= 10**MOST_DIGITS:
            self.too_high(place)
        return power(word, exponent)

    def too_high(self, place: int) -> NoReturn:
        advice = f"It may have {MOST_DIGITS} digits."
        self.source.fail(place, "The exponent is too large", advice, LimitError)

    def conjugate(self, word: Word, place: int) -> Word:
        """Read the rest of a^b, a^-b or a^{-b}."""
        if self.next.kind in ("(", "{") and self.after_next.kind == "-":
            self.next, self.after_next = self.after_next, self.next  # Read it as a^-{b}.
        if self.take("-"):
            word = self.undo(word, self.last.place)
        head = self.after_next if self.next.kind in CLOSERS else self.next
        if head.kind in ("unknown", "end") or (head.kind == "number" and head.text != "1"):
            advice = "An exponent is a whole number, or a word to conjugate by."
            self.source.fail(head.place, "The exponent cannot be read", advice)
        by = self.atom()
        self.spend(2 * len(by) + len(word), place)
        return product([self.undo(by, place), word, by])

    def atom(self) -> Word:
        token = self.next
        if token.kind == "name" or token.text == "1":
            if not self.invertible and any(exponent < 0 for _, exponent in token.word):
                self.unknown_generator(token.place, self.names)
            if len(token.word) > len(token.text):  # A name that the program defined.
                self.spend(len(token.word), token.place)
            return self.advance().word
        if token.kind in CLOSERS:
            return self.bracket()
        if token.kind == "unknown":
            self.unknown_generator(token.place, self.names)
        if token.kind == "ambiguous":
            self.two_readings(token.place, *token.readings)
        if token.kind == "~":
            name = self.after_next.text if self.after_next.kind == "name" else "(…)"
            self.two_readings(token.place, f"{name}^-1", f"a space, then {name}")
        return self.unexpected("a generator")

    def bracket(self) -> Word:
        """Read a word in brackets, or a commutator."""
        opening = self.advance()
        self.depth += 1
        if self.depth > MOST_BRACKETS:
            advice = f"They may be {MOST_BRACKETS} deep."
            self.source.fail(opening.place, "Brackets are nested too deeply", advice, LimitError)
        word = self.word()
        while opening.kind != "{" and self.take(","):
            comma = self.last.place
            other = self.word()
            self.spend(len(word) + len(other), comma)
            word = product([self.undo(word, comma), inverse(other), word, other])
        if not self.take(CLOSERS[opening.kind]):
            self.unexpected(repr(CLOSERS[opening.kind]))
        self.depth -= 1
        return word

    def undo(self, word: Word, place: int) -> Word:
        if not self.invertible:
            self.source.fail(place, "An inverse is needed", "These moves cannot be undone.")
        return inverse(word)

    def spend(self, syllables: int, place: int) -> None:
        self.room -= syllables
        if self.room < 0:
            advice = f"Powers and commutators may add at most {MOST_SYLLABLES:,} letters."
            self.source.fail(place, "The word is too long", advice, LimitError)
