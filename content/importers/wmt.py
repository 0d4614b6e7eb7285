"""WMT's test sets and outputs as JSON Lines, XML or SGML."""

import html
import json
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from content.importers.markup import parse_xml, text_of, without_tags
from content.importers.options import REFERENCE, SOURCE
from content.problems import Unreadable
from content.text.cleaning import clean, one_line

_TRANSLATION_FIELDS = ("hypothesis", "translation", "target", "mt", "output", "text")
_SOURCE_FIELDS = ("src_text", "source", "src")
_SGML = re.compile(
    r"<(srcset|refset|tstset|doc)\b([^>]*)>|<seg\b[^>]*?(?:/>|>(.*?)(?=</?seg\b|</doc))", re.I | re.S
)
_SGML_ROLES = {"srcset": SOURCE, "refset": REFERENCE, "tstset": ""}


class Segment(NamedTuple):
    """`role` is empty for a system's output. `by` names the system or the translator, if the file does."""

    text: str
    role: str = ""
    by: str = ""
    document: str = ""
    genre: str = ""
    source_language: str = ""
    language: str = ""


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


def json_segments(text: str, name: str) -> Iterator[Segment]:
    """In WMT25, an id is `en-cs_CZ_#_news_#_name`, and an object holds a whole document."""
    for where, row in json_objects(text, name):
        *before, document = str(row.get("doc_id", row.get("document_id", ""))).split("_#_")
        pair, genre = before if len(before) == 2 else (row.get("lp", ""), row.get("domain", ""))
        source_language, _, language = str(pair).partition("-")
        refs = row["refs"] if isinstance(row.get("refs"), dict) else {}
        texts = {(REFERENCE, by): ref.get("ref") for by, ref in refs.items() if isinstance(ref, dict)}
        for role, fields in (("", _TRANSLATION_FIELDS), (SOURCE, _SOURCE_FIELDS)):
            if field := next(filter(row.__contains__, fields), None):
                texts[role, ""] = row[field]
        if not texts or not all(isinstance(own, str | None) for own in texts.values()):
            raise Unreadable(where, f"has no text in any of the fields {', '.join(_TRANSLATION_FIELDS)}")
        for (role, by), own in texts.items():
            # JSON can hold half of a surrogate pair.
            paragraphs = (own or "").encode(errors="replace").decode().split("\n\n")
            plain = "\n\n".join(map(without_tags, paragraphs))
            yield Segment(plain, role, by, document, str(genre), source_language, language)


def xml_segments(data: bytes, name: str) -> Iterator[Segment]:
    """The test suites that are hidden among the documents are left out."""
    for document in parse_xml(data, name).iter("doc"):
        id, genre = document.get("id", ""), document.get("domain", "")
        source_language = next((source.get("lang", "") for source in document.iterfind("src")), "")
        for version in document.iter("src", "ref", "hyp") if not document.get("testsuite") else ():
            role = {"src": SOURCE, "ref": REFERENCE}.get(str(version.tag), "")
            by = "" if role == SOURCE else version.get("system") or version.get("translator", "")
            language = "" if role == SOURCE else version.get("lang", "")
            for segment in version.iter("seg"):
                text = without_tags(one_line(text_of(segment)))
                yield Segment(text, role, by, id, genre, source_language, language)


def sgml_segments(text: str) -> Iterator[Segment]:
    """No parser takes these files, since their text has a bare & or < wherever it likes."""
    role, said = "", dict[str, str]()
    for tag, attributes, words in _SGML.findall(text):
        if tag:
            role = _SGML_ROLES.get(tag.lower(), role)
            said |= {
                name.lower(): value for name, _, value in re.findall(r"""(\w+)=(["'])(.*?)\2""", attributes)
            }
        else:
            by = "" if role == SOURCE else said.get("refid") or said.get("sysid", "")
            plain = without_tags(one_line(html.unescape(words)))
            yield Segment(plain, role, by, said.get("docid", ""), said.get("genre", ""))
