"""An export gives the report of its study. An edited one is refused."""

import csv
import dataclasses
import json
import re
import shutil
from dataclasses import replace
from zipfile import ZipFile

import pandas as pd
import pytest

from analysis.data.codebook import TABLES
from analysis.data.dataset import Correction, Dataset, Standing
from analysis.data.export import MANIFEST, Manifest, manifest_of, write_csv, write_export
from analysis.data.importing import read_answers
from analysis.prose.verdict import Assessment
from analysis.report.blocks import unfolded
from analysis.report.contents import sections
from analysis.report.output.results import results
from analysis.verbs import analyze
from bot.conversation.world import Phase
from bot.results import tables
from bot.verbs import simulate
from content.examples import example_folders
from content.loading import require_study
from content.model.study import Cell
from content.problems import Refusal
from content.verbs import draft
from conversations import Hall
from report_datasets import Read, drawn, make_study, spelled
from reviewed_studies import gap_study, typed_table
from small_studies import small_study, with_question
from stand_in_writer import contrast_material, reply_to
from stored_halls import rows_of


def write_zip(dataset, path):
    with ZipFile(path, "w") as archive:
        for file in write_export(dataset, path.with_name("unzipped")):
            archive.write(file, file.name)


def figures(dataset):
    return json.loads(results(Assessment.of(dataset)))


def report(dataset):
    """results.json, and all that the page says."""
    assessment = Assessment.of(dataset)
    blocks = unfolded(sections(assessment))
    said = [
        {name: value for name, value in vars(block).items() if name not in ("data", "chart")}
        for block in blocks
    ]
    return json.loads(results(assessment)), said


def exported(dataset, folder):
    write_export(dataset, folder)
    return folder


def edit(file, change):
    write_csv(change(pd.read_csv(file, dtype=str, keep_default_na=False)), file)


def resave(folder):
    """As a Polish spreadsheet does: semicolons, decimal commas, nine digits and no leading zeros."""

    def saved(cell):
        return f"{float(cell):.9g}".replace(".", ",") if re.fullmatch(r"[0-9]+(\.[0-9]+)?", cell) else cell

    for file in folder.glob("*.csv"):
        with file.open(encoding="utf-8-sig", newline="") as old:
            rows = [list(map(saved, row)) for row in csv.reader(old)]
        with file.open("w", encoding="utf-8", newline="") as new:
            csv.writer(new, delimiter=";").writerows(rows)


def close_race(standing):
    """The ordinary test names b, and the anytime test names nobody."""
    replies = {"a": ["+---", "++--", "+++-"], "b": ["++--", "+++-", "++++"]}
    reads = [
        Read(system, signs, ratings={"fluency": 3}, more={"score": signs.count("+") / 4})
        for system in "ab"
        for signs in replies[system] * 3
    ]
    return spelled(reads, standing, make_study(), planned_sittings=200)


def winner(dataset):
    return figures(dataset)["comparisons"][0]["winner"]


@pytest.mark.parametrize(
    ("example", "standing"), [("es-en", Standing.RUNNING), ("steps", Standing.REACHED_PLAN)]
)
def test_each_example_gives_its_report_again(tmp_path, example, standing):
    study = require_study(example_folders()[example])
    qualities = {system: 0.5 + 0.08 * place for place, system in enumerate(study.systems)}
    original = replace(
        drawn(study, qualities, 40, standing),
        erased={next(iter(study.cells)): 3},
        decisions=(Correction("correct key", "t1/q1", "A → B"),),
        simulation="Their expected scores were set.",
    )
    resave(exported(original, tmp_path))
    assert report(read_answers(tmp_path)) == report(original)


def test_pilots_controls_exclusions_and_corrected_keys_come_through(tmp_path):
    intake = [{"id": "age", "question": "Age?", "options": ["young", "=old"]}]
    study = small_study(questions=4, no_text_readers=1, ratings=["fluency"], intake=intake)
    hall = Hall(with_question(study, "q1", tags=["check"]))
    hall.change(phase=Phase.PILOT, pilot=1, pilot_size=1)
    hall.phone().enrol().finish()
    hall.change(phase=Phase.OPEN)
    for ending in ("right", "right", "wrong", "right", "right", "right"):
        hall.phone().enrol().finish(ending)
    hall.phone().enrol().tap().tap().send("/stop")
    hall.phone().enrol().tap().tap()
    hall.change(excluded_questions=frozenset({("t1", "q2")}))
    rows = rows_of(hall, tmp_path)
    corrected = with_question(rows.state.study, "q3", key=1)
    state = replace(rows.state, edition=replace(rows.state.edition, study=corrected, version=2))
    original = tables.dataset(replace(rows, state=state, editions={**rows.editions, 2: corrected}))
    assert set(original.sittings["kind"]) == {"main", "control", "pilot"}
    assert (original.answers["correct"] != original.answers["first_correct"]).any()

    resave(exported(original, tmp_path / "out"))
    again = read_answers(tmp_path / "out")

    assert report(again) == report(original)
    for name in TABLES:
        ours, theirs = (getattr(dataset, name).reset_index(drop=True) for dataset in (original, again))
        pd.testing.assert_frame_equal(theirs, ours.astype(theirs.dtypes))


