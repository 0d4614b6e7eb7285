"""Digests: which chats are due one, and what goes into it."""

from collections import defaultdict

from bot.conversation.records import MAIN
from bot.conversation.world import Phase
from bot.research import schedule
from bot.research.office import Office
from bot.research.status import progress_lines, scored_so_far
from bot.research.wording import say
from bot.store import agenda, progress
from bot.store.agenda import Digest, Job, Task

# No schedule waits longer, so a later time was set while the clock was wrong.
_LONGEST_WAIT = 8 * 24 * 3600


async def send_due(office: Office) -> None:
    """However many were missed, a chat gets one."""
    db, wall = office.work.db, office.work.world.wall
    due = []
    for digest in await agenda.digests(db):
        if digest.next_at and not wall < digest.next_at < wall + _LONGEST_WAIT:
            renewed = digest._replace(next_at=schedule.parse(digest.schedule).next_after(wall))
            await agenda.save_digest(db, renewed)
            due += [renewed] * (digest.next_at <= wall)
    await send(office, due)


async def send(office: Office, digests: list[Digest], *, asked: bool = False) -> bool:
    """Returns whether there was any study to speak of. A paused one without news is named only if asked."""
    work, spoke = office.work, False
    # Chats with the same news share one job.
    news: defaultdict[tuple[str, str], list[int]] = defaultdict(list)
    for digest in digests:
        quiet, now = [], work.now
        for run in work.world.runs.values():
            if run.phase not in (Phase.OPEN, Phase.PAUSED):
                continue
            tally = await progress.tally(work.db, run.name, MAIN, digest.seen, now)
            if tally.ended_since:
                ended = say("n_sittings", count=tally.ended_since)
                lines = [say("digest_new", ended=ended, scored=tally.scored_since)]
                news[run.name, "\n".join(lines + await progress_lines(work, run, tally))].append(digest.chat)
            elif run.phase is Phase.OPEN or asked:
                quiet.append(f"{run.name} ({scored_so_far(run, tally)})")
        if quiet:
            office.tell(digest.chat, say("digest_quiet", studies=", ".join(quiet)))
        spoke = spoke or bool(quiet or news)
        await agenda.save_digest(work.db, digest._replace(seen=now))
    for (study, intro), chats in news.items():
        await office.order(Job(Task.DIGEST, tuple(chats), study, say("digest_heading", study=study), intro))
    return spoke
