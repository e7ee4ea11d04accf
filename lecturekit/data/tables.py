"""Read a table as a spreadsheet saves it."""

import csv
import io
import re
from collections.abc import Iterator
from itertools import islice, zip_longest
from statistics import mode

import numpy as np
import pandas as pd
from bs4 import UnicodeDammit

from ..support.inputs import as_choice
from ..support.memory import require_memory
from .cells import (
    AMBIGUOUS,
    SAMPLE,
    decimal_mark,
    is_number,
    is_word,
    mostly_numbers,
    tidy,
    whole_if_possible,
    with_numbers,
)
from .header import Row, column_names, find_header
from .sources import Source, opened

MOST_ROWS = 5_000_000
SEPARATORS = "\t;,|"  # the likeliest first: a comma beside a semicolon is a decimal mark
# For a file with no byte-order mark, in order: a table has too few letters to guess from.
ENCODINGS = ["utf-8", "cp1252"]
UNREADABLE = "cp037"  # accepts any bytes, so the decoder stops here and does not go on to guess
FLOATS_PER_BYTE = 1  # the peak is about eight times the size of the file
CSV_OPTIONS = {"skip_blank_lines": False, "skipinitialspace": True, "low_memory": False}
TWO_NAMES = r'[^;\t|"]*\w,\w[^;\t|"]*'
NEITHER_MARK = "\x01"
SUMMARY = r"(grand )?totals?|sum|mean|average|avg|median|variance|std|st\w*\.? ?dev\w*"


def read_table(
    path: Source, *, decimal: str | None = None, encoding: str | None = None
) -> pd.DataFrame:
    """A text table or xlsx file as a DataFrame, without titles, notes or empty rows.

    `decimal` is "." or ",". It is needed only where nothing settles what 1,234 or 79,3 means.
    `encoding` names a code page other than Western Europe's, such as "cp1251" or "gbk".
    """
    if decimal is not None:
        as_choice(decimal, "decimal", [".", ","])
    with opened(path) as file:
        is_workbook = file.read(4) == b"PK\x03\x04"
        require_memory(FLOATS_PER_BYTE * file.seek(0, io.SEEK_END), "reading it")
        file.seek(0)
        if is_workbook:
            from .workbooks import first_sheet

            data = first_sheet(file).encode()
        else:
            data = _spaces_to_tabs(as_utf8(file.read(), [encoding] if encoding else ENCODINGS))
        try:
            return _parse(data, "," if is_workbook else None, decimal)
        except (csv.Error, pd.errors.ParserError) as error:
            cause = str(error).split("C error: ")[-1].strip()
            raise ValueError(f"{cause}. Look for a stray separator or quotation mark.") from None


def as_utf8(raw: bytes, encodings: list[str]) -> bytes:
    if raw.count(b"\n") > MOST_ROWS + SAMPLE:
        raise ValueError(f"it has more than the limit of {MOST_ROWS:,} rows. Save fewer.")
    decoded = UnicodeDammit(raw, user_encodings=[*encodings, UNREADABLE])
    text = decoded.unicode_markup
    if text is None or "\0" in text or decoded.original_encoding == UNREADABLE:
        raise ValueError(
            f"it is not a table in {' or '.join(encodings)}. Save it as xlsx or as CSV UTF-8, "
            "or give read_table its encoding."
        )
    return text.encode()


