"""/delete, /unlink and /erase, and the copies of readers' data in researchers' chats, which go with it."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import groupby

from bot.conversation.cards import paragraphs
from bot.conversation.events import Delivered
from bot.conversation.outgoing import NOBODY, Holding, Keyboard, Message
from bot.conversation.records import MAIN, Enrolment
from bot.conversation.world import Phase, StudyState
from bot.research import lifecycle, subjects
from bot.research.context import Context, Request
from bot.research.wording import CARD, button, messages, refusal, say
from bot.store import erasures, outbox, people, researchers, studies, tasks, web_messages
from bot.store.researchers import AuditEntry
from bot.store.tasks import JobKind

# A file may become the only copy. Its `card` then starts so, and the bot hears when it is saved.
SAVEABLE = "/save "
# A word of a button's command line.
_UNSAVED = "x"


async def delete(request: Request) -> None:
    state, db = request.study(Phase.DRAFT), request.tx.db
    await lifecycle.refuse_while_read(request, state)
    readers = await studies.count_consented(db, state.name)
    lost = say("delete_readers", readers=say("n_readers", count=readers)) if readers else ""
    only_copies = [JobKind.EXPORT] if readers else []
    if await studies.has_personal_data(db, state.name):
        only_copies.append(JobKind.PAYMENTS)
    deed = AuditEntry("delete", subject=state.name)
    question = paragraphs(say("delete_question", study=state.name), lost)
    await _confirm(request, state, deed, question, only_copies, JobKind.EDIT)
    await _remove_copies(request, state.name, lambda _: True, "deleted")
    await studies.delete(db, state.name)
    await request.tx.engine.reload()
    await _finish(request, deed, say("deleted", study=state.name))


async def unlink(request: Request) -> None:
    state, db = request.study(Phase.CLOSED), request.tx.db
    has_names = await studies.has_personal_data(db, state.name)
    if state.unlinked and not has_names:
        raise refusal("unlink_already", study=state.name)
    await lifecycle.refuse_while_read(request, state)
    if not state.settled:
        raise refusal("files_first", study=state.name)
    deed = AuditEntry("unlink", state.name)
    question = paragraphs(say("unlink_question", study=state.name), say("unlink_names") if has_names else "")
    await _confirm(request, state, deed, question, [JobKind.PAYMENTS] if has_names else [])
    # Reports and exports list the reasons for exclusions, so they go too if one of those named somebody.
    in_reasons = await erasures.scrub_reasons(db, state.name)
    await _remove_copies(request, state.name, lambda holds: holds.identifies or in_reasons, "unlinked")
    await people.unlink(db, state.name, await studies.personal_intake_ids(db, state.name))
    await request.put(replace(state, unlinked=True))
    await request.tx.engine.reload()
    await _finish(request, deed, say("unlinked", study=state.name))


async def erase(request: Request) -> None:
    state, tx = await subjects.study_of(request), request.tx
    if not request.words:
        if options := await subjects.participant_buttons(request, state):
            raise request.ask(say("erase_pick"), options, state.name)
        raise refusal("erase_none", study=state.name)
    typed, arrivals = await subjects.take_participant(request, state)
    if request.words:
        raise refusal("erase_one")
    # The log keeps neither name of theirs.
    deed = AuditEntry("erase", state.name, str(arrivals[0].id))
    read = say("n_sittings", count=sum(len(one.sittings) for one in arrivals))
    question = say("erase_question", subject=typed, study=state.name, sittings=read)
    several = say("erase_several", count=len(arrivals)) if len(arrivals) > 1 else ""
    await request.confirm(deed, paragraphs(question, several), state.name, arrivals[0].pseudonym)
    for arrival in arrivals:
        await remove_reader(request, arrival)
    await erasures.erase_enrolments(tx.db, tx.engine.reader_key, arrivals, tx.now)
    await tx.engine.reload()
    had_place = any(one.round == MAIN and one.sittings for one in arrivals)
    note, refill = lifecycle.offer_to_refill(request, state) if had_place else ("", ())
    await _finish(request, deed, paragraphs(say("erased", study=state.name), note), refill)


async def _confirm(
    request: Request,
    state: StudyState,
    deed: AuditEntry,
    question: str,
    only_copies: Sequence[JobKind],
    *also: JobKind,
) -> None:
    """`only_copies` cannot be made afterwards, so a yes is not enough until they have been saved."""
    db, offered = request.tx.db, [*only_copies, *also]
    revision = await studies.revision(db, state)
    # The yes is for the study that was asked about, with the readers that it had then.
    if request.agreement and request.words[:1] != [revision]:
        raise refusal("outdated")
    files = [button(say(f"get_{kind}"), kind, state.name) for kind in offered]
    await request.confirm(deed, question, state.name, revision, also=files)
    if await tasks.has_jobs(db, state.name, offered):
        raise refusal("files_first", study=state.name)
    unsaved = sorted(set(only_copies) - await researchers.saved(db, state.name, revision))
    if unsaved and _UNSAVED not in request.words:
        missing = say("not_saved", files=" and ".join(say(f"file_{kind}") for kind in unsaved))
        yes = request.yes_button(say(f"{deed.action}_yes"), state.name, revision)
        anyway = request.yes_button(say("go_on_unsaved"), state.name, revision, _UNSAVED)
        raise await request.ask_or_cancel(deed, missing, *files, yes, anyway)


async def note_saved(context: Context, receipt: Delivered) -> None:
    """A file is saved once Telegram has taken it, or a browser has downloaded it."""
    if receipt.message_id is not None:
        await context.log(researchers.SAVE, *receipt.card.removeprefix(SAVEABLE).split())


async def _finish(request: Request, deed: AuditEntry, confirmation: str, buttons: Keyboard = ()) -> None:
    await request.log(*deed)
    await request.tx.erase(messages(request.chat, confirmation, buttons=buttons)[0])
    request.holds = None
    request.reply(say(f"{request.command}_begun"))


async def remove_reader(context: Context, reader: Enrolment) -> None:
    """All that the researchers' side holds of them."""
    if not reader.consent or reader.previewed:
        return
    await erasures.scrub_reasons(context.tx.db, reader.study, reader)
    for researcher in context.everyone.values():
        if researcher.awaiting.endswith(reader.pseudonym):
            await context.set_awaiting(researcher.address, "")
    await _remove_copies(
        context, reader.study, lambda holds: holds.first <= reader.id <= holds.last, "erased"
    )


