"""Commands that give results: `report`, `export`, `payments`, `simulate` and `analyze`."""

from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from bot.cli import options
from bot.cli.options import DEFAULT_DATABASE, Database, OutFolder, StudyName
from bot.cli.progress import working
from bot.cli.review import confirm_first_look
from content.problems import Refusal
from content.text.phrases import quoted_for_shell

if TYPE_CHECKING:
    import pandas as pd

    from analysis.results import Results

commands = typer.Typer()


@commands.command()
def report(name: StudyName = None, out: OutFolder = Path("report"), db: Database = DEFAULT_DATABASE) -> None:
    """Write a study's report: report.html, results.json, tables and figures."""
    from bot import verbs

    confirm_first_look(db, name)
    with working("Reading the database"):
        results = verbs.report(db, name)
    _write_and_show(results, out)


@commands.command()
def export(name: StudyName = None, out: OutFolder = Path("export"), db: Database = DEFAULT_DATABASE) -> None:
    """Write a study's answers, sittings, ratings and participants as CSV, with a codebook."""
    from bot import verbs

    confirm_first_look(db, name)
    with working("Exporting"):
        exported = verbs.export(db, name, out=out)
    for file in exported.files:
        typer.echo(f"Wrote {file}")
    if exported.note:
        typer.echo(exported.note)


@commands.command()
def payments(
    name: StudyName = None, out: OutFolder = Path("payments"), db: Database = DEFAULT_DATABASE
) -> None:
    """Write who took part, for payment or credit, apart from their answers."""
    from bot import verbs

    file = verbs.payments(db, name, out=out).file
    typer.echo(f"Wrote {file}. It holds personal data, so keep it private.")


@commands.command()
def simulate(
    study: options.StudyPath,
    readers: Annotated[int, typer.Option(min=1, max=100_000, help="How many simulated readers take part.")],
    out: OutFolder = Path("simulation"),
    quality: Annotated[
        list[str] | None,
        typer.Option(
            help="A system's expected score, as in google=0.8; repeat it. Default: 0.7, or the forecast."
        ),
    ] = None,
    dropout: Annotated[float, typer.Option(min=0, max=1, help="The share of readers who walk away.")] = 0,
    seed: Annotated[int, typer.Option(help="The same seed gives the same rehearsal.")] = 1,
    claim: options.ClaimOption = "",
    minutes: options.SessionMinutes = None,
) -> None:
    """Rehearse a study with simulated readers, in a database of its own."""
    from bot import verbs

    with working("Simulating readers") as counting:
        results = verbs.simulate(
            study,
            readers=readers,
            quality=dict(map(_system_and_score, quality or [])),
            dropout=dropout,
            seed=seed,
            claim=claim,
            minutes=minutes,
            export_to=out / "simulated-data",
            progress=counting,
        )
    _write_and_show(results, out)


@commands.command()
def analyze(
    answers: Annotated[
        Path,
        typer.Argument(
            help="An export's folder or zip, or a CSV, TSV or xlsx table with a row for each answer: "
            "participant, text, system, question, and either correct or both key and answer. "
            "Or a table of ratings. Or, with --study, a survey's table with a row for each reader."
        ),
    ],
    out: OutFolder = Path("report"),
    study: Annotated[
        Path | None, typer.Option(help="The study, for its keys, wording, tags, order and reference.")
    ] = None,
    reference: Annotated[
        str,
        typer.Option(help="The system that is a human translation or the original text. It is not ranked."),
    ] = "",
    ratings: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE",
            help="Ratings beside the answers: participant, text, system, comprehensibility, fluency.",
        ),
    ] = None,
    rating_range: Annotated[
        str, typer.Option(metavar="WORST-BEST", help="The ratings' scale, such as 1-7. Default 1-4.")
    ] = "",
    review: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE", help="The review.csv of an earlier run, with its column accept filled in."
        ),
    ] = None,
    goal: options.GoalOption = "",
    baseline: options.Baseline = "",
    margin: options.Margin = None,
    claim: options.ClaimOption = "",
) -> None:
    """Write the report from any table of answers."""
    from analysis import verbs

    with working("Reading the answers"):
        results = verbs.analyze(
            answers,
            study=study,
            reference=reference,
            ratings=ratings,
            rating_range=rating_range,
            review=review,
            goal=goal,
            claim=claim,
            baseline=baseline,
            margin=margin,
        )
    _write_and_show(results, out)
    if len(table := verbs.review_table(results)):
        _write_review(table, review, out)


def _write_review(table: "pd.DataFrame", earlier: Path | None, out: Path) -> None:
    from analysis.data.review import joined, write_table

    file = out / "review.csv"
    try:
        write_table(joined(table, earlier) if earlier else table, file)
    except Refusal as kept:
        typer.echo(kept, err=True)
    typer.echo(f"To review the typed answers, write yes or no in the column accept of {file}.")
    typer.echo(f"Then run this command again with --review {quoted_for_shell(file)}")


def _write_and_show(results: "Results", out: Path) -> None:
    """The verdict comes first, since the figures take longer."""
    with working(f"Analysing {len(results.dataset.answers):,} answers"):
        warnings, summary = results.warnings, str(results)
    # A pipe that closes early, as `head` does, must not cost the report.
    with suppress(BrokenPipeError):
        for warning in warnings:
            typer.echo(f"Warning: {warning}", err=True)
        typer.echo(f"{summary}\n")
    with working("Writing the report"):
        page = results.write(out)
    typer.echo(f"Report: {page}")


def _system_and_score(pair: str) -> tuple[str, float]:
    system, _, score = pair.rpartition("=")
    if not system:
        raise Refusal(f'--quality "{pair}" names no system. Write SYSTEM=0.8.')
    try:
        return system, float(score[:-1]) / 100 if score.endswith("%") else float(score)
    except ValueError:
        raise Refusal(f'--quality "{pair}" needs a score from 0 to 1, as in {system}=0.8.') from None
