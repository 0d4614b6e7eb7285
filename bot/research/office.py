"""What researchers' commands share inside a transaction: who they are, and ways to reach them."""

from dataclasses import dataclass

from bot.engine import Work
from bot.outgoing import Keyboard
from bot.research.wording import messages
from bot.store import agenda, researchers
from bot.store.agenda import Job
from bot.store.researchers import Deed, Researcher


@dataclass(frozen=True)
class Office:
    work: Work
    # Who is acting: None for the command line, and for what happens by itself.
    researcher: Researcher | None = None

    @property
    def everyone(self) -> dict[int, Researcher]:
        return self.work.engine.researchers

    def link(self, payload: str) -> str:
        return f"https://t.me/{self.work.engine.username}?start={payload}"

    def tell(self, chat: int, text: str, heading: str = "", buttons: Keyboard = ()) -> None:
        for message in messages(chat, text, heading, buttons):
            self.work.send(message)

    def tell_everyone(self, text: str) -> None:
        for account in self.everyone:
            self.tell(account, text)

    async def order(self, job: Job) -> None:
        await agenda.add_job(self.work.db, job)
        self.work.engine.job_wanted.set()

    async def log(self, deed: Deed) -> None:
        await researchers.log(self.work.db, self.work.world.wall, self.researcher, deed)

    async def reread_researchers(self) -> None:
        self.work.engine.researchers = await researchers.load(self.work.db)
