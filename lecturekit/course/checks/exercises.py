"""Check that an exercise accepts its solution, and refuses what is wrong."""

import copy
import functools
import re
import tomllib
import warnings
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from scipy.special import ndtr

from lecturekit.checker.answers import solution_code
from lecturekit.checker.checking import check
from lecturekit.checker.exercise import Exercise, Function

from ..cells import is_exercise, is_private, tags
from .findings import PROGRESS, Finding, advice, fault, in_words
from .mutants import mutants
from .running import CellRun

EQUIVALENT = "equivalent.toml"
MOST_REFUSALS, MOST_SURVIVORS_SHOWN = 1e-3, 5


def stub_findings(run: CellRun) -> Iterator[Finding]:
    """An exercise that the student has not touched must say so."""
    if not is_exercise(run.cell) or is_private([run.cell]) or "public" in tags(run.cell):
        return
    for feedback in run.feedback:
        if feedback.status not in ("not attempted", "not checked"):
            state = "is answered already" if feedback else "is marked wrong before it is touched"
            yield fault(
                f"The exercise {feedback.exercise.name} {state}. Let the stub `return ...` or, if "
                "students are meant to get this code, give the cell the tag `public`.",
                run.cell,
            )


def solution_passes(exercise: Exercise) -> Iterator[Finding]:
    PROGRESS.info("checking the solution")
    try:
        if not (feedback := check(exercise, exercise.solution)):
            yield fault(f"Its own solution is refused: {feedback.message}")
    except ValueError as error:
        cause = f" It raises {in_words(error.__cause__)}." if error.__cause__ else ""
        yield fault(f"{error}{cause}")


def solution_can_be_pasted(exercise: Exercise, names: Mapping[str, Any]) -> Iterator[Finding]:
    """`names` are those that the student's notebook has."""
    pasted = dict(names)
    try:
        exec(solution_code(exercise), pasted)
        problem = "" if (feedback := check(exercise, pasted[exercise.name])) else feedback.message
    except (OSError, TypeError):
        yield advice("lk.solution cannot show the solution's code. Write it with `def`.")
        return
    except NameError as error:
        problem = f"{in_words(error)}."
    if problem:
        yield fault(
            f"The solution fails when a student pastes it: {problem} Put the imports and helpers "
            "that it needs inside its body."
        )


def wrong_answers_are_refused(exercise: Exercise) -> Iterator[Finding]:
    if check(exercise, lambda *_: "text").status != "wrong":
        yield fault('The answer `return "text"` passes. Make its judge or measure stricter.')
    for explanation, mistake in exercise.mistakes.items():
        PROGRESS.info(f"checking the mistake {explanation!r}")
        feedback = check(exercise, mistake)
        # An error's feedback quotes the mistake's line, which may hold its explanation.
        said = feedback.message.partition(" The line was: ")[0]
        if feedback.passed:
            yield fault(f"The mistake {explanation!r} passes. Add a case on which it is wrong.")
        elif feedback.status != "wrong" or explanation not in said:
            yield fault(
                f"The mistake {explanation!r} is not named. Mend its function. It gets: {said}"
            )
        elif "Each of these mistakes" in feedback.message:
            yield advice(f"No case tells the mistake {explanation!r} from another. Add one.")


def chance_seldom_fails_the_solution(exercise: Exercise) -> Iterator[Finding]:
    is_random = any(isinstance(value, np.random.Generator) for value in exercise.all_cases()[0])
    if exercise.measure and is_random:
        chance = chance_of_refusal(exercise, exercise.solution)
        if not chance < MOST_REFUSALS:
            yield fault(
                f"Monte Carlo error fails about {min(chance, 1):.1%} of right answers that use "
                "their random numbers in another order. Raise atol, or take more draws."
            )


def chance_of_refusal(exercise: Exercise, answer: Function, streams: int = 12) -> float:
    """For an exercise with a `measure`: the chance that Monte Carlo error fails a right answer.

    Each measured number is taken to be normal, with the mean and sd that it has over the streams.
    """
    rng, chance = np.random.default_rng(1), 0.0

    def measured(function: Function, case: Sequence[Any]) -> Any:
        assert exercise.measure
        PROGRESS.info("estimating the Monte Carlo error")
        value = exercise.measure(function(*case), *case)
        return np.concatenate(value if isinstance(value, tuple) else [value], axis=None)

    for case in exercise.all_cases():
        expected = measured(exercise.solution, copy.deepcopy(case))
        fresh = [rng if isinstance(value, np.random.Generator) else value for value in case]
        found = [measured(answer, fresh) for _ in range(streams)]
        bias, sd = np.mean(found, axis=0) - expected, np.std(found, axis=0, ddof=1) + 1e-300
        limit = exercise.atol + exercise.rtol * np.abs(expected)
        chance += np.sum(ndtr((bias - limit) / sd) + ndtr((-bias - limit) / sd))
    return chance


def equivalent_in(folder: Path) -> dict[str, list[str]]:
    """For each exercise, the labels of the mutants that are right too. ` … ` is any text."""
    if not (file := folder / EQUIVALENT).exists():
        return {}
    try:
        tables = tomllib.loads(file.read_text(encoding="utf-8-sig"))
        return {
            name: [label for labels in reasons.values() for label in list.copy(labels)]
            for name, reasons in tables.items()
        }
    except (ValueError, AttributeError, TypeError) as error:
        form = '[exercise], then "the reason" = ["label", …]'
        raise ValueError(f"{file} must have the form {form}: {error}") from None


def mutants_are_refused(exercise: Exercise, equivalent: Sequence[str]) -> Iterator[Finding]:
    """Only advice, since no program can tell whether a mutant that passes is wrong."""
    try:
        changed = mutants(exercise)
    except (OSError, TypeError):
        return  # it has no code to change
    # An exercise for each case, so that a mutant stops at its first failure.
    rules = {key: getattr(exercise, key) for key in ("measure", "rtol", "atol", "judge")}
    parts = [
        Exercise(solution=_once(exercise.solution), cases=[case], **rules)
        for case in exercise.all_cases()
    ]

    def passes(label: str) -> bool:
        PROGRESS.info(f"checking the solution with the change {label!r}")
        with warnings.catch_warnings(action="ignore"):
            return all(check(part, changed[label]).passed for part in parts)

    if not all(check(part, exercise.solution) for part in parts):
        yield fault("The solution fails when a case is run alone. Let it keep no state.")
    listed = {pattern: [x for x in changed if _matches(pattern, x)] for pattern in equivalent}
    unlisted = [label for label in changed if not any(label in x for x in listed.values())]
    if survivors := list(filter(passes, unlisted)):
        lines = "".join(f"\n  {label}" for label in survivors[:MOST_SURVIVORS_SHOWN])
        yield advice(
            f"The solution still passes after {len(survivors)} of {len(changed)} small changes. "
            f"Add a case that refuses each wrong one, and list the right ones in {EQUIVALENT}:"
            + lines
        )
    for pattern, labels in listed.items():
        if not any(map(passes, labels)):
            yield advice(f"No change that passes has the label {pattern!r}. Drop it from the list.")


def _matches(pattern: str, label: str) -> bool:
    return bool(re.fullmatch(".*".join(map(re.escape, re.split(" ?… ?", pattern))), label))


def _once(function: Function) -> Function:
    """For speed, where every call is known to have the same arguments."""
    results: list[Any] = []

    @functools.wraps(function)
    def remembering(*arguments: Any) -> Any:
        if not results:
            results.append(function(*arguments))
        return results[0]

    return remembering
