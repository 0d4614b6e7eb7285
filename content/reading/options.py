"""A question's options, without the labels that were pasted with them, and which one its `answer` names."""

import re
from collections.abc import Mapping

import regex

from content.questions.multiple_choice import FIXED_TAG, LETTERS
from content.questions.shuffling import refer_to_each_other
from content.reading.headings import option_mark
from content.text.alphabets import look_alike, mark_of, run_in_sequence
from content.text.cleaning import LIST_SEPARATOR, one_line
from content.text.names import normalise, normalise_heading
from content.text.phrases import nearest, quoted
from content.wording.catalogue import locale

_MARK = r"(?P<mark>[\p{L}\p{N}]{1,4})"
_LABEL = regex.compile(
    "|".join(
        (
            rf"[(\[（【]?{_MARK}\.?[)\]）】][.:]?",
            # Not the start of 1.5, 1:30, a.m. or 1 - 2 days.
            rf"{_MARK}(?:[.:．：]\s|[:．：、](?!\d)|\.(?![\d\p{{Latin}}]\.|\d)|\s[-–—]\s(?!\d)|\t)",
            r"(?P<mark>[①-⒇⒜-ⓩ❶-➓㈀-㈩㉠-㊉㋐-㋾])[.:)]?",
        )
    )
)
# With only a space after it, a digit is mostly part of the option, as in "1 hour". In Japanese it is not.
_SPACED_LABEL = regex.compile(
    r"(?P<mark>\p{L})\s|(?P<mark>\p{N})(?:\u3000|\s(?=[\p{Han}\p{Hiragana}\p{Katakana}]))"
)
_MARKED = re.compile(r"(?:(?:option|answer|choice) )?[(\[]?([a-h]|\d)(?:[.,]0+)? ?[).:\]]?")
_COLUMNS = {mark: letter for n, letter in enumerate(LETTERS, 1) for mark in (letter.lower(), str(n))}
_LABELLED = re.compile(r"\(?([a-h])[).:] ?(.+)")


def options_and_key(
    row: Mapping[str, str], language: str, headings: Mapping[str, str]
) -> tuple[tuple[str, ...], int]:
    """Raises ValueError, with the remedy."""
    answer, typed = row["answer"], {letter: row[letter] for letter in LETTERS if row.get(letter)}
    if len(typed) < 2:
        raise ValueError("a question needs at least two options; fill in A and B")
    bare, labels = without_labels(typed, language)
    with_label = [letter for letter, option in typed.items() if labels and option == answer]
    key = with_label[0] if with_label else _key_letter(answer, bare, headings, labels)
    options = tuple(bare.values())
    has_gap = not LETTERS.startswith("".join(typed))
    if has_gap and (answer.isdigit() or FIXED_TAG in tags_of(row) or refer_to_each_other(options)):
        raise ValueError(
            "an empty option before a filled one makes the options' places unclear; close the gap"
        )
    return options, list(typed).index(key)


def tags_of(row: Mapping[str, str]) -> tuple[str, ...]:
    tags = map(normalise, LIST_SEPARATOR.split(row.get("tags", "")))
    return tuple(dict.fromkeys(filter(None, tags)))


def without_labels(options: Mapping[str, str], language: str) -> tuple[dict[str, str], dict[str, str]]:
    """The options, and the marks taken off them, as a) off "a) Paris". Both go by column letter."""
    # "A major" and "B minor" may be two options as they stand, and so may "A flat", "B flat" and "C flat".
    rests = {option[2:] for option in options.values()}
    is_spaced = len(rests) == len(options) and (len(options) > 2 or not "".join(options.values()).isascii())
    marks, bare = {}, {}
    for letter, option in options.items():
        label = _LABEL.match(option) or (_SPACED_LABEL.match(option) if is_spaced else None)
        if not label or not (rest := option[label.end() :].strip()):
            return dict(options), {}
        marks[letter], bare[letter] = mark_of(label["mark"]), rest
    in_sequence = run_in_sequence({LETTERS.index(letter): mark for letter, mark in marks.items()})
    if not in_sequence or _are_ordinals(options, bare, language):
        return dict(options), {}
    return bare, marks


