"""What participants read: the shipped catalogues, with a study's own wording laid over them."""

import re
import tomllib
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from difflib import get_close_matches
from functools import cache, lru_cache
from importlib.resources import files

from babel import Locale, UnknownLocaleError
from babel.core import parse_locale
from babel.units import format_unit

from content.direction import in_direction
from content.problems import Level
from content.study import Study, Wording

BASE_LANGUAGE = "en"
PLURAL_CATEGORIES = ("zero", "one", "two", "few", "many", "other")
_PLACEHOLDER = re.compile(r"\{(\w+)\}")

# In UTF-16 units. Telegram refuses toasts over 200, and a card must still have room for its text.
_LONGEST_LINE = 200
_LONGEST_PROSE = 2500
_PROSE = {
    *("consent", "instructions", "no_text", "between", "help", "stopped", "forgotten"),
    *("finished", "screened_out", "already_read", "full", "closed", "declined"),
}


@cache
def shipped() -> dict[str, dict[str, Wording]]:
    folder = sorted((files("content") / "messages").iterdir(), key=lambda file: file.name)
    tables = (file for file in folder if file.name.endswith(".toml"))
    return {file.name.removesuffix(".toml"): tomllib.loads(file.read_text("utf-8")) for file in tables}


@cache
def locale(language: str) -> Locale:
    """The nearest locale that has plural rules and units. A study may be in a language that has none."""
    for code in (language, _parent(language)):
        with suppress(ValueError, UnknownLocaleError):
            return Locale.parse(code.replace("-", "_"))
    return Locale(BASE_LANGUAGE)


def placeholders(wording: Wording) -> set[str]:
    return {name for form in _forms(wording) for name in _PLACEHOLDER.findall(form)}


def _forms(wording: Wording) -> list[str]:
    return [wording] if isinstance(wording, str) else list(wording.values())


@dataclass(frozen=True)
class Catalogue:
    language: str
    messages: Mapping[str, Wording]

    def __call__(self, key: str, **values: object) -> str:
        wording = self.messages[key]
        if not isinstance(wording, str):
            count = values.get("count")
            category = locale(self.language).plural_form(count) if isinstance(count, int) else "other"
            wording = wording.get(category, wording["other"])
        if values:
            wording = _PLACEHOLDER.sub(lambda match: str(values.get(match[1], match[0])), wording)
        return in_direction(wording, self.language)

    def name_of(self, language: str) -> str:
        code, territory, script, *_ = parse_locale(language, sep="-")
        own = locale(self.language)
        name = own.languages.get(code) or locale(BASE_LANGUAGE).languages.get(code, code)
        details = [own.scripts.get(script, script), own.territories.get(territory, territory)]
        return f"{name} ({', '.join(filter(None, details))})" if any(details) else str(name)

    def duration(self, seconds: float) -> str:
        minutes, rest = divmod(max(1, round(seconds)), 60)
        whole, part = _amount(minutes, "minute", self.language), _amount(rest, "second", self.language)
        if minutes and rest:
            return self("minutes_and_seconds", minutes=whole, seconds=part)
        return whole if minutes else part

    def span(self, shortest: float, longest: float) -> str:
        low, high = self.duration(shortest), self.duration(longest)
        if low == high:
            return low
        # Arabic has a word for "two minutes", which no number can precede.
        one_unit = shortest % 60 == longest % 60 == 0 and high[0].isdigit()
        return f"{shortest // 60:.0f}–{high}" if one_unit else f"{low} – {high}"


class Catalogues:
    """Every language that one study can speak; without a study, the shipped ones."""

    def __init__(self, study: Study | None = None) -> None:
        own = {code.lower(): messages for code, messages in study.wording.items()} if study else {}
        consent = {"consent": study.settings.consent} if study and study.settings.consent else {}
        self._catalogues = {
            code: Catalogue(
                code,
                {
                    **shipped()[BASE_LANGUAGE],
                    **own.get(BASE_LANGUAGE, {}),
                    **shipped().get(_parent(code), {}),
                    **consent,
                    **own.get(_parent(code), {}),
                    **own.get(code, {}),
                },
            )
            for code in (*shipped(), *own)
        }
        self._defaults = (study.settings.language if study else BASE_LANGUAGE, BASE_LANGUAGE)

    @property
    def languages(self) -> tuple[str, ...]:
        return tuple(self._catalogues)

    def pick(self, *wishes: str) -> Catalogue:
        """The first wish that has a catalogue, else the study's language, else English."""
        codes = (code for wish in (*wishes, *self._defaults) for code in (wish.lower(), _parent(wish)))
        return next(self._catalogues[code] for code in codes if code in self._catalogues)


@lru_cache(maxsize=1024)
def _amount(number: int, unit: str, language: str) -> str:
    return format_unit(number, f"duration-{unit}", locale=locale(language))


@lru_cache(maxsize=1024)
def _parent(language: str) -> str:
    return re.split("[-_]", language.lower())[0]


def wording_faults(language: str, messages: Mapping[str, Wording]) -> list[tuple[Level, str]]:
    """What is wrong with a study's own wording in one language, whose code is already checked."""
    faults = [
        (Level.ERROR, fault) for key, wording in messages.items() if (fault := _message_fault(key, wording))
    ]
    missing = [key for key in shipped()[BASE_LANGUAGE] if key not in messages]
    if missing and _parent(language) not in shipped():
        names = ", ".join(missing[:5]) + (", ..." if len(missing) > 5 else "")
        faults.append((Level.WARNING, f"{len(missing)} messages will be in English; add {names}"))
    return faults


def _message_fault(key: str, wording: Wording) -> str | None:
    base = shipped()[BASE_LANGUAGE]
    if key not in base:
        near = get_close_matches(key, base, n=1)
        return f'there is no message "{key}"; ' + (f'did you mean "{near[0]}"?' if near else "remove it")
    if not isinstance(wording, str) and ("other" not in wording or set(wording) - set(PLURAL_CATEGORIES)):
        return f'"{key}" needs the plural form "other", and may have {", ".join(PLURAL_CATEGORIES[:-1])}'
    allowed = placeholders(base[key])
    if unknown := placeholders(wording) - allowed:
        known = ", ".join(f"{{{name}}}" for name in sorted(allowed)) or "no placeholder"
        return f'"{key}" cannot fill in {{{min(unknown)}}}; it takes {known}'
    if lost := (allowed & {"code", "question"}) - placeholders(wording):
        return f'"{key}" must contain {{{min(lost)}}}'
    longest = _LONGEST_PROSE if key in _PROSE else _LONGEST_LINE
    if any(not form.strip() or len(form.encode("utf-16-le")) > 2 * longest for form in _forms(wording)):
        return f'"{key}" must have 1 to {longest} characters'
    return None
