import zipfile

import openpyxl
import pytest
from openpyxl.chart import BarChart

from content.authoring.adding import add_rows
from content.loading import read_unfinished
from content.problems import ProblemList, Refusal
from content.reading.inputs import find_inputs
from content.reading.specs import QUESTIONS
from study_forms import FORMS, Material, delimited, loaded, write

ROW = {
    "text": "train",
    "question": 'Is "Łódź" <far>; or & near,\nthen?',
    "A": "=1+1",
    "B": '"No"',
    "C": "007",
    "D": "-5",
    "answer": "D",
    "tags": "new",
}


def assert_added(question):
    assert (question.question, question.key, question.tags) == (ROW["question"], 3, ("new",))
    assert question.options == ("=1+1", '"No"', "007", "-5")


def parts(path):
    with zipfile.ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


@pytest.mark.parametrize("form", FORMS)
def test_rows_and_columns_join_the_researchers_own(tmp_path, form):
    path = Material().save(tmp_path, form)
    before = loaded(path)

    add_rows(path, QUESTIONS, [ROW])

    after = loaded(path)
    assert (after.questions[:-1], after.translations) == (before.questions, before.translations)
    assert_added(after.questions[-1])


@pytest.mark.parametrize("form", FORMS)
def test_a_missing_table_is_made(tmp_path, form):
    material = Material()
    del material.tables["questions"]
    path = material.save(tmp_path, form)

    add_rows(path, QUESTIONS, [ROW | {"text": "ferry"}])
    add_rows(path, QUESTIONS, [ROW])

    first, second = loaded(path).questions
    assert_added(first)
    assert_added(second)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_csv_keeps_its_own_lines_and_gains_no_formula(tmp_path, encoding):
    material = Material()
    material.add_column("questions", "notes", "żółw", "", "ask Ann")
    path = material.save(tmp_path)
    own = "My questions\r\n\r\n" + delimited(material.tables["questions"], ";", "\r\n").rstrip()
    file = write(path / "questions.csv", own, encoding)

    add_rows(path, QUESTIONS, [ROW])

    saved = file.read_bytes()
    assert saved.startswith((own.replace("notes", "notes;D;tags") + "\r\n").encode(encoding))
    assert "; =1+1;" in saved.decode(encoding)
    assert_added(loaded(path).questions[-1])


def test_a_csv_keeps_the_researchers_own_formulas_and_signs(tmp_path):
    path = Material().save(tmp_path, "folder")
    table = "text,question,A,B,answer,notes\ntrain,How cold?,-5 degrees,+5 degrees,A,=LEN(B2)\n"
    write(path / "questions.csv", table)
    add_rows(path, QUESTIONS, [{"text": "train", "question": "Sum?", "A": "=1+1", "B": "3", "answer": "A"}])
    assert (path / "questions.csv").read_text() == f"{table}train,Sum?, =1+1,3,A,\n"


def test_joined_files_without_quoting_take_new_rows_and_columns(tmp_path):
    material = Material()
    header, *rows = material.tables.pop("questions")
    rows[0][1] = '"When" does it sail?'
    path = material.save(tmp_path)
    write(
        path / "questions.tsv", "".join("\t".join(row) + "\n" for row in (header, *rows[:2], header, rows[2]))
    )
    before = loaded(path).questions

    add_rows(path, QUESTIONS, [ROW])

    assert loaded(path).questions[:-1] == before and before[0].question == rows[0][1]
    assert_added(loaded(path).questions[-1])


def test_a_csv_in_an_older_encoding_keeps_its_letters(tmp_path):
    material = Material()
    material.tables["questions"][1][1] = "Wann fährt die große Fähre über den Fluß zurück?"
    path = material.save(tmp_path)
    write(path / "questions.csv", delimited(material.tables["questions"]), "cp1252")

    add_rows(path, QUESTIONS, [ROW])

    assert loaded(path).questions[0].question == material.tables["questions"][1][1]
    assert_added(loaded(path).questions[-1])


