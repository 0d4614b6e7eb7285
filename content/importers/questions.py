"""Adds another tool's questions to a study: Moodle's Aiken or GIFT, or a quiz site's spreadsheet."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import count
from pathlib import Path

from content import limits
from content.authoring.adding import add_rows
from content.importers.lines import read_text
from content.importers.moodle import QuizQuestion, read_moodle
from content.importers.options import checked_language
from content.loading import read_unfinished
from content.model.study import Study
from content.problems import ProblemList, Refusal, refuse_all
from content.questions.multiple_choice import LETTERS, MultipleChoice
from content.reading import specs
from content.reading.headings import check_unread_columns, heading_marks
from content.reading.inputs import TABLE_SUFFIXES
from content.reading.labels import without_labels
from content.reading.option_columns import check_unread_columns, heading_marks
from content.reading.question_rows import options_and_key
from content.tables.files import InputFile
from content.tables.reader import find_table, raw_tables_in
from content.text.cleaning import one_line
from content.text.names import Spellings, normalise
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
    present = study.questions_on(text, language)
    file, problems = InputFile.at(path), ProblemList()
    notes: list[str] = []
    if file.suffix in TABLE_SUFFIXES:
        questions = list(_table_questions(file, text, language, problems))
    else:
        questions = read_moodle(read_text(file.read(), file.name, notes), file.name, language, notes)
    new = list(_new_questions(questions, present, language, problems))
    refuse_all([(error.where, error.message) for error in problems.errors])
    if not questions:
        raise Refusal("\n".join([f"{file.name} has no question to add.", *notes]))
    if len(present) + len(new) > limits.QUESTIONS_PER_TEXT:
        raise Refusal(f"A text holds {limits.QUESTIONS_PER_TEXT} questions at most. Nothing was added.")

    told = [f"Warning: {problem}" for problem in problems.to_report()]
    if new:
        shared = {"text": text, "language": "" if language == study.settings.language else language}
        rows = [shared | {"id": id} | _row(one) for one, id in zip(new, _free_ids(present), strict=False)]
        written = add_rows(study_path, specs.QUESTIONS, rows)
        told.append(f"Added {counted(len(new), 'question')} on {quoted(text)} to {written}.")
    if repeated := len(questions) - len(new):
        told.append(f"Skipped {counted(repeated, 'question')} that the text already has.")
    return told + notes


def _known_text(typed: str, study: Study) -> str:
    texts = list(study.texts_by_id)
    if (text := Spellings(texts)(typed)) not in texts:
        raise Refusal(f"--text: the study has no text {quoted(typed)}; {suggestion(typed, texts)}")
    return text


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
        try:
            if normalise(row.get("text") or text) != normalise(text):
                raise ValueError(f"is about the text {quoted(row['text'])}, but --text is {quoted(text)}")
            options, key = options_and_key(row, language, marks)
            tags, evidence = row.get("tags", ""), row.get("evidence", "")
            yield QuizQuestion(where, row["question"], options, key, tags, evidence)
        except ValueError as error:
            problems.error(where, str(error))


def _new_questions(
    questions: list[QuizQuestion], present: Sequence[MultipleChoice], language: str, problems: ProblemList
) -> Iterator[QuizQuestion]:
    keys = {frozenset(map(one_line, old.lines)): one_line(old.right_answer) for old in present}
    for new in questions:
        if not all((new.question, *new.options)) or not 2 <= len(new.options) <= len(LETTERS):
            problems.error(new.where, "a question needs words and 2 to 8 options, of which none is empty")
            continue
        bare, _ = without_labels(dict(zip(LETTERS, new.options, strict=False)), language)
        lines, key = (
            frozenset(map(one_line, (new.question, *bare.values()))),
            one_line(bare[LETTERS[new.key]]),
        )
        if lines not in keys:
            yield new
        if (old_key := keys.setdefault(lines, key)) != key:
            answer = quoted(old_key)
            problems.error(
                new.where, f"the text already has this question, with the answer {answer}; keep one"
            )


def _free_ids(present: Sequence[MultipleChoice]) -> Iterator[str]:
    """Empty where the id that the row would get by its place is free."""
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
