import asyncio

import pytest

from bot.simulator.calls import ApiError
from bot.simulator.chats import TelegramState
from virtual_time import in_virtual_time


def texts(updates):
    return [update["message"]["text"] for update in updates]


async def confirm_all(api):
    offset = (await api("getUpdates"))[-1]["update_id"] + 1
    await api("getUpdates", offset=offset)
    return offset


async def test_updates_come_again_until_a_higher_offset_confirms_them(telegram, api, ann):
    for number in range(120):
        ann.send(str(number))
    first = await api("getUpdates", limit=500)
    assert len(first) == 100
    assert await api("getUpdates") == first[:1]
    telegram.skip(0.5)
    assert await api("getUpdates") == first
    assert [update.fetched for update in telegram.updates.pending] == [True] * 100 + [False] * 21
    assert len(await api("getUpdates", offset=first[-1]["update_id"] + 1)) == 21


async def test_a_long_poll_wakes_for_news_and_yields_to_a_rival(telegram, api):
    older = asyncio.create_task(api("getUpdates", timeout=30))
    await telegram.until(lambda: telegram.calls)
    newer = asyncio.create_task(api("getUpdates", timeout=30))
    assert (await older)["description"].startswith("Conflict: terminated by other getUpdates request")
    telegram.person().send("hello")
    assert texts(await newer) == ["hello"]


def test_a_poll_that_repeats_its_offset_within_3_s_is_held_for_3_s():
    async def durations():
        state, found = TelegramState(), []
        for offset, timeout in [(0, 1), (0, 1), (0, 1), (0, 0), (5, 0), (5, 4)]:
            start = state.now()
            await state.updates.poll(offset, 100, timeout)
            found.append(round(state.now() - start))
            await asyncio.sleep(0.01)
        return found

    assert in_virtual_time(durations()) == [1, 3, 1, 3, 0, 4]


def test_a_second_conflict_within_3_s_is_held_for_3_s():
    async def seconds_for_two():
        state = TelegramState()
        state.updates.set_webhook("https://example.org/hook")
        start = state.now()
        for _ in range(2):
            with pytest.raises(ApiError, match="Conflict"):
                await state.updates.poll(0, 100, 0)
        return round(state.now() - start)

    assert in_virtual_time(seconds_for_two()) == 3


async def test_a_webhook_stops_polling(api, ann):
    await api("setWebhook", url="https://example.org/hook")
    assert "webhook is active" in (await api("getUpdates"))["description"]
    assert (await api("getWebhookInfo"))["pending_update_count"] == 1
    await api("deleteWebhook")
    assert texts(await api("getUpdates")) == ["/start"]


async def test_allowed_updates_stick(telegram, api):
    await api("getUpdates", allowed_updates=["callback_query"])
    telegram.skip(3)
    await api("getUpdates")
    telegram.skip(3)
    telegram.person().send("unheard")
    await api("getUpdates", allowed_updates=[])
    telegram.person().send("heard")
    assert texts(await api("getUpdates")) == ["heard"]


async def test_taps_expire_long_before_messages(telegram, api, ann):
    tap = ann.tap_data("forged")
    telegram.skip(151)
    assert texts(await api("getUpdates")) == ["/start"]
    assert not tap.update.fetched
    telegram.skip(24 * 3600)
    assert await api("getUpdates") == []


async def test_ids_can_start_again_far_lower(telegram, api, ann):
    offset = await confirm_all(api)
    await telegram.updates.lower_ids(to=7)
    ann.send("a week later")
    assert [update["update_id"] for update in await api("getUpdates", offset=offset)] == [7]


async def test_a_confirmed_update_can_be_repeated(telegram, api, ann):
    offset = await confirm_all(api)
    telegram.updates.repeat()
    assert texts(await api("getUpdates", offset=offset)) == ["/start"]
    telegram.skip(3)
    assert await api("getUpdates", offset=offset) == []


@pytest.mark.parametrize(
    ("payload", "text"),
    [("pl-en_7", "/start pl-en_7"), ("a b", "/start"), ("x" * 65, "/start"), ("é", "/start")],
)
async def test_start_payloads(telegram, api, payload, text):
    telegram.person().open_link(payload)
    assert texts(await api("getUpdates")) == [text]


async def test_a_tap_on_a_deleted_card_has_an_inaccessible_message(api, ann):
    buttons = {"inline_keyboard": [[{"text": "Go", "callback_data": "go"}]]}
    await api("sendMessage", chat_id=ann.id, text="a", reply_markup=buttons)
    card = await ann.next_card()
    ann.delete(card)
    ann.tap("Go", on=card)
    assert (await api("getUpdates"))[-1]["callback_query"]["message"]["date"] == 0


async def test_blocking_and_leaving(api, ann):
    ann.block()
    assert "blocked by the user" in (await api("sendMessage", chat_id=ann.id, text="a"))["description"]
    ann.unblock()
    assert (await api("sendMessage", chat_id=ann.id, text="a"))["text"] == "a"
    changes = [update["my_chat_member"] for update in (await api("getUpdates"))[1:]]
    assert [change["new_chat_member"]["status"] for change in changes] == ["kicked", "member"]
    ann.deactivate()
    assert "user is deactivated" in (await api("sendMessage", chat_id=ann.id, text="a"))["description"]


async def test_a_group_passes_on_commands_only_and_can_move(telegram, api, ann):
    lab = ann.create_group()
    for text in ("lunch?", "/status@other_bot", f"/status@{telegram.username}"):
        ann.inside(lab).send(text)
    assert texts((await api("getUpdates"))[2:]) == [f"/status@{telegram.username}"]
    moved = ann.upgrade_group(lab)
    assert (await api("sendMessage", chat_id=lab.id, text="a"))["parameters"] == {
        "migrate_to_chat_id": moved.id
    }
    assert (await api("sendMessage", chat_id=moved.id, text="a"))["chat"]["type"] == "supergroup"
