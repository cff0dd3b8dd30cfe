"""A scene as TikZ that a person can edit: named nodes, and a style for each move."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import compress
from typing import Any

import numpy as np
from matplotlib.colors import to_hex, to_rgba, to_rgba_array

from cayley.pictures.layouts.geometry import as_points
from cayley.pictures.layouts.placement import Geometry
from cayley.pictures.reading.links import Head
from cayley.pictures.reading.overlay import Emphasis
from cayley.pictures.renderers import tex
from cayley.pictures.renderers.insets import Stroke, traced
from cayley.pictures.scene import frame as spacing
from cayley.pictures.scene.compose import Scene
from cayley.pictures.scene.marks import (
    DASHES,
    HEAD_INSET,
    HEAD_WIDTH,
    HOLLOW_RIM,
    Areas,
    Caption,
    Key,
    Lines,
)
from cayley.pictures.text import LINE, OVER
from solvers.mdp.model import CHANCE, OPPONENT, TERMINAL
from solvers.support.errors import LimitError
from solvers.support.numbers import Floats

MOST_MARKS = 12_000
"""With more vertices and lines than this, TeX runs out of memory."""
DOCUMENT = r"""% Compile this file as it is, or \input it in a document that loads tikz.
\ifx\documentclass\usepackage\def\finishpicture{}\else
  \RequirePackage{fix-cm}
  \documentclass{article}
  \usepackage{amsmath, amssymb, tikz}
  \usepackage[papersize={WIDTHbp,HEIGHTbp}, margin=0pt]{geometry}
  \pagestyle{empty}\topskip=0pt\parindent=0pt
  \def\finishpicture{\end{document}}
  \begin{document}
\fi
\ifcsname pgf@ar@code@Stealth\endcsname\else% A library that an earlier frame loaded is gone.
  \expandafter\let\csname tikz@library@arrows.meta@loaded\endcsname\relax
  \expandafter\let\csname pgf@library@arrows.meta@loaded\endcsname\relax
  \usetikzlibrary{arrows.meta}%
