"""/exclude and /include."""

from dataclasses import replace

from bot.conversation.cards import paragraphs
from bot.conversation.judging import judged_together
from bot.conversation.records import LeftOut
from bot.conversation.world import StudyState
from bot.research import lifecycle, revising, subjects
from bot.research.context import AwaitingTap, Request
from bot.research.status import unscored_warning
from bot.research.wording import button, refusal, say
from bot.store import erasures
from bot.store.researchers import EXCLUDE, AuditEntry
from content.problems import Refusal
from content.questions.question import Question

_LONGEST_REASON = 300
# Words of the buttons' command lines; no pseudonym or TEXT/QUESTION looks like these.
_KINDS = {"?p": "participant", "?q": "question"}


async def exclude_or_include(request: Request) -> None:
    state = await subjects.study_of(request)
    if question := subjects.take_question(request, state):
        await _change_question(request, state, question)
    elif not request.words or request.words[0] in _KINDS:
        raise await _offer(request, state)
    else:
        await _change_participant(request, state)


async def _change_question(request: Request, state: StudyState, question: Question) -> None:
    name, key = subjects.name_of(question), (question.text, question.id)
    if (request.command == EXCLUDE) == (key in state.excluded_questions):
        raise refusal(f"{request.command}_already", subject=name)
    done = await _log_with_reason(request, state, name, name)
    state = await request.put(replace(state, excluded_questions=state.excluded_questions ^ {key}))
    await revising.rejudge_readers(request, state, [question.text] if question.is_check else [])
    request.reply(paragraphs(done, unscored_warning(state)))


async def _change_participant(request: Request, state: StudyState) -> None:
    excluding = request.command == EXCLUDE
    typed, arrivals = await subjects.take_participant(request, state)
    # An outside id is not answered with its pseudonym, which would lead to that person's answers.
    name = say("that_participant") if request.resumed else typed
    first = arrivals[0]
    by_rule = ""
    if not excluding and first.left_out not in (LeftOut.NO, LeftOut.RESEARCHER):
        by_rule = say("left_out_by_rule", reason=first.left_out.replace("_", " "))
    if all(one.excluded == excluding for one in arrivals):
        raise Refusal(paragraphs(say(f"{request.command}_already", subject=name), by_rule))
    done = await _log_with_reason(request, state, first.pseudonym, name)
    changed = judged_together([replace(one, excluded=excluding) for one in arrivals], state)
    await request.tx.amend(arrivals, changed)
    note, refill = lifecycle.offer_to_refill(request, state) if excluding else (by_rule, ())
    request.reply(paragraphs(done, note), buttons=refill)


async def _log_with_reason(request: Request, state: StudyState, subject: str, name: str) -> str:
    """Returns what to say. If the rest of the words give no reason, the command goes on when one is typed."""
    command, reason = request.command, " ".join(request.words)
    if not 0 < len(reason) <= _LONGEST_REASON:
        await request.set_awaiting(request.chat, f"{command} {state.name} {subject}")
        question = say(
            "reason_too_long" if reason else f"{command}_reason", subject=name, limit=_LONGEST_REASON
        )
        raise await request.ask_or_cancel(AuditEntry(command, state.name, subject), question)
    await request.log(command, state.name, subject, reason)
    # Reports and exports list the reasons, and get published.
    await erasures.scrub_reasons(request.tx.db, state.name)
    return say(f"{command}_done", subject=name, study=state.name)


async def _offer(request: Request, state: StudyState) -> AwaitingTap:
    including, line = request.command != EXCLUDE, (request.command, state.name)
    if not (including or request.words):
        options = [button(say(f"exclude_{kind}"), *line, word) for word, kind in _KINDS.items()]
        return request.ask(say("exclude_which", study=state.name), options)
    kind = "" if including else _KINDS[request.words[0]]
    options = [
        button(f"{subjects.name_of(one)} · {one.question}", *line, f"#{place}")
        for place, one in enumerate(state.study.all_questions)
        if kind != "participant" and ((one.text, one.id) in state.excluded_questions) == including
    ]
    if kind != "question":
        options += await subjects.participant_buttons(request, state, excluded=including)
    if not options:
        raise refusal(f"{request.command}_none", study=state.name)
    prompt = say("include_pick" if including else f"exclude_pick_{kind}")
    return request.ask(prompt, options, state.name, *request.words[:1])
