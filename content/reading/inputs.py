"""Finds a study's parts in any of its forms: a folder, a zip or a workbook."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from content.problems import ProblemList, Unreadable, advice
from content.reading import specs
from content.reading.headings import check_unread_columns
from content.tables.encodings import encoding_of
from content.tables.files import RECORD_FOLDERS, SUBFOLDERS, InputFile, folder_files, zip_files
from content.tables.reader import (
    OTHER_SPREADSHEETS,
    InputTable,
    RawTable,
    TableSpec,
    find_header,
    find_table,
    raw_tables_in,
)
from content.text.names import normalise_heading
from content.text.phrases import first_few, nearest, quoted

_WORKBOOK_SUFFIXES = (".xlsx", *OTHER_SPREADSHEETS)
TABLE_SUFFIXES = (".csv", ".tsv", *_WORKBOOK_SUFFIXES)
_RECORD_SUFFIXES = (".txt", ".md", ".json", ".jsonl", ".toml", "")


class Holder(NamedTuple):
    """A file that may hold a table, or a `sheet` of the workbook that holds them all."""

    file: InputFile
    sheet: RawTable | None = None

    @property
    def name(self) -> str:
        return (self.sheet or self.file).name

    @property
    def title(self) -> str:
        return normalise_heading(self.sheet.sheet if self.sheet else self.file.path.stem)

    def raw_tables(self) -> list[RawTable]:
        return [self.sheet] if self.sheet else raw_tables_in(self.file)


class Inputs:
    """A study's files. `find_inputs` fills in `tables`, and names in `broken` those that it cannot read."""

    def __init__(self, path: Path, subfolders: Sequence[str] = SUBFOLDERS) -> None:
        self.path = study_path(path)
        self.name = self.path.absolute().name
        self.files = _files(self.path, subfolders)
        self.top = [file for file in self.files if len(file.path.parts) == 1]
        self.toml = next((file for file in self.top if file.name.lower() == "study.toml"), None)
        self.holders = [Holder(file) for file in self.top if file.suffix in TABLE_SUFFIXES]
        self.workbook = None
        if not self.toml and len(self.holders) == 1 and self.holders[0].file.suffix in _WORKBOOK_SUFFIXES:
            self.workbook = self.holders[0].file
            self.name = self.workbook.name
            self.holders = [Holder(self.workbook, sheet) for sheet in raw_tables_in(self.workbook)]
        self.tables: dict[str, InputTable] = {}
        self.broken: set[str] = set()

    def under(self, folder: str) -> list[InputFile]:
        """A workbook holds all of a study's own translations and wording."""
        return [] if self.workbook and folder in ("translations", "wording") else _under(folder, self.files)

    def record(self) -> dict[str, str]:
        """The text files that show how the study was made, by path."""
        home = record_home(self.path)
        files = [*self.files, *(folder_files(home) if home != self.path and home.is_dir() else ())]
        kept = (file for folder in RECORD_FOLDERS for file in _under(folder, files))
        contents = {file.name: file.read() for file in kept if file.suffix in _RECORD_SUFFIXES}
        return {name: data.decode(encoding_of(data), "replace") for name, data in contents.items()}


def study_path(typed: Path) -> Path:
    """A folder's `study.toml` stands for the folder."""
    if not typed.exists():
        raise Unreadable(
            str(typed), "there is no such folder or file; `matura new` writes a study to start from"
        )
    return typed.parent if typed.name.lower() == "study.toml" else typed


def record_home(study: Path) -> Path:
    """The folder that holds a study's record. That of a zip or workbook is beside it."""
    study = study_path(study)
    return study if study.is_dir() else study.with_name(f"{study.stem}-files")


