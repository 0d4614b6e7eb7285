"""A researcher who has only the chat and a spreadsheet app."""

import io

import openpyxl
import pytest

from bot.research.authoring import as_workbook
from bot.research.orders import TEMPLATES
from bot.research.wording import say
from content.examples import example_folders
from content.loading import require_study
from content.problems import Refusal
from labs import csv_rows, files_of, quick_study, text_of
from small_studies import edited, with_question

EXAMPLES = example_folders()


async def send_back(lab, workbook):
    return text_of(await lab.heard(lab.boss, lambda: lab.boss.send_document("edited.xlsx", workbook)))


def read_back(study, folder):
    (folder / "back.xlsx").write_bytes(as_workbook(study, folder).read_bytes())
    return require_study(folder / "back.xlsx")


async def test_a_class_goes_from_an_example_to_its_credit_list(lab):
    await lab.start()
    await lab.send("/new")
    said = await lab.heard(lab.boss, lambda: lab.boss.tap("steps"))
    book, saved = openpyxl.load_workbook(io.BytesIO(files_of(said)["my-steps.xlsx"])), io.BytesIO()
    changes = {"participants": 60, "readers_per_cell": None, "ask_outside_id": True, "min_answer_seconds": 0}
    for setting, value, *_ in book["study"]:
        value.value = changes.get(setting.value, value.value)
    book["intake"].append(["name", "What is your name?"])
    book.save(saved)

    told = await send_back(lab, saved.getvalue())
    assert "The plan takes 60 readers" in told and "Readers needed: about" in told
    await lab.send("/preview nap")
    assert [button.label for button in lab.boss.chat.card.buttons][:3] == ["raw", "words", "compounds"]
    await lab.tap("raw")
    assert await lab.ask("/stop") == "The preview has ended. None of it counts."
    await lab.send("/open")
    await lab.join("my-steps_s123", until="Before you start", types="Ann")

    (row,) = csv_rows(files_of(await lab.send("/payments"))["payments.csv"])
    assert (row["outside_id"], row["intake_name"]) == ("s123", "Ann")


async def test_a_new_workbook_never_takes_a_stored_studys_name(lab):
    await lab.start(quick_study(name="my-study"))
    workbook = files_of(await lab.send("/new study"))["my-study-2.xlsx"]
    assert say("draft_stored", study="my-study-2") in await send_back(lab, workbook)


async def test_a_stored_study_comes_back_unchanged(lab):
    await lab.start()
    await lab.upload(quick_study())
    workbook = files_of(await lab.send("/edit"))["small.xlsx"]
    assert say("unchanged", study="small") in await send_back(lab, workbook)


@pytest.mark.parametrize("name", EXAMPLES)
def test_every_example_is_offered_and_fits_a_workbook(name, tmp_path):
    study = require_study(EXAMPLES[name])
    assert name in TEMPLATES
    assert read_back(study, tmp_path) == study


def test_a_workbook_keeps_the_rarer_parts_of_a_study(tmp_path):
    study = edited(
        with_question(quick_study(systems=("a, b", "c")), "q1", options=("=1", "B", *"uvwxyz"), key=7),
        order=["c", "a, b"],
        extra_answers=[],
        minutes=0.5,
        closes_at="2040-06-01T18:00:00+02:00",
        completion={"finished": "007"},
        intake=[{"id": "age", "question": "Age?", "options": ["young", "old"], "personal": True}],
    ).model_copy(
        update={"wording": {"en": {"agree": "Yes!", "texts": {"one": "a text", "other": "{count} bits"}}}}
    )

    back = read_back(study, tmp_path)

    assert (back.settings, back.questions, back.wording) == (study.settings, study.questions, study.wording)


def test_a_text_too_long_for_a_cell_is_refused_and_not_cut(tmp_path):
    study = quick_study()
    long = study.translations[0].model_copy(update={"translation": "word " * 7000 + "end"})
    with pytest.raises(Refusal, match="translation of t1 by alpha: changed"):
        as_workbook(study.model_copy(update={"translations": (long, *study.translations[1:])}), tmp_path)


async def test_colleagues_get_workbooks_of_different_names(lab):
    await lab.start()
    ann = await lab.invite()
    assert list(files_of(await lab.send("/new study"))) == ["my-study.xlsx"]
    assert list(files_of(await lab.send("/new study", ann))) == ["my-study-2.xlsx"]
