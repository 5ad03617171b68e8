"""Build reports/templates/math.woff from the STIX fonts that matplotlib ships.

Those have the glyphs, but not the table from which a browser learns how to set mathematics.
"""

import shutil
from pathlib import Path
from typing import Any

import matplotlib
from fontTools.fontBuilder import FontBuilder
from fontTools.otlLib.builder import buildMathTable
from fontTools.pens.boundsPen import BoundsPen
from fontTools.pens.recordingPen import DecomposingRecordingPen
from fontTools.pens.ttGlyphPen import TTGlyphPen
from fontTools.ttLib import TTFont

FONTS = Path(matplotlib.get_data_path(), "fonts", "ttf")
TARGET = Path(__file__).parents[1] / "reports" / "templates"
SIZES = [f"STIXSiz{each}SymReg" for each in ("One", "Two", "Three", "Four", "Five")]
# ASCII, Greek, and the italic, script and Greek italic letters of mathematics.
RANGES = [(0x20, 0x7E), (0x391, 0x3A9), (0x3B1, 0x3C9), (0x1D434, 0x1D467), (0x1D49C, 0x1D4B5)]
RANGES += [(0x1D6E2, 0x1D71B)]
SIGNS = "\xa0¯±²·×ˆˉ˜‖′…‾ℎℓℝℬℰℱℋℐℒℳℛ𝔼𝟏𝟙→←⇒∂∇∈∉∏∑−∖∗∘√∝∞∣∥∧∨∩∪∫∼≈≠≡≤≥≪≫⊂⊆⊗⊙⊤⊥⋅⋮⋯⋱⌈⌉⌊⌋⟨⟩ϕϵ"
STRETCHY, LARGE = "()[]{}√⌈⌉⌊⌋⟨⟩", "∑∏"
# In thousandths of the type size, as is usual for a Times-like face.
CONSTANTS = """
ScriptPercentScaleDown 73 ScriptScriptPercentScaleDown 58 DisplayOperatorMinHeight 1300
AxisHeight 250 AccentBaseHeight 460 FlattenedAccentBaseHeight 660 SubscriptShiftDown 220
SubscriptTopMax 370 SubscriptBaselineDropMin 100 SuperscriptShiftUp 380
SuperscriptShiftUpCramped 290 SuperscriptBottomMin 120 SuperscriptBaselineDropMax 250
SubSuperscriptGapMin 180 SuperscriptBottomMaxWithSubscript 380 SpaceAfterScript 45
UpperLimitGapMin 150 UpperLimitBaselineRiseMin 300 LowerLimitGapMin 150
LowerLimitBaselineDropMin 600 StackTopShiftUp 470 StackTopDisplayStyleShiftUp 680
StackBottomShiftDown 380 StackBottomDisplayStyleShiftDown 690 StackGapMin 150
StackDisplayStyleGapMin 300 FractionNumeratorShiftUp 450 FractionNumeratorDisplayStyleShiftUp 650
FractionDenominatorShiftDown 400 FractionDenominatorDisplayStyleShiftDown 680
FractionNumeratorGapMin 70 FractionNumDisplayStyleGapMin 150 FractionRuleThickness 55
FractionDenominatorGapMin 70 FractionDenomDisplayStyleGapMin 150 OverbarVerticalGap 120
OverbarRuleThickness 55 OverbarExtraAscender 55 UnderbarVerticalGap 120 UnderbarRuleThickness 55
RadicalVerticalGap 80 RadicalDisplayStyleVerticalGap 160 RadicalRuleThickness 55
RadicalExtraAscender 60
"""


def outline(font: Any, code: int) -> tuple[Any, tuple[int, int], float]:
    """A glyph, its advance and left bearing, and its height."""
    glyphs, name = font.getGlyphSet(), font.getBestCmap()[code]
    strokes, pen, bounds = DecomposingRecordingPen(glyphs), TTGlyphPen(None), BoundsPen(None)
    glyphs[name].draw(strokes)
    strokes.replay(pen)
    strokes.replay(bounds)
    _, bottom, _, top = bounds.bounds or (0, 0, 0, 0)
    return pen.glyph(), font["hmtx"][name], top - bottom


def main() -> None:
    general, *sizes = (TTFont(FONTS / f"{name}.ttf") for name in ["STIXGeneral", *SIZES])
    wanted = {*map(ord, SIGNS), *(x for low, high in RANGES for x in range(low, high + 1))}
    fonts = [TTFont(FONTS / "STIXGeneralItalic.ttf"), general]
    sources = {code: font for font in fonts for code in wanted & set(font.getBestCmap())}
    names = {code: f"u{code:05X}" for code in sorted(sources)}
    drawn = {".notdef": outline(general, 0x20)}
    drawn |= {name: outline(sources[code], code) for code, name in names.items()}
    variants = {}
    for code in map(ord, STRETCHY + LARGE):
        larger = [outline(font, code) for font in sizes if code in font.getBestCmap()]
        own = {f"{names[code]}.{at}": glyph for at, glyph in enumerate(larger)}
        drawn |= own
        variants[names[code]] = [(name, drawn[name][2]) for name in (names[code], *own)]

    builder = FontBuilder(1000, isTTF=True)
    builder.setupGlyphOrder(list(drawn))
    builder.setupCharacterMap(names)
    builder.setupGlyf({name: each[0] for name, each in drawn.items()})
    builder.setupHorizontalMetrics({name: each[1] for name, each in drawn.items()})
    builder.setupHorizontalHeader(ascent=800, descent=-250)
    builder.setupOS2(sTypoAscender=800, sTypoDescender=-250, usWinAscent=800, usWinDescent=250)
    notice = {"copyright": general["name"].getDebugName(0), "licenseDescription": "SIL OFL 1.1"}
    builder.setupNameTable({"familyName": "Zoo Math", "styleName": "Regular"} | notice)
    builder.setupPost(keepGlyphNames=False, underlineThickness=55)
    words = CONSTANTS.split()
    constants = dict(zip(words[::2], map(int, words[1::2]), strict=True))
    glyphs, letters = builder.font["glyf"], [name for code, name in names.items() if code > 0xFFFF]
    overhangs = {name: max(glyphs[name].xMax - drawn[name][1][0], 0) for name in letters}
    buildMathTable(builder.font, constants, overhangs, vertGlyphVariants=variants)
    builder.font.flavor = "woff"
    builder.save(TARGET / "math.woff")
    shutil.copy(FONTS / "LICENSE_STIX", TARGET / "math-font-license.txt")


if __name__ == "__main__":
    main()
