"""A reader's way through a study, by the page's protocol."""

import asyncio
import time
from random import Random

import pytest

from bot.channels.web import batching, chats
from bot.results import tables
from bot.results.tables import dataset, payments
from bot.store.extract import extract
from small_studies import edited, gap_study, small_study
from web_tabs import WebReader, free_port, on_the_web

STUDY = small_study(min_answer_seconds=0, questions_first=False, completion={"finished": "CODE-1"})


async def test_a_reader_finishes_and_the_stored_answers_are_those_tapped(database, rows):
    async with on_the_web(database, STUDY) as site:
        reader = WebReader(f"{site.url}/s/small?PROLIFIC_PID=abc", Random(1))
        await reader.take_part()
    assert reader.tab.last["code"] == "CODE-1"
    assert "Telegram" not in reader.tab.text and "translates this page" in reader.tab.text
    data = dataset(extract(database, None))
    assert data.answers["answer"].tolist() == [step.answer for step in reader.steps if step.is_question]
    assert rows("SELECT outside_id, channel FROM enrolments") == [("abc", "web")]
    assert rows("SELECT * FROM outbox") == []


async def test_opening_the_link_stores_nothing_and_declining_keeps_nothing(database, rows):
    tables = ("people", "enrolments", "web_messages")
    async with on_the_web(database, STUDY) as site:
        tab = site.tab("/s/small?id=abc")
        assert "set-cookie" not in (await tab.get(tab.link)).headers
        await tab.load()
        assert [button["label"] for _, button in tab.buttons] == ["I agree", "No, thanks"]
        assert not any(rows(f"SELECT * FROM {table}") for table in (*tables, "updates"))
        await tab.press("No, thanks")
        assert len(tab.messages) == 1 and "kept nothing" in tab.text
        assert not any(rows(f"SELECT * FROM {table}") for table in tables)
        await tab.type("/start")
        assert tab.buttons and rows("SELECT outside_id FROM enrolments") == [("abc",)]


async def test_consent_cannot_be_tapped_before_it_could_be_read(database, rows):
    async with on_the_web(database, edited(STUDY, min_answer_seconds=5)) as site:
        tab = site.tab()
        await tab.load()
        assert "very quick" in await tab.press("I agree")
        assert rows("SELECT consent FROM enrolments") == [(None,)]


async def test_without_a_cookie_nothing_begins(database, rows):
    async with on_the_web(database, STUDY) as site:
        tab = site.tab()
        tab.headers["Accept-Language"] = "tlh, de-AT;q=0.8, en;q=0.5"
        assert (await tab.post("hello")).json["page"]["language"] == "de"
        reply = await tab.post("open", id=1)
        assert (reply.status, reply.json["error"]) == (401, "cookies")
        assert "braucht ein Cookie" in reply.json["text"]


async def test_a_reload_a_second_tab_and_a_restart_show_the_same_chat(database, rows):
    port = free_port()
    async with on_the_web(database, STUDY, port=port) as site:
        tab = site.tab()
        await tab.begin()
        await tab.press("Go to the questions")
        before, left = dict(tab.messages), tab.view["clock"]["left"]
        second = site.tab(like=tab)
        await second.load()
        await tab.load()
        assert tab.messages == second.messages == before
        assert "Story small" in tab.text and tab.last["heading"] == "Question 1 of 3"
        assert sum(bool(message["buttons"]) for message in before.values()) == 1
    async with on_the_web(database, port=port) as site:
        again = site.tab(like=tab)
        await again.load()
        assert again.messages == before
        assert left - 0.5 < again.view["clock"]["left"] <= left + batching.RECONNECT_SECONDS + 1
        await again.press(0)
    assert len(rows("SELECT * FROM answers")) == 1


