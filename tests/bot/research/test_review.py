"""Blind review, in the chat and on the command line."""

import asyncio
import csv
import io
import sqlite3
from unittest.mock import create_autospec

import pytest
from typer.testing import CliRunner

from bot import verbs
from bot.cli import review as cli
from bot.cli.app import app
from bot.research.wording import say
from bot.results.review import Reviewer
from bot.runtime.clock import Clock
from content.problems import Refusal
from labs import quick_study
from reviewed_studies import fill, gap_study, judged_by_model

ACCEPT, REJECT = say("review_accept"), say("review_reject")


@pytest.fixture
async def readers(lab):
    await lab.start(gap_study())
    typed = [("Ship!", "port", "?"), ("ship", "port", "slept"), ("ship", "harbour", None)]
    return [await fill(lab, *words) for words in typed]


def right(lab, column="correct"):
    return lab.data().answers.groupby("question")[column].sum().to_dict()


async def matura_review(lab, *words, input=None):
    command = ["review", "--db", str(lab.database), *words]
    result = await asyncio.to_thread(CliRunner().invoke, app, command, input=input)
    if isinstance(result.exception, Refusal):
        return str(result.exception)
    assert result.exit_code == 0, (result.exception, result.output)
    return result.output


async def test_one_tap_decides_and_the_card_is_edited_in_place(lab, readers):
    [card] = await lab.send("/review")
    assert "2 left" in card.text and "The [ship] left the harbour." in card.text and "Readers: 3" in card.text
    messages = len(lab.boss.chat.messages)

    assert "The boat left the [port]." in await lab.tap(ACCEPT)
    assert "Nothing more" in await lab.tap(REJECT)

    assert len(lab.boss.chat.messages) == messages
    assert not {"alpha", "beta", "zzzlone"} & set(lab.boss.chat.transcript.split())
    assert right(lab) == {"g1": 3, "g2": 1, "g3": 1}
    assert right(lab, "first_correct") == {"g1": 0, "g2": 1, "g3": 1}
    [decision] = lab.data().decisions
    assert (decision.subject, decision.reason) == ("t1/g1", "“ship” for “boat”, typed by 3 readers")
    logged = lab.rows("SELECT action, subject FROM actions WHERE action LIKE '% answer'")
    assert logged == [("accept answer", "t1/g1"), ("reject answer", "t1/g2")]

    await fill(lab, "SHIP", "port", "slept")
    assert "Nothing more" in await lab.ask("/review")
    assert right(lab) == {"g1": 4, "g2": 1, "g3": 2}


async def test_a_decision_can_be_taken_back_at_once_or_later(lab, readers):
    await lab.send("/review")
    await lab.tap(REJECT)
    assert "[ship]" in await lab.tap(say("review_undo_reject", word="ship"))
    await lab.tap(ACCEPT)

    await lab.send("/review accepted")
    assert "[ship]" in await lab.tap("“ship” for “boat”")
    assert right(lab)["g1"] == 0
    assert lab.data().decisions == ()
    assert await lab.ask("/review accepted") == say("review_none_accepted", study="small")


async def test_a_tap_groups_the_whole_study_only_when_the_queue_runs_out(lab, readers, monkeypatch):
    await lab.send("/review")
    await fill(lab, "boat", "port", "zzzlone")
    load = create_autospec(Reviewer.load, side_effect=Reviewer.load)
    monkeypatch.setattr(Reviewer, "load", load)

    card = await lab.tap(ACCEPT)
    assert "[port]" in card and "Readers: 3" in card and load.call_count == 0
    assert "[zzzlone]" in await lab.tap(REJECT) and load.call_count == 1


async def test_a_word_erased_during_a_review_is_not_shown(lab, readers):
    await lab.send("/review")
    for reader in readers[:2]:
        await lab.send("/forget", reader)
        await lab.tap(0, reader)
    assert "Nothing more" in await lab.tap(ACCEPT)


async def test_a_double_tap_decides_one_answer(lab, readers, monkeypatch):
    await lab.send("/review")
    now = [1e6]
    monkeypatch.setattr(Clock, "now", lambda _: now[0])
    monkeypatch.setattr("bot.research.router._least_seconds", lambda *_: 0.7)
    lab.guards_taps = True
    await lab.send("/review")
    now[0] += 1
    await lab.settle()
    await lab.tap(ACCEPT)
    now[0] += 0.2
    assert await lab.tap(ACCEPT) == ""
    assert lab.rows("SELECT accepted FROM reviews") == [(1,)]


