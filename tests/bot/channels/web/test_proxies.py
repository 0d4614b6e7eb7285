"""The link through real proxies and a real tunnel. Each listens on loopback, and only for its test."""

import asyncio
import getpass
import os
import shutil
import subprocess
from contextlib import AsyncExitStack, asynccontextmanager, closing, suppress
from random import Random

import pytest
from aiohttp import web
from aiohttp.test_utils import RawTestServer

from bot.channels.web import api, reach
from small_studies import small_study
from web_tabs import Tab, WebReader, free_port, on_the_web

STUDY = small_study(min_answer_seconds=0, questions_first=False)
PATIENCE = 30
NGINX = """
daemon off; master_process off; pid nginx.pid; error_log stderr crit; events {{}}
http {{
    access_log off; client_body_temp_path t; proxy_temp_path t; fastcgi_temp_path t; uwsgi_temp_path t;
    scgi_temp_path t;
    server {{ listen 127.0.0.1:{outer}; location / {{ proxy_pass http://127.0.0.1:{inner}; }} }}
}}
"""
CADDY = """{{
    admin off
    auto_https off
}}
http://127.0.0.1:{outer} {{
    bind 127.0.0.1
    reverse_proxy 127.0.0.1:{inner}
}}
"""
SSHD = """
ListenAddress 127.0.0.1:{port}
HostKey {folder}/key
AuthorizedKeysFile {folder}/key.pub
PidFile none
StrictModes no
PasswordAuthentication no
KbdInteractiveAuthentication no
AllowTcpForwarding remote
MaxSessions 0
"""


def program(name):
    return shutil.which(name) or shutil.which(name, path="/usr/sbin") or pytest.skip(f"needs {name}")


@asynccontextmanager
async def listening(folder, port, *command):
    own_home = dict.fromkeys(("HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME"), str(folder))
    process = await asyncio.create_subprocess_exec(*command, env=own_home, stdin=subprocess.DEVNULL)
    try:
        async with asyncio.timeout(PATIENCE):
            while not await is_open(port):
                assert process.returncode is None, command
                await asyncio.sleep(0.02)
        yield
    finally:
        if process.returncode is None:
            process.kill()
        await process.wait()


async def is_open(port):
    try:
        (await asyncio.open_connection("127.0.0.1", port))[1].close()
    except OSError:
        return False
    return True


def nginx(folder, outer, inner):
    (folder / "nginx.conf").write_text(NGINX.format(outer=outer, inner=inner))
    return listening(folder, outer, program("nginx"), "-e", "stderr", "-p", folder, "-c", "nginx.conf")


def caddy(folder, outer, inner):
    (folder / "Caddyfile").write_text(CADDY.format(outer=outer, inner=inner))
    command = (program("caddy"), "run", "--adapter", "caddyfile", "--config", folder / "Caddyfile")
    return listening(folder, outer, *command)


@asynccontextmanager
async def ssh(folder, outer, inner):
    port, key, sshd = free_port(), folder / "key", (program("sshd"), "-f", folder / "sshd.conf")
    subprocess.run([program("ssh-keygen"), "-q", "-t", "ed25519", "-N", "", "-f", key], check=True)
    (folder / "sshd.conf").write_text(SSHD.format(port=port, folder=folder))
    (folder / "hosts").write_text(f"[127.0.0.1]:{port} {key.with_suffix('.pub').read_text()}")
    if (tried := subprocess.run([*sshd, "-t"], capture_output=True)).returncode:
        pytest.skip(f"sshd cannot run here: {tried.stderr.decode()}")
    options = ("-oBatchMode=yes", "-oIdentitiesOnly=yes", f"-oUserKnownHostsFile={folder}/hosts")
    client = (program("ssh"), "-F", os.devnull, "-N", "-i", key, "-p", str(port), *options)
    tunnel = ("-R", f"127.0.0.1:{outer}:127.0.0.1:{inner}", f"{getpass.getuser()}@127.0.0.1")
    async with listening(folder, port, *sshd, "-D", "-e"), listening(folder, outer, *client, *tunnel):
        yield


