"""What a section is made of, in no particular format."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Literal

import pandas as pd

from analysis.figures.charts import Chart
from analysis.findings.passages import Passage, Quotations

# Every file that a report of any version writes is named here, so that a later one clears away just those.
TableName = Literal[
    "system-scores",
    "race",
    "against-baseline",
    "pairwise-differences",
    "new-texts",
    "lost-readers",
    "scoring-rules",
    "matura-table-1",
    "matura-table-2",
    "by-direction",
    "answer-outcomes",
    "three-measures",
    "rating-differences",
    "ordered-steps",
    "keys-in-text",
    "gain-over-no-text",
    "common-wrong-answers",
    "misled-readers",
    "points-lost",
    "by-writer",
    "failed-questions",
    "weakest-questions",
    "question-gaps",
    "question-health",
    "question-warnings",
    "by-tag",
    "by-genre",
    "by-proficiency",
    "by-channel",
    "dropout-by-channel",
    "time-taken",
    "automatic-metrics",
    "metric-agreement",
    "metric-scores",
    "metric-disagreements",
    "sittings-by-system",
    "participant-endings",
    "reader-profile",
    "researcher-decisions",
]
FigureName = Literal[
    "system-scores",
    "race",
    "against-baseline",
    "pairwise-differences",
    "answer-outcomes",
    "informativeness",
    "comprehensibility",
    "fluency",
    "question-difficulty",
    "automatic-metrics",
]


@dataclass(frozen=True)
class ReportColumn:
    """`details` are the small print of each cell: an interval, or a count. `details_heading` names it."""

    heading: str
    cells: tuple[str, ...]
    details: tuple[str, ...] = ()
    numeric: bool = True
    details_heading: str = ""


@dataclass(frozen=True)
class ReportTable:
    """`data` is the CSV, at full precision; `columns` are what the page and LaTeX show.

    A table that is not `on_page` is only in the files, as when its cells have too few answers to read.
    """

    name: TableName
    title: str
    data: pd.DataFrame
    columns: list[ReportColumn]
    note: str = ""
    bold: frozenset[int] = frozenset()
    on_page: bool = True

    @property
    def length(self) -> int:
        return len(self.columns[0].cells)


@dataclass(frozen=True)
class Figure:
    name: FigureName
    caption: str
    chart: Chart


@dataclass(frozen=True)
class Paragraph:
    text: str
    role: Literal["plain", "headline", "point", "note", "warning", "heading", "quotable", "code"] = "plain"


@dataclass(frozen=True)
class SystemReplies:
    """What one system's readers read, and how they answered. `misses` are counts, each with its reply."""

    system: str
    correct: int
    answers: int
    behind: bool
    misses: tuple[tuple[int, str], ...]
    passage: Passage
    remark: str = ""


@dataclass(frozen=True)
class Failure:
    """A question on which systems differ. Its `other_versions` are folded."""

    where: str
    finding: str
    clear: bool
    summary: str
    language: str
    quotations: Quotations
    versions: tuple[SystemReplies, ...]
    other_versions: tuple[SystemReplies, ...]


@dataclass(frozen=True)
class Bar:
    """`length` and the `tick` to compare it with are shares of the width."""

    label: str
    shown: str
    detail: str
    length: float
    tick: float | None


@dataclass(frozen=True)
class CostlyErrors:
    """One system's dearest kinds of error. The `example` is a few lines, each with its label."""

    system: str
    total: str
    bars: tuple[Bar, ...]
    example: tuple[tuple[str, str], ...]


@dataclass(frozen=True)
class Section:
    """Inside another section, it is folded on screen and left out in print."""

    anchor: str
    title: str
    blocks: list["Block"]


Block = Paragraph | ReportTable | Figure | Failure | CostlyErrors | Section


def folded(anchor: str, title: str, blocks: Iterable[Block]) -> Iterator[Block]:
    """Nothing is folded if nothing would show."""
    inside = list(blocks)
    shows = any(not isinstance(block, ReportTable) or block.on_page for block in inside)
    yield from [Section(anchor, title, inside)] if shows else inside


def unfolded(blocks: Iterable[Block]) -> Iterator[Block]:
    for block in blocks:
        yield from unfolded(block.blocks) if isinstance(block, Section) else [block]
