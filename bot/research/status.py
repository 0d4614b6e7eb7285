"""How a study is getting on, in a few lines."""

from collections import Counter

from bot.conversation.admission import is_filled, lacking
from bot.conversation.cards import paragraphs
from bot.conversation.places import Places
from bot.conversation.records import MAIN
from bot.conversation.world import Phase, Run
from bot.engine import Work
from bot.research.wording import roughly, say
from bot.store import progress
from bot.store.progress import HOUR, WEEK, Tally

_ALWAYS_COUNTED = ("reading", "finished", "dropped_out")
_COUNTED_IF_ANY = ("enrolling", "screened_out", "full", "left_out")
# Fewer sittings in an hour say too little about the pace, so the week's is used.
_BRISK_HOUR = 5


async def status_text(work: Work, run: Run) -> str:
    if run.phase is Phase.DRAFT:
        return paragraphs(say("draft_status"), say("draft_piloted") * bool(run.pilot))
    heads = await progress.headcount(work.db, run.name, run.round)
    keys = [*_ALWAYS_COUNTED, *(key for key in _COUNTED_IF_ANY if heads[key])]
    people = [say(f"people_{key}", count=heads[key]) for key in keys]
    if simulated := await progress.simulated(work.db, run.name, run.round):
        people.append(say("people_simulated", count=simulated))
    tally = await progress.tally(work.db, run.name, run.round, work.now, work.now)
    cells = _cell_lines(run, work.world.places[run.name, run.round])
    return paragraphs(*map("\n".join, (people, await progress_lines(work, run, tally), cells)))


def _planned(run: Run) -> int | None:
    return run.study.planned_sittings if run.round == MAIN else run.pilot_size * run.study.texts_each


def scored_so_far(run: Run, tally: Tally) -> str:
    if planned := _planned(run):
        return say("scored_of_plan", count=tally.scored, planned=planned)
    return say("scored", sittings=say("n_sittings", count=tally.scored))


async def progress_lines(work: Work, run: Run, tally: Tally) -> list[str]:
    settings, places, planned = run.study.settings, work.world.places[run.name, run.round], _planned(run)
    lines = [scored_so_far(run, tally) + (f" ({100 * tally.scored // planned}%)." if planned else ".")]
    if not run.recruiting:
        return lines
    if planned and not is_filled(run, places):
        by_cell = settings.readers_per_cell and run.round == MAIN
        left = lacking(run.study.cells, run, places) if by_cell else planned - tally.scored
        lines.append(_forecast(max(1, left), tally, work.now))
    if settings.closes_at and run.phase is Phase.OPEN:
        lines.append(say("closes_on", date=f"{settings.closes_at:%Y-%m-%d at %H:%M UTC%z}"))
    return lines + await _unfillable(work, run)


def _forecast(left: int, tally: Tally, now: float) -> str:
    count, window = (tally.last_hour, HOUR) if tally.last_hour >= _BRISK_HOUR else (tally.last_week, WEEK)
    if count < 2 or tally.first_ended is None:
        return say("done_unknown")
    seconds = left * min(window, now - tally.first_ended) / count
    return say("done_in", duration=roughly(max(120, seconds)))


def _cell_lines(run: Run, places: Places) -> list[str]:
    study = run.study
    fills = [places.cells[cell] for cell in study.cells]
    spread = " to ".join(map(str, sorted({min(fills), max(fills)})))
    if (wanted := study.settings.readers_per_cell) and run.round == MAIN:
        full = sum(fill >= wanted for fill in fills)
        lines = [say("cells_of_plan", spread=spread, wanted=wanted, full=full, total=len(fills))]
    else:
        lines = [say("cells", spread=spread)]
    by_system: Counter[str] = Counter()
    for cell, fill in zip(study.cells, fills, strict=True):
        by_system[cell.system] += fill
    lines += [f"• {system}: {say('n_sittings', count=by_system[system])}" for system in study.systems]
    if (controls := run.edition.control_cells) and run.round == MAIN:
        count, wanted = sum(places.cells[cell] for cell in controls), study.settings.no_text_readers
        lines.append(say("control_cells", count=count, wanted=wanted * len(controls)))
    return lines


async def _unfillable(work: Work, run: Run) -> list[str]:
    levels = await progress.levels_given(work.db, run.name)
    if not levels:
        return []
    read = {language for language, level in levels if level.rank >= run.study.settings.min_proficiency.rank}
    unread = Counter(cell.language for cell in run.study.cells if cell.language not in read)
    return [
        say("unfillable", language=say.name_of(language), cells=say("n_cells", count=count))
        for language, count in unread.items()
    ]
