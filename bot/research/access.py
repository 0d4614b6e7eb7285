"""Who is a researcher, by the server's list or by an invitation: /help, /invite and /researchers."""

import secrets
from collections.abc import Collection
from dataclasses import replace

from bot.conversation.cards import paragraphs
from bot.conversation.events import Address
from bot.conversation.outgoing import Menu, Message
from bot.research.context import IN_GROUPS, Context, Request
from bot.research.digests import start_daily
from bot.research.preview import preview_buttons
from bot.research.wording import button, refusal, say
from bot.store import researchers
from bot.store.researchers import AuditEntry, Researcher

# No study's name starts with this, so a link is never taken for the other kind.
INVITATION = "_"
_INVITATION_HOURS = 24
# The command of the button that takes an invitation.
ACCEPT = "accept"
MENU = [key.removeprefix("command_") for key in say.messages if key.startswith("command_")]
_LONGEST_LABEL = 40


def name_of(researcher: Researcher) -> str:
    name = say("researcher_name", number=researcher.number)
    return f"{name} ({researcher.label})" if researcher.label else name


def _show_menu(context: Context, address: Address) -> None:
    context.tx.send(Menu(address, tuple((name, say(f"command_{name}")) for name in MENU)))


async def help_(request: Request) -> None:
    group = request.chat.group
    offered = [name for name in MENU if not group or name in IN_GROUPS]
    commands = "\n".join(f"/{name} – {say(f'command_{name}')}" for name in offered)
    recruiting = [state for state in request.tx.world.studies.values() if state.recruiting and not group]
    text = say("help_in_group" if group else "help", commands=commands)
    request.reply(text, say("help_heading"), preview_buttons(recruiting))


async def note_presence(request: Request) -> None:
    """They did something in their private chat."""
    if not request.researcher.has_written:
        # A channel may refuse a menu for someone who has never opened the bot.
        _show_menu(request, request.chat)
        await request.save_researcher(replace(request.researcher, has_written=True))


async def apply_list(context: Context, listed: Collection[Address], *, web: bool = False) -> list[str]:
    """Match access to MATURA_RESEARCHERS. Returns what to print, with a link if one may be needed."""
    for researcher in list(context.everyone.values()):
        if not researcher.invited and researcher.address not in listed:
            await _revoke(context, researcher)
    for address in listed:
        await _admit(context, address, "", invited=False)
    for address in context.everyone:
        _show_menu(context, address)
    await researchers.drop_invitations(context.tx.db, only_printed=True)
    suspended = (await researchers.load(context.tx.db, suspended=True)).values()
    lines = [say("restored", names=", ".join(map(name_of, suspended)))] if suspended else []
    # On the web access is a cookie, and whoever loses theirs needs a way back in.
    if web or not context.everyone:
        lines.append(await _invitation(context, "web_link" if web else "first_link"))
    return lines


async def invite(request: Request) -> None:
    request.reply(await _invitation(request, "invitation", " ".join(request.words)[:_LONGEST_LABEL]))


async def _invitation(context: Context, wording: str, label: str = "") -> str:
    secret = INVITATION + secrets.token_hex(16)
    expires_at = context.tx.world.wall + _INVITATION_HOURS * 3600
    await researchers.add_invitation(context.tx.db, secret, label, context.researcher, expires_at)
    await context.log("invite", subject=label)
    return say(wording, hours=_INVITATION_HOURS, link=context.link(secret))


async def follow_link(context: Context, address: Address, secret: str) -> None:
    """A mail scanner opens web links too, so there it takes a tap. In Telegram, Start was that tap."""
    tx = context.tx
    if address.channel == "web" and await researchers.has_invitation(tx.db, secret, tx.world.wall):
        take = ((button(say("invitation_take"), ACCEPT, secret),),)
        tx.send(Message(address, say("invitation_offer"), say("help_heading"), take))
    else:
        await accept(context, address, secret)


async def accept(context: Context, address: Address, secret: str, tapped: int | None = None) -> None:
    label = await researchers.take_invitation(context.tx.db, secret, context.tx.world.wall)
    if label is None:
        context.tx.send(Message(address, say("invitation_dead"), edits=tapped, optional=True))
        return
    others = list(context.everyone)
    request = Request(context.tx, await _admit(context, address, label), chat=address)
    await request.log("join")
    for other in others:
        context.tell(other, say("researcher_joined", name=name_of(request.researcher)))
    await note_presence(request)
    await help_(request)


async def researchers_(request: Request) -> None:
    db, everyone = request.tx.db, list(request.everyone.values())
    suspended = list((await researchers.load(db, suspended=True)).values())
    # What each button does, and to whom.
    choices = [("give_back", one) for one in suspended]
    choices += [("remove", one) for one in everyone + suspended if one.invited]
    if request.tapped and request.words == ["withdraw"]:
        await researchers.drop_invitations(db)
        await request.log("withdraw invitations")
        request.reply(say("withdrawn"))
        return
    if request.tapped and request.words:
        for action, one in choices:
            if request.words == [action, str(one.number)]:
                await (_remove if action == "remove" else _give_back)(request, one)
                return
        raise refusal("outdated")
    options = [button(say(key, name=name_of(one)), request.command, key, one.number) for key, one in choices]
    if unused := await researchers.unused_invitations(db, request.tx.world.wall):
        options.append(button(say("withdraw", count=unused), request.command, "withdraw"))
    lines = "\n".join(_line(request, one) for one in everyone + suspended)
    raise request.ask(paragraphs(lines, say("researchers_note")), options, heading=say("researchers_heading"))


def _line(request: Request, researcher: Researcher) -> str:
    notes = [say("researcher_you")] if researcher.number == request.researcher.number else []
    if researcher.address not in request.everyone:
        notes.append(say("researcher_suspended"))
    if not researcher.invited:
        notes.append(say("researcher_listed"))
    return " · ".join([f"• {name_of(researcher)}", *notes])


async def _give_back(request: Request, suspended: Researcher) -> None:
    await _admit(request, suspended.address, suspended.label)
    await request.log("give access back", subject=name_of(suspended))
    _show_menu(request, suspended.address)
    request.tell(suspended.address, say("access_back"))
    request.reply(say("given_back", name=name_of(suspended)))


async def _remove(request: Request, researcher: Researcher) -> None:
    if list(request.everyone) == [researcher.address]:
        raise refusal("remove_last")
    name = name_of(researcher)
    question = say("remove_question", name=name)
    await request.confirm(AuditEntry("remove", subject=name), question, "remove", researcher.number)
    await _revoke(request, researcher)
    if researcher.address != request.chat:
        request.tell(researcher.address, say("access_ended"))
    request.reply(say("removed", name=name))


async def _revoke(context: Context, researcher: Researcher) -> None:
    await researchers.remove(context.tx.db, researcher)
    context.everyone.pop(researcher.address, None)
    await context.log("remove", subject=name_of(researcher))
    context.tx.send(Menu(researcher.address, ()))


async def _admit(context: Context, address: Address, label: str, *, invited: bool = True) -> Researcher:
    await researchers.add(context.tx.db, address, label, invited=invited)
    context.tx.engine.researchers = await researchers.load(context.tx.db)
    context.tx.rewritten_chats.add(address)
    await start_daily(context, context.everyone[address])
    return context.everyone[address]
