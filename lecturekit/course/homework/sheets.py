"""CSV files that pass through a spreadsheet: text stays text, and numbers stay numbers."""

import codecs
import csv
import io
import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from ...data.cells import is_number
from ...data.sources import MOST_BYTES, opened
from ...data.tables import ENCODINGS, as_utf8, find_separator

# What a spreadsheet would evaluate: not a plain number, or a lone dash. Text that only looks
# protected matches too, so that removing one apostrophe always gives the original.
FORMULA = re.compile(r"(?!-(\d+(\.\d+)?)?\Z)'*([\t\r]|\s*[=+\-@])")


@dataclass(frozen=True)
class Sheet:
    """The cells of a CSV file, and how it was written. Every row has the same length."""

    rows: list[list[str]]
    separator: str
    line_end: str
    has_bom: bool

    @classmethod
    def read(cls, path: Path) -> "Sheet":
        with opened(path) as file:
            raw = file.read()
            try:
                text = as_utf8(raw, ENCODINGS).decode()
            except ValueError:
                raise ValueError("it is not a CSV file. Save it as CSV UTF-8.") from None
            header = re.split("[\r\n]", text.lstrip(), maxsplit=1)[0]
            # Students' text can mislead a guess from the rows, and a title one from the header.
            separator = max(find_separator(header), find_separator(text), key=header.count)
            rows = _cells(text, separator)
        line_end = "\r\n" if f"{header}\r" in text else "\n"
        return cls(rows, separator, line_end, raw.startswith(codecs.BOM_UTF8))

    def to_bytes(self) -> bytes:
        text = io.StringIO()
        csv.writer(text, delimiter=self.separator, lineterminator=self.line_end).writerows(
            self.rows
        )
        return text.getvalue().encode("utf-8-sig" if self.has_bom else "utf-8")


def write_rows(rows: Iterable[Iterable[str | float | None]]) -> bytes:
    """A CSV file that Excel opens as UTF-8, with an apostrophe before what looks like a formula."""
    text = io.StringIO()
    writer = csv.writer(text, quoting=csv.QUOTE_NONNUMERIC)
    writer.writerows([as_text(c) if isinstance(c, str) else c for c in row] for row in rows)
    return text.getvalue().replace("\0", "\ufffd").encode("utf-8-sig", "replace")


def read_rows(path: Path) -> list[list[str]]:
    """The cells that `write_rows` was given, as edited since, without empty rows.

    A number comes as it was typed, perhaps with a decimal comma: read it with `as_number`.
    """
    return [
        [cell.removeprefix("'") if FORMULA.match(cell) else cell for cell in row]
        for row in Sheet.read(path).rows
    ]


def as_text(cell: str) -> str:
    return f"'{cell}" if FORMULA.match(cell) else cell


def as_number(cell: str) -> float | None:
    """None for a gap or a word. The last point or comma is the decimal mark, as in Canvas."""
    cell = cell.strip()
    if not is_number(cell) or "inf" in cell.lower():
        return None
    digits = re.sub(r"[\s'’]|[.,](?=.*[.,])", "", cell)
    return float(digits.replace(",", ".").replace("−", "-"))


def _cells(text: str, separator: str) -> list[list[str]]:
    csv.field_size_limit(MOST_BYTES)  # a written answer may pass the default of 131,072
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=separator, strict=True)
    try:
        rows = [row for row in reader if "".join(row).strip()]
    except csv.Error as error:
        raise ValueError(
            f"line {reader.line_num} cannot be read ({error}). Look for a stray quotation mark."
        ) from None
    if not rows:
        raise ValueError("the file is empty.")
    width = len(rows[0])
    for row in rows:
        if "".join(row[width:]).strip():
            raise ValueError(
                f"the row that starts {row[0]!r:.60} has more cells than the first row. "
                f"Put quotation marks around a cell that holds {separator!r}."
            )
    return [(row + [""] * width)[:width] for row in rows]
