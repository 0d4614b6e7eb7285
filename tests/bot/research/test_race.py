"""A live race, and a system that joins later."""

import asyncio

import pytest

from analysis.data.dataset import Standing
from analysis.stats import deciding
from bot import verbs
from bot.research import jobs
from content.model.race import ROUNDS, Look
from labs import PATIENCE, favouring_alpha, quick_study, text_of
from small_studies import edited, with_question

THREE = ("alpha", "beta", "gamma")


@pytest.fixture
def verdicts(monkeypatch):
    """What each round's look decides, so that a race needs only a few readers."""
    decided, real = {}, deciding._look

    def look(evidence, rules, racing, round, out=None):
        if round == ROUNDS:
            return real(evidence, rules, racing, round, out)
        return Look(round, *decided.get(round, ()))

    monkeypatch.setattr(deciding, "_look", look)
    return decided


def race(**settings):
    return quick_study(**{"systems": THREE, "goal": "best", "participants": 10, "questions": 1} | settings)


def looks_ordered(lab):
    return [job.round for job in lab.jobs if job.task == "look"]


async def test_a_race_drops_systems_and_closes_when_one_is_left(lab, verdicts):
    verdicts |= {1: [("gamma",)], 3: [("beta",), "alpha"]}
    await lab.start(race())
    readers = [await lab.read(), await lab.read()]
    assert "far behind another system so far: “gamma”" in lab.boss.chat.transcript
    status = await lab.ask("/status")
    assert "Round 3 of 10. In the race: “alpha”, “beta”." in status
    assert "Dropped after round 1: “gamma”." in status

    slow = await lab.join()
    readers += [slow, await lab.read()]
    assert "“alpha” has won the race" in lab.boss.chat.transcript
    assert "final report" not in [job.heading.partition(": ")[2] for job in lab.jobs]
    late = await lab.read()
    assert "This study is full" in late.chat.transcript
    await lab.go_on(slow)

    data = lab.data()
    assert "The race ended after round 3 of 10" in lab.jobs[-1].intro
    assert looks_ordered(lab) == [1, 2, 3]
    assert [len(look.seen) for look in data.looks] == [1, 1, 1]
    assert (data.standing, data.sittings["scored"].sum()) == (Standing.REACHED_PLAN, 4)
    assert "gamma" not in set(data.sittings.loc[data.sittings["stage"].astype(int) > 1, "system"])
    assert not any(word in one.chat.transcript for one in [*readers, late] for word in (*THREE, "race"))
    assert "cannot go on" in await lab.ask("/open small")
    assert "cannot go on" in await lab.upload(race(participants=20))


async def test_a_win_that_a_corrected_key_has_undone_is_not_announced(lab, verdicts):
    verdicts |= {1: [("gamma",)], 2: [("beta",), "alpha"]}
    await lab.start(race())
    await lab.read()
    await lab.start(with_question(race(), "q1", key=1), update=True)
    verdicts[1] = [("beta", "alpha"), "gamma"]
    await lab.read()

    assert "Only “alpha” is left, but it is not named best" in lab.boss.chat.transcript
    assert "has won" not in lab.boss.chat.transcript


async def test_a_look_holds_up_no_reader_and_happens_once_across_a_restart(lab, verdicts, monkeypatch):
    verdicts[1] = [("gamma",)]
    begun, run = asyncio.Event(), jobs.in_another_process

    async def endless(order):
        begun.set()
        await asyncio.Event().wait()

    await lab.start(race())
    monkeypatch.setattr(jobs, "in_another_process", endless)
    lab.held_up = True
    await lab.read()
    await asyncio.wait_for(begun.wait(), PATIENCE)
    await lab.read()
    await lab.read()
    await lab.stop()
    monkeypatch.setattr(jobs, "in_another_process", run)
    await lab.start()
    await lab.start()

    assert looks_ordered(lab) == [1, 3]
    assert lab.boss.chat.transcript.count("Dropped, for") == 1


