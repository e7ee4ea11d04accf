"""Find a student's written answers, wherever in the notebook they typed them."""

import base64
import hashlib
import re
from collections.abc import Mapping, Sequence
from urllib.parse import unquote

from nbformat import NotebookNode

PLACEHOLDER = "*Double-click here, and write your answer.*"
ELSEWHERE = "(Nothing is under the question. This text is elsewhere in the notebook.)"
# No SVG, which can hold a script.
PICTURE = re.compile(r"data:image/(png|jpeg|gif|webp);base64,([A-Za-z0-9+/]+)=*")


def answer_id(question_id: str) -> str:
    return f"answer-{question_id}"


def written_answers(
    cells: Sequence[NotebookNode], handout: Mapping[str, list[str]], questions: Mapping[str, str]
) -> dict[str, str]:
    """The answer to each question, which is "" only if the student added no text at all.

    handout: the texts that each cell was handed out with, by id. questions: their ids, by name.
    """
    question_of = {
        cell_id: name for name, own in questions.items() for cell_id in (own, answer_id(own))
    }
    # Some editors drop or replace ids.
    by_text = {text.strip(): key for key in handout for text in handout[key] if text != PLACEHOLDER}
    found: dict[str | None, list[str]] = {name: [] for name in [None, *questions]}
    current = None
    for cell in cells:
        known = cell.id if cell.id in handout else by_text.get(cell.source.strip())
        if known:
            current = question_of.get(known)
        given = next((text for text in handout.get(known or "", []) if text in cell.source), "")
        added = cell.source.replace(given, "").replace(PLACEHOLDER, "")
        if added.strip() and (current or cell.cell_type != "code"):
            found[current].append(_with_attachments(added.strip(), cell))
    # An answer may be far from its question, or typed under another one.
    everything = [text for texts in found.values() for text in texts]
    elsewhere = [ELSEWHERE, *everything] if everything else []
    return {name: "\n\n".join(found[name] or elsewhere) for name in questions}


def take_out_pictures(answers: Mapping[str, str]) -> tuple[dict[str, str], dict[str, bytes]]:
    """The answers with a file's name in place of each pasted picture, and those files."""
    files = {}

    def as_file(picture: re.Match[str]) -> str:
        digits = picture[2][:-1] if len(picture[2]) % 4 == 1 else picture[2]  # it may be cut short
        content = base64.b64decode(f"{digits}==")
        name = f"pictures/{hashlib.sha256(content).hexdigest()[:16]}.{picture[1]}"
        files[name] = content
        return name

    return {name: PICTURE.sub(as_file, text) for name, text in answers.items()}, files


def _with_attachments(text: str, cell: NotebookNode) -> str:
    """JupyterLab attaches a pasted picture to the cell. Put it in the text, as Colab does."""
    unused = dict(cell.get("attachments", {}))

    def as_address(link: re.Match[str]) -> str:
        for kind, data in unused.pop(unquote(link[1].strip()), {}).items():
            if PICTURE.fullmatch(address := f"data:{kind};base64,{''.join(str(data).split())}"):
                return address
        return link[0]

    return re.sub(r"""attachment:([^)"'\n]+)""", as_address, text)
