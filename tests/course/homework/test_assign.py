"""What students get, and what `assign` refuses to give them."""

import base64
import re
import zlib

import pytest
from nbformat.v4 import new_markdown_cell

from lecturekit.course.cli import main
from lecturekit.course.homework.source import Source
from lecturekit.course.notebook_file import read_notebook
from tests.course.homework.classroom import answer, rows_of, solved
from tests.course.sample import code, contents, text, write_notebook

SETUP = code("import numpy as np\nimport lecturekit as lk")
KEY = "exercise = lk.Exercise(solution=lambda x: 2 * x, cases=[1], hidden_cases=[5])"
STUB = "def double(x):\n    return ...\n\n\nlk.check(exercise, double)"


def written(source):
    return new_markdown_cell(source, metadata={"tags": ["written"]})


def assign(folder, *cells):
    main(["assign", str(write_notebook(folder / "hw.ipynb", SETUP, *cells)), str(folder / "out")])


def test_the_students_copy_holds_nothing_private_and_no_otter(assigned):
    ((name, content),) = contents(assigned / "hw1/student").items()
    code = "".join(cell.source for cell in read_notebook(assigned / "hw1/student" / name).cells)
    records = re.findall(r'(?s)"""(.*?)"""', code)
    assert len(records) == 3
    content += b"".join(zlib.decompress(base64.b64decode(record)) for record in records)
    assert b"Square it" in content
    for secret in ("_solution", "0.318", "Model answer", "otter", "private", "prior mean is miss"):
        assert secret.encode() not in content


def test_the_example_passes_lecturekit_check(assigned, capsys):
    main(["check", str(assigned / "hw1.ipynb")])
    assert not re.search("FAULT|advice", capsys.readouterr().out)


def test_students_get_feedback_on_the_visible_cases_alone(handout):
    notebook, names = solved(handout, 1), {}
    answer("noise_variance", "return x.std()")(notebook)
    answer("posterior_mean", "return x.sum() / (len(x) + noise_var / prior_var)")(notebook)
    answer("my_brightness", "return 0")(notebook)
    told = []
    for cell in (cell for cell in notebook.cells if cell.cell_type == "code"):
        exec(cell.source, names)
        if "lk.check(" in cell.source:
            told.append(repr(eval(cell.source.splitlines()[-1], names)))
    assert "Square it." in told[0]
    assert told[1] == "✓ Right so far. It holds here. Marking also tries hidden cases."
    assert told[2].startswith("○ Not checked.")


def test_files_helpers_and_lectures_exercises(tmp_path, capsys):
    (tmp_path / "data").mkdir()
    (tmp_path / "data/my scan.csv").write_text("1,2,3")
    (tmp_path / "keys.py").write_text("def total(f, x):\n    return f(x).sum()")
    cells = [
        text("# Sums\n\nUse [the scan](data/my%20scan.csv). <!-- It is 14. -->"),
        code("%matplotlib inline\nscan = np.loadtxt('data/my scan.csv', delimiter=',')"),
        code("def square(x):\n    return x**2"),
        new_markdown_cell("[Solutions](keys.py)", metadata={"tags": ["private"]}),
        code(
            "import keys\nsums = lk.Exercise(solution=keys.total, cases=[(square, scan)])",
            "private",
        ),
        code("def sum_of(f, x):\n    return sum(...)\n\n\nlk.check(sums, sum_of)"),
        code("def chance(a, b, c):\n    return ...\n\n\nlk.check('chance_of_cell', chance)"),
    ]
    assign(tmp_path, *cells)
    printed = capsys.readouterr().out
    assert re.search("sum_of has no hidden cases.*, and has code in its stub", printed)
    assert "chance cannot be secret: any student can read lk.solution('chance_of_cell')" in printed
    given = contents(tmp_path / "out/student")
    assert given.keys() == {"hw.ipynb", "data/my scan.csv"}
    assert b"It is 14" not in given["hw.ipynb"]

    work = given["hw.ipynb"].replace(b"sum(...)", b"sum(f(x))")
    (tmp_path / "one.ipynb").write_bytes(work.replace(b"...", b"a * b / (a * b + (1 - a) * c)"))
    main(["grade", str(tmp_path / "out"), str(tmp_path / "one.ipynb"), "--no-sandbox"])
    assert rows_of(tmp_path / "out/marks.csv") == [
        {"submission": "one.ipynb", "sum_of": "1", "chance": "1", "total": "2", "status": "marked"}
    ]


