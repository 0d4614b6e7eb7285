"""When digests are due, in a time zone as the researcher names it."""

import re
import unicodedata
from collections import defaultdict
from dataclasses import dataclass, replace
from datetime import UTC, datetime, time, timedelta, tzinfo
from functools import cache
from zoneinfo import ZoneInfo, available_timezones

from babel import Locale
from babel.core import get_global

from bot.research.wording import refusal

DAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
# It may stand anywhere, but a number after a sign is part of a time zone.
_TIME = re.compile(
    r"(?<![^ ])(?<![+-] )(?:at )?(?P<hour>[01]?[0-9]|2[0-3])(?:[:.h]?(?P<minute>[0-5][0-9]))?"
    r"(?: ?(?P<half>[ap])m)? ",
    re.IGNORECASE,
)
# The rest of a schedule. Each part may be missing, and ends with a space.
_FORM = re.compile(
    r"(?:(?P<daily>daily|every day) |(?P<weekly>weekly|every week) |every )?"
    r"(?:(?:on )?(?P<day>(?a:mon|tue|wed|thu|fri|sat|sun))(?:s|r|rs|[a-z]*days?)? )?"
    r"(?:(?:in )?(?P<zone>[+-][0-9:]+|[^\W\d](?:\D*|[^ ]*|[a-z]* ?[+-] ?[0-9:]+)) )?",
    re.IGNORECASE,
)
_LONGEST = 100
_OFFSET = re.compile(r"(?:utc|gmt)? ?([+-]) ?(0?\d|1[0-4])(?::?(00|30|45))?", re.IGNORECASE | re.ASCII)


@dataclass(frozen=True)
class Schedule:
    weekday: int | None = None
    at: time = time(9)
    zone: str = "UTC"

    def __str__(self) -> str:
        """As a researcher would type it, which is also how it is stored."""
        days = "daily" if self.weekday is None else f"weekly {DAYS[self.weekday].title()}"
        return f"{days} at {self.at:%H:%M} {self.zone}"

    def next_after(self, wall: float) -> float:
        """An hour that the clocks skip comes an hour late; one that they repeat comes once."""
        zone = _clock_of(self.zone)
        today = datetime.fromtimestamp(wall, zone).date()
        days = (today + timedelta(days) for days in range(-1, 9))
        times = (
            datetime.combine(day, self.at, zone) for day in days if self.weekday in (None, day.weekday())
        )
        return next(due.timestamp() for due in times if due.timestamp() > wall)

    def date_of(self, wall: float) -> str:
        return f"{datetime.fromtimestamp(wall, _clock_of(self.zone)):%Y-%m-%d at %H:%M}"


def parse(words: str, current: Schedule | None = None) -> Schedule:
    """What the words do not name stays as in `current`."""
    plain = " ".join(words.replace(",", " ").replace("\N{MINUS SIGN}", "-").split())
    clock = _TIME.search(plain + " ")
    match = _FORM.fullmatch(_TIME.sub("", plain + " ", count=1)) if len(plain) <= _LONGEST else None
    bad_hour = clock and clock["half"] and not 1 <= int(clock["hour"]) <= 12
    if not match or (match["daily"] and match["day"]) or bad_hour:
        raise refusal("digest_form", words=words[:_LONGEST])
    chosen = current or Schedule()
    if match["daily"]:
        chosen = replace(chosen, weekday=None)
    elif match["weekly"] or match["day"]:
        weekday = [day[:3] for day in DAYS].index((match["day"] or "mon").lower())
        chosen = replace(chosen, weekday=weekday)
    if clock:
        hour = int(clock["hour"])
        if clock["half"]:
            hour = hour % 12 + (12 if clock["half"].lower() == "p" else 0)
        chosen = replace(chosen, at=time(hour, int(clock["minute"] or 0)))
    if not match["zone"]:
        return chosen
    if zone := find_zone(match["zone"]):
        return replace(chosen, zone=zone)
    raise refusal("digest_zone", zone=match["zone"])


def find_zone(typed: str) -> str | None:
    """The zone that an offset, a zone's name, its city or its country means, if there is no doubt."""
    if match := _OFFSET.fullmatch(typed):
        sign, hours, minutes = match.groups("00")
        return f"UTC{sign}{int(hours):02}:{minutes}"
    names = _places().get(_folded(typed), [])
    return names[0] if len({_winter_and_summer(name) for name in names}) == 1 else None


def _clock_of(zone: str) -> tzinfo | None:
    return datetime.strptime(zone, "UTC%z").tzinfo if _OFFSET.fullmatch(zone) else ZoneInfo(zone)


def _winter_and_summer(zone: str) -> tuple[timedelta | None, ...]:
    year = datetime.now(UTC).year
    return tuple(datetime(year, month, 15, tzinfo=ZoneInfo(zone)).utcoffset() for month in (1, 7))


def _folded(name: str) -> str:
    """Without case, accents or spaces."""
    letters = unicodedata.normalize("NFKD", name.casefold())
    return "".join(letter for letter in letters if letter.isalnum() or letter in "+-")


@cache
def _places() -> dict[str, list[str]]:
    """Etc/GMT+2 is left out: it is two hours behind."""
    names = sorted(name for name in available_timezones() if not name.startswith(("Etc/", "GMT+", "GMT-")))
    countries, country_of = Locale("en").territories, get_global("zone_territories")
    places = defaultdict(list)
    for name in names:
        places[_folded(name.rpartition("/")[2])].append(name)
        if name in country_of and country_of[name] in countries:
            places[_folded(countries[country_of[name]])].append(name)
    return places | {_folded(name): [name] for name in names}
