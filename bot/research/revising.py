"""Changing a stored study, and judging its readers again afterwards."""

from collections.abc import Iterable
from dataclasses import replace
from itertools import chain

from bot.conversation.cards import paragraphs
from bot.conversation.judging import judged_together
from bot.conversation.records import MAIN, Enrolment
from bot.conversation.world import Edition, Phase, StudyState
from bot.research import lifecycle
from bot.research.context import Context
from bot.research.wording import bullets, names, refusal, say
from bot.store import enrolments, studies
from bot.store.researchers import CORRECT_KEY, INCLUDE
from content.allocation.allocator import Stage
from content.model.race import Race
from content.model.settings import Goal
from content.model.study import Study
from content.revisions import ChangeKind, Difference, differences, new_systems, rewritten_questions


async def allowed_changes(context: Context, state: StudyState, study: Study) -> list[Difference]:
    """How a new version differs. Refuses one that would mix two tasks in one set of results."""
    found = differences(state.study, study)
    if found:
        await lifecycle.refuse_while_read(context, state, pilots_only=True)
    if not await studies.has_sittings(context.tx.db, state.name):
        return found
    if joining := new_systems(state.study, study):
        if state.study.searched:
            raise refusal("join_contrast", study=state.name, systems=names(joining))
        if state.study.settings.goal is Goal.BEST:
            raise refusal("join_race", study=state.name, systems=names(joining))
        if state.unlinked:
            raise refusal("open_unlinked", study=state.name)
    if barred := [difference for difference in found if difference.kind is ChangeKind.TASK]:
        raise refusal("update_refused", study=state.name, differences=bullets(barred))
    if state.is_won and any(difference.kind is ChangeKind.PLAN for difference in found):
        raise refusal("race_over", study=state.name)
    if joining and _free_seats(context, state, study) == 0:
        raise refusal("join_no_room", study=state.name, systems=names(joining))
    return found


def _free_seats(context: Context, state: StudyState, study: Study) -> int | None:
    planned, taken = study.settings.participants, context.tx.world.occupancy[state.name, MAIN].seats
    return None if planned is None else max(0, planned - taken)


async def consequences(context: Context, state: StudyState, study: Study, found: list[Difference]) -> str:
    """What a new version does to the plan and the deciding test of a study that has sittings."""
    if not await studies.has_sittings(context.tx.db, state.name):
        return ""
    if not (joining := new_systems(state.study, study)):
        if not any(difference.kind is ChangeKind.PLAN for difference in found):
            return ""
        is_race = study.settings.goal is Goal.BEST
        return paragraphs(say("update_replans"), say("update_ends_race") if is_race else "")
    size = ""
    if seats := _free_seats(context, state, study):
        size = say("join_seats", readers=say("n_readers", count=seats))
    elif study.planned_sittings:
        size = say("join_cells", sittings=say("n_sittings", count=study.planned_sittings))
    return paragraphs(say("join_stage", systems=names(joining)), size, say("update_replans"))


async def revise(context: Context, state: StudyState, edition: Edition) -> str:
    """Put a new version in place, and say what changed."""
    study = edition.study
    found = await allowed_changes(context, state, study)
    begun = await studies.has_sittings(context.tx.db, state.name)
    kinds = {difference.kind for difference in found}
    notes = [
        say("updated", study=state.name),
        bullets(found),
        say("unfinished", study=state.name) if study.is_unfinished else "",
        await consequences(context, state, study, found),
        say("update_ends_pilot") if state.phase is Phase.PILOT else "",
    ]
    # A pilot's report speaks of one version.
    if state.phase is Phase.PILOT or study.is_unfinished:
        state = replace(state, phase=Phase.DRAFT)
    # An exclusion was of the question as it stood, not of whatever takes its id.
    rewritten = state.excluded_questions & rewritten_questions(state.study, study)
    state = replace(state, edition=edition, excluded_questions=state.excluded_questions - rewritten)
    if not begun:
        state = replace(state, planned_sittings=study.planned_sittings, first_version=edition.version)
        state = replace(state, replanned=False, reached_plan=False, stage=Stage(), race=Race())
    elif ChangeKind.SYSTEM in kinds:
        state = replace(state, replanned=True, stage=Stage(state.stage.number + 1))
        notes.append("" if state.recruiting else say("join_not_open", study=state.name))
    elif ChangeKind.PLAN in kinds:
        state = replace(state, replanned=True)
    await context.put(state, "update", study.digest, bullets(found, most=50))
    for text, id in sorted(rewritten):
        await context.log(INCLUDE, state.name, f"{text}/{id}", say("question_rewritten"))
    if corrected := [difference for difference in found if difference.kind is ChangeKind.KEY and begun]:
        for difference in corrected:
            await context.log(CORRECT_KEY, state.name, difference.subject, difference.change)
        await rejudge_readers(context, state, {difference.text for difference in corrected})
        notes.append(say("rescored"))
    return paragraphs(*notes)


async def rejudge_readers(context: Context, state: StudyState, texts: Iterable[str]) -> None:
    """Those who read these texts, each with all their arrivals."""
    tx, listed = context.tx, await enrolments.arrivals(context.tx.db, state.name, everyone=False)
    readers = await enrolments.who_read(tx.db, texts)
    concerned = {one.participant: list[Enrolment]() for one in listed if one.id in readers}
    whose = {one.id: one.participant for one in listed if one.participant in concerned}
    for enrolment in await enrolments.with_ids(tx.db, whose):
        concerned[whose[enrolment.id]].append(enrolment)
    after = (judged_together(arrivals, state) for arrivals in concerned.values())
    await tx.amend(chain(*concerned.values()), chain(*after))
