"""What is known of a person: their enrolments, sittings, answers and live card."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from typing import NamedTuple, Self

from bot.conversation.events import Address
from content.allocation.occupancy import Reservation, Task
from content.model.counting import COMPLETED, SittingStatus
from content.model.settings import Proficiency, Scale
from content.model.study import NO_TEXT, Cell
from content.questions.question import Order, Response

# An enrolment's round: the study itself, a preview, or from 1 up the number of a pilot.
MAIN = 0
PREVIEW = -1


class Reply(StrEnum):
    OPTION = "option"
    TYPED = "typed"
    DO_NOT_KNOW = "do_not_know"
    UNCLEAR = "unclear"
    SKILLS = "skills"
    TIMEOUT = "timeout"
    # Left unanswered by /stop.
    STOPPED = "stopped"


class Answer(NamedTuple):
    """`option` counts in the study's order and `letter` in the order shown, both from 0."""

    question: str
    reply: Reply
    option: int | None = None
    letter: int | None = None
    seconds: float | None = None
    typed: str = ""

    @property
    def response(self) -> Response | None:
        """None where they chose an extra answer, or gave none."""
        return self.typed if self.reply is Reply.TYPED else self.option

    @property
    def given(self) -> bool:
        return self.reply not in (Reply.TIMEOUT, Reply.STOPPED)


class Rating(NamedTuple):
    scale: Scale
    value: int
    seconds: float


class ShuffledQuestion(NamedTuple):
    """A question, with its options in the order that one sitting shows them."""

    question: str
    order: Order


class Cut(StrEnum):
    """Why a sitting, or one of its gaps, was cut short, until its reader has acknowledged that."""

    NONE = ""
    DEADLINE = "deadline"
    QUESTION_LIMIT = "question_limit"
    STOP = "stop"


class Record:
    def altered(self, **changes: object) -> Self:
        """A quick `dataclasses.replace`, with no check of names, for the copies that every answer makes."""
        copy = object.__new__(type(self))
        vars(copy).update(vars(self), **changes)
        return copy


@dataclass(frozen=True)
class Sitting(Record):
    cell: Cell
    task: Task
    questions: tuple[ShuffledQuestion, ...]
    scales: tuple[Scale, ...]
    limit: float
    started_at: float
    stage: int = 1
    status: SittingStatus = SittingStatus.RUNNING
    page: int = 0
    reading_seconds: float = 0
    seconds: float = 0
    warned: bool = False
    outage: bool = False
    cut: Cut = Cut.NONE
    # Seconds on screen that were given back because the bot could not hear. None where not recorded.
    refunded: float | None = 0
    too_fast: bool = False
    stopped: bool = False
    # Only the web page can tell: the seconds for which it was hidden, and whether the browser translated it.
    hidden: float = 0
    translated: bool = False
    answers: tuple[Answer, ...] = ()
    ratings: tuple[Rating, ...] = ()

    @property
    def running(self) -> bool:
        return self.status is SittingStatus.RUNNING

    @property
    def completed(self) -> bool:
        return self.status in COMPLETED

    @property
    def control(self) -> bool:
        return self.cell.system == NO_TEXT


class Status(StrEnum):
    ENROLLING = "enrolling"
    READING = "reading"
    IDLE = "idle"
    STOPPED = "stopped"
    FINISHED = "finished"
    INCOMPLETE = "incomplete"
    SCREENED_OUT = "screened_out"
    ALREADY_READ = "already_read"
    FULL = "full"
    FAILED_CHECK = "failed_check"


ENDINGS = frozenset(Status) - {Status.ENROLLING, Status.READING, Status.IDLE, Status.STOPPED}


class LeftOut(StrEnum):
    NO = ""
    FAILED_CHECK = "failed_check"
    ONE_LETTER = "one_letter"
    SAME_RATINGS = "same_ratings"
    RESEARCHER = "researcher"
    # Of one sitting, where the other reasons cover all of a reader's.
    TOO_FAST = "too_fast"


# The next text may yet break a run of one letter or one rating, so it frees nothing while one is to come.
_PROVISIONAL = (LeftOut.ONE_LETTER, LeftOut.SAME_RATINGS)


class Consent(NamedTuple):
    wording: str
    at: float


