"""Turning Unicode and LaTeX into plain notation, without losing the places for error messages."""

import html
import re
import unicodedata
from typing import NoReturn

from solvers.support.errors import InputError

SHOWN_BEFORE = 50
SHOWN_AFTER = 25
"""The characters round a fault that an error shows, so that they fit a line of a terminal."""

GREEK = {
    unicodedata.name(chr(code)).split()[-1].lower().replace("lamda", "lambda"): chr(code)
    for code in range(ord("α"), ord("ω") + 1)
}
GREEK |= {name.title(): letter.upper() for name, letter in GREEK.items()}

_MEANINGS = {
    "<": r"⟨ 〈 〈 ‹ ⟪ 《 « ❬ ❮ ˂ \langle \lang \lt",
    ">": r"⟩ 〉 〉 › ⟫ 》 » ❭ ❯ ˃ \rangle \rang \gt",
    "|": r"∣ │ ǀ ¦ ‖ ∥ \| \mid \vert \lvert \rvert \Vert",
    ":": r"∶ \colon",
    "=": r"== ≅ ≃ ≡ → -> \cong \simeq \equiv \to \rightarrow",
    ":=": r"≔ \coloneqq",
    "-": "− – — ‐ ‑ ‒",
    "*": r"· ⋅ ∙ • × ∗ ∘ \cdot \times \ast \circ",
    "^": "** ˆ",
    "'": r"′ ’ ‘ ʼ ´ \prime",
    "''": "″",
    "{": r"\{ \lbrace",
    "}": r"\} \rbrace </sup>",
    "[": r"\lbrack",
    "]": r"\rbrack",
    "∅": r"\emptyset \varnothing",
    "l": r"\ell",
    "∞": r"\infty",
    "...": r"⋯ \dots \ldots \cdots",
    "^{": "<sup>",
    "\n": r"\\",
    " ": r"$ ~ & \, \; \: \! \> \( \) \[ \] \quad \qquad \enspace \thinspace \space"
    r" \nonumber \notag \braket \Braket <math> </math>",
    "": "\u200b \u200c \u200d \u2060 \u2061 \u2062 \u2063 \ufeff \u00ad \u200e \u200f",
}
_PLAIN = {sign: plain for plain, signs in _MEANINGS.items() for sign in signs.split(" ")}
_PLAIN |= {f"\\{var}{name}": GREEK[name] for name in GREEK for var in ("", "var")}

_RAISED = "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁽⁾ᵃᵇᶜᵈᵉᶠᵍʰⁱʲᵏˡᵐⁿᵒᵖʳˢᵗᵘᵛʷˣʸᶻ"
_LOWERED = "₀₁₂₃₄₅₆₇₈₉ₐₑₕᵢⱼₖₗₘₙₒₚᵣₛₜᵤᵥₓ"
_ACCENTS = {"bar": "\u0304", "overline": "\u0304", "tilde": "\u0303", "hat": "\u0302"}
_SWALLOWED = re.compile(
    "\a(?=lpha|st)|\b(?=eta|ar|egin|ig)|\r(?=ang|ight|brac|ho|vert)|\t(?=au|heta|ext|ilde|imes)"
    "|\v(?=ert|ar)"
)
"""LaTeX's commands as they come out of a Python string that is not raw."""
_ESCAPES = {"\a": r"\a", "\b": r"\b", "\r": r"\r", "\t": r"\t", "\v": r"\v"}
_FONT = r"\\(?:math[a-z]+|text(?:rm|it|bf|sf|tt)?|operatorname|boldsymbol|bm|mbox)(?![a-zA-Z])"
_SPECIAL = re.compile(
    rf"""(?![a-z0-9][\x00-\x7f]) (?:  # Most text is passed over at the first test.
    (?P<prime>\^(?:\\prime|\{{\\prime\s*\}}))
    # An index that follows its exponent, as in x^2_1.
    | (?P<power>\^(?:\{{[^{{}}]*\}}|[0-9]) | [{_RAISED}]+)
      (?P<late_index>_\{{[\w,\s]*\}} | _[0-9](?![0-9]) | [{_LOWERED}]+)
    | (?P<raised>[¯-]?[{_RAISED}]+)
    | (?P<lowered>[{_LOWERED}]+ | <sub>\w+</sub>)
    | (?P<accented>\{{\\(?:bar|tilde|hat)\s*\{{\w\}}\}}
        | \\(?:bar|overline|tilde|hat)(?:\s*\{{\w\}}|\s+\w))
    # Wikipedia's ord(r) = 4, for r^4.
    | \\operatorname\s*\{{ord\}}\s*(?P<order>\([^()]*\)\s*=\s*[0-9]+(?=\s*(?:,|\\r)))
    | (?P<identity>\b(?:Id|One|Identity)\([A-Z$]\w*\))
    | (?P<entity>&\#?\w+;)
    | (?P<index>[ ]?_\{{[\w,\s]*\}} | [ ]_(?=\w))
    | {_FONT} \s* (?:\{{(?P<styled>[^{{}}]*)\}})?
    | (?P<blank> \\(?:left|right)\. | \\(?:begin|end|hspace|tag|label)\{{[^{{}}]*\}} | \\\s
        | \\(?:left|right|middle|[bB]igg?[lrm]?|(?:display|text|script)style)(?![a-zA-Z]) )
    # The rest are looked up in _PLAIN, or else normalised.
    | \\[a-zA-Z]+ | \\. | \*\* | == | ->(?=\s*[\w(]) | </?(?:sup|math)> | [$&]
    | (?<=[^\s*(])~ | ~(?![\w(])  # LaTeX's space, where it cannot be Python's inverse.
    | \w[\u0300-\u036f]+ | [^\x00-\x7f])""",
    re.VERBOSE,
)
"""Matches whatever is not yet plain. `_replacement` goes by the name of the group that matched."""


