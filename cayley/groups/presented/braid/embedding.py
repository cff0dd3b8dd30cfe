"""Artin groups as subgroups of braid groups.

A path with labels 3 is a braid group. With label 4 at one end or both (types B and affine C), the
end generator is a full twist of two strands, and a cycle (affine A) lies inside type B. See
Allcock, "Braid pictures for Artin groups" (2002). Each connected part gets strands of its own.
"""

from itertools import pairwise

from cayley.groups.presented.diagrams import ArtinDiagram
from cayley.orbits.query import reachable
from cayley.words.syllables import inverse

Crossing = tuple[int, int]
"""The first of two neighbouring strands, and 1 or −1 for which passes over."""
Braid = tuple[Crossing, ...]

_BRAID_LABEL, _FULL_TWIST_LABEL = 3, 4


def braid_images(diagram: ArtinDiagram) -> list[list[Crossing]] | None:
    """Return each generator's crossings in a faithful embedding, or None if none is known."""
    signs = diagram.signs()
    images: list[list[Crossing]] = [[] for _ in signs]
    first = 0
    for part in diagram.components():
        braids = _embed(diagram, part)
        if not braids:
            return None
        for generator, braid in braids.items():
            crossings = braid if signs[generator] > 0 else inverse(braid)
            images[generator] = [(first + strand, sign) for strand, sign in crossings]
        first += len(part) + 1
    return images


def _embed(diagram: ArtinDiagram, part: list[int]) -> dict[int, Braid] | None:
    valency = {generator: len(diagram.neighbours(generator)) for generator in part}
    if max(valency.values()) > 2:
        return None
    end = min(part, key=valency.__getitem__)
    if valency[end] < 2:
        return _embed_path(diagram, reachable([end], diagram.neighbours))
    start = min(diagram.neighbours(end))
    path = reachable([start], lambda generator: diagram.neighbours(generator) - {end})
    if any(diagram.labels[s, t] != _BRAID_LABEL for s, t in pairwise([end, *path, end])):
        return None
    # The cycle is closed by crossing the last strand with the first, behind a fixed one.
    behind = ((0, 1), (0, 1), *((strand, 1) for strand in range(1, len(path))))
    braids: dict[int, Braid] = {g: ((strand, 1),) for strand, g in enumerate(path, 1)}
    return braids | {end: (*behind, (len(path), 1), *inverse(behind))}


def _embed_path(diagram: ArtinDiagram, path: list[int]) -> dict[int, Braid] | None:
    braids: dict[int, Braid] = {g: ((strand, 1),) for strand, g in enumerate(path)}
    for place, (s, t) in enumerate(pairwise(path)):
        label = diagram.labels[s, t]
        if label == _FULL_TWIST_LABEL and place == 0:
            braids[s] *= 2
        elif label == _FULL_TWIST_LABEL and t == path[-1]:
            braids[t] *= 2
        elif label != _BRAID_LABEL:
            return None
    return braids
