"""What Telegram holds: users, files, messages, chats and taps, with their JSON in the Bot API."""

import secrets
import time
from dataclasses import dataclass, field, replace
from operator import attrgetter
from pathlib import Path
from typing import Any, NamedTuple

from bot.simulator.calls import ApiError, Json
from bot.simulator.updates import Notifier, QueuedUpdate, Updates


class InlineButton(NamedTuple):
    label: str
    data: str


Rows = tuple[tuple[InlineButton, ...], ...]


class User(NamedTuple):
    id: int
    first_name: str = "Reader"
    last_name: str = ""
    username: str = ""
    language_code: str = ""
    is_bot: bool = False

    def to_json(self) -> Json:
        return {name: value for name, value in self._asdict().items() if value != ""}


BOT = User(7_000_000_001, "Matura", username="matura_demo_bot", is_bot=True)
# Stands in for every anonymous admin of every group.
ANONYMOUS = User(1_087_968_824, "Group", username="GroupAnonymousBot", is_bot=True)
# The id of a forum's first topic. Its messages do not carry it, and a bot may not name it.
GENERAL = 1


@dataclass(frozen=True, slots=True)
class File:
    name: str
    content: bytes = field(repr=False)
    # Its field in a message, and what the Bot API says of a file of that kind.
    kind: str = "document"
    details: Json = field(default_factory=dict)
    id: str = field(default_factory=lambda: secrets.token_hex(16))

    @property
    def identity(self) -> Json:
        return {"file_id": self.id, "file_unique_id": self.id[:12], "file_size": len(self.content)}

    def to_json(self) -> Json | list[Json]:
        json = self.identity | (self.details or {"file_name": self.name})
        # A photo comes as a list of sizes.
        return [json] if self.kind == "photo" else json


@dataclass(frozen=True, slots=True)
class ChatMessage:
    """One version of a message; an edit makes another. With a file, `text` is the caption."""

    sender: User
    text: str = ""
    entities: list[Json] = field(default_factory=list)
    keyboard: Rows = ()
    file: File | None = None
    protected: bool = False
    # The forum topic; None in General.
    thread: int | None = None
    id: int = 0
    # Counts the chat's changes, so that it orders sends and edits alike.
    revision: int = 0
    sent_at: float = 0
    edited_at: float | None = None

    @property
    def from_bot(self) -> bool:
        return self.sender is BOT

    @property
    def shown_at(self) -> float:
        return self.edited_at or self.sent_at

    @property
    def buttons(self) -> tuple[InlineButton, ...]:
        return tuple(button for row in self.keyboard for button in row)

    def __str__(self) -> str:
        attachment = [f"<{self.file.kind} {self.file.name}>"] if self.file else []
        rows = [" ".join(f"[{button.label}]" for button in row) for row in self.keyboard]
        return f"{self.sender.first_name}: " + "\n".join(filter(None, [*attachment, self.text, *rows]))

    def to_json(self, chat: "Chat") -> Json:
        text, entities = ("caption", "caption_entities") if self.file else ("text", "entities")
        rows = [[{"text": label, "callback_data": data} for label, data in row] for row in self.keyboard]
        optional = {
            text: self.text,
            entities: self.entities,
            "reply_markup": {"inline_keyboard": rows} if rows else None,
            "has_protected_content": self.protected,
            "message_thread_id": self.thread,
            "is_topic_message": bool(self.thread),
            "sender_chat": chat.json if self.sender is ANONYMOUS else None,
            "edit_date": int(self.edited_at or 0),
        }
        if self.file:
            optional[self.file.kind] = self.file.to_json()
        return {
            "message_id": self.id,
            "from": self.sender.to_json(),
            "chat": chat.json,
            "date": int(self.sent_at),
            **{name: value for name, value in optional.items() if value},
        }


