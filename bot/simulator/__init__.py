"""A local stand-in for Telegram: the Bot API over HTTP on one side, people in Python on the other.

docs/simulator.md shows how to use it in a test.
"""

from bot.simulator.calls import Fault, FloodLimits
from bot.simulator.chats import Chat, Tap
from bot.simulator.people import Person
from bot.simulator.server import Simulator

__all__ = ["Chat", "Fault", "FloodLimits", "Person", "Simulator", "Tap"]
