"""A study from documents and their translations: folders, one table, or bilingual files."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path, PurePosixPath, PureWindowsPath
from typing import NamedTuple

from content import limits
from content.importers.building import ImportResult, build_study
from content.importers.corpus import Corpus, Version, line_up, refuse_missing
from content.importers.formats import Format, format_of, read_document
from content.importers.markup import Element, parse_xml, text_of, without_tags
from content.importers.options import (
    REFERENCE,
    SOURCE,
    ImportOptions,
    check_names,
    name_and_path,
    names_of,
    role_of,
)
from content.importers.record import Cutting, kept_versions
from content.problems import Unreadable
from content.reading.inputs import TABLE_SUFFIXES
from content.tables.encodings import shared_encoding
from content.tables.files import InputFile, folder_files, refuse_above, zip_entries
from content.tables.reader import TableSpec, find_header, find_table, raw_tables_in
from content.text.cleaning import one_line
from content.text.languages import is_language
from content.text.names import Spellings, normalise, normalise_heading, normalise_loosely
from content.text.phrases import first_few, natural, quoted

# Shows how far the reading of the files has come.
Progress = Callable[[Sequence[tuple[str, str, InputFile]]], Iterable[tuple[str, str, InputFile]]]
# One system's files, by their paths inside its folder.
_Folder = dict[PurePosixPath, InputFile]
# The path of a file that is all that a system has.
_ALONE = PurePosixPath()

_COLUMNS = TableSpec(
    (SOURCE,),
    ("document", "genre"),
    dict.fromkeys(("src", "source text", "original"), SOURCE)
    | dict.fromkeys(("doc", "doc id", "document id", "file", "text"), "document")
    | {"domain": "genre"},
)
_NO_SYSTEM = re.compile(r"(.*_)?(id|no\.?|number|#|notes?|comments?|remarks?|lang(uage)?|score)|unnamed:_\d+")
# In XLIFF and TMX, these hold the original's own markup, or stand for it.
_CODES = tuple(f"{{*}}{tag}" for tag in ("bpt", "ept", "it", "ph", "ut", "x"))
_LINE_BREAK = re.compile(r"\b(?:lb|br|tab)\b", re.I)


class _Unit(NamedTuple):
    document: str
    source: str
    target: str
    source_language: str
    language: str


def import_documents(options: ImportOptions, progress: Progress = iter) -> ImportResult:
    folders = _folders(options)
    files = [file for folder in folders.values() for file in folder.values()]
    format = format_of(files[0], files[0].read())
    notes: list[str] = []
    if format is Format.TABLE and len(files) == 1:
        corpus = _from_table(files[0], notes)
    elif format is Format.BILINGUAL:
        corpus = _from_bilingual_files(folders, options.language)
    else:
        corpus = _from_folders(folders, options, progress, notes)
    return build_study(corpus, options, Cutting.PASSAGES, notes)


def holds_documents(path: Path) -> bool:
    """Whether a zip or a table is to be imported, and is not a study already."""
    file = InputFile.at(path)
    try:
        files = zip_entries(file) if file.suffix == ".zip" else [file]
        sheets = raw_tables_in(files[0]) if len(files) == 1 and files[0].suffix in TABLE_SUFFIXES else []
    except Unreadable:
        return False
    names = [raw.sheet for raw in sheets] or [
        one.path.stem for one in files if one.suffix in (".toml", *TABLE_SUFFIXES)
    ]
    if sheets and all(find_header(raw, _COLUMNS).missing for raw in sheets):
        return False
    return not {"study", "questions"}.intersection(map(normalise_heading, names))


def _folders(options: ImportOptions) -> dict[str, _Folder]:
    """What was given is each system's folder or file; or one folder or zip that holds those."""
    roles = {role: path for role, path in ((SOURCE, options.source), (REFERENCE, options.reference)) if path}
    given = [one for one in map(name_and_path, options.paths) if one[1] not in roles.values()]
    guessed = iter(names_of([path.resolve() for name, path in given if not name]))
    named = [(name or next(guessed), _files(path)) for name, path in given]
    if len(given) == 1 and not given[0][0]:
        skipped = [path.resolve() for path in (options.out, *roles.values())]
        inside = [path.name for path in skipped if path.parent == given[0][1].resolve()]
        named = _inner_folders(*named[0], inside)
    named += ((role, _files(path)) for role, path in roles.items())
    check_names([role_of(name) for name, _ in named], "systems", limits.SYSTEMS)
    return {role_of(name): files for name, files in named}


