"""Tell whose each file is, in a download from Canvas or Moodle or in a plain folder."""

import re
import unicodedata
from collections import Counter, defaultdict
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path

from .download_files import File, files_in

# NAME_[LATE_]USER_FILE_hw.ipynb, or NAME_PARTICIPANT_assignsubmission_file. Students choose only
# the end of these, so the shortest NAME is the true one.
CANVAS_OR_MOODLE = re.compile(
    r"(?P<name>.*?)_(?:(?P<late>LATE|late)_)?(?P<number>[1-9]\d*)_"
    r"(?:(?P<moodle>assignsubmission_)|[1-9]\d*_|(?:text|link)\.html$)"
)
CANVAS_ANONYMOUS = re.compile(r"(?P<late>LATE_)?(?P<name>anon_[^\W_]{5})_(?:\d+_|text\.|link\.)")
# What follows a student's name in a plain folder: the mark of a second copy, and the extension.
ENDING = re.compile(r"( ?\(\d+\)|-Copy\d+)?(\.ipynb)?(\.[A-Za-z]\w{0,4})?$", re.IGNORECASE)


@dataclass(frozen=True)
class Author:
    """What a file's path says of its student."""

    name: str
    system: str = ""  # "Canvas", "Moodle", or nothing for a plain folder
    number: str = ""  # Canvas's user ID or Moodle's participant number, unless Canvas hides it


@dataclass(frozen=True)
class Submission:
    """A notebook, or the first file of a student who handed in none."""

    name: str  # its path in the download, so it may hold "/"
    author: Author
    review: tuple[str, ...]  # why the instructor should look at it
    has_namesake: bool  # another student in the download has the same name
    file: File = field(compare=False, repr=False)

    @property
    def student(self) -> str:
        """The same for all the files of one student."""
        return "_".join(filter(None, [self.author.name, self.author.number]))

    @property
    def content(self) -> bytes:
        """The file, read at each use. It is empty if `review` says that it cannot be read."""
        return self.file.read()


def read_download(path: Path) -> list[Submission]:
    """At least one submission for every student in a folder or zip."""
    files = _without_wrapper(files_in(path))
    if not files:
        raise ValueError(f"{path} holds no files.")
    by_author: defaultdict[Author, list[File]] = defaultdict(list)
    late, lookalikes = set(), _lookalikes(files)
    for file in files:
        author, start, is_late = _author(file.parts, lookalikes)
        file = replace(file, parts=file.parts[start:])
        by_author[author].append(file)
        if is_late:
            late.add(file)

    namesakes = Counter(name_words(author.name) for author in by_author)
    uses: Counter[str] = Counter()
    submissions = []
    for author, own in by_author.items():
        has_namesake = namesakes[name_words(author.name)] > 1
        for file, reasons in _to_mark(own):
            name = "/".join(file.parts)
            while (count := uses[name]) > 0:  # a zip can hold one path twice
                uses[name] += 1
                name += f" ({count + 1})"
            uses[name] += 1
            review = ("late", *reasons) if file in late else tuple(reasons)
            submissions.append(Submission(name, author, review, has_namesake, file))
    return submissions


@cache
def name_words(name: str) -> tuple[str, ...]:
    """A name without its order, its case, or the punctuation that a file's name loses."""
    kept = (c for c in name if c in "-_,." or unicodedata.category(c)[0] in "LMNZ")
    text = unicodedata.normalize("NFC", "".join(kept).casefold())
    return tuple(sorted(re.findall(r"[^\s\-_,.]+", text)))


def _without_wrapper(files: list[File]) -> list[File]:
    """Drop a folder around the whole class. One that holds a single notebook is a student's."""
    while (
        sum(file.is_notebook for file in files) > 1
        and all(len(file.parts) > 1 and file.parts[0] == files[0].parts[0] for file in files)
        and not _author((files[0].parts[0], ""), set())[0].system
    ):
        files = [replace(file, parts=file.parts[1:]) for file in files]
    return files


def _lookalikes(files: list[File]) -> set[str]:
    """Starts of names, such as lab_1_2027_, that students share. Canvas gives each file its own."""
    users = defaultdict(set)
    for file in files:
        if (match := CANVAS_OR_MOODLE.match(file.parts[-1])) and not match["moodle"]:
            users[match[0]].add(_plain_name(file.parts))
    return {start for start, names in users.items() if len(names) > 1}


def _author(parts: tuple[str, ...], lookalikes: set[str]) -> tuple[Author, int, bool]:
    """Whose file it is, which part of its path says so, and whether it is late."""
    for at, part in enumerate(parts):
        if match := CANVAS_ANONYMOUS.match(part):
            return Author(match["name"], "Canvas"), at, bool(match["late"])
        match = CANVAS_OR_MOODLE.match(part)
        # Canvas makes no folders.
        is_file = at == len(parts) - 1 or part.lower().endswith((".zip", ".ipynb"))
        if match and (match["moodle"] or (is_file and match[0] not in lookalikes)):
            system = "Moodle" if match["moodle"] else "Canvas"
            return Author(match["name"], system, match["number"]), at, bool(match["late"])
    return Author(_plain_name(parts)), 0, False


def _plain_name(parts: tuple[str, ...]) -> str:
    is_folder = len(parts) > 1 and not parts[0].lower().endswith(".zip")
    return parts[0] if is_folder else ENDING.sub("", parts[0]) or parts[0]


def _to_mark(files: list[File]) -> list[tuple[File, list[str]]]:
    """Those of one student's files that become submissions, each with its reasons for review."""
    notebooks = [file for file in files if file.is_notebook]
    others = [file for file in files if not file.is_notebook]
    reasons = [f"{file.parts[-1]} {file.problem}" for file in others if file.problem][:3]
    if len(notebooks) > 1:
        reasons.append(f"one of {len(notebooks)} files from this student")
    if names := [file.parts[-1] for file in others if not file.problem]:
        listed = ", ".join(names[:3]) + (f" and {len(names) - 3} more" if names[3:] else "")
        reasons.append(f"also handed in {listed}" if notebooks else f"no notebook, only {listed}")
    return [(file, reasons) for file in notebooks or others[:1]]
