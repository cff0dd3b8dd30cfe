"""Text as TeX that prints it, whatever it holds."""

import re
import unicodedata
from itertools import groupby

ESCAPED = {sign: f"\\{sign}" for sign in "#$%&_{}"} | {
    "\\": r"\textbackslash{}",
    "^": r"\textasciicircum{}",
    "~": r"\textasciitilde{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    '"': r"\texttt{\char34}",
    # Braces keep these from joining their neighbours, or being read as an option.
    **{sign: f"{{{sign}}}" for sign in "-`'[]*"},
}
MATHEMATICS = {
    "−": "-", "∞": r"\infty", "×": r"\times", "·": r"\cdot", "±": r"\pm", "≤": r"\leq",
    "≥": r"\geq", "≠": r"\neq", "⟨": r"\langle", "⟩": r"\rangle", "…": r"\ldots", "′": "'",
    "←": r"\leftarrow", "→": r"\rightarrow", "↑": r"\uparrow", "↓": r"\downarrow",
    "↔": r"\leftrightarrow", "↖": r"\nwarrow", "↗": r"\nearrow", "↘": r"\searrow",
    "↙": r"\swarrow", "♠": r"\spadesuit", "♥": r"\heartsuit", "♦": r"\diamondsuit",
    "♣": r"\clubsuit", "∅": r"\emptyset", "∘": r"\circ", "ο": "o", "λ": r"\lambda", "Λ": r"\Lambda",
}  # fmt: skip
MATHEMATICS |= {
    letter: "\\" + unicodedata.name(letter).split()[-1].lower()
    for letter in "αβγδεζηθικμνξπρστυφχψω"
}
MATHEMATICS |= {
    letter: "\\" + unicodedata.name(letter).split()[-1].title() for letter in "ΓΔΘΞΠΣΥΦΨΩ"
}
ACCENTS = set("\u0300\u0301\u0302\u0303\u0308\u030a\u030c\u0327")
OTHER_LETTERS = set("ßæÆœŒøØłŁ–—‘’“”")
"""With the accented Latin letters, these are in LaTeX's default fonts."""
SCRIPTS = {"<super>": r"\textsuperscript", "<sub>": r"\textsubscript"}
GLYPH = r"\ifdefined\Umathchar\def\glyph#1#2{#1}\else\def\glyph#1#2{{\tiny[U+#2]}}\fi"
"""Defines a sign that XeLaTeX and LuaLaTeX print, and for which pdfLaTeX prints its number."""


def plain(text: str) -> str:
    r"""Return TeX that prints `text` as it stands.

    >>> print(plain("50% a⁻¹"))
    50\% a\textsuperscript{$-$1}
    """
    return r"\\".join(map(_row, text.split("\n")))


def title(text: str) -> str:
    """Return TeX for a title, in which mathematics stands between dollar signs."""
    rows = []
    for row in text.split("\n"):
        parts = re.split(r"(?<!\\)\$", row)
        if len(parts) % 2 == 0:  # As in matplotlib, a dollar sign with no partner is only a sign.
            parts = [row]
        parts[::2] = [_row(part.replace(r"\$", "$")) for part in parts[::2]]
        parts[1::2] = [f"${_mathematics(part)}$" for part in parts[1::2]]
        rows.append("".join(parts))
    return r"\\".join(rows)


def _mathematics(formula: str) -> str:
    # To matplotlib a bare & is only a sign, where TeX would end a column.
    formula = re.sub(r"(?<!\\)&", r"\\&", formula)
    return "".join(sign if sign.isascii() else rf"\mbox{{{_row(sign)}}}" for sign in formula)


def _row(text: str) -> str:
    parts = []
    for script, signs in groupby(text, _script):
        run = "".join(signs)
        if script:
            parts.append(f"{script}{{{''.join(map(_sign, unicodedata.normalize('NFKC', run)))}}}")
        else:
            parts += map(_sign, run)
    return "".join(parts)


def _script(sign: str) -> str:
    """Return the command that raises or lowers a sign, or ""."""
    return SCRIPTS.get(unicodedata.decomposition(sign).partition(" ")[0], "")


def _sign(sign: str) -> str:
    if sign in MATHEMATICS:
        return f"${MATHEMATICS[sign]}$"
    if sign.isascii():
        return ESCAPED.get(sign, sign)
    base, *accents = list(unicodedata.normalize("NFD", sign))
    is_accented = base.isascii() and base.isalpha() and len(accents) == 1 and accents[0] in ACCENTS
    if (is_accented and ord(sign) < ord("ƀ")) or sign in OTHER_LETTERS:
        return sign
    return rf"\glyph{{{sign}}}{{{ord(sign):04X}}}"