@pytest.mark.parametrize(
    ("cells", "words"),
    [
        ([code(KEY), code(STUB)], "needs the tag `private`"),
        ([code("from keys import exercise"), code(STUB)], "no cell tagged `private` defines"),
        ([code(KEY, "private")], "no cell calls lk.check"),
        ([code(KEY, "private"), code("lk.check(exercise, lambda x: ...)")], "two names"),
        ([code(KEY, "private"), code(STUB.replace("double", "total"))], "marks.csv uses"),
        ([code(KEY, "private"), code(STUB), code(STUB.replace("double", "twice"))], "again"),
        ([code(KEY, "private"), written("Why? (1 point)")], "no stub has lk.check.exercise"),
        ([code(KEY, "private"), code(STUB), code("double(1)", "private")], "uses double, which"),
        (
            [code(KEY, "private"), code(STUB), code("x = double(1)"), code("y = x", "private")],
            "uses x, which comes from a stub",
        ),
        ([written("Why?")], r"what it earns: \(3 points\)"),
        ([code("'Why? (1 point)'", "written")], "must be Markdown"),
        ([written("See [this](gone.csv). (1 point)")], "gone.csv.*no such file"),
        ([written("See [this](../hw.csv). (1 point)")], "outside the notebook's folder"),
        ([code("NAME, STUDENT_ID = '', ''")], "a line of its own"),
    ],
)
def test_a_faulty_source_is_refused_before_it_runs(tmp_path, cells, words):
    with pytest.raises(ValueError, match=words):
        Source.read(write_notebook(tmp_path / "hw.ipynb", *cells))


@pytest.mark.parametrize(
    ("cells", "words"),
    [
        ([code(KEY, "private"), code(STUB.replace("...", "x + x"))], "stub of double is a right"),
        (
            [
                code("def twice(x):\n    return 2 * x"),
                code(KEY.replace("lambda x: 2 * x", "twice"), "private"),
                code(STUB),
            ],
            "in a cell or a file that students would get",
        ),
        (
            [
                code("STUDENT_ID = 'mine'\nfactor = lk.student_rng(STUDENT_ID).random()"),
                code(KEY.replace("2 *", "factor *"), "private"),
                code(STUB),
            ],
            "other results for another student",
        ),
        (
            [
                code(KEY.replace("[5]", "[5], mistakes={'No.': lambda x: x + x}"), "private"),
                code(STUB),
            ],
            "this mistake in double passes",
        ),
        ([code(KEY, "private"), code(STUB), code("open('scan.csv')")], "(?s)students' copy.*link"),
    ],
)
def test_a_homework_that_would_leak_or_mislead_is_refused(tmp_path, cells, words):
    (tmp_path / "scan.csv").write_text("1")
    with pytest.raises(SystemExit, match=words):
        assign(tmp_path, *cells)
    assert not (tmp_path / "out").exists()


def test_cells_that_use_an_answer_are_left_out_of_the_reference(tmp_path):
    same_name = "def double(x):\n    return 2 * x\n" + KEY.replace("lambda x: 2 * x", "double")
    demonstration = [code("import numpy as np\nx = double(1)"), code("print(x)")]
    after = [code("x = 3\nz = x"), code("y = np.sqrt(x)", "private")]
    for key, kept in [(KEY, []), (same_name, demonstration)]:
        cells = [code(key, "private"), code(STUB), *demonstration, *after]
        source = Source.read(write_notebook(tmp_path / "hw.ipynb", *cells))
        assert source.reference_code == [key, *(cell.source for cell in kept + after)]


def test_it_overwrites_nothing_that_was_edited(assigned, homework):
    (homework / "student/hw1.ipynb").write_text("my own attempt")
    with pytest.raises(SystemExit, match="has been edited since"):
        main(["assign", str(assigned / "hw1.ipynb"), str(homework)])
    assert (homework / "student/hw1.ipynb").read_text() == "my own attempt"


def test_the_same_source_gives_the_same_files_so_saved_results_stay_valid(assigned, tmp_path):
    main(["assign", str(assigned / "hw1.ipynb"), str(tmp_path)])
    assert contents(tmp_path) == contents(assigned / "hw1")
