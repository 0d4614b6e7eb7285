"""Surveys' tables, and ratings gathered elsewhere. All readers here are simulated or made up."""

import random
from pathlib import Path

import pandas as pd
import pytest

from analysis import verbs
from analysis.data.importing import read_answers
from content.problems import Refusal
from reviewed_studies import gap_study
from study_forms import Material, loaded, save_workbook, write

WIDE = Path(__file__).with_name("wide-answers.csv")
WHEN, WHO, WHY = "When did the ferry leave?", "Who missed it?", "Why was it late?"


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    material = Material()
    material.tables["translations"][1:] = [
        [text, system, f"{text} by {system}"] for text in ("ferry", "train") for system in ("one", "two")
    ]
    material.tables["questions"][1:] = [
        ["ferry", WHEN, "At noon", "At dawn", "At dusk", "B"],
        ["ferry", WHO, "The cook", "The pilot", "", "A"],
        ["ferry", WHY, "Fog", "A strike", "", "A"],
        ["train", WHY, "Snow", "Leaves", "", "B"],
    ]
    return loaded(material.save(tmp_path_factory.mktemp("study")))


@pytest.fixture
def read(tmp_path, study):
    def read(text, ratings=None, ends="", study=study):
        rated = write(tmp_path / "ratings.csv", ratings) if ratings else None
        return read_answers(write(tmp_path / "table.csv", text), study, rated, ends)

    return read


def scores(dataset):
    scored = dataset.sittings[dataset.sittings["scored"] == 1]
    return {(s.participant, s.text, s.system): round(s.score, 2) for s in scored.itertuples()}


def ratings(dataset):
    scored = dataset.ratings[dataset.ratings["scored"] == 1]
    return {(r.participant, r.text, r.scale): r.rating for r in scored.itertuples()}


@pytest.mark.parametrize("as_workbook", [False, True])
def test_qualtrics_is_graded_by_the_studys_keys(study, tmp_path, as_workbook):
    rows = pd.read_csv(WIDE, header=None, keep_default_na=False).drop(index=2).to_numpy().tolist()
    dataset = read_answers(
        save_workbook(tmp_path / "q.xlsx", {"Sheet0": rows}) if as_workbook else WIDE, study
    )
    assert scores(dataset) == {
        ("R_1", "ferry", "one"): 1,
        ("R_2", "ferry", "two"): 0.67,
        ("R_3", "ferry", "one"): 0.33,
        ("R_4", "ferry", "two"): 0.33,
    }
    assert set(dataset.sittings["status"]) == {"finished"}
    [note] = dataset.notes
    assert note.endswith("counts as wrong (1 cell).")


def test_google_forms_has_no_ids_and_repeats_a_question_in_each_branch(read):
    dataset = read(
        f"Timestamp,Email Address,System,1. {WHY},1. {WHY} [Score],{WHY}\n"
        "9:00,a@example.org,One,b) leaves,1 / 1,\n9:05,b@example.org,two,,,Snow\n9:06,,,,,\n"
    )
    assert scores(dataset) == {("row 2", "train", "one"): 1, ("row 3", "train", "two"): 0}
    assert "each row is taken for a different reader" in dataset.notes[0]
    assert "left out 1 row with no answers" in dataset.notes[1]


def test_limesurvey_codes_name_texts_systems_and_ratings(read):
    dataset = read(
        "id,submitdate,ferrySystem,ferryq1,ferryq2,ferryq3,ferryFluency,trainoneq1,traintwoq1\n"
        "1,x,two,At dawn,unclear,Fog,4 - Very fluent,Leaves,N/A\n2,,one,At dawn,,,,,Snow\n"
    )
    assert scores(dataset) == {
        ("1", "ferry", "two"): 0.67,
        ("1", "train", "one"): 1,
        ("2", "train", "two"): 0,
    }
    assert dataset.sittings["status"].tolist() == ["finished", "finished", "abandoned", "finished"]
    assert ratings(dataset) == {("1", "ferry", "fluency"): 4}


def test_a_text_column_tells_questions_with_one_id_apart(read):
    dataset = read("participant,text,system,q1,fluency\np,train,one,Leaves,2\nP,ferry,two,At noon,3\n")
    assert list(scores(dataset).values()) == [1, 0]
    assert dataset.participants["sittings"].tolist() == [2]
    assert "no column, and are not scored: ferry.q2 and ferry.q3" in dataset.notes[0]


def test_a_preview_is_no_reader(read):
    dataset = read(f"Status,ResponseId,system,{WHY}\nSurvey Preview,R_0,one,Snow\nIP Address,R_1,two,Snow\n")
    assert list(scores(dataset)) == [("R_1", "train", "two")]


