"""/help, /invite and /researchers."""

from bot.conversation.cards import paragraphs
from bot.outgoing import one_a_row
from bot.research import access
from bot.research.request import Request, button
from bot.research.wording import say
from bot.store.researchers import Researcher
from content.problems import Refusal

_LONGEST_LABEL = 40


async def help_(request: Request) -> None:
    if request.chat == request.researcher.account:
        access.show_menu(request.office, request.chat)
    access.greet(request.office, request.chat)


async def cancel(request: Request) -> None:
    request.reply(say("cancelled"))


async def invite(request: Request) -> None:
    link = await access.invitation(request.office, " ".join(request.words)[:_LONGEST_LABEL])
    request.reply(say("invitation", hours=access.INVITATION_HOURS, link=link))


async def researchers(request: Request) -> None:
    everyone = list(request.office.everyone.values())
    if request.words and request.tapped:
        named = [one for one in everyone if one.invited and [str(one.number)] == request.words]
        if not named:
            raise Refusal(say("outdated"))
        await _remove(request, named[0])
        return
    lines = "\n".join(_line(one, request.researcher) for one in everyone)
    buttons = [
        button(say("remove", name=access.name_of(one)), request.command, one.number)
        for one in everyone
        if one.invited
    ]
    request.reply(
        paragraphs(lines, say("researchers_note")), say("researchers_heading"), one_a_row(*buttons[:90])
    )


def _line(researcher: Researcher, reader: Researcher) -> str:
    notes = [say("researcher_you")] * (researcher.number == reader.number)
    notes += [say("researcher_listed")] * (not researcher.invited)
    return " · ".join([f"• {access.name_of(researcher)}", *notes])


async def _remove(request: Request, researcher: Researcher) -> None:
    if len(request.office.everyone) == 1:
        raise Refusal(say("remove_last"))
    name = access.name_of(researcher)
    request.confirm(say("remove_question", name=name), say("remove_yes"), researcher.number)
    await access.revoke(request.office, researcher)
    request.office.tell(researcher.account, say("access_ended"))
    request.reply(say("removed", name=name))
