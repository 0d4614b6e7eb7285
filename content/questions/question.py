"""What the conversation and the analysis need from every kind of question."""

from abc import abstractmethod
from random import Random
from typing import TYPE_CHECKING, ClassVar, NamedTuple

from content.frozen import Frozen
from content.text.chunking import display_width

CHECK_TAG = "check"
# A phone cuts a longer label on a button, and wraps a longer line in a message.
LONGEST_LABEL = 28

# What a reader answered: an option's index in the study's own order, or the text that they typed.
Response = int | str
# The indices of a question's options, in the order that one reader sees them.
Order = tuple[int, ...]


def is_long(label: str) -> bool:
    return display_width(label) > LONGEST_LABEL


class Shown(NamedTuple):
    """A question as a reader sees it, with the label of each option's button."""

    text: str
    labels: tuple[str, ...]


class Question(Frozen):
    """`id` is unique within a text and language."""

    text: str
    language: str
    id: str
    question: str
    # Whether the reader types the answer, and has no options to tap.
    is_typed: ClassVar[bool] = False
    if TYPE_CHECKING:
        # Each kind declares this among its own fields, since their order enters a study's hash.
        tags: tuple[str, ...] = ()

    @property
    def is_check(self) -> bool:
        """Whether it is an attention check, which is no part of a score."""
        return CHECK_TAG in self.tags

    @property
    @abstractmethod
    def chance(self) -> float:
        """How often a blind guess is right."""

    @property
    @abstractmethod
    def right_answer(self) -> str: ...

    @property
    @abstractmethod
    def lines(self) -> tuple[str, ...]:
        """All that there is to read in it."""

    @abstractmethod
    def shuffle(self, rng: Random) -> Order: ...

    @abstractmethod
    def show(self, order: Order) -> Shown: ...

    @abstractmethod
    def is_right(self, response: Response) -> bool: ...

    @abstractmethod
    def in_words(self, response: Response) -> str: ...
