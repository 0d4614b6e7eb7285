"""Finds lines that have slipped, so that a system is never marked down for another line's translation.

Two things show where a line belongs: its length, and words that each of two files has in one line only.
A bad translation matches nothing. A slipped one matches other lines better than its own, line after line.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import chain
from string import punctuation
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from content.importers.lines import LineFile
from content.problems import Refusal, advice
from content.text.phrases import quoted

# Evidence adds up over a run of lines. A length gives up to 0.6, and each of up to 5 shared words 0.5.
_ENOUGH = 4.0
_MOST_BY_LENGTH, _PER_WORD, _MOST_WORDS = 0.6, 0.5, 5
# Taken off for each line, so that chance does not add up in a long file.
_DOUBT = 0.05
_NEARBY = (1, -1, 2, -2, 3, -3)
_LINES_FOR_A_FAR_SHIFT = 8
_LINES_THAT_BLAME = 10
_UNSPACED = re.compile("[\u0e00-\u109f\u1780-\u17ff\u3040-\u9fff]+")
_WIDE_PUNCTUATION = re.compile("[\u2000-\u303f\uff00-\uff20]")
_PUNCTUATION = bytes.maketrans(punctuation.encode(), b" " * len(punctuation))

_Numbers = NDArray[np.float64]


class _Profile:
    """`rare` has the line of each word that is in one line only."""

    def __init__(self, file: LineFile) -> None:
        self.file = file
        # A few characters make no difference to a short line. Scripts differ by a factor.
        sizes = np.log([len(line) + 5.0 for line in file.lines])
        self.sizes: _Numbers = sizes - np.median(sizes)
        words = list(map(_words, file.lines))
        counts = Counter(chain.from_iterable(words))
        self.rare = {word: line for line, own in enumerate(words) for word in own if counts[word] == 1}


def _words(line: str) -> set[bytes | str]:
    """Words are bytes, which are quickest to split. Where there are no spaces, any three characters do."""
    runs = _UNSPACED.findall(line)
    spaced = _WIDE_PUNCTUATION.sub(" ", _UNSPACED.sub(" ", line)) if runs else line
    pieces = (run[start : start + 3] for run in runs for start in range(len(run) - 2))
    return {*spaced.lower().encode(errors="replace").translate(_PUNCTUATION).split(), *pieces}


class _Slip(NamedTuple):
    """The first line that has slipped, and one that shows it. Lines count from 0."""

    first: int
    line: int
    belongs_at: int


def refuse_slips(translations: Sequence[LineFile], source: LineFile | None) -> None:
    """Each file is compared with the translation whose lines have the most usual lengths."""
    profiles = [_Profile(file) for file in (*translations, *filter(None, [source]))]
    usual = np.median([profile.sizes for profile in profiles], axis=0)
    misfits = {profile: _misfit(profile.sizes, usual) for profile in profiles}
    guide = min(profiles[: len(translations)], key=lambda profile: misfits[profile].sum())
    found: dict[_Profile, str] = {}
    for own in profiles:
        if own is guide or not (slip := _first_slip(own, guide)):
            continue
        other, there = guide, slice(slip.line, slip.line + _LINES_THAT_BLAME)
        # The other files tell which of the two has moved. Beside only a source, it is the translation.
        is_guide = misfits[guide][there].sum() > misfits[own][there].sum() if profiles[2:] else source
        if is_guide and (back := _first_slip(guide, own)):
            own, other, slip = guide, own, back
        found[own] = (
            f"{own.file.place(slip.first)}: the text has slipped from here on. "
            f"{quoted(own.file.lines[slip.line])} seems to belong with {other.file.place(slip.belongs_at)}."
        )
    if found:
        remedy = f"Look for a line that was dropped, added or moved. If all is in order, {overruling()}."
        raise Refusal("\n".join([*found.values(), remedy]))


def overruling() -> str:
    return advice("add --allow-slips", "answer again, and add the word allow-slips")


def first_difference(lines: Sequence[str], others: Sequence[str]) -> int:
    """Where two versions of a document with different numbers of paragraphs most likely part, from 0."""
    short, long = (_Profile(LineFile("", own)) for own in sorted((lines, others), key=len))
    here = np.arange(len(short.sizes))
    evidence = _evidence(short, long, _matches(short, long), here + len(long.sizes) - len(here))
    return int(np.argmin([0, *np.cumsum(evidence)]))


def _misfit(sizes: _Numbers, others: _Numbers) -> _Numbers:
    return np.minimum(np.abs(sizes - others), _MOST_BY_LENGTH)


def _matches(own: _Profile, other: _Profile) -> tuple[NDArray[np.int64], _Numbers]:
    """For each line, the other file's line that shares most rare words with it, and how many they share."""
    shared: defaultdict[tuple[int, int], float] = defaultdict(float)
    for word in own.rare.keys() & other.rare.keys():
        # Where there are no spaces, one word gives several overlapping pieces.
        shared[own.rare[word], other.rare[word]] += 0.25 if isinstance(word, str) else 1
    places, counts = np.arange(len(own.sizes)), np.zeros(len(own.sizes))
    for count, _, line, place in sorted((n, line == at, line, at) for (line, at), n in shared.items()):
        places[line], counts[line] = place, count
    return places, counts


