import asyncio

import pytest
from telegram.error import NetworkError

from bot.delivery.api import Api
from bot.outgoing import Message
from bot.simulator import Simulator


async def test_the_heading_and_the_code_are_marked_and_nothing_else_is():
    async with Simulator() as telegram:
        ann, api = telegram.person(), Api(telegram.token, telegram.url)
        ann.send("hello")
        await api.send(Message(ann.id, "🏁 <b>C1</b> *is* it:\nC1", heading="👍 Done", code="C1"))
        await api.close()

    shown = ann.chat.last
    assert shown.text == "👍 Done\n\n🏁 <b>C1</b> *is* it:\nC1"
    assert [(one.type, shown.text[one.start : one.end], one.end) for one in shown.entities] == [
        ("bold", "👍 Done", 6),
        ("code", "C1", len(shown.text)),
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
        plain, secure = (Api(telegram.token, telegram.url.replace("http", s)) for s in ("http", "https"))

        assert await plain.username() == telegram.username
        with pytest.raises(NetworkError):
            await secure.username()
        await plain.close()
        await secure.close()

    assert asked == [f"CONNECT {telegram.url.removeprefix('http://')} HTTP/1.1\r\n"]
