"""Turning Unicode and LaTeX into plain notation, without losing the places for error messages."""

import html
import re
import unicodedata
from typing import NoReturn

from solvers.support.errors import InputError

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
_FONT = r"\\(?:math[a-z]+|text(?:rm|it|bf|sf|tt)?|operatorname|boldsymbol|bm|mbox)(?![a-zA-Z])"
_SPECIAL = re.compile(
    rf"""(?P<prime>\^(?:\\prime|\{{\\prime\s*\}}))
    | (?P<power>\^(?:\{{[^{{}}]*\}}|[0-9]) | [{_RAISED}]+)
      (?P<late_index>_\{{[\w,\s]*\}} | _[0-9](?![0-9]) | [{_LOWERED}]+)
    | (?P<raised>[¯-]?[{_RAISED}]+) | (?P<lowered>[{_LOWERED}]+ | <sub>\w+</sub>)
    | (?P<accented>\{{\\(?:bar|tilde|hat)\s*\{{\w\}}\}}
        | \\(?:bar|overline|tilde|hat)(?:\s*\{{\w\}}|\s+\w))
    | \\operatorname\s*\{{ord\}}\s*(?P<order>\([^()]*\)\s*=\s*[0-9]+(?=\s*(?:,|\\r)))
    | (?P<identity>\b(?:Id|One|Identity)\([A-Z$]\w*\)) | (?P<entity>&\#?\w+;)
    | (?P<index>[ ]?_\{{[\w,\s]*\}} | [ ]_(?=\w))
    | {_FONT} \s* (?:\{{(?P<styled>[^{{}}]*)\}})?
    | (?P<blank> \\(?:left|right)\. | \\(?:begin|end|hspace|tag|label)\{{[^{{}}]*\}} | \\\s
        | \\(?:left|right|middle|[bB]igg?[lrm]?|(?:display|text|script)style)(?![a-zA-Z]) )
    | \\[a-zA-Z]+ | \\. | \*\* | == | ->(?=\s*[\w(]) | </?(?:sup|math)>
    | [$&] | (?<=[^\s*(])~ | ~(?![\w(]) | \w[\u0300-\u036f]+ | [^\x00-\x7f]""",
    re.VERBOSE,
)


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


class Text:
    """Text in plain notation, which can point into what the user wrote."""

    def __init__(self, source: str, where: str) -> None:
        if "\\" in source:
            source = _SWALLOWED.sub(lambda sign: "\\" + "abtnvfr"[ord(sign[0]) - 7], source)
        self.source, self.text, self.where = source, plain(source), where
        if "\\" in source or "$" in source:
            self.text = self.text.replace("~", " ")  # Elsewhere it may be Python's inverse.

    def fail(self, place: int, fault: str, advice: str = "", error: type = InputError) -> NoReturn:
        where = f" in {self.where}" if self.where else ""
        column = source_place(self.source, place) + 1
        message = f"{fault}{where}, at character {column:,}. {advice}".rstrip()
        raise error(message + pointer(self.source, place))


def source_place(text: str, place: int) -> int:
    """Return the place in `text` that became `place` in `plain(text)`."""
    shift = 0
    for match in _SPECIAL.finditer(text):
        size = len(_replacement(match))
        if place + shift < match.start() + size:
            return min(place + shift, match.start())
        shift += len(match[0]) - size
    return place + shift


def pointer(text: str, place: int) -> str:
    """Return two lines: `text` around what became `place` in `plain(text)`, and a caret."""
    place = source_place(text, place)
    start = max(0, place - 50)
    before = ("…" if start else "") + text[start:place]
    after = text[place : place + 25] + ("…" if len(text) > place + 25 else "")
    width = sum(
        0
        if unicodedata.category(c) in ("Cf", "Mn")
        else 1 + (unicodedata.east_asian_width(c) in "WF")
        for c in before
    )
    line = re.sub(r"[\s\x00-\x1f]", " ", before + after)
    return f"\n    {line}\n    {' ' * width}^"
