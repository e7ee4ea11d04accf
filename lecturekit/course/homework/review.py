"""The reasons for which the instructor must look at a submission before its mark counts."""

from collections import defaultdict
from collections.abc import Mapping

from lecturekit.checker.own_data import plain_id

from .autograder import Homework
from .downloads import Submission
from .gradebook import Gradebook
from .report import Report


def reasons_for_review(
    reports: Mapping[Submission, Report], homework: Homework, gradebook: Gradebook | None
) -> dict[Submission, list[str]]:
    about_ids = _about_ids(reports, gradebook) if homework.asks_for_id else {}
    reasons = {}
    for submission, report in reports.items():
        found = [*submission.review, *(gradebook.review(submission) if gradebook else ())]
        found += [*_about_run(report), *about_ids.get(submission, [])]
        reasons[submission] = list(dict.fromkeys(found))
    return reasons


def _about_run(report: Report) -> list[str]:
    verdicts = report.verdicts.values()
    if report.failure:
        return [report.failure]
    if verdicts and (report.is_untouched or not any(each.is_attempted for each in verdicts)):
        return ["no exercise is attempted: it may be unsaved, or the wrong notebook"]
    return list(report.doubts)


def _about_ids(
    reports: Mapping[Submission, Report], gradebook: Gradebook | None
) -> dict[Submission, list[str]]:
    """Whoever types a classmate's ID gets that classmate's data, and could copy the answers."""
    typed = {each: report.student_id for each, report in reports.items() if not report.failure}
    users = defaultdict(set)
    for submission, student_id in typed.items():
        users[student_id].add(submission.student)
    known = {each: {*map(plain_id, gradebook.ids(each))} for each in typed} if gradebook else {}
    is_own = {each: typed[each] in ids for each, ids in known.items() if ids}
    # The class may have been asked for an ID of a kind that the gradebook does not list.
    if sum(is_own.values()) <= len(is_own) / 2:
        is_own = {}
    reasons = {}
    for submission, student_id in typed.items():
        if not student_id:
            reasons[submission] = ["no ID is typed"]
        elif submission in is_own:
            wrong = [f"the ID {student_id!r} is not this student's in the gradebook"]
            reasons[submission] = wrong * (not is_own[submission])
        elif len(users[student_id]) > 1:
            reasons[submission] = [f"another student also typed the ID {student_id!r}"]
    return reasons
