"""Settings that would break a study, spoil its result or rule one out."""

from datetime import UTC, datetime

from content.checks.questions import check_card
from content.model.settings import MIN_SHARED_TEXTS, Claim, Goal
from content.model.study import NO_TEXT
from content.model.timing import limit_seconds, longest_words
from content.problems import advice
from content.reading.assembly import ParsedStudy
from content.text.names import normalise_heading
from content.text.phrases import counted, first_few, quoted, suggestion

# A brisk reader of clean text. Whoever needs more than the limit at this pace cannot finish.
_BRISK_WORDS_A_MINUTE = 200
_BRISK_SECONDS_A_QUESTION = 10


def check_settings(parsed: ParsedStudy) -> None:
    """All that can be told without the tables."""
    settings = parsed.study.settings
    if settings.readers_per_cell and settings.participants:
        parsed.error("participants", "readers_per_cell and participants both set the size; keep one")
    if settings.one_measure_each and not settings.ratings:
        parsed.error("one_measure_each", "one_measure_each needs ratings; add them, or turn it off")
    if settings.seconds_per_question and settings.seconds_per_question <= settings.min_answer_seconds:
        message = "seconds_per_question is within min_answer_seconds, so no tap would count; raise it"
        parsed.error("seconds_per_question", message)
    for number, intake in enumerate(settings.intake):
        if any(intake.id == earlier.id for earlier in settings.intake[:number]):
            parsed.error(f"intake.{number}", f"the intake id {quoted(intake.id)} is given twice; rename one")
        check_card(parsed, f"intake.{number}", (intake.question, *intake.options))
    check_card(parsed, "consent", [settings.consent + settings.title + settings.contact])
    for name in ("baseline", "margin"):
        if getattr(settings, name) and settings.goal is not Goal.BASELINE:
            parsed.error(name, f'{name} is used only with goal = "baseline"; set that, or remove {name}')
    if settings.seconds_per_question and settings.seconds_per_question < _BRISK_SECONDS_A_QUESTION:
        parsed.warn("seconds_per_question", "seconds_per_question is too short to read a question; raise it")
    if settings.closes_at and settings.closes_at < datetime.now(UTC):
        parsed.warn("closes_at", "closes_at has passed, so nobody can join; move it or remove it")
    # The ending shows the contact, so a reader who gets no code can ask that person.
    if settings.completion.finished and not (settings.completion.incomplete or settings.contact):
        parsed.warn(
            "completion.finished",
            "a reader who abandons more than half of their texts gets no code, and has nobody to ask; "
            "set completion.incomplete or contact",
        )


def check_systems(parsed: ParsedStudy) -> None:
    study, settings = parsed.study, parsed.study.settings
    first_rows = {row.system: row for row in reversed(study.translations)}
    for system, row in first_rows.items():
        if normalise_heading(system) == normalise_heading(NO_TEXT):
            message = f"the system name {quoted(system)} is kept for readers who get no text"
            parsed.error(row, f"{message}; rename it, and see no_text_readers")
    named = {"order": settings.order, "reference": [settings.reference], "baseline": [settings.baseline]}
    for setting, names in named.items():
        for name in filter(None, names):
            if name not in first_rows:
                remedy = suggestion(name, sorted(first_rows))
                parsed.error(setting, f"{setting} names {quoted(name)}, which made no translation; {remedy}")
            elif name == study.unserved and setting != "reference":
                message = f"{setting} names the reference, which nobody reads in a study with gaps"
                parsed.error(setting, f"{message}; use one of {first_few(sorted(study.systems), most=8)}")


def check_goal(parsed: ParsedStudy) -> None:
    study, settings = parsed.study, parsed.study.settings
    if settings.claim is Claim.SIMILAR_TEXTS and study.passages < MIN_SHARED_TEXTS:
        message = f'claim "similar-texts" needs {MIN_SHARED_TEXTS} texts or more, and readers can get'
        remedy = 'add texts, or set claim = "these-texts"'
        parsed.error("claim", f"{message} {counted(study.passages, 'text')}; {remedy}")
    if settings.goal is Goal.BEST:
        if not study.planned_sittings:
            message = 'goal "best" needs a planned size to cut into rounds'
            remedy = f"set participants or readers_per_cell{advice(' (`matura plan` says how many)')}"
            parsed.error("goal", f"{message}; {remedy}")
        if len(study.competitors) < 2:
            message = 'goal "best" needs two systems or more, besides any reference'
            parsed.error("goal", f"{message}; add a system, or remove goal")
    if settings.goal is Goal.BASELINE and not settings.baseline:
        names = first_few(sorted(study.systems), most=8)
        parsed.error("goal", f'goal "baseline" needs a baseline; set it to one of {names}')
    elif settings.goal is Goal.BASELINE and len(study.systems) < 2:
        parsed.error("goal", 'goal "baseline" needs a second system; add one, or remove goal')
    if settings.texts_per_participant > len(study.texts):
        message = f"the study has {counted(len(study.texts), 'text')}, and nobody reads one twice"
        parsed.warn("texts_per_participant", f"{message}; lower texts_per_participant")


def check_time(parsed: ParsedStudy) -> None:
    study, settings = parsed.study, parsed.study.settings
    for text, language in study.texts_in_languages:
        words, questions = longest_words(study, text, language), len(study.questions_on(text, language))
        sittings = [("minutes", questions)] if questions else []
        if settings.one_measure_each or (settings.ratings and not questions):
            sittings.append(("rating_minutes", 0))
        for setting, asked in sittings:
            limit = limit_seconds(study, text, language, with_questions=asked > 0)
            if limit < words / _BRISK_WORDS_A_MINUTE * 60 + asked * _BRISK_SECONDS_A_QUESTION:
                own, task = study.texts_by_id[text], f"{words:,.0f} words and {counted(asked, 'question')}"
                case = f"{text}: {counted(limit / 60, 'minute')} for {task}"
                message = f"the time limit is too short even for a brisk reader; raise {setting}"
                parsed.warn_each(own if asked and own.minutes else setting, message, case)
