"""The dataset of a study, from its export. An export that was edited is refused."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd
from pydantic import ValidationError

from analysis.data import scoring
from analysis.data.codebook import GAPS, TABLES, extra_meaning
from analysis.data.dataset import Dataset
from analysis.data.export import CARRIED, MANIFEST, Manifest, fingerprint, shared
from analysis.data.grading import unreviewed
from analysis.data.long_table import converted
from analysis.formatting.names import listed
from content.model.study import Cell, Study
from content.problems import Refusal
from content.tables.files import InputFile, folder_files, zip_entries
from content.tables.reader import MAX_BYTES, MAX_ROWS, TableSpec, find_table, raw_tables_in

_OF_A_SITTING = ["sitting", "participant", *scoring.CELL, "kind"]
_ALONE = "make the export again, or move answers.csv to another folder to analyse it alone"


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


def _read_export(files: Sequence[InputFile], study: Study | None) -> Dataset:
    """`study` takes the place of the export's own."""
    manifest = _read_manifest(_named(MANIFEST, files))
    tables = {name: _read(name, _named(f"{name}.csv", files)) for name in TABLES}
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


def _named(name: str, files: Sequence[InputFile]) -> InputFile:
    """From whichever folder of a zip holds it."""
    found = [file for file in files if file.path.name.lower() == name]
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
    raws, known = raw_tables_in(file, MAX_BYTES), (*TABLES[name], *(GAPS if name == "answers" else ()))
    spec = TableSpec(tuple(column for column in TABLES[name] if column != "unreviewed"), known)
    table = find_table(raws, spec, MAX_ROWS)
    if extras := tuple(filter(extra_meaning, table.ignored)) if name == "participants" else ():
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
