"""CSV and its relatives."""

import csv
import io
import re
from collections.abc import Callable, Iterator
from functools import cache, partial
from typing import Literal

from content.problems import Unreadable

_SEPARATORS = ",;\t|"
_QUOTED = r'"(?:[^"]++|"")*+"'
_OPENING = r'(?<![^\t\n]) *+"'
_ROWS_IN_A_CELL = re.compile(r"[^\n]*+(?:\n++[^\t\n]*+\t[^\n]*+)++")


def split_each_way(text: str, name: str) -> dict[str, Callable[[], Iterator[list[str]]]]:
    """The rows as each separator would split them. The header tells which is right."""
    # A cell may be a whole book; studies have a limit of their own, with a better message.
    csv.field_size_limit(2**31 - 1)
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    separators = [separator for separator in _SEPARATORS if separator in text[:100_000]] or [","]
    # The first rows are read several times, in search of a header.
    return {mark: partial(_rows, cache(partial(_prepared, text, mark)), name, mark) for mark in separators}


def _prepared(text: str, separator: str) -> tuple[bytes, bool, bool]:
    """The text to split; whether each line could be a row of unquoted TSV; and whether it must be.

    Scripts write TSV without quoting, so a translation may simply start with a quotation mark.
    """
    lines = text.split("\n") if separator == "\t" and '"' in text else []
    may_be_bare = len({line.count("\t") for line in lines if "\t" in line}) == 1
    between = re.escape(separator)
    quoted_cell = re.compile(rf"(?<![^{between}\n]) *+({_QUOTED}) *+(?![^{between}\n])")
    bare = may_be_bare and bool(re.search(_OPENING, quoted_cell.sub("", text)))
    if not bare and '" ' in text:
        # Spaces between a closing quote and the separator are no reason to refuse a row.
        text = quoted_cell.sub(r"\1", text)
    return text.encode(), may_be_bare, bare


def _rows(prepared: Callable[[], tuple[bytes, bool, bool]], name: str, separator: str) -> Iterator[list[str]]:
    data, may_be_bare, bare = prepared()
    # StringIO would take four bytes a character.
    lines = io.TextIOWrapper(io.BytesIO(data), encoding="utf-8", newline="\n")
    quoting: Literal[0, 3] = csv.QUOTE_NONE if bare else csv.QUOTE_MINIMAL
    read = 0
    try:
        for row in csv.reader(
            lines, delimiter=separator, quoting=quoting, skipinitialspace=True, strict=True
        ):
            if may_be_bare and any(map(_ROWS_IN_A_CELL.fullmatch, row)):
                raise Unreadable(
                    f"{name}, row {read + 1}",
                    "a quotation runs over several lines, which may be rows or one cell; "
                    "save the table as .csv or .xlsx",
                )
            yield row
            read += 1
    except csv.Error:
        raise Unreadable(
            f"{name}, row {read + 1}",
            'a cell starts with a quotation mark but does not end with one; put the whole cell in "..." '
            'and double the marks inside it (""), or save the table from a spreadsheet',
        ) from None