def _are_ordinals(options: Mapping[str, str], bare: Mapping[str, str], language: str) -> bool:
    """Many languages write "first" as "1.", as in the German "1. Stock" or "1. Mai"."""
    if not all(regex.match(r"\d\.", option) for option in options.values()):
        return False
    months = {name.casefold() for name in locale(language).months["format"]["wide"].values()}
    days = language != "en" and all(rest.split()[0].casefold() in months for rest in bare.values())
    return days or len(set(bare.values())) < len(bare)


def _key_letter(
    answer: str, options: Mapping[str, str], headings: Mapping[str, str], labels: Mapping[str, str]
) -> str:
    """Raises ValueError, with the remedy, unless exactly one option is meant.

    All three mappings go by column letter. `headings` and `labels` hold each option's own mark, such as 2.
    """
    letters = list(options)
    use = f"use {letters[0]} to {letters[-1]}" if "".join(letters) in LETTERS else f"use {', '.join(letters)}"
    if not answer:
        raise ValueError(f"the answer is empty; {use}")
    typed = normalise(answer)
    # "Вариант 2" and "选项B" name an option as its heading does.
    named = "" if _option_with_text(answer, options) else option_mark(normalise_heading(typed))
    marked = _MARKED.fullmatch(typed) or _MARKED.fullmatch(named)
    mark = mark_of(marked[1]) if marked else named or mark_of(typed.strip("()[].: "))
    from_zero = "0" in (headings.get("A"), labels.get("A"))
    if from_zero and mark in map(str, range(len(options) + 1)):
        raise ValueError(
            f"answer {quoted(answer)} is ambiguous, as the options are numbered from 0 and answers count "
            f"from 1; {use}, in every row"
        )
    # The Latin B is the second option, and the Cyrillic В is the third.
    for column, heading in headings.items():
        if marked and mark.isalpha() and look_alike(heading, mark) and column != mark.upper():
            raise ValueError(
                f"answer {quoted(answer)} is ambiguous: it is a Latin letter, but looks like the heading of "
                f"option {LETTERS.index(column) + 1}; use the option's number or text"
            )
    own = {own: letter for letter, own in (*headings.items(), *labels.items())}
    by_position = (_COLUMNS if marked else own).get(mark)
    is_bare_letter = by_position and len(answer) == 1 and mark.isalpha()
    by_text = None if is_bare_letter else _option_with_text(answer, options)
    if by_position not in options:
        by_position = None
    if by_position and by_text and by_position != by_text:
        raise ValueError(
            f"answer {quoted(answer)} is ambiguous: it is the place of option {by_position} "
            f"and the text of option {by_text}; use the letter"
        )
    if letter := by_position or by_text:
        return letter
    labelled = _LABELLED.fullmatch(typed)
    if labelled and _option_with_text(labelled[2], options) == labelled[1].upper():
        return labelled[1].upper()
    if typed == "0":
        raise ValueError(f'answer "0" names no option, as numbers count from 1; {use}, in every row')
    close = None if marked else nearest(answer, options.values())
    hint = f"did you mean {quoted(close)}?" if close else use
    raise ValueError(f"answer {quoted(answer)} names no option; {hint}")


def _loose(text: str) -> str:
    return normalise(text).replace("’", "'").rstrip(".")


def _option_with_text(answer: str, options: Mapping[str, str]) -> str | None:
    """The option whose text is the answer. Case is ignored only if that leaves a single option."""
    for form in (one_line, _loose):
        alike = [letter for letter, option in options.items() if form(option) == form(answer)]
        if len(alike) == 1 or (alike and form is one_line):
            return alike[0]
    return None
