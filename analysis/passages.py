"""The part of each translation in which a question's answer should lie."""

from collections.abc import Mapping

import regex

from content.study import Question

WHOLE_UP_TO = 450
_LONGEST = 900
_AND_MORE = "\N{NO-BREAK SPACE}…"
_SENTENCE_END = regex.compile(
    r"(?<=[\p{Sentence_Terminal}][\p{Pe}\p{Pf}\"']*\s+|[。！？]|\n)(?=[^\s\p{Pe}\p{Pf}])"
)


def passages(question: Question, source: str, translations: Mapping[str, str]) -> dict[str, str]:
    """By system. The evidence's place in the source says where to look, or else the question's words."""
    sentences = {system: _sentences(text) for system, text in translations.items()}
    clue = _grams(f"{question.question} {question.options[question.key]}")
    originals = _sentences(source)
    quoted = _quoted(question.evidence, originals)
    if quoted:
        place, anchor = (quoted[0] + quoted[-1] + 1) / 2 / len(originals), clue
    else:
        found = (
            (len(clue & _grams(s)), (i + 0.5) / len(some), s)
            for some in sentences.values()
            for i, s in enumerate(some)
        )
        _, place, sentence = max(found, key=lambda match: match[0], default=(0, 0.0, ""))
        anchor = clue | _grams(sentence)
    excerpts = {}
    for system, some in sentences.items():
        if len(translations[system]) <= WHOLE_UP_TO:
            excerpts[system] = translations[system]
        elif quoted and len(some) == len(originals):
            excerpts[system] = _excerpt(some, quoted[0], quoted[-1])
        else:
            centre = _nearest(some, place, anchor)
            excerpts[system] = _excerpt(some, centre - 1, centre + 1)
    return excerpts


def _sentences(text: str) -> list[str]:
    """Text with no full stops, such as Thai, is cut by length."""
    found = _SENTENCE_END.split(text)
    return [piece for sentence in found for piece in regex.findall(rf"(?s)\X{{1,{_LONGEST}}}", sentence)]


def _grams(text: str) -> set[str]:
    # Runs of letters match inflected words, and scripts without spaces.
    letters = " ".join(regex.findall(r"\w+", text.casefold()))
    size = 4 if letters.count(" ") > len(letters) / 15 else 2
    return {letters[start : start + size] for start in range(len(letters) - size + 1)}


def _quoted(evidence: str, sentences: list[str]) -> list[int]:
    """The sentences that the evidence overlaps."""
    packed = ["".join(sentence.split()) for sentence in sentences]
    wanted = "".join(evidence.split())
    start = "".join(packed).find(wanted) if wanted else -1
    found, at = [], 0
    for index, sentence in enumerate(packed if start >= 0 else ()):
        if at < start + len(wanted) and at + len(sentence) > start:
            found.append(index)
        at += len(sentence)
    return found


def _nearest(sentences: list[str], place: float, anchor: set[str]) -> int:
    expected, reach = int(place * len(sentences)), 2 + len(sentences) // 20
    near = range(max(0, expected - reach), min(len(sentences), expected + reach + 1))
    return max(near, key=lambda index: (len(anchor & _grams(sentences[index])), -abs(index - expected)))


def _excerpt(sentences: list[str], first: int, last: int) -> str:
    words = "".join(sentences[max(first, 0) : last + 1]).strip()
    return f"{'… ' * (first > 0)}{words}{_AND_MORE * (last < len(sentences) - 1)}"
