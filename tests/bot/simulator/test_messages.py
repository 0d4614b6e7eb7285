import io

import aiohttp
import pytest
import segno
from hypothesis import given
from hypothesis import strategies as st

from bot.simulator.text import as_delivered


def keyboard(*data):
    return {"inline_keyboard": [[{"text": f"Say {each}", "callback_data": each} for each in data]]}


def bold(offset, length):
    return [{"type": "bold", "offset": offset, "length": length}]


@pytest.mark.parametrize(
    ("params", "reason"),
    [
        ({"text": "x" * 4097}, "message is too long"),
        ({"text": " \n\u200f"}, "message text is empty"),
        ({"text": "<b></b>", "parse_mode": "HTML"}, "message text is empty"),
        ({"text": "\ud83d"}, "strings must be encoded in UTF-8"),
        ({"text": "a <unk> b", "parse_mode": "HTML"}, "can't parse entities: Unsupported start tag"),
        ({"text": "1 < 2", "parse_mode": "HTML"}, "can't parse entities"),
        ({"text": "<b>a", "parse_mode": "HTML"}, "can't parse entities: Can't find end tag"),
        ({"text": "<b><i>a</b></i>", "parse_mode": "HTML"}, "can't parse entities: Unmatched end tag"),
        ({"text": "ab", "entities": bold(1, 2)}, "can't parse entities"),
        ({"text": "😀", "entities": bold(0, 1)}, "can't parse entities"),
        ({"text": "a", "reply_markup": keyboard("я" * 33)}, "BUTTON_DATA_INVALID"),
        ({"text": "a", "reply_markup": keyboard("")}, "BUTTON_DATA_INVALID"),
        (
            {"text": "a", "reply_markup": {"inline_keyboard": [[{"text": "a"}]]}},
            "can't parse inline keyboard",
        ),
        ({"text": "a", "chat_id": 5}, "chat not found"),
    ],
)
async def test_a_bad_message_is_refused(api, ann, params, reason):
    error = await api("sendMessage", **{"chat_id": ann.id} | params)
    assert error["description"].startswith(f"Bad Request: {reason}")
    assert ann.chat.last is None


async def test_the_limit_counts_code_points_after_parsing(api, ann):
    sent = await api("sendMessage", chat_id=ann.id, text=f"<b>{'😀' * 4096}</b>", parse_mode="HTML")
    assert sent["entities"] == bold(0, 8192)


async def test_text_is_altered_and_entities_follow(api, ann):
    sent = await api("sendMessage", chat_id=ann.id, text=" a\r\n\u2028😀\tA\u030a\n", entities=bold(8, 3))
    assert (sent["text"], sent["entities"]) == ("a\n😀 A", bold(5, 1))


async def test_html_knows_four_named_references(api, ann):
    text = '&lt;&#39;&nbsp; & <a href="https://example.org/?a&amp;b">x</a>'
    sent = await api("sendMessage", chat_id=ann.id, text=text, parse_mode="HTML")
    assert sent["text"] == "<'&nbsp; & x"
    assert sent["entities"][0]["url"] == "https://example.org/?a&b"


def test_links_are_found_in_plain_text():
    text, entities = as_delivered("Send /stop, and/or see t.me/a_bot?start=x-1. #tag @someone (2/4) a@b.org")
    assert [(each["type"], text[each["offset"] :][: each["length"]]) for each in entities] == [
        ("bot_command", "/stop"),
        ("url", "t.me/a_bot?start=x-1"),
        ("hashtag", "#tag"),
        ("mention", "@someone"),
    ]
    assert as_delivered("<b>a tag</b>")[1] == []


