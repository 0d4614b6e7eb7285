"""Telling whoever started Matura who can open its web link, and what to do if readers cannot."""

import asyncio
import io
import secrets
from collections.abc import Callable, Iterable, Iterator
from http import HTTPStatus

import aiohttp
import segno

from bot.channels.settings import WebOptions, is_local
from bot.channels.tls import trusted_roots

CHECK_PATH = "/api/check"
_PATIENCE_SECONDS = 10
# A tunnel may be started after Matura, and a new name takes minutes to spread.
_RETRY_SECONDS = (1, 2, 5, 10, 30)


def for_the_room(options: WebOptions, links: Iterable[str]) -> Iterator[str]:
    if is_local(options.url(options.port)):
        if not options.public_url:
            yield (
                "Web links open on this machine only. For a room, add --host 0.0.0.0. "
                "Behind a tunnel or proxy, add --public-url and its address."
            )
        return
    for link in links:
        code = io.StringIO()
        segno.make_qr(link).terminal(code, compact=True, border=2)
        yield f"{code.getvalue()}{link}"
    if not options.public_url.startswith("https:"):
        yield (
            "This is plain HTTP, for a trusted network only: others on it could read or take over any chat, "
            "a researcher's too. On the internet, use HTTPS, as docs/running.md describes."
        )


class LinkCheck:
    """Calls the public address as a page does, and sees whether this very process answers."""

    def __init__(self, public_url: str, own_url: str) -> None:
        self._url, self._own_url = public_url, own_url
        self.answer = secrets.token_hex(16).encode()

    async def run(self, announce: Callable[[str], object]) -> None:
        """Returns once the link works. Each new reason why it does not is announced."""
        told, pauses = set(), iter(_RETRY_SECONDS)
        while fault := await self._fault():
            if fault not in told:
                told.add(fault)
                announce(
                    f"Readers cannot open {self._url}: {fault}. Check --public-url, and that your tunnel "
                    f"or proxy is running and leads to {self._own_url}. Matura keeps trying."
                )
            await asyncio.sleep(next(pauses, _RETRY_SECONDS[-1]))
        if is_local(self._url):
            announce(f"Readers can open {self._url}, on this machine only.")
        else:
            announce(f"Readers can open {self._url}. It was checked from here, so try it on a phone too.")

    async def _fault(self) -> str:
        timeout = aiohttp.ClientTimeout(total=_PATIENCE_SECONDS)
        # Loading the certificates takes long enough to hold up a tap.
        tls = await asyncio.to_thread(trusted_roots) if self._url.startswith("https:") else True
        try:
            async with (
                aiohttp.ClientSession(timeout=timeout, trust_env=not is_local(self._url)) as session,
                session.post(
                    self._url + CHECK_PATH,
                    json={},
                    headers={"Origin": self._url},
                    allow_redirects=False,
                    ssl=tls,
                ) as response,
            ):
                if response.status == HTTPStatus.OK:
                    is_ours = await response.content.read(len(self.answer)) == self.answer
                    return "" if is_ours else "another program answers there"
                if "Location" in response.headers:
                    return f"it redirects to {response.headers['Location'].removesuffix(CHECK_PATH)[:200]!r}"
                return f"it answers with the HTTP error {response.status}"
        except TimeoutError:
            return f"it gave no answer in {_PATIENCE_SECONDS} seconds"
        except aiohttp.ClientConnectorCertificateError:
            return "its certificate cannot be verified"
        except aiohttp.ClientSSLError:
            return "HTTPS does not work there"
        except aiohttp.ClientConnectorDNSError:
            return "its name cannot be found"
        except (aiohttp.ClientError, ValueError):
            return "nothing answers there"
