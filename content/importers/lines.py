"""Line-aligned files, and which text each of their lines belongs to."""

import csv
import json
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate, pairwise
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from content.importers.options import SOURCE
from content.problems import Refusal, Unreadable
from content.tables.encodings import decode
from content.tables.files import InputFile
from content.tables.reader import HEADER_WITHIN, TableSpec, read_table
from content.text.cleaning import clean, one_line
from content.text.names import Spellings, normalise
from content.text.phrases import counted, quoted

_METADATA = TableSpec(("URL",), ("domain", "topic"))
_URL_HEADING = re.compile(r'(?:^|[\t,;])[ "]*url[ "]*(?:[\t,;]|$)', re.I)


@dataclass(frozen=True)
class LineFile:
    """`places` says where each line is, in a file that is more than plain lines."""

    name: str
    lines: Sequence[str]
    places: Sequence[str] = ()

    def place(self, line: int) -> str:
        return self.places[line] if self.places else f"{self.name}, line {line + 1}"

    @property
    def last_filled(self) -> int:
        return max((number for number, line in enumerate(self.lines, 1) if line), default=0)


def read_text(data: bytes, name: str, notes: list[str], encoding: str = "") -> str:
    """The study gets its copies in UTF-8, so only `notes` can tell of an encoding that was guessed."""
    decoded = decode(data, name, encoding)
    if decoded.guess:
        notes.append(f"{name} {decoded.guess}, and import again.")
    return decoded.text


def read_lines(path: Path, notes: list[str]) -> LineFile:
    """Only a line feed ends a line: MT output holds other separators, which would shift the rest."""
    text = read_text(InputFile.at(path).read(), str(path), notes)
    if not text.strip():
        raise Refusal(f"{path} is empty.")
    lines = text.removesuffix("\n").split("\n") if "\n" in text else text.removesuffix("\r").split("\r")
    return LineFile(str(path), [clean(line).replace("\n", " ") for line in lines])


def json_objects(text: str, name: str) -> Iterator[tuple[str, dict[str, Any]]]:
    """Each line's location and object."""
    for number, line in enumerate(re.split(r"[\r\n]" if "\n" not in text else "\n", text), 1):
        try:
            row = json.loads(line, strict=False) if clean(line) else {}
        except (ValueError, RecursionError):
            row = None
        if not isinstance(row, dict):
            raise Unreadable(f"{name}, line {number}", "is not a JSON object; give one whole object a line")
        if row:
            yield f"{name}, line {number}", row


def read_ids(path: Path, notes: list[str]) -> tuple[LineFile, list[str]]:
    """Each line's id, and its domain if the file has any.

    The file holds one id a line; or WMT's `domain<TAB>id`; or FLORES's metadata, where a text is a URL.
    """
    file = read_lines(path, notes)
    if any(map(_URL_HEADING.search, file.lines[:HEADER_WITHIN])):
        columns = read_table(path, _METADATA).columns
        by_link = ids_for_links([link for link in dict.fromkeys(columns["URL"]) if link])
        ids, domains = [by_link.get(link, "") for link in columns["URL"]], columns.get("domain", [])
    else:
        rows = [[one_line(cell) for cell in row] for row in _split(file.lines, path.suffix.lower())]
        _refuse_unclear_ids(file.name, rows)
        ids, domains = [row[-1] for row in rows], [row[0] if len(row) == 2 else "" for row in rows]
    return LineFile(file.name, _spelt_alike(ids)), _spelt_alike(domains)


def _spelt_alike(names: Sequence[str]) -> list[str]:
    return list(map(Spellings.commonest(names), names))


def _split(lines: Sequence[str], suffix: str) -> list[list[str]]:
    """A spreadsheet may have saved a .csv or .tsv file. In any other, commas and quotes belong to the id."""
    if suffix not in (".csv", ".tsv"):
        # An editor may have turned the tabs of WMT's file into spaces.
        spaced = suffix == ".docs" and all(len(line.split()) == 2 for line in lines if line)
        return [line.split(None if spaced else "\t") or [""] for line in lines]
    separator = next((mark for mark in "\t;," if all(mark in line for line in lines if line)), "\t")
    return [next(csv.reader([line], delimiter=separator)) or [""] for line in lines]


