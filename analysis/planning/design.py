"""What a study's layout and assignment rule make of a number of readers."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from copy import copy
from random import Random
from statistics import fmean, harmonic_mean

import numpy as np

from analysis.data.scoring import ANSWERS_PER_RATING
from analysis.planning.drafts import with_settings
from analysis.planning.reader_model import scored_questions, spread_of
from analysis.stats.rules import MIN_DOCUMENTS, Pair, Rules
from content.allocation.allocator import Allocator, Applicant, Room
from content.allocation.occupancy import Occupancy
from content.model.settings import Claim, Goal
from content.model.study import Cell, Study
from content.problems import Refusal

_SIMULATED_SITTINGS = 2000
_SIMULATED_TEXTS = 60
# A sitting costs a look at every cell, so a study of many systems gets fewer.
_SIMULATED_LOOKS = 500_000


class Design:
    """The measure is comprehension, or one rating in a study with no questions.

    `coverage` counts the measured texts by which systems translated them. The plan is for `pair`, the
    hardest of `family` to tell apart, and `share` is the part of the sittings that get the measure.
    The first of the pair gets `weight` times the readers of any other system, and its cells count as many
    times in `cells`. The test over texts counts each of its `documents` once. Where their sizes differ, that
    raises its variance by the factor `lopsided`.
    """

    def __init__(self, study: Study) -> None:
        settings = study.settings
        self.systems = study.systems
        self.competitors = len(study.competitors)
        self.texts_each = study.texts_each
        self.spread = spread_of(study)
        self.over_texts = settings.claim is Claim.SIMILAR_TEXTS
        self.planned_readers = math.ceil((study.planned_sittings or 0) / study.texts_each) or None

        questions = {cell: count for cell in study.cells if (count := len(scored_questions(study, cell)))}
        self.rated = not questions
        if self.rated and not settings.ratings:
            raise Refusal("The study has no questions and no ratings, so there is nothing to plan for.")
        questions = questions or dict.fromkeys(study.cells, ANSWERS_PER_RATING)
        self.questions = harmonic_mean(questions.values())
        measures = len(settings.ratings) + (not self.rated)
        self.share = 1 / measures if settings.one_measure_each else 1

        by_text = defaultdict(set)
        for cell in questions:
            by_text[cell.text, cell.language].add(cell.system)
        self.texts = len(by_text)
        self.coverage = Counter(map(frozenset, by_text.values()))
        documents = Counter(study.texts_by_id[text].document or text for text, _ in by_text)
        sizes = list(documents.values()) if len(documents) >= MIN_DOCUMENTS else [1] * len(by_text)
        self.documents = len(sizes)
        self.lopsided = fmean(sizes) / harmonic_mean(sizes)

        compared = study.competitors if settings.goal is Goal.BEST else study.systems
        self.rules = Rules(compared, settings.goal, baseline=settings.baseline, order=settings.order)
        variances = self._unit_variances(1, self.rules.pairs)
        if not variances:
            raise Refusal("No two systems translated the same text, so there is no difference to plan for.")
        self.family = tuple(variances)
        self.pair = max(variances, key=lambda pair: round(variances[pair], 9))
        self._when_read_once = variances[self.pair]
        self.uneven = self._when_read_once > 1.1 * min(variances.values())
        self.shared_texts = self.texts_with(*self.pair)
        self.weight = study.baseline_weight if settings.goal is Goal.BASELINE else 1
        self.cells = self._weighted(study.cells)
        self.reader_effect_left, self.readers_informative = self._simulate_allocation(study, questions)

    def with_texts(self, texts: int) -> "Design":
        """For a claim about similar texts, with this many, each a document that every system translated."""
        grown = copy(self)
        grown.texts = grown.shared_texts = grown.documents = texts
        grown.coverage = Counter({frozenset(self.systems): texts})
        grown.cells = texts * len(self.systems)
        grown.over_texts = True
        grown.texts_each = min(self.texts_each, texts)
        grown.lopsided = 1
        grown.weight = 1
        grown._when_read_once = 2 / texts
        return grown

    def texts_with(self, *systems: str) -> int:
        return sum(texts for present, texts in self.coverage.items() if present.issuperset(systems))

    def fill(self, readers: float) -> float:
        """Measured sittings per cell. Where the pair's two differ, the equal number that is worth as much."""
        return readers * self.texts_each * self.share / self.cells * 2 * self.weight / (1 + self.weight)

    def unit_variance(self, fill: float) -> float:
        """Of the pair's difference, were scores independent with variance 1."""
        if self.over_texts:
            # Texts are completed one after another, so a text's cells are equally full.
            return self._when_read_once / fill
        return self._unit_variances(fill, [self.pair])[self.pair]

    def df(self, readers: float) -> float:
        """The readers who inform the pair, less what fitting the texts and systems uses up."""
        fill, systems = self.fill(readers), len(self.systems)
        sittings = sum(fill * self.texts_with(system) for system in self.systems)
        read = sum(
            texts * (1 - max(0, 1 - fill) ** (1 if self.over_texts else len(present)))
            for present, texts in self.coverage.items()
        )
        left = max(0, sittings - read - systems + 1)
        informative = readers * self.readers_informative
        if self.texts_each == 1:
            return informative * left / sittings
        return min(informative * (1 - systems / sittings), 2 * left / systems)

    def _weighted(self, cells: Iterable[Cell]) -> float:
        return sum(self.weight if cell.system == self.pair[0] else 1 for cell in cells)

    def _unit_variances(self, fill: float, pairs: Sequence[Pair]) -> dict[Pair, float]:
        """For the pairs that shared texts connect."""
        information = np.zeros((len(self.systems), len(self.systems)))
        for present, texts in self.coverage.items():
            if len(present) > 1:
                member = np.array([system in present for system in self.systems], dtype=float)
                centring = np.diag(member) - np.outer(member, member) / len(present)
                information += texts * _effective_fill(fill, len(present)) * centring
        inverse = np.linalg.pinv(information, rcond=1e-10, hermitian=True)
        found = {}
        for a, b in pairs:
            contrast = np.array([{a: -1, b: 1}.get(system, 0) for system in self.systems], dtype=float)
            if np.allclose(information @ inverse @ contrast, contrast, atol=1e-6):
                found[a, b] = float(contrast @ inverse @ contrast)
        return found

    def _simulate_allocation(self, study: Study, measured: Iterable[Cell]) -> tuple[float, float]:
        """Run the assignment rule, to see how evenly a reader meets the pair's two systems.

        Returns the part of the readers' variance that does not cancel, and degrees of freedom per reader.
        """
        texts_each, fingerprints, pair = study.texts_each, study.fingerprints, self.pair
        of_pair = {cell for cell in measured if cell.system in pair}
        pair_share = self.share * self._weighted(of_pair) / self.cells
        if texts_each == 1:
            return 1, pair_share
        rng = Random(0)
        texts = study.served_texts
        repeated_texts = len(texts) - study.passages
        kept = set(rng.sample(texts, min(len(texts), max(_SIMULATED_TEXTS, texts_each + repeated_texts))))
        alike = {text: {other for other in kept if fingerprints[text] & fingerprints[other]} for text in kept}
        cells = [cell for cell in study.cells if cell.text in kept]
        allocator = Allocator(with_settings(study, readers_per_cell=None), Occupancy())
        met = []
        for _ in range(max(5, min(_SIMULATED_SITTINGS, _SIMULATED_LOOKS // len(cells)) // texts_each)):
            unmet, counted = cells, Counter[str]()
            systems: list[str] = []
            while unmet and len(systems) < texts_each:
                cell = allocator.next_cell(Applicant((), systems=systems), Room(unmet), rng)
                allocator.occupancy.cells[cell] += 1
                systems.append(cell.system)
                if cell in of_pair and rng.random() < self.share:
                    counted[cell.system] += 1
                unmet = [other for other in unmet if other.text not in alike[cell.text]]
            met.append([counted[system] for system in pair])
        a, b = np.array(met, dtype=float).T
        if not (a + b).any():
            return 1, texts_each * pair_share
        # Each sitting of a system with more readers counts for less in its mean.
        variance = a / self.weight**2 + b
        left = ((a / self.weight - b) ** 2).sum() / variance.sum()
        return float(left), float(variance.mean() ** 2 / (variance**2).mean())


def _effective_fill(fill: float, systems: int) -> float:
    """Cells fill a round at a time, and a text read once says nothing about systems."""
    whole, part = divmod(fill, 1)
    ahead = np.arange(systems + 1)
    chances = np.ones(1)
    for _ in range(systems):
        chances = np.convolve(chances, [1 - part, part])
    sittings = systems * whole + ahead
    squares = systems * whole**2 + ahead * (2 * whole + 1)
    return float(chances @ (sittings - squares / np.maximum(sittings, 1))) / (systems - 1)
