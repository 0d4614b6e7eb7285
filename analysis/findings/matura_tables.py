"""Tables I and II of Wojak and Graliński (2010): the Matura score and the sittings of every cell."""

from collections.abc import Sequence
from dataclasses import dataclass

import pandas as pd

from analysis.findings.findings import Findings
from analysis.formatting.names import kept_apart
from content.text.phrases import natural


@dataclass(frozen=True)
class MaturaTables:
    """Rows by text and direction, of which the first `averages` span several texts. A column per system."""

    scores: pd.DataFrame
    sittings: pd.DataFrame
    averages: int


def matura_tables(cells: pd.DataFrame, systems: Sequence[str]) -> MaturaTables:
    """`cells` has text, direction, system, sittings and matura_score. Averages weight cells by sittings."""
    # Apart from every other heading that the page or the CSV has.
    headings = kept_apart(systems, ["All", "text", "direction", "simulated"])
    names = kept_apart(list(cells["text"].unique()), ["All texts", *cells["direction"].unique()], "text")
    levels = [cells.assign(direction="", text="All texts")] if len(names) > 1 else []
    if cells["direction"].nunique() > 1:
        levels.append(cells.assign(text=cells["direction"]))
    levels.append(cells.assign(text=cells["text"].map(names)))
    stacked = pd.concat(levels, keys=range(len(levels)), names=["level"]).reset_index(level="level")
    stacked["weight"] = stacked["sittings"].where(stacked["matura_score"].notna(), 0)
    stacked["points"] = stacked["weight"] * stacked["matura_score"]
    stacked["system"] = stacked["system"].map(headings)
    stacked = pd.concat([stacked, stacked.assign(system="All")])
    sums = stacked.groupby(["level", "text", "direction", "system"])[["points", "weight", "sittings"]].sum()
    rows = sorted({row[:3] for row in sums.index}, key=lambda row: (row[0], row[2], natural(row[1])))
    points, weight, sittings = (
        sums[name].unstack().reindex(rows, columns=[*headings.values(), "All"]).fillna(0).droplevel("level")
        for name in sums.columns
    )
    averages = sum(level < len(levels) - 1 for level, *_ in rows)
    return MaturaTables(points / weight, sittings.astype(int), averages)


def tables_of(findings: Findings) -> MaturaTables:
    return matura_tables(findings.cells.assign(text=findings.text_names(findings.cells)), findings.systems)
