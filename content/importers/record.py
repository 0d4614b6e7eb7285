"""How a study's texts were chosen and cut. Later imports follow it, and the report's methods describe it."""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path
from typing import Literal, NamedTuple

from pydantic import Field

from content.frozen import Frozen
from content.problems import ProblemList, Refusal
from content.reading.settings import read_toml
from content.tables.files import InputFile

RECORD_FILE = "record/import.json"
# Enough for ten gaps or three questions, and no more than two minutes of reading.
MIN_WORDS = 50
MAX_WORDS = 200


@dataclass(frozen=True)
class Sampling:
    """With neither `size` nor `readers`, every text within the bounds is taken."""

    size: int | None = None
    seed: int = 1
    min_words: int = MIN_WORDS
    max_words: int = MAX_WORDS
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

    def as_file(self) -> dict[str, bytes]:
        return {RECORD_FILE: f"{self.model_dump_json(indent=1)}\n".encode()}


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
        raise Refusal(
            f"{path} is damaged. Restore it, or import all the systems into a new folder."
        ) from None
