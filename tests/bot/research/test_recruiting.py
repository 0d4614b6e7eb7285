"""Previewing, piloting, opening, watching and closing a study."""

import asyncio
import io

import segno

from analysis.data.dataset import Standing
from bot.research.wording import say
from bot.store import progress
from content.wording.catalogue import Catalogues
from labs import csv_rows, files_of, quick_study, text_of

to_readers = Catalogues().pick("en")


def final_reports(person):
    return [message.text for message in person.chat.messages if ": final report" in message.text]


async def latecomer(lab):
    return await lab.ask("/start small", lab.telegram.person())


async def test_starting_prints_the_link_once(lab):
    assert (await lab.start(quick_study())).count("?start=small") == 1


async def test_five_previews_move_neither_balance_nor_scores(lab):
    await lab.start(quick_study(readers_per_cell=1))
    before = await lab.ask("/status")
    for _ in range(5):
        await lab.send("/preview t1 beta")
        await lab.go_on(lab.boss)

    assert lab.boss.chat.transcript.count("Story small t1, wording 1.") == 5
    assert await lab.ask("/status") == before
    data = lab.data()
    assert data.answers.empty and data.sittings.empty and data.participants.empty
    await lab.read()
    await lab.read()
    assert sorted(lab.data().sittings["system"]) == ["alpha", "beta"]


async def test_any_cell_can_be_reached_by_buttons(lab):
    await lab.start(quick_study(texts=10, name="n" * 32), quick_study())
    await lab.send("/preview")
    for label in (f"{'n' * 32} · open", "More…", "t10", "beta"):
        await lab.tap(label)
    await lab.go_on(lab.boss)
    assert "t10, wording 1." in lab.boss.chat.transcript


async def test_a_preview_offers_the_list_for_a_name_that_it_does_not_know(lab):
    await lab.start(quick_study(texts=2, systems=("beta", "beta 2")))
    assert await lab.ask("/preview t3 beta") == say("preview_text", study="small")
    assert await lab.ask("/preview t2 gamma") == say("preview_cell", text="t2")
    await lab.send("/preview t2 beta 2")
    assert lab.rows("SELECT subject FROM actions WHERE action = 'preview'") == [("t2/en/beta 2",)]


async def test_a_pilot_ends_itself_and_stays_outside_the_results(lab):
    await lab.start(quick_study(readers_per_cell=2))
    await lab.send("/pilot 2")
    await lab.read()
    second = await lab.join()
    assert "1 of 2 sittings scored" in await lab.ask("/status")
    assert await latecomer(lab) == to_readers("wait")

    await lab.go_on(second)

    assert "The pilot has 2 sittings by 2 readers." in lab.boss.chat.last.text
    assert "small · draft" in await lab.ask("/status")
    assert "The pilot has 2 sittings" in await lab.ask("/report")
    await lab.send("/open")
    assert "0 of 4 sittings scored" in await lab.ask("/status")
    assert lab.data().sittings["scored"].sum() == 0


async def test_a_pilot_can_be_ended_early_and_cannot_follow_real_readers(lab):
    await lab.start(quick_study())
    assert await lab.ask("/pilot 0") == say("pilot_size", most=200)
    await lab.send("/pilot 5 small")
    await lab.send("/status")
    assert "No pilot sitting has ended yet." in await lab.tap("End the pilot")

    await lab.send("/open")
    await lab.read()
    assert await lab.ask("/pilot 3") == say("pilot_too_late", study="small")


async def test_a_pilot_of_a_mistyped_study_leaves_the_open_one_alone(lab):
    await lab.start(quick_study())
    for words in ("wmt24 5", "wmt24", "5 wmt24"):
        assert await lab.ask(f"/pilot {words}") == say("no_such_study", name="wmt24", names="small")
    assert "small · open" in await lab.ask("/status")
    assert "The pilot of small takes 5 readers" in await lab.ask("/pilot Small 5")


async def test_pausing_lets_the_admitted_finish_all_their_texts(lab):
    await lab.start(quick_study(texts=2, texts_per_participant=2))
    reader = await lab.join()
    await lab.send("/pause")
    assert await latecomer(lab) == to_readers("paused")

    await lab.go_on(reader)
    await lab.send("/open")
    await lab.read()

    assert list(lab.data().sittings["scored"]) == [1] * 4


