"""The way in to the researchers' side: every command, button and upload, and what it does unasked."""

from collections.abc import Awaitable, Callable
from dataclasses import replace
from functools import partial
from math import inf

from bot.conversation import commands
from bot.conversation.events import Action, Blocked, Command, Delivered, Event, Moved, Tapped, Typed
from bot.conversation.world import DEFAULT_SECONDS, Phase, World
from bot.research import (
    access,
    deletions,
    digests,
    exclusions,
    lifecycle,
    orders,
    preview,
    racing,
    recruiting,
    review,
    status,
    uploads,
)
from bot.research.context import IN_GROUPS, Context, Request, cancel
from bot.research.wording import CARD, PREFIX, messages, refusal, say
from bot.runtime.clock import roughly
from bot.runtime.engine import Transaction
from bot.store import researchers, tasks
from bot.store.researchers import Researcher
from bot.store.tasks import Route

COMMANDS: dict[str, Callable[[Request], Awaitable[None]]] = {
    "studies": status.studies,
    "status": status.status,
    "edit": orders.edit,
    "payments": orders.payments,
    "new": orders.new,
    "draft": orders.draft,
    "gaps": orders.gaps,
    "report": orders.report,
    "export": orders.export,
    "link": recruiting.link,
    "pilot": recruiting.pilot,
    "open": recruiting.open_,
    "pause": recruiting.pause,
    "close": recruiting.close,
    "end": recruiting.end,
    "erase": deletions.erase,
    "unlink": deletions.unlink,
    "delete": deletions.delete,
    "preview": preview.preview,
    "digest": digests.digest,
    "exclude": exclusions.exclude_or_include,
    "include": exclusions.exclude_or_include,
    "review": review.review,
    "update": uploads.update,
    "import": uploads.import_,
    "invite": access.invite,
    "researchers": access.researchers_,
    "help": access.help_,
    "cancel": cancel,
}
_HINTS = ("nothing_to_stop", "pasted_reply")
_ACCEPT = f"{PREFIX}{access.ACCEPT} "
# Researchers hear of an outage that met no reader only if it was this long.
_QUIET_OUTAGE_SECONDS = 300


async def takes(tx: Transaction, event: Event) -> bool:
    """Handle the event, unless it belongs to a participant's conversation."""
    match event:
        case Action():
            return await _takes_action(tx, event)
        case Moved():
            await tasks.move_digest(tx.db, event.chat, event.to)
        case Blocked() if event.chat.group:
            await tasks.drop_digest(tx.db, event.chat)
        case Delivered() if event.card == CARD:
            await researchers.note_shown(tx.db, event.chat, event.at)
        case Delivered() if event.card.startswith(deletions.SAVEABLE):
            await deletions.note_saved(Context(tx, tx.engine.researchers.get(event.chat)), event)
        case _:
            return False
    return True


async def _takes_action(tx: Transaction, event: Action) -> bool:
    routes = () if event.private else (Route(event.chat, event.thread, event.account.address),)
    context, researcher = Context(tx, routes=routes), tx.engine.researchers.get(event.account.address)
    if event.anonymous:
        if isinstance(event, Command) and event.name in IN_GROUPS:
            context.send(replace(messages(event.chat, say("anonymous"))[0], optional=True))
        return True
    if researcher and await _from_researcher(context, researcher, event):
        return True
    if event.private and isinstance(event, Command) and _is_invitation(event):
        await access.follow_link(context, event.chat, event.argument)
    elif event.private and isinstance(event, Tapped) and event.data.startswith(_ACCEPT):
        await access.accept(context, event.chat, event.data.removeprefix(_ACCEPT), event.message_id)
    elif event.private:
        return False
    tx.answer_tap(event)
    return True


def _is_invitation(command: Command) -> bool:
    return command.name == "start" and command.argument.startswith(access.INVITATION)


