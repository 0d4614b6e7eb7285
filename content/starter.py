"""The small study that `matura new` writes, and the annotated `study.toml` that importers share."""

import tomllib
from collections.abc import Mapping
from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import Any

from content.problems import Refusal
from content.writing import Sheet, study_name, table_file, toml_line, workbook_bytes, write_new

_CHOSEN = (
    "language",
    "title",
    "source_language",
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
    starter = _starter()
    chosen = {"name": study_name(path)} | {setting: starter["settings"][setting][0] for setting in _CHOSEN}
    if path.suffix.lower() == ".xlsx":
        sheets = {
            name: _settings_sheet(chosen) if name == "study" else _sheet(name) for name in starter["notes"]
        }
        write_new(path.parent, {path.name: workbook_bytes(sheets, starter["notes"])})
        return
    contents = {"study.toml": study_toml(chosen, starter["about"])}
    for name in starter["rows"]:
        contents |= table_file(name, _sheet(name))
    write_new(path, contents)


def study_toml(chosen: Mapping[str, object], about: str) -> bytes:
    """The chosen settings, then every other one as a comment, ready to turn on."""
    settings = _starter()["settings"]
    lines = [f"# {about}", ""]
    lines += (f"{toml_line(name, value)}  # {settings[name][1]}" for name, value in chosen.items())
    lines += ["", "# More settings, with example values. Remove a line's first # to use it."]
    lines += (
        f"# {toml_line(name, example)}  # {note}"
        for name, (example, note) in settings.items()
        if name not in chosen
    )
    return "\n".join([*lines, ""]).encode()


def _settings_sheet(chosen: Mapping[str, object]) -> Sheet:
    rows = [
        [name, _typed(chosen.get(name, "")), _typed(example), note]
        for name, (example, note) in _starter()["settings"].items()
    ]
    return [list(_starter()["notes"]["study"]), *rows, ["", "", "", _starter()["about"]]]


def _typed(value: object) -> str:
    if isinstance(value, list):
        return ", ".join(value)
    return str(value).lower() if isinstance(value, bool) else str(value)


def _sheet(name: str) -> Sheet:
    columns = list(_starter()["notes"][name])
    return [
        columns,
        *([row.get(column, "") for column in columns] for row in _starter()["rows"].get(name, [])),
    ]


@cache
def _starter() -> dict[str, Any]:
    return tomllib.loads((files("content") / "starter.toml").read_text("utf-8"))
