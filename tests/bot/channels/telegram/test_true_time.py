"""The real bot's clock against a simulated reader's stopwatch, in virtual time."""

import asyncio
import math

import pytest

from bot.channels.telegram.receiver import PollTracker
from bot.runtime.dispatch import Dispatcher
from bot.simulator import Fault, Simulator
from lone_reader import STUDY, LoneReader
from running_bot import running
from virtual_time import in_virtual_time

ROUND_TRIPS = (0, 0.5)


@pytest.fixture
def alone(tmp_path):
    """Runs `story(reader, telegram)` from the reader's first question, and gives its result."""

    async def run(story, round_trip):
        database = tmp_path / "matura.db"
        async with Simulator(latency=round_trip) as telegram, running(telegram, database, STUDY):
            reader = LoneReader(telegram, database)
            await reader.begin()
            return await story(reader, telegram)

    return lambda story, round_trip=0.1: in_virtual_time(run(story, round_trip))


def chatter(telegram, count=1):
    for _ in range(count):
        telegram.updates.push("message", {"chat": {"id": -1}})


async def lose_the_network(telegram):
    await asyncio.sleep(10)
    telegram.faults.once(Fault.DROP_BEFORE, times=math.inf)
    chatter(telegram)
    await asyncio.sleep(5)
    telegram.faults.clear()


def polls(telegram):
    return [call for call in telegram.calls if call.method == "getUpdates"]


@pytest.mark.parametrize("round_trip", ROUND_TRIPS)
def test_the_stored_time_is_within_a_second_of_the_truth(alone, round_trip):
    async def story(reader, telegram):
        return await reader.error_after(50), reader.stored("refunded", "sittings")

    error, refunded = alone(story, round_trip)
    assert abs(error) < 1
    assert refunded == 0


@pytest.mark.parametrize("round_trip", ROUND_TRIPS)
@pytest.mark.parametrize("phase", [0.1, 1.1, 2.6])
def test_time_is_up_within_4_s_of_the_limit_wherever_in_a_poll_that_falls(alone, round_trip, phase):
    async def story(reader, telegram):
        await reader.wait_until(reader.deadline - 3 - phase)
        chatter(telegram)
        return await reader.time_up_lateness()

    assert 0 <= alone(story, round_trip) < 4


@pytest.mark.parametrize("round_trip", ROUND_TRIPS)
@pytest.mark.parametrize(("after_limit", "counts"), [(-0.05, True), (1.2, False)])
def test_a_tap_in_time_counts_and_one_over_a_second_late_does_not(alone, round_trip, after_limit, counts):
    stored = alone(lambda reader, _: reader.answer_at(reader.deadline + after_limit), round_trip)
    assert (stored is not None) == counts


def test_a_tap_left_behind_by_a_batch_cut_to_one_beats_the_deadline(alone):
    async def story(reader, telegram):
        # A reply is lost at the limit, so the same offset comes again at once.
        await reader.wait_until(reader.deadline - 0.4)
        telegram.faults.once(Fault.DROP_AFTER, method="getUpdates")
        chatter(telegram)
        await reader.wait_until(reader.deadline - 0.05)
        chatter(telegram)
        stored = await reader.answer_at(reader.deadline - 0.05)
        tap = reader.person.taps[-1]
        replies = [call.reply["result"] for call in polls(telegram) if call.status and call.at > tap.at]
        assert len(replies[0]) == 1 and replies[0][0]["update_id"] < tap.update.id
        return stored

    assert alone(story, 0) is not None


@pytest.mark.parametrize("round_trip", [0.1, 0.5])
def test_a_tap_waiting_behind_many_full_batches_beats_the_deadline(alone, round_trip):
    async def story(reader, telegram):
        await reader.wait_until(reader.deadline - 0.1)
        chatter(telegram, 1500)
        return await reader.answer_at(reader.deadline - 0.1)

    assert alone(story, round_trip) is not None


def test_a_tap_that_waits_for_a_busy_bot_beats_the_deadline(alone, monkeypatch):
    async def story(reader, telegram):
        apply = Dispatcher.apply

        async def slowly(self, batch):
            monkeypatch.undo()
            await apply(self, batch)
            await asyncio.sleep(2)

        await reader.wait_until(reader.deadline - 0.5)
        monkeypatch.setattr(Dispatcher, "apply", slowly)
        chatter(telegram)
        return await reader.answer_at(reader.deadline - 0.1)

    assert alone(story) is not None