def _refuse_unclear_ids(name: str, rows: list[list[str]]) -> None:
    """Cutting by the wrong column would quietly join texts."""
    remedy = "Give one id a line, or a domain, a tab and the id."
    width = next(len(row) for row in rows if any(row))
    domains: dict[str, str] = {}
    for number, row in enumerate(rows, 1):
        if any(row) and (len(row) > 2 or len(row) != width):
            raise Refusal(f"{name}, line {number}: has {counted(len(row), 'column')}. {remedy}")
        if domains.setdefault(normalise(row[-1]), normalise(row[0])) != normalise(row[0]):
            raise Refusal(
                f"{name}, line {number}: the id {quoted(row[-1])} is in two domains, "
                f"so the columns may be swapped. {remedy}"
            )


def ids_for_links(links: Sequence[str]) -> dict[str, str]:
    """Short, distinct ids from the ends of URLs."""
    ids = {}
    taken: Counter[str] = Counter()
    for link in links:
        end = unquote(link).rstrip("/").rpartition("/")[2]
        slug = re.sub(r"[\W_]+", "-", end.casefold())[:32].strip("-") or "text"
        taken[slug] += 1
        # No slug has an underscore, so a numbered id cannot clash with another.
        ids[link] = slug if taken[slug] == 1 else f"{slug}_{taken[slug]}"
    return ids


def align(files: dict[str, LineFile], ids: LineFile | None) -> dict[str, LineFile]:
    """The files at one length. Blank lines at the end count only where another file has text."""
    counts = Counter(file.last_filled for file in files.values())
    # Without ids, the length that most files have is taken to be right.
    standard = ids or max(files.values(), key=lambda file: (counts[file.last_filled], file.last_filled))
    wanted = standard.last_filled
    if mismatches := [
        f"{file.name} has {counted(file.last_filled, 'line')}, but {standard.name} has {wanted:,}."
        for file in files.values()
        if not file.last_filled <= wanted <= len(file.lines)
    ]:
        rule = "Every file needs the same lines, blank ones at the end aside"
        raise Refusal("\n".join([*mismatches, f"{rule}: find the one that was dropped or split."]))
    return {name: replace(file, lines=file.lines[:wanted]) for name, file in files.items()}


def text_ids(files: dict[str, LineFile], ids: LineFile | None, each_line: bool) -> list[str]:
    """For each line, its text's id, or "" if it belongs to none."""
    filled = [any(lines) for lines in zip(*(file.lines for file in files.values()), strict=True)]
    guide = ids or files.get(SOURCE)
    for file in files.values():
        for number, line in enumerate(file.lines):
            if guide and line and not guide.lines[number]:
                raise Refusal(
                    f"{file.place(number)}: holds {quoted(line)}, but that line of {guide.name} is blank. "
                    "The files may be out of step: realign them, or empty this line."
                )
            if not (guide or each_line or line) and filled[number]:
                raise Refusal(
                    f"{file.place(number)}: is blank, but not in every file, so it is unclear whether a text "
                    "ends there. Give --source or --docs, or realign the files."
                )
    # WMT's first line is a canary string, which belongs to no text.
    has_canary = any(file.lines[0].lower().startswith("canary guid") for file in files.values() if file.lines)
    if ids:
        return without_canary(ids.lines[: len(filled)], has_canary)
    if has_canary:
        filled[0] = False
    starts = [is_filled and (each_line or not above) for above, is_filled in pairwise([False, *filled])]
    numbers = accumulate(map(int, starts))
    return [str(number) if is_filled else "" for number, is_filled in zip(numbers, filled, strict=True)]


def without_canary(ids: Sequence[str], has_canary: bool = False) -> list[str]:
    """The id "canary" marks that line too, unless it names a longer text."""
    is_marked = ids[0].lower() == "canary" and ids.count(ids[0]) == 1
    return ["" if has_canary or is_marked else ids[0], *ids[1:]]
