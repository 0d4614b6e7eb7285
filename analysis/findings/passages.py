"""Where a question's answer or a gap's key stands in each translation, and what to quote of it."""

import math
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from itertools import accumulate, pairwise
from statistics import median
from typing import NamedTuple

import numpy as np
import pandas as pd
import regex

from analysis.data.dataset import Dataset
from analysis.data.scoring import QUESTION
from content.model.study import AnyQuestion, Study
from content.questions.gap import BLANK, by_sentence
from content.questions.grading import normal_form
from content.questions.multiple_choice import MultipleChoice

WHOLE_UP_TO = 1000
_SOURCE_UP_TO = 450
_CONTEXT = 300
_LONGEST_SENTENCE = 500
# The wrong options often come from the same sentence as the key, above all in "which is not" questions.
_OTHER_OPTIONS = 0.4
_NEIGHBOURS = 0.3
_FAR_MORE = 1.5
# A small letter after a full stop mostly follows an abbreviation or an ordinal number.
_SENTENCE_END = regex.compile(
    r"(?:(?<=[\p{Sentence_Terminal}][\p{Pe}\p{Pf}\"']*\s+)(?!\p{Ll})|(?<=[。！？\n]))(?=[^\s\p{Pe}\p{Pf}])"
)
_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
# Where words have no spaces between them, each letter is a unit.
_UNIT = regex.compile(rf"(?V1)[{_UNSPACED}]\p{{M}}*|[\w--[{_UNSPACED}]]+")
_normal = lru_cache(maxsize=50_000)(normal_form)
_BEFORE, _AFTER = 70, 50
# A word, or two letters of a script that is written without spaces.
_WORD = regex.compile(rf"(?V1)(?=([{_UNSPACED}]{{2}}))[{_UNSPACED}]|([\w--[{_UNSPACED}]]+)")
_STEM = 5

Span = tuple[float, float]


@dataclass(frozen=True)
class Passage:
    """`marked` is what the question is about, or a gap's key. An ellipsis shows each cut."""

    before: str = ""
    marked: str = ""
    after: str = ""

    @property
    def text(self) -> str:
        return self.before + self.marked + self.after


@dataclass(frozen=True)
class Quotations:
    """What there is to quote about a question. `whole` has each text that was cut, under its name.

    `doubted` has the words that a contrast question's writer pointed to, by system.
    """

    asked: str = ""
    key: str = ""
    kind: str = ""
    source: Passage = Passage()
    passages: Mapping[str, Passage] = field(default_factory=dict)
    doubted: Mapping[str, str] = field(default_factory=dict)
    whole: tuple[tuple[str, str], ...] = ()


class GapSentence(NamedTuple):
    """`shown` has this gap in brackets, and `whole` is the reference's sentence. Either may be unknown."""

    key: str
    shown: str = ""
    whole: str = ""

    @property
    def brief(self) -> str:
        """The key among the words around it, for a row of a table."""
        before, blank, after = self.shown.partition(f"[{BLANK}]")
        if not blank:
            return f"[{self.key}] {self.shown}".strip()
        if len(before) > _BEFORE:
            before = f"…{before[-_BEFORE:].split(' ', 1)[-1]}"
        if len(after) > _AFTER:
            after = f"{after[:_AFTER].rsplit(' ', 1)[0]}…"
        return f"{before}[{self.key}]{after}"


def quotations(study: Study | None, question: AnyQuestion | None, gap: GapSentence | None) -> Quotations:
    """A table from elsewhere may know a gap's sentence without a study."""
    found = Quotations(gap.shown, gap.key) if gap else Quotations()
    if not study or not question:
        return found
    text = (question.text, question.language)
    source = study.texts_by_id[question.text].source
    whole = {one.system: one.translation for one in study.translations_of(*text)}
    if isinstance(question, MultipleChoice):
        source = study.source_of(*text) if question.misleads else source
        short = Passage(source if len(source) <= _SOURCE_UP_TO else "")
        found = Quotations(
            question.question,
            question.right_answer,
            question.error_kind,
            in_its_sentence(question.evidence, source) if question.evidence else short,
            (contrast_passages if question.misleads else passages)(question, source, whole),
            {one.system: one.words for one in question.misleads},
        )
    elif gap:
        found = replace(
            found, passages=gap_passages(gap.whole, question.key, study.reference_of(*text), whole)
        )
    cut = [(system, text) for system, text in whole.items() if text != found.passages[system].text]
    return replace(
        found, whole=tuple(cut if source in ("", found.source.text) else [("Source", source), *cut])
    )


