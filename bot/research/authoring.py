"""The jobs that make or change a study: checking an upload, importing, workbooks, gaps and drafts."""

import re
from collections.abc import Container
from functools import partial
from pathlib import Path

from analysis.verbs import Check, check
from bot.conversation.cards import paragraphs
from bot.conversation.events import UNADDRESSED, Upload
from bot.conversation.world import Phase, StudyState
from bot.research import uploads
from bot.research.jobs import Outcome, WorkOrder, file_message, saying
from bot.research.orders import DRAFT_WORDS, STARTER
from bot.research.wording import bullets, messages, refusal, say
from bot.store import studies
from bot.store.files import snapshot
from content.authoring import exchange
from content.authoring.draft_check import PAGE, check_page, without_drafts
from content.authoring.drafting import Drafting, with_writer
from content.authoring.gap_table import add_gaps
from content.examples import example_folders
from content.importers.documents import holds_documents, import_documents
from content.importers.options import ImportOptions
from content.loading import load_study, require_study
from content.model.study import Study, writer_name
from content.problems import Refusal
from content.revisions import differences
from content.tables.encodings import decode
from content.text.languages import language_code
from content.text.phrases import first_few
from content.writing.starter import starter_workbook, study_workbook

_MOST_FINDINGS = 15
_ALLOW_SLIPS = "allow-slips"
# Such as `cs 30 25`, and also `Czech from English, 30 readers, 25 minutes`.
_AUDIENCE = re.compile(
    r"(?P<language>\D+?)(?: from (?P<source>\D+?))?"
    r"(?: (?P<readers>[1-9]\d{0,5})(?: (?:readers|students|people|participants))?"
    r"(?: (?P<minutes>[1-9]\d{0,2}) ?(?:min|minutes)?)?)?\.?"
)


def take_upload(order: WorkOrder, upload: Upload, file: Path) -> Outcome:
    """A model's drafts, documents or a study."""
    if file.suffix in uploads.REPLY_SUFFIXES:
        return _draft_reply(order, upload.name, file.stem)
    if order.job.words:
        try:
            return _check(upload.name, *_imported(file, order.job.words))
        except Refusal as refused:
            question = paragraphs(say("import_failed", name=upload.name), str(refused))
    elif holds_documents(file):
        question = paragraphs(say("import_intro", name=upload.name), say("import_question"))
    elif file.suffix in (".zip", ".xlsx"):
        return _check(upload.name, file, [])
    else:
        raise refusal("upload_kind")
    return Outcome(messages(UNADDRESSED, question), partial(uploads.await_audience, upload=upload))


def _imported(file: Path, words: tuple[str, ...]) -> tuple[Path, list[str]]:
    """The new study's folder, and what to tell of it."""
    typed = " ".join(words).lower().replace(",", " ").split()
    answer = [word for word in typed if word.strip("-") != _ALLOW_SLIPS]
    if not (found := _AUDIENCE.fullmatch(" ".join(answer))):
        raise Refusal(paragraphs(say("import_unread"), say("import_question")))
    try:
        language, source = (language_code(code) if code else "" for code in found.group("language", "source"))
    except ValueError as error:
        raise Refusal(paragraphs(str(error), say("import_question"))) from None
    readers, minutes = (int(number) if number else None for number in found.group("readers", "minutes"))
    out = file.parent / "imported" / file.stem.replace(".", "-")
    options = ImportOptions(
        [str(file)], out, language, source, readers=readers, minutes=minutes, allow_slips=answer != typed
    )
    return out, import_documents(options).notes


def _check(name: str, file: Path, notes: list[str]) -> Outcome:
    checked = check(file)
    if checked.study is None and (early := load_study(file, unfinished=True)).study:
        checked = Check(early.study, early.problems)
    findings = bullets(checked.errors or checked.problems, _MOST_FINDINGS)
    if checked.study is None:
        told = paragraphs(say("check_failed", name=name), findings)
    else:
        verdict = paragraphs(say("check_warnings"), findings) if findings else say("check_clean")
        told = paragraphs(bullets([*notes, *checked.overview]), verdict)
    replies = messages(UNADDRESSED, told)
    if len(checked.problems) > min(_MOST_FINDINGS, len(checked.errors or checked.problems)):
        everything = "\n".join(f"{problem.level}: {problem}" for problem in checked.problems)
        replies.append(file_message("findings.txt", everything.encode("utf-8-sig"), say("check_file")))
    return Outcome(replies, partial(uploads.store, study=checked.study) if checked.study else None)


def new(order: WorkOrder, _: Path) -> Outcome:
    job = order.job
    if job.template == STARTER:
        content = starter_workbook(job.study)
    else:
        example = uploads.renamed(require_study(example_folders()[job.template]), job.study)
        content = study_workbook(example, say("example_credit"))
    return Outcome([file_message(f"{job.study}.xlsx", content, say("workbook_new"))])


