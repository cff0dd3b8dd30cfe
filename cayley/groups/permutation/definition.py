"""From a user's permutations, or those of SymPy or CayleyPy, to their group."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from functools import partial
from typing import Any, Literal, TypeAlias, overload

import numpy as np

from cayley.groups.base import State
from cayley.groups.cosets import RightCosets, subgroup_generators
from cayley.groups.foreign import (
    CayleyPyDefinition,
    PermutationLike,
    SympyPermutation,
    SympyPermutationGroup,
)
from cayley.groups.given import named
from cayley.groups.permutation.arithmetic import invert
from cayley.groups.permutation.chain import StabiliserChain, stabiliser_chain
from cayley.groups.permutation.cycles import CYCLES, read_permutations, spell_cycles
from cayley.groups.permutation.group import Permutations, read_arrangement
from cayley.words import Alphabet
from cayley.words.alphabet import SympyWord, is_sympy_word
from solvers.support.errors import InputError, LimitError, shorten, unknown
from solvers.support.numbers import Ints

__all__ = ["PermutationGenerators", "permutation_cosets", "permutations"]

PermutationGenerators: TypeAlias = (
    Mapping[str, PermutationLike]
    | Sequence[PermutationLike]
    | SympyPermutationGroup
    | CayleyPyDefinition
)
PermutationSubgroup: TypeAlias = (
    str | Iterable[PermutationLike | SympyWord] | SympyPermutation | SympyPermutationGroup
)
PermutationLabels: TypeAlias = Literal["arrangements", "cycles"]


@overload
def permutations(
    generators: PermutationGenerators,
    arrangement: Iterable[Hashable] | None = None,
    base: int | None = None,
    *,
    subgroup: None = None,
    labels: PermutationLabels = "arrangements",
) -> Permutations: ...
@overload
def permutations(
    generators: PermutationGenerators,
    arrangement: Iterable[Hashable] | None = None,
    base: int | None = None,
    *,
    subgroup: PermutationSubgroup,
    labels: PermutationLabels = "arrangements",
) -> RightCosets: ...
def permutations(
    generators: PermutationGenerators,
    arrangement: Iterable[Hashable] | None = None,
    base: int | None = None,
    *,
    subgroup: PermutationSubgroup | None = None,
    labels: PermutationLabels = "arrangements",
) -> Permutations | RightCosets:
    """Return the group of these permutations, acting on an arrangement of pieces.

    Parameters
    ----------
    generators
        {name: permutation}, where each is text in cycles, a list of images or a SymPy
        `Permutation`. A permutation g carries the piece at place i to place g(i). The generators
        of a list or a SymPy `PermutationGroup` are named a, b, c, d, f, …. CayleyPy's
        `CayleyGraphDef` brings its own names and arrangement, and its moves do as they do there.
    arrangement
        The piece at each place. Equal pieces cannot be told apart. By default, 0 … n−1.
    base
        The number of the first place in cycles and lists of images: 0, the default, or 1.
    subgroup
        Words or permutations that generate a subgroup. The states are then its right cosets.
    labels
        Whether a state is shown as its arrangement, "[2 0 1]", or in cycles, "(0 1 2)".

    Returns
    -------
    Permutations or RightCosets
        A group whose elements are arrangements, as tuples. A coset has that of its least member.

    Examples
    --------
    >>> import cayley
    >>> beads = permutations({"turn": "(0 1 2 3)", "swap": [1, 0, 2, 3]}, arrangement="RRGB")
    >>> graph = cayley.Task(beads).expand()
    >>> len(graph), graph.element(graph.vertex("turn"))
    (12, ('B', 'R', 'R', 'G'))
    >>> permutations(["(1 2)", "(1 2 3 4)"], base=1, subgroup=["(1 2 3)"]).size()
    8
    """
    if isinstance(base, bool) or base not in (None, 0, 1):
        raise InputError(f"base must be 0 or 1, not {shorten(repr(base))}.")
    if labels not in ("arrangements", "cycles"):
        raise unknown("value", labels, ["arrangements", "cycles"], "labels")
    pieces = None if arrangement is None else read_arrangement(arrangement)
    if isinstance(generators, CayleyPyDefinition):
        group = _from_cayleypy(generators, pieces)
    elif isinstance(generators, SympyPermutationGroup):
        group = _from_generators(list(generators.generators), pieces, base)
    else:
        group = _from_generators(generators, pieces, base)
    group.base = int(base or 0)
    group.cycle_labels = labels == "cycles"
    if group.cycle_labels and not group.all_differ:
        raise InputError('labels="cycles" needs an arrangement whose pieces all differ.')
    return group if subgroup is None else permutation_cosets(group, subgroup)


def _from_generators(
    generators: object, pieces: tuple[Hashable, ...] | None, base: int | None
) -> Permutations:
    given = named(generators, "permutations", '{"a": "(0 1 2)"}')
    places = len(pieces) if pieces else None
    images = read_permutations(given, places, base and int(base))
    group = Permutations(Alphabet(tuple(given)), images, pieces or tuple(range(images.shape[1])))
    group.commas_in_cycles = any(isinstance(each, str) and "," in each for each in given.values())
    return group


def _from_cayleypy(
    definition: CayleyPyDefinition, pieces: tuple[Hashable, ...] | None
) -> Permutations:
    """CayleyPy lists where each piece comes from, and never adds a generator's inverse."""
    if not len(definition.generators_permutations):
        raise InputError(
            "This CayleyGraphDef has matrices for generators. Give them to cayley.matrices."
        )
    given: dict[str, Any] = {}
    for name, sources in zip(
        definition.generator_names, definition.generators_permutations, strict=True
    ):
        given[f"{name}_{len(given)}" if name in given else name] = sources
    pieces = pieces or tuple(map(int, definition.central_state))
    sources = read_permutations(given, len(pieces), 0)
    images = invert(sources)
    has_inverses = {row.tobytes() for row in images} == {row.tobytes() for row in sources}
    return Permutations(Alphabet(tuple(given), has_inverses), images, pieces)


def permutation_cosets(group: Permutations, subgroup: Any) -> RightCosets:
    """Return the right cosets of the subgroup that these words or permutations generate."""
    if not group.all_differ:
        raise InputError("subgroup needs an arrangement whose pieces all differ.")
    if isinstance(subgroup, SympyPermutationGroup):
        subgroup = list(subgroup.generators)
    members = [_member(group, each) for each in subgroup_generators(subgroup, depth=1)]
    chain = stabiliser_chain(np.array([group.images(()), *members]))
    if chain is None:
        raise LimitError(
            f"The subgroup is too large to work with on {len(group.origin):,} places. If it keeps"
            " some sets of places, give an arrangement with alike pieces there instead."
        )
    least = partial(_least_arrangement, group, chain)
    spelled = [spell_cycles(member, group.base) for member in members]
    return RightCosets(group, least, chain.order if group.chain else None, spelled)


def _member(group: Permutations, given: Any) -> Ints:
    """Return the images of a word, or of a permutation that is checked to be in the group."""
    is_cycles = isinstance(given, str) and CYCLES.fullmatch(given)
    if not is_cycles and (isinstance(given, str) or is_sympy_word(given)):
        return group.images(group.alphabet.read(given, "subgroup"))
    images = group.permutation(given, "A generator of the subgroup")
    if group.chain and group.chain.rank(images) is None:
        raise InputError(f"In subgroup, {shorten(given)} is not an element of {group}.")
    return images


def _least_arrangement(group: Permutations, subgroup: StabiliserChain, state: State) -> State:
    element = invert(group.colours(state))
    return group.arranged(invert(subgroup.least_image(element)))
