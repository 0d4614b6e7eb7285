"""A study's archive, written and read back: its tables, their codebook, and all it takes to run it again."""

import hashlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import fields, replace
from functools import cached_property
from importlib.metadata import version
from importlib.resources import files
from pathlib import Path, PureWindowsPath
from typing import Any, Literal
from zipfile import ZIP_DEFLATED, ZipFile

import pandas as pd
from pydantic import ConfigDict, ValidationError

from analysis.data import codebook, scoring
from analysis.data.dataset import Correction, Dataset, Opening, Standing
from analysis.data.grading import unreviewed
from analysis.data.long_table import converted
from analysis.formatting.names import listed
from content.frozen import Frozen
from content.model.race import Look
from content.model.settings import Completion
from content.model.study import Cell, Study
from content.problems import Refusal
from content.tables.files import InputFile, folder_files, zip_entries
from content.tables.reader import MAX_BYTES, MAX_ROWS, TableSpec, find_table, raw_tables_in
from content.writing.formulas import escape_formula, is_formula
from content.writing.replacing import replacing

_EVERY_FILE = (
    "UTF-8. Text that a spreadsheet would run as a formula (it starts with =, +, - or @, and is no number) "
    'has an apostrophe put before it. In R: read.csv(file, fileEncoding = "UTF-8-BOM", na.strings = "").'
)
_OF_A_SITTING = ["sitting", "participant", *scoring.CELL, "kind"]
_ALONE = "make the export again, or move answers.csv to another folder to analyse it alone"
README, STUDY_ZIP, MANIFEST = "README.md", "matura-study.zip", "matura-export.json"
# What the report is made from, but for times and wordings, which a spreadsheet may round or respell.
_CHECKED = {
    "answers": (
        *("sitting", "question", "outcome", "correct", "first_correct"),
        *("scored", "attention_check", "excluded", "stopped", "unreviewed", "judged_by"),
    ),
    "sittings": (
        *("sitting", "participant", "text", "language", "system", "kind", "stage", "measure"),
        *("status", "scored", "left_out", "flags", "proficiency", "stopped", "simulated"),
    ),
    "ratings": ("sitting", "scale", "rating", "scored"),
    "participants": ("participant", "pilot", "status", "left_out", "simulated"),
}


class SharedStudy(Study):
    """A study without its completion codes, contact and messages. It keeps the hash of the whole."""

    whole_digest: str

    @cached_property
    def digest(self) -> str:
        return self.whole_digest


class Manifest(Frozen):
    """What an export holds beside its tables, so that it gives the report of its study.

    `erased` has the text, language, system and count. `fingerprints` show whether a table was edited.
    """

    # `format` says when an export needs a later Matura.
    model_config = ConfigDict(extra="ignore")

    format: Literal[1, 2] = 2
    matura: str = ""
    name: str
    standing: Standing
    planned_sittings: int | None = None
    simulation: str = ""
    reference: str = ""
    notes: tuple[str, ...] = ()
    decisions: tuple[Correction, ...] = ()
    erased: tuple[tuple[str, str, str, int], ...] = ()
    looks: tuple[Look, ...] = ()
    opening: Opening | None = None
    fingerprints: Mapping[str, str] = {}
    study: SharedStudy | None = None


# The parts of a dataset that a manifest holds just as they are.
CARRIED = ({field.name for field in fields(Dataset)} & set(Manifest.model_fields)) - {"erased", "study"}


def manifest_of(dataset: Dataset) -> Manifest:
    return Manifest(
        **{name: getattr(dataset, name) for name in CARRIED},
        matura=version("matura"),
        erased=tuple((*cell, count) for cell, count in sorted(dataset.erased.items())),
        fingerprints={name: fingerprint(name, getattr(dataset, name)) for name in codebook.TABLES},
        study=shared(dataset.study) if dataset.study else None,
    )


def shared(study: Study) -> SharedStudy:
    """Exports get published. A completion code earns money, and a message may quote one."""
    settings = study.settings.model_copy(update={"completion": Completion(), "contact": "", "consent": ""})
    parts = {name: getattr(study, name) for name in Study.model_fields}
    return SharedStudy(**parts | {"settings": settings, "wording": {}}, whole_digest=study.digest)


def fingerprint(name: str, table: pd.DataFrame) -> str:
    """The same for any order of the rows, and for any version of pandas."""
    first, *others = (_spelled(table[column]) for column in _CHECKED[name] if column in table)
    rows = sorted(map("\t".join, zip(first, *others, strict=True)))
    return hashlib.sha256("\n".join(rows).encode()).hexdigest()[:16]