async def test_a_repeat_or_a_second_tabs_tap_counts_once(database, rows):
    async with on_the_web(database, STUDY) as site:
        tab = site.tab()
        await tab.begin()
        await tab.press("Go to the questions")
        second, third = site.tab(like=tab), site.tab(like=tab)
        await second.load()
        await third.load()
        assert await asyncio.gather(tab.press(0, id=7), second.press(0, id=7)) == ["", ""]
        assert "no longer works" in await third.press(1)
        assert rows("SELECT letter FROM answers") == [(0,)]
        assert third.last["heading"] == "Question 2 of 3"


async def test_another_reader_cannot_use_up_an_id_or_tap_a_card(database, rows):
    async with on_the_web(database, STUDY) as site:
        one, other = site.tab(), site.tab()
        for tab in (one, other):
            await tab.begin()
            await tab.press("Go to the questions")
        message, button = one.buttons[0]
        assert await other.act("tap", id=7, message=message["id"], data=button["data"])
        assert await one.press(0, id=7) == ""
        assert len(rows("SELECT * FROM answers")) == 1


async def test_a_clock_starts_when_the_card_is_shown_or_soon_after_it_was_sent(database, monkeypatch):
    monkeypatch.setattr(chats, "UNSEEN_SECONDS", 0.3)
    async with on_the_web(database, STUDY) as site:
        tab = site.tab()
        await tab.begin()
        assert tab.view["clock"]["running"]
        await tab.press("Go to the questions", show=False)
        assert tab.view["unseen"] and not tab.view["clock"]["running"]
        async with asyncio.timeout(10):
            await tab.poll()
        assert tab.view["clock"]["running"] and not tab.view["unseen"]


async def test_a_deadline_reaches_a_page_that_only_waits(database):
    async with on_the_web(database, edited(STUDY, minutes=0.005)) as site:
        tab = site.tab()
        await tab.begin()
        await tab.until("Time is up")
        assert tab.view["clock"] is None and len(tab.buttons) == 1


async def test_a_stall_of_the_server_is_refunded(database, rows, monkeypatch):
    monkeypatch.setattr(batching, "_STALL_SECONDS", 0.25)
    async with on_the_web(database, STUDY) as site:
        tab = site.tab()
        await tab.begin()
        time.sleep(0.4)
        await tab.press("Go to the questions")
    [(reading, refunded)] = rows("SELECT reading_seconds, refunded FROM sittings")
    assert reading < 0.3 and refunded >= 0.35


async def test_an_outside_id_opens_no_chat_and_is_one_participant_after_a_restart(database, rows):
    port = free_port()
    study = edited(
        small_study(texts=3, questions=1), **STUDY.settings.model_dump() | {"texts_per_participant": 2}
    )
    async with on_the_web(database, edited(study, participants=2), port=port) as site:
        first = site.tab("/s/small?PROLIFIC_PID=Ab1&STUDY_ID=s&SESSION_ID=5e551")
        await first.begin()
        for label in ("Go to the questions", "A"):
            await first.press(label)
        await first.type("/stop")
    async with on_the_web(database, port=port) as site:
        researcher, second, third = (
            await site.researcher(),
            site.tab("/s/small?workerId=ab1"),
            site.tab("/s/small_AB1"),
        )
        await second.begin()
        assert second.text.count("Story") == 1
        await third.begin()
        assert "in use somewhere else" in third.last["text"] and "Story" not in third.text
        await researcher.until("3 times with one outside id")
        for label in ("Go to the questions", "A"):
            await second.press(label)
        await third.press("Try again")
        assert "CODE-1" in second.text and "CODE-1" not in third.text

    stored = extract(database, None)
    data, [paid] = dataset(stored), payments(stored).to_dict("records")
    assert rows("SELECT count(DISTINCT text), (SELECT sum(seat) FROM enrolments) FROM sittings") == [(2, 1)]
    assert data.sittings["flags"].str.contains("shared_id").tolist() == [False, True]
    assert data.sittings["sitting"].is_unique
    assert data.sittings["participant"].tolist() == data.participants["participant"].tolist() * 2
    assert [paid[name] for name in ("status", "completion", "texts", "session_id")] == [
        "finished",
        "CODE-1",
        2,
        "5e551",
    ]


