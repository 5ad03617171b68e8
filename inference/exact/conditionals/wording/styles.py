"""The two notations. They differ in signs and brackets, and never in what they say."""

import re
import unicodedata
from collections.abc import Sequence

_GREEK = (
    "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi pi rho sigma tau "
    "upsilon phi chi psi omega Gamma Delta Theta Lambda Xi Pi Sigma Phi Psi Omega"
)
LETTER_OF = {
    name: unicodedata.lookup(
        f"GREEK {'SMALL' if name.islower() else 'CAPITAL'} LETTER {name.upper().replace('MB', 'M')}"
    )
    for name in _GREEK.split()
}
_COMMAND_OF = {letter: f"\\{name}" for name, letter in LETTER_OF.items()}
_BELOW = dict(zip("0123456789+−hijklmprst", "₀₁₂₃₄₅₆₇₈₉₊₋ₕᵢⱼₖₗₘₚᵣₛₜ", strict=True))
_ABOVE = dict(zip("0123456789−", "⁰¹²³⁴⁵⁶⁷⁸⁹⁻", strict=True))
_ESCAPES = {"\\": r"\textbackslash{}", "^": r"\textasciicircum{}", "~": r"\textasciitilde{}"}
_SIGNS = {
    "−": "-", "≤": r"\le", "≥": r"\ge", "≠": r"\ne", "∞": r"\infty", "…": r"\ldots",
    "~": r"\sim", "∝": r"\propto", "|": r"\mid", "Σ": r"\sum", "Π": r"\prod", "#": r"\#",
    "{": r"\{", "}": r"\}", "×": r"\times", " ": r"\, ", "; ": r";\quad ", "·": r"\cdot",
}  # fmt: skip


class Text:
    is_flat = True
    """Whether a quotient stays on one line, and so needs brackets."""

    indent = "    "

    def sign(self, sign: str) -> str:
        return sign

    def hat(self, name: str) -> str:
        return name + "\N{COMBINING CIRCUMFLEX ACCENT}" if len(name) == 1 else f"hat({name})"

    def name(self, name: str) -> str:
        shown = "".join(x if x.isprintable() else " " for x in name)
        return shown if re.fullmatch(r"[^\W\d][\w.]*", shown) else f"“{shown}”"

    def word(self, word: str) -> str:
        return word

    def bracket(self, inside: str, pair: str = "()") -> str:
        return pair[0] + inside + pair[1]

    def grouped(self, part: str) -> str:
        """A part of a quotient."""
        return self.bracket(part) if self.is_flat else part

    def sub(self, base: str, indices: Sequence[str]) -> str:
        short = [each.replace(" ", "") for each in indices]
        is_clear = len(short) == 1 or all(len(each) == 1 for each in short)
        if is_clear and set("".join(short)) <= set(_BELOW):
            return base + "".join(_BELOW[x] for x in "".join(short))
        return f"{base}[{', '.join(indices)}]"

    def power(self, base: str, exponent: str) -> str:
        if set(exponent) <= set(_ABOVE):
            return base + "".join(map(_ABOVE.__getitem__, exponent))
        return (
            f"{base}^{exponent}"
            if re.fullmatch(r"\w+|\[[^][]*\]", exponent)
            else f"{base}^({exponent})"
        )

    def fraction(self, above: str, below: str) -> str:
        return f"{above}/{below}"

    def small_fraction(self, above: int, below: int) -> str:
        return {(1, 2): "½", (1, 3): "⅓", (1, 4): "¼"}.get((above, below), f"({above}/{below})")

    def root(self, inside: str) -> str:
        return f"√{inside}" if re.fullmatch(r"[^\W²]+", inside) else f"√({inside})"

    def over(self, sign: str, indices: Sequence[str], conditions: Sequence[str]) -> str:
        if conditions:
            return f"{sign}{{{', '.join(indices)} : {', '.join(conditions)}}}"
        return self.sub(sign, indices)


class Latex(Text):
    is_flat, indent = False, r"\quad "

    def hat(self, name: str) -> str:
        return rf"\hat{{{name}}}"

    def sign(self, sign: str) -> str:
        return _SIGNS.get(sign, sign)

    def name(self, name: str) -> str:
        if name in _COMMAND_OF:
            return _COMMAND_OF[name]
        if name[1:] == "²":
            return f"{{{self.power(self.name(name[0]), '2')}}}"
        if re.fullmatch("[A-Za-z]", name):
            return name
        return self.word(self.escaped("".join(x if x.isprintable() else " " for x in name)))

    def escaped(self, name: str) -> str:
        return "".join(_ESCAPES.get(x, "\\" * (x in "_%$&#{}") + x) for x in name)

    def word(self, word: str) -> str:
        return rf"\{word}" if word in ("exp", "log", "det") else rf"\text{{{word}}}"

    def bracket(self, inside: str, pair: str = "()") -> str:
        if not re.search(r"\\(frac|sum|prod)", inside):
            return pair[0] + inside + pair[1]
        return rf"\left{pair[0]}{inside}\right{pair[1]}"

    def sub(self, base: str, indices: Sequence[str]) -> str:
        comma = "" if all(len(each) == 1 for each in indices) else ","
        return f"{base}_{{{comma.join(indices)}}}"

    def power(self, base: str, exponent: str) -> str:
        return f"{base}^{{{exponent}}}"

    def fraction(self, above: str, below: str) -> str:
        return rf"\frac{{{above}}}{{{below}}}"

    def small_fraction(self, above: int, below: int) -> str:
        return self.fraction(str(above), str(below))

    def root(self, inside: str) -> str:
        return rf"\sqrt{{{inside}}}"

    def over(self, sign: str, indices: Sequence[str], conditions: Sequence[str]) -> str:
        below = ",".join(indices) + (r" \,:\, " + r",\, ".join(conditions) if conditions else "")
        return f"{self.sign(sign)}_{{{below}}}"


TEXT, LATEX = Text(), Latex()
