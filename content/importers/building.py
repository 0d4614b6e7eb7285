"""From translations that are lined up to a study's files: what the importers of texts share."""

from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from content import limits
from content.importers.corpus import Corpus
from content.importers.options import (
    REFERENCE,
    SOURCE,
    ImportOptions,
    check_names,
    checked_language,
    name_and_path,
)
from content.importers.record import DOCUMENTS, Cutting, ImportRecord, files_to_keep, first_import, kept_lines
from content.importers.sampling import choose_texts
from content.importers.slips import refuse_slips
from content.model.settings import Claim, Settings
from content.problems import ProblemList, Refusal, Unreadable, advice, how_to_name_source
from content.reading import specs
from content.reading.inputs import TABLE_SUFFIXES, find_inputs
from content.reading.settings import read_raw_settings, valid_settings
from content.tables.files import InputFile
from content.tables.reader import read_table
from content.text.cleaning import one_line
from content.text.function_words import can_choose_gaps, other_language
from content.text.languages import code_if_known, in_another_script, language_name
from content.text.names import normalise
from content.text.phrases import counted, first_few, quoted, quoted_for_shell
from content.writing.files import study_name, translation_path, write_new
from content.writing.starter import study_toml
from content.writing.tables import table_file

WHERE_TEXTS_END = "To say where texts end, put blank lines between them, or give --docs or --each-line."
# With fewer, a test over texts can show next to nothing.
_TEXTS_FOR_A_WIDE_CLAIM = 10
_BLANK_QUESTIONS = 3
# Enough to tell a language.
_LINES_TO_LOOK_AT, _DOCUMENTS_TO_LOOK_AT = 500, 100

# The lines of each text.
_Spans = Mapping[str, Sequence[int]]


class ImportResult(NamedTuple):
    """`next_steps` are the ways to get questions, if the study asks nothing yet."""

    notes: list[str]
    next_steps: list[str]


def build_study(corpus: Corpus, options: ImportOptions, cutting: Cutting, notes: list[str]) -> ImportResult:
    """Writes a new study, or adds the systems to the one that is there."""
    if not corpus.systems or not corpus.documents:
        raise Refusal("None of the files holds a system's output. Give the translations too.")
    check_names(list(corpus.translations), "systems", limits.SYSTEMS)
    out = options.out
    settings, first = _present_settings(out), first_import(out)
    language = checked_language("--language", options.language)
    language = language or (settings.language if settings else code_if_known(corpus.language))
    if not language:
        raise Refusal("Say which language the outputs are in, as in --language en.")
    source, translation = kept_lines(out, corpus.ids, bool(first and first.cutting is not Cutting.WHOLE))
    source = corpus.files.get(SOURCE, source)
    if not (settings or source):
        _refuse_original(corpus, options, language)
    corpus = replace(corpus, paragraphs=_in_paragraphs(corpus, options, first))
    corpus = corpus.unescaped(None if options.unescape or (first and first.unescape) else source)
    if not options.allow_slips:
        refuse_slips([*filter(None, [translation]), *corpus.translations.values()], source)
    record, texts_each = choose_texts(corpus, options, cutting, first, notes)
    spans = {text: corpus.documents[id][start:stop] for text, (id, start, stop) in record.texts.items()}
    notes += _summary(corpus, spans)

    folder = language if settings and language != settings.language else ""
    reference = (settings and settings.reference) or (REFERENCE if REFERENCE in corpus.files else "")
    contents = translation_files(corpus, spans, reference, folder) | _questions(options, list(spans))
    if not settings:
        source_language = checked_language("--source-language", options.source_language)
        chosen = {
            "language": language,
            "source_language": source_language or code_if_known(corpus.source_language),
            "participants": options.readers,
            "texts_per_participant": texts_each,
            "reference": reference,
            # A class has no time to read each question twice.
            "questions_first": False if options.readers else None,
        }
        about = "The translations are in translations/<system>/<text>.txt."
        contents |= settings_file(out, chosen, len(spans), about)
    elif reference and not settings.reference:
        notes.append(f'Set reference = "{REFERENCE}" in the settings, or it is ranked with the systems.')
    if not (out / DOCUMENTS).exists():
        contents |= files_to_keep(record, corpus)
    if not (table := _table_files(out).get("texts")):
        contents |= _texts_table(corpus, spans)
    elif SOURCE in corpus.files:
        notes.append(f"{table} was left as it is; the source only served to line the files up.")
    write_new(out, contents)

    if (settings and settings.ratings) or not (to_fill_in := _table_to_fill_in(out)):
        return ImportResult(notes, [])
    name, steps = quoted_for_shell(out), []
    if source or reference or settings:
        steps += ["Next, have a language model find where the translations differ:", f"  matura draft {name}"]
    else:
        notes.append(f"There is no source, and a model needs one to draft questions. {how_to_name_source()}")
    steps.append(f"{'Or' if steps else 'Next,'} write your own questions in {to_fill_in}.")
    if reference and can_choose_gaps(language):
        steps.append(f"Or have readers fill in words that are missing from the reference: matura gaps {name}")
    return ImportResult(notes, [*steps, f"Then try the study: matura demo {name}"])


