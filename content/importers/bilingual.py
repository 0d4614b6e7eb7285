"""XLIFF 1.2, XLIFF 2 and TMX: files that hold the source beside its translation."""

import re
from collections.abc import Iterator
from pathlib import PureWindowsPath
from typing import NamedTuple

from content.importers.markup import Element, parse_xml, text_of, without_tags
from content.problems import Unreadable
from content.tables.files import InputFile
from content.text.cleaning import one_line
from content.text.languages import is_language
from content.text.phrases import first_few

# These hold the original's own markup, or stand for it.
_CODES = tuple(f"{{*}}{tag}" for tag in ("bpt", "ept", "it", "ph", "ut", "x"))
_LINE_BREAK = re.compile(r"\b(?:lb|br|tab)\b", re.I)


class Unit(NamedTuple):
    document: str
    source: str
    target: str
    source_language: str
    language: str


def read_units(file: InputFile, language: str) -> list[Unit]:
    """`language` chooses among the translations of a TMX file."""
    root = parse_xml(file.read(), file.name)
    for code in list(root.iter(*_CODES)):
        code.text, code[:] = " " * bool(_LINE_BREAK.search(f"{code.values()} {code.text}")), []
    for deleted in [mark for mark in root.iter("{*}mrk") if mark.get("mtype") == "x-sdl-deleted"]:
        deleted.text, deleted[:] = "", []
    found = _tmx(root, file.name, language) if str(root.tag).endswith("tmx") else _xliff(root)
    units = [unit for unit in found if unit.source]
    if not any(unit.target for unit in units):
        raise Unreadable(file.name, "holds no translation; export it again, after it has been translated")
    return units


def _words(elements: list[Element]) -> str:
    return without_tags(" ".join(one_line(text_of(element)) for element in elements))


def _xliff(root: Element) -> Iterator[Unit]:
    """A unit is taken whole, as each tool may split it into other segments."""
    for file in root.iter("{*}file"):
        document = PureWindowsPath(file.get("original", "")).stem
        source = file.get("source-language") or root.get("srcLang", "")
        target = file.get("target-language") or root.get("trgLang", "")
        for unit in file.iter("{*}trans-unit", "{*}unit"):
            flags = (one.get("translate") for one in (unit, *unit.iterancestors()))
            if next(filter(None, flags), "yes") != "no":
                segments = unit.findall("{*}segment") or [unit]
                sources = [text for segment in segments for text in segment.findall("{*}source")]
                targets = [text for segment in segments for text in segment.findall("{*}target")]
                yield Unit(document, _words(sources), _words(targets), source, target)


def _tmx(root: Element, name: str, language: str) -> Iterator[Unit]:
    units = [
        {_language(variant): _words(variant.findall("{*}seg")) for variant in unit.iterfind("{*}tuv")}
        for unit in root.iter("{*}tu")
    ]
    codes = list(dict.fromkeys(code for unit in units for code in unit))
    stated = next((header.get("srclang", "").lower() for header in root.iter("{*}header")), "")
    sources = [code for code in codes if is_language(code, stated)] or codes[:1]
    sources = [stated] if stated in sources else sources
    others = [code for code in codes if code not in sources]
    targets = [code for code in others if is_language(code, language)] if others[1:] else others
    targets = [language.lower()] if language.lower() in targets else targets
    if len(targets) != 1 and others:
        raise Unreadable(name, f"has translations into {first_few(others, most=8)}; give one as the language")
    for unit in units if others else ():
        source = next(filter(None, map(unit.get, sources)), "")
        yield Unit("", source, unit.get(targets[0], ""), sources[0], targets[0])


def _language(variant: Element) -> str:
    """TMX 1.1 has `lang`, and later versions `xml:lang`."""
    return next((value.lower() for name, value in variant.items() if name.endswith("lang")), "")