def passages(question: MultipleChoice, source: str, translations: Mapping[str, str]) -> dict[str, Passage]:
    """By system. The evidence's place in the source says where to look, or else the question's words."""
    if not translations:
        return {}
    if quoted := _quoted(question.evidence, source):
        spans = {system: _translated(quoted, source, text) for system, text in translations.items()}
    else:
        spans = _best_match(question, translations)
    # Decided for all systems together: one that alone was cut would seem to have dropped words.
    short = median(map(len, translations.values())) <= WHOLE_UP_TO
    found = {
        system: _passage(text, spans.get(system), whole=short and len(text) <= 3 * WHOLE_UP_TO)
        for system, text in translations.items()
    }
    # The question's words find the neighbourhood, but too often the wrong sentence in it to mark one.
    return found if quoted else {system: Passage(passage.text) for system, passage in found.items()}


def gap_passages(
    sentence: str, key: str, reference: str, translations: Mapping[str, str]
) -> dict[str, Passage]:
    """By system: its wording of a sentence of the reference, with the key marked if it stands there."""
    quoted = _quoted(sentence, reference)
    found = {}
    for system, text in translations.items():
        if quoted and text:
            span = _likest(sentence, text, _translated(quoted, reference, text))
            text = _passage(text, span, context=0).text
        start, end = find_key(key, text) or (0, 0)
        found[system] = Passage(text[:start], text[start:end], text[end:])
    return found


def contrast_passages(
    question: MultipleChoice, source: str, translations: Mapping[str, str]
) -> dict[str, Passage]:
    """By system: the sentence that a contrast question is about, with any words that its writer quoted."""
    doubted = {one.system: one.words for one in question.misleads if one.words and one.system in translations}
    evidence = _quoted(question.evidence, source)
    # Where sentences do not line up with the source's, a text in the same language is the better guide.
    guides = [
        (_quoted(words, translations[system]), translations[system]) for system, words in doubted.items()
    ]
    found = {}
    for system, text in translations.items():
        own = [(evidence, source)]
        tried = own + guides if _in_step(source, text) else guides + own
        span = next((_translated(place, guide, text) for place, guide in tried if place), None)
        sentence = Passage(_passage(text, span, context=0).text)
        found[system] = in_its_sentence(doubted[system], text) if system in doubted else sentence
    return found


def in_its_sentence(quotation: str, text: str) -> Passage:
    """The quotation alone, if the text does not have it."""
    if not (span := _quoted(quotation, text)):
        return Passage(marked=quotation)
    around = _passage(text, span, context=0).text
    start, last = _quoted(quotation, around) or (0, -1)
    return Passage(around[:start], around[start : last + 1], around[last + 1 :])


def gap_sentences(dataset: Dataset) -> dict[tuple[str, ...], GapSentence]:
    """By the columns of `QUESTION`. Empty unless the answers have keys."""
    if "key" not in dataset.answers:
        return {}
    rows = dataset.answers.filter([*QUESTION, "key", "sentence"]).drop_duplicates(QUESTION)
    found = {row[:3]: GapSentence(*row[3:]) for row in rows.itertuples(index=False, name=None)}
    for gaps in by_sentence(dataset.study.gaps if dataset.study else ()):
        whole = gaps[0].sentence_with([gap.key for gap in gaps])
        for gap in gaps:
            shown = gap.sentence_with([*[BLANK] * gap.place, f"[{BLANK}]"])
            found[gap.text, gap.language, gap.id] = GapSentence("|".join(gap.accepted), shown, whole)
    return found


