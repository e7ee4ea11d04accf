"""Read a table as a spreadsheet saves it."""

import pandas as pd

from .sources import Source, opened


def read_table(path: Source) -> pd.DataFrame:
    """A CSV file as a DataFrame."""
    with opened(path) as file:
        return pd.read_csv(file)
