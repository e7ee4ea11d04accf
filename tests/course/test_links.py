import os
import re
from urllib.parse import unquote

import pytest

from lecturekit.course import links
from lecturekit.course.export import export
from lecturekit.course.links import Links
from tests.course.sample import code, contents, text, write_notebook


@pytest.fixture
def folder(tmp_path):
    folder = tmp_path / "course"
    (folder / "data").mkdir(parents=True)
    for name in ["scan.csv", "data/my scan #1.csv", "notes.txt", "made.txt", ".token", "hw.ipynb"]:
        (folder / name).write_text(name)
    (folder / "mine.py").write_text("lk.Exercise(solution=f, cases=[1])")
    (folder / "large.bin").write_bytes(bytes(101))
    (tmp_path / "marks.csv").write_text("marks")
    return folder


@pytest.mark.parametrize("element", ['<a href="{}">words</a>', '<img src="{}" alt="words">'])
@pytest.mark.parametrize(
    ("address", "reason"),
    [
        ("gone.csv", "no such file"),
        ("x" * 5000, "no such file"),
        ("data", "a folder"),
        ("../marks.csv", "outside"),
        ("data/%2e%2e/..\\marks.csv", "outside"),
        ("../course/scan.csv", "outside"),
        ("{}/scan.csv", "outside"),
        ("file://{}/scan.csv", "outside"),
        ("C:/marks.csv", "outside"),
        ("hw.ipynb#top", "not among"),
        (".token", "hidden"),
        ("mine.py", "solutions"),
        ("large.bin", "larger"),
    ],
    ids=lambda value: value[:20],
)
def test_a_refused_link_leaves_only_its_words(folder, monkeypatch, element, address, reason):
    monkeypatch.setattr(links, "LARGEST_COPY", 100)
    page = Links(folder, [], solutions=False)
    html = page.rewrite(element.format(address.format(folder.as_posix())))
    assert html in ("<span>words</span>", '<img alt="words"/>')
    assert page.files == {}
    assert [reason in each for each in page.refused.values()] == [True]


@pytest.mark.skipif(os.name == "nt", reason="Windows needs a privilege for symbolic links")
def test_a_symbolic_link_does_not_lead_out_of_the_folder(folder):
    (folder / "alias.png").symlink_to(folder.parent / "marks.csv")
    assert Links(folder, [], solutions=False).rewrite('<img src="alias.png">') == "<img/>"


def test_other_addresses_stay(folder):
    for address in ["https://example.org/a.csv", "//example.org", "mailto:a@example.org", "#top"]:
        html = f'<a href="{address}">words</a>'
        assert Links(folder, [], solutions=False).rewrite(html) == html


def test_linked_files_are_copied_kept_and_removed(folder, tmp_path, capsys):
    site = tmp_path / "site"
    notebook = write_notebook(
        folder / "a b.ipynb",
        text("[1](./scan.csv) [2](<data/my scan %231.csv>) [3](a%20b.ipynb#x) [4](gone.csv)"),
        text("[5](my scan.csv), but `[6](in code.csv)`"),
        text("[private](notes.txt)", "notes"),
        code("from IPython.display import Markdown\nMarkdown('[7](made.txt)')"),
    )
    wanted = ["scan.csv", "data/my scan #1.csv", "made.txt"]
    for printed in ("Running", "is up to date"):
        export(site, [notebook])
        out = capsys.readouterr().out
        assert printed in out
        assert re.findall("no link is made to (.*?): ", out) == ["gone.csv", "my scan.csv"]
        assert contents(site / "files") == {name: name.encode() for name in wanted}
        page = (site / "a b.html").read_text(encoding="utf-8")
        for address in re.findall(r'<a href="([^"#]+)', page):
            assert (site / unquote(address)).is_file()

    export(site, [write_notebook(notebook, text("No links."))])
    assert contents(site / "files") == {}
