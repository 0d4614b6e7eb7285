"""A study, whole. Its JSON form is what the database stores."""

import hashlib
import math
from collections import Counter, defaultdict
from functools import cached_property, lru_cache
from typing import NamedTuple, Self, TypeVar

from pydantic import Field, NonNegativeInt

from content.frozen import Frozen
from content.model.fingerprints import count_distinct, fingerprints
from content.model.settings import Claim, Goal, Settings
from content.problems import Refusal
from content.questions.gap import Gap, by_sentence
from content.questions.kinds import CHOICES, GAP_FILLING, QuestionKind
from content.questions.multiple_choice import MODEL_TAG, MultipleChoice
from content.text.cleaning import one_line
from content.text.names import normalise

NO_TEXT = "no-text"

# One message: its text, or a text for each plural category.
Wording = str | dict[str, str]
AnyQuestion = MultipleChoice | Gap


class Cell(NamedTuple):
    text: str
    language: str
    system: str


class Text(Frozen):
    id: str
    source: str = ""
    source_language: str = ""
    minutes: float | None = None
    genre: str = ""
    # Passages of one document share this. Empty for a text that stands alone.
    document: str = ""


class Translation(Frozen):
    text: str
    language: str
    system: str
    translation: str

    @property
    def cell(self) -> Cell:
        return Cell(self.text, self.language, self.system)


class MetricScore(Frozen):
    """A score from outside the study, such as COMET or MQM.

    With no `text`, it is for the whole system. With no `language`, it is for every language.
    """

    metric: str
    system: str
    score: float
    text: str = ""
    language: str = ""
    lower_is_better: bool = False


class Search(Frozen):
    """One reply of a model about one text. Of the whole drafts that were `written`, `kept` became questions.

    `seen` has the `short_hash` of each translation that the model was given. It is empty if the reply broke
    off, since the rest must then be asked for again. `request` is a number, and `reply` a hash.
    """

    text: str
    language: str
    writer: str = ""
    written: NonNegativeInt = 0
    kept: NonNegativeInt = 0
    seen: tuple[str, ...] = ()
    source_only: bool = False
    request: NonNegativeInt = 0
    reply: str = ""

    @property
    def is_whole(self) -> bool:
        return bool(self.seen) or self.source_only


def writer_name(typed: str) -> str:
    if normalise(typed).strip("\"'“”") == "name":
        raise Refusal(
            "NAME stands for the model that wrote the replies. Put its own name there, with its version."
        )
    return one_line(typed)


@lru_cache(maxsize=2**15)
def short_hash(text: str) -> str:
    """It starts with a letter, so that no spreadsheet takes it for a number."""
    return "h" + hashlib.sha256(one_line(text).encode(errors="replace")).hexdigest()[:8]


