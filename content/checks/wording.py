"""What is wrong with a study's own wording."""

from collections.abc import Mapping

from content.model.study import Wording
from content.reading.assembly import ParsedStudy
from content.reading.settings import UNKNOWN_LANGUAGE
from content.text.chunking import utf16_units
from content.text.languages import language_name
from content.text.phrases import first_few, nearest
from content.wording.catalogue import (
    BASE_LANGUAGE,
    PLURAL_CATEGORIES,
    Catalogues,
    forms_of,
    placeholders,
    shipped,
)

# In UTF-16 units. Telegram refuses toasts over 200, and a card must still have room for its text.
_LONGEST_LINE = 200
_LONGEST_PROSE = 2500
_PROSE = {
    *("consent", "instructions", "instructions_gaps", "no_text", "no_text_gaps"),
    *("between", "help", "stopped", "forgotten"),
    *("finished", "screened_out", "already_read", "full", "closed", "declined", "incomplete", "withdrawn"),
    *("web_consent", "web_consent_recorded", "web_forgotten", "page_cookies"),
}


def check_wording(parsed: ParsedStudy) -> None:
    for language, messages in parsed.study.wording.items():
        for key, wording in messages.items():
            if error := message_error(key, wording):
                parsed.error(f"wording.{language}.{key}", f"{language} wording: {error}")
        if warning := missing_messages(language, messages):
            parsed.warn(f"wording.{language}", f"{language} wording: {warning}")


def check_readers_languages(parsed: ParsedStudy) -> None:
    if parsed.study.settings.language == UNKNOWN_LANGUAGE:
        return
    catalogues = Catalogues(parsed.study)
    for language in parsed.study.languages:
        if catalogues.nearest(language) is None:
            parsed.warn(
                "language",
                f"Matura has no messages in {language_name(language)}, so its readers may get the consent "
                f"and the instructions in {language_name(catalogues.pick().language)}; "
                f"add wording/{language}.toml",
            )


def missing_messages(language: str, messages: Mapping[str, Wording]) -> str | None:
    missing = [key for key in shipped(BASE_LANGUAGE) if key not in messages]
    if not missing or shipped(language):
        return None
    return f"{len(missing)} messages will be in English; add {first_few(missing, most=5)}"


def message_error(key: str, wording: Wording) -> str | None:
    base = shipped(BASE_LANGUAGE)
    if key not in base:
        near = nearest(key, base)
        return f'there is no message "{key}"; ' + (f'did you mean "{near}"?' if near else "remove it")
    if not isinstance(wording, str) and ("other" not in wording or set(wording) - set(PLURAL_CATEGORIES)):
        return f'"{key}" needs the plural form "other", and may have {", ".join(PLURAL_CATEGORIES[:-1])}'
    allowed = placeholders(base[key])
    if unknown := placeholders(wording) - allowed:
        known = ", ".join(f"{{{name}}}" for name in sorted(allowed)) or "no placeholder"
        return f'"{key}" cannot fill in {{{min(unknown)}}}; it takes {known}'
    if lost := (allowed & {"code", "question"}) - placeholders(wording):
        return f'"{key}" must contain {{{min(lost)}}}'
    longest = _LONGEST_PROSE if key in _PROSE else _LONGEST_LINE
    if any(not form.strip() or utf16_units(form) > longest for form in forms_of(wording)):
        return f'"{key}" must have 1 to {longest} characters'
    return None