def _files(path: Path) -> _Folder:
    if path.is_dir():
        files = folder_files(path, None)
    elif path.suffix.lower() == ".zip":
        files = zip_entries(InputFile.at(path))
    else:
        return {_ALONE: InputFile.at(path)}
    # A browser saves a page's pictures and scripts in a folder beside it.
    pages = {f"{file.path.stem}_files" for file in files if file.suffix in (".html", ".htm")}
    if not (files := [file for file in files if pages.isdisjoint(file.path.parts)]):
        raise Unreadable(str(path), "holds no files")
    folder = path.resolve().name
    return {file.path: replace(file, path=folder / file.path) for file in files}


def _inner_folders(name: str, files: _Folder, skipped: Sequence[str] = ()) -> list[tuple[str, _Folder]]:
    has_named_file = any(str(path) in skipped for path in files)
    files = {path: file for path, file in files.items() if not path.parts or path.parts[0] not in skipped}
    folders: dict[str, _Folder] = {}
    for path, file in files.items():
        if path.parts[1:]:
            folders.setdefault(path.parts[0], {})[PurePosixPath(*path.parts[1:])] = file
    if len(folders) == 1:
        return _inner_folders(*folders.popitem())
    if folders:
        return list(folders.items())
    # Loose files are one system's documents, unless they are bilingual or one is named as the source.
    names = names_of(list(files))
    is_bilingual = any(format_of(one, one.read()) is Format.BILINGUAL for one in list(files.values())[:1])
    if has_named_file or is_bilingual or SOURCE in map(role_of, names):
        return [(own or name, {_ALONE: file}) for own, file in zip(names, files.values(), strict=True)]
    return [(name, files)]


def _from_folders(
    folders: dict[str, _Folder], options: ImportOptions, progress: Progress, notes: list[str]
) -> Corpus:
    # The source comes first, so that it is the standard where two versions differ.
    versions = {name: Version(name) for name in sorted(folders, key=lambda name: name != SOURCE)}
    files = [
        (str(path.with_suffix("")) if path.name else "document", name, file)
        for name, folder in folders.items()
        for path, file in folder.items()
    ]
    spell = Spellings.commonest(document for document, _, _ in files)
    formats, size = set(), 0
    encodings = {name: _encoding(name, folder.values()) for name, folder in folders.items()}
    for document, name, file in progress(sorted(files, key=lambda one: natural(one[0]))):
        if twin := versions[name].places.get(spell(document)):
            raise Unreadable(file.name, f"is the same document as {twin}; keep one")
        format, paragraphs = read_document(file, notes, encodings[name])
        if not any(paragraphs):
            raise Unreadable(file.name, "has no text; add it, or remove the document from every folder")
        size += sum(map(len, paragraphs))
        refuse_above("The documents' text", size, limits.UNPACKED_BYTES, "is")
        versions[name].add(spell(document), paragraphs, file.name)
        formats.add(format)
    earlier = kept_versions(options.out)
    refuse_missing([*earlier, *versions.values()])
    corpus = line_up(versions, earlier, strict=not options.allow_slips)
    return replace(corpus, paragraphs=formats != {Format.SUBTITLES})


def _encoding(folder: str, files: Iterable[InputFile]) -> str:
    plain = [file for file in files if file.suffix != ".docx"]
    refuse_above(folder, sum(file.size for file in plain), limits.UNPACKED_BYTES, "holds")
    return shared_encoding(file.read() for file in plain)


