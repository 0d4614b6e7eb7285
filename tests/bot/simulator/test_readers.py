"""Readers against a scripted other side. The end-to-end tests put them before the real bot."""

import asyncio
import itertools
from dataclasses import replace

import pytest

from bot.simulator.chats import BOT, ChatMessage, InlineButton
from bot.simulator.readers import GivenAnswer, GivenRating, Habits, simulated_readers
from content.model.settings import Settings
from content.model.study import Study, Text, Translation
from content.questions.multiple_choice import MultipleChoice
from content.wording.catalogue import Catalogues
from small_studies import edited

say = Catalogues().pick("en")
TRANSLATIONS = {
    "short": "The car is red.",
    "whole": "The car is red.\tIt is old.",
    "twin": "A.",
    "copy": "A.",
}
STUDY = Study(
    settings=Settings(name="cars", language="en", min_answer_seconds=0),
    wording={"en": {"finished": "Thanks."}},
    texts=(Text(id="car"),),
    translations=tuple(
        Translation(text="car", language="en", system=system, translation=text)
        for system, text in TRANSLATIONS.items()
    ),
    questions=(
        MultipleChoice(
            text="car", language="en", id="q1", question="Which?", options=("red", "red car", "b"), key=0
        ),
    ),
)
QUESTION = ("Question 1\n\nWhich?\n\n\u200fA) red car\nB) b\nC) red", "ABC")
KNOWING = Habits(accuracy=dict.fromkeys([*TRANSLATIONS, "no-text"], 1))


class Script:
    def __init__(self, telegram, habits=KNOWING, study=STUDY):
        [self.reader] = simulated_readers(telegram, study, 1, habits=habits)
        self.task = asyncio.create_task(self.reader.take_part())
        self.telegram, self.person, self.tokens = telegram, self.reader.person, itertools.count()

    async def show(self, text, *rows, toast=""):
        token = next(self.tokens)
        keyboard = tuple(tuple(InlineButton(label, f"{token}:{label}") for label in row) for row in rows)
        return await self.send(ChatMessage(BOT, text, keyboard=keyboard), toast)

    async def send(self, message, toast=""):
        await asyncio.sleep(0)
        self.person.chat.add(message)
        return await self.next_tap(toast)

    async def next_tap(self, toast=""):
        count = len(self.person.taps)
        await self.telegram.until(lambda: len(self.person.taps) > count)
        tap = self.person.taps[-1]
        await self.telegram.updates.poll(tap.update.id, 100, 0)
        tap.toast = toast
        self.person.chat.changes.announce()
        return tap.data.partition(":")[2]

    async def end(self):
        self.person.chat.add(ChatMessage(BOT, "Thanks.\n\nYour code"))
        await self.task
        return self.reader


@pytest.mark.parametrize(("shown", "system"), [("short", "short"), ("whole", "whole"), ("twin", None)])
async def test_a_reader_knows_the_system_and_finds_the_shuffled_key(telegram, shown, system):
    script = Script(telegram)
    await script.show(f"Part 1/1\n\n{TRANSLATIONS[shown]}", ["Next"])
    assert await script.show(*QUESTION) == "C"
    assert await script.show(say("fluency_question"), *"1234") == "4"
    reader = await script.end()
    assert reader.answers == [GivenAnswer("car", "en", system, "q1", "red", "correct")]
    assert reader.ratings == [GivenRating("car", "en", system, "fluency", 4)]
    assert reader.person.user.is_bot


async def test_a_reader_without_a_text_who_gives_up(telegram):
    script = Script(telegram, Habits(accuracy={"no-text": 0}, gives_up=1))
    await script.show(*QUESTION, [say("unclear")])
    assert (await script.end()).answers == [GivenAnswer("car", "en", "no-text", "q1", "", "unclear")]


async def test_a_repeated_card_and_a_hasty_tap_give_one_answer(telegram):
    script = Script(telegram, Habits(accuracy={"no-text": 0}))
    first = await script.show(*QUESTION, toast=say("too_soon"))
    assert script.reader.answers == []
    assert await script.next_tap(toast=say("busy")) == first
    assert await script.send(script.person.chat.card, toast=say("stale")) == first
    assert [answer.outcome for answer in (await script.end()).answers] == ["wrong"]


async def test_a_reader_states_their_level_and_types_when_asked(telegram):
    script = Script(telegram, Habits())
    assert await script.show(say("proficiency_question", language="English"), *"12345") == "4"
    script.person.chat.add(ChatMessage(BOT, say("type_reply", question=say("outside_id_question"))))
    await script.person.until(lambda: script.person.chat.messages[-1].text.startswith("simulated"))
    assert (await script.end()).ending.text.endswith("Your code")


@pytest.mark.parametrize(("least", "button"), [("basic", "4"), ("native", "5")])
async def test_readers_pass_the_language_gate(telegram, least, button):
    script = Script(telegram, study=edited(STUDY, min_proficiency=least))
    assert await script.show(say("proficiency_question", language="English"), *"12345") == button
    await script.end()


async def test_a_reader_who_drops_out_gives_no_more_answers(telegram):
    script = Script(telegram, replace(KNOWING, dropout=1))
    await script.show(TRANSLATIONS["short"], ["Next"])
    script.person.chat.add(
        ChatMessage(BOT, QUESTION[0], keyboard=(tuple(InlineButton(x, x) for x in "ABC"),))
    )
    await script.task
    assert (script.reader.dropped_out, script.reader.answers) == (True, [])


async def test_an_ignored_reader_tries_again_and_then_says_so(telegram):
    script = Script(telegram, Habits(nudge_after=0.01, stuck_after=0.2))
    with pytest.raises(TimeoutError, match="stuck in this chat"):
        await script.task
    assert script.person.chat.transcript.count("/start cars") == script.reader.nudges + 1 > 1
