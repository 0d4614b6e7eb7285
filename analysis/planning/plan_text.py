"""A plan in words: a few plain sentences, and the tables and assumptions behind them."""

import math
import textwrap
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from analysis.formatting.names import listed, named
from analysis.formatting.numbers import number, percent, these_texts, whole_percent
from analysis.planning import drafts
from analysis.planning.planner import MAX_READERS, RacePlanner
from analysis.planning.reader_model import CONTRAST, GAPS, QUESTIONS
from analysis.stats.rules import ALPHA, MIN_DOCUMENTS, NO_WORSE_LEVEL, RACE_RULES
from content.model.race import OPENING_ROUNDS
from content.model.settings import Goal
from content.model.study import Study
from content.model.timing import usual_minutes
from content.problems import Refusal, advice
from content.text.cleaning import one_line
from content.text.phrases import counted
from content.writing.files import toml_line

if TYPE_CHECKING:
    from analysis.planning.plan import Plan

_WIDTH = 79
_BAR_WIDTH = 40
_OTHER_DIFFERENCES = (0.05, 0.1, 0.15, 0.2, 0.3)
_READERS_PER_CELL = (1, 2, 5, 10, 20)
# In a field that is spread out, the last system trails by this many times the difference.
_SPREAD_OUT = 3
# The readers who are taken to be within reach of a study that has no planned size.
_A_CLASS = 60
_QUESTIONS = {
    Goal.RANKING: "Which pairs differ?",
    Goal.BEST: "Which one is best?",
    Goal.BASELINE: "Which beat a baseline?",
}
_TO_PREPARE = {
    CONTRAST: "Run `matura draft`. This plan counts on its contrast questions, and leaves out the share of "
    "texts on which systems usually agree.",
    QUESTIONS: f"Write {drafts.QUESTIONS_A_TEXT} questions a text. This plan counts on them.",
    GAPS: f"Make {drafts.GAPS_A_TEXT} gaps a text, with `matura gaps`. This plan counts on them.",
}


def readers_line(plan: "Plan") -> str:
    """The plan in brief, with which a check ends."""
    study, needed = plan.study, plan.readers_needed
    usual = f"with {percent(plan.target)} power, if scores vary as usual."
    if plan.design.over_texts:
        # Its texts limit such a study as much as its readers do, so no one difference suits every size.
        readers = plan.readers or _A_CLASS
        if smallest := plan.planner.difference_for(readers):
            return f"{counted(readers, 'reader')} can {purpose(study, smallest)} on similar texts, {usual}"
    many = f"about {needed:,}" if needed else _count(needed)
    line = f"Readers needed: {many} to {purpose(study, plan.difference)} {usual}"
    if plan.readers and plan.readers < (needed or MAX_READERS):
        remedy = advice(": `matura plan` says what would help")
        return f"{line} The study plans for only {plan.readers:,}{remedy}."
    return line


def purpose(study: Study, difference: float) -> str:
    """What the readers are needed for, to follow the word "to"."""
    settings, size = study.settings, points(difference)
    if settings.goal is Goal.BEST:
        return f"name a best system that leads by {size}"
    if settings.margin:
        return f"show that a system as good as {named(settings.baseline)} is less than {size} behind it"
    if settings.goal is Goal.BASELINE:
        return f"detect a lead of {size} over {named(settings.baseline)}"
    return f"detect a difference of {size}"


def summary(plan: "Plan") -> str:
    goals = for_each_goal(plan)
    opening = (_study_size(plan), _to_prepare(plan), _readers_needed(plan), _planned_size(plan))
    return _page(*opening, _goals(plan, goals), _within_reach(plan, goals), _basis(plan))


def details(plan: "Plan") -> str:
    tests = ["The analysis", " ".join(deciding_rules(plan))]
    assumptions = ["Assumptions", *(f"- {line}" for line in _assumptions(plan))]
    return _page(*_power_tables(plan), _stopping_early(plan), _new_texts(plan), tests, assumptions)


def _page(*sections: Iterable[str]) -> str:
    return "\n\n".join(filter(None, ("\n".join(map(paragraph, lines)) for lines in sections)))


def paragraph(text: str) -> str:
    indent = "  " if text.startswith("- ") else ""
    return textwrap.fill(text, _WIDTH, subsequent_indent=indent, break_on_hyphens=False)


