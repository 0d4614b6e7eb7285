"""Simulated readers: they see only their chat, and keep a record of what they tapped and typed.

Their accounts have `is_bot` set, which no person's can have. That is how the bot marks them as simulated.
"""

import asyncio
import math
import random
import re
import unicodedata
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from enum import StrEnum
from functools import cache, lru_cache

from analysis.planning.reader_model import ReaderModel, made_up_qualities
from bot.simulator.chats import ChatMessage, Tap
from bot.simulator.server import Simulator
from bot.simulator.text import as_delivered
from content.model.settings import Proficiency, Scale
from content.model.study import NO_TEXT, Cell, Study
from content.model.timing import TAPS_A_TYPED_WORD
from content.questions.gap import Gap
from content.questions.multiple_choice import LETTERS, MultipleChoice
from content.questions.question import Question, Response
from content.text.chunking import chunks
from content.wording.catalogue import Catalogue, Catalogues

# Added to the study's `min_answer_seconds`, which the bot counts on its own clock.
MARGIN = 0.1
RETRY_SECONDS = 1
LANGUAGE = "en"
# Keys of the bot's messages.
ENDINGS = (
    "finished",
    "incomplete",
    "declined",
    "screened_out",
    "already_read",
    "withdrawn",
    "full",
    "closed",
)
REFUSALS = ("stale", "too_soon", "too_late", "on_its_way")
DIRECTION_MARKS = re.compile("[\u061c\u200e\u200f\u2066-\u2069]")


@dataclass(frozen=True)
class Habits:
    """How simulated readers behave. Times are in seconds; thinking times are lognormal medians."""

    # The expected share of right answers, by system. See `made_up_qualities` for those left out.
    accuracy: Mapping[str, float] = field(default_factory=dict)
    # Of the answers that are not right, the share given with an extra button, where the card has one.
    gives_up: float = 0.3
    # The chance of leaving for good during a sitting.
    dropout: float = 0
    chunk_seconds: float = 0
    question_seconds: float = 0
    # The standard deviation of a thinking time's logarithm.
    sigma: float = 0.5
    # Silence after which they tap again or send /start. With None they never do.
    nudge_after: float | None = 30
    # Silence after which the reader raises TimeoutError.
    stuck_after: float = 600


class CardKind(StrEnum):
    READ = "read"
    QUESTION = "question"
    RATING = "rating"
    RETRY = "retry"
    OTHER = "other"


@dataclass(frozen=True)
class GivenAnswer:
    """`system` is None where two systems read alike. `answer` is empty for an extra answer."""

    text: str
    language: str
    system: str | None
    question: str
    answer: str
    outcome: str


@dataclass(frozen=True)
class GivenRating:
    """`value` runs from 1, the worst, to 4."""

    text: str
    language: str
    system: str | None
    scale: Scale
    value: int


@dataclass
class Choice:
    """What a reader decided to do with one card, and the taps or messages that they sent for it."""

    step: CardKind
    card: ChatMessage
    # None means that the reader leaves the study.
    button: int | None = 0
    record: GivenAnswer | GivenRating | None = None
    taps: list[Tap] = field(default_factory=list)
    # The word to type, instead of a tap.
    word: str = ""
    sent: list[ChatMessage] = field(default_factory=list)
    # When they have thought for long enough.
    decided_at: float = 0