\fi
"""
EMPHASES = {Emphasis.PASSED: "passed over", Emphasis.TIED: "equally good", Emphasis.CHOSEN: "best"}
TURNS = {TERMINAL: "terminal", CHANCE: "chance", OPPONENT: "opponent"}
BEND_HANDLE = 0.3915
"""The length of the handles of TikZ's `bend left`, against the line's."""
LOOP_HANDLE = 0.7
"""TikZ starts a loop at the rim of its node, and the scene at the centre."""
STRAIGHT = 0.5
"""In degrees. A line that bends less is drawn straight."""
BAR_STOPS = 8
"""TikZ shades between two colours, so the colour bar is made of so many pieces."""
LONGEST_NAME = 24
"""Of a node or a style, which is made from its label."""

Options = dict[str, str]


def to_tikz(scene: Scene) -> str:
    """Return a file that can be compiled by itself, or input in another."""
    if len(scene.marks.lines) + len(scene.marks.vertices.boxes) > MOST_MARKS:
        raise LimitError(
            f"TeX has memory for about {MOST_MARKS:,} vertices and edges, and this picture has "
            "more. Write a .pdf, and include that."
        )
    writer = Writer(scene)
    body = list(writer.body())
    width = scene.window.width
    height = scene.window.height + scene.frame.title_size[1]
    rows = [
        r"\begin{tikzpicture}[x=1bp, y=1bp, line join=round]",
        tex.GLYPH,
        r"\def\size#1{\sffamily\fontsize{#1bp}{#1bp}\linespread{" + f"{LINE}" + r"}\selectfont}",
        *(rf"\definecolor{{{name}}}{{HTML}}{{{code}}}" for code, name in writer.colors.items()),
        r"\tikzset{",
        *(f"  {name}/.style={{{_listed(style)}}}," for name, style in writer.styles.items()),
        "}",
        rf"\useasboundingbox {_at(scene.window[:2])} rectangle +{_at((width, height))};",
        *body,
        r"\end{tikzpicture}%",
        r"\finishpicture",
    ]
    start = DOCUMENT.replace("WIDTH", f"{width:.2f}").replace("HEIGHT", f"{height + 1:.2f}")
    return start + "\n".join(rows) + "\n"


class Writer:
    """Writes the body of the picture, and collects the colours and styles that it uses.

    A style has the options that are commonest among its users, and each user has only its own.
    """

    def __init__(self, scene: Scene) -> None:
        self.scene = scene
        self.colors = {_code(scene.theme.ink): "ink", _code(scene.theme.paper): "paper"}
        self.styles: dict[str, Options] = {
            "label text": {"align": "center", "inner sep": "0pt", "text": "ink"},
            "halo": {"fill": "paper", "fill opacity": "0.75", "text opacity": "1"},
        }
        diagram = scene.content.diagram
        self.nodes = _identifiers(map(diagram.label, range(len(diagram))))
        moves = list(dict.fromkeys(scene.marks.lines.moves))
        self.moves = {
            move: f"move {name}" if move else "edge line"
            for move, name in zip(moves, _identifiers(moves), strict=True)
        }
        self.own_colors = {use.kind: use.color for use in reversed(diagram.usages) if use.kind}
        """Each move's colour, as it is where nothing makes it pale."""
        for move, color in zip(scene.marks.lines.moves, scene.marks.lines.colors, strict=True):
            self._color(self.own_colors.get(move, color), self.moves[move].replace(" ", "-"))

    def body(self) -> Iterator[str]:
        """Yield the rows, from the back of the picture to its front."""
        marks = self.scene.marks
        nodes = self._nodes()
        lines = self._lines(marks.lines)
        behind = marks.vertices.behind | (self.scene.placement.geometry is Geometry.CELLS)
        for areas in marks.areas:
            if not areas.raised:
                yield from self._areas(areas)
        if marks.vertices.behind.any() or len(marks.route):
            yield "% The places of the states, for what is drawn before them"
            for name, centre in zip(self.nodes, marks.vertices.boxes.centres, strict=True):
                yield rf"\coordinate ({name}) at {_at(centre)};"
        yield from compress(lines, marks.lines.behind)
        yield from compress(nodes, behind)
        for areas in marks.areas:
            if areas.raised:
                yield from self._areas(areas)
        yield from self._lines(marks.route, "route")
        yield "% States"
        yield from compress(nodes, ~behind)
        yield "% Moves"
        yield from compress(lines, ~marks.lines.behind)
        for inset in marks.insets:
            yield from self._inset(*traced(inset))
        yield "% Text"
        yield from (self._caption(each) for each in marks.captions if not self._is_in_node(each))
        yield "% The legend"
        yield from self._frame()

    def _color(self, color: Any, name: str | None = None) -> str:
        if not to_rgba(color)[-1]:
            return "none"
        return self.colors.setdefault(_code(color), name or f"shade{len(self.colors)}")

    def _paint(self, part: str, color: Any) -> Options:
        """Return the options that fill or draw in a colour."""
        opacity = to_rgba(color)[-1]
        return {part: self._color(color), f"{part} opacity": f"{opacity or 1:.2g}"}

    def _factored(self, users: list[tuple[list[str], Options]]) -> list[str]:
        """Define the styles that `users` name, from the first of each to the last, and return the
        option list of each."""
        left = [dict(options) for _, options in users]
        for depth in range(max((len(names) for names, _ in users), default=0)):
            groups: dict[str, list[Options]] = {}
            for (names, _), options in zip(users, left, strict=True):
                if depth < len(names) and names[depth]:
                    groups.setdefault(names[depth], []).append(options)
            for name, group in groups.items():
                style = self.styles.setdefault(name, _commonest(group))
                for options in group:
                    for key in [key for key in options if options[key] == style.get(key)]:
                        del options[key]
        return [
            ", ".join(filter(None, [*names, _listed(options)]))
            for (names, _), options in zip(users, left, strict=True)
        ]

    def _is_in_node(self, caption: Caption) -> bool:
        centres = self.scene.marks.vertices.boxes.centres
        if caption.inside is None or self.scene.placement.geometry is Geometry.CELLS:
            return False
        return bool((caption.centre == centres[caption.inside]).all())

    def _nodes(self) -> list[str]:
        marks = self.scene.marks
        vertices = marks.vertices
        inside = {each.inside: each for each in marks.captions if self._is_in_node(each)}
        users = []
        for vertex, turn in enumerate(self.scene.content.diagram.turns.tolist()):
            box = vertices.boxes[vertex]
            is_circle = not box.cores.any()
            options = {
                "shape": "circle" if is_circle else "rectangle",
                "rounded corners": _length(0 if is_circle else box.corners),
                "minimum width": _length(2 * box.halves[0]),
                "minimum height": _length(2 * box.halves[1]),
                "inner sep": "0pt",
                "align": "center",
                "fill": self._color(vertices.fills[vertex]),
                "draw": self._color(vertices.outlines[vertex] * bool(vertices.widths[vertex])),
                "line width": _length(vertices.widths[vertex]),
                "dash pattern": _dashes(vertices.dashed[vertex], vertices.widths[vertex]),
            }
            if vertex in inside:
                options |= {
                    "font": _font(inside[vertex].size),
                    "text": self._color(inside[vertex].color),
                }
            is_start = vertices.rings[vertex] > 0
            if is_start:
                options |= {
                    "double": "paper",
                    "double distance": _length(vertices.rings[vertex] / 2),
                }
            users.append((["state", "start" if is_start else TURNS.get(turn, "")], options))
        texts = [_text(inside[vertex]) if vertex in inside else "" for vertex in range(len(users))]
        rows = zip(self._factored(users), self.nodes, vertices.boxes.centres, texts, strict=True)
        return [
            rf"\node[{style}] ({name}) at {_at(at)} {{{text}}};" for style, name, at, text in rows
        ]

    def _lines(self, lines: Lines, style: str | None = None) -> list[str]:
        users = []
        for line, move in enumerate(lines.moves):
            options = self._paint("draw", lines.colors[line])
            options["line width"] = _length(lines.widths[line])
            options["dash pattern"] = _dashes(lines.dashed[line], lines.widths[line])
            options["arrows"] = _arrows(Head(lines.heads[line]), lines.head_lengths[line])
            if style:
                users.append(([style], options | {"line cap": "round"}))
            else:
                emphasis = EMPHASES.get(Emphasis(lines.emphases[line]), "")
                users.append(
                    ([self.moves[move], "far" if lines.behind[line] else emphasis], options)
                )
        if not style:
            self._define_moves(lines, users)
        styles = self._factored(users)
        return [rf"\draw[{each}] {self._path(lines, line)};" for line, each in enumerate(styles)]

    def _define_moves(self, lines: Lines, users: list[tuple[list[str], Options]]) -> None:
        """Give each move its own colour, and make the paler lines tints of that."""
        for line, (_, options) in enumerate(users):
            move = lines.moves[line]
            color = self.own_colors.get(move, lines.colors[line])
            own = self._color(color)
            if move and options["draw"] != own:
                wanted = 1 - lines.colors[line, :-1]
                full = 1 - to_rgba_array(color)[0, :-1]
                share = wanted.sum() / max(full.sum(), wanted.sum())
                options["draw opacity"] = f"{share * lines.colors[line, -1]:.2g}"
                options["draw"] = own
        for name in self.moves.values():
            self.styles[name] = _commonest([each for names, each in users if names[0] == name])

    def _path(self, lines: Lines, line: int) -> str:
        """Return a line's course: between its nodes if it can, so that it moves with them."""
        source, target = (f"({self.nodes[vertex]})" for vertex in lines.ends[line])
        controls = lines.curves.controls[line]
        if not lines.attached[line].all():
            start, end = lines.curves.subset(np.array([line])).tracks(2)[0]
            leaves, arrives = lines.attached[line]
            return f"{source if leaves else _at(start)} -- {target if arrives else _at(end)}"
        first, second, _, last = as_points(controls)
        if source == target:
            handles = [_at(LOOP_HANDLE * (handle - controls[0])) for handle in controls[1:-1]]
            return f"{source} .. controls +{handles[0]} and +{handles[1]} .. {target}"
        if first == last:
            return f"{source} -- {target}"
        handle = (second - first) / (last - first)
        angle = np.angle(handle, deg=True)
        if abs(angle) < STRAIGHT:
            return f"{source} -- {target}"
        looseness = abs(handle) / BEND_HANDLE
        return f"{source} to[bend left={angle:.1f}, looseness={looseness:.2f}] {target}"

    def _areas(self, areas: Areas) -> Iterator[str]:
        outline = {"draw": self._color(areas.outline), "line width": _length(areas.width)}
        fills = np.broadcast_to(areas.fills, (len(areas.polygons), areas.fills.shape[-1]))
        users = [([areas.name], self._paint("fill", fill) | outline) for fill in fills]
        for style, polygon in zip(self._factored(users), areas.polygons, strict=True):
            yield rf"\path[{style}] {_polygon(polygon)};"

    def _inset(self, shapes: list[Stroke], captions: list[Caption]) -> Iterator[str]:
        for positions, closed, fill, outline, width in shapes:
            options = {"fill": self._color(fill), "draw": self._color(outline)}
            course = _polygon(positions) if closed else " -- ".join(map(_at, positions))
            yield rf"\path[{_listed(options)}, line width={_length(width)}] {course};"
        yield from map(self._caption, captions)

    def _caption(self, caption: Caption) -> str:
        place = _at(caption.centre)
        vertex = caption.inside if caption.beside is None else caption.beside
        if vertex is not None:
            offset = caption.centre - self.scene.marks.vertices.boxes.centres[vertex]
            place = f"([shift={{{_at(offset)}}}]{self.nodes[vertex]}.center)"
        return self._text(_text(caption), place, caption.size, caption.color, "halo" * caption.halo)

    def _text(self, text: str, place: str, size: float, color: Any, more: str = "") -> str:
        options = ["label text", f"font={_font(size)}", more]
        if self._color(color) != "ink":
            options.append(f"text={self._color(color)}")
        return rf"\node[{', '.join(filter(None, options))}] at {place} {{{text}}};"

    def _frame(self) -> Iterator[str]:
        scene = self.scene
        frame = scene.frame
        top = scene.legend_top
        if frame.title:
            place = _at((top[0], scene.window.bottom + scene.window.height))
            title = tex.title(frame.wrapped_title)
            yield self._text(title, place, frame.title_font, scene.theme.ink, "anchor=south")
        if frame.remark:
            place = _at(top - [0, frame.remark_height / 2])
            yield self._text(tex.plain(frame.remark), place, frame.font, scene.theme.grey)
        for key, left in frame.key_positions(top):
            yield from self._key(key, left)
        if frame.scale:
            yield from self._color_bar()

    def _key(self, key: Key, left: Floats) -> Iterator[str]:
        font = self.scene.frame.font
        right = np.add(left, [spacing.HANDLE * font, 0])
        color = self._color(key.color)
        if key.width:
            options = {
                "draw": color,
                "line width": _length(key.width),
                "dash pattern": _dashes(key.dashed, key.width),
                "arrows": _arrows(key.head, font / 2 + key.width),
            }
            yield rf"\draw[{_listed(options)}] {_at(left)} -- {_at(right)};"
        for half, corner, width in key.outlines:
            options = {
                "draw": color if width else "none",
                "fill": self._color(key.fill),
                "line width": _length(width),
                "dash pattern": _dashes(key.dashed, width),
                "rounded corners": _length(corner * font),
            }
            centre = right - [font / 2, 0]
            corners = _at(centre - half * font), _at(centre + half * font)
            yield rf"\path[{_listed(options)}] {corners[0]} rectangle {corners[1]};"
        place = _at(np.add(right, [spacing.HANDLE_GAP * font, 0]))
        yield self._text(
            tex.plain(key.caption), place, font, self.scene.theme.ink, "anchor=mid west"
        )

    def _color_bar(self) -> Iterator[str]:
        frame = self.scene.frame
        ink = self.scene.theme.ink
        assert frame.scale is not None
        left, bottom, width, height = frame.bar(self.scene.picture)
        stops = frame.scale.colors(np.linspace(frame.scale.low, frame.scale.high, BAR_STOPS + 1))
        for number in range(BAR_STOPS):
            lower, upper = map(self._color, stops[number : number + 2])
            corner = _at((left, bottom + number * height / BAR_STOPS))
            size = _at((width, height / BAR_STOPS))
            yield rf"\shade[bottom color={lower}, top color={upper}] {corner} rectangle +{size};"
        for value, text in frame.ticks.items():
            level = np.interp(value, [frame.scale.low, frame.scale.high], [bottom, bottom + height])
            place = _at((left + width + frame.font / 2, level))
            yield self._text(tex.plain(text), place, frame.tick_font, ink, "anchor=west")
        place = _at((left, bottom + height + frame.font))
        yield self._text(spacing.BAR_HEADING, place, frame.font, ink, "anchor=base west")


