"""Digests: /digest, which chats are due one, and what goes into it."""

from collections import defaultdict
from dataclasses import replace

from bot.conversation.cards import paragraphs
from bot.conversation.events import Address
from bot.conversation.world import Phase, StudyState
from bot.research import schedule
from bot.research.context import Context, Request
from bot.research.status import progress_lines, scored_so_far
from bot.research.wording import button, refusal, say
from bot.store import disclosures, progress, researchers, tasks
from bot.store.progress import Tally
from bot.store.researchers import ACCEPT, CORRECT_KEY, EXCLUDE, INCLUDE, UNDO_ACCEPT, AuditEntry, Researcher
from bot.store.tasks import Digest, Job, JobKind, Route

_CHOICES = {"now": "now", "daily": "daily 09:00", "weekly": "weekly mon 09:00", "off": "off"}
# No schedule waits longer, so a later time was set while the clock was wrong.
_LONGEST_WAIT = 8 * 24 * 3600
_CHANGES = (CORRECT_KEY, EXCLUDE, INCLUDE, ACCEPT, UNDO_ACCEPT)


async def start_daily(context: Context, researcher: Researcher) -> None:
    """Unless they have had access before."""
    if await tasks.digest_of(context.tx.db, researcher.address) is None:
        daily = schedule.Schedule()
        next_at = daily.next_after(context.tx.world.wall)
        await tasks.save_digest(
            context.tx.db, Digest(researcher.address, researcher.number, str(daily), next_at)
        )


async def digest(request: Request) -> None:
    tx = request.tx
    current = await _current(request)
    words = " ".join(request.words).lower()
    # A study's name wins over a city's, but not over the other words of a schedule.
    names_study = set(words.split()) & set(tx.world.studies) - {"on", *_CHOICES, *schedule.DAYS}
    if names_study or not words:
        intro = say("digest_covers_all") if names_study else _describe(current)
        options = [button(say(f"digest_do_{key}"), "digest", line) for key, line in _CHOICES.items()]
        raise request.ask(paragraphs(intro, say("digest_how")), options)
    if words == "now":
        await request.log("digest", subject="now")
        request.toast = say("working")
        if not await _send(request, [current], asked=True):
            raise refusal("digest_idle")
        return
    if words == "off":
        current = replace(current, next_at=None)
    else:
        chosen = schedule.parse(current.schedule)
        if words != "on":
            chosen = schedule.parse(" ".join(request.words), chosen)
        thread = request.routes[0].thread if request.routes else None
        current = replace(current, researcher=request.researcher.number, thread=thread)
        current = replace(current, schedule=str(chosen), next_at=chosen.next_after(tx.world.wall))
    await tasks.save_digest(tx.db, current)
    await request.log("digest", subject=current.schedule if current.next_at else "off")
    request.reply(_describe(current))


async def _current(request: Request) -> Digest:
    """A group starts with no digests, in the time zone of the researcher who asks."""
    if stored := await tasks.digest_of(request.tx.db, request.chat):
        return stored
    own = await tasks.digest_of(request.tx.db, request.researcher.address)
    return Digest(request.chat, request.researcher.number, own.schedule if own else "daily")


def _describe(digest: Digest) -> str:
    if not digest.next_at:
        return say("digest_off")
    date = schedule.parse(digest.schedule).date_of(digest.next_at)
    return say("digest_set", schedule=digest.schedule, date=date)


async def send_due(context: Context) -> None:
    """However many were missed, a chat gets one."""
    db, wall = context.tx.db, context.tx.world.wall
    due = []
    for digest in await tasks.digests(db):
        if digest.next_at and not wall < digest.next_at < wall + _LONGEST_WAIT:
            renewed = replace(digest, next_at=schedule.parse(digest.schedule).next_after(wall))
            await tasks.save_digest(db, renewed)
            if digest.next_at <= wall:
                due.append(renewed)
    owners = {one.number: one.address for one in context.everyone.values()}
    routes = tuple(Route(one.chat, one.thread, owners.get(one.researcher)) for one in due if one.chat.group)
    await _send(replace(context, routes=routes), due)


async def _send(context: Context, digests: list[Digest], *, asked: bool = False) -> bool:
    """Returns whether there was any study to speak of. A paused one without news is named only if asked."""
    tx, spoke = context.tx, False
    # Chats with the same news share one job.
    news: defaultdict[tuple[str, str], list[Address]] = defaultdict(list)
    for digest in digests:
        quiet, now, scored = [], tx.now, dict(digest.seen_scored)
        entries = await researchers.actions_after(tx.db, digest.seen_action)
        for state in tx.world.studies.values():
            if state.phase not in (Phase.OPEN, Phase.PAUSED):
                continue
            tally = await progress.tally(tx.db, state, digest.seen, now)
            scored[state.name] = tally.scored
            allocator = tx.world.allocator(state)
            if lines := _news(digest, state, tally, entries):
                lines += await progress_lines(tx.db, state, allocator, tally, now)
                news[state.name, "\n".join(lines)].append(digest.chat)
            elif state.phase is Phase.OPEN or asked:
                quiet.append(f"{state.name} ({scored_so_far(allocator, tally)})")
        if quiet:
            context.tell(digest.chat, say("digest_quiet", studies=", ".join(quiet)))
        spoke = spoke or bool(quiet or news)
        last_action = await researchers.last_action(tx.db)
        await tasks.save_digest(tx.db, replace(digest, seen=now, seen_action=last_action, seen_scored=scored))
    for (study, intro), chats in news.items():
        heading = say("digest_heading", study=study)
        if await disclosures.when_seen(tx.db, study):
            await context.order(Job(JobKind.DIGEST, tuple(chats), study, heading, intro))
            continue
        # A digest must not be the first look, which costs the right to close at any size.
        for chat in chats:
            context.tell(chat, paragraphs(intro, say("digest_unseen")), heading)
    return spoke


def _news(digest: Digest, state: StudyState, tally: Tally, entries: list[AuditEntry]) -> list[str]:
    """New sittings, and whatever may have changed the results that this chat was last given."""
    lines = []
    if tally.ended_since:
        ended = say("n_sittings", count=tally.ended_since)
        lines.append(say("digest_new", ended=ended, scored=tally.scored_since))
    earlier = tally.scored - tally.scored_since
    before = digest.seen_scored.get(state.name, earlier)
    done = {entry.action for entry in entries if entry.study == state.name}
    changes = [say("digest_" + action.replace(" ", "_")) for action in _CHANGES if action in done]
    # Erasing leaves no action in the log, and nor does a rule that leaves a reader out.
    if earlier != before or (earlier and changes):
        recount = say("digest_recount", before=before, now=earlier)
        lines.append(say("digest_changed", changes="; ".join(changes) or recount))
    return lines
