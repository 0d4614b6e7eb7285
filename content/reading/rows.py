"""The rows of a study's tables, as its texts, translations, questions, gaps and searches."""

import re
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Iterator
from itertools import chain

from pydantic import TypeAdapter, ValidationError

from content import limits
from content.frozen import Frozen
from content.model.settings import Minutes, Settings
from content.model.study import AnyQuestion, Search, Text, Translation
from content.problems import ProblemList
from content.questions.gap import BLANK, LONGEST_ANSWER, Gap
from content.questions.grading import normal_form
from content.questions.multiple_choice import Misreading, MultipleChoice
from content.reading.headings import heading_marks
from content.reading.inputs import Inputs
from content.reading.options import options_and_key, tags_of
from content.reading.settings import with_decimal_point
from content.reading.translation_files import Record, file_records
from content.text.cleaning import one_line
from content.text.languages import language_code
from content.text.names import Spellings, normalise
from content.text.phrases import quoted

_NAME_COLUMNS = ("text", "system", "id", "genre")
_MINUTES = TypeAdapter[float](Minutes)
_WORDS_BY_SYSTEM = TypeAdapter(dict[str, str])
# A Japanese or Chinese keyboard gives the wide forms of these signs.
_GAP = re.compile(r"[\[［]{2}([^\[\]［］]*)[\]］]{2}")
_OR = re.compile("[|｜]")
_STRAY_BRACKETS = re.compile(r"[\[［]{2}|[\]］]{2}")


class RowReader:
    """In every table, the names of texts and systems are spelt as the translations spell them.

    `records` is empty for a table that the study lacks. `locations` says where each part was typed.
    """

    def __init__(self, inputs: Inputs, settings: Settings, problems: ProblemList) -> None:
        self.inputs, self.settings, self.problems = inputs, settings, problems
        self.locations: dict[Frozen, str] = {}
        self._first_at: dict[Hashable, str] = {}
        self.records = defaultdict(list, {name: list(one.records()) for name, one in inputs.tables.items()})
        for table in ("questions", "gaps"):
            self.records[table] = [record for record in self.records[table] if _has_question(record[1])]
        asking = self.records["questions"] + self.records["gaps"]
        self.records["translations"] += file_records(inputs, asking, problems)
        self.spell_text = Spellings.commonest(row["text"] for _, row in self.records["translations"])
        self.spell_system = Spellings.commonest(row["system"] for _, row in self.records["translations"])
        for _, row in chain.from_iterable(self.records.values()):
            for column, spell in (("text", self.spell_text), ("system", self.spell_system)):
                if column in row:
                    row[column] = spell(row[column])
        # Even by a row that is refused.
        self.asked_texts = {row["text"] for _, row in asking}

    def texts(self) -> Iterator[Text]:
        records = self.records["texts"]
        spell_genre = Spellings.commonest(row.get("genre", "") for _, row in records)
        spell_document = Spellings.commonest(row.get("document", "") for _, row in records)
        for where, row in self.checked(records, ("text",), self.settings.source_language, "source_language"):
            text = Text(
                id=row["text"],
                source=row.get("source", ""),
                source_language=row["source_language"],
                minutes=self._minutes(where, row.get("minutes", "")),
                genre=spell_genre(row.get("genre", "")),
                document=spell_document(row.get("document", "")),
            )
            if self.is_first(where, text, text.id, f"text {quoted(text.id)}"):
                yield text

    def translations(self) -> Iterator[Translation]:
        for where, row in self._rows("translations", needed=("text", "system")):
            one = Translation(**row)
            described = f"the translation of {quoted(one.text)} by {quoted(one.system)}"
            if not one.translation:
                message = "an empty translation is left out, so its system is not marked down for it"
                self.problems.warn_each(where, f"{message}; fill it in", f"{one.text} by {one.system}")
            elif self.is_first(where, one, ("translation", one.cell), described):
                yield one

    def questions(self) -> Iterator[MultipleChoice]:
        marks = heading_marks(self.inputs.tables["questions"]) if self.records["questions"] else {}
        numbers: Counter[tuple[str, str]] = Counter()
        for where, row in self._rows("questions", needed=("text", "question")):
            text, language = row["text"], row["language"]
            numbers[text, language] += 1
            try:
                options, key = options_and_key(row, language, marks)
                misleads = self._misleads(row.get("misleads", ""))
            except ValueError as error:
                self.problems.error(where, str(error))
                continue
            question = MultipleChoice(
                text=text,
                language=language,
                id=one_line(row.get("id", "")) or f"q{numbers[text, language]}",
                question=row["question"],
                options=options,
                key=key,
                tags=tags_of(row),
                evidence=row.get("evidence", ""),
                misleads=misleads,
                writer=one_line(row.get("writer", "")),
            )
            if self._has_own_id(where, question):
                yield question

    def gaps(self) -> Iterator[Gap]:
        """A row is one sentence, which may hold several."""
        numbers: Counter[tuple[str, str]] = Counter()
        for where, row in self._rows("gaps", needed=("text", "sentence")):
            text = row["text"]
            language = row["language"]
            pieces = _GAP.split(row["sentence"])
            answers = [[one_line(word) for word in _OR.split(gap)] for gap in pieces[1::2]]
            if fault := _fault_of_sentence(pieces[::2], answers):
                self.problems.error(where, fault)
                continue
            for place, (key, *others) in enumerate(answers):
                numbers[text, language] += 1
                gap = Gap(
                    text=text,
                    language=language,
                    id=f"g{numbers[text, language]}",
                    question=BLANK.join(pieces[::2]),
                    place=place,
                    key=key,
                    also_accepted=tuple(others),
                    tags=tags_of(row),
                )
                if self._has_own_id(where, gap):
                    yield gap

    def searches(self) -> Iterator[Search]:
        """A row that names no reply and no text of the study, such as a row of totals, is not a search."""
        texts = {row["text"] for _, row in self.records["translations"]}
        drafted = [one for one in self.records["searches"] if one[1].get("reply") or one[1]["text"] in texts]
        for where, row in self.checked(drafted, ("text",), self.settings.language):
            filled = {column: cell for column, cell in row.items() if cell}
            try:
                search = Search.model_validate(filled | {"seen": row.get("seen", "").split()})
                self.locations[search] = where
                yield search
            except ValidationError as invalid:
                column = invalid.errors()[0]["loc"][0]
                self.problems.error(where, f"{column} is not as it was drafted; undo the change")

    def checked(
        self, records: Iterable[Record], needed: tuple[str, ...], language: str, column: str = "language"
    ) -> Iterator[Record]:
        """The rows whose cells are fit to read. `column` gets a language's code, by default `language`."""
        for where, row in records:
            if fault := _fault_of_cells(row, needed):
                self.problems.error(where, fault)
                continue
            try:
                row[column] = language_code(row[column]) if row.get(column) else language
            except ValueError as error:
                self.problems.error(where, str(error))
                row[column] = language
            yield where, row

    def is_first(self, where: str, part: Frozen, key: Hashable, described: str) -> bool:
        """Remembers where the part was typed. A later one with the same key is an error."""
        if first := self._first_at.get(key):
            self.problems.error(where, f"{described} is given twice, first at {first}; remove or rename one")
        else:
            self._first_at[key] = self.locations[part] = where
        return not first

    def _rows(self, table: str, needed: tuple[str, ...]) -> Iterator[Record]:
        return self.checked(self.records[table], needed, self.settings.language)

    def _has_own_id(self, where: str, one: AnyQuestion) -> bool:
        key = ("question", one.text, one.language, normalise(one.id))
        return self.is_first(where, one, key, f"question id {quoted(one.id)} of text {quoted(one.text)}")

    def _minutes(self, where: str, typed: str) -> float | None:
        try:
            return _MINUTES.validate_python(with_decimal_point(typed)) if typed else None
        except ValidationError:
            self.problems.error(where, f"minutes cannot be {quoted(typed)}; use a number above 0, up to 1440")
            return None

    def _misleads(self, cell: str) -> tuple[Misreading, ...]:
        try:
            found = _WORDS_BY_SYSTEM.validate_json(cell) if cell else {}
        except ValidationError:
            raise ValueError('write misleads as {"system": "its words"}, or leave it empty') from None
        return tuple(Misreading(system=self.spell_system(name), words=words) for name, words in found.items())


