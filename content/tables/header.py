"""Finds the header of a table, and the columns that are wanted in it."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import chain, islice

from content.problems import Unreadable, refuse_all
from content.text.cleaning import clean
from content.text.names import normalise_heading
from content.text.phrases import first_few, nearest, quoted

HEADER_WITHIN = 50


@dataclass(frozen=True)
class RawTable:
    """Rows of text as a file holds them, before a header is found. `rows()` starts at row 1."""

    name: str
    rows: Callable[[], Iterator[list[str]]]
    sheet: str = ""
    # The error of each unreadable cell, by row (from 1) and column (from 0). `rows()` adds to it.
    refused: Mapping[tuple[int, int], str] = field(default_factory=dict)
    guess: str = ""
    separator: str = ""

    def head(self) -> Iterator[list[str]]:
        """The rows that may be the header."""
        # A wrong separator can make the quotes look broken. If they really are, reading the body reports it.
        with suppress(*(() if self.sheet else (Unreadable,))):
            yield from islice(self.rows(), HEADER_WITHIN)


def column_letter(position: int) -> str:
    """What a spreadsheet calls a column: A for position 0."""
    # Slow to import, and a CSV file without faults does not need it.
    from openpyxl.utils import get_column_letter

    return get_column_letter(position + 1)


@dataclass(frozen=True)
class TableSpec:
    """`aliases` maps other headings to columns. `name` is the sheet to prefer in a workbook.

    `rename` rewrites the normalised headings, where what one means depends on the others.
    `translate` puts one into English. It is used only for a header that lacks a required column, so that a
    column of notes in an English table is never taken for another.
    """

    required: tuple[str, ...]
    optional: tuple[str, ...] = ()
    aliases: Mapping[str, str] = field(default_factory=dict)
    name: str = ""
    rename: Callable[[Sequence[str]], list[str]] = list
    translate: Callable[[str], str] | None = None

    def positions(self, header: Sequence[str]) -> dict[str, list[int]]:
        """Where each column is."""
        headings = self.rename([normalise_heading(cell[:100]) if cell else "" for cell in header])
        found = self._positions(headings)
        if self.translate and not all(column in found for column in self.required):
            return self._positions(list(map(self.translate, headings))) | found
        return found

    def _positions(self, headings: Sequence[str]) -> dict[str, list[int]]:
        """An alias counts only if the proper heading is absent."""
        proper = {normalise_heading(column): column for column in (*self.required, *self.optional)}
        aliases = {normalise_heading(alias): column for alias, column in self.aliases.items()}
        found: dict[str, list[int]] = {}
        aliased: dict[str, list[int]] = {}
        for position, heading in enumerate(headings):
            if heading in proper:
                found.setdefault(proper[heading], []).append(position)
            elif heading in aliases:
                aliased.setdefault(aliases[heading], []).append(position)
        return aliased | found


@dataclass(frozen=True)
class Header:
    """`found` says where each of the spec's columns is in `header`. Rows count from 1."""

    raw: RawTable
    header_row: int
    header: list[str]
    found: dict[str, list[int]]
    missing: list[str]

    @property
    def positions(self) -> dict[str, int]:
        return {column: places[0] for column, places in self.found.items()}

    @property
    def ignored(self) -> list[str]:
        """The headings that the spec does not know."""
        known = set(chain(*self.found.values()))
        return [heading for position, heading in enumerate(self.header) if heading and position not in known]

    def where(self, row: int) -> str:
        return f"{self.raw.name}, row {row}"


def find_header(raw: RawTable, spec: TableSpec) -> Header:
    rows = [Header(raw, 1, [], {}, list(spec.required))]
    for number, cells in enumerate(raw.head(), 1):
        found = spec.positions(cells)
        missing = [column for column in spec.required if column not in found]
        rows.append(Header(raw, number, list(map(clean, cells)), found, missing))
        # With one required column, a title such as "Text" would pass for the header.
        if not missing and len(found) > 1:
            break
    best = min(rows, key=lambda row: (len(row.missing), -len(row.found)))
    # A cell such as "B" does not make a row the header. The first row that is wide enough is a better guess.
    wide = max(rows, key=lambda row: min(_width(row), len(spec.required)))
    return wide if best.missing and len(best.found) < 2 and _width(wide) > 1 else best


def _width(row: Header) -> int:
    return sum(map(bool, row.header))


def check_header(header: Header, spec: TableSpec) -> None:
    needed = ", ".join(spec.required)
    if not _width(header):
        raise Unreadable(
            header.raw.name, f"has no header; start it with a row that names the columns {needed}"
        )
    messages = []
    if len(header.missing) == 1 and (close := nearest(header.missing[0], header.ignored)):
        column = header.missing[0]
        messages.append(f'there is no column "{column}"; is {quoted(close)} meant to be "{column}"?')
    elif header.missing:
        missing = first_few([f'"{column}"' for column in header.missing], most=10)
        found = first_few([quoted(cell, 30) for cell in header.header if cell], most=12)
        messages.append(
            f"there is no column {missing}; the headings found are {found}, and those needed are {needed}"
        )
    messages += [
        f'the column "{column}" is there {len(positions)} times; keep one'
        for column, positions in header.found.items()
        if len(positions) > 1
    ]
    refuse_all([(header.where(header.header_row), message) for message in messages])
