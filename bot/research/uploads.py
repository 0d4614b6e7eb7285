"""A file sent to the chat, and the study that comes of it: stored as a draft, or offered as an update."""

from dataclasses import replace
from pathlib import PurePath
from urllib.parse import quote, unquote

from bot.conversation.cards import paragraphs
from bot.conversation.events import Upload
from bot.conversation.outgoing import NOBODY, Message
from bot.conversation.world import Edition, Phase, StudyState
from bot.research import access, lifecycle, revising
from bot.research.context import Request
from bot.research.status import next_steps
from bot.research.wording import bullets, names, phase_of, refusal, say
from bot.store import studies
from bot.store.researchers import AuditEntry, sender_of
from bot.store.tasks import Job, JobKind
from content.model.study import Study

REPLY_SUFFIXES = (".txt", ".md", ".json", ".jsonl")
_LARGEST_DOWNLOAD = 20 * 2**20
_KEEP_BOTH = "both"


async def receive(request: Request, upload: Upload, words: tuple[str, ...] = ()) -> None:
    """`words` say who will read it, if it holds documents."""
    if PurePath(upload.name).suffix.lower() not in (".zip", ".xlsx", ".csv", ".tsv", *REPLY_SUFFIXES):
        raise refusal("upload_kind")
    if upload.size > _LARGEST_DOWNLOAD:
        raise refusal("upload_size")
    await request.log("upload", subject=upload.name)
    await request.order(Job(JobKind.CHECK, (request.chat,), upload=upload, words=words))
    request.reply(say("checking", name=upload.name))


async def await_audience(request: Request, upload: Upload) -> None:
    """The researcher's next message goes to `import_`."""
    file = quote(f"{upload.size} {upload.file_id} {upload.name}", errors="replace")
    await request.set_awaiting(request.chat, f"import {file}")


async def import_(request: Request) -> None:
    command, _, file = request.researcher.awaiting.partition(" ")
    if command != request.command:
        raise refusal("upload_kind")
    size, file_id, name = unquote(file).split(" ", 2)
    await receive(
        request, Upload(file_id, name, int(size)), tuple(one for one in request.words if one != file)
    )


async def store(request: Request, study: Study) -> None:
    """Take a study that has passed its check."""
    if not (state := request.tx.world.studies.get(study.name)):
        _tell_stored(request, await lifecycle.add(request, study))
        return
    # A workbook cannot hold the record, so it must not take that away.
    study = study.replaced(record=state.study.record | study.record)
    if not await revising.allowed_changes(request, state, study):
        raise refusal("unchanged", study=state.name)
    edition = await studies.add_edition(request.tx.db, study)
    await _confirm_update(replace(request, command="update"), state, edition)


async def put_in_place(request: Request, study: Study, version: int, told: list[Message]) -> None:
    """Take what a job made of this version of a draft. What the job has to say is sent only then."""
    state = request.tx.world.studies.get(study.name)
    if state is None or state.phase is not Phase.DRAFT or state.edition.version != version:
        raise refusal("changed_meanwhile", study=study.name)
    if study != state.study:
        await revising.revise(request, state, await studies.add_edition(request.tx.db, study))
    for message in told:
        request.send(replace(message, chat=request.chat, holds=NOBODY))
    if not study.is_unfinished:
        _tell_stored(request, request.tx.world.studies[study.name])


def _tell_stored(request: Request, state: StudyState) -> None:
    study = state.study
    key = "unfinished_stored" if study.is_unfinished else "draft_stored"
    told = say(key, study=study.name, texts=len(study.texts), systems=names(study.systems))
    request.reply(told, buttons=next_steps(state))


def _version_word(edition: Edition) -> str:
    """With part of the digest, because the numbers start again after a draft is deleted."""
    return f"{edition.version}.{edition.study.digest[:6]}"


async def _confirm_update(request: Request, state: StudyState, edition: Edition) -> None:
    study, words = edition.study, (state.name, _version_word(edition))
    found = await revising.allowed_changes(request, state, study)
    is_draft = state.phase is Phase.DRAFT
    key = "update_draft" if is_draft else "update_question"
    question = say(key, study=state.name, phase=phase_of(state), differences=bullets(found))
    sender = await sender_of(request.tx.db, state.name, state.study.digest)
    for one in request.everyone.values():
        if is_draft and one.number == sender != request.researcher.number:
            question = paragraphs(question, say("update_theirs", name=access.name_of(one)))
    effects = await revising.consequences(request, state, study, found)
    both = [request.yes_button(say("update_keep_both"), *words, _KEEP_BOTH)] if is_draft else []
    deed = AuditEntry("update", state.name, study.digest)
    await request.confirm(deed, paragraphs(question, effects), *words, also=both)


async def update(request: Request) -> None:
    """The buttons that answer an upload of a new version."""
    if not request.agreement:
        raise refusal("upload_kind")
    state = request.study()
    # An older question listed the changes as they were before the latest upload.
    edition = await studies.newest_edition(request.tx.db, state.name)
    if edition.version == state.edition.version or request.words[:1] != [_version_word(edition)]:
        raise refusal("outdated")
    if _KEEP_BOTH in request.words:
        await studies.drop_edition(request.tx.db, edition)
        name = lifecycle.free_name(state.name, request.tx.world.studies)
        # Logged as the action that was asked about, so that the question's Cancel button knows of it.
        await request.log("update", state.name, edition.study.digest, say("kept_both", study=name))
        _tell_stored(request, await lifecycle.add(request, renamed(edition.study, name)))
        return
    await _confirm_update(request, state, edition)
    told = await revising.revise(request, state, edition)
    state = request.tx.world.studies[state.name]
    request.reply(told, buttons=next_steps(state) if state.phase is Phase.DRAFT else ())


def renamed(study: Study, name: str) -> Study:
    return study.model_copy(update={"settings": study.settings.model_copy(update={"name": name})})
