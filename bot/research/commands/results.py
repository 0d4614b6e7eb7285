"""/report, /export, /payments and /digest."""

from bot.conversation.cards import paragraphs
from bot.conversation.world import Phase
from bot.research import digests, schedule
from bot.research.request import Request, button
from bot.research.wording import say
from bot.store import agenda
from bot.store.agenda import Digest, Job, Task
from bot.store.researchers import Deed
from content.problems import Refusal

_DIGEST_CHOICES = {"now": "now", "daily": "daily 09:00", "weekly": "weekly mon 09:00", "off": "off"}


async def report(request: Request) -> None:
    run = request.study()
    task = Task.PILOT if run.pilot and run.phase in (Phase.DRAFT, Phase.PILOT) else Task.REPORT
    await order(request, Job(task, (request.chat,), run.name, say(f"{task}_heading", study=run.name)))


async def export(request: Request) -> None:
    await order(request, Job(Task.EXPORT, (request.chat,), request.study().name))


async def payments(request: Request) -> None:
    await order(request, Job(Task.PAYMENTS, (request.chat,), request.study().name))


async def order(request: Request, job: Job) -> None:
    await request.office.log(Deed(request.command, job.study))
    await request.office.order(job)
    if request.tapped:
        request.toast = say("working")
    else:
        request.reply(say("working"))


async def digest(request: Request) -> None:
    work, words = request.work, " ".join(request.words)
    stored = await agenda.digest_of(work.db, request.chat)
    own = await agenda.digest_of(work.db, request.researcher.account)
    # A group starts with no digests, in the time zone of the researcher who asks.
    current = stored or Digest(
        request.chat, request.researcher.number, own.schedule if own else "daily", None, 0
    )
    if words.lower() == "now":
        await request.office.log(Deed("digest", subject="now"))
        request.toast = say("working")
        if not await digests.send(request.office, [current], asked=True):
            raise Refusal(say("digest_idle"))
        return
    if words.lower() == "off":
        current = current._replace(next_at=None)
    elif words:
        chosen = schedule.parse(current.schedule)
        if words.lower() != "on":
            chosen = schedule.parse(words, chosen.zone)
        next_at = chosen.next_after(work.world.wall)
        current = Digest(request.chat, request.researcher.number, str(chosen), next_at, current.seen)
    told = say("digest_off")
    if current.next_at:
        date = schedule.parse(current.schedule).date_of(current.next_at)
        told = say("digest_set", schedule=current.schedule, date=date)
    if not words:
        options = [button(say(f"digest_do_{key}"), "digest", line) for key, line in _DIGEST_CHOICES.items()]
        raise request.ask(paragraphs(told, say("digest_how")), options)
    await agenda.save_digest(work.db, current)
    await request.office.log(Deed("digest", subject=current.schedule if current.next_at else "off"))
    request.reply(told)
