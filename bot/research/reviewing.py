"""Review in bulk, in the process that does a job: by a table that is sent out and back, or by a model."""

from pathlib import Path

from bot.conversation.cards import paragraphs
from bot.research.jobs import WorkOrder
from bot.research.wording import say
from bot.store import researchers
from bot.store.files import snapshot
from content.authoring import reviewing
from content.problems import Refusal
from content.tables.encodings import decode

_TABLES = (".csv", ".xlsx")


def command(order: WorkOrder, folder: Path) -> tuple[str, dict[str, bytes]]:
    """What to say, and the files to send. The job's words are the model's name, or none for a table."""
    from analysis.data.review import write_table
    from bot import verbs

    study, (chat,) = order.job.study, order.job.chats
    if order.job.words:
        done, asked = verbs.review_by_model(order.database, study, folder, order.job.words[0], chat)
        files = {f"review-{file.name}": file.read_bytes() for file in asked.requests}
        return say("review_requests") if files else paragraphs(asked.problem, str(done)), files
    if (table := verbs.review_table(order.database, study)).empty:
        return say("review_nothing", study=study), {}
    write_table(table, file := folder / f"{study}-review.csv")
    return say("review_table"), {file.name: file.read_bytes()}


def returned(order: WorkOrder, file: Path) -> str | None:
    """None unless the upload is a review's table or a model's review."""
    if file.suffix in _TABLES:
        # Only a likely file is read twice, or waits for pandas.
        is_likely = "review" in file.name.lower() or b"model_accepts" in order.upload[:1000]
        return _table(order, file) if is_likely else None
    if file.suffix != ".zip" and (verdicts := reviewing.verdicts_in(decode(order.upload, file.name).text)):
        return _model_reply(order, verdicts)
    return None


def _table(order: WorkOrder, file: Path) -> str | None:
    from analysis.data.review import is_review_table
    from bot.verbs import review

    return str(review(order.database, file, chat=order.job.chats[0])) if is_review_table(file) else None


def _model_reply(order: WorkOrder, verdicts: dict[str, bool]) -> str:
    """A reply names neither its study nor its model, so the last request does."""
    from analysis.data.review import with_verdicts
    from bot import verbs

    with snapshot(order.database) as db:
        asked = db.execute(researchers.LAST_ASKED_MODEL).fetchone()
    if asked is None:
        raise Refusal(say("review_model_name"))
    table = with_verdicts(verbs.review_table(order.database, asked[0]), verdicts, asked[1])
    done = verbs.review(order.database, table, chat=order.job.chats[0])
    return paragraphs(str(done), say("review_more_replies", model=asked[1]) if done.waiting else "")
