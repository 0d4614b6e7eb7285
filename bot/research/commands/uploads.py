"""A study sent as a file: checked, then stored as a draft or offered as an update."""

from pathlib import PurePath

from bot.conversation.cards import paragraphs
from bot.conversation.world import Phase
from bot.events import Upload
from bot.research import lifecycle
from bot.research.commands.fieldwork import next_steps
from bot.research.office import Office
from bot.research.request import Request, confirmation, phase_of
from bot.research.wording import bullets, say
from bot.store import studies
from bot.store.agenda import Job, Task
from bot.store.researchers import Deed
from content.problems import Refusal
from content.revisions import Kind
from content.study import Study

_LARGEST_DOWNLOAD = 20 * 2**20


async def receive(office: Office, chat: int, upload: Upload) -> None:
    if PurePath(upload.name).suffix.lower() not in (".zip", ".xlsx"):
        raise Refusal(say("upload_kind"))
    if upload.size > _LARGEST_DOWNLOAD:
        raise Refusal(say("upload_size"))
    await office.log(Deed("upload", subject=upload.name))
    await office.order(Job(Task.CHECK, (chat,), upload=upload))
    office.tell(chat, say("checking", name=upload.name))


async def store(office: Office, chat: int, study: Study) -> None:
    """Take a study that has passed its check."""
    db, run = office.work.db, office.work.world.runs.get(study.name)
    if run is None:
        run = await lifecycle.add(office, study)
        office.tell(chat, say("draft_stored", study=run.name), buttons=next_steps(run))
        return
    found = await lifecycle.allowed_changes(office, run, study)
    if not found:
        raise Refusal(say("unchanged", study=run.name))
    edition = await studies.add_edition(db, study)
    if run.phase is Phase.DRAFT:
        office.tell(chat, await lifecycle.revise(office, run, edition), buttons=next_steps(run))
        return
    replans = any(one.kind is Kind.PLAN for one in found) and await studies.has_sittings(db, run.name)
    question = say("update_question", study=run.name, phase=phase_of(run), differences=bullets(found))
    buttons = confirmation(say("update_yes"), "update", run.name, edition.version)
    office.tell(chat, paragraphs(question, say("update_replans") * replans), buttons=buttons)


async def update(request: Request) -> None:
    """The button that confirms an update."""
    if not request.confirmed:
        raise Refusal(say("upload_kind"))
    run = request.study()
    edition = await studies.newest_edition(request.work.db, run.name)
    if request.words != [str(edition.version)] or edition.version == run.edition.version:
        raise Refusal(say("outdated"))
    request.reply(await lifecycle.revise(request.office, run, edition))