def edit(order: WorkOrder, folder: Path) -> Outcome:
    content = as_workbook(_stored(order).study, folder).read_bytes()
    return Outcome([file_message(f"{order.job.study}.xlsx", content, say("workbook_edit"))])


def as_workbook(study: Study, folder: Path) -> Path:
    """It is read back as a check, since it cannot hold everything, such as a very long cell."""
    (file := folder / "study.xlsx").write_bytes(study_workbook(study))
    checked = load_study(file, unfinished=True)
    if lost := differences(study, checked.study) if checked.study else list(checked.errors):
        raise refusal("edit_unfit", study=study.name, differences=bullets(lost))
    return file


def gaps(order: WorkOrder, folder: Path) -> Outcome:
    state = _stored(order)
    added = add_gaps(file := as_workbook(state.study, folder))
    if not added.example:
        raise refusal("gaps_there", study=state.name)
    made = require_study(file)
    said = say("gaps_made", study=made.name, example=added.example)
    return _revised(state, made.replaced(record=state.study.record | made.record), said, {})


def draft(order: WorkOrder, _: Path) -> Outcome:
    """Requests go out as files, and replies come back."""
    state, typed = _stored(order), order.job.words
    words = [word.lower() for word in typed]
    if words[:1] == ["drop"] and typed[1:]:
        run = Drafting(without_drafts(state.study, typed[1:]))
        return _step(state, run, say("drafts_dropped"), with_page=False)
    if words[:1] == ["model"] and typed[1:]:
        run = Drafting(with_writer(state.study, name := writer_name(" ".join(typed[1:]))))
        return _step(state, run, say("writer_named", name=name), with_page=False)
    if any(word not in DRAFT_WORDS[2:] and not word.isdecimal() for word in words):
        raise refusal("draft_how", study=state.name)
    per_text = next((int(word[:9]) for word in words if word.isdecimal()), None)
    source_only = True if "source-only" in words else False if "contrast" in words else None
    run = Drafting(state.study, per_text, source_only)
    run.read_replies()
    return _step(state, run, again="again" in words)


def _draft_reply(order: WorkOrder, name: str, stem: str) -> Outcome:
    """A reply does not name its study, so it goes to the newest draft that it adds to, or is not kept."""
    text, notes = decode(order.upload, name).text, []
    with snapshot(order.database) as db:
        drafts = [state for state in studies.stored(db) if state.phase is Phase.DRAFT]
    for state in drafts:
        record = state.study.record
        if not any(path.startswith(f"{exchange.FOLDER}/") for path in record):
            continue
        if text in record.values():
            raise refusal("reply_known", name=name, study=state.name)
        paths = (f"{exchange.FOLDER}/{stem}{'+' * times}.txt" for times in range(len(record) + 1))
        free = next(path for path in paths if path not in record)
        run = Drafting(state.study.replaced(record=record | {free: text}))
        run.read_replies()
        if run.new_searches:
            return _step(state, run, known=record)
        notes.append(run.notes[-1])
    raise Refusal(notes[0] if notes else say("reply_unasked"))


def _step(
    state: StudyState,
    run: Drafting,
    said: str = "",
    *,
    again: bool = False,
    known: Container[str] = (),
    with_page: bool = True,
) -> Outcome:
    """The requests that are `known` were sent before."""
    requests = [exchange.file_name("request", number) for number in run.write_requests(again=again)]
    study = run.study
    names = [request.removeprefix(f"{exchange.FOLDER}/") for request in requests]
    files = {
        name: study.record[path] for name, path in zip(names, requests, strict=True) if path not in known
    }
    if requests:
        advice = say("draft_requests", requests=first_few(names, most=10))
    elif study.is_unfinished:
        advice = say("draft_nothing_asked")
    else:
        unnamed = any(not search.writer for search in study.searches)
        advice = paragraphs(
            say("draft_done") if with_page else "", say("draft_unnamed", study=study.name) if unnamed else ""
        )
        files = {PAGE: check_page(study, f"/draft {study.name} drop")} if with_page else {}
    return _revised(state, study, paragraphs(said, run.summary, advice), files)


def _stored(order: WorkOrder) -> StudyState:
    with snapshot(order.database) as db:
        return studies.chosen_study(db, order.job.study, order.database)


def _revised(state: StudyState, study: Study, said: str, files: dict[str, str]) -> Outcome:
    attached = (file_message(name, text.encode(errors="replace")) for name, text in files.items())
    told = saying(said, *attached).messages
    return Outcome([], partial(uploads.put_in_place, study=study, version=state.edition.version, told=told))
