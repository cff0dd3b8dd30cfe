"""From a puzzle file to the task of solving that puzzle in the fewest moves."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import Literal, NamedTuple, TypeAlias

import numpy as np

from cayley.groups.permutation.arithmetic import invert
from cayley.groups.permutation.chain import stabiliser_chain
from cayley.groups.permutation.group import Permutations
from cayley.puzzle_files.definition import PuzzleDefinition
from cayley.puzzle_files.gap import read_gap
from cayley.puzzle_files.group import StickerPermutations
from cayley.puzzle_files.kpuzzle import read_kpuzzle
from cayley.puzzle_files.pieces import PieceSets
from cayley.puzzle_files.twsearch import read_twsearch
from cayley.task import Task
from cayley.words import Alphabet
from solvers.support.errors import InputError, LimitError, listing, unknown
from solvers.support.numbers import Ints

__all__ = ["SUFFIXES", "Metric", "load_puzzle", "read_text"]

Metric: TypeAlias = Literal["half", "quarter"]

MOST_POWERS = 256
"""The highest order of a move whose powers are all moves, as in twsearch."""


class PuzzleFormat(NamedTuple):
    read: Callable[[str], PuzzleDefinition]
    metric: Metric
    """How the format's own programs count moves."""


SUFFIXES = {
    ".tws": PuzzleFormat(read_twsearch, "half"),
    ".json": PuzzleFormat(read_kpuzzle, "half"),
    ".gap": PuzzleFormat(read_gap, "quarter"),
    ".g": PuzzleFormat(read_gap, "quarter"),
}


def load_puzzle(
    path: str | PathLike[str],
    *,
    moves: str | Sequence[str] | None = None,
    metric: Metric | None = None,
) -> Task:
    """Return the task of solving the puzzle in a twsearch, KPuzzle or GAP file.

    Parameters
    ----------
    path
        A file whose name ends in .tws, .json, .gap or .g.
    moves
        The moves that may be used, as a list or as "U,R,F". By default all but the rotations.
    metric
        With "half" every power of a move is one action, and with "quarter" only the move and its
        inverse. The default is "quarter" for GAP, and otherwise "half".

    Returns
    -------
    Task
        Each action costs 1, and the goal is the solved position.

    Examples
    --------
    >>> file = getfixture("tmp_path") / "ring.gap"
    >>> _ = file.write_text("turn := (1,2,3,4); swap := (1,2);")
    >>> load_puzzle(file).expand().growth()
    [1, 3, 5, 6, 5, 3, 1]
    """
    file = Path(path)
    if file.suffix.lower() not in SUFFIXES:
        raise InputError(f"{file}: a puzzle file's name ends in one of {listing(SUFFIXES)}.")
    if not file.is_file():
        raise InputError(f"There is no file {file}.")
    if metric not in (None, "half", "quarter"):
        raise unknown("metric", metric, ["half", "quarter"])
    read, usual_metric = SUFFIXES[file.suffix.lower()]
    try:
        definition = read(read_text(file))
        chosen = _chosen(definition, moves)
        group = _group(definition, chosen)
        actions = _actions(group, len(chosen), metric or usual_metric)
    except (InputError, LimitError) as error:
        raise type(error)(f"{file}: {error}") from None
    group.name = file.name
    return Task(group, actions=actions, terminal=group.alphabet.spell(()), step_reward=-1)


def read_text(file: Path) -> str:
    """Return the text of a puzzle file or a task file."""
    try:
        text = file.read_text("utf-8-sig")
    except UnicodeDecodeError:
        raise InputError("This is not UTF-8 text. Save the file as UTF-8.") from None
    if "\0" in text:
        raise InputError("This looks like UTF-16, or is not text. Save the file as UTF-8.")
    return text


def _chosen(definition: PuzzleDefinition, moves: str | Sequence[str] | None) -> dict[str, Ints]:
    names = moves.replace(",", " ").split() if isinstance(moves, str) else moves
    chosen = {}
    for name in definition.moves if names is None else names:
        if name not in definition.permutations:
            raise unknown("move", name, definition.permutations, "moves")
        chosen[name] = definition.permutations[name]
    if not chosen:
        raise InputError("There are no moves. Rotations, such as x and Uv, count only in moves=.")
    return chosen


def _group(definition: PuzzleDefinition, chosen: Mapping[str, Ints]) -> Permutations:
    """Return the group of the chosen moves. Other names that stay within it serve in scrambles."""
    generators = dict(chosen)
    others = {name: each for name, each in definition.permutations.items() if name not in chosen}
    chain = stabiliser_chain(np.array(list(chosen.values()))) if others else None
    if chain:
        generators |= {name: each for name, each in others.items() if chain.rank(each) is not None}
    alphabet = Alphabet(tuple(generators))
    images = np.array(list(generators.values()))
    if isinstance(definition.pieces, PieceSets):
        return StickerPermutations(alphabet, images, definition.pieces)
    group = Permutations(alphabet, images, definition.pieces)
    group.base = 1  # GAP counts places from 1.
    return group


def _actions(group: Permutations, move_count: int, metric: Metric) -> dict[str, str]:
    """Return the distinct powers of the first `move_count` generators, as U, U2, U2' and U'."""
    alphabet = group.alphabet
    seen = {group.effect(())}
    actions = {}
    for generator, name in enumerate(alphabet.names[:move_count]):
        for exponent in _exponents(name, group.generators[generator], metric):
            word = ((generator, exponent),)
            effect = group.effect(word)
            if effect in seen:
                continue
            seen.add(effect)
            action = _in_cubers_notation(name, exponent)
            if not _means(action, group, effect):
                action = alphabet.spell(word)
            actions[action] = alphabet.spell(word)
    if not actions:
        raise InputError("None of the moves changes anything.")
    return actions


def _exponents(name: str, images: Ints, metric: Metric) -> Iterator[int]:
    if metric == "quarter":
        yield from (1, -1)
        return
    order = _order(name, images)
    for exponent in range(1, order):
        yield exponent if 2 * exponent <= order else exponent - order


def _order(name: str, images: Ints) -> int:
    power = images
    undoing = invert(images)
    for order in range(2, MOST_POWERS + 1):
        if np.array_equal(power, undoing):
            return order
        power = images[power]
    raise InputError(
        f"The move {name} has over {MOST_POWERS} powers, too many to make each an action. Set"
        ' metric="quarter".'
    )


def _in_cubers_notation(name: str, exponent: int) -> str:
    times = str(abs(exponent)) if abs(exponent) > 1 else ""
    return name + times + ("'" if exponent < 0 else "")


def _means(text: str, group: Permutations, effect: object) -> bool:
    """Return whether text reads back as a move. It may be another's name, or have two readings."""
    try:
        return group.effect(group.alphabet.read(text)) == effect
    except InputError:
        return False
