"""Check a student's function, and say which mistake it makes."""

from collections.abc import Sequence

import numpy as np

from lecturekit.checker.calling import call, describe
from lecturekit.checker.clues import clue
from lecturekit.checker.exercise import Case, Exercise, Function
from lecturekit.checker.feedback import Feedback
from lecturekit.checker.limits import LimitReached
from lecturekit.checker.trial import Trial, agree, attempt, measured, numbers, run, shape_problem
from lecturekit.support.summary import brief

SECONDS_PER_CASE = 8.0
UNKNOWN = "The result differs, and not by a mistake that I know."
HIDDEN = "It fails on a hidden case."
NOT_FINITE = "Your result has NaN or infinity. Look for 0/0, log 0, or exp of a large number."
UNREPEATABLE = (
    "Your function gives different results for the same input. Take random numbers only from its "
    "arguments, not from np.random or a new generator, and keep nothing from an earlier call."
)


def check(exercise: Exercise, answer: Function, called: str = "exercise") -> Feedback:
    """Try `answer` on every case. `called` is how the student refers to the exercise in code."""
    if not callable(answer):
        example = f"lk.check({called}, {exercise.name})"
        return Feedback(exercise, "wrong", f"Pass the function itself, as in {example}.")
    visible = exercise.cases()
    cases = visible + exercise.hidden_cases()
    yours: list[Trial] = []
    rights: list[Trial] = []
    for case in cases:
        shown = len(yours) < len(visible)
        your = attempt(exercise, answer, case, SECONDS_PER_CASE)
        if not yours:
            print(your.printed * shown, end="")  # once is enough to debug with
            if missing := _what_is_missing(exercise, your, called):
                return Feedback(exercise, "not attempted", missing)
        right = _reference(exercise, case)
        your = measured(exercise, your, case, like=right.result)
        if isinstance(your.error, LimitReached):
            example = _example(exercise, case, your, right) * shown
            return Feedback(exercise, "wrong", your.fault, example, stopped=True)
        yours.append(your)
        rights.append(right)

    for number, (case, your, right) in enumerate(zip(cases, yours, rights, strict=True)):
        if not (complaint := _complaint(exercise, case, your, right)):
            continue
        if exercise.judge:
            mistakes = tuple(text for text in exercise.mistakes if text in complaint)
        else:
            changed_input = your.fault and not your.error
            mistakes = () if changed_input else _known_mistakes(exercise, cases, yours)
        if complaint == UNKNOWN and not mistakes and _varies(exercise, answer, case, your):
            complaint = UNREPEATABLE
        if number >= len(visible):
            told = _explain(mistakes) or _without_the_case(complaint, your, right, answer)
            return Feedback(exercise, "wrong", f"{HIDDEN} {told}", mistakes=mistakes)
        if mistakes and not exercise.judge:
            complaint = _explain(mistakes)
        if complaint == UNKNOWN:
            hint = f" Try lk.hint({called})." * bool(exercise.hints)
            seen = slice(len(visible))
            complaint = (clue(exercise, visible, yours[seen], rights[seen]) or UNKNOWN) + hint
        example = _example(exercise, case, your, right)
        return Feedback(exercise, "wrong", complaint, example, mistakes=mistakes)
    inputs = {1: "", 2: " on both inputs"}.get(len(cases), f" on all {len(cases)} inputs")
    return Feedback(exercise, *exercise.verdict_if_right(inputs, called))


def _reference(exercise: Exercise, case: Case) -> Trial:
    """The solution's result. If there is none, the fault is the author's, not the student's."""
    right = run(exercise, exercise.solution, case)
    if right.error or right.value is None:
        cause = f"raises {right.error!r}" if right.error else "or its measure gives no result"
        raise ValueError(
            f"The exercise {exercise.name} is faulty: its own solution {cause} "
            f"for the case {brief(case):.200}. A case is a tuple of arguments."
        ) from right.error
    return right


