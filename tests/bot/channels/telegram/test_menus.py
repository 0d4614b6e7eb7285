"""Command menus, of which Telegram allows few changes."""

import asyncio

from bot.channels.telegram import menus
from bot.simulator import Fault, FloodLimits, Simulator
from lone_reader import STUDY
from running_bot import running
from virtual_time import in_virtual_time


def menus_set(telegram):
    return [call for call in telegram.calls if call.method == "setMyCommands" and call.status == 200]


def test_a_restart_sends_only_the_menus_that_changed(tmp_path, monkeypatch):
    async def sent_at_each_start():
        counts = []
        async with Simulator() as telegram:
            boss = telegram.person()
            boss.chat.known_to_bot = True
            for start in range(3):
                if start == 2:
                    monkeypatch.setattr("bot.research.access.MENU", ("help",))
                async with running(telegram, tmp_path / "matura.db", researchers=[boss]):
                    await asyncio.sleep(1)
                counts.append(len(menus_set(telegram)) - sum(counts))
        return counts

    first, *later = in_virtual_time(sent_at_each_start())
    assert first > 20 and later == [0, 1]


def test_a_menu_that_must_wait_holds_up_no_card_and_comes_first_afterwards(tmp_path):
    async def story():
        limits = FloodLimits(menu_seconds=60)
        async with Simulator(flood=limits) as telegram, running(telegram, tmp_path / "matura.db", STUDY):
            await asyncio.sleep(1)
            ann = telegram.person()
            assert len(menus_set(telegram)) == limits.menus and ann.menu
            ann.send("/language")
            languages, english = await ann.next_card(), ann.menu
            await asyncio.sleep(2)
            ann.tap("Deutsch")
            await asyncio.sleep(2)
            ann.open_link(STUDY.name)
            await ann.next_card(after=languages, timeout=2)
            assert ann.menu == english
            await asyncio.sleep(60)
            assert ann.menu != english and "scope" in menus_set(telegram)[limits.menus].params

    in_virtual_time(story())


def test_a_menu_that_failed_is_sent_at_the_next_start(tmp_path, monkeypatch):
    monkeypatch.setattr(menus, "_MOST_TRIES", 1)

    async def story():
        async with Simulator() as telegram:
            telegram.faults.once(Fault.SERVER_ERROR, method="setMyCommands")
            for has_menu in (False, True):
                async with running(telegram, tmp_path / "matura.db"):
                    await asyncio.sleep(1)
                assert bool(telegram.person().menu) == has_menu

    in_virtual_time(story())
