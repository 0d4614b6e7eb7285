"""How much scores vary: by the model of simulated readers, or as measured in a pilot."""

import math
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd
from scipy import special

from analysis.data import scoring
from analysis.data.dataset import Dataset
from analysis.findings.roster import Roster
from analysis.planning import reader_model
from analysis.planning.reader_model import CONTRAST, GRID, GRID_WEIGHTS, QUESTIONS, RIGHT_IF_SOUND, Spread
from analysis.stats.comparison import encode
from analysis.stats.estimator import Factors, Fit, Floats
from content.model.settings import MIN_SHARED_TEXTS
from content.problems import Refusal

_MIN_DF = 10


@dataclass(frozen=True)
class Variances:
    """Parts of a score's variance, around a mean of `score`.

    A reader's part follows them from text to text, and a sitting's holds for all its answers.
    `system_text` and `system_question` are interactions:
    how much better or worse a system does on one text or question. More readers do not average them away.
    `source` says where the figures come from. A pilot leaves what is `unmeasured` as the model has it.
    """

    source: str
    score: float
    reader: float
    answer: float
    system_text: float
    system_question: float
    sitting: float = 0
    pilot_df: int | None = None
    unmeasured: tuple[str, ...] = ()

    def within_cell(self, questions: float) -> float:
        return self.reader + self.sitting + self.answer / questions

    def between_cells(self, questions: float) -> float:
        return self.system_text + self.system_question / questions


def assumed(
    texts: int, questions: float, score: float | None = None, spread: Spread = QUESTIONS, systems: int = 6
) -> Variances:
    """By the model of simulated readers, for a study of so many texts with so many questions each."""
    score = score or spread.score
    if spread is CONTRAST:
        return _of_contrast_questions(score, systems)
    text, text_interaction = spread.text**2, spread.system_text**2
    question, question_interaction = spread.question**2, spread.system_question**2
    reader = spread.reader**2
    person = reader + spread.sitting**2

    item = text + text_interaction + question + question_interaction
    shared = partial(_covariance, score, item + person)
    system_text = shared(text + text_interaction) - shared(text)
    system_question = shared(item) - shared(text + question) - system_text

    # A few questions lie closer to their own mean, which leaves more of the variance to the answers.
    item -= (text + text_interaction + (question + question_interaction) / questions) / texts
    item = max(item, 0)
    shared = partial(_covariance, score, item + person)
    answer = score * (1 - score) - shared(item) - shared(person)
    sitting = shared(person) - shared(reader)
    return Variances(spread.source, score, shared(reader), answer, system_text, system_question, sitting)


def _of_contrast_questions(score: float, systems: int) -> Variances:
    """The interactions fit a model's answers on 60 texts, in every subset of their six systems.

    Each question sets some systems against the rest, so the fewer they are, the more any two differ on it.
    """
    scale = score * (1 - score) / (CONTRAST.score * (1 - CONTRAST.score))
    reader = _covariance(RIGHT_IF_SOUND, CONTRAST.reader**2, CONTRAST.reader**2)
    answer = RIGHT_IF_SOUND * (1 - RIGHT_IF_SOUND) - reader
    system_text, system_question = scale * 0.005, scale * (0.026 + 0.186 / min(systems, 6))
    return Variances(CONTRAST.source, score, scale * reader, scale * answer, system_text, system_question)


def _covariance(score: float, total: float, common: float) -> float:
    """Of two answers, right with chance `score`, whose logits have part of their variance in common."""
    centre = reader_model.offset_for(score, np.zeros(1), np.ones(1), math.sqrt(total))
    logits = centre + math.sqrt(common) * GRID[:, None] + math.sqrt(total - common) * GRID
    chances = special.expit(logits) @ GRID_WEIGHTS
    return float(GRID_WEIGHTS @ (chances - GRID_WEIGHTS @ chances) ** 2)


