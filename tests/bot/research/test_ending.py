"""Ending a class now, and what waits for readers otherwise."""

from bot.research import lifecycle
from bot.research.wording import say
from labs import PATIENCE, csv_rows, files_of, quick_study
from small_studies import with_question
from web_tabs import on_the_web


def phases(lab):
    return dict(lab.rows("SELECT name, phase FROM studies"))


async def test_end_stops_everyone_and_the_report_and_unlink_follow_at_once(lab):
    await lab.start(quick_study(participants=30, completion={"finished": "PAID"}))
    await lab.read()
    late = await lab.join(until="Question 2")

    assert "This stops 1 reader" in await lab.ask("/end")
    assert "small: final report" in await lab.tap("Yes, end it now")

    assert "PAID" in late.chat.transcript
    sittings = lab.data().sittings[["scored", "status", "left_out", "stopped"]]
    assert sittings.to_numpy().tolist() == [[1, "finished", "", 0], [0, "ended", "ended", 0]]
    lab.skipped.clear()
    report = files_of(await lab.send("/report"))["report.html"].decode()
    assert "We left out 1 sitting (under way when the study was ended)." in report
    assert "closed before its planned size or date, with no score seen" in report
    assert "/stop" not in report
    paid = csv_rows(files_of(await lab.send("/payments"))["payments.csv"])
    assert [(row["completion"], row["texts"], row["ended_early"]) for row in paid] == [
        ("PAID", "0", "1"),
        ("PAID", "1", "0"),
    ]
    assert await lab.ask("/end small") == say("end_already", study="small")
    await lab.send("/unlink")
    assert say("unlinked", study="small") in await lab.tap("Yes, cut the link")


async def test_a_reason_never_brings_an_id_into_the_report(lab):
    await lab.start(quick_study())
    await lab.read("small_S1")
    await lab.read("small_S2")
    await lab.send("/exclude S2 s2 was on the phone to S1")
    assert [one.reason for one in lab.data().decisions] == ["[removed] was on the phone to [removed]"]


async def test_what_waits_says_for_how_long_and_how_to_end_it(lab):
    await lab.start(quick_study(minutes=10))
    await lab.join()
    await lab.send("/close")
    assert "1 reader. If they have left, the wait ends in about 12 minutes" in await lab.tap("Yes, close it")
    closed = lab.boss.chat.card
    refusal = await lab.ask("/unlink")
    assert "12 minutes" in refusal and "/end small" in refusal

    await lab.tap("End it now", on=closed)
    assert "final report" in await lab.tap("Yes, end it now")


async def test_a_pilot_that_was_ended_can_be_changed_at_once(lab):
    await lab.start()
    await lab.upload(quick_study())
    await lab.send("/pilot 3")
    await lab.join()
    changed = with_question(quick_study(), "q1", key=1)
    assert "/end small" in await lab.upload(changed)

    await lab.send("/end")
    assert "pilot report" in await lab.tap("Yes, end it now")
    await lab.upload(changed)
    assert "small is updated" in await lab.tap("Yes, replace it")


async def test_a_final_report_does_not_wait_for_a_channel_that_is_off(lab, monkeypatch):
    async with on_the_web(lab.database, quick_study()) as site:
        await site.tab().begin()
    await lab.start()
    await lab.send("/close")
    assert "small: final report" not in await lab.tap("Yes, close it")

    monkeypatch.setattr(lifecycle, "_CHANNEL_SECONDS", 0)
    await lab.turn()
    await lab.boss.until(lambda: "small: final report" in lab.boss.chat.transcript, PATIENCE)


async def test_a_study_that_a_wrong_clock_closed_goes_on_as_it_was(lab):
    date = {"closes_at": "2027-03-05T12:00:00Z"}
    await lab.start(*(quick_study(name=name, **date) for name in ("open", "paused", "by-hand")))
    await lab.send("/pause paused")
    await lab.send("/close by-hand")
    await lab.tap("Yes, close it")
    await lab.heard(lab.boss, lambda: lab.set_time("2031-01-01T01:00Z"))
    assert set(phases(lab).values()) == {"closed"}

    said = await lab.heard(lab.boss, lambda: lab.set_time("2027-03-01T13:00Z"))

    assert phases(lab) == {"open": "open", "paused": "paused", "by-hand": "closed"}
    assert say("closed_too_soon", study="open", phase="open") in [one.text for one in said]
    await lab.read("open")


async def test_a_bare_command_that_acts_at_once_never_guesses_the_study(lab):
    await lab.start(quick_study())
    await lab.upload(quick_study(name="draft"))
    await lab.send("/close")
    await lab.tap("Yes, close it")

    [which] = await lab.send("/open")
    assert [button.label for button in which.buttons] == ["draft · draft", "small · closed"]
    await lab.tap("small · closed")
    await lab.tap("Yes, reopen")
    for again in ("/open", "/pilot 3", "/pause"):
        assert await lab.ask(again) == say("which_study")
    assert phases(lab) == {"small": "open", "draft": "draft"}


async def test_closing_a_pilot_ends_it_but_not_by_a_guess(lab):
    await lab.start(quick_study())
    await lab.upload(quick_study(name="draft"))
    await lab.send("/pilot draft 3")
    assert await lab.ask("/close") == say("which_study")
    assert say("pilot_stopped", study="draft") in await lab.tap("draft · in a pilot")
    assert phases(lab) == {"small": "open", "draft": "draft"}


async def test_a_preview_says_that_it_is_over_and_stop_then_stops_nothing(lab):
    await lab.start(quick_study())
    await lab.send("/preview t1 alpha")
    await lab.go_on(lab.boss, "Question 3")
    assert say("preview_over", study="small") in await lab.tap(0)

    assert await lab.ask("/stop") == say("nothing_to_stop")
    assert "Digests come here daily" in await lab.ask("/digest")


async def test_a_study_s_name_is_no_time_zone(lab):
    await lab.start(quick_study(name="paris"))
    for line in ("/digest paris", "/digest paris weekly", "/digest paris now"):
        assert say("digest_covers_all") in await lab.ask(line)
    assert "Nothing new in paris" in await lab.tap("Send one now")
    assert "daily at 09:00 UTC" in await lab.ask("/digest")
