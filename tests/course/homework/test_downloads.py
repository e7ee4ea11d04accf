import pickle
import random
import tracemalloc
import zipfile

import pytest

from lecturekit.course.homework import download_files
from lecturekit.course.homework.downloads import read_download
from tests.course.homework import lms

NOTEBOOK = b'{\n "cells": [], "metadata": {}, "nbformat": 4, "nbformat_minor": 5}'
BUILDERS = {
    "canvas": lms.canvas_download,
    "canvas anonymous": lambda hand_ins, **names: lms.canvas_download(hand_ins, anonymous=True),
    "moodle": lms.moodle_download,
    "moodle flat": lambda hand_ins, **names: lms.moodle_download(hand_ins, folders=False, **names),
    "moodle anonymous": lambda hand_ins, **names: lms.moodle_download(hand_ins, anonymous=True),
    "folders": lambda hand_ins, **names: {f"s{n}/{name}": data for n, name, data, _ in hand_ins},
}


@pytest.fixture
def read(tmp_path):
    return lambda files: read_download(lms.as_zip(files, tmp_path / "download.zip"))


@pytest.mark.parametrize("build", BUILDERS.values(), ids=BUILDERS)
def test_no_student_vanishes_and_none_is_confused_with_another(read, build):
    rng = random.Random(0)
    words = ["A-B", "O'X", "学生", "Élève", "7", "LATE", "=1", "a b", "☃"]
    file_names = ["hw1.ipynb", "hw1-1.ipynb", "a.pdf", "a.py", "x_4001_5_a.ipynb", "text.html"]
    file_names += ["x_9001_assignsubmission_file_a.ipynb", "LATE_4002_6_a.ipynb"]
    for _ in range(20):
        names = {n: tuple(rng.choices(words, k=2)) for n in range(6)}
        hand_ins = [
            (n, name, str(n).encode(), False)
            for n in names
            for name in rng.sample(file_names[: 4 if build is BUILDERS["folders"] else 8], 2)
        ]
        found = read(build(hand_ins, names=names))
        pairs = {(submission.student, submission.content) for submission in found}
        assert len(pairs) == len(dict(pairs)) == len({content for _, content in pairs}) == 6
        assert len({submission.name for submission in found}) == len(found)
        assert all(submission.review and "late" not in submission.review for submission in found)


@pytest.mark.parametrize("build", BUILDERS.values(), ids=BUILDERS)
def test_names_survive_unzipping_wrapping_and_more_files(tmp_path, read, build):
    hand_ins = [(n, "hw1.ipynb", NOTEBOOK, False) for n in (1, 2, 3)]
    files = build(hand_ins)
    expected = read(files)
    assert [submission.name for submission in expected] == list(files)
    assert read_download(lms.as_folder(files, tmp_path / "unzipped")) == expected
    assert read({f"hw_2027_1_all/{name}": data for name, data in files.items()}) == expected
    assert read(build(hand_ins[:1]))[0].name == expected[0].name
    more = read(build([*hand_ins, (1, "a.ipynb", NOTEBOOK, False)]))
    assert {submission.name for submission in more} > set(files)


def test_canvas_names_as_they_are_written(read):
    files = {
        "lastfirst_LATE_41_900_hw1-1.ipynb": ("lastfirst_41", ("late",)),
        "last-name--first_late_42_901_hw1.ipynb": ("last-name--first_42", ("late",)),
        "_43_902_hw1.ipynb": ("43", ()),
        "2027_44_903_1_2_hw1.ipynb": ("2027_44", ()),
        "LATE_anon_aB3xZ_904_hw1.ipynb": ("anon_aB3xZ", ("late",)),
    }
    found = read(dict.fromkeys(files, NOTEBOOK))
    assert {s.name: (s.student, s.review) for s in found} == files


@pytest.mark.parametrize("pattern", ["s{}/lab_1_2027_em.ipynb", "lab_1_2027_s{}.ipynb"])
def test_plain_names_that_resemble_canvas_ones(read, pattern):
    files = {pattern.format(n): NOTEBOOK for n in (1, 2)}
    assert [(s.name, s.review) for s in read(files)] == [(name, ()) for name in files]


def test_reasons_for_review(read):
    found = read(
        {
            **dict.fromkeys(["a.ipynb", "a (1).ipynb", "b/hw.ipynb"], NOTEBOOK),
            **dict.fromkeys(["b/scan.csv", "c.pdf", "d/onlinetext.html", "d/hw.py"], b"x"),
            "e.zip": lms.zipped({".DS_Store": b""}),
        }
    )
    assert [(submission.student, *submission.review) for submission in found] == [
        *[("a", "one of 2 files from this student")] * 2,
        ("b", "also handed in scan.csv"),
        ("c", "no notebook, only c.pdf"),
        ("d", "no notebook, only hw.py, onlinetext.html"),
        ("e", "no notebook, only e.zip"),
    ]