@dataclass
class Chooser:
    """Works out what a card asks, and turns the model's outcome into one of its buttons. It never waits."""

    study: Study
    say: Catalogue
    habits: Habits
    _model: ReaderModel
    _number: int
    _rng: random.Random
    _pages: list[str] = field(default_factory=list)
    _asked: set[tuple[str, str]] = field(default_factory=set)
    _cell: Cell | None = None
    _system: str | None = None
    # Questions and ratings, before the reader drops out.
    _steps_left: float = math.inf

    def choose(self, card: ChatMessage) -> Choice:
        page, say, settings = plain(card.text), self.say, self.study.settings
        letters = [plain(button.label) for button in card.keyboard[0]]
        if letters == list(LETTERS[: len(letters)]):
            return self._unless_leaving(self._answer(card, len(letters)))
        # Two texts can share a sentence.
        if gaps := [gap for gap in self.study.gaps if plain(gap.show(()).text) in page]:
            return self._unless_leaving(self._fill(card, max(gaps, key=self._likelihood)))
        for scale in Scale:
            if self._cell and plain(say(f"{scale}_question")) in page:
                return self._unless_leaving(self._rate(card, self._cell, scale))
        for code in self.study.languages:
            if _says(card, say("proficiency_question", language=say.name_of(code))):
                return Choice(CardKind.OTHER, card, max(Proficiency.GOOD.rank, settings.min_proficiency.rank))
        if not self._cell and any(plain(intake.question) in page for intake in settings.intake):
            return Choice(CardKind.OTHER, card, self._rng.randrange(len(card.buttons)))
        if card.buttons[0].label == say("try_again"):
            return Choice(CardKind.RETRY, card)
        return Choice(CardKind.READ if self._read(page) else CardKind.OTHER, card)

    def _read(self, page: str) -> bool:
        """Whether it is a part of a text. With the last part, the reader knows the cell."""
        self._pages.append(page)
        parts_of = {cell: _plain_chunks(text) for cell, text in self.study.cells.items()}
        sizes = {
            cell: sum(map(len, parts))
            for cell, parts in parts_of.items()
            if parts[-1] in page and all(any(part in seen for seen in self._pages) for part in parts)
        }
        # A translation that was cut short is also found inside the complete one.
        if cells := [cell for cell in sizes if sizes[cell] == max(sizes.values())]:
            self._begin(cells[0], cells[0].system if len(cells) == 1 else None)
        return any(part in page for parts in parts_of.values() for part in parts)

    def _begin(self, cell: Cell, system: str | None) -> None:
        self._cell, self._system, self._steps_left = cell, system, math.inf
        if self._rng.random() < self.habits.dropout:
            questions = self.study.questions_on(cell.text, cell.language)
            fewest_steps = 1 if self.study.settings.one_measure_each else max(len(questions), 1)
            self._steps_left = self._rng.randrange(fewest_steps)

    def _unless_leaving(self, choice: Choice) -> Choice:
        self._steps_left -= 1
        return choice if self._steps_left >= 0 else Choice(choice.step, choice.card, None)

    def _meet(self, question: Question) -> Cell:
        """A question on a text that was not shown makes this reader a control."""
        cell = self._cell
        if cell is None or not self._is_on_current_text(question):
            cell = Cell(question.text, question.language, NO_TEXT)
            self._begin(cell, NO_TEXT)
        self._asked.add((question.text, question.id))
        return cell

    def _fill(self, card: ChatMessage, gap: Gap) -> Choice:
        word = self._model.answer(self._number, self._meet(gap), gap, self._rng, self.habits.gives_up)
        record = self._record(gap, word, "do_not_know")
        return Choice(CardKind.QUESTION, card, 0, record, word=record.answer)

    def _answer(self, card: ChatMessage, options: int) -> Choice:
        page = plain(card.text)
        asked = [one for one in self.study.questions if plain(one.question) in page]
        orders = [(one, _order_shown(page, one)) for one in asked if len(one.options) == options]
        possible = [(question, order) for question, order in orders if len(set(order)) == options]
        if not possible:
            raise LookupError(f"Study {self.study.name} has no such question:\n{card}")
        question, order = max(possible, key=lambda one: self._likelihood(one[0]))
        extras = range(options, len(card.buttons))
        gives_up = self.habits.gives_up if extras else 0
        option = self._model.answer(self._number, self._meet(question), question, self._rng, gives_up)
        button = self._rng.choice(extras) if option is None else order.index(int(option))
        extra = "unclear" if card.buttons[button].label == self.say("unclear") else "skills"
        return Choice(CardKind.QUESTION, card, button, self._record(question, option, extra))

    def _record(self, question: Question, response: Response | None, extra: str) -> GivenAnswer:
        """`extra` is the outcome where the reader gave up."""
        answer, outcome = "", extra
        if response is not None:
            answer = question.in_words(response)
            outcome = "correct" if question.is_right(response) else "wrong"
        return GivenAnswer(question.text, question.language, self._system, question.id, answer, outcome)

    def _likelihood(self, question: Question) -> tuple[bool, bool, int]:
        is_new = (question.text, question.id) not in self._asked
        return is_new, self._is_on_current_text(question), len(question.question)

    def _is_on_current_text(self, question: Question) -> bool:
        return self._cell is not None and self._cell[:2] == (question.text, question.language)

    def _rate(self, card: ChatMessage, cell: Cell, scale: Scale) -> Choice:
        value = 1 if cell.system == NO_TEXT else self._model.rating(self._number, cell, self._rng)
        record = GivenRating(cell.text, cell.language, self._system, scale, value)
        return Choice(CardKind.RATING, card, value - 1, record)


