"""Reads the settings from `study.toml` or a sheet, and explains what is wrong with any of them."""

import re
import tomllib
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from content.model.settings import Completion, Intake, Settings
from content.problems import ProblemList, Unreadable
from content.reading.inputs import Inputs
from content.tables.encodings import decode
from content.tables.files import InputFile
from content.text.cleaning import LIST_SEPARATOR, clean
from content.text.languages import language_code
from content.text.names import normalise, normalise_heading
from content.text.phrases import nearest, quoted, suggestion

# Stands in for a language that is missing or unknown, so that the tables can still be checked.
UNKNOWN_LANGUAGE = "und"

_LISTS = ("ratings", "extra_answers", "order")
_LOWER_CASE = ("name", "goal", "claim", "min_proficiency", "ratings", "extra_answers")
_FREE_TEXT = [name for name, spec in Settings.model_fields.items() if spec.annotation is str]
_NAMES = [*Settings.model_fields, *(f"completion.{ending}" for ending in Completion.model_fields)]
_REMEDIES = {
    "name": "use up to 32 of a-z, 0-9 and -, as it goes into the invitation link",
    "id": "use up to 32 of a-z, 0-9 and _, starting with a letter",
    "closes_at": "give the date, the time and the offset from UTC, as in 2027-06-01T18:00:00+02:00",
    "margin": "give it in points out of 100, from 1 to 50, as in 5",
    "completion": "name the ending, as in completion.finished",
    "intake": "write each question as an [[intake]] block, or as a row of the intake table",
}


@dataclass
class RawSettings:
    """Settings as typed, and where each is."""

    location: str
    values: dict[str, Any] = field(default_factory=dict)
    locations: dict[str, str] = field(default_factory=dict)

    def where(self, setting: str) -> str:
        return self.locations.get(setting) or self.locations.get(setting.split(".")[0], self.location)

    def put(self, name: str, value: Any, where: str, problems: ProblemList) -> None:
        group, _, inner = name.partition(".")
        if name in self.locations or (inner and not isinstance(self.values.get(group, {}), dict)):
            problems.error(where, f"{name} is set twice; keep one")
            return
        self.locations[name] = where
        if group == "completion" and inner:
            self.values.setdefault(group, {})[inner] = value
        else:
            self.values[name] = value


def read_raw_settings(inputs: Inputs, problems: ProblemList) -> RawSettings | None:
    """None if the study has no settings that can be read."""
    raw = None
    if inputs.toml:
        with problems.catching():
            values, locations = read_toml(inputs.toml, problems)
            raw = RawSettings(inputs.toml.name)
            for name, value in ((normalise_heading(name), value) for name, value in values.items()):
                raw.put(name, value, locations.get(name, raw.location), problems)
            raw.locations |= {name: where for name, where in locations.items() if "." in name}
    elif table := inputs.tables.get("study"):
        raw = RawSettings(table.name)
        for where, row in table.records():
            if row["value"] and not row["setting"].startswith("#"):
                raw.put(normalise_heading(row["setting"]), row["value"], where, problems)
    if raw and (table := inputs.tables.get("intake")) and table.rows:
        questions: list[dict[str, Any]] = []
        for where, row in table.records():
            raw.locations[f"intake.{len(questions)}"] = where
            options = [option for option in map(clean, re.split(r"[|\n]", row.get("options", ""))) if option]
            questions.append({name: cell for name, cell in row.items() if cell} | {"options": options})
        raw.put("intake", questions, table.name, problems)
    return raw


def read_toml(file: InputFile, problems: ProblemList) -> tuple[dict[str, Any], dict[str, str]]:
    """The values, and the location of each by its normalised, dotted name."""
    decoded = decode(file.read(), file.name)
    if decoded.guess:
        problems.warn(file.name, decoded.guess)
    text = decoded.text.replace("\r\n", "\n").replace("\r", "\n")
    try:
        return tomllib.loads(text), _locations(text, file.name)
    except (ValueError, RecursionError) as error:
        line = re.search(r" \(at line (\d+).*", str(error))
        odd = line and re.search(r"[^\S \t]", text.split("\n")[int(line[1]) - 1])
        remedy = (
            f"the line holds a special space (U+{ord(odd[0]):04X}), so type its spaces again"
            if odd
            else 'set each thing once, with text in straight quotes, as in title = "Reading study"'
        )
        raise Unreadable(
            f"{file.name}, line {line[1]}" if line else file.name,
            f"is not valid TOML ({str(error).removesuffix(line[0] if line else '')}); {remedy}",
        ) from None


