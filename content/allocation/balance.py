"""Who reads what: the balancing rules."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from random import Random

from content.model.study import NO_TEXT, Cell


@dataclass(frozen=True)
class Balance:
    """`fill` counts the sittings of each cell, and `seen` one reader's sittings of each system."""

    fill: Mapping[Cell, int]
    seen: Mapping[str, int]
    rng: Random

    def least_filled(self, cells: Sequence[Cell]) -> Cell:
        """The emptiest cell; ties go to the system that the reader has seen least, then to chance."""
        return self.rng.choice(self._emptiest(cells))

    def completing(self, cells: Sequence[Cell]) -> Cell:
        """As `least_filled`, but the last ties go to the text that is nearest to being read in every system.

        So a new text is begun, at random, only when no text under way lacks a system that the reader is due.
        """
        ties = self._emptiest(cells)
        level = self.fill.get(ties[0], 0)
        ahead = Counter([cell[:2] for cell, count in self.fill.items() if count > level])
        return self.rng.choice(_lowest(ties, [-ahead.get(cell[:2], 0) for cell in ties]))

    def favouring(self, cells: Sequence[Cell], baseline: str, weight: float) -> Cell:
        """As `least_filled`, but each cell of the baseline gets `weight` times the readers of another.

        The baseline's share holds all along, and for each reader. Filling its cells first would give it
        readers of its own, who may differ from the rest.
        """
        fill, seen = self.fill, self.seen
        own = [cell for cell in cells if cell.system == baseline]
        others = [cell for cell in cells if cell.system != baseline]
        other = self.least_filled(others or own)
        if not (own and others) or other.system == NO_TEXT:
            return other
        read = [cell for cell in cells if cell.system != NO_TEXT]
        share = weight * len(own) / (weight * len(own) + len(read) - len(own))
        owed_by_study = share * sum(fill.get(one, 0) for one in read) - sum(fill.get(one, 0) for one in own)
        owed_to_reader = share * sum(seen.values()) - seen.get(baseline, 0)
        return self.least_filled(own) if self.rng.random() < share + owed_by_study + owed_to_reader else other

    def _emptiest(self, cells: Sequence[Cell]) -> list[Cell]:
        emptiest = _lowest(cells, [self.fill.get(cell, 0) for cell in cells])
        return _lowest(emptiest, [self.seen.get(cell.system, 0) for cell in emptiest])


def _lowest(cells: Sequence[Cell], counts: list[int]) -> list[Cell]:
    least = min(counts)
    return [cell for cell, count in zip(cells, counts, strict=True) if count == least]
