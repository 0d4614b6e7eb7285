"""Review of a stored study, for the chat and the command line alike.

Judgements are read from the database each time, so either may work beside the other.
"""

import asyncio
import time
from collections.abc import Awaitable, Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from dataclasses import dataclass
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


@dataclass(frozen=True)
class Reviewer:
    """Reads answers, and stores and logs judgements in the caller's transaction.

    Readers wait while a tap is handled, and grouping all of a large study's answers is slow. So the chat
    keeps the `queue` from one tap to the next, and a tap reads only the texts that it needs.
    """

    db: Database
    state: StudyState
    wall: float
    researcher: Researcher | None
    # The text of each answer by its mark, the commonest first. It holds no word that might be erased.
    queue: dict[str, str]

    async def load(self) -> Review:
        """Fills the queue again."""
        answers = await self._answers()
        commonest_first = sorted(answers.values(), key=lambda one: -one.readers)
        self.queue.clear()
        self.queue.update((one.mark, one.gap.text) for one in commonest_first)
        return Review(answers, await self.judgements())

    async def find(self, mark: str) -> WrongAnswer | None:
        answers = await self._answers(self.queue[mark]) if mark in self.queue else (await self.load()).answers
        return answers.get(mark)

    async def next(self, judged: Mapping[str, Judgement]) -> WrongAnswer | None:
        """Where the queue has run out or is out of date, it is filled again."""
        mark = next((mark for mark in self.queue if mark not in judged), None)
        answer = await self.find(mark) if mark else None
        return answer or next(iter((await self.load()).waiting), None)

    async def decide(self, answer: WrongAnswer, *, accepted: bool) -> bool:
        """False if someone has decided already."""
        added = await reviews.add(self.db, self.state.name, answer.mark, accepted=accepted)
        if added:
            await self._log(ACCEPT if accepted else REJECT, answer.subject, answer.mark)
        return added

    async def take_back(self, answer: WrongAnswer) -> None:
        was_accepted = await reviews.remove(self.db, self.state.name, answer.mark)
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
        await reviews.put(self.db, self.state.name, new)
        for action, accepted in ((ACCEPT, True), (REJECT, False)):
            if count := sum(one.accepted == accepted for one in new.values()):
                await self._log(action, counted(count, "answer"), "from a table")
        return stored | new

    async def judgements(self) -> dict[str, Judgement]:
        return await reviews.judgements(self.db, self.state.name)

    async def _answers(self, only_text: str | None = None) -> dict[str, WrongAnswer]:
        gaps = [gap for gap in self.state.study.gaps if only_text in (None, gap.text)]
        excluded = self.state.excluded_questions
        asked = {(gap.text, gap.language, gap.id): gap for gap in gaps if (gap.text, gap.id) not in excluded}
        rows = await reviews.typed_answers(self.db, self.state.name, only_text)
        typed = ((asked[id], word, readers) for *name, word, readers in rows if (id := tuple(name)) in asked)
        return wrong_answers(typed, gaps)

    async def _log(self, action: str, subject: str, reason: str) -> None:
        entry = AuditEntry(action, self.state.name, subject, reason)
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
        return self._run(Reviewer.load, writes=False)

    def put(self, judged: Mapping[str, Judgement]) -> dict[str, Judgement]:
        return self._run(lambda reviewer: reviewer.put(judged))

    def decide_if_open(self, answer: WrongAnswer, *, accepted: bool) -> bool:
        return self._run(lambda reviewer: reviewer.decide(answer, accepted=accepted))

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

        self._run(write)

    def _run(self, step: Callable[[Reviewer], Awaitable[_Result]], *, writes: bool = True) -> _Result:
        async def run() -> _Result:
            async with connect(self._path, _PATIENCE_SECONDS) as db:
                who = (await researchers.load(db)).get(self._chat) if self._chat else None
                async with db.transaction() if writes else nullcontext():
                    return await step(Reviewer(db, self.state, time.time(), who, {}))

        try:
            # A notebook's own thread already runs an event loop, and cannot start another.
            with ThreadPoolExecutor() as threads:
                return threads.submit(asyncio.run, run()).result()
        except StoreUnavailable as error:
            raise Refusal(f"Cannot use {self._path}: {error}. Earlier decisions are stored.") from None
