"""What an analysis is to find out."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Self

from content.model.settings import MAX_MARGIN, MIN_MARGIN, Claim, Goal
from content.model.study import Study
from content.problems import Refusal
from content.reading.settings import with_decimal_point
from content.text.names import Spellings, normalise
from content.text.phrases import first_few, quoted, suggestion


@dataclass(frozen=True)
class ResearchQuestion:
    """The settings `goal`, `baseline`, `margin` and `claim`. The margin is in points out of 100."""

    goal: Goal = Goal.RANKING
    baseline: str = ""
    margin: float | None = None
    claim: Claim = Claim.THESE_TEXTS

    @classmethod
    def of(cls, study: Study | None) -> Self:
        if study is None:
            return cls()
        return cls(study.settings.goal, study.settings.baseline, study.settings.margin, study.settings.claim)

    def overridden(
        self, goal: str, baseline: str, margin: float | str | None, claim: str = ""
    ) -> "ResearchQuestion":
        """With the options as they were typed. A baseline or a margin implies the goal `baseline`."""
        points = None if margin is None else _points(margin)
        for option, typed, known in (("--goal", goal, [*Goal]), ("--claim", claim, [*Claim])):
            if typed and normalise(typed) not in known:
                raise Refusal(f"{option} cannot be {quoted(typed)}; {suggestion(typed, known)}")
        chosen = Goal(normalise(goal) or (Goal.BASELINE if baseline or points else self.goal))
        scope = Claim(normalise(claim) or self.claim)
        if chosen is Goal.BASELINE:
            return ResearchQuestion(chosen, baseline or self.baseline, points or self.margin, scope)
        if baseline or points:
            raise Refusal(f"--baseline and --margin go with --goal baseline, not with --goal {chosen}.")
        return ResearchQuestion(chosen, claim=scope)

    def among(self, systems: Sequence[str], competitors: Sequence[str]) -> Self:
        """With the baseline spelt as in `systems`. Refuses a goal that they cannot answer."""
        if self.goal is Goal.BEST and len(competitors) < 2:
            raise Refusal("The goal best needs two systems or more, besides any reference.")
        if self.goal is not Goal.BASELINE:
            return self
        if not self.baseline:
            raise Refusal(f"The goal baseline needs --baseline; name one of {first_few(systems, most=8)}.")
        name = self.baseline if self.baseline in systems else Spellings(systems)(self.baseline)
        if name not in systems:
            raise Refusal(f"--baseline: no system is called {quoted(name)}; {suggestion(name, systems)}")
        if len(systems) < 2:
            raise Refusal("The goal baseline needs a second system.")
        return replace(self, baseline=name)


def _points(margin: float | str) -> float:
    typed = with_decimal_point(str(margin).removesuffix("%"))
    with suppress(ValueError):
        points = float(typed)
        if MIN_MARGIN <= points <= MAX_MARGIN:
            return points
    raise Refusal(f"--margin must be from {MIN_MARGIN} to {MAX_MARGIN} points, as in 5, not {margin}.")
