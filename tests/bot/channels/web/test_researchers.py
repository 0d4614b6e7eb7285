"""The researcher's chat on the web, erasure, and running beside Telegram."""

import asyncio
from random import Random
from unittest.mock import AsyncMock

from bot import service
from bot.channels.telegram import channel as telegram_channel
from bot.conversation.events import Address
from bot.conversation.outgoing import Message, Priority, Queued
from bot.research import jobs
from bot.research.jobs import Outcome
from bot.simulator import Fault, Simulator
from bot.store import outbox
from bot.store.connection import connect
from labs import saved
from small_studies import small_study
from web_tabs import WebReader, on_the_web

STUDY = small_study(min_answer_seconds=0, questions_first=False)


async def test_the_researchers_link_works_once_and_readers_get_no_command(database):
    async with on_the_web(database, STUDY) as site:
        researcher, late = await site.researcher(), await site.researcher()
        assert researcher.link == "/" and researcher.page["uploads"]
        assert "export" in [entry["command"] for entry in researcher.page["menu"]]
        assert not late.page["uploads"] and not late.buttons
        await researcher.type("/link")
        await late.type("/link")
        await late.act("tap", data="/link small")
        assert "/s/small" in researcher.text and "/s/small" not in late.text
        picture = researcher.last["file"]["url"]
        assert (await researcher.get(picture)).body.startswith(b"\x89PNG")
        assert (await late.get(picture)).status == 404
        assert (await late.upload("study.zip", b"PK")).status == 403


async def test_a_mail_scanner_that_opens_the_researchers_link_gets_nothing_and_spoils_nothing(database, rows):
    async with on_the_web(database, STUDY) as site:
        scanner = site.tab(site.invitation.removeprefix(site.url))
        await scanner.load()
        await scanner.load()
        assert "Take access" in scanner.buttons[0][1]["label"] and not scanner.page["uploads"]
        assert rows("SELECT * FROM researchers") == rows("SELECT * FROM people") == []
        assert (await site.researcher()).page["uploads"]
        await scanner.press(0)
        assert "has been used" in scanner.text and not scanner.page["uploads"]


async def test_a_researcher_uploads_a_study(database, tmp_path, rows):
    async with on_the_web(database) as site:
        researcher = await site.researcher()
        await researcher.upload("small.zip", saved(STUDY, tmp_path).read_bytes())
        async with asyncio.timeout(60):
            while not researcher.buttons:
                await researcher.poll()
        assert rows("SELECT name FROM studies") == [("small",)]


async def test_documents_need_not_be_sent_again_with_the_answer(database, rows):
    async with on_the_web(database) as site:
        researcher = await site.researcher()
        await researcher.upload("mill.csv", b"source,deepl,google\nUn moulin.,A mill.,One mill.\n")
        await researcher.until("Type the language", 60)
        await researcher.type("en 4 10")
        await researcher.until("needs questions", 60)
        assert rows("SELECT name FROM studies") == [("mill",)]


async def test_forget_erases_the_chat_and_the_researchers_files(database, on_disk, rows):
    async with on_the_web(database, STUDY) as site:
        reader = WebReader(f"{site.url}/s/small?id=STUDENT-77", Random(1))
        await reader.take_part()
        tab, researcher = site.tab(like=reader.tab), await site.researcher()
        await researcher.type("/payments")
        async with asyncio.timeout(60):
            while not researcher.last["file"]:
                await researcher.poll()
        table = await researcher.get(researcher.last["file"]["url"])
        assert b"STUDENT-77" in table.body and table.headers["content-disposition"].startswith("attachment")
        [(address,)] = rows("SELECT address FROM people")
        assert tab.headers["Cookie"].partition("=")[2].encode() not in on_disk()

        await tab.load()
        await tab.type("/forget")
        await tab.press("Yes")
        await tab.until("Your data is erased")
        assert len(tab.messages) == 1 and "cookie" in tab.text
        assert b"STUDENT-77" not in on_disk() and address.encode() not in on_disk()
        await researcher.load()
        assert researcher.messages and not any(one["file"] for one in researcher.messages.values())
        await tab.load()
        assert "cannot join it again" in tab.text


