"""Each check finds the fault that it is for, and a sound notebook of another style passes."""

import json
import re

import pytest

from lecturekit.course.checks import worker
from lecturekit.course.checks.findings import read_cells
from lecturekit.course.checks.structure import structure_findings
from lecturekit.course.cli import main
from tests.course.sample import code, contents, text, write_notebook

SETUP = "import numpy as np\nimport lecturekit as lk"
STUB = "def double(x):\n    return ...\nlk.check(exercise, double)"


def figure(body, controls="k=(0, 2)", parameters="k=1"):
    return f"@lk.live({controls})\ndef drawing(ax, {parameters}):\n    {body}"


def exercise(body="2 * x", cases="[1.0, 3.0]", more=""):
    made = f"exercise = lk.Exercise(solution=double, cases={cases}, {more})"
    return f"def double(x):\n    return {body}\n{made}"


@pytest.fixture
def findings(tmp_path, monkeypatch):
    """Check these cells in this process. They follow a first cell of imports."""
    monkeypatch.chdir(tmp_path)

    def check(*sources):
        cells = [code(each) if isinstance(each, str) else each for each in (SETUP, *sources)]
        cells = read_cells(write_notebook(tmp_path / "a.ipynb", *cells))
        return [*structure_findings(cells, tmp_path), *worker.whole(cells, {})]

    return check


RANDOM = """def double(rng):
    return rng.normal(size=10)
exercise = lk.Exercise(
    solution=double, cases=[np.random.default_rng(0)], measure=lambda x, _: x.mean(), atol=0.1
)"""
UNSEEDED = "return lambda: ax.plot((k - 1) * np.random.rand(9)) and ''"
READ = "file and float(file.read())"
FAULTS = {
    "ZeroDivisionError.*`x = 1 / 0`": (2, ["x = 1 / 0", "x + 1", figure("ax.plot([x])")]),
    "SyntaxError.*`def f": (2, ["def f(:"]),
    "SystemExit": (2, ["import sys; sys.exit()"]),
    "link to gone.csv is dead": (2, [text("[a](gone.csv)")]),
    "write %20": (2, [text("![a](my scan.png)")]),
    "`y` a new value.*cell 3": (4, ["y = 1", figure("k or ax.plot([y])"), "y = 2"]),
    "again after Run All": (3, ["y = [1]", figure("ax.plot(y)"), "y[0] = 2"]),
    "preset 'Zero', it has no picture": (
        2,
        [figure("1 / k", "k=(0, 2), presets={'Zero': {'k': 0}}")],
    ),
    "two different pictures": (2, [figure(UNSEEDED, "k=(0, 2), presets={'Two': {'k': 2}}")]),
    "is cut off": (2, [figure("ax.set_title('long ' * 60)")]),
    "k=0, it fails with ZeroDivisionError": (2, [figure("1 / k")]),
    "k=2, it says: It is nan": (2, [figure("return lambda: f'It is {[0, 0, np.nan][k]}.'")]),
    "a=1, b=1, it fails": (2, [figure("1 / (a + b - 2)", "a=[0, 1], b=[0, 1]", "a=0, b=0")]),
    "Given a file of the wrong kind": (2, [figure(READ, "file=lk.upload('.csv')", "file=None")]),
    "answered already": (3, [exercise(), STUB.replace("...", "x + x")]),
    "marked wrong before": (3, [exercise(), STUB.replace("...", "0")]),
    "is faulty.*ZeroDivisionError": (2, [exercise("1 / 0")]),
    "own solution is refused": (3, [exercise("np.random.rand()"), STUB]),
    "mistake 'Squared' passes": (
        3,
        [exercise(cases="[2.0]", more="mistakes={'Squared': np.square}"), STUB],
    ),
    "mistake 'Typo' is not named": (3, [exercise(more="mistakes={'Typo': lambda x: y}"), STUB]),
    '"text"` passes': (3, [exercise("'a'", more="judge=lambda *_: None"), STUB]),
    "Monte Carlo error fails": (3, [RANDOM, STUB]),
}


