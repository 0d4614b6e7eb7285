"""The files of a study's `drafting` folder: requests for questions, and which of them a reply answers."""

import json
import math
import re
import tomllib
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from importlib.resources import files
from itertools import count, groupby
from pathlib import Path
from statistics import fmean
from string import Template

from pydantic import Field, ValidationError

from content.authoring.replies import Draft, Reply, objects_in
from content.frozen import Frozen
from content.model.study import Study
from content.text.languages import language_name
from content.text.names import as_written
from content.text.phrases import counted, natural

FOLDER = "drafting"
OPTIONS = f"{FOLDER}/options.json"
_BRIEFS = tomllib.loads((files("content.authoring") / "briefs.toml").read_text("utf-8"))
# One reply of a chat assistant has room for the questions on this many texts.
_TEXTS_A_REQUEST = 15
_CHARACTERS_A_REQUEST = 250_000


class Ask(Frozen):
    """All that a model is told of one text. With no `translations`, it is to write from the source alone."""

    text: str
    language: str
    most: int
    already_asked: tuple[str, ...] = ()
    source: str
    translations: dict[int, str] = Field(default_factory=dict)

    @property
    def pair(self) -> tuple[str, str]:
        return self.text, self.language


class Exchange:
    """A file is known by what it holds, since a reply may be saved under any name, even a request's."""

    def __init__(self, study: Study) -> None:
        self.record = dict(study.record)
        self.requests: dict[int, Sequence[Ask]] = {}
        self.replies: list[Reply] = []
        self._last_answered = max((search.request for search in study.searches), default=0)
        for name, content in sorted(self.record.items(), key=lambda file: natural(file[0])):
            if name.startswith(f"{FOLDER}/") and name != OPTIONS:
                number = int(digits[0]) if (digits := re.search(r"\d{1,6}", name)) else 0
                if name == file_name("request", number) and (asks := list(_asks_in(content))):
                    self.requests[number] = asks
                else:
                    self.replies.append(Reply(name, number, content))

    @property
    def next_number(self) -> int:
        numbers = count(max([self._last_answered, *self.requests]) + 1)
        taken = self.record.keys()
        return next(n for n in numbers if taken.isdisjoint((file_name("request", n), file_name("reply", n))))

    def is_expected(self, reply: Reply) -> bool:
        """Whether it has the name that the researcher was told to give it."""
        return reply.number in self.requests and reply.name == file_name("reply", reply.number)

    def add_request(self, asks: Sequence[Ask]) -> int:
        number = self.next_number
        self.requests[number], self.record[file_name("request", number)] = asks, request_text(asks)
        return number

    def answered_by(
        self, reply: Reply, as_now: Iterable[Ask], awaits: Callable[[Ask, int], bool]
    ) -> list[tuple[int, Ask]]:
        """The request that the reply answers for each text. Quotations tell, as its name may be wrong.

        If a request's file is gone, the text as it stands now is all there is to go by.
        """
        requests = {n: [ask for ask in asks if reply.on(ask.text)] for n, asks in self.requests.items()}
        filed = {ask.pair for asks in requests.values() for ask in asks}
        unfiled = self.next_number if reply.number in (0, *requests) else reply.number
        requests[unfiled] = [ask for ask in as_now if ask.pair not in filed]
        ranks = {}
        for number, asks in requests.items():
            quotes = [_quotes(one, ask) for ask in asks if (own := reply.on(ask.text)) for one in own.whole]
            if not quotes or any(evidence for evidence, *_ in quotes):
                fit = fmean([found for own in quotes for found in own] or [1])
                ranks[number] = fit, any(awaits(ask, number) for ask in asks), number == reply.number, -number
        best_last = sorted(ranks, key=ranks.__getitem__)
        return list({ask.text: (number, ask) for number in best_last for ask in requests[number]}.values())


def file_name(kind: str, number: int) -> str:
    return f"{FOLDER}/{kind}-{number:02}.txt"


def next_steps(replies: Mapping[Path, Path], command: str) -> list[str]:
    """`replies` has the file for each request's reply, and `command` reads them."""
    return [
        "Next: give each request to a strong chat assistant, in a new chat. Save its reply as text.",
        *(f"  {request}  ->  {reply}" for request, reply in replies.items()),
        f'Then run this, with the name of that assistant: {command} --model "NAME"',
    ]


def request_text(asks: Sequence[Ask]) -> str:
    """The texts go as JSON, so nothing in them can pass for the brief."""
    brief = Template(_BRIEFS["contrast" if asks[0].translations else "source_only"] + _BRIEFS["texts"])
    lines = (json.dumps(ask.model_dump(exclude_defaults=True), ensure_ascii=False) for ask in asks)
    said = brief.substitute(language=language_name(asks[0].language), texts=counted(len(asks), "text"))
    return said + "\n".join(lines) + "\n"


def batches(asks: Sequence[Ask]) -> Iterator[Sequence[Ask]]:
    """As few requests as will do, of even sizes, each in one language."""
    for _, group in groupby(sorted(asks, key=lambda ask: ask.language), lambda ask: ask.language):
        own = list(group)
        size = sum(len(text) for ask in own for text in (ask.source, *ask.translations.values()))
        parts = min(len(own), math.ceil(max(len(own) / _TEXTS_A_REQUEST, size / _CHARACTERS_A_REQUEST)))
        # Dealt out in turn, since long texts tend to stand together.
        yield from (own[first::parts] for first in range(parts))


def _quotes(draft: Draft, ask: Ask) -> list[bool]:
    """Whether the evidence, and then each misleading phrase, is in the text that the draft names."""
    quotes = [(one.words, ask.translations.get(one.translation, "")) for one in draft.misleads if one.words]
    return [bool(as_written(quote, text)) for quote, text in ((draft.evidence, ask.source), *quotes)]


def _asks_in(request: str) -> Iterator[Ask]:
    for found in objects_in(request):
        with suppress(ValidationError):
            yield Ask.model_validate(found)
