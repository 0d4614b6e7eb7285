"""The model behind every simulated reader: who gets which question right, and how they rate a text.

It is a seeded logit model in which each system's expected score is chosen. It knows nothing of buttons.
"""

import math
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from difflib import SequenceMatcher
from random import Random
from statistics import fmean

import numpy as np
import regex
from scipy import optimize, special

from analysis.stats.estimator import Floats
from content.model.study import NO_TEXT, AnyQuestion, Cell, Study
from content.problems import Refusal
from content.questions.kinds import CHOICES, GAP_FILLING
from content.questions.multiple_choice import MultipleChoice
from content.questions.question import Question, Response

_USUAL_QUALITY = 0.7


@dataclass(frozen=True)
class Spread:
    """A typical score, and standard deviations on the logit scale. `source` says where they come from.

    `sitting` is how much better or worse than usual one reader does on one text. `forecast` is taken off
    where a question's writer expects a translation to mislead, and added elsewhere.
    """

    source: str
    score: float
    reader: float
    sitting: float = 0
    text: float = 0
    question: float = 0
    system_text: float = 0
    system_question: float = 0
    forecast: float = 0


READER_SD = 0.8
QUESTIONS = Spread(
    "Matura's assumptions", 0.7, READER_SD, text=0.5, question=1, system_text=0.4, system_question=0.8
)
# Estimated from 1,678 answers by 28 people, gathered by Ageeva, Tyers, Forcada and Pérez-Ortiz (2015).
GAPS = Spread(
    "28 people's answers (Ageeva et al., 2015)",
    score=0.59,
    reader=0.83,
    sitting=1.09,
    question=2.12,
    system_text=1.07,
    system_question=1.16,
)
# The share of gaps that the same people filled rightly with no text.
GAPS_WITHOUT_TEXT = 0.41
# People are assumed to get this share of contrast questions right where the translation allows it, and the
# rest where it misleads. The logit below gives that, averaged over readers.
RIGHT_IF_SOUND = 0.8
CONTRAST = Spread("a model's answers, with assumed human error", 0.64, READER_SD, forecast=1.562)

# Of a misled reader's wrong options, the share that go to the one that the translation suggests.
_FOLLOWS_THE_TRANSLATION = 0.8
# In a script without spaces, this cuts a line into pieces of about a word's length.
_WORD = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}]{2,3}|\b[\p{L}\p{M}]{4,20}")
_RIVAL_WORDS = 3
# Far enough for a quality of 0 or 1 to mean never or always.
_EXTREME_LOGIT = 40
_TUNING_ROUNDS = 10
# Points and weights that average a smooth function over the standard normal.
GRID, GRID_WEIGHTS = np.polynomial.hermite_e.hermegauss(24)
GRID_WEIGHTS /= GRID_WEIGHTS.sum()


def spread_of(study: Study) -> Spread:
    if any(question.misleads for question in study.questions):
        return CONTRAST
    return {CHOICES: QUESTIONS, GAP_FILLING: GAPS}[study.question_kind]


def forecast_qualities(study: Study) -> dict[str, float]:
    """Each system's score if readers go wrong where the writer of contrast questions forecast; else empty."""
    if not spread_of(study).forecast:
        return {}
    shares = defaultdict(list)
    for cell in study.cells:
        if asked := scored_questions(study, cell):
            shares[cell.system].append(fmean(_misleading(one, cell) is not None for one in asked))
    return {system: RIGHT_IF_SOUND - (2 * RIGHT_IF_SOUND - 1) * fmean(own) for system, own in shares.items()}


def chosen_qualities(study: Study, given: Mapping[str, float]) -> dict[str, float]:
    qualities = {system: given.get(system, _USUAL_QUALITY) for system in study.systems}
    if not study.question_kind.has_options and study.settings.no_text_readers:
        qualities[NO_TEXT] = given.get(NO_TEXT, guessed_gaps(qualities))
    for system in given:
        if system not in qualities:
            raise Refusal(f'--quality "{system}" names no system. Use one of: {", ".join(qualities)}.')
    return qualities


