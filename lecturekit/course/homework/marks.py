"""One submission's marks: those from the exercises, and those that the instructor gave."""

from dataclasses import dataclass

from .autograder import Homework
from .by_hand import ADJUSTMENT, ByHand, Decision, Task
from .downloads import Submission
from .report import Report

NO_ANSWER = Decision(0, "There is no answer.")


@dataclass(frozen=True)
class Marks:
    submission: Submission
    report: Report
    written: dict[str, Decision | None]  # None until the instructor has marked it
    adjustments: list[Decision]
    review: list[str]  # the reasons that are not yet settled
    tasks: list[Task]

    @classmethod
    def of(
        cls,
        submission: Submission,
        report: Report,
        reasons: list[str],
        homework: Homework,
        by_hand: ByHand,
    ) -> "Marks":
        name = submission.name.strip()
        tasks = {
            item: Task.of(name, item, answer, homework.questions[item], judged=answer)
            for item, answer in report.answers.items()
            if answer
        }
        written = dict.fromkeys(report.answers, NO_ANSWER) | {
            item: by_hand.decision(task) for item, task in tasks.items()
        }
        settled = None
        if told := "; ".join(reasons):
            tasks[ADJUSTMENT] = Task.of(name, ADJUSTMENT, told, None, judged=told + report.version)
            settled = by_hand.decision(tasks[ADJUSTMENT])
        adjustments = [each for each in (settled, by_hand.own_adjustment(name)) if each]
        review = [] if settled else reasons
        return cls(submission, report, written, adjustments, review, list(tasks.values()))

    @property
    def points(self) -> dict[str, float]:
        """Of each exercise and question that has been marked."""
        marked = self.report.verdicts | self.written
        return {name: each.points for name, each in marked.items() if each}

    @property
    def total(self) -> float | None:
        """So far. None, and never 0, for a file that could not be marked and is not settled."""
        if self.report.failure and self.review:
            return None
        adjustment = sum(each.points for each in self.adjustments)
        return max(0, round(sum(self.points.values()) + adjustment, 6))

    @property
    def is_final(self) -> bool:
        return not self.review and all(self.written.values())

    @property
    def status(self) -> str:
        if self.review:
            return f"review: {'; '.join(self.review)}"
        if not self.is_final:
            return "written answers to mark"
        adjustment = sum(each.points for each in self.adjustments)
        return f"marked, and adjusted by {adjustment:+g}" if adjustment else "marked"