def points(difference: float) -> str:
    return f"{100 * difference:.3g} point{'' if difference == 0.01 else 's'}"


def _count(readers: int | None) -> str:
    return f"over {MAX_READERS:,}" if readers is None else f"{readers:,}"


def _in_table(readers: int | None) -> str:
    return "out of reach" if readers is None else f"{readers:,}"


def _study_size(plan: "Plan") -> Iterator[str]:
    study, design = plan.study, plan.design
    yield (
        f"{study.name}: {counted(len(design.systems), 'system')}, {counted(design.texts, 'text')}, "
        f"{counted(design.texts_each, 'text')} for each reader, in about {usual_minutes(study):,} minutes."
    )


def _to_prepare(plan: "Plan") -> Iterator[str]:
    draft = plan.written.replaced(settings=plan.study.settings)
    if not (lacking := drafts.lacking_tasks(draft)):
        return
    yield f"Nothing is asked yet about {counted(len(lacking), 'text')}."
    yield f"- {_TO_PREPARE[plan.design.spread]}"
    if len(lacking) == len(draft.texts_in_languages) and drafts.can_have_gaps(draft):
        # Gaps take longer, and may not fit the session at all.
        with suppress(Refusal):
            gaps = drafts.with_minutes(drafts.with_gaps(draft), usual_minutes(plan.study))
            if needed := replace(plan, study=gaps, variances=None).readers_needed:
                yield (
                    f"- Or, for weak translations, run `matura gaps`. You would then need {needed:,} readers "
                    f"of {counted(gaps.texts_each, 'text')} each."
                )


def _readers_needed(plan: "Plan") -> Iterator[str]:
    settings, design, needed = plan.study.settings, plan.design, plan.readers_needed
    if plan.behind:
        yield f"The two best scores that you expect are {points(plan.lead)} apart."
    aim = f"To {purpose(plan.study, plan.difference)} with {percent(plan.target)} power"
    if needed is None and design.over_texts:
        yield f"{aim}, you need more texts than {design.shared_texts:,}, however many people read."
    else:
        yield f"{aim}, you need {_count(needed)} readers."
    if needed:
        names = {"goal", "claim", "baseline", "margin", "texts_per_participant"}
        chosen = settings.model_dump(mode="json", include=names, exclude_defaults=True)
        written = "; ".join(toml_line(*item) for item in (chosen | {"participants": needed}).items())
        yield f"In the study's settings: {written}."
        if (per_cell := needed * design.texts_each / design.cells) >= 1:
            readers = math.ceil(math.ceil(per_cell) * design.cells / design.texts_each)
            yield f"Or, for about {readers:,} readers: readers_per_cell = {math.ceil(per_cell)}."


def _planned_size(plan: "Plan") -> Iterator[str]:
    readers = plan.readers or _A_CLASS
    smallest = plan.planner.difference_for(readers)
    reach = f"can {purpose(plan.study, smallest)}" if smallest else "cannot detect any difference"
    whom = counted(readers, "reader") if plan.readers else f"a class of {readers}"
    yield f"With {whom}, you {reach} with {percent(plan.target)} power."
    yield f"For {points(plan.difference)}, the power is then {whole_percent(plan.power(readers))}."


def for_each_goal(plan: "Plan") -> list["Plan"]:
    """That the study could have. With no baseline named, the first system stands in."""
    study, found = plan.study, []
    for goal in Goal:
        baseline = study.competitors[0] if goal is Goal.BASELINE else ""
        with suppress(Refusal):
            is_own = goal is study.settings.goal
            found.append(plan if is_own else replace(plan, study=drafts.with_goal(study, goal, baseline)))
    return found


def _goals(plan: "Plan", goals: list["Plan"]) -> Iterator[str]:
    if len(goals) < 2 or not any(one.readers_needed for one in goals):
        return
    yield f"  {'Goal':<10}{'Asks':<24}{'Readers planned':>15}{'Likely spent':>18}"
    note = "* is the goal of this plan. best drops losers, and stops once one is left."
    for one in goals:
        goal, needed, spent = one.study.settings.goal, one.readers_needed, _in_table(one.readers_spent)
        if needed and isinstance(one.planner, RacePlanner) and not one.behind and one.design.competitors > 2:
            behind = tuple(np.linspace(1, _SPREAD_OUT, one.design.competitors - 1).tolist())
            least = round(replace(one.planner, behind=behind).spent(needed, one.difference))
            spent = spent if least == one.readers_spent else f"{least:,} to {spent}"
            note += (
                f" It spends most if all others are {points(plan.lead)} behind, and less if they are "
                f"spread out to {points(min(_SPREAD_OUT * plan.lead, 1))}."
            )
        asks = "Which are no worse?" if one.study.settings.margin else _QUESTIONS[goal]
        yield f"{'*' if one is plan else ' '} {goal:<10}{asks:<24}{_in_table(needed):>15}{spent:>18}"
    if plan.study.settings.margin:
        note += f" ranking and best are for a difference of {points(plan.lead)}."
    yield note