def _spelled(column: pd.Series) -> list[str]:
    codes, values = pd.factorize(column, use_na_sentinel=False)
    spellings = [value if isinstance(value, str) else f"{value:g}" for value in values]
    return [spellings[code] for code in codes.tolist()]


def write_export(dataset: Dataset, out: Path) -> list[Path]:
    frames, entries = {}, list[tuple[str, str, str]]()
    for table, meanings in codebook.TABLES.items():
        name, frame = f"{table}.csv", getattr(dataset, table)
        columns = list(dict.fromkeys([*meanings, *frame.columns]))
        frames[name] = frame[columns]
        explained = meanings | codebook.GAPS
        entries += ((name, one, explained.get(one) or codebook.extra_meaning(one)) for one in columns)
    entries.append(("every file", "", _EVERY_FILE))
    frames["codebook.csv"] = pd.DataFrame(entries, columns=["file", "column", "meaning"])
    for name, frame in frames.items():
        _require_replaceable(out / name, frame)
    # The manifest moves last, so that a power cut cannot leave early answers beside "the study has ended".
    # A README that is there already may have the researcher's own words in it.
    names = [*frames, *([] if (out / README).exists() else [README]), STUDY_ZIP, MANIFEST]
    manifest = manifest_of(dataset)
    with replacing(out, names) as scratch:
        for name, frame in frames.items():
            write_csv(frame, scratch / name)
        (scratch / README).write_bytes((files("analysis.data") / "export_readme.md").read_bytes())
        if manifest.study:
            _write_study(manifest.study, scratch / STUDY_ZIP)
        (scratch / MANIFEST).write_bytes(f"{manifest.model_dump_json(indent=1)}\n".encode())
    return [out / name for name in names if (out / name).exists()]


def _write_study(study: Study, path: Path) -> None:
    """Unless a workbook would cut a text short. The manifest has the whole study in any case."""
    # These load openpyxl, for which reading answers must not wait.
    from content.writing.starter import study_workbook
    from content.writing.tables import EXCEL_CELL

    texts = (*(row.translation for row in study.translations), *(text.source for text in study.texts))
    if any(len(text) > EXCEL_CELL for text in texts):
        return
    with ZipFile(path, "w", ZIP_DEFLATED) as archive:
        archive.writestr("study.xlsx", study_workbook(study))
        for name, text in study.record.items():
            if ".." not in PureWindowsPath(name).parts:
                archive.writestr(name, text.encode(errors="replace"))


def write_payments(table: pd.DataFrame, out: Path) -> Path:
    file = out / "payments.csv"
    _require_replaceable(file, table)
    with replacing(out, [file.name], private=True) as scratch:
        write_csv(table, scratch / file.name)
    return file


def write_csv(frame: pd.DataFrame, path: Path) -> None:
    """CSV that Excel and R both read, and in which no cell runs as a formula."""
    safe = frame.set_axis([escape_formula(str(name)) for name in frame.columns], axis="columns")
    for place, (_, column) in enumerate(frame.items()):
        if not pd.api.types.is_numeric_dtype(column):
            risky = {v: escape_formula(v) for v in column.unique() if isinstance(v, str) and is_formula(v)}
            if risky:
                safe.isetitem(place, [risky.get(value, value) for value in column])
    # Without the byte-order mark, Excel reads the file in the machine's legacy encoding.
    safe.to_csv(path, index=False, encoding="utf-8-sig", lineterminator="\r\n")


def _require_replaceable(path: Path, frame: pd.DataFrame) -> None:
    """A file with other columns is the researcher's own, or one that they have added to."""
    if not path.is_file():
        return
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        header = file.readline().strip()
    found, ours = _fixed(header.split(",")), _fixed(frame.columns)
    from_earlier_release = "simulated" in found and found[0] == ours[0] and set(found) < set(ours)
    if header and found != ours and not from_earlier_release:
        raise Refusal(
            f"Nothing was written, as it would overwrite {path}, whose columns are not Matura's. "
            "Move that away, or choose another --out."
        )


def _fixed(columns: Iterable[str]) -> list[str]:
    return [name for name in columns if not codebook.extra_meaning(name) and name not in codebook.GAPS]


