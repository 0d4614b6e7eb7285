"""Cuts documents to texts of a length that suits readers, and draws the texts of a study from them."""

import math
import random
import statistics
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from itertools import accumulate, pairwise
from pathlib import PurePath

from content import limits
from content.allocation.class_size import fit_class
from content.importers.corpus import CLOSED, Corpus
from content.importers.options import ImportOptions
from content.importers.record import DOCUMENTS, Cutting, Excerpt, ImportRecord, Sampling
from content.model.timing import words
from content.problems import Refusal, advice
from content.text.phrases import counted, first_few

# How many short texts one person reads, unless the class is known.
SHORT_TEXTS_EACH = 5
_CLASS_MINUTES = 25
_WIDEN = "Lower --min-words, or raise --max-words."


def choose_texts(
    corpus: Corpus, options: ImportOptions, cutting: Cutting, first: ImportRecord | None, notes: list[str]
) -> tuple[ImportRecord, int | None]:
    """The record of this import, and how many texts one person reads, if that is not the default."""
    sampling, is_first = _asked_for(options, cutting), not (options.out / DOCUMENTS).exists()
    if not is_first and sampling not in (None, first and first.sampling):
        raise Refusal(
            f"The texts of {options.out} are already chosen. To add systems, leave out --readers, --minutes, "
            "--sample, --seed, --min-words and --max-words. For other texts, import into a new folder."
        )
    if first and first.cutting is not Cutting.WHOLE:
        notes.append("Took the same lines as the study's first import did.")
        return first, None
    if is_first and cutting is Cutting.PASSAGES:
        sampling = sampling or Sampling(min_words=1)
    whole = {document: Excerpt(document, 0, len(lines)) for document, lines in corpus.documents.items()}
    texts, candidates, each = whole, len(whole), None
    if sampling:
        texts, candidates, each = draw_sample(corpus, sampling, cutting, notes)
    shortened = sum(excerpt != whole[excerpt.document] for excerpt in texts.values())
    if shortened and cutting is Cutting.OPENING_LINES:
        notes.append(f"Cut {counted(shortened, 'long text')} short, at the same line in every system.")
    record = ImportRecord(
        importer="documents" if cutting is Cutting.PASSAGES else "aligned",
        files=tuple(PurePath(file.name).name for file in corpus.files.values()),
        documents=len(whole),
        candidates=candidates,
        shortened=shortened,
        sampling=sampling,
        cutting=cutting if sampling else Cutting.WHOLE,
        measured_on=corpus.measured_on,
        paragraphs=corpus.paragraphs,
        unescape=options.unescape,
        allow_slips=options.allow_slips,
        texts=texts,
    )
    return record, each


def _asked_for(options: ImportOptions, cutting: Cutting) -> Sampling | None:
    """None if the options ask for none. In a test set, the default bounds hold only for a sample."""
    is_drawn, is_split = options.sample or options.readers, cutting is Cutting.PASSAGES
    if not (is_drawn or options.min_words or options.max_words):
        return None
    least = options.min_words or (Sampling.min_words if is_drawn and not is_split else 1)
    most = options.max_words or (Sampling.max_words if is_drawn or is_split else limits.TEXT_CHARACTERS)
    if least > most:
        raise Refusal(f"--min-words is {least:,}, but --max-words is {most:,}. {_WIDEN}")
    seed = Sampling.seed if options.seed is None else options.seed
    minutes = (options.minutes or _CLASS_MINUTES) if options.readers else None
    return Sampling(options.sample, seed, least, most, options.readers, minutes)


