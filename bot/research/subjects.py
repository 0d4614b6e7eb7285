"""Whom or what the first words of /exclude, /include and /erase name."""

from bot.conversation.outgoing import Button, Holding
from bot.conversation.records import Enrolment
from bot.conversation.world import StudyState
from bot.research.context import Request
from bot.research.wording import button, refusal
from bot.store import enrolments
from bot.store.enrolments import ListedReader
from content.questions.question import Question
from content.text.names import normalise_id

_MOST_LISTED = 400
_MOST_ID_WORDS = 20


async def study_of(request: Request) -> StudyState:
    """The subject names the study, where only one has it."""
    states = request.tx.world.studies
    if len(states) > 1 and request.words and request.words[0].lower() not in states:
        holders = [
            state
            for state in states.values()
            if _typed_question(request.words, state) or _named(request.words, await _arrivals(request, state))
        ]
        if len(holders) == 1:
            return holders[0]
        # The words are not repeated, since they may be the id of someone whom no message is tied to.
        raise refusal("subject_in_several" if holders else "subject_nowhere", command=request.command)
    return request.study(takes_more=lambda _: True)


def name_of(question: Question) -> str:
    return f"{question.text}/{question.id}"


def take_question(request: Request, state: StudyState) -> Question | None:
    """The words that name it are used up."""
    if (place := request.pick(len(state.study.all_questions))) is not None:
        return state.study.all_questions[place]
    if question := _typed_question(request.words, state):
        del request.words[: len(name_of(question).split())]
    return question


async def take_participant(request: Request, state: StudyState) -> tuple[str, list[Enrolment]]:
    """The words that name them, which are used up, and every arrival with their outside id, in order."""
    arrivals = await _arrivals(request, state)
    if not (named := _named(request.words, arrivals)):
        raise refusal("subject_unknown", study=state.name, command=request.command)
    reader, typed = named
    del request.words[: len(typed.split())]
    ids = [one.id for one in arrivals if one.participant == reader.participant]
    request.holds = Holding(state.name, ids[0], ids[-1], identifies=typed.lower() != reader.pseudonym)
    return typed, await enrolments.with_ids(request.tx.db, ids)


async def participant_buttons(
    request: Request, state: StudyState, *, excluded: bool | None = None
) -> list[Button]:
    """The latest come first."""
    request.holds = request.all_readers(state.name, f"{request.command} {state.name}")
    firsts: dict[str | int, ListedReader] = {}
    for one in await _arrivals(request, state):
        if one.consented:
            firsts.setdefault(one.participant, one)
    listed = [one for one in reversed(firsts.values()) if excluded in (None, one.excluded)][:_MOST_LISTED]
    labels = {one.pseudonym: f"{one.pseudonym} · {one.status.replace('_', ' ')}" for one in listed}
    return [button(label, request.command, state.name, pseudonym) for pseudonym, label in labels.items()]


async def _arrivals(request: Request, state: StudyState) -> list[ListedReader]:
    """Anyone can be erased, but only a reader of the study itself can be left out of its results."""
    return await enrolments.arrivals(request.tx.db, state.name, everyone=request.command == "erase")


def _typed_question(words: list[str], state: StudyState) -> Question | None:
    """A text's id may hold spaces, so the name may be several words."""
    typed = " ".join(words).casefold() + " "
    return next((q for q in state.study.all_questions if typed.startswith(_folded(name_of(q)) + " ")), None)


def _named(words: list[str], arrivals: list[ListedReader]) -> tuple[ListedReader, str] | None:
    """The reader whom the first words name, and those words. The longest id wins."""
    if reader := next((one for one in arrivals if one.pseudonym == words[0].lower()), None):
        return reader, words[0]
    # Spaces are ignored only as a last resort, so that "S1 2 answers missing" does not name S12.
    for plain in (_folded, normalise_id):
        holders = {plain(one.outside_id): one for one in arrivals if one.outside_id}
        for length in range(min(len(words), _MOST_ID_WORDS), 0, -1):
            if reader := holders.get(plain(typed := " ".join(words[:length]))):
                return reader, typed
    return None


def _folded(name: str) -> str:
    return " ".join(name.casefold().split())
