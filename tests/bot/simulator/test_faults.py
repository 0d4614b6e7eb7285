import asyncio
from contextlib import suppress

import aiohttp
import pytest

from bot.simulator import Fault, FloodLimits
from bot.simulator.calls import ApiError, Call, FaultPlan, FloodControl


def admitted(moments):
    flood, count = FloodControl(FloodLimits()), 0
    for chat, at in moments:
        with suppress(ApiError):
            flood.admit(chat, 1_800_000_000 + at)
            count += 1
    return count


@pytest.mark.parametrize(
    ("moments", "count"),
    [
        ([(1, 0)] * 10, 3),
        ([(1, second) for second in range(100)], 100),
        ([(chat, 0) for chat in range(1, 100)], 30),
        ([(chat, chat / 30) for chat in range(1, 301)], 300),
        ([(-1, second) for second in range(60)], 20),
        ([(-1, 3 * step) for step in range(60)], 60),
    ],
    ids=["chat burst", "chat pace", "overall burst", "overall pace", "group minute", "group pace"],
)
def test_flood_limits(moments, count):
    assert admitted(moments) == count


@pytest.mark.parametrize("options", [{"flood": FloodLimits(chat_per_second=0.1, chat_burst=1)}])
async def test_edits_count_as_messages_and_toasts_do_not(api, ann):
    sent = await api("sendMessage", chat_id=ann.id, text="a")
    edit = await api("editMessageText", chat_id=ann.id, message_id=sent["message_id"], text="b")
    assert edit["description"] == f"Too Many Requests: retry after {edit['parameters']['retry_after']}"
    assert await api("answerCallbackQuery", callback_query_id=ann.tap_data("x").update.body["id"]) is True


@pytest.mark.parametrize("options", [{"flood": FloodLimits()}])
async def test_a_429_holds_one_chat_for_as_long_as_it_says(telegram, api, ann):
    bob = telegram.person()
    bob.send("hi")
    telegram.faults.once(Fault.TOO_MANY_REQUESTS, method="sendMessage", chat=ann.id, retry_after=35)
    for person in (bob, ann, ann, bob):
        await api("sendMessage", chat_id=person.id, text="a")
    telegram.skip(35)
    await api("sendMessage", chat_id=ann.id, text="a")
    assert [call.status for call in telegram.calls] == [200, 429, 429, 200, 200]


@pytest.mark.parametrize(("fault", "delivered"), [(Fault.DROP_BEFORE, False), (Fault.DROP_AFTER, True)])
async def test_dropped_connections(telegram, api, ann, fault, delivered):
    telegram.faults.once(fault)
    with pytest.raises(aiohttp.ClientConnectionError):
        await api("sendMessage", chat_id=ann.id, text="a")
    assert (ann.chat.last is not None, telegram.calls[0].status) == (delivered, 0)


async def test_a_hang_delivers_and_never_replies(telegram, api, ann):
    telegram.faults.once(Fault.HANG)
    sending = asyncio.create_task(api("sendMessage", chat_id=ann.id, text="a"))
    await ann.next_message()
    with pytest.raises(TimeoutError):
        await asyncio.wait_for(sending, 0.05)


async def test_a_fault_waits_for_its_call(telegram, api, ann):
    telegram.faults.once(Fault.SERVER_ERROR, when=lambda call: call.params.get("text") == "2", times=2)
    telegram.faults.once(Fault.QUERY_TOO_OLD)
    telegram.faults.once(Fault.UNPARSABLE_UPDATE)
    for text in "1222":
        await api("sendMessage", chat_id=ann.id, text=text)
    assert (await api("getUpdates"))[-1]["message"]["date"] == "never"
    await api("answerCallbackQuery", callback_query_id=ann.tap_data("x").update.body["id"])
    assert [call.status for call in telegram.calls] == [200, 502, 502, 200, 200, 400]


def test_random_faults_follow_their_seed_and_rate():
    def struck(seed):
        faults = FaultPlan()
        faults.randomly({Fault.SERVER_ERROR: 0.1}, seed=seed)
        return [number for number in range(1000) if faults.match(Call("getMe", {}, 0))]

    assert struck(1) == struck(1) != struck(2)
    assert 70 < len(struck(1)) < 130


@pytest.mark.parametrize("options", [{"latency": 0.1}])
async def test_latency_is_split_between_the_two_ways(telegram, api, ann):
    await api("sendMessage", chat_id=ann.id, text="a")
    [call] = telegram.calls
    assert call.at + 0.03 < ann.chat.last.sent_at < call.ended_at - 0.03
