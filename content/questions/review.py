"""Typed answers that differ from the key, and what a blind review decided about them.

Nothing here knows a system or a reader. The bot calls this, so it imports nothing heavy.
"""

import hashlib
import json
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from content.questions.gap import Gap, by_sentence
from content.questions.grading import plain_form
from content.text.cleaning import one_line


@dataclass(frozen=True)
class Judgement:
    """`model` is empty if a person judged."""

    accepted: bool
    model: str = ""


@dataclass(frozen=True)
class WrongAnswer:
    """`word` is its commonest spelling. `sentence` has it in brackets, in the place of the key."""

    gap: Gap
    sentence: str
    word: str
    readers: int
    mark: str

    @property
    def id(self) -> str:
        """Short enough to type."""
        return self.mark[:8]

    @property
    def subject(self) -> str:
        return f"{self.gap.text}/{self.gap.id}"


@dataclass(frozen=True)
class Review:
    """Both are by mark. The latest judgement comes first."""

    answers: Mapping[str, WrongAnswer]
    judgements: Mapping[str, Judgement]

    @cached_property
    def waiting(self) -> list[WrongAnswer]:
        """The commonest first."""
        undecided = (one for one in self.answers.values() if one.mark not in self.judgements)
        return sorted(undecided, key=lambda one: -one.readers)

    def judged(self, *, accepted: bool) -> list[WrongAnswer]:
        marks = (mark for mark, judgement in self.judgements.items() if judgement.accepted == accepted)
        return [self.answers[mark] for mark in marks if mark in self.answers]


def could_be_a_word(typed: str) -> bool:
    """A question mark or a dash is a way to say “I don't know”, and needs no review."""
    return bool(plain_form(typed).strip("?¿؟!.,-_*"))


def mark_of(gap: Gap, typed: str) -> str:
    """Names an answer without holding it. A corrected key leaves it the same."""
    parts = [gap.text, gap.language, gap.id, gap.question, gap.place, plain_form(typed)]
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:16]


def wrong_answers(typed: Iterable[tuple[Gap, str, int]], gaps: Sequence[Gap]) -> dict[str, WrongAnswer]:
    """By mark, from each gap, spelling and number of readers. `gaps` are the study's, if there is one.

    They come in the study's order, and then alphabetically, so that the order tells nothing of the systems.
    Attention checks are not reviewed: they decide who is left out, so their keys change only with the study.
    """
    spellings, gap_of = defaultdict[str, Counter[str]](Counter), dict[str, Gap]()
    for gap, spelling, readers in typed:
        if not gap.is_check and could_be_a_word(spelling) and not gap.is_right(spelling):
            gap_of[mark := mark_of(gap, spelling)] = gap
            spellings[mark][one_line(spelling)] += readers
    places = {_name(gap): place for place, gap in enumerate(gaps)}
    keys = {_name(gap): [one.key for one in sentence] for sentence in by_sentence(gaps) for gap in sentence}
    found = []
    for mark, gap in gap_of.items():
        counts, sentence = spellings[mark], gap.question
        word = min(counts, key=lambda spelling: (-counts[spelling], spelling))
        if filled := keys.get(_name(gap)):
            sentence = gap.sentence_with([*filled[: gap.place], f"[{word}]", *filled[gap.place + 1 :]])
        found.append(WrongAnswer(gap, sentence, word, counts.total(), mark))
    found.sort(key=lambda one: (places.get(_name(one.gap), 0), _name(one.gap), plain_form(one.word)))
    return {one.mark: one for one in found}


def _name(gap: Gap) -> tuple[str, ...]:
    return gap.text, gap.language, gap.id, gap.question
