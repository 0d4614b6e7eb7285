"""The work of /draft, in the process that does jobs: requests go out as files, and replies come back."""

from collections.abc import Container, Sequence
from pathlib import PureWindowsPath

from bot.conversation.cards import paragraphs
from bot.research.orders import DRAFT_WORDS
from bot.research.wording import say
from content.authoring import exchange
from content.authoring.draft_check import PAGE, check_page, without_drafts
from content.authoring.drafting import Drafting, with_writer
from content.model.study import Study, writer_name
from content.problems import Refusal
from content.tables.encodings import decode
from content.text.phrases import first_few

# The study as it is now, what to say, and the files to send by name.
Step = tuple[Study, str, dict[str, str]]


def command(study: Study, typed: Sequence[str]) -> Step:
    words = [word.lower() for word in typed]
    if words[:1] == ["drop"] and typed[1:]:
        return _step(Drafting(without_drafts(study, typed[1:])), say("drafts_dropped"), with_page=False)
    if words[:1] == ["model"] and typed[1:]:
        name = writer_name(" ".join(typed[1:]))
        return _step(Drafting(with_writer(study, name)), say("writer_named", name=name), with_page=False)
    if any(word not in DRAFT_WORDS[2:] and not word.isdecimal() for word in words):
        raise Refusal(say("draft_how", study=study.name))
    per_text = next((int(word[:9]) for word in words if word.isdecimal()), None)
    run = Drafting(
        study, per_text, True if "source-only" in words else False if "contrast" in words else None
    )
    run.read_replies()
    return _step(run, again="again" in words)


def reply(candidates: Sequence[Study], file: str, data: bytes) -> Step:
    """Goes to the first study that it adds to. A reply that adds nothing is not kept."""
    stem, text = PureWindowsPath(file).stem[:40], decode(data, file).text
    notes = []
    for study in candidates:
        if text in study.record.values():
            raise Refusal(say("reply_known", name=file, study=study.name))
        names = (f"{exchange.FOLDER}/{stem}{'+' * times}.txt" for times in range(len(study.record) + 1))
        run = Drafting(
            study.replaced(record=study.record | {next(n for n in names if n not in study.record): text})
        )
        run.read_replies()
        if run.new_searches:
            return _step(run, known=study.record)
        notes.append(run.notes[-1])
    raise Refusal(notes[0])


def _step(
    run: Drafting, said: str = "", *, again: bool = False, known: Container[str] = (), with_page: bool = True
) -> Step:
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
    return study, paragraphs(said, run.summary, advice), files
