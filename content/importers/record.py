"""What a study keeps of its first import. Later imports follow it, and the report's methods describe it."""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import StrEnum
from itertools import zip_longest
from pathlib import Path
from typing import Literal, NamedTuple

from pydantic import Field

from content.frozen import Frozen
from content.importers.corpus import Corpus, Version
from content.importers.lines import LineFile, read_ids, read_lines, without_canary
from content.importers.options import SOURCE
from content.problems import ProblemList, Refusal
from content.reading.settings import read_toml
from content.tables.files import InputFile
from content.text.cleaning import one_line
from content.text.phrases import quoted

RECORD_FILE = "record/import.json"
# Each line's document, so that later outputs are cut into the same texts.
DOCUMENTS = "documents.txt"
# Later outputs are compared with these lines, to see if they have slipped.
_SOURCE_LINES, _TRANSLATED_LINES = "lines/source.txt", "lines/translation.txt"


@dataclass(frozen=True)
class Sampling:
    """With neither `size` nor `readers`, every text within the bounds is taken."""

    size: int | None = None
    seed: int = 1
    # Enough for ten gaps or three questions, and no more than two minutes of reading.
    min_words: int = 50
    max_words: int = 200
    readers: int | None = None
    minutes: float | None = None


class Cutting(StrEnum):
    """What became of a long document."""

    WHOLE = "whole"
    OPENING_LINES = "opening-lines"
    PASSAGES = "passages"


class Excerpt(NamedTuple):
    """A text is the slice `start:stop` of its document's lines or paragraphs."""

    document: str
    start: int
    stop: int


class ImportRecord(Frozen):
    """Of the `documents` that were given, `candidates` texts could be made, and `texts` were taken.

    `shortened` of those are only a part of their document. `measured_on` is what words were counted in.
    """

    importer: Literal["aligned", "documents", "belebele"] = "aligned"
    files: tuple[str, ...] = ()
    documents: int = 0
    candidates: int = 0
    shortened: int = 0
    sampling: Sampling | None = None
    cutting: Cutting = Cutting.WHOLE
    measured_on: Literal["reference", "source", "systems"] = "systems"
    paragraphs: bool = False
    unescape: bool = False
    allow_slips: bool = False
    texts: dict[str, Excerpt] = Field(default_factory=dict)


def files_to_keep(record: ImportRecord, corpus: Corpus) -> dict[str, bytes]:
    translation = [*corpus.translations.values()][-1].lines
    ids = ["canary", *corpus.ids[1:]] if translation[0] and not corpus.ids[0] else corpus.ids
    source = corpus.files[SOURCE].lines if SOURCE in corpus.files else ()
    return {RECORD_FILE: f"{record.model_dump_json(indent=1)}\n".encode()} | {
        name: "".join(f"{one_line(line)}\n" for line in lines).encode()
        for name, lines in ((DOCUMENTS, ids), (_SOURCE_LINES, source), (_TRANSLATED_LINES, translation))
        if any(lines)
    }


def import_record(record: Mapping[str, str]) -> ImportRecord | None:
    """From `Study.record`. None if the study was not imported, or the file was edited beyond reading."""
    try:
        return ImportRecord.model_validate_json(record.get(RECORD_FILE, ""))
    except ValueError:
        return None


def first_import(folder: Path) -> ImportRecord | None:
    """The record in a study's folder. A study of 0.2 has it in two TOML files."""
    old = [path for path in (folder / "import.toml", folder / "sample.toml") if path.is_file()]
    path = old[-1] if old else folder / RECORD_FILE
    if not path.is_file():
        return None
    try:
        if not old:
            return ImportRecord.model_validate_json(path.read_text("utf-8-sig"))
        fields = dict(item for one in old for item in read_toml(InputFile.at(one), ProblemList())[0].items())
        texts = {text: (text, 0, count) for text, count in fields.pop("lines", {}).items()}
        return ImportRecord(**fields, texts=texts, cutting=Cutting.OPENING_LINES if texts else Cutting.WHOLE)
    except ValueError:
        raise Refusal(f"{path} is damaged. Restore it, or import everything into a new folder.") from None


def _kept(folder: Path) -> tuple[list[str], LineFile | None, LineFile | None]:
    """Each line's document, source and translation, as far as the study has them."""
    if not (folder / DOCUMENTS).is_file():
        return [], None, None
    paths = folder / _SOURCE_LINES, folder / _TRANSLATED_LINES
    source, translation = (read_lines(path, []) if path.is_file() else None for path in paths)
    return without_canary(read_ids(folder / DOCUMENTS, [])[0].lines), source, translation


def kept_versions(folder: Path) -> list[Version]:
    """The documents of the study's first import, if it had one. Later ones are lined up with them."""
    ids, _, translation = _kept(folder)
    version = Version(str(folder))
    for document, line in zip(ids, translation.lines if translation else (), strict=False):
        if document:
            version.add(document, [line], f"{quoted(document)} in {folder}")
    return [version] if version.parts else []


def kept_lines(folder: Path, ids: list[str], is_cut: bool) -> list[LineFile | None]:
    """The first import's source and translation, unless `ids` are other texts. No text may move."""
    before, *files = _kept(folder)
    shared = set(before) & set(ids) - {""}
    for line, (old, new) in enumerate(zip_longest(before, ids, fillvalue=""), 1):
        if old != new and (old in shared or new in shared or (old and is_cut)):
            old, new = (quoted(document) if document else "no text" for document in (old, new))
            raise Refusal(
                f"Line {line:,} belongs to {new} now, but to {old} in {folder / DOCUMENTS}. "
                "Give outputs of the same texts, and leave out --docs, --names and --each-line."
            )
    return [file if shared and file and len(file.lines) == len(ids) else None for file in files]
