"""A scene as one web page that needs nothing else. The script is in `web/page.js`."""

import json
from base64 import b64encode
from dataclasses import dataclass
from html import escape
from importlib.resources import files
from io import BytesIO
from os import PathLike
from string import Template
from typing import Any

import matplotlib as mpl
import numpy as np
from matplotlib.cbook import is_math_text

from cayley.pictures.canvas import new_figure
from cayley.pictures.layouts import solid
from cayley.pictures.layouts.geometry import as_points
from cayley.pictures.layouts.placement import Geometry
from cayley.pictures.notation import numerals
from cayley.pictures.reading.links import Head
from cayley.pictures.reading.ways import ways_from_start, ways_on
from cayley.pictures.renderers.insets import rastered
from cayley.pictures.scene import backdrops
from cayley.pictures.scene.compose import Scene
from cayley.pictures.scene.marks import DASHES, HEAD_SHAPE, Lines
from cayley.pictures.text import LINE, POINTS_PER_INCH, fonts_for
from solvers.support.files import replacing
from solvers.support.numbers import Floats

DECIMALS = 3
"""Of a point, which is enough for the deepest zoom."""
NOTEBOOK_HEIGHT, TITLE_FONT = 640, 15
RAMP_STOPS = 12
THIRDS_TO_CONTROLS = np.array([[6, 0, 0, 0], [-5, 18, -9, 2], [2, -9, 18, -5], [0, 0, 0, 6]]) / 6
"""Takes a cubic curve's positions at times 0, 1/3, 2/3 and 1 to its Bézier controls."""


@dataclass(frozen=True, repr=False)
class WebPage:
    """An interactive picture. A notebook shows it, and `save` writes it to a file."""

    html: str

    def __repr__(self) -> str:
        return f"<WebPage of {len(self.html):,} characters>"

    def save(self, path: str | PathLike[str]) -> None:
        """Write the page. If that fails, any file at `path` is left as it was."""
        with replacing(path) as draft:
            draft.write_text(self.html, encoding="utf-8")

    def _repr_html_(self) -> str:
        # A frame keeps the page's script and styles apart from the notebook's.
        style = f"width: 100%; height: {NOTEBOOK_HEIGHT}px; border: 0"
        source = escape(self.html)
        return f'<iframe sandbox="allow-scripts" style="{style}" srcdoc="{source}"></iframe>'


def to_web_page(scene: Scene, width: float | None = None) -> WebPage:
    """Return the page, which fills its window unless it has a `width` in points."""
    folder = files(__package__) / "web"
    parts = {
        name: (folder / file).read_text("utf-8")
        for name, file in {
            "style": "page.css",
            "library": "d3-zoom.min.js",
            "script": "page.js",
        }.items()
    }
    # With no "<" in the data, no text of the user's can end the script that holds it.
    data = json.dumps(_data(scene), separators=(",", ":"), allow_nan=False).replace("<", r"\u003c")
    page = Template((folder / "page.html").read_text("utf-8"))
    return WebPage(
        page.substitute(
            parts,
            title=escape(scene.frame.title or "Cayley graph"),
            heading=_heading(scene.frame.title),
            width="none" if width is None else f"{width / POINTS_PER_INCH:g}in",
            data=data,
        )
    )


def _heading(title: str) -> str:
    """Return the title as markup. Matplotlib draws any mathematics, so that its rules hold."""
    if not is_math_text(title):
        return escape(title.replace(r"\$", "$"))
    figure = new_figure(1, 1, "none")
    figure.text(
        0, 0, title, size=TITLE_FONT, family=fonts_for(title), color="black", parse_math=True
    )
    buffer = BytesIO()
    with mpl.rc_context({"svg.hashsalt": "cayley", "svg.fonttype": "path"}):
        figure.savefig(buffer, format="svg", bbox_inches="tight", metadata={"Date": None})
    return f'<img alt="{escape(title)}" src="{_address(buffer.getvalue(), "svg+xml")}">'


def _address(image: bytes, kind: str) -> str:
    return f"data:image/{kind};base64,{b64encode(image).decode()}"


def _data(scene: Scene) -> dict[str, Any]:
    marks = scene.marks
    return {
        "bounds": _numbers(marks.bounds()),
        "paper": scene.theme.paper,
        "ink": scene.theme.ink,
        "cells": scene.placement.geometry is Geometry.CELLS,
        "dashes": DASHES,
        "lineHeight": LINE,
        "vertices": _vertices(scene),
        "lines": _lines(marks.lines),
        "route": _lines(marks.route),
        "areas": [
            {
                "polygons": [_numbers(polygon) for polygon in areas.polygons],
                "fills": _css(areas.fills),
                "outline": _css([areas.outline])[0],
                "width": areas.width,
                "raised": areas.raised,
            }
            for areas in marks.areas
        ],
        "captions": [
            {
                "text": caption.plain,
                "centre": _numbers(caption.centre),
                "size": round(float(caption.size), 1),
                "color": _css([caption.color])[0],
                "halo": caption.halo,
                "bars": [_numbers(bar) for bar in caption.bars()],
                "vertex": caption.beside if caption.inside is None else caption.inside,
            }
            for caption in marks.captions
        ],
        "insets": [
            {
                "centre": _numbers(each.centre),
                "half": each.half,
                "src": _address(rastered(each), "png"),
            }
            for each in marks.insets
        ],
        "solid": _solid(scene),
        "states": _states(scene),
        "legend": _legend(scene),
    }