def from_pilot(dataset: Dataset, spread: Spread = QUESTIONS) -> Variances:
    """An export never marks a pilot's sittings as scored, yet they are the point here."""
    main, pilot = scoring.scored(dataset.answers), scoring.completed_answers(dataset, "pilot")
    scores = scoring.sitting_scores(pd.concat([scoring.on_content(main), pilot]))
    return measured(Roster(dataset.sittings, {}).coded(scores), simulated=dataset.simulated, spread=spread)


def measured(scores: pd.DataFrame, *, simulated: bool, spread: Spread = QUESTIONS) -> Variances:
    """From a row per sitting, as the comparison takes them."""
    too_small = Refusal(
        f"The pilot has {len(scores)} usable sittings, too few to measure how much scores vary. It needs "
        f"about {_MIN_DF} more than it has texts and systems. Without --pilot, typical variances are used."
    )
    if len(scores) <= _MIN_DF:
        raise too_small
    factors, y = encode(scores, list(scores["system"].unique()))[0], scores["score"].to_numpy(np.float64)
    fit = Fit(factors, y)
    residuals, df = fit.residuals, fit.residual_df
    if df < _MIN_DF:
        raise too_small
    squares = float(residuals @ residuals)
    if squares < 1e-12:
        raise Refusal("The pilot's readers all scored alike, so it cannot show how much scores vary.")

    texts, questions = len(factors.per_cell()), 1 / float((1 / scores["answers"]).mean())
    model = assumed(texts, questions, float(y.mean()), spread, factors.systems)
    within, between = _split(factors, fit.without_stages, squares, df, model.between_cells(questions))
    if within is None or between is None:
        # One text has no interaction in its residuals; several have it in the model's proportion.
        interaction = model.between_cells(questions) / model.within_cell(questions)
        within = squares / df / (1 + interaction * (1 - 1 / texts))
    persistence = _persistence(factors, residuals)
    if persistence is None:
        reader = within * model.reader / model.within_cell(questions)
    else:
        reader = float(np.clip(persistence * len(y) / df, 0, within))
    scale = 1 if between is None else between / model.between_cells(questions)
    optional = {"luck with a text": between, "how steady a reader is": persistence}
    return Variances(
        f"a pilot of {len(y):,} sittings{' by simulated readers' if simulated else ''}",
        model.score,
        reader,
        answer=(within - reader) * questions,
        system_text=model.system_text * scale,
        system_question=model.system_question * scale,
        pilot_df=df,
        unmeasured=tuple(name for name, figure in optional.items() if figure is None),
    )


def _split(
    factors: Factors, y: Floats, squares: float, df: int, typical: float
) -> tuple[float, float] | tuple[None, None]:
    """The variances within and between cells, if analysis of variance can tell them apart."""
    counts = factors.per_cell()
    cells = np.count_nonzero(counts)
    df_within = len(y) - cells
    if df_within < _MIN_DF or df <= df_within or len(counts) < MIN_SHARED_TEXTS:
        return None, None
    means = factors.per_cell(y) / np.maximum(counts, 1)
    within = float(((y - means[factors.text, factors.system]) ** 2).sum() / df_within)
    fill = len(y) / cells
    between = (squares - df * within) / (df - df_within) / fill
    # A small pilot often finds no interaction at all, and would then promise far too few texts.
    error = math.sqrt(2 / (df - df_within)) * (within / fill + typical)
    if error > max(typical, between) / 2:
        return None, None
    return within, max(0.0, float(between))


def _persistence(factors: Factors, residuals: Floats) -> float | None:
    """The mean product of two residuals of one person, if enough people read several texts."""
    sittings = np.bincount(factors.participant)
    if np.count_nonzero(sittings > 1) < _MIN_DF:
        return None
    products = (np.bincount(factors.participant, residuals) ** 2).sum() - residuals @ residuals
    return float(products / (sittings @ (sittings - 1)))
