import datetime

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from content.problems import Refusal
from content.tables.reader import TableSpec, read_table
from content.text.cleaning import clean
from study_forms import delimited, save_workbook, write

LAYOUT = TableSpec(("id", "words"), ("note",))
POLISH = "Zażółć gęślą jaźń, powiedział mężczyzna, który właśnie wrócił z podróży do Łodzi."
JAPANESE = "図書館では本のほかに道具も貸し出しています。三日以内に返してください。"


def read(tmp_path, text, encoding="utf-8"):
    return read_table(write(tmp_path / "t.csv", text, encoding), LAYOUT)


def workbook_cell(tmp_path, value, pattern="General"):
    book = openpyxl.Workbook()
    book.active.append(["id", "words"])
    book.active.append(["1", value])
    book.active["B2"].number_format = pattern
    book.save(tmp_path / "t.xlsx")
    return read_table(tmp_path / "t.xlsx", LAYOUT).columns["words"][0]


@pytest.mark.parametrize(
    ("words", "encoding"),
    [
        (POLISH, "utf-8-sig"),
        (POLISH, "cp1250"),
        (POLISH, "utf-16"),
        (JAPANESE, "shift_jis"),
        (JAPANESE, "euc_jp"),
        (POLISH, "iso8859-2"),
        ("Почему паром опоздал на целый час?", "koi8-r"),
        ("¿Cuándo saldrá el próximo tren? Mañana, después de la reunión.", "cp1252"),
        ("1 +AGE- 2", "ascii"),
        ("+MBRCOMET", "ascii"),
    ],
)
@pytest.mark.parametrize("separator", ",;\t")
def test_usual_encodings_and_separators(tmp_path, words, encoding, separator):
    text = delimited([["id", "words"], ["1", words]], separator, "\r\n")
    assert read(tmp_path, text, encoding).columns == {"id": ["1"], "words": [words]}


@given(
    st.lists(st.text(" ,;\t|\"'\nab=ż", max_size=12), min_size=1, max_size=5),
    st.sampled_from(",;\t|"),
    st.sampled_from(["\n", "\r\n"]),
)
def test_whatever_a_spreadsheet_saves_is_read_back(tmp_path_factory, cells, separator, line_end):
    rows = [["id", "words"], *([str(n), cell.strip()] for n, cell in enumerate(cells))]
    table = read(tmp_path_factory.getbasetemp(), delimited(rows, separator, line_end), "utf-8-sig")
    assert table.columns["words"] == [clean(cell) for cell in cells]


def test_titles_empty_rows_and_extra_columns_are_skipped_but_rows_keep_their_numbers(tmp_path):
    table = read(
        tmp_path,
        'sep=;\nMy words, v2\n\n ID ;who;Words \n1;me;"a\nb"\n;;\n ID ;who;Words \n2;you; "c;d" \n3\n',
    )
    assert table.columns == {"id": ["1", "2", "3"], "words": ["a\nb", "c;d", ""]}
    assert (table.rows, table.ignored, table.where(5)) == ([5, 8, 9], ["who"], "t.csv, row 5")


def test_row_numbers_hold_through_a_long_file(tmp_path):
    table = read(tmp_path, "id,words\n" + "\n" * 1200 + "".join(f"{n},x\n" for n in range(1202, 2500)))
    assert list(map(str, table.rows)) == table.columns["id"]


def test_an_unquoted_tsv_keeps_its_quotation_marks(tmp_path):
    words = ['"Go," he said.', '"It never closes', 'until here"']
    assert read(tmp_path, "id\twords\n" + "".join(f"1\t{cell}\n" for cell in words)).columns["words"] == words


def test_text_is_nfc_with_line_feeds(tmp_path):
    assert read(tmp_path, 'id,words\r1,"e\u0301 \r\nb\u2028c\u00a0"').columns["words"] == ["é\nb\nc"]


@pytest.mark.parametrize(
    ("text", "told"),
    [
        ("id,words\n1,one, two\n", "row 2: has more cells than the header"),
        ('id,words\n1,ok\n2,"never closed\n3,lost\n', "row 3: a cell starts with a quotation mark"),
        ('id,words\n1,"Go" he said\n', "row 2: a cell starts with a quotation mark"),
        ('id\twords\n1\t"It opens\n2\tand closes"\n', "row 2: a quotation runs over several lines"),
        ("id,wrods\n", 'row 1: there is no column "words"; is "wrods" meant'),
        ("id,words,Words\n", '"words" is there 2 times'),
        ("", "has no header"),
    ],
)
def test_what_cannot_be_read_safely_is_refused(tmp_path, text, told):
    with pytest.raises(Refusal, match=told):
        read(tmp_path, text)


