"""Who gets a digest, when, and what it may claim. The lab's calendar starts at noon on Monday 1 March."""

import asyncio
from dataclasses import replace

from analysis.data.dataset import Standing
from analysis.prose.verdict import Assessment
from bot.research.wording import say
from bot.store import disclosures
from labs import ALPHA_WINS, favouring_alpha, files_of, quick_study, text_of
from small_studies import with_question

STUDY = quick_study(participants=40)
NOTHING_NEW = "Nothing new in small (0 of 40 sittings scored)."


async def at(lab, moment, person=None):
    """What comes unasked once it is this time."""
    return text_of(await lab.heard(person or lab.boss, lambda: lab.set_time(moment)))


def seen(lab):
    """Only then does a digest hold scores."""
    disclosures.record_at(lab.database, None, "report")


def digests(chat):
    return [
        message.text for message in chat.messages if message.text.startswith(("small: digest", "Nothing"))
    ]


async def test_it_comes_daily_by_default_and_a_day_with_nothing_new_is_one_line(lab):
    await lab.start(STUDY)
    await lab.read()
    await lab.read()
    assert await at(lab, "2027-03-02T08:50Z") == ""
    told = await at(lab, "2027-03-02T09:00Z")
    assert "2 sittings ended, 2 scored" in told and "2 of 40 sittings scored (5%)" in told

    assert await at(lab, "2027-03-03T09:00Z") == "Nothing new in small (2 of 40 sittings scored)."
    await lab.read()
    assert "1 sitting ended, 1 scored" in await at(lab, "2027-03-04T09:00Z")


async def test_none_comes_while_no_study_is_open(lab):
    await lab.start()
    assert await at(lab, "2027-03-02T09:00Z") == ""
    assert await lab.ask("/digest now") == say("digest_idle")
    await lab.start(STUDY)
    await lab.send("/pause")
    assert await at(lab, "2027-03-03T09:00Z") == ""
    assert await lab.ask("/digest now") == NOTHING_NEW


async def test_a_weekly_one_keeps_its_local_hour_over_a_restart_and_a_change_of_clocks(lab):
    lab.set_time("2027-03-22T07:00Z")
    await lab.start(STUDY)
    await lab.send("/digest daily 12:00 Europe/Warsaw")
    assert "The next is on 2027-03-22 at 09:00." in await lab.ask("/digest weekly mon 09:00")
    assert await at(lab, "2027-03-22T08:00Z") == NOTHING_NEW

    await lab.start()

    assert await at(lab, "2027-03-29T06:50Z") == ""
    assert await at(lab, "2027-03-29T07:00Z") == NOTHING_NEW


async def test_off_lasts_over_a_restart_and_on_brings_back_the_schedule(lab):
    await lab.start(STUDY)
    await lab.send("/digest daily 18:00 Tokyo")
    assert await lab.ask("/digest off") == say("digest_off")
    await lab.start()
    assert await at(lab, "2027-03-05T12:00Z") == ""
    assert "daily at 18:00 Asia/Tokyo" in await lab.ask("/digest on")
    await lab.send("/digest")
    assert await lab.tap("Off") == say("digest_off")


async def test_three_days_down_bring_one_digest_late(lab):
    await lab.start(STUDY)
    await lab.read()
    await lab.stop()
    lab.set_time("2027-03-04T15:00Z")
    await lab.start()
    await lab.start()
    [late] = digests(lab.boss.chat)
    assert "1 sitting ended" in late


async def test_a_clock_that_was_a_year_ahead_does_not_silence_them(lab):
    await lab.start(STUDY)
    assert await at(lab, "2028-03-01T12:00Z") == NOTHING_NEW
    assert await at(lab, "2027-03-01T13:00Z") == ""
    assert await at(lab, "2027-03-02T09:00Z") == NOTHING_NEW