async def _from_researcher(context: Context, researcher: Researcher, event: Action) -> bool:
    tx, routes = context.tx, context.routes
    line = await _command_line(tx, researcher, event)
    if line is not None and isinstance(event, Tapped) and not await tap_counts(tx, event):
        tx.answer_tap(event, say("too_soon"))
        return True
    command, *words = (line or "").split() or [""]
    tapped = event.message_id if isinstance(event, Tapped) else None
    request = Request(tx, researcher, routes, chat=event.chat, command=command, words=words, tapped=tapped)
    request.resumed = isinstance(event, Typed) and bool(researcher.awaiting and event.text)
    upload = event.upload if isinstance(event, Typed) and event.private else None
    if event.private:
        await access.note_presence(request)
        await _end_wait(request, is_upload=upload is not None)
    if line is None and upload is None:
        return event.private and await preview.takes(request, event)
    # Commands read and change people through the database.
    await tx.store_people()
    await request.run(partial(uploads.receive, upload=upload) if upload else _run_command)
    tx.answer_tap(event, request.toast)
    return True


async def _run_command(request: Request) -> None:
    if request.command not in COMMANDS:
        raise refusal(request.command if request.command in _HINTS else "hint")
    if request.chat.group and request.command not in (*IN_GROUPS, "cancel"):
        raise refusal("private_only")
    await COMMANDS[request.command](request)


async def _end_wait(request: Request, *, is_upload: bool) -> None:
    """Only the very next message can be the reason for an exclusion, or say who will read the documents."""
    if awaited := request.researcher.awaiting.partition(" ")[0]:
        await request.set_awaiting(request.chat, "")
        if request.resumed or request.command == "cancel":
            return
        if awaited != "import":
            request.tell(request.chat, say("reason_dropped", command=awaited))
        elif request.command != "import" and not is_upload:
            request.tell(request.chat, say("import_dropped"))


async def _command_line(tx: Transaction, researcher: Researcher, event: Action) -> str | None:
    """None where the researcher is acting as a participant, as in a preview."""
    if isinstance(event, Tapped):
        return event.data.removeprefix(PREFIX) if event.data.startswith(PREFIX) else None
    if isinstance(event, Command) and event.name in COMMANDS:
        return f"{event.name} {event.argument}"
    if not event.private:
        return None
    if isinstance(event, Typed) and researcher.awaiting and event.text:
        return f"{researcher.awaiting} {event.text}"
    if isinstance(event, Command) and _is_invitation(event):
        return "help"
    if preview.is_under_way(await tx.person(event.chat)):
        return None
    if not isinstance(event, Command) or event.name not in commands.NAMES:
        # A model replies in JSON.
        return "pasted_reply" if isinstance(event, Typed) and "{" in event.text else "hint"
    if event.name == "stop":
        return "nothing_to_stop"
    return "help" if event.name == "start" and not event.argument else None


async def tap_counts(tx: Transaction, tap: Tapped) -> bool:
    """A chat has one time, as any new message moves all its buttons. A tap that counts resets it."""
    if not (least := _least_seconds(tx.world, tap.data.split()[1:2])):
        return True
    # New buttons can reach the phone before the channel has told the bot so.
    if await researchers.any_unsent(tx.db, tap.chat, CARD):
        return False
    shown = await researchers.shown_at(tx.db, tap.chat)
    if shown is not None and not tap.could_have_read(shown, least):
        return False
    await researchers.note_shown(tx.db, tap.chat, tap.at)
    return True


def _least_seconds(world: World, named: list[str]) -> float:
    """A study for scripts lifts the guard from its own buttons. Others lose it only if no study has it."""
    states = [world.studies[name] for name in named if name in world.studies] or world.studies.values()
    return min(DEFAULT_SECONDS, max((one.study.settings.min_answer_seconds for one in states), default=inf))


async def do_chores(tx: Transaction) -> None:
    await lifecycle.close_finished(Context(tx))
    await racing.order_due_looks(Context(tx))
    await digests.send_due(Context(tx))
    while tx.world.outside_ids.crowded:
        study, count = tx.world.outside_ids.crowded.popitem()
        Context(tx).tell_everyone(say("one_id", study=study, count=count))


async def remove_erased(tx: Transaction) -> None:
    while tx.erased:
        await deletions.remove_reader(Context(tx), tx.erased.pop())


def report_outage(tx: Transaction, seconds: float, sittings: int) -> None:
    is_open = any(state.phase is Phase.OPEN for state in tx.world.studies.values())
    if sittings or (is_open and seconds >= _QUIET_OUTAGE_SECONDS):
        Context(tx).tell_everyone(say("outage", duration=roughly(seconds), count=sittings))
