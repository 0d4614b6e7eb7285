"""A study from a test set and its outputs: one line-aligned file for each system, or WMT's own files."""

import html
import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from content import limits
from content.importers.building import WHERE_TEXTS_END, ImportResult, build_study
from content.importers.corpus import Corpus, Version, line_up
from content.importers.formats import WMT_FORMATS, Format, require_format
from content.importers.lines import LineFile, align, json_objects, read_ids, read_lines, read_text, text_ids
from content.importers.markup import parse_xml, text_of, without_tags
from content.importers.options import REFERENCE, SOURCE, ImportOptions, assign_roles
from content.importers.record import DOCUMENTS, Cutting, kept_versions
from content.problems import Refusal, Unreadable
from content.tables.files import InputFile
from content.text.cleaning import one_line
from content.text.languages import is_language
from content.text.phrases import counted, first_few, quoted, suggestion

_TRANSLATION_FIELDS = ("hypothesis", "translation", "target", "mt", "output", "text")
_SOURCE_FIELDS = ("src_text", "source", "src")
_SGML = re.compile(
    r"<(srcset|refset|tstset|doc)\b([^>]*)>|<seg\b[^>]*?(?:/>|>(.*?)(?=</?seg\b|</doc))", re.I | re.S
)
_SGML_ROLES = {"srcset": SOURCE, "refset": REFERENCE, "tstset": ""}


class _Segment(NamedTuple):
    """`role` is empty for a system's output. `by` names the system or the translator, if the file does."""

    text: str
    role: str = ""
    by: str = ""
    document: str = ""
    genre: str = ""
    source_language: str = ""
    language: str = ""


# The file and the segments of the source, the reference and each system.
_Found = dict[str, tuple[Path, list[_Segment]]]


def import_aligned(options: ImportOptions) -> ImportResult:
    notes: list[str] = []
    found = _versions(options, notes)
    segments = [segment for _, own in found.values() for segment in own]
    has_ids = all(segment.document for segment in segments)
    if has_ids and not options.docs and not options.each_line:
        corpus = _by_document(found, options)
    else:
        corpus = _by_line(found, options, notes)
    if options.names:
        corpus = _renamed(corpus, _listed(options.names))
    if translated := next((segment for segment in segments if segment.language), None):
        corpus = replace(corpus, language=translated.language, source_language=translated.source_language)
    return build_study(corpus, options, Cutting.OPENING_LINES, notes)


def _listed(typed: str) -> list[str]:
    return [name.strip() for name in typed.split(",")] if typed else []


def _versions(options: ImportOptions, notes: list[str]) -> _Found:
    """One of WMT's files may hold the source, the reference and every system."""
    paths = assign_roles(options, notes)
    found: _Found = {}
    for name, path in paths.items():
        versions: dict[tuple[str, str], list[_Segment]] = {}
        for segment in _segments(path, options, notes):
            versions.setdefault((segment.role, segment.by), []).append(segment)
        if name in (SOURCE, REFERENCE):
            # What was given in a role has that role, whatever the file says.
            own = next((own for (role, _), own in versions.items() if role == name), None)
            own = own or next(iter(versions.values()), [])
            versions = {key: one for key, one in versions.items() if key[0] == SOURCE and one != own}
            versions |= {(name, ""): own} if own else {}
        is_named = any(typed.startswith(f"{name}=") for typed in options.paths)
        is_alone = sum(not role for role, _ in versions) == 1
        for (role, by), own in versions.items():
            system = name if not by or (is_alone and (is_named or by in found)) else by
            if not role and system in found:
                raise Refusal(f"Both {found[system][0]} and {path} hold the system {quoted(system)}.")
            # Of several references, the first is taken.
            if not role or paths.get(role, path) == path:
                found.setdefault(role or system, (path, own))
    systems = _listed(options.systems) or found
    if unknown := next((name for name in systems if name not in found), None):
        raise Refusal(f"--systems: there is no {quoted(unknown)}; {suggestion(unknown, list(found), 50)}")
    return {name: own for name, own in found.items() if name in (SOURCE, REFERENCE, *systems)}


