"""The gaps table: reading it, checking it, making it and changing it."""

import pytest

from content.authoring.gap_table import add_gaps
from content.examples import example_folders
from content.loading import load_study, require_study
from content.model.timing import limit_seconds
from content.problems import Refusal
from content.revisions import ChangeKind, differences
from content.verbs import draft
from content.writing.starter import study_workbook
from small_studies import gap_study, small_study
from study_forms import Material

FORMS = ("folder", "zip", "workbook")
REFERENCE = "The ferry to the island will not sail on Tuesday, because workers are repairing the old harbour."
SENTENCE = "The [[ferry|boat]] will not sail on [[Tuesday]]."
CHECK = [["text", "question", "A", "B", "answer", "tags"], ["t1", "Tap yes.", "yes", "no", "A", "check"]]


def material(*sentences, language="en", reference="human", **tables):
    translations = [
        ["text", "system", "translation"],
        ["t1", "human", REFERENCE],
        ["t1", "alpha", "The boat for the isle does not leave on Tuesday, as they mend the old port there."],
        ["t1", "beta", "Ship to island no go Tuesday, for the reason that workers fix the ancient docks."],
    ]
    gaps = {"gaps": [["text", "sentence"], *(["t1", one] for one in sentences)]} if sentences else {}
    settings = {"name": "ferry", "language": language} | ({"reference": reference} if reference else {})
    return Material(settings, {"translations": translations} | gaps | tables)


def loaded(folder, *sentences, **details):
    return load_study(material(*sentences, **details).save(folder, "folder"))


@pytest.mark.parametrize("form", FORMS)
def test_gaps_are_read_from_every_form_and_survive_a_workbook(tmp_path, form):
    checked = load_study(
        material(SENTENCE, "They ［［mend｜fix］］ it.", questions=CHECK).save(tmp_path, form)
    )
    study = checked.study
    assert checked.problems == ()
    assert [(gap.id, gap.place, gap.accepted) for gap in study.gaps] == [
        ("g1", 0, ("ferry", "boat")),
        ("g2", 1, ("Tuesday",)),
        ("g3", 0, ("mend", "fix")),
    ]
    assert [question.id for question in study.questions_on("t1", "en")] == ["g1", "g2", "q1", "g3"]
    assert study.systems == ("alpha", "beta") and study.reference_of("t1", "en") == REFERENCE
    (tmp_path / "again.xlsx").write_bytes(study_workbook(study))
    assert require_study(tmp_path / "again.xlsx").digest == study.digest


def test_a_study_without_gaps_has_no_trace_of_them_in_its_digest():
    assert "gaps" not in small_study().model_dump_json(exclude_defaults=True)


def test_a_gap_takes_its_key_and_the_other_accepted_words(tmp_path):
    gap = loaded(tmp_path, SENTENCE).study.gaps[0]
    assert [gap.is_right(word) for word in (" FERRY.", "boat", "ship", "", 0)] == [True, True] + [False] * 3


def test_the_limit_allows_twenty_seconds_a_gap():
    study = gap_study(gaps=6, minutes=None, body=" word" * 295)
    assert limit_seconds(study, "t1", "en", with_questions=True) == (3 + 2) * 60


@pytest.mark.parametrize(
    ("sentence", "words"),
    [
        ("The ferry sails.", "has no gap"),
        ("The [[ferry] sails.", "no partner"),
        ("The [[]] sails.", "empty answer"),
        ("The [[ferry|]] sails.", "empty answer"),
        ("The ____ [[sails]].", "underscores"),
        ("[[Ferry]].", "nothing but gaps"),
        (f"The [[{'x' * 61}]] sails.", "60 characters"),
        ("The [[ferry]] sails" + " on" * 2000, "a message holds"),
        ("It [[sails]] on. " * 101, "more than 100 gaps"),
    ],
    ids=range(9),
)
def test_a_faulty_sentence_is_an_error_at_its_row(tmp_path, sentence, words):
    [error] = loaded(tmp_path, sentence).errors
    assert words in error.message and "row 2" in error.where


def test_a_study_has_questions_or_gaps(tmp_path):
    [error] = loaded(tmp_path, SENTENCE, questions=[row[:-1] for row in CHECK]).errors
    assert "questions or gaps" in error.message


def test_a_key_that_another_sentence_shows_gets_a_warning(tmp_path):
    [warning] = loaded(tmp_path, SENTENCE, "The Ferry is [[old]].").problems
    assert "can be read" in warning.message and "t1 g1" in warning.message


