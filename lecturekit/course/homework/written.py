"""Find a student's written answers, wherever in the notebook they typed them."""

from collections.abc import Mapping, Sequence

from nbformat import NotebookNode

PLACEHOLDER = "*Double-click here, and write your answer.*"
ELSEWHERE = "(Nothing is under the question. This text is elsewhere in the notebook.)"


def answer_id(question_id: str) -> str:
    return f"answer-{question_id}"


def written_answers(
    cells: Sequence[NotebookNode], handout: Mapping[str, str], questions: Mapping[str, str]
) -> dict[str, str]:
    """The answer to each question, which is "" only if the student added no text at all for it.

    handout: the text of each cell that was handed out, by id. questions: their ids, by name.
    """
    question_of = {
        cell_id: name for name, own in questions.items() for cell_id in (own, answer_id(own))
    }
    # Some editors drop or replace ids.
    by_text = {text.strip(): key for key, text in handout.items() if text != PLACEHOLDER}
    found: dict[str | None, list[str]] = {name: [] for name in [None, *questions]}
    current = None
    for cell in cells:
        known = cell.id if cell.id in handout else by_text.get(cell.source.strip())
        if known:
            current = question_of.get(known)
        added = cell.source.replace(handout.get(known or "", ""), "").replace(PLACEHOLDER, "")
        if added.strip() and (current or cell.cell_type != "code"):
            found[current].append(added.strip())
    elsewhere = [ELSEWHERE, *found[None]] if found[None] else []
    return {name: "\n\n".join(found[name] or elsewhere) for name in questions}
