"""Everything that a report is made from."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum

import pandas as pd

from analysis.data.research_question import ResearchQuestion
from content.model.race import Look
from content.model.study import NO_TEXT, Cell, Study
from content.questions.kinds import CHOICES, GAP_FILLING, QuestionKind
from content.text.phrases import counted

# The column `judged_by` has the first, or the second and then the model's name.
BY_PERSON, BY_MODEL = "researcher", "model: "


class Standing(StrEnum):
    """Why data collection stopped, if it has. This settles which test decides."""

    RUNNING = "running"
    REACHED_PLAN = "reached_plan"
    # Closed before any score left the database, so the results cannot have chosen the moment.
    CLOSED_UNSEEN = "closed_unseen"
    CLOSED_EARLY = "closed_early"
    EXTENDED = "extended"
    NO_PLAN = "no_plan"
    IMPORTED = "imported"
    # Matura's own answers, without the record of how their study ended. It may still be running.
    UNKNOWN = "unknown"

    @property
    def single_look(self) -> bool:
        return self in (Standing.REACHED_PLAN, Standing.CLOSED_UNSEEN, Standing.IMPORTED)


@dataclass(frozen=True)
class Correction:
    """A researcher's exclusion or key correction, which the report lists."""

    action: str
    subject: str
    reason: str


@dataclass(frozen=True)
class Opening:
    """The study's hash when it opened, and what changed since. `other_changes` bear on no score or test."""

    digest: str
    departures: tuple[str, ...] = ()
    other_changes: tuple[str, ...] = ()


@dataclass(frozen=True)
class Dataset:
    """The four tables have the columns of `analysis.data.codebook`.

    Ids and labels are strings ("" when empty), 0/1 columns are integers, and a missing number is NaN.
    `notes` are warnings about the data, and `simulation` says how simulated readers were set up.
    `erased` counts, for each cell, the sittings of the main round that were begun and then erased by /forget.
    `opening` is None unless Matura itself ran the study.
    `reference` names the reference translation where no study does.
    `graded_elsewhere` says that the table came with `correct`, so that Matura compared nothing with a key.
    `looks` are those that a race took while it ran, in order.
    `research_question` takes the place of the study's goal.
    `rating_range` is the worst and the best that could be given, for ratings from elsewhere.
    """

    name: str
    answers: pd.DataFrame
    sittings: pd.DataFrame
    ratings: pd.DataFrame
    participants: pd.DataFrame
    standing: Standing
    study: Study | None = None
    planned_sittings: int | None = None
    decisions: tuple[Correction, ...] = ()
    notes: tuple[str, ...] = ()
    simulation: str = ""
    erased: Mapping[Cell, int] = field(default_factory=dict)
    reference: str = ""
    looks: tuple[Look, ...] = ()
    opening: Opening | None = None
    research_question: ResearchQuestion | None = None
    graded_elsewhere: bool = False
    rating_range: tuple[int, int] | None = None

    @property
    def reference_system(self) -> str:
        return self.reference or (self.study.settings.reference if self.study else "")

    @property
    def question_kind(self) -> QuestionKind:
        """A table from elsewhere may have no study, but only answers to gaps have a key."""
        return GAP_FILLING if "key" in self.answers else CHOICES

    @property
    def review_models(self) -> tuple[str, ...]:
        """The models that judged typed answers in a person's place."""
        judges = self.answers["judged_by"].unique() if "judged_by" in self.answers else ()
        return tuple(sorted(name.removeprefix(BY_MODEL) for name in judges if name.startswith(BY_MODEL)))

    @property
    def erased_by_system(self) -> Counter[str]:
        """The control is no part of the comparison."""
        erased = Counter[str]()
        for cell, count in self.erased.items():
            if cell.system != NO_TEXT and count:
                erased[cell.system] += count
        return erased

    @property
    def simulated(self) -> bool:
        """Whether any reader is simulated, even if only in a pilot."""
        return bool(self.sittings["simulated"].any())

    @property
    def simulated_readers(self) -> int:
        """Pilots aside, as /status counts them."""
        sittings = self.sittings[(self.sittings["simulated"] == 1) & (self.sittings["kind"] != "pilot")]
        return int(sittings["participant"].nunique())


def headcount(rows: pd.DataFrame, noun: str) -> str:
    """The people in a table of sittings or participants, saying how many are simulated."""
    people = rows["participant"]
    everyone, simulated = people.nunique(), people[rows["simulated"] == 1].nunique()
    if simulated and simulated == everyone:
        return counted(everyone, f"simulated {noun}")
    if simulated:
        return f"{counted(everyone, noun)} ({simulated:,} of them simulated)"
    return counted(everyone, noun)


def simulated_note(dataset: Dataset) -> str:
    """For an export, whose tables hold the pilots too. Empty if nobody is simulated."""
    pilots = dataset.sittings[(dataset.sittings["simulated"] == 1) & (dataset.sittings["kind"] == "pilot")]
    sizes = {"in the study": dataset.simulated_readers, "in pilots": pilots["participant"].nunique()}
    found = " and ".join(f"{size:,} {where}" for where, size in sizes.items() if size)
    return f"Simulated readers: {found}. The column “simulated” marks them." if found else ""
