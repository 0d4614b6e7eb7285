"""Bytes to text, and text to the one form that a study keeps."""

import unicodedata
from collections.abc import Sequence

import chardet

from content.reading.faults import Unreadable

# Mac Roman and ISO 8859 fit any bytes, and would claim English with Shift JIS's curly quotes.
_USUAL = (
    *("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"),
    *(f"cp{page}" for page in (874, 932, 949, *range(1250, 1258))),
    *("gb18030", "big5", "euc-jp"),
)
_BLANKS = "".join(filter(str.isspace, map(chr, range(0x3001)))) + "\ufeff\u200b"


def encoding_of(data: bytes, among: Sequence[str] = _USUAL) -> str:
    found = chardet.detect(
        data, max_bytes=len(data) or 1, prefer_superset=True, include_encodings=among, no_match_encoding=None
    )
    return found["encoding"] or "utf-8"


def decode(data: bytes, name: str) -> str:
    try:
        return data.decode(encoding_of(data)).removeprefix("\ufeff")
    except UnicodeError:
        raise Unreadable(name, "is not text in a known encoding; save it as UTF-8") from None


def clean(text: str) -> str:
    """NFC, with line feeds only and no blank ends: Telegram would alter anything else."""
    for line_end in ("\r\n", "\r", "\u2028", "\u2029"):
        text = text.replace(line_end, "\n")
    text = "\n".join(line.rstrip(" \t") for line in text.split("\n"))
    return unicodedata.normalize("NFC", text.strip(_BLANKS))


def one_line(text: str) -> str:
    return " ".join(text.split())


def plain(text: str) -> str:
    """What is left to compare once case, spacing and the width of characters are set aside."""
    return one_line(unicodedata.normalize("NFKC", text)).casefold()


def folded(name: str) -> str:
    """A heading or a setting's name, however it was typed."""
    return "_".join(plain(clean(name)).strip(":* ").replace("-", " ").replace("_", " ").split())
