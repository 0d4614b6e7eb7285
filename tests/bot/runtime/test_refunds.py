"""Refunds that wait to be paid."""

from bot.conversation.events import Address
from bot.runtime.channel import Span
from bot.runtime.dispatch import PendingRefunds

EARLY, LATE = Address("telegram", "1"), Address("telegram", "2")


def spans(events):
    return [(event.chat, event.since, event.at) for event in events]


def test_downtimes_that_touch_are_paid_as_one_and_the_oldest_first():
    owed = PendingRefunds()
    owed.add([EARLY], Span(0, 1))
    owed.add([LATE, EARLY], Span(1, 2))
    owed.add([LATE, EARLY], Span(5, 6))
    assert list(owed) == [EARLY, LATE]
    assert spans(owed.take([EARLY])) == [(EARLY, 0, 2), (EARLY, 5, 6)]
    assert spans(owed.take([LATE, LATE, EARLY])) == [(LATE, 1, 2), (LATE, 5, 6)]
    assert not owed


def test_a_failed_transaction_pays_nothing():
    owed = PendingRefunds()
    owed.add([EARLY], Span(0, 1))
    assert PendingRefunds(owed).take([EARLY]) == owed.take([EARLY]) != []