def find_key(key: str, text: str) -> tuple[int, int] | None:
    """Where the key first stands as a whole word, in any spelling that grading accepts."""
    spelled = _spelled(text)
    at = spelled.find(_spelled(key))
    if at < 0 or not _UNIT.search(key):
        return None
    first = spelled.count(" ", 0, at)
    units = list(_UNIT.finditer(text))[first : first + len(_UNIT.findall(key))]
    return units[0].start(), units[-1].end()


def keys_by_system(study: Study, answers: pd.DataFrame) -> pd.DataFrame:
    """A row for each system: of the gaps that count, how many have a key that its readers could copy."""
    asked = set(answers[QUESTION].drop_duplicates().itertuples(index=False, name=None))
    records = []
    for cell, translation in study.cells.items():
        gaps = [gap for gap in study.gaps_on(cell.text, cell.language) if (*cell[:2], gap.id) in asked]
        spelled = _spelled(translation) if gaps else ""
        records += [(cell.system, _spelled(gap.key) in spelled) for gap in gaps]
    keys = pd.DataFrame(records, columns=["system", "in_text"])
    rows = keys.groupby("system").agg(keys=("in_text", "size"), keys_in_text=("in_text", "sum"))
    return rows.assign(share_in_text=rows["keys_in_text"] / rows["keys"])


def _spelled(text: str) -> str:
    """With a space around each unit, so that only whole words match."""
    return f" {' '.join(map(_normal, _UNIT.findall(text)))} "


def _likest(sentence: str, text: str, span: Span) -> Span:
    """A translation may drop or move sentences. One with far more of the same words then beats the span."""
    bounds, wanted = _bounds(text), {word for word, _ in _words(sentence)}
    shared = [sum(map(len, wanted & {word for word, _ in _words(text[a:b])})) for a, b in pairwise(bounds)]
    first, last = (_sentence_at(offset, bounds) for offset in span)
    start = bounds[shared.index(max(shared))]
    return (start, start) if max(shared) > _FAR_MORE * sum(shared[first : last + 1]) else span


def _bounds(text: str) -> list[int]:
    """Where each sentence starts, and where the last ends. Text with no full stops is cut by length."""
    pieces = (
        piece
        for sentence in _SENTENCE_END.split(text)
        for piece in regex.findall(rf"(?s)\X{{1,{_LONGEST_SENTENCE}}}", sentence)
    )
    return [0, *accumulate(map(len, pieces))]


def _sentence_at(offset: float, bounds: list[int]) -> int:
    return max(0, min(bisect_right(bounds, offset), len(bounds) - 1) - 1)


def _quoted(evidence: str, source: str) -> tuple[int, int] | None:
    """Where the evidence stands in the source, however it is spaced."""
    offsets = [offset for offset, letter in enumerate(source) if not letter.isspace()]
    wanted = "".join(evidence.split())
    start = "".join(source.split()).find(wanted)
    if not wanted or start < 0:
        return None
    return offsets[start], offsets[start + len(wanted) - 1]


def _translated(span: Span, source: str, translation: str) -> Span:
    original, translated = _bounds(source), _bounds(translation)
    first, last = (_sentence_at(offset, original) for offset in span)
    if _in_step(source, translation):
        return translated[first], translated[last]
    return _matching(original[first], original[last + 1], source, translation)


def _in_step(text: str, other: str) -> bool:
    """Equal counts of sentences can be luck: one version may split here, and the other there."""
    here, there = _bounds(text), _bounds(other)
    tied = (_sentence_at(a, here) == _sentence_at(b, there) for a, b in _ties(text, other))
    return len(here) == len(there) and all(tied)


def _matching(start: int, end: int, text: str, other: str) -> Span:
    """The span is narrowed a little, so that a small error does not take in the next sentence."""
    margin = min((end - start) / 4, 40)
    low, high = carry_over([start + margin, end - margin], text, other)
    return low, high


