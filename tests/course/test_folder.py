import pytest

from lecturekit.course import folder
from lecturekit.course.cli import main
from lecturekit.course.folder import find_lecture, lectures


@pytest.fixture(autouse=True)
def course(tmp_path, monkeypatch):
    course = tmp_path / "course"
    for name in ["01_a.ipynb", "03_b.ipynb", "pictures/p.png", ".ipynb_checkpoints/01_a.ipynb"]:
        (course / name).parent.mkdir(parents=True, exist_ok=True)
        (course / name).write_text(name)
    monkeypatch.setattr(folder, "COURSE", course)
    monkeypatch.chdir(tmp_path)
    return course


def contents(path):
    return {p.relative_to(path).as_posix(): p.read_text() for p in path.rglob("*") if p.is_file()}


def test_copy_adds_what_is_missing_and_overwrites_nothing(tmp_path, capsys):
    mine = tmp_path / "my notes" / "été"
    main(["copy", str(mine)])
    (mine / "01_a.ipynb").write_text("my work")
    (mine / "03_b.ipynb").unlink()
    main(["copy", str(mine)])
    assert contents(mine) == {
        "01_a.ipynb": "my work",
        "03_b.ipynb": "03_b.ipynb",
        "pictures/p.png": "pictures/p.png",
    }
    assert "1 added, 2 already there" in capsys.readouterr().out


def test_own_copies_replace_the_course_and_own_lectures_join_it(tmp_path, course):
    mine = tmp_path / "mine"
    mine.mkdir()
    for name in ["03_b.ipynb", "03_b-Copy1.ipynb", "08_c.ipynb", "Untitled.ipynb"]:
        (mine / name).touch()
    assert lectures(mine) == [
        course / "01_a.ipynb",
        mine / "03_b-Copy1.ipynb",
        mine / "03_b.ipynb",
        mine / "08_c.ipynb",
    ]
    assert find_lecture("3", mine) == find_lecture("03", mine) == "03_b.ipynb"
    assert find_lecture("8", mine) == "08_c.ipynb"
    assert find_lecture("03_b-Copy1.ipynb", mine) == "03_b-Copy1.ipynb"


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["present", "9"], "no lecture '9'; the lectures are 01_a.ipynb, 03_b.ipynb"),
        (["copy", "course/01_a.ipynb"], "is a file"),
        (["export", "course/01_a.ipynb"], "is a file"),
        (["export", "site", "--from", "typo"], "no folder typo"),
    ],
)
def test_a_bad_command_says_why_and_writes_nothing(tmp_path, words, message):
    before = contents(tmp_path)
    with pytest.raises(SystemExit, match=message):
        main(words)
    assert contents(tmp_path) == before


def test_the_value_of_a_jupyter_option_is_not_taken_for_the_folder(monkeypatch):
    calls = []
    monkeypatch.setattr("lecturekit.course.launch.open_lab", lambda *args: calls.append(args))
    main(["lab", "--port", "8890"])
    assert calls == [(folder.DEFAULT_FOLDER, ["--port", "8890"])]