async def test_a_new_version_keeps_what_was_accepted(lab, readers):
    await lab.send("/review")
    await lab.tap(ACCEPT)
    await lab.start(gap_study(title="A new title", also_accepted=("vessel",)), update=True)
    assert lab.data().study.settings.title == "A new title"
    assert right(lab)["g1"] == 3


async def test_erased_readers_words_leave_the_file(lab):
    await lab.start(gap_study())
    readers = [await fill(lab, "zanzibar", "quetzal", "slept") for _ in range(2)]
    await lab.send("/review")
    await lab.tap(ACCEPT)
    await lab.tap(REJECT)
    for reader in readers:
        await lab.send("/forget", reader)
        await lab.tap(0, reader)

    assert lab.data().decisions == ()
    stored = b"".join(file.read_bytes() for file in lab.database.parent.glob("matura.db*"))
    assert b"zanzibar" not in stored and b"quetzal" not in stored
    assert "Nothing to review" in await lab.ask("/review")


async def test_the_command_line_decides_beside_the_running_bot(lab, readers):
    await lab.send("/review")
    listed = await matura_review(lab)
    ship, port = (line.split()[0] for line in listed.splitlines() if "typed" in line)
    assert "3 readers typed “ship” for “boat” in t1/g1" in listed

    assert "no answer has the id" in await matura_review(lab, "--accept", ship, "--reject", "nonsense")
    assert right(lab)["g1"] == 0
    assert await matura_review(lab, "--accept", ship) == "Accepted: “ship” in t1/g1.\n"
    assert "opposite decision" in await matura_review(lab, "--accept", port, "--reject", ship)
    # The chat's card is out of date, and must not overturn the decision.
    assert "[port]" in await lab.tap(REJECT)
    assert right(lab) == {"g1": 3, "g2": 1, "g3": 1}

    await matura_review(lab, "--undo", ship, "--reject", ship)
    assert right(lab)["g1"] == 0


async def test_a_terminal_is_asked_one_answer_at_a_time(lab, readers, monkeypatch):
    monkeypatch.setattr(cli, "_in_terminal", lambda: True)
    await matura_review(lab, input="y\nu\nwhat\ns\ny\nq\n")
    assert right(lab) == {"g1": 0, "g2": 3, "g3": 1}


async def test_undo_in_a_terminal_leaves_a_colleagues_decision(lab, readers, monkeypatch):
    replies, table = iter("yuq"), await asyncio.to_thread(verbs.review_table, lab.database)

    def prompt(_):
        if (reply := next(replies)) == "y":
            verbs.review(lab.database, table.assign(accept="yes"))
        return reply

    monkeypatch.setattr(cli, "_in_terminal", lambda: True)
    monkeypatch.setattr(cli.typer, "prompt", prompt)
    assert "Their decision stands" in await matura_review(lab)
    assert lab.rows("SELECT count(*) FROM reviews") == [(len(table),)]


async def test_a_terminal_stops_asking_when_a_decision_cannot_be_stored(lab, readers, monkeypatch):
    asked = []

    async def locked(*_, **__):
        raise sqlite3.OperationalError("database is locked")

    monkeypatch.setattr(cli, "_in_terminal", lambda: True)
    monkeypatch.setattr(cli.typer, "prompt", lambda text: asked.append(text) or "y")
    monkeypatch.setattr("bot.store.reviews.add", locked)
    assert "database is locked" in await matura_review(lab, input="y\n")
    assert len(asked) == 1


async def test_a_study_with_questions_has_nothing_to_review(lab):
    await lab.start(quick_study())
    assert await lab.ask("/review") == say("review_none_has_gaps")
    assert "has no gaps" in await lab.ask("/review small")
    assert "has no gaps" in await matura_review(lab)


async def upload(lab, name, text):
    [*_, said] = await lab.heard(lab.boss, lambda: lab.boss.send_document(name, text.encode()))
    return said.text


def attached(messages):
    return [message.file.content.decode("utf-8-sig") for message in messages if message.file]