@pytest.mark.parametrize(
    ("heading", "preview", "real"),
    [("Status", "1", "0"), ("Status", "17", "16"), ("DistributionChannel", "preview", "anonymous")],
)
def test_a_preview_is_known_in_any_language(read, heading, preview, real):
    dataset = read(f"{heading},ResponseId,system,{WHY}\n{preview},R_0,one,Snow\n{real},R_1,two,Snow\n")
    assert list(scores(dataset)) == [("R_1", "train", "two")]


def test_another_tools_status_is_not_read_and_an_unknown_one_is_named(read):
    assert len(scores(read(f"Status,id,system,{WHY}\n1,a,one,Snow\n2,b,two,Snow\n"))) == 2
    dataset = read(f"Status,ResponseId,system,{WHY}\nVorschau,R_0,one,Snow\nIP-Adresse,R_1,two,Snow\n")
    assert "Remove any previews" in dataset.notes[0]


@pytest.mark.parametrize(
    "header",
    [
        f"ResponseId,Q7,system\nAntwort-ID,{WHEN},System",
        f"V1,Q7,system\nResponseID,{WHEN},system",
        f'ResponseId,Q7,system,\nAntwort-ID,{WHEN},system,\n"{{""ImportId"":1}}",,,',
        "ResponseId,ferry.q1,system\nAntwort-ID,Wann?,system",
    ],
)
def test_the_row_of_wording_is_no_reader(read, header):
    assert scores(read(f"{header}\nR_1,At dawn,one\n")) == {("R_1", "ferry", "one"): 1}


def test_someone_who_came_twice_from_prolific_is_one_reader_and_is_not_named(read):
    ids = ["person-a", "person-b", "person-a", "", "", "{{%PROLIFIC_PID%}}", "{{%PROLIFIC_PID%}}"]
    rows = "".join(f"R_{n},{id},one,At dawn\n" for n, id in enumerate(ids))
    dataset = read(f"ResponseId,PROLIFIC_PID,system,{WHEN}\n{rows}")
    assert [who for who, _, _ in scores(dataset)] == ["R_0", "R_1", "R_3", "R_4", "R_5", "R_6"]
    assert "met a text twice" in dataset.notes[-1]
    assert "person-a" not in str(dataset.notes)


def test_mturks_blank_is_an_empty_cell(read):
    dataset = read(
        "WorkerId,Input.system,Answer.t1.g1\nworker1,alpha,boat\nworker2,beta,{}\n", study=gap_study()
    )
    assert scores(dataset) == {("row 2", "t1", "alpha"): 1}


@pytest.mark.parametrize("key", ["skills", "unclear", "na"])
def test_a_key_is_never_taken_for_a_way_out(read, key):
    dataset = read(f"id,system,t1.g1\n1,alpha,{key}\n", study=gap_study(also_accepted=(key,)))
    assert dataset.answers["outcome"].tolist() == ["correct"]


def test_a_metric_of_an_unknown_system_is_named(tmp_path):
    material = Material()
    material.tables["metrics"] = [["metric", "system", "score"], ["COMET", "nobody", "0.8"]]
    folder = material.save(tmp_path / "study")
    cell = next(iter(loaded(folder).cells))
    table = pd.DataFrame([{"participant": 1, "text": cell.text, "system": cell.system, "fluency": 2}])
    assert "COMET of nobody" in verbs.analyze(table, study=folder).warnings[0]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (f"id,system,{WHEN}\n1,one,2\n", 'row 2: column C .* is "2"; use one of the study\'s options'),
        (f"id,system,{WHEN}\n1,one,B\n", "export text, not codes"),
        (f"id,condition,{WHEN}\n1,3,At dawn\n", 'row 2: column B .* is "3"; use one of one, two'),
        (f"id,{WHEN}\n1,At dawn\n", "nothing says which translation"),
        (f"id,system,{WHEN},{WHEN}\n1,one,At dawn,At noon\n", "both are filled in"),
        (f"id,system,{WHY}\n1,one,Fog\n2,one,Snow\n", "could be ferry.q3 or train.q1"),
        (f"id,system,{WHEN},Who mised it\n1,one,At dawn,The cook\n", 'Head it "ferry.q2"'),
        (f"id,system,{WHEN},train.q1,fluency\n1,one,At dawn,Snow,3\n", "names no text"),
        ("id,ferry.one.q1,ferry.two.q2\n1,At dawn,The cook\n", "has one and two for the text"),
        (
            "ResponseId,system,Q2\nResponse ID,system,Your job?\nR_1,one,The cook\n",
            "with its wording in the study",
        ),
    ],
)
def test_nothing_is_guessed(read, text, message):
    with pytest.raises(Refusal, match=message):
        read(text)


def test_a_survey_needs_its_study():
    with pytest.raises(Refusal, match="give --study"):
        read_answers(WIDE)


