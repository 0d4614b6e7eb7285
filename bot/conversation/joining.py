"""Coming into a study, coming back to it, and leaving it."""

from dataclasses import replace

from bot.conversation import cards, sittings, status
from bot.conversation.admission import room_for
from bot.conversation.events import Action, Link
from bot.conversation.outgoing import Button, one_a_row
from bot.conversation.records import ENDINGS, MAIN, PREVIEW, Cut, Enrolment, Person, Status
from bot.conversation.turn import Turn
from bot.conversation.world import Phase, StudyState
from content.allocation.allocator import Refused
from content.model.counting import SittingStatus
from content.model.study import Cell

JOIN = "join"
_LINKS_REMEMBERED = 10_000
# No 0, o, 1, l or i, since researchers type these; ten of them make a clash practically impossible.
_PSEUDONYM_LETTERS = "23456789abcdefghjkmnpqrstuvwxyz"
_MOST_CHOICES = 20


def start(turn: Turn, link: Link) -> None:
    turn.unmute()
    state, current = turn.world.studies.get(link.study), turn.person.current
    if current and current.sittings:
        turn.sitting = sittings.settled(turn.sitting, returned=True)
    if current and current.in_sitting:
        if state and (state.name != current.study or current.previewed):
            turn.tell(turn.say("finish_first"), study=state.name)
        elif state:
            _note_link(turn, link)
        turn.repeat()
    elif state:
        _join(turn, state, link)
    elif link.study:
        turn.tell(turn.say("unknown_study"), study=link.study)
    else:
        _start_unnamed(turn)


def _start_unnamed(turn: Turn) -> None:
    person, states = turn.person, turn.world.studies.values()
    if person.current:
        _resume(turn)
        if turn.enrolment.status not in ENDINGS:
            return
    offered = [state for state in states if state.recruiting and _unfinished(person, state)]
    if not person.current and not offered:
        offered = [state for state in states if len(states) == 1 and state.phase is not Phase.DRAFT]
    if len(offered) == 1 and not person.current:
        _join(turn, offered[0], Link(offered[0].name))
    elif offered:
        titles = [state.study.settings.title for state in offered]
        buttons = (
            Button(title if title and titles.count(title) == 1 else state.name, f"{JOIN}:{state.name}")
            for state, title in zip(offered[:_MOST_CHOICES], titles, strict=False)
        )
        turn.tell(turn.say("choose_study"), one_a_row(*buttons))
    elif not person.current:
        turn.tell(turn.say("no_study"))


def _unfinished(person: Person, state: StudyState) -> bool:
    enrolment = _enrolment_in(person, state)
    return enrolment.status not in ENDINGS if enrolment else state.name not in person.withdrawn


def _enrolment_in(person: Person, state: StudyState) -> Enrolment | None:
    """The enrolment that this study's link leads back to."""
    own = [one for one in person.enrolments if one.study == state.name and not one.previewed]
    # A pilot's reader keeps their place and their code until there is a new round to join.
    same = [
        one for one in own if one.round == state.round or one.status is Status.READING or not state.recruiting
    ]
    return same[-1] if same else None


def _join(turn: Turn, state: StudyState, link: Link) -> None:
    known = _enrolment_in(turn.person, state)
    link = link if known and known.consent else _remembered(turn, link)
    enrolment = known or _with_link(_newcomer(turn, state, state.round), link)
    refused = None if known else room_for(turn.person, enrolment, turn.world).refused
    earlier = [one for one in turn.person.enrolments if one.study == state.name and one.round > MAIN]
    ids = turn.world.outside_ids
    if refused is not Refused.WITHDRAWN and (ids.same_participant(enrolment) or ids.has_withdrawn(enrolment)):
        # What became of an id is told only after consent. It must not earn a second code here.
        refused = None
    if refused and not refused.for_now and earlier and earlier[-1].sittings:
        # A pilot's reader is owed their own ending, not the code of someone who was turned away.
        enrolment = earlier[-1]
    elif refused:
        say = turn.speaking(state.edition.catalogues)
        again = Button(say("try_again"), f"{JOIN}:{state.name}_{link.outside_id}")
        content = cards.refusal(refused, enrolment, state.study, say)
        buttons = one_a_row(again) if refused.for_now and again.fits else ()
        turn.tell(content.text, buttons, code=content.code, study=state.name)
        return
    if enrolment is not turn.person.current:
        _switch_to(turn, enrolment)
    _note_link(turn, link)
    _resume(turn)


def _is_shared(turn: Turn) -> bool:
    return isinstance(turn.event, Action) and turn.event.account.shared


