"""Connecting to Telegram, and the channel that the rest of the bot sees."""

import asyncio
import hashlib
import os
import sys
import tempfile
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import asynccontextmanager, suppress
from pathlib import Path

from telegram.error import InvalidToken, TelegramError

from bot.channels.telegram.api import BotApi, UntrustedServer
from bot.channels.telegram.menus import MenuSender
from bot.channels.telegram.receiver import Receiver
from bot.channels.telegram.sender import Sender, with_retries
from bot.channels.telegram.updates import CHANNEL
from bot.conversation.events import Upload
from bot.conversation.outgoing import Message, Queued
from bot.runtime.channel import Channel
from bot.runtime.clock import Clock
from bot.runtime.dispatch import Dispatcher
from bot.runtime.engine import Engine, Transaction
from bot.runtime.incidents import Incidents
from bot.store import files, outbox, polls
from content.problems import Refusal

_CONNECT_PAUSES = (0.2, 0.5, 1, 2, 4)
_DOWNLOAD_PAUSES = (1, 2, 3, 4)


class Unreachable(Refusal):
    """Telegram may be there at the next try."""


class Telegram:
    def __init__(self, api: BotApi, username: str, rate: float, clock: Clock, incidents: Incidents) -> None:
        self._api, self._username, self._clock, self._incidents = api, username, clock, incidents
        self.name, self.title = CHANNEL, f"@{username}"
        self._sender = Sender(api, username, clock, incidents, rate)
        self._menus = MenuSender(api, username, self._sender)
        self.receipts = self._sender.receipts

    async def open(self, engine: Engine) -> None:
        self._stored_menus = await polls.menus(engine.db)
        self._menus.sent = dict(self._stored_menus)

    async def listen(self, inbox: Dispatcher, last_poll: float | None) -> None:
        receiver = Receiver(self._api, self._username, self._sender, self._clock, self._incidents)
        menus = asyncio.create_task(self._menus.keep_sending())
        try:
            await receiver.run(inbox, last_poll)
        finally:
            menus.cancel()

    async def store(self, tx: Transaction, queued: Sequence[Queued]) -> Callable[[], None]:
        kept = list(self._sender.without_floods(tx, queued))
        await outbox.queue(tx.db, kept)
        if (menus := dict(self._menus.sent)) != self._stored_menus:
            await polls.save_menus(tx.db, menus)

        def deliver() -> None:
            self._stored_menus = menus
            self._sender.after_commit(tx)
            self.send(kept)

        return deliver

    def send(self, queued: Sequence[Queued]) -> None:
        for id, item in queued:
            if isinstance(item, Message):
                self._sender.send(id, item)
            else:
                # It leaves the outbox at once: its wait may be long, and an erased chat's id must not stay.
                self._menus.put(item.chat, item)
                self._sender.report_done(item.chat, id)

    async def close(self, patience: float) -> None:
        await self._sender.close(patience)

    def link(self, payload: str) -> str:
        return f"https://t.me/{self._username}?start={payload}"

    async def download(self, upload: Upload) -> bytes | None:
        with suppress(TelegramError):
            return await with_retries(lambda: self._api.download(upload.file_id), _DOWNLOAD_PAUSES)
        return None


@asynccontextmanager
async def connect_telegram(
    token: str, url: str, rate: float, clock: Clock, incidents: Incidents
) -> AsyncIterator[Channel]:
    refusal = "Another Matura is already running with this token. Stop it first: two would lose answers."
    with files.locked(_token_lock(token, url), refusal):
        api = BotApi(token, url)
        try:
            yield Telegram(api, await _username(api, url), rate, clock, incidents)
        finally:
            await api.close()


def _token_lock(token: str, url: str) -> Path:
    # One for each user, who could not open a lock file that another had left behind.
    user = "" if sys.platform == "win32" else os.getuid()
    digest = hashlib.sha256(f"{user} {url.rstrip('/')} {token}".encode()).hexdigest()[:16]
    return Path(tempfile.gettempdir()) / f"matura-{digest}.lock"


async def _username(api: BotApi, url: str) -> str:
    try:
        return await with_retries(api.username, _CONNECT_PAUSES)
    except InvalidToken:
        raise Refusal(
            "Telegram does not accept this token. Send /mybots to @BotFather, "
            "and copy the bot's whole API token into MATURA_TOKEN."
        ) from None
    except UntrustedServer as error:
        raise Refusal(
            f"Cannot trust the server at {url}. {error.message.rstrip('.')}. "
            "Check this machine's date. If your network or your own server uses a private certificate, "
            "name its authority's file in SSL_CERT_FILE."
        ) from None
    except TelegramError as error:
        advice = "Check the network, and MATURA_API_URL."
        raise Unreachable(f"Cannot reach Telegram at {url} ({error.message[:100]}). {advice}") from None
