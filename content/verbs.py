"""Draft the questions of a study on disk: for the command line and notebooks alike."""

import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock, Timeout

from content.authoring.adding import add_rows, write_record
from content.authoring.draft_check import PAGE, check_page, without_drafts
from content.authoring.drafting import Drafting, with_writer
from content.authoring.exchange import FOLDER, file_name, next_steps, request_text
from content.authoring.model_client import BadReply, ModelClient, excerpt, has_server
from content.loading import read_unfinished
from content.model.study import Study, writer_name
from content.problems import Refusal
from content.questions.multiple_choice import MODEL_TAG
from content.reading import specs
from content.reading.assembly import ParsedStudy
from content.reading.inputs import record_home, study_path
from content.text.phrases import counted, first_few, quoted_for_shell
from content.writing.starter import question_row, search_row

_ROUNDS = 2
_FAILURES_BEFORE_STOPPING = 3
_WAIT_SECONDS = 10


@dataclass(frozen=True, repr=False)
class Drafted:
    """`requests` are the files that await a reply, and `waiting` the texts. `page` is for the blind check."""

    added: int
    waiting: tuple[str, ...]
    requests: tuple[Path, ...]
    page: Path | None
    text: str

    def __repr__(self) -> str:
        return self.text


def draft(
    study: Path | str,
    *,
    per_text: int | None = None,
    source_only: bool | None = None,
    model: str = "",
    again: bool = False,
    drop: Iterable[str] | str = (),
    tell: Callable[[str], None] = print,
) -> Drafted:
    """Read any new replies, then ask for what is missing: from MATURA_MODEL_URL, or else by request files.

    `tell` is given a line of progress for each reply of a server.
    """
    path, model = study_path(Path(study)), writer_name(model)
    with _only_run(path):
        parsed = read_unfinished(path)
        before = parsed.study
        if names := [drop] if isinstance(drop, str) else list(drop):
            run = Drafting(_save_edits(path, parsed, without_drafts(before, names)))
            run.notes.append("The drafts were dropped.")
            return _result(path, run, [])
        run = Drafting(before, per_text, source_only)
        run.read_replies(model)
        numbers = []
        if model and not run.new_searches and not again and any(not one.writer for one in before.searches):
            run = Drafting(_save_edits(path, parsed, with_writer(before, model)), per_text, source_only)
            run.notes.append(f"The drafts that had no writer now have {model}.")
        try:
            if not has_server(os.environ):
                numbers = run.write_requests(again=again)
            else:
                with closing(ModelClient(os.environ, tell, model)) as client:
                    _ask_server(run, client, path, tell, again=again)
        finally:
            _save(path, before, run)
        return _result(path, run, numbers)


@contextmanager
def _only_run(path: Path) -> Iterator[None]:
    lock = FileLock((path if path.is_dir() else path.parent) / ".matura-draft.lock", timeout=_WAIT_SECONDS)
    try:
        with lock:
            yield
    except Timeout:
        raise Refusal(
            "Another `matura draft` is working on this study. Wait for it to end, or stop it."
        ) from None


def _ask_server(
    run: Drafting, client: ModelClient, path: Path, tell: Callable[[str], None], *, again: bool
) -> None:
    """Each reply is on disk at once, so a run that is killed loses none."""
    for attempt in range(_ROUNDS):
        asks = run.waiting(again=again and not attempt)
        if asks:
            tell(f"Asking {client.name} at {client.host} about {counted(len(asks), 'text')}.")
        replies = client.ask_all([request_text([ask]) for ask in asks])
        for done, (position, reply) in enumerate(replies, 1):
            ask, before = asks[position], len(run.new_questions)
            if isinstance(reply, BadReply):
                outcome = str(reply)
            elif files := run.add_exchange(ask, reply, client.name):
                write_record(path, files)
                outcome = counted(len(run.new_questions) - before, "question")
            else:
                outcome = f"the reply is not in the form that was asked for ({excerpt(reply)})"
            tell(f"[{done}/{len(asks)}] {ask.text}: {outcome}")
            if done == min(_FAILURES_BEFORE_STOPPING, len(asks)) and not run.study.searches:
                raise Refusal(
                    "No reply of the model could be used. Check MATURA_MODEL, or try a stronger model."
                )


def _save(path: Path, before: Study, run: Drafting) -> None:
    """The searches follow the questions, since they mark a reply as read."""
    follows_setting = {row.language for row in before.translations} == {before.settings.language}
    language = {"language": ""} if follows_setting else {}
    if run.new_questions:
        add_rows(path, specs.QUESTIONS, [question_row(one) | language for one in run.new_questions])
    if run.new_searches:
        add_rows(path, specs.SEARCHES, [search_row(one) | language for one in run.new_searches])
    write_record(path, dict(sorted(run.study.record.items() - before.record.items())))


def _save_edits(path: Path, parsed: ParsedStudy, edited: Study) -> Study:
    """Makes the tables follow a study that has fewer drafts, or names more writers, and reads them again."""
    before, where = parsed.study, parsed.reader.locations
    kept = {(one.text, one.language, one.id): one for one in edited.questions}
    questions = [(old, kept.get((old.text, old.language, old.id))) for old in before.questions]
    searches = zip(before.searches, edited.searches, strict=True)
    for spec, pairs in ((specs.QUESTIONS, questions), (specs.SEARCHES, searches)):
        if edits := {where[old]: {"writer": new.writer} if new else None for old, new in pairs if old != new}:
            add_rows(path, spec, [], edits)
    return read_unfinished(path).study


def _result(path: Path, run: Drafting, numbers: list[int]) -> Drafted:
    study, typed, home = run.study, quoted_for_shell(path), record_home(path)
    requests = {home / file_name("request", n): home / file_name("reply", n) for n in numbers}
    waiting = tuple(ask.text for ask in run.waiting())
    lines = [run.summary]
    page = None
    if any(MODEL_TAG in question.tags for question in study.questions):
        page = home / FOLDER / PAGE
        write_record(path, {f"{FOLDER}/{PAGE}": check_page(study, f"matura draft {typed} --drop")})
    if requests:
        lines += ["", *next_steps(requests, f"matura draft {typed}")]
    elif waiting:
        lines += ["", f"Next: {first_few(waiting)} still lack drafts, so run: matura draft {typed}"]
    else:
        if any(not search.writer for search in study.searches):
            lines.append(f'For the report to name the writer, run: matura draft {typed} --model "NAME"')
        lines += ["", f"Next: check the drafts, blind, in {page}"] if page else [""]
        lines.append(f"Then: matura run {typed} --web 8080" if page else f"Next: matura check {typed}")
    return Drafted(len(run.new_questions), waiting, tuple(requests), page, "\n".join(lines))
