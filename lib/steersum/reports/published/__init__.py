"""The values that the two papers report, in one CSV file for each paper."""

from importlib.resources import files

import pandas as pd

PAPERS = ("fonseca_cohen", "casola_lavelli")
_INTEGER_LABELS = dict.fromkeys(("length", "select_words", "kinds", "M"), "Int64")


def read_published(table: str) -> pd.DataFrame:
    """Return the published rows of `table`, such as "fc_table4": label columns, then metric columns.

    The frame is empty if neither paper has a table of that name.
    """
    for paper in PAPERS:
        with files().joinpath(f"{paper}.csv").open(encoding="utf-8") as file:
            values = pd.read_csv(file, dtype=_INTEGER_LABELS)
        rows = values[values["table"] == table]
        if not rows.empty:
            return rows.drop(columns="table").dropna(axis="columns", how="all").reset_index(drop=True)
    return pd.DataFrame()
