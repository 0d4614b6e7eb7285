"""The sheets of an xlsx file, with each cell as the researcher saw it. An unusual format is refused."""

import datetime
import decimal
import io
import re
import warnings
from collections.abc import Callable, Iterator
from fractions import Fraction
from functools import partial
from typing import Any

from babel.dates import format_datetime
from babel.numbers import format_decimal
from openpyxl.reader.excel import ExcelReader
from openpyxl.utils.cell import coordinate_to_tuple

from content import limits
from content.problems import Unreadable
from content.tables.files import open_zip

_LAST_ROW = 1_048_576
# Formatting can stretch each row to the last of 16,384 columns.
_COLUMNS = 500
_LAST_COLUMN = 16_384

_PREFIX = re.compile(rb"<(\w+:|)sheetData\b")
_MERGED = re.compile(rb'<(?:\w+:)?mergeCell ref="([A-Z]{1,3}\d+):[A-Z]{1,3}(\d+)"')
_UNCALCULATED = re.compile(
    rb'<c r="([A-Z]{1,3}\d+)"(?![^<>]*t="str")[^<>]*><f[^<>]*>[^<]*</f>(?:<v ?/>|<v></v>)?</c>'
)

_RETYPE = "format the cell as Text and type it again"
# Excel shows these by the computer's regional settings, which the file does not record.
_REGIONAL = re.compile(
    r"^mm-dd-yy$|^m/d/yy h:mm$|\[\$-(?:F[48]00|x-sys)|^(?!\[\$-(?:409|809|en)).*(?:mmm|ddd)", re.I
)
# Colours, padding, and languages that keep the Western calendar and numerals.
_UNSEEN = (
    r"\[(?:Red|Black|Blue|Green|\$-(?:(?:0?[01])?0?[01]\w{4}|\w{1,4}|[a-z]+-[a-z]+(?:,1|,101)?))\]|[_*]."
)
_LITERAL = rf'"([^"]*)"|\\(.)|\[\$([^\]-]+)(?:-\w{{1,4}}|-[a-z]+-[a-z]+)?\]|{_UNSEEN}|([^A-Z0-9\[#?@])'
_NUMBER_PART = re.compile(
    rf"(General|@|#? ?\?+/\?+|[#0](?:,?[#0])*(?:\.[#0]+)?(?:E\+0+)?%?)|{_LITERAL}", re.I
)
_DATE_PART = re.compile(rf"(AM/PM|\[h+\]|y+|m+|d+|h+|s+|(?<=s\.)0+)|{_LITERAL}", re.I)
_ESCAPED_CONTROL = re.compile(r"_x(00[01][0-9A-F])_")

# Its location, rows, title and refused cells, as in a `RawTable`.
_Sheet = tuple[str, Callable[[], Iterator[list[str]]], str, dict[tuple[int, int], str]]


def read_sheets(data: bytes, name: str, max_unpacked: int) -> list[_Sheet]:
    archive = open_zip(data, name, max_unpacked)
    # openpyxl warns of features that it would lose on saving, and nothing is saved here.
    warnings.filterwarnings("ignore", module=r"openpyxl\.")
    try:
        reader = ExcelReader(io.BytesIO(data), read_only=True, data_only=True, keep_links=False)
        reader.read()
        parts = {sheet.name: link.target for sheet, link in reader.parser.find_sheets()}
        return [_sheet(sheet, archive.read(parts[sheet.title]), name) for sheet in reader.wb.worksheets]
    except Unreadable:
        raise
    except Exception:  # openpyxl lets through whatever its parsers raise.
        raise Unreadable(name, "is damaged or is not an Excel workbook; save it again as .xlsx") from None


def _sheet(sheet: Any, xml: bytes, workbook: str) -> _Sheet:
    """The XML is searched for what openpyxl's streaming reader does not report."""
    name = f"{workbook}, sheet {sheet.title.strip()}"
    prefix = found[1] if (found := _PREFIX.search(xml)) else b""
    _refuse_wide_rows(xml, prefix, name)
    empty = _count_cells(xml, prefix) - sum(xml.count(b"</%b%b>" % (prefix, tag)) for tag in (b"v", b"is"))
    merged = (
        {_position(start): int(last) for start, last in _MERGED.findall(xml)} if b"mergeCell" in xml else {}
    )
    formulas = map(_position, _UNCALCULATED.findall(xml) if b"</f>" in xml else ())
    refused = dict.fromkeys(formulas, f"holds a formula with no value; if it is meant as text, {_RETYPE}")
    return name, partial(_rows, sheet, name, empty, merged, refused), sheet.title, refused


def _rows(
    sheet: Any, name: str, empty: int, merged: dict[tuple[int, int], int], refused: dict[tuple[int, int], str]
) -> Iterator[list[str]]:
    """`merged` has each merge's last row, by its first cell. Rows count from 1, and columns from 0."""
    if empty > limits.EMPTY_CELLS:
        limit = f"{empty:,} empty cells with formatting, and the limit is {limits.EMPTY_CELLS:,}"
        raise Unreadable(name, f"has {limit}; copy the table into a new workbook, or save it as .csv")
    try:
        # Other programs declare a wrong size, and rows beyond it would be lost.
        sheet.reset_dimensions()
        carried: dict[int, tuple[int, str]] = {}
        for number, cells in enumerate(sheet.iter_rows(), 1):
            if number > _LAST_ROW:
                raise ValueError(number)
            row = []
            for column, cell in enumerate(cells[:_COLUMNS]):
                try:
                    row.append("" if cell.value is None else _displayed_text(cell))
                except ValueError as error:
                    refused[number, column] = str(error)
                    row.append(str(cell.value))
            # A cell that is merged downwards, as a text's id over its questions, holds for each of its rows.
            for column, (last, value) in carried.items() if any(row) else ():
                if number <= last:
                    row += [""] * (column + 1 - len(row))
                    row[column] = value
            for column, value in enumerate(row) if merged else ():
                if (number, column) in merged:
                    carried[column] = merged[number, column], value
            yield row
    except Exception:
        raise Unreadable(name, "is damaged; open the workbook and save it again") from None


