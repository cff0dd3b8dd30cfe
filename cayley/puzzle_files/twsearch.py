"""twsearch's `.tws` files, whose format comes from ksolve.

A row lists the slot that each piece comes from. `Solved`, `Scramble` and `Move` count from 1, and a
`Move` gives the twist of the piece that leaves each slot. `StartState`, `ScrambleState` and
`MoveTransformation` count from 0, and give the twist of the piece that arrives.
"""

import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple, NoReturn

from cayley.puzzle_files.definition import PuzzleDefinition, is_rotation
from cayley.puzzle_files.pieces import PieceSet, PieceSets, SetChange, SetPosition
from cayley.puzzle_files.sequences import with_derived
from solvers.support.errors import InputError, shorten, unknown
from solvers.support.numbers import Ints

__all__ = ["read_scramble", "read_twsearch"]

FIRST_NUMBER = {
    "Solved": 1,
    "Scramble": 1,
    "Move": 1,
    "StartState": 0,
    "ScrambleState": 0,
    "MoveTransformation": 0,
}
COMMANDS = ["Name", "Set", "MoveAlias", "MoveSequence", "SwizzleSet", *FIRST_NUMBER]
LACKING = {
    "Illegal": "bandaged positions",
    "Block": "bandaged pieces",
    "Ignore": "ignored pieces; give them one number in Solved, and ? for their orientations",
    "ForbiddenPairs": "forbidden pairs of moves",
    "ForbiddenGroups": "forbidden groups of moves",
    "ParallelMoves": "declared parallel moves",
    "MoveLimits": "limits on moves",
    "Scramble": "scrambles in a definition; give the block as a state",
    "ScrambleState": "scrambles in a definition; give the block as a state",
    "ScrambleAlg": "scrambles in a definition; give the moves as a state",
}
"""The commands of twsearch and ksolve that are refused, and what each is for."""
ANY_ORIENTATION = "?"


class _Line(NamedTuple):
    number: int
    words: list[str]

    def refuse(self, fault: object) -> NoReturn:
        raise InputError(f"In line {self.number}: {fault}")

    def arguments(self, *meanings: str) -> list[str]:
        if len(self.words) != 1 + len(meanings):
            expected = " ".join([self.words[0], *meanings])
            self.refuse(f"Expected {expected!r}, not {shorten(' '.join(self.words))!r}.")
        return self.words[1:]

    def whole(self, word: str, least: int = 0) -> int:
        if not re.fullmatch("[0-9]{1,9}", word) or int(word) < least:
            self.refuse(f"Expected a whole number, at least {least}, not {shorten(word)!r}.")
        return int(word)


def read_twsearch(text: str) -> PuzzleDefinition:
    """Return the puzzle that a `.tws` file defines."""
    reader = _TwsearchReader(_lines(text))
    for line in reader.lines:
        reader.read(line)
    if reader.pieces is None or not reader.permutations:
        raise InputError("A twsearch file needs Set lines, a Solved block and some Move blocks.")
    moves = [name for name in reader.permutations if not is_rotation(name)]
    return PuzzleDefinition(reader.pieces, with_derived(reader.permutations, reader.derived), moves)


def read_scramble(text: str, pieces: PieceSets) -> dict[str, SetPosition]:
    """Return the position in one `Scramble` or `ScrambleState` block."""
    lines = _lines(text)
    head = next(lines)
    position = _position(head, lines, pieces.sets, pieces.first)
    for line in lines:
        line.refuse("A state is one block, but more follows its End.")
    return position


