"""Origins, cookies, limits and bad input."""

import asyncio
from ipaddress import ip_network

import pytest

from bot.channels.settings import WebOptions, web_options
from bot.channels.web import api, server
from bot.channels.web.browsers import path_of, read_address
from bot.channels.web.reach import for_the_room
from content.problems import Refusal
from small_studies import small_study
from web_tabs import Line, on_the_web

STUDY = small_study(min_answer_seconds=0, questions_first=False)


async def test_cookies_origins_and_the_content_policy(database):
    async with on_the_web(database, STUDY) as site:
        tab = site.tab()
        page = await tab.get("/s/small")
        assert "default-src 'none'" in page.headers["content-security-policy"]
        assert (await tab.get("/static/channel.py")).status == 404
        cookie = (await tab.post("hello")).headers["set-cookie"]
        assert "HttpOnly" in cookie and "SameSite=Lax" in cookie and "Secure" not in cookie
        tab.headers["Origin"] = site.url.replace("http", "https")
        cookie = (await tab.post("hello")).headers["set-cookie"]
        assert cookie.startswith("__Host-") and cookie.endswith("; Secure")
        for origin in ("https://example.org", "null", site.url + "0"):
            tab.headers["Origin"] = origin
            assert (await tab.post("hello")).status == 403


async def test_bad_requests_are_refused_and_change_nothing(database, caplog):
    async with on_the_web(database, STUDY) as site:
        tab = site.tab()
        await tab.begin()
        for fields in ({}, {"id": -1}, {"id": "x"}, {"id": 1, "text": "\ud800"}, {"id": 1, "link": "//["}):
            assert (await tab.post("text", **fields)).status == 400
        assert (await tab.line.send("POST", "/api/tap", b"[", tab.headers)).status == 400
        assert (await tab.post("poll", cursor="1.2.3.4.5.6.x")).json["reset"]
        assert (await tab.post("text", id=1, text="x" * api.LARGEST_REQUEST)).status == 413
        assert await tab.press("Go to the questions") == ""
    assert caplog.text == ""


@pytest.mark.parametrize(("proxies", "status"), [((), 429), ((ip_network("127.0.0.1"),), 200)])
async def test_newcomers_are_counted_by_a_forwarded_address_only_from_a_named_proxy(
    database, monkeypatch, proxies, status, on_disk
):
    monkeypatch.setattr(api, "NEWCOMERS_OF_ONE_ADDRESS", 1)
    async with on_the_web(database, STUDY, proxies=proxies) as site:
        first, second = site.tab(), site.tab()
        first.headers["X-Forwarded-For"] = "203.0.113.1"
        second.headers["X-Forwarded-For"] = "203.0.113.1, 203.0.113.2"
        await first.begin()
        await second.load()
        assert (await second.post("tap", id=1, data=second.buttons[0][1]["data"])).status == status
        assert await first.press("Go to the questions") == ""
        assert b"203.0.113" not in on_disk()


async def test_idle_connections_give_way_to_readers(database, monkeypatch):
    monkeypatch.setattr(server, "room_for_connections", lambda: 3)
    async with on_the_web(database, STUDY) as site:
        tab, idle = site.tab(), [Line(site.url) for _ in range(4)]
        await tab.begin()
        for line in idle:
            await line.send("GET", "/")
        assert (await tab.post("poll", cursor="")).status == 200
        with pytest.raises((OSError, asyncio.IncompleteReadError)):
            await idle[0].send("GET", "/")
        for line in idle:
            line.close()


async def test_a_port_in_use_is_named(database, tmp_path):
    async with on_the_web(database) as site:
        with pytest.raises(Refusal, match="Cannot listen on port"):
            async with on_the_web(tmp_path / "other.db", port=int(site.url.rpartition(":")[2])):
                pass


@pytest.mark.parametrize(
    ("link", "payload"),
    [
        ("/s/news/", "news"),
        ("/s/news?fbclid=1&prolific_pid=a%20b", "news_a b"),
        ("/s/news?PROLIFIC_PID={{%PROLIFIC_PID%}}&workerId=7", "news_7"),
        ("/s/news?id=", "news"),
        ("/r/abc", "_abc"),
        ("/?id=7", ""),
    ],
)
def test_links_stand_for_payloads(link, payload):
    assert read_address(link)[0] == payload == read_address(path_of(payload))[0]


def test_settings_are_checked():
    assert web_options(80, "localhost", "HTTPS://Bücher.example:443/", "::1").public_url == (
        "https://xn--bcher-kva.example"
    )
    for wrong in (("example.org", "", ""), ("::1", "https://example.org/study", ""), ("::1", "", "caddy")):
        with pytest.raises(Refusal):
            web_options(80, *wrong)


def test_a_public_url_without_a_scheme_is_told_so():
    with pytest.raises(Refusal, match="starts with https://"):
        web_options(80, "localhost", "study.example.org", "")


def test_a_room_gets_a_code_and_a_warning():
    code, warning = for_the_room(WebOptions(80, "10.0.0.2"), ["http://10.0.0.2/s/news"])
    assert "█" in code and "trusted network" in warning
    [code] = for_the_room(WebOptions(80, public_url="https://example.org"), ["link"])
    [advice] = for_the_room(WebOptions(80), ["link"])
    assert "█" in code and "--public-url" in advice


async def test_a_caller_who_resets_before_being_accepted_does_not_close_the_port(database, monkeypatch):
    loop, failures = asyncio.get_running_loop(), [OSError(22, "The network name is no longer available")] * 2
    accept = loop.sock_accept

    async def accept_as_on_windows(port):
        if failures:
            raise failures.pop()
        return await accept(port)

    monkeypatch.setattr(loop, "sock_accept", accept_as_on_windows)
    async with on_the_web(database, STUDY) as site:
        assert (await site.tab().get("/")).status == 200 and not failures


async def test_a_chat_has_eight_polls_at_once_and_each_ends_in_time(database, monkeypatch):
    monkeypatch.setattr(api, "_POLL_SECONDS", 1)
    async with on_the_web(database, STUDY) as site:
        tab, lines = site.tab(), [Line(site.url) for _ in range(9)]
        await tab.begin()
        replies = await asyncio.gather(*(tab.post("poll", line) for line in lines))
        assert sorted(reply.status for reply in replies) == [200] * 8 + [429]
        assert not any(reply.json.get("messages") for reply in replies)
        assert (await tab.post("poll", cursor="")).status == 200
        for line in lines:
            line.close()