def _evidence(
    own: _Profile, other: _Profile, matches: tuple[NDArray[np.int64], _Numbers], places: NDArray[np.int64]
) -> _Numbers:
    """For each line, how much better it fits the other file at `places` than where it stands."""
    (matched, counts), here = matches, np.arange(len(places))
    by_length = _misfit(own.sizes, other.sizes[here]) - _misfit(own.sizes, other.sizes[places])
    weights = np.minimum(counts, _MOST_WORDS) * _PER_WORD
    by_words = weights * (matched == places) * (places != here) - weights * (matched == here)
    return np.asarray(by_length + by_words)


def _first_slip(own: _Profile, other: _Profile) -> _Slip | None:
    matched, counts = _matches(own, other)
    here = np.arange(len(matched))
    commonest = Counter(filter(None, (matched - here).tolist())).most_common(1)
    shifts = (*_NEARBY, *(shift for shift, lines in commonest if lines >= _LINES_FOR_A_FAR_SHIFT))
    moves = [
        np.where((here + shift >= 0) & (here + shift < len(here)), here + shift, here) for shift in shifts
    ]
    evidence = [_evidence(own, other, (matched, counts), places) - _DOUBT for places in moves]
    # Lines may also be in any order. As any word then matches somewhere, only many of them count.
    rare = np.bincount(list(own.rare.values()) or [0], minlength=len(here))
    fits = _misfit(own.sizes, other.sizes[matched]) < _MOST_BY_LENGTH / 2
    is_clear = (matched == here) | (fits & (counts > 2) & (counts > rare / 8))
    anywhere = _evidence(own, other, (matched, counts * is_clear), matched) - 4 * _DOUBT * (counts > 0)
    runs = [_first_run(own_evidence) for own_evidence in (*evidence, anywhere)]
    (strength, line), places = max(zip(runs, [*moves, matched], strict=True), key=lambda run: run[0][0])
    if strength < _ENOUGH:
        return None
    if places is not matched:
        return _Slip(min(line, int(places[line])), line, int(places[line]))
    # Where much is out of order, so are the lines before this one that show nothing.
    in_place = np.flatnonzero(((matched == here) & (counts > 0))[:line])
    first = line if strength < 3 * _ENOUGH else int(max(in_place, default=-1)) + 1
    return _Slip(first, line, int(matched[line]))


def _first_run(evidence: _Numbers) -> tuple[float, int]:
    """The most evidence that any run of lines has, and where the first run with enough of it starts."""
    totals = np.concatenate([[0], np.cumsum(evidence)])
    gained = totals - np.minimum.accumulate(totals)
    end = int(np.argmax(gained >= _ENOUGH))
    return float(gained.max()), int(np.flatnonzero(gained[: end + 1] == 0)[-1])
