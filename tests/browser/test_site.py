"""The exported course, read from the disk with no network."""

from urllib.parse import unquote, urlsplit

import pytest

from lecturekit.course.cli import main
from lecturekit.course.folder import COURSE
from tests.browser.lab import offline_page
from tests.course.sample import text, write_lecture

PRINTED_WIDTH = 673  # A4 between the margins, in CSS pixels
TYPESET = """async () => {
    await new Promise(done => MathJax.Hub.Register.StartupHook("End", done));
    await new Promise(done => MathJax.Hub.Queue(done));
    document.body.getBoundingClientRect();  // a font is asked for only once text is laid out in it
    await document.fonts.ready;
}"""
FAULTS = """() => {
    const all = selector => [...document.querySelectorAll(selector)];
    const prose = document.querySelector("main").cloneNode(true);
    for (const node of prose.querySelectorAll("script, pre, code, .MathJax, .tex2jax_ignore"))
        node.remove();
    const untypeset = prose.textContent.match(/\\$\\$.{0,40}|\\\\[a-z]+.{0,40}/g) ?? [];
    const bad = ".noError, .MathJax_Error, merror, mtext[mathcolor=red]";
    return [
        ...all(bad).map(node => `bad maths: ${node.textContent}`),
        ...untypeset.map(text => `not typeset: ${text}`),
        ...[...document.fonts]
            .filter(font => font.status == "error" && font.family != "MathJax_Blank")
            .map(font => `no font: ${font.family}`),
        ...all("img").filter(image => !image.naturalWidth).map(image => `no picture: ${image.alt}`),
        ...all(".MathJax_Display").filter(node => node.scrollWidth > node.clientWidth + 4)
            .map(node => `too wide to print: ${node.nextSibling.textContent.slice(0, 60)}`),
    ];
}"""


@pytest.fixture(scope="module")
def site(browser, tmp_path_factory):
    own, site = tmp_path_factory.mktemp("own"), tmp_path_factory.mktemp("site")
    write_lecture(own / "42_own.ipynb", text(r"$\nonsense$"))
    main(["export", str(site), "--solutions", "--from", str(own)])
    return site


def faults_of(browser, path):
    failed = []
    with offline_page(browser, viewport={"width": PRINTED_WIDTH, "height": 900}) as (page, blocked):
        page.on("requestfailed", lambda request: failed.append(request.url))
        page.emulate_media(media="print")
        page.goto(path.as_uri())
        page.evaluate(TYPESET)
        links = map(urlsplit, page.evaluate("[...document.links].map(link => link.href)"))
        names = {unquote(link.path).rpartition("/")[2] for link in links if link.scheme == "file"}
        # MathJax asks for MathJax_Blank at about:blank, to see what a missing font looks like.
        missing = [f"not loaded: {url}" for url in failed if url != "about:blank"]
        broken = [f"broken link: {name}" for name in names if not path.with_name(name).exists()]
        return [*blocked, *missing, *broken, *page.evaluate(FAULTS)], page.locator(
            ".MathJax"
        ).count()


@pytest.mark.parametrize("stem", ["index", *sorted(path.stem for path in COURSE.glob("*.ipynb"))])
def test_each_page_is_typeset_linked_and_fits_the_paper(browser, site, stem):
    faults, formulae = faults_of(browser, site / f"{stem}.html")
    assert faults == []
    assert formulae > 0 or stem == "index"


def test_a_misspelt_formula_is_noticed_and_dollars_in_a_readout_stay_text(browser, site):
    assert faults_of(browser, site / "42_own.html") == ([r"bad maths: \nonsense"], 4)
