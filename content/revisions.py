"""How two versions of a study differ, and whether answers to both could be pooled."""

import json
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum, auto

from content.model.settings import PLAN_SETTINGS, Goal, Settings
from content.model.study import AnyQuestion, Study
from content.model.timing import limit_seconds
from content.questions.gap import Gap
from content.questions.multiple_choice import FIXED_TAG, LETTERS
from content.questions.question import CHECK_TAG
from content.wording.catalogue import parent_of, shipped_languages

_HARMLESS = (
    *("title", "source_language", "reference", "no_text_readers", "consent", "contact"),
    *("ask_outside_id", "ask_translator", "completion"),
)
_SPECIAL_TAGS = {CHECK_TAG, FIXED_TAG}
# The messages that tell readers how to answer, or name what they can choose.
_TASK_MESSAGES = (
    *("instructions", "do_not_guess", "must_choose", "only_opinion", "questions_or_opinion"),
    *("no_text", "type_gap", "do_not_know", "unclear", "skills"),
    *("comprehensibility_", "fluency_", "level_"),
)


class ChangeKind(Enum):
    # Readers would have had different tasks, or, with `order`, the deciding test would be chosen afterwards.
    TASK = auto()
    # A system joins, with what follows from that. It starts a new stage.
    SYSTEM = auto()
    KEY = auto()
    PLAN = auto()
    HARMLESS = auto()


@dataclass(frozen=True)
class Difference:
    kind: ChangeKind
    subject: str
    change: str
    text: str = ""

    def __str__(self) -> str:
        return f"{self.subject}: {self.change}"


def differences(old: Study, new: Study) -> list[Difference]:
    parts = (_settings, _texts, _questions, _wording, _records, _joining)
    found = (difference for part in parts for difference in part(old, new))
    return sorted(found, key=lambda difference: difference.kind.value)


def new_systems(old: Study, new: Study) -> tuple[str, ...]:
    known = {row.system for row in old.translations}
    return tuple(system for system in new.systems if system not in known)


def rewritten_questions(old: Study, new: Study) -> set[tuple[str, str]]:
    """The text and id of each old question that is gone, or asks something else."""
    now = {(q.text, q.language, q.id): _task(q) for q in new.all_questions}
    return {(q.text, q.id) for q in old.all_questions if now.get((q.text, q.language, q.id)) != _task(q)}


def _settings(old: Study, new: Study) -> Iterator[Difference]:
    before, after = old.settings.model_dump(mode="json"), new.settings.model_dump(mode="json")
    for name in Settings.model_fields:
        if getattr(old.settings, name) != getattr(new.settings, name):
            kind = _kind_of_setting(name, old, new)
            was, now = _shown(before[name]), _shown(after[name])
            yield Difference(kind, name, f"{was} → {now}" if len(was + now) < 80 else "changed")


def _kind_of_setting(name: str, old: Study, new: Study) -> ChangeKind:
    if name in PLAN_SETTINGS:
        return ChangeKind.PLAN
    if name == "reference" and old.settings.goal is Goal.BEST:
        # It settles which systems compete.
        return ChangeKind.TASK
    if name == "order":
        joining = new_systems(old, new)
        if tuple(system for system in new.settings.order if system not in joining) == old.settings.order:
            return ChangeKind.SYSTEM
    return ChangeKind.HARMLESS if name in _HARMLESS else ChangeKind.TASK


def _joining(old: Study, new: Study) -> Iterator[Difference]:
    joining = new_systems(old, new)
    if not joining:
        return
    for system in joining:
        yield Difference(ChangeKind.SYSTEM, f"system {system}", "added")
    # A longer translation can raise a worked-out limit. That is fair, since it holds for the whole stage.
    for text, language in old.texts_in_languages:
        if new.translations_of(text, language):
            was, now = (limit_seconds(one, text, language, with_questions=True) / 60 for one in (old, new))
            if was != now:
                subject = f"{text} ({language})" if len(old.languages) > 1 else text
                change = f"{was:g} → {now:g} minutes, for every system"
                yield Difference(ChangeKind.SYSTEM, f"time limit of {subject}", change)
    # Texts are told apart by their translations, and nobody may get one passage under two ids.
    if old.texts_by_id.keys() == new.texts_by_id.keys() and old.passages != new.passages:
        change = f"{old.passages} → {new.passages}; give a passage that has two ids one translation"
        yield Difference(ChangeKind.TASK, "number of different texts", change)