async def test_a_table_goes_out_and_comes_back_in_the_chat(lab, readers):
    await fill(lab, "=raft", "harbour", "slept")
    [table] = attached(await lab.send("/review table"))
    assert "alpha" not in table and "beta" not in table
    header, *rows = csv.reader(io.StringIO(table))
    assert [row[1] for row in rows] == ["'=raft", "ship", "port"]
    rows[0][0], rows[1][0] = "No", "yes"

    said = await upload(lab, "mine.csv", "\n".join(";".join(row) for row in [header, *rows[::-1]]))

    assert said == "Accepted: 1. Rejected: 1. Still to review: 1."
    assert (right(lab)["g1"], right(lab, "unreviewed")) == (3, {"g1": 0, "g2": 2, "g3": 0})
    assert lab.rows("SELECT DISTINCT researcher IS NULL FROM actions WHERE action LIKE '% answer'") == [(0,)]


async def test_the_command_lines_table_is_stored_whole_or_not_at_all(lab, readers, tmp_path):
    file = tmp_path / "review.csv"
    await matura_review(lab, "--write", str(file))
    blank = file.read_text("utf-8")
    file.write_text(blank.replace(",ship,", "yes,ship,").replace(",port,", "maybe,port,"), "utf-8")
    assert 'row 3: accept is "maybe"' in await matura_review(lab, "--read", str(file))
    assert right(lab)["g1"] == 0

    file.write_text(blank.replace(",ship,", "yes,ship,"), "utf-8")
    assert "left as it is" in await matura_review(lab, "--write", str(file))
    await matura_review(lab, "--read", str(file))
    assert right(lab)["g1"] == 3


async def test_a_model_judges_by_files_in_the_chat_and_a_person_overrules_it(lab, readers):
    assert await lab.ask("/review model") == say("review_model_name")
    assert "NAME stands for" in await lab.ask("/review model NAME")
    [request] = attached(await lab.send("/review model Stand-in 2"))
    assert "alpha" not in request and "beta" not in request

    assert "The review is complete" in await upload(lab, "answer.txt", judged_by_model(request, "ship"))

    assert right(lab) == {"g1": 3, "g2": 1, "g3": 1}
    assert lab.data().review_models == ("Stand-in 2",)
    assert lab.data().decisions[0].reason.endswith("(model-judged)")

    table = await asyncio.to_thread(verbs.review_table, lab.database)
    assert (await asyncio.to_thread(verbs.review, lab.database, table)).accepted == 0
    assert (await asyncio.to_thread(verbs.review, lab.database, table.assign(accept="no"))).overturned == 1
    assert (right(lab)["g1"], lab.data().review_models) == (0, ())
    await asyncio.to_thread(verbs.review, lab.database, table)
    assert right(lab)["g1"] == 0


@pytest.mark.parametrize("cut_short", [False, True])
async def test_each_reply_of_a_models_server_is_stored_as_it_comes(lab, readers, monkeypatch, cut_short):
    def replies(_, requests):
        for position, request in enumerate(requests):
            yield position, judged_by_model(request, "ship")
            if cut_short:
                raise TimeoutError

    monkeypatch.setenv("MATURA_MODEL_URL", lab.telegram.url)
    monkeypatch.setenv("MATURA_MODEL", "stand-in")
    monkeypatch.setattr("content.authoring.reviewing._FOR_A_SERVER", 1)
    monkeypatch.setattr("content.authoring.model_client.ModelClient.ask_all", replies)
    said = await lab.ask("/review model")
    assert ("it has judged is stored" if cut_short else "Accepted: 1. Rejected: 1. The review is") in said
    assert (right(lab)["g1"], lab.data().review_models) == (3, ("stand-in",))


async def test_the_command_line_stores_a_servers_replies_and_keeps_later_decisions(lab, readers, monkeypatch):
    table = await asyncio.to_thread(verbs.review_table, lab.database)
    ship = table[table["answer"] == "ship"]
    await asyncio.to_thread(verbs.review, lab.database, ship.assign(accept="no"))

    def replies(_, requests):
        verbs.review(lab.database, ship.assign(accept="yes"))
        for position, request in enumerate(requests):
            yield position, judged_by_model(request, "port")
            assert lab.data().review_models == ("stand-in",)

    monkeypatch.setenv("MATURA_MODEL_URL", lab.telegram.url)
    monkeypatch.setattr("content.authoring.model_client.ModelClient.ask_all", replies)
    await matura_review(lab, "--model", "stand-in")
    assert right(lab) == {"g1": 3, "g2": 3, "g3": 1}