def _spaces_to_tabs(data: bytes) -> bytes:
    """If spaces separate the numbers of most lines, put tabs between their cells."""
    head = [line.strip() for line in islice(_lines(data), SAMPLE) if re.match(r"[^#]*\d", line)]
    spaced = [line for line in head if _is_spaced(line)]
    if len(spaced) == len(head) > 0 and all(map(is_number, head)):
        raise ValueError(f"{head[0]!r} could be one number or more. Save it as xlsx or with tabs.")
    if all(map(is_number, spaced)) or 2 * len(spaced) < len(head):  # 1 234 is one number
        return data
    width, lines = mode(len(line.split()) for line in spaced), data.decode().splitlines()
    for i, line in enumerate(lines):
        cells = line.lstrip("# ").split()
        if len(cells) == width and not (line.startswith("#") and any(map(is_number, cells))):
            lines[i] = "\t".join(cells)
        elif mostly_numbers(cells) and not line.startswith("#"):
            raise ValueError(f"line {i + 1} does not have {width} cells. Write NA for a gap.")
    return "\n".join(lines).encode()


def _is_spaced(line: str) -> bool:
    numbers = [is_number(cell) for cell in line.split()]
    other_separator = r"[\t;|]|, | ," if all(numbers) else r"[\t;|,]"  # 1,5 2,5 is spaced
    return sum(numbers) > 1 and not re.search(other_separator, line)


def _parse(data: bytes, separator: str | None, decimal: str | None) -> pd.DataFrame:
    lines = list(islice(_lines(data), 5 * SAMPLE))
    separator = separator or find_separator("".join(lines))
    rows = list(islice(_rows(lines, separator), SAMPLE))
    header, rows = find_header(rows) if rows else (None, rows)
    if not rows:
        raise ValueError("it has no rows of data.")
    if separator == "," and _is_one_column(lines, header, rows, decimal):
        return _parse(data, ";", decimal)
    if header and separator != "," and re.fullmatch(TWO_NAMES, lines[header.start]):
        raise ValueError(
            f"line {header.start + 1} has commas between names, but most rows have none. "
            "Keep the comma before each empty cell, or put a single name in quotes."
        )

    columns = zip_longest(*(row.cells for row in rows), fillvalue="")
    numbers = (cell for cells in columns if mostly_numbers(cells[:20]) for cell in cells)
    mark = decimal or decimal_mark(numbers)
    start = rows[0].start
    names = column_names(header, max(len(row.cells) for row in [header or rows[0], *rows]))
    # Titles become empty lines, so that pandas' messages count lines as the file does.
    body = data.replace("".join(lines[:start]).encode(), b"\n" * start, 1)
    # Where semicolons separate, 1.234 is ambiguous too: leave it as text until more is known.
    provisional = mark or (NEITHER_MARK if separator == ";" else ".")
    options = {"sep": separator, "names": names, "skiprows": start, "decimal": provisional}
    table = pd.read_csv(io.BytesIO(body), **options, **CSV_OPTIONS)
    table.index += start + 1
    table = with_numbers(_without_notes(_without_empty_rows(table, body, separator)), mark)
    return _without_margins(table, header).reset_index(drop=True)


def _lines(data: bytes) -> Iterator[str]:
    return io.TextIOWrapper(io.BytesIO(data), "utf-8", newline="")


def find_separator(head: str) -> str:
    """What separates the cells of a typical line. Titles and quoted text have no say."""
    lines = [line for line in re.sub(r'"[^"]*"|\'', "x", head).splitlines() if line.strip()]
    shapes = [re.sub(f"[^{SEPARATORS}]", "", line) for line in lines[:SAMPLE]]
    usual = mode(reversed(shapes or [""]))
    if not usual:
        return ";"  # one column, in which a comma can only be part of a cell
    at = shapes.index(usual)
    # The line above, often the header, shows which marks are inside cells: it lacks them.
    if at > 0 and shapes[at - 1] in [mark * usual.count(mark) for mark in usual]:
        return shapes[at - 1][0]
    return next(mark for mark in SEPARATORS if mark in usual)


def _rows(lines: list[str], separator: str) -> Iterator[Row]:
    reader, start = csv.reader(lines, delimiter=separator, skipinitialspace=True), 0
    for cells in reader:
        if any(cells := list(map(tidy, cells))):
            is_prose = bool(re.match(r'#|[^"]*, ', lines[start]))
            yield Row(start, reader.line_num, cells, is_prose)
        start = reader.line_num


