"""The table of results as CSV and as HTML. Users' text stays text in both."""

import math
import re
from collections.abc import Callable, Iterable, Mapping
from html import escape
from os import PathLike
from typing import Any

from solvers.support.files import replacing

# A spreadsheet leaves text alone if it starts with a letter or a bracket, and is no truth value,
# date, or negative number as accountants write them.
_STAYS_TEXT = re.compile(
    r"(?!(true|false)\s*$|\(-?[\d.]+(,\d{3})*\)$"
    r"|(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*[-/. ]*\d)([^\W\d_]|[(\[])",
    re.IGNORECASE,
)
# Semicolons and tabs too, since those part the cells in many countries' spreadsheets.
_NEEDS_QUOTES = re.compile(r'[,;\t"\r\n]')


def write_csv(blocks: Iterable[Mapping[str, list[Any]]], path: str | PathLike[str]) -> None:
    """Write a table that comes in blocks of rows, each by column."""
    with replacing(path) as draft, draft.open("w", encoding="utf-8-sig", newline="") as file:
        for number, columns in enumerate(blocks):
            lines = list(map(",".join, zip(*map(_cells, columns.items()), strict=True)))
            header = [",".join(columns)] if number == 0 else []
            file.write("\r\n".join([*header, *lines, ""]))


def html_table(columns: Mapping[str, list[Any]], caption: str) -> str:
    """Return a table for a notebook, in which nothing is read as markup or as TeX."""
    header = "".join(f"<th>{name}</th>" for name in columns)
    rows = [
        "".join(f"<td>{'' if cell is None else escape(str(cell))}</td>" for cell in cells)
        for cells in zip(*columns.values(), strict=True)
    ]
    body = "".join(f"<tr>{row}</tr>" for row in [header, *rows])
    return f'<table class="tex2jax_ignore"><caption>{caption}</caption>{body}</table>'


def _cells(column: tuple[str, list[Any]]) -> Iterable[str]:
    name, entries = column
    if name == "state":
        return map(_text, entries)
    return _each_once(_text if name == "action" else _figure, entries)


def _each_once(spell: Callable[[Any], str], entries: list[Any]) -> Iterable[str]:
    """Spell each distinct entry once, since actions and values repeat."""
    spelled = {entry: spell(entry) for entry in set(entries)}
    return map(spelled.__getitem__, entries)


def _text(entry: Any) -> str:
    if entry is None:
        return ""
    text = str(entry)
    if not _STAYS_TEXT.match(text):
        text = f"'{text}"
    if _NEEDS_QUOTES.search(text):
        text = '"' + text.replace('"', '""') + '"'
    return text


def _figure(entry: Any) -> str:
    """Return a number as it is, but fractions and infinities as text, and nothing if unknown."""
    if entry is None or entry != entry:
        return ""
    is_plain = math.isfinite(entry) if isinstance(entry, float) else entry.denominator == 1
    return str(entry) if is_plain else f"'{entry}"
