"""The life of one sitting: how it is begun, answered and ended."""

from collections.abc import Sequence
from dataclasses import replace
from random import Random

from bot.conversation.judging import one_letter_is_rare, tapped
from bot.conversation.records import Answer, Cut, Enrolment, Rating, Reply, ShuffledQuestion, Sitting
from bot.conversation.world import StudyState, World
from content.allocation.occupancy import Task
from content.model.counting import SittingStatus, enough_answered
from content.model.settings import Proficiency, Scale
from content.model.study import NO_TEXT, Cell, Study
from content.model.timing import limit_seconds, longest_words
from content.questions.question import Order, Question
from content.text.chunking import chunks

# Questions that keep their order cannot be helped by shuffling again.
_MOST_SHUFFLES = 50
# A reader who has this many texts gets those of up to this length one after another.
_SERIES_TEXTS = 5
_SERIES_WORDS = 200


def begin(cell: Cell, task: Task, enrolment: Enrolment, state: StudyState, world: World) -> Sitting:
    study = state.study
    questions, scales = study.questions_on(cell.text, cell.language), study.settings.ratings
    if cell.system == NO_TEXT:
        # Nobody can pass an attention check on a text that they were not given.
        questions = tuple(question for question in questions if not question.is_check)
    if task is Task.QUESTIONS:
        scales = ()
    elif task is not Task.ALL:
        questions, scales = (), (Scale(task),)
    limit = limit_seconds(study, cell.text, cell.language, with_questions=bool(questions))
    shuffled = _shuffled(questions, enrolment, study, world.rng)
    return Sitting(cell, task, shuffled, scales, limit, world.wall, state.stage.number)


def _shuffled(
    questions: Sequence[Question], enrolment: Enrolment, study: Study, rng: Random
) -> tuple[ShuffledQuestion, ...]:
    """Shuffle so that being right throughout never looks like tapping one letter."""
    earlier = (question for question, _ in tapped(enrolment, study))
    suspicious = len(questions) > 1 and one_letter_is_rare([*questions, *earlier])
    for _ in range(_MOST_SHUFFLES):
        orders = [question.shuffle(rng) for question in questions]
        if not suspicious or len(set(map(_right_letter, questions, orders))) > 1:
            break
    return tuple(ShuffledQuestion(q.id, order) for q, order in zip(questions, orders, strict=True))


def _right_letter(question: Question, order: Order) -> int | None:
    return next((letter for letter, option in enumerate(order) if question.is_right(option)), None)


def question_at(sitting: Sitting, number: int, study: Study) -> Question:
    id = sitting.questions[number].question
    return next(q for q in study.questions_on(sitting.cell.text, sitting.cell.language) if q.id == id)


def in_series(sitting: Sitting, study: Study) -> bool:
    """Whether it is one of many short texts, which need no card between them. All systems are alike."""
    text, language, _ = sitting.cell
    return study.texts_each >= _SERIES_TEXTS and longest_words(study, text, language) <= _SERIES_WORDS


def question_list(sitting: Sitting, study: Study) -> tuple[str, ...]:
    """The questions without their options, where they come before the text, in parts that fit a card."""
    if not (study.settings.questions_first and sitting.questions) or study.question_kind.hides_reference:
        return ()
    wording = {one.id: one.question for one in study.questions_on(sitting.cell.text, sitting.cell.language)}
    return chunks("\n\n".join([f"{n}. {wording[id]}" for n, (id, _) in enumerate(sitting.questions, 1)]))


def question_pages(sitting: Sitting, study: Study) -> tuple[str, ...]:
    """In a series, a short list of questions has no card of its own. It stands above the text."""
    parts = question_list(sitting, study)
    return () if len(parts) == 1 and in_series(sitting, study) else parts


def part_shown(sitting: Sitting, page: int, study: Study) -> int | None:
    """The part of the text on this page, from 1. The list of questions is 0, and the control has none."""
    return None if sitting.control else max(0, page - len(question_pages(sitting, study)) + 1)


def page_count(sitting: Sitting, study: Study) -> int:
    if sitting.control:
        return 1
    return len(question_pages(sitting, study)) + len(chunks(study.cells[sitting.cell]))


