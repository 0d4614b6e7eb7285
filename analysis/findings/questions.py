"""Question by question: where systems differ, and which questions are themselves at fault."""

import numpy as np
import numpy.typing as npt
import pandas as pd
from scipy import special

from analysis.data.dataset import Dataset
from analysis.data.scoring import QUESTION, chance_levels
from analysis.stats.rules import ALPHA
from analysis.stats.significance import holm
from content.questions.grading import normal_form

# A question is answerable when this share of the other systems' readers, and this many, got it right.
ANSWERABLE_SHARE, ANSWERABLE_READERS = 0.75, 3
_COUNTS = ["correct", "answers", "others_correct", "others_answers"]
WARNINGS = ("suspect_key", "guessable", "fails_on_reference", "at_chance")
_GUESSERS = 3
_EXPECTED_ON_REFERENCE = 0.75


def tally(answers: pd.DataFrame) -> pd.DataFrame:
    """How often each reply was given. A timeout says nothing about a question that was never reached."""
    if "key" in answers:
        answers = answers.assign(answer=_commonest_spellings(answers["answer"]))
    replies = answers.groupby([*QUESTION, "system", "outcome", "answer"]).size().reset_index(name="answers")
    replies = replies[replies["outcome"] != "timeout"]
    return replies.assign(correct=replies["answers"].where(replies["outcome"] == "correct", 0))


def _commonest_spellings(typed: "pd.Series[str]") -> "pd.Series[str]":
    """Spellings that grading cannot tell apart are one answer."""
    spellings: dict[str, str] = {}
    words = typed.value_counts().sort_index().sort_values(ascending=False, kind="stable").index
    return typed.map({word: spellings.setdefault(normal_form(word), word) for word in words}).astype("str")


def shared_wrong_answers(replies: pd.DataFrame) -> pd.DataFrame:
    """The wrong answers that two readers or more gave, whatever they read. The commonest come first."""
    wrong = replies[(replies["outcome"] == "wrong") & (replies["answer"] != "")]
    rows = wrong.groupby([*QUESTION, _commonest_spellings(wrong["answer"])])["answers"].sum().reset_index()
    return rows[rows["answers"] > 1].sort_values("answers", ascending=False, kind="stable", ignore_index=True)


def against_the_rest(
    hits: npt.ArrayLike, size: npt.ArrayLike, all_hits: npt.ArrayLike, all_size: npt.ArrayLike
) -> npt.NDArray[np.float64]:
    """Fisher's exact test, one-sided: the chance of so many hits in one group, were all groups alike."""
    # Slow to import, and the verdict does not need it.
    from scipy import stats

    # Counts repeat a great deal, and the distribution is slow.
    tables, place = np.unique(
        np.column_stack(np.broadcast_arrays(hits, size, all_hits, all_size)), axis=0, return_inverse=True
    )
    k, n, total_k, total_n = tables.astype(np.int64).T
    return np.asarray(stats.hypergeom.sf(k - 1, total_n, total_k, n), dtype=np.float64)[place.ravel()]


def by_system(replies: pd.DataFrame) -> pd.DataFrame:
    """Each system against the others, on each question that was read in two systems or more.

    A system is `behind` if its share of right answers is nearer to the worst system's than to the best's.
    """
    cells = totals(replies, [*QUESTION, "system"]).reset_index()
    cells = cells[cells.groupby(QUESTION)["system"].transform("size") > 1]
    cells = cells.assign(share=cells["correct"] / cells["answers"])
    each = cells.groupby(QUESTION)
    total = each[["answers", "correct"]].transform("sum")
    right, n, all_right, all_n = cells["correct"], cells["answers"], total["correct"], total["answers"]
    others_right, others_n = all_right - right, all_n - n
    answerable = (others_right >= ANSWERABLE_READERS) & (others_right >= ANSWERABLE_SHARE * others_n)
    return cells.assign(
        others_correct=others_right,
        others_answers=others_n,
        p_above=against_the_rest(right, n, all_right, all_n),
        p_below=against_the_rest(n - right, n, all_n - all_right, all_n),
        answerable=answerable,
        failed=answerable & (2 * right < n),
        behind=2 * cells["share"] < each["share"].transform("min") + each["share"].transform("max") - 1e-9,
    )


def most_harmful(replies: pd.DataFrame, cells: pd.DataFrame) -> pd.DataFrame:
    """A row for each question in `cells`, which are those of `by_system`. The most harmful comes first.

    `harm` counts the misses in the systems that are behind, less those that the other systems' rate of
    misses would give. A miss that no other reader shares counts half, since it is more often a slip.
    Each system is tested against the rest: Bonferroni's correction within a question, Holm's over them.
    """
    found = (
        cells.assign(p=2 * np.minimum(cells["p_above"], cells["p_below"]))
        .sort_values("share", kind="stable")
        .groupby(QUESTION)
        .agg(
            systems=("system", "size"),
            answers=("answers", "sum"),
            worst=("system", "first"),
            worst_score=("share", "first"),
            best=("system", "last"),
            best_score=("share", "last"),
            p=("p", "min"),
        )
    )
    # With two systems, either against the rest is the same test.
    p = (found["p"] * found["systems"].where(found["systems"] > 2, 1)).clip(upper=1)
    behind, rest = (totals(cells[rows], QUESTION) for rows in (cells["behind"], ~cells["behind"]))
    missed = misses_behind(replies, cells)
    alike = missed.groupby([*QUESTION, "outcome", "answer"])["answers"].sum()
    # With one miss and one hit added, since a few right answers do not show that nobody slips.
    slips = (rest["answers"] - rest["correct"] + 1) / (rest["answers"] + 2)
    strength = cells.groupby("system")["share"].transform("mean")
    found = found.assign(
        gap=found["best_score"] - found["worst_score"],
        p=p,
        p_holm=holm(p.to_numpy(float)),
        harm=(alike.where(alike > 1, 0.5).groupby(QUESTION).sum() - behind["answers"] * slips).round(9),
        wrong=missed[missed["outcome"] == "wrong"].groupby(QUESTION)["answers"].sum(),
        strength=strength[cells["behind"]].groupby([cells[name] for name in QUESTION]).mean(),
    )
    # Among equals, a wrong belief does more harm than none, and a weak system's miss is less often a slip.
    found = found.sort_values(["harm", "wrong", "strength"], ascending=[False, False, True], kind="stable")
    return found.drop(columns=["wrong", "strength"]).reset_index()