async def test_the_last_look_comes_before_the_final_report_and_again_after_a_refill(lab, verdicts):
    await lab.start(race(participants=2))
    await lab.read()
    await lab.read()
    assert [(job.task, job.round) for job in lab.jobs] == [("look", 5), ("look", 10), ("report", 0)]

    await lab.ask(f"/exclude {lab.data().participants['participant'][0]} a test")
    await lab.ask("/open small")
    await lab.tap("Yes, reopen")
    assert [look.round for look in lab.data().looks] == [5]
    await lab.read()
    assert [(look.round, len(look.seen)) for look in lab.data().looks] == [(5, 1), (10, 2)]


async def test_a_look_that_fails_is_reported_and_the_race_goes_on(lab, monkeypatch):
    monkeypatch.setattr("analysis.findings.findings.Findings.look", lambda *_: 1 / 0)
    await lab.start(race(participants=2))
    await lab.read()
    await lab.read()

    assert lab.boss.chat.transcript.count("could not be compared") == 2
    assert lab.data().standing is Standing.REACHED_PLAN


async def test_a_race_keeps_its_goal_and_systems_and_a_new_plan_ends_its_looks(lab, verdicts):
    await lab.start(race())
    await lab.read()

    assert "cannot join" in await lab.upload(race(systems=(*THREE, "delta")))
    assert 'goal: "best" → "ranking"' in await lab.upload(race(goal="ranking"))
    assert "cannot change" in await lab.upload(race(reference="beta"))
    assert "ends the race's looks" in await lab.upload(race(participants=2))
    await lab.tap("Yes, replace it")
    await lab.read()
    assert (looks_ordered(lab), lab.data().standing) == ([1], Standing.CLOSED_UNSEEN)


async def test_a_race_closed_early_has_no_last_look_and_an_erased_reader_leaves_none(lab, verdicts):
    await lab.start(race())
    reader = await lab.read()
    await lab.ask("/close")
    await lab.tap("Yes, close it")
    assert (looks_ordered(lab), lab.data().standing) == ([1], Standing.CLOSED_UNSEEN)

    await lab.ask("/forget", reader)
    await lab.tap(0, reader)
    assert lab.data().looks == (Look(1),)
    assert not lab.rows("SELECT * FROM seen_sittings")


async def test_a_pilot_is_no_part_of_the_race(lab):
    await lab.start()
    await lab.upload(race(participants=2))
    await lab.ask("/pilot 2")
    await lab.read()
    await lab.read()
    assert not looks_ordered(lab)


async def test_a_system_joins_a_closed_study_as_a_new_stage(lab):
    await lab.start(quick_study(participants=2))
    await lab.read(picks=favouring_alpha)
    await lab.read(picks=favouring_alpha)
    larger = quick_study(systems=THREE, participants=5)

    assert "Raise participants" in await lab.upload(edited(larger, participants=2))
    told = await lab.start(larger, update=True)
    assert all(part in told for part in ("system gamma: added", "leaves 3 readers", "anytime", "/open"))
    await lab.ask("/open small")
    await lab.tap("Yes, reopen")
    for _ in range(3):
        await lab.read()

    data = lab.data()
    assert sorted(zip(data.sittings["stage"].astype(int), data.sittings["system"], strict=True)) == [
        *((1, system) for system in THREE[:2]),
        *((2, system) for system in THREE),
    ]
    assert data.standing is Standing.EXTENDED
    assert "• alpha: 2 sittings (1 in this stage)" in text_of(await lab.send("/status"))


def test_a_simulated_race_ends_early_with_the_best_system():
    study = race(texts=4, questions=5, texts_per_participant=4)
    results = verbs.simulate(study, readers=60, quality={"alpha": 0.9, "beta": 0.5, "gamma": 0.3})
    findings = results.assessment.findings

    assert findings.decision.best == "alpha"
    assert set(findings.decision.race.dropped) == {"beta", "gamma"}
    assert len(findings.dataset.participants) == 6 * findings.dataset.looks[-1].round < 60