def _best_match(question: MultipleChoice, translations: Mapping[str, str]) -> dict[str, Span]:
    """All systems vote for one sentence, since the system that garbled it cannot find it alone."""
    bounds = {system: _bounds(text) for system, text in translations.items()}
    scores = {system: _scores(question, text, bounds[system]) for system, text in translations.items()}
    clearest = max(scores, key=lambda system: max(scores[system], default=0))
    guide, sentences = translations[clearest], bounds[clearest]
    if not any(scores[clearest]):
        return {}
    middles = [(start + end) / 2 for start, end in pairwise(sentences)]
    votes = [0.0] * len(middles)
    for system, text in translations.items():
        places = carry_over(middles, guide, text) if text else []
        for index, offset in enumerate(places):
            votes[index] += scores[system][_sentence_at(offset, bounds[system])]
    best = max(range(len(votes)), key=lambda i: votes[i] + _NEIGHBOURS * sum(votes[max(i - 1, 0) : i + 2]))
    start, end = sentences[best : best + 2]
    return {system: _matching(start, end, guide, text) for system, text in translations.items()}


def _scores(question: MultipleChoice, text: str, bounds: list[int]) -> list[float]:
    """How well each sentence matches the question and its options. Rare words count for more."""
    sentences = [{word for word, _ in _words(text[start:end])} for start, end in pairwise(bounds)]
    spread = Counter(word for sentence in sentences for word in sentence)
    weights = {word: _OTHER_OPTIONS for word, _ in _words(" ".join(question.options))}
    weights |= {word: 1.0 for word, _ in _words(f"{question.question} {question.right_answer}")}
    return [
        # Short words are mostly grammar. Sorted, so that the sum is the same in every run.
        sum(
            weights[word] * len(word) * math.log(1 + len(sentences) / spread[word])
            for word in sorted(sentence & weights.keys())
        )
        for sentence in sentences
    ]


def _passage(text: str, span: Span | None, *, whole: bool = False, context: int = _CONTEXT) -> Passage:
    if span is None or not text:
        # With no clue to the place, any excerpt could hide the answer.
        return Passage(text if whole else "")
    bounds = _bounds(text)
    start, end = bounds[_sentence_at(span[0], bounds)], bounds[_sentence_at(span[1], bounds) + 1]
    first = 0 if whole else bounds[_sentence_at(start - context, bounds)]
    last = len(text) if whole else bounds[_sentence_at(end - 1 + context, bounds) + 1]
    before, marked, after = text[first:start], text[start:end], text[end:last]
    if first > 0:
        before = f"… {before}"
    if last < len(text):
        marked = marked if after else marked.rstrip()
        after = f"{after.rstrip()}\N{NO-BREAK SPACE}…"
    return Passage(before, marked, after)


def _words(text: str) -> list[tuple[str, int]]:
    """Each word with its offset. Only a word's first letters are kept, so that inflected forms match."""
    return [((found[1] or found[2]).casefold()[:_STEM], found.start()) for found in _WORD.finditer(text)]


def _ties(text: str, other: str) -> list[tuple[int, int]]:
    """The offsets of words that each version has once. Names and numbers tie even two languages together."""
    here, there = _single_words(text), _single_words(other)
    return _in_order([(offset, there[word]) for word, offset in here.items() if word in there])


def carry_over(offsets: Sequence[float], text: str, other: str) -> list[float]:
    """The offsets in `other` that match these in `text`. Between ties, both run at an even pace."""
    known, matching = zip((0, 0), *_ties(text, other), (len(text), len(other)), strict=True)
    return [float(offset) for offset in np.interp(offsets, known, matching)]


def _single_words(text: str) -> dict[str, int]:
    found = _words(text)
    times = Counter(word for word, _ in found)
    return {word: offset for word, offset in found if times[word] == 1}


def _in_order(ties: list[tuple[int, int]]) -> list[tuple[int, int]]:
    """The longest run of ties that do not cross. The others are chance matches, or moved words."""
    ends: list[int] = []
    lengths = []
    for _, offset in ties:
        length = bisect_left(ends, offset)
        ends[length : length + 1] = [offset]
        lengths.append(length)
    run: list[tuple[int, int]] = []
    for tie, length in zip(reversed(ties), reversed(lengths), strict=True):
        if length == len(ends) - len(run) - 1:
            run.append(tie)
    return run[::-1]