class Chat:
    def __init__(self, json: Json, state: "TelegramState") -> None:
        self.json = json
        self.id: int = json["id"]
        self.changes = Notifier(state.changes)
        self.revision = 0
        # A bot cannot write first to a person.
        self.known_to_bot = not self.is_private
        # The error that the bot gets when it writes here, if it was blocked or removed.
        self.refusal: ApiError | None = None
        # A forum's topics by id, and whether each is open. Empty in any other chat.
        self.topics: dict[int, bool] = {GENERAL: True} if json.get("is_forum") else {}
        self._now = state.now
        self._last_id = 0
        self._messages: dict[int, ChatMessage] = {}

    @property
    def is_private(self) -> bool:
        return self.id > 0

    @property
    def messages(self) -> list[ChatMessage]:
        """What the chat shows now, oldest first."""
        return list(self._messages.values())

    @property
    def card(self) -> ChatMessage | None:
        """The message with buttons that was last sent or edited."""
        return max((one for one in self.messages if one.keyboard), key=attrgetter("revision"), default=None)

    @property
    def last(self) -> ChatMessage | None:
        """The bot's message that was last sent or edited."""
        return next(reversed(self.written_since(0)), None)

    @property
    def transcript(self) -> str:
        return "\n\n".join(map(str, self._messages.values()))

    def written_since(self, revision: int) -> list[ChatMessage]:
        """What the bot has sent or edited since then, in that order."""
        found = [each for each in self._messages.values() if each.revision > revision and each.from_bot]
        return sorted(found, key=attrgetter("revision"))

    def create_topic(self) -> int:
        """A topic has the id of the service message that opened it."""
        self._last_id = max(self._last_id, GENERAL) + 1
        self.topics[self._last_id] = True
        return self._last_id

    def close_topic(self, thread: int = GENERAL) -> None:
        self.topics[thread] = False

    def delete_topic(self, thread: int) -> None:
        del self.topics[thread]
        for message in self.messages:
            if message.thread == thread:
                self.delete(message.id)

    def find(self, message_id: int) -> ChatMessage | None:
        return self._messages.get(message_id)

    def add(self, message: ChatMessage) -> ChatMessage:
        self._last_id += 1
        return self._show(message, id=self._last_id, sent_at=self._now())

    def edit(self, message: ChatMessage) -> ChatMessage:
        return self._show(message, edited_at=self._now())

    def delete(self, message_id: int) -> None:
        del self._messages[message_id]
        self.changes.announce()

    def _show(self, message: ChatMessage, **changes: Any) -> ChatMessage:
        self.revision += 1
        shown = replace(message, revision=self.revision, **changes)
        self._messages[shown.id] = shown
        self.changes.announce()
        return shown


@dataclass(slots=True)
class Tap:
    chat: Chat
    data: str
    update: QueuedUpdate
    answered_at: float | None = None
    toast: str = ""

    @property
    def at(self) -> float:
        return self.update.at

    @property
    def answered(self) -> bool:
        return self.answered_at is not None


class TelegramState:
    def __init__(self) -> None:
        self.changes = Notifier()
        self.updates = Updates(self.now, self.changes)
        # Commands and their descriptions, by chat and language. With no chat, they are everyone's.
        self.menus: dict[tuple[int | None, str], dict[str, str]] = {}
        self.chats: dict[int, Chat] = {}
        self.files: dict[str, File] = {}
        # Set to act as a self-hosted server with `--local`, which keeps files in this folder.
        self.local_folder: Path | None = None
        self.unanswered: dict[str, Tap] = {}
        self._epoch = time.time() - time.perf_counter()

    def now(self) -> float:
        """Unix time that never runs backwards."""
        return self._epoch + time.perf_counter()

    def skip(self, seconds: float) -> None:
        """Move Telegram's clock forward: updates age, and flood control forgets."""
        self._epoch += seconds

    def add_chat(self, json: Json) -> Chat:
        return self.chats.setdefault(json["id"], Chat(json, self))