def misses_behind(replies: pd.DataFrame, cells: pd.DataFrame) -> pd.DataFrame:
    """The replies that were not right, in the systems that are behind on that question."""
    return replies[replies["outcome"] != "correct"].merge(cells.loc[cells["behind"], [*QUESTION, "system"]])


def weakest(cells: pd.DataFrame) -> pd.DataFrame:
    """For each system that has one, the question on which it falls most clearly below the rest."""
    found = cells[cells["p_below"] < ALPHA].sort_values("p_below", kind="stable")
    return found.drop_duplicates("system")[["system", *QUESTION, *_COUNTS]]


def failed_questions(cells: pd.DataFrame) -> pd.DataFrame:
    """By system: the questions that are answerable in the other systems, and those that it failed on.

    With one reader for each translation, no single question proves anything, but their number does.
    """
    counts = cells.groupby("system")[["answerable", "failed"]].sum().astype(int)
    counts = counts[counts["answerable"] > 0]
    counts = counts.assign(share=counts["failed"] / counts["answerable"])
    return counts.sort_values("share", ascending=False, kind="stable").reset_index()


def totals(replies: pd.DataFrame, keys: list[str]) -> pd.DataFrame:
    return replies.groupby(keys)[["answers", "correct"]].sum()


def health(replies: pd.DataFrame, control: pd.DataFrame, dataset: Dataset) -> pd.DataFrame:
    """A row per question, from the tallies of its readers and of those who had no text."""
    reference = replies[replies["system"] == dataset.reference_system]
    rows = totals(replies, QUESTION).join(totals(control, QUESTION).add_prefix("control_"), how="outer")
    rows = rows.join(totals(reference, QUESTION).add_prefix("reference_")).fillna(0).astype(int)
    rows = rows.join(_commonest_wrong_option(replies)).fillna(
        {"rival": "", "rival_answers": 0, "rival_systems": 0}
    )
    kind = dataset.question_kind
    chance = np.array(chance_levels(dataset.study, rows.index, unknown=kind.chance))
    for who in ("", "control_", "reference_"):
        rows[f"{who}score"] = rows[f"{who}correct"] / rows[f"{who}answers"]
    rival = rows["rival_answers"].astype(int)
    p_key = _at_least(rival, rival + rows["correct"], 0.5)
    p_guess = _at_least(rows["control_correct"], rows["control_answers"], chance)
    # No word is typed by luck, so a gap needs only enough readers who found it.
    found_unread = p_guess < ALPHA if kind.has_options else rows["control_correct"] >= _GUESSERS
    misses = rows["reference_answers"] - rows["reference_correct"]
    p_fail = _at_least(misses, rows["reference_answers"], 1 - _EXPECTED_ON_REFERENCE)
    # One system's readers agreeing on a wrong option is a mistranslation, not a wrong key.
    everywhere = (rows["rival_systems"] > 0.5) & ~(rows["reference_score"] > 0.5)
    suspect = (p_key < ALPHA) & (2 * rival >= rows["answers"]) & everywhere
    return (
        rows.drop(columns="rival_systems")
        .assign(
            rival_answers=rival,
            p_key=p_key,
            suspect_key=suspect,
            guessable=found_unread & (rows["control_score"] >= 0.5),
            fails_on_reference=(p_fail < ALPHA) & (rows["reference_score"] < 0.5),
            at_chance=(rows["answers"] >= 10) & (rows["score"] <= chance) & ~suspect,
        )
        .reset_index()
    )


def _at_least(hits: pd.Series, tries: pd.Series, chance: npt.ArrayLike) -> npt.NDArray[np.float64]:
    """The binomial tail. scipy.stats has it too, but takes longer to import than a verdict takes."""
    k, n = hits.to_numpy(float), tries.to_numpy(float)
    return np.where(k > 0, special.betainc(k, n - k + 1, np.asarray(chance, float)), 1.0)


def _commonest_wrong_option(replies: pd.DataFrame) -> pd.DataFrame:
    """The wrong option chosen most, and the share of systems in which it beats the key."""
    wrong = replies[(replies["outcome"] == "wrong") & (replies["answer"] != "")]
    options = wrong.groupby([*QUESTION, "answer"])["answers"].sum().reset_index()
    top = options.sort_values("answers", ascending=False, kind="stable").drop_duplicates(QUESTION)
    its_votes = wrong.merge(top[[*QUESTION, "answer"]]).set_index([*QUESTION, "system"])["answers"]
    key_votes = totals(replies, [*QUESTION, "system"])["correct"]
    beats = (its_votes.reindex(key_votes.index, fill_value=0) > key_votes).groupby(QUESTION).mean()
    named = top.set_index(QUESTION).rename(columns={"answer": "rival", "answers": "rival_answers"})
    return named.join(beats.rename("rival_systems"))
