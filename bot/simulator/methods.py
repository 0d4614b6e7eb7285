"""The Bot API's methods."""

import io
import json
import re
from collections.abc import Callable
from dataclasses import replace

from PIL import Image

from bot.simulator.calls import ApiError, FloodControl, Json, bad_request, query_too_old
from bot.simulator.chats import BOT, GENERAL, Chat, ChatMessage, File, InlineButton, Rows, TelegramState
from bot.simulator.text import as_delivered, parse_html
from bot.simulator.updates import BATCH

LONGEST_MESSAGE = 4096
LONGEST_CAPTION = 1024
LONGEST_TOAST = 200
MOST_DATA_BYTES = 64
MOST_IN_A_ROW = 8
MOST_BUTTONS = 100
MOST_COMMANDS = 100
LARGEST_UPLOAD = 50_000_000
LARGEST_PHOTO = 10_000_000
LARGEST_DOWNLOAD = 20 * 2**20
# Telegram does not publish how long a tap may wait for its answer.
QUERY_LIFE = 15


class Methods:
    def __init__(self, state: TelegramState, flood: FloodControl | None) -> None:
        self._state = state
        self._flood = flood
        self._immediate: dict[str, Callable[[Json], object]] = {
            "getMe": lambda params: BOT.to_json(),
            "setWebhook": self._set_webhook,
            "deleteWebhook": lambda params: self._set_webhook({}),
            "getWebhookInfo": self._get_webhook_info,
            "sendMessage": lambda params: self._send(params, ChatMessage(BOT, *_message_text(params))),
            "sendDocument": lambda params: self._send_file(params, "document"),
            "sendPhoto": lambda params: self._send_file(params, "photo"),
            "editMessageText": lambda params: self._edit(params, *_message_text(params)),
            "editMessageReplyMarkup": self._edit,
            "answerCallbackQuery": self._answer_tap,
            "getFile": self._get_file,
            "setMyCommands": self._set_commands,
            "deleteMyCommands": lambda params: self._set_commands(params | {"commands": []}),
        }

    async def run(self, method: str, params: Json) -> object:
        if method == "getUpdates":
            return await self._get_updates(params)
        if method not in self._immediate:
            raise ApiError(404, "Not Found")
        return self._immediate[method](params)

    async def _get_updates(self, params: Json) -> list[Json]:
        updates = self._state.updates
        if isinstance(allowed := params.get("allowed_updates"), list):
            updates.allowed = allowed
        limit = integer(params, "limit", BATCH)
        return await updates.poll(integer(params, "offset"), limit, integer(params, "timeout"))

    def _set_webhook(self, params: Json) -> bool:
        """The address is only remembered: the simulator never connects to anything."""
        self._state.updates.set_webhook(string(params, "url"))
        return True

    def _get_webhook_info(self, params: Json) -> Json:
        url, pending = self._state.updates.webhook, len(self._state.updates.pending)
        return {"url": url, "has_custom_certificate": False, "pending_update_count": pending}

    def _send_file(self, params: Json, kind: str) -> Json:
        caption, entities = _formatted(params, "caption", "caption_entities")
        if len(caption) > LONGEST_CAPTION:
            raise bad_request("message caption is too long")
        file = _attachment(params, kind)
        self._state.files[file.id] = file
        return self._send(params, ChatMessage(BOT, caption, entities, file=file))

    def _send(self, params: Json, message: ChatMessage) -> Json:
        chat, keyboard = self._writable_chat(params), _keyboard(params)
        thread = _open_topic(chat, integer(params, "message_thread_id"))
        self._check_flood_limits(chat)
        protected = string(params, "protect_content").lower() in ("true", "yes", "1")
        return chat.add(replace(message, keyboard=keyboard, protected=protected, thread=thread)).to_json(chat)

    def _edit(self, params: Json, text: str = "", entities: list[Json] | None = None) -> Json:
        """With no text, only the buttons change."""
        chat = self._writable_chat(params)
        old = chat.find(integer(params, "message_id"))
        if not old:
            raise bad_request("message to edit not found")
        if not old.from_bot:
            raise bad_request("message can't be edited")
        if text and old.file:
            raise bad_request("there is no text in the message to edit")
        new = replace(old, keyboard=_keyboard(params))
        if text:
            new = replace(new, text=text, entities=entities or [])
        self._check_flood_limits(chat)
        if new == old:
            raise bad_request(
                "message is not modified: specified new message content and reply markup "
                "are exactly the same as a current content and reply markup of the message"
            )
        return chat.edit(new).to_json(chat)

    def _answer_tap(self, params: Json) -> bool:
        toast = string(params, "text")
        if len(toast) > LONGEST_TOAST:
            raise bad_request("MESSAGE_TOO_LONG")
        tap = self._state.unanswered.pop(string(params, "callback_query_id"), None)
        if not tap or self._state.now() - tap.at > QUERY_LIFE:
            raise query_too_old()
        tap.answered_at, tap.toast = self._state.now(), toast
        tap.chat.changes.announce()
        return True

    def _get_file(self, params: Json) -> Json:
        file = self._state.files.get(string(params, "file_id"))
        if not file:
            raise bad_request("invalid file_id")
        if folder := self._state.local_folder:
            path = folder.absolute() / file.id
            path.write_bytes(file.content)
            return file.identity | {"file_path": str(path)}
        if len(file.content) > LARGEST_DOWNLOAD:
            raise bad_request("file is too big")
        return file.identity | {"file_path": f"{file.kind}s/{file.id}"}

    def _set_commands(self, params: Json) -> bool:
        match params.get("scope"):
            case None | {"type": "default"}:
                chat = None
            case {"type": "chat", "chat_id": int(id)}:
                chat = self._known_chat(id).id
            case _:
                raise bad_request("can't parse BotCommandScope")
        if self._flood:
            self._flood.admit_menu(self._state.now())
        language, commands = string(params, "language_code"), params.get("commands")
        if not re.fullmatch("([a-z]{2})?", language):
            raise bad_request("invalid language code specified")
        if not isinstance(commands, list) or len(commands) > MOST_COMMANDS:
            raise bad_request(f"expected an Array of at most {MOST_COMMANDS} BotCommand")
        self._state.menus[chat, language] = dict(map(_command, commands))
        return True

    def _known_chat(self, chat_id: int) -> Chat:
        chat = self._state.chats.get(chat_id)
        if not chat or not chat.known_to_bot:
            raise bad_request("chat not found")
        return chat

    def _writable_chat(self, params: Json) -> Chat:
        chat = self._known_chat(integer(params, "chat_id"))
        if chat.refusal:
            raise chat.refusal.with_traceback(None)
        return chat

    def _check_flood_limits(self, chat: Chat) -> None:
        if self._flood:
            self._flood.admit(chat.id, self._state.now())


