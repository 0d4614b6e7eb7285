"""How many texts a class can read in the time that it has."""

import math
import statistics
from collections.abc import Sequence
from typing import NamedTuple

from content import limits
from content.model.timing import JOINING_MINUTES, usual_seconds
from content.problems import Refusal, advice
from content.text.phrases import counted

MOST_CONTRAST_QUESTIONS = 4


class ClassSize(NamedTuple):
    """`texts` is how many to draw, with those on which the systems will turn out to agree."""

    texts: int
    texts_each: int
    minutes: int
    note: str


def fit_class(readers: int, minutes: float, systems: int, lengths: Sequence[float]) -> ClassSize:
    """As many texts as the class can read once in every system, with contrast questions.

    `systems` counts a reference that is read. `lengths` has the words of each text that could be drawn.
    """
    if readers < systems:
        raise Refusal(
            f"Nobody reads a text twice, so {systems} translations of it need {systems} readers or more. "
            f"{advice('Raise --readers', 'Give more readers')}, or leave out some systems."
        )
    # One system has no other to agree with, and gets questions from the source alone.
    shares = question_counts(systems) if systems > 1 else [0] * MOST_CONTRAST_QUESTIONS + [1]
    served = 1 - shares[0]
    questions = sum(count * share for count, share in enumerate(shares)) / served
    seconds = usual_seconds(statistics.fmean(lengths), questions)
    if (fitting := texts_in(minutes, seconds)) < 1:
        needed = math.ceil(JOINING_MINUTES + seconds / 60)
        raise Refusal(
            f"Joining and reading one text take about {counted(needed, 'minute')}. "
            + advice("Raise --minutes, or lower --max-words.", "Give more minutes.")
        )
    available = min(len(lengths), limits.TEXTS)
    each = max(1, min(fitting, math.floor(available * served)))
    texts = min(available, math.ceil(readers * each // systems / served))
    taken = math.ceil(JOINING_MINUTES + each * seconds / 60)
    note = f"For {counted(readers, 'reader')}: {counted(texts, 'text')}, of which each person reads {each:,}"
    return ClassSize(texts, each, taken, f"{note}, in about {counted(taken, 'minute')}.")


def texts_in(minutes: float, seconds_each: float) -> int:
    """How many texts one person can read in a session, after joining."""
    return math.floor(round((minutes - JOINING_MINUTES) * 60 / seconds_each, 6))


def question_counts(systems: int) -> list[float]:
    """The shares of texts that get no contrast question, one, two and so on.

    The places where translations differ in meaning come like a Poisson count. Its mean fits the questions
    that a model wrote for 60 texts, in every subset of their six systems.
    """
    mean = 0.55 * systems + 0.1
    shares = [math.exp(-mean) * mean**n / math.factorial(n) for n in range(MOST_CONTRAST_QUESTIONS)]
    return [*shares, 1 - sum(shares)]
