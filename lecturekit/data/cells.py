"""Tell numbers from words and gaps, whichever decimal mark a table uses."""

import re
import unicodedata
from collections.abc import Iterable

import numpy as np
import pandas as pd

GAPS = {"", "-", "--", "–", "—", ".", "?", "na", "n/a", "n.a.", "#n/a", "nan", "null", "none"}
# Groups of thousands may be set off by a space, an apostrophe, or the mark that is not decimal.
NUMBER = {
    mark: re.compile(
        rf"[-+−]?(([1-9]\d{{0,2}}([{other}\s'’]\d{{3}})+|\d+)([{mark}]\d*)?|[{mark}]\d+|inf)"
        r"(e[-+−]?\d+)?",
        re.IGNORECASE,
    )
    for mark, other in [(".", ","), (",", ".")]
}
AMBIGUOUS = re.compile(r"[-+−]?[1-9]\d{0,2}[.,]\d{3}")
SAMPLE = 200


def tidy(cell: str) -> str:
    """Without spaces around it, and with accents joined to their letters."""
    return unicodedata.normalize("NFC", cell.strip())


def is_gap(cell: str) -> bool:
    return cell.lower() in GAPS


def is_number(cell: str) -> bool:
    return any(pattern.fullmatch(cell) for pattern in NUMBER.values())


def is_word(cell: str) -> bool:
    return not is_gap(cell) and not is_number(cell)


def mostly_numbers(cells: Iterable[str]) -> bool:
    return sum(1 if is_number(cell) else -1 for cell in cells if not is_gap(cell)) > 0


def decimal_mark(cells: Iterable[str]) -> str | None:
    """The mark in the first number that can be read in only one way, if there is one."""
    for cell in cells:
        marks = [mark for mark, pattern in NUMBER.items() if pattern.fullmatch(cell)]
        if len(marks) == 1:
            return marks[0]
    return None


def with_numbers(table: pd.DataFrame, mark: str | None) -> pd.DataFrame:
    """Convert the columns of numbers that pandas left as text. The index holds line numbers."""
    texts = {}
    for name in table.select_dtypes(exclude=["number", "bool"]):
        codes, distinct = pd.factorize(table[name])
        given = distinct.tolist()
        if given and isinstance(given[0], bool):
            continue
        cells = [tidy(str(cell)) for cell in given]
        if mostly_numbers(cells[code] for code in codes[codes >= 0][:SAMPLE]):
            texts[name] = codes, cells
        elif cells != given:
            table[name] = _spread(cells, codes, table.index, object).infer_objects()
    mark = mark or decimal_mark(cell for _, cells in texts.values() for cell in cells)
    for name, (codes, cells) in texts.items():
        column = _spread(cells, codes, table.index, object)
        n_words = np.isin(codes, np.flatnonzero([is_word(cell) for cell in cells])).sum()
        # A few words among numbers are slips; many make it a column of labels, such as 12, 12a.
        if n_words > max(2, len(column) / 10):
            table[name] = column.infer_objects()
            continue
        values = []
        for cell in cells:
            try:
                values.append(_value(cell, mark))
            except ValueError as error:
                line = (column == cell).idxmax()
                raise ValueError(
                    f"line {line} has {cell!r:.60} in column {name!r}, {error}"
                ) from None
        table[name] = whole_if_possible(_spread(values, codes, table.index, float))
    return table


def whole_if_possible(column: pd.Series) -> pd.Series:
    """Integers, for a column of floats that are all whole."""
    is_whole = column.dtype.kind == "f" and ((column.abs() < 2**53) & (column % 1 == 0)).all()
    return column.astype("int64") if is_whole else column


def _value(cell: str, mark: str | None) -> float:
    if is_gap(cell):
        return np.nan
    if mark is None and AMBIGUOUS.fullmatch(cell):
        raise ValueError(
            f"which could be {cell.replace(',', '.')} or {re.sub('[.,]', '', cell)}. "
            "Save the table as xlsx, or give read_table decimal=',' or decimal='.'."
        )
    mark = mark or "."
    if NUMBER[mark].fullmatch(cell):
        return float(re.sub(rf"[^\w+\-{mark}]", "", cell.replace("−", "-")).replace(",", "."))
    if is_number(cell):
        raise ValueError(f"but the table's decimal mark is {mark!r}. Use one mark throughout.")
    raise ValueError("which otherwise holds numbers. Correct it, empty it or delete the line.")


def _spread(distinct: list, codes: np.ndarray, index: pd.Index, dtype: type) -> pd.Series:
    """Undo `pd.factorize`, which codes an empty cell as -1."""
    values = [np.nan if value == "" else value for value in [*distinct, ""]]
    return pd.Series(np.array(values, dtype=dtype)[codes], index)
