"""What can happen in a chat. `at` is steady time, stamped when the bot learnt of it."""

from dataclasses import dataclass, field
from typing import NamedTuple

from content.model.study import Cell


class Address(NamedTuple):
    """A chat. Only its channel knows what the id means. No two channels may use the same id."""

    channel: str
    id: str
    group: bool = False


# For a message that is written before it is known who will get it.
UNADDRESSED = Address("", "")


@dataclass(frozen=True, slots=True)
class Event:
    chat: Address
    at: float


@dataclass(frozen=True, slots=True)
class Account:
    """All that is ever read of a user. The address is their private chat."""

    address: Address
    language: str = ""
    simulated: bool = False
    # A browser, which the next person may use too.
    shared: bool = False


@dataclass(frozen=True, slots=True)
class Upload:
    file_id: str
    name: str
    size: int


@dataclass(frozen=True, slots=True)
class Action(Event):
    """Something a person did."""

    account: Account
    # The forum topic that it was done in. None in General, and where there are no topics.
    thread: int | None = field(default=None, kw_only=True)
    # Sent in the name of a group or channel, so `account` is a stand-in that many people share.
    anonymous: bool = field(default=False, kw_only=True)
    # For how long it may have waited while the channel could not hear. Usually 0.
    unheard: float = field(default=0, kw_only=True)

    @property
    def earliest(self) -> float:
        """They acted between this time and `at`."""
        return self.at - self.unheard

    def could_have_read(self, shown: float | None, least: float) -> bool:
        """Whether a card had been on screen for `least` seconds. A `least` of 0 accepts every action.

        `shown` is None until the card is known to have arrived.
        """
        return not least or (shown is not None and self.earliest - shown >= least)

    @property
    def private(self) -> bool:
        return self.chat == self.account.address


class Link(NamedTuple):
    """What a study's link says of the person who follows it."""

    study: str = ""
    outside_id: str = ""
    prolific: bool = False
    # Prolific's id of their submission.
    session_id: str = ""


@dataclass(frozen=True, slots=True)
class Command(Action):
    name: str
    argument: str = ""
    # A web link, which says more than the argument of /start can.
    link: Link | None = field(default=None, kw_only=True)


@dataclass(frozen=True, slots=True)
class Typed(Action):
    """Any other message; a sticker or voice note has no text."""

    text: str = ""
    upload: Upload | None = None
    # Its own number in the chat, and that of the message which it answers, where the channel knows them.
    message_id: int | None = field(default=None, kw_only=True)
    replies_to: int | None = field(default=None, kw_only=True)
    # The token of the card that it was typed for, which only a page knows.
    card: str = field(default="", kw_only=True)


@dataclass(frozen=True, slots=True)
class Tapped(Action):
    query: str
    data: str
    message_id: int | None


@dataclass(frozen=True, slots=True)
class Blocked(Event):
    pass


@dataclass(frozen=True, slots=True)
class Moved(Event):
    """A group has a new address."""

    to: Address


@dataclass(frozen=True, slots=True)
class Delivered(Event):
    """The sender is done with a message. `message_id` is None where the channel refused it."""

    outbox_id: int
    card: str
    message_id: int | None


@dataclass(frozen=True, slots=True)
class Observed(Event):
    """What a web page saw of how it was read."""

    # For how many seconds it was out of sight.
    hidden: float = 0
    translated: bool = False


@dataclass(frozen=True, slots=True)
class Due(Event):
    """The channel has heard all that was done before this chat's timer."""


@dataclass(frozen=True, slots=True)
class Downtime(Event):
    """The chat's channel could not serve it from `since` until `at`."""

    since: float
    outage: bool = False


@dataclass(frozen=True, slots=True)
class Recovered(Event):
    """The channel can hear again, after long enough for readers to have noticed."""


@dataclass(frozen=True, slots=True)
class EndNow(Event):
    """The researcher ends this study for everyone who is still reading, as at the end of a class."""

    study: str


@dataclass(frozen=True, slots=True)
class Preview(Event):
    study: str
    cell: Cell
