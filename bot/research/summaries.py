"""Findings as chat text, laid out for a phone."""

from collections.abc import Iterator

from analysis.findings.findings import Findings
from analysis.formatting.names import isolated
from analysis.prose.verdict import Assessment
from analysis.stats.decision import SystemScore
from bot.conversation.cards import paragraphs
from bot.research.wording import say


def summary(assessment: Assessment, intro: str) -> str:
    findings, verdict = assessment.findings, assessment.verdict
    attention = "\n".join(say("attention", text=text) for text in assessment.attention)
    has_interval = [bool(_interval(one)) for one in findings.comprehension.decision.systems if one.sittings]
    legend = too_few = scores = ""
    if any(has_interval):
        legend = say("legend_anytime" if findings.rules.anytime else "legend")
    if not all(has_interval):
        too_few = say("legend_too_few")
    if findings.decision.sittings:
        scores = "\n".join(line for one in findings.decision.shown_systems for line in _lines(findings, one))
    opening = (intro, verdict.label, verdict.headline)
    return paragraphs(*opening, scores, attention, *verdict.points, legend, too_few)


def _lines(findings: Findings, primary: SystemScore) -> Iterator[str]:
    system, place = primary.system, findings.systems.index(primary.system)
    answers = findings.comprehension.decision.systems[place]
    rated = [
        f"   {scale.name} {scale.level(mean):.1f}/4"
        for scale in findings.ratings
        if (mean := scale.decision.systems[place].score) is not None
    ]
    score = "" if answers.score is None else say("system_score", score=f"{answers.score:.0%}")
    only_rated = rated and not primary.sittings
    size = say("system_unscored") if only_rated else say("n_sittings", count=primary.sittings)
    name = isolated(system)
    if system == findings.rules.reference:
        name = say("system_reference", system=name)
    yield f"• {name}: {' · '.join(filter(None, [score, size, findings.decision.fates.get(system)]))}"
    if interval := _interval(answers):
        yield interval
    yield from rated


def _interval(score: SystemScore) -> str:
    """Empty where there is none, or it rules nothing out."""
    if score.adjusted is None or score.interval is None:
        return ""
    adjusted, low, high = (f"{value:.0%}" for value in (score.adjusted, *score.interval))
    if (low, high) == ("0%", "100%"):
        return ""
    return say("system_interval", adjusted=adjusted, low=low, high=high)
