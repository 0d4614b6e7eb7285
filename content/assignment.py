"""Who reads what: the balancing rule, and what it means to have met a text."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from random import Random

from content.study import Cell, Study


def least_filled(
    cells: Iterable[Cell], fill: Mapping[Cell, int], seen_systems: Mapping[str, int], rng: Random
) -> Cell:
    """The emptiest cell; ties go to the system that the reader has seen least, then to chance."""
    ranks = {cell: (fill.get(cell, 0), seen_systems.get(cell.system, 0)) for cell in cells}
    best = min(ranks.values())
    return rng.choice([cell for cell, rank in ranks.items() if rank == best])


def fingerprints(study: Study) -> dict[str, frozenset[str]]:
    """Marks for each text. Two texts that share one are the same text, in whichever study they stand."""
    translated = defaultdict(set)
    for row in study.translations:
        translated[row.text].add(_mark(row.translation))
    # A failed system's "no output", given for many texts, does not make them one text.
    # One passage that stands under two ids, with all its translations, is counted once.
    passages = {(_mark(text.source), frozenset(translated[text.id])) for text in study.texts}
    uses = Counter(mark for _, marks in passages for mark in marks)
    return {
        text.id: frozenset(
            {_digest(f"{study.name}/{text.id}")}
            | {mark for mark in translated[text.id] if uses[mark] == 1}
            | ({_mark(text.source)} if text.source.strip() else set())
        )
        for text in study.texts
    }


def count_distinct(texts: Iterable[frozenset[str]]) -> int:
    """How many of the texts with these fingerprints one person could read."""
    count, met = 0, set[str]()
    for marks in texts:
        if met.isdisjoint(marks):
            count += 1
            met |= marks
    return count


def _mark(prose: str) -> str:
    return _digest("".join(prose.casefold().split()))


def _digest(value: str) -> str:
    return hashlib.blake2b(value.encode(), digest_size=8).hexdigest()
