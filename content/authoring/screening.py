"""The drafts on one text: what a model is still to be asked, and which of its drafts become questions."""

import random
from collections import Counter
from dataclasses import dataclass
from enum import StrEnum

import regex

from content import limits
from content.authoring.exchange import Ask
from content.authoring.replies import Draft, Drafts
from content.checks.questions import card_units
from content.checks.translations import DROPPED, GARBLED
from content.model.study import Search, Study, Translation, by_text, short_hash
from content.questions.multiple_choice import ERROR_KINDS, LETTERS, MODEL_TAG, Misreading, MultipleChoice
from content.reading.options import without_labels
from content.text.chunking import MAX_UNITS
from content.text.cleaning import clean, one_line
from content.text.names import as_written, normalise

_UNWRITABLE = regex.compile(r"[\p{Cc}\p{Cs}\p{Noncharacter_Code_Point}]")


class Flaw(StrEnum):
    """Why a draft is dropped."""

    BROKEN = "cut short, or lacked a part"
    NO_EVIDENCE = "its evidence is not in the source"
    NO_WORDS = "the words that it quotes are not in that translation"
    NO_CONTRAST = "it misleads no translation's readers, or everyone's"
    UNFIT = "failed the study's checks"
    REPEATED = "repeated another question"
    TOO_MANY = "the text had enough questions already"


@dataclass
class DraftedText:
    """One text in one language. A reference is `compared` like the others, unless it is the `source`."""

    id: str
    language: str
    source: str
    translations: tuple[Translation, ...]
    compared: list[Translation]
    questions: list[MultipleChoice]
    searches: list[Search]

    @property
    def drafts(self) -> list[MultipleChoice]:
        return [question for question in self.questions if MODEL_TAG in question.tags]

    @property
    def numbered(self) -> dict[int, str]:
        """The hash gives each text an order of its own, which has nothing to do with the systems' names."""
        different = {row.translation for row in self.compared}
        return dict(enumerate(sorted(different, key=lambda one: (short_hash(self.id + one), one)), 1))

    @property
    def broke_off(self) -> bool:
        """Whether the last reply was not whole."""
        return bool(self.searches) and not self.searches[-1].is_whole

    @property
    def has_unseen_translation(self) -> bool:
        seen = {one for search in self.searches for one in search.seen}
        return any(short_hash(row.translation) not in seen for row in self.translations)

    def awaits(self, request: int) -> bool:
        """Whether no whole reply has come, to this request or a later one."""
        return request > max((one.request for one in self.searches if one.is_whole), default=0)

    def has_changed_since(self, ask: Ask) -> bool:
        now = {row.translation for row in self.compared} if ask.translations else set()
        return ask.source != self.source or not now.issubset(ask.translations.values())

    def ask(self, per_text: int, *, source_only: bool) -> Ask:
        present = sum(not question.is_check for question in self.questions)
        if source_only:
            most = per_text - present
        else:
            most = max(1, per_text - (self.searches[-1].kept if self.broke_off else 0))
        return Ask(
            text=self.id,
            language=self.language,
            most=min(most, limits.QUESTIONS_PER_TEXT - present),
            # A researcher's own question may quote a system's output, so the model is told only of drafts.
            already_asked=tuple(draft.question for draft in self.drafts),
            source=self.source,
            translations={} if source_only else self.numbered,
        )


def drafted_texts(study: Study) -> dict[tuple[str, str], DraftedText]:
    """Every text in each of its languages. One with no source or reference has an empty `source`."""
    reference = study.settings.reference
    questions, searches = by_text(study.questions), by_text(study.searches)
    return {
        (id, language): DraftedText(
            id,
            language,
            source=study.source_of(id, language),
            translations=rows,
            compared=[row for row in rows if study.texts_by_id[id].source or row.system != reference],
            questions=list(questions.get((id, language), ())),
            searches=list(searches.get((id, language), ())),
        )
        for (id, language), rows in by_text(study.translations).items()
    }


