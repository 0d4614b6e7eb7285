"""How a study is getting on, in a few lines, and what can be done next: /studies and /status."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from bot.conversation.cards import paragraphs
from bot.conversation.outgoing import Button, Keyboard, Message
from bot.conversation.records import MAIN
from bot.conversation.world import Phase, StudyState
from bot.research.context import IN_GROUPS, Request
from bot.research.wording import button, heading_of, messages, names, refusal, say
from bot.runtime.clock import roughly
from bot.runtime.engine import Engine
from bot.store import progress
from bot.store.connection import Database, connect
from bot.store.progress import HOUR, WEEK, Tally
from bot.store.tasks import Job, JobKind
from content.allocation.allocator import Allocator
from content.model.race import ROUNDS
from content.model.settings import Goal, Proficiency
from content.model.study import NO_TEXT

_NEXT_STEPS = {
    Phase.DRAFT: (("preview", "edit", "delete"), ("pilot", "open")),
    Phase.PILOT: (("link", "report"), ("pause", "open")),
    Phase.OPEN: (("report", "export", "link"), ("pause", "close")),
    Phase.PAUSED: (("report", "export"), ("open", "close")),
    Phase.CLOSED: (("report", "export"), ("payments", "unlink")),
}
_ALWAYS_COUNTED = ("reading", "finished", "dropped_out")
# Fewer sittings in an hour say too little about the pace, so the week's is used.
_BRISK_HOUR = 5


def next_steps(state: StudyState, *, in_group: bool = False) -> Keyboard:
    def step(command: str) -> Button:
        ends_pilot = state.phase is Phase.PILOT and command == "pause"
        return button(say("do_end_pilot" if ends_pilot else f"do_{command}"), command, state.name)

    def applies(command: str) -> bool:
        if in_group:
            return command in IN_GROUPS
        return not (state.unlinked and command in ("payments", "unlink"))

    steps: Iterable[Iterable[str]] = _NEXT_STEPS[state.phase]
    if (study := state.study).is_unfinished:
        could_have_gaps = study.settings.reference and not study.searches
        steps = (("draft", "gaps") if could_have_gaps else ("draft",), ("edit", "delete"))
    elif state.phase is Phase.CLOSED and not state.settled:
        steps = (("report", "export"), ("end",))
    rows = (tuple(map(step, filter(applies, row))) for row in steps)
    return tuple(filter(None, rows))


async def studies(request: Request) -> None:
    states = list(reversed(request.tx.world.studies.values()))
    if not states:
        raise refusal("no_studies")
    lines = [" · ".join(filter(None, [f"• {heading_of(one)}", one.study.settings.title])) for one in states]
    options = [button(heading_of(state), "status", state.name) for state in states]
    raise request.ask("\n".join(lines), options, heading=say("studies_heading"))


async def status(request: Request) -> None:
    await request.order(Job(JobKind.STATUS, (request.chat,), request.study().name, edits=request.tapped))


async def status_messages(engine: Engine, job: Job, database: Path) -> list[Message]:
    """It counts on a connection of its own, outside the lock that readers' taps wait for."""
    if not (state := engine.world.studies.get(job.study)):
        return []
    async with connect(database) as db:
        await db.run("BEGIN")
        text = await _status_text(db, state, engine.world.allocator(state), engine.clock.now())
    [chat] = job.chats
    first, *rest = messages(chat, text, heading_of(state), next_steps(state, in_group=chat.group))
    return [replace(first, edits=job.edits), *rest]


async def _status_text(db: Database, state: StudyState, allocator: Allocator, now: float) -> str:
    if state.study.is_unfinished:
        return say("unfinished", study=state.name)
    if state.phase is Phase.DRAFT:
        return paragraphs(say("draft_status"), say("draft_piloted") if state.pilot else "")
    headcount = dict.fromkeys(_ALWAYS_COUNTED, 0) | await progress.headcount(db, state.name, state.round)
    left_out = await progress.count_left_out(db, state.name, state.round)
    parts = (
        [say(f"people_{key}", count=count) for key, count in headcount.items()],
        [say(f"left_out_{reason}", readers=say("n_readers", count=n)) for reason, n in left_out.items()],
        await progress_lines(db, state, allocator, await progress.tally(db, state, now, now), now),
        _cell_lines(state, allocator),
    )
    return paragraphs(*map("\n".join, parts), say("unlinked_status") if state.unlinked else "")


def unscored_warning(state: StudyState) -> str:
    texts = progress.texts_without_questions(state)
    return say("no_questions_left", texts=", ".join(texts)) if texts else ""


def scored_so_far(allocator: Allocator, tally: Tally) -> str:
    if planned := allocator.planned_sittings:
        return say("scored_of_plan", count=tally.scored, planned=planned)
    return say("scored", sittings=say("n_sittings", count=tally.scored))


