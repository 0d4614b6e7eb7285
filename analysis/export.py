"""A study's four tables and their codebook, as files."""

from pathlib import Path

import pandas as pd

from analysis import codebook
from analysis.dataset import Dataset
from analysis.spreadsheet import write_csv

_EVERY_FILE = (
    "UTF-8. Text that a spreadsheet would run as a formula (it starts with =, +, - or @, and is no number) "
    'has an apostrophe put before it. In R: read.csv(file, fileEncoding = "UTF-8-BOM", na.strings = "").'
)


def write_export(dataset: Dataset, out: Path) -> list[Path]:
    tables = {
        "answers.csv": (dataset.answers, codebook.ANSWERS),
        "sittings.csv": (dataset.sittings, codebook.SITTINGS),
        "ratings.csv": (dataset.ratings, codebook.RATINGS),
        "participants.csv": (dataset.participants, codebook.PARTICIPANTS),
    }
    out.mkdir(parents=True, exist_ok=True)
    entries = []
    for name, (frame, meanings) in tables.items():
        columns = list(dict.fromkeys([*meanings, *frame.columns]))
        write_csv(frame[columns], out / name)
        entries += [(name, column, meanings.get(column) or _extra(column)) for column in columns]
    entries.append(("every file", "", _EVERY_FILE))
    write_csv(pd.DataFrame(entries, columns=["file", "column", "meaning"]), out / "codebook.csv")
    return [out / name for name in (*tables, "codebook.csv")]


def _extra(column: str) -> str:
    families = codebook.PARTICIPANT_EXTRAS.items()
    return next((meaning for name, meaning in families if column.startswith(name.partition("<")[0])), "")