def _is_one_column(lines: list[str], header: Row | None, rows: list[Row], mark: str | None) -> bool:
    """Whether lines such as 3,6 are numbers with decimal commas, and not two columns."""
    body = [lines[row.start].strip() for row in rows]
    if (header and len(header.cells) > 1) or any(map(is_word, body)) or "," not in "".join(body):
        return False
    above = "".join(lines[: rows[0].start]).strip()
    # Two columns would have a comma in every line, and no 05. One letter is a name, not a title.
    is_certain = len(above) == 1 or any(re.search(r"^[^,]*$|,0\d", line) for line in body)
    if is_certain or all(map(AMBIGUOUS.fullmatch, body)) or mark == ",":
        return True
    if above and mark is None:
        raise ValueError(
            f"line {rows[0].start + 1}, {body[0]!r}, could be one number or two. Name both "
            "columns, or save it as xlsx, or give read_table decimal=','."
        )
    return False


def _without_empty_rows(table: pd.DataFrame, body: bytes, separator: str) -> pd.DataFrame:
    """Drop the rows with nothing in them. One that says NA is an observation, and stays."""
    blank = table.index[table.isna().all(axis="columns")]
    if blank.empty:
        return table
    lines = body.splitlines()
    if len(lines) != table.index[-1]:  # some cell holds a line break
        lines = ["".join(row).encode() for row in csv.reader(_lines(body), delimiter=separator)]
    empty = [line for line in blank if not lines[line - 1].strip(b' "' + separator.encode())]
    return table.drop(empty).apply(whole_if_possible) if empty else table


def _without_notes(table: pd.DataFrame) -> pd.DataFrame:
    """Drop the lines of text beneath a table, and refuse rows of totals, means and the like."""
    tail = table.tail(10).select_dtypes(exclude="number").astype(str)
    for name in tail:
        labels = tail[name].str.lower().str.replace(r"\(.*\)", "", regex=True).str.strip(" :.")
        # SD, Min or Max alone may be a name, and a label that repeats is a category.
        found = labels[labels.str.fullmatch(f"{SUMMARY}|sd|sem?|(min|max)(imum)?|n", na=False)]
        if found.is_unique and (len(found) > 1 or found.str.fullmatch(SUMMARY).any()):
            line, label = found.index[0], tail[name][found.index[0]]
            raise ValueError(f"line {line}, {label!r}, summarises the others. Delete such lines.")
    end = len(table)
    while end > 1:
        label, *others = [str(cell).strip() for cell in table.iloc[end - 1].dropna()] or [""]
        line = table.index[end - 1]
        if others or not is_word(label):
            break
        # In a column of words, it may name a row whose values are missing.
        above = table.iloc[: min(end - 1, SAMPLE)][table.loc[line].first_valid_index()]
        if not mostly_numbers(map(str, above)) and not re.match(r"#|\w+: ", label):
            break
        if table.shape[1] == 1 and (" " not in label or any(map(is_number, label.split()))):
            break
        end -= 1
    return table if end == len(table) else table.iloc[:end].apply(whole_if_possible)


def _without_margins(table: pd.DataFrame, header: Row | None) -> pd.DataFrame:
    """Drop columns with neither name nor values, and refuse values beyond the last name."""
    named = [] if header is None else header.filled
    used = np.array([j in named or table[name].notna().any() for j, name in enumerate(table)])
    if header is not None and used[len(header.cells) :].any():
        line = table.iloc[:, len(header.cells) :].notna().any(axis="columns").idxmax()
        raise ValueError(
            f"line {line} has more cells than the {len(header.cells)} names on line "
            f"{header.start + 1}. Name every column, and quote cells that hold a separator."
        )
    table = table.loc[:, used]
    return table if header else table.set_axis(column_names(None, used.sum()), axis="columns")
