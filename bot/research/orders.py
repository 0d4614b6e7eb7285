"""The commands that only order a job: /new, /edit, /draft, /gaps, /report, /export and /payments."""

from bot.conversation.world import Phase, StudyState
from bot.research.context import Request
from bot.research.lifecycle import free_name
from bot.research.wording import button, say
from bot.store import disclosures, researchers
from bot.store.researchers import AuditEntry
from bot.store.tasks import Job, JobKind

STARTER = "study"
TEMPLATES = (STARTER, "contrast", "steps", "es-en", "gaps")
DRAFT_WORDS = ("drop", "model", "again", "source-only", "contrast")


async def new(request: Request) -> None:
    template = " ".join(request.words).lower()
    if template not in TEMPLATES:
        lines = [f"• {name}: {say(f'template_{name}')}" for name in TEMPLATES]
        options = [button(name, request.command, name) for name in TEMPLATES]
        raise request.ask("\n\n".join(lines), options, heading=say("new_heading"))
    # Under the name of a stored study or a colleague's workbook, it would come back as a version of that.
    theirs = await researchers.names_given_to_others(request.tx.db, request.researcher)
    name = free_name(f"my-{template}", theirs | set(request.tx.world.studies))
    await order(request, Job(JobKind.NEW, (request.chat,), name, template=template))


async def edit(request: Request) -> None:
    await order(request, Job(JobKind.EDIT, (request.chat,), request.study().name))


async def draft(request: Request) -> None:
    state = request.study(
        Phase.DRAFT, takes_more=lambda word: word.lower() in DRAFT_WORDS or word.isdecimal()
    )
    await order(request, Job(JobKind.DRAFT, (request.chat,), state.name, words=tuple(request.words)))


async def gaps(request: Request) -> None:
    await order(request, Job(JobKind.GAPS, (request.chat,), request.study(Phase.DRAFT).name))


async def report(request: Request) -> None:
    state = request.study()
    task = JobKind.PILOT if state.pilot and state.phase in (Phase.DRAFT, Phase.PILOT) else JobKind.REPORT
    await confirm_first_look(request, state)
    await order(request, Job(task, (request.chat,), state.name, say(f"{task}_heading", study=state.name)))


async def export(request: Request) -> None:
    await confirm_first_look(request, state := request.study())
    await order(request, Job(JobKind.EXPORT, (request.chat,), state.name))


async def payments(request: Request) -> None:
    await order(request, Job(JobKind.PAYMENTS, (request.chat,), request.study().name))


async def confirm_first_look(request: Request, state: StudyState) -> None:
    if await disclosures.is_at_stake(request.tx.db, state.name):
        # A button has little room. Words that do not fit can be sent again, and are not asked about twice.
        words = (
            request.words if request.yes_button("", state.name, *request.words).fits else request.words[:1]
        )
        deed = AuditEntry("first_look", state.name)
        await request.confirm(deed, say("first_look", study=state.name), state.name, *words)
        await request.log(*deed)
        await disclosures.record(request.tx.db, state.name, request.command)


async def order(request: Request, job: Job) -> None:
    await request.log(request.command, job.study)
    await request.order(job)
    if request.tapped:
        request.toast = say("working")
    else:
        request.reply(say("working"))