def test_a_contrast_study_gives_its_report_again_and_can_be_run_again(tmp_path, monkeypatch):
    monkeypatch.delenv("MATURA_MODEL_URL", raising=False)
    path = contrast_material(participants=9, texts_per_participant=2, contact="SECRET").save(tmp_path)
    [request] = draft(path).requests
    request.with_name("reply-01.txt").write_text(reply_to(request.read_text("utf-8")), "utf-8")
    draft(path, model="stand-in")
    study = require_study(path)

    original = simulate(study, readers=9, export_to=tmp_path / "out").dataset

    assert report(read_answers(tmp_path / "out")) == report(original)
    again = require_study(tmp_path / "out" / "matura-study.zip")
    assert "drafting/reply-01.txt" in again.record
    assert again == study.replaced(settings=study.settings.model_copy(update={"contact": ""}))


def test_the_readme_names_every_file_and_an_edited_one_is_kept(tmp_path):
    files = write_export(close_race(Standing.RUNNING), tmp_path)
    readme = tmp_path / "README.md"
    assert [file for file in files if f"`{file.name}`" not in readme.read_text("utf-8")] == [readme]
    readme.write_text("Our own words")
    write_export(close_race(Standing.RUNNING), tmp_path)
    assert readme.read_text() == "Our own words"


def test_the_manifest_carries_every_part_of_a_dataset():
    # These come from `analyze`, and are no part of a study's data.
    of_analyze = ("research_question", "graded_elsewhere", "rating_range")
    assert {field.name for field in dataclasses.fields(Dataset)} <= {
        *TABLES,
        *Manifest.model_fields,
        *of_analyze,
    }


@pytest.mark.parametrize("given", ["out", "out/answers.csv", "chat.zip", "by-hand.zip"])
def test_a_running_study_gets_no_winner_from_its_export(tmp_path, given):
    running = close_race(Standing.RUNNING)
    exported(running, tmp_path / "out")
    write_zip(running, tmp_path / "chat.zip")
    shutil.make_archive(str(tmp_path / "by-hand"), "zip", tmp_path, "out")

    found = figures(read_answers(tmp_path / given))

    assert found == figures(running)
    assert (found["standing"], found["comparisons"][0]["winner"]) == ("running", None)
    assert found["ratings"]["fluency"]["systems"]


@pytest.mark.parametrize("reads", [[], [Read(system, ratings={"fluency": 2}) for system in "aabb"]])
def test_a_study_with_only_ratings_or_no_readers_gives_its_report(tmp_path, reads):
    original = spelled(reads, study=make_study(questions=0, ratings=["fluency"]))
    assert report(read_answers(exported(original, tmp_path))) == report(original)


def test_an_export_gives_away_no_code_or_contact(tmp_path):
    study = make_study(completion={"finished": "SECRET1"}, contact="SECRET2", consent="Ask SECRET3")
    study = study.model_copy(update={"wording": {"en": {"finished": "Your code is SECRET4"}}})
    files = write_export(spelled([Read("a", "+")], study=study), tmp_path)
    assert not [file.name for file in files if b"SECRET" in file.read_bytes()]
    assert "SECRET" not in require_study(tmp_path / "matura-study.zip").model_dump_json()
    assert read_answers(tmp_path).study.digest == study.digest


def test_a_respelled_option_changes_no_score(tmp_path):
    original = close_race(Standing.REACHED_PLAN)
    edit(exported(original, tmp_path) / "answers.csv", lambda rows: rows.replace("near miss", "4-Mar"))
    again = read_answers(tmp_path)
    assert figures(again)["comparisons"] == figures(original)["comparisons"]


