"""The Bot API, through python-telegram-bot over aiohttp."""

import asyncio
import ssl
import warnings
from http import HTTPStatus
from pathlib import Path, PurePosixPath, PureWindowsPath
from typing import Any, NamedTuple, cast

import aiohttp
from pydantic_core import from_json, to_json
from telegram import Bot, InputFile
from telegram.error import BadRequest, NetworkError, TimedOut
from telegram.request import BaseRequest, RequestData
from telegram.warnings import PTBDeprecationWarning, PTBUserWarning

from bot.channels.tls import trusted_roots
from bot.conversation.events import Address
from bot.conversation.outgoing import Message
from bot.runtime.incidents import log
from content.text.chunking import utf16_units

UPDATE_KINDS = ("message", "callback_query", "my_chat_member")
_MOST_UPDATES = 100
_PATIENCE_SECONDS = 10
_UPLOAD_PATIENCE_SECONDS = 180
_STARTED_TOGETHER = 4

Json = dict[str, Any]
Commands = tuple[tuple[str, str], ...]


class UntrustedServer(NetworkError):
    """Its certificate could not be verified."""


class _PlainData(NamedTuple):
    """All that is read of a `RequestData` with no file. The library's own is slow to build."""

    parameters: Json
    contains_files: bool = False


class _AiohttpRequest(BaseRequest):
    """The library's own httpx client slows down as more calls are in flight."""

    def __init__(self, token: str, tls: ssl.SSLContext | None) -> None:
        self._secret = token.partition(":")[2].encode()
        connector = aiohttp.TCPConnector(limit=200, ssl=tls or True)
        # HTTPS_PROXY is honoured. Over plain HTTP, as to a local server, a proxy would see the token.
        self._session = aiohttp.ClientSession(
            connector=connector, cookie_jar=aiohttp.DummyCookieJar(), trust_env=tls is not None
        )
        self._starting = asyncio.Semaphore(_STARTED_TOGETHER)

    @property
    def read_timeout(self) -> float:
        return _PATIENCE_SECONDS

    async def initialize(self) -> None:
        """The session is ready from the start."""

    async def shutdown(self) -> None:
        await self._session.close()

    async def do_request(  # type: ignore[override]
        self, url: str, method: str, request_data: RequestData | None = None, **_: object
    ) -> tuple[int, bytes]:
        # A few at a time, or on Python 3.11 none of a batch's calls leaves until all are built.
        async with self._starting:
            await asyncio.sleep(0)
        body: aiohttp.FormData | aiohttp.BytesPayload | None = None
        patience = _UPLOAD_PATIENCE_SECONDS
        if request_data and request_data.contains_files:
            body = aiohttp.FormData(request_data.json_parameters, quote_fields=False)
            for field, (name, content, kind) in request_data.multipart_data.items():
                body.add_field(field, content, filename=name, content_type=kind)
        elif request_data:
            body = aiohttp.BytesPayload(to_json(request_data.parameters), content_type="application/json")
            patience = _PATIENCE_SECONDS
        try:
            timeout = aiohttp.ClientTimeout(total=patience)
            async with self._session.request(method, url, data=body, timeout=timeout) as response:
                status, reply = response.status, await response.read()
        except TimeoutError:
            raise TimedOut from None
        except aiohttp.ClientConnectorCertificateError as error:
            reason = getattr(error.certificate_error, "verify_message", "")
            raise UntrustedServer(f"The certificate cannot be verified: {reason}") from None
        except aiohttp.ClientError as error:
            # Only its type is passed on: its text may quote the URL, which holds the token.
            raise NetworkError(type(error).__name__) from None
        if status == HTTPStatus.REQUEST_ENTITY_TOO_LARGE:
            raise BadRequest("The file is too large")
        if request_data is None and status == HTTPStatus.OK:
            return status, reply  # A file.
        # A proxy's 403 must not pass for a reader who blocked the bot.
        if not _is_from_bot_api(status, reply):
            raise NetworkError(f"HTTP {status}, with a reply that is not the Bot API's")
        # An error may quote the path. The library changes its letter case, so the log could not hide it.
        return status, reply if status == HTTPStatus.OK else reply.replace(self._secret, b"[token]")


def _is_from_bot_api(status: int, reply: bytes) -> bool:
    if status == HTTPStatus.OK:
        # The library parses it. Here an update with half a surrogate pair must not fail its batch.
        return reply.startswith(b"{") and b'"ok"' in reply and b'"result"' in reply
    try:
        body = from_json(reply)
    except ValueError:
        return False
    return isinstance(body, dict) and body.get("ok") is False and isinstance(body.get("description"), str)