async def test_a_new_participant_at_a_shared_computer_leaves_the_last_ones_record_alone(database, rows):
    study = edited(STUDY, intake=[{"id": "name", "question": "Your name?"}])
    async with on_the_web(database, study) as site:
        ann = site.tab()
        await ann.load()
        assert (await ann.post("hello")).json["used"] == ""
        for label in ("I agree", "Native"):
            await ann.press(label)
        await ann.type("Ann Nowak")
        assert "Ann Nowak" in ann.text
        await ann.press("Start")
        assert "Ann Nowak" not in ann.text
        hello = (await ann.post("hello")).json

        bob = site.tab("/s/small?id=bob", like=ann)
        assert (hello["used"], (await bob.post("hello")).json["used"]) == ("yes", "other_id")
        for name in ("open", "poll", "text"):
            assert (await bob.post(name, id=1, text="/forget")).status == 409
        begun = await bob.post("new")
        bob.headers["Cookie"] = begun.headers["set-cookie"].partition(";")[0]
        assert begun.json == {"address": "/s/small?id=bob"}
        await bob.load()
        await bob.press("I agree")

        assert "Story" not in bob.text
        assert (await ann.post("poll", chat=hello["chat"])).json["error"] == "other_chat"
        # A third person, who finds Bob's link in the address bar.
        assert (await bob.post("new")).json == {"address": "/s/small"}
    assert rows("SELECT outside_id, status FROM enrolments") == [("", "reading"), ("bob", "enrolling")]


async def test_with_two_studies_in_one_browser_each_tab_shows_its_own(database):
    studies = [
        small_study(
            name=name, questions=1, questions_first=False, min_answer_seconds=0, completion={"finished": code}
        )
        for name, code in (("small", "CODE-1"), ("second", "CODE-2"))
    ]
    async with on_the_web(database, *studies) as site:
        one = site.tab()
        await one.begin()
        other = site.tab("/s/second?id=7", like=one)
        await other.load()
        assert "finish this text first" in other.text and "Story" not in other.text
        for label in ("Go to the questions", "A"):
            await one.press(label)
        await other.load()
        await other.press("No, thanks")
        assert "That is fine" in other.text and "CODE-1" not in other.text
        await other.type("/start")
        await other.press("I agree")
        await one.load()
        await other.poll()
        for label in ("Continue", "Native", "Start", "Go to the questions", "A"):
            await other.press(label)
        await one.poll()

        assert [("CODE-1" in tab.text, "CODE-2" in tab.text) for tab in (one, other)] == [(1, 0), (0, 1)]
        assert one.view["ended"] and other.view["ended"]
    assert payments(extract(database, "second"))["outside_id"].tolist() == ["7"]


async def test_the_next_person_at_a_shared_computer_does_not_get_the_last_ones_chat(database, rows):
    async with on_the_web(database, STUDY, edited(STUDY, name="second")) as site:
        first = site.tab("/s/small?id=Ab1")
        await first.begin()
        for in_sitting in (True, False):
            reply = await site.tab("/s/Small?id=Cd2", like=first).post("open", id=1)
            assert (reply.status, reply.json["error"]) == (409, "other_id")
            assert "another participant ID" in reply.json["text"]
            for path in ("/s/small?id=ab1", "/s/small", "/"):
                again = site.tab(path, like=first)
                await again.load()
                assert "Story" in again.text
            if in_sitting:
                await first.type("/stop")
                await first.press("Leave")
        elsewhere = site.tab("/s/second?id=Cd2", like=first)
        await elsewhere.load()
        assert "already seen" in elsewhere.last["text"]
    assert rows("SELECT study, outside_id FROM enrolments") == [("small", "Ab1")]


