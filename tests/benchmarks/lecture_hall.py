"""A hall of simulated readers on Fuji's design, under Telegram's rate limits and 100 ms of latency."""

import argparse
from itertools import pairwise

import rig

from bot.simulator import FloodLimits, Simulator
from bot.simulator.readers import CardKind, Choice, Habits, simulated_readers
from content.examples import example_folders
from content.loading import require_study
from content.wording.catalogue import Catalogues
from lone_reader import ACCOUNT

LATENCY, RATE = 0.1, 30
THINKING = {"chunk_seconds": 60, "question_seconds": 15, "sigma": 0.5}
MESSAGES_BESIDES = 5
# A tap cannot be timed before it arrives. That takes up to two round trips, which is no wait for a turn.
MOST_CHARGED = 0.5
NOTICEABLE_SECONDS = 2


async def benchmark(folder, targets, options):
    study = require_study(example_folders()["steps"])
    database = await rig.new_database(folder / "hall.db", study)
    habits = Habits(nudge_after=None, **({} if options.no_thinking else THINKING))
    async with (
        Simulator(flood=FloodLimits(), latency=LATENCY) as telegram,
        rig.serving(telegram, database, rate=RATE),
    ):
        readers = simulated_readers(telegram, study, options.readers, seed=options.seed, habits=habits)
        start = telegram.now()
        await rig.arrive(readers, options.within)
        seconds = telegram.now() - start
        await telegram.until(lambda: not rig.count(database, "outbox"), 60)

    targets.note(f"{len(readers)} simulated readers came within {options.within} s and took {seconds:.0f} s")
    given = sum(len(reader.answers) + len(reader.ratings) for reader in readers)
    stored = rig.count(database, "answers WHERE reply != 'timeout'") + rig.count(database, "ratings")
    targets.check(stored == given, f"{stored} answers and ratings on disk", f"the {given} given")
    calls = [call for call in telegram.calls if call.chat]
    refused = sum(call.status == 429 for call in calls)
    targets.check(
        refused < 0.005 * len(calls), f"{refused} of {len(calls)} sends and edits got a 429", "under 0.5%"
    )
    if options.no_thinking:
        judge_duration(targets, readers, seconds)
    else:
        judge_replies(targets, readers)
    judge_waits(targets, readers, database, Catalogues(study).pick("en")("busy"))
    judge_clocks(targets, readers, database)


def judge_duration(targets, readers, seconds):
    steps = sum(choice.step is not CardKind.OTHER for reader in readers for choice in reader.choices)
    floor = (steps + MESSAGES_BESIDES * len(readers)) / RATE
    targets.check(seconds <= 1.15 * floor, f"{seconds / floor:.2f} times the floor of {floor:.0f} s", "1.15")


def judge_replies(targets, readers):
    acknowledged = rig.acknowledgements(tap for reader in readers for tap in reader.person.taps)
    targets.check(rig.p99(acknowledged) <= 1, f"tap acknowledged: {rig.spread(acknowledged)}", "p99 1 s")
    waits = [wait for reader in readers for _, step, wait in replies(reader) if step is CardKind.QUESTION]
    targets.check(rig.p99(waits) <= 2, f"next question shown: {rig.spread(waits)}", "p99 2 s")


def judge_waits(targets, readers, database, busy):
    running, starting = [], []
    for reader in readers:
        for tap, _, wait in replies(reader):
            (running if tap.at > rig.timed(reader)[0].card.shown_at else starting).append(wait)
    targets.note(f"wait for a card before the text: {rig.spread(starting)}")
    targets.check(
        rig.p99(running) <= max(rig.p99(starting), NOTICEABLE_SECONDS),
        f"wait for a card in a sitting: {rig.spread(running)}",
        "no longer than before the text",
    )
    first = [opening_wait(reader) for reader in readers]
    targets.note(f"wait for the first message: {rig.spread(first)}")
    long = [tap for reader in readers for tap, _, wait in replies(reader) if wait > NOTICEABLE_SECONDS]
    told = sum(tap.toast == busy for tap in long)
    targets.check(
        told == len(long), f"told in {told} of {len(long)} waits over {NOTICEABLE_SECONDS} s", "all"
    )
    waited = dict(rig.rows(database, f"SELECT {ACCOUNT}, waited FROM enrolments"))
    seen = [opening_wait(reader) + sum(wait for *_, wait in replies(reader)) for reader in readers]
    targets.note(f"a reader's whole wait, as reported: {rig.spread(list(waited.values()))}")
    errors = [abs(waited[reader.person.id] - wait) for reader, wait in zip(readers, seen, strict=True)]
    targets.note(f"its distance from the wait seen in the chat: {rig.spread(errors)}")


def judge_clocks(targets, readers, database):
    finished = "sittings s JOIN enrolments ON id = enrolment WHERE s.status = 'finished'"
    charged = dict(rig.rows(database, f"SELECT {ACCOUNT}, seconds FROM {finished}"))
    extra = [
        (charged[reader.person.id] - sum(c.taps[-1].at - c.card.shown_at for c in cards)) / len(cards)
        for reader in readers
        if reader.person.id in charged and (cards := rig.timed(reader))
    ]
    targets.check(
        max(extra) <= MOST_CHARGED,
        f"charged beyond a card's time on screen, in {len(extra)} finished sittings: {rig.spread(extra)}",
        f"{MOST_CHARGED} s",
    )


def opening_wait(reader):
    return reader.choices[0].card.shown_at - reader.person.chat.messages[0].sent_at


def replies(reader):
    """Each tap that brought a card, with the step that the card asks for and the wait for it."""
    cards = [*reader.choices, Choice(CardKind.OTHER, reader.ending)]
    for before, after in pairwise(cards):
        if before.taps:
            yield before.taps[-1], after.step, after.card.shown_at - before.taps[-1].at


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--readers", type=int, default=500)
    parser.add_argument("--within", type=float, default=60, help="seconds over which they open the link")
    parser.add_argument("--no-thinking", action="store_true")
    parser.add_argument("--seed", type=int, default=1)
    rig.run(benchmark, parser.parse_args())