def _from_table(file: InputFile, notes: list[str]) -> Corpus:
    """Every column that holds words is a system's, except those that are named as something else."""
    table = find_table(raw_tables_in(file), _COLUMNS)
    systems = list(map(one_line, table.ignored))
    table = find_table([table.raw], replace(_COLUMNS, optional=(*_COLUMNS.optional, *systems)))
    if table.raw.guess:
        notes.append(f"{file.name} {table.raw.guess}, and import again.")
    if ignored := [name for name in systems if not _is_system(name, table.columns)]:
        notes.append(f"Left out the columns that seem to hold no translation: {first_few(ignored, most=8)}.")
    names = [SOURCE, *(name for name in systems if name not in ignored)]
    check_names(list(map(role_of, names)), "columns", limits.SYSTEMS)
    versions = {role_of(name): Version(file.name) for name in names}
    spell, document = Spellings.commonest(table.columns.get("document", ()), normalise_loosely), ""
    documents: dict[str, str] = {}
    genres: dict[str, str] = {}
    for number, (where, row) in enumerate(table.records(), 1):
        if not row[SOURCE] and any(row[name] for name in names):
            raise Unreadable(where, "has a translation but no source; the columns may be out of step")
        # People name a document only in its first row.
        document = spell(row.get("document", "")) or document
        documents[where] = document or str(number)
        genres |= {documents[where]: row["genre"]} if row.get("genre") else {}
        for name in names:
            paragraphs = map(without_tags, re.split(r"\n\s*", row[name]))
            versions[role_of(name)].add(where, list(filter(None, paragraphs)), f"{where}, column {name}")
    if not document:
        notes.append('Each row is a document. If rows belong together, add a column "document".')
    by_row = line_up(versions)
    has_paragraphs = any(len(cell) > 1 for cell in versions[SOURCE].parts.values())
    return Corpus(by_row.files, [documents[row] for row in by_row.ids], genres, has_paragraphs)


def _is_system(heading: str, columns: Mapping[str, Sequence[str]]) -> bool:
    """Labels repeat, and scores have few letters. A translation into Chinese has more."""
    own, source = (set(columns[name][:500]) for name in (heading, SOURCE))
    letters, in_source = (sum(map(str.isalpha, "".join(cells))) for cells in (own, source))
    is_varied = len(own) > len(source) / 3 and letters > in_source / 6
    return is_varied and not _NO_SYSTEM.fullmatch(normalise_heading(heading))


def _from_bilingual_files(folders: dict[str, _Folder], language: str) -> Corpus:
    """Units are matched by their source, since tools number and order them in their own ways."""
    original, versions = Version(SOURCE), {name: Version(name) for name in folders}
    documents: dict[str, str] = {}
    for name, files in folders.items():
        seen: Counter[str] = Counter()
        for path, file in files.items():
            for number, unit in enumerate(_units(file, language), 1):
                source = normalise(unit.source)
                seen[source] += 1
                key, place = f"{seen[source]} {source}", f"{file.name}, unit {number}"
                versions[name].add(key, [unit.target], f"{place} ({quoted(unit.source, 30)})")
                if key not in documents:
                    documents[key] = unit.document or path.stem or "document"
                    original.add(key, [unit.source], place)
    refuse_missing(list(versions.values()))
    # What a file that is named as the source has for a translation is of no use.
    versions.pop(SOURCE, None)
    by_unit = line_up({SOURCE: original} | versions)
    ids = [documents[key] for key in by_unit.ids]
    return replace(by_unit, ids=ids, language=unit.language, source_language=unit.source_language)


def _units(file: InputFile, language: str) -> list[_Unit]:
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


def _xliff(root: Element) -> Iterator[_Unit]:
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
                yield _Unit(document, _words(sources), _words(targets), source, target)


def _tmx(root: Element, name: str, language: str) -> Iterator[_Unit]:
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
        yield _Unit("", source, unit.get(targets[0], ""), sources[0], targets[0])


def _language(variant: Element) -> str:
    """TMX 1.1 has `lang`, and later versions `xml:lang`."""
    return next((value.lower() for name, value in variant.items() if name.endswith("lang")), "")