async def test_a_page_has_its_own_title_from_the_first_reply(database):
    async with on_the_web(database, edited(STUDY, title="Ferries")) as site:
        invited = site.tab(site.invitation.removeprefix(site.url))
        tabs = (site.tab(), invited, await site.researcher())
        titles = [(await tab.post("hello")).json["page"]["title"] for tab in tabs]
    assert titles == ["Ferries", "Matura", "Matura"]


async def test_a_typed_reply_is_kept_but_other_typing_is_not(database, rows, on_disk):
    study = edited(STUDY, ask_outside_id=True, intake=[{"id": "town", "question": "Your town?"}])
    async with on_the_web(database, study) as site:
        tab = site.tab()
        await tab.load()
        await tab.press("I agree")
        await tab.type("unasked secret")
        await tab.press("Native")
        card = tab.view["typing"]["card"]
        await tab.type("S-123")
        await tab.type("from an old tab", card=card)
        assert [one["text"] for one in tab.messages.values() if one["mine"]][:2] == [
            "unasked secret",
            "S-123",
        ]
        assert b"unasked" not in on_disk()
    assert rows("SELECT outside_id, intake FROM enrolments") == [("S-123", "{}")]
    assert len(rows("SELECT * FROM web_messages WHERE body LIKE '%S-123%'")) == 1


async def test_a_reload_does_not_undo_stop(database, rows):
    async with on_the_web(database, STUDY) as site:
        tab = site.tab()
        await tab.begin()
        await tab.type("/stop")
        await tab.press("Leave")
        await tab.load()
        assert not tab.buttons and rows("SELECT status FROM enrolments") == [("stopped",)]


async def test_the_page_follows_a_chosen_language(database):
    async with on_the_web(database, STUDY) as site:
        tab = site.tab()
        await tab.load()
        await tab.type("/language")
        await tab.press("العربية")
        assert (tab.page["language"], tab.page["direction"]) == ("ar", "rtl")
        await tab.press(0)
        assert "{time}" in tab.page["words"]["time_left"] and len(tab.buttons) == 5


@pytest.mark.parametrize(("seen", "stored"), [({"translated": True}, (0, 1)), ({"hidden": 9e9}, (1, 0))])
async def test_what_the_page_observes_is_stored_within_the_sittings_time(
    database, rows, seen, stored, monkeypatch
):
    async with on_the_web(database, STUDY) as site:
        tab = site.tab()
        await tab.begin()
        await tab.act("observed", **seen)
    assert rows("SELECT hidden BETWEEN 1e-9 AND 30, translated FROM sittings") == [stored]
    monkeypatch.setattr(tables, "LONG_HIDDEN_SECONDS", 1e-9)
    sittings = dataset(extract(database, None)).sittings
    assert sittings[["channel", "flags"]].values.tolist() == [["web", *seen]]


async def test_a_chat_keeps_only_its_newest_messages(database, rows, monkeypatch):
    monkeypatch.setattr(chats, "MOST_MESSAGES", 6)
    async with on_the_web(database, STUDY) as site:
        tab = site.tab()
        await tab.begin()
        for _ in range(5):
            await tab.type("/help")
        assert len(tab.messages) == 6 and len(rows("SELECT * FROM web_messages")) == 3
        await tab.load()
        assert tab.buttons


async def test_a_typed_gap_counts_once_and_never_for_the_next_gap(database, rows):
    async with on_the_web(database, gap_study(min_answer_seconds=0, questions_first=False)) as site:
        tab = site.tab()
        await tab.begin()
        await tab.press("Go to the questions")
        card = tab.view["typing"]["card"]
        assert [await tab.type("word", id=5, card=card) for _ in range(2)] == ["", ""]
        await tab.type("late", card=card)
        assert "did not count" in tab.last["text"]
        assert tab.view["typing"]["card"] != card and tab.view["clock"]["running"]
    assert rows("SELECT typed FROM answers") == [("word",)]
