"""A notebook's links to local files, and what becomes of them on the site."""

import base64
import mimetypes
import os
import posixpath
import re
import stat
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import quote, unquote

from bs4 import BeautifulSoup, Tag
from nbconvert.filters import markdown2html_mistune
from nbformat import NotebookNode

FOLDER = "files"
LARGEST_COPY = 100_000_000  # GitHub takes no larger file
ATTRIBUTES = ("href", "src", "data", "poster")
# Another host, or data. A single letter before the colon is a Windows drive.
ELSEWHERE = r"(?i)//|(?!file:)[a-z][a-z0-9+.-]+:"
# Markdown leaves `[scan](my scan.csv)` as text.
WITH_SPACE = r"\]\(([^()\n:]+ [^()\n:]*\.[A-Za-z]\w*)\)"
MISSING = "there is no such file"


def dead_links(cell: NotebookNode, folder: Path) -> dict[str, str]:
    """What a Markdown cell's links lead to in vain from `folder`, and why."""
    html = BeautifulSoup(markdown2html_mistune(cell.source), "html.parser")
    names = (name for _, _, name, _ in _local_links(html))
    advice = f"{MISSING}. Correct the name, or add the file"
    return {n: advice for n in names if _kind(folder / n) is None} | _unparsed_links(html)


class Links:
    """Makes the links of one notebook work on the site.

    `files` has what must be copied there, and `refused` what is not linked, with the reason.
    """

    def __init__(self, folder: Path, notebooks: list[Path], solutions: bool) -> None:
        self.files: dict[str, bytes] = {}
        self.refused: dict[str, str] = {}
        self._folder, self._solutions = folder.resolve(), solutions
        pages = {path.name: f"{path.stem}.html" for path in notebooks}
        self._pages = pages | {page: page for page in ["index.html", *pages.values()]}

    def rewrite(self, text: str) -> str:
        """The HTML with its pictures inside it. Of a link that is refused, the text remains."""
        html = BeautifulSoup(text, "html.parser")
        self.refused |= _unparsed_links(html)
        links = list(_local_links(html))
        for tag, attribute, name, ending in links:
            if name in self._pages:
                tag[attribute] = quote(self._pages[name]) + ending
            elif reason := _refusal(name, self._folder, self._solutions):
                self.refused[name] = reason
                del tag[attribute]
                if tag.name == "a":
                    tag.name = "span"
            elif tag.name == "img":
                encoded = base64.b64encode((self._folder / name).read_bytes()).decode()
                tag[attribute] = f"data:{mimetypes.guess_type(name)[0]};base64,{encoded}"
            else:
                self.files[f"{FOLDER}/{name}"] = (self._folder / name).read_bytes()
                tag[attribute] = quote(f"{FOLDER}/{name}") + ending
        return str(html) if links else text


def files_in(html: str) -> set[str]:
    """The names of the copied files that a page links to."""
    found = re.findall(rf' (?:{"|".join(ATTRIBUTES)})="({FOLDER}/[^"#?]*)', html)
    return set(map(unquote, found))


def _refusal(name: str, folder: Path, solutions: bool) -> str:
    """Why the file is not copied from `folder`, which is resolved, or "" if it is."""
    file = Path(os.path.realpath(folder / name))
    is_relative = not re.match(r"(?i)/|\.\./|file:|[a-z]:", name)
    if not (is_relative and file.is_relative_to(folder)):
        return "outside the notebook's folder"
    if file.suffix.lower() == ".ipynb":
        return "not among the site's notebooks"
    if (kind := _kind(file)) != stat.S_IFREG:
        return "a folder cannot be copied" if kind == stat.S_IFDIR else MISSING
    if any(part.startswith(".") for part in file.relative_to(folder).parts):
        return "hidden files are not copied"
    if file.stat().st_size > LARGEST_COPY:
        return f"files larger than {LARGEST_COPY // 10**6} MB are not copied"
    if file.suffix == ".py" and not solutions and b"Exercise(" in file.read_bytes():
        return "a module with solutions is copied only under --solutions"
    return ""


def _kind(path: Path) -> int | None:
    try:
        return stat.S_IFMT(path.stat().st_mode)
    except OSError:  # also for a name that no file could have
        return None


def _local_links(html: BeautifulSoup) -> Iterator[tuple[Tag, str, str, str]]:
    """Each link's element and attribute, the file's name, and any `?query` or `#fragment`."""
    for attribute in ATTRIBUTES:
        for tag in html.select(f"[{attribute}]"):
            address = str(tag[attribute]).strip()
            path = re.split(r"[?#]", address)[0]
            if path and not re.match(ELSEWHERE, path):
                name = posixpath.normpath(unquote(path).replace("\\", "/").replace("\0", ""))
                yield tag, attribute, name, address[len(path) :]


def _unparsed_links(html: BeautifulSoup) -> dict[str, str]:
    texts = (text for text in html.strings if not text.find_parent(["code", "pre", "script"]))
    names = (name for text in texts for name in re.findall(WITH_SPACE, text))
    return dict.fromkeys(names, "in a Markdown link, write %20 for each space")


def linked_files(cells: list[NotebookNode], folder: Path, *, private: bool) -> dict[str, bytes]:
    """What these cells link to, apart from notebooks. A link that the site refuses is an error."""
    folder, files = folder.resolve(), {}
    for cell in (cell for cell in cells if cell.cell_type == "markdown"):
        html = BeautifulSoup(markdown2html_mistune(cell.source), "html.parser")
        names = [name for _, _, name, _ in _local_links(html) if not name.endswith(".ipynb")]
        refused = {name: _refusal(name, folder, private) for name in names} | _unparsed_links(html)
        for name, reason in refused.items():
            if reason:
                raise ValueError(f"the link to {name} cannot be followed: {reason}")
            files[name] = (folder / name).read_bytes()
    return files
