"""What is read of a request: its page's link, its cookie, its origin, its languages and its source."""

import hashlib
import re
import secrets
from contextlib import suppress
from functools import lru_cache
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network
from urllib.parse import parse_qsl, quote, unquote, urlsplit

from aiohttp import web

from bot.channels.settings import WebOptions, is_local
from bot.channels.web.chats import CHANNEL
from bot.conversation.events import Address, Link
from bot.conversation.outside_ids import LONGEST_OUTSIDE_ID, id_key, link_of

_COOKIE_SECONDS = 365 * 24 * 3600
# Browsers take a cookie of the second name only over HTTPS, and from no other subdomain.
COOKIE, _SECURE_COOKIE = "matura", "__Host-matura"
_COOKIES = re.compile(rf"(?:^|;)\s*({COOKIE}|{_SECURE_COOKIE})=([0-9a-f]{{48}})\s*(?=;|$)")
_ORIGIN = re.compile(r"https?://[a-z0-9.:\[\]-]{1,260}")
_ID_NAMES = ("id", "prolific_pid", "workerid")


class Browsers:
    def __init__(self, options: WebOptions) -> None:
        self._options = options

    def is_secure(self, request: web.BaseRequest) -> bool:
        # A page's POST names its own origin, so this holds with or without a proxy's headers.
        if origin := request.headers.get("Origin"):
            return origin.startswith("https:")
        public = self._options.public_url == f"https://{request.headers.get('Host')}"
        return public or self._forwarded(request, "Proto") == "https"

    def chat_of(self, request: web.BaseRequest) -> Address | None:
        chats = _chats_in(request.headers.get("Cookie", ""))
        # A plain cookie could have been planted by anyone on the network.
        return chats.get(_SECURE_COOKIE) or (None if self.is_secure(request) else chats.get(COOKIE))

    def new_chat(self, request: web.BaseRequest) -> tuple[Address, dict[str, str]]:
        """The chat, and the headers that lead the browser to it."""
        secret = secrets.token_hex(24)
        rest = f"{secret}; Max-Age={_COOKIE_SECONDS}; Path=/; HttpOnly; SameSite=Lax"
        header = f"{_SECURE_COOKIE}={rest}; Secure" if self.is_secure(request) else f"{COOKIE}={rest}"
        return address_of(secret), {"Set-Cookie": header}

    def is_from_our_page(self, request: web.BaseRequest) -> bool:
        """Browsers name the origin of every POST. A request without one is from a program."""
        origin = request.headers.get("Origin")
        if origin is None:
            return request.headers.get("Sec-Fetch-Site", "same-origin") == "same-origin"
        host = self._forwarded(request, "Host") or request.headers.get("Host")
        if self._options.public_url.partition("://")[2] == host:
            return origin == self._options.public_url
        return origin in (self._options.public_url, f"http://{host}", f"https://{host}")

    def unknown_address(self, request: web.BaseRequest, port: int) -> str:
        """The address of a page that came through a tunnel or proxy which --public-url does not name."""
        origin = request.headers.get("Origin", "")
        is_own_page = request.headers.get("Sec-Fetch-Site") in (None, "same-origin")
        if not (is_own_page and _ORIGIN.fullmatch(origin)) or origin == self._options.public_url:
            return ""
        is_direct = origin.endswith(f":{port}") and (is_local(origin) or not _peer(request).is_loopback)
        return "" if is_direct and self.is_from_our_page(request) else origin

    def source_of(self, request: web.BaseRequest) -> object:
        """For counting newcomers. One IPv6 customer has a whole /64."""
        source = self._forwarded(request, "For") if self._is_proxied(request) else request.remote
        if not source:
            # As through `ssh -R`, which does not say who called. The limit on all newcomers still holds.
            return self.chat_of(request)
        with suppress(ValueError):
            if ":" in source and "." not in source:
                return ip_network(f"{source}/64", strict=False)
        return source

    def _forwarded(self, request: web.BaseRequest, what: str) -> str:
        """The last value is the proxy's own. Earlier ones may come from the client."""
        values = request.headers.getall(f"X-Forwarded-{what}", ())
        return values[-1].rpartition(",")[2].strip() if values and self._is_proxied(request) else ""

    def _is_proxied(self, request: web.BaseRequest) -> bool:
        peer, options = _peer(request), self._options
        return bool(options.public_url and peer.is_loopback) or any(peer in net for net in options.proxies)


def _peer(request: web.BaseRequest) -> IPv4Address | IPv6Address:
    """With --host ::, an IPv4 address comes in the form of IPv6."""
    peer = ip_address(request.remote or "0.0.0.0")
    return (peer.ipv4_mapped or peer) if isinstance(peer, IPv6Address) else peer


@lru_cache(maxsize=2048)
def _chats_in(cookies: str) -> dict[str, Address]:
    """By the cookie's name. Of two with one name, the first counts."""
    return {name: address_of(secret) for name, secret in reversed(_COOKIES.findall(cookies))}


def address_of(cookie: str) -> Address:
    """A hash, so that a copy of the database opens no chat. The letter keeps it apart from Telegram's ids."""
    return Address(CHANNEL, "w" + hashlib.sha256(cookie.encode()).hexdigest()[:32])


@lru_cache(maxsize=256)
def languages_in(header: str) -> tuple[str, ...]:
    """Browsers list them best first."""
    return tuple(part.partition(";")[0].strip().lower() for part in header.split(","))


def path_of(payload: str) -> str:
    """A payload is a study's name, `_` and an outside id. An invitation has no name."""
    name, _, rest = payload.partition("_")
    if not name:
        return f"/r/{rest}" if rest else "/"
    return f"/s/{quote(name)}" + (f"?id={quote(rest)}" if rest else "")


@lru_cache(maxsize=4096)
def read_address(address: str) -> tuple[str, Link]:
    """The payload of a page's path and query, and all that they say of a reader."""
    parts = urlsplit(address)
    kind, _, name = unquote(parts.path).strip("/").partition("/")
    if kind == "r":
        return f"_{name}", Link()
    if kind != "s" or not name:
        return "", Link()
    given = {key.lower(): value.strip() for key, value in parse_qsl(parts.query) if id_key(value)}
    outside_id = next((given[key] for key in _ID_NAMES if key in given), "")
    payload = f"{name.partition('_')[0]}_{outside_id}" if outside_id else name
    link, session_id = link_of(payload), given.get("session_id", "")[:LONGEST_OUTSIDE_ID]
    prolific = link.prolific or "prolific_pid" in given
    return payload, link._replace(prolific=prolific, session_id=session_id)


def is_invitation(payload: str) -> bool:
    return payload.startswith("_")