def made_up_qualities(study: Study) -> dict[str, float]:
    """So that a demonstration has differences to show. They are no evidence about the systems.

    Without forecasts, they are evenly spread. They rise along the study's `order`, or else with the words
    that a system shares with the reference.
    """
    shared = dict.fromkeys(study.systems, 0)
    for cell, translation in study.cells.items():
        shared[cell.system] += len(_words(translation) & _words(study.reference_of(cell.text, cell.language)))
    ranked = list(shared) if study.settings.order else sorted(shared, key=shared.__getitem__)
    evenly = {system: 0.5 + 0.4 * rank / max(len(ranked) - 1, 1) for rank, system in enumerate(ranked)}
    return evenly | forecast_qualities(study)


def guessed_gaps(qualities: Mapping[str, float]) -> float:
    """The expected score with no text. Readers of the worst system can guess too, so it is no higher."""
    return min(GAPS_WITHOUT_TEXT, *qualities.values())


def offset_for(score: float, logits: Floats, weights: Floats, sd: float) -> float:
    """What to add to `logits` for their weighted mean chance to be `score`, under normal noise of `sd`."""
    noisy = logits[:, None] + sd * GRID

    def excess(offset: float) -> float:
        return float(weights @ special.expit(noisy + offset) @ GRID_WEIGHTS) - min(max(score, 1e-9), 1 - 1e-9)

    return float(optimize.brentq(excess, -_EXTREME_LOGIT, _EXTREME_LOGIT, xtol=1e-10))


class ReaderModel:
    """Readers, texts and questions differ, and each system has its good and bad texts and questions.

    A system's quality is its expected score on the study's texts, so equal qualities are a true tie.
    For a system that lacks some texts it is the adjusted score, since that is what gets compared.
    Readers with no text guess, or fill gaps from the sentence alone, unless `NO_TEXT` is given a quality too.
    """

    def __init__(self, study: Study, qualities: Mapping[str, float], seed: int) -> None:
        for system in (*study.systems, *qualities):
            if not 0 <= qualities.get(system, -1) <= 1:
                raise Refusal(f'System "{system}" needs a quality from 0 to 1: its expected score.')
        self._study = study
        self._seed = seed
        self._spread = spread_of(study)
        self._sitting_sd = math.hypot(self._spread.reader, self._spread.sitting)
        guessed = None if study.question_kind.has_options else guessed_gaps(qualities)
        self._without_text = qualities.get(NO_TEXT, guessed)
        self._logits = _draw_logits(study, self._spread, Random(f"material {seed}"))
        self._tune(qualities)

    def answer(
        self, reader: int, cell: Cell, question: Question, rng: Random, gives_up: float
    ) -> Response | None:
        """None if they give up, which they do for that share of what they would get wrong."""
        if rng.random() < self.chance(reader, cell, question.id):
            return question.key if isinstance(question, MultipleChoice) else question.right_answer
        if gives_up and rng.random() < gives_up:
            return None
        if isinstance(question, MultipleChoice):
            return self._wrong_option(cell, question, rng)
        return self._wrong_word(cell, question, rng)

    def chance(self, reader: int, cell: Cell, question_id: str) -> float:
        """The chance of a right answer. Everyone passes an attention check."""
        questions = self._study.questions_on(cell.text, cell.language)
        question = next(question for question in questions if question.id == question_id)
        if question.is_check:
            return 1.0
        if cell.system == NO_TEXT:
            return question.chance if self._without_text is None else self._without_text
        scored = [question.id for question in questions if not question.is_check]
        return float(self.chances(reader, cell)[scored.index(question_id)])

    def chances(self, reader: int, cell: Cell) -> Floats:
        """The chance for each question on a translation, attention checks aside."""
        form = self.ability(reader)
        if self._spread.sitting:
            form += Random(f"sitting {self._seed} {reader} {cell.text}").gauss(0, self._spread.sitting)
        return special.expit(self._logits[cell] + form)

    def ability(self, reader: int) -> float:
        return Random(f"reader {self._seed} {reader}").gauss(0, self._spread.reader)

    def rating(self, reader: int, cell: Cell, rng: Random) -> int:
        """From 1 to 4, higher the more this reader understands."""
        understood = float(self.chances(reader, cell).mean())
        return 1 + sum(rng.random() < understood for _ in range(3))

    def _wrong_option(self, cell: Cell, question: MultipleChoice, rng: Random) -> int:
        """A misled reader tends to the option that shares the longest stretch with what misled them."""
        wrong = [option for option in range(len(question.options)) if option != question.key]
        if (words := _misleading(question, cell)) is not None and rng.random() < _FOLLOWS_THE_TRANSLATION:
            return max(wrong, key=lambda option: _in_common(question.options[option], words))
        return rng.choice(wrong)

    def _wrong_word(self, cell: Cell, gap: Question, rng: Random) -> str:
        """One of a few words from the text that was read, so that readers of one system often agree."""
        words = list(dict.fromkeys(_WORD.findall(self._study.cells.get(cell, gap.question))))
        rivals: list[str] = Random(f"{cell} {gap.id}").sample(words, min(_RIVAL_WORDS, len(words)))
        return rng.choice([word for word in rivals if not gap.is_right(word)] or ["?"])

    def _tune(self, qualities: Mapping[str, float]) -> None:
        cells = list(self._logits)
        asked = [cell for cell in cells if scored_questions(self._study, cell)] or cells
        own: dict[str, list[Cell]] = defaultdict(list)
        for cell in asked:
            own[cell.system].append(cell)
        complete = len(asked) == len(own) * len({cell[:2] for cell in asked})
        ease: dict[Cell, float] = defaultdict(float)
        for _ in range(1 if complete else _TUNING_ROUNDS):
            for system, texts in own.items():
                self._centre(system, texts, qualities[system] + fmean(ease[cell] for cell in texts))
            if not complete:
                ease = self._ease(asked, qualities)

    def _centre(self, system: str, cells: list[Cell], score: float) -> None:
        sizes = np.array([len(self._logits[cell]) for cell in cells])
        logits = np.concatenate([self._logits[cell] for cell in cells])
        offset = offset_for(score, logits, np.repeat(1 / sizes / len(cells), sizes), self._sitting_sd)
        for cell, row in self._logits.items():
            if cell.system == system:
                row += offset

    def _ease(self, cells: list[Cell], qualities: Mapping[str, float]) -> dict[Cell, float]:
        """For each cell, how far its text lifts the systems above their qualities."""
        lifts = defaultdict(list)
        for cell in cells:
            expected = special.expit(self._logits[cell][:, None] + self._sitting_sd * GRID) @ GRID_WEIGHTS
            lifts[cell[:2]].append(expected.mean() - qualities[cell.system])
        return {cell: fmean(lifts[cell[:2]]) for cell in cells}


