"""One study's material, saved in each form that researchers use."""

import csv
import io
import json
import shutil
import tomllib
from dataclasses import dataclass, field

import openpyxl

from content.loading import load_study
from content.problems import Level

FORMS = ("folder", "tsv", "xlsx tables", "files", "zip", "workbook")


def delimited(rows, separator=",", line_end="\n"):
    text = io.StringIO()
    csv.writer(text, delimiter=separator, lineterminator=line_end).writerows(rows)
    return text.getvalue()


def save_workbook(path, sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return path


def write(path, text, encoding="utf-8"):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text.encode(encoding))
    return path


@dataclass
class Material:
    """By default, a small study without a fault."""

    settings: dict = field(default_factory=lambda: {"name": "trips", "language": "en"})
    tables: dict = field(
        default_factory=lambda: {
            "translations": [
                ["text", "system", "translation"],
                ["ferry", "alpha", "The ferry sails at noon.\n\nBring a ticket, please."],
                ["ferry", "beta", 'The "boat" goes out at midday; bring note.'],
                ["train", "alpha", "The train is late."],
                ["train", "beta", "The train has delay."],
            ],
            "questions": [
                ["text", "question", "A", "B", "C", "answer"],
                ["ferry", "When does it sail?", "At dawn", "At noon", "At night", "B"],
                ["ferry", "What is the code?", "007", "None", "NA", "A"],
                ["train", "How is the train?", "Early", "On time", "Late", "C"],
            ],
        }
    )

    @classmethod
    def of(cls, folder):
        tables = {
            path.stem: list(csv.reader(io.StringIO(path.read_text("utf-8-sig"))))
            for path in folder.glob("*.csv")
        }
        return cls(tomllib.loads((folder / "study.toml").read_text("utf-8")), tables)

    def add_column(self, table, heading, *cells):
        for row, cell in zip(self.tables[table], (heading, *cells), strict=True):
            row.append(cell)

    def save(self, parent, form="folder"):
        if form == "workbook":
            settings = [
                [name, (", ".join(value) or "[]") if isinstance(value, list) else value]
                for name, value in self.settings.items()
            ]
            sheets = {"study": [["setting", "value"], *settings], **self.tables}
            return save_workbook(parent / "study.xlsx", sheets)
        folder = parent / form
        lines = (
            f"{name} = {json.dumps(value, ensure_ascii=False)}\n" for name, value in self.settings.items()
        )
        write(folder / "study.toml", "".join(lines))
        for name, rows in self.tables.items():
            if form == "files" and name == "translations":
                for text, system, translation, *_ in rows[1:]:
                    write(folder / name / system / f"{text}.txt", f"{translation}\n")
            elif form == "xlsx tables":
                save_workbook(folder / f"{name}.xlsx", {"Sheet1": rows})
            elif form == "tsv":
                write(folder / f"{name}.tsv", delimited(rows, "\t"))
            else:
                write(folder / f"{name}.csv", delimited(rows))
        if form == "zip":
            shutil.make_archive(str(folder), "zip", parent, form)
            return folder.with_suffix(".zip")
        return folder


def loaded(path):
    checked = load_study(path)
    assert checked.study, checked.errors
    return checked.study


def errors(path):
    checked = load_study(path)
    assert checked.study is None
    return [str(problem) for problem in checked.errors]


def warnings(path):
    checked = load_study(path)
    assert checked.study, checked.errors
    return [str(problem) for problem in checked.problems if problem.level is Level.WARNING]


def belebele(path, dialect, change=lambda row: row, passages=10):
    """Two questions a passage. Pairs of passages share a link and differ in their split."""
    rows = [
        {
            "link": f"https://example.org/wiki/Page_{n // 2}",
            "split": ("dev", "devtest")[n % 2],
            "question_number": number,
            "flores_passage": f"{dialect} passage {n}.\nMore.",
            "question": f"{dialect} question {n}?",
            **{f"mc_answer{option}": f"option {option}" for option in range(1, 5)},
            "correct_answer_num": str(n % 4 + 1) if number == 1 else n % 4 + 1,
            "dialect": dialect,
        }
        for n in range(passages)
        for number in (2, 1)
    ]
    rows = rows if dialect == "eng_Latn" else rows[::-1]
    return write(path / f"{dialect}.jsonl", "".join(json.dumps(change(row)) + "\n" for row in rows))