def screen(drafts: Drafts, ask: Ask, text: DraftedText) -> tuple[list[MultipleChoice], Counter[Flaw], Search]:
    """The new questions, with no id or writer yet; why the others were dropped; and the record of it."""
    # A run that was stopped between its two tables has left questions that no search counts yet.
    uncounted = {one.lines for one in text.drafts[sum(search.kept for search in text.searches) :]}
    earlier = {mark for question in text.questions for mark in _marks(question)}
    asked, written = set(earlier), len(drafts.whole)
    new, kept, flaws = [], 0, Counter({Flaw.BROKEN: drafts.broken})
    for draft in drafts.whole:
        question = _question(draft, ask, text)
        if isinstance(question, Flaw):
            flaws[question] += 1
        elif question.lines in uncounted:
            kept += 1
        elif asked & _marks(question):
            flaws[Flaw.REPEATED] += 1
            # A reply that is sent again, now whole, repeats drafts that were counted already.
            written -= text.broke_off and not earlier.isdisjoint(_marks(question))
        elif kept >= ask.most:
            flaws[Flaw.TOO_MANY] += 1
        else:
            kept += 1
            asked |= _marks(question)
            new.append(question)
    miscopied = not kept and (flaws[Flaw.NO_EVIDENCE] or flaws[Flaw.NO_WORDS])
    # A text is asked for again only once, unless nothing whole has come.
    is_last_try = (text.broke_off and drafts.whole) or kept == ask.most
    is_whole = (is_last_try or not (drafts.broken or miscopied)) and ask.source == text.source
    standing_in = (row.translation for row in set(text.translations).difference(text.compared))
    seen = (*ask.translations.values(), *standing_in) if is_whole and ask.translations else ()
    search = Search(
        text=text.id,
        language=text.language,
        written=written,
        kept=kept,
        seen=tuple(map(short_hash, seen)),
        source_only=not ask.translations,
    )
    return new, flaws, search


def _question(draft: Draft, ask: Ask, text: DraftedText) -> MultipleChoice | Flaw:
    """It must fit the text as it is now, which may have changed since the request."""
    if not (evidence := as_written(draft.evidence, text.source)):
        return Flaw.NO_EVIDENCE
    misleads, kinds = {}, []
    if ask.translations:
        for misled in draft.misleads:
            translation = ask.translations.get(misled.translation, "")
            words = misleads[translation] = as_written(misled.words or "", translation)
            if not translation or (not words and (misled.words or "").strip()):
                return Flaw.NO_WORDS
        now = {row.translation for row in text.compared}.intersection(ask.translations.values())
        if now.isdisjoint(misleads) or now.issubset(misleads):
            return Flaw.NO_CONTRAST
        kind = "-".join(regex.findall(r"[a-z]+", normalise(draft.kind or "")))
        kinds = [kind if kind in ERROR_KINDS else "other"]
    wording, *typed = (one_line(clean(line)) for line in (draft.question, draft.right, *draft.wrong))
    right, *options = without_labels(dict(zip(LETTERS, typed, strict=False)), ask.language)[0].values()
    # The right option gets a random place, since `fixed` or a printed copy would show the order.
    key = random.Random(wording).randint(0, len(options))
    question = MultipleChoice(
        text=ask.text,
        language=ask.language,
        id="",
        question=wording,
        options=(*options[:key], right, *options[key:]),
        key=key,
        tags=(MODEL_TAG, *kinds),
        evidence=evidence,
        misleads=tuple(
            Misreading(system=row.system, words=misleads[row.translation])
            for row in text.compared
            if row.translation in misleads
        ),
    )
    return question if _passes_checks(question) else Flaw.UNFIT


def _passes_checks(question: MultipleChoice) -> bool:
    are_different = len({normalise(one).rstrip(".") for one in question.options}) == len(question.options)
    is_damaged = any(kind.search(" ".join(question.lines)) for kind in (_UNWRITABLE, DROPPED, GARBLED))
    fits = all(question.lines) and card_units(question.lines) <= MAX_UNITS
    return fits and are_different and not is_damaged and not question.keeps_order


def _marks(question: MultipleChoice) -> set[object]:
    """Questions repeat each other if they share their words, or their evidence and answer."""
    return {normalise(question.question), (normalise(question.evidence), normalise(question.right_answer))}