async def progress_lines(
    db: Database, state: StudyState, allocator: Allocator, tally: Tally, now: float
) -> list[str]:
    settings, planned = state.study.settings, allocator.planned_sittings
    lines = [scored_so_far(allocator, tally) + (f" ({100 * tally.scored // planned}%)." if planned else ".")]
    if tally.too_fast:
        lines.append(say("too_fast", sittings=say("n_sittings", count=tally.too_fast)))
    if warning := unscored_warning(state):
        lines.append(warning)
    if state.round == MAIN:
        lines += _goal_lines(state)
    if not state.recruiting:
        return lines
    if planned and not allocator.is_filled:
        by_cell = settings.readers_per_cell and state.round == MAIN
        left = allocator.shortfall(allocator.served) if by_cell else planned - tally.scored
        lines.append(_forecast(max(1, left), tally, now))
    if settings.closes_at and state.phase is Phase.OPEN:
        lines.append(say("closes_on", date=f"{settings.closes_at:%Y-%m-%d at %H:%M UTC%z}"))
    return lines + _unfillable(state, await progress.levels_given(db, state.name))


def _goal_lines(state: StudyState) -> list[str]:
    settings = state.study.settings
    if settings.goal is Goal.BEST:
        return _race_lines(state)
    lines = [say("stage", number=state.stage.number)] if state.stage.number > 1 else []
    if settings.goal is Goal.BASELINE:
        times = f"{state.study.baseline_weight:.1f}".removesuffix(".0")
        lines.append(
            say("baseline" if times == "1" else "baseline_share", system=settings.baseline, times=times)
        )
    return lines


def _race_lines(state: StudyState) -> list[str]:
    """A corrected key can overturn a look, so naming the best is left to the report."""
    race, left = state.race, names(state.stage.racing(state.study))
    if state.is_won:
        lines = [say("race_ended", round=race.rounds_ended, rounds=ROUNDS, system=left)]
    else:
        key = "race_stopped" if state.replanned else "race_round" if state.is_racing else "race_finished"
        lines = [say(key, round=min(race.rounds_ended + 1, ROUNDS), rounds=ROUNDS, systems=left)]
    drops = (look for look in race.looks if look.dropped)
    return lines + [say("race_dropped", round=look.round, systems=names(look.dropped)) for look in drops]


def _forecast(left: int, tally: Tally, now: float) -> str:
    count, window = (tally.last_hour, HOUR) if tally.last_hour >= _BRISK_HOUR else (tally.last_week, WEEK)
    if count < 2 or tally.first_ended is None:
        return say("done_unknown")
    seconds = left * min(window, now - tally.first_ended) / count
    return say("done_in", duration=roughly(max(120, seconds)))


def _cell_lines(state: StudyState, allocator: Allocator) -> list[str]:
    study, fill, retired = state.study, allocator.fill, state.stage.retired
    fills = {cell: fill.get(cell, 0) for cell in allocator.served}
    spread = " to ".join(map(str, sorted({min(fills.values()), max(fills.values())})))
    # In a race the cells have no size of their own: those that stay take the places of the rest.
    if (wanted := study.settings.readers_per_cell) and state.round == MAIN and not retired:
        full = sum(count >= study.readers_wanted(cell.system) for cell, count in fills.items())
        sizes = " to ".join(map(str, sorted({wanted, *map(study.readers_wanted, study.systems)})))
        lines = [say("cells_of_plan", spread=spread, wanted=sizes, full=full, total=len(fills))]
    else:
        lines = [say("cells", spread=spread)]
    in_all, in_stage = Counter[str](), Counter[str]()
    for cell in study.cells:
        in_all[cell.system] += allocator.occupancy.cells[cell]
        in_stage[cell.system] += fill.get(cell, 0)
    lines.append(say("by_system"))
    for system in study.systems:
        line = f"• {system}: {say('n_sittings', count=in_all[system])}"
        if system in retired:
            line = say("not_served", line=line)
        elif in_stage != in_all:
            line = say("in_stage", line=line, count=in_stage[system])
        lines.append(line)
    if (controls := study.control_cells) and state.round == MAIN:
        count = sum(allocator.occupancy.cells[cell] for cell in controls)
        line = say("control_cells", count=count, wanted=study.settings.no_text_readers * len(controls))
        lines.append(say("not_served", line=line) if NO_TEXT in retired else line)
    return lines


def _unfillable(state: StudyState, levels: set[tuple[str, Proficiency]]) -> list[str]:
    if not levels:
        return []
    read = {language for language, level in levels if level.rank >= state.study.settings.min_proficiency.rank}
    unread = Counter(cell.language for cell in state.study.cells if cell.language not in read)
    return [
        say("unfillable", language=say.name_of(language), cells=say("n_cells", count=count))
        for language, count in unread.items()
    ]
