"""New studies and new versions, from the chat and from the command line."""

import io
import re
from zipfile import ZipFile

import pytest
from openpyxl import Workbook

from bot.research.wording import say
from content.problems import Refusal
from labs import files_of, quick_study, text_of
from small_studies import edited, with_question
from study_forms import Material

STUDY = quick_study()
CORRECTED = with_question(STUDY, "q1", key=1)
REWORDED = with_question(STUDY, "q2", question="What else?")


async def send_file(lab, name, content):
    return await lab.heard(lab.boss, lambda: lab.boss.send_document(name, content))


async def test_an_upload_waits_as_a_draft(lab):
    await lab.start()
    told = await lab.upload(STUDY, "workbook")
    assert "small: 1 text in English, 2 systems" in told and "stored as a draft" in told
    await lab.send("/start small", lab.telegram.person())
    assert lab.rows("SELECT * FROM enrolments") == []
    assert say("unchanged", study="small") in await lab.upload(STUDY)


async def test_a_faulty_upload_gets_its_findings_and_is_not_stored(lab, tmp_path):
    await lab.start()
    material = Material()
    material.tables["questions"] += [["ferry", f"Why {n}?", "a", "b", "c", "E"] for n in range(20)]

    said = await send_file(lab, "My study.ZIP", material.save(tmp_path, "zip").read_bytes())

    assert "My study.ZIP was not stored" in text_of(said) and "row 5" in text_of(said)
    assert "row 24" in files_of(said)["findings.txt"].decode()
    assert await lab.ask("/studies") == say("no_studies")


@pytest.mark.parametrize(
    ("name", "size", "answer"),
    [
        ("questions.csv", 9, say("upload_kind")),
        ("leaflet.docx", 9, say("upload_kind")),
        ("big.zip", 20 * 2**20 + 1, say("upload_size")),
        ("../broken.zip", 9, "broken.zip was not stored"),
        ("broken.xlsx", 9, "broken.xlsx was not stored"),
        ("My study (2).xlsx", 9, "• My study (2).xlsx: is damaged"),
    ],
)
async def test_a_file_that_is_no_study_is_refused_with_the_cause(lab, name, size, answer):
    await lab.start()
    assert answer in text_of(await send_file(lab, name, b"x" * size))


async def test_a_corrected_key_needs_a_yes_and_then_rescores(lab):
    await lab.start(STUDY)
    await lab.read()
    assert "t1/q1: key A → B" in await lab.upload(CORRECTED)
    assert list(lab.data().answers["correct"]) == [1, 1, 1]

    assert say("rescored") in await lab.tap("Yes, replace it")

    data = lab.data()
    assert list(data.answers["correct"]) == [0, 1, 1]
    assert list(data.answers["first_correct"]) == [1, 1, 1]
    assert [(one.subject, one.reason) for one in data.decisions] == [("t1/q1", "key A → B")]


async def test_correcting_an_attention_check_brings_back_whom_it_failed(lab):
    right = with_question(quick_study(participants=2), "q3", tags=("check",))
    await lab.start(with_question(right, "q3", key=1))
    await lab.read()
    assert "failing the attention checks: 1 reader" in await lab.ask("/status")

    await lab.upload(right)
    await lab.tap("Yes, replace it")
    await lab.read()

    assert list(lab.data().sittings["scored"]) == [1, 1]
    assert lab.rows("SELECT phase FROM studies") == [("closed",)]


async def test_an_edited_text_is_refused_once_someone_has_read(lab):
    await lab.start(STUDY)
    await lab.join()
    told = await lab.upload(quick_study(body=" More."))
    assert "already has sittings" in told and "translation of t1 by beta: changed" in told
    assert lab.data().study == STUDY


async def test_a_yes_that_comes_after_the_first_reader_is_refused(lab):
    await lab.start(STUDY)
    await lab.upload(REWORDED)
    await lab.join()
    assert "already has sittings" in await lab.tap("Yes, replace it")
    assert lab.data().study == STUDY


async def test_only_the_newest_upload_can_be_confirmed(lab):
    await lab.start(STUDY)
    await lab.upload(REWORDED)
    older = lab.boss.chat.card
    await lab.upload(CORRECTED)
    assert await lab.tap("Yes, replace it", on=older) == say("outdated")
    newest = lab.boss.chat.card
    await lab.tap("Yes, replace it")
    assert lab.data().study == CORRECTED
    assert await lab.tap("Yes, replace it", on=newest) == say("outdated")


async def test_an_edit_waits_for_pilot_readers_and_then_ends_the_pilot(lab):
    await lab.start(STUDY)
    await lab.send("/pilot 3")
    reader = await lab.join()
    assert say("must_wait", study="small") in await lab.upload(REWORDED)
    await lab.go_on(reader)

    await lab.upload(REWORDED)
    assert say("update_ends_pilot") in await lab.tap("Yes, replace it")
    assert "The pilot has 1 sitting" in await lab.ask("/report")