def test_a_lost_network_is_refunded_and_logged_and_the_time_after_it_is_not(alone, caplog):
    async def story(reader, telegram):
        await lose_the_network(telegram)
        return await reader.error_after(40), reader.stored("refunded", "sittings")

    caplog.set_level("INFO", "matura")
    error, refunded = alone(story)
    # The downtime runs from the last good poll to the next try.
    assert 5 < refunded < 10
    assert error == pytest.approx(-refunded, abs=0.1)
    assert caplog.text.count("Readers' clocks stood still") == 1


@pytest.mark.parametrize("at_a_time", [0, 100])
def test_a_refund_that_is_still_owed_comes_before_a_deadline_and_a_tap(alone, monkeypatch, at_a_time):
    async def story(reader, telegram):
        await lose_the_network(telegram)
        stored = await reader.answer_at(reader.deadline + 3)
        return stored, reader.person.taps[-1].at - reader.card.shown_at, reader.stored("refunded", "sittings")

    monkeypatch.setattr("bot.runtime.dispatch.REFUNDS_AT_A_TIME", at_a_time)
    stored, true, refunded = alone(story)
    assert 5 < refunded < 10
    assert stored == pytest.approx(true - refunded, abs=0.1)


def test_a_refund_that_is_still_owed_outlives_a_restart(tmp_path, monkeypatch):
    async def story():
        database = tmp_path / "matura.db"
        async with Simulator() as telegram:
            async with running(telegram, database, STUDY):
                reader = LoneReader(telegram, database)
                await reader.begin()
                await lose_the_network(telegram)
                await asyncio.sleep(4)
                assert reader.stored("refunded", "sittings") == 0
            monkeypatch.undo()
            async with running(telegram, database):
                await asyncio.sleep(4)
                return reader.stored("refunded", "sittings")

    monkeypatch.setattr("bot.runtime.dispatch.REFUNDS_AT_A_TIME", 0)
    assert in_virtual_time(story()) > 5


def test_half_a_double_tap_that_waits_in_a_gap_is_refused_and_a_later_tap_counts(alone):
    async def story(reader, telegram):
        telegram.faults.once(Fault.DROP_BEFORE, method="getUpdates", times=4)
        chatter(telegram)
        stray = await reader.answer_at(reader.card.shown_at + 0.2)
        assert reader.person.taps[-1].update.fetched_at > reader.card.shown_at + 1.5
        return stray, await reader.answer_at(telegram.now() + 1)

    stray, deliberate = alone(story)
    assert stray is None
    assert deliberate is not None


def test_a_server_that_answers_at_once_is_not_polled_without_pause(alone, monkeypatch):
    async def story(reader, telegram):
        poll = telegram.updates.poll
        monkeypatch.setattr("bot.simulator.updates.STRETCH_SECONDS", 0)
        monkeypatch.setattr(telegram.updates, "poll", lambda offset, limit, _: poll(offset, limit, 0))
        before = len(polls(telegram))
        error = await reader.error_after(10)
        return error, len(polls(telegram)) - before

    error, count = alone(story, 0.01)
    assert abs(error) < 1
    assert count <= 45


def polled(tracker, offset, asked, answered, count):
    tracker.plan(offset, asked, math.inf)
    return tracker.answered(answered, count)


def test_updates_that_a_gap_held_back_say_so_until_the_queue_is_known_to_be_empty():
    tracker = PollTracker(last_poll=10)
    # After a restart: a batch that may be cut to one, the rest, and then a new tap.
    polls = [(None, 20, 1), (2, 21, 1), (3, 22, 1)]
    heard = [polled(tracker, offset, at, at + 1, count) for offset, at, count in polls]
    assert heard == [(None, (10, 20), 11), (21, None, 12), (22, None, 0)]


@pytest.mark.parametrize(("count", "received_until"), [(62, 5), (63, None), (100, None)])
def test_a_batch_that_may_have_met_telegrams_limit_on_size_lets_no_timer_fire(count, received_until):
    tracker = PollTracker(last_poll=None)
    assert polled(tracker, 7, 5, 5.1, count).until == received_until


@pytest.mark.parametrize(("full_batches", "downtimes"), [(6, 0), (9, 1)])
def test_the_queue_that_a_slow_refund_leaves_is_a_gap_only_if_it_lasts(full_batches, downtimes):
    tracker = PollTracker(last_poll=0)
    assert polled(tracker, 0, 2, 2, 100).downtime
    tracker.refund_seconds = 1
    times = [3 + 0.1 * batch for batch in range(1, full_batches + 1)]
    heard = [polled(tracker, n, at, at, 100) for n, at in enumerate(times, 1)]
    # The downtime that does come includes the refund's own time.
    assert [one.downtime.since for one in heard if one.downtime] == [2] * downtimes
    assert tracker.refund_seconds == (0 if downtimes else 1)