def export_at(path: Path, study: Study | None) -> Dataset | Path:
    """The export in this folder or zip, or around this answers.csv. If there is none, the table to read."""
    if path.suffix.lower() == ".zip" and path.is_file():
        return _read_export(zip_entries(InputFile.at(path), MAX_BYTES), study)
    if path.suffix.lower() == ".db":
        raise Refusal(f"{path.name} is a database, not a table. Run: matura report --db {path}")
    table = path / "answers.csv" if path.is_dir() else path
    if table.name.lower() == "answers.csv" and table.with_name(MANIFEST).is_file():
        return _read_export(folder_files(table.parent, ()), study)
    return table


def _read_export(inputs: Sequence[InputFile], study: Study | None) -> Dataset:
    """`study` takes the place of the export's own."""
    manifest = _read_manifest(_named(MANIFEST, inputs))
    tables = {name: _read(name, _named(f"{name}.csv", inputs)) for name in codebook.TABLES}
    if edited := list(_edited(tables, manifest)):
        raise Refusal(
            f"{listed(edited)} changed after the export, by hand or in a spreadsheet, which may turn an id "
            f"such as 007 into 7. To leave out a reader or a question, use /exclude. Then {_ALONE}."
        )
    answers = tables["answers"]
    # Matura 0.2 did not write these columns.
    if "unreviewed" not in answers:
        answers["unreviewed"] = unreviewed(answers)
        if "key" in answers:
            answers["judged_by"] = ""
    # A spreadsheet respells a name such as 007, and drops a score's last digits.
    for rows in tables.values():
        rows["study"] = pd.Series(manifest.name, index=rows.index, dtype="str")
    tables["sittings"] = scoring.rescored(tables["sittings"], answers)
    parts: dict[str, Any] = {name: getattr(manifest, name) for name in CARRIED} | tables
    if study and manifest.study and _material(study) != _material(manifest.study):
        note = "This is not the study's own report: --study differs from the study in the export."
        parts["notes"] = (*manifest.notes, note)
    erased = {Cell(*row[:3]): row[3] for row in manifest.erased}
    return Dataset(**parts, erased=erased, study=study or manifest.study)


def _named(name: str, inputs: Sequence[InputFile]) -> InputFile:
    """From whichever folder of a zip holds it."""
    found = [file for file in inputs if file.path.name.lower() == name]
    if len(found) > 1:
        raise Refusal(f"The zip holds {name} twice; unpack it, and name one export's folder.")
    if not found:
        raise Refusal(f"There is no {name}, so this is damaged or no export; {_ALONE}.")
    return found[0]


def _read_manifest(file: InputFile) -> Manifest:
    try:
        return Manifest.model_validate_json(file.read(MAX_BYTES).removeprefix(b"\xef\xbb\xbf"))
    except ValidationError as error:
        fault = error.errors()[0]
        cause = ": ".join([*map(str, fault["loc"][:1]), fault["msg"]])
        raise Refusal(
            f"{file.name}: is damaged, or comes from a later Matura ({cause}); "
            "make the export again, or upgrade Matura"
        ) from None


def _read(name: str, file: InputFile) -> pd.DataFrame:
    raws = raw_tables_in(file, MAX_BYTES)
    known = (*codebook.TABLES[name], *(codebook.GAPS if name == "answers" else ()))
    spec = TableSpec(tuple(column for column in codebook.TABLES[name] if column != "unreviewed"), known)
    table = find_table(raws, spec, MAX_ROWS)
    if extras := tuple(filter(codebook.extra_meaning, table.ignored)) if name == "participants" else ():
        table = find_table(raws, replace(spec, optional=extras), MAX_ROWS)
    return converted(table).filter([*known, *extras]).reset_index(drop=True)


def _edited(tables: Mapping[str, pd.DataFrame], manifest: Manifest) -> Iterator[str]:
    sittings = set(tables["sittings"][_OF_A_SITTING].itertuples(index=False, name=None))
    intact = {
        name: fingerprint(name, rows) == manifest.fingerprints.get(name) for name, rows in tables.items()
    }
    for name, rows in tables.items():
        # Only the fingerprint of sittings.csv covers who read what.
        if intact["sittings"] and name in ("answers", "ratings"):
            intact[name] &= sittings.issuperset(rows[_OF_A_SITTING].drop_duplicates().itertuples(index=False))
        if not intact[name]:
            yield f"{name}.csv"


def _material(study: Study) -> dict[str, object]:
    return shared(study).model_dump(exclude={"whole_digest", "metrics", "record"})
