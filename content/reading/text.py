"""Bytes to text, and text to the one form that a study keeps."""

import unicodedata

import chardet

from content.reading.faults import Unreadable

_USUAL = [
    *("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"),
    *(f"cp{page}" for page in (874, 932, 949, *range(1250, 1258))),
    *("gb18030", "big5"),
]
_RARER = ["mac-roman", "iso8859-2", "euc-jp", "koi8-r"]
_BLANKS = "".join(filter(str.isspace, map(chr, range(0x3001)))) + "\ufeff\u200b"


def decode(data: bytes, name: str) -> str:
    # Shift JIS starts its punctuation with 0x81. In English text, the rarer encodings would claim it.
    likely = _USUAL if b"\x81" in data else [*_USUAL, *_RARER]
    encoding = chardet.detect(data, max_bytes=len(data) or 1, prefer_superset=True, include_encodings=likely)[
        "encoding"
    ]
    try:
        return data.decode(encoding or "utf-8").removeprefix("\ufeff")
    except UnicodeError:
        raise Unreadable(name, "is not text in a known encoding; save it as UTF-8") from None


def clean(text: str) -> str:
    """NFC, with line feeds only and no blank ends: Telegram would alter anything else."""
    for line_end in ("\r\n", "\r", "\u2028", "\u2029"):
        text = text.replace(line_end, "\n")
    return unicodedata.normalize("NFC", text.strip(_BLANKS))


def one_line(text: str) -> str:
    return " ".join(text.split())


def folded(name: str) -> str:
    """A heading or a setting's name, however it was typed."""
    plain = unicodedata.normalize("NFKC", clean(name)).casefold().strip(":* ")
    return "_".join(plain.replace("-", " ").replace("_", " ").split())