def _files(path: Path, subfolders: Sequence[str]) -> list[InputFile]:
    if path.is_dir():
        return folder_files(path, subfolders)
    file = InputFile.at(path)
    if file.suffix not in (".zip", *_WORKBOOK_SUFFIXES):
        raise Unreadable(
            file.name, "is not a study; give a study's folder, a .zip of one, or an .xlsx workbook"
        )
    return zip_files(file) if file.suffix == ".zip" else [file]


def _under(folder: str, files: list[InputFile]) -> list[InputFile]:
    return [file for file in files if len(file.path.parts) > 1 and file.path.parts[0].lower() == folder]


def find_inputs(path: Path, problems: ProblemList) -> Inputs:
    """With the tables read."""
    inputs = Inputs(path)
    for spec in specs.ALL:
        named = [holder for holder in inputs.holders if holder.title == spec.name]
        toml = [inputs.toml.name] if inputs.toml and spec is specs.SETTINGS else []
        if len(rivals := [*(holder.name for holder in named), *toml]) > 1:
            names = first_few(rivals, " and ")
            problems.error(inputs.name, f"holds {names}; keep one, so that it is clear which counts")
        elif named:
            with problems.catching():
                inputs.tables[spec.name] = _read(named[0], spec, problems)
        elif spec is specs.SETTINGS and not inputs.toml:
            problems.error(inputs.name, _no_settings(inputs))
        if named and spec.name not in inputs.tables:
            inputs.broken.add(spec.name)
    _point_out_misnamed(inputs, problems)
    return inputs


def _read(holder: Holder, spec: TableSpec, problems: ProblemList) -> InputTable:
    table = find_table(holder.raw_tables(), spec)
    if table.raw.guess:
        problems.warn(table.name, table.raw.guess)
    if spec is specs.QUESTIONS:
        check_unread_columns(table, problems)
    absent = [column for column in spec.optional if column not in table.columns]
    for heading in table.ignored:
        if close := nearest(normalise_heading(heading), absent, cutoff=0.8):
            problems.warn(table.name, f'the column {quoted(heading)} is ignored; did you mean "{close}"?')
    return table


def _no_settings(inputs: Inputs) -> str:
    if inputs.workbook:
        return (
            'has no sheet "study"; add one with the columns setting and value. '
            'To import a table of translations instead, give the original\'s column the heading "source"'
        )
    if close := nearest("study.toml", [file.name for file in inputs.top], cutoff=0.75):
        return f"has no study.toml; rename {quoted(close)}"
    return f"has no study.toml; {advice('`matura new`', '/new')} writes a study to start from"


def _point_out_misnamed(inputs: Inputs, problems: ProblemList) -> None:
    """A study can be valid without one of its tables, so a misnamed one must not pass unseen."""
    present = {holder.title for holder in inputs.holders} | ({"study"} if inputs.toml else set())
    absent = [spec.name for spec in specs.ALL if spec.name not in present and spec is not specs.SEARCHES]
    # The parts that the study lacks in any form. Only these are looked for by their header too.
    lacking = [specs.QUESTIONS, specs.GAPS] if present.isdisjoint(("questions", "gaps")) else []
    lacking += [specs.TRANSLATIONS] if "translations" in absent and not inputs.under("translations") else []
    for holder in inputs.holders:
        if any(holder.title == spec.name for spec in specs.ALL):
            continue
        parts = (name for name in absent if name in holder.title)
        by_name = nearest(holder.title, absent, cutoff=0.75) or next(parts, "")
        close = by_name or next((spec.name for spec in lacking if _has_header(holder, spec)), "")
        message = f'is not read under this name; did you mean "{close}"? Rename it, or move it out'
        if by_name == "questions" or (close == "translations" and specs.TRANSLATIONS in lacking):
            problems.error(holder.name, message)
            inputs.broken.add(close)
        elif close:
            problems.warn(holder.name, message)


def _has_header(holder: Holder, spec: TableSpec) -> bool:
    with suppress(Unreadable):
        return any(not find_header(raw, spec).missing for raw in holder.raw_tables())
    return False
