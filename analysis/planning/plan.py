"""A plan as numbers, as sentences and as a figure."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from analysis.figures.charts import BLUE, INK
from analysis.planning import plan_text
from analysis.planning.design import Design
from analysis.planning.drafts import lacking_tasks
from analysis.planning.planner import TARGET_POWER, Planner, RacePlanner
from analysis.planning.registration import registration
from analysis.planning.variances import Variances, assumed
from content.model.settings import Goal
from content.model.study import Study
from content.problems import Refusal
from content.text.phrases import counted
from content.writing.files import write_new
from content.writing.replacing import replacing

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@dataclass(repr=False)
class Plan:
    """Refuses a study in which no two systems can be compared. All figures are shares.

    `written` is the study as its files have it. `study` has the goal that was asked for, and stand-ins for
    any questions that are still to be written. `lead` is the difference that matters, `target` the power
    that is wanted, and `readers` the size in mind: by default, the planned one. `behind` is as for
    `RacePlanner`. `variances` replace the usual ones, and `warnings` are about the pilot that gave them.
    """

    written: Study
    study: Study
    lead: float = 0.1
    target: float = TARGET_POWER
    score: float | None = None
    readers: int | None = None
    behind: tuple[float, ...] = ()
    variances: Variances | None = None
    warnings: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        settings = self.study.settings
        self.design = design = Design(self.study)
        variances = self.variances or assumed(
            design.texts, design.questions, self.score, design.spread, len(design.systems)
        )
        self.planner = Planner(design, variances, self.target)
        if settings.goal is Goal.BEST:
            self.planner = RacePlanner(design, variances, self.target, self.behind[: design.competitors - 1])
        # "No worse" is a lead over the baseline less the margin, which an equal system has by the margin.
        self.difference = settings.margin / 100 if settings.margin else self.lead
        self.readers = self.readers or design.planned_readers

    def expecting(self, scores: Sequence[float]) -> "Plan":
        """The difference to detect is that between the two highest scores."""
        if len(scores) != self.design.competitors or len(scores) < 2:
            raise Refusal(
                f"--expect has {counted(len(scores), 'score')}, but the study has "
                f"{counted(self.design.competitors, 'system')}, not counting a reference. "
                "Give a whole number for each, as in 75,68,60."
            )
        best, *others = sorted(scores, reverse=True)
        lead = round(best - others[0], 9)
        if lead < 0.01:
            raise Refusal("In --expect, the highest score must lead the next by 1 point or more.")
        behind = tuple((best - other) / lead for other in others)
        return replace(self, lead=lead, score=best - lead / 2, behind=behind)

    @cached_property
    def readers_needed(self) -> int | None:
        """None if a million readers would be too few."""
        return self.planner.readers_for(self.difference)

    @property
    def readers_spent(self) -> int | None:
        """Of those needed, how many take part on average. Only a race can end sooner."""
        return self.readers_needed and round(self.planner.spent(self.readers_needed, self.difference))

    def power(self, readers: int, *, single_look: bool = True) -> float:
        """The chance that this many readers detect the difference."""
        return self.planner.power(readers, self.difference, single_look=single_look)

    @property
    def steps(self) -> range:
        """Round numbers of readers, up to about twice what is needed, if any number would do."""
        rough = max(1, (self.readers_needed or 500) / 5)
        unit = 10 ** math.floor(math.log10(rough))
        step = min((unit * times for times in (1, 2, 5, 10)), key=lambda size: abs(math.log(size / rough)))
        return range(step, round(10 * rough) + step, step)

    @property
    def details(self) -> str:
        return plan_text.details(self)

    def register(self, file: Path | str) -> Path:
        """Write a pre-registration. It never takes the place of another file."""
        file = Path(file)
        if lacking_tasks(self.written):
            raise Refusal("Add the questions or gaps before you register: the study's hash covers them.")
        if self.study.settings != self.written.settings or self.readers != self.design.planned_readers:
            raise Refusal(
                "A pre-registration describes the study as it will run. Put your choices in its settings, "
                "and leave out --goal, --claim, --baseline, --margin, --minutes and --readers."
            )
        write_new(file.parent, {file.name: registration(self).encode()})
        return file

    def write(self, out: Path | str) -> Path:
        """Draw the power curve as PNG and PDF in the folder `out`. Returns the PNG's path."""
        from analysis.figures.pictures import render

        pictures = render(
            _PowerCurve(self), ("png", "pdf"), f"Variances from {self.planner.variances.source}"
        )
        with replacing(Path(out), ["power-curve.png", "power-curve.pdf"]) as scratch:
            for extension, picture in pictures.items():
                (scratch / f"power-curve.{extension}").write_bytes(picture)
        return Path(out, "power-curve.png")

    def __repr__(self) -> str:
        return plan_text.summary(self)


@dataclass(frozen=True)
class _PowerCurve:
    plan: Plan
    labels: Sequence[str] = ()
    height: float = 3.4

    def draw(self, axes: "Axes") -> None:
        plan, target = self.plan, 100 * self.plan.target
        sizes = np.unique(np.linspace(1, plan.steps[-1], 80, dtype=int)).tolist()
        for single, style, name in ((True, "-", "Run to the planned size"), (False, "--", "Anytime test")):
            powers = [100 * plan.power(size, single_look=single) for size in sizes]
            axes.plot(sizes, powers, style, color=BLUE, lw=2, label=name)
        axes.axhline(target, color=INK, lw=0.8, ls=":")
        if needed := plan.readers_needed:
            axes.plot(needed, target, "o", color=INK, label=f"Needed: {needed:,}")
        if plan.readers and plan.readers <= sizes[-1]:
            power = 100 * plan.power(plan.readers)
            axes.plot(plan.readers, power, "D", color=INK, mfc="white", label=f"Planned: {plan.readers:,}")
        axes.set(xlim=(0, sizes[-1]), ylim=(0, 101), xlabel="Readers")
        axes.set_ylabel(f"Chance of detecting {plan_text.points(plan.difference)} (%)")
        axes.locator_params(axis="x", nbins=5, integer=True)
        axes.grid()
        axes.figure.legend(loc="outside upper right", ncols=2, frameon=False, fontsize=9)
