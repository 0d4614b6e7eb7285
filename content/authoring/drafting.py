"""One run of drafting, with no I/O: it reads the new replies, and asks for what is still missing.

The study is the only record of progress. Its `record` has the requests and replies, and its `searches` say
which replies have been read.
"""

import re
from collections import Counter

from pydantic import Field, ValidationError

from content import limits
from content.allocation.class_size import MOST_CONTRAST_QUESTIONS
from content.authoring import exchange
from content.authoring.exchange import Ask, Exchange
from content.authoring.replies import Drafts, Reply
from content.authoring.screening import Flaw, drafted_texts, screen
from content.frozen import Frozen
from content.model.study import Search, Study
from content.problems import Refusal, advice, how_to_name_source
from content.questions.multiple_choice import MODEL_TAG, MultipleChoice
from content.text.phrases import counted, first_few

_SOURCE_ONLY_QUESTIONS = 5


class _Options(Frozen):
    source_only: bool = False
    per_text: int = Field(MOST_CONTRAST_QUESTIONS, ge=1, le=limits.QUESTIONS_PER_TEXT)


class Drafting:
    """`study` has all that the run has added, and `summary` says what that is."""

    def __init__(self, study: Study, per_text: int | None = None, source_only: bool | None = None) -> None:
        """An option that is None stays as it was in the last run."""
        if study.gaps:
            raise Refusal(
                "This study has gaps, and a study has questions or gaps. "
                "To use questions, copy the study and delete the copy's gaps."
            )
        texts = self._all_texts = drafted_texts(study)
        self._texts = {pair: text for pair, text in texts.items() if text.source and text.compared}
        if not self._texts:
            raise Refusal(
                "The texts have neither a source nor a reference, so nothing says what they mean. "
                f"{how_to_name_source()} Or fill in the source column of the texts table."
            )
        self._start, self._exchange = study, Exchange(study)
        self._options = self._choose(per_text, source_only)
        # The id of a draft that was dropped is not given again.
        numbers = [int(one.id[1:]) for one in study.questions if re.fullmatch(r"(?i)d\d{1,9}", one.id)]
        self._last_id = max([*numbers, sum(search.kept for search in study.searches)])
        self._dropped = Counter[Flaw]()
        self.new_questions: list[MultipleChoice] = []
        self.new_searches: list[Search] = []
        self.notes: list[str] = []
        if left_out := [text.id for pair, text in texts.items() if pair not in self._texts]:
            self.notes.append(
                f"Left out, as they have no source, and no reference beside a system: {first_few(left_out)}."
            )

    @property
    def study(self) -> Study:
        return self._start.replaced(
            questions=tuple(one for text in self._all_texts.values() for one in text.questions),
            searches=(*self._start.searches, *self.new_searches),
            record=self._exchange.record,
        )

    @property
    def summary(self) -> str:
        study, lines = self.study, []
        if read := {(one.text, one.language) for one in self.new_searches}:
            added = counted(len(self.new_questions), "question")
            lines.append(f"Read the drafts on {counted(len(read), 'text')}, and added {added}.")
        lines += (f"Dropped {number}: {flaw}." for flaw, number in self._dropped.most_common())
        if agreed := len(study.agreed & read):
            lines.append(f"In {counted(agreed, 'text')}, the model found no difference in meaning.")
        texts = counted(len({question.text for question in study.questions}), "text")
        has = f"{counted(len(study.questions), 'question')} on {texts}"
        lines += [*self.notes, f"{study.name} has {has if study.questions else 'no questions yet'}."]
        unread = len(study.unasked.difference(ask.pair for ask in self.waiting()))
        if unread and not study.settings.ratings:
            lines.append(f"Nobody will read the {counted(unread, 'text')} with no question.")
        return "\n".join(lines)

    def waiting(self, *, again: bool = False) -> list[Ask]:
        """The texts that a model has yet to answer for; or with `again`, all that can take more questions."""
        asked = {ask.pair: number for number, asks in self._exchange.requests.items() for ask in asks}
        every = again or self._options.source_only
        asks = (
            text.ask(**dict(self._options))
            for pair, text in self._texts.items()
            if every or text.has_unseen_translation or text.awaits(asked.get(pair, 0))
        )
        return [ask for ask in asks if ask.most > 0]

    def write_requests(self, *, again: bool = False) -> list[int]:
        """Gives the numbers of all that await a reply. One that still holds is not written twice."""
        waiting = {ask.pair: ask for ask in self.waiting(again=again)}
        numbers: list[int] = []
        for number, asks in reversed(self._exchange.requests.items()):
            if all(waiting.get(ask.pair) == ask and self._awaits(ask, number) for ask in asks):
                numbers.insert(0, number)
                for ask in asks:
                    del waiting[ask.pair]
        return [*numbers, *map(self._exchange.add_request, exchange.batches(list(waiting.values())))]

    def add_exchange(self, ask: Ask, said: str, writer: str) -> dict[str, str]:
        """Takes a server's reply, and gives the two files that record it; or none, if it is of no use."""
        number = self._exchange.next_number
        reply = Reply.of_server(exchange.file_name("reply", number), number, said, writer)
        if reply.on(ask.text) is None:
            return {}
        request = exchange.file_name("request", self._exchange.add_request([ask]))
        self._exchange.record[reply.name] = reply.content
        self._add(ask, writer, number, reply)
        return {name: self._exchange.record[name] for name in (request, reply.name)}

    def read_replies(self, writer: str = "") -> None:
        read = {search.reply for search in self._start.searches}
        replies, is_expected = self._exchange.replies, self._exchange.is_expected
        known = {reply.content for reply in replies if reply.code in read}
        # A spare reply that was left in the folder must not take the place of the one to a later request.
        for reply in sorted((one for one in replies if one.code not in read), key=is_expected, reverse=True):
            is_copy = reply.content in known and not is_expected(reply)
            notes = [_adds_nothing()] if is_copy else self._read(reply, reply.writer or writer)
            self.notes += (f"{reply.name.removeprefix(f'{exchange.FOLDER}/')} {note}" for note in notes)

    def _choose(self, per_text: int | None, source_only: bool | None) -> _Options:
        can_contrast = any(len(text.compared) > 1 for text in self._texts.values())
        try:
            last = _Options.model_validate_json(self._start.record.get(exchange.OPTIONS, "{}"))
            source_only = not can_contrast or (last.source_only if source_only is None else source_only)
            if per_text is None:
                usual = _SOURCE_ONLY_QUESTIONS if source_only else MOST_CONTRAST_QUESTIONS
                per_text = last.per_text if source_only == last.source_only else usual
            options = _Options(source_only=source_only, per_text=per_text)
        except ValidationError:
            raise Refusal(
                f"The questions for each text must be from 1 to {limits.QUESTIONS_PER_TEXT}."
                + advice(f" Correct --per-text, or delete {exchange.OPTIONS}.")
            ) from None
        self._exchange.record[exchange.OPTIONS] = f"{options.model_dump_json()}\n"
        return options

    def _awaits(self, ask: Ask, request: int) -> bool:
        return ask.pair in self._texts and self._texts[ask.pair].awaits(request)

    def _read(self, reply: Reply, writer: str) -> list[str]:
        """Adds the reply's drafts, and returns what to say of it."""
        as_now = (text.ask(**dict(self._options)) for text in self._texts.values() if reply.on(text.id))
        found = self._exchange.answered_by(reply, as_now, self._awaits)
        if not (matched := [(number, ask) for number, ask in found if ask.pair in self._texts]):
            cause = "is not about this study's texts" if reply.texts else "holds no drafts in the right form"
            return [f"{cause}. {advice('Replace it with', 'Send')} the model's whole reply, as plain text."]
        if not (fresh := [(number, ask) for number, ask in matched if self._awaits(ask, number)]):
            return [_adds_nothing()]
        for number, ask in fresh:
            self._add(ask, writer, number, reply)
        notes, first = [], fresh[0][0]
        asked = self._exchange.requests.get(first, [])
        if asked and reply.number not in (0, first):
            notes.append(f"answers request {first}, and was read as that.")
        if changed := [ask.text for _, ask in fresh if self._texts[ask.pair].has_changed_since(ask)]:
            notes.append(
                f"was made for an older version of {first_few(changed)}. "
                "The drafts that still fit were kept, and what has changed is asked for again."
            )
        if lacking := [ask.text for ask in asked if self._awaits(ask, first)]:
            notes.append(
                f"has no whole answer for {first_few(lacking)}. "
                "What is whole was kept, and the rest is asked for again."
            )
        return notes

    def _add(self, ask: Ask, writer: str, request: int, reply: Reply) -> None:
        text = self._texts[ask.pair]
        questions, flaws, search = screen(reply.on(ask.text) or Drafts(), ask, text)
        for question in questions:
            self._last_id += 1
            text.questions.append(question.model_copy(update={"id": f"d{self._last_id}", "writer": writer}))
            self.new_questions.append(text.questions[-1])
        text.searches.append(
            search.model_copy(update={"writer": writer, "request": request, "reply": reply.code})
        )
        self.new_searches.append(text.searches[-1])
        self._dropped += flaws


def with_writer(study: Study, name: str) -> Study:
    """Names the writer of the drafts that have none."""
    change = {"writer": name}
    return study.replaced(
        questions=tuple(
            one if one.writer or MODEL_TAG not in one.tags else one.model_copy(update=change)
            for one in study.questions
        ),
        searches=tuple(one if one.writer else one.model_copy(update=change) for one in study.searches),
    )


def _adds_nothing() -> str:
    return f"adds nothing, as its request was answered already.{advice(' Delete it.')}"
