"""The web server, and the channel that the rest of the bot sees."""

import socket
from collections.abc import Callable, Sequence

from aiohttp import web

from bot.channels.settings import WebOptions
from bot.channels.web.api import Api
from bot.channels.web.batching import Batcher
from bot.channels.web.browsers import Browsers, path_of
from bot.channels.web.chats import CHANNEL, Chats
from bot.channels.web.reach import CHECK_PATH, LinkCheck
from bot.channels.web.server import Server, json_reply, reply
from bot.conversation.events import Address, Event, Upload
from bot.conversation.outgoing import Queued
from bot.runtime.channel import run_together
from bot.runtime.clock import Clock
from bot.runtime.dispatch import Dispatcher
from bot.runtime.engine import Engine, Transaction
from bot.runtime.incidents import Incidents, log
from bot.store import outbox
from content.problems import Refusal

_BACKLOG = 2048
# Anyone can send any address, so only a few are logged.
_MOST_UNKNOWN_ADDRESSES = 3


class Web:
    def __init__(self, options: WebOptions, port: socket.socket, clock: Clock, incidents: Incidents) -> None:
        self._port, self._incidents = port, incidents
        self._number = port.getsockname()[1]
        self.name, self.title = CHANNEL, options.url(self._number)
        self.link_check = LinkCheck(options.public_url, options.own_url(self._number))
        self._browsers, self._unknown_addresses = Browsers(options), set[str]()
        # Those who have access with no invitation.
        self.researchers: list[Address] = []
        self._server = Server(self._answer, incidents)
        self._batcher = Batcher(clock)
        self.receipts = list[Event]()
        # Messages from outside a transaction. They are stored with the next one that succeeds.
        self._unstored: list[Queued] = []

    async def open(self, engine: Engine) -> None:
        self._engine, self._chats = engine, Chats(engine, self._batcher, self.receipts)
        self._api = Api(engine.world, self._chats, self._batcher, self._browsers, self._server)

    async def store(self, tx: Transaction, queued: Sequence[Queued]) -> Callable[[], None]:
        earlier = list(self._unstored)
        await outbox.mark_sent(tx.db, [one.id for one in earlier if one.id])
        show = await self._chats.store(tx, [*earlier, *queued])

        def deliver() -> None:
            show()
            del self._unstored[: len(earlier)]
            for toast in tx.toasts:
                if toast.chat.channel == CHANNEL and (tap := self._batcher.pending.get(int(toast.query))):
                    tap.toast = toast.text

        return deliver

    def send(self, queued: Sequence[Queued]) -> None:
        self._unstored += queued

    async def listen(self, inbox: Dispatcher, last_poll: float | None) -> None:
        await self._chats.start_unseen_cards(last_poll or self._batcher.now())
        await run_together(
            self._batcher.run(inbox, last_poll),
            self._batcher.watch_for_stalls(),
            self._server.keep_accepting(self._port),
        )

    async def close(self, patience: float) -> None:
        """At once, since pages repeat whatever they get no reply to."""
        self._server.drop_connections()

    async def _answer(self, request: web.BaseRequest) -> web.Response:
        if request.path == CHECK_PATH and self._browsers.is_from_our_page(request):
            return reply(self.link_check.answer, "text/plain")
        if request.path == "/api/hello" and (refusal := self._check_address(request)) is not None:
            return refusal
        return await self._api.handle(request)

    def _check_address(self, request: web.BaseRequest) -> web.Response | None:
        """Where the page works all the same, the links that Matura gives out are still wrong."""
        if not (address := self._browsers.unknown_address(request, self._number)):
            return None
        if address not in self._unknown_addresses and len(self._unknown_addresses) < _MOST_UNKNOWN_ADDRESSES:
            self._unknown_addresses.add(address)
            advice = f"If that is your tunnel or proxy, start again with --public-url {address}"
            log.warning("A page was opened at %s. %s", address, advice)
        if self._browsers.is_from_our_page(request):
            return None
        text = f"This link is not ready. If you run this study, start Matura with --public-url {address}"
        return json_reply({"error": "forbidden", "text": text}, 403)

    def link(self, payload: str) -> str:
        return self.title + path_of(payload)

    async def download(self, upload: Upload) -> bytes | None:
        return self._api.uploads.get(upload.file_id)


def open_port(options: WebOptions) -> socket.socket:
    family = socket.AF_INET6 if ":" in options.host else socket.AF_INET
    try:
        return socket.create_server(
            (options.host, options.port), family=family, backlog=_BACKLOG, dualstack_ipv6=options.host == "::"
        )
    except OSError as error:
        cause = (error.strerror or "").partition(" (")[0]
        raise Refusal(
            f"Cannot listen on port {options.port} of {options.host}: {cause}. Try another port or host."
        ) from None
