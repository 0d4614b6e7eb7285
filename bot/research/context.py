"""What the researchers' side works with inside a transaction: who is acting, and what they asked for."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import KW_ONLY, dataclass, field, replace
from zlib import crc32

from bot.conversation.cards import paragraphs
from bot.conversation.events import Address
from bot.conversation.outgoing import Button, Holding, Keyboard, Message, one_a_row
from bot.conversation.world import Phase, StudyState
from bot.research.wording import button, heading_of, messages, phase_of, refusal, say
from bot.runtime.engine import Transaction
from bot.store import researchers, studies, tasks
from bot.store.researchers import AuditEntry, Researcher
from bot.store.tasks import Job, Route
from content.problems import Refusal

# A group may hold anyone, so it gets no personal data, no access and no study to read.
IN_GROUPS = (
    "studies",
    "status",
    "link",
    "pilot",
    "open",
    "pause",
    "close",
    "end",
    "report",
    "digest",
    "help",
)
# The last word of a button that agrees starts with this. The rest is the minute of the question.
YES = "!"
_FRESH_MINUTES = 10
_PAGE = "@"
_PAGE_SIZE = 8


@dataclass
class Context:
    tx: Transaction
    # Who is acting: None for the command line, and for what happens by itself.
    researcher: Researcher | None = None
    # The ways to the groups that it may write to.
    routes: tuple[Route, ...] = ()

    @property
    def everyone(self) -> dict[Address, Researcher]:
        return self.tx.engine.researchers

    def links(self, payload: str) -> list[str]:
        """One for each channel."""
        return [channel.link(payload) for channel in self.tx.engine.channels.values()]

    def link(self, payload: str) -> str:
        return "\n".join(self.links(payload))

    def all_readers(self, study: str, again: str = "", *, identifies: bool = False) -> Holding:
        """For a message that may hold the data of anyone who has joined the study so far."""
        return Holding(study, 1, self.tx.world.last_enrolment, again, identifies)

    def send(self, message: Message) -> None:
        if message.attachment and message.holds is None:
            raise ValueError("A file must say whose data it holds.")
        if message.chat.group:
            route = next((one for one in self.routes if one.chat == message.chat), Route(message.chat))
            fallback = route.fallback if route.fallback in self.everyone else None
            message = replace(message, thread=route.thread, fallback_chat=fallback)
        self.tx.send(message)

    def tell(self, chat: Address, text: str, heading: str = "", buttons: Keyboard = ()) -> None:
        for message in messages(chat, text, heading, buttons):
            self.send(message)

    def tell_everyone(self, text: str, heading: str = "") -> None:
        for address in self.everyone:
            self.tell(address, text, heading)

    async def put(
        self, state: StudyState, action: str = "", subject: str = "", reason: str = ""
    ) -> StudyState:
        """Store how a study stands, and log the action that led to it."""
        await studies.save(self.tx.db, state)
        self.tx.world.studies[state.name] = state
        if action:
            await self.log(action, state.name, subject, reason)
        return state

    async def order(self, job: Job) -> None:
        await tasks.add_job(self.tx.db, replace(job, routes=job.routes or self.routes))
        self.tx.engine.job_wanted.set()

    async def log(self, action: str, study: str = "", subject: str = "", reason: str = "") -> None:
        entry = AuditEntry(action, study, subject, reason)
        await researchers.log(self.tx.db, self.tx.world.wall, self.researcher, entry)

    async def save_researcher(self, researcher: Researcher) -> None:
        await researchers.save(self.tx.db, researcher)
        self.everyone[researcher.address] = researcher

    async def set_awaiting(self, address: Address, command: str) -> None:
        await self.save_researcher(replace(self.everyone[address], awaiting=command))


class AwaitingTap(Exception):
    """The command goes on when the researcher has tapped one of the buttons just sent."""


@dataclass
class Request(Context):
    """One researcher's command. A button is a command line too, so both take the same checked path."""

    researcher: Researcher
    _: KW_ONLY
    chat: Address
    command: str = ""
    words: list[str] = field(default_factory=list)
    # The message whose button was tapped. A reply may take its place, so that it is not tapped twice.
    tapped: int | None = None
    # The words end with a reason that was typed in a message of its own.
    resumed: bool = False
    page: int = 0
    # The last word of the button, if it says yes.
    agreement: str = ""
    toast: str = ""
    # A command sets this before it replies, or refuses, with anything that a reader gave or is known by.
    holds: Holding | None = None

    def __post_init__(self) -> None:
        last = self.words[-1] if self.tapped and self.words else ""
        if last.startswith(YES):
            self.agreement = self.words.pop()
        elif last.startswith(_PAGE) and last[1:].isdecimal():
            self.page = int(self.words.pop()[1:])

    async def run(self, command: Callable[["Request"], Awaitable[None]]) -> None:
        try:
            await command(self)
        except Refusal as refused:
            # Not in place of the tapped message, where a double tap would wipe out what the first one did.
            self.tapped = None
            self.reply(str(refused))
        except AwaitingTap:
            pass

    def reply(self, text: str, heading: str = "", buttons: Keyboard = ()) -> None:
        for message in messages(self.chat, text, heading, buttons):
            self.send(replace(message, edits=self.tapped, holds=self.holds))
            self.tapped = None

    def ask(self, question: str, options: Sequence[Button], *words: object, heading: str = "") -> AwaitingTap:
        """Offer a page of options; `words` is the command line that led here."""
        start = self.page * _PAGE_SIZE
        shown = list(options[start : start + _PAGE_SIZE])
        if len(options) > _PAGE_SIZE:
            onward = self.page + 1 if start + _PAGE_SIZE < len(options) else 0
            shown.append(button(say("more"), self.command, *words, f"{_PAGE}{onward}"))
        self.reply(question, heading, one_a_row(*shown))
        return AwaitingTap()

    async def confirm(
        self, deed: AuditEntry, question: str, *words: object, also: Sequence[Button] = ()
    ) -> None:
        """`deed` is what the command will log, and `words` what it needs to go on."""
        # An older question may have been forgotten, and is asked again.
        if self.agreement not in map(self._yes_word, range(_FRESH_MINUTES + 1)):
            question = paragraphs(say("asked_again") if self.agreement else "", question)
            yes = self.yes_button(say(f"{deed.action}_yes"), *words)
            raise await self.ask_or_cancel(deed, question, *also, yes)

    def yes_button(self, label: str, *words: object) -> Button:
        return button(label, self.command, *words, self._yes_word())

    def _yes_word(self, minutes_ago: int = 0) -> str:
        return f"{YES}{int(self.tx.now // 60) - minutes_ago:x}"

    async def ask_or_cancel(self, deed: AuditEntry, question: str, *options: Button) -> AwaitingTap:
        """Cancel names the deed and the log's length, to tell later if the deed was done meanwhile."""
        cancel = button(say("cancel"), "cancel", await researchers.last_action(self.tx.db), _checksum(deed))
        self.reply(question, buttons=one_a_row(*options, cancel))
        return AwaitingTap()

    def study(
        self,
        *phases: Phase,
        takes_more: Callable[[str], bool] = lambda _: False,
        fits: Callable[[StudyState], bool] = lambda _: True,
        acts_at_once: bool = False,
    ) -> StudyState:
        """The study named by the first word, which is used up; else the only one that fits, or a choice.

        A command that acts at once never guesses among several studies: it may be meant for one that it
        does not fit, as when it is sent twice.
        """
        states, phases = self.tx.world.studies, phases or tuple(Phase)
        if not states:
            raise refusal("no_studies")
        if self.words and self.words[0].lower() in states:
            state = states[self.words.pop(0).lower()]
            if state.phase not in phases:
                raise refusal("wrong_phase", study=state.name, phase=phase_of(state), command=self.command)
            return state
        if self.words and not takes_more(self.words[0]):
            raise refusal("no_such_study", name=self.words[0][:64], names=", ".join(states))
        fitting = [state for state in reversed(states.values()) if state.phase in phases and fits(state)]
        if not fitting:
            raise refusal("none_fits", command=self.command)
        if len(states if acts_at_once else fitting) == 1:
            return fitting[0]
        rest = self.words if len(" ".join(self.words).encode()) <= 16 else []
        options = [button(heading_of(state), self.command, state.name, *rest) for state in fitting]
        raise self.ask(say("which_study"), options, *rest)

    def pick(self, count: int) -> int | None:
        """The place in a list that a button's next word names, which is used up."""
        if not (self.tapped and self.words and self.words[0][0] == "#" and self.words[0][1:].isdecimal()):
            return None
        if (place := int(self.words.pop(0)[1:])) >= count:
            raise refusal("outdated")
        return place


async def cancel(request: Request) -> None:
    if request.tapped and len(request.words) == 2:
        log_length, deed = request.words
        if deed in map(_checksum, await researchers.actions_after(request.tx.db, log_length)):
            raise refusal("cancel_too_late")
    elif request.chat.group or not request.researcher.awaiting:
        raise refusal("cancel_nothing")
    request.reply(say("cancelled"))


def _checksum(entry: AuditEntry) -> str:
    """A button holds only 64 bytes."""
    return f"{crc32(f'{entry.action} {entry.study} {entry.subject}'.encode()):x}"
