"""What to ask next. It follows from what is stored, so resuming needs no state of its own."""

from bot.conversation.admission import readable
from bot.conversation.records import ENDINGS, Enrolment, Prompt, Sitting, Step
from bot.conversation.sittings import page_count, question_at
from bot.conversation.status import failed_too_many_checks
from content.model.study import Study


def next_prompt(enrolment: Enrolment, study: Study) -> Prompt:
    if enrolment.status in ENDINGS:
        return Prompt(Step.END)
    if not enrolment.sittings:
        return _before_reading(enrolment, study)
    if prompt := _in_sitting(enrolment.sittings[-1], study):
        return prompt
    if len(enrolment.sittings) < enrolment.quota and not failed_too_many_checks(enrolment, study):
        return Prompt(Step.BETWEEN)
    if study.settings.ask_translator and enrolment.used_translator is None:
        return Prompt(Step.TRANSLATOR)
    return Prompt(Step.END)


def expects_typing(prompt: Prompt, enrolment: Enrolment, study: Study) -> bool:
    if prompt.step is Step.QUESTION:
        return question_at(enrolment.sittings[-1], prompt.number, study).is_typed
    return prompt.step is Step.OUTSIDE_ID or (
        prompt.step is Step.INTAKE and not study.settings.intake[prompt.number].options
    )


def _before_reading(enrolment: Enrolment, study: Study) -> Prompt:
    if enrolment.consent is None:
        return Prompt(Step.CONSENT)
    for number, language in enumerate(study.languages):
        if language not in enrolment.proficiency:
            return Prompt(Step.PROFICIENCY, number)
    if not readable(enrolment, study) and not enrolment.previewed:
        return Prompt(Step.END)
    if study.settings.ask_outside_id and not enrolment.outside_id:
        return Prompt(Step.OUTSIDE_ID)
    for number, intake in enumerate(study.settings.intake):
        if intake.id not in enrolment.intake:
            return Prompt(Step.INTAKE, number)
    return Prompt(Step.INSTRUCTIONS)


def _in_sitting(sitting: Sitting, study: Study) -> Prompt | None:
    if sitting.running and not sitting.answers and sitting.page < page_count(sitting, study):
        return Prompt(Step.PAGE, sitting.page)
    if sitting.cut:
        return Prompt(Step.CUT_SHORT)
    if len(sitting.answers) < len(sitting.questions):
        return Prompt(Step.QUESTION, len(sitting.answers))
    if (sitting.running or sitting.completed) and len(sitting.ratings) < len(sitting.scales):
        return Prompt(Step.RATING, len(sitting.ratings))
    return None