async def test_closing_asks_first_and_the_report_waits_for_the_last_reader(lab):
    await lab.start(quick_study(texts=2, texts_per_participant=2, readers_per_cell=5))
    reader = await lab.join()
    assert "ordinary test" in await lab.ask("/close")
    await lab.tap("Cancel")
    # Only the button confirms.
    await lab.send("/close small !")
    assert lab.rows("SELECT phase FROM studies") == [("open",)]

    await lab.tap("Yes, close it")
    assert await latecomer(lab) == to_readers("closed")
    assert final_reports(lab.boss) == []
    await lab.go_on(reader)

    assert len(final_reports(lab.boss)) == 1
    assert lab.data().standing is Standing.CLOSED_UNSEEN
    assert list(lab.data().sittings["scored"]) == [1, 1]


async def test_a_double_tap_acts_once_and_leaves_its_outcome_showing(lab):
    await lab.start(quick_study())
    [question] = await lab.send("/close")
    await lab.heard(lab.boss, lambda: [lab.boss.tap(0, question) for _ in range(2)])
    assert lab.boss.chat.find(question.id).text == say("closed", study="small")
    assert len(final_reports(lab.boss)) == 1


async def test_a_study_admits_no_more_than_it_needs_and_closes_itself(lab):
    await lab.start(quick_study(readers_per_cell=1, completion={"full": "FULL-CODE"}))
    *admitted, third = [await lab.join(until="Before you start") for _ in range(3)]
    said = await lab.heard(third, lambda: [person.tap("Start") for person in (*admitted, third)])
    assert to_readers("wait") in text_of(said)

    await lab.leave(admitted[0])
    await lab.tap("Try again", third)
    await lab.go_on(third)
    assert final_reports(lab.boss) == []
    await lab.go_on(admitted[1])

    data = lab.data()
    assert sorted(data.sittings.query("scored == 1")["system"]) == ["alpha", "beta"]
    assert data.standing is Standing.REACHED_PLAN
    told = await latecomer(lab)
    assert to_readers("full") in told and "FULL-CODE" in told
    await lab.start()
    [report] = final_reports(lab.boss)
    assert say("closed_at_plan") in report


async def test_a_study_closes_at_its_date_even_if_the_bot_was_down(lab):
    await lab.start(quick_study(readers_per_cell=9, closes_at="2027-03-01T18:00:00+02:00"))
    await lab.read()
    assert "It closes on 2027-03-01 at 18:00 UTC+0200." in await lab.ask("/status")
    await lab.stop()

    lab.set_time("2027-03-01T16:00:01Z")
    await lab.start()

    [report] = final_reports(lab.boss)
    assert say("closed_at_date") in report
    assert lab.data().standing is Standing.REACHED_PLAN
    assert await latecomer(lab) == to_readers("closed")
    assert await lab.ask("/open") == say("open_overdue", study="small")


async def test_a_full_study_reopens_only_with_a_larger_plan_and_is_then_extended(lab):
    await lab.start(quick_study(participants=1))
    await lab.read()
    assert await lab.ask("/open") == say("open_filled", study="small")

    assert say("update_replans") in await lab.upload(quick_study(participants=2))
    await lab.tap("Yes, replace it")
    assert say("reopen_extends") in await lab.ask("/open")
    await lab.tap("Yes, reopen")
    await lab.read()

    assert len(final_reports(lab.boss)) == 2
    assert lab.data().standing is Standing.EXTENDED


async def test_status_counts_people_and_cells(lab):
    await lab.start(quick_study(texts=2, languages=("en", "de"), readers_per_cell=2))
    for then in ("finish", "finish", "stop", "stay"):
        reader = await lab.join(until="How well do you read German")
        await lab.go_on(reader, "🏁" if then == "finish" else "Question 1", level="None")
        if then == "stop":
            await lab.leave(reader)
    await lab.read(level="Basic")

    lines = (await lab.ask("/status")).splitlines()

    assert lines[2:6] == ["Reading now: 1", "Finished: 2", "Dropped out: 1", "Screened out: 1"]
    assert lines[7] == "2 of 8 sittings scored (25%)."
    assert lines[8].startswith("At this rate it is done in about")
    assert lines[9] == "⚠️ Nobody enrolled reads German well enough, so 2 cells cannot fill."
    assert lines[11:13] == ["Full cells: 1 of 4", "Readers in a cell: 0 to 2 (2 planned)"]
    assert lines[13] == say("by_system") and lines[14].startswith("• alpha")


async def test_status_tells_a_second_arrival_from_someone_who_met_the_texts(lab):
    await lab.start(quick_study())
    for _ in range(2):
        await lab.read("small_s123")
    told = await lab.ask("/status")
    assert say("people_came_again", count=1) in told and "Had met" not in told


async def test_the_forecast_follows_the_weeks_pace(lab):
    await lab.start(quick_study(participants=10))
    await lab.read()
    await lab.read()
    await lab.stop()
    lab.ahead += 2 * 24 * 3600
    await lab.start()
    assert "At this rate it is done in about 8 days." in await lab.ask("/status")


