"""What each card looks like. A button carries only its position, which gives nothing away."""

from collections.abc import Sequence
from functools import lru_cache
from math import ceil
from typing import NamedTuple

from bot.conversation.admission import readable
from bot.conversation.records import Cut, Enrolment, Prompt, Reply, Sitting, Status, Step
from bot.conversation.sittings import extra_replies, in_series, question_at, question_list, question_pages
from bot.conversation.timers import BREAK_SECONDS
from bot.conversation.world import Phase, StudyState
from content.allocation.allocator import Refused
from content.model.settings import Proficiency
from content.model.study import Study
from content.questions.kinds import CHOICES, GAP_FILLING
from content.questions.question import LONGEST_LABEL, is_long
from content.text.chunking import chunks, display_width
from content.text.direction import in_direction
from content.wording.catalogue import Catalogue, parent_of

RATING_POINTS = (1, 2, 3, 4)
# What a button that has a row to itself shows on a phone 320 px wide.
WIDEST_BUTTON = 33
_NO_TEXT = {CHOICES: "no_text", GAP_FILLING: "no_text_gaps"}


class CardContent(NamedTuple):
    heading: str
    text: str
    # Each has a row to itself.
    labels: Sequence[str] = ()
    # The buttons of a question's options, which share the first row.
    letters: Sequence[str] = ()
    code: str = ""

    @property
    def wording(self) -> str:
        return paragraphs(self.heading, self.text)


def content(prompt: Prompt, enrolment: Enrolment, state: StudyState, say: Catalogue) -> CardContent:
    study, number = state.study, prompt.number
    match prompt.step:
        case Step.CONSENT:
            return _consent(enrolment, state, say)
        case Step.PROFICIENCY:
            return _proficiency(number, study.languages, say)
        case Step.OUTSIDE_ID:
            return CardContent("", say("type_reply", question=say("outside_id_question")))
        case Step.INTAKE:
            return _intake(number, study, say)
        case Step.INSTRUCTIONS:
            return _instructions(enrolment, state, say)
        case Step.PAGE:
            return _page(number, enrolment, study, say)
        case Step.QUESTION:
            return _question(number, enrolment, study, say)
        case Step.CUT_SHORT:
            return _cut_short(enrolment.sittings[-1], say)
        case Step.RATING:
            scale = enrolment.sittings[-1].scales[number]
            labels = [say(f"{scale}_{point}") for point in RATING_POINTS]
            return CardContent(say("rating_heading"), say(f"{scale}_question"), labels)
        case Step.BETWEEN:
            heading = say("between_heading", number=len(enrolment.sittings), total=enrolment.quota)
            kept = say("place_kept", duration=say.duration(BREAK_SECONDS))
            return CardContent(heading, paragraphs(say("between"), kept), [say("next_text")])
        case Step.TRANSLATOR:
            labels = [say("translator_no"), say("translator_yes")]
            return CardContent(say("translator_heading"), say("translator_question"), labels)
        case Step.END:
            return _end(enrolment, state, say)


def clock_face(seconds: float) -> str:
    minutes, rest = divmod(max(0, ceil(seconds)), 60)
    return f"{minutes}:{rest:02}"


def contact(study: Study, say: Catalogue) -> str:
    return say("contact", contact=study.settings.contact) if study.settings.contact else ""


def paragraphs(*parts: str) -> str:
    return "\n\n".join(part for part in parts if part)


def refusal(refused: Refused, enrolment: Enrolment, study: Study, say: Catalogue) -> CardContent:
    status = Status.ALREADY_READ if refused is Refused.ALREADY_READ else Status.FULL
    code = "" if refused.for_now or refused is Refused.WITHDRAWN else completion_code(status, study)
    return _with_code(say(refused) if code else unpaid(say(refused), enrolment, say), code, say)


def unpaid(text: str, enrolment: Enrolment, say: Catalogue) -> str:
    """On Prolific, whoever leaves without a code must return their submission, or it keeps its place."""
    return paragraphs(text, say("return_submission") if enrolment.prolific else "")


def completion_code(status: Status, study: Study) -> str:
    """Empty before an ending, and where the study has no code for it."""
    ending = Status.SCREENED_OUT if status is Status.ALREADY_READ else status
    return str(getattr(study.settings.completion, ending, ""))


def _with_code(text: str, code: str, say: Catalogue) -> CardContent:
    if code.startswith(("http://", "https://")):
        return CardContent("", paragraphs(text, say("completion_link", code=code)))
    return CardContent("", paragraphs(text, code and say("completion_code", code=code)), code=code)


def _consent(enrolment: Enrolment, state: StudyState, say: Catalogue) -> CardContent:
    study, duration = state.study, say.duration(60 * state.edition.minutes)
    text = paragraphs(
        say("preview") if enrolment.previewed else "",
        say("consent", texts=say("texts", count=study.texts_each), duration=duration),
        say("consent_typed") if not study.question_kind.has_options else "",
        # Only some channels record more than taps and typed replies.
        say("consent_recorded") if "consent_recorded" in say.messages else "",
        say("consent_withdraw"),
        contact(study, say),
    )
    return CardContent(study.settings.title or say("default_title"), text, [say("agree"), say("decline")])


def _proficiency(number: int, languages: Sequence[str], say: Catalogue) -> CardContent:
    heading = say("proficiency_question", language=say.name_of(languages[number]))
    if len(languages) > 1:
        # These cards replace each other, and would look as if the tap had failed.
        heading += f" ({number + 1}/{len(languages)})"
    lines = (f"• {say(f'level_{level}')}: {say(f'level_{level}_means')}" for level in Proficiency)
    text = paragraphs("\n".join(lines), say("proficiency_final"))
    return CardContent(heading, text, [say(f"level_{level}") for level in Proficiency])