@pytest.mark.parametrize(
    ("value", "pattern", "shown"),
    [
        (0.5, "0%", "50%"),
        (7, "000", "007"),
        (1990, "General", "1990"),
        (0.1 + 0.2, "General", "0.3"),
        (1234.5, '"$"#,##0.00', "$1,234.50"),
        (0.75, "# ?/?", "3/4"),
        (2.5, "0", "3"),
        (-5, "#,##0_);[Red](#,##0)", "(5)"),
        (True, "General", "TRUE"),
        (datetime.date(2024, 3, 1), "yyyy-mm-dd", "2024-03-01"),
        (datetime.time(9, 30), "h:mm", "9:30"),
        (datetime.timedelta(hours=26, minutes=5), "[h]:mm", "26:05"),
        (12, "[$-409]0", "12"),
        (12, "[$-1010409]0", "12"),
        (datetime.time(14, 30), "[$-409]h:mm AM/PM", "2:30 PM"),
        (datetime.date(2024, 3, 1), '[$-409]mmmm d", "yyyy;@', "March 1, 2024"),
        (datetime.date(2024, 3, 1), 'd" de "m', "1 de 3"),
        (1234.5, "[$€-407]#,##0.00", "€1,234.50"),
        ("five", '@" km"', "five km"),
        ("a_x000D_\nb", "General", "a\nb"),
    ],
)
def test_a_workbook_cell_reads_as_it_was_shown(tmp_path, value, pattern, shown):
    assert workbook_cell(tmp_path, value, pattern) == shown


@pytest.mark.parametrize(
    ("value", "pattern", "told"),
    [
        (datetime.date(2024, 3, 1), "mm-dd-yy", "holds a date"),
        (datetime.date(2024, 1, 2), "d-mmm", "holds a date"),
        (datetime.time(9, 30), "[$-F400]h:mm:ss AM/PM", "holds a date or time"),
        (datetime.date(2024, 3, 1), '[$-411]ggge"年"m"月"d"日"', "has a number format"),
        (datetime.date(2024, 3, 1), "[$-1070000]d/m/yyyy", "has a number format"),
        (datetime.date(2024, 3, 1), "[$-th-TH,107]d/m/yyyy", "has a number format"),
        (12345, "[DBNum1]General", "has a number format"),
        ("#NAME?", "General", "holds the error #NAME"),
        ("=1+1", "General", "holds a formula with no value"),
    ],
)
def test_a_cell_whose_look_is_unknown_is_refused_by_name(tmp_path, value, pattern, told):
    with pytest.raises(Refusal, match=f"row 2: cell B2 {told}"):
        workbook_cell(tmp_path, value, pattern)


def test_a_merged_cell_holds_for_each_of_its_rows_and_unread_cells_do_no_harm(tmp_path):
    book = openpyxl.Workbook()
    for row in (["id", "words", "sum"], ["t1", "a", "=1+1"], [None, "b"], [None, "c"]):
        book.active.append(row)
    book.active.merge_cells("A2:A3")
    book.save(tmp_path / "t.xlsx")
    assert read_table(tmp_path / "t.xlsx", LAYOUT).columns["id"] == ["t1", "t1", ""]


def test_the_sheet_with_the_header_is_found_and_two_are_refused(tmp_path):
    rows = [["id", "words"], ["1", "a"]]
    path = save_workbook(tmp_path / "t.xlsx", {"Notes": [["hello"]], "Data": rows})
    assert read_table(path, LAYOUT).name == "t.xlsx, sheet Data"
    with pytest.raises(Refusal, match="the sheets One, Two all look like this table"):
        read_table(save_workbook(path, {"One": rows, "Two": rows}), LAYOUT)


@pytest.mark.parametrize(("name", "told"), [("t.xlsx", "is damaged"), ("t.xls", "save it as .xlsx")])
def test_other_files_are_refused(tmp_path, name, told):
    with pytest.raises(Refusal, match=told):
        read_table(write(tmp_path / name, "nonsense"), LAYOUT)
