"""A pre-registration: the study's goal, size and rules, in words fit to deposit."""

from collections.abc import Iterable, Iterator
from importlib.metadata import version
from typing import TYPE_CHECKING

from analysis.formatting.materials import assignment, materials
from analysis.formatting.names import listed, named
from analysis.formatting.numbers import percent, whole_percent
from analysis.planning.plan_text import deciding_rules, paragraph, points, purpose
from content.model.counting import GRACE_MINUTES
from content.model.settings import Claim, Goal
from content.model.study import Study
from content.text.phrases import counted

if TYPE_CHECKING:
    from analysis.planning.plan import Plan


def registration(plan: "Plan") -> str:
    """Markdown that also reads as plain text."""
    study = plan.written
    sections: dict[str, Iterable[str]] = {
        "Goal": _goal(study),
        "Materials": materials(study),
        "Design": _design(plan),
        "Size": _size(plan),
        "Stopping": _stopping(study),
        "Exclusions": _exclusions(study),
        "Analysis": deciding_rules(plan),
    }
    parts = [
        f"# Pre-registration of the study {study.name}",
        f"Study hash: {study.digest}",
        paragraph(
            f"The hash covers the study's settings, texts, translations, questions and keys. It was made "
            f"with Matura {version('matura')}. The report will give the hash that the study opened with, "
            "and list any departure from this plan."
        ),
    ]
    for title, sentences in sections.items():
        parts += [f"## {title}", paragraph(" ".join(sentences))]
    return "\n\n".join(parts) + "\n"


def _goal(study: Study) -> Iterator[str]:
    settings = study.settings
    if settings.goal is Goal.BEST:
        yield 'We ask which one system is best (goal "best").'
    elif settings.goal is Goal.BASELINE:
        yield f'We ask which systems are better than {named(settings.baseline)} (goal "baseline").'
        if settings.margin:
            yield f"We also ask which are no worse: less than {points(settings.margin / 100)} behind it."
    else:
        yield 'We ask which pairs of systems differ (goal "ranking").'
    scope = (
        "texts like the study's" if settings.claim is Claim.SIMILAR_TEXTS else "the study's own texts only"
    )
    yield f'The claim is about {scope} (claim "{settings.claim}"), and cannot change after the first reader.'
    yield f"The systems are {listed(map(named, study.competitors), len(study.competitors))}."
    if settings.reference:
        use = "supplies the gaps, and is not read" if study.unserved else "is read too, but is not ranked"
        yield f"The reference translation, {named(settings.reference)}, {use}."


def _design(plan: "Plan") -> Iterator[str]:
    study, settings = plan.study, plan.study.settings
    yield (
        f"The study serves {counted(len(study.served_texts), 'text')}. Each reader gets up to "
        f"{counted(study.texts_each, 'text')}, each in one system's translation, and never sees its name. "
        "A sitting is one person reading one text."
    )
    yield from assignment(study)
    if plan.design.rated:
        yield f"The outcome is the rating of {settings.ratings[0]}, on a four-point scale."
        return
    asked = sum(not question.is_check for question in study.all_questions)
    yield (
        f"There are {counted(asked, study.question_kind.full_noun)} in all. "
        "The outcome is a sitting's share of right answers; a question that is skipped or runs out of time "
        "is wrong."
    )
    if settings.ratings:
        yield f"Ratings of {listed(settings.ratings)} are secondary outcomes."
    if settings.no_text_readers:
        yield f"As a control, {counted(settings.no_text_readers, 'more reader')} a text answer without it."


def _size(plan: "Plan") -> Iterator[str]:
    study, readers = plan.study, plan.readers
    if not readers:
        yield "No size is planned."
        return
    if study.settings.participants:
        yield f"We plan for {counted(readers, 'reader')}."
    else:
        yield (
            f"We plan for {counted(study.planned_sittings or 0, 'scored sitting')} "
            f"(readers_per_cell = {study.settings.readers_per_cell}), or about {counted(readers, 'reader')}."
        )
    yield f"The power to {purpose(study, plan.difference)} is then {whole_percent(plan.power(readers))}."
    if study.settings.goal is Goal.BEST and plan.design.competitors > 2:
        gaps = [points(times * plan.difference) for times in plan.behind or (1,)]
        yield f"This takes the other systems to be {listed(gaps, len(gaps))} behind."
    variances = plan.planner.variances
    yield f"It rests on a mean score of {percent(variances.score)}, and variances from {variances.source}."


def _stopping(study: Study) -> Iterator[str]:
    settings = study.settings
    ends = ["at its planned size"] if study.planned_sittings else []
    if settings.closes_at:
        ends.append(f"at {settings.closes_at.isoformat(sep=' ', timespec='minutes')}")
    first = ", whichever comes first" if len(ends) > 1 else ""
    yield f"The study stops {' or '.join(ends)}{first}." if ends else "We may stop at any time."
    if settings.goal is Goal.BEST:
        yield "It is a race, and stops earlier if one system is left."
    yield (
        "The ordinary test decides if the study ends as planned here, or if we close it before any score has "
        "left the database: in a report, an export, a digest, a review or a backup, or by a dropped system. "
        "At any other time, the stricter anytime-valid mixture t-test decides."
    )


def _exclusions(study: Study) -> Iterator[str]:
    settings = study.settings
    yield f"Readers must rate their command of the language as {settings.min_proficiency} or better."
    yield (
        "We leave out pilots, sittings that a reader erases, and abandoned sittings. A sitting is abandoned "
        "if it ends with under half of its questions answered, unless its time ran out after at least one "
        f"answer and the reader carries on within {GRACE_MINUTES} minutes."
    )
    if settings.min_answer_seconds:
        yield "We leave out a sitting that was too short for its text to have been read."
    if any(question.is_check for question in study.all_questions):
        yield "We leave out a reader who gives a wrong answer to an attention check."
    if any(not question.is_check for question in study.questions):
        yield (
            "We leave out a reader who chooses one letter throughout, at least once wrongly, where a guesser "
            "would do so under 1% of the time."
        )
    if settings.leave_out_same_ratings and settings.ratings:
        yield "We leave out a reader who gives one and the same rating throughout three or more texts."
    yield (
        "Any other exclusion, and any corrected key, will be listed in the report, which also repeats the "
        "comparison without them."
    )
