"""Findings as chat text, laid out for a phone."""

from collections.abc import Iterator

from analysis.brief import Brief, SystemLine
from bot.conversation.cards import paragraphs
from bot.research.wording import say


def summary(brief: Brief, intro: str) -> str:
    systems = "\n".join(line for system in brief.systems for line in _lines(system))
    attention = "\n".join(say("attention", text=text) for text in brief.attention)
    return paragraphs(intro, *brief.verdict, systems, attention)


def _lines(system: SystemLine) -> Iterator[str]:
    score = say("no_score") if system.score is None else f"{system.score:.1%}"
    yield say(
        "system_line", system=system.system, score=score, sittings=say("n_sittings", count=system.sittings)
    )
    if system.adjusted is not None and system.low is not None and system.high is not None:
        figures = {"adjusted": system.adjusted, "low": system.low, "high": system.high}
        yield say("system_interval", **{name: f"{value:.0%}" for name, value in figures.items()})
    for scale, mean in (("comprehensibility", system.comprehensibility), ("fluency", system.fluency)):
        if mean is not None:
            yield say(f"system_{scale}", mean=f"{mean:.1f}")
