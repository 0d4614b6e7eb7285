"""/review: one card for each wrong answer, which the next one replaces."""

import os
from collections import Counter
from collections.abc import Mapping
from weakref import WeakKeyDictionary

from bot.conversation.cards import paragraphs
from bot.conversation.outgoing import Button, Keyboard
from bot.conversation.world import StudyState
from bot.research import orders
from bot.research.context import AwaitingTap, Request
from bot.research.wording import button, refusal, say
from bot.results.review import Reviewer
from bot.store.connection import Database
from bot.store.researchers import ASK_MODEL
from bot.store.tasks import Job, JobKind
from content.model.study import writer_name
from content.questions.review import Judgement, Review, WrongAnswer

# Words of the buttons' command lines, each followed by an answer's mark. A button holds only 64 bytes.
_ACCEPT, _REJECT, _UNDO = "+", "-", "<"
_LISTS = {"accepted": True, "rejected": False}
_TABLE, _MODEL = "table", "model"
_WAYS = (*_LISTS, _TABLE, _MODEL)
# By study. A queue that is lost is filled again from the database.
_QUEUES: WeakKeyDictionary[Database, dict[str, dict[str, str]]] = WeakKeyDictionary()


async def review(request: Request) -> None:
    state, db = _study(request), request.tx.db
    queue = _QUEUES.setdefault(db, {}).setdefault(state.name, {})
    reviewer = Reviewer(db, state, request.tx.world.wall, request.researcher, queue)
    request.holds = request.all_readers(state.name, f"review {state.name}")
    action, mark, *_ = (*map(str.lower, request.words), "", "")
    if action in ("", *_WAYS):
        await orders.confirm_first_look(request, state)
    if action in (_TABLE, _MODEL):
        await _order(request, state, by_model=action == _MODEL)
        return
    if action in _LISTS:
        raise _offer_to_take_back(request, state, await reviewer.load(), action)
    if not action:
        found = await reviewer.load()
        _show(request, reviewer, found.judgements, next(iter(found.waiting), None), intro=say("review_intro"))
        return
    if not request.tapped or action not in (_ACCEPT, _REJECT, _UNDO):
        raise refusal("review_form")
    answer = await reviewer.find(mark)
    last = None
    if answer is None:
        request.toast = say("review_gone")
        await reviewer.load()
    elif action == _UNDO:
        await reviewer.take_back(answer)
        request.toast = say("review_undone")
    elif await reviewer.decide(answer, accepted=action == _ACCEPT):
        last = answer
    else:
        request.toast = say("review_decided")
    judged = await reviewer.judgements()
    shown = answer if answer and action == _UNDO else await reviewer.next(judged)
    _show(request, reviewer, judged, shown, last=last)


async def _order(request: Request, state: StudyState, *, by_model: bool) -> None:
    model = " ".join(request.words[1:])
    if by_model:
        model = writer_name(model)
        if not (model or os.environ.get("MATURA_MODEL_URL")):
            raise refusal("review_model_name")
        await request.log(ASK_MODEL, state.name, model)
    job = Job(JobKind.REVIEW, (request.chat,), state.name, words=(model,) if by_model else ())
    await orders.order(request, job)


def _study(request: Request) -> StudyState:
    """Only studies with gaps are offered."""
    states = request.tx.world.studies.values()
    with_gaps = {state.name for state in states if state.study.question_kind.needs_review}
    if not (with_gaps or request.words):
        raise refusal("review_none_has_gaps")
    state = request.study(takes_more=lambda word: word.lower() in _WAYS, fits=lambda s: s.name in with_gaps)
    if state.name not in with_gaps:
        raise refusal("review_no_gaps", study=state.name)
    return state


def _show(
    request: Request,
    reviewer: Reviewer,
    judged: Mapping[str, Judgement],
    answer: WrongAnswer | None,
    *,
    intro: str = "",
    last: WrongAnswer | None = None,
) -> None:
    """`last` was decided by the tap that led here."""
    state = reviewer.state
    counts = Counter(judged[mark].accepted if mark in judged else None for mark in reviewer.queue)

    def option(label: str, *words: str) -> Button:
        return button(label, request.command, state.name, *words)

    sizes = {name: counts[verdict] for name, verdict in _LISTS.items()}
    lists = tuple(
        option(say(f"review_list_{name}", count=size), name) for name, size in sizes.items() if size
    )
    undo: Keyboard = ()
    if last:
        label = "review_undo_accept" if judged[last.mark].accepted else "review_undo_reject"
        undo = ((option(say(label, word=last.word), _UNDO, last.mark),),)
    if answer is None:
        done = say("review_done" if lists else "review_nothing", study=state.name)
        request.reply(done, buttons=(*undo, lists) if lists else undo)
        return
    choices = (
        option(say("review_accept"), _ACCEPT, answer.mark),
        option(say("review_reject"), _REJECT, answer.mark),
    )
    card = say("review_card", word=answer.word, missing=" | ".join(answer.gap.accepted), count=answer.readers)
    ways = (option(say("review_as_table"), _TABLE), option(say("review_by_model"), _MODEL))
    more = undo or tuple(filter(None, (ways, lists)))
    heading = say("review_heading", study=state.name, count=counts[None])
    request.reply(paragraphs(intro, answer.sentence, card), heading, (choices, *more))


def _offer_to_take_back(request: Request, state: StudyState, found: Review, name: str) -> AwaitingTap:
    answers = found.judged(accepted=_LISTS[name])
    if not answers:
        raise refusal(f"review_none_{name}", study=state.name)
    labels = {one.mark: say("review_entry", word=one.word, missing=one.gap.key) for one in answers}
    options = [button(label, request.command, state.name, _UNDO, mark) for mark, label in labels.items()]
    return request.ask(say(f"review_pick_{name}"), options, state.name, name)
