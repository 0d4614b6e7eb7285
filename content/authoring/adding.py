"""Edits one table of a study, in whatever form the study is, and changes no other cell."""

import csv
import io
import re
import warnings
import zipfile
from collections.abc import Mapping, Sequence
from copy import copy
from pathlib import Path, PurePosixPath

import openpyxl
from openpyxl.cell import Cell

from content.problems import Refusal
from content.reading.headings import own_letters
from content.reading.inputs import Inputs, record_home
from content.tables.encodings import encoding_of
from content.tables.files import InputFile, named_entries
from content.tables.reader import InputTable, TableSpec, find_table, raw_tables_in
from content.text.cleaning import clean
from content.writing.formulas import starts_like_formula
from content.writing.replacing import replacing
from content.writing.tables import EXCEL_CELL, NOTE_BOX, put_text, table_file

# Cells by column, as the spec spells it.
Row = Mapping[str, str]
# New cells for the row at each location. None deletes the row.
Edits = Mapping[str, Row | None]
# The same by the row's number and the cell's position from 0.
_Cells = dict[int, dict[int, str] | None]

# What openpyxl loses when it saves a workbook: these parts, shapes, and the values of formulas.
_FRAGILE_PART = re.compile(r"xl/(charts|media|pivot|threadedComments|embeddings|ctrlProps|slicers|richData)")
_FRAGILE_XML = re.compile(rb"<(?:\w+:)?(?:f|\w+CellAnchor|absoluteAnchor)[ >]")


def add_rows(study: Path, spec: TableSpec, rows: Sequence[Row], edits: Edits | None = None) -> Path:
    """Puts the rows at the table's end, and returns the file that was written, whole or not at all.

    The table is made if the study lacks it. So is a column that some row fills in.
    """
    inputs, rows = Inputs(study, subfolders=()), [_filled(row) for row in rows]
    if holder := next((one for one in inputs.holders if one.title == spec.name), None):
        table, name = find_table(holder.raw_tables(), spec), holder.file.name
        wanted, cells = _changes(table, rows, edits or {})
        if table.raw.sheet:
            data = _workbook_with(holder.file, table.raw.sheet, cells)
        else:
            data = _delimited_with(holder.file, table, cells)
    else:
        header = list(dict.fromkeys([*(column for row in rows for column in row), *spec.required]))
        wanted, sheet = list(rows), [header, *([row.get(column, "") for column in header] for row in rows)]
        if inputs.workbook:
            cells = {number: dict(enumerate(row)) for number, row in enumerate(sheet, 1)}
            name, data = inputs.workbook.name, _workbook_with(inputs.workbook, spec.name, cells)
        else:
            [(name, data)] = table_file(spec.name, sheet).items()
    new = find_table(raw_tables_in(InputFile(PurePosixPath(name), len(data), lambda: data)), spec)
    if [_filled(row) for _, row in new.records()] != wanted:
        raise Refusal(
            f"Nothing was added to {new.name}, as its rows would not read the same afterwards. "
            "Save it from a spreadsheet, without merged cells, and try again."
        )
    target = inputs.path / name if inputs.path.is_dir() else inputs.path
    if target.suffix.lower() == ".zip":
        data = _zip_with(target, name, data, beside=(inputs.toml or inputs.holders[0].file).name)
    real = target.resolve()
    with replacing(real.parent, [real.name]) as scratch:
        (scratch / real.name).write_bytes(data)
    return target


def write_record(study: Path, files: Mapping[str, str]) -> None:
    """Adds or replaces files of the study's `record`, by their paths in it."""
    with replacing(record_home(study), list(files)) as scratch:
        for name, text in files.items():
            (scratch / name).parent.mkdir(exist_ok=True)
            (scratch / name).write_bytes(text.encode(errors="replace"))


def _filled(row: Row) -> Row:
    return {column: clean(cell) for column, cell in row.items() if clean(cell)}