async def test_with_several_studies_a_command_asks_which_and_touches_no_other(lab):
    await lab.start(quick_study(), quick_study(name="other"))
    assert "The studies are: small, other." in await lab.ask("/pause smal")
    assert await lab.ask("/pause") == say("which_study")
    await lab.tap("other · open")
    assert (await lab.ask("/studies")).splitlines()[2:] == ["• other · paused", "• small · open"]
    await lab.send("/open")
    assert "other is open" in await lab.tap(0)


async def test_the_link_comes_with_its_qr_code(lab):
    await lab.start(quick_study())
    said = await lab.send("/link")
    link, expected = f"https://t.me/{lab.telegram.username}?start=small", io.BytesIO()
    segno.make_qr(link, error="m").save(expected, kind="png", scale=24)
    assert link in text_of(said)
    assert files_of(said) == {"small.png": expected.getvalue()}


async def test_a_researcher_who_opens_the_link_is_offered_the_preview(lab):
    await lab.start(quick_study())
    for act in (
        lambda: lab.boss.send("/start"),
        lambda: lab.boss.open_link("small_s123"),
        lambda: lab.boss.tap_data("join:small"),
    ):
        [said] = await lab.heard(lab.boss, act)
        assert [button.label for button in said.buttons] == ["Preview small"]
    assert lab.rows("SELECT * FROM enrolments") == []
    assert await lab.tap("Preview small") == say("preview_cell", text="t1")


async def test_a_reader_who_becomes_a_researcher_may_finish_but_not_begin(lab):
    await lab.start(quick_study())
    begun, waiting = await lab.join(), await lab.join(until="Before you start")
    await lab.start(researchers=[lab.boss, begun, waiting])
    assert await lab.tap("Start", waiting) == say("own_study", study="small")
    await lab.read(person=begun)
    assert list(lab.data().sittings["scored"]) == [1]


async def test_opening_during_a_pilot_still_brings_its_report_with_its_last_reader(lab):
    await lab.start(quick_study())
    await lab.send("/pilot 5")
    await lab.read()
    last = await lab.join()
    assert say("pilot_report_follows") in await lab.ask("/open")
    await lab.start()
    await lab.go_on(last)
    assert lab.boss.chat.transcript.count("small: pilot report") == 1
    assert "The pilot has 2 sittings by 2 readers." in lab.boss.chat.last.text


async def test_a_pilot_asks_before_it_turns_away_people_who_agreed(lab):
    await lab.start(quick_study())
    await lab.join(until="Before you start")
    assert "small has 1 reader who agreed" in await lab.ask("/pilot 3")
    assert lab.rows("SELECT phase FROM studies") == [("open",)]
    assert "takes 3 readers" in await lab.tap("Yes, start the pilot")


async def test_status_and_payments_agree(lab):
    await lab.start(quick_study())
    await lab.read("small_a")
    await lab.send("/exclude a cheated")
    for returns in (True, False):
        reader = await lab.join()
        await lab.leave(reader)
        if returns:
            await lab.read(person=reader)

    status = await lab.ask("/status")

    rows = csv_rows(files_of(await lab.send("/payments"))["payments.csv"])
    assert sorted(row["status"] for row in rows) == ["finished", "incomplete", "stopped"]
    for key in ("finished", "incomplete", "dropped_out"):
        assert say(f"people_{key}", count=1) in status
    assert "\n\nLeft out of the results by /exclude: 1 reader\n\n" in status


async def test_readers_go_on_while_a_status_is_worked_out(lab, monkeypatch):
    begun, released, counts = asyncio.Event(), asyncio.Event(), progress.headcount

    async def slow(*arguments):
        begun.set()
        await released.wait()
        return await counts(*arguments)

    monkeypatch.setattr(progress, "headcount", slow)
    await lab.start(quick_study())
    lab.boss.send("/status")
    await begun.wait()
    lab.held_up = True
    await lab.read()
    assert "Finished: 1" in text_of(await lab.heard(lab.boss, released.set))


async def test_status_leaves_out_a_sitting_that_was_too_fast(lab):
    await lab.start(quick_study(body=" word" * 400, min_answer_seconds=1e-9))
    reader = lab.telegram.person()
    await lab.send("/start small", reader)
    while reader.chat.card:
        labels = [button.label for button in reader.chat.card.buttons]
        await lab.tap("Good" if "Good" in labels else 0, reader)
    assert f"0 sittings scored.\n{say('too_fast', sittings='1 sitting')}" in await lab.ask("/status")
    assert list(lab.data().sittings["scored"]) == [0]
