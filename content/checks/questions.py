"""Questions and gaps that would break the conversation or the scores, or give their keys away."""

import math
from collections import Counter
from collections.abc import Sequence

import regex

from content import limits
from content.frozen import Frozen
from content.problems import advice
from content.questions.gap import Gap, by_sentence
from content.questions.multiple_choice import FIXED_TAG, MultipleChoice
from content.questions.question import CHECK_TAG
from content.reading.assembly import ParsedStudy
from content.reading.settings import UNKNOWN_LANGUAGE
from content.text.chunking import MAX_UNITS, utf16_units
from content.text.cleaning import one_line
from content.text.names import as_written
from content.text.phrases import counted, first_few, nearest, quoted, suggestion

# Finding the nearest of thousands of ids is slow, and after this many the cause is not a typo.
_MAX_SUGGESTIONS = 50
# Evidence may quote several sentences, with gaps between them.
_BETWEEN_QUOTES = regex.compile(r"\.\.\.|…|[.!?]\s|[。！？\n]")
# Scripts in which a word has no spaces around it.
_UNSPACED = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]")
_WORD = regex.compile(r"\w+")


def card_units(lines: Sequence[str]) -> int:
    return utf16_units("\nA) ".join(lines))


def check_card(parsed: ParsedStudy, part: Frozen | str, lines: Sequence[str]) -> None:
    if (units := card_units(lines)) > MAX_UNITS:
        parsed.error(part, f"this takes {units:,} characters, and a message holds {MAX_UNITS:,}; shorten it")


def check_questions(parsed: ParsedStudy) -> None:
    """All that can be told without the translations."""
    numbers, seen = Counter[tuple[str, str, str]](), set()
    for one in parsed.study.all_questions:
        check_card(parsed, one, one.lines)
        kind = "gap" if isinstance(one, Gap) else "question"
        numbers[kind, one.text, one.language] += 1
        if numbers[kind, one.text, one.language] == limits.QUESTIONS_PER_TEXT + 1:
            message = f"text {quoted(one.text)} has more than {limits.QUESTIONS_PER_TEXT} {kind}s"
            parsed.error(one, f"{message}; remove some")
        asked = (one.text, one.language, one.lines, one.key if isinstance(one, Gap) else "")
        if one.lines and asked in seen:
            message = f"a {kind} is asked twice about one text, and would count twice; remove one"
            parsed.warn_each(one, message, f"{one.text} {one.id}")
        seen.add(asked)
        if isinstance(one, MultipleChoice):
            _check_choice(parsed, one)
    _check_longest_keys(parsed)


def _check_choice(parsed: ParsedStudy, question: MultipleChoice) -> None:
    case, options = f"{question.text} {question.id}", [one_line(option) for option in question.options]
    if options.count(key := options[question.key]) > 1:
        parsed.error(question, f"two options read {quoted(key)}, and one is the answer; change the other")
    elif len(set(options)) < len(options):
        parsed.warn_each(question, "two wrong options are the same, which helps a guess; change one", case)
    text = parsed.study.texts_by_id.get(question.text)
    quotes = filter(_WORD.search, _BETWEEN_QUOTES.split(question.evidence))
    if text and text.source and not all(as_written(quote, text.source) for quote in quotes):
        parsed.warn_each(question, "the evidence is not in the source; copy it from there", case)
    for tag in question.tags:
        close = CHECK_TAG if tag.startswith("attention") else nearest(tag, (CHECK_TAG, FIXED_TAG), 0.82)
        if close and close != tag:
            message = f'the tag {quoted(tag)} has no special meaning; did you mean "{close}"?'
            parsed.warn_each(question, message, case)


def _check_longest_keys(parsed: ParsedStudy) -> None:
    questions = [question for question in parsed.study.questions if not question.is_check]
    longest = [question for question in questions if _key_is_longest(question)]
    chances = [1 / len(question.options) for question in questions]
    beyond_chance = sum(chances) + 1.64 * math.sqrt(sum(chance * (1 - chance) for chance in chances))
    if len(questions) >= 4 and len(longest) > max(len(questions) / 2, beyond_chance):
        message = f"the answer is the longest option in {len(longest):,} of {len(questions):,} questions"
        parsed.warn(longest[0], f"{message}, so it can be guessed; lengthen some wrong options")


def _key_is_longest(question: MultipleChoice) -> bool:
    lengths = [len(option) for option in question.options]
    return lengths.pop(question.key) > max(lengths)