def _remembered(turn: Turn, link: Link) -> Link:
    """Whoever declines, or must wait, keeps their id if they come back with a bare /start."""
    links, address = turn.world.links, turn.person.address
    if link.outside_id and not _is_shared(turn):
        links[address] = link
        if len(links) > _LINKS_REMEMBERED:
            del links[next(iter(links))]
    return links[address] if links.get(address, Link()).study == link.study else link


def _with_link(enrolment: Enrolment, link: Link) -> Enrolment:
    return replace(enrolment, outside_id=link.outside_id, prolific=link.prolific, session_id=link.session_id)


def _note_link(turn: Turn, link: Link) -> None:
    """In a browser, an id that comes after the consent may be the next person's."""
    enrolment = turn.enrolment
    if link.outside_id and not (enrolment.consent and (enrolment.outside_id or _is_shared(turn))):
        turn.enrolment = _with_link(enrolment, link)


def _resume(turn: Turn) -> None:
    catch_up(turn)
    enrolment = turn.enrolment
    waiting = status.resumed(enrolment)
    if enrolment.status is Status.STOPPED or (
        enrolment.status is Status.FULL
        and not _outdated(enrolment, turn.state)
        and not room_for(turn.person, waiting, turn.world).refused
    ):
        turn.enrolment = waiting
    turn.repeat()


def _newcomer(turn: Turn, state: StudyState, round: int) -> Enrolment:
    world, event = turn.world, turn.event
    return Enrolment(
        id=world.last_enrolment + 1,
        pseudonym="p" + "".join(world.rng.choices(_PSEUDONYM_LETTERS, k=10)),
        study=state.name,
        round=round,
        version=state.edition.version,
        simulated=isinstance(event, Action) and event.account.simulated,
        channel=event.chat.channel,
    )


def _switch_to(turn: Turn, enrolment: Enrolment) -> None:
    if turn.person.current:
        turn.enrolment = status.idled(turn.enrolment)
    others = [one for one in turn.person.enrolments if one.consent and not one.previewed]
    kept = (*(one for one in others if one.id != enrolment.id), enrolment)
    turn.person = replace(turn.person, enrolments=kept, card=None)


def preview(turn: Turn, state: StudyState, cell: Cell) -> None:
    turn.unmute()
    current = turn.person.current
    if current and current.in_sitting and not current.previewed:
        turn.tell(turn.say("finish_first"))
        return
    if current and current.sittings:
        turn.sitting = sittings.settled(turn.sitting, returned=True)
    _switch_to(turn, replace(_newcomer(turn, state, PREVIEW), previewed=cell))
    turn.advance()


def drop_invitation(turn: Turn) -> None:
    """Keep nothing of a study that they did not agree to."""
    turn.person = replace(turn.person, enrolments=turn.person.enrolments[:-1], card=None)


def leave(turn: Turn) -> None:
    if turn.enrolment.consent is None:
        drop_invitation(turn)
        return
    if turn.enrolment.in_sitting:
        turn.sitting = sittings.interrupted(turn.sitting, turn.study, turn.elapsed, Cut.STOP)
    elif turn.enrolment.sittings:
        turn.sitting = sittings.settled(turn.sitting, returned=False)
    turn.enrolment = status.stopped(turn.enrolment)
    turn.card = None


def end_now(turn: Turn, study: str) -> None:
    """The text in hand is not scored, since its open questions would count as wrong. Nor does it cost pay."""
    current = turn.person.current
    if not current or current.study != study or current.previewed or current.status is not Status.READING:
        return
    earned = status.ended(current, turn.study).status
    early = current.in_sitting or len(current.sittings) < current.quota
    if current.in_sitting:
        stopped = sittings.interrupted(turn.sitting, turn.study, turn.elapsed, Cut.STOP)
        turn.sitting = replace(stopped, status=SittingStatus.ABANDONED, stopped=False)
    turn.sitting = sittings.settled(turn.sitting, returned=False)
    turn.enrolment = replace(turn.enrolment, status=earned, ended_early=early)
    turn.advance()


def catch_up(turn: Turn) -> None:
    """Bring a preview or a pilot's reader into line with what has become of their study."""
    enrolment = turn.person.current
    if enrolment is None or enrolment.round == MAIN or enrolment.status in ENDINGS:
        return
    state = turn.state
    if not (enrolment.previewed or enrolment.sittings or _enrolment_in(turn.person, state)):
        # Their pilot ended before they began, so they join the round that is recruiting now.
        turn.enrolment = replace(enrolment, round=state.round, version=state.edition.version)
    elif _outdated(enrolment, state):
        if enrolment.previewed or enrolment.consent is None:
            drop_invitation(turn)
        else:
            turn.enrolment = status.outdated(enrolment, state.study)


def _outdated(enrolment: Enrolment, state: StudyState) -> bool:
    """A preview or pilot cannot go on once its study has been edited."""
    return enrolment.round != MAIN and enrolment.version != state.edition.version
