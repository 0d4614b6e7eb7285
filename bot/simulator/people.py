"""What a person can do in a chat with the bot."""

import itertools
import re
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import TypeVar

from bot.simulator.calls import ApiError, Json, bad_request
from bot.simulator.chats import ANONYMOUS, BOT, Chat, ChatMessage, File, Tap, TelegramState, User
from bot.simulator.text import as_delivered
from bot.simulator.updates import QueuedUpdate

T = TypeVar("T")
START_PAYLOAD = re.compile(r"[A-Za-z0-9_-]{1,64}")
COMMAND = re.compile(r"/\w+(?:@(\w+))?(?:\s|$)")
MEMBER = {"status": "member"}
LEFT = {"status": "left"}
KICKED = {"status": "kicked", "until_date": 0}
DEFAULT_TIMEOUT = 10.0
_query_ids = itertools.count(4_000_000_000_000_000_000)


@dataclass(eq=False)
class Person:
    """A user in one chat: their private one, or a group (see `inside`)."""

    _state: TelegramState
    user: User
    chat: Chat
    _thread: int | None = None
    _anonymous: bool = False
    taps: list[Tap] = field(default_factory=list)

    @property
    def id(self) -> int:
        return self.user.id

    @property
    def menu(self) -> dict[str, str]:
        """The commands that Telegram offers them here, with descriptions. A chat's own win."""
        scopes = itertools.product((self.chat.id, None), (self.user.language_code.partition("-")[0], ""))
        return next(filter(None, map(self._state.menus.get, scopes)), {})

    def inside(self, group: Chat, *, thread: int | None = None, anonymous: bool = False) -> "Person":
        """An anonymous admin's messages come from a stand-in account. Their taps come from their own."""
        return Person(self._state, self.user, group, thread, anonymous)

    def send(self, text: str) -> ChatMessage:
        return self._post(text)

    def open_link(self, payload: str) -> ChatMessage:
        """Follow `t.me/<bot>?start=<payload>`."""
        return self.send(f"/start {payload}" if START_PAYLOAD.fullmatch(payload) else "/start")

    def send_document(self, name: str, content: bytes, caption: str = "") -> ChatMessage:
        return self._post(caption, File(name, content))

    def send_sticker(self) -> ChatMessage:
        details = {"width": 512, "height": 512, "type": "regular", "is_animated": False, "is_video": False}
        return self._post("", File("sticker.webp", b"RIFF", "sticker", details))

    def send_voice(self) -> ChatMessage:
        return self._post("", File("voice.ogg", b"OggS", "voice", {"duration": 1}))

    def edit(self, message: ChatMessage, text: str) -> ChatMessage:
        text, entities = as_delivered(text)
        return self._tell_bot(
            "edited_message", self.chat.edit(replace(message, text=text, entities=entities))
        )

    def delete(self, message: ChatMessage) -> None:
        """The bot is not told. Its edits then fail, and a tap brings it an InaccessibleMessage."""
        self.chat.delete(message.id)

    def tap(self, button: int | str = 0, on: ChatMessage | None = None) -> Tap:
        """Tap by position or label, on the live card or on any message as it once was."""
        message = on or self.chat.card
        for position, each in enumerate(message.buttons if message else ()):
            if button in (position, each.label):
                return self.tap_data(each.data, message)
        raise LookupError(f"No button {button!r} on:\n{message}")

    def tap_data(self, data: str, on: ChatMessage | None = None) -> Tap:
        """Send any button data, as a modified client can."""
        message = on or self.chat.card or self.chat.last
        message_id = message.id if message else 1
        current = self.chat.find(message_id)
        inaccessible = {"chat": self.chat.json, "message_id": message_id, "date": 0}
        query: Json = {
            "id": str(next(_query_ids)),
            "from": self.user.to_json(),
            "message": current.to_json(self.chat) if current else inaccessible,
            "chat_instance": str(self.chat.id),
            "data": data,
        }
        self.chat.known_to_bot = True
        tap = Tap(self.chat, data, self._state.updates.push("callback_query", query))
        self._state.unanswered[query["id"]] = tap
        self.taps.append(tap)
        return tap

    def block(self) -> QueuedUpdate:
        """Block the bot, or remove it from the group."""
        how = "blocked by the user" if self.chat.is_private else "kicked from the group chat"
        self.chat.refusal = ApiError(403, f"Forbidden: bot was {how}")
        return self._change_membership(MEMBER, KICKED)

    def unblock(self) -> QueuedUpdate:
        self.chat.refusal = None
        return self._change_membership(KICKED, MEMBER)

    def deactivate(self) -> None:
        """Delete the account. The bot finds out when it next writes."""
        self.chat.refusal = ApiError(403, "Forbidden: user is deactivated")

    def create_group(self, title: str = "Lab", *, forum: bool = False) -> Chat:
        """A group with the bot in it. Act there through `inside`."""
        number = len(self._state.chats) + 1
        json: Json = {"id": -4_000_000_000 - number, "type": "group", "title": title}
        if forum:
            json |= {"id": json["id"] - 10**12, "type": "supergroup", "is_forum": True}
        group = self._state.add_chat(json)
        self.inside(group)._change_membership(LEFT, MEMBER)
        return group

    def upgrade_group(self, group: Chat) -> Chat:
        """Make it a supergroup, which has another id."""
        upgraded = self._state.add_chat(group.json | {"id": group.id - 10**12, "type": "supergroup"})
        group.refusal = bad_request(
            "group chat was upgraded to a supergroup chat", migrate_to_chat_id=upgraded.id
        )
        notices = {group: {"migrate_to_chat_id": upgraded.id}, upgraded: {"migrate_from_chat_id": group.id}}
        for chat, notice in notices.items():
            self._state.updates.push("message", chat.add(ChatMessage(self.user)).to_json(chat) | notice)
        return upgraded

    async def until(self, condition: Callable[[], T | None], timeout: float | None = DEFAULT_TIMEOUT) -> T:
        """Wait on this chat for the condition's first true value. A timeout shows the chat."""
        try:
            return await self.chat.changes.until(condition, timeout)
        except TimeoutError:
            raise TimeoutError(f"Waited {timeout} s in this chat:\n\n{self.chat.transcript}") from None

    async def next_card(
        self, after: ChatMessage | None = None, timeout: float | None = DEFAULT_TIMEOUT
    ) -> ChatMessage:
        """The live card, once there is one newer than `after`."""
        revision = after.revision if after else 0
        return await self.until(
            lambda: card if (card := self.chat.card) and card.revision > revision else None, timeout
        )

    async def next_message(
        self, after: ChatMessage | None = None, containing: str = "", timeout: float | None = DEFAULT_TIMEOUT
    ) -> ChatMessage:
        """The first message with these words that the bot sends or edits later than `after`."""

        def found() -> ChatMessage | None:
            written = self.chat.written_since(after.revision if after else 0)
            return next((message for message in written if containing in message.text), None)

        return await self.until(found, timeout)

    async def ask(self, text: str, timeout: float | None = DEFAULT_TIMEOUT) -> ChatMessage:
        """Send this, and wait for the bot's next message."""
        return await self.next_message(self.send(text), timeout=timeout)

    def _post(self, text: str, file: File | None = None) -> ChatMessage:
        if file:
            self._state.files[file.id] = file
        self.chat.known_to_bot = True
        sender = ANONYMOUS if self._anonymous else self.user
        message = ChatMessage(sender, *as_delivered(text), file=file, thread=self._thread)
        return self._tell_bot("message", self.chat.add(message))

    def _tell_bot(self, kind: str, message: ChatMessage) -> ChatMessage:
        if self.chat.is_private or self._passes_privacy_mode(message):
            self._state.updates.push(kind, message.to_json(self.chat))
        return message

    def _passes_privacy_mode(self, message: ChatMessage) -> bool:
        """In a group, a bot hears commands that name it, and bare ones if it was the last bot to write."""
        command = COMMAND.match(message.text)
        if not command:
            return False
        if addressee := command[1]:
            return addressee.lower() == BOT.username
        bots = [one.sender for one in self.chat.messages if one.sender.is_bot and one.sender is not ANONYMOUS]
        return bots[-1:] == [BOT]

    def _change_membership(self, old: Json, new: Json) -> QueuedUpdate:
        change = {
            "chat": self.chat.json,
            "from": self.user.to_json(),
            "date": int(self._state.now()),
            "old_chat_member": {"user": BOT.to_json(), **old},
            "new_chat_member": {"user": BOT.to_json(), **new},
        }
        return self._state.updates.push("my_chat_member", change)