@pytest.mark.parametrize("message", FAULTS)
def test_a_fault_is_reported_once_with_its_cell(findings, message):
    cell, sources = FAULTS[message]
    (found,) = [finding for finding in findings(*sources) if finding.is_fault]
    assert found.cell == cell
    assert re.search(message, found.message)


ADVICE = {
    "Several cells set i": ["i = 1", "i = 2"],
    "the tag `figure`": [figure("pass")],
    "docstring": [figure("pass")],
    r"notice at \*Two\*": [figure("pass", "k=(0, 2), presets={'Two': {'k': 2}}")],
    "full stop": [figure("if not k: raise ValueError('k is 0')")],
    "Drawing it gives RuntimeWarning": [figure("np.log(k)")],
    "UserWarning: old": ["import warnings; warnings.warn('old')"],
    "sees this exercise's solution": [exercise(), STUB],
    r"2 \* x -> 2 \+ x": [exercise(cases="[2.0]"), STUB],
    "needs a copy of 02_em.ipynb": [text("[EM](02_em.ipynb)")],
}


@pytest.mark.parametrize("message", ADVICE)
def test_a_matter_of_style_is_only_advice(findings, message):
    found = findings(*ADVICE[message])
    assert [finding for finding in found if finding.is_fault] == []
    assert any(re.search(message, finding.message) for finding in found)


def test_a_solution_must_not_need_its_modules_names(findings, tmp_path, monkeypatch):
    (tmp_path / "needy.py").write_text(f"{SETUP}\nTWO = 2\n{exercise('TWO * x')}")
    monkeypatch.syspath_prepend(tmp_path)
    (found,) = findings("from needy import exercise", code(STUB, "exercise"))
    assert re.search("a student pastes it.*TWO", found.message)


def test_a_homework_source_with_asserts_is_sound(findings):
    stub = STUB.replace("lk.check", "assert lk.check")
    assert findings(code(exercise(), "private"), code(stub, "exercise")) == []


def test_mutants_that_are_listed_as_right_are_not_reported(findings, tmp_path):
    cells = code(exercise("x + x + 0"), "private"), code(STUB, "exercise")
    assert "still passes" in findings(*cells)[0].message
    (tmp_path / "equivalent.toml").write_text(
        '[double]\n"adds 0" = ["… | x + x + 0 -> …"]', "utf-8"
    )
    assert findings(*cells) == []


def test_real_notebooks_are_checked_apart_and_left_unchanged(tmp_path, capsys):
    (tmp_path / "table.csv").write_text("1")
    (tmp_path / "helper.py").write_text("import numpy\nassert not hasattr(numpy, 'spoilt')")
    sources = {
        "endless": ["import numpy\nnumpy.spoilt = True", "while True:\n    print('on')"],
        "crash": ["import os\nos._exit(0)"],
        "sound": [
            "%matplotlib inline\n!echo {}\nimport helper, asyncio\nawait asyncio.sleep(0)",
            "%%time\nn = int(open('table.csv').read())",
            "assert n == 1",
        ],
    }
    for name, texts in sources.items():
        cells = [{"cell_type": "code", "source": source, "metadata": {}} for source in texts]
        old = {"cells": cells, "metadata": {}, "nbformat": 4, "nbformat_minor": 2}
        (tmp_path / name).write_text(json.dumps(old), encoding="utf-8-sig")
    before = contents(tmp_path)

    for names, seconds in [(["endless"], "3"), (["table.csv", "gone", "crash", "sound"], "60")]:
        with pytest.raises(SystemExit) as stop:
            main(["check", "--timeout", seconds, *(str(tmp_path / name) for name in names)])
        assert stop.value.code == 1
    out = capsys.readouterr().out
    assert re.findall(r"(?m): (\w+) faults?$", out) == ["1", "1", "1", "1", "no"]
    assert "FAULT, cell 2 (while True:)\n    Running it took more than 3 seconds" in out
    assert "table.csv is not a notebook" in out
    assert "Python ended while running it" in out
    assert before.items() <= contents(tmp_path).items()