def remedies(plan: "Plan", goals: list["Plan"]) -> dict[str, int]:
    """Changes that save readers, cheapest first, with the readers needed. Never a longer session."""
    study, found = plan.study, _with_enough_texts(plan, "")
    for count in {2, math.ceil(len(study.systems) / 2)} - {1, len(study.systems)}:
        with suppress(Refusal):
            # The systems that stay are asked the same questions, so scores vary as before.
            fewer = replace(plan, study=drafts.with_systems(study, count), variances=plan.planner.variances)
            found += _with_enough_texts(fewer, f"fewer systems ({count})")[-1:]
    # With a margin, the other goals are planned for another difference, and cannot stand in for it.
    if not study.settings.margin:
        found += [(f'goal = "{one.study.settings.goal}"', one.readers_needed or math.inf) for one in goals]
    found.sort(key=lambda remedy: remedy[1])
    return {change: int(size) for change, size in found if size < 0.9 * (plan.readers_needed or math.inf)}


def _with_enough_texts(plan: "Plan", change: str) -> list[tuple[str, float]]:
    """The change alone; then with more texts, where a claim about similar texts gains by them."""
    needed = plan.readers_needed or math.inf
    if plan.design.over_texts and (found := plan.planner.texts_for(plan.difference)):
        texts, readers = found
        if texts > plan.design.texts and readers < 0.9 * needed:
            more = f"{texts:,} texts, each read once in every system"
            return [(change, needed), (f"{change} and {more}" if change else more, readers)]
    return [(change, needed)]


def _within_reach(plan: "Plan", goals: list["Plan"]) -> Iterator[str]:
    reach = plan.readers or _A_CLASS
    if (plan.readers_needed or math.inf) > reach and (found := remedies(plan, goals)):
        yield f"To come closer to {counted(reach, 'reader')}:"
        yield from (f"- {change}: {counted(needed, 'reader')}" for change, needed in found.items())


def _basis(plan: "Plan") -> Iterator[str]:
    similar, variances = "texts like " if plan.design.over_texts else "", plan.planner.variances
    yield (
        "Power is the chance of success. Readers are those who finish, so recruit more. The plan is for a "
        f"claim about {similar}{these_texts(plan.design.shared_texts)}. How much scores vary is taken from "
        f"{variances.source}{'' if variances.pilot_df else '; --pilot measures yours'}. "
        "--minutes plans for a session of another length."
    )


def _power_tables(plan: "Plan") -> tuple[list[str], list[str]]:
    sizes = [f"Chance of detecting {points(plan.difference)}", f"{'Readers':>9}  Power"]
    for readers in plan.steps:
        power = plan.power(readers)
        sizes.append(f"{readers:>9,}  {whole_percent(power):>5}  {'#' * round(power * _BAR_WIDTH)}")
    others = [f"Readers for {percent(plan.target)} power", f"{'Difference':>12}  {'Readers':>12}"]
    for other in sorted({plan.difference, *_OTHER_DIFFERENCES}):
        others.append(f"{points(other):>12}  {_in_table(plan.planner.readers_for(other)):>12}")
    return sizes, others


def _stopping_early(plan: "Plan") -> Iterator[str]:
    if needed := plan.readers_needed:
        power = plan.power(needed, single_look=False)
        instead = _count(plan.planner.readers_for(plan.difference, single_look=False))
        yield "Stopping when you see a winner"
        yield (
            "Set the size before the study opens. If fewer come, close it before you look at any score, and "
            "the ordinary test still decides. Once you have looked, a study that is closed early, is "
            f"extended or has no plan is decided by the stricter anytime test. At {needed:,} readers its "
            f"power is at best about {percent(power)}, and {percent(plan.target)} would take {instead}."
        )


