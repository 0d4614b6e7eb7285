"""What Telegram does to a message's text: it reads the formatting, drops characters and finds links."""

import html
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from operator import itemgetter
from typing import Any

from bot.simulator.calls import ApiError, Json, bad_request

DROPPED = re.compile("[\r\u2028-\u202e\u030a\u0333\u033f]")
BLANKED = re.compile("[\x00-\x09\x0b\x0c\x0e-\x1f]")
INVISIBLE = re.compile("[\\s\u200b-\u200f\u2800\ufeff]*")
SURROGATE = re.compile("[\ud800-\udfff]")
LINKS = re.compile(
    r"""(?<![\w/@.-])(?:
        (?P<url>(?:https?://[^\s<>"]+|(?:[a-z0-9-]+\.)+(?:com|org|net|edu|gov|info|io|me)\b(?:/[^\s<>"]*)?)
                (?<![.,;:!?)']))
      | (?P<bot_command>(?<![<>])/[A-Za-z0-9_]{1,64}(?:@[A-Za-z0-9_]{3,32})?(?![\w/<>]))
      | (?P<mention>@[A-Za-z0-9_]{4,32}\b)
      | (?P<hashtag>\#\d*[^\W\d]\w*)
    )""",
    re.VERBOSE,
)
# Telegram ignores these when they are given, and finds them for itself.
FOUND = {"mention", "hashtag", "cashtag", "bot_command", "url", "email", "phone_number"}
UNLINKED = {"code", "pre", "text_link"}
# Each style, and its tags in HTML.
STYLES = {
    "bold": ("b", "strong"),
    "italic": ("i", "em"),
    "underline": ("u", "ins"),
    "strikethrough": ("s", "strike", "del"),
    "spoiler": ("tg-spoiler", "span"),
    "blockquote": ("blockquote",),
    "code": ("code",),
    "pre": ("pre",),
    "text_link": ("a",),
}
TAGS = {tag: style for style, tags in STYLES.items() for tag in tags}
MOST_STYLES = 100
TOKEN = re.compile(r"<(?P<closing>/?)(?P<name>[^\s>]*)(?P<attributes>[^>]*)(?P<end>>?)|[^<]+")
REFERENCE = re.compile(r"&(?:lt|gt|amp|quot|#\d{1,7}|#x[0-9a-fA-F]{1,6});")
HREF = re.compile(r"""href\s*=\s*(["'])(.*?)\1""")


def as_delivered(text: str, entities: Iterable[Any] = ()) -> tuple[str, list[Json]]:
    """The text and its entities as they reach the other side. Text that shows nothing comes out empty."""
    if SURROGATE.search(text):
        raise bad_request("strings must be encoded in UTF-8")
    shown, styles = _cleaned(text).rstrip(" \n"), list[Json]()
    if INVISIBLE.fullmatch(shown):
        shown = ""
    for entity in entities:
        match entity:
            case {"type": str(kind)} if kind in FOUND:
                pass
            case {"type": str(kind), "offset": int(offset), "length": int(length)} if kind in STYLES:
                start, end = (min(_moved(text, place), _units(shown)) for place in (offset, offset + length))
                if start < end:
                    styles.append({**entity, "offset": start, "length": end - start})
            case _:
                raise _unparsable("a MessageEntity needs a type, offset and length")
    kept = sorted(styles, key=itemgetter("offset"))[:MOST_STYLES]
    return shown, sorted([*kept, *_links(shown, kept)], key=itemgetter("offset"))


def _cleaned(text: str) -> str:
    return BLANKED.sub(" ", DROPPED.sub("", text)).lstrip(" \n")


def _units(text: str) -> int:
    """Entities are placed in UTF-16 units."""
    return len(text.encode("utf-16-le", "surrogatepass")) // 2


def _moved(text: str, offset: int) -> int:
    """Where this place is once the text is cleaned."""
    if 0 <= offset <= _units(text):
        with suppress(UnicodeError):
            return _units(_cleaned(text.encode("utf-16-le")[: 2 * offset].decode("utf-16-le")))
    raise _unparsable(f"UTF-16 offset {offset} is outside the text, or in the middle of a symbol")


def _links(text: str, styles: list[Json]) -> Iterator[Json]:
    if not re.search(r"[/@#]|\.[a-z]", text):
        return
    unlinked = [(one["offset"], one["offset"] + one["length"]) for one in styles if one["type"] in UNLINKED]
    for link in LINKS.finditer(text):
        offset, length = _units(text[: link.start()]), _units(link[0])
        if not any(start < offset + length and offset < end for start, end in unlinked):
            yield {"type": link.lastgroup, "offset": offset, "length": length}


def parse_html(source: str) -> tuple[str, list[Json]]:
    """It refuses what a browser would forgive."""
    text = ""
    entities = []
    opened = list[tuple[str, int, Json]]()
    for token in TOKEN.finditer(source):
        closing, name, attributes, end = token.groups("")
        if token["name"] is None:
            text += _unescape(token[0])
        elif not closing:
            name, href = name.lower(), HREF.search(attributes)
            if not end or name not in TAGS or (name == "span" and "tg-spoiler" not in attributes):
                raise _unparsable(f'Unsupported start tag "{name}"')
            opened.append((name, _units(text), {"url": _unescape(href[2])} if href and name == "a" else {}))
        elif end and opened and opened[-1][0] == name.lower():
            name, start, link = opened.pop()
            if name != "a" or link:
                entities.append({"type": TAGS[name], "offset": start, "length": _units(text) - start, **link})
        else:
            raise _unparsable(f'Unmatched end tag "{name}"')
    if opened:
        raise _unparsable(f'Can\'t find end tag corresponding to start tag "{opened[-1][0]}"')
    return text, entities


def _unescape(text: str) -> str:
    return REFERENCE.sub(lambda reference: html.unescape(reference[0]), text)


def _unparsable(reason: str) -> ApiError:
    return bad_request(f"can't parse entities: {reason}")