ANSWERS = "participant,text,system,question,correct\np,t,a,q1,1\np,t,a,q2,0\nq,t,b,q1,1\nq,t,b,q2,1\n"
LONG = "participant,text,system,scale,rating\nP,t,a,fluency,2\nr,t,b,Comprehensibility,4\n"
COLUMNS = "participant,text,system,comprehensibility,fluency\nP,t,a,,2\nr,t,b,4,NA\n"


@pytest.mark.parametrize("table", [LONG, COLUMNS])
def test_ratings_join_the_sittings_of_their_answers(read, table):
    dataset = read(ANSWERS, table, study=None)
    assert ratings(dataset) == {("p", "t", "fluency"): 2, ("r", "t", "comprehensibility"): 4}
    assert dataset.sittings["measure"].tolist() == ["all", "questions", "comprehensibility"]
    assert dataset.sittings["score"].tolist()[:2] == [0.5, 1]
    assert len(dataset.answers) == 4


def test_a_rating_follows_its_sittings_columns_and_exclusion(read):
    answers = (
        "participant,text,system,question,correct,sitting,language,scored\n"
        "P,t,a,q1,1,7,en,0\nr,t,b,q1,1,8,en,1\n"
    )
    dataset = read(answers, LONG, study=None)
    assert (len(dataset.sittings), ratings(dataset)) == (2, {("r", "t", "comprehensibility"): 4})


def test_a_rating_may_stand_on_each_row_of_answers(read):
    table = "participant,text,system,question,correct,fluency\np,t,a,q1,1,3\np,t,a,q2,0,{}\n"
    for second in ("3", ""):
        dataset = read(table.format(second), study=None)
        assert (scores(dataset), ratings(dataset)) == ({("p", "t", "a"): 0.5}, {("p", "t", "fluency"): 3})
    with pytest.raises(Refusal, match="row 3: fluency differs"):
        read(table.format("4"), study=None)


def test_a_slip_in_a_name_does_not_make_its_rating_a_second_reading(read):
    table = "participant,text,system,question,correct,fluency\np,t,a,q1,1,3\nP,t,a,q2,0,{}\n"
    dataset = read(table.format("3"), study=None)
    assert (len(dataset.sittings), len(dataset.ratings), len(dataset.notes)) == (1, 1, 1)
    with pytest.raises(Refusal, match="row 3: fluency differs"):
        read(table.format("4"), study=None)


@pytest.mark.parametrize("second", ["3", ""])
def test_a_question_that_is_left_out_does_not_take_the_rating_with_it(read, second):
    header = "participant,text,system,question,correct,scored,fluency"
    dataset = read(f"{header}\np,t,a,q1,1,0,3\np,t,a,q2,0,1,{second}\nq,t,b,q1,1,0,2\n", study=None)
    assert (scores(dataset), ratings(dataset)) == ({("p", "t", "a"): 0}, {("p", "t", "fluency"): 3})


@pytest.mark.parametrize(("ends", "expected"), [("1-7", [1.5, 4]), ("7-1", [3.5, 1])])
def test_another_scale_must_be_named(read, ends, expected):
    table = "participant,text,system,fluency\np,t,a,2\nq,t,b,7\n"
    with pytest.raises(Refusal, match=r'row 3: fluency is "7".*--rating-range'):
        read(table, study=None)
    dataset = read(table, ends=ends, study=None)
    assert dataset.ratings["rating"].tolist() == pytest.approx(expected)
    assert "rescaled" in dataset.notes[0]


def test_only_the_first_rating_of_a_text_counts(read):
    dataset = read("participant,text,system,fluency\np,t,a,2\np,t,b,3\n", study=None)
    assert ratings(dataset) == {("p", "t", "fluency"): 2}
    assert "met a text twice" in dataset.notes[0]


def test_ratings_alone_give_a_verdict_even_if_the_study_has_questions(study):
    rng = random.Random(1)
    rows = [
        (n, text, system, rng.choice({"one": (3, 4), "two": (1, 2)}[system]))
        for n in range(30)
        for text, system in zip(("ferry", "train"), rng.sample(("one", "two"), 2), strict=True)
    ]
    table = pd.DataFrame(rows, columns=["participant", "text", "system", "fluency"])
    for material in (None, study):
        headline = str(verbs.analyze(table, study=material))
        assert "fluen" in headline
        assert "“one”" in headline


def test_ratings_keep_their_waves_beside_a_study(read):
    dataset = read("study,participant,text,system,fluency\nmay,p,ferry,one,2\njune,p,ferry,two,3\n")
    assert ratings(dataset) == {("p (may)", "ferry", "fluency"): 2, ("p (june)", "ferry", "fluency"): 3}


def test_ratings_alone_keep_the_study_s_metrics(read, study):
    scored = study.replaced(metrics=[{"metric": "COMET", "system": "one", "score": 0.8}])
    dataset = read("participant,text,system,fluency\np,ferry,one,2\n", study=scored)
    assert (dataset.study.metrics, dataset.study.questions) == (scored.metrics, ())
