"""CSV and its relatives."""

import csv
import io
import re
from collections.abc import Iterator
from functools import partial
from typing import Literal

from content.reading.faults import Unreadable
from content.reading.grid import Grid

SEPARATORS = ",;\t|"
_QUOTED = r'"(?:[^"]++|"")*+"'


def delimited_grids(text: str, name: str) -> list[Grid]:
    """The text as each separator would split it. The header tells which is right."""
    # A cell may be a whole book; studies have a limit of their own, with a better message.
    csv.field_size_limit(2**31 - 1)
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    head = text[:100_000]
    separators = [separator for separator in SEPARATORS if separator in head] or [","]
    return [Grid(name, partial(_rows, text, name, separator)) for separator in separators]


def _rows(text: str, name: str, separator: str) -> Iterator[list[str]]:
    bare = separator == "\t" and _has_bare_quotes(text)
    if not bare and '" ' in text:
        # Spaces between a closing quote and the separator are no reason to refuse a row.
        between = re.escape(separator)
        text = re.sub(rf"(?<![^{between}\n]) *+({_QUOTED}) *+(?![^{between}\n])", r"\1", text)
    # StringIO would take four bytes a character.
    lines = io.TextIOWrapper(io.BytesIO(text.encode()), encoding="utf-8", newline="\n")
    quoting: Literal[0, 3] = csv.QUOTE_NONE if bare else csv.QUOTE_MINIMAL
    read = 0
    try:
        for row in csv.reader(
            lines, delimiter=separator, quoting=quoting, skipinitialspace=True, strict=True
        ):
            yield row
            read += 1
    except csv.Error:
        raise Unreadable(
            f"{name}, row {read + 1}",
            'a cell starts with a quotation mark but does not end with one; put the whole cell in "..." '
            'and double the marks inside it (""), or save the table from a spreadsheet',
        ) from None


def _has_bare_quotes(text: str) -> bool:
    """Scripts write TSV without quoting, so a translation may simply start with a quotation mark."""
    if '"' not in text:
        return False
    unbroken = r'"(?:[^"\t]++|"")*+"|"(?:[^"\n]++|"")*+"'
    rest = re.sub(rf"(?<![^\t\n]) *+(?:{unbroken}) *+(?![^\t\n])", "", text)
    if not re.search(r'(?<![^\t\n]) *+"', rest):
        return False
    return len({line.count("\t") for line in text.split("\n") if "\t" in line}) == 1
