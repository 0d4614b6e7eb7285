"""/new and /edit: a workbook to change and send back, for someone with no command line."""

from itertools import count

from bot.research.commands.results import order
from bot.research.orders import TEMPLATES
from bot.research.request import Request, button
from bot.research.wording import say
from bot.store.agenda import Job, Task


async def new(request: Request) -> None:
    template = " ".join(request.words).lower()
    if template not in TEMPLATES:
        lines = [f"• {name}: {say(f'template_{name}')}" for name in TEMPLATES]
        options = [button(name, request.command, name) for name in TEMPLATES]
        raise request.ask("\n\n".join(lines), options, heading=say("new_heading"))
    # Under a stored study's name, it would come back as a new version of that study.
    names = (f"my-{template}" + f"-{number}" * (number > 1) for number in count(1))
    name = next(name for name in names if name not in request.work.world.runs)
    await order(request, Job(Task.NEW, (request.chat,), name, template=template))


async def edit(request: Request) -> None:
    await order(request, Job(Task.EDIT, (request.chat,), request.study().name))
