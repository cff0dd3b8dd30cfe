"""Turning Unicode and LaTeX into plain notation, without losing the places for error messages."""

import re
import unicodedata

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
    "=": r"== ≅ ≃ \cong \simeq",
    ":=": r"≔ \coloneqq",
    "-": "− – — ‐ ‑ ‒",
    "*": r"· ⋅ ∙ • × ∗ \cdot \times \ast",
    "^": "** ˆ",
    "'": r"′ ’ ‘ ʼ ´ \prime",
    "''": "″",
    "{": r"\{ \lbrace",
    "}": r"\} \rbrace",
    "[": r"\lbrack",
    "]": r"\rbrack",
    "∅": r"\emptyset \varnothing",
    "l": r"\ell",
    "\n": r"\\",
    " ": r"$ ~ & \, \; \: \! \> \( \) \[ \] \quad \qquad \enspace \thinspace \space",
    "": "\u200b \u200c \u200d \u2060 \u2061 \u2062 \u2063 \ufeff \u00ad \u200e \u200f",
}
_PLAIN = {sign: plain for plain, signs in _MEANINGS.items() for sign in signs.split(" ")}
_PLAIN |= {f"\\{var}{name}": GREEK[name] for name in GREEK for var in ("", "var")}

_RAISED = "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁽⁾ᵃᵇᶜᵈᵉᶠᵍʰⁱʲᵏˡᵐⁿᵒᵖʳˢᵗᵘᵛʷˣʸᶻ"
_LOWERED = "₀₁₂₃₄₅₆₇₈₉ₐₑₕᵢⱼₖₗₘₙₒₚᵣₛₜᵤᵥₓ"
_FONT = r"\\(?:math[a-z]+|text(?:rm|it|bf|sf|tt)?|operatorname|boldsymbol|bm|mbox)(?![a-zA-Z])"
_SPECIAL = re.compile(
    rf"""(?P<prime>\^(?:\\prime|\{{\\prime\s*\}}))
    | (?P<raised>[{_RAISED}]+) | (?P<lowered>[{_LOWERED}]+)
    | (?P<index>[ ]?_\{{[\w,\s]*\}} | [ ]_(?=\w))
    | {_FONT} \s* (?:\{{(?P<styled>[^{{}}]*)\}})?
    | (?P<blank> \\(?:left|right)\. | \\(?:begin|end|hspace)\{{[^{{}}]*\}} | \\\s
        | \\(?:left|right|middle|[bB]igg?[lrm]?|(?:display|text|script)style)(?![a-zA-Z]) )
    | \\[a-zA-Z]+ | \\. | \*\* | == | [$~&] | \w[\u0300-\u036f]+ | [^\x00-\x7f]""",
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
        case "raised":
            return f"^{{{ordinary.replace('−', '-')}}}"
        case "lowered":
            return f"_{ordinary}"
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
