"""When digests are due, in a researcher's own time zone."""

import re
from collections import Counter
from dataclasses import dataclass
from datetime import datetime, time, timedelta
from difflib import get_close_matches
from functools import cache
from zoneinfo import ZoneInfo, available_timezones

from bot.research.wording import say
from content.problems import Refusal

_DAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_FORM = re.compile(
    r"(?:daily|(?P<weekly>weekly)(?: (?:on )?(?P<day>mon|tue|wed|thu|fri|sat|sun)(?:s|r|rs|[a-z]*days?)?)?)"
    r"(?: (?:at )?(?P<hour>[01]?\d|2[0-3])(?:[:.](?P<minute>[0-5]\d))?(?: ?(?P<half>[ap])m)?)?"
    r"(?: (?P<zone>[a-z][\w/ :+-]*))?",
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
    if not match or (match["half"] and not 1 <= int(match["hour"]) <= 12):
        raise Refusal(f"{say('digest_form', words=words[:100])}\n\n{say('digest_how')}")
    hour = int(match["hour"] or 9)
    if match["half"]:
        hour = hour % 12 + 12 * (match["half"].lower() == "p")
    weekday = [day[:3] for day in _DAYS].index((match["day"] or "mon").lower()) if match["weekly"] else None
    return Schedule(weekday, time(hour, int(match["minute"] or 0)), _zone(match["zone"] or zone))


def _zone(typed: str) -> str:
    name = typed.lower().replace(" ", "_")
    if name not in _zones():
        near = get_close_matches(name, _zones(), n=1, cutoff=0.8) or ["warsaw"]
        raise Refusal(say("digest_zone", zone=typed[:100], example=_zones()[near[0]]))
    return _zones()[name]


@cache
def _zones() -> dict[str, str]:
    """By name, and by city where only one zone has it. Etc/GMT+2 is left out: it is two hours behind."""
    names = [name for name in available_timezones() if not name.startswith(("Etc/", "GMT+", "GMT-"))]
    cities = [name.rpartition("/")[2].lower() for name in names]
    uses = Counter(cities)
    by_city = {city: name for city, name in zip(cities, names, strict=True) if uses[city] == 1}
    return by_city | {name.lower(): name for name in names}