class _TwsearchReader:
    """What the commands so far have defined."""

    def __init__(self, lines: Iterator[_Line]) -> None:
        self.lines = lines
        self.sets: dict[str, PieceSet] = {}
        self.pieces: PieceSets | None = None
        self.permutations: dict[str, Ints] = {}
        self.derived: dict[str, str] = {}

    def read(self, line: _Line) -> None:
        command = line.words[0]
        if command in LACKING:
            line.refuse(f"{command} is not supported: there are no {LACKING[command]}.")
        elif command == "Set":
            self._read_set(line)
        elif command in ("Solved", "StartState"):
            self._read_solved(line)
        elif command in ("Move", "MoveTransformation"):
            self._read_move(line)
        elif command in ("MoveAlias", "MoveSequence"):
            self._read_sequence(line)
        elif command not in COMMANDS:  # Name and SwizzleSet change nothing.
            line.refuse(unknown("command", command, COMMANDS))

    def _read_set(self, line: _Line) -> None:
        name, pieces, orientations = line.arguments("NAME", "PIECES", "ORIENTATIONS")
        if name in self.sets or self.pieces:
            line.refuse("Each Set is declared once, before Solved.")
        self.sets[name] = PieceSet(line.whole(pieces, 1), line.whole(orientations, 1))

    def _read_solved(self, line: _Line) -> None:
        line.arguments()
        if self.pieces or not self.sets:
            line.refuse(f"{line.words[0]} comes once, after the Set lines.")
        first = FIRST_NUMBER[line.words[0]]
        self.pieces = PieceSets(self.sets, _position(line, self.lines, self.sets, first), first)

    def _read_move(self, line: _Line) -> None:
        (name,) = line.arguments("NAME")
        if self.pieces is None:
            line.refuse("The Solved block must come before the moves.")
        self._check_new(name, line)
        block = _block(line, self.lines, self.sets)
        move = {each: _change(rows, line.words[0]) for each, rows in block.items()}
        self.permutations[name] = self.pieces.images(move, f"move {name}, line {line.number}")

    def _read_sequence(self, line: _Line) -> None:
        if len(line.words) <= 2:
            line.arguments("NAME", "MOVES")
        self._check_new(line.words[1], line)
        self.derived[line.words[1]] = " ".join(line.words[2:])

    def _check_new(self, name: str, line: _Line) -> None:
        if name in self.permutations or name in self.derived:
            line.refuse(f"The move {name} is defined twice.")


def _lines(text: str) -> Iterator[_Line]:
    for number, line in enumerate(text.splitlines(), 1):
        words = line.partition("#")[0].split()
        if words:
            yield _Line(number, words)


def _block(
    head: _Line, lines: Iterator[_Line], sets: Mapping[str, PieceSet]
) -> dict[str, list[_Line]]:
    """Return each set's row of pieces and, if it has one, its row of orientations."""
    block: dict[str, list[_Line]] = {}
    name = ""
    for line in lines:
        word = line.words[0]
        if word[0] in "0123456789?-" and word not in sets:
            if not name or len(block[name]) == 2:
                line.refuse("Expected the name of a set, or End.")
            if len(line.words) != sets[name].pieces:
                line.refuse(f"{name} has {sets[name].pieces} pieces, not {len(line.words)}.")
            block[name].append(line)
            continue
        if name and not block[name]:
            line.refuse(f"Expected the pieces of {name}.")
        if word == "End":
            return block
        if word in COMMANDS and word not in sets:
            break
        if word not in sets:
            line.refuse(unknown("set", word, sets))
        if word in block:
            line.refuse(f"The set {word} comes twice in one block.")
        line.arguments()
        name = word
        block[name] = []
    return head.refuse(f"This {head.words[0]} block has no End.")


def _position(
    head: _Line, lines: Iterator[_Line], sets: Mapping[str, PieceSet], first: int
) -> dict[str, SetPosition]:
    """Read a block, and number its pieces from `first`."""
    own_first = FIRST_NUMBER[head.words[0]]
    position = {}
    for name, rows in _block(head, lines, sets).items():
        pieces = [rows[0].whole(word, own_first) - own_first + first for word in rows[0].words]
        words = rows[1].words if rows[1:] else ["0"] * len(pieces)
        moduli = [1 if word == ANY_ORIENTATION else sets[name].orientations for word in words]
        orientations = [0 if word == ANY_ORIENTATION else rows[-1].whole(word) for word in words]
        position[name] = SetPosition(pieces, orientations, moduli)
    return position


def _change(rows: list[_Line], command: str) -> SetChange:
    first = FIRST_NUMBER[command]
    sources = [rows[0].whole(word, first) - first for word in rows[0].words]
    if sorted(sources) != list(range(len(sources))):
        rows[0].refuse(f"A {command} lists each of {first} … {first + len(sources) - 1} once.")
    if len(rows) == 1:
        return SetChange(sources, [0] * len(sources))
    twists = list(map(rows[1].whole, rows[1].words))
    if command == "Move":
        twists = [twists[source] for source in sources]
    return SetChange(sources, twists)