def extra_replies(sitting: Sitting, enrolment: Enrolment, study: Study) -> list[Reply]:
    """The buttons after the options of the question that is to be answered now."""
    for_a_gap = [Reply.DO_NOT_KNOW] if question_at(sitting, len(sitting.answers), study).is_typed else []
    if sitting.control:
        return for_a_gap
    native = enrolment.proficiency.get(sitting.cell.language) is Proficiency.NATIVE
    offered = [Reply.UNCLEAR] if native else [Reply.UNCLEAR, Reply.SKILLS]
    return for_a_gap + [reply for reply in offered if reply in study.settings.extra_answers]


def page_read(sitting: Sitting, seconds: float) -> Sitting:
    return _going_on(replace(sitting, page=sitting.page + 1), seconds, reading=True)


def with_answer(sitting: Sitting, answer: Answer) -> Sitting:
    answers = (*sitting.answers, answer)
    done = len(answers) == len(sitting.questions)
    return _going_on(sitting.altered(answers=answers), answer.seconds or 0, done=done)


def with_rating(sitting: Sitting, rating: Rating) -> Sitting:
    """After questions the sitting has ended, so its ratings are not timed."""
    sitting = replace(sitting, ratings=(*sitting.ratings, rating))
    done = len(sitting.ratings) == len(sitting.scales)
    return _going_on(sitting, rating.seconds, done=done) if sitting.running else sitting


def with_question_missed(sitting: Sitting, study: Study) -> Sitting:
    """After a gap, the next question waits for a tap. A word still being typed would else be its answer."""
    question = question_at(sitting, len(sitting.answers), study)
    seconds = study.settings.seconds_per_question or 0
    sitting = replace(sitting, answers=(*sitting.answers, Answer(question.id, Reply.TIMEOUT)))
    if len(sitting.answers) == len(sitting.questions):
        return _cut_short(_charged(sitting, seconds), Cut.QUESTION_LIMIT)
    return _going_on(replace(sitting, cut=Cut.QUESTION_LIMIT if question.is_typed else Cut.NONE), seconds)


def acknowledged(sitting: Sitting, seconds: float) -> Sitting:
    """The reader has tapped to go on, this long after being told that time ran out."""
    sitting = replace(sitting, cut=Cut.NONE)
    return _going_on(sitting, seconds) if sitting.running else settled(sitting, returned=True)


def interrupted(sitting: Sitting, study: Study, seconds: float, cut: Cut) -> Sitting:
    """Cut short after this long on the live card."""
    return _cut_short(_charged(sitting, seconds, reading=sitting.page < page_count(sitting, study)), cut)


def _charged(sitting: Sitting, seconds: float, *, reading: bool = False) -> Sitting:
    total = min(sitting.limit, sitting.seconds + seconds)
    return sitting.altered(seconds=total, reading_seconds=total if reading else sitting.reading_seconds)


def _going_on(sitting: Sitting, seconds: float, *, reading: bool = False, done: bool = False) -> Sitting:
    """After a card that took this long. `done` if that was the last one that is timed."""
    sitting = _charged(sitting, seconds, reading=reading)
    if done:
        return replace(sitting, status=SittingStatus.FINISHED)
    return _cut_short(sitting, Cut.DEADLINE) if sitting.seconds >= sitting.limit else sitting


def _cut_short(sitting: Sitting, cut: Cut) -> Sitting:
    given = sum(answer.given for answer in sitting.answers)
    if sitting.ratings or (given and enough_answered(given, len(sitting.questions))):
        status = SittingStatus.TIMEOUT
    elif given and cut is not Cut.STOP:
        status = SittingStatus.PENDING
    else:
        status = SittingStatus.ABANDONED
    reply = Reply.STOPPED if cut is Cut.STOP else Reply.TIMEOUT
    missed = tuple(Answer(shuffled.question, reply) for shuffled in sitting.questions[len(sitting.answers) :])
    return replace(sitting, status=status, cut=cut, stopped=cut is Cut.STOP, answers=sitting.answers + missed)


def settled(sitting: Sitting, *, returned: bool) -> Sitting:
    """A pending sitting counts if its reader proves to be still there."""
    if sitting.status is not SittingStatus.PENDING:
        return sitting
    return replace(sitting, status=SittingStatus.TIMEOUT if returned else SittingStatus.ABANDONED)