@given(st.text(" \r\n\ta😀\u2028"), st.text("b🙂", min_size=1), st.text(" \r\n\ta😀\u030a"))
def test_a_style_stays_on_its_words(before, words, after):
    source = before + words + after
    offset, length = (len(part.encode("utf-16-le")) // 2 for part in (before, words))
    text, [style] = as_delivered(source, bold(offset, length))
    assert text.encode("utf-16-le")[2 * style["offset"] :][: 2 * style["length"]].decode("utf-16-le") == words


async def test_every_encoding_gives_the_same_message(telegram, http, ann):
    url = f"{telegram.url}/bot{telegram.token}/sendMessage"
    fields = {"chat_id": str(ann.id), "text": "007", "entities": '[{"type":"bold","offset":0,"length":1}]'}
    multipart = aiohttp.FormData(fields, default_to_multipart=True)
    for how in ({"params": fields}, {"data": fields}, {"json": fields}, {"data": multipart}):
        async with http.post(url, **how) as response:
            sent = (await response.json())["result"]
        assert (sent["text"], sent["entities"]) == ("007", bold(0, 1))


async def test_a_wrong_token_and_an_unknown_method(telegram, http, api):
    async with http.get(f"{telegram.url}/bot1:wrong/getMe") as response:
        assert await response.json() == {"ok": False, "error_code": 401, "description": "Unauthorized"}
    assert (await api("sendPigeon"))["error_code"] == 404


async def test_a_row_keeps_eight_buttons(api, ann):
    await api("sendMessage", chat_id=ann.id, text="a", reply_markup=keyboard(*"123456789"))
    assert [button.data for button in ann.chat.card.buttons] == list("12345678")


async def test_editing(api, ann):
    old = await api("sendMessage", chat_id=ann.id, text="old", reply_markup=keyboard("1"))
    await api("sendMessage", chat_id=ann.id, text="new", reply_markup=keyboard("2"))
    target = {"chat_id": ann.id, "message_id": old["message_id"]}

    same = await api("editMessageText", **target, text="old ", reply_markup=keyboard("1"))
    assert "message is not modified" in same["description"]
    await api("editMessageReplyMarkup", **target, reply_markup=keyboard("3"))
    assert ann.chat.card.text == "old"
    await api("editMessageText", **target, text="done")
    assert (ann.chat.card.text, ann.chat.last.text) == ("new", "done")

    ann.delete(ann.chat.last)
    assert "message to edit not found" in (await api("editMessageText", **target, text="x"))["description"]
    hers = await api("editMessageText", chat_id=ann.id, message_id=1, text="x")
    assert "can't be edited" in hers["description"]


async def test_a_tap_is_answered_once_and_in_time(telegram, api, ann):
    await api("sendMessage", chat_id=ann.id, text="a", reply_markup=keyboard("1", "2"))
    tap, late = ann.tap("Say 2"), ann.tap(0)

    def answer(tap, text=""):
        return api("answerCallbackQuery", callback_query_id=tap.update.body["id"], text=text)

    assert (await answer(tap, "x" * 201))["error_code"] == 400
    assert await answer(tap, "Noted") is True
    assert (tap.data, tap.toast) == ("2", "Noted")
    assert "query is too old" in (await answer(tap))["description"]
    telegram.skip(16)
    assert "query is too old" in (await answer(late))["description"]


async def test_files_go_both_ways(telegram, http, api, ann):
    await api("sendDocument", ("document", "wyniki ż.csv", b"a,b"), chat_id=ann.id, caption="Here")
    assert (ann.chat.last.file.name, ann.chat.last.file.content) == ("wyniki ż.csv", b"a,b")
    long = await api("sendDocument", ("document", "a", b"a"), chat_id=ann.id, caption="x" * 1025)
    assert "caption is too long" in long["description"]

    found = await api("getFile", file_id=ann.send_document("study.zip", b"PK").file.id)
    async with http.get(f"{telegram.url}/file/bot{telegram.token}/{found['file_path']}") as response:
        assert await response.read() == b"PK"
    big = ann.send_document("big.zip", bytes(20 * 2**20 + 1))
    assert "file is too big" in (await api("getFile", file_id=big.file.id))["description"]


async def test_a_photo_must_be_a_picture(api, ann):
    picture = io.BytesIO()
    segno.make_qr("a").save(picture, kind="png", border=0)
    sent = await api("sendPhoto", ("photo", "qr.png", picture.getvalue()), chat_id=ann.id)
    assert sent["photo"][0]["width"] == 21
    assert (await api("sendPhoto", ("photo", "a.svg", b"<svg/>"), chat_id=ann.id))["error_code"] == 400


async def test_menus_go_by_scope_then_language(telegram, api, ann):
    def menu(name, **params):
        return api("setMyCommands", commands=[{"command": name, "description": "Do it"}], **params)

    hers = {"type": "chat", "chat_id": ann.id}
    stranger = telegram.person()
    await menu("start")
    await menu("pomoc", language_code="pl")
    assert (list(ann.menu), list(stranger.menu)) == (["pomoc"], ["start"])
    await menu("report", scope=hers)
    assert list(ann.menu) == ["report"]
    await api("deleteMyCommands", scope=hers)
    assert list(ann.menu) == ["pomoc"]
    assert "BOT_COMMAND_INVALID" in (await menu("Report"))["description"]
    assert "chat not found" in (await menu("a", scope=hers | {"chat_id": stranger.id}))["description"]
