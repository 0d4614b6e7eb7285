"""A local stand-in for Telegram: the Bot API over HTTP on one side, people in Python on the other.

    async with Simulator() as telegram:            # or Simulator(flood=FloodLimits(), latency=0.1)
        start_the_bot(api_url=telegram.url, token=telegram.token)

        ann = telegram.person(language_code="pl")
        ann.open_link("pl-en")                     # or ann.send("/start")
        consent = await ann.next_card()
        tap = ann.tap(0)                           # by position or by label; on=consent for an old card
        await ann.until(lambda: tap.answered)      # tap.toast, tap.update.fetched
        await ann.next_card(after=consent)
        print(ann.chat.transcript)                 # also ann.chat.messages, .card and .last

        telegram.faults.once(Fault.TOO_MANY_REQUESTS, method="sendMessage", chat=ann.id, retry_after=2)
        telegram.faults.randomly({Fault.SERVER_ERROR: 0.02, Fault.DROP_AFTER: 0.01}, seed=1)
        await telegram.until(lambda: telegram.updates.drained)
        assert all(call.status != 400 for call in telegram.calls)

`Person` has all that people can do, and `telegram.updates` what can go wrong with updates.
"""

from bot.simulator.calls import Call
from bot.simulator.chats import Chat, File, Message, User
from bot.simulator.faults import Fault
from bot.simulator.flood import FloodLimits
from bot.simulator.keyboards import Button
from bot.simulator.people import Person
from bot.simulator.server import Simulator
from bot.simulator.world import Tap

__all__ = [
    "Button",
    "Call",
    "Chat",
    "Fault",
    "File",
    "FloodLimits",
    "Message",
    "Person",
    "Simulator",
    "Tap",
    "User",
]
