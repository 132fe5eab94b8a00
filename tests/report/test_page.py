"""The report in a real browser."""

import os
import shutil
from dataclasses import replace

import numpy as np
import pytest
from playwright.sync_api import sync_playwright

from stylebreak import Result, Screening, Verification
from stylebreak.io.readers import parse_document
from stylebreak.pipeline.decoder import Decoder
from stylebreak.pipeline.decoding import AuthorEvidence
from stylebreak.pipeline.screening import Failure
from stylebreak.pipeline.verification import RollingPart
from stylebreak.segmentation.segments import split, split_document

CHROMIUM = next(
    filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None
)
MARKUP = '</p><script>document.title="run"</script><img src="pixel.png"> & {{ 7 * 7 }}'
TEXT = "\n".join([MARKUP, "x" * 300, *["A plain line of text."] * 60, "هذا نص عربي قصير."])

pytestmark = pytest.mark.skipif(not CHROMIUM and "CI" not in os.environ, reason="needs Chromium")


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM)


@pytest.fixture
def result():
    return Result(TEXT, split(TEXT), [0.1] * 61 + [0.9], 0.5, "none", {}, None)


def test_the_page_on_a_phone(browser, result, tmp_path):
    (tmp_path / "report.html").write_text(result.to_html("<b>essay</b>"), "utf-8")
    page = browser.new_page(viewport={"width": 360, "height": 640})
    requests = []
    page.on("request", lambda request: requests.append(request.url))
    page.goto((tmp_path / "report.html").as_uri())
    assert requests == [(tmp_path / "report.html").as_uri()]
    assert page.inner_text("#d1-s1") == MARKUP
    assert page.title() == "<b>essay</b> · stylebreak"
    assert "no proof of misconduct" in page.inner_text(".caution")
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    last = page.locator("#d1-s63")
    assert last.evaluate("span => getComputedStyle(span).direction") == "rtl"
    assert last.bounding_box()["y"] > 640
    page.click("svg .marked")
    assert 0 < last.bounding_box()["y"] < 640


def test_the_page_in_a_notebook(browser, result):
    page = browser.new_page()
    page.set_content(f"<h1>Notebook</h1>{result._repr_html_()}")
    frame = page.frame_locator("iframe")
    frame.locator("svg .marked").click()
    assert frame.locator(":target").inner_text() == "هذا نص عربي قصير."


@pytest.fixture(scope="module")
def book():
    """Thirty chapters, of which the middle ten have another author."""
    paragraphs = ["We came; we saw; we left. " * 20, "So they stayed on, and on, and on. " * 15]
    chapters = [
        "\n\n".join([f"# Chapter {number + 1}", *[paragraphs[number // 10 % 2]] * 9, "> A verse."])
        for number in range(30)
    ]
    document = parse_document("\n\n".join(chapters).encode(), "book.md")
    segments = split_document(document, "paragraphs")
    author_ids = np.arange(len(segments)) // 90 % 2
    # The logit that two passages' authors differ is 8 - 16 * cosine.
    decoder = Decoder([2], passage=[(np.array([[-16.0], [0], [0]]), np.array([8.0]))])
    lengths = np.array([len(segment.text) for segment in segments])
    evidence = AuthorEvidence([], np.eye(2)[author_ids], lengths, decoder)
    probabilities = (0.01 + 0.9 * abs(np.diff(author_ids))).tolist()
    return Result(
        document.text, segments, probabilities, 0.5, "none", {}, evidence, document=document
    )


def open_on_a_phone(browser, html):
    page = browser.new_page(viewport={"width": 360, "height": 640})
    page.set_content(html)
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    return page


def test_the_map_of_a_book(browser, book):
    page = open_on_a_phone(browser, book.to_html())
    assert "2 authors estimated" in page.inner_text(".outcome")
    first, second = page.locator(".author").all_inner_texts()
    assert "66% of the text, in 2 passages" in first and "semicolons" in first
    assert "34% of the text" in second and "So they stayed" in second
    is_dark = "(path, [x, y]) => path.isPointInFill(new DOMPoint(x, y))"
    darkest = page.locator(".matrix path").last
    assert darkest.evaluate(is_dark, [100, 900]) and not darkest.evaluate(is_dark, [100, 500])
    page.click(".axis a:text-is('Chapter 21')")
    assert page.locator(":target").get_attribute("id") == "d1-s181"
    page.wait_for_function("document.querySelector(':target').getBoundingClientRect().top < 640")
    page.emulate_media(media="print")
    assert page.locator(".matrix").is_visible() and not page.locator("#d1-s1").is_visible()


def test_every_block_is_shown_in_document_order(browser, book):
    page = open_on_a_phone(browser, book.to_html())
    texts = page.locator("p.text, .excluded p").all_text_contents()
    assert len(texts) == 30 * 11
    assert texts[::11] == [f"Chapter {number + 1}" for number in range(30)]
    assert texts[10::11] == ["A verse."] * 30


def test_the_index_links_to_each_page(browser, book, tmp_path):
    results = [
        replace(book, document=replace(book.document, name=name), document_probability=probability)
        for name, probability in [("low.txt", 0.2), ("<b>high #1.txt", 0.9)]
    ]
    Screening(results, [Failure("<i>scan.pdf", MARKUP)], []).write_html(tmp_path)
    page = browser.new_page(viewport={"width": 360, "height": 640})
    page.goto((tmp_path / "index.html").as_uri())
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    assert page.locator(".ranking a").all_inner_texts() == ["<b>high #1.txt", "low.txt"]
    assert MARKUP in page.inner_text("#failures + table")
    page.locator(".ranking a").first.click()
    assert page.inner_text("h1") == "<b>high #1.txt"
    page.click("nav.back a")
    assert page.url.endswith("index.html")


def test_the_verification_page(browser, book):
    cut = book.segments[90].start
    parts = [
        RollingPart(0, cut - 2, {MARKUP: 0.9, "bo": 0.1}),
        RollingPart(cut, len(book.text), {MARKUP: 0.2, "bo": 0.1}),
    ]
    probabilities, word_counts = {MARKUP: 0.6, "bo": 0.1}, {MARKUP: 500, "bo": 600}
    result = Verification(book.document, probabilities, parts, word_counts, [], [], "none", True)
    page = open_on_a_phone(browser, result.to_html())
    assert page.locator(".passage h3 .label").all_inner_texts() == [
        f"Resembles {MARKUP}",
        "Resembles no candidate",
    ]
    assert page.locator("p.text").count() == len(book.segments)
