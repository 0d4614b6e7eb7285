"""A study from a test set and its outputs: one line-aligned file for each system, or WMT's own files."""

from dataclasses import replace
from pathlib import Path

from content import limits
from content.importers.building import WHERE_TEXTS_END, ImportResult, build_study
from content.importers.corpus import Corpus, Version, line_up
from content.importers.formats import WMT_FORMATS, Format, require_format
from content.importers.lines import LineFile, align, read_ids, read_lines, read_text, text_ids
from content.importers.options import REFERENCE, SOURCE, ImportOptions, assign_roles
from content.importers.record import DOCUMENTS, Cutting, kept_versions
from content.importers.wmt import Segment, json_segments, sgml_segments, xml_segments
from content.problems import Refusal
from content.tables.files import InputFile
from content.text.languages import is_language
from content.text.phrases import counted, first_few, quoted, suggestion

# The file and the segments of the source, the reference and each system.
_Found = dict[str, tuple[Path, list[Segment]]]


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
        versions: dict[tuple[str, str], list[Segment]] = {}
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


def _segments(path: Path, options: ImportOptions, notes: list[str]) -> list[Segment]:
    """Those of the language pair that was asked for. In plain text, each line is one."""
    if path.is_dir():
        raise Refusal(f"{path} is a folder. For folders, use `matura import documents`.")
    file = InputFile.at(path, str(path))
    data = file.read(limits.UNPACKED_BYTES)
    format = require_format(file, data, (Format.TEXT, *WMT_FORMATS), "save it as plain text")
    if format is Format.TEXT:
        return list(map(Segment, read_lines(path, notes).lines))
    if format is Format.WMT_XML:
        segments = list(xml_segments(data, file.name))
    else:
        text = read_text(data, file.name, notes)
        segments = list(sgml_segments(text) if format is Format.SGML else json_segments(text, file.name))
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
