"""Every number in a lecture's text is read by one of its tests, so a changed number fails."""

import ast
import re
from pathlib import Path

import pytest

from lecturekit.course.checks.sections import sections_of
from tests.lectures.quotes import NUMBER, Quotes, one_line, places
from tests.notebooks.running import NOTEBOOKS, cells_of

LABEL = r"\d+(?:\.\d+)?"
NOT_QUANTITIES = re.compile(
    r"^#.*$|^\d+\. |\[[^][]*\]\([^)]*\)|\b(?:19|20)\d\d\b|\b(?:float|u?int)\d+|"
    rf"\b(?:lectures?|sections?|exercises?|problems?|chapters?) {LABEL}"
    rf"(?:(?:, | and | to | or ){LABEL})*",
    re.IGNORECASE | re.MULTILINE,
)
FORMULA = re.compile(r"\$\$.*?\$\$|\$.*?\$|`.*?`")


def lecture_name(path):
    """The package in lecturekit.lectures that the notebook imports."""
    code = "\n".join(cell.source for cell in cells_of(path, "code"))
    return re.search(r"from lecturekit\.lectures import (\w+)", code)[1]


def quoted_phrases(path):
    """The phrases whose numbers the lecture's tests use."""
    for file in (Path(__file__).parent / lecture_name(path)).glob("*.py"):
        nodes = list(ast.walk(ast.parse(file.read_text(encoding="utf-8"))))
        unused = [node.value for node in nodes if isinstance(node, ast.Expr)]
        for node in nodes:
            if isinstance(node, ast.Call) and ast.unparse(node.func) == "says":
                assert node not in unused, f"{file.name}, line {node.lineno}: compare the numbers"
                yield ast.literal_eval(node.args[0])


def unread_numbers(source, phrases):
    """Each number that no phrase covers, in its context. Small whole numbers are algebra."""
    text = one_line(source)
    spans = [span for phrase in phrases for span in places(phrase, text)]
    labels = {one_line(label) for label in NOT_QUANTITIES.findall(source)}
    spans += [span for label in labels for span in places(label, text)]
    formulas = [found.span() for found in FORMULA.finditer(text)]
    for found in NUMBER.finditer(re.sub(r"(?<=frac)\d\d?", lambda m: " " * len(m[0]), text)):
        at = found.start("whole")
        algebra = r"[-−]?\d" if any(a <= at < b for a, b in formulas) else r"[-−]?[01]"
        if not (re.fullmatch(algebra, found[0]) or any(a <= at < b for a, b in spans)):
            yield f"{found[0]} in …{text[max(0, at - 40) : at + 30]}…"


@pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)
def test_every_number_in_the_text_is_read_by_a_test(path):
    phrases = list(quoted_phrases(path))
    unread = [
        number
        for section in sections_of(cells_of(path))
        if section.title != "Further reading"
        for cell in section.cells
        if cell.cell_type == "markdown"
        for number in unread_numbers(cell.source, phrases)
    ]
    assert not unread, "\n".join(unread)


def test_a_changed_number_in_a_notebook_fails():
    quotes = Quotes(0)
    phrase = "a brightness near 0.35"
    assert quotes(phrase) == [0.354]
    assert quotes(phrase) != [0.356]
    for changed in ("0.36", "0.355"):
        quotes.text = Quotes(0).text.replace("0.35", changed)
        with pytest.raises(AssertionError, match="does not say"):
            quotes(phrase)
