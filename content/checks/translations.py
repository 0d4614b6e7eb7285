"""Warnings about translations that would spoil a comparison."""

import re
import statistics
from collections import Counter

import regex

from content.model.study import AnyQuestion, Translation, by_text
from content.reading.assembly import ParsedStudy
from content.text.cleaning import one_line
from content.text.languages import in_another_script, language_name
from content.text.phrases import counted, first_few, nearest, quoted

_SHORT_RATIO, _LONG_RATIO = 0.6, 1.8
_COPIED_SHARE = 0.8
_MAX_STRAY_IDS = 20
_WORD = regex.compile(r"\p{L}{2,}")
DROPPED = re.compile("[\x00-\x08\x0b-\x1f\u202a-\u202e\u030a\u0333\u033f]")
# What is left in a text that some earlier program read in the wrong encoding.
GARBLED = re.compile("[\ufffd\x80-\x9f]|[ÃÅÄÐ][\xa1-\xbf‚„…†‡‰‘’“”–—™›]|â€")

# What readers could tell a system by: its pattern, and the remedy.
_ARTEFACTS = {
    "HTML escapes": (
        r"&(?:#\d+|#x[0-9a-fA-F]+|[a-z]{2,6});",
        "replace them with what they stand for",
    ),
    "unknown-word or padding tokens": (
        r"<(?:unk|UNK|pad|/?s)>|\[UNK\]|⁇",
        "keep them only if users would see them",
    ),
    "markup tags": (
        r"(?!<(?:unk|UNK|pad|/?s)>)</?[A-Za-z][\w:-]*(?: [^<>\n=]+=[^<>\n]*)? ?/?>"
        r"|<\|\w+\|>|\[/[A-Za-z]+\]",
        "remove them",
    ),
    "backslash codes": (r"\\(?:u[0-9a-fA-F]{4}|[A-Za-z]+|[\"'])", "replace them with what they stand for"),
    "subword marks": (r"@@ |▁", "detokenise the output"),
    "spaces before punctuation": (r" [.,](?=\s|$)(?<=\w .)(?! \.)", "detokenise the output"),
    "Markdown marks": (r"\*\*\w|```", "remove them"),
    "a chatbot's preamble": (
        r"^(?:(?:Sure|Certainly)\b|Here(?: is|'s|’s)\b)[^\n]{0,60}[Tt]ranslat|^Translation:",
        "remove it",
    ),
}


def check_coverage(parsed: ParsedStudy) -> None:
    study, pairs = parsed.study, parsed.study.texts_in_languages
    if len({cell.system for cell in study.cells}) == 1:
        parsed.warn(study.translations[0], "there is one system, so nothing is compared; add another")
    first_rows = {row.system: row for row in reversed(study.translations) if row.system != study.unserved}
    for system, row in sorted(first_rows.items()):
        if lacking := [text for text, language in pairs if (text, language, system) not in study.cells]:
            message = "translations are missing, and systems are compared only on the texts that they share"
            case = f"{system} lacks {len(lacking):,} of {len(pairs):,}: {first_few(lacking)}"
            parsed.warn_each(row, f"{message}; add them if you can", case)


def check_stray_ids(parsed: ParsedStudy) -> None:
    """A mistyped id in the translations makes a new text, whose one system is missing from the right text."""
    texts = by_text(parsed.study.translations).values()
    strays = [row for row, *others in texts if not others and row.text not in parsed.reader.asked_texts]
    for row in strays[:_MAX_STRAY_IDS]:
        lacking = {own[0].text for own in texts if all(one.system != row.system for one in own)}
        if close := nearest(row.text, lacking - {row.text}):
            message = "a text has one translation and no questions, so its id may be mistyped"
            parsed.warn_each(row, message, f"{row.text}: did you mean {quoted(close)}?")


def check_translations(parsed: ParsedStudy) -> None:
    for pair in parsed.study.texts_in_languages:
        rows, text = parsed.study.translations_of(*pair), parsed.study.texts_by_id[pair[0]]
        # A source in the readers' own language may well be repeated.
        source = set(_WORD.findall(text.source.lower())) if text.source_language != pair[1] else set()
        first_with: dict[str, str] = {}
        for row in rows:
            if (first := first_with.setdefault(one_line(row.translation), row.system)) != row.system:
                message = "two systems gave an identical translation, so this text cannot tell them apart"
                case = f"{text.id} by {first} and {row.system}"
                parsed.warn_each(row, f"{message}; check that the right output was used", case)
            _check_length(parsed, row, rows)
            _check_translated(parsed, row, source)


def _check_length(parsed: ParsedStudy, row: Translation, rows: tuple[Translation, ...]) -> None:
    others = [len(other.translation) for other in rows if other is not row]
    if not others or max(len(row.translation), *others) < 60:
        return
    if (ratio := len(row.translation) / statistics.median_low(others)) < _SHORT_RATIO:
        fault = "much shorter than the others, and may be truncated"
    elif (ratio := len(row.translation) / statistics.median_high(others)) > _LONG_RATIO and len(others) > 1:
        fault = "much longer than the others, and may repeat itself"
    else:
        return
    case = f"{row.text} by {row.system}, {ratio:.0%} of their length"
    parsed.warn_each(row, f"a translation is {fault}; compare it with its source", case)


def _check_translated(parsed: ParsedStudy, row: Translation, source_words: set[str]) -> None:
    words = _WORD.findall(row.translation.lower()) if source_words else []
    if sum(word in source_words for word in words) > _COPIED_SHARE * len(words):
        sign = "it repeats its source; check that the right file was used"
    elif in_another_script(row.translation, row.language):
        sign = f"most of it is not in the script of {language_name(row.language)}; check it and its language"
    else:
        return
    parsed.warn_each(row, f"a translation looks untranslated, as {sign}", f"{row.text} by {row.system}")


def check_artefacts(parsed: ParsedStudy) -> None:
    study = parsed.study
    totals = Counter(row.system for row in study.translations)
    served = [row for row in study.translations if row.system != study.unserved]
    for name, (pattern, remedy) in _ARTEFACTS.items():
        search = regex.compile(pattern).search
        marked = {row: found[0] for row in served if (found := search(row.translation))}
        # What all of a text's translations share comes from its source, and gives no system away.
        revealing = [
            row
            for row in marked
            if name == "HTML escapes"
            or not all(other in marked for other in study.translations_of(row.text, row.language))
        ]
        if revealing:
            counts = Counter(row.system for row in revealing).most_common()
            shares = [f"{system} in {n:,} of {counted(totals[system], 'text')}" for system, n in counts]
            message = f'a system can be given away by {name}, such as "{marked[revealing[0]]}"'
            parsed.warn(revealing[0], f"{message}; {remedy} ({first_few(shares)})")


def check_characters(parsed: ParsedStudy) -> None:
    shown: list[tuple[Translation | AnyQuestion, str, str]] = [
        *((row, f"{row.text} by {row.system}", row.translation) for row in parsed.study.translations),
        *((row, f"{row.text} {row.id}", " ".join(row.lines)) for row in parsed.study.all_questions),
    ]
    for row, case, text in shown:
        if found := DROPPED.search(text):
            message = "Telegram drops some characters, so readers would see another text; remove them"
            parsed.warn_each(row, message, f"U+{ord(found[0]):04X} in {case}")
        if found := GARBLED.search(text):
            message = "characters look garbled by a wrong encoding; save the original as UTF-8"
            parsed.warn_each(row, message, f"{found[0]!r} in {case}")