def _shown(value: object) -> str:
    if value in (None, "", []):
        return "unset"
    return f"{value:g}" if isinstance(value, float) else json.dumps(value, ensure_ascii=False)


def _wording(old: Study, new: Study) -> Iterator[Difference]:
    """A language that nobody could choose before changes nothing that was read."""
    spoken = {parent_of(code) for code in (*shipped_languages(), *old.wording)}
    for code in {**old.wording, **new.wording}:
        before, after = old.wording.get(code, {}), new.wording.get(code, {})
        changed = [key for key in {**before, **after} if before.get(key) != after.get(key)]
        if changed and parent_of(code) not in spoken:
            yield Difference(ChangeKind.HARMLESS, f"wording in {code}", "added")
            continue
        for key in changed:
            kind = ChangeKind.TASK if key.startswith(_TASK_MESSAGES) else ChangeKind.HARMLESS
            yield Difference(kind, f"wording of {key} in {code}", "changed")


def _records(old: Study, new: Study) -> Iterator[Difference]:
    if old.searches != new.searches:
        yield Difference(ChangeKind.HARMLESS, "record of drafting", "changed")
    for metric in dict.fromkeys(row.metric for row in (*old.metrics, *new.metrics)):
        was, now = ([row for row in study.metrics if row.metric == metric] or None for study in (old, new))
        if was != now:
            yield Difference(ChangeKind.HARMLESS, f"metric {metric}", _change(was, now))


def _change(was: object, now: object) -> str:
    if was is None:
        return "added"
    return "removed" if now is None else "changed"


def _texts(old: Study, new: Study) -> Iterator[Difference]:
    joining = new_systems(old, new)
    before, after = ({row.cell: row.translation for row in study.translations} for study in (old, new))
    for cell in {**before, **after}:
        subject = f"translation of {cell.text} by {cell.system}"
        if cell.system in joining and old.translations_of(cell.text, cell.language):
            continue
        if (was := old.cells.get(cell)) != (now := new.cells.get(cell)):
            yield Difference(ChangeKind.TASK, subject, _change(was, now))
        # Nobody reads the reference of a study with gaps, but the report uses it for BLEU and quotations.
        elif (was := before.get(cell)) != (now := after.get(cell)):
            yield Difference(ChangeKind.HARMLESS, subject, _change(was, now))
    for text in old.texts:
        other = new.texts_by_id.get(text.id, text)
        for name in ("source", "minutes", "source_language", "genre", "document"):
            if getattr(text, name) != getattr(other, name):
                kind = ChangeKind.HARMLESS if name in ("source_language", "genre") else ChangeKind.TASK
                yield Difference(kind, f"{name} of {text.id}", "changed")


def _questions(old: Study, new: Study) -> Iterator[Difference]:
    asked = dict.fromkeys((q.text, q.language) for q in old.all_questions + new.all_questions)
    languages = Counter(text for text, _ in asked)
    for text, language in asked:
        before, after = ({q.id: q for q in study.questions_on(text, language)} for study in (old, new))
        if before.keys() == after.keys() and list(before) != list(after):
            yield Difference(ChangeKind.TASK, f"order of the questions on {text}", "changed")
        for id in {**before, **after}:
            was, now = before.get(id), after.get(id)
            subject = f"{text}/{id} ({language})" if languages[text] > 1 else f"{text}/{id}"
            if was is None or now is None or _task(was) != _task(now):
                yield Difference(ChangeKind.TASK, f"question {subject}", _change(was, now))
            elif _key(was) != _key(now):
                yield Difference(ChangeKind.KEY, subject, f"key {_key(was)} → {_key(now)}", text)
            elif was != now:
                yield Difference(ChangeKind.HARMLESS, f"tags or evidence of {subject}", "changed")


def _key(question: AnyQuestion) -> str:
    return "|".join(question.accepted) if isinstance(question, Gap) else LETTERS[question.key]


def _task(question: AnyQuestion) -> object:
    choice = question.place if isinstance(question, Gap) else question.options
    return question.question, choice, _SPECIAL_TAGS.intersection(question.tags)