def _replacement(match: re.Match[str]) -> str:
    found = match[0]
    if found in _PLAIN:
        return _PLAIN[found]
    ordinary = unicodedata.normalize("NFKC", found)
    match match.lastgroup:
        case "prime":
            return "'"
        case "late_index":
            return plain(match["late_index"]) + plain(match["power"])
        case "raised":
            raised = unicodedata.normalize("NFKC", found.replace("¯", "-"))
            return f"^{{{raised.replace('−', '-')}}}"
        case "lowered":
            return "_" + re.sub("</?sub>", "", ordinary)
        case "accented":
            accent, letter = re.findall(r"\w+", found)
            return unicodedata.normalize("NFKC", letter + _ACCENTS[accent])
        case "order":
            return re.sub(r"\s*=\s*", "^", plain(match["order"]))
        case "identity":
            return " 1 "
        case "entity":
            return "".join(_PLAIN.get(sign, sign) for sign in html.unescape(found))
        case "index":
            return re.sub(r"[\s{}]", "", found).replace(",", "_")
        case "styled":
            return plain(match["styled"])
        case "blank":
            return " "
    return "" if re.match(_FONT, found) else ordinary


def plain(text: str) -> str:
    r"""Return `text` in the notation of a keyboard.

    >>> plain(r"⟨σ₁ \mid \sigma_{1}⁻³·e⟩")
    '<σ_1 | σ_1^{-3}*e>'
    """
    return _SPECIAL.sub(_replacement, text)


class SourceText:
    """Text in plain notation, which can point into what the user wrote."""

    def __init__(self, written: str, where: str) -> None:
        if "\\" in written:
            written = _SWALLOWED.sub(lambda sign: _ESCAPES[sign[0]], written)
        written = re.sub("\r(?!\n)", "\n", written)
        self.written = written
        self.text = plain(written)
        self.where = where
        if "\\" in written or "$" in written:
            self.text = self.text.replace("~", " ")  # Elsewhere it may be Python's inverse.

    def fail(
        self, place: int, fault: str, advice: str = "", error: type[Exception] = InputError
    ) -> NoReturn:
        """Raise an error that shows this place of the plain text."""
        where = f" in {self.where}" if self.where else ""
        column = self.written_place(place) + 1
        message = f"{fault}{where}, at character {column:,}. {advice}".rstrip()
        raise error(message + self.pointer(place))

    def written_place(self, place: int) -> int:
        """Return the place in what was written that became `place` in the plain text."""
        shift = 0
        for match in _SPECIAL.finditer(self.written):
            size = len(_replacement(match))
            if place + shift < match.start() + size:
                return min(place + shift, match.start())
            shift += len(match[0]) - size
        return place + shift

    def pointer(self, place: int) -> str:
        """Return two lines: what was written around a place of the plain text, and a caret."""
        place = self.written_place(place)
        before = self.written[max(0, place - SHOWN_BEFORE) : place]
        after = self.written[place : place + SHOWN_AFTER]
        if len(before) < place:
            before = "…" + before
        if place + len(after) < len(self.written):
            after += "…"
        line = re.sub(r"[\s\x00-\x1f]", " ", before + after)
        return f"\n    {line}\n    {' ' * sum(map(_columns, before))}^"


def _columns(character: str) -> int:
    """Return how wide a character is in a terminal."""
    if unicodedata.category(character) in ("Cf", "Mn"):
        return 0
    return 2 if unicodedata.east_asian_width(character) in "WF" else 1
