"""Results from the bot's database, or from a simulation: for the command line, the chat and notebooks alike.

`name` is a stored study's name, and can be left out if the database holds only one.
This module loads pandas, so the bot's own process never imports it.
"""

import asyncio
import time
from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

from analysis.data.dataset import Dataset, simulated_note
from analysis.data.export import write_export, write_payments
from analysis.data.review import judgements_in, read_table, table_of, undecided
from analysis.formatting.names import named
from analysis.verbs import Asked, ask_model
from bot.conversation.events import Address
from bot.results import tables
from bot.results.review import ReviewSession
from bot.store.extract import NO_SCORES, extract
from content.loading import require_study
from content.model.race import ROUNDS
from content.model.study import Study
from content.problems import Refusal
from content.questions.review import Judgement, Review
from content.text.phrases import counted

if TYPE_CHECKING:
    import pandas as pd

    from analysis.results import Results


@dataclass(frozen=True)
class Export:
    """`note` says how many readers are simulated, and is empty if none is."""

    files: list[Path]
    note: str


@dataclass(frozen=True)
class Payments:
    """`unlinked` is true if the study was unlinked, and the table has nothing left that names a person."""

    file: Path
    unlinked: bool


@dataclass(frozen=True)
class Reviewed:
    """Counts of answers. `overturned` are those that had the opposite judgement before."""

    accepted: int
    rejected: int
    overturned: int
    waiting: int

    def __str__(self) -> str:
        overturned = f" Earlier decisions overturned: {self.overturned:,}." if self.overturned else ""
        waiting = f"Still to review: {self.waiting:,}." if self.waiting else "The review is complete."
        return f"Accepted: {self.accepted:,}. Rejected: {self.rejected:,}.{overturned} {waiting}"


def report(db: Path | str, name: str | None = None, *, anytime_only: bool = False) -> "Results":
    """Compare the systems of a stored study."""
    # Imported here, so that an export does not wait for matplotlib.
    from analysis.results import Results

    return Results(tables.dataset(extract(Path(db), name, "report")), anytime_only)


def export(db: Path | str, name: str | None = None, *, out: Path | str) -> Export:
    """Write a stored study's answers, sittings, ratings and participants as CSV, with a codebook."""
    dataset = tables.dataset(extract(Path(db), name, "export"))
    return Export(write_export(dataset, Path(out)), simulated_note(dataset))


def payments(db: Path | str, name: str | None = None, *, out: Path | str) -> Payments:
    """Write who took part, apart from their answers. The file holds personal data."""
    rows = extract(Path(db), name, NO_SCORES)
    table = tables.payments(rows)
    names_nobody = bool((table.filter(regex="^(outside_id|intake_)") == "").all(axis=None))
    return Payments(write_payments(table, Path(out)), rows.state.unlinked and names_nobody)


def review_table(db: Path | str, name: str | None = None) -> "pd.DataFrame":
    """Every typed answer that differs from its key, with a column `accept` to fill in."""
    session = ReviewSession(Path(db), name)
    return table_of(session.review(), session.state.name)


def review(db: Path | str, table: "pd.DataFrame | Path | str", *, chat: Address | None = None) -> Reviewed:
    """Store what was filled in in a review's table, which names its study. `chat` is the sender's."""
    filled = read_table(table)
    session = ReviewSession(Path(db), next(filter(None, filled.columns.get("study", ())), None), chat)
    before = session.review()
    return _changes(before, session.put(judgements_in(filled, before.answers)))


def review_by_model(
    db: Path, name: str | None, folder: Path, model: str, chat: Address | None = None
) -> tuple[Reviewed, Asked]:
    """Each reply of a server is stored as it comes, since the work may be stopped before the last."""
    session = ReviewSession(db, name, chat)
    before = session.review()

    def keep(rows: "pd.DataFrame") -> dict[str, Judgement]:
        return session.put(judgements_in(read_table(rows)))

    asked = ask_model(undecided(table_of(before, session.state.name)), folder=folder, model=model, keep=keep)
    return _changes(before, keep(asked.table)), asked


def _changes(before: Review, after: Mapping[str, Judgement]) -> Reviewed:
    new = {mark: one.accepted for mark, one in after.items() - before.judgements.items()}
    overturned = sum(new[mark] != one.accepted for mark, one in before.judgements.items() if mark in new)
    accepted, waiting = sum(new.values()), len(before.answers.keys() - after.keys())
    return Reviewed(accepted, len(new) - accepted, overturned, waiting)


def simulate(
    study: Study | Path | str,
    *,
    readers: int,
    quality: Mapping[str, float] | None = None,
    dropout: float = 0,
    seed: int = 1,
    claim: str = "",
    minutes: float | None = None,
    export_to: Path | str | None = None,
    progress: Callable[[range], Iterable[int]] = iter,
) -> "Results":
    """Rehearse a study with simulated readers. `quality` holds systems' expected scores, from 0 to 1.

    With `goal = "best"`, `readers` is the race's planned size, and it may end with fewer.
    `claim` and `minutes` are as for a plan.
    """
    from analysis.findings.findings import Findings
    from analysis.planning.drafts import with_goal, with_minutes
    from analysis.planning.reader_model import chosen_qualities, forecast_qualities
    from analysis.results import Results
    from bot.results.simulation import Simulation

    if readers < 1:
        raise Refusal("--readers must be 1 or more.")
    if not 0 <= dropout <= 1:
        raise Refusal("--dropout must be from 0 to 1.")
    study = study if isinstance(study, Study) else require_study(Path(study))
    study = with_minutes(with_goal(study, "", claim=claim), minutes)
    forecast = forecast_qualities(study)
    qualities = chosen_qualities(study, {**forecast, **(quality or {})})
    simulation = Simulation(study, qualities, dropout, seed, readers)
    with TemporaryDirectory(prefix="matura-") as folder, ThreadPoolExecutor() as threads:

        def gathered() -> Dataset:
            db = Path(folder, "simulation.db")
            # A notebook's own thread already runs an event loop, and cannot start another.
            threads.submit(asyncio.run, simulation.store(db)).result()
            dataset = tables.dataset(extract(db, None, NO_SCORES))
            # A simulated reader's wrong word is never a synonym, so there is nothing to review.
            return replace(dataset, answers=dataset.answers.assign(unreviewed=0))

        for _ in progress(range(readers)):
            simulation.add_reader(time.time())
            if round := simulation.look_due:
                simulation.act_on(Findings(gathered()).look(round))
            if simulation.state.is_won:
                break
        if simulation.state.is_racing:
            simulation.act_on(Findings(gathered()).look(ROUNDS))
        dataset = gathered()
    chosen = ", ".join(f"{named(system)} {value:.0%}" for system, value in qualities.items())
    misled = " They tend to go wrong where the writer of the questions forecast it." if forecast else ""
    size = f"The simulation set the planned size to {counted(readers, 'reader')}, whatever the study plans."
    dataset = replace(dataset, simulation=f"Their expected scores were set to: {chosen}.{misled} {size}")
    if export_to is not None:
        write_export(dataset, Path(export_to))
    return Results(dataset)
