"""Chooses the words of a reference that readers are to fill in."""

import random
from collections.abc import Iterator
from dataclasses import dataclass

import regex
from icu4py.breakers import SentenceBreaker

from content.authoring.content_words import Word, makes_a_gap, split_words
from content.problems import Refusal
from content.questions.grading import normal_form
from content.text.function_words import can_choose_gaps, script_of_words
from content.text.languages import language_name

_WORDS_BETWEEN_GAPS = 2
# A longer sentence is too much to read again for each gap.
_LONGEST_SENTENCE = 600
_LONG_STEM = 4
_CAPITALISED = regex.compile(r"\p{Lu}\p{L}+")
_LOOKS_LIKE_A_GAP = regex.compile(r"\[\[|\]\]|__")
# ICU ends a sentence at "Dr.", "J.", "ul." and the German "3.". Joining two sentences by mistake does less
# harm than showing half of one.
_ABBREVIATION = regex.compile(
    r"(?<![\w'’])(?:\p{Lu}\p{Ll}{0,2}|\p{L}\p{M}*|\d{1,2}|[Pp]rof|Capt|Sept|проф|им|ул"
    r"|approx|vs|ul|dr|im|np|św|tzw|bzw|ca|sog|vgl)\.\s*$"
)
# Thai has no full stop. A space ends a sentence or a clause, but also stands around names and numbers.
_THAI_PAUSE = regex.compile(r"(?<=\p{Thai}{15}\s+)(?=\p{Thai}{15})")
_THAI_SENTENCE_CHARACTERS = 80


@dataclass(frozen=True, eq=False)
class _Sentence:
    """`room` is how many gaps the density allows. `forms` has each word's normal form and stem."""

    text: str
    room: int
    plain: str
    forms: dict[Word, tuple[str, str]]


@dataclass(frozen=True)
class _Gap:
    """`position` counts the words of the whole text."""

    sentence: _Sentence
    word: Word
    position: int


def choose_gaps(
    reference: str, language: str, density: float = 20, per_text: int = 10, seed: int = 1, source: str = ""
) -> list[str]:
    """The sentences that have gaps, in order, with each gap as `[[word]]`.

    `language` is a code as a study holds it, and `density` is a percentage of a sentence's words. A short
    text gives fewer than `per_text` gaps, or none. Raises Refusal for a language that is not covered.
    """
    if not 0 < density <= 100:
        raise Refusal(f"The density is {density:g}; use a percentage above 0, up to 100.")
    if not can_choose_gaps(language):
        raise Refusal(
            f"Matura cannot choose gaps in {language_name(language)}, as it cannot tell its content words. "
            "Write the gaps table yourself, with each gap as [[word]]."
        )
    # German nouns have capitals too. One that the source spells alike is mostly a name.
    names = set(_CAPITALISED.findall(source))
    candidates = [gap for gap in _candidates(reference, language, density) if gap.word.text not in names]
    chosen = _spread(candidates, per_text, random.Random(f"{seed} {reference}"))
    chosen.sort(key=lambda gap: gap.position)
    return [_marked(sentence, chosen) for sentence in dict.fromkeys(gap.sentence for gap in chosen)]


def split_sentences(text: str, language: str) -> Iterator[str]:
    """No sentence runs over a line break."""
    for line in text.splitlines():
        pieces, sentence = list(SentenceBreaker(line, language)), ""
        if language == "th":
            pieces = [part for piece in pieces for part in _THAI_PAUSE.split(piece)]
        for number, piece in enumerate(pieces, 1):
            sentence += piece
            if sentence.strip() and (number == len(pieces) or _is_whole(sentence, language)):
                yield sentence.strip()
                sentence = ""


def _is_whole(sentence: str, language: str) -> bool:
    if language == "th":
        return len(sentence) >= _THAI_SENTENCE_CHARACTERS
    return not _ABBREVIATION.search(sentence[-20:])


def _candidates(text: str, code: str, density: float) -> list[_Gap]:
    gaps = []
    start = 0
    language = code.partition("-")[0]
    for line in split_sentences(text, language):
        if len(line) > _LONGEST_SENTENCE or _LOOKS_LIKE_A_GAP.search(line):
            continue
        words = split_words(line, language)
        forms = {word: (normal_form(word.text), _stem(word.text, code)) for word in words}
        sentence = _Sentence(line, int(len(words) * density / 100), _plain(line), forms)
        gaps += [_Gap(sentence, word, n) for n, word in enumerate(words, start) if makes_a_gap(word, code)]
        start += len(words)
    return [gap for gap in gaps if gap.sentence.room and not _gives_away(gap.sentence, gap)]


def _plain(text: str) -> str:
    return " ".join(map(normal_form, text.split()))


def _stem(word: str, code: str) -> str:
    """The part of a word that its regular inflections share, as far as length alone can tell."""
    plain, script = normal_form(word), script_of_words(code)
    if script in ("Han", "Thai"):
        return plain
    if script == "Hangul":
        return plain[:2]
    if code.partition("-")[0] == "ar":
        plain = plain.removeprefix("ال")
    return plain[:3] if len(plain) <= _LONG_STEM else plain[: min(6, max(_LONG_STEM, len(plain) - 3))]


def _gives_away(sentence: _Sentence, gap: _Gap) -> bool:
    """Whether the sentence shows the key, a form of it, a word that holds it, or a word that it holds."""
    key, stem = gap.sentence.forms[gap.word]
    shown = _plain(f"{gap.word.before} {gap.word.after}") if sentence is gap.sentence else sentence.plain
    forms = (form for word, own in sentence.forms.items() if word is not gap.word for form in own)
    return stem in shown or any(_is_part(form, key) for form in forms)


def _is_part(form: str, key: str) -> bool:
    """Three letters count only at the start: "run" gives "running" away, but "ant" does not give "giant"."""
    return form in key if len(form) >= _LONG_STEM else len(form) == 3 and key.startswith(form)


def _spread(candidates: list[_Gap], wanted: int, chance: random.Random) -> list[_Gap]:
    """One gap from each of `wanted` stretches. For a stretch with none, one far from all the others."""
    chosen: list[_Gap] = []
    wanted = min(wanted, len(candidates))
    for number in range(wanted):
        stretch = candidates[number * len(candidates) // wanted : (number + 1) * len(candidates) // wanted]
        chance.shuffle(stretch)
        if gap := next((gap for gap in stretch if _fits(gap, chosen)), None):
            chosen.append(gap)
    while len(chosen) < wanted and (candidates := [gap for gap in candidates if _fits(gap, chosen)]):
        chosen.append(max(candidates, key=lambda gap: min(abs(gap.position - o.position) for o in chosen)))
    return chosen


def _fits(gap: _Gap, chosen: list[_Gap]) -> bool:
    beside = [other for other in chosen if other.sentence is gap.sentence]
    if len(beside) >= gap.sentence.room:
        return False
    if any(abs(gap.position - other.position) <= _WORDS_BETWEEN_GAPS for other in chosen):
        return False
    return not any(
        _gives_away(other.sentence, gap) or _gives_away(gap.sentence, other)
        for other in chosen
        if other.sentence is not gap.sentence
    )


def _marked(sentence: _Sentence, chosen: list[_Gap]) -> str:
    text = sentence.text
    for word in (gap.word for gap in reversed(chosen) if gap.sentence is sentence):
        text = f"{word.before}[[{word.text}]]{text.removeprefix(word.before + word.text)}"
    return text
