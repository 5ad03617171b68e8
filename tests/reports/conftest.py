import base64
import html
import re
import shutil
from xml.etree import ElementTree

import pytest

import bayeszoo as bz
from bayeszoo.reports.verdict_page import MISSING_PART

PHONE, DESKTOP = 360, 1280
MOST_BYTES = 3_000_000


class Page:
    """A written page, read as text."""

    def __init__(self, path):
        self.path = path
        self.source = path.read_text(encoding="utf-8")
        self.text = html.unescape(
            re.sub(r"<style>.*?</style>|<[^>]*>", "", self.source, flags=re.S)
        )
        self.headings = [html.unescape(x) for x in re.findall(r"<h[23]>(.*?)</h", self.source)]
        images = re.findall(r"svg\+xml;base64,([^\"]*)", self.source)
        self.figures = [ElementTree.fromstring(base64.b64decode(each)) for each in images]
        self.figure_text = "\n".join(text for svg in self.figures for text in svg.itertext())

    def panel(self, title):
        return self.source.split(f"<h3>{title}</h3>")[1].split('<div class="panel">')[0]

    def rows(self, title):
        """The cells of a panel's table, without its header."""
        rows = re.findall(r'<tr>(<th scope="row".*?)</tr>', self.panel(title))
        return [[html.unescape(x) for x in re.findall(r">([^<]*)</t[hd]>", row)] for row in rows]

    def is_healthy(self, title):
        return {"Healthy.": True, "Look closer.": False}[
            re.search("<strong>(.*?)</strong>", self.panel(title))[1]
        ]


@pytest.fixture(scope="session")
def read_page():
    return Page


@pytest.fixture(scope="session")
def report(tmp_path_factory):
    """Writes a report, which must be whole and small."""

    def write(subject, name="report"):
        path = tmp_path_factory.mktemp(name) / f"{name}.html"
        bz.report(subject, path)
        page = Page(path)
        assert MISSING_PART not in page.text, page.text.split(MISSING_PART)[1][:300]
        assert path.stat().st_size < MOST_BYTES
        return page

    return write


@pytest.fixture(scope="session")
def browser():
    playwright = pytest.importorskip("playwright.sync_api")
    executable = shutil.which("chromium")
    if executable is None:
        pytest.skip("chromium is not installed")
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=executable)


FAULTS = """() => {
    const root = document.documentElement;
    const all = selector => [...document.querySelectorAll(selector)];
    const isLost = a => a.hash && !document.getElementById(decodeURIComponent(a.hash.slice(1)));
    return [
        ...(root.scrollWidth > root.clientWidth ? [`overflows to ${root.scrollWidth}`] : []),
        ...all("img").filter(img => !img.naturalWidth).map(img => `broken image: ${img.alt}`),
        ...all("img").filter(img => img.alt.length < 10).map(() => "no alt text"),
        ...all("a").filter(isLost).map(a => `broken link: ${a.hash}`),
        ...all("script, iframe, merror").map(each => each.outerHTML),
    ];
}"""


@pytest.fixture
def faults_in_browser(browser):
    """What is wrong with a page in Chromium: on a desktop, on a phone and on paper."""

    def find(path):
        faults = []
        tab = browser.new_page()
        tab.on("console", lambda message: faults.append(message.text))
        tab.on("pageerror", lambda error: faults.append(str(error)))
        tab.on("request", lambda it: it.url == path.as_uri() or faults.append(it.url[-80:]))
        tab.goto(path.as_uri())
        for media, width in (("screen", DESKTOP), ("screen", PHONE), ("print", 680)):
            tab.emulate_media(media=media)
            tab.set_viewport_size({"width": width, "height": 800})
            faults += [f"{media} at {width}: {fault}" for fault in tab.evaluate(FAULTS)]
        links = tab.evaluate("[...document.links].map(a => a.getAttribute('href'))")
        faults += [
            x for x in links if not x.startswith(("#", "data:")) and not (path.parent / x).is_file()
        ]
        tab.close()
        return faults

    return find
