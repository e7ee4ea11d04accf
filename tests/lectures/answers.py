"""Test the checker on answers as students write them."""

import pytest

import lecturekit as lk


def each(*rows):
    """Run a test on each row: an exercise's name, an answer, and maybe words of its feedback."""
    ids = [f"{row[0]}-{number}" for number, row in enumerate(rows)]
    return pytest.mark.parametrize("row", rows, ids=ids)


def assert_accepted(name, answer):
    feedback = lk.check(name, answer)
    assert feedback.passed, feedback


def assert_refused(name, answer, words=""):
    feedback = lk.check(name, answer)
    assert feedback.status == "wrong", feedback
    # An error would more likely be a fault in the test than the shortcut that it is about.
    assert "raised" not in feedback.message, feedback
    assert words in feedback.message, feedback