def scored_questions(study: Study, cell: Cell) -> list[AnyQuestion]:
    return [question for question in study.questions_on(cell.text, cell.language) if not question.is_check]


def _misleading(question: Question, cell: Cell) -> str | None:
    """The words that are forecast to mislead this cell's readers: empty for an omission, None if sound."""
    forecast = question.misleads if isinstance(question, MultipleChoice) else ()
    return next((one.words for one in forecast if one.system == cell.system), None)


def _words(text: str) -> set[str]:
    return set(_WORD.findall(text.casefold()))


def _in_common(one: str, other: str) -> int:
    return SequenceMatcher(None, one.casefold(), other.casefold()).find_longest_match().size


def _draw_logits(study: Study, spread: Spread, rng: Random) -> dict[Cell, Floats]:
    ease: dict[tuple[str, str], list[float]] = {}
    logits = {}
    for cell in study.cells:
        # A text that is only rated still needs one figure for how well it is understood.
        signs = [1 if _misleading(one, cell) is None else -1 for one in scored_questions(study, cell)] or [0]
        if cell[:2] not in ease:
            text = rng.gauss(0, spread.text)
            ease[cell[:2]] = [rng.gauss(text, spread.question) for _ in signs]
        luck = rng.gauss(0, spread.system_text)
        drawn = [rng.gauss(value + luck, spread.system_question) for value in ease[cell[:2]]]
        logits[cell] = np.array(drawn) + spread.forecast * np.array(signs)
    return logits
