"""A study's own wording, from `study.toml`, `wording/<language>.toml` or a table."""

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from content.model.study import Wording
from content.problems import ProblemList
from content.reading.inputs import Inputs
from content.reading.settings import RawSettings, read_toml
from content.text.cleaning import clean
from content.text.languages import language_code
from content.text.names import normalise, normalise_heading
from content.text.phrases import quoted

# The location, the language, the message's key, and its text or a text for each plural category.
_Entry = tuple[str, str, str, Any]


def read_wording(inputs: Inputs, raw: RawSettings, problems: ProblemList) -> dict[str, dict[str, Wording]]:
    found = defaultdict[tuple[str, str], dict[str, str]](dict)
    for where, typed_language, typed_key, given in _entries(inputs, raw, problems):
        try:
            language, key = language_code(typed_language), normalise(typed_key)
        except ValueError as error:
            problems.error(where, str(error))
            continue
        raw.locations.setdefault(f"wording.{language}", re.sub(r", row \d+$", "", where))
        raw.locations.setdefault(f"wording.{language}.{key}", where)
        for plural, text in (given if isinstance(given, dict) else {"": given}).items():
            forms = found.get((language, key), {})
            if not isinstance(text, str):
                problems.error(where, f"the wording of {quoted(key)} is not text; put it in quotes")
            elif forms and (not plural or normalise(plural) in forms or "" in forms):
                problems.error(where, f"the {language} wording of {quoted(key)} is given twice; keep one")
            else:
                found[language, key][normalise(plural)] = clean(text)
    wording: dict[str, dict[str, Wording]] = {}
    for (language, key), forms in sorted(found.items()):
        wording.setdefault(language, {})[key] = forms.get("", dict(sorted(forms.items())))
    return wording


def _entries(inputs: Inputs, raw: RawSettings, problems: ProblemList) -> Iterator[_Entry]:
    languages = raw.values.get("wording", {})
    if isinstance(languages, dict) and all(isinstance(messages, dict) for messages in languages.values()):
        for language, messages in languages.items():
            for key, given in messages.items():
                name = f"wording.{normalise_heading(language)}.{normalise_heading(key)}"
                yield raw.where(name), language, key, given
    else:
        problems.error(
            raw.where("wording"), "wording needs a language; put it under a line like [wording.pl]"
        )
    for file in inputs.under("wording"):
        if file.suffix != ".toml":
            problems.warn(file.name, "is ignored; wording is read from wording/<language>.toml")
            continue
        with problems.catching():
            messages, locations = read_toml(file, problems)
            for key, given in messages.items():
                yield locations.get(normalise_heading(key), file.name), file.path.stem, key, given
    for where, row in inputs.tables["wording"].records() if "wording" in inputs.tables else ():
        if row["text"]:
            yield where, row["language"], row["message"], {row.get("plural", ""): row["text"]}
