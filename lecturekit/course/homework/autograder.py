"""The private zip that marks a homework, in Otter's format, which Gradescope also takes."""

import base64
import importlib.metadata
import importlib.util
import io
import json
import sys
import zipfile
from collections.abc import Mapping
from contextlib import chdir
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from tempfile import TemporaryDirectory

from .sandbox import PACKAGE

AUTOGRADER = "autograder.zip"
DESCRIPTION = "homework.json"
FORMAT = 1
# Otter's Dockerfile adds only files called requirements.* before it installs the environment.
PACKAGE_ARCHIVE = "requirements.lecturekit.zip"
SAME_VERSION = ("numpy", "scipy", "pandas", "matplotlib")
TEST = """\
from otter.test_files import test_case

from lecturekit.course.homework.kernel import require_right

OK_FORMAT = False
name = {name!r}
points = {points!r}


@test_case(name="check", hidden=True)
def test():
    require_right(name)
"""


@dataclass(frozen=True)
class Homework:
    """What `grade` needs to know. It holds nothing that students have not seen."""

    title: str
    exercises: dict[str, float]  # their points, by name
    questions: dict[str, float]
    question_ids: dict[str, str]
    handout: dict[str, str]  # each cell's text, by id
    asks_for_id: bool
    earlier: dict[str, list[str]] = field(default_factory=dict)  # other texts of those cells

    @property
    def wordings(self) -> dict[str, list[str]]:
        """Every text that each cell has had, since students may hold an old copy. Longest first."""
        texts = {key: set(old) for key, old in self.earlier.items()}
        for key, text in self.handout.items():
            texts.setdefault(key, set()).add(text)
        return {key: sorted(sorted(each), key=len, reverse=True) for key, each in texts.items()}

    @property
    def points(self) -> dict[str, float]:
        return self.exercises | self.questions

    def after(self, previous: "Homework") -> "Homework":
        """This homework, as a new version of another."""
        earlier = {
            key: others
            for key, texts in previous.wordings.items()
            if (others := [text for text in texts if text != self.handout.get(key)])
        }
        return replace(self, earlier=earlier)

    @classmethod
    def read(cls, folder: Path) -> "Homework":
        try:
            with zipfile.ZipFile(folder / AUTOGRADER) as archive:
                description = json.loads(archive.read(DESCRIPTION))
        except (OSError, zipfile.BadZipFile, KeyError, ValueError):
            raise ValueError(f"{folder} has no usable {AUTOGRADER}. Run assign first") from None
        if description.pop("format") != FORMAT:
            raise ValueError(f"{folder / AUTOGRADER} needs a later version of lecturekit")
        return cls(**description)


def require_otter() -> None:
    if sys.platform == "win32":
        raise ValueError("homework is made and marked on Linux or macOS. On Windows, use WSL")
    if not importlib.util.find_spec("otter"):
        raise ValueError('homework needs the extra "grading": pip install ".[grading]" in a clone')


def make_key(
    cells: list[str], exercises: dict[str, str], figures: list[str], files: Mapping[str, bytes]
) -> dict[str, object]:
    """The plug-in's configuration, which it takes off the disk before a submission runs."""
    encoded = {name: base64.b64encode(content).decode() for name, content in files.items()}
    return {"cells": cells, "exercises": exercises, "figures": figures, "files": encoded}


def build(homework: Homework, key: dict[str, object], public_files: Mapping[str, bytes]) -> bytes:
    """The zip's bytes, which are the same whenever the homework and the package are."""
    from otter.generate import main as generate

    config = {
        "plugins": [{"lecturekit.course.homework.plugin.Plugin": key}],
        # Otter's summary of public tests says "All test cases passed!" when there are none.
        "show_hidden": True,
        "force_public_test_summary": False,
        "print_summary": False,
        "logo": False,
    }
    requirements = [f"lecturekit @ file:///autograder/source/{PACKAGE_ARCHIVE}"]
    requirements += [f"{name}=={importlib.metadata.version(name)}" for name in SAME_VERSION]
    with TemporaryDirectory() as folder, chdir(folder):
        Path("otter_config.json").write_text(json.dumps(config))
        Path("requirements.txt").write_text("\n".join(requirements))
        generate(python_version="{}.{}".format(*sys.version_info))
        with zipfile.ZipFile(AUTOGRADER) as archive:
            members = {name: archive.read(name) for name in archive.namelist()}
    members["tests/README"] = b"One test for each exercise."  # Otter needs the folder
    for number, (name, points) in enumerate(homework.exercises.items()):
        members[f"tests/{number:03}.py"] = TEST.format(name=name, points=points).encode()
    members |= {f"files/{name}": content for name, content in public_files.items()}
    members[DESCRIPTION] = json.dumps({"format": FORMAT} | asdict(homework)).encode()
    return _zipped(members | {PACKAGE_ARCHIVE: _package_archive()})


def _package_archive() -> bytes:
    """The installed package as a source archive, since no index carries it."""
    metadata = importlib.metadata.distribution("lecturekit")
    needs = [need for need in metadata.requires or [] if "extra ==" not in need]
    project = (
        '[build-system]\nrequires = ["hatchling"]\nbuild-backend = "hatchling.build"\n'
        f'[project]\nname = "lecturekit"\nversion = "{metadata.version}"\n'
        f"dependencies = {json.dumps(needs)}\n"
    )
    files = {
        path.relative_to(PACKAGE.parent).as_posix(): path.read_bytes()
        for path in sorted(PACKAGE.rglob("*"))
        if path.is_file() and path.suffix not in (".pyc", ".ipynb")
    }
    return _zipped({"pyproject.toml": project.encode(), **files})


def _zipped(members: Mapping[str, bytes]) -> bytes:
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        for name, content in members.items():
            entry = zipfile.ZipInfo(name)  # with a fixed date
            entry.external_attr = 0o755 << 16
            archive.writestr(entry, content, zipfile.ZIP_DEFLATED)
    return file.getvalue()
