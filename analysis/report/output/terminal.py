"""The verdict and the scores, as plain text."""

import io

import pandas as pd
from rich.console import Console
from rich.table import Column, Table

from analysis.findings.findings import Findings
from analysis.findings.matura_tables import tables_of
from analysis.formatting.names import isolated, shortened
from analysis.formatting.numbers import percent
from analysis.prose.verdict import Assessment

# The Matura paper had 9 texts and 3 systems. Much larger tables would push the verdict off the screen.
_MOST_TEXTS, _MOST_SYSTEMS = 12, 5
_LONGEST_NAME = 28
# In a narrower console, rich would cut figures short to make a table fit.
_UNLIMITED_WIDTH = 100_000


def summary(assessment: Assessment) -> str:
    verdict = assessment.verdict
    details = "\n".join(f"- {sentence}" for sentence in verdict.points)
    parts = (verdict.label, verdict.headline, details, scores_text(assessment.findings))
    return "\n\n".join(part for part in parts if part)


def scores_text(findings: Findings) -> str:
    """Tables I and II for a study of about the paper's size, and otherwise a line for each system."""
    stamp = f" ({findings.stamp.lower()})" if findings.stamp else ""
    measure, decision = findings.primary, findings.decision
    if not decision.sittings:
        return ""
    if measure.is_rating or decision.texts > _MOST_TEXTS or len(decision.systems) > _MOST_SYSTEMS:
        show = measure.show_level
        rows = {
            one.system: (show(one.adjusted), measure.show_levels(one.interval), f"{one.sittings:,}")
            for one in findings.shown_scores
        }
        return f"Scores{stamp}\n{_table(pd.DataFrame(rows, ['Adjusted', '95% interval', 'Sittings']).T)}"
    tables = tables_of(findings)
    scores = _table(tables.scores.droplevel("direction").map(percent, digits=2))
    sittings = _table(tables.sittings.droplevel("direction").map("{:,}".format))
    return (
        f"Table I. Matura score: correct / (correct + wrong + unclear){stamp}\n{scores}\n\n"
        f"Table II. Sittings, which weight the averages{stamp}\n{sittings}"
    )


def _printable(names: pd.Index) -> list[str]:
    short = shortened(names, _LONGEST_NAME)
    return [isolated("".join(filter(str.isprintable, short[name]))) for name in names]


def _table(cells: pd.DataFrame) -> str:
    table = Table.grid("", *(Column(justify="right") for _ in cells), padding=(0, 2))
    table.add_row("", *_printable(cells.columns))
    for name, row in zip(_printable(cells.index), cells.to_numpy(), strict=True):
        table.add_row(name, *row)
    text = io.StringIO()
    # Names are the researcher's own text, so rich must not read "[bold]" or ":cat:" in them.
    Console(file=text, width=_UNLIMITED_WIDTH, markup=False, emoji=False, force_jupyter=False).print(table)
    return text.getvalue().rstrip("\n")
