"""The course's notebooks, and a user's own folder of copies."""

from pathlib import Path

_PACKAGE = Path(__file__).parents[1]
# A wheel carries the notebooks inside the package; a clone keeps them beside it.
COURSE = (_PACKAGE if (_PACKAGE / "notebooks").is_dir() else _PACKAGE.parent) / "notebooks"
DEFAULT_FOLDER = Path("my-lectures")


def course_files() -> list[Path]:
    """The notebooks and their pictures, relative to `COURSE`, without hidden files."""
    names = (path.relative_to(COURSE) for path in COURSE.rglob("*") if path.is_file())
    return sorted(n for n in names if not any(part.startswith((".", "__")) for part in n.parts))


def copy_course(folder: Path) -> list[Path]:
    """Add to `folder` the course files that it lacks, and return their names."""
    if folder.exists() and not folder.is_dir():
        raise ValueError(f"{folder} is a file; name a folder for the lectures")
    added = []
    for name in course_files():
        content = (COURSE / name).read_bytes()
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        try:
            with (folder / name).open("xb") as file:
                file.write(content)
        except FileExistsError:
            continue
        added.append(name)
    return added


def lectures(folder: Path) -> list[Path]:
    """The numbered notebooks in order: the copy in `folder` if there is one, else the course's."""
    found = {p.name: p for place in (COURSE, folder) for p in place.glob("[0-9][0-9]_*.ipynb")}
    return [found[name] for name in sorted(found)]


def find_lecture(wanted: str, folder: Path) -> str:
    """The file name of the lecture with this number or file name."""
    names = [path.name for path in lectures(folder)]
    # The course's own name comes before "03_gaussian_mixtures-Copy1.ipynb".
    for name in sorted(names, key=lambda name: not (COURSE / name).exists()):
        if wanted == name or wanted.zfill(2) == name[:2]:
            return name
    raise ValueError(f"there is no lecture {wanted!r}; the lectures are {', '.join(names)}")
