"""The way in to the researchers' side. Every command, button and upload is checked here, and only here."""

from collections.abc import Awaitable, Callable

from bot.conversation import rules
from bot.conversation.records import Step
from bot.engine import Work
from bot.events import Action, Blocked, Command, Event, Moved, Tapped, Typed
from bot.outgoing import Message, Toast
from bot.research import access
from bot.research.commands import colleagues, exclusions, fieldwork, preview, results, uploads, workbooks
from bot.research.office import Office
from bot.research.request import PREFIX, Asked, Request
from bot.research.wording import say
from bot.store import agenda
from bot.store.researchers import Researcher
from content.problems import Refusal

COMMANDS: dict[str, Callable[[Request], Awaitable[None]]] = {
    "studies": fieldwork.studies,
    "new": workbooks.new,
    "edit": workbooks.edit,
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
    if event.private:
        await access.note_presence(office, researcher)
    upload = event.upload if isinstance(event, Typed) and event.private else None
    if line is None and upload is None:
        return False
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
        elif not request.allows(command):
            raise Refusal(say("private_only"))
        else:
            await COMMANDS[command](request)
    except Refusal as refusal:
        # Not in place of the tapped message, where a double tap would wipe out what the first one did.
        office.tell(event.chat, str(refusal))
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
    if isinstance(event, Typed) and researcher.awaiting and event.text:
        return f"{researcher.awaiting} {event.text}"
    if isinstance(event, Command) and _is_invitation(event):
        return "help"
    card = (await office.work.person(event.chat)).card
    if card is not None and card.prompt.step is not Step.END:
        return None
    if not isinstance(event, Command) or event.name not in rules.COMMANDS:
        return "hint"
    if event.name == "stop":
        return "digest off"
    return "help" if event.name == "start" and not event.argument else None