async def _remove_copies(context: Context, study: str, goes: Callable[[Holding], bool], why: str) -> None:
    """Each message that goes leaves a note in its place."""
    tx = context.tx

    def covered(item: object) -> bool:
        holds = item.holds if isinstance(item, Message) else None
        return bool(holds and holds != NOBODY and holds.study in ("", study) and goes(holds))

    tx.engine.erasures[study] += 1
    stored = list(filter(covered, await web_messages.with_readers_data(tx.db)))
    await web_messages.delete(tx.db, [(one.chat.id, one.edits or 0) for one in stored])
    tx.rewritten_chats |= {one.chat for one in stored}
    unsent = [one for one in [*await outbox.unsent(tx.db), *tx.queued] if covered(one.item)]
    tx.withdrawn |= {one.id for one in unsent}
    await outbox.mark_sent(tx.db, [one.id for one in unsent])
    tx.queued = [one for one in tx.queued if one.id not in tx.withdrawn]
    removed = [*stored, *(one.item for one in unsent if isinstance(one.item, Message))]
    # An export's files share one note.
    for _, together in groupby(removed, lambda one: (one.chat, one.holds) if one.attachment else one):
        tx.send(_note_for(list(together), study, why))


def _note_for(removed: list[Message], study: str, why: str) -> Message:
    message, holds = removed[-1], removed[-1].holds or NOBODY
    names = ", ".join(dict.fromkeys(one.attachment.name for one in removed if one.attachment))
    text = say(f"removed_{why}", what=names or say("a_message"), study=study)
    can_be_made = holds.again and why != "deleted" and not (why == "unlinked" and holds.identifies)
    buttons = ((button(say("make_again"), holds.again),),) if can_be_made else ()
    card = CARD if buttons else ""
    return replace(message, text=text, heading="", buttons=buttons, card=card, attachment=None, holds=None)
