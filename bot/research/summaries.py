"""Findings as chat text, laid out for a phone."""

from collections.abc import Iterator

from analysis.brief import Brief, SystemLine
from bot.conversation.cards import paragraphs
from bot.research.wording import say


def summary(brief: Brief, intro: str, *, anytime: bool) -> str:
    attention = "\n".join(say("attention", text=text) for text in brief.attention)
    read = [system for system in brief.systems if system.sittings]
    legend = say("legend_anytime" if anytime else "legend") * any(one.low is not None for one in read)
    scores = [line for system in brief.systems for line in _lines(system)] if read else []
    return paragraphs(intro, *brief.verdict, attention, "\n".join(scores), legend)


def _lines(system: SystemLine) -> Iterator[str]:
    score = [] if system.score is None else [say("system_score", score=f"{system.score:.0%}")]
    yield f"• {system.system}: " + " · ".join([*score, say("n_sittings", count=system.sittings)])
    if system.adjusted is not None and system.low is not None and system.high is not None:
        figures = {"adjusted": system.adjusted, "low": system.low, "high": system.high}
        yield say("system_interval", **{name: f"{value:.0%}" for name, value in figures.items()})
    means = {"comprehensibility": system.comprehensibility, "fluency": system.fluency}
    if rated := [f"{scale} {mean:.1f}/4" for scale, mean in means.items() if mean is not None]:
        yield "   " + " · ".join(rated)
