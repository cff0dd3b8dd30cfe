"""What a geometry adds to a picture: the disc, a solid's faces and depth, and cosets' patches."""

from collections.abc import Iterator

import numpy as np

from cayley.pictures.colors import Theme, mixed, rgba
from cayley.pictures.layouts.geometry import as_positions, polygon
from cayley.pictures.layouts.placement import Geometry, Placement
from cayley.pictures.layouts.solid import faces_the_eye, in_perspective, outward_normal
from cayley.pictures.reading.links import Head
from cayley.pictures.scene.boxes import Boxes
from cayley.pictures.scene.marks import Areas, Lines, Marks
from solvers.support.numbers import Flags, Floats, Ints

CIRCLE = as_positions(polygon(180))
NEAR_THE_BOUNDARY = 0.8
"""A ball that reaches less far than this is shown without the boundary, and so larger."""
DISC_TINT, BOUNDARY_TINT, BOUNDARY_WIDTH = 0.025, 0.45, 0.8
PATCH_STEP = 5
PATCH_TINT, PATCH_MARGIN = 0.1, 1.4
"""The shade of a coset's patch, and how many radii of a vertex it reaches past the outermost."""
LIGHT = np.array([-0.45, 0.6, 0.66])
"""Towards the light, which is above and to the left of the eye."""
SHADOW, UNLIT, FACE_OPACITY = "#203050", 0.42, 0.66
"""The colour of shadow, and its share in a face that is turned from the light."""
FACE_HUE = 0.3
"""A face whose edges all have one colour takes this share of it."""
FAR_SIDE, DEEPEST = 0.35, 0.65
"""How far towards the paper lines are taken behind faces, and at the back where there are none."""


def shows_boundary(placement: Placement) -> bool:
    """Return whether a picture in the disc shows the circle at infinity."""
    return bool(abs(placement.points).max() > NEAR_THE_BOUNDARY)


def areas(
    placement: Placement, scale: float, boxes: Boxes, lines: Lines, theme: Theme
) -> list[Areas]:
    """Return the areas that go under a graph."""
    if placement.geometry is Geometry.DISC and shows_boundary(placement):
        fill = rgba([theme.tint(DISC_TINT)], "The disc's")
        return [Areas("disc", [scale * CIRCLE], fill, theme.tint(BOUNDARY_TINT), BOUNDARY_WIDTH)]
    if placement.faces:
        return [_faces(placement, scale, lines, theme)]
    if placement.clustered and placement.cosets is not None:
        return [_patches(placement.cosets, boxes, theme)]
    return []


def hidden_edges(placement: Placement, ends: Ints) -> Flags:
    """Flag the edges of a solid that lie on no face in sight."""
    seen = set()
    for face in placement.faces:
        if faces_the_eye(placement.positions[list(face)]):
            seen |= {frozenset(side) for side in _sides(face)} | {frozenset([v]) for v in face}
    return np.array([bool(seen) and frozenset(pair) not in seen for pair in ends.tolist()], bool)


def fade_with_depth(marks: Marks, placement: Placement, theme: Theme) -> None:
    """Make the far side of a solid faint."""
    lines = marks.lines
    if placement.faces:
        paleness = FAR_SIDE * lines.behind
        lines.heads[lines.behind] = Head.NONE
    else:
        depths = (1 - placement.positions[:, 2]) / 2
        paleness = DEEPEST * depths[lines.ends].mean(axis=1) ** 2
    lines.colors[:] = mixed(lines.colors, theme.paper, paleness)
    lines.widths[:] *= 1 - paleness
    vertices = marks.vertices
    vertices.outlines[:] = mixed(vertices.outlines, theme.paper, FAR_SIDE * vertices.behind)


def face_colors(placement: Placement, lines: Lines, theme: Theme) -> Floats:
    """Return the colour of each face of a solid, before light falls on it."""
    by_side = {frozenset(ends): line for line, ends in enumerate(lines.ends.tolist())}
    colors = rgba([theme.paper] * len(placement.faces), "The paper's")
    if lines.emphases.any():  # Colours on the faces would hide the policy.
        return colors
    for number, face in enumerate(placement.faces):
        own = [by_side[frozenset(side)] for side in _sides(face) if frozenset(side) in by_side]
        if len({lines.moves[line] for line in own}) == 1 and len(set(lines.moves)) > 1:
            colors[number] = mixed(lines.colors[own[0]], theme.paper, 1 - FACE_HUE)
    return colors


def _sides(face: tuple[int, ...]) -> Iterator[tuple[int, int]]:
    return zip(face, face[1:] + face[:1], strict=True)


def _faces(placement: Placement, scale: float, lines: Lines, theme: Theme) -> Areas:
    corners = [placement.positions[list(face)] for face in placement.faces]
    seen = [number for number, each in enumerate(corners) if faces_the_eye(each)]
    light = np.array([outward_normal(corners[number]) @ LIGHT for number in seen]).clip(0)
    fills = mixed(face_colors(placement, lines, theme)[seen], SHADOW, UNLIT * (1 - light))
    fills[:, -1] = FACE_OPACITY
    polygons = [scale * in_perspective(corners[number]) for number in seen]
    return Areas("faces", polygons, fills, raised=True)


def _patches(cosets: Ints, boxes: Boxes, theme: Theme) -> Areas:
    """Return a patch under each coset: its convex hull, with a margin."""
    ways = CIRCLE[::PATCH_STEP]
    polygons = []
    for coset in range(cosets.max() + 1):
        own = boxes[cosets == coset]
        outermost = own.centres[(own.centres @ ways.T).argmax(axis=0)]
        polygons.append(outermost + PATCH_MARGIN * own.radii.max() * ways)
    return Areas("cosets", polygons, rgba([theme.tint(PATCH_TINT)], "A patch's"))
