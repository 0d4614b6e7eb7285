"""The one reader of tables: CSV, TSV or xlsx, as people really save them.

Titles above the header, empty rows and repeated headers are skipped. Cells are trimmed, and never converted.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import chain, compress, islice, zip_longest
from pathlib import Path

from content import limits
from content.problems import Unreadable, refuse_all
from content.tables.delimited import split_each_way
from content.tables.encodings import decode
from content.tables.files import InputFile
from content.text.cleaning import clean
from content.text.names import normalise_heading
from content.text.phrases import first_few, nearest, quoted

HEADER_WITHIN = 50
MAX_BYTES = 500 * limits.MEGABYTE
MAX_ROWS = 5_000_000
OTHER_SPREADSHEETS = (".xls", ".ods", ".numbers")
_BATCH = 500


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


@dataclass(frozen=True)
class InputTable(Header):
    """`columns` go by the spec's spelling, and `rows` are numbered as a spreadsheet shows them.

    `unread` has the heading of every other column that is filled in, by its position.
    """

    columns: dict[str, list[str]]
    rows: list[int]
    unread: dict[int, str]

    @property
    def name(self) -> str:
        return self.raw.name

    def records(self) -> Iterator[tuple[str, dict[str, str]]]:
        """Each row's location and cells. For large tables, use `columns`."""
        for row, *cells in zip(self.rows, *self.columns.values(), strict=True):
            yield self.where(row), dict(zip(self.columns, cells, strict=True))


class _CleaningCache(dict[str, str]):
    """Most cells of a long table repeat, so each value is cleaned and kept once."""

    def __missing__(self, cell: str) -> str:
        self[cell] = value = clean(cell)
        return value


def read_table(path: Path, spec: TableSpec) -> InputTable:
    return find_table(raw_tables_in(InputFile.at(path), MAX_BYTES), spec, MAX_ROWS)


def raw_tables_in(file: InputFile, max_bytes: int = limits.FILE_BYTES) -> list[RawTable]:
    if file.suffix in OTHER_SPREADSHEETS:
        raise Unreadable(file.name, f"{file.suffix} files cannot be read; save it as .xlsx or .csv")
    data = file.read(max_bytes)
    if file.suffix == ".xlsx" or data.startswith(b"PK\x03\x04"):
        # openpyxl is slow to import, and only workbooks need it.
        from content.tables.workbook import read_sheets

        return [RawTable(*sheet) for sheet in read_sheets(data, file.name, max_unpacked=4 * max_bytes)]
    text, guess = decode(data, file.name)
    ways = split_each_way(text, file.name).items()
    return [RawTable(file.name, rows, guess=guess, separator=separator) for separator, rows in ways]


def find_table(raw_tables: Sequence[RawTable], spec: TableSpec, max_rows: int | None = None) -> InputTable:
    """Reads the raw table whose header fits the spec best. By default, the limit is that of a study."""
    raw_tables = [
        raw for raw in raw_tables if raw.sheet and normalise_heading(raw.sheet) == spec.name
    ] or raw_tables
    headers = [find_header(raw, spec) for raw in raw_tables]
    header = min(headers, key=lambda one: (len(one.missing), -len(one.found), -len(one.header)))
    if len(sheets := [other.raw.sheet for other in headers if other.raw.sheet and not other.missing]) > 1:
        raise Unreadable(
            header.raw.name, f"the sheets {first_few(sheets)} all look like this table; put it on one sheet"
        )
    _check_header(header, spec)
    table = InputTable(**vars(header), columns={column: [] for column in header.found}, rows=[], unread={})
    _read_body(table, max_rows or limits.ROWS)
    _refuse_cells(table)
    return table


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


def _check_header(header: Header, spec: TableSpec) -> None:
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


def _read_body(table: InputTable, max_rows: int) -> None:
    """Fills the table a batch at a time, and column by column, which is far quicker than row by row."""
    positions, width = table.positions, len(table.header)
    headings = {column: table.header[position] for column, position in positions.items()}
    cleaned = {column: _CleaningCache().__getitem__ for column in positions}
    body, start = islice(table.raw.rows(), table.header_row, None), table.header_row + 1
    while batch := list(islice(body, _BATCH)):
        numbers = range(start, start := start + len(batch))
        if not table.raw.sheet and max(map(len, batch)) > width:
            message = 'has more cells than the header; if a cell holds the separator, put that cell in "..."'
            overlong = [
                row for row, cells in zip(numbers, batch, strict=True) if "".join(cells[width:]).strip()
            ]
            refuse_all([(table.where(row), message) for row in overlong])
            batch = [cells[:width] for cells in batch]
        typed = list(zip_longest(*batch, fillvalue=""))
        typed += [("",) * len(batch)] * (width - len(typed))
        for position in set(range(len(typed))).difference(positions.values(), table.unread):
            if "".join(typed[position]).strip():
                table.unread[position] = table.header[position] if position < width else ""
        part = {column: list(map(cleaned[column], typed[position])) for column, position in positions.items()}
        if any("" not in cells and headings[column] not in cells for column, cells in part.items()):
            table.rows.extend(numbers)
        else:
            # Some rows may be empty, or the header again, as in files that were joined.
            again = tuple(headings.values())
            kept = [any(cells) and cells != again for cells in zip(*part.values(), strict=True)]
            table.rows.extend(compress(numbers, kept))
            part = {column: list(compress(cells, kept)) for column, cells in part.items()}
        for column, cells in part.items():
            table.columns[column] += cells
        if len(table.rows) > max_rows or start > 2 * MAX_ROWS:
            raise Unreadable(table.name, f"has more than {max_rows:,} rows, which is the limit; split it")


def _refuse_cells(table: InputTable) -> None:
    used = set(table.positions.values())
    refuse_all(
        [
            (table.where(row), f"cell {column_letter(column)}{row} {message}")
            for (row, column), message in sorted(table.raw.refused.items())
            if row > table.header_row and column in used
        ]
    )


def column_letter(position: int) -> str:
    """What a spreadsheet calls a column: A for position 0."""
    # Slow to import, and a CSV file without faults does not need it.
    from openpyxl.utils import get_column_letter

    return get_column_letter(position + 1)
