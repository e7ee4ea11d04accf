"""The course's notebooks, and a user's own folder of copies."""

import os
from collections.abc import Callable, Iterator
from pathlib import Path

from nbformat import NotebookNode

from lecturekit.support.files import write_whole

from .notebook_file import as_bytes, read_notebook
from .origin import Origin

_PACKAGE = Path(__file__).parents[1]
# A wheel carries the notebooks inside the package; a clone keeps them beside it.
_IN_WHEEL = (_PACKAGE / "notebooks").is_dir()
COURSE = (_PACKAGE if _IN_WHEEL else _PACKAGE.parent) / "notebooks"
RELEASED = (_PACKAGE if _IN_WHEEL else _PACKAGE.parent / "tests") / "released"
DEFAULT_FOLDER = Path("my-lectures")
SYLLABUS = "course.toml"


def default_folder() -> Path:
    """Where the user's notebooks are, unless they say otherwise."""
    return Path() if Path(SYLLABUS).exists() else DEFAULT_FOLDER


def course_files() -> list[Path]:
    """The notebooks and their pictures, relative to `COURSE`, without hidden files."""
    names = (path.relative_to(COURSE) for path in COURSE.rglob("*") if path.is_file())
    return sorted(n for n in names if not any(part.startswith((".", "__")) for part in n.parts))


def copy_course(folder: Path) -> list[Path]:
    """Add to `folder` the course files that it lacks, and return their names."""
    return add_files(folder, _as_copy)


def add_files(folder: Path, content: Callable[[Path], bytes]) -> list[Path]:
    """The same, with each file's content given by a function of its name."""
    if folder.exists() and not folder.is_dir():
        raise ValueError(f"{folder} is a file; name a folder for the lectures")
    missing = [name for name in course_files() if not os.path.lexists(folder / name)]
    for name in missing:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        write_whole(folder / name, content(name))
    return missing


def course_content(name: Path, adapt: Callable[[NotebookNode], None]) -> bytes:
    """One of the course's files. If it is a notebook, `adapt` changes it first."""
    if name.suffix != ".ipynb":
        return (COURSE / name).read_bytes()
    notebook = read_notebook(COURSE / name)
    adapt(notebook)
    return as_bytes(notebook)


def _as_copy(name: Path) -> bytes:
    return course_content(name, lambda copy: Origin.of_lecture(COURSE / name).record_in(copy))


def course_lectures() -> list[Path]:
    return sorted(COURSE.glob("*.ipynb"))


def known_origins() -> Iterator[Origin]:
    """Each lecture as it is and as it was released, for copies with no record of their origin."""
    return map(Origin.of_lecture, [*course_lectures(), *sorted(RELEASED.glob("*/*.ipynb"))])