def _commonest(group: list[Options]) -> Options:
    """Return the commonest value of each option that all of a group set, or that styles text."""
    values: dict[str, Counter[str]] = {}
    for options in group:
        for key, value in options.items():
            values.setdefault(key, Counter())[value] += 1
    return {
        key: counts.most_common(1)[0][0]
        for key, counts in values.items()
        if counts.total() == len(group) or key in ("font", "text")
    }


def _listed(options: Options) -> str:
    return ", ".join(f"{key}={value}" if value else "solid" for key, value in options.items())


def _identifiers(labels: Iterable[str]) -> list[str]:
    """Return a distinct name for each label, as like it as TikZ allows."""
    names: dict[str, None] = {}
    for number, label in enumerate(labels):
        spaced = re.sub(r"[^A-Za-z0-9-]+", " ", label.replace("^", ""))
        name = spaced.strip().replace(" ", "_")[:LONGEST_NAME].replace("--", "-") or "v"
        while name in names:
            name += f"_{number}"
        names[name] = None
    return list(names)


def _text(caption: Caption) -> str:
    rows = []
    for row in re.split(f"(?<!{OVER})\n", caption.text):
        parts = [tex.plain(part) for part in row.split(f"{OVER}\n")]
        if len(parts) == 1:
            rows += parts
        else:
            rows.append(rf"$\displaystyle\frac{{\mbox{{{parts[0]}}}}}{{\mbox{{{parts[1]}}}}}$")
    return r"\\".join(rows)


def _code(color: Any) -> str:
    return to_hex(color).removeprefix("#").upper()


def _at(position: Iterable[float]) -> str:
    x, y = position
    return f"({x:z.1f}, {y:z.1f})"


def _polygon(positions: Floats) -> str:
    return " -- ".join([*map(_at, positions), "cycle"])


def _length(points: float | Floats) -> str:
    return f"{round(float(points), 2):g}bp"


def _font(size: float) -> str:
    return rf"\size{{{size:.1f}}}"


def _dashes(dashed: bool, width: float) -> str:
    on, off = (_length(part * width) for part in DASHES)
    return f"on {on} off {off}" if dashed else ""


def _arrows(head: Head, length: float) -> str:
    if head == Head.NONE:
        return "-"
    sizes = f"length={_length(length)}, width={_length(HEAD_WIDTH * length)}"
    hollow = (
        f", fill=paper, line width={_length(HOLLOW_RIM * length)}" if head == Head.HOLLOW else ""
    )
    return f"{{-{{Stealth[{sizes}, inset={_length(HEAD_INSET * length)}{hollow}]}}}}"
