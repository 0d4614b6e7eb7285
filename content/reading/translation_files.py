"""The files `translations/[<language>/]<system>/<text>.txt`, as rows of the translations table."""

from collections import defaultdict
from collections.abc import Iterator

from content.problems import ProblemList, advice
from content.reading.inputs import Inputs
from content.tables.encodings import decode, shared_encoding
from content.tables.files import InputFile
from content.text.cleaning import clean
from content.text.languages import code_if_known
from content.text.names import from_file_name, normalise

# A row's location and cells.
Record = tuple[str, dict[str, str]]


def file_records(inputs: Inputs, questions: list[Record], problems: ProblemList) -> Iterator[Record]:
    """A file has no language column: its folder says, or else the text's questions, if they agree."""
    asked_in = defaultdict(set)
    for _, row in questions:
        asked_in[normalise(row["text"])].add(normalise(row.get("language", "")))
    contents = {file: file.read() for file in _well_named(inputs, problems)}
    shared = shared_encoding(contents.values())
    for file, data in contents.items():
        *language, system, text = map(from_file_name, file.path.with_suffix("").parts[1:])
        first, *others = language or asked_in[normalise(text)] or [""]
        with problems.catching():
            decoded = decode(data, file.name, shared)
            if decoded.guess:
                problems.warn_each(file.name, "a file's encoding was guessed", f"{file.name} {decoded.guess}")
            row = {"text": text, "system": system, "language": "" if others else first}
            yield file.name, row | {"translation": clean(decoded.text)}


def _well_named(inputs: Inputs, problems: ProblemList) -> Iterator[InputFile]:
    for file in inputs.under("translations"):
        if file.suffix != ".txt" or len(file.path.parts) not in (3, 4):
            remedy = advice("; for whole outputs, use `matura import aligned`")
            message = f"files are ignored unless named translations/<system>/<text>.txt{remedy}"
            problems.warn_each(file.name, message, file.name)
        elif len(file.path.parts) == 3 or code_if_known(from_file_name(file.path.parts[1])):
            yield file
        else:
            problems.error(
                str(file.path.parent),
                "this folder's files are at neither translations/<system>/<text>.txt nor "
                "translations/<language>/<system>/<text>.txt; move them there, or out of translations",
            )
            inputs.broken.add("translations")
