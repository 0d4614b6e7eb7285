"""Findings from answers that were gathered elsewhere."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from bot.cli.options import OutFolder

if TYPE_CHECKING:
    from analysis.dataset import Dataset

commands = typer.Typer()


@commands.command()
def analyze(
    answers: Annotated[
        Path,
        typer.Argument(
            help="An export's folder, or a CSV, TSV or xlsx table: "
            "participant, text, system, question, correct."
        ),
    ],
    out: OutFolder = Path("report"),
    study: Annotated[
        Path | None, typer.Option(help="The study, for its wording, tags, order and reference.")
    ] = None,
) -> None:
    """Write the report from any table of answers."""
    from analysis.importing import read_answers
    from content.loading import require_study

    show_report(read_answers(answers, require_study(study) if study else None), out)


def show_report(dataset: "Dataset", out: Path) -> None:
    """Write the report, and print its verdict and the Matura paper's tables."""
    from rich.console import Console

    from analysis.matura_tables import matura_tables_text
    from analysis.report import write_report

    with Console(stderr=True).status(f"Analysing {len(dataset.answers):,} answers"):
        brief = write_report(dataset, out)
    for warning in (*dataset.notes, *brief.attention):
        typer.echo(f"Warning: {warning}", err=True)
    parts = ("\n".join(brief.verdict), matura_tables_text(dataset), f"Report: {out / 'report.html'}")
    typer.echo("\n\n".join(filter(None, parts)))