class BotApi:
    """Replies stay plain JSON: the library's parser would fail a whole batch for one odd update."""

    def __init__(self, token: str, root: str) -> None:
        warnings.filterwarnings("ignore", "Please use 'Bot", PTBUserWarning)
        warnings.filterwarnings("ignore", ".*retry_after", PTBDeprecationWarning)
        tls = trusted_roots() if root.startswith("https:") else None
        self._requests = (_AiohttpRequest(token, tls), _AiohttpRequest(token, tls))
        root = root.rstrip("/")
        self._bot = Bot(token, f"{root}/bot", f"{root}/file/bot", *self._requests)

    async def close(self) -> None:
        for request in self._requests:
            await request.shutdown()

    async def username(self) -> str:
        match await self._call("getMe"):
            case {"username": str(username)} if username:
                return username
        raise NetworkError("The reply to getMe names no bot")

    async def drop_webhook(self) -> None:
        await self._bot.delete_webhook()

    async def updates(self, offset: int | None, seconds: int) -> list[Json]:
        found = await self._call(
            "getUpdates", offset=offset, limit=_MOST_UPDATES, timeout=seconds, allowed_updates=UPDATE_KINDS
        )
        if not isinstance(found, list):
            raise NetworkError("The reply to getUpdates is not a list")
        return found

    async def send(self, message: Message) -> int:
        """Returns the new message's id."""
        place = {"chat_id": int(message.chat.id), "message_thread_id": message.thread}
        if file := message.attachment:
            kind = "photo" if file.photo else "document"
            content = {kind: InputFile(file.content, file.name), "caption": message.text or None}
            sent = await self._bot.do_api_request(f"send{kind.title()}", place | content)
        else:
            quote = {"message_id": message.quotes, "allow_sending_without_reply": True}
            sent = await self._call(
                "sendMessage",
                **place | _content(message),
                protect_content=message.protected or None,
                reply_parameters=quote if message.quotes else None,
            )
        return int(sent["message_id"])

    async def edit(self, message: Message) -> None:
        await self._call("editMessageText", **_content(message), message_id=message.edits)

    async def remove_buttons(self, chat: Address, message_id: int) -> None:
        await self._call("editMessageReplyMarkup", chat_id=int(chat.id), message_id=message_id)

    async def acknowledge(self, query: str, text: str) -> None:
        await self._call("answerCallbackQuery", callback_query_id=query, text=text or None)

    async def set_menu(self, scope: Address | str | None, commands: Commands) -> None:
        """For a chat, a language, or everyone else."""
        whose: Json = {"language_code": scope}
        if isinstance(scope, Address):
            whose = {"scope": {"type": "chat", "chat_id": int(scope.id)}}
        listed = [{"command": name, "description": description} for name, description in commands]
        await self._call("setMyCommands" if listed else "deleteMyCommands", commands=listed or None, **whose)

    async def download(self, file_id: str) -> bytes:
        path = (await self._call("getFile", file_id=file_id)).get("file_path")
        if not path:
            raise BadRequest("The file is too big")
        if not (PurePosixPath(path).is_absolute() or PureWindowsPath(path).is_absolute()):
            return await self._bot.request.retrieve(f"{self._bot.base_file_url}/{path}")
        # A self-hosted server with `--local` serves no files. It says where it has put them.
        try:
            return await asyncio.to_thread(Path(path).read_bytes)
        except OSError as error:
            # The path holds the token.
            log.warning(
                "Cannot read an upload from the Bot API server's disk (%s). Let Matura read the server's "
                "folder under the same path, or run the server without --local",
                error.strerror,
            )
            raise BadRequest("The file cannot be read from the server's disk") from None

    async def _call(self, method: str, **parameters: object) -> Any:
        data = _PlainData({name: value for name, value in parameters.items() if value is not None})
        # Polls have their own connections, so that they never wait behind messages.
        request = self._requests[method == "getUpdates"]
        return await request.post(f"{self._bot.base_url}/{method}", cast(RequestData, data))


def _content(message: Message) -> Json:
    """Entities instead of a parse mode, so that no text can be mistaken for markup."""
    text = f"{message.heading}\n\n{message.text}" if message.heading else message.text
    marked = (("bold", message.heading, 0), ("code", message.code, text.rfind(message.code)))
    entities = [
        {"type": kind, "offset": utf16_units(text[:start]), "length": utf16_units(part)}
        for kind, part, start in marked
        if part and start >= 0
    ]
    rows = [[{"text": label, "callback_data": data} for label, data in row] for row in message.buttons]
    return {
        "chat_id": int(message.chat.id),
        "text": text,
        "entities": entities or None,
        "link_preview_options": {"is_disabled": True},
        "reply_markup": {"inline_keyboard": rows} if rows else None,
    }
