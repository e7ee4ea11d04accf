"""List the files in a folder or a zip, and in the zips inside it, without extracting any."""

import io
import os
import re
import unicodedata
import zlib
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile, ZipInfo

MOST_BYTES = 50_000_000
MOST_FILES_IN_A_ZIP = 1000  # of a zip inside the download
MOST_NESTED_ZIPS = 2  # the download, and a student's zip in it
LITTER = re.compile(
    r"__MACOSX|\.DS_Store|\.ipynb_checkpoints|\._.*|Thumbs\.db|desktop\.ini|__pycache__|\.git"
)
NOTEBOOK_START = re.compile(rb'\W*\{\s*"(cells|metadata|nbformat|nbformat_minor)"')
ZIP_ERRORS = (BadZipFile, zlib.error, EOFError, NotImplementedError, ValueError, OSError)


class Unreadable(ValueError):
    """Why a file is not read, in words that follow its name."""


@dataclass(frozen=True)
class File:
    """Where a file is. It holds none of the file's bytes."""

    parts: tuple[str, ...]  # its path in the download, through any zips
    on_disk: Path
    members: tuple[ZipInfo, ...] = field(default=(), repr=False)  # the way in from `on_disk`
    is_notebook: bool = False  # judged by its name or its first bytes
    problem: str = ""

    def read(self) -> bytes:
        if self.problem:
            return b""
        if not self.members:
            return _from_disk(self.on_disk)
        source: Path | io.BytesIO = self.on_disk
        for member in self.members:
            with _opened_zip(source) as archive:
                content = _from_zip(archive, member)
            source = io.BytesIO(content)
        return content


def files_in(download: Path) -> list[File]:
    """Every file of a folder or zip, in order of path. Each is read once, to check it."""
    download = download.expanduser().resolve()
    if not download.exists():
        raise ValueError(f"{download} does not exist.")
    if download.is_dir():
        files = [file for path in download.iterdir() for file in _on_disk(path, ())]
    elif download.suffix.lower() == ".ipynb":
        files = list(_on_disk(download, ()))
    else:
        try:
            with _opened_zip(download) as archive:
                files = list(_in_zip(archive, File((), download)))
        except Unreadable as error:
            raise ValueError(f"{download} {error}. Download it again, or give a folder.") from None
    return sorted(files, key=lambda file: file.parts)


def _on_disk(path: Path, folder: tuple[str, ...]) -> Iterator[File]:
    if LITTER.fullmatch(path.name):
        return
    file = File((*folder, _tidy(os.fsencode(path.name).decode(errors="replace"))), path)
    try:
        if path.is_dir() and not path.is_symlink():
            for child in list(path.iterdir()):
                yield from _on_disk(child, file.parts)
        else:
            yield from _examined(file, _from_disk(path))
    except Unreadable as error:
        yield replace(file, problem=str(error))
    except OSError as error:
        yield replace(file, problem=f"cannot be read ({error.strerror})")


def _in_zip(archive: ZipFile, outer: File) -> Iterator[File]:
    for member in archive.infolist():
        path = _path_of(member)
        parts = [part for part in path.split("/") if part not in ("", ".", "..")]
        if not parts or path.endswith("/") or any(map(LITTER.fullmatch, parts)):
            continue
        file = File((*outer.parts, *parts), outer.on_disk, (*outer.members, member))
        try:
            yield from _examined(file, _from_zip(archive, member))
        except Unreadable as error:
            yield replace(file, problem=str(error))


def _examined(file: File, content: bytes) -> list[File]:
    """The file, or the files in it if it is a zip."""
    name = file.parts[-1].lower()
    start = content[:200].replace(b"\0", b"")  # UTF-16 has a zero beside each letter
    is_zip = content.startswith(b"PK\x03\x04") and name.endswith((".zip", ".ipynb"))
    if is_zip and len(file.members) < MOST_NESTED_ZIPS:
        with _opened_zip(io.BytesIO(content)) as archive:
            members = archive.infolist()
            if len(members) > MOST_FILES_IN_A_ZIP:
                raise Unreadable(f"holds more than the limit of {MOST_FILES_IN_A_ZIP:,} files")
            _require_small(sum(member.file_size for member in members))
            return list(_in_zip(archive, file)) or [file]
    return [replace(file, is_notebook=name.endswith(".ipynb") or bool(NOTEBOOK_START.match(start)))]


def _from_disk(path: Path) -> bytes:
    if path.is_symlink() or not path.is_file():
        raise Unreadable("is a link or a special file, so it is not read")
    _require_small(path.stat().st_size)
    return path.read_bytes()


def _opened_zip(source: Path | io.BytesIO) -> ZipFile:
    try:
        return ZipFile(source)
    except (BadZipFile, NotImplementedError, ValueError):
        raise Unreadable("is not a zip, or is damaged") from None


def _from_zip(archive: ZipFile, member: ZipInfo) -> bytes:
    _require_small(member.file_size)
    if member.flag_bits & 0x1:
        raise Unreadable("is encrypted with a password")
    # zipfile bounds the memory of no other method, if the stated size is false.
    if member.compress_type not in (ZIP_STORED, ZIP_DEFLATED):
        raise Unreadable("is compressed by a method other than zip's usual one, Deflate")
    try:
        with archive.open(member) as file:
            return file.read(member.file_size + 1)
    except ZIP_ERRORS:
        raise Unreadable("is damaged in the zip") from None


def _require_small(n_bytes: int) -> None:
    if n_bytes > MOST_BYTES:
        raise Unreadable(f"is over the limit of {MOST_BYTES / 1e6:g} MB")


def _path_of(member: ZipInfo) -> str:
    path = member.filename
    if not member.flag_bits & 0x800:  # many programs write UTF-8 without setting its flag
        with suppress(UnicodeError):
            path = path.encode("cp437").decode()
    return _tidy(path.replace("\\", "/"))


def _tidy(name: str) -> str:
    """With accents joined to their letters, and no control characters to reach a terminal."""
    return re.sub(r"[\x00-\x1f\x7f-\x9f]", " ", unicodedata.normalize("NFC", name))
