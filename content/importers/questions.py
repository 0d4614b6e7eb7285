"""Adds another tool's questions to a study: Moodle's Aiken or GIFT, or a quiz site's spreadsheet."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import count, groupby
from pathlib import Path

from content import limits
from content.authoring.adding import add_rows
from content.importers.lines import read_text
from content.importers.markup import html_paragraphs, without_tags
from content.importers.options import checked_language
from content.loading import read_unfinished
from content.model.study import Study
from content.problems import ProblemList, Refusal, Unreadable, refuse_all
from content.questions.multiple_choice import LETTERS
from content.questions.question import Question
from content.reading import specs
from content.reading.headings import check_unread_columns, heading_marks
from content.reading.inputs import TABLE_SUFFIXES
from content.reading.options import options_and_key
from content.reading.translation_files import Record
from content.tables.files import InputFile
from content.tables.reader import find_table, raw_tables_in
from content.text.alphabets import mark_of, run_in_sequence
from content.text.cleaning import clean, one_line
from content.text.names import Spellings, normalise
from content.text.phrases import counted, first_few, quoted, suggestion

# A quiz is about one text, so its table has no column for it.
_QUIZ = replace(
    specs.QUESTIONS,
    required=("question", "A", "B", "answer"),
    optional=(*LETTERS[2:], "text", "tags", "evidence"),
)

_AIKEN_OPTION = re.compile(r"\(?(\w{1,3})[.)）．]\s*(.*)")
_AIKEN_ANSWER = re.compile(r"answer\s*[:：]\s*([^{]*)", re.I)

# GIFT's special characters are hidden in a private-use block while a question is taken apart.
_HIDDEN = {mark: chr(0x10FF00 + ord(mark)) for mark in "\\:#={}~n"}
_REVEALED = str.maketrans({hidden: "\n" if mark == "n" else mark for mark, hidden in _HIDDEN.items()})
_ESCAPE = re.compile(r"\\([\\:#={}~n])")
_TITLE = re.compile(r"::.*?::", re.S)
_FORMAT = re.compile(r"\[(html|moodle|plain|markdown)\]")
_PARTS = re.compile(r"([^{}]*)\{([^{}]*)\}([^{}]*)")
_CHOICE = re.compile(r"([=~])\s*(?:%(-?\d+(?:\.\d*)?)%)?([^=~#]*)")
_NOT_WORDS = re.compile(r"<(?:img|audio|video|iframe|table)\b", re.I)
_TRUTH = {"T": 0, "TRUE": 0, "F": 1, "FALSE": 1}


class _LeftOut(Exception):
    """A question that is well written, but of a kind that Matura cannot ask."""


def import_questions(path: Path, study_path: Path, text: str, language: str = "") -> list[str]:
    """Returns what to tell the researcher. A question that the text already has is not added again."""
    study = read_unfinished(study_path).study
    text = _known_text(text, study)
    language = _language(checked_language("--language", language), text, study)
    present = study.questions_on(text, language)
    file, problems = InputFile.at(path), ProblemList()
    notes: list[str] = []
    marks: Mapping[str, str] = {}
    if file.suffix in TABLE_SUFFIXES:
        table = find_table(raw_tables_in(file), _QUIZ)
        if table.raw.guess:
            problems.warn(table.name, table.raw.guess)
        check_unread_columns(table, problems)
        questions, marks = list(table.records()), heading_marks(table)
    else:
        questions = _moodle_rows(read_text(file.read(), file.name, notes), file.name, language, notes)
    answers = {frozenset(map(one_line, old.lines)): one_line(old.right_answer) for old in present}
    new = []
    for where, row in questions:
        try:
            _check_row(row, text)
            options, key = options_and_key(row, language, marks)
        except ValueError as error:
            problems.error(where, str(error))
            continue
        lines, answer = frozenset(map(one_line, (row["question"], *options))), one_line(options[key])
        if lines not in answers:
            # The options stay as typed, since their labels are removed when the study is read.
            new.append(row | {"text": text, "answer": list(filter(row.get, LETTERS))[key]})
        if (old := answers.setdefault(lines, answer)) != answer:
            problems.error(where, f"the text already has this question, answered {quoted(old)}; keep one")
    refuse_all([(error.where, error.message) for error in problems.errors])
    if not questions:
        raise Refusal("\n".join([f"{file.name} has no question to add.", *notes]))
    if len(present) + len(new) > limits.QUESTIONS_PER_TEXT:
        raise Refusal(f"A text holds {limits.QUESTIONS_PER_TEXT} questions at most. Nothing was added.")

    told = [f"Warning: {problem}" for problem in problems.to_report()]
    if new:
        shared = {"text": text, "language": "" if language == study.settings.language else language}
        rows = [shared | {"id": id} | row for row, id in zip(new, _free_ids(present), strict=False)]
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


def _check_row(row: Mapping[str, str], text: str) -> None:
    if normalise(row.get("text") or text) != normalise(text):
        raise ValueError(f"is about the text {quoted(row['text'])}, but --text is {quoted(text)}")
    if not row["question"]:
        raise ValueError("the question is empty; fill it in")


def _free_ids(present: Sequence[Question]) -> Iterator[str]:
    """Empty where the id that the row would get by its place is free."""
    taken = {normalise(question.id) for question in present}
    for place in count(len(present) + 1):
        free = next(name for number in count(place) if (name := f"q{number}") not in taken)
        taken.add(free)
        yield "" if free == f"q{place}" else free


def _moodle_rows(text: str, name: str, language: str, notes: list[str]) -> list[Record]:
    """Raises Unreadable for a slip in the format, since the questions around it may be misread too."""
    lines = [clean(line) for line in text.splitlines()]
    if re.match(r"\s*(<\?xml.*?)?<quiz\b", text, re.S):
        raise Unreadable(name, "is Moodle XML, which is not read; export the questions in GIFT format")
    if any(map(_AIKEN_ANSWER.fullmatch, lines)):
        return list(_aiken_questions(lines, name))
    if any("{" in line for line in lines):
        return _gift_questions(lines, name, language, notes)
    raise Unreadable(
        name,
        'is in neither of Moodle\'s formats: Aiken has a line such as "ANSWER: B" after each question, '
        "and GIFT has the options in braces, as in {=right ~wrong}",
    )


def _record(where: str, question: str, options: list[str], key: int) -> Record:
    if not all(options) or not 2 <= len(options) <= len(LETTERS):
        raise Unreadable(where, "a question needs 2 to 8 options, of which none is empty")
    return where, {"question": question, **dict(zip(LETTERS, options, strict=False)), "answer": LETTERS[key]}


def _aiken_questions(lines: Sequence[str], name: str) -> Iterator[Record]:
    pending: list[tuple[str, str]] = []
    for number, line in enumerate(lines, 1):
        where = f"{name}, line {number}"
        if answer := _AIKEN_ANSWER.fullmatch(line):
            yield _aiken_question(pending, answer[1], where)
            pending = []
        elif line:
            pending.append((where, line))
    if pending:
        raise Unreadable(pending[0][0], 'the last question has no line such as "ANSWER: B"; add it')


def _aiken_question(lines: list[tuple[str, str]], answer: str, answer_where: str) -> Record:
    wording: list[str] = []
    marks: list[str] = []
    options: list[str] = []
    for where, line in lines:
        # The first line is the question, even if it starts like an option: "A. Lincoln was..."
        option = _AIKEN_OPTION.fullmatch(line) if wording else None
        if option and run_in_sequence(dict(enumerate([*marks, mark_of(option[1])]))):
            marks.append(mark_of(option[1]))
            options.append(option[2])
        elif options:
            raise Unreadable(
                where,
                f'{quoted(line)} is neither the next option nor a line such as "ANSWER: B"; '
                "keep each option on one line, with the letters in order, up to H",
            )
        else:
            wording.append(line)
    if len(options) < 2:
        message = 'there is no question with two options above it; start the options with "A. " and "B. "'
        raise Unreadable(answer_where, message)
    if (key := mark_of(answer)) not in marks:
        letters = ", ".join(marks).upper()
        raise Unreadable(answer_where, f"the answer {quoted(answer)} names no option; use one of {letters}")
    return _record(lines[0][0], "\n".join(wording), options, marks.index(key))


def _gift_questions(lines: Sequence[str], name: str, language: str, notes: list[str]) -> list[Record]:
    found, errors = [], []
    numbered = [pair for pair in enumerate(lines, 1) if not pair[1].startswith(("//", "$CATEGORY:"))]
    blocks = [list(group) for is_blank, group in groupby(numbered, lambda pair: not pair[1]) if not is_blank]
    for block in blocks:
        where = f"{name}, line {block[0][0]}"
        try:
            found.append(_gift_question("\n".join(line for _, line in block), where, language))
        except _LeftOut as reason:
            notes.append(f"{where}: left out, as {reason}.")
        except Unreadable as unreadable:
            errors.append((where, unreadable.problems[0].message))
        except ValueError as error:
            errors.append((where, str(error)))
    refuse_all(errors)
    return found


def _gift_question(block: str, where: str, language: str) -> Record:
    text = _ESCAPE.sub(lambda escape: _HIDDEN[escape[1]], block)
    if title := _TITLE.match(text):
        text = text[title.end() :].strip()
    if "{" not in text and "}" not in text:
        raise _LeftOut("it is a description, with no answers")
    if not (parts := _PARTS.fullmatch(text)):
        raise ValueError(
            "a question needs one pair of braces, { and }; put an empty line between questions and none "
            "inside one, and write any other brace as \\{ or \\}"
        )
    before, answers, after = parts.groups()
    markup = marked[1] if (marked := _FORMAT.match(text)) else ""
    question = _plain_text(f"{before}_____{after}" if _plain_text(after, markup) else before, markup)
    options, key = _gift_options(answers.partition("####")[0].strip(), language)
    return _record(where, question, [_plain_text(option, markup) for option in options], key)


def _gift_options(answers: str, language: str) -> tuple[list[str], int]:
    """Numerical questions start with #. Essays, short answers and matching questions have no ~."""
    if "~" in answers and not answers.startswith("#"):
        return _choices(answers)
    if (truth := answers.partition("#")[0].strip().upper()) not in _TRUTH:
        raise _LeftOut("it is not a multiple-choice question")
    if language.partition("-")[0] != "en":
        raise _LeftOut("true and false need words in the readers' language; write {=... ~...} with them")
    return ["True", "False"], _TRUTH[truth]


def _choices(answers: str) -> tuple[list[str], int]:
    if answers[0] not in "=~":
        raise ValueError("start the right option with = and each wrong one with ~")
    choices = _CHOICE.findall(re.sub(r"~\s*=", "=", answers))
    is_credited = [float(weight) > 0 if weight else sign == "=" for sign, weight, _ in choices]
    if not any(is_credited):
        raise ValueError("no option is marked as right; start the right one with =")
    if sum(is_credited) > 1:
        raise _LeftOut("more than one option earns credit (an = that is only text must be written \\=)")
    return [option for _, _, option in choices], is_credited.index(True)


def _plain_text(text: str, markup: str) -> str:
    """`markup` is the question's format. An option may name its own."""
    text = text.strip()
    if marked := _FORMAT.match(text):
        text, markup = text[marked.end() :], marked[1]
    text = one_line(text).translate(_REVEALED)
    if markup != "html":
        # Moodle's own format, which is the default, may hold HTML's tags too.
        return clean(text) if markup == "plain" else without_tags(text)
    if _NOT_WORDS.search(text):
        raise _LeftOut("it holds a picture, a recording or a table")
    return "\n".join(html_paragraphs(text))
