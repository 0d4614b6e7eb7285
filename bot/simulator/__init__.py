"""A local stand-in for Telegram: the Bot API over HTTP on one side, people in Python on the other.

docs/simulator.md shows how to use it in a test.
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
