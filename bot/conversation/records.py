"""What is known of a person: their enrolments, sittings, answers and live card."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from typing import NamedTuple

from content.settings import Proficiency, Scale
from content.study import NO_TEXT, Cell

# An enrolment's round: the study itself, a preview, or from 1 up the number of a pilot.
MAIN = 0
PREVIEW = -1


class Reply(StrEnum):
    OPTION = "option"
    UNCLEAR = "unclear"
    SKILLS = "skills"
    TIMEOUT = "timeout"


class Answer(NamedTuple):
    """`option` counts in the study's order and `letter` in the order shown, both from 0."""

    question: str
    reply: Reply
    option: int | None = None
    letter: int | None = None
    seconds: float | None = None


class Rating(NamedTuple):
    scale: Scale
    value: int
    seconds: float


class Deal(NamedTuple):
    """A question, with its options in the order that one sitting shows them."""

    question: str
    order: tuple[int, ...]


class Measure(StrEnum):
    ALL = "all"
    QUESTIONS = "questions"
    COMPREHENSIBILITY = "comprehensibility"
    FLUENCY = "fluency"


class SittingStatus(StrEnum):
    RUNNING = "running"
    FINISHED = "finished"
    TIMEOUT = "timeout"
    PENDING = "pending"
    ABANDONED = "abandoned"


class Cut(StrEnum):
    """Why a sitting was cut short, until its reader has acknowledged that."""

    NONE = ""
    DEADLINE = "deadline"
    STOP = "stop"


@dataclass(frozen=True, slots=True)
class Sitting:
    cell: Cell
    measure: Measure
    deals: tuple[Deal, ...]
    scales: tuple[Scale, ...]
    limit: float
    started_at: float
    status: SittingStatus = SittingStatus.RUNNING
    page: int = 0
    reading_seconds: float = 0
    seconds: float = 0
    warned: bool = False
    outage: bool = False
    cut: Cut = Cut.NONE
    answers: tuple[Answer, ...] = ()
    ratings: tuple[Rating, ...] = ()

    @property
    def running(self) -> bool:
        return self.status is SittingStatus.RUNNING

    @property
    def valid(self) -> bool:
        return self.status in (SittingStatus.FINISHED, SittingStatus.TIMEOUT)

    @property
    def control(self) -> bool:
        return self.cell.system == NO_TEXT


class Status(StrEnum):
    ENROLLING = "enrolling"
    READING = "reading"
    IDLE = "idle"
    STOPPED = "stopped"
    FINISHED = "finished"
    SCREENED_OUT = "screened_out"
    FULL = "full"
    FAILED_CHECK = "failed_check"


ENDINGS = frozenset({Status.FINISHED, Status.SCREENED_OUT, Status.FULL, Status.FAILED_CHECK})


class LeftOut(StrEnum):
    NO = ""
    FAILED_CHECK = "failed_check"
    ONE_LETTER = "one_letter"
    RESEARCHER = "researcher"


class Consent(NamedTuple):
    wording: str
    at: float


@dataclass(frozen=True, slots=True)
class Enrolment:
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
    sittings: tuple[Sitting, ...] = ()

    @property
    def control(self) -> bool:
        return bool(self.sittings) and self.sittings[0].control

    @property
    def in_sitting(self) -> bool:
        return bool(self.sittings) and self.sittings[-1].running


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


@dataclass(frozen=True, slots=True)
class Card:
    """The live card and its stopwatch, which runs from `since` and stands still while that is None."""

    token: str
    prompt: Prompt
    version: int
    issued: float
    first_sent: float | None = None
    since: float | None = None
    spent: float = 0
    message_id: int | None = None
    # Other messages lie below it, so editing it in place could go unseen.
    buried: bool = False

    def elapsed(self, now: float) -> float:
        return self.spent + (0 if self.since is None else max(0, now - self.since))


@dataclass(frozen=True, slots=True)
class Person:
    account: int
    language: str = ""
    telegram_language: str = ""
    muted: bool = False
    card: Card | None = None
    # The last one is the one that they are in.
    enrolments: tuple[Enrolment, ...] = ()
    # The fingerprints of each text that they have met.
    met: frozenset[frozenset[str]] = frozenset()

    @property
    def current(self) -> Enrolment | None:
        return self.enrolments[-1] if self.enrolments else None
