"""Turn an xlsx workbook into CSV text, so that one reader serves both."""

import csv
import io
import warnings
from typing import Any, BinaryIO
from zipfile import BadZipFile, ZipFile

import openpyxl

from ..support.progress import progress
from .cells import AMBIGUOUS, SAMPLE, is_number
from .sources import MOST_BYTES


def first_sheet(file: BinaryIO) -> str:
    """The values on the first visible sheet that has numbers, one line a row."""
    try:
        with ZipFile(file) as archive:
            unpacked = sum(member.file_size for member in archive.infolist())
        if unpacked > MOST_BYTES:
            raise ValueError(
                f"it unpacks to {unpacked / 1e6:,.0f} MB, and the limit is "
                f"{MOST_BYTES / 1e6:g} MB. Save the sheet as CSV."
            )
        # openpyxl warns of the styles and extensions that it ignores.
        with warnings.catch_warnings(action="ignore"):
            book = openpyxl.load_workbook(file, read_only=True, data_only=True)
            sheets = (sheet for sheet in book.worksheets if sheet.sheet_state == "visible")
            return _as_csv(max(sheets, key=_has_numbers))
    except (BadZipFile, KeyError, OSError, SyntaxError):
        raise ValueError("it is damaged, or not an xlsx file. Save it as xlsx or CSV.") from None


def _has_numbers(sheet: Any) -> bool:
    """Whether it is more than a cover sheet, which may hold a year or a version number."""
    rows = sheet.iter_rows(max_row=SAMPLE, max_col=SAMPLE, values_only=True)
    return sum(any(is_number(str(value)) for value in row if value is not None) for row in rows) > 1


def _as_csv(sheet: Any) -> str:
    ticks = progress(sheet.max_row or 0, "Reading rows")
    sheet.reset_dimensions()  # some programs record too small a range
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    for row in sheet.iter_rows(values_only=True):
        writer.writerow(map(_as_cell, row))
        next(ticks, None)
    return text.getvalue()


def _as_cell(value: object) -> object:
    """Write the number 1.234 as 1.2340, which cannot be taken for thousands."""
    return f"{value}0" if isinstance(value, float) and AMBIGUOUS.fullmatch(str(value)) else value