class Reader:
    def __init__(self, telegram: Simulator, chooser: Chooser, seed: str) -> None:
        self.person = telegram.person(first_name="Simulated reader", language_code=LANGUAGE, is_bot=True)
        self.ending: ChatMessage | None = None
        self.dropped_out = False
        self.nudges = 0
        self._now, self._chooser = telegram.now, chooser
        self._study, self._say, self._habits = chooser.study, chooser.say, chooser.habits
        # Timing draws on its own stream, so that a repeated card changes no later answer.
        self._pace = random.Random(f"{seed} pace")
        self._choices: dict[tuple[str, ...], Choice] = {}
        self._last_choice: Choice | None = None
        self._seen = 0

    @property
    def choices(self) -> list[Choice]:
        """One for each card met, in order, with the card as first shown and the taps on it."""
        return list(self._choices.values())

    @property
    def answers(self) -> list[GivenAnswer]:
        return [record for record in self._accepted_records() if isinstance(record, GivenAnswer)]

    @property
    def ratings(self) -> list[GivenRating]:
        return [record for record in self._accepted_records() if isinstance(record, GivenRating)]

    def _accepted_records(self) -> list[GivenAnswer | GivenRating]:
        return [each.record for each in self.choices if each.record and self._was_accepted(each)]

    async def take_part(self, payload: str | None = None) -> None:
        """From the invitation link to the last message, or to dropping out."""
        link = self._study.name if payload is None else payload
        self._seen = self.person.open_link(link).revision
        while not (self.ending or self.dropped_out):
            prompt = await self._wait_for_prompt(link)
            self._seen, self._last_choice = prompt.revision, None
            if prompt.keyboard:
                await self._act_on(prompt)
            elif self._is_ending(prompt):
                self.ending = prompt
            else:
                self.person.send(f"simulated{self.person.id % 100_000}")

    def _prompt(self) -> ChatMessage | None:
        for message in reversed(self.person.chat.written_since(self._seen)):
            if message.keyboard or self._is_ending(message) or self._asks_for_text(message):
                return message
        return None

    def _is_ending(self, message: ChatMessage) -> bool:
        return any(_says(message, self._say(key)) for key in ENDINGS)

    def _asks_for_text(self, message: ChatMessage) -> bool:
        asked = [self._say("outside_id_question"), *(one.question for one in self._study.settings.intake)]
        return any(plain(message.text) == plain(self._say("type_reply", question=one)) for one in asked)

    async def _wait_for_prompt(self, link: str) -> ChatMessage:
        habits = self._habits
        deadline = self._now() + habits.stuck_after
        while (left := deadline - self._now()) > 0:
            with suppress(TimeoutError):
                await self.person.chat.changes.until(
                    lambda: self._prompt() or self._was_too_hasty(), min(habits.nudge_after or left, left)
                )
            if prompt := self._prompt():
                return prompt
            if (last := self._last_choice) and self._was_too_hasty():
                await self._carry_out(last, last.card, self._now() + self._least_wait(last))
            elif habits.nudge_after:
                self._nudge(link)
        raise TimeoutError(f"A simulated reader is stuck in this chat:\n\n{self.person.chat.transcript}")

    def _was_accepted(self, choice: Choice) -> bool:
        """Whether some tap or message of it reached the bot, and was not turned down."""
        if choice.word:
            replies = self.person.chat.written_since(choice.sent[-1].revision) if choice.sent else []
            return bool(replies) and not _says(replies[0], self._say("too_late"))
        return any(tap.update.fetched and tap.toast not in map(self._say, REFUSALS) for tap in choice.taps)

    def _was_too_hasty(self) -> bool:
        last = self._last_choice
        if last and last.word:
            replies = self.person.chat.written_since(last.sent[-1].revision)
            return any(_says(reply, self._say("typed_too_soon")) for reply in replies)
        return bool(last and last.taps[-1].toast == self._say("too_soon"))

    def _nudge(self, link: str) -> None:
        self.nudges += 1
        if (last := self._last_choice) and last.taps and not self._was_accepted(last):
            last.taps.append(self.person.tap(last.button or 0, last.card))
        else:
            self.person.open_link(link)

    async def _act_on(self, card: ChatMessage) -> None:
        # A card that comes twice, or gains a warning, gets the same button and no more thought.
        key = tuple(button.data for button in card.buttons)
        if key not in self._choices:
            choice = self._choices[key] = self._chooser.choose(card)
            choice.decided_at = card.shown_at + self._thinking_time(choice)
        choice = self._choices[key]
        if choice.button is None:
            self.dropped_out = True
        else:
            earliest = card.shown_at + self._least_wait(choice)
            await self._carry_out(choice, card, max(choice.decided_at, earliest))

    async def _carry_out(self, choice: Choice, card: ChatMessage, at: float) -> None:
        if (wait := at - self._now()) > 0:
            await asyncio.sleep(wait)
        # The deadline may have brought another card meanwhile.
        if self._prompt():
            return
        if choice.word:
            choice.sent.append(self.person.send(choice.word))
        else:
            choice.taps.append(self.person.tap(choice.button or 0, card))
        self._last_choice = choice

    def _thinking_time(self, choice: Choice) -> float:
        habits = self._habits
        medians = {CardKind.READ: habits.chunk_seconds, CardKind.RETRY: RETRY_SECONDS, CardKind.OTHER: 0}
        return medians.get(choice.step, habits.question_seconds) * self._pace.lognormvariate(0, habits.sigma)

    def _least_wait(self, choice: Choice) -> float:
        least = self._study.settings.min_answer_seconds * (TAPS_A_TYPED_WORD if choice.word else 1)
        return least + MARGIN if least else 0