def _intake(number: int, study: Study, say: Catalogue) -> CardContent:
    intake = study.settings.intake[number]
    if not intake.options:
        return CardContent("", say("type_reply", question=intake.question))
    text, labels = intake.question, list(intake.options)
    if any(map(is_long, labels)):
        lines = [f"{place}. {option}" for place, option in enumerate(labels, 1)]
        text = paragraphs(text, *lines)
        labels = [line if len(line) <= LONGEST_LABEL else line[:LONGEST_LABEL] + "…" for line in lines]
    return CardContent(say("about_you"), in_direction(text, study.settings.language), labels)


def _instructions(enrolment: Enrolment, state: StudyState, say: Catalogue) -> CardContent:
    study, per_question = state.study, state.study.settings.seconds_per_question
    languages = readable(enrolment, study) or study.languages
    limits = [limit for language in languages for limit in state.edition.limits[language]]
    text = paragraphs(
        _task(study, say),
        say("instructions_limit", duration=say.span(min(limits), max(limits))),
        say("instructions_question_limit", duration=say.duration(per_question)) if per_question else "",
    )
    return CardContent(say("instructions_heading"), text, [say("start")])


def _task(study: Study, say: Catalogue) -> str:
    if not study.all_questions:
        return say("instructions", guessing=say("only_opinion"))
    all_asked = all(study.questions_on(*text) for text in study.texts_in_languages)
    always = all_asked and not study.settings.one_measure_each
    if not study.question_kind.has_options:
        how = say("instructions_gaps")
        return how if always else say("questions_or_opinion", guessing=f"\n{how}")
    how = say("do_not_guess" if study.settings.extra_answers else "must_choose")
    return say("instructions", guessing=how if always else say("questions_or_opinion", guessing=how))


def _page(number: int, enrolment: Enrolment, study: Study, say: Catalogue) -> CardContent:
    sitting, progress = enrolment.sittings[-1], ""
    if in_series(sitting, study) and not enrolment.previewed:
        progress = say("text_heading", number=len(enrolment.sittings), total=enrolment.quota)
    if sitting.control:
        heading = _joined(progress, say("no_text_heading"))
        return CardContent(heading, say(_NO_TEXT[study.question_kind]), [say("to_questions")])
    first, parts = question_pages(sitting, study), chunks(study.cells[sitting.cell])
    part = number - len(first) + 1
    heading = say("part_heading", number=part, total=len(parts)) if part > 0 else say("preview_heading")
    if part == len(parts):
        onward = "to_questions" if sitting.questions else "to_rating"
    else:
        onward = "to_text" if part == 0 else "next_part"
    text = in_direction((first + parts)[number], sitting.cell.language)
    if number == 0 and first:
        text = paragraphs(say("preview_note"), text)
    elif number == 0 and (listed := question_list(sitting, study)):
        text = paragraphs(in_direction(listed[0], sitting.cell.language), "———", text)
    heading = progress if progress and part == len(parts) == 1 else _joined(progress, heading)
    return CardContent(heading, text, [say(onward)])


def _joined(*headings: str) -> str:
    return " · ".join(filter(None, headings))


def _question(number: int, enrolment: Enrolment, study: Study, say: Catalogue) -> CardContent:
    sitting = enrolment.sittings[-1]
    question, language = question_at(sitting, number, study), sitting.cell.language
    shown = question.show(sitting.questions[number].order)
    missed = number > 0 and sitting.answers[-1].reply is Reply.TIMEOUT
    text = paragraphs(
        # A missed gap had a card of its own.
        say("question_missed") if missed and not question_at(sitting, number - 1, study).is_typed else "",
        in_direction(shown.text, language),
        say("type_gap") if question.is_typed else "",
    )
    heading = say("question_heading", number=number + 1, total=len(sitting.questions))
    extras = [extra_label(reply, say, language) for reply in extra_replies(sitting, enrolment, study)]
    return CardContent(heading, text, extras, shown.labels)


@lru_cache(maxsize=1024)
def extra_label(reply: Reply, say: Catalogue, language: str) -> str:
    label = say(reply, language=say.name_of(parent_of(language)))
    if display_width(label) > WIDEST_BUTTON >= display_width(say(reply, language="")):
        return say("skills_unnamed")
    return label


def _cut_short(sitting: Sitting, say: Catalogue) -> CardContent:
    if sitting.cut is Cut.STOP:
        return CardContent(say("stopped_text_heading"), say("stopped_text"), [say("go_on")])
    missed = "gap_missed" if sitting.running else "last_question_missed"
    text = say(missed if sitting.cut is Cut.QUESTION_LIMIT else "time_up")
    return CardContent(say("time_up_heading"), text, [say("go_on")])


def _end(enrolment: Enrolment, state: StudyState, say: Catalogue) -> CardContent:
    status, study = enrolment.status, state.study
    if status is Status.ALREADY_READ and (enrolment.shared_id or enrolment.sittings):
        return CardContent("", paragraphs(f"🏁 {say('id_used')}", contact(study, say)))
    key = "finished" if status is Status.FAILED_CHECK else status.value
    if status is Status.FULL and state.phase is Phase.CLOSED and not state.reached_plan:
        key = "closed"
    text = paragraphs(say(key), contact(study, say) if status is Status.INCOMPLETE else "")
    code = completion_code(status, study)
    return _with_code(text if code or key == "finished" else unpaid(text, enrolment, say), code, say)