class Study(Frozen):
    """Every translated text has an entry in `texts`, with the study's source language filled in.

    Gaps are cut from the reference, so in a study with gaps only `translations` and `reference_of` hold it.
    Likewise, only `texts` and `translations` hold the texts that are `unasked`.
    `record` has the files that show how the study was made, by path. They are no part of its hash.
    """

    settings: Settings
    texts: tuple[Text, ...]
    translations: tuple[Translation, ...]
    questions: tuple[MultipleChoice, ...]
    wording: dict[str, dict[str, Wording]] = Field(default_factory=dict)
    metrics: tuple[MetricScore, ...] = ()
    gaps: tuple[Gap, ...] = ()
    searches: tuple[Search, ...] = ()
    record: dict[str, str] = Field(default_factory=dict)

    @property
    def name(self) -> str:
        return self.settings.name

    @property
    def question_kind(self) -> QuestionKind:
        """Beside gaps, any multiple-choice questions are attention checks."""
        return GAP_FILLING if self.gaps else CHOICES

    @property
    def unserved(self) -> str:
        """The system that nobody reads, since its text holds the gaps' keys. Empty if there is none."""
        return self.settings.reference if self.question_kind.hides_reference else ""

    @cached_property
    def cells(self) -> dict[Cell, str]:
        """The translations that readers can get."""
        return {row.cell: row.translation for row in self._served}

    @cached_property
    def all_questions(self) -> tuple[AnyQuestion, ...]:
        return (*self.questions, *self.gaps)

    @cached_property
    def texts_by_id(self) -> dict[str, Text]:
        return {text.id: text for text in self.texts}

    @cached_property
    def served_texts(self) -> tuple[str, ...]:
        """The ids of the texts that readers can get."""
        return tuple(dict.fromkeys(row.text for row in self._served))

    @cached_property
    def languages(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(cell.language for cell in self.cells))

    @cached_property
    def systems(self) -> tuple[str, ...]:
        """Ordered systems first, then the rest as they appear."""
        names = dict.fromkeys([*self.settings.order, *(cell.system for cell in self.cells)])
        return tuple(name for name in names if name != self.unserved)

    @property
    def competitors(self) -> tuple[str, ...]:
        """The systems that can be named best: all but the reference."""
        return tuple(system for system in self.systems if system != self.settings.reference)

    @cached_property
    def digest(self) -> str:
        body = self.model_dump_json(exclude_defaults=True, exclude={"record"})
        return hashlib.sha256(body.encode()).hexdigest()[:12]

    @cached_property
    def searched(self) -> dict[tuple[str, str], frozenset[str]]:
        """Each text that a model has searched for contrasts, with the hashes of the translations it saw."""
        translated = {(row.text, row.language) for row in self.translations}
        return {
            pair: frozenset(seen for search in own for seen in search.seen)
            for pair, own in by_text(tuple(one for one in self.searches if not one.source_only)).items()
            if pair in translated
        }

    @cached_property
    def unsearched(self) -> tuple[Translation, ...]:
        """The translations in which no errors were looked for, though they were in others of that text."""
        return tuple(
            row
            for row in self.translations
            if (seen := self.searched.get((row.text, row.language))) is not None
            and short_hash(row.translation) not in seen
        )

    @cached_property
    def unasked(self) -> frozenset[tuple[str, str]]:
        """The texts that were searched and have no question. Nobody reads them, unless to rate them."""
        return frozenset(self.searched) - {(one.text, one.language) for one in self.questions}

    @property
    def agreed(self) -> frozenset[tuple[str, str]]:
        """Those of `unasked` in which the translations mean the same. The others' drafts were dropped."""
        drafted = {(one.text, one.language) for one in self.searches if one.written}
        return frozenset(pair for pair in self.unasked - drafted if self.searched[pair])

    @cached_property
    def is_unfinished(self) -> bool:
        """Whether questions must still be written before anyone can read."""
        all_asked = self.settings.ratings or all(self.questions_on(*pair) for pair in self.texts_in_languages)
        return bool(self.unsearched) or not (self.cells and all_asked)

    @property
    def deleted_drafts(self) -> int:
        """How many of the drafts that Matura kept the researcher has removed."""
        kept = Counter[tuple[str, str]]()
        for search in self.searches:
            kept[search.text, search.language] += search.kept
        present = Counter((one.text, one.language) for one in self.questions if MODEL_TAG in one.tags)
        return (kept - present).total()

    @cached_property
    def fingerprints(self) -> dict[str, frozenset[str]]:
        sources = {text.id: text.source for text in self.texts}
        return fingerprints(self.name, sources, ((row.text, row.translation) for row in self.translations))

    @cached_property
    def passages(self) -> int:
        """How many different texts there are to read. One passage under two ids counts once."""
        return count_distinct(self.fingerprints[text] for text in self.served_texts)

    @cached_property
    def control_cells(self) -> tuple[Cell, ...]:
        """The cells in which readers get the questions without the text."""
        if not self.settings.no_text_readers:
            return ()
        asked = (question for question in self.all_questions if not question.is_check)
        cells = (Cell(question.text, question.language, NO_TEXT) for question in asked)
        return tuple(dict.fromkeys(cell for cell in cells if self.translations_of(cell.text, cell.language)))

    @property
    def texts_each(self) -> int:
        """How many texts a participant is to read. Nobody reads one twice."""
        return min(self.settings.texts_per_participant, self.passages)

    @property
    def texts_in_languages(self) -> tuple[tuple[str, str], ...]:
        """Each text with each language that it is translated into."""
        return tuple(self._translations)

    @property
    def planned_sittings(self) -> int | None:
        settings = self.settings
        if settings.readers_per_cell:
            return sum(self.readers_wanted(cell.system) for cell in self.cells)
        if settings.participants:
            return settings.participants * self.texts_each
        return None

    @property
    def baseline_weight(self) -> float:
        """The baseline is in every comparison, so with k others it is worth √k times the readers of each.

        A claim about similar texts gains as much from more texts, each read once in every system.
        """
        return 1 if self.settings.claim is Claim.SIMILAR_TEXTS else math.sqrt(len(self.systems) - 1)

    def readers_wanted(self, system: str) -> int:
        """What `readers_per_cell` comes to for each cell of this system; 0 if it is not set."""
        wanted = self.settings.readers_per_cell or 0
        if self.settings.goal is Goal.BASELINE and system == self.settings.baseline:
            return round(wanted * self.baseline_weight)
        return wanted

    def replaced(self, **fields: object) -> "Study":
        return Study.model_validate({name: getattr(self, name) for name in Study.model_fields} | fields)

    def __copy__(self) -> Self:
        """`model_copy` would otherwise keep the hash and all else that was worked out from the old fields."""
        copy = super().__copy__()
        for cached in vars(copy).keys() - type(self).model_fields.keys():
            del vars(copy)[cached]
        return copy

    def questions_on(self, text: str, language: str) -> tuple[AnyQuestion, ...]:
        """Questions and gaps, in the order that they are asked."""
        return self._questions.get((text, language), ())

    def gaps_on(self, text: str, language: str) -> tuple[Gap, ...]:
        return tuple(one for one in self.questions_on(text, language) if isinstance(one, Gap))

    def reference_of(self, text: str, language: str) -> str:
        """Empty if the text has no reference in this language."""
        return self._references.get(text, {}).get(language, "")

    def source_of(self, text: str, language: str) -> str:
        """A reference stands in for a missing source: that in this language, or else any other."""
        others = reversed(self._references.get(text, {}).values())
        return self.texts_by_id[text].source or self.reference_of(text, language) or next(others, "")

    def translations_of(self, text: str, language: str) -> tuple[Translation, ...]:
        return self._translations.get((text, language), ())

    @cached_property
    def _questions(self) -> dict[tuple[str, str], tuple[AnyQuestion, ...]]:
        choices = by_text(self.questions)
        mixed = {pair: _among(gaps, choices.get(pair, ())) for pair, gaps in by_text(self.gaps).items()}
        return {**choices, **mixed}

    @cached_property
    def _references(self) -> dict[str, dict[str, str]]:
        """By text, then language."""
        found = defaultdict[str, dict[str, str]](dict)
        for row in self.translations:
            if row.system == self.settings.reference:
                found[row.text][row.language] = row.translation
        return found

    @cached_property
    def _served(self) -> tuple[Translation, ...]:
        unread = frozenset() if self.settings.ratings else self.unasked
        rows = (row for row in self.translations if row.system != self.unserved)
        return tuple(row for row in rows if (row.text, row.language) not in unread)

    @cached_property
    def _translations(self) -> dict[tuple[str, str], tuple[Translation, ...]]:
        return by_text(self._served)


def _among(gaps: tuple[Gap, ...], checks: tuple[MultipleChoice, ...]) -> tuple[AnyQuestion, ...]:
    """Attention checks go between the middle sentences, where a slow reader still meets them."""
    sentences = by_sentence(gaps)
    before = sum(map(len, sentences[: (len(sentences) + 1) // 2]))
    return (*gaps[:before], *checks, *gaps[before:])


_Row = TypeVar("_Row", MultipleChoice, Gap, Translation, Search)


def by_text(rows: tuple[_Row, ...]) -> dict[tuple[str, str], tuple[_Row, ...]]:
    found = defaultdict(list)
    for row in rows:
        found[row.text, row.language].append(row)
    return {pair: tuple(own) for pair, own in found.items()}