def draw_sample(
    corpus: Corpus, sampling: Sampling, cutting: Cutting, notes: list[str]
) -> tuple[dict[str, Excerpt], int, int]:
    """The texts that were drawn, the number that could have been, and how many one person reads."""
    fitting, lengths = {}, {}
    for text, excerpt, length in _excerpts(corpus, sampling, cutting):
        if length >= sampling.min_words:
            fitting[text], lengths[text] = excerpt, length
    bounds, groups = f"{sampling.min_words:,} to {sampling.max_words:,} words", corpus.genres
    if not fitting:
        raise Refusal(f"No text has {bounds}, whole or in part. {advice(_WIDEN)}")
    if cutting is Cutting.PASSAGES:
        notes.append(f"Made {counted(len(fitting), 'text')} of {counted(len(corpus.documents), 'document')}.")
        groups = {text: excerpt.document for text, excerpt in fitting.items()}
    else:
        notes.append(f"Of {counted(len(corpus.documents), 'text')}, {len(fitting):,} can have {bounds}.")
    genres = {corpus.genres.get(excerpt.document) for excerpt in fitting.values()}
    if lost := sorted(set(corpus.genres.values()) - genres):
        notes.append(f"None of them is in the domain {first_few(lost, ' or ', most=8)}. {advice(_WIDEN)}")

    too_long = {text for text, length in lengths.items() if length > 2 * sampling.max_words}
    drawn = sorted(in_drawing_order(list(fitting), groups, sampling.seed), key=too_long.__contains__)
    drawn, each = drawn[: sampling.size], SHORT_TEXTS_EACH
    if sampling.readers and sampling.minutes:
        systems = len(corpus.translations)
        size = fit_class(sampling.readers, sampling.minutes, systems, [lengths[text] for text in drawn])
        drawn, each = drawn[: sampling.size or size.texts], size.texts_each
        notes += [] if sampling.size else [size.note]
    if sampling.size and sampling.size > len(fitting):
        notes.append(f"Took all, as you asked for {sampling.size:,}. {advice(_WIDEN)}")
    elif len(drawn) < len(fitting):
        notes.append(f"Drew {len(drawn):,} of them, with seed {sampling.seed}.")
    chosen = set(drawn)
    if long := sorted(too_long & chosen):
        notes.append(f"A paragraph is never cut, so these texts are very long: {first_few(long)}.")
    return {text: fitting[text] for text in fitting if text in chosen}, len(fitting), min(each, len(chosen))


def _excerpts(corpus: Corpus, sampling: Sampling, cutting: Cutting) -> Iterator[tuple[str, Excerpt, float]]:
    """Each text that can be cut from the documents, with its id and its length."""
    names = corpus.systems if corpus.measured_on == "systems" else [corpus.measured_on]
    versions = list(zip(*(corpus.files[name].lines for name in names), strict=True))
    for document, lines in corpus.documents.items():
        totals = [0, *accumulate(statistics.median(map(words, versions[line])) for line in lines)]
        if cutting is Cutting.PASSAGES:
            cuts = _passage_cuts(totals, [any(map(CLOSED.match, versions[line])) for line in lines], sampling)
        else:
            cuts = [0, bisect_right(totals, sampling.max_words) - 1]
        for number, (start, stop) in enumerate(pairwise(cuts), 1):
            text = f"{document}#{number}" if cuts[2:] else document
            yield text, Excerpt(document, start, stop), totals[stop] - totals[start]


def _passage_cuts(totals: Sequence[float], is_closed: Sequence[bool], sampling: Sampling) -> list[int]:
    """Passages of about equal length. One may exceed the bound, to keep a paragraph whole or a scrap."""
    least, most = max(sampling.min_words, sampling.max_words / 4), sampling.max_words
    last = bisect_right(totals, totals[-1] - least)
    cuts = [0]
    while True:
        done = totals[cuts[-1]]
        left, first = totals[-1] - done, bisect_left(totals, done + least)
        if left <= most or first >= last:
            return [*cuts, len(is_closed)]
        ideal = done + left / math.ceil(left / most)
        places = range(first, min(last, max(first + 1, bisect_right(totals, done + most))))
        cuts.append(min((not is_closed[at - 1], abs(totals[at] - ideal), at) for at in places)[2])


def in_drawing_order(texts: Sequence[str], groups: Mapping[str, str], seed: int) -> list[str]:
    """The groups take turns, so a sample of any size is spread evenly until a group runs out."""
    # Unlike shuffle(), random() gives the same numbers in every version of Python.
    rng = random.Random(seed)
    shuffled = sorted(texts, key=lambda _: rng.random())
    taken: Counter[str] = Counter()
    turns = {}
    for text in shuffled:
        taken[groups.get(text, "")] += 1
        turns[text] = taken[groups.get(text, "")]
    return sorted(shuffled, key=turns.__getitem__)
