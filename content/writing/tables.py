"""A study's tables as CSV files or workbooks, in which every cell stays text."""

import csv
import io
from collections.abc import Mapping, Sequence

from openpyxl import Workbook
from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE, Cell
from openpyxl.comments import Comment
from openpyxl.styles import Alignment, Font
from openpyxl.utils import get_column_letter

from content.writing.formulas import starts_like_formula

# The header, then the rows.
Sheet = Sequence[Sequence[str]]

EXCEL_CELL = 32_767
_WRAPPED = Alignment(wrap_text=True, vertical="top")
# Height and width.
NOTE_BOX = 140, 320
# In characters, so that a whole cell fits across a phone.
_WIDEST_COLUMN = 40


def table_file(name: str, rows: Sheet) -> dict[str, bytes]:
    """A CSV file; or a workbook, if a spreadsheet would run one of the CSV's cells as a formula."""
    cells = [cell for row in rows for cell in row]
    if any(map(starts_like_formula, cells)) and max(map(len, cells)) <= EXCEL_CELL:
        return {f"{name}.xlsx": workbook_bytes({name: rows})}
    text = io.StringIO()
    csv.writer(text).writerows(rows)
    # Excel takes a file for UTF-8 only if it has a byte-order mark.
    return {f"{name}.csv": text.getvalue().encode("utf-8-sig")}


def workbook_bytes(
    sheets: Mapping[str, Sheet], notes: Mapping[str, Mapping[str, str]] | None = None
) -> bytes:
    """Every column is formatted as text, so that what is typed stays as typed. `notes` go on the headings."""
    book = Workbook()
    book.remove(book.worksheets[0])
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        sheet.freeze_panes = "A2"
        for number, row in enumerate(rows, 1):
            for column, value in enumerate(row, 1):
                put_text(sheet.cell(number, column), value)
        for column, heading in enumerate(rows[0], 1):
            sheet.cell(1, column).font = Font(name="Calibri", bold=True)
            if note := (notes or {}).get(name, {}).get(heading):
                sheet.cell(1, column).comment = Comment(note, "Matura", *NOTE_BOX)
            whole = sheet.column_dimensions[get_column_letter(column)]
            whole.number_format, whole.alignment = "@", _WRAPPED
            whole.width = min(_WIDEST_COLUMN, max(10, *(len(row[column - 1]) + 2 for row in rows)))
    saved = io.BytesIO()
    book.save(saved)
    return saved.getvalue()


def put_text(cell: Cell, text: str) -> None:
    """XML cannot hold most control characters, so Excel spells them out."""
    cell.value = ILLEGAL_CHARACTERS_RE.sub(lambda bad: f"_x{ord(bad[0]):04X}_", text) or None
    cell.data_type = "s" if text else "n"
    cell.number_format = "@"
    cell.alignment = _WRAPPED
