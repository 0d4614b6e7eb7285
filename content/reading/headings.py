"""Which column a heading names: as quiz sites write it, in other languages, or by an option's mark.

The words in headings.csv are model-written.
"""

import csv
import re
import unicodedata
from collections.abc import Iterator, Sequence
from functools import cache
from importlib.resources import files

import regex

from content.problems import ProblemList
from content.questions.multiple_choice import LETTERS
from content.tables.reader import InputTable, column_letter
from content.text.alphabets import ALPHABETS, Alphabet, is_mark, look_alike, mark_of
from content.text.names import normalise_heading
from content.text.phrases import quoted

# What the templates of Kahoot and Blooket add to a normalised heading, as in `answer_1_max_75_characters`.
_REMARK = re.compile(
    r"(?<=.)_?(?:\(s\)|\(optional\)|\(only_include[^)]*\)|[–—(]?_?max_\d+_characters\)?"
    r"|[–—]?_?choose_at_least_one)"
)
# People leave accents out, and capitals often have none. Persian is also typed with Arabic's letters.
_ACCENT = re.compile("[\u0300-\u036f]")
_PLAIN_LETTERS = str.maketrans("łđıيك", "ldiیک")
_ENGLISH = ("option", "answer", "choice")
_UNSPACED = regex.compile(r"[\p{Han}\p{Hangul}\p{Thai}]")
# With its brackets, as in (viii).
_LONGEST_MARK = 6
_MARK = re.compile(r"\(?([^\W_]{1,4})[).]?")
_OPTION_HEADING = re.compile(r"(?:option|choice|distractor)_?(?:\d+|[^\W_])")
# Quiz sites put these beside the options.
_QUIZ_SETTING = re.compile(r"time_(?:limit|in_seconds)|question_type")


def in_english(heading: str) -> str:
    """The column that a normalised heading names in some language, or else the heading itself."""
    bare = _REMARK.sub("", heading)
    return _columns().get(_plain(bare), bare)


def _marks_beside_option_word(heading: str) -> Iterator[str]:
    """What stands beside a word for "option" in a normalised heading: `option_a`, `вариант_2`, `a选项`."""
    for cut in range(1, min(len(heading), _LONGEST_MARK + 1)):
        for mark, word in ((heading[-cut:], heading[:-cut]), (heading[:cut], heading[cut:])):
            # "Alternative" is not the Swedish word with the mark e.
            is_one_word = (mark + word).isalpha() and not _UNSPACED.match(word) and word not in _ENGLISH
            if not is_one_word and _plain(word.strip("_")) in _option_words():
                yield mark.strip("_")


def _plain(heading: str) -> str:
    return _ACCENT.sub("", unicodedata.normalize("NFD", heading)).translate(_PLAIN_LETTERS)


def known_words() -> Iterator[tuple[str, str]]:
    """Each word in its plain form, with its meaning."""
    lines = files(__package__).joinpath("headings.csv").read_text("utf-8").splitlines()
    for row in csv.DictReader(lines):
        del row["code"]
        for meaning, words in row.items():
            yield from ((_plain(normalise_heading(word)), meaning) for word in words.split("|"))


@cache
def _columns() -> dict[str, str]:
    return {word: meaning for word, meaning in known_words() if meaning != "option"}


@cache
def _option_words() -> frozenset[str]:
    translated = (word for word, meaning in known_words() if meaning in ("option", "answer"))
    return frozenset((*_ENGLISH, *translated))


def with_option_letters(headings: Sequence[str]) -> list[str]:
    """The normalised headings, with those of the options as a, b, c, however they were marked."""
    marks = {position: mark for position, mark in enumerate(map(option_mark, headings)) if mark}
    # Of "A" and "Answer A", the first is the option.
    marks = dict(sorted(marks.items(), key=lambda item: len(headings[item[0]])))
    fits = [(alphabet, _positions(alphabet, marks)) for alphabet in ALPHABETS] if marks else []
    fits = [(alphabet, positions) for alphabet, positions in fits if 0 in positions and 1 in positions]
    renamed = list(headings)
    if fits:
        # Beside lettered options, numbered columns are something else.
        _, positions = max(fits, key=lambda fit: (not fit[0][0].isdigit(), len(fit[1])))
        for number, position in positions.items():
            renamed[position] = LETTERS[number].lower()
    return renamed


def option_mark(heading: str) -> str:
    """The letter or number in an option's normalised heading; empty for any other heading."""
    heading = _REMARK.sub("", heading)
    for typed in (heading, *_marks_beside_option_word(heading)):
        if (found := _MARK.fullmatch(typed)) and is_mark(mark := mark_of(found[1])):
            return mark
    return ""


def _positions(alphabet: Alphabet, marks: dict[int, str]) -> dict[int, int]:
    """The column of each of the alphabet's marks that is there."""
    positions: dict[int, int] = {}
    for position, mark in marks.items():
        for number, own in enumerate(alphabet):
            if look_alike(mark, own):
                positions.setdefault(number, position)
    return positions


def heading_marks(table: InputTable) -> dict[str, str]:
    """What the header calls each option, by column letter."""
    return {
        letter: option_mark(normalise_heading(table.header[position]))
        for letter, position in table.positions.items()
        if letter in list(LETTERS)
    }


def own_letters(table: InputTable) -> dict[str, str]:
    """The letters to write in a table that is not in Latin ones: beside А, Б, В, a Latin B is ambiguous."""
    marks = heading_marks(table)
    if "".join(marks.values()).isascii():
        return {}
    alphabet = max(ALPHABETS, key=lambda one: len(_positions(one, dict(enumerate(marks.values())))))
    return dict(zip(LETTERS, map(str.upper, alphabet), strict=False))


def check_unread_columns(table: InputTable, problems: ProblemList) -> None:
    """A filled column among or beside the options is an error if it may be one, and otherwise a warning."""
    options = [table.positions[letter] for letter in LETTERS if letter in table.positions]
    first, last = min(options), max(options)
    while first - 1 in table.unread:
        first -= 1
    while last + 1 in table.unread:
        last += 1
    # One past the last letter stands for a ninth option.
    free = next(number for number, letter in enumerate(f"{LETTERS}I") if letter not in table.positions)
    remedy = f"a question has at most {len(LETTERS)} options, so move it away or remove it"
    if free < len(LETTERS):
        remedy = f'if it holds an option, head it "{LETTERS[free]}"; if not, move it away or remove it'
    for position, heading in sorted(table.unread.items()):
        if _QUIZ_SETTING.match(normalise_heading(heading)):
            continue
        name = quoted(heading) if heading else "no heading"
        message = f"the sheet's column {column_letter(position)} ({name}) is filled in, but would not be read"
        beside = first <= position <= last
        in_a_gap = free < len(options) and min(options) < position < max(options)
        is_option = _OPTION_HEADING.fullmatch(normalise_heading(heading))
        if in_a_gap or is_option or (beside and _may_be_option(heading, free)):
            problems.error(table.where(table.header_row), f"{message}; {remedy}")
        elif beside:
            message = "a column beside the options is not read; if it holds one, head it with the next letter"
            problems.warn_each(table.where(table.header_row), message, name)


def _may_be_option(heading: str, free: int) -> bool:
    """`free` is the position of the first letter that has no column."""
    words = [mark_of(word) for word in re.findall(r"[^\W\d_]+|\d+", heading)]
    if not heading or (len(words) == 1 and len(words[0]) == 1):
        return True
    return chr(ord("a") + free) in words or str(free + 1) in words