def _refuse_wide_rows(xml: bytes, prefix: bytes, name: str) -> None:
    """openpyxl holds a whole row in memory, however long it is."""
    start = 0
    for end in [*(row.end() for row in re.finditer(b"</%brow>" % prefix, xml)), len(xml)]:
        if end - start > _LAST_COLUMN and (cells := _count_cells(xml[start:end], prefix)) > _LAST_COLUMN:
            limit = f"a row of {cells:,} cells, and no sheet has over {_LAST_COLUMN:,} columns"
            raise Unreadable(name, f"has {limit}; copy the table into a new workbook")
        start = end


def _count_cells(xml: bytes, prefix: bytes) -> int:
    return sum(xml.count(b"<%bc%c" % (prefix, after)) for after in b" />\n")


def _position(cell: bytes) -> tuple[int, int]:
    row, column = coordinate_to_tuple(cell.decode())
    return row, column - 1


def _displayed_text(cell: Any) -> str:
    """Raises ValueError, with the remedy."""
    value, pattern = cell.value, cell.number_format
    if cell.data_type == "e":
        raise ValueError(f"holds the error {value}; if it is meant as text, {_RETYPE}")
    if isinstance(value, str):
        value = _ESCAPED_CONTROL.sub(lambda code: chr(int(code[1], 16)), value)
        section = pattern.rpartition(";")[2]
        return section.replace('"', "").replace("@", value) if "@" in section and '"' in section else value
    if isinstance(value, bool):
        return str(value).upper()
    if type(value) is int and pattern in ("General", "@"):
        return str(value)
    if isinstance(value, int | float):
        return _number(value, pattern)
    if _REGIONAL.search(pattern):
        when = str(value).removesuffix(" 00:00:00")
        raise ValueError(f"holds a date or time ({when}) that looks different on each computer; {_RETYPE}")
    return _date(value, pattern)


def _parts(section: str, part: re.Pattern[str], pattern: str) -> list[tuple[str, str]]:
    """Each part's code, or else its literal text."""
    if part.sub("", section):
        raise ValueError(f"has a number format that cannot be shown ({pattern}); {_RETYPE}")
    return [(code, "".join(literal)) for code, *literal in part.findall(section)]


def _number(value: float, pattern: str) -> str:
    """A format may have sections of its own for negative numbers and for zero."""
    sections = [section for section in pattern.split(";") if section != "@"] or ["General"]
    place = 1 if value < 0 and sections[1:] else 2 if value == 0 and sections[2:] else 0
    parts = _parts(sections[place].replace('"??', '"'), _NUMBER_PART, pattern)
    if sum(bool(code) for code, _ in parts) > 1 or ("", ",") in parts:
        raise ValueError(f"has a number format that cannot be shown ({pattern}); {_RETYPE}")
    digits = "".join(_digits(abs(value), code) if code else literal for code, literal in parts)
    return f"-{digits}" if value < 0 and not place and re.search("[1-9]", digits) else digits


def _digits(value: float, code: str) -> str:
    exact = decimal.Decimal(f"{value:.15g}")
    if code.lower() in ("general", "@"):
        return f"{exact:f}"
    if "/" in code:
        fraction = Fraction(exact).limit_denominator(10 ** len(code.partition("/")[2]) - 1)
        whole, part = divmod(fraction, 1) if "#" in code else (0, fraction)
        return " ".join(str(one) for one in (whole, part) if one) or "0"
    with decimal.localcontext(rounding=decimal.ROUND_HALF_UP, prec=400):
        return format_decimal(exact, code.upper(), locale="en")


def _date(value: datetime.date | datetime.time | datetime.timedelta, pattern: str) -> str:
    """Excel's codes become Unicode's. An m means minutes after hours or before seconds, and else a month."""
    hours = value // datetime.timedelta(hours=1) if isinstance(value, datetime.timedelta) else 0
    if isinstance(value, datetime.timedelta):
        value = (datetime.datetime(2000, 1, 1, tzinfo=datetime.UTC) + value).time()
    parts = _parts(pattern.partition(";")[0], _DATE_PART, pattern)
    codes = ["", *(code.lower() for code, _ in parts if code), ""]
    shown = []
    for before, code, after in zip(codes, codes[1:-1], codes[2:], strict=False):
        is_month = code[0] == "m" and "h" not in before and "s" not in after
        if is_month or (code[0] == "h" and "am/pm" not in codes):
            code = code.upper()
        elif code.startswith("ddd") or code in ("am/pm", "0", "00", "000"):
            code = "a" if code == "am/pm" else code.replace("d", "E").replace("0", "S")
        is_elapsed = code[0] == "["
        shown.append(f"{hours:0{len(code) - 2}}" if is_elapsed else format_datetime(value, code, locale="en"))
    return "".join(shown.pop(0) if code else literal for code, literal in parts)
