"""The tables of a study, and their columns. A table in `ALL` is found in a folder, a zip or a workbook."""

from content.questions.multiple_choice import LETTERS
from content.reading.headings import in_english, with_option_letters
from content.tables.reader import TableSpec

_TEXT = {"text id": "text", "text name": "text"}
_LANGUAGE = {"lang": "language", "target language": "language"}
# For a header that marks its options in more than one way.
_OPTIONS = {
    f"{word} {mark}": letter
    for number, letter in enumerate(LETTERS, 1)
    for word in ("option", "answer", "choice")
    for mark in (letter, number)
}
_KEY = dict.fromkeys(("key", "correct", "correct answer", "answer key"), "answer")

SETTINGS = TableSpec(("setting", "value"), name="study")
TRANSLATIONS = TableSpec(
    ("text", "system", "translation"), ("language",), _TEXT | _LANGUAGE, "translations", translate=in_english
)
QUESTIONS = TableSpec(
    ("text", "question", "A", "B", "answer"),
    (*LETTERS[2:], "id", "language", "tags", "evidence", "misleads", "writer"),
    _TEXT | _LANGUAGE | _OPTIONS | _KEY | {"question text": "question", "question id": "id", "tag": "tags"},
    "questions",
    rename=with_option_letters,
    translate=in_english,
)
GAPS = TableSpec(
    ("text", "sentence"),
    ("language", "tags"),
    _TEXT | _LANGUAGE | {"tag": "tags"},
    "gaps",
    translate=in_english,
)
TEXTS = TableSpec(
    ("text",),
    ("source", "source_language", "minutes", "genre", "document"),
    _TEXT | {"source text": "source"},
    "texts",
    translate=in_english,
)
INTAKE = TableSpec(("id", "question"), ("options", "personal"), name="intake")
WORDING = TableSpec(("language", "message", "text"), ("plural",), name="wording")
METRICS = TableSpec(
    ("metric", "system", "score"),
    ("text", "language", "better", "pair"),
    _TEXT | _LANGUAGE | {"lp": "pair", "language pair": "pair"},
    "metrics",
)
SEARCHES = TableSpec(
    ("text", "written", "kept"),
    ("language", "writer", "seen", "source_only", "request", "reply"),
    name="searches",
)

ALL = (SETTINGS, TRANSLATIONS, QUESTIONS, GAPS, TEXTS, INTAKE, WORDING, METRICS, SEARCHES)
