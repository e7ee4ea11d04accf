"""Hidden cases decide the verdict, but appear neither in feedback nor in a recorded exercise."""

import base64
import zlib

import numpy as np
import pytest

import lecturekit as lk
from lecturekit.checker.recorded import record
from lecturekit.lectures.by_name import all_exercises

SECRET = np.array([731.0, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0])
EXERCISE = lk.Exercise(
    solution=np.cumsum,
    cases=[np.array([1.0, 2.0])],
    hidden_cases=lambda: [SECRET],
    hints=["Add."],
    mistakes={"Only pairs are added.": lambda x: x + np.r_[0, x[:-1]], "Reversed.": np.flip},
)


def recorded(exercise):
    return lk.RecordedExercise(record(exercise, "answer", "mine", set()))


def on_long_inputs(wrong):
    return lambda x: wrong(x) if len(x) > 2 else np.cumsum(x)


@pytest.mark.parametrize(
    ("wrong", "words"),
    [
        (lambda x: x + np.r_[0, x[:-1]], "Only pairs are added."),
        (lambda x: np.cumsum(x) + 1, "differs"),
        (lambda x: x[:2], "wrong type or shape"),
        (lambda x: int(f"x{x}"), "raised ValueError."),
        (lambda x: np.cumsum(x, out=x), "changed its input"),
        (lambda x: x * np.nan, "NaN"),
    ],
)
def test_feedback_names_the_fault_without_the_case(wrong, words):
    feedback = lk.check(EXERCISE, on_long_inputs(wrong))
    assert feedback.status == "wrong"
    assert words in feedback.message
    assert not any(sign in repr(feedback) for sign in ("73", "(7,)", "expected"))


def test_a_judge_and_printing_reveal_nothing_either(capsys):
    exercise = lk.Exercise(
        solution=np.sum,
        cases=[],
        hidden_cases=[SECRET],
        mistakes={"Too small.": np.min},
        judge=lambda result, x: None if result == x.sum() else f"Too small. It is {x.sum()}.",
    )
    feedback = lk.check(exercise, lambda x: print(x) or 1)
    assert (feedback.message, feedback.mistakes) == (
        "It fails on a hidden case. Too small.",
        ("Too small.",),
    )
    assert capsys.readouterr().out == ""


def test_a_record_holds_neither_the_hidden_case_nor_the_solution():
    content = zlib.decompress(base64.b64decode(record(EXERCISE, "answer", "mine", set())))
    assert not any(sign in content for sign in (SECRET[0].tobytes(), b"cumsum", b"Only pairs"))
    exercise = recorded(EXERCISE)
    assert lk.check(exercise, on_long_inputs(np.flip)).status == "right so far"
    assert lk.check(exercise, np.flip).mistakes == ("Reversed.",)
    assert "lk.hint(mine)" in lk.check(exercise, lambda x: ...).message
    assert "lk.solution" not in repr(lk.hint(exercise))
    assert "not in your copy" in repr(lk.solution(exercise))


@pytest.mark.parametrize("name", ["chance_of_cell", "responsibility"])
def test_a_recorded_exercise_says_what_the_original_says(name):
    exercise = all_exercises()[name]
    assert lk.check(recorded(exercise), exercise.solution).status == "correct"
    for mistake in exercise.mistakes.values():
        assert repr(lk.check(recorded(exercise), mistake)) == repr(lk.check(exercise, mistake))


@pytest.mark.parametrize(
    ("case", "words"),
    [(lambda: 1, "students would need"), (np.random.default_rng(0).random(10**6), "over 2 MB")],
)
def test_what_cannot_be_recorded_is_refused(case, words):
    with pytest.raises(ValueError, match=words):
        recorded(lk.Exercise(solution=lambda _: 1, cases=[case]))


def test_a_students_generator_depends_on_the_id_alone(capsys):
    draws = [
        lk.student_rng(each).random() for each in ("S123", " s123\n", "ｓ123", 123, "123", "s124")
    ]
    assert draws[0] == draws[1] == draws[2] != draws[3] == draws[4] != draws[5] != draws[0]
    assert capsys.readouterr().out == ""
    lk.student_rng(" ")
    assert "Your ID is blank" in capsys.readouterr().out


def test_a_dict_of_blanks_is_not_attempted():
    exercise = lk.Exercise(solution=lambda x: {"a": x, "b": -x}, cases=[], hidden_cases=[1])
    assert lk.check(exercise, lambda x: {"a": ..., "b": ...}).status == "not attempted"
