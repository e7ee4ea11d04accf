"""Write a folder of generated files, without harming any file that someone else made or edited."""

import hashlib
import json
import os
from collections.abc import Iterable, Mapping
from pathlib import Path

from lecturekit.support.files import write_whole

RECORD = ".lecturekit-export.json"


def own_files(folder: Path, needed: Iterable[str], command: str = "export") -> dict[str, bytes]:
    """The files that are as `write_files` left them. Refuse if another has a `needed` name."""
    if folder.exists() and not folder.is_dir():
        raise ValueError(f"{folder} is a file; name a folder")
    root = folder.resolve()
    ours = {
        name: content
        for name, digest in _record(folder, command).items()
        if (path := folder / name).is_file()
        and path.resolve().is_relative_to(root)
        and _digest(content := path.read_bytes()) == digest
    }
    for name in needed:
        if name not in ours and os.path.lexists(folder / name):
            raise ValueError(
                f"{folder / name} was not written by {command}, or has been edited since. "
                "Move it, or name another folder. Nothing was changed."
            )
    return ours


def write_files(folder: Path, files: Mapping[str, bytes], command: str = "export") -> None:
    """Write those `files` that have changed, and remove earlier ones that are no longer wanted."""
    ours = own_files(folder, files, command)
    for name, content in ours.items():
        if files.get(name) != content:
            (folder / name).unlink()
    folder.mkdir(parents=True, exist_ok=True)
    # The record comes first, so that an interrupted run can be repeated.
    record = {name: _digest(content) for name, content in sorted(files.items())}
    if record != _record(folder, command):
        write_whole(folder / _record_name(command), json.dumps(record, indent=1).encode())
    for name, content in files.items():
        if ours.get(name) != content:
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            write_whole(folder / name, content)


def recorded_names(folder: Path) -> set[str]:
    """The files that `export` last wrote here, whatever has become of them."""
    return set(_record(folder, "export"))


def _record(folder: Path, command: str) -> dict[str, str]:
    if not (path := folder / _record_name(command)).exists():
        return {}
    try:
        return {**json.loads(path.read_bytes())}
    except (ValueError, TypeError):
        raise ValueError(
            f"{path} is damaged, so {command} cannot tell its own files from yours. "
            "Delete that file and the files that it wrote, or name another folder."
        ) from None


def _record_name(command: str) -> str:
    """Each command has its own, so that two can share a folder."""
    return RECORD.replace("export", command)


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