@asynccontextmanager
async def relay(_, outer, inner):
    """Passes bytes on and adds no header, as a tunnel does. It needs no other program."""

    async def copy(reader, writer):
        with closing(writer), suppress(OSError):
            while data := await reader.read(2**16):
                writer.write(data)

    async def connect(reader, writer):
        inner_reader, inner_writer = await asyncio.open_connection("127.0.0.1", inner)
        await asyncio.gather(copy(reader, inner_writer), copy(inner_reader, writer))

    with closing(await asyncio.start_server(connect, "127.0.0.1", outer)):
        yield


async def printed(site, words):
    async with asyncio.timeout(PATIENCE):
        while not (found := [line for line in site.lines if words in line]):
            await asyncio.sleep(0.01)
    return found[0]


@pytest.fixture(autouse=True)
def prompt_retries(monkeypatch):
    monkeypatch.setattr(reach, "_RETRY_SECONDS", (0.05,))


@pytest.mark.parametrize("proxy", [nginx, caddy, ssh, relay])
async def test_the_public_url_alone_is_enough_and_is_checked(proxy, database, tmp_path, rows, caplog):
    outer, inner = free_port(), free_port()
    url = f"http://127.0.0.1:{outer}"
    async with on_the_web(database, STUDY, port=inner, public_url=url) as site:
        complaint = await printed(site, f"Readers cannot open {url}: nothing answers there")
        assert f"leads to http://127.0.0.1:{inner}" in complaint
        async with proxy(tmp_path, outer, inner):
            await printed(site, f"Readers can open {url}")
            await WebReader(f"{url}/s/small", Random(1)).take_part(PATIENCE)
    assert rows("SELECT status FROM enrolments") == [("finished",)]
    assert "--public-url" not in caplog.text


@pytest.mark.parametrize(("proxy", "status"), [(nginx, 403), (caddy, 200), (ssh, 200), (relay, 200)])
async def test_a_missing_public_url_is_named(proxy, status, database, tmp_path, caplog):
    outer, inner = free_port(), free_port()
    advice = f"--public-url http://127.0.0.1:{outer}"
    async with on_the_web(database, STUDY, port=inner) as site, proxy(tmp_path, outer, inner):
        await site.tab().load()
        assert "--public-url" not in caplog.text
        site.tabs.append(tab := Tab(f"http://127.0.0.1:{outer}/s/small"))
        for _ in range(2):
            reply = await tab.post("hello")
    assert reply.status == status and (status == 200 or advice in reply.json["text"])
    assert caplog.text.count(advice) == 1


@pytest.mark.parametrize(
    ("callers", "status"), [(("10.0.0.1", "10.0.0.2"), 200), (("10.0.0.1",) * 2, 429), (("", ""), 200)]
)
async def test_readers_behind_a_proxy_on_this_machine_are_counted_apart(
    database, monkeypatch, callers, status
):
    monkeypatch.setattr(api, "NEWCOMERS_OF_ONE_ADDRESS", 1)
    port = free_port()
    async with on_the_web(database, STUDY, port=port, public_url=f"http://127.0.0.1:{port}") as site:
        for caller in callers:
            tab = site.tab()
            tab.headers |= {"X-Forwarded-For": caller} if caller else {}
            await tab.load()
            reply = await tab.post("tap", id=1, data=tab.buttons[0][1]["data"])
    assert reply.status == status


@pytest.mark.parametrize(
    ("scheme", "reply", "fault"),
    [
        ("http", {"text": "Welcome"}, "another program answers there"),
        ("http", {"status": 502}, "it answers with the HTTP error 502"),
        (
            "http",
            {"status": 308, "headers": {"Location": "https://127.0.0.1:1/api/check"}},
            "to 'https://127.0.0.1:1'",
        ),
        ("https", {}, "HTTPS does not work there"),
    ],
)
async def test_the_check_says_why_readers_cannot_open_the_link(database, scheme, reply, fault):
    async def answer(request):
        return web.Response(**reply)

    async with AsyncExitStack() as stack:
        other = await stack.enter_async_context(RawTestServer(answer, host="127.0.0.1"))
        url = f"{scheme}://127.0.0.1:{other.port}"
        site = await stack.enter_async_context(on_the_web(database, STUDY, public_url=url, port=free_port()))
        assert fault in await printed(site, "Readers cannot open")
