"""A word that is missing from a sentence, which the reader types."""

from collections.abc import Sequence
from random import Random

from content.questions.grading import same_word
from content.questions.question import Order, Question, Response, Shown

# In characters. More than this is not a word but something pasted.
LONGEST_ANSWER = 60
BLANK = "____"
# The gap that is being asked. Bold would hardly show on a row of underscores.
ASKED_BLANK = f"[{BLANK}❓]"


class Gap(Question):
    """`question` is the sentence with each of its gaps as a blank, and `place` counts those from 0.

    The gaps of one sentence follow each other in a study.
    """

    place: int
    key: str
    also_accepted: tuple[str, ...] = ()
    tags: tuple[str, ...] = ()
    is_typed = True

    @property
    def chance(self) -> float:
        return 0

    @property
    def right_answer(self) -> str:
        return self.key

    @property
    def accepted(self) -> tuple[str, ...]:
        return (self.key, *self.also_accepted)

    @property
    def lines(self) -> tuple[str, ...]:
        """A sentence is read once, for its first gap."""
        return (self.question,) if self.place == 0 else ()

    def sentence_with(self, fillings: Sequence[str]) -> str:
        """The sentence with these in its first blanks."""
        first, *rest = self.question.split(BLANK)
        padded = [*fillings, *[BLANK] * (len(rest) - len(fillings))]
        return first + "".join(filling + after for filling, after in zip(padded, rest, strict=True))

    def shuffle(self, rng: Random) -> Order:
        return ()

    def show(self, order: Order) -> Shown:
        """Earlier gaps stay blank, so that every reader of every system gets the same card."""
        return Shown(self.sentence_with([*[BLANK] * self.place, ASKED_BLANK]), ())

    def is_right(self, response: Response) -> bool:
        return isinstance(response, str) and any(same_word(response, word) for word in self.accepted)

    def in_words(self, response: Response) -> str:
        return str(response)


def by_sentence(gaps: Sequence[Gap]) -> list[list[Gap]]:
    sentences: list[list[Gap]] = []
    for gap in gaps:
        if gap.place == 0:
            sentences.append([])
        sentences[-1].append(gap)
    return sentences


def marked_sentence(gaps: Sequence[Gap]) -> str:
    """One sentence's gaps, as the gaps table holds them."""
    return gaps[0].sentence_with([f"[[{'|'.join(gap.accepted)}]]" for gap in gaps])