def _has_question(row: dict[str, str]) -> bool:
    """A row with only its text filled in is still waiting for its question."""
    return any(cell for column, cell in row.items() if column not in ("text", "id", "language"))


def _fault_of_cells(row: dict[str, str], needed: tuple[str, ...]) -> str:
    for column, cell in row.items():
        limit = limits.NAME_CHARACTERS if column in _NAME_COLUMNS else limits.TEXT_CHARACTERS
        if not cell and column in needed:
            return f'the cell under "{column}" is empty; fill it in, or delete the row'
        if len(cell) > limit:
            remedy = "this column holds a short id, such as t1" if column == "text" else "shorten it"
            return f"{column} has {len(cell):,} characters, and the limit is {limit:,}; {remedy}"
    return ""


def _fault_of_sentence(between: list[str], answers: list[list[str]]) -> str:
    if any(map(_STRAY_BRACKETS.search, between)):
        return "a [[ or ]] has no partner; write each gap as [[word]]"
    if not answers:
        return "the sentence has no gap; put [[ and ]] around the word that readers are to type"
    if any("__" in piece for piece in between) or any(piece.endswith("_") for piece in between[:-1]):
        return "underscores would look like a gap; remove them, and write each gap as [[word]]"
    if not any(character.isalnum() for piece in between for character in piece):
        return "the sentence has nothing but gaps; add the words around them"
    for word in (word for words in answers for word in words):
        if not normal_form(word):
            return "a gap has an empty answer; write it as [[word]], or as [[word|another]]"
        if len(word) > LONGEST_ANSWER:
            return f"readers can type {LONGEST_ANSWER} characters, and {quoted(word)} is longer; shorten it"
    return ""
