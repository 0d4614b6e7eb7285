"""The jobs that read a study's data: reports, looks, exports and review."""

from dataclasses import replace
from functools import partial
from pathlib import Path

from analysis.data.review import is_review_table, with_verdicts, write_table
from analysis.findings.findings import Findings
from analysis.prose.alerts import pilot_brief
from bot import verbs
from bot.conversation.cards import paragraphs
from bot.conversation.events import UNADDRESSED
from bot.conversation.outgoing import Attachment, Message, Priority
from bot.conversation.world import Phase
from bot.research import racing
from bot.research.jobs import Outcome, WorkOrder, file_message, saying, zipped
from bot.research.summaries import summary
from bot.research.wording import messages, refusal, say
from bot.results.tables import dataset, latest_pilot
from bot.store.extract import NO_SCORES, extract
from bot.store.files import snapshot
from bot.store.researchers import LAST_ASKED_MODEL
from bot.store.tasks import JobKind


def _report(order: WorkOrder, _: Path) -> Outcome:
    # No other job need wait for the plotting libraries.
    from analysis.figures.charts import scores_chart
    from analysis.figures.pictures import render

    job = order.job
    is_digest = job.task is JobKind.DIGEST
    results = verbs.report(order.database, job.study, anytime_only=is_digest)
    findings = results.assessment.findings
    replies = messages(UNADDRESSED, summary(results.assessment, job.intro), job.heading)
    if chart := scores_chart(findings.primary, findings.shown_scores):
        figure = Attachment(f"{job.study}.png", render(chart, ["png"], findings.stamp)["png"], photo=True)
        replies.append(Message(UNADDRESSED, "", priority=Priority.RESEARCH, attachment=figure))
    if not is_digest:
        # After a summary of several screens, it would not be found.
        replies.insert(0, file_message("report.html", results.to_html().encode(), say("report_file")))
    return Outcome(replies)


def _look(order: WorkOrder, _: Path) -> Outcome:
    data = dataset(extract(order.database, order.job.study, NO_SCORES))
    look = Findings(data).look(order.job.round)
    race = Findings(replace(data, looks=(*data.looks, look))).decision.race if look.winner else None
    simulated, overturned = data.simulated_readers > 0, bool(race and race.overturned)
    act = partial(racing.act_on, name=order.job.study, look=look, simulated=simulated, overturned=overturned)
    return Outcome([], act_on_look=act)


def _pilot(order: WorkOrder, _: Path) -> Outcome:
    rows = extract(order.database, order.job.study, NO_SCORES)
    next_step = say("pilot_next") if rows.state.phase is Phase.DRAFT else ""
    text = paragraphs(*pilot_brief(latest_pilot(rows)), next_step)
    return saying(text, heading=order.job.heading)


def _export(order: WorkOrder, folder: Path) -> Outcome:
    study = order.job.study
    exported = verbs.export(order.database, study, out=folder)
    files = {file.name: file.read_bytes() for file in exported.files}
    replies = messages(UNADDRESSED, paragraphs(say("export_note", study=study), exported.note))
    replies += [file_message(name, content) for name, content in files.items() if name.endswith(".csv")]
    # Separate files may be renamed or parted as they are saved from the chat, so a zip holds them all.
    return Outcome([*replies, file_message(f"{study}-export.zip", zipped(files), say("export_zip"))])


def _payments(order: WorkOrder, folder: Path) -> Outcome:
    written = verbs.payments(order.database, order.job.study, out=folder)
    note = say("payments_unlinked" if written.unlinked else "payments_note", study=order.job.study)
    return Outcome([file_message(written.file.name, written.file.read_bytes(), note)])


def _review(order: WorkOrder, folder: Path) -> Outcome:
    """The job's words are the name of the model that judges, or none for a table."""
    study, (chat,) = order.job.study, order.job.chats
    if order.job.words:
        done, asked = verbs.review_by_model(order.database, study, folder, order.job.words[0], chat)
        requests = [file_message(f"review-{file.name}", file.read_bytes()) for file in asked.requests]
        return saying(say("review_requests") if requests else paragraphs(asked.problem, str(done)), *requests)
    if (table := verbs.review_table(order.database, study)).empty:
        raise refusal("review_nothing", study=study)
    write_table(table, file := folder / f"{study}-review.csv")
    return saying(say("review_table"), file_message(file.name, file.read_bytes()))


def take_review(order: WorkOrder, file: Path, verdicts: dict[str, bool]) -> Outcome | None:
    """A review's table, or a model's reply with these `verdicts`. None if the file is neither."""
    (chat,) = order.job.chats
    if not verdicts:
        return saying(str(verbs.review(order.database, file, chat=chat))) if is_review_table(file) else None
    # A reply names neither its study nor its model, so the last request does.
    with snapshot(order.database) as db:
        asked = db.execute(LAST_ASKED_MODEL).fetchone()
    if asked is None:
        raise refusal("review_model_name")
    study, model = asked
    table = with_verdicts(verbs.review_table(order.database, study), verdicts, model)
    done = verbs.review(order.database, table, chat=chat)
    return saying(paragraphs(str(done), say("review_more_replies", model=model) if done.waiting else ""))


TASKS = {
    JobKind.REPORT: _report,
    JobKind.DIGEST: _report,
    JobKind.LOOK: _look,
    JobKind.PILOT: _pilot,
    JobKind.EXPORT: _export,
    JobKind.PAYMENTS: _payments,
    JobKind.REVIEW: _review,
}
