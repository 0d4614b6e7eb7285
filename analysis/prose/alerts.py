"""What a researcher should look at now: in a study, or in its pilot, which never ranks systems."""

from collections.abc import Iterator, Mapping

import pandas as pd

from analysis.data import scoring
from analysis.data.dataset import Dataset, headcount
from analysis.findings import questions
from analysis.findings.findings import Findings
from analysis.formatting.names import abridged, isolated, listed, named
from analysis.formatting.numbers import duration, percent
from content.text.phrases import counted

_ALARM = 0.005
_MOST_KEYS = 3
_ENOUGH = 20
_LONG_PAUSE_SECONDS = 5
_FEW = 3


def alerts(findings: Findings) -> Iterator[str]:
    """This is checked daily, so an alert needs strong evidence."""
    ended = findings.sittings[findings.sittings["status"].isin([*scoring.COMPLETED, "abandoned"])]
    yield from _losing_readers(ended, findings.dataset.erased_by_system)
    # A gap's key comes from the reference. Other words are a matter for review, which may have seen them.
    if not findings.dataset.question_kind.needs_review:
        health = findings.health
        suspect = health[health["suspect_key"] & (health["p_key"] * len(health) < 10 * _ALARM)]
        yield from _key_doubts(findings, suspect.sort_values("p_key", kind="stable").head(_MOST_KEYS))
        if len(suspect) > _MOST_KEYS:
            yield f"The report lists {counted(health['suspect_key'].sum() - _MOST_KEYS, 'more suspect key')}."
    if len(ended) >= _ENOUGH:
        yield from _mishaps(ended)
        yield from _paused_clocks(ended)


def _key_doubts(findings: Findings, health: pd.DataFrame) -> Iterator[str]:
    kind = findings.dataset.question_kind
    remedy = " If it fits too, add it to the gap after a |." * kind.needs_review
    for text, row in zip(findings.text_names(health), health.to_dict("records"), strict=True):
        yield (
            f"Check the key of {isolated(text)} {row['question']}: {row['rival_answers']:,} {kind.verb} "
            f"“{abridged(row['rival'], 80)}” and {row['correct']:,} the key.{remedy}"
        )


def _paused_clocks(ended: pd.DataFrame) -> Iterator[str]:
    """A restart pauses a few clocks. If many are paused, something is wrong with the connection."""
    paused = ended["refunded_seconds"] > _LONG_PAUSE_SECONDS
    if paused.mean() > 0.3:
        yield (
            f"The clock was paused for over {_LONG_PAUSE_SECONDS} s in {paused.sum():,} of "
            f"{counted(len(ended), 'sitting')}, because the bot could not hear taps. Check its connection: "
            "those readers had more time than the limit allows."
        )


def _losing_readers(ended: pd.DataFrame, erased: Mapping[str, int]) -> Iterator[str]:
    lost = (ended["status"] == "abandoned").groupby(ended["system"]).agg(["sum", "size"])
    lost = lost.add(pd.DataFrame({"sum": erased, "size": erased}), fill_value=0).astype(int)
    all_lost, everyone = lost["sum"].sum(), lost["size"].sum()
    for system, gone, size in lost.itertuples():
        elsewhere = (all_lost - gone) / max(everyone - size, 1)
        if size == everyone or gone / size - elsewhere < 0.05:
            continue
        if questions.against_the_rest(gone, size, all_lost, everyone)[0] * len(lost) < _ALARM:
            how = "abandoned or erased" if erased else "abandoned"
            yield (
                f"{named(system)} is losing its readers: {gone:,} of {size:,} sittings {how}, against "
                f"{percent(elsewhere)} for the others. Those who stayed may flatter it."
            )


