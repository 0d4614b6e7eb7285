"""Whose sittings are left out, and why."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from math import prod

from bot.conversation.records import Answer, Enrolment, LeftOut, Reply, Status
from bot.conversation.world import Run
from content.study import Question, Study

RARE_FOR_A_GUESSER = 0.01


def one_letter_is_rare(questions: Sequence[Question]) -> bool:
    """Whether a guesser would seldom give one and the same letter to all of these."""
    sizes = [len(question.options) for question in questions]
    return bool(sizes) and min(sizes) < RARE_FOR_A_GUESSER * prod(sizes[:50])


def answered(enrolment: Enrolment, study: Study) -> Iterator[tuple[Question, Answer]]:
    """What was tapped in the sittings that have ended."""
    for sitting in enrolment.sittings:
        if not sitting.running:
            questions = {q.id: q for q in study.questions_on(sitting.cell.text, sitting.cell.language)}
            yield from ((questions[a.question], a) for a in sitting.answers if a.reply is not Reply.TIMEOUT)


def judged(enrolment: Enrolment, run: Run) -> Enrolment:
    reason = _reason(enrolment, run)
    # Someone who was failed by a wrong key is owed the ending, and the pay, of one who finished.
    cleared = enrolment.status is Status.FAILED_CHECK and reason is not LeftOut.FAILED_CHECK
    return replace(enrolment, left_out=reason, status=Status.FINISHED if cleared else enrolment.status)


def _reason(enrolment: Enrolment, run: Run) -> LeftOut:
    taps = list(answered(enrolment, run.study))
    wrong = [q for q, answer in taps if answer.reply is Reply.OPTION and answer.option != q.key]
    if any(q.is_check and (q.text, q.id) not in run.excluded_questions for q in wrong):
        return LeftOut.FAILED_CHECK
    letters = {answer.letter for _, answer in taps}
    # Someone who was right every time has read the text, whichever letters the keys fell on.
    if wrong and len(letters) == 1 and one_letter_is_rare([question for question, _ in taps]):
        return LeftOut.ONE_LETTER
    return LeftOut.RESEARCHER if enrolment.excluded else LeftOut.NO