@pytest.mark.parametrize("save", [lms.as_zip, lms.as_folder])
def test_renamed_and_zipped_notebooks_are_ordinary(tmp_path, save):
    litter = ["__MACOSX/._a.ipynb", ".DS_Store", "f/.ipynb_checkpoints/hw-checkpoint.ipynb"]
    files = dict.fromkeys(["a.ipynb.json", "b.txt", "c", "d.x.IPYNB", *litter], NOTEBOOK)
    files["e.zip"] = lms.zipped(dict.fromkeys(["work/hw.ipynb", *litter], NOTEBOOK))
    found = pickle.loads(pickle.dumps(read_download(save(files, tmp_path / "download"))))
    assert [submission.student for submission in found] == ["a", "b", "c", "d.x", "e"]
    assert {(submission.content, submission.review) for submission in found} == {(NOTEBOOK, ())}


def test_a_name_in_utf8_without_its_flag(tmp_path):
    content = lms.zipped({"XXXXXX.ipynb": NOTEBOOK}).replace(b"XXXXXX", "学生".encode())
    (tmp_path / "a.zip").write_bytes(content)
    assert [(s.student, s.content) for s in read_download(tmp_path / "a.zip")] == [
        ("学生", NOTEBOOK)
    ]


def test_one_path_twice_in_a_zip(tmp_path):
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        archive.writestr("a.ipynb", b"1")
        archive.writestr("./a.ipynb", b"2")
    found = read_download(tmp_path / "a.zip")
    assert {s.name: s.content for s in found} == {"a.ipynb": b"1", "a.ipynb (2)": b"2"}


def test_a_file_that_cannot_be_read_has_a_reason(read, monkeypatch):
    monkeypatch.setattr(download_files, "MOST_BYTES", 1000)
    whole = lms.zipped({"hw.ipynb": NOTEBOOK})
    encrypted, damaged = bytearray(whole), bytearray(whole)
    encrypted[whole.index(b"PK\x01\x02") + 8] |= 1
    damaged[45] ^= 0xFF
    files = {"a.zip": bytes(encrypted), "b.zip": bytes(damaged), "c.zip": whole[:60]}
    found = read(files | {"d.ipynb": b" " * 1001, "e.zip": lms.zipped({"a.ipynb": b" " * 1001})})
    assert [submission.review for submission in found] == [
        ("hw.ipynb is encrypted with a password",),
        ("hw.ipynb is damaged in the zip",),
        ("c.zip is not a zip, or is damaged",),
        ("d.ipynb is over the limit of 0.001 MB",),
        ("e.zip is over the limit of 0.001 MB",),
    ]
    assert {submission.content for submission in found} == {b""}


def test_any_damage_to_a_students_zip_leaves_the_class_readable(read):
    whole = lms.zipped({"hw.ipynb": NOTEBOOK})
    files = {f"{i}.zip": whole[:i] + b"\xff" + whole[i + 1 :] for i in range(len(whole))}
    found = read(files)
    assert len(found) == len(files)
    assert all(submission.review or submission.content == NOTEBOOK for submission in found)


def test_links_are_not_followed(tmp_path):
    private = lms.as_folder({"solution.ipynb": NOTEBOOK}, tmp_path / "private")
    download = lms.as_folder({"a.ipynb": NOTEBOOK}, tmp_path / "download")
    try:
        (download / "b.ipynb").symlink_to(private / "solution.ipynb")
    except OSError:
        pytest.skip("this account cannot make links")
    (download / "c").symlink_to(private)
    _, *links = read_download(download)
    assert [(s.content, "is a link" in s.review[0]) for s in links] == [(b"", True)] * 2


def test_a_download_that_cannot_be_read(tmp_path):
    (tmp_path / "empty").mkdir()
    (tmp_path / "cut.zip").write_bytes(lms.zipped({"a.ipynb": NOTEBOOK})[:60])
    for name, message in [("empty", "no files"), ("cut.zip", "damaged"), ("x", "does not exist")]:
        with pytest.raises(ValueError, match=f"{name} .*{message}"):
            read_download(tmp_path / name)


def test_memory_does_not_grow_with_the_class(tmp_path):
    path = lms.as_zip({f"{n}.ipynb": b" " * 200_000 for n in range(100)}, tmp_path / "a.zip")
    tracemalloc.start()
    try:
        assert len(read_download(path)) == 100
        assert tracemalloc.get_traced_memory()[1] < 2_000_000
    finally:
        tracemalloc.stop()