def _refuse_original(corpus: Corpus, options: ImportOptions, language: str) -> None:
    """Unnamed, the original would be ranked as a system. A folder of loose files is one system."""
    named = {name_and_path(path)[0] for path in options.paths}
    texts = {name: "\n".join(corpus.files[name].lines[:_LINES_TO_LOOK_AT]) for name in corpus.systems}
    file, *others = corpus.files.values()
    if file.places and not others and named == {""}:
        documents = islice(corpus.documents.items(), _DOCUMENTS_TO_LOOK_AT)
        texts = {name: corpus.text(corpus.systems[0], lines) for name, lines in documents}
    foreign = [
        name
        for name, text in texts.items()
        if in_another_script(text, language) or other_language(text, language)
    ]
    if (unnamed := [name for name in foreign if name not in named]) and len(foreign) < len(texts):
        raise Refusal(
            f"{quoted(unnamed[0])} is not in {language_name(language)}, so it looks like the original. "
            f"{how_to_name_source()}{advice(' If it is a translation after all, give it as NAME=PATH.')}"
        )


def _in_paragraphs(corpus: Corpus, options: ImportOptions, first: ImportRecord | None) -> bool:
    """All systems are formatted alike, or readers could tell them apart."""
    if not first:
        # Without a record, blank lines in the translations show that --paragraphs was used.
        imported = options.out.glob("translations/**/*.txt") if (options.out / DOCUMENTS).is_file() else ()
        has_blank_lines = any(b"\n\n" in file.read_bytes().strip() for file in imported)
        return options.paragraphs or corpus.paragraphs or has_blank_lines
    if options.paragraphs and not first.paragraphs and first.importer != "belebele":
        raise Refusal(
            "The study's other systems were imported without --paragraphs, so the new one would look "
            "different. Leave it out, or import all the systems into a new folder."
        )
    return first.paragraphs


def _summary(corpus: Corpus, spans: _Spans) -> list[str]:
    notes = [
        f"Imported {counted(len(spans), 'text')} ({first_few(list(spans), most=3 if corpus.genres else 6)}) "
        f"by {counted(len(corpus.systems), 'system')} ({first_few(corpus.systems, most=8)})"
        f"{', and the reference' if REFERENCE in corpus.files else ''}."
    ]
    genres = Counter(corpus.genres.get(corpus.ids[span[0]]) for span in spans.values())
    if named := sorted(f"{name} {count:,}" for name, count in genres.items() if name):
        notes.append(f"Genres: {first_few(named, most=8)}.")
    for file in corpus.translations.values():
        if blank := [line for span in spans.values() for line in span if not file.lines[line]]:
            more = f" (nor on {counted(len(blank) - 1, 'more line')})" if blank[1:] else ""
            notes.append(f"{file.place(blank[0])}: has no output{more}.")
    return notes