def check_questions_have_texts(parsed: ParsedStudy) -> None:
    study = parsed.study
    orphans = {
        (question.text, question.language): question
        for question in reversed(study.all_questions)
        if not study.translations_of(question.text, question.language)
    }
    # A mistyped id most likely belongs to a text that has no questions.
    texts = sorted(study.texts_by_id, key=lambda text: text in parsed.reader.asked_texts)
    for number, ((text, language), question) in enumerate(reversed(orphans.items())):
        if text in study.texts_by_id and study.settings.language == UNKNOWN_LANGUAGE:
            continue
        if study.reference_of(text, language):
            fault = "has only the reference, which nobody reads in a study with gaps; add a system"
        elif text in study.texts_by_id:
            others = first_few([other for other in study.languages if study.translations_of(text, other)])
            fault = f"is translated only into {others}, but this is in {language}; set the language column"
        else:
            remedy = suggestion(text, texts) if number < _MAX_SUGGESTIONS else "correct the id"
            fault = f"has no translation; {remedy}"
        parsed.error(question, f"text {quoted(text)} {fault}")


def check_searches(parsed: ParsedStudy) -> None:
    study = parsed.study
    if rows := study.unsearched:
        texts = counted(len({row.text for row in rows}), "text")
        systems = first_few(list(dict.fromkeys(row.system for row in rows)))
        parsed.error(
            rows[0],
            f"no model has looked for errors in the translations of {texts} by {systems}, so the questions "
            f"would favour them; {advice('run `matura draft`', 'send /draft')}",
        )
    elif not study.cells and study.unasked:
        parsed.error(
            study.translations[0],
            "no text has a question, as no difference in meaning was found or kept; add more texts",
        )


def check_texts_have_tasks(parsed: ParsedStudy) -> None:
    study = parsed.study
    with_questions = {question.text for question in study.all_questions}
    unasked = {}
    for text, language in study.texts_in_languages:
        questions = study.questions_on(text, language)
        if questions and all(question.is_check for question in questions):
            message = f"text {quoted(text)} has only attention checks, so it would have no score"
            parsed.error(questions[0], f"{message}; add a question")
        # A text whose questions were all refused has its errors already.
        elif not questions and (text not in parsed.reader.asked_texts or text in with_questions):
            name = f"{text} in {language}" if len(study.languages) > 1 else text
            unasked[name] = study.translations_of(text, language)[0]
    if study.gaps and not study.settings.ratings:
        for name, row in unasked.items():
            parsed.warn_each(row, "a text has no gaps, and is left out; add rows to the gaps table", name)
    elif unasked and not study.settings.ratings:
        names = first_few(list(unasked), most=8)
        message = f"nothing is asked about {counted(len(unasked), 'text')} ({names})"
        parsed.error(
            next(iter(unasked.values())),
            f"{message}; add rows to the questions table, {advice('run `matura draft`, ')}or set ratings",
        )


def check_gaps(parsed: ParsedStudy) -> None:
    study = parsed.study
    if not study.gaps:
        return
    if scored := [question for question in study.questions if not question.is_check]:
        message = "a study has questions or gaps, since their scores cannot be pooled"
        parsed.error(scored[0], f"{message}; remove one table, or give attention checks the tag check")
    for pair in study.texts_in_languages:
        _check_hidden(parsed, study.gaps_on(*pair)[: limits.QUESTIONS_PER_TEXT])
    _check_reference_is_named(parsed)


def _check_hidden(parsed: ParsedStudy, gaps: tuple[Gap, ...]) -> None:
    shown = _spaced(" ".join(line for gap in gaps for line in gap.lines))
    for gap in gaps:
        key = _spaced(gap.key)
        if _UNSPACED.search(key):
            key = key.strip()
        if key.strip() and key in shown and not gap.is_check:
            message = "a gap's key can be read in a sentence of the same text; choose another word"
            parsed.warn_each(gap, message, f"{quoted(gap.key)} in {gap.text} {gap.id}")


def _spaced(text: str) -> str:
    return f" {' '.join(_WORD.findall(text.casefold()))} "


def _check_reference_is_named(parsed: ParsedStudy) -> None:
    """A system that holds every sentence word for word is most likely what they were cut from."""
    study = parsed.study
    holds_all: dict[str, bool] = {}
    for pair in study.texts_in_languages:
        scored = (own for own in by_sentence(study.gaps_on(*pair)) if not own[0].is_check)
        sentences = [one_line(own[0].sentence_with([gap.key for gap in own])) for own in scored]
        for row in study.translations_of(*pair) if sentences else ():
            holds = all(sentence in one_line(row.translation) for sentence in sentences)
            holds_all[row.system] = holds and holds_all.get(row.system, True)
    for system in sorted(system for system, holds in holds_all.items() if holds):
        remedy = "remove it if it is a copy of the reference" if study.unserved else "set it as the reference"
        message = f"{quoted(system)} holds every gap's sentence word for word, so readers can copy the keys"
        parsed.warn("reference", f"{message}; {remedy}")
