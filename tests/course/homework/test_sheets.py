import csv
import io
import random

import pytest

from lecturekit.course.homework.sheets import as_number, read_rows, write_rows


def read(tmp_path, content):
    (tmp_path / "marks.csv").write_bytes(content)
    return read_rows(tmp_path / "marks.csv")


def cells(content):
    return list(csv.reader(io.StringIO(content.decode("utf-8-sig"), newline="")))


@pytest.mark.parametrize("text", ["=1+1", "+A1", "-2+3", "@SUM(A1)", "\t=1", "\r=1", " =1", "-1\n"])
def test_a_formula_stays_text(text):
    assert cells(write_rows([[text]])) == [["'" + text]]


def test_numbers_stay_numbers():
    assert write_rows([[-1.5, 2, "-3", None]]) == b'\xef\xbb\xbf-1.5,2,"-3",""\r\n'


@pytest.mark.parametrize("separator", [None, ",", ";", "\t"])
def test_any_text_comes_back_as_written_or_as_a_spreadsheet_saves_it(tmp_path, separator):
    rng = random.Random(0)
    for _ in range(200):
        rows = [["submission", "answer", "mark"]] + [
            [f"{n}.ipynb", "".join(rng.choices("=+-@\t\r\n'\",;| 1aé学", k=rng.randrange(6))), "1"]
            for n in range(rng.randrange(4))
        ]
        content = write_rows(rows)
        if separator:
            saved = io.StringIO()
            csv.writer(saved, delimiter=separator).writerows(cells(content))
            content = saved.getvalue().encode()
        assert read(tmp_path, content) == rows


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_a_european_spreadsheet(tmp_path, encoding):
    text = 'name;answer;mark\r\né;"one,\r\ntwo";1,5\r\n;;\r\nb;short\r\n'
    rows = [["name", "answer", "mark"], ["é", "one,\r\ntwo", "1,5"], ["b", "short", ""]]
    assert read(tmp_path, text.encode(encoding)) == rows


def test_long_or_broken_text_does_not_make_the_file_unreadable(tmp_path):
    rows = read(tmp_path, write_rows([["a", "b"], ["x" * 200_000, "\0\ud800"]]))
    assert rows[1] == ["x" * 200_000, "\ufffd?"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "empty"),
        (b"PK\x03\x04\0\0", "Save it as CSV UTF-8"),
        (b'a,b\n1,"2\n3,4\n', "stray quotation mark"),
        (b"name,mark\nx,1,5\n", "starts 'x' has more cells"),
    ],
)
def test_a_file_that_cannot_be_read_is_named(tmp_path, content, message):
    with pytest.raises(ValueError, match=f"marks.csv: .*{message}"):
        read(tmp_path, content)


def test_numbers_as_people_type_them():
    typed = ["1,5", " 2 ", "−0.5", ",25", "1,125", "1,000.00", "1.000,00"]
    assert [as_number(cell) for cell in typed] == [1.5, 2, -0.5, 0.25, 1.125, 1000, 1000]
    assert {as_number(cell) for cell in ["", "-", "EX", "nan", "inf", "1/2", "1.2.3"]} == {None}