def _locations(text: str, name: str) -> dict[str, str]:
    """tomllib keeps no line numbers. The blocks of a list are named as in `intake.0`."""
    locations: dict[str, str] = {}
    table: list[str] = []
    blocks: Counter[str] = Counter()
    for number, line in enumerate(text.split("\n"), 1):
        if not (found := re.match(r"""\s*+(\[*+)([\w\s."'-]++)[=\]]""", line)):
            continue
        path = [normalise_heading(part.strip(" \t\"'")) for part in found[2].split(".")]
        if found[1] == "[[":
            blocks[path[0]] += 1
            path.append(str(blocks[path[0]] - 1))
        if found[1]:
            table = path
        else:
            path = [*table, *path]
        for length in range(1, len(path) + 1):
            locations.setdefault(".".join(path[:length]), f"{name}, line {number}")
    return locations


def valid_settings(raw: RawSettings | None, problems: ProblemList) -> Settings:
    """Reports each wrong setting and uses its default, so that the rest can still be checked."""
    stand_ins = {"name": "study", "language": UNKNOWN_LANGUAGE}
    if raw is None:
        return Settings.model_validate(stand_ins)
    values = {name: _interpret(name, value) for name, value in raw.values.items() if name != "wording"}
    for name in ("language", "source_language"):
        if isinstance(values.get(name), str) and (values[name] or name == "language"):
            try:
                values[name] = language_code(values[name])
            except ValueError as error:
                problems.error(raw.where(name), f"{name} {error}")
                values[name] = UNKNOWN_LANGUAGE
    try:
        return Settings.model_validate(values)
    except ValidationError as invalid:
        for detail in invalid.errors():
            problems.error(raw.where(".".join(map(str, detail["loc"][:2]))), _explain(detail))
            values.pop(str(detail["loc"][0]), None)
    return Settings.model_validate(stand_ins | values)


def with_decimal_point(typed: str) -> str:
    """A decimal comma becomes a point. With three digits after it, it may mark thousands, and stays."""
    return re.sub(r"^(\d+),(\d{1,2})$", r"\1.\2", normalise(typed))


def _interpret(name: str, value: Any) -> Any:
    value = _as_text(_list_items(value) if name in _LISTS and isinstance(value, str) else value)
    if name in _LISTS and isinstance(value, list):
        return list(dict.fromkeys(normalise(str(one)) if name in _LOWER_CASE else str(one) for one in value))
    if not isinstance(value, str):
        return value
    if name == "closes_at":
        # pydantic would take a bare number as seconds since 1970.
        return value if re.match(r"\d{4}-", value) else f"{value} "
    if name in _LOWER_CASE:
        return normalise(value)
    value = value.removesuffix("%") if name == "margin" else value
    return value if name in _FREE_TEXT else with_decimal_point(value)


def _as_text(value: Any) -> Any:
    """As text, `true` cannot pass for the number 1. An intake's id is spelt like a heading."""
    if isinstance(value, list):
        return [_as_text(item) for item in value]
    if isinstance(value, dict):
        fields = {normalise_heading(name): _as_text(item) for name, item in value.items()}
        return fields | ({"id": normalise_heading(str(fields["id"]))} if "id" in fields else {})
    return str(value).lower() if isinstance(value, bool) else clean(str(value))


def _list_items(typed: str) -> Any:
    if typed.startswith("["):
        with suppress(ValueError, RecursionError):
            return tomllib.loads(f"items = {typed}")["items"]
    items = (item.strip(" \"'“”") for item in LIST_SEPARATOR.split(typed.strip("[]")))
    return [] if typed.lower() == "none" else [item for item in items if item]


def _explain(detail: ErrorDetails) -> str:
    path = [part for part in detail["loc"] if isinstance(part, str)]
    name, value = ".".join(path), detail["input"]
    if detail["type"] == "missing":
        example = {"name": ", as in my-study", "language": ", as in en"}.get(name, "")
        return f"{name} is missing; add it{example}"
    if detail["type"] == "extra_forbidden":
        return f"there is no setting {quoted(name)}; {_unknown_setting_remedy(path)}"
    if detail["type"] in ("enum", "literal_error"):
        remedy = suggestion(str(value), re.findall(r"'(.+?)'", detail["ctx"]["expected"]))
    else:
        remedy = re.sub(r"^\w+ should", "it should", re.split(", unable| after validation", detail["msg"])[0])
        remedy = remedy.replace("a valid boolean", "true or false").replace("a valid tuple", "a list")
    return f"{name} cannot be {quoted(value)}; {_REMEDIES.get(path[-1], remedy)}"


def _unknown_setting_remedy(path: list[str]) -> str:
    if len(path) == 1:
        close = nearest(path[0], _NAMES)
        return f'did you mean "{close}"?' if close else "remove it, or see docs/study-format.md"
    if path[-1] in Settings.model_fields:
        return f"move {path[-1]} above the first line in square brackets"
    return suggestion(path[-1], list((Intake if path[0] == "intake" else Completion).model_fields))