@pytest.mark.parametrize("form", FORMS)
def test_rows_are_changed_and_deleted_and_notes_stay(tmp_path, form):
    material = Material()
    material.tables["questions"][1][1] = "Two\nlines?"
    material.add_column("questions", "notes", "gone", "ask Ann", "ask Bo")
    path = material.save(tmp_path, form)
    parsed = read_unfinished(path)
    first, second, third = parsed.study.questions
    where = parsed.reader.locations

    add_rows(path, QUESTIONS, [], {where[first]: None, where[second]: {"tags": "new"}})

    assert [(q.question, q.options, q.tags) for q in loaded(path).questions] == [
        (second.question, second.options, ("new",)),
        (third.question, third.options, ()),
    ]
    rows = list(find_inputs(path, ProblemList()).tables["questions"].raw.rows())
    assert [row[rows[0].index("notes")] for row in rows[1:]] == ["ask Ann", "ask Bo"]


@pytest.mark.parametrize(
    "add", [lambda sheet: sheet.add_chart(BarChart()), lambda sheet: sheet.append(["=1+1"])]
)
def test_a_workbook_that_would_lose_something_is_not_changed(tmp_path, add):
    path = Material().save(tmp_path, "workbook")
    book = openpyxl.load_workbook(path)
    add(book.create_sheet("budget"))
    book.save(path)
    before = path.read_bytes()

    with pytest.raises(Refusal, match=r"formulas, charts, .* would be lost"):
        add_rows(path, QUESTIONS, [ROW])

    assert path.read_bytes() == before


def test_a_workbook_keeps_its_other_sheets_notes_and_formats(tmp_path):
    path = Material().save(tmp_path, "workbook")
    book = openpyxl.load_workbook(path)
    book.create_sheet("budget").append(["pay", 0.125])
    book["budget"]["B1"].number_format = "0%"
    book["questions"]["H2"] = "ask Ann"
    book["questions"]["B5"].number_format = book["questions"]["B9"].number_format = "@"
    book.save(path)

    add_rows(path, QUESTIONS, [ROW])

    pay = openpyxl.load_workbook(path)["budget"]["B1"]
    assert (pay.value, pay.number_format) == (0.125, "0%")
    sheet = openpyxl.load_workbook(path)["questions"]
    assert (sheet["H2"].value, sheet["B5"].value, sheet["B5"].number_format) == (
        "ask Ann",
        ROW["question"],
        "@",
    )
    assert (sheet["C5"].value, sheet["C5"].data_type) == ("=1+1", "s")


def test_a_zip_keeps_its_other_files_and_names_that_macos_wrote(tmp_path):
    path = Material().save(tmp_path, "zip")
    with zipfile.ZipFile(path, "a") as archive:
        archive.writestr("zip/XXXXXXw.txt", "notes")
    path.write_bytes(path.read_bytes().replace(b"XXXXXX", "żół".encode()))

    add_rows(path, QUESTIONS, [ROW])

    assert parts(path)["zip/żółw.txt"] == b"notes"


def test_rows_that_would_be_misread_change_nothing(tmp_path):
    path = Material().save(tmp_path, "workbook")
    book = openpyxl.load_workbook(path)
    book["questions"].merge_cells("A4:A9")
    book.save(path)
    before = path.read_bytes()

    with pytest.raises(Refusal, match="Nothing was added"):
        add_rows(path, QUESTIONS, [ROW | {"text": "ferry"}])

    assert path.read_bytes() == before


def test_a_full_disk_changes_nothing(tmp_path, monkeypatch):
    def fail(_):
        raise OSError(28, "No space left on device")

    path = Material().save(tmp_path)
    before = {file: file.read_bytes() for file in path.iterdir()}
    monkeypatch.setattr("os.fsync", fail)

    with pytest.raises(Refusal, match="No space left"):
        add_rows(path, QUESTIONS, [ROW])

    assert {file: file.read_bytes() for file in path.iterdir()} == before
