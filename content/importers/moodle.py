"""Moodle's two formats for questions as plain text: Aiken and GIFT."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from content.importers.markup import html_paragraphs, without_tags
from content.problems import Unreadable, refuse_all
from content.text.alphabets import mark_of, run_in_sequence
from content.text.cleaning import clean, one_line
from content.text.phrases import quoted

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


class QuizQuestion(NamedTuple):
    """`key` is the right option's index."""

    where: str
    question: str
    options: tuple[str, ...]
    key: int
    tags: str = ""
    evidence: str = ""


class _LeftOut(Exception):
    """A question that is well written, but of a kind that Matura cannot ask."""


def read_moodle(text: str, name: str, language: str, notes: list[str]) -> list[QuizQuestion]:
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


def _aiken_questions(lines: Sequence[str], name: str) -> Iterator[QuizQuestion]:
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


def _aiken_question(lines: list[tuple[str, str]], answer: str, answer_where: str) -> QuizQuestion:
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
    return QuizQuestion(lines[0][0], "\n".join(wording), tuple(options), marks.index(key))


def _gift_questions(lines: Sequence[str], name: str, language: str, notes: list[str]) -> list[QuizQuestion]:
    found, errors = [], []
    numbered = [pair for pair in enumerate(lines, 1) if not pair[1].startswith(("//", "$CATEGORY:"))]
    blocks = [list(group) for is_blank, group in groupby(numbered, lambda pair: not pair[1]) if not is_blank]
    for block in blocks:
        where = f"{name}, line {block[0][0]}"
        try:
            found.append(_gift_question("\n".join(line for _, line in block), where, language))
        except _LeftOut as reason:
            notes.append(f"{where}: left out, as {reason}.")
        except ValueError as error:
            errors.append((where, str(error)))
    refuse_all(errors)
    return found


def _gift_question(block: str, where: str, language: str) -> QuizQuestion:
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
    return QuizQuestion(where, question, tuple(_plain_text(option, markup) for option in options), key)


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
