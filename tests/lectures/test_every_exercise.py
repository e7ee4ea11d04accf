"""Each solution passes, and each known mistake gets its own message."""

import numpy as np
import pytest

import lecturekit as lk
from lecturekit.course.checks import exercises as checks
from lecturekit.lectures.by_name import all_exercises

EXERCISES = all_exercises()
pytestmark = pytest.mark.parametrize("exercise", EXERCISES.values(), ids=EXERCISES)


def test_the_solution_passes_as_a_student_would_paste_it(exercise):
    assert list(checks.solution_can_be_pasted(exercise, {"np": np, "lk": lk})) == []


def test_it_has_hints_and_known_mistakes(exercise):
    assert len(exercise.mistakes) >= 2
    assert exercise.hints[0] in repr(lk.hint(exercise.name))
    assert lk.check(exercise.name, lambda *_: ...).status == "not attempted"


def test_each_mistake_is_named(exercise):
    assert list(checks.wrong_answers_are_refused(exercise)) == []


def test_monte_carlo_error_seldom_fails_the_solution(exercise):
    assert list(checks.chance_seldom_fails_the_solution(exercise)) == []
