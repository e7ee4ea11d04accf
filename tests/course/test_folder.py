import pytest

from lecturekit.course import folder
from lecturekit.course.cli import main
from lecturekit.course.notebook_file import read_notebook
from tests.course.sample import contents, disk_with_room_for, text, write_notebook


@pytest.fixture(autouse=True)
def course(tmp_path, monkeypatch):
    course = tmp_path / "course"
    for name in ["01_a.ipynb", "03_b.ipynb", "pictures/p.png", ".ipynb_checkpoints/01_a.ipynb"]:
        (course / name).parent.mkdir(parents=True, exist_ok=True)
        (course / name).write_text(name)
        if name.endswith(".ipynb"):
            write_notebook(course / name, text(name))
    monkeypatch.setattr(folder, "COURSE", course)
    monkeypatch.chdir(tmp_path)
    return course


def test_copy_adds_what_is_missing_and_overwrites_nothing(tmp_path, course, capsys):
    mine = tmp_path / "my notes" / "été"
    main(["copy", str(mine)])
    (mine / "01_a.ipynb").write_text("my work")
    (mine / "03_b.ipynb").unlink()
    main(["copy", str(mine)])
    assert set(contents(mine)) == {"01_a.ipynb", "03_b.ipynb", "pictures/p.png"}
    assert (mine / "01_a.ipynb").read_text() == "my work"
    assert (mine / "pictures/p.png").read_text() == "pictures/p.png"
    assert read_notebook(mine / "03_b.ipynb").cells == read_notebook(course / "03_b.ipynb").cells
    assert "1 added, 2 already there" in capsys.readouterr().out


def test_a_full_disk_leaves_whole_files_and_the_next_copy_adds_the_rest(tmp_path):
    main(["copy", "whole"])
    with disk_with_room_for(1), pytest.raises(SystemExit, match=r"No space left.*03_b\.ipynb"):
        main(["copy", "mine"])
    assert list(contents(tmp_path / "mine")) == ["01_a.ipynb"]
    main(["copy", "mine"])
    assert contents(tmp_path / "mine") == contents(tmp_path / "whole")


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
