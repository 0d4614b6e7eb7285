"""The simulator against the Bot API's schema, driven by the client library that the bot uses."""

import io

import pytest
import segno
from telegram import Bot, BotCommandScopeChat, InlineKeyboardButton, InlineKeyboardMarkup
from telegram.error import ChatMigrated, RetryAfter

from bot.simulator import Fault
from bot.simulator.calls import Call
from bot_api_schema import BotApiSchema


async def use_every_method(telegram, bot):
    ann = telegram.person(last_name="Lee", username="ann_lee")
    ann.edit(ann.open_link("pl-en"), "/start again")
    ann.send_sticker()
    ann.send_voice()
    upload = ann.send_document("study.zip", b"PK", "See /help")
    assert await (await bot.get_file(upload.file.id)).download_as_bytearray() == b"PK"

    buttons = InlineKeyboardMarkup.from_button(InlineKeyboardButton("A", callback_data="a"))
    sent = await bot.send_message(ann.id, "<b>a</b>", "HTML", reply_markup=buttons, protect_content=True)
    card = ann.chat.card
    await bot.answer_callback_query(ann.tap("A").update.body["id"], "Noted")
    await sent.edit_text("b", reply_markup=buttons)
    await sent.edit_reply_markup()
    ann.delete(card)
    ann.tap("A", on=card)

    picture = io.BytesIO()
    segno.make_qr("a").save(picture, kind="png")
    await bot.send_photo(ann.id, picture.getvalue(), "Scan /this")
    await bot.send_document(ann.id, b"a,b", filename="answers.csv")
    await bot.set_my_commands([("start", "Begin")], BotCommandScopeChat(ann.id), "en")
    await bot.delete_my_commands()
    await bot.set_webhook("https://example.org")
    await bot.get_webhook_info()
    await bot.delete_webhook()

    lab = ann.create_group()
    ann.upgrade_group(lab)
    with pytest.raises(ChatMigrated):
        await bot.send_message(lab.id, "a")
    telegram.faults.once(Fault.TOO_MANY_REQUESTS)
    with pytest.raises(RetryAfter):
        await bot.send_message(ann.id, "a")
    forum = ann.create_group(forum=True)
    topic = forum.create_topic()
    ann.inside(forum, thread=topic, anonymous=True).send(f"/help@{telegram.username}")
    await bot.send_message(forum.id, "a", message_thread_id=topic)
    ann.block()
    assert len(await bot.get_updates(allowed_updates=[])) == 13


@pytest.fixture
async def calls(telegram, monkeypatch):
    monkeypatch.setenv("PTB_TIMEDELTA", "1")
    async with Bot(telegram.token, f"{telegram.url}/bot", f"{telegram.url}/file/bot") as bot:
        await use_every_method(telegram, bot)
    return telegram.calls


async def test_the_client_library_can_use_every_method(calls):
    assert len({call.method for call in calls if call.status == 200}) == 14


async def test_every_request_and_reply_fits_the_schema(outside_data, calls):
    schema = BotApiSchema(outside_data)
    assert schema.reply_problems(calls) == []
    assert schema.request_problems(calls) == []


def test_the_checker_finds_what_is_wrong(outside_data):
    params = {"chat_id": True, "colour": "red", "entities": [{"type": "bold", "offset": "0"}]}
    assert BotApiSchema(outside_data).request_problems([Call("sendMessage", params, 0)]) == [
        "sendMessage.chat_id: bool is no Integer",
        "sendMessage.colour: no such field",
        "sendMessage.entities[].length: missing",
        "sendMessage.entities[].offset: str is no Integer",
        "sendMessage.text: missing",
    ]
