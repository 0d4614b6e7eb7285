"""CSV that Excel and R both read, and in which no cell runs as a formula."""

import re
from pathlib import Path

import pandas as pd

# Japanese Excel also starts a formula at the full-width signs.
_FORMULA = re.compile(r"\s*[=+\-@＝＋－＠]|[\t\r]")
_NUMBER = re.compile(r"[+-]?([0-9]+([.,][0-9]+)*|\.[0-9]+)([eE][+-]?[0-9]+)?%?")


def write_csv(frame: pd.DataFrame, path: Path) -> None:
    safe = frame.set_axis([defuse(str(name)) for name in frame.columns], axis="columns")
    for place, (_, column) in enumerate(frame.items()):
        if not pd.api.types.is_numeric_dtype(column):
            risky = {v: defuse(v) for v in column.unique() if isinstance(v, str) and _would_run(v)}
            if risky:
                safe.isetitem(place, [risky.get(value, value) for value in column])
    # Without the byte-order mark, Excel reads the file in the machine's legacy encoding.
    safe.to_csv(path, index=False, encoding="utf-8-sig", lineterminator="\r\n")


def defuse(text: str) -> str:
    return f"'{text}" if _would_run(text) else text


def restore(text: str) -> str:
    """Undo `defuse`."""
    return text[1:] if text.startswith("'") and _would_run(text[1:]) else text


def _would_run(text: str) -> bool:
    return bool(_FORMULA.match(text)) and not _NUMBER.fullmatch(text)