async def test_the_third_recipient_gets_it_though_the_second_blocked_the_bot(lab):
    await lab.start(STUDY)
    second, third = await lab.invite(), await lab.invite()
    await lab.read()
    second.block()
    seen(lab)
    await at(lab, "2027-03-02T09:00Z")
    assert [len(digests(person.chat)) for person in (lab.boss, second, third)] == [1, 0, 1]
    assert len(lab.jobs) == 1


async def test_a_group_gets_digests_and_the_final_report_also_as_a_supergroup(lab):
    await lab.start(quick_study(participants=1))
    group = lab.boss.create_group()
    await at(lab, "2027-03-02T09:00Z")
    assert digests(group) == []

    await lab.send(f"/digest@{lab.telegram.username} daily 10:00", lab.boss.inside(group))
    await at(lab, "2027-03-02T10:00Z")
    upgraded = lab.boss.upgrade_group(group)
    await at(lab, "2027-03-03T10:00Z")
    await lab.read()

    assert len(digests(group)) == len(digests(upgraded)) == 1
    assert upgraded.last.text.startswith("small: final report")


async def test_a_group_that_removes_the_bot_is_forgotten(lab):
    await lab.start(STUDY)
    there = lab.boss.inside(lab.boss.create_group())
    await lab.send(f"/digest@{lab.telegram.username} daily", there)
    await lab.heard(there, there.block)
    assert lab.rows("SELECT address FROM digests") == [(str(lab.boss.id),)]


async def test_a_winner_is_named_only_by_the_anytime_rule(lab):
    lab.skipped = set()
    await lab.start(quick_study(participants=400))
    await asyncio.gather(*(lab.read(picks=favouring_alpha) for _ in range(10)))
    seen(lab)
    said = await lab.send("/digest now")

    assert "Too early to say" in text_of(said) and ALPHA_WINS not in text_of(said)
    assert "alpha: 100% right · 5 sittings" in text_of(said)
    assert "0% to 100%" not in text_of(said) and "too few readers" in text_of(said)
    assert files_of(said)["small.png"].startswith(b"\x89PNG")
    # A single look at the same answers would have named one.
    assert ALPHA_WINS in Assessment.of(replace(lab.data(), standing=Standing.REACHED_PLAN)).verdict.headline

    await asyncio.gather(*(lab.read(picks=favouring_alpha) for _ in range(20)))
    told = await lab.ask("/digest now")
    assert "the anytime-valid 95% interval" in told
    assert ALPHA_WINS in told and "expect a smaller difference" in told


async def test_it_points_out_a_suspect_key(lab):
    lab.skipped = set()
    await lab.start(with_question(STUDY, "q2", key=3))
    await asyncio.gather(*(lab.read() for _ in range(12)))
    seen(lab)
    assert "⚠️ Check the key of t1 q2: 12 chose “2 right” and 0 the key." in await lab.ask("/digest now")


async def test_a_change_to_earlier_results_is_news_once(lab):
    await lab.start(STUDY)
    await lab.read("small_ann")
    leaver = await lab.read()
    await lab.send("/digest now")

    async def next_digest():
        told = await lab.ask("/digest now")
        assert (await lab.ask("/digest now")).startswith("Nothing new")
        return told

    await lab.upload(with_question(STUDY, "q1", key=1))
    await lab.tap("Yes, replace it")
    assert say("digest_key_correction") in await next_digest()
    await lab.send("/exclude ann cheated")
    assert say("digest_exclude") in await next_digest()
    await lab.send("/include ann did not")
    assert say("digest_include") in await next_digest()
    await lab.send("/forget", leaver)
    await lab.tap(0, leaver)
    assert say("digest_recount", before=2, now=1) in await next_digest()


async def test_an_unknown_place_is_refused_and_a_part_can_change_alone(lab):
    await lab.start(STUDY)
    assert "“Kraków”" in await lab.ask("/digest weekly wed 17:31 Kraków")
    assert "weekly Wednesday at 17:31 Europe/Berlin" in await lab.ask("/digest weekly wed 17:31 Berlin")
    assert "weekly Wednesday at 08:15 Europe/Berlin" in await lab.ask("/digest 8:15")