def _changes(table: InputTable, added: Sequence[Row], edits: Edits) -> tuple[list[Row], _Cells]:
    """The rows that the table is to have, and the cells that make it so."""
    letters = own_letters(table)
    if letters:
        added = [{**row, "answer": letters.get(row["answer"], row["answer"])} for row in added]
    # A row that holds only a text's id, as the importers write for people to fill in, makes way.
    blanks = {(("text", row.get("text")),) for row in added}
    wanted, changed = [], dict[int, Row | None]()
    for number, (where, row) in zip(table.rows, table.records(), strict=True):
        edit = changed[number] = None if tuple(_filled(row).items()) in blanks else edits.get(where, {})
        if edit is not None:
            wanted.append(_filled({**row, **edit}))
    # In a sheet, the researcher's notes may stand below the last row or beyond the last heading.
    rows = {number: list(map(clean, row)) for number, row in enumerate(table.raw.rows(), 1) if any(row)}
    width = max([len(table.header), *(place + 1 for place in table.unread)])
    columns = dict.fromkeys(column for row in (*wanted, *added) for column in row)
    headings = {column: letters.get(column, column) for column in columns if column not in table.positions}
    places = table.positions | {column: place for place, column in enumerate(headings, width)}
    changed |= enumerate((dict.fromkeys(places, "") | dict(row) for row in added), max(rows) + 1)
    # Files that were joined have the header more than once.
    changed |= {number: headings for number, row in rows.items() if row == table.header}
    cells: _Cells = {
        number: None if row is None else {places[column]: cell for column, cell in row.items()}
        for number, row in changed.items()
    }
    return [*wanted, *added], cells


def _workbook_with(file: InputFile, title: str, cells: _Cells) -> bytes:
    with zipfile.ZipFile(io.BytesIO(file.read())) as archive, warnings.catch_warnings(record=True) as losses:
        warnings.simplefilter("always", UserWarning)
        book = openpyxl.load_workbook(io.BytesIO(file.read()), rich_text=True)
        if any("will be" in str(loss.message) for loss in losses) or any(
            _FRAGILE_PART.match(part) or (part.endswith(".xml") and _FRAGILE_XML.search(archive.read(part)))
            for part in archive.namelist()
        ):
            raise Refusal(
                f"{file.name} was not changed, as its formulas, charts, pictures or other extras would be "
                "lost. Make a copy that has only the cells' values, and use that."
            )
    sheet = book[title] if title in book.sheetnames else book.create_sheet(title)
    for number, row in sorted(cells.items(), reverse=True):
        if row is None:
            sheet.delete_rows(number)
        for place, text in (row or {}).items():
            if len(text) > EXCEL_CELL:
                raise Refusal(f"Nothing was added: a workbook's cell holds up to {EXCEL_CELL:,} characters.")
            # A merged cell cannot be written. Reading the table back shows that.
            if isinstance(cell := sheet.cell(number, place + 1), Cell):
                put_text(cell, text)
    # openpyxl forgets the size of a note's box.
    for heading in (cell for own in book.worksheets for cell in next(own.rows, ())):
        if heading.comment:
            heading.comment.height, heading.comment.width = NOTE_BOX
    saved = io.BytesIO()
    book.save(saved)
    return saved.getvalue()


def _delimited_with(file: InputFile, table: InputTable, cells: _Cells) -> bytes:
    data, text = file.read(), io.StringIO()
    rows = dict(enumerate(table.raw.rows(), 1))
    writer = csv.writer(text, delimiter=table.raw.separator, lineterminator="\r\n" if b"\r" in data else "\n")
    for number in sorted({*rows, *cells}):
        if (new := cells.get(number, {})) is not None:
            filled = dict(enumerate(rows.get(number, [""] * len(table.header))))
            # After a space, a spreadsheet does not run a formula. Matura's reader trims the space.
            for place, cell in new.items():
                filled[place] = f" {cell}" if starts_like_formula(cell) else cell
            writer.writerow(filled.get(place, "") for place in range(max(filled, default=-1) + 1))
    encoding = encoding_of(data)
    if encoding.lower().startswith("utf") or (data.isascii() and text.getvalue().isascii()):
        return text.getvalue().encode(encoding)
    # An older encoding may lack the new letters. Excel knows UTF-8 only by its byte-order mark.
    return text.getvalue().encode("utf-8-sig")


def _zip_with(archive: Path, name: str, data: bytes, beside: str) -> bytes:
    """`beside` names a file in the study's own folder, which may be deep in the zip."""
    saved = io.BytesIO()
    with zipfile.ZipFile(archive) as old, zipfile.ZipFile(saved, "w", zipfile.ZIP_DEFLATED) as new:
        entries = named_entries(old)
        folders = [path.parent for _, path in entries if path.name == beside]
        target = min(folders, key=lambda folder: len(folder.parts)) / name
        for entry, path in entries:
            if path != target:
                renamed = copy(entry)
                renamed.filename = f"{path}/" if entry.is_dir() else str(path)
                new.writestr(renamed, old.read(entry))
        new.writestr(str(target), data)
        new.comment = old.comment
    return saved.getvalue()
