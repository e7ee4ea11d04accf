import unicodedata
from pathlib import Path

import pytest

from lecturekit.course.cli import main
from lecturekit.course.export import export
from lecturekit.course.folder import COURSE, DEFAULT_FOLDER, course_lectures
from lecturekit.course.syllabus import find_lecture, read_syllabus
from tests.course.sample import code, contents, text, write_notebook

HERE = Path()
OWN = ["02_em", "02_em-Copy1", "08_mine", "9_hmm", "hw1"]


@pytest.fixture(autouse=True)
def notebooks(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in OWN:
        write_notebook(tmp_path / f"{name}.ipynb", text(f"# {name}"))
    write_notebook(tmp_path / "09_source.ipynb", code("secret = 1", "Private"))


def toml(content):
    Path("course.toml").write_bytes(content.encode() if isinstance(content, str) else content)


def test_with_no_list_numbered_notebooks_join_and_every_other_is_named():
    Path("Untitled.ipynb").write_text("damaged")
    Path("week 2").mkdir()
    write_notebook(Path("week 2/a.ipynb"))
    syllabus = read_syllabus(HERE)
    ours = [HERE / p.name if p.stem == "02_em" else p for p in course_lectures()]
    assert [p for p in syllabus.notebooks if p.stem != "08_mine"] == ours
    assert HERE / "08_mine.ipynb" in syllabus.notebooks
    left_out = {path.stem: reason for path, reason in syllabus.left_out.items()}
    assert set(left_out) == {"02_em-Copy1", "9_hmm", "hw1", "09_source", "Untitled", "week 2"}
    assert "`private`" in left_out["09_source"]
    assert "course.toml" in left_out["9_hmm"]


def test_notebooks_in_the_current_folder_are_named_when_the_course_is_elsewhere():
    assert "come from my-lectures" in read_syllabus(DEFAULT_FOLDER).left_out[Path("hw1.ipynb")]


def test_the_list_sets_the_order_however_the_file_was_saved():
    accented = write_notebook(Path(unicodedata.normalize("NFD", "été 1.ipynb")))
    toml('\ufefftitle = "Été"\r\nnotebooks = ["hw1", "./été 1.ipynb", "05_mcmc", "02_em"]\r\n')
    syllabus = read_syllabus(HERE)
    assert syllabus.title == "Été"
    assert syllabus.notebooks == [
        Path("hw1.ipynb"),
        accented,
        COURSE / "05_mcmc.ipynb",
        Path("02_em.ipynb"),
    ]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('titel = "A"', "the key 'titel'"),
        ("title = 3", "title must be text"),
        ("title = “A”", "not valid TOML.*line 1"),
        ('title = "é"'.encode("cp1252"), "not in UTF-8"),
        ('notebooks = "hw1"', "must list names"),
        ("notebooks = []", "must list names"),
        ('notebooks = ["hw2"]', "lists 'hw2'.*hw1.ipynb"),
        ('notebooks = ["../hw1"]', "neither beside it"),
        ('notebooks = ["hw1", "hw1.ipynb"]', "twice"),
        ('notebooks = ["hw1", "09_source"]', "09_source.ipynb, but .*`private`"),
    ],
)
def test_a_faulty_file_is_refused_with_its_cause(content, message):
    toml(content)
    before = contents(HERE)
    with pytest.raises(SystemExit, match=message):
        main(["export", "site"])
    assert contents(HERE) == before


def test_a_private_notebook_is_exported_only_with_solutions():
    source = Path("09_source.ipynb")
    assert source in read_syllabus(HERE, with_private=True).notebooks
    with pytest.raises(ValueError, match="`private`"):
        export(Path("site"), [source])


def test_the_site_has_the_title_as_text_and_only_the_listed_pages(capsys):
    toml('title = "<b>A & B</b> $title"\nnotebooks = ["hw1"]')
    main(["export", "site"])
    index = Path("site/index.html").read_text(encoding="utf-8")
    assert index.count("&lt;b&gt;A &amp; B&lt;/b&gt; $title") == 2
    assert {path.name for path in Path("site").glob("*.html")} == {"index.html", "hw1.html"}
    assert "9_hmm.ipynb is left out: course.toml does not list it" in capsys.readouterr().out


def test_present_finds_a_notebook_by_number_name_or_path():
    for wanted in ("2", "02", "02_em", "02_em.ipynb"):
        assert find_lecture(wanted, HERE) == Path("02_em.ipynb")
    assert find_lecture("9_hmm", HERE) == find_lecture("9", HERE) == Path("9_hmm.ipynb")
    assert find_lecture("5", HERE) == Path("05_mcmc.ipynb")
    assert find_lecture("hw1.ipynb", DEFAULT_FOLDER) == Path("hw1.ipynb")


def test_presenting_an_own_notebook_copies_nothing(monkeypatch):
    calls, before = [], contents(HERE)
    monkeypatch.setattr("lecturekit.course.launch.present", lambda *args: calls.append(args))
    main(["present", "hw1.ipynb"])
    assert calls == [(HERE, "hw1.ipynb", [])]
    assert contents(HERE) == before
