"""A study's four tables and their codebook, as files."""

from collections.abc import Iterable
from pathlib import Path

import pandas as pd

from analysis import codebook
from analysis.dataset import Dataset
from analysis.spreadsheet import write_csv
from content.problems import Refusal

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
    frames, entries = {}, []
    for name, (frame, meanings) in tables.items():
        columns = list(dict.fromkeys([*meanings, *frame.columns]))
        frames[out / name] = frame[columns]
        entries += [(name, column, meanings.get(column) or _extra(column)) for column in columns]
    entries.append(("every file", "", _EVERY_FILE))
    frames[out / "codebook.csv"] = pd.DataFrame(entries, columns=["file", "column", "meaning"])
    for path, frame in frames.items():
        require_replaceable(path, frame)
    out.mkdir(parents=True, exist_ok=True)
    for path, frame in frames.items():
        write_csv(frame, path)
    return list(frames)


def require_replaceable(path: Path, frame: pd.DataFrame) -> None:
    """A file with other columns is the researcher's own, or one that they have added to."""
    if not path.exists():
        return
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        header = file.readline().strip()
    if header and _fixed(header.split(",")) != _fixed(frame.columns):
        raise Refusal(
            f"Nothing was written, as it would overwrite {path}, whose columns are not Matura's. "
            "Move that away, or choose another --out."
        )


def _fixed(columns: Iterable[str]) -> list[str]:
    return [column for column in columns if not _extra(column)]


def _extra(column: str) -> str:
    families = codebook.PARTICIPANT_EXTRAS.items()
    return next((meaning for name, meaning in families if column.startswith(name.partition("<")[0])), "")