def test_sorting_the_rows_or_adding_a_column_is_no_edit(tmp_path):
    original = close_race(Standing.REACHED_PLAN)
    edit(exported(original, tmp_path) / "answers.csv", lambda rows: rows[::-1].assign(remark="x"))
    assert figures(read_answers(tmp_path)) == figures(original)


@pytest.mark.parametrize(
    ("file", "change", "complaint"),
    [
        ("answers", lambda rows: rows.replace("t1", "1-Feb"), "^answers.csv changed after the export"),
        ("answers", lambda rows: rows.assign(system="b"), "^answers.csv changed"),
        ("answers", lambda rows: pd.concat([rows[:1], rows]), "^answers.csv changed"),
        ("answers", lambda rows: rows[1:], "^answers.csv changed"),
        ("answers", lambda rows: rows.assign(unreviewed=1), "^answers.csv changed"),
        ("answers", lambda rows: rows.drop(columns="unreviewed"), "^answers.csv changed"),
        ("sittings", lambda rows: rows.assign(scored=0), "^sittings.csv changed"),
        ("answers", lambda rows: rows.assign(correct=0), "row 2: correct is 0 but outcome"),
        ("answers", lambda rows: rows.drop(columns="scored"), 'there is no column "scored"'),
        ("sittings", lambda rows: rows[1:], "^sittings.csv changed"),
        ("ratings", lambda rows: rows.assign(rating=5), "^ratings.csv changed"),
        ("ratings", lambda rows: rows.assign(rating=2.5), 'ratings.csv, row 2: rating is "2.5"'),
    ],
)
def test_an_edited_export_is_refused(tmp_path, file, change, complaint):
    edit(exported(close_race(Standing.RUNNING), tmp_path) / f"{file}.csv", change)
    with pytest.raises(Refusal, match=complaint):
        read_answers(tmp_path)


def test_a_missing_table_and_a_damaged_manifest_or_zip_are_named(tmp_path):
    running = close_race(Standing.RUNNING)
    (exported(running, tmp_path / "a") / "ratings.csv").unlink()
    (exported(running, tmp_path / "b") / MANIFEST).write_text('{"format": 3}')
    write_zip(running, tmp_path / "c.zip")
    (tmp_path / "c.zip").write_bytes((tmp_path / "c.zip").read_bytes()[:-50])
    ZipFile(tmp_path / "d.zip", "w").close()
    complaints = {"a": "no ratings.csv", "b": "a later Matura", "c.zip": "damaged", "d.zip": "no export"}
    for name, complaint in complaints.items():
        with pytest.raises(Refusal, match=complaint):
            read_answers(tmp_path / name)


def test_a_zip_of_two_exports_is_refused(tmp_path):
    for name in ("may", "june"):
        exported(close_race(Standing.RUNNING), tmp_path / "both" / name)
    with pytest.raises(Refusal, match="twice; unpack it"):
        read_answers(shutil.make_archive(str(tmp_path / "both"), "zip", tmp_path / "both"))


def test_an_export_of_the_last_release_opens_and_its_wrong_words_await_review(tmp_path):
    original = analyze(typed_table(["boat", "ship", "?", ""]), study=gap_study()).dataset
    answers = original.answers.drop(columns=["unreviewed", "judged_by"])
    write_csv(answers, exported(original, tmp_path) / "answers.csv")
    manifest = manifest_of(replace(original, answers=answers)).model_dump(mode="json")
    (tmp_path / MANIFEST).write_text(json.dumps(manifest | {"format": 1, "ids": {"text": ["t1"]}}))
    assert read_answers(tmp_path).answers["unreviewed"].tolist() == [0, 1, 0, 0]


def test_answers_taken_out_of_their_folder_get_no_easy_winner(tmp_path):
    exported(close_race(Standing.RUNNING), tmp_path / "out")
    alone = read_answers((tmp_path / "out" / "answers.csv").rename(tmp_path / "answers.csv"))
    assert (alone.standing, winner(alone)) == (Standing.UNKNOWN, None)
    assert MANIFEST in alone.notes[0]


def test_another_study_is_used_with_a_warning_and_keeps_the_standing(tmp_path):
    exported(replace(close_race(Standing.RUNNING), erased={Cell("t1", "en", "a"): 2}), tmp_path)
    assert read_answers(tmp_path, make_study()).notes == ()
    other = read_answers(tmp_path, make_study(reference="a"))
    assert (other.standing, other.study.settings.reference) == (Standing.RUNNING, "a")
    assert other.erased == {Cell("t1", "en", "a"): 2}
    assert "--study differs" in other.notes[0]
