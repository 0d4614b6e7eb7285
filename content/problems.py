"""What is wrong with a user's input: where, what, and what to do."""

from dataclasses import dataclass
from enum import StrEnum


class Level(StrEnum):
    ERROR = "error"
    WARNING = "warning"


@dataclass(frozen=True)
class Problem:
    level: Level
    where: str
    message: str

    def __str__(self) -> str:
        return f"{self.where}: {self.message}"


class Refusal(Exception):
    """Something a user asked for cannot be done. The message is for them, so it needs no traceback."""