def _new_texts(plan: "Plan") -> Iterator[str]:
    yield "New texts"
    yield f"For {points(plan.difference)} under the claim similar-texts, with {percent(plan.target)} power:"
    yield f"{'Readers per cell':>18}  {'Texts':>7}  {'Readers':>9}"
    for per_cell in _READERS_PER_CELL:
        if per_cell * plan.design.share >= 1 and (found := plan.planner.texts_for(plan.difference, per_cell)):
            yield f"{per_cell:>18}  {found[0]:>7,}  {found[1]:>9,}"


def deciding_rules(plan: "Plan") -> Iterator[str]:
    """The tests that will decide, for the details and the pre-registration."""
    study, settings = plan.study, plan.study.settings
    yield (
        "Scores are modelled by least squares with effects for text, system and stage (a span in which the "
        "same systems are served). Standard errors are CR2, clustered by reader, with Satterthwaite degrees "
        "of freedom and a lower bound for small samples."
    )
    if settings.goal is Goal.BEST:
        yield RACE_RULES
        if study.control_cells or len(study.systems) > len(study.competitors):
            yield f"A reference or control is served in the first {OPENING_ROUNDS} rounds only."
    else:
        family = "Every pair of systems is tested"
        if settings.goal is Goal.BASELINE:
            family = "Each system is tested against the baseline"
        elif plan.design.rules.by_steps:
            family = "Each step is tested against the next, and the first against the last"
        yield f"{family}, two-sided at {ALPHA}, with Holm's correction."
    if settings.margin:
        yield (
            f"A system is no worse if the one-sided p for a difference of minus the margin is under "
            f"{NO_WORSE_LEVEL}, after Holm's correction."
        )
    if plan.design.over_texts:
        yield (
            "Each result must also pass a paired t-test over texts, adjusted for readers' ability. Any "
            "correction for many pairs is then made in that test alone. Passages of one document count as "
            f"one text, unless there are under {MIN_DOCUMENTS} documents."
        )
    if study.question_kind.needs_review:
        yield (
            "Typed answers that differ from the key are reviewed blind. A win between systems must stand "
            "both when unreviewed answers count as wrong and when they count as right."
        )
    yield (
        "Whenever the leader of a pair lost a larger share of its sittings than the other, its win must also "
        "hold after the other's weakest sittings are trimmed to an equal loss (Lee, 2009)."
    )


def _assumptions(plan: "Plan") -> Iterator[str]:
    study, design, asked = plan.study, plan.design, plan.study.question_kind.plural
    if design.rated:
        yield "A point is 1% of a rating's range, so one step of the scale is 33 points."
    else:
        yield f"A point is 1% of the {asked}, of which a text has about {round(design.questions, 1):g}."
    if study.settings.goal is not Goal.BEST and (pairs := len(design.family)) > 1:
        yield f"Power is for one given pair of the {pairs}, and is higher when others clearly differ too."
    yield from _variances(plan)
    yield (
        "Readers are people who finish all their texts. Recruit more, for those who are screened out, drop "
        "out or are left out. The trimming for lost sittings also costs some power."
    )
    if study.question_kind.needs_review:
        yield "Every typed answer has been reviewed, so no win is withheld for its wording."
    if design.uneven:
        pair = listed(one_line(system) for system in design.pair)
        yield f"Not every system has every text. The plan is for the hardest pair, {pair}."
    if design.share < 1:
        yield f"With one measure each, 1 sitting in {round(1 / design.share)} counts towards this one."
    if len(study.languages) > 1:
        yield "Every language has enough readers for the cells to fill evenly."
    if study.settings.no_text_readers:
        yield "The readers of the no-text control come on top."


def _variances(plan: "Plan") -> Iterator[str]:
    variances, design = plan.planner.variances, plan.design
    within, between = (
        number(100 * math.sqrt(variance), 0)
        for variance in (variances.within_cell(design.questions), variances.between_cells(design.questions))
    )
    yield (
        f"Scores average {percent(variances.score)}. Their standard deviation is {within} points among "
        f"readers of one translation, and a system's luck with a text adds {between}. "
        f"Those figures come from {variances.source}."
    )
    if variances.pilot_df:
        error = percent(math.sqrt(2 / variances.pilot_df))
        yield f"The power allows for the pilot's own error: about {error} of the readers needed."
    if variances.unmeasured:
        yield f"The pilot could not measure {' or '.join(variances.unmeasured)}; typical values stand in."
