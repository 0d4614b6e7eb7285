"""Studies to edit: the starter, any study as a workbook, and an annotated `study.toml`."""

import json
import re
import tomllib
from collections.abc import Mapping, Sequence
from importlib.resources import files
from pathlib import Path
from typing import Any

from content.model.study import Search, Study
from content.problems import Refusal
from content.questions.gap import by_sentence, marked_sentence
from content.questions.multiple_choice import LETTERS, MultipleChoice
from content.writing.files import study_name, toml_line, write_new
from content.writing.tables import Sheet, table_file, workbook_bytes

_Rows = Sequence[Mapping[str, object]]

_STARTER = tomllib.loads((files("content.writing") / "starter.toml").read_text("utf-8"))
_CHOSEN = (
    "language",
    "title",
    "source_language",
    "goal",
    "texts_per_participant",
    "readers_per_cell",
    "ask_translator",
)


def write_starter(path: Path) -> None:
    """A workbook if the path ends in .xlsx, and otherwise a folder."""
    if path.is_file() or (path.is_dir() and any(path.iterdir())):
        raise Refusal(f"{path} is already there, and nothing was written. Choose a new name.")
    if path.suffix.lower() in (".zip", ".csv", ".tsv", ".xls", ".ods", ".toml"):
        raise Refusal(
            f"A new study cannot be a {path.suffix} file. Give a folder's name, or one that ends in .xlsx."
        )
    if path.suffix.lower() == ".xlsx":
        write_new(path.parent, {path.name: starter_workbook(study_name(path))})
        return
    contents = {"study.toml": study_toml(_chosen(study_name(path)), _STARTER["about"])}
    for name, rows in _STARTER["rows"].items():
        contents |= table_file(name, _sheet(name, rows))
    write_new(path, contents)


def starter_workbook(name: str) -> bytes:
    return _workbook(_chosen(name), _STARTER["rows"], _STARTER["about"])


def study_workbook(study: Study, about: str = "") -> bytes:
    """Laid out like the starter. A cell that only repeats a setting stays empty, to follow that setting."""
    settings = study.settings.model_dump(mode="json", exclude_defaults=True)
    codes = {f"completion.{ending}": code for ending, code in settings.pop("completion", {}).items()}
    inherited = {(name, settings.get(name)) for name in ("language", "source_language")}

    def cells(row: Mapping[str, Any]) -> dict[str, Any]:
        return {
            name: cell for name, value in row.items() if (name, cell := _cell_text(value)) not in inherited
        }

    rows = {
        "translations": [cells(row.model_dump()) for row in study.translations],
        "questions": [cells(question_row(row)) for row in study.questions],
        "gaps": [
            cells({"text": gaps[0].text, "language": gaps[0].language})
            | {"sentence": marked_sentence(gaps), "tags": ", ".join(gaps[0].tags)}
            for gaps in by_sentence(study.gaps)
        ],
        "texts": [cells(text.model_dump(exclude={"id"})) | {"text": text.id} for text in study.texts],
        "intake": [
            row | {"options": " | ".join(row.get("options", ()))} for row in settings.pop("intake", ())
        ],
        "wording": [
            {"language": language, "message": message, "text": text, "plural": plural}
            for language, messages in study.wording.items()
            for message, forms in messages.items()
            for plural, text in (forms if isinstance(forms, dict) else {"": forms}).items()
        ],
        "metrics": [
            row.model_dump(exclude={"lower_is_better"})
            | {"better": "lower" if row.lower_is_better else "higher"}
            for row in study.metrics
        ],
        "searches": [cells(search_row(search)) for search in study.searches],
    }
    return _workbook(settings | codes, rows, about)


def question_row(question: MultipleChoice) -> dict[str, str]:
    misleads = {one.system: one.words for one in question.misleads}
    return {
        **question.model_dump(include={"text", "language", "id", "question"}),
        **dict(zip(LETTERS, question.options, strict=False)),
        "answer": LETTERS[question.key],
        "tags": ", ".join(question.tags),
        "evidence": question.evidence,
        "misleads": json.dumps(misleads, ensure_ascii=False) if misleads else "",
        "writer": question.writer,
    }


def search_row(search: Search) -> dict[str, str]:
    row = search.model_dump() | {"source_only": search.source_only or None, "seen": " ".join(search.seen)}
    return {column: _cell_text(value) for column, value in row.items()}


def study_toml(chosen: Mapping[str, object], about: str) -> bytes:
    """The chosen settings, then every other one as a comment, ready to turn on."""
    settings = _STARTER["settings"]
    # The goal decides how many readers a study needs, so it is always written out, with its advice.
    chosen = {**chosen, "goal": chosen.get("goal", settings["goal"][0])}
    lines = [f"# {about}", ""]
    lines += (f"{toml_line(name, value)}  # {settings[name][1]}" for name, value in chosen.items())
    lines += ["", "# More settings, with example values. Remove a line's first # to use it."]
    lines += (
        f"# {toml_line(name, example)}  # {note}"
        for name, (example, note) in settings.items()
        if name not in chosen
    )
    return "\n".join([*lines, ""]).encode()


def _chosen(name: str) -> dict[str, object]:
    return {"name": name} | {setting: _STARTER["settings"][setting][0] for setting in _CHOSEN}


def _workbook(chosen: Mapping[str, object], rows: Mapping[str, _Rows], about: str) -> bytes:
    notes = _STARTER["notes"]
    sheets = {
        name: _settings_sheet(chosen, about) if name == "study" else _sheet(name, rows.get(name, []))
        for name in notes
        if name != "searches" or rows.get(name)
    }
    return workbook_bytes(sheets, notes)


def _settings_sheet(chosen: Mapping[str, object], about: str) -> Sheet:
    rows = [
        [name, _cell_text(chosen.get(name, "")), _cell_text(example), note]
        for name, (example, note) in _STARTER["settings"].items()
    ]
    return [list(_STARTER["notes"]["study"]), *rows, ["", "", "", about]]


def _cell_text(value: object) -> str:
    if isinstance(value, list):
        plain = value and all(re.fullmatch(r"\w([\w .-]*\w)?", item) for item in value)
        return ", ".join(value) if plain else json.dumps(value, ensure_ascii=False)
    if isinstance(value, float):
        return str(value).removesuffix(".0")
    if value is None:
        return ""
    return str(value).lower() if isinstance(value, bool) else str(value)


def _sheet(name: str, rows: _Rows) -> Sheet:
    columns = list(_STARTER["notes"][name])
    if more := sorted({column for row in rows for column in row}.difference(columns)):
        # These are the options after D, which go before the answer.
        position = columns.index("answer")
        columns[position:position] = more
    return [columns, *([_cell_text(row.get(column)) for column in columns] for row in rows)]
