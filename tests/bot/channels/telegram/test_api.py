import asyncio
import json
import ssl
from contextlib import asynccontextmanager

import pytest
from aiohttp import web
from aiohttp.test_utils import TestServer as Server
from telegram.error import BadRequest, NetworkError, TelegramError

from bot.channels.telegram.api import BotApi
from bot.channels.telegram.updates import address_of
from bot.channels.tls import trusted_roots
from bot.conversation.outgoing import Message
from bot.simulator import Simulator


async def test_the_heading_and_the_code_are_marked_and_nothing_else_is():
    async with Simulator() as telegram:
        ann, api = telegram.person(), BotApi(telegram.token, telegram.url)
        ann.send("hello")
        await api.send(Message(address_of(ann.id), "🏁 <b>C1</b> *is* it:\nC1", heading="👍 Done", code="C1"))
        await api.close()

    shown = ann.chat.last
    assert shown.text == "👍 Done\n\n🏁 <b>C1</b> *is* it:\nC1"
    # In UTF-16 units, of which each emoji has two.
    assert shown.entities == [
        {"type": "bold", "offset": 0, "length": 7},
        {"type": "code", "offset": len(shown.text), "length": 2},
    ]


async def test_only_https_goes_through_the_environments_proxy(monkeypatch):
    asked = []

    async def refuse(reader, writer):
        asked.append((await reader.readline()).decode())
        writer.write(b"HTTP/1.1 403 Forbidden\r\nContent-Length: 0\r\n\r\n")
        writer.close()

    async with await asyncio.start_server(refuse, "127.0.0.1", 0) as proxy, Simulator() as telegram:
        for name in ("https_proxy", "http_proxy"):
            monkeypatch.setenv(name, f"http://127.0.0.1:{proxy.sockets[0].getsockname()[1]}")
        monkeypatch.setenv("no_proxy", "")
        plain, secure = (BotApi(telegram.token, telegram.url.replace("http", s)) for s in ("http", "https"))

        assert await plain.username() == telegram.username
        with pytest.raises(NetworkError):
            await secure.username()
        await plain.close()
        await secure.close()

    assert asked == [f"CONNECT {telegram.url.removeprefix('http://')} HTTP/1.1\r\n"]


@asynccontextmanager
async def server_that_says(status, body):
    async def reply(request):
        return web.Response(status=status, text=body.replace("PATH", request.path))

    app = web.Application()
    app.router.add_route("*", "/{path:.*}", reply)
    async with Server(app, host="127.0.0.1") as server:
        api = BotApi("1:SeCret", str(server.make_url("")))
        yield api
        await api.close()


@pytest.mark.parametrize("result", ["null", "true", "[]", "{}", '{"id": 1}', '{"username": 7}'])
async def test_an_odd_get_me_is_a_network_error(result):
    async with server_that_says(200, f'{{"ok": true, "result": {result}}}') as api:
        with pytest.raises(NetworkError, match="names no bot"):
            await api.username()


@pytest.mark.parametrize(
    "body", ['{"ok": true}', '{"ok": false}', '{"ok": true, "result": null}', '{"ok", "result"']
)
async def test_an_odd_reply_to_a_poll_is_an_error_that_is_tried_again(body):
    async with server_that_says(200, body) as api:
        with pytest.raises(TelegramError):
            await api.updates(None, 0)


@pytest.mark.parametrize("status", [400, 401, 403, 404, 409, 500, 502])
@pytest.mark.parametrize(
    "body", ['{"ok": false, "description": "Bad Request: no PATH"}', '{"ok": "PATH"}', "PATH"]
)
async def test_an_error_that_quotes_the_path_does_not_show_the_token(status, body):
    async with server_that_says(status, body) as api:
        with pytest.raises(TelegramError) as raised:
            await api.username()
    assert "secret" not in str(raised.value).lower()


async def test_a_local_servers_file_is_read_from_its_disk_or_the_log_says_what_to_do(tmp_path, caplog):
    async with Simulator() as telegram:
        telegram.state.local_folder = tmp_path
        api = BotApi(telegram.token, telegram.url)
        upload = telegram.person().send_document("study.zip", b"PK")
        assert await api.download(upload.file.id) == b"PK"
        await api.close()

    elsewhere = {"ok": True, "result": {"file_path": str(tmp_path / "1:SeCret" / "study.zip")}}
    async with server_that_says(200, json.dumps(elsewhere)) as api:
        with pytest.raises(BadRequest):
            await api.download("id")
    assert "without --local" in caplog.text
    assert "SeCret" not in caplog.text


def test_there_are_root_certificates_where_the_system_has_none(monkeypatch):
    monkeypatch.setattr(ssl.SSLContext, "load_default_certs", lambda *_: None)
    assert ssl.create_default_context().cert_store_stats()["x509_ca"] == 0
    assert trusted_roots().cert_store_stats()["x509_ca"] > 50
