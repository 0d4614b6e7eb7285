"""Adds another tool's questions to a study: Moodle's Aiken or GIFT, or a quiz site's spreadsheet."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import count
from pathlib import Path

from content import limits
from content.authoring.adding import add_rows
from content.importers.building import checked_language
from content.importers.moodle import LeftOut, QuizQuestion, read_moodle
from content.loading import read_unfinished
from content.model.study import Study
from content.problems import ProblemList, Refusal, refuse_all
from content.questions.multiple_choice import LETTERS
from content.reading import specs
from content.reading.headings import check_unread_columns, heading_marks
from content.reading.inputs import TABLE_SUFFIXES
from content.reading.options import options_and_key, without_labels
from content.tables.encodings import decode
from content.tables.files import InputFile
from content.tables.reader import find_table, raw_tables_in
from content.text.cleaning import one_line
from content.text.names import normalise
from content.text.phrases import counted, first_few, quoted, suggestion

# A quiz is about one text, so its table has no column for it.
_QUIZ = replace(
    specs.QUESTIONS,
    required=("question", "A", "B", "answer"),
    optional=(*LETTERS[2:], "text", "tags", "evidence"),
)


def import_questions(path: Path, study_path: Path, text: str, language: str = "") -> list[str]:
    """Returns what to tell the researcher. A question that the text already has is not added again."""
    study = read_unfinished(study_path).study
    text = _known_text(text, study)
    language = _language(checked_language("--language", language), text, study)
    file = InputFile.at(path)
    problems = ProblemList()
    if file.suffix in TABLE_SUFFIXES:
        found: list[QuizQuestion | LeftOut] = list(_table_questions(file, text, language, problems))
    else:
        decoded = decode(file.read(), file.name)
        if decoded.guess:
            problems.warn(file.name, decoded.guess)
        found = read_moodle(decoded.text, file.name, language)
    questions = [question for question in found if isinstance(question, QuizQuestion)]
    new = _new_questions(questions, study, text, language, problems)
    refuse_all([(error.where, error.message) for error in problems.errors])

    left_out = [
        f"{other.where}: left out, as {other.reason}." for other in found if isinstance(other, LeftOut)
    ]
    if left_out:
        left_out.append("Matura takes questions that have options, of which exactly one is right.")
    if not questions:
        raise Refusal("\n".join([f"{file.name} has no question to add.", *left_out]))
    if len(study.questions_on(text, language)) + len(new) > limits.QUESTIONS_PER_TEXT:
        raise Refusal(f"A text holds {limits.QUESTIONS_PER_TEXT} questions at most. Nothing was added.")
    notes = [f"Warning: {problem}" for problem in problems.to_report()]
    if new:
        shared = {"text": text, "language": "" if language == study.settings.language else language}
        ids = _free_ids(study, text, language)
        rows = [shared | {"id": next(ids)} | _row(question) for question in new]
        written = add_rows(study_path, specs.QUESTIONS, rows)
        notes.append(f"Added {counted(len(new), 'question')} on {quoted(text)} to {written}.")
    if repeated := len(questions) - len(new):
        notes.append(f"Skipped {counted(repeated, 'question')} that the text already has.")
    return [*notes, *left_out]


def _known_text(typed: str, study: Study) -> str:
    texts = {normalise(text): text for text in study.texts_by_id}
    if normalise(typed) not in texts:
        raise Refusal(
            f"--text: the study has no text {quoted(typed)}; {suggestion(typed, list(texts.values()))}"
        )
    return texts[normalise(typed)]


def _language(asked: str, text: str, study: Study) -> str:
    languages = [language for language in study.languages if study.translations_of(text, language)]
    if asked in languages or (not asked and len(languages) == 1):
        return asked or languages[0]
    raise Refusal(
        f"The text {quoted(text)} is translated into {first_few(languages, most=8) or 'no language'}. "
        "Say with --language which of them the questions are in."
    )


def _table_questions(
    file: InputFile, text: str, language: str, problems: ProblemList
) -> Iterator[QuizQuestion]:
    table = find_table(raw_tables_in(file), _QUIZ)
    if table.guess:
        problems.warn(table.name, table.guess)
    check_unread_columns(table, problems)
    marks = heading_marks(table)
    for where, row in table.records():
        if normalise(row.get("text") or text) != normalise(text):
            problems.error(where, f"is about the text {quoted(row['text'])}, but --text is {quoted(text)}")
            continue
        try:
            options, key = options_and_key(row, language, marks)
            yield QuizQuestion(
                where, row["question"], options, key, row.get("tags", ""), row.get("evidence", "")
            )
        except ValueError as error:
            problems.error(where, str(error))


def _new_questions(
    questions: list[QuizQuestion], study: Study, text: str, language: str, problems: ProblemList
) -> list[QuizQuestion]:
    keys = {
        frozenset(map(one_line, old.lines)): one_line(old.right_answer)
        for old in study.questions_on(text, language)
    }
    new = []
    for question in questions:
        if not all((question.question, *question.options)):
            problems.error(question.where, "the question or one of its options is empty; fill it in")
            continue
        if not 2 <= (number := len(question.options)) <= len(LETTERS):
            problems.error(question.where, f"the question has {counted(number, 'option')}; give 2 to 8")
            continue
        options = list(
            without_labels(dict(zip(LETTERS, question.options, strict=False)), language)[0].values()
        )
        lines, key = frozenset(map(one_line, (question.question, *options))), one_line(options[question.key])
        if lines not in keys:
            new.append(question)
        if keys.setdefault(lines, key) != key:
            problems.error(
                question.where,
                f"the text already has this question, with the answer {quoted(keys[lines])}; keep one",
            )
    return new


def _free_ids(study: Study, text: str, language: str) -> Iterator[str]:
    """Empty where the id that the row would get by its place is free."""
    present = study.questions_on(text, language)
    taken = {normalise(question.id) for question in present}
    for place in count(len(present) + 1):
        free = next(name for number in count(place) if (name := f"q{number}") not in taken)
        taken.add(free)
        yield "" if free == f"q{place}" else free


def _row(question: QuizQuestion) -> dict[str, str]:
    return {
        "question": question.question,
        **dict(zip(LETTERS, question.options, strict=False)),
        "answer": LETTERS[question.key],
        "tags": question.tags,
        "evidence": question.evidence,
    }