def simulated_readers(
    telegram: Simulator, study: Study, count: int, *, seed: int = 0, habits: Habits | None = None
) -> list[Reader]:
    habits, say = habits or Habits(), Catalogues(study).pick(LANGUAGE)
    model = ReaderModel(study, made_up_qualities(study) | dict(habits.accuracy), seed)
    readers = []
    for number in range(count):
        own_seed = f"{seed} {number}"
        chooser = Chooser(study, say, habits, model, number, random.Random(own_seed))
        readers.append(Reader(telegram, chooser, own_seed))
    return readers


@lru_cache(maxsize=2**16)
def plain(text: str) -> str:
    """The same for a text in the study and for that text on a card."""
    spaced = " ".join(unicodedata.normalize("NFC", text).split())
    return " ".join(DIRECTION_MARKS.sub("", as_delivered(spaced)[0]).split())


@cache
def _plain_chunks(translation: str) -> list[str]:
    return [plain(chunk) for chunk in chunks(translation)]


def _says(message: ChatMessage, wording: str) -> bool:
    return plain(message.text).startswith(plain(wording))


def _order_shown(page: str, question: MultipleChoice) -> list[int]:
    """The indexes of the question's options, as far as the page lists them."""
    options = [plain(option) for option in question.options]
    longest_first = sorted(range(len(options)), key=lambda index: -len(options[index]))
    order: list[int] = []
    for letter, following in zip(LETTERS, [*LETTERS[1 : len(options)], ""], strict=False):
        after = f" {following})" if following else ""
        order += [index for index in longest_first if f"{letter}) {options[index]}{after}" in page][:1]
    return order
