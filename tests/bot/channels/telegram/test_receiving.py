"""The real bot, when polls and updates go wrong."""

import asyncio
import math
import sqlite3
import time
from contextlib import closing

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bot.channels.telegram import receiver
from bot.channels.telegram.updates import UNREADABLE, event_from
from bot.conversation.events import Downtime
from bot.runtime import clock, dispatch, engine
from bot.simulator import Fault
from labs import PATIENCE, quick_study

ANSWERS = "SELECT number, letter FROM answers"


async def test_three_taps_in_one_batch_are_one_answer_and_all_are_acknowledged(lab):
    await lab.start(quick_study())
    ann = await lab.join()
    said = await lab.heard(ann, lambda: [ann.tap(letter) for letter in "AAB"])
    await ann.until(lambda: all(tap.answered for tap in ann.taps), PATIENCE)
    assert [one.text[:10] for one in said if one.buttons] == ["Question 2"]
    assert lab.rows(ANSWERS) == [(0, 0)]


async def test_an_id_far_lower_than_the_last_is_handled_as_usual(lab):
    await lab.start(quick_study())
    ann = await lab.join()
    await lab.telegram.updates.lower_ids(timeout=PATIENCE)
    await lab.go_on(ann)
    assert len(lab.rows(ANSWERS)) == 3


@pytest.mark.parametrize("days_ahead", [0, 30])
async def test_a_repeated_update_does_nothing_even_after_a_restart_on_a_wrong_date(lab, days_ahead):
    await lab.start(quick_study())
    ann = lab.telegram.person()
    ann.send("/help")
    update = lab.telegram.updates.pending[-1]
    await lab.settle()
    await lab.stop()
    lab.ahead += days_ahead * 24 * 3600
    await lab.start()
    assert await lab.heard(ann, lambda: lab.telegram.updates.repeat(update, update)) == []
    assert len(ann.chat.written_since(0)) == 1


async def test_old_ids_are_forgotten_since_telegram_may_use_them_again(lab, monkeypatch):
    monkeypatch.setattr(dispatch, "_FIRST_PRUNE_SECONDS", 0)
    await lab.start(quick_study())
    await lab.stop()
    [(newest,)] = lab.rows("SELECT max(id) FROM updates")
    lab.ahead += 8 * 24 * 3600
    await lab.start()

    await lab.telegram.until(lambda: not lab.rows("SELECT 1 FROM updates WHERE id <= ?", newest), PATIENCE)
    await lab.telegram.updates.lower_ids(to=newest, timeout=PATIENCE)
    assert "reading studies" in await lab.ask("/help", lab.telegram.person())


async def test_an_edited_start_enrols_nobody_twice(lab):
    await lab.start(quick_study())
    ann = lab.telegram.person()
    start = ann.open_link("small")
    await lab.settle()
    assert all(c.params["allowed_updates"] for c in lab.telegram.calls if c.method == "getUpdates")
    # As if it had been queued before the bot first said which kinds it wants.
    lab.telegram.updates.allowed = []
    assert await lab.heard(ann, lambda: ann.edit(start, "/start small_x")) == []
    assert lab.rows("SELECT outside_id FROM enrolments") == [("",)]


async def test_senseless_updates_stop_nobody(lab):
    await lab.start(quick_study())
    ann = await lab.join()
    updates = lab.telegram.updates
    updates.push_unparsable()
    updates.push("callback_query", None)
    for id in (2**70, math.inf, 0):
        updates.push("message", {"chat": {"id": id}, "from": {"id": id}, "text": "/start small \ud800"})
    assert "Question 2" in await lab.tap("A", ann)


_KEYS = "message callback_query my_chat_member from chat id text data document file_id message_id".split()  # noqa: SIM905
_JSON = st.recursive(
    st.none() | st.integers() | st.floats() | st.text(max_size=3),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(_KEYS), inner),
    max_leaves=12,
)


@given(st.dictionaries(st.sampled_from(_KEYS[:3]), _JSON))
def test_any_json_is_an_event_or_nothing_or_unreadable(update):
    try:
        event = event_from(update, 0, "bot")
    except UNREADABLE:
        return
    assert event is None or isinstance(event.chat, int)


async def test_a_webhook_is_removed_and_its_waiting_updates_are_kept(lab):
    ann = lab.telegram.person()
    ann.open_link("small")
    lab.telegram.updates.set_webhook("https://example.org/hook")
    await lab.start(quick_study())
    assert ann.chat.card