def _mishaps(ended: pd.DataFrame) -> Iterator[str]:
    late = (ended["status"] == "timeout") & (ended["stopped"] == 0)
    gone, fast = ended["status"] == "abandoned", ended["left_out"] == "too_fast"
    failed = (ended["left_out"] == "failed_check").groupby(ended["participant"], sort=False).any()
    for cases, most, said in (
        (late, 0.3, "sittings ran out of time: the limit may be too short"),
        (gone, 0.4, "sittings were abandoned: the texts may be too long for the limit"),
        (failed, 0.3, "readers failed an attention check: see that it is fair"),
        (fast, 0.3, "sittings were too fast to have been read, and are left out: check who your readers are"),
    ):
        if len(cases) >= _ENOUGH and cases.mean() > most:
            yield f"{cases.sum():,} of {len(cases):,} {said}."


def pilot_brief(dataset: Dataset) -> Iterator[str]:
    sittings, answers = dataset.sittings, dataset.answers
    ended = sittings[(sittings["kind"] == "pilot") & ~sittings["status"].isin(["running", scoring.ENDED])]
    if ended.empty:
        yield "No pilot sitting has ended yet."
        return
    yield f"The pilot has {counted(len(ended), 'sitting')} by {headcount(ended, 'reader')}."
    yield from _timing(ended)
    yield from _paused_clocks(ended)
    yield from _questions(dataset)
    failed = answers[(answers["kind"] == "pilot") & scoring.failed_checks(answers)]
    if len(failed):
        yield f"{counted(failed['participant'].nunique(), 'reader')} failed an attention check."


def _timing(ended: pd.DataFrame) -> Iterator[str]:
    fast, stopped = ended["left_out"] == "too_fast", ended["stopped"] == 1
    finished = ended[(ended["status"] == "finished") & ~fast].dropna(subset=["seconds", "limit_seconds"])
    used = finished["seconds"] / finished["limit_seconds"]
    if len(finished):
        yield (
            f"Those who finished took {duration(finished['seconds'].median())} a text (the median), "
            f"{percent(used.median())} of the limit; the slowest used {percent(used.max())}."
        )
    late = ended[(ended["status"] != "finished") & ~stopped]
    if len(late):
        advice = " Consider a longer limit." if len(late) > 0.1 * len(ended) else ""
        texts = listed(late["text"].value_counts().index)
        yield f"{len(late):,} of {len(ended):,} ran out of time or were abandoned, on {texts}.{advice}"
    elif used.max() > 0.9:
        yield "Nobody ran out of time, but it was close: consider a longer limit."
    else:
        yield "Nobody ran out of time."
    if stopped.any():
        yield f"{stopped.sum():,} of {len(ended):,} ended because the reader sent /stop."
    if fast.any():
        yield f"Too fast to have been read, and left out of these figures: {counted(fast.sum(), 'sitting')}."


def _questions(dataset: Dataset) -> Iterator[str]:
    replies = questions.tally(scoring.completed_answers(dataset, "pilot"))
    if replies.empty:
        return
    yield f"{percent(replies['correct'].sum() / replies['answers'].sum())} of the answers given were correct."
    health = questions.health(replies, replies.head(0), dataset)
    findings, noun = Findings(dataset), dataset.question_kind.noun
    judged = health[health["answers"] >= _FEW]
    if judged.empty:
        yield f"There are too few answers (under {_FEW}) to judge any {noun}."
        return
    names = judged.assign(text=findings.text_names(judged))["text"] + " " + judged["question"]
    suspect = judged["suspect_key"] | ((judged["rival_answers"] >= _FEW) & (judged["correct"] == 0))
    yield from _key_doubts(findings, judged[suspect].head(5))
    if suspect.sum() > 5:
        yield f"Also check the keys of {listed(names[suspect].iloc[5:])}."
    hard = ((judged["correct"] == 0) | judged["at_chance"] | judged["fails_on_reference"]) & ~suspect
    if hard.any():
        yield f"Perhaps too hard or unclear: {listed(names[hard])}."
    if (easy := (judged["score"] == 1) & (judged["answers"] >= 2 * _FEW)).any():
        yield f"Everyone was right on {listed(names[easy])}: such {noun}s do little to tell systems apart."
    start = "This covers" if (suspect | hard).any() else "No fault shows in"
    yield f"{start} the {counted(len(judged), noun)} with {_FEW} answers or more."
