"""One person's turn: the person as the rules change them, and what is said to them meanwhile."""

from dataclasses import dataclass, field, replace
from itertools import count

from bot.conversation import cards, status
from bot.conversation.events import Event, Tapped
from bot.conversation.judging import is_too_fast, judged
from bot.conversation.outgoing import Button, Keyboard, Menu, Message, Priority
from bot.conversation.prompts import expects_typing, next_prompt
from bot.conversation.records import Card, Enrolment, Person, Prompt, Sitting, Status, Step
from bot.conversation.sittings import in_series, part_shown
from bot.conversation.timers import time_allowed
from bot.conversation.world import StudyState, World
from content.model.settings import Completion
from content.model.study import Study
from content.wording.catalogue import Catalogue, Catalogues

# These must stay in the chat, so the next card never replaces them.
_KEPT = frozenset({Step.CONSENT, Step.INSTRUCTIONS, Step.PAGE, Step.END})
_FIRST_PAGE = Prompt(Step.PAGE, 0)
_ABOUT_THE_TEXT = frozenset({Step.QUESTION, Step.RATING})


@dataclass
class Turn:
    person: Person
    event: Event
    world: World
    messages: list[Message] = field(default_factory=list)
    toast: str = ""
    # Messages still waiting for this person are to be dropped.
    drop_pending: bool = False
    # Set when their data is to be erased: what to tell them once that is done.
    farewell: Message | None = None
    menu: Menu | None = None

    @property
    def enrolment(self) -> Enrolment:
        return self.person.enrolments[-1]

    @enrolment.setter
    def enrolment(self, enrolment: Enrolment) -> None:
        self.person = self.person.altered(enrolments=(*self.person.enrolments[:-1], enrolment))

    @property
    def sitting(self) -> Sitting:
        return self.enrolment.sittings[-1]

    @sitting.setter
    def sitting(self, sitting: Sitting) -> None:
        old = self.sitting
        ends = old.running and not sitting.running
        if ends:
            sitting = replace(sitting, too_fast=is_too_fast(sitting, self.enrolment, self.study))
        rated = sitting.ratings != old.ratings
        enrolment = self.enrolment.altered(sittings=(*self.enrolment.sittings[:-1], sitting))
        self.enrolment = judged(enrolment, self.state) if ends or rated else enrolment

    @property
    def card(self) -> Card | None:
        return self.person.card

    @card.setter
    def card(self, card: Card | None) -> None:
        self.person = self.person.altered(card=card)

    @property
    def state(self) -> StudyState:
        return self.world.studies[self.enrolment.study]

    @property
    def study(self) -> Study:
        return self.state.study

    @property
    def catalogues(self) -> Catalogues:
        return self.state.edition.catalogues if self.person.current else self.world.catalogues

    @property
    def say(self) -> Catalogue:
        return self.speaking(self.catalogues)

    @property
    def elapsed(self) -> float:
        return self.card.elapsed(self.event.at) if self.card else 0

    def content(self, prompt: Prompt) -> cards.CardContent:
        return cards.content(prompt, self.enrolment, self.state, self.say)

    def speaking(self, catalogues: Catalogues) -> Catalogue:
        person = self.person
        return catalogues.pick(person.language, person.app_language, channel=person.address.channel)

    def tell(
        self, text: str, buttons: Keyboard = (), *, code: str = "", protected: bool = False, study: str = ""
    ) -> None:
        """Send a message that is not the card."""
        message = Message(self.person.address, text, buttons=buttons, optional=True)
        self.messages.append(replace(message, code=code, protected=protected, study=study))
        self.bury_card()

    def replace_tapped(self, text: str, study: str = "") -> None:
        """Put the outcome of a tap in place of the message that asked."""
        edits = self.event.message_id if isinstance(self.event, Tapped) else None
        self.messages.append(Message(self.person.address, text, edits=edits, optional=True, study=study))

    def unmute(self) -> None:
        if self.person.muted:
            self.person = replace(self.person, muted=False)

    def bury_card(self) -> None:
        if self.card and not self.card.buried:
            self.card = replace(self.card, buried=True)

    def advance(self, notice: str = "") -> None:
        """Issue the next card. With a notice, it shows that and a button to try again instead."""
        prompt = next_prompt(self.enrolment, self.study)
        if prompt.step is Step.END:
            self.enrolment = status.ended(self.enrolment, self.study)
        old, edits, retires, text, quotes = self.card, None, None, None, False
        if old and old.prompt.step is not Step.END:
            tapped = self.event.message_id if isinstance(self.event, Tapped) else None
            shown = old.message_id or tapped
            in_place = tapped in (None, shown) and self._may_replace(old, prompt)
            edits, retires = (shown, None) if in_place else (None, shown)
            if prompt != _FIRST_PAGE:
                text = shown if self._part(old.prompt) == 1 else old.text_message
                quotes = bool(text) and (old.quotes if edits else self._needs_quote(old, prompt))
        content = cards.CardContent("", notice, [self.say("try_again")]) if notice else self.content(prompt)
        self.card = card = Card(
            f"{self.world.rng.getrandbits(40):010x}",
            prompt,
            self.state.edition.version,
            self.event.at,
            wording=content.wording if prompt.step is Step.CONSENT else "",
            text_message=text,
            quotes=quotes,
        )
        message = self._message(card, content, edits, retires)
        if not self.person.muted:
            self.messages.append(message)
        else:
            # No delivery will start this card's stopwatch, and the place must not be held for ever.
            self.card = replace(card, since=self.event.at)
        if message.priority in self.world.congested:
            self.toast = self.say("busy")

    def _may_replace(self, old: Card, prompt: Prompt) -> bool:
        # A code must be copied, which the protected card that it would replace does not allow.
        coded = prompt.step is Step.END and self.study.settings.completion != Completion()
        # No edit removes a quote, which would lead from the new text to the last one.
        misleading = old.quotes and prompt.step is Step.PAGE
        # "Do not guess" must not stand above the card that asks the control to guess.
        untrue = old.prompt.step is Step.INSTRUCTIONS and self.enrolment.control
        return not (old.buried or coded or misleading) and (untrue or old.prompt.step not in _KEPT)

    def _needs_quote(self, old: Card, prompt: Prompt) -> bool:
        """In a series, the questions stay right below their text."""
        below = self._part(old.prompt) == 1 and not old.buried and in_series(self.sitting, self.study)
        return prompt.step in _ABOUT_THE_TEXT and not below

    def _part(self, prompt: Prompt) -> int | None:
        return part_shown(self.sitting, prompt.number, self.study) if prompt.step is Step.PAGE else None

    def repeat(self, *, in_place: bool = False, into: int | None = None, note: str = "") -> None:
        """Show the live card again. It keeps its token and stopwatch, so either copy's buttons work.

        `into` is another message, whose place it takes.
        A note goes inside the card. As a message of its own, it would move the buttons under a finger.
        """
        card = self.card
        content = self.content(card.prompt) if card and self.is_live(card) else None
        # Consent in other words is another card, so that a tap says which words were agreed to.
        if card is None or content is None or card.wording not in ("", content.wording):
            self.bury_card()
            self.advance()
            return
        content = content._replace(text=cards.paragraphs(content.text, note))
        if in_place:
            message = self._message(card, content, card.message_id, None)
        else:
            quoting = replace(card, quotes=card.prompt.step in _ABOUT_THE_TEXT)
            message = self._message(quoting, content, into, card.message_id)
            self.bury_card()
        self.messages.append(replace(message, optional=not note))

    def is_live(self, card: Card) -> bool:
        """False where the study was edited under a card, which may then no longer mean what it says."""
        if card.prompt.step is Step.CONSENT and not card.wording:
            return False
        unchanged = bool(self.enrolment.sittings) or card.version == self.state.edition.version
        return unchanged and card.prompt == next_prompt(self.enrolment, self.study)

    def _message(
        self, card: Card, content: cards.CardContent, edits: int | None, retires: int | None
    ) -> Message:
        places, rows = count(), filter(None, [content.letters, *([label] for label in content.labels)])
        buttons = tuple(tuple(Button(label, f"{card.token}:{next(places)}") for label in row) for row in rows)
        allowed, countdown = time_allowed(card, self.enrolment, self.world), ""
        if allowed is not None and card.prompt.step in (Step.PAGE, *_ABOUT_THE_TEXT):
            countdown = f" · {self.say('time_left', time=cards.clock_face(allowed - self.elapsed))}"
        return Message(
            self.person.address,
            content.text,
            content.heading + countdown,
            buttons,
            self._priority(card.prompt),
            card.token,
            edits=edits,
            retires=retires,
            # No edit can protect a message, and any card between texts may be edited into a page.
            protected=bool(self.enrolment.sittings) and card.prompt.step is not Step.END,
            code=content.code,
            typing=expects_typing(card.prompt, self.enrolment, self.study),
            countdown=countdown,
            quotes=card.text_message if card.quotes else None,
            part=self._part(card.prompt),
        )

    def _priority(self, prompt: Prompt) -> Priority:
        enrolment = self.enrolment
        first_page = prompt == _FIRST_PAGE and len(enrolment.sittings) == 1
        if enrolment.sittings and not first_page:
            return Priority.SITTING
        waits = isinstance(self.event, Tapped) and enrolment.status in (Status.ENROLLING, Status.READING)
        return Priority.NEWCOMER if waits else Priority.REPLY
