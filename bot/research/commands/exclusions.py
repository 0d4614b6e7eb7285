"""/exclude and /include."""

from dataclasses import replace

from bot.conversation.cards import paragraphs
from bot.conversation.judging import judged
from bot.conversation.records import Enrolment, LeftOut
from bot.conversation.world import Run
from bot.outgoing import Button, one_a_row
from bot.research import lifecycle
from bot.research.request import Asked, Request, button
from bot.research.wording import say
from bot.store import enrolments, progress, researchers
from bot.store.researchers import EXCLUDE, Deed
from content.problems import Refusal
from content.study import Question

_LONGEST_REASON = 300
_MOST_LISTED = 400
# Words of the buttons' command lines; no pseudonym or TEXT/QUESTION looks like these.
_PARTICIPANTS, _QUESTIONS = "?p", "?q"


async def exclude_or_include(request: Request) -> None:
    excluding = request.command == EXCLUDE
    run = await _study(request)
    typed = "".join(request.words[:1])
    subject = await _subject(request, run, excluding)
    # An outside id is not answered with its pseudonym, which would lead to that person's answers.
    name, stored = (_name(subject),) * 2 if isinstance(subject, Question) else (typed, subject.pseudonym)
    if excluding == _is_excluded(subject, run):
        raise Refusal(
            paragraphs(say(f"{request.command}_already", subject=name), _by_rule(subject, excluding))
        )
    reason = " ".join(request.words)
    if not 0 < len(reason) <= _LONGEST_REASON:
        line = f"{request.command} {run.name} {stored}"
        await researchers.set_awaiting(request.work.db, request.researcher, line)
        await request.office.reread_researchers()
        key = "reason_too_long" if reason else f"{request.command}_reason"
        cancel = one_a_row(button(say("cancel"), "cancel"))
        request.reply(say(key, subject=name, limit=_LONGEST_REASON), buttons=cancel)
        return
    if isinstance(subject, Question):
        excluded = run.excluded_questions ^ {(subject.text, subject.id)}
        run = await lifecycle.put(request.office, replace(run, excluded_questions=excluded))
        await lifecycle.rejudge_readers(request.office, run, [subject.text] * subject.is_check)
    else:
        await lifecycle.amend(request.office, [(subject, judged(replace(subject, excluded=excluding), run))])
    await request.office.log(Deed(request.command, run.name, stored, reason))
    request.reply(
        paragraphs(say(f"{request.command}_done", subject=name, study=run.name), _by_rule(subject, excluding))
    )


def _name(question: Question) -> str:
    return f"{question.text}/{question.id}"


def _is_excluded(subject: Question | Enrolment, run: Run) -> bool:
    if isinstance(subject, Question):
        return (subject.text, subject.id) in run.excluded_questions
    return subject.excluded


def _by_rule(subject: Question | Enrolment, excluding: bool) -> str:
    if excluding or isinstance(subject, Question) or subject.left_out in (LeftOut.NO, LeftOut.RESEARCHER):
        return ""
    return say("left_out_by_rule", reason=subject.left_out.replace("_", " "))


async def _study(request: Request) -> Run:
    """The subject names the study, where only one has it."""
    runs = request.work.world.runs
    if request.words and request.words[0].lower() not in runs:
        holders = [
            run
            for run in runs.values()
            if _typed_question(request.words, run)
            or await enrolments.named(request.work.db, run.name, request.words[0])
        ]
        if len(holders) == 1:
            return holders[0]
        if len(runs) > 1:
            key = "subject_in_several" if holders else "subject_nowhere"
            raise Refusal(say(key, subject=request.words[0][:100], command=request.command))
    return request.study(takes_more=lambda _: True)


def _typed_question(words: list[str], run: Run) -> Question | None:
    """A text's id may hold spaces, so the name may be several words."""
    typed = " ".join(words).casefold() + " "
    return next((q for q in run.study.questions if typed.startswith(_folded(_name(q)) + " ")), None)


def _folded(name: str) -> str:
    return " ".join(name.casefold().split())


async def _subject(request: Request, run: Run, excluding: bool) -> Question | Enrolment:
    if (place := request.pick(len(run.study.questions))) is not None:
        return run.study.questions[place]
    if question := _typed_question(request.words, run):
        del request.words[: len(_name(question).split())]
        return question
    if not request.words or request.words[0] in (_PARTICIPANTS, _QUESTIONS):
        raise await _offer(request, run, excluding)
    name = request.words.pop(0)
    found = await enrolments.named(request.work.db, run.name, name)
    if not found:
        raise Refusal(say("subject_unknown", study=run.name, subject=name[:100], command=request.command))
    if len(found) > 1:
        raise Refusal(say("subject_ambiguous", pseudonyms=", ".join(one.pseudonym for one in found)))
    return found[0]


async def _offer(request: Request, run: Run, excluding: bool) -> Asked:
    def option(label: str, word: str) -> Button:
        return button(label, request.command, run.name, word)

    listed = await progress.participants(request.work.db, run.name, excluded=not excluding, most=_MOST_LISTED)
    people = [option(f"{one.pseudonym} · {one.status.replace('_', ' ')}", one.pseudonym) for one in listed]
    questions = [
        option(f"{_name(question)} · {question.question}", f"#{place}")
        for place, question in enumerate(run.study.questions)
        if _is_excluded(question, run) != excluding
    ]
    if not excluding:
        prompt, options = "include_pick", questions + people
    elif request.words[:1] == [_PARTICIPANTS]:
        prompt, options = "exclude_pick_participant", people
    elif request.words[:1] == [_QUESTIONS]:
        prompt, options = "exclude_pick_question", questions
    else:
        prompt = "exclude_which"
        options = [
            option(say("exclude_participant"), _PARTICIPANTS),
            option(say("exclude_question"), _QUESTIONS),
        ]
    if not options:
        raise Refusal(say(f"{request.command}_none", study=run.name))
    return request.ask(say(prompt, study=run.name), options, run.name, *request.words[:1])
