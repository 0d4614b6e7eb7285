"""Language codes as people type them, to one spelling: `en`, `pt-BR`, `zh-Hant`."""

from functools import lru_cache

import regex
from babel import Locale
from babel.core import get_global, parse_locale

from content.text.names import normalise
from content.text.phrases import nearest, quoted

_ENGLISH = Locale("en")
_LETTERS = regex.compile(r"\p{L}+")
_MIXED_SCRIPTS = {
    "Jpan": ("Hani", "Hira", "Kana"),
    "Kore": ("Hang", "Hani"),
    "Hans": ("Hani",),
    "Hant": ("Hani",),
}


@lru_cache(maxsize=1024)
def language_code(typed: str) -> str:
    """Also takes `EN`, `eng_Latn` and `English`. Raises ValueError, with the remedy, for anything unknown."""
    try:
        language, territory, script, *variant = parse_locale(normalise(typed).replace("-", "_"))
    except ValueError:
        return _by_name(typed)
    if language not in _ENGLISH.languages or language in ("cmn", "arb"):
        language = get_global("language_aliases").get(language, language).split("_")[0]
    known = language in _ENGLISH.languages or language in get_global("likely_subtags")
    if (
        not known
        or language == "und"
        or any(variant)
        or (territory and territory not in _ENGLISH.territories)
        or (script and script not in _ENGLISH.scripts)
    ):
        return _by_name(typed)
    usual = script == usual_script(language) or (language, script) == ("ko", "Hang")
    return "-".join(filter(None, (language, "" if usual else script, territory)))


def code_if_known(stated: str) -> str:
    """Empty for anything else. Files state codes such as `any` and `x-default` too."""
    try:
        return language_code(stated)
    except ValueError:
        return ""


@lru_cache(maxsize=1024)
def usual_script(code: str) -> str:
    """The script that the code names or implies, such as `Latn`; empty if unknown."""
    language, _, script, *_ = parse_locale(code, sep="-")
    likely = get_global("likely_subtags").get(language, language)
    return str(script or parse_locale(likely)[2] or "")


def is_language(typed: str, wanted: str) -> bool:
    """Whether two codes agree in their language and script, and in their region if both have one."""
    try:
        one, other = (parse_locale(language_code(code), sep="-") for code in (typed, wanted))
    except ValueError:
        return typed == wanted
    regions = {one[1], other[1]} - {None}
    scripts = {usual_script(language_code(code)) for code in (typed, wanted)}
    return one[0] == other[0] and len(regions) < 2 and len(scripts) < 2


def language_name(code: str) -> str:
    language, _, rest = code.partition("-")
    name = str(_ENGLISH.languages.get(language, language))
    return f"{name} ({rest})" if rest else name


def _by_name(typed: str) -> str:
    codes = {
        name.casefold(): code.replace("_", "-") for code, name in _ENGLISH.languages.items() if code != "und"
    }
    if code := codes.get(normalise(typed)):
        return str(code)
    # A country's code is the usual slip: jp for ja, cz for cs.
    of_country = get_global("likely_subtags").get(f"und_{normalise(typed).upper()}", "").split("_")[0]
    close = of_country or codes.get(nearest(typed, codes, cutoff=0.8) or "")
    remedy = (
        f'did you mean "{close}" ({language_name(close)})?' if close else "use a code such as en, pl or pt-BR"
    )
    raise ValueError(f"{quoted(typed)} is not a known language; {remedy}")


def in_another_script(text: str, language: str) -> bool:
    pattern = _foreign_letters(language)
    foreign = sum(map(len, pattern.findall(text))) if pattern else 0
    return foreign > 0 and foreign > 0.6 * sum(map(len, _LETTERS.findall(text)))


@lru_cache(maxsize=256)
def _foreign_letters(language: str) -> regex.Pattern[str] | None:
    script = usual_script(language) if language != "und" else ""
    own = "".join(rf"\p{{Script={name}}}" for name in _MIXED_SCRIPTS.get(script, (script,)))
    try:
        return regex.compile(rf"[^\P{{L}}{own}]+") if script else None
    except regex.error:  # ISO 15924 has scripts that Unicode lacks.
        return None
