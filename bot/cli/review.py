"""`matura review`."""

import sys
import unicodedata
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from bot.cli.options import DEFAULT_DATABASE, Database, StudyName
from content.problems import Refusal
from content.text.phrases import counted, first_few, quoted, quoted_for_shell

if TYPE_CHECKING:
    from analysis.verbs import Asked
    from bot.results.review import ReviewSession
    from content.questions.review import Review, WrongAnswer

commands = typer.Typer()
_ID = "An answer's id, from --list; repeat it."
_DONE = {True: "Accepted", False: "Rejected", None: "Taken back"}
_NOTHING = "No answer is waiting for review."


@commands.command()
def review(
    name: StudyName = None,
    write: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write the answers as a CSV table, to fill in.")
    ] = None,
    read: Annotated[Path | None, typer.Option(metavar="FILE", help="Store what you filled in there.")] = None,
    ask_model: Annotated[
        bool, typer.Option("--ask-model", help="Have a language model judge them, reached as for draft.")
    ] = False,
    model: Annotated[str, typer.Option(help="The model that wrote the replies, for the report.")] = "",
    table: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Have the model fill in this table, such as analyze's review.csv."),
    ] = None,
    show: Annotated[
        bool, typer.Option("--list", help="List the answers and decisions, and ask nothing.")
    ] = False,
    accept: Annotated[list[str] | None, typer.Option(metavar="ID", help=f"Count as right. {_ID}")] = None,
    reject: Annotated[list[str] | None, typer.Option(metavar="ID", help=f"Keep as wrong. {_ID}")] = None,
    undo: Annotated[list[str] | None, typer.Option(metavar="ID", help=f"Take a decision back. {_ID}")] = None,
    db: Database = DEFAULT_DATABASE,
) -> None:
    """Review the typed answers that differ from the key, and accept those that fit.

    It never shows the system, and is safe while the bot runs.
    """
    from analysis import verbs as on_tables
    from analysis.data.review import table_of, undecided, write_table
    from bot import verbs
    from bot.results.review import ReviewSession

    if read:
        typer.echo(verbs.review(db, read))
        return
    if table:
        asked = on_tables.ask_model(table, folder=table.with_suffix(""), model=model)
        write_table(asked.table, table)
        waiting = len(undecided(asked.table))
        judged = counted(len(asked.table) - waiting, "answer")
        typer.echo(f"{table} has {judged} judged, and {waiting:,} to go.")
        _after_asking(asked, f"--table {quoted_for_shell(table)}")
        return
    session = ReviewSession(db, name)
    confirm_first_look(db, name)
    if write:
        write_table(table_of(found := session.review(), session.state.name), write)
        typer.echo(f"Wrote {write}, with {counted(len(found.waiting), 'answer')} to review.")
        typer.echo("In its column accept, write yes if the answer keeps the sentence's meaning, or else no.")
        typer.echo(f"Then run: matura review --read {quoted_for_shell(write)}")
    elif ask_model or model:
        stored, asked = verbs.review_by_model(db, name, Path("review"), model)
        typer.echo(stored)
        _after_asking(asked, f"{session.state.name} --db {quoted_for_shell(db)}")
    elif accept or reject or undo:
        _decide(session, {None: undo or [], True: accept or [], False: reject or []})
    elif show or not _in_terminal():
        _list(session.review())
    else:
        _ask(session)


def confirm_first_look(db: Path, name: str | None) -> None:
    """A script is not asked. It gets a warning when the look is recorded."""
    from bot.store import files

    if _in_terminal() and (at_stake := files.at_stake(db, name)):
        typer.echo(
            f"Nobody has seen the scores of {first_few(at_stake)}, so you can still close it at any size "
            "and keep the ordinary test.\nIf you go on and then close it short of its plan, the stricter "
            "anytime test decides."
        )
        typer.confirm("Go on?", abort=True)


def _after_asking(asked: "Asked", options: str) -> None:
    from content.authoring.exchange import next_steps

    if asked.problem:
        raise Refusal(asked.problem)
    if asked.requests:
        typer.echo("\n".join(["", *next_steps(asked.requests, f"matura review {options}")]))


def _decide(session: "ReviewSession", ids: Mapping[bool | None, list[str]]) -> None:
    answers, decisions = {one.id: one for one in session.review().answers.values()}, []
    for accepted, typed in ids.items():
        for id in typed:
            if not (answer := answers.get(id.strip().lower())):
                raise Refusal(f"Nothing was changed, as no answer has the id {quoted(id)}; see --list.")
            decisions.append((answer, accepted))
    session.decide(*decisions)
    for answer, accepted in decisions:
        typer.echo(_printable(f"{_DONE[accepted]}: “{answer.word}” in {answer.subject}."))


def _in_terminal() -> bool:
    return sys.stdin.isatty()


def _list(found: "Review") -> None:
    judged = {_DONE[accepted]: found.judged(accepted=accepted) for accepted in (True, False)}
    for heading, answers in {"To review": found.waiting, **judged}.items():
        if answers:
            typer.echo(f"{heading}: {len(answers):,}\n")
        for answer in answers:
            typer.echo(f"{answer.id}  {_card(answer)}\n")
    how = "Decide with --accept ID or --reject ID, or in a table: --write review.csv"
    typer.echo(how if found.waiting else _NOTHING)


def _ask(session: "ReviewSession") -> None:
    typer.echo("Accept a word if it keeps the sentence's meaning. Each decision is stored at once.")
    decided: list[WrongAnswer] = []
    waiting = session.review().waiting
    if not waiting:
        typer.echo(_NOTHING)
    while waiting or decided:
        if waiting:
            typer.echo(f"\n{len(waiting):,} left. {_card(waiting[0])}")
            prompt = "Accept it? y: yes, n: no, s: skip, u: undo the last, q: quit"
        else:
            prompt = "\nThat was the last. u: undo it, q: quit"
        reply = typer.prompt(prompt).strip().lower()
        if reply in ("q", "quit"):
            return
        if reply in ("u", "undo") and decided:
            waiting.insert(0, decided.pop())
            session.decide((waiting[0], None))
        elif reply in ("s", "skip") and waiting:
            del waiting[0]
        elif reply in ("y", "yes", "n", "no") and waiting:
            answer = waiting.pop(0)
            if session.decide_if_open(answer, accepted=reply.startswith("y")):
                decided.append(answer)
            else:
                typer.echo("Someone else has just decided this one. Their decision stands.")


def _card(answer: "WrongAnswer") -> str:
    key = " | ".join(answer.gap.accepted)
    typed = f"{counted(answer.readers, 'reader')} typed “{answer.word}” for “{key}” in {answer.subject}:"
    return f"{_printable(typed)}\n    {_printable(answer.sentence)}"


def _printable(text: str) -> str:
    """Readers typed some of it, and a terminal would obey its control characters."""
    return "".join(" " if unicodedata.category(sign) == "Cc" else sign for sign in text)