async def test_a_poll_that_hangs_is_soon_given_up_and_its_taps_come_again(lab, monkeypatch):
    await lab.start(quick_study())
    ann = await lab.join()
    monkeypatch.setattr(receiver, "_FIRST_PATIENCE_SECONDS", 0.3)
    lab.telegram.faults.once(Fault.HANG, method="getUpdates")
    await lab.turn()
    assert "Question 2" in await lab.tap("A", ann)
    assert any(call.fault == Fault.HANG for call in lab.telegram.calls)
    assert lab.rows("SELECT outage FROM sittings") == [(0,)]


async def test_a_network_outage_is_refunded_and_everyone_is_told_once(lab, monkeypatch):
    await lab.start(quick_study())
    telegram, ann = lab.telegram, await lab.join()
    await lab.settle()
    telegram.faults.once(Fault.DROP_BEFORE, times=math.inf)
    telegram.updates.push_unparsable()
    await telegram.until(lambda: telegram.calls[-1].fault, PATIENCE)
    skip(monkeypatch, 20 * 60)
    telegram.faults.clear()
    await lab.settle()
    assert ann.chat.transcript.count("You have lost no time") == 1
    assert lab.boss.chat.transcript.count("out of touch for 20 minutes") == 1
    await lab.go_on(ann)
    assert lab.rows("SELECT status, outage, seconds < 60 FROM sittings") == [("finished", 1, 1)]


async def test_a_locked_database_holds_a_tap_back_and_charges_nothing_for_it(lab, monkeypatch):
    monkeypatch.setattr(dispatch, "_RETRY_SECONDS", 0)
    await lab.start(quick_study())
    ann, bob = await lab.join(), await lab.join()
    with closing(sqlite3.connect(lab.database, timeout=PATIENCE, check_same_thread=False)) as db:
        await asyncio.to_thread(db.execute, "BEGIN IMMEDIATE")
        tap = ann.tap("B")
        await lab.boss.next_message(containing="database is locked", timeout=PATIENCE)
        assert not (tap.answered or tap.update.confirmed)
        bob.tap("C")
        skip(monkeypatch, 20 * 60)
    await lab.settle()
    assert lab.rows("SELECT letter, seconds < 60 FROM answers") == [(1, 1), (2, 1)]
    assert lab.rows("SELECT status, outage FROM sittings") == [("running", 1)] * 2


async def test_a_refund_that_takes_long_is_not_followed_by_refunds_for_ever(lab, monkeypatch):
    await lab.start(quick_study())
    await lab.join()
    downtimes, respond, process_time = [], engine.respond, time.process_time

    def slow(person, event, world):
        if isinstance(event, Downtime):
            downtimes.append(event)
            skip(monkeypatch, 3)
        return respond(person, event, world)

    monkeypatch.setattr(engine, "respond", slow)
    monkeypatch.setattr(time, "process_time", lambda: process_time() + 3 * len(downtimes))
    skip(monkeypatch, 5)
    for _ in range(4):
        await lab.turn()
    assert 1 <= len(downtimes) < 4


async def test_a_jump_in_the_time_of_day_moves_no_deadline(lab, monkeypatch):
    await lab.start(quick_study())
    ann = await lab.join()
    true_time = time.time
    for hours in (3, -3):
        monkeypatch.setattr(time, "time", lambda hours=hours: true_time() + hours * 3600)
        await lab.turn()
        assert "left" in await lab.tap("A", ann)
    assert lab.rows("SELECT outage, seconds > 0 FROM sittings") == [(0, 1)]
    await lab.stop()
    lab.ahead -= 3600
    await lab.start()
    await lab.go_on(ann)
    assert lab.rows("SELECT status, seconds BETWEEN 0 AND 60 FROM sittings") == [("finished", 1)]


async def test_a_tap_waiting_behind_a_full_batch_beats_the_deadline(lab, monkeypatch):
    monkeypatch.setattr(dispatch, "_TIMER_SECONDS", 0)
    await lab.start(quick_study())
    ann, bob = await lab.join(), await lab.join()
    await lab.settle()
    # With downtimes out of the way, moving the clock is time passing.
    monkeypatch.setattr(receiver, "_SLACK_SECONDS", math.inf)
    for _ in range(250):
        lab.telegram.updates.push("message", {"chat": {"id": -1}})
    ann.tap("B")
    skip(monkeypatch, 8 * 60)
    for reader in (ann, bob):
        await reader.next_message(containing="Time is up", timeout=PATIENCE)
    assert lab.rows("SELECT reply FROM answers WHERE number = 0 ORDER BY enrolment") == [
        ("option",),
        ("timeout",),
    ]


def skip(monkeypatch, seconds):
    ticks = clock._ticks
    monkeypatch.setattr(clock, "_ticks", lambda: ticks() + seconds)