def _open_topic(chat: Chat, thread: int) -> int | None:
    """The topic that a message goes to. A group that is no forum ignores the id."""
    if thread and (chat.is_private or chat.topics) and (thread == GENERAL or thread not in chat.topics):
        raise bad_request("message thread not found")
    if not chat.topics:
        return None
    if not chat.topics[thread or GENERAL]:
        raise bad_request("TOPIC_CLOSED")
    return thread or None


def _message_text(params: Json) -> tuple[str, list[Json]]:
    text, entities = _formatted(params, "text", "entities")
    if not text:
        raise bad_request("message text is empty")
    if len(text) > LONGEST_MESSAGE:
        raise bad_request("message is too long")
    return text, entities


def _formatted(params: Json, text_name: str, entities_name: str) -> tuple[str, list[Json]]:
    text, entities = string(params, text_name), params.get(entities_name, [])
    match string(params, "parse_mode").lower():
        case "html":
            return as_delivered(*parse_html(text))
        case "" if isinstance(entities, list):
            return as_delivered(text, entities)
    raise bad_request("unsupported parse_mode or entities")


def _attachment(params: Json, kind: str) -> File:
    file = params.get(kind)
    if not isinstance(file, File):
        raise bad_request(f"there is no {kind} in the request")
    if not file.content:
        raise bad_request("file must be non-empty")
    if len(file.content) > LARGEST_UPLOAD:
        raise ApiError(413, "Request Entity Too Large")
    if kind != "photo":
        return file
    if len(file.content) > LARGEST_PHOTO:
        raise bad_request("file is too big for a photo")
    try:
        width, height = Image.open(io.BytesIO(file.content), formats=("PNG", "JPEG", "GIF", "WEBP")).size
    except OSError:
        raise bad_request("IMAGE_PROCESS_FAILED") from None
    if width + height > 10_000 or max(width, height) > 20 * min(width, height):
        raise bad_request("PHOTO_INVALID_DIMENSIONS")
    return replace(file, kind=kind, details={"width": width, "height": height})


def _keyboard(params: Json) -> Rows:
    """Buttons past the limits vanish without an error, as they do on Telegram."""
    markup = params.get("reply_markup") or {"inline_keyboard": []}
    rows = markup.get("inline_keyboard") if isinstance(markup, dict) else None
    if not isinstance(rows, list) or not all(isinstance(row, list) for row in rows):
        raise bad_request("can't parse reply keyboard markup JSON object")
    keyboard, room = [], MOST_BUTTONS
    for row in rows:
        if buttons := tuple(map(_button, row))[: min(MOST_IN_A_ROW, room)]:
            keyboard.append(buttons)
            room -= len(buttons)
    return tuple(keyboard)


def _button(button: object) -> InlineButton:
    match button:
        case {"text": str(label), "callback_data": str(data)} if label:
            if not 1 <= len(data.encode(errors="replace")) <= MOST_DATA_BYTES:
                raise bad_request("BUTTON_DATA_INVALID")
            return InlineButton(label, data)
    raise bad_request("can't parse inline keyboard button: it needs text and callback_data")


def _command(command: object) -> tuple[str, str]:
    match command:
        case {"command": str(name), "description": str(description)}:
            if not re.fullmatch("/?[a-z0-9_]{1,32}", name):
                raise bad_request("BOT_COMMAND_INVALID")
            if not 1 <= len(description.strip()) <= 256:
                raise bad_request("BOT_COMMAND_DESCRIPTION_INVALID")
            return name.removeprefix("/"), description.strip()
    raise bad_request("can't parse BotCommand")


def string(params: Json, name: str) -> str:
    value = params.get(name, "")
    return value if isinstance(value, str) else json.dumps(value, default=str)


def integer(params: Json, name: str, default: int = 0) -> int:
    value = params.get(name, default)
    return int(value) if isinstance(value, int | float) else default