def _segments(path: Path, options: ImportOptions, notes: list[str]) -> list[_Segment]:
    """Those of the language pair that was asked for. In plain text, each line is one."""
    if path.is_dir():
        raise Refusal(f"{path} is a folder. For folders, use `matura import documents`.")
    file = InputFile.at(path, str(path))
    data = file.read(limits.UNPACKED_BYTES)
    format = require_format(file, data, (Format.TEXT, *WMT_FORMATS), "save it as plain text")
    if format is Format.TEXT:
        return list(map(_Segment, read_lines(path, notes).lines))
    if format is Format.WMT_XML:
        segments = list(_xml_segments(data, file.name))
    else:
        text = read_text(data, file.name, notes)
        segments = list(_sgml_segments(text) if format is Format.SGML else _json_segments(text, file.name))
    pairs = list(dict.fromkeys((one.source_language, one.language) for one in segments if one.language))
    fitting = [
        (source, target)
        for source, target in pairs
        if is_language(target, options.language or target)
        and is_language(source, options.source_language or source)
    ]
    listed = first_few(["-".join(pair) for pair in fitting or pairs], most=12)
    if fitting[1:]:
        raise Refusal(f"{path} holds {listed}. Choose one, with --language and --source-language.")
    if not segments or (pairs and not fitting):
        notes.append(f"Left out {path}, which holds {f'only {listed}' if pairs else 'no text'}.")
        return []
    return [one for one in segments if not one.language or (one.source_language, one.language) in fitting]


def _by_document(found: _Found, options: ImportOptions) -> Corpus:
    """A document that no system translated is left out."""
    outputs = [own for name, (_, own) in found.items() if name not in (SOURCE, REFERENCE)]
    genres = {segment.document: segment.genre for own in outputs for segment in own}
    versions, has_paragraphs = {}, False
    for name, (path, segments) in found.items():
        version = versions[name] = Version(str(path))
        for text, _, by, document, *_ in segments:
            if document in genres:
                has_paragraphs |= "\n\n" in text
                version.add(document, text.split("\n\n"), ", ".join(filter(None, (str(path), by, document))))
    earlier = [one for one in kept_versions(options.out) if not genres.keys().isdisjoint(one.parts)]
    genres = {document: genre for document, genre in genres.items() if genre}
    return replace(line_up(versions, earlier), genres=genres, paragraphs=has_paragraphs)


def _by_line(found: _Found, options: ImportOptions, notes: list[str]) -> Corpus:
    docs = options.docs
    if not docs and not options.each_line and (options.out / DOCUMENTS).is_file():
        docs = options.out / DOCUMENTS
    listed, domains = read_ids(docs, notes) if docs else (None, [])
    files = {name: LineFile(str(path), [one.text for one in own]) for name, (path, own) in found.items()}
    files = align(files, listed)
    ids = text_ids(files, listed, options.each_line)
    lines = [text for text in ids if text]
    if len(set(lines)) == 1 < len(lines) and not docs and not options.names:
        again = "If there are more, import again into a new folder."
        notes.append(f"All {len(lines):,} lines became one text. {again} {WHERE_TEXTS_END}")
    genres = {text: domain for text, domain in zip(ids, domains, strict=False) if text and domain}
    return Corpus(files, ids, genres)


def _renamed(corpus: Corpus, names: list[str]) -> Corpus:
    needed, given = len(corpus.documents), len(set(names) - {""})
    if not needed == given == len(names):
        raise Refusal(
            f"--names needs {counted(needed, 'different name')}, one for each text, and has {given}."
        )
    new = dict(zip(corpus.documents, names, strict=True))
    genres = {new[old]: genre for old, genre in corpus.genres.items() if old in new}
    return replace(corpus, ids=[new.get(old, "") for old in corpus.ids], genres=genres)


def _json_segments(text: str, name: str) -> Iterator[_Segment]:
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
            yield _Segment(plain, role, by, document, str(genre), source_language, language)


def _xml_segments(data: bytes, name: str) -> Iterator[_Segment]:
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
                yield _Segment(text, role, by, id, genre, source_language, language)


def _sgml_segments(text: str) -> Iterator[_Segment]:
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
            yield _Segment(plain, role, by, said.get("docid", ""), said.get("genre", ""))