def translation_files(corpus: Corpus, spans: _Spans, reference: str, language: str = "") -> dict[str, bytes]:
    """`reference` is what the study calls it. `language` is given only if it is not the study's."""
    check_names(list(spans), "texts", limits.TEXTS)
    if len(spans) * len(corpus.translations) > limits.FILES - limits.SYSTEMS:
        raise Refusal(
            f"{counted(len(spans), 'text')} by {counted(len(corpus.systems), 'system')} are too many, as a "
            f"study holds {limits.FILES:,} files. Give the number of readers, to draw fewer texts."
        )
    systems = {name: reference if name == REFERENCE else name for name in corpus.translations}
    return {
        translation_path(text, system, language): f"{corpus.text(name, span)}\n".encode()
        for name, system in systems.items()
        for text, span in spans.items()
    }


def _texts_table(corpus: Corpus, spans: _Spans) -> dict[str, bytes]:
    columns = {"text": list(spans), "document": [corpus.ids[span[0]] for span in spans.values()]}
    if corpus.genres:
        columns["genre"] = [corpus.genres.get(document, "") for document in columns["document"]]
    if SOURCE in corpus.files:
        columns["source"] = [corpus.text(SOURCE, span) for span in spans.values()]
    return table_file("texts", [tuple(columns), *zip(*columns.values(), strict=True)])


def settings_file(folder: Path, chosen: Mapping[str, object], texts: int, about: str) -> dict[str, bytes]:
    """Someone who samples texts wants to know about the ones that were not drawn, too."""
    claim = Claim.SIMILAR_TEXTS if texts >= _TEXTS_FOR_A_WIDE_CLAIM else None
    settings = {"name": study_name(folder), **chosen, "claim": claim, "ask_translator": True}
    given = {name: value for name, value in settings.items() if value not in ("", None)}
    return {"study.toml": study_toml(given, about)}


def _table_files(folder: Path) -> dict[str, Path]:
    return {file.stem.lower(): file for file in folder.glob("*") if file.suffix.lower() in TABLE_SUFFIXES}


def _present_settings(folder: Path) -> Settings | None:
    if not (folder / "study.toml").exists() and "study" not in _table_files(folder):
        return None
    problems = ProblemList()
    return valid_settings(read_raw_settings(find_inputs(folder, problems), problems), problems)


def _table_to_fill_in(folder: Path) -> Path | None:
    """The questions table, if it has only empty rows and the study has no gaps."""
    tables = _table_files(folder)
    with suppress(Unreadable):
        asked = "gaps" in tables or any(read_table(tables["questions"], specs.QUESTIONS).columns["question"])
        return None if asked else tables["questions"]
    return None


def _questions(options: ImportOptions, texts: list[str]) -> dict[str, bytes]:
    """The researcher's own table, or one to fill in."""
    present, own = _table_files(options.out).get("questions"), options.questions
    if not own:
        header = ("text", "question", "A", "B", "C", "D", "answer", "tags", "evidence")
        rows = [(text, *[""] * (len(header) - 1)) for text in texts for _ in range(_BLANK_QUESTIONS)]
        return {} if present else table_file("questions", [header, *rows])
    file = InputFile.at(own)
    if present and present.read_bytes() != file.read():
        raise Refusal(f"The study already has {present}. Delete it to use {own}, or leave out --questions.")
    if present:
        return {}
    # Matching the texts by their order would be a guess, and a wrong one asks about the wrong text.
    asked = dict.fromkeys(one_line(text) for text in read_table(own, specs.QUESTIONS).columns["text"] if text)
    known = set(map(normalise, texts))
    if unknown := [text for text in asked if normalise(text) not in known]:
        remedy = f"Correct the table, or name the texts with --names. {WHERE_TEXTS_END}"
        if len(unknown) == len(texts):
            remedy = f'If the files have them in this order, add --names "{",".join(asked)}"'
        raise Refusal(
            f"{file.name} asks about {first_few([quoted(text) for text in unknown])}, but the files hold "
            f"{counted(len(texts), 'text')}: {first_few(texts, most=6)}. Nothing was written.\n{remedy}"
        )
    return {f"questions{file.suffix if file.suffix in TABLE_SUFFIXES else '.csv'}": file.read()}
