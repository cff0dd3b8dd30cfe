"""KPuzzle definitions, the JSON of cubing.js.

A move lists the slot that each piece comes from, counting from 0, and the twist that it gains.
"""

import json
from collections.abc import Mapping
from difflib import get_close_matches
from itertools import chain
from typing import Any

from cayley.puzzle_files.definition import PuzzleDefinition, is_rotation
from cayley.puzzle_files.pieces import PieceSet, PieceSets, SetChange, SetPosition
from cayley.puzzle_files.sequences import with_derived
from solvers.support.errors import InputError, listing, shorten, unknown
from solvers.support.numbers import whole

__all__ = ["read_json", "read_kpuzzle", "read_pattern"]

# The keys of each kind of object, each with the names that it had in earlier versions.
DEFINITION_KEYS = {
    "orbits": [],
    "defaultPattern": ["startStateData", "startPieces"],
    "moves": [],
    "derivedMoves": ["experimentalDerivedMoves"],
}
ORBIT_KEYS = {"orbitName": [], "numPieces": [], "numOrientations": ["orientations"]}
PATTERN_KEYS = {"pieces": ["permutation"], "orientation": [], "orientationMod": []}
MOVE_KEYS = {"permutation": [], "orientationDelta": ["orientation"]}
MISSPELT_LIKENESS = 0.8
"""About one wrong letter in five."""


def read_kpuzzle(text: str) -> PuzzleDefinition:
    """Return the puzzle that a KPuzzle file defines."""
    document = _table(read_json(text), "the file")
    if not document.get("orbits") or not document.get("moves"):
        raise InputError('This is not a KPuzzle definition, which has "orbits" and "moves".')
    definition = _fields(
        _without_remarks(document, DEFINITION_KEYS), DEFINITION_KEYS, "the definition"
    )
    sets = _sets(definition["orbits"])
    pieces = PieceSets(sets, read_pattern(definition.get("defaultPattern", {}), sets), first=0)
    basic = {
        name: pieces.images(_move(move, sets, f"move {name}"), f"move {name}")
        for name, move in _table(definition["moves"], "moves").items()
    }
    derived = _table(definition.get("derivedMoves") or {}, "derivedMoves")
    for name, sequence in derived.items():
        if not isinstance(sequence, str):
            raise InputError(f"The derived move {name} must be text, not {shorten(sequence)}.")
    permutations = with_derived(basic, derived)
    moves = [name for name in permutations if not is_rotation(name)]
    return PuzzleDefinition(pieces, permutations, moves)


def read_json(text: str) -> Any:
    """Return the data in JSON text, in which no key may come twice."""
    try:
        return json.loads(text, object_pairs_hook=_without_repeats)
    except InputError:
        raise
    except (ValueError, RecursionError) as error:
        raise InputError(f"This is not JSON: {error}.") from None


def read_pattern(pattern: object, sets: Mapping[str, PieceSet]) -> dict[str, SetPosition]:
    """Return the position in a KPuzzle pattern."""
    position = {}
    for name, data in _by_orbit(pattern, sets, "the pattern").items():
        where = f"the pattern of {name}"
        fields = _fields(data, PATTERN_KEYS, where)
        pieces = _numbers(fields, "pieces", where)
        zeros = [0] * len(pieces)
        orientations = _numbers(fields, "orientation", where, zeros)
        moduli = _numbers(fields, "orientationMod", where, zeros)
        moduli = [modulus or sets[name].orientations for modulus in moduli]
        position[name] = SetPosition(pieces, orientations, moduli)
    return position


def _move(move: object, sets: Mapping[str, PieceSet], what: str) -> dict[str, SetChange]:
    changes = {}
    for name, data in _by_orbit(move, sets, what).items():
        where = f"{name} of {what}"
        fields = _fields(data, MOVE_KEYS, where)
        sources = _numbers(fields, "permutation", where, list(range(sets[name].pieces)))
        twists = _numbers(fields, "orientationDelta", where, [0] * len(sources))
        changes[name] = SetChange(sources, twists)
    return changes


def _sets(orbits: object) -> dict[str, PieceSet]:
    if not isinstance(orbits, list):  # Earlier versions keep them by name.
        by_name = _table(orbits, "orbits").items()
        orbits = [{"orbitName": name, **_table(orbit, name)} for name, orbit in by_name]
    sets = {}
    for orbit in orbits:
        declared = _without_remarks(_table(orbit, "an orbit"), ORBIT_KEYS)
        fields = _fields(declared, ORBIT_KEYS, "an orbit")
        name = fields.get("orbitName")
        if len(fields) < len(ORBIT_KEYS) or not isinstance(name, str):
            raise InputError(f"Each orbit needs {listing(ORBIT_KEYS)}, unlike {shorten(orbit)}.")
        if name in sets:
            raise InputError(f"The orbit {name} is declared twice.")
        sets[name] = PieceSet(
            whole(fields["numPieces"], f"numPieces of {name}", 1),
            whole(fields["numOrientations"], f"numOrientations of {name}", 1),
        )
    return sets


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    table: dict[str, Any] = {}
    for key, value in pairs:
        if key in table:
            raise InputError(f"The key {shorten(repr(key))} comes twice in one object.")
        table[key] = value
    return table


def _table(value: object, what: str) -> Mapping[str, Any]:
    if not isinstance(value, Mapping):
        raise InputError(f"Expected an object in braces for {what}, not {shorten(repr(value))}.")
    return value


def _by_orbit(value: object, sets: Mapping[str, PieceSet], what: str) -> Mapping[str, Any]:
    table = _table(value, what)
    for name in table:
        if name not in sets:
            raise unknown("orbit", name, sets, what)
    return table


def _without_remarks(table: Mapping[str, Any], keys: Mapping[str, list[str]]) -> dict[str, Any]:
    """Leave out keys such as "name", which cubing.js passes over too, but keep any misspelt one."""
    known = [*keys, *chain.from_iterable(keys.values())]
    return {
        key: value
        for key, value in table.items()
        if get_close_matches(key, known, cutoff=MISSPELT_LIKENESS)
    }


def _fields(value: object, keys: Mapping[str, list[str]], what: str) -> dict[str, Any]:
    """Return an object's fields under their present names. One that is not known may matter."""
    present = {name: key for key, earlier in keys.items() for name in [key, *earlier]}
    fields = {}
    for name, field in _table(value, what).items():
        if name not in present:
            raise unknown("key", name, keys, what)
        fields[present[name]] = field
    return fields


def _numbers(
    fields: Mapping[str, Any], key: str, where: str, default: list[int] | None = None
) -> list[int]:
    numbers = default if fields.get(key) is None else fields[key]
    if not isinstance(numbers, list | tuple):
        raise InputError(f"In {where}, {key} must be a list of numbers, not {shorten(numbers)}.")
    return [whole(number, f"In {where}, each of {key}") for number in numbers]
