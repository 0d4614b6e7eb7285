"""The race of `goal = "best"` while it runs: ordering each look, and acting on what it found."""

from dataclasses import replace

from bot.conversation.cards import paragraphs
from bot.conversation.world import Phase, StudyState
from bot.research.context import Context
from bot.research.wording import names, say
from bot.store import studies, tasks
from bot.store.tasks import Job, JobKind
from content.model.race import ROUNDS, Look
from content.model.study import NO_TEXT


async def order_look(context: Context, state: StudyState, round: int) -> bool:
    """Order the look at this round's end, unless it has had one. Returns whether a look is awaited."""
    if await tasks.has_jobs(context.tx.db, state.name, [JobKind.LOOK]):
        return True
    if not state.is_racing or round <= state.race.rounds_ended:
        return False
    # Stored together with the job, so that a round has one look however often the bot is restarted.
    await context.put(replace(state, race=replace(state.race, rounds_ended=round)))
    await context.order(Job(JobKind.LOOK, tuple(context.everyone), state.name, round=round))
    return True


async def order_due_looks(context: Context) -> None:
    """Rounds that end while a look is being taken share the next one."""
    world = context.tx.world
    for state in list(world.studies.values()):
        if round := world.look_due(state):
            await order_look(context, state, round)


async def act_on(context: Context, name: str, look: Look, *, simulated: bool, overturned: bool) -> None:
    """An `overturned` look leaves one system, but after a correction the earlier looks do not lead to it."""
    before = context.tx.world.studies.get(name)
    # The study may have been replanned or reopened while the look was being taken.
    if not (before and before.is_racing and before.race.rounds_ended == look.round):
        return
    await studies.mark_seen(context.tx.db, name, look)
    state = await context.put(before.after_look(look), "look", str(look.round), ", ".join(look.dropped))
    if state.stage != before.stage:
        news = _news(before, state, look, overturned=overturned)
        heading = say("race_heading", study=name, round=look.round, rounds=ROUNDS)
        context.tell_everyone(paragraphs(say("race_simulated") if simulated else "", *news), heading)


async def undo_last_round(context: Context, state: StudyState) -> StudyState:
    """For a race that reopens at its planned size: its last round has not ended after all."""
    await studies.unmark(context.tx.db, state.name, ROUNDS)
    kept = tuple(look for look in state.race.looks if look.round < ROUNDS)
    ended = min(state.race.rounds_ended, ROUNDS - 1)
    return replace(state, race=replace(state.race, rounds_ended=ended, looks=kept))


def _news(before: StudyState, state: StudyState, look: Look, *, overturned: bool) -> list[str]:
    news = [say("race_drop", systems=names(look.dropped))] if look.dropped else []
    if look.winner:
        key = "race_overturned" if overturned else "race_won"
        return [*news, say(key, system=names([look.winner])), say("race_closes")]
    leaving = state.stage.retired - before.stage.retired
    if state.study.settings.reference in leaving:
        news.append(say("race_reference_leaves"))
    if NO_TEXT in leaving:
        news.append(say("race_control_leaves"))
    racing = say("race_racing", systems=names(state.stage.racing(state.study)))
    return [*news, racing, "" if state.phase is Phase.CLOSED else say("race_secret")]