def _vertices(scene: Scene) -> dict[str, Any]:
    vertices = scene.marks.vertices
    return {
        "centres": _numbers(vertices.boxes.centres),
        "halves": _numbers(vertices.boxes.halves),
        "corners": _numbers(vertices.boxes.corners),
        "fills": _css(vertices.fills),
        "outlines": _css(vertices.outlines),
        "widths": vertices.widths.round(1).tolist(),
        "dashed": vertices.dashed.astype(int).tolist(),
        "rings": _numbers(vertices.rings),
    }


def _lines(lines: Lines) -> dict[str, Any]:
    shafts, corners = lines.shafts_and_heads()
    heads: list[Any] = [0] * len(lines)
    for line, head in zip(np.flatnonzero(lines.heads), _numbers(corners), strict=True):
        heads[line] = head
    return {
        "ends": lines.ends.tolist(),
        "controls": _numbers(THIRDS_TO_CONTROLS @ shafts.tracks(len(THIRDS_TO_CONTROLS))),
        "heads": heads,
        "hollow": (lines.heads == Head.HOLLOW).astype(int).tolist(),
        "colors": _css(lines.colors.round(2)),
        "widths": lines.widths.round(1).tolist(),
        "dashed": lines.dashed.astype(int).tolist(),
    }


def _solid(scene: Scene) -> dict[str, Any] | None:
    """Return what the script needs to draw a solid from any side."""
    placement = scene.placement
    if placement.geometry is not Geometry.SPACE:
        return None
    lines = scene.marks.lines
    first, second, _, last = as_points(lines.curves.controls).T
    chords = np.where(last == first, 1, last - first)
    return {
        "positions": placement.positions.round(2 * DECIMALS).tolist(),
        "scale": scene.scale,
        "camera": solid.CAMERA,
        "faces": placement.faces,
        "normals": [
            _numbers(solid.outward_normal(placement.positions[[*f]])) for f in placement.faces
        ],
        "faceColors": _css(backdrops.face_colors(placement, lines, scene.theme)),
        "light": backdrops.LIGHT.tolist(),
        "shadow": backdrops.SHADOW,
        "unlit": backdrops.UNLIT,
        "faceOpacity": backdrops.FACE_OPACITY,
        "bends": _numbers(((second - first) / chords).imag),
        "headLengths": _numbers(lines.head_lengths),
        "headShape": HEAD_SHAPE.tolist(),
    }


def _states(scene: Scene) -> dict[str, Any]:
    """Return what is told of a state that is pointed at or clicked."""
    content = scene.content
    diagram = content.diagram
    vertices = range(len(diagram))
    given = content.given_labels or [""] * len(diagram)
    states: dict[str, Any] = {
        "labels": [given[vertex] or _label(scene, vertex) for vertex in vertices],
        "labelled": content.choices.labels is not False,
        "given": content.given_labels,
        "values": content.numerals,
        "terminal": diagram.skeleton.terminal.astype(int).tolist(),
    }
    if content.overlay is None:
        return states | {"before": ways_from_start(diagram)}
    tables = [content.overlay.action_values(vertex) for vertex in vertices]
    written = iter(numerals([value for table in tables for value in table.values()]))
    states["actions"] = [
        [
            (diagram.typeset_move(str(action)), next(written), int(str(action) in verdict.best))
            for action in table
        ]
        for table, verdict in zip(tables, content.overlay.verdicts, strict=True)
    ]
    return states | {"after": ways_on(content.overlay)}


def _label(scene: Scene, vertex: int) -> str:
    """Return a state's label, which for a cell with no name is its row and column."""
    diagram = scene.content.diagram
    is_cell = scene.placement.geometry is Geometry.CELLS and diagram.coordinates is not None
    if is_cell and vertex not in diagram.named:
        return str(diagram.element(vertex))
    return diagram.typeset_label(vertex)


def _legend(scene: Scene) -> dict[str, Any]:
    frame = scene.frame
    keys = [
        key._asdict() | dict(zip(("color", "fill"), _css([key.color, key.fill]), strict=True))
        for key in frame.keys
    ]
    legend: dict[str, Any] = {"keys": keys, "remark": ";  ".join(frame.remarks)}
    if frame.scale:
        low, high = frame.scale.low, frame.scale.high
        legend["ramp"] = _css(frame.scale.colors(np.linspace(low, high, RAMP_STOPS)))
        legend["limits"] = numerals([low, high])
    return legend


def _numbers(array: Floats) -> Any:
    return np.round(array, DECIMALS).tolist()


def _css(colors: Any) -> list[str]:
    rows = np.round(mpl.colors.to_rgba_array(colors) * 255).astype(np.uint8)
    return [f"#{row.tobytes().hex()}" for row in rows]
