"""Exclusions, the table for payments, and recruiting with outside ids."""

import io
from zipfile import ZipFile

import pytest

from analysis.data.dataset import Standing
from analysis.data.export import write_export
from bot.research.wording import say
from labs import csv_rows, files_of, quick_study, text_of
from small_studies import with_question

CODES = {"finished": "DONE", "screened_out": "SCREENED", "failed_check": "https://pay.example/failed"}


def pseudonyms(lab):
    return list(lab.data("small").participants["participant"])


async def table(lab, command, name):
    return csv_rows(files_of(await lab.send(command))[name])


async def test_exclusions_and_their_reasons_reach_the_report(lab):
    lab.skipped = set()
    await lab.start(quick_study(systems=("alpha",)))
    await lab.read(picks=lambda chat: "wrong" if "Question 2" in chat else "right")
    await lab.read(picks=lambda chat: "wrong")
    careful, careless = pseudonyms(lab)
    await lab.send(f"/exclude {careless.upper()} wrote <b>sorry</b> & left")
    await lab.send("/exclude T1/Q2 two options are right")
    await lab.send(f"/exclude {careful} by mistake")
    await lab.send(f"/include {careful} it was a slip")

    said = await lab.send("/report")

    assert "alpha: 100% right · 1 sitting" in text_of(said)
    page = files_of(said)["report.html"].decode()
    for listed in (careless, "wrote &lt;b&gt;sorry&lt;/b&gt; &amp; left", "two options are right", "a slip"):
        assert listed in page


async def test_by_buttons_the_reason_is_asked_for_and_may_come_after_a_restart(lab):
    await lab.start(quick_study())
    await lab.read()
    await lab.send("/exclude")
    await lab.tap("A question")
    assert await lab.tap(1) == say("exclude_reason", subject="t1/q2")
    await lab.start()
    assert await lab.ask("x" * 301) == say("reason_too_long", limit=300)
    await lab.send("ambiguous")
    assert list(lab.data().answers["excluded"]) == [0, 1, 0]

    await lab.send("/include")
    await lab.tap(0)
    await lab.send("it is fine")
    assert list(lab.data().answers["excluded"]) == [0, 0, 0]


async def test_the_wait_for_a_reason_never_ends_in_silence(lab):
    await lab.start(quick_study())
    await lab.send("/exclude t1/q1")
    assert say("reason_dropped", command="exclude") in await lab.ask("/language")
    assert await lab.ask("hello") == say("hint")

    await lab.send("/exclude t1/q2")
    assert say("reason_dropped", command="exclude") in await lab.ask("/status")

    [question] = await lab.send("/exclude t1/q2")
    await lab.send("unclear")
    assert [(one.subject, one.reason) for one in lab.data().decisions] == [("t1/q2", "unclear")]
    assert await lab.tap("Cancel", on=question) == say("cancel_too_late")


async def test_an_outside_id_is_found_however_it_is_typed(lab):
    await lab.start(quick_study(ask_outside_id=True))
    for typed in ("S 123 456", "Stud02", "S1", "S12"):
        await lab.read(types=typed)
    spaced, cased, short, _ = pseudonyms(lab)
    await lab.send("/exclude S 123 456 late")
    await lab.send("/include s123456 not late")
    await lab.send("/exclude S1 2 answers copied")
    await lab.send("/exclude stud02")
    assert cased not in await lab.ask("absent")
    assert [(one.subject, one.reason) for one in lab.data().decisions] == [
        (spaced, "late"),
        (spaced, "not late"),
        (short, "2 answers copied"),
        (cased, "absent"),
    ]


async def test_a_full_study_offers_to_fill_an_excluded_readers_place(lab):
    await lab.start(quick_study(participants=1))
    await lab.read("small_ann")
    assert say("place_free", study="small") in await lab.ask("/exclude ann cheated")
    assert say("reopen_refills") in await lab.tap("Reopen to fill the place")
    await lab.tap("Yes, reopen")
    await lab.read()
    assert list(lab.data().sittings["scored"]) == [0, 1]
    assert lab.data().standing is Standing.REACHED_PLAN


async def test_with_every_question_excluded_status_and_report_agree(lab):
    lab.skipped = set()
    await lab.start(quick_study(questions=1))
    await lab.read()
    warning = say("no_questions_left", texts="t1")
    assert warning in await lab.ask("/exclude t1/q1 unclear")
    assert f"0 sittings scored.\n{warning}" in await lab.ask("/status")
    assert "There are no scores" in await lab.ask("/report")


async def test_an_export_comes_as_tables_and_whole(lab, tmp_path):
    await lab.start(quick_study())
    await lab.read()
    sent = files_of(await lab.send("/export"))
    written = {file.name: file.read_bytes() for file in write_export(lab.data(), tmp_path / "out")}
    with ZipFile(io.BytesIO(sent.pop("small-export.zip"))) as archive:
        assert set(archive.namelist()) == set(written)
        assert {name: archive.read(name) for name in sent} == sent
    assert sent == {name: content for name, content in written.items() if name.endswith(".csv")}


async def test_an_excluded_readers_place_is_filled_again(lab):
    await lab.start(quick_study(readers_per_cell=1), quick_study(name="other"))
    await lab.read("small_ann")
    assert say("subject_nowhere", command="exclude") == await lab.ask("/exclude bob cheated")
    assert "Several studies have that name" in await lab.ask("/exclude t1/q1 unclear")

    assert pseudonyms(lab)[0] not in await lab.ask("/exclude ann")
    await lab.send("cheated")
    await lab.read()
    await lab.read()

    sittings = lab.data("small").sittings
    assert list(sittings["left_out"]) == ["researcher", "", ""]
    assert set(sittings.query("scored == 1")["system"]) == {"alpha", "beta"}