@dataclass(frozen=True)
class Enrolment(Record):
    """One person in one round of one study."""

    id: int
    pseudonym: str
    study: str
    round: int
    version: int
    simulated: bool = False
    status: Status = Status.ENROLLING
    outside_id: str = ""
    consent: Consent | None = None
    proficiency: Mapping[str, Proficiency] = field(default_factory=dict)
    intake: Mapping[str, str] = field(default_factory=dict)
    # Both are set on admission: the languages that they may read, and how many texts they will.
    languages: tuple[str, ...] = ()
    quota: int = 0
    previewed: Cell | None = None
    used_translator: bool | None = None
    excluded: bool = False
    left_out: LeftOut = LeftOut.NO
    waited: float = 0
    failed_checks: int = 0
    channel: str = ""
    # Another arrival with their outside id has the place, or has had the code.
    shared_id: bool = False
    prolific: bool = False
    session_id: str = ""
    # The researcher ended the study before they had read all their texts.
    ended_early: bool = False
    sittings: tuple[Sitting, ...] = ()

    @property
    def control(self) -> bool:
        return bool(self.sittings) and self.sittings[0].control

    @property
    def in_sitting(self) -> bool:
        return bool(self.sittings) and self.sittings[-1].running

    def why_left_out(self, sitting: Sitting) -> LeftOut:
        return LeftOut.TOO_FAST if sitting.too_fast and not self.left_out else self.left_out

    @property
    def texts_to_come(self) -> int:
        return max(0, self.quota - len(self.sittings)) if self.status is Status.READING else 0

    def holds_cell(self, sitting: Sitting) -> bool:
        """Whether a sitting is scored, or still may be."""
        if sitting.status is SittingStatus.ABANDONED or sitting.too_fast:
            return False
        if self.left_out in _PROVISIONAL:
            return self.in_sitting or self.texts_to_come > 0
        return not self.left_out

    @property
    def reservation(self) -> Reservation:
        """What they take up of the study's plan."""
        may_count = not self.control and self.left_out in (LeftOut.NO, *_PROVISIONAL)
        to_come = self.texts_to_come
        promised = to_come if may_count else 0
        last = self.sittings[-1].status if self.sittings else SittingStatus.ABANDONED
        has_place = promised > 0 or any(map(self.holds_cell, self.sittings))
        return Reservation(
            seat=may_count and not self.shared_id and has_place,
            promised=promised,
            unsettled=promised > 0 or last in (SittingStatus.RUNNING, SittingStatus.PENDING),
            busy=self.status is Status.READING and (to_come > 0 or last is not SittingStatus.ABANDONED),
        )


class Step(StrEnum):
    CONSENT = "consent"
    PROFICIENCY = "proficiency"
    OUTSIDE_ID = "outside_id"
    INTAKE = "intake"
    INSTRUCTIONS = "instructions"
    PAGE = "page"
    QUESTION = "question"
    CUT_SHORT = "cut_short"
    RATING = "rating"
    BETWEEN = "between"
    TRANSLATOR = "translator"
    END = "end"


class Prompt(NamedTuple):
    """What a card asks for: a step, and which language, page, question or scale of it."""

    step: Step
    number: int = 0


@dataclass(frozen=True)
class Card(Record):
    """The live card and its stopwatch, which runs from `since` and stands still while that is None."""

    token: str
    prompt: Prompt
    version: int
    issued: float
    # When its first copy and its newest copy reached the chat.
    first_shown: float | None = None
    shown: float | None = None
    since: float | None = None
    spent: float = 0
    message_id: int | None = None
    # Other messages lie below it, so editing it in place could go unseen.
    buried: bool = False
    # On a consent card, the words that it shows.
    wording: str = ""
    # The message that begins this sitting's text, and whether the card's own message is a reply to it.
    text_message: int | None = None
    quotes: bool = False
    # A typed word was refused, and the gap's sentence was shown again.
    asked_again: bool = False

    def elapsed(self, now: float) -> float:
        return self.spent + (0 if self.since is None else max(0, now - self.since))


@dataclass(frozen=True)
class Person(Record):
    address: Address
    language: str = ""
    app_language: str = ""
    muted: bool = False
    card: Card | None = None
    # The last one is the one that they are in.
    enrolments: tuple[Enrolment, ...] = ()
    # The fingerprints of each text that they have met.
    met: frozenset[frozenset[str]] = frozenset()
    # The studies that they erased their data from, and so cannot join again.
    withdrawn: frozenset[str] = frozenset()
    # The one question of /forget or /stop whose buttons work: the command, a colon and its stamp.
    asked: str = ""

    @property
    def is_stored(self) -> bool:
        """Someone who has joined nothing and chosen nothing leaves no row."""
        return bool(self.enrolments or self.language)

    @property
    def current(self) -> Enrolment | None:
        return self.enrolments[-1] if self.enrolments else None
