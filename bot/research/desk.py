"""The way in to the researchers' side. Every command, button and upload is checked here, and only here."""

from collections.abc import Awaitable, Callable

from bot.conversation.records import Step
from bot.engine import Work
from bot.events import Action, Blocked, Command, Event, Moved, Tapped, Typed
from bot.outgoing import Message, Toast
from bot.research import access
from bot.research.commands import colleagues, exclusions, fieldwork, preview, results, uploads
from bot.research.office import Office
from bot.research.request import PREFIX, Asked, Request
from bot.research.wording import say
from bot.store import agenda, researchers
from bot.store.researchers import Researcher
from content.problems import Refusal

COMMANDS: dict[str, Callable[[Request], Awaitable[None]]] = {
    "studies": fieldwork.studies,
    "status": fieldwork.status,
    "link": fieldwork.link,
    "pilot": fieldwork.pilot,
    "open": fieldwork.open_,
    "pause": fieldwork.pause,
    "close": fieldwork.close,
    "unlink": fieldwork.unlink,
    "preview": preview.preview,
    "report": results.report,
    "export": results.export,
    "payments": results.payments,
    "digest": results.digest,
    "exclude": exclusions.exclude_or_include,
    "include": exclusions.exclude_or_include,
    "update": uploads.update,
    "invite": colleagues.invite,
    "researchers": colleagues.researchers,
    "help": colleagues.help_,
    "cancel": colleagues.cancel,
}
# A group may hold anyone, so it gets no personal data, no access and no study to read.
_IN_GROUPS = {
    "studies",
    "status",
    "link",
    "pilot",
    "open",
    "pause",
    "close",
    "report",
    "digest",
    "help",
    "cancel",
}


async def takes(work: Work, event: Event) -> bool:
    """Handle the event, unless it belongs to a participant's conversation."""
    if isinstance(event, Moved):
        await agenda.move_digest(work.db, event.chat, event.to)
        return True
    if isinstance(event, Blocked) and event.chat < 0:
        await agenda.drop_digest(work.db, event.chat)
        return True
    if not isinstance(event, Action):
        return False
    researcher = work.engine.researchers.get(event.account.id)
    if researcher and await _from_researcher(Office(work, researcher), researcher, event):
        return True
    if event.private and isinstance(event, Command) and _is_invitation(event):
        if not await access.accept(Office(work), event.chat, event.argument):
            work.send(Message(event.chat, say("invitation_dead"), optional=True))
        return True
    if not event.private and isinstance(event, Tapped):
        work.toasts.append(Toast(event.chat, event.query))
    return not event.private


def _is_invitation(command: Command) -> bool:
    return command.name == "start" and command.argument.startswith(access.INVITATION)


async def _from_researcher(office: Office, researcher: Researcher, event: Action) -> bool:
    work = office.work
    line = await _command_line(office, researcher, event)
    upload = event.upload if isinstance(event, Typed) and event.private else None
    if line is None and upload is None:
        return False
    if researcher.awaiting and event.private:
        await researchers.set_awaiting(work.db, researcher, "")
        await office.reread_researchers()
    # Commands read and change people through the database.
    await work.store_people()
    command, *words = (line or "").split() or ["cancel"]
    tapped = event.message_id if isinstance(event, Tapped) else None
    request = Request(office, researcher, event.chat, command, words, tapped)
    try:
        if upload:
            await uploads.receive(office, event.chat, upload)
        elif command not in COMMANDS:
            raise Refusal(say("hint"))
        elif not event.private and command not in _IN_GROUPS:
            raise Refusal(say("private_only"))
        else:
            await COMMANDS[command](request)
    except Refusal as refusal:
        request.reply(str(refusal))
    except Asked:
        pass
    if isinstance(event, Tapped):
        work.toasts.append(Toast(event.chat, event.query, request.toast))
    return True


async def _command_line(office: Office, researcher: Researcher, event: Action) -> str | None:
    """None where the researcher is acting as a participant, as in a preview."""
    if isinstance(event, Tapped):
        return event.data.removeprefix(PREFIX) if event.data.startswith(PREFIX) else None
    if isinstance(event, Command) and event.name in COMMANDS:
        return f"{event.name} {event.argument}"
    if not event.private:
        return None
    card = (await office.work.person(event.chat)).card
    taking_part = card is not None and card.prompt.step is not Step.END
    if isinstance(event, Typed):
        if researcher.awaiting and event.text:
            return f"{researcher.awaiting} {event.text}"
        return None if taking_part else "hint"
    if not isinstance(event, Command):
        return None
    if event.name == "stop" and not taking_part:
        await results.digest(Request(office, researcher, event.chat, "digest", ["off"]))
    greeting = event.name == "start" and not event.argument and not taking_part
    return "help" if greeting or _is_invitation(event) else None
