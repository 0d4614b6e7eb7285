"""Which sittings and answers count, and the scores made from them."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from analysis.data.dataset import Dataset
from content.model import counting
from content.model.study import AnyQuestion, Study
from content.questions.grading import plain_form

TEXT = ["text", "language"]
CELL = [*TEXT, "system"]
QUESTION = [*TEXT, "question"]
# Only a gap can be answered with “I don't know”.
DO_NOT_KNOW = "do_not_know"
# The status of a sitting that was under way when the study was ended, and why it is left out.
ENDED = "ended"
COMPLETED = [status.value for status in counting.COMPLETED]
ANSWERS_PER_RATING = 3
# By the columns of `QUESTION`.
Questions = dict[tuple[str, ...], AnyQuestion]


def scorable(sittings: pd.DataFrame, kind: str = "main") -> "pd.Series[bool]":
    """Which sittings are of this kind, and count."""
    found = sittings["kind"].isin([kind]).to_numpy(copy=True)
    statuses, reasons = (np.asarray(sittings[column])[found] for column in ("status", "left_out"))
    found[found] = list(map(counting.counts, statuses, reasons))
    return pd.Series(found, sittings.index)


def on_content(answers: pd.DataFrame) -> pd.DataFrame:
    """Without attention checks and excluded questions."""
    return answers[(answers["attention_check"] == 0) & (answers["excluded"] == 0)]


def failed_checks(answers: pd.DataFrame) -> "pd.Series[bool]":
    """A check that a researcher excluded fails nobody."""
    return (answers["attention_check"] == 1) & (answers["excluded"] == 0) & answers["outcome"].isin(["wrong"])


def scored(rows: pd.DataFrame) -> pd.DataFrame:
    return rows[(rows["scored"] == 1) & rows["kind"].isin(["main"])]


def under_way(sittings: pd.DataFrame) -> "pd.Series[bool]":
    """Those that may yet be scored."""
    return sittings["status"].isin(["running", "pending"]) & sittings["left_out"].isin([""])


def rescored(sittings: pd.DataFrame, answers: pd.DataFrame) -> pd.DataFrame:
    scores = on_content(answers[["sitting", "correct", "attention_check", "excluded"]]).groupby("sitting")
    exact = sittings["sitting"].map(scores["correct"].mean()).astype(float)
    return sittings.assign(score=exact.where(sittings["score"].notna()))


def to_review(dataset: Dataset) -> pd.DataFrame:
    """The answers that await review. Those of pilots, and of readers who are left out, need none."""
    rows = dataset.answers[dataset.answers["unreviewed"] == 1]
    left_out = dataset.participants.loc[dataset.participants["left_out"] != "", "participant"]
    return on_content(rows[(rows["kind"] != "pilot") & ~rows["participant"].isin(left_out)])


def awaiting_review(dataset: Dataset) -> int:
    """How many different answers."""
    typed = to_review(dataset).filter([*QUESTION, "key", "answer"]).drop_duplicates()
    return len(typed.assign(answer=typed["answer"].map(plain_form)).drop_duplicates())


def completed_answers(dataset: Dataset, kind: str) -> pd.DataFrame:
    """The answers of controls or pilots, which are never scored, held to the same rules as those that are."""
    valid = dataset.sittings.loc[scorable(dataset.sittings, kind), "sitting"]
    answers = dataset.answers[dataset.answers["kind"].isin([kind])]
    return on_content(answers[answers["sitting"].isin(valid)])


def sitting_scores(answers: pd.DataFrame, credit: str = "correct") -> pd.DataFrame:
    """A row per sitting: who read which cell, the mean of `credit` as `score`, and how many `answers`."""
    sitting = pd.factorize(np.asarray(answers["sitting"]))[0]
    grouped = answers[credit].groupby(sitting, sort=False)
    who = answers[["sitting", "participant", *CELL]][~pd.Index(sitting).duplicated()]
    return who.reset_index(drop=True).assign(score=grouped.mean(), answers=grouped.size())


def rating_scores(ratings: pd.DataFrame) -> pd.DataFrame:
    """Ratings as sitting scores. One rating has three steps, so it weighs as three answers."""
    who = ratings[["sitting", "participant", *CELL]]
    score = (ratings["rating"].astype(float) - 1) / 3
    return who.assign(score=score, answers=ANSWERS_PER_RATING).reset_index(drop=True)


def cell_scores(answers: pd.DataFrame, scores: pd.DataFrame) -> pd.DataFrame:
    """The Matura score (Wojak and Graliński 2010) pools a cell's answers, `skills` and timeouts aside."""
    judged = answers[[*CELL, "correct"]][
        answers["outcome"].isin(["correct", "wrong", DO_NOT_KNOW, "unclear"])
    ]
    cells = scores.groupby(CELL).agg(sittings=("score", "size"), score=("score", "mean"))
    return cells.assign(matura_score=judged.groupby(CELL)["correct"].mean()).reset_index()


def questions_by_id(study: Study | None) -> Questions:
    return {(q.text, q.language, q.id): q for q in study.all_questions} if study else {}


def chance_levels(study: Study | None, ids: Iterable[tuple[str, ...]], unknown: float = 1 / 4) -> list[float]:
    """What guessing scores on each question. One that the study lacks is taken to have four options."""
    known = {key: question.chance for key, question in questions_by_id(study).items()}
    return [known.get(key, unknown) for key in ids]
