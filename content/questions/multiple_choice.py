"""A question with options, of which one is right."""

from random import Random

from content.frozen import Frozen
from content.questions.question import Order, Question, Response, Shown, is_long
from content.questions.shuffling import refer_to_each_other

MODEL_TAG = "model-written"
FIXED_TAG = "fixed"
LETTERS = "ABCDEFGH"
# The tags that name a kind of translation error.
ERROR_KINDS = (
    *("word-sense", "term", "idiom", "negation", "referent", "number", "name", "time"),
    *("omission", "addition", "other"),
)


class Misreading(Frozen):
    """A system's words that may mislead its readers. They are empty where it left something out."""

    system: str
    words: str = ""


class MultipleChoice(Question):
    """`key` is the right option's index, and `writer` the model that drafted the question.

    A contrast question has `misleads`. That is only its writer's forecast, so it never enters a score.
    """

    options: tuple[str, ...]
    key: int
    tags: tuple[str, ...] = ()
    evidence: str = ""
    misleads: tuple[Misreading, ...] = ()
    writer: str = ""

    @property
    def error_kind(self) -> str:
        """Empty if no tag names one."""
        return next((tag for tag in self.tags if tag in ERROR_KINDS), "")

    @property
    def chance(self) -> float:
        return 1 / len(self.options)

    @property
    def right_answer(self) -> str:
        return self.options[self.key]

    @property
    def lines(self) -> tuple[str, ...]:
        return (self.question, *self.options)

    @property
    def keeps_order(self) -> bool:
        return FIXED_TAG in self.tags or refer_to_each_other(self.options)

    def shuffle(self, rng: Random) -> Order:
        order = range(len(self.options))
        return tuple(order if self.keeps_order else rng.sample(order, len(order)))

    def show(self, order: Order) -> Shown:
        letters = tuple(LETTERS[: len(order)])
        lines = (f"{letter}) {self.options[index]}" for letter, index in zip(letters, order, strict=True))
        # Options that wrap run into each other without an empty line between them.
        between = "\n\n" if any(map(is_long, self.options)) else "\n"
        return Shown(f"{self.question}\n\n{between.join(lines)}", letters)

    def is_right(self, response: Response) -> bool:
        return response == self.key

    def in_words(self, response: Response) -> str:
        return self.options[int(response)]