async def test_an_edit_waits_for_an_earlier_pilots_reader_too(lab):
    await lab.start(STUDY)
    await lab.send("/pilot 3")
    await lab.join()
    await lab.send("/pause")
    await lab.send("/pilot 3")
    assert say("must_wait", study="small") in await lab.upload(REWORDED)


async def test_a_rewritten_question_does_not_inherit_an_exclusion(lab):
    await lab.start()
    await lab.upload(STUDY)
    await lab.send("/exclude t1/q2 unclear")
    await lab.send("/exclude t1/q3 too easy")
    await lab.upload(REWORDED)
    await lab.tap("Yes, replace it")
    await lab.send("/open")
    await lab.read()
    assert list(lab.data().answers["excluded"]) == [0, 0, 1]


async def test_the_same_command_line_leaves_a_study_closed_and_corrected(lab):
    await lab.start(STUDY)
    await lab.read()
    await lab.upload(CORRECTED)
    await lab.tap("Yes, replace it")
    await lab.send("/close")
    await lab.tap("Yes, close it")

    printed = await lab.start(STUDY)

    assert "t1/q1: key B → A" in printed and "small · closed" in printed
    assert lab.data().study == CORRECTED


async def test_update_on_the_command_line_follows_the_same_rules(lab):
    await lab.start(STUDY)
    await lab.read()
    with pytest.raises(Refusal, match="question t1/q2: changed"):
        await lab.start(REWORDED, update=True)
    retitled = edited(CORRECTED, title="Ferries")
    await lab.start(retitled, update=True)
    assert lab.data().study == retitled


async def test_a_draft_is_never_replaced_unasked_and_both_can_be_kept(lab):
    await lab.start()
    ann = await lab.invite("Ann")
    await lab.upload(STUDY)
    assert "sent by Researcher 1" in await lab.upload(REWORDED, person=ann)
    question = ann.chat.card
    assert lab.data().study == STUDY

    assert await lab.tap("Keep both", ann) == say("draft_stored", study="small-2")

    assert await lab.tap("Yes, replace it", ann, question) == say("outdated")
    assert await lab.tap("Cancel", ann, question) == say("cancel_too_late")
    assert lab.data("small").study == STUDY
    assert lab.data("small-2").study == edited(REWORDED, name="small-2")


async def test_documents_become_a_study_for_the_class_that_the_researcher_names(lab):
    await lab.start()
    rows = "".join(f"Text {n}.,Mill {n}.,Wheel {n}.\n" for n in range(40))
    asked = await send_file(lab, "My leaflets.csv", f"source,deepl,google\n{rows}".encode())
    assert say("import_question") in text_of(asked)
    assert say("import_dropped") in await lab.ask("/help")
    await send_file(lab, "My leaflets.csv", f"source,deepl,google\n{rows}".encode())
    assert say("import_unread") in await lab.ask("English 4 pupils")
    assert "is not a known language" in await lab.ask("Elvish 4 5")
    assert "need 2 readers or more" in await lab.ask("en 1 5")

    told = await lab.ask("English from Czech, 4 students, 5 minutes")

    assert "For 4 readers" in told and "by 2 systems (deepl, google)" in told and "needs questions" in told
    assert "my-leaflets" in await lab.ask("/studies")
    assert await lab.ask("/import en 4 5") == say("upload_kind")


def test_the_chat_s_wording_names_no_command_of_the_terminal():
    printed_there = {"differs"}
    assert {
        key for key, text in say.messages.items() if re.search(r"`matura| --\w", str(text))
    } == printed_there


@pytest.mark.parametrize(
    "contents",
    [
        {"translations.csv": "text,system,translation\nt1,a,Hello"},
        {"study.toml": 'name = "x"\nlanguage = "en"'},
        {"study.toml": 'name = "x"\nlanguage = "en"\ngoal = "best"', "translations/deepl.txt": "One."},
        {
            "study.toml": 'name = "x"\nlanguage = "en"',
            "translations/a/t.txt": "A &amp; B",
            "translations/b/t.txt": "C",
        },
    ],
)
async def test_findings_name_no_command_of_the_terminal(lab, contents):
    packed = io.BytesIO()
    with ZipFile(packed, "w") as archive:
        for name, text in contents.items():
            archive.writestr(name, text)
    await lab.start()
    answer = text_of(await send_file(lab, "study.zip", packed.getvalue()))
    assert "•" in answer and not re.search(r"`matura| --\w", answer)


async def test_a_workbook_of_translations_is_told_which_heading_it_lacks(lab):
    await lab.start()
    workbook, content = Workbook(), io.BytesIO()
    for row in (["Spanish", "DeepL", "Google"], ["Hola.", "Hello.", "Hi."]):
        workbook.active.append(row)
    workbook.save(content)
    assert 'the heading "source"' in text_of(await send_file(lab, "mine.xlsx", content.getvalue()))
