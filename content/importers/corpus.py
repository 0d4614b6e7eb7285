"""Versions of the same documents, lined up with each other, and how their lines become texts."""

import html
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal

import regex

from content.importers.lines import LineFile
from content.importers.options import REFERENCE, SOURCE
from content.importers.slips import first_difference, overruling
from content.problems import Refusal
from content.text.cleaning import clean
from content.text.phrases import counted, first_few, quoted

_ESCAPE = re.compile(r"&(?:amp;)*#?\w+;")
# A line that is not closed by punctuation is a heading, or half of a sentence.
CLOSED = regex.compile(r"(?r)[\p{Terminal_Punctuation}…][\p{Pe}\p{Pi}\p{Pf}\p{Cf}\"'\s]*\Z")
_UNSPACED = regex.compile(r"[\p{Han}\u3001-\u30ff\uff01-\uff9f]{2}")


@dataclass(frozen=True)
class Corpus:
    """`files` go by their system or role. `ids` has each line's document, or "" for a line that is in none.

    `paragraphs` and the languages are what the files say of themselves.
    """

    files: dict[str, LineFile]
    ids: list[str]
    genres: dict[str, str] = field(default_factory=dict)
    paragraphs: bool = False
    language: str = ""
    source_language: str = ""

    @property
    def translations(self) -> dict[str, LineFile]:
        return {name: file for name, file in self.files.items() if name != SOURCE}

    @property
    def systems(self) -> list[str]:
        return [name for name in self.translations if name != REFERENCE]

    @property
    def measured_on(self) -> Literal["reference", "source", "systems"]:
        """No one system's output may decide which texts are read."""
        return REFERENCE if REFERENCE in self.files else SOURCE if SOURCE in self.files else "systems"

    @cached_property
    def documents(self) -> dict[str, list[int]]:
        """The lines of each."""
        lines: dict[str, list[int]] = {document: [] for document in self.ids}
        for line, document in enumerate(self.ids):
            lines[document].append(line)
        return {document: own for document, own in lines.items() if document}

    def text(self, name: str, span: Sequence[int]) -> str:
        """These lines of one file, as readers get them."""
        lines = list(filter(None, (self.files[name].lines[line] for line in span)))
        if self.paragraphs:
            return "\n\n".join(lines)
        separators = [*map(_separator, lines, lines[1:]), ""]
        return "".join(line + separator for line, separator in zip(lines, separators, strict=False))

    def unescaped(self, source: LineFile | None) -> "Corpus":
        """Undoes HTML escapes, except those that the same document has in `source`."""
        kept = {
            (document, escape)
            for document, line in zip(self.ids, source.lines if source else (), strict=False)
            for escape in _ESCAPE.findall(line)
        }

        def undone(escape: str, document: str) -> str:
            # html.unescape alone would also turn the `&copy=1` of a URL, or `&notes;`, into a sign.
            plain = html.unescape(escape)
            if (document, escape) in kept or (len(plain) > 2 and not escape.startswith("&amp;")):
                return escape
            return plain if plain == escape else undone(plain, document)

        def mended(line: str, document: str) -> str:
            return clean(_ESCAPE.sub(lambda found: undone(found[0], document), line)) if "&" in line else line

        lines = {name: list(map(mended, file.lines, self.ids)) for name, file in self.files.items()}
        return replace(self, files={name: replace(self.files[name], lines=lines[name]) for name in lines})


def _separator(line: str, following: str) -> str:
    """A headline would run into the next sentence."""
    if not CLOSED.match(line):
        return "\n"
    return "" if _UNSPACED.match(line[-1] + following[0]) else " "


@dataclass(frozen=True)
class Version:
    """The source, or one translation. A part is a document, or a row or unit of one, with its paragraphs.

    `places` says where each part is, for messages.
    """

    name: str
    parts: dict[str, list[str]] = field(default_factory=dict)
    places: dict[str, str] = field(default_factory=dict)

    def add(self, part: str, paragraphs: Sequence[str], place: str) -> None:
        self.parts.setdefault(part, []).extend(paragraphs)
        self.places.setdefault(part, place)


def refuse_missing(versions: Sequence[Version]) -> None:
    places = {part: place for version in reversed(versions) for part, place in version.places.items()}
    lacking = [
        f"{version.name} has nothing to go with {first_few(missing)}."
        for version in versions
        if (missing := [place for part, place in places.items() if part not in version.parts])
    ]
    if lacking:
        raise Refusal("\n".join([*lacking, "Add what is missing, or take it out of all the others too."]))


def line_up(named: Mapping[str, Version], earlier: Sequence[Version] = (), *, strict: bool = False) -> Corpus:
    """Each paragraph becomes a line, and its part the line's document. `earlier` only sets the standard.

    A part with different numbers of paragraphs is refused if `strict`, and is otherwise kept as one line.
    """
    versions = [*earlier, *named.values()]
    lines: dict[str, list[str]] = {name: [] for name in named}
    places: dict[str, list[str]] = {name: [] for name in named}
    ids: list[str] = []
    errors: list[str] = []
    for part in dict.fromkeys(part for version in versions for part in version.parts):
        filled = [version for version in versions if version.parts.get(part)]
        counts = [len(version.parts[part]) for version in filled]
        usual = max(counts, key=counts.count, default=0)
        odd = [version for version, count in zip(filled, counts, strict=True) if count != usual]
        if strict:
            errors += (_difference(version, filled[counts.index(usual)], part) for version in odd)
        within = [""] if odd or usual == 1 else [f", paragraph {n + 1}" for n in range(usual)]
        ids += [part] * len(within)
        for name, version in named.items():
            paragraphs = version.parts.get(part) or [""] * usual
            lines[name] += ["\n\n".join(paragraphs).strip()] if odd else paragraphs
            place = version.places.get(part) or f"{version.name}, {quoted(part)}"
            places[name] += (place + paragraph for paragraph in within)
    if errors:
        remedy = f"Join or split paragraphs so that they match. To keep such documents whole, {overruling()}."
        raise Refusal("\n".join([first_few(errors, "\n", most=10), remedy]))
    return Corpus({name: LineFile(named[name].name, lines[name], places[name]) for name in named}, ids)


def _difference(version: Version, other: Version, part: str) -> str:
    own, others = version.parts[part], other.parts[part]
    at = first_difference(own, others)
    words = quoted(max(own, others, key=len)[at])
    return (
        f"{version.places[part]} has {counted(len(own), 'paragraph')}, but {other.places[part]} has "
        f"{len(others):,}. They seem to differ from paragraph {at + 1}: {words}"
    )
