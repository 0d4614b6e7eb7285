"""The one reader of tables: CSV, TSV or xlsx, as people really save them.

Titles above the header, empty rows and repeated headers are skipped. Cells are trimmed, and never converted.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import compress, islice, zip_longest
from pathlib import Path

from content import limits
from content.problems import Unreadable, refuse_all
from content.tables.delimited import read_delimited
from content.tables.files import InputFile
from content.tables.header import Header, RawTable, TableSpec, check_header, column_letter, find_header
from content.text.cleaning import clean
from content.text.names import normalise_heading
from content.text.phrases import first_few

MAX_BYTES = 500 * limits.MEGABYTE
MAX_ROWS = 5_000_000
OTHER_SPREADSHEETS = (".xls", ".ods", ".numbers")
_BATCH = 500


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

    @property
    def guess(self) -> str:
        return self.raw.guess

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

        return read_sheets(data, file.name, max_unpacked=4 * max_bytes)
    return read_delimited(data, file.name)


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
    check_header(header, spec)
    table = InputTable(**vars(header), columns={column: [] for column in header.found}, rows=[], unread={})
    _read_body(table, max_rows or limits.ROWS)
    _refuse_cells(table)
    return table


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