async def test_include_does_not_override_a_failed_check_but_excluding_the_check_does(lab):
    await lab.start(with_question(quick_study(), "q3", tags=("check",)))
    await lab.read(picks=lambda chat: "wrong")
    assert "own rules (failed check)" in await lab.ask(f"/include {pseudonyms(lab)[0]} please")
    assert list(lab.data().sittings["scored"]) == [0]
    await lab.send("/exclude t1/q3 an unfair check")
    assert list(lab.data().sittings["scored"]) == [1]


async def test_each_ending_has_its_code_and_its_row_for_payment_whatever_the_score(lab):
    intake = [
        {"id": "name", "question": "Name?"},
        {"id": "age", "question": "Age?", "options": ["young", "old"]},
    ]
    study = quick_study(completion=CODES, ask_outside_id=True, ask_translator=True, intake=intake)
    await lab.start(with_question(with_question(study, "q2", tags=("check",)), "q3", tags=("check",)))
    people = [
        await lab.read("small_a1", types="=Ann"),
        await lab.read("small_b2", picks=lambda chat: "right" if "Question 2" in chat else "wrong"),
        await lab.read("small_c3", picks=lambda chat: "wrong"),
        await lab.read("small_d4", level="Basic"),
        await lab.read(types="e5"),
    ]
    codes = [CODES[ending] for ending in ("finished", "finished", "failed_check", "screened_out", "finished")]

    rows = await table(lab, "/payments", "payments.csv")

    assert all(code in person.chat.transcript for person, code in zip(people, codes, strict=True))
    assert [row["outside_id"] for row in rows] == ["a1", "b2", "c3", "d4", "e5"]
    assert [row["completion"] for row in rows] == codes
    assert rows[0]["intake_name"] == "'=Ann"
    assert not any(pseudonym in str(rows) for pseudonym in pseudonyms(lab))
    first = (await table(lab, "/export", "participants.csv"))[0]
    assert (first["intake_age"], first["used_translator"]) == ("young", "0")
    assert "intake_name" not in first


async def test_a_second_account_with_the_same_outside_id_is_the_same_participant(lab):
    await lab.start(quick_study(texts=2, texts_per_participant=1))
    await lab.read("small_5f3a")
    await lab.read("small_5f3a")
    assert len(lab.data().sittings) == len(lab.data().participants) == 1
    assert [row["shared_id"] for row in await table(lab, "/payments", "payments.csv")] == ["1"]
    await lab.send(f"/exclude {pseudonyms(lab)[0]} twice")
    assert lab.rows("SELECT excluded FROM enrolments") == [(1,), (1,)]


async def read_first_of_two_texts(lab, **habits):
    await lab.leave(await lab.join("small_5f3a", until="1 of 2", **habits))


@pytest.mark.parametrize("failing", [0, 1])
async def test_a_failed_check_leaves_out_every_account_with_that_outside_id(lab, failing):
    # In a short study, one failed check would be an ending.
    study = quick_study(texts=2, texts_per_participant=2, body=" It goes on." * 200)
    await lab.start(with_question(study, "q3", tags=("check",)))
    picks = [lambda chat: "right"] * 2
    picks[failing] = lambda chat: "wrong"
    await read_first_of_two_texts(lab, picks=picks[0])
    await lab.read("small_5f3a", picks=picks[1])
    assert list(lab.data().sittings["scored"]) == [0, 0]
    assert lab.rows("SELECT sum(seat) FROM enrolments") == [(0,)]

    await lab.send(f"/exclude {pseudonyms(lab)[0]} careless")
    await lab.send(f"/include {pseudonyms(lab)[0]} a slip")
    assert list(lab.data().sittings["scored"]) == [0, 0]

    [(text,)] = lab.rows("SELECT text FROM sittings WHERE enrolment = ?", failing + 1)
    await lab.send(f"/exclude {text}/q3 an unfair check")
    assert list(lab.data().sittings["scored"]) == [1, 1]


async def test_an_exclusion_follows_an_outside_id_into_a_later_account(lab):
    await lab.start(quick_study(texts=2, texts_per_participant=2))
    await read_first_of_two_texts(lab)
    await lab.send("/exclude 5f3a used a translator")
    await lab.read("small_5f3a")
    assert list(lab.data().sittings["scored"]) == [0, 0]
    await lab.send("/include 5f3a a slip")
    assert list(lab.data().sittings["scored"]) == [1, 1]


@pytest.mark.parametrize("restarts", [False, True])
@pytest.mark.parametrize("by_researcher", [False, True])
async def test_an_erased_outside_id_gets_no_text_and_no_code_again(lab, by_researcher, restarts):
    await lab.start(quick_study(completion=CODES))
    ann = await lab.read("small_Student77")
    if by_researcher:
        await lab.send("/erase Student77")
        await lab.tap(say("erase_yes"))
    else:
        await lab.send("/forget", ann)
        await lab.tap("Yes, erase my data", ann)
    if restarts:
        await lab.start()

    again = await lab.read("small_student77")
    assert not any(words in again.chat.transcript for words in ("Story", *CODES.values()))
    assert "DONE" in (await lab.read("small_student78")).chat.transcript


async def test_forgetting_an_arrival_that_read_nothing_leaves_its_id_free(lab):
    await lab.start(quick_study(completion=CODES))
    stranger = await lab.join("small_5f3a", until="How well")
    await lab.send("/forget", stranger)
    await lab.tap("Yes, erase my data", stranger)
    assert "DONE" in (await lab.read("small_5f3a")).chat.transcript