def _what_is_missing(exercise: Exercise, trial: Trial, called: str) -> str:
    """What to write first, if the answer is still blank."""
    result = list(trial.result.values()) if isinstance(trial.result, dict) else trial.result
    parts = result if isinstance(result, tuple | list) else [result]
    if isinstance(trial.error, NotImplementedError) or {type(p) for p in parts} == {type(...)}:
        helps = f" lk.hint({called}) helps." * bool(exercise.hints)
        blank = "the line with NotImplementedError" if trial.error else "each ..."
        return f"Replace {blank} with your code.{helps}"
    if trial.result is None and not trial.error:
        return "Your function returns nothing. Is `return` missing?"
    return ""


def _complaint(exercise: Exercise, case: Case, your: Trial, right: Trial) -> str:
    """What is wrong on one case, without reference to the known mistakes."""
    if not (your.fault or exercise.judge) and agree(exercise, your, right):
        return ""
    if problem := your.fault or shape_problem(your.result, right.result):
        return problem
    if exercise.judge:
        verdict = call(exercise.judge, (your.result, *case), None)
        if verdict.error:
            return f"Your result could not be used: {verdict.error}"
        return verdict.result or ""
    if _count_not_finite(your) > _count_not_finite(right):
        return NOT_FINITE
    return UNKNOWN


def _without_the_case(complaint: str, your: Trial, right: Trial, answer: Function) -> str:
    """A complaint about a hidden case. An error's text, a shape or a judge could reveal it."""
    if your.error:
        return describe(your.error, answer, quote=False)
    if your.fault or complaint in (NOT_FINITE, UNREPEATABLE):
        return complaint
    if shape_problem(your.result, right.result):
        return "Your result has the wrong type or shape."
    return UNKNOWN


def _count_not_finite(trial: Trial) -> int:
    return sum(int((~np.isfinite(part)).sum()) for part in numbers(trial.result) or [])


def _known_mistakes(
    exercise: Exercise, cases: Sequence[Case], yours: list[Trial]
) -> tuple[str, ...]:
    """The mistakes that explain the student's result on every case."""
    # Too many different faults end in an error or in NaN for that to single out a cause.
    if all(your.error or _is_all_nan(your) for your in yours):
        return ()
    return tuple(
        explanation
        for explanation, mistake in exercise.mistakes.items()
        if all(
            agree(exercise, your, run(exercise, mistake, case, like=your.result))
            for your, case in zip(yours, cases, strict=True)
        )
    )


def _explain(mistakes: Sequence[str]) -> str:
    if len(mistakes) > 1:
        listed = " ".join(f"({number}) {text}" for number, text in enumerate(mistakes, start=1))
        return f"Each of these mistakes gives your result, so check for each. {listed}"
    return "".join(mistakes)


def _varies(exercise: Exercise, answer: Function, case: Case, first: Trial) -> bool:
    again = run(exercise, answer, case, like=first.result, seconds=SECONDS_PER_CASE)
    return not again.error and not agree(exercise, again, first)


def _is_all_nan(trial: Trial) -> bool:
    parts = numbers(trial.value)
    return parts is not None and all(np.isnan(part).all() for part in parts)


def _example(exercise: Exercise, case: Case, your: Trial, right: Trial) -> str:
    given = [
        f"{name}={getattr(value, '__name__', None) or brief(value)}"
        for name, value in zip(exercise.parameters, case, strict=False)
        if not isinstance(value, np.random.Generator)
    ]
    lines = [f"For {', '.join(given)}"] if given else []
    if not (your.fault or exercise.judge or your.value is None):
        # Show enough digits for a small difference to be seen.
        digits = 4 if brief(your.value) != brief(right.value) else 8
        lines += [f"{exercise.measured}:"] * bool(exercise.measured)
        lines += [
            f"yours:    {brief(your.value, digits)}",
            f"expected: {brief(right.value, digits)}",
        ]
    return "\n".join(lines)