async def test_unlink_erases_the_chats_and_keeps_the_channel(database, on_disk, rows, monkeypatch):
    monkeypatch.setattr(jobs, "in_another_process", AsyncMock(return_value=Outcome([])))
    async with on_the_web(database, STUDY) as site:
        reader = WebReader(f"{site.url}/s/small?id=STUDENT-77", Random(1))
        await reader.take_part()
        [(address,)] = rows("SELECT address FROM people")
        researcher = await site.researcher()
        await researcher.type("/close")
        await researcher.press(0)
        async with asyncio.timeout(90):
            while rows("SELECT * FROM jobs") or not rows("SELECT * FROM studies WHERE settled"):
                await asyncio.sleep(0.1)
        await researcher.type("/unlink")
        await researcher.press("Yes")
        await researcher.press("Go on without saving")
        await researcher.until("no longer linked")
        assert b"STUDENT-77" not in on_disk() and address.encode() not in on_disk()
        tab = site.tab(like=reader.tab)
        await tab.load()
        assert "Story" not in tab.text
    assert rows("SELECT channel, person FROM enrolments") == [("web", None)]


async def test_beside_telegram_link_gives_both(database):
    async with (
        Simulator() as telegram,
        on_the_web(database, STUDY, token=telegram.token, api_url=telegram.url) as site,
    ):
        researcher = await site.researcher()
        await researcher.type("/link")
        for text in (site.printed, researcher.text):
            assert "?start=small" in text and f"{site.url}/s/small" in text
        assert sum(bool(one["file"]) for one in researcher.messages.values()) == 2


async def test_the_web_runs_while_telegram_is_away_and_telegram_joins_later(database, monkeypatch):
    monkeypatch.setattr(service, "_TELEGRAM_SECONDS", 0.01)
    monkeypatch.setattr(telegram_channel, "_CONNECT_PAUSES", (0.02,))
    async with Simulator() as telegram:
        away = [True]
        telegram.faults.once(Fault.DROP_BEFORE, when=lambda call: away, times=float("inf"))
        async with on_the_web(database, STUDY, token=telegram.token, api_url=telegram.url) as site:
            tab = site.tab()
            await tab.begin()
            assert "Story" in tab.text
            away.clear()
            await telegram.until(lambda: any(call.method == "getUpdates" for call in telegram.calls))
            researcher = await site.researcher()
            await researcher.type("/link")
            assert "?start=small" in researcher.text


async def test_what_was_sent_while_the_web_was_off_arrives_in_the_chat(database, rows):
    async with on_the_web(database, STUDY) as site:
        researcher = await site.researcher()
    [(id,)] = rows("SELECT address FROM researchers")
    async with connect(database) as db:
        await outbox.queue(
            db, [Queued(1, Message(Address("web", id), "A digest", priority=Priority.RESEARCH))]
        )
    async with on_the_web(database) as site:
        tab = site.tab("/")
        tab.headers["Cookie"] = researcher.headers["Cookie"]
        await tab.load()
        assert tab.last["text"] == "A digest" and rows("SELECT * FROM outbox") == []


async def test_moving_from_a_pilot_to_the_study_erases_nothing_from_any_chat(database, rows, monkeypatch):
    monkeypatch.setattr(jobs, "in_another_process", AsyncMock(return_value=Outcome([])))
    async with on_the_web(database, STUDY) as site:
        researcher, tab = await site.researcher(), site.tab()
        await researcher.type("/pilot small 3")
        await tab.load()
        await tab.press("I agree")
        consent = next(iter(tab.messages.values()))["text"]
        await researcher.type("/open small")
        await researcher.type("/link")

        await tab.press("Good")

        assert rows("SELECT round FROM enrolments") == [(0,)]
        assert (await researcher.get(researcher.last["file"]["url"])).status == 200
        assert consent in [message["text"] for message in tab.messages.values()]
