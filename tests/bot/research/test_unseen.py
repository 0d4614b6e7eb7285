"""A study that is closed before anyone has seen a score gets the ordinary test."""

import asyncio
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from typer.testing import CliRunner

from analysis.data.dataset import Standing
from analysis.verbs import analyze
from bot import verbs
from bot.cli import review as cli
from bot.cli.app import app
from bot.research.wording import say
from bot.store import disclosures, studies
from bot.store.connection import connect
from bot.store.extract import NO_SCORES, extract
from bot.store.files import back_up
from content.model.race import Look
from labs import quick_study
from reviewed_studies import fill, gap_study


@pytest.fixture
async def half_full(lab):
    lab.skipped = set()
    await lab.start(gap_study(participants=2))
    await fill(lab, "ship", "harbour", "slept")
    return lab


async def standing_when_closed(lab):
    lab.skipped = {"report"}
    await lab.send("/close")
    await lab.tap(say("close_yes"))
    return (await asyncio.to_thread(verbs.report, lab.database)).dataset.standing


async def test_what_shows_no_score_costs_nothing_and_the_export_keeps_the_standing(half_full, tmp_path):
    lab = half_full
    assert say("digest_unseen") in await lab.ask("/digest now")
    for command in ("/status", "/payments", "/edit", "/exclude"):
        await lab.send(command)
    assert say("close_unseen") in await lab.ask("/close")

    assert await standing_when_closed(lab) is Standing.CLOSED_UNSEEN

    await asyncio.to_thread(verbs.export, lab.database, out=tmp_path / "export")
    found = analyze(tmp_path / "export").to_dict()
    assert (found["standing"], found["test"]) == ("closed_unseen", "ordinary")


@pytest.mark.parametrize("command", ["/report", "/export", "/review", "/review table"])
async def test_the_chat_asks_before_the_first_look(half_full, command):
    lab = half_full
    lab.looks_at_once = False
    assert await lab.ask(command) == say("first_look", study="small")
    assert lab.rows("SELECT * FROM disclosures") == []

    await lab.tap(say("first_look_yes"))

    assert say("close_early") in await lab.ask("/close")
    assert await standing_when_closed(lab) is Standing.CLOSED_EARLY


@pytest.mark.parametrize(
    "look",
    [
        lambda db, out: verbs.report(db),
        lambda db, out: verbs.export(db, out=out),
        lambda db, out: verbs.review_table(db),
        back_up,
    ],
)
async def test_a_look_from_outside_counts_too(half_full, tmp_path, look):
    # The bot shares this event loop, and may be in the middle of a transaction.
    await asyncio.to_thread(look, half_full.database, tmp_path / "out")
    assert await standing_when_closed(half_full) is Standing.CLOSED_EARLY


async def test_a_restored_backup_counts_as_seen(half_full, tmp_path):
    await asyncio.to_thread(back_up, half_full.database, tmp_path / "copy.db")
    with closing(sqlite3.connect(tmp_path / "copy.db")) as db:
        assert disclosures.seen(db, "small") is disclosures.Seen.WHILE_OPEN


@pytest.mark.parametrize(("dropped", "records"), [((), 0), (("alpha",), 1)])
async def test_a_race_is_seen_when_it_drops_a_system(half_full, dropped, records):
    async with connect(half_full.database, 5) as db:
        await studies.mark_seen(db, "small", Look(1, dropped))
    assert len(half_full.rows("SELECT * FROM disclosures")) == records


async def test_a_terminal_is_asked_and_may_decline(half_full, monkeypatch, tmp_path):
    monkeypatch.setattr(cli, "_in_terminal", lambda: True)
    monkeypatch.chdir(tmp_path)
    for words in (["report"], ["export"], ["review"], ["backup", "copy.db"]):
        result = CliRunner().invoke(app, [*words, "--db", str(half_full.database)], input="n\n")
        assert (result.exit_code, result.output[:30]) == (1, "Nobody has seen the scores of ")
    assert await standing_when_closed(half_full) is Standing.CLOSED_UNSEEN


async def test_a_look_before_there_is_any_score_costs_nothing(lab):
    await lab.start(quick_study(participants=2))
    await asyncio.to_thread(verbs.report, lab.database)
    await lab.read()
    assert await standing_when_closed(lab) is Standing.CLOSED_UNSEEN


async def test_reopening_after_the_report_gives_no_second_ordinary_test(half_full):
    lab = half_full
    await standing_when_closed(lab)
    assert say("reopen_seen") in await lab.ask("/open")
    await lab.tap(say("open_yes"))

    await fill(lab, "boat", "harbour", "slept")

    assert lab.rows("SELECT reached_plan, settled FROM studies") == [(1, 1)]
    assert lab.data().standing is Standing.EXTENDED


def test_a_study_that_an_earlier_release_opened_counts_as_seen(tmp_path):
    kept = shutil.copy(Path(__file__).parents[1] / "store" / "databases" / "v8.sqlite", tmp_path)
    assert extract(Path(kept), None, NO_SCORES).seen is disclosures.Seen.WHILE_OPEN
