"""Open a path or an uploaded file in the same way, and name it in every complaint."""

import io
import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import BinaryIO, TypeAlias

Source: TypeAlias = str | os.PathLike[str] | BinaryIO

MOST_BYTES = 500_000_000


def name_of(source: Source) -> str:
    """What a message calls the file."""
    if isinstance(source, str | os.PathLike):
        return os.fspath(source)
    return str(getattr(source, "name", "The file"))


@contextmanager
def opened(source: Source) -> Iterator[BinaryIO]:
    """The file, at its start. A ValueError raised inside gains the file's name.

    A file object is left open, because a live figure reads its upload more than once.
    """
    with ExitStack() as stack:
        file: BinaryIO
        if isinstance(source, str | os.PathLike):
            file = stack.enter_context(Path(source).expanduser().open("rb"))
        elif hasattr(source, "seek") and not isinstance(source, io.TextIOBase):
            file = source
        else:
            raise TypeError(f"Give a path or a file opened in binary mode, not {source!r:.60}.")
        try:
            size = file.seek(0, os.SEEK_END)
            if size == 0:
                raise ValueError("the file is empty.")
            if size > MOST_BYTES:
                raise ValueError(
                    f"the file is {size / 1e6:,.0f} MB, and the limit is {MOST_BYTES / 1e6:g} MB."
                )
            file.seek(0)
            yield file
        except ValueError as error:
            raise ValueError(f"{name_of(source)}: {error}") from None
