"""When digests are due, in a researcher's own time zone."""

import re
from dataclasses import dataclass
from datetime import datetime, time, timedelta
from difflib import get_close_matches
from functools import cache
from zoneinfo import ZoneInfo, available_timezones

from bot.research.wording import say
from content.problems import Refusal

_DAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_FORM = re.compile(
    r"(?:daily|(?P<weekly>weekly)(?: (?P<day>mon|tue|wed|thu|fri|sat|sun)[a-z]*)?)"
    r"(?: (?:at )?(?P<hour>[01]?\d|2[0-3])(?:[:.](?P<minute>[0-5]\d))?)?(?: (?P<zone>[a-z][\w/+-]*))?",
    re.IGNORECASE | re.ASCII,
)


@dataclass(frozen=True)
class Schedule:
    weekday: int | None = None
    at: time = time(9)
    zone: str = "UTC"

    def __str__(self) -> str:
        """As a researcher would type it, which is also how it is stored."""
        days = "daily" if self.weekday is None else f"weekly {_DAYS[self.weekday].title()}"
        return f"{days} at {self.at:%H:%M} {self.zone}"

    def next_after(self, wall: float) -> float:
        """An hour that the clocks skip comes an hour late; one that they repeat comes once."""
        zone = ZoneInfo(self.zone)
        today = datetime.fromtimestamp(wall, zone).date()
        days = (today + timedelta(days) for days in range(-1, 9))
        times = (
            datetime.combine(day, self.at, zone) for day in days if self.weekday in (None, day.weekday())
        )
        return next(due.timestamp() for due in times if due.timestamp() > wall)

    def date_of(self, wall: float) -> str:
        return f"{datetime.fromtimestamp(wall, ZoneInfo(self.zone)):%Y-%m-%d at %H:%M}"


def parse(words: str, zone: str = "UTC") -> Schedule:
    """`zone` holds where the words name none."""
    match = _FORM.fullmatch(words)
    if not match:
        raise Refusal(f"{say('digest_form', words=words[:100])}\n\n{say('digest_how')}")
    if named := match["zone"]:
        if named.lower() not in _zones():
            near = get_close_matches(named.lower(), _zones(), n=1, cutoff=0.5) or ["europe/warsaw"]
            raise Refusal(say("digest_zone", zone=named[:100], example=_zones()[near[0]]))
        zone = _zones()[named.lower()]
    weekday = [day[:3] for day in _DAYS].index((match["day"] or "mon").lower()) if match["weekly"] else None
    return Schedule(weekday, time(int(match["hour"] or 9), int(match["minute"] or 0)), zone)


@cache
def _zones() -> dict[str, str]:
    return {name.lower(): name for name in available_timezones()}
