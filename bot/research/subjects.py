"""Whom or what the first words of /exclude, /include and /erase name."""

from collections.abc import Container

from bot.conversation.outgoing import Button, Holding
from bot.conversation.records import Enrolment
from bot.conversation.world import StudyState
from bot.research.request import Request
from bot.research.wording import button, say
from bot.store import enrolments, exclusions
from bot.store.exclusions import ListedReader
from content.problems import Refusal
from content.questions.question import Question
from content.text.names import normalise_id

_MOST_LISTED = 400
_MOST_ID_WORDS = 20


async def study_of(request: Request, *, pilots: bool = False) -> StudyState:
    """The subject names the study, where only one has it."""
    states = request.tx.world.studies
    if len(states) > 1 and request.words and request.words[0].lower() not in states:
        holders = [
            state
            for state in states.values()
            if _typed_question(request.words, state)
            or _typed_arrivals(request.words, await _arrivals(request, state, pilots))[0]
        ]
        if len(holders) == 1:
            return holders[0]
        # The words are not repeated, since they may be the id of someone whom no message is tied to.
        raise Refusal(say("subject_in_several" if holders else "subject_nowhere", command=request.command))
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


async def take_participant(
    request: Request, state: StudyState, *, pilots: bool = False
) -> tuple[str, list[Enrolment]]:
    """The words that name them, which are used up, and every arrival with their outside id, in order."""
    found, length = _typed_arrivals(request.words, await _arrivals(request, state, pilots))
    if not found:
        raise Refusal(say("subject_unknown", study=state.name, command=request.command))
    typed = " ".join(request.words[:length])
    del request.words[:length]
    by_pseudonym = any(one.pseudonym == typed.lower() for one in found)
    request.holds = Holding(state.name, found[0].id, found[-1].id, identifies=not by_pseudonym)
    return typed, await enrolments.with_ids(request.tx.db, (one.id for one in found))


async def participant_buttons(
    request: Request, state: StudyState, excluded: Container[bool], *, pilots: bool = False
) -> list[Button]:
    """The latest come first."""
    request.holds = request.context.all_readers(state.name, f"{request.command} {state.name}")
    firsts: dict[str | int, ListedReader] = {}
    for one in await _arrivals(request, state, pilots):
        if one.consented:
            firsts.setdefault(one.participant, one)
    listed = [one for one in reversed(firsts.values()) if one.excluded in excluded][:_MOST_LISTED]
    return [
        button(
            f"{one.pseudonym} · {one.status.replace('_', ' ')}", request.command, state.name, one.pseudonym
        )
        for one in listed
    ]


async def _arrivals(request: Request, state: StudyState, pilots: bool) -> list[ListedReader]:
    return await exclusions.arrivals(request.tx.db, state.name, everyone=pilots)


def _typed_question(words: list[str], state: StudyState) -> Question | None:
    """A text's id may hold spaces, so the name may be several words."""
    typed = " ".join(words).casefold() + " "
    return next((q for q in state.study.all_questions if typed.startswith(_folded(name_of(q)) + " ")), None)


def _typed_arrivals(words: list[str], arrivals: list[ListedReader]) -> tuple[list[ListedReader], int]:
    """Those of the participant whom the first words name, and how many words that takes."""
    named, length = _first_named(words[:_MOST_ID_WORDS], arrivals)
    participant = named.participant if named else None
    return [one for one in arrivals if one.participant == participant], length


def _first_named(words: list[str], arrivals: list[ListedReader]) -> tuple[ListedReader | None, int]:
    """The longest id wins."""
    if named := next((one for one in arrivals if one.pseudonym == words[0].lower()), None):
        return named, 1
    # Spaces are ignored only as a last resort, so that "S1 2 answers missing" does not name S12.
    for plain in (_folded, normalise_id):
        holders = {plain(one.outside_id): one for one in arrivals if one.outside_id}
        for length in range(len(words), 0, -1):
            if named := holders.get(plain(" ".join(words[:length]))):
                return named, length
    return None, 0


def _folded(name: str) -> str:
    return " ".join(name.casefold().split())
