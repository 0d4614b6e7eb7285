"""A study from Belebele's JSON Lines: its passages, human translations and questions."""

from pathlib import Path
from typing import Annotated

from pydantic import AfterValidator, BaseModel, BeforeValidator, Field, ValidationError

from content import limits
from content.importers.building import settings_file, translation_files
from content.importers.corpus import Corpus
from content.importers.lines import LineFile, ids_for_links, json_objects, read_text
from content.importers.options import REFERENCE, SOURCE, checked_language
from content.importers.record import ImportRecord, Sampling, files_to_keep
from content.importers.sampling import SHORT_TEXTS_EACH, in_drawing_order
from content.problems import Refusal
from content.questions.multiple_choice import LETTERS
from content.tables.files import InputFile
from content.text.cleaning import clean, one_line
from content.text.names import normalise
from content.text.phrases import counted
from content.writing.files import require_folder, write_new
from content.writing.tables import table_file

SOURCE_FILE = "source.txt"
_CREDIT = "Passages, questions and the reference: Belebele (Bandarkar et al. 2024), CC BY-SA 4.0."


def _text(value: object) -> str:
    """On one line, since the sources are written line-aligned. JSON can hold half of a surrogate pair."""
    return "" if value is None else " ".join(clean(str(value).encode(errors="replace").decode()).splitlines())


_Text = Annotated[str, BeforeValidator(_text)]


class _Item(BaseModel, frozen=True):
    link: _Text
    split: Annotated[_Text, AfterValidator(normalise)] = ""
    number: int = Field(alias="question_number", ge=0)
    passage: _Text = Field(alias="flores_passage")
    question: _Text
    mc_answer1: _Text
    mc_answer2: _Text
    mc_answer3: _Text
    mc_answer4: _Text
    answer: int = Field(alias="correct_answer_num", ge=1, le=4)
    dialect: _Text

    @property
    def options(self) -> tuple[str, ...]:
        return self.mc_answer1, self.mc_answer2, self.mc_answer3, self.mc_answer4

    @property
    def is_answerable(self) -> bool:
        """In some languages two options were translated alike."""
        is_filled = all((self.passage, self.question, *self.options))
        return is_filled and self.options.count(self.options[self.answer - 1]) == 1


def import_belebele(source: Path, target: Path, out: Path, *, sample: int, seed: int) -> list[str]:
    """Writes the study, and returns what to tell the researcher."""
    require_folder(out)
    notes: list[str] = []
    source_language, source_items = _read(source, notes)
    language, target_items = _read(target, notes)
    if source_items[0].dialect == target_items[0].dialect:
        raise Refusal(
            f"Both files are in {language}. Give the source's file, then that of the readers' language."
        )
    by_split = all(item.split for item in (*source_items, *target_items))
    sources, targets = _passages(source_items, by_split), _passages(target_items, by_split)
    usable = sorted(key for key in targets.keys() & sources.keys() if _is_usable(sources[key], targets[key]))
    if not usable:
        raise Refusal(
            f"{source} and {target} have no passage in common. Take both from one copy of Belebele."
        )
    names = ids_for_links([f"{split}/{link}" for link, split in usable]).values()
    drawn = set(in_drawing_order(list(names), {}, seed)[:sample])
    chosen = {text: key for text, key in zip(names, usable, strict=True) if text in drawn}

    originals = [sources[key][0].passage for key in chosen.values()]
    references = [targets[key][0].passage for key in chosen.values()]
    corpus = Corpus({SOURCE: LineFile("", originals), REFERENCE: LineFile("", references)}, list(chosen))
    texts = [(text, key[0], sources[key][0].passage) for text, key in chosen.items()]
    items = [(text, item) for text, key in chosen.items() for item in targets[key]]
    questions = [
        (text, f"q{item.number}", item.question, *item.options, LETTERS[item.answer - 1])
        for text, item in items
        if item.is_answerable
    ]
    settings = {
        "language": language,
        "source_language": source_language,
        "texts_per_participant": min(SHORT_TEXTS_EACH, len(chosen)),
        "reference": REFERENCE,
    }
    record = ImportRecord(
        importer="belebele",
        files=(source.name, target.name),
        documents=len(usable),
        candidates=len(usable),
        sampling=Sampling(sample, seed, 1, limits.TEXT_CHARACTERS),
    )
    files = settings_file(
        out, settings, len(chosen), f"{_CREDIT} A sample of {len(chosen)}, with seed {seed}."
    )
    files |= translation_files(corpus, corpus.documents, REFERENCE) | files_to_keep(record, corpus)
    files |= table_file("texts", [("text", "document", "source"), *texts])
    files |= table_file("questions", [("text", "id", "question", *LETTERS[:4], "answer"), *questions])
    files[SOURCE_FILE] = "".join(f"{passage}\n" for passage in originals).encode()
    write_new(out, files)

    notes.append(
        f"Imported {len(chosen):,} of {counted(len(usable), 'passage')}, "
        f"with {counted(len(questions), 'question')}, from {source_language} into {language}."
    )
    if unusable := len(targets) - len(usable):
        notes.append(f"Left out {counted(unusable, 'passage')} without one clear source or a sound question.")
    if flawed := len(items) - len(questions):
        notes.append(f"Left out {counted(flawed, 'question')} with an empty option or a repeated answer.")
    return notes


def _read(path: Path, notes: list[str]) -> tuple[str, list[_Item]]:
    """The file's language, and its questions."""
    items = []
    for where, row in json_objects(read_text(InputFile.at(path).read(), str(path), notes), str(path)):
        try:
            items.append(_Item.model_validate(row))
        except ValidationError as invalid:
            fault = f"{invalid.errors()[0]['loc'][0]} is missing or wrong"
            raise Refusal(f"{where}: {fault}. Give one of Belebele's .jsonl files, unchanged.") from None
    if len({item.dialect for item in items}) != 1 or not items[0].dialect:
        raise Refusal(f"{path} must hold exactly one dialect. Give one file for each language.")
    return checked_language(str(path), items[0].dialect), items


def _passages(items: list[_Item], by_split: bool) -> dict[tuple[str, str], list[_Item]]:
    """The questions on each passage, by its link and its split."""
    found: dict[tuple[str, str], list[_Item]] = {}
    for item in sorted(dict.fromkeys(items), key=lambda item: item.number):
        found.setdefault((item.link, item.split if by_split else ""), []).append(item)
    return found


def _is_usable(source: list[_Item], target: list[_Item]) -> bool:
    """Without splits, two passages can share a link. Those cannot be paired."""
    return any(item.is_answerable for item in target) and all(
        own[0].passage
        and len({one_line(item.passage) for item in own}) == 1
        and len({item.number for item in own}) == len(own)
        for own in (source, target)
    )
