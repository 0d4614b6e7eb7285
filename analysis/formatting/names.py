"""Users' names and words as they stand in sentences, tables and figures."""

import os.path
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence

from rich.cells import cell_len

from content.text.cleaning import one_line
from content.text.direction import LEFT_TO_RIGHT


def listed(items: Iterable[str], most: int = 6) -> str:
    names = [isolated(item) for item in items]
    if len(names) > most:
        names = [*names[: most - 1], f"{len(names) - most + 1:,} others"]
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))


def named(system: str) -> str:
    """In a sentence, systems called "raw" or "words" would read as its own words."""
    return isolated(f"“{one_line(system)}”")


def capitalised(words: str) -> str:
    """Unlike `str.capitalize`, this leaves the names in them alone."""
    return words[:1].upper() + words[1:]


def isolated(text: str) -> str:
    """Keep Arabic or Hebrew text from pulling the names and numbers beside it into its own direction.

    Plain marks, because chats and terminals ignore or drop Unicode's isolates.
    """
    if not has_right_to_left(text):
        return text
    return f"{LEFT_TO_RIGHT}{text.strip(LEFT_TO_RIGHT)}{LEFT_TO_RIGHT}"


def has_right_to_left(text: str) -> bool:
    return not text.isascii() and any(unicodedata.bidirectional(sign) in ("R", "AL", "AN") for sign in text)


def abridged(text: str, most: int) -> str:
    line = one_line(text)
    if len(line) <= most:
        return line
    # Names of models and files tend to differ at the end.
    return f"{line[: most - most // 3 - 1]}…{line[-(most // 3) :]}"


def shortened(names: Iterable[str], most: int) -> dict[str, str]:
    """Each name in `most` columns. A name stays whole where no shorter form would be distinct."""
    whole = {name: one_line(name) for name in names}
    short = {name: _cut(line, most) for name, line in whole.items()}
    for alike in _clashes(short):
        shared = os.path.commonprefix([whole[name] for name in alike])  # noqa: RUF071 (names, not paths)
        # Go back to the start of the word that differs, so that "70B" is not cut to "0B".
        start = len(re.sub(r"[^\W_]{1,8}$", "", shared))
        head = shared[: min(start, most // 4)]
        room = most - cell_len(head) - 1
        if start > len(head) and room >= 6:
            rests = shortened((whole[name][start:] for name in alike), room)
            short |= {name: f"{head}…{rests[whole[name][start:]]}" for name in alike}
    while clashing := [name for alike in _clashes(short) for name in alike if short[name] != whole[name]]:
        short |= {name: whole[name] for name in clashing}
    return short


def _cut(line: str, columns: int) -> str:
    """A Japanese character takes the room of two Latin ones."""
    if cell_len(line) <= columns:
        return line
    return abridged(line, max(3, columns * len(line) // cell_len(line)))


def _clashes(short: dict[str, str]) -> list[list[str]]:
    repeated = [form for form, count in Counter(short.values()).items() if count > 1]
    return [[name for name in short if short[name] == form] for form in repeated]


def kept_apart(names: Sequence[str], taken: Iterable[str], kind: str = "system") -> dict[str, str]:
    """A system called "All" is headed "All (system)", so that the table's own heading keeps its meaning."""
    own = {heading.casefold() for heading in taken}
    headings = {name: name for name in names}
    for name in names:
        while headings[name].casefold() in own or (headings[name] != name and headings[name] in headings):
            headings[name] += f" ({kind})"
    return headings
