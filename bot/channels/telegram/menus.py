"""Command menus. Telegram allows few changes to them, so they are sent only when they change.

They have a queue of their own, since a refusal can last for minutes and must hold up no message.
"""

import asyncio
import zlib

from telegram.error import BadRequest, Forbidden, RetryAfter, TelegramError

from bot.channels.telegram.api import BotApi, Commands
from bot.channels.telegram.sender import Sender, seconds_to_wait
from bot.conversation.commands import menu
from bot.conversation.events import UNADDRESSED, Address
from bot.conversation.outgoing import Menu, Priority
from content.wording.catalogue import BASE_LANGUAGE, Catalogues, parent_of

_MOST_TRIES = 6
_RETRY_SECONDS = 2

# Whose menu it is: a chat's, or that of everyone whose Telegram is in this language.
Scope = Address | str


class MenuSender:
    def __init__(self, api: BotApi, username: str, sender: Sender) -> None:
        self._api, self._username, self._sender = api, username, sender
        # A checksum of each public or researcher's menu that Telegram has. Participants are left out,
        # since their chat's id must be stored nowhere else.
        self.sent: dict[str, int] = {}
        self._waiting: dict[Scope, Menu] = {}
        self._news = asyncio.Event()

    def put(self, scope: Scope, wanted: Menu) -> None:
        if self.sent.get(self._key(scope)) != _checksum(wanted.commands):
            self.sent.pop(self._key(scope), None)
            self._waiting[scope] = wanted
            self._news.set()

    async def keep_sending(self) -> None:
        catalogues = Catalogues()
        # Telegram takes two-letter codes only, so all of Chinese shares a menu until /language is used.
        for language in dict.fromkeys(map(parent_of, (BASE_LANGUAGE, *catalogues.languages))):
            self.put(language, Menu(UNADDRESSED, menu(catalogues.pick(language))))
        failures = 0
        while True:
            if not self._waiting:
                self._news.clear()
                await self._news.wait()
            # Someone is waiting for a chat's own menu.
            scope = min(self._waiting, key=lambda one: isinstance(one, str))
            wanted = self._waiting.pop(scope)
            try:
                await self._send(scope, wanted)
            except (BadRequest, Forbidden):
                pass  # As for a researcher who has never opened the bot.
            except TelegramError as error:
                # A menu is a convenience, so it is given up after a few tries.
                failures += not (self._sender.offline or isinstance(error, RetryAfter))
                if failures < _MOST_TRIES:
                    self._waiting = {scope: wanted} | self._waiting
                    await asyncio.sleep(seconds_to_wait(error) or _RETRY_SECONDS)
                    continue
            failures = 0

    async def _send(self, scope: Scope, wanted: Menu) -> None:
        await self._api.set_menu(None if scope == BASE_LANGUAGE else scope, wanted.commands)
        if wanted.commands and wanted.priority is Priority.RESEARCH and scope not in self._waiting:
            self.sent[self._key(scope)] = _checksum(wanted.commands)
            # A receipt brings about a transaction, which stores the checksums.
            self._sender.report_done(wanted.chat)

    def _key(self, scope: Scope) -> str:
        return f"{self._username} {scope if isinstance(scope, str) else scope.id}"


def _checksum(commands: Commands) -> int:
    return zlib.crc32(repr(commands).encode())
