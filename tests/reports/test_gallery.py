"""The index's cards, the ways between pages, and how a page reads on any screen."""

import re

import pytest

from bayeszoo.core.exhibits import Exhibit, Shelf, Study
from bayeszoo.core.exhibits.plotting import subplots
from bayeszoo.reports import jobs
from bayeszoo.reports.index_page import index_page
from bayeszoo.reports.study_page import study_page
from bayeszoo.reports.typesetting import typeset

CORE = ["candy", "wrapper", "penguin-mass", "map-equals-ridge", "iris"]


@pytest.fixture(scope="module")
def ordered():
    return jobs.in_gallery_order(job for topic in jobs.topics() for job in jobs.jobs_of(topic, 0))


@pytest.fixture(scope="module")
def folder(ordered, tmp_path_factory):
    """A run that has made its second page, here of one figure and one formula."""

    def exhibits():
        figure, axes = subplots()
        axes.set_xlabel("theta")
        return [Exhibit("A figure", "What it shows.", figure)]

    folder, job = tmp_path_factory.mktemp("gallery"), ordered[1]
    page = study_page(Study(job.slug, job.title, "", exhibits, answer=r"$\frac{a}{b}$"), job.links)
    (folder / "wrapper.html").write_text(page, encoding="utf-8")
    index = index_page(ordered, {job: jobs.Outcome(job, "pass", page=page)}, 0)
    (folder / "index.html").write_text(index, encoding="utf-8")
    return folder


def test_the_core_topics_come_first_and_every_page_has_a_shelf(ordered):
    assert [job.slug for job in ordered[:5]] == [job.slug for job in ordered if job.is_core] == CORE
    assert [job.slug for job in ordered if job.shelf is Shelf.OTHER] == []


def test_a_card_has_its_picture_and_verdict_or_is_pending(folder, ordered, faults_in_browser):
    first, second, *rest = (folder / "index.html").read_text(encoding="utf-8").split("<li")[2:]
    assert len(rest) == len(ordered) - 2
    assert ("pending" in first, "href" in first) == (True, False)
    assert all(x in second for x in ("<img", 'href="wrapper.html"', "badge pass", "its flavor?"))
    assert faults_in_browser(folder / "index.html") == []


def test_a_page_links_to_its_neighbours(folder):
    page = (folder / "wrapper.html").read_text(encoding="utf-8")
    links = dict(re.findall(r'rel="(prev|next)" href="(.*?)"', page))
    assert links == {"prev": "candy.html", "next": "penguin-mass.html"}


def test_a_phone_in_the_dark_shows_it_and_a_keyboard_walks_it(folder, browser):
    tab = browser.new_page(viewport={"width": 390, "height": 800}, color_scheme="dark")
    tab.goto((folder / "index.html").as_uri())
    for _ in range(4):  # The link that skips, two folds, and the card.
        tab.keyboard.press("Tab")
    with tab.expect_navigation():
        tab.keyboard.press("Enter")
    assert tab.url.endswith("wrapper.html")
    assert tab.evaluate("getComputedStyle(document.body).backgroundColor") == "rgb(23, 23, 23)"
    assert "invert" in tab.evaluate("getComputedStyle(document.images[0]).filter")
    # CSS has 4 pixels to 3 points, so at this scale the figure's 10.5 points are 10 pixels or more.
    assert tab.evaluate("document.images[0].width / document.images[0].naturalWidth") > 0.72
    assert tab.evaluate("document.fonts.ready.then(all => [...all][0].status)") == "loaded"
    tab.close()


def test_prices_are_not_formulas_and_a_formula_keeps_its_comma():
    assert "<math" not in typeset("$6,300 a man against $4,600.")
    assert re.search("</math></span>,</span> and", typeset("$a$ or $s$, and"))
