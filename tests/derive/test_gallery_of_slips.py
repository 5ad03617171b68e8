"""Every slip is caught, its twin is cleared, and each verdict keeps the words in slips.md."""

import re
from pathlib import Path

import pytest

from bayeszoo.inference.gallery import STUDIES, catalogue
from bayeszoo.inference.gallery.catalogue import SLIPS
from bayeszoo.inference.gallery.listing import diff
from bayeszoo.reports.study_page import study_page

RECORDED = Path(__file__).with_name("slips.md").read_text()


def words(text):
    """Without the numbers, whose last digits may differ from one machine to the next."""
    return re.findall(r"[a-z]{3,}", text.lower())


@pytest.mark.parametrize("slip", SLIPS, ids=lambda slip: slip.title)
def test_the_slip_fails_as_recorded_and_its_twin_passes(slip):
    verdict = slip.wrong()
    assert verdict.status == "fail"
    slip.right().raise_for_status()
    shown = RECORDED.split(f"### {slip.title}\n")[1].split("```")[1].removeprefix("text")
    assert words(shown) == words(str(verdict)), "Write it anew with benchmarks/slips.py"


def test_the_gallery_is_large_enough():
    assert len({slip.title for slip in SLIPS}) >= 30


def test_the_page_shows_the_verdicts(monkeypatch):
    (slip,) = [slip for slip in SLIPS if slip.title == "Rate for scale"]
    monkeypatch.setattr(catalogue, "SECTIONS", {"Rates": ("One slip.", [slip])})
    assert "the model implies Gamma(shape 161.3, rate 50.7)" in study_page(STUDIES[0])


def test_a_slip_is_shown_in_its_model_with_its_wrong_line():
    shown = {slip.title: diff(slip).splitlines() for slip in SLIPS}
    assert all(any(line[0] == "+" for line in lines) for lines in shown.values())
    lines = shown["Precision for covariance"]
    assert "  with pm.Model() as program:" in lines
    assert [line for line in lines if line[0] != " "] == [
        "- covariance = 1.5 ** 2 * np.linalg.inv(gram)",
        "+ covariance = gram / 1.5 ** 2",
    ]