def test_a_reference_that_is_not_named_gets_a_warning(tmp_path):
    [warning] = loaded(tmp_path, REFERENCE.replace("ferry", "[[ferry]]"), reference="").problems
    assert '"human" holds every' in warning.message


def test_a_text_without_gaps_is_left_out(tmp_path):
    made = material(SENTENCE)
    made.tables["translations"] += [["t2", name, f"Hi, {name}."] for name in ("human", "alpha", "beta")]
    checked = load_study(made.save(tmp_path, "folder"))
    assert [text.id for text in checked.study.texts] == ["t1"] and len(checked.study.cells) == 2
    assert "left out" in checked.problems[0].message


@pytest.mark.parametrize(
    ("sentence", "kinds"),
    [
        ("The [[ferry|boat|ship]] will not sail on [[Tuesday]].", {ChangeKind.KEY}),
        ("The [[ferry|boat]] will not [[sail]] on Tuesday.", {ChangeKind.TASK}),
    ],
)
def test_another_accepted_word_is_a_key_correction_and_another_gap_is_a_new_task(tmp_path, sentence, kinds):
    old, new = loaded(tmp_path / "old", SENTENCE).study, loaded(tmp_path / "new", sentence).study
    assert {difference.kind for difference in differences(old, new)} == kinds


@pytest.mark.parametrize("form", FORMS)
def test_gaps_are_added_once_in_every_form(tmp_path, form):
    path = material(questions=CHECK).save(tmp_path, form)
    added, checked = add_gaps(path), load_study(path)
    assert checked.problems == () and len(checked.study.gaps) > 1
    assert added.lines[0].startswith(f"Added {len(checked.study.gaps)} gaps in 1 text")
    again = add_gaps(path, seed=2)
    assert '"per_text": 10, "seed": 1' in checked.study.record["record/gaps.jsonl"]
    assert not again.example and again.lines[0].startswith("Kept the gaps of 1 text")
    assert require_study(path) == checked.study


def test_the_record_is_kept_in_a_study_that_is_named_by_its_settings_file(tmp_path):
    path = material().save(tmp_path, "folder")
    add_gaps(path / "study.toml")
    assert list(require_study(path).record) == ["record/gaps.jsonl"]


@pytest.mark.parametrize(
    ("details", "words"),
    [
        ({"reference": ""}, "names none"),
        ({"questions": [row[:-1] for row in CHECK]}, "has questions"),
        ({"language": "tt"}, "No gaps were made"),
    ],
)
def test_a_study_that_cannot_get_gaps_is_told_why(tmp_path, details, words):
    path = material(**details).save(tmp_path, "folder")
    with pytest.raises(Refusal, match=words):
        add_gaps(path)
    assert not list(path.glob("gaps*"))


def test_no_questions_are_drafted_for_a_study_with_gaps(tmp_path):
    with pytest.raises(Refusal, match="questions or gaps"):
        draft(material(SENTENCE).save(tmp_path, "folder"))


def test_the_example_is_clean():
    checked = load_study(example_folders()["gaps"])
    assert checked.problems == () and checked.study.gaps


def test_the_reference_cannot_be_the_baseline(tmp_path):
    study = material(SENTENCE)
    study.settings |= {"goal": "baseline", "baseline": "human"}
    [error] = load_study(study.save(tmp_path, "folder")).errors
    assert error.message.endswith("nobody reads in a study with gaps; use one of alpha, beta")


def test_a_corrected_reference_is_a_harmless_change():
    old = gap_study(texts=1)
    rows = [
        row.model_copy(update={"translation": "Mended."}) if row.system == "human" else row
        for row in old.translations
    ]
    [change] = differences(old, old.replaced(translations=rows))
    assert (change.kind, str(change)) == (ChangeKind.HARMLESS, "translation of t1 by human: changed")


def test_the_reference_has_no_place_in_the_order(tmp_path):
    study = material(SENTENCE)
    study.settings["order"] = ["alpha", "human"]
    [error] = load_study(study.save(tmp_path, "folder")).errors
    assert error.message.startswith("order names the reference")


def test_an_attention_check_cannot_have_a_gaps_id(tmp_path):
    [error] = loaded(tmp_path, SENTENCE, questions=[[*CHECK[0], "id"], [*CHECK[1], "G2"]]).errors
    assert error.where == "questions.csv, row 2" and "first at gaps.csv, row 2" in error.message


def test_a_sentence_that_is_given_twice_gets_one_warning(tmp_path):
    [warning] = loaded(tmp_path, SENTENCE, SENTENCE).problems
    assert "asked twice" in warning.message and warning.message.endswith("(t1 g3)")
