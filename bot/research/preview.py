"""/preview, which is also what a researcher gets in place of joining a study."""

from collections.abc import Sequence

from bot.conversation.events import Action, Command, Preview, Tapped
from bot.conversation.joining import JOIN
from bot.conversation.outgoing import Keyboard
from bot.conversation.records import MAIN, Person, Step
from bot.conversation.world import StudyState
from bot.research.context import Request
from bot.research.lifecycle import check_finished
from bot.research.status import next_steps
from bot.research.wording import button, say

_MOST_BUTTONS = 8


def preview_buttons(states: Sequence[StudyState]) -> Keyboard:
    newest = states[-_MOST_BUTTONS:]
    return tuple((button(say("preview_study", study=state.name), "preview", state.name),) for state in newest)


async def preview(request: Request) -> None:
    state = request.study(takes_more=lambda _: True)
    check_finished(state)
    study, texts = state.study, state.study.served_texts
    place = _choose(request, say("preview_text", study=state.name), texts, state.name)
    in_order = sorted(study.cells, key=lambda cell: study.systems.index(cell.system))
    cells = [cell for cell in (*in_order, *study.control_cells) if cell.text == texts[place]]
    systems = [cell.system for cell in cells]
    labels = [
        f"{one.system} ({one.language})" if systems.count(one.system) > 1 else one.system for one in cells
    ]
    cell = cells[_choose(request, say("preview_cell", text=texts[place]), labels, state.name, f"#{place}")]
    await request.log("preview", state.name, "/".join(cell))
    await request.tx.converse(Preview(request.chat, request.tx.now, state.name, cell))


def _choose(request: Request, question: str, labels: Sequence[str], *words: str) -> int:
    """The place of the label that was tapped or typed. `words` is the command line that led here."""
    if (place := request.pick(len(labels))) is not None:
        return place
    for length in range(len(request.words), 0, -1):
        if (typed := " ".join(request.words[:length])) in labels:
            del request.words[:length]
            return labels.index(typed)
    if len(labels) == 1:
        return 0
    options = [button(label, request.command, *words, f"#{n}") for n, label in enumerate(labels)]
    raise request.ask(question, options, *words)


def is_under_way(person: Person) -> bool:
    return person.card is not None and person.card.prompt.step is not Step.END


async def takes(request: Request, event: Action) -> bool:
    """Handle what a researcher does as a participant would, unless the conversation can be left to it."""
    tx = request.tx
    person = await request.tx.person(event.chat)
    # A researcher knows the keys, and their sitting would also stop the study from being edited.
    if state := tx.world.studies.get(_about_to_join(person, event)):
        request.tell(event.chat, say("own_study", study=state.name), buttons=preview_buttons([state]))
        tx.answer_tap(event)
        return True
    if not (person.current and person.current.previewed and is_under_way(person)):
        return False
    await tx.converse(event)
    after = await tx.person(event.chat)
    # A reader's ending would not tell a researcher that it is over, or what comes next.
    if after.card and not is_under_way(after):
        state = tx.world.studies[person.current.study]
        request.tell(event.chat, say("preview_over", study=state.name), buttons=next_steps(state))
    return True


def _about_to_join(person: Person, event: Action) -> str:
    """The study's name, if any. Someone who began to read before they became a researcher may finish."""
    link = ""
    if isinstance(event, Command) and event.name == "start":
        link = event.argument
    elif isinstance(event, Tapped) and event.data.startswith(f"{JOIN}:"):
        link = event.data.partition(":")[2]
    elif not (isinstance(event, Tapped) and person.card and event.data.startswith(person.card.token)):
        return ""
    if not link and person.current and not (person.current.previewed or person.current.sittings):
        link = person.current.study
    name = link.partition("_")[0].lower()
    has_read = any(one.study == name and one.round == MAIN and one.sittings for one in person.enrolments)
    return "" if has_read else name
