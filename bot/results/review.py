"""Review of a stored study, for the chat and the command line alike.

Judgements are read from the database each time, so either may work beside the other.
"""

import asyncio
import time
from collections import Counter
from collections.abc import Awaitable, Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeVar

from bot.conversation.events import Address
from bot.conversation.world import StudyState
from bot.store import researchers, reviews
from bot.store.connection import Database, StoreUnavailable, connect
from bot.store.files import snapshot
from bot.store.researchers import ACCEPT, REJECT, UNDO_ACCEPT, UNDO_REJECT, AuditEntry, Researcher
from bot.store.studies import chosen_study
from content.problems import Refusal
from content.questions.review import Judgement, Review, WrongAnswer, wrong_answers
from content.text.phrases import counted

_PATIENCE_SECONDS = 30
_Result = TypeVar("_Result")


async def load(db: Database, state: StudyState) -> Review:
    return Review(await _answers(db, state), await reviews.judgements(db, state.name))


async def _answers(db: Database, state: StudyState, only_text: str | None = None) -> dict[str, WrongAnswer]:
    gaps = [gap for gap in state.study.gaps if only_text in (None, gap.text)]
    asked = {(g.text, g.language, g.id): g for g in gaps if (g.text, g.id) not in state.excluded_questions}
    rows = await reviews.typed_answers(db, state.name, only_text)
    typed = ((asked[id], word, readers) for *name, word, readers in rows if (id := tuple(name)) in asked)
    return wrong_answers(typed, gaps)


@dataclass(frozen=True)
class Reviewer:
    """Stores and logs judgements, in the caller's transaction. The command line has no `researcher`."""

    db: Database
    study: str
    wall: float
    researcher: Researcher | None = None

    async def decide(self, answer: WrongAnswer, *, accepted: bool) -> bool:
        """False if someone has decided already."""
        added = await reviews.add(self.db, self.study, answer.mark, accepted=accepted)
        if added:
            await self._log(ACCEPT if accepted else REJECT, answer.subject, answer.mark)
        return added

    async def take_back(self, answer: WrongAnswer) -> None:
        was_accepted = await reviews.remove(self.db, self.study, answer.mark)
        if was_accepted is not None:
            await self._log(UNDO_ACCEPT if was_accepted else UNDO_REJECT, answer.subject, answer.mark)

    async def put(self, judged: Mapping[str, Judgement]) -> dict[str, Judgement]:
        """A person's judgement replaces any other, and a model's none. Returns all that are then stored."""
        stored = await self.judgements()
        new = {
            mark: one
            for mark, one in judged.items()
            if mark not in stored or (not one.model and one != stored[mark])
        }
        await reviews.put(self.db, self.study, new)
        for action, accepted in ((ACCEPT, True), (REJECT, False)):
            if count := sum(one.accepted == accepted for one in new.values()):
                await self._log(action, counted(count, "answer"), "from a table")
        return stored | new

    async def judgements(self) -> dict[str, Judgement]:
        return await reviews.judgements(self.db, self.study)

    async def _log(self, action: str, subject: str, reason: str) -> None:
        entry = AuditEntry(action, self.study, subject, reason)
        await researchers.log(self.db, self.wall, self.researcher, entry)


class ReviewSession:
    """Review from outside the bot. Each step is one short transaction, so a running bot hardly waits.

    `chat` is that of the researcher who judges, if they came through the bot.
    """

    def __init__(self, path: Path, name: str | None, chat: Address | None = None) -> None:
        self._path, self._chat = path, chat
        with snapshot(path) as db:
            self.state = chosen_study(db, name, path)
        if not self.state.study.question_kind.needs_review:
            raise Refusal(f"{self.state.name} has no gaps, so there are no typed answers to review.")

    def review(self) -> Review:
        return self._run(lambda db: load(db, self.state))

    def put(self, judged: Mapping[str, Judgement]) -> dict[str, Judgement]:
        return self._write(lambda reviewer: reviewer.put(judged))

    def decide(self, *decisions: tuple[WrongAnswer, bool | None]) -> None:
        """Stores all, or none. Each says whether the answer is accepted, and None takes that back."""

        async def write(reviewer: Reviewer) -> None:
            for answer, accepted in decisions:
                if accepted is None:
                    await reviewer.take_back(answer)
                elif not await reviewer.decide(answer, accepted=accepted) and (
                    (await reviewer.judgements())[answer.mark].accepted != accepted
                ):
                    raise Refusal(
                        f"Nothing was changed, as {answer.id} has the opposite decision. "
                        f"To change it, use --undo {answer.id}."
                    )

        self._write(write)

    def _write(self, step: Callable[[Reviewer], Awaitable[_Result]]) -> _Result:
        async def write(db: Database) -> _Result:
            async with db.transaction():
                who = (await researchers.load(db)).get(self._chat) if self._chat else None
                return await step(Reviewer(db, self.state.name, time.time(), who))

        return self._run(write)

    def _run(self, step: Callable[[Database], Awaitable[_Result]]) -> _Result:
        async def run() -> _Result:
            async with connect(self._path, _PATIENCE_SECONDS) as db:
                return await step(db)

        try:
            # A notebook's own thread already runs an event loop, and cannot start another.
            with ThreadPoolExecutor() as threads:
                return threads.submit(asyncio.run, run()).result()
        except StoreUnavailable as error:
            raise Refusal(f"Cannot use {self._path}: {error}. Earlier decisions are stored.") from None


@dataclass
class ReviewQueue:
    """The order of a review in the chat, kept from one tap to the next.

    Readers wait while a tap is handled, and grouping all of a large study's answers is slow. So a tap reads
    only the texts that it needs. The queue holds no words, so an erased word cannot come back from it.
    """

    # The text of each answer, by mark. The commonest answer is first.
    _texts: dict[str, str] = field(default_factory=dict)

    async def refill(self, db: Database, state: StudyState) -> Review:
        found = await load(db, state)
        answers = sorted(found.answers.values(), key=lambda one: -one.readers)
        self._texts = {one.mark: one.gap.text for one in answers}
        return found

    async def find(self, db: Database, state: StudyState, mark: str) -> WrongAnswer | None:
        if mark not in self._texts:
            return (await self.refill(db, state)).answers.get(mark)
        return (await _answers(db, state, self._texts[mark])).get(mark)

    async def next(
        self, db: Database, state: StudyState, judged: Mapping[str, Judgement]
    ) -> WrongAnswer | None:
        """Where the queue has run out or is out of date, it is filled again."""
        mark = next((mark for mark in self._texts if mark not in judged), None)
        answer = await self.find(db, state, mark) if mark else None
        return answer or next(iter((await self.refill(db, state)).waiting), None)

    def counts(self, judged: Mapping[str, Judgement]) -> Counter[bool | None]:
        """How many are accepted (True), rejected (False) and waiting (None)."""
        return Counter(judged[mark].accepted if mark in judged else None for mark in self._texts)
