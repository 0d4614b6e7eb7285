"""What a dataset shows: as sentences, as data and as a report.

The report's modules are imported when they are needed, so that the verdict does not wait for matplotlib.
"""

import json
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd

from analysis.data.dataset import Dataset
from analysis.prose.verdict import Assessment
from analysis.report.output.terminal import summary


@dataclass(frozen=True, repr=False, eq=False)
class Results:
    """The analysis runs once, when it is first needed. `anytime_only` is for a look at a running study."""

    dataset: Dataset
    anytime_only: bool = False

    @cached_property
    def assessment(self) -> Assessment:
        return Assessment.of(self.dataset, anytime_only=self.anytime_only)

    @property
    def verdict(self) -> tuple[str, ...]:
        """The findings, a sentence at a time."""
        return self.assessment.verdict.sentences

    @property
    def warnings(self) -> tuple[str, ...]:
        return (*self.dataset.notes, *self.assessment.attention)

    @property
    def systems(self) -> pd.DataFrame:
        """A row for each system: its score and intervals."""
        return self._table("systems")

    @property
    def comparisons(self) -> pd.DataFrame:
        """A row for each pair of systems: the difference, its p-values and the winner."""
        return self._table("comparisons")

    @property
    def cells(self) -> pd.DataFrame:
        """A row for each system's translation of each text."""
        return self._table("cells")

    def to_dict(self) -> dict[str, Any]:
        """The contents of `results.json`."""
        from analysis.report.output.results import results

        document: dict[str, Any] = json.loads(results(self.assessment))
        return document

    def to_html(self) -> str:
        """The contents of `report.html`."""
        from analysis.report.contents import sections
        from analysis.report.output import html

        parts = sections(self.assessment)
        return html.page(self.assessment, parts, html.draw(self.assessment, parts, ["svg"])).decode()

    def write(self, out: Path | str) -> Path:
        """Write the report, with its tables and figures, in the folder `out`. Returns the page's path."""
        from analysis.report.output import folder

        folder.write(self.assessment, Path(out))
        return Path(out, "report.html")

    def __str__(self) -> str:
        return summary(self.assessment)

    def __repr__(self) -> str:
        """A notebook shows this, and has no other place for the warnings."""
        return "\n\n".join([*(f"Warning: {warning}" for warning in self.warnings), str(self)])

    def _table(self, name: str) -> pd.DataFrame:
        document = self.to_dict()
        table = pd.DataFrame(document[name])
        return table.assign(simulated=1) if document["simulated"] else table
