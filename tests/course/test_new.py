import pytest

from lecturekit.course.cli import main
from lecturekit.course.new import kinds
from tests.course.sample import contents


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("kind", kinds())
def test_the_example_has_no_fault_and_needs_no_advice(kind, capsys):
    main(["new", kind, "week 1/9-été v1.2"])
    capsys.readouterr()
    main(["check", "week 1/9-été v1.2.ipynb"])
    assert capsys.readouterr().out.count("\n") == 2


def test_the_lecture_exports_without_its_solution(tmp_path, capsys):
    main(["new", "lecture", "noise.ipynb"])
    (tmp_path / "course.toml").write_text('notebooks = ["noise"]')
    main(["export", "site"])
    site = contents(tmp_path / "site")
    assert b"Sixteen exposures" in site["noise.html"]
    assert b"ddof" in (tmp_path / "exercises_noise.py").read_bytes()
    assert b"ddof" not in (tmp_path / "noise.ipynb").read_bytes() + site["noise.html"]
    assert [name for name in site if name.endswith((".py", ".ipynb"))] == []


@pytest.mark.parametrize("taken", ["noise.ipynb", "exercises_noise.py"])
def test_it_overwrites_nothing(tmp_path, taken):
    (tmp_path / taken).write_text("mine")
    with pytest.raises(SystemExit, match=f"{taken} exists already"):
        main(["new", "lecture", "noise"])
    assert contents(tmp_path) == {taken: b"mine"}
