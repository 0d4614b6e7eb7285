import json

import pytest
from typer.testing import CliRunner

from analysis.data.export import write_csv, write_export
from analysis.data.importing import read_answers
from analysis.findings.findings import Findings
from analysis.prose.verdict import Assessment
from analysis.report.output.results import results
from bot.cli.app import app
from content.problems import Refusal
from report_datasets import Read, drawn, make_study, spelled

HEADER = "participant,text,system,question,correct"


@pytest.fixture
def table(tmp_path):
    def write(*lines, header=HEADER):
        path = tmp_path / "answers.csv"
        path.write_text("\n".join([header, *lines]), encoding="utf-8")
        return path

    return write


def scores(dataset):
    return {s.system: (s.sittings, s.score) for s in Findings(dataset).comprehension.decision.systems}


@pytest.mark.parametrize(
    ("extra", "row", "complaint"),
    [
        ("", "p2,t,a,q1,2", 'row 3: correct is "2"; use 1 or 0'),
        ("", "p2,t,a,q1,0.5", 'row 3: correct is "0.5"'),
        ("", "p2,t,a,q1,", "row 3: correct is empty"),
        ("", ",t,a,q1,1", "row 3: participant is empty"),
        (",outcome", "p2,t,a,q1,1,wrong", 'row 3: correct is 1 but outcome is "wrong"'),
        (",outcome", "p2,t,a,q1,0,dunno", 'row 3: outcome is "dunno"; use one of correct, wrong'),
        (",seconds", "p2,t,a,q1,0,-3", 'row 3: seconds is "-3"'),
        (",seconds", "p2,t,a,q1,0,inf", 'row 3: seconds is "inf"'),
    ],
)
def test_a_bad_value_names_its_row(table, extra, row, complaint):
    with pytest.raises(Refusal) as refusal:
        read_answers(table("p1,t,a,q1,1" + "," * bool(extra), row, header=HEADER + extra))
    assert str(refusal.value).startswith(f"answers.csv, {complaint}")


def test_a_time_in_words_is_refused_among_plain_ones(table):
    with pytest.raises(Refusal, match='row 3: seconds is "about 5"'):
        read_answers(table("p1,t,a,q1,1,2.5", "p2,t,a,q1,1,about 5", header=f"{HEADER},seconds"))


def test_many_bad_values_are_counted_and_not_all_listed(table):
    with pytest.raises(Refusal, match="and 80 more"):
        read_answers(table(*(f"p{number},t,a,q1,maybe" for number in range(100))))


def test_readers_in_the_column_of_systems_are_refused(table):
    with pytest.raises(Refusal, match='"system" has 101 different values, and the limit is 100'):
        read_answers(table(*(f"a,t,p{number},q1,1" for number in range(101))))


def test_a_table_with_no_rows_is_refused(table):
    with pytest.raises(Refusal, match="no answers"):
        read_answers(table())


def test_cells_may_be_spelled_as_r_and_excel_spell_them(table):
    rows = ["007;NA;None;q1;TRUE;1,5", "007;NA;None;q2;0,0;NA", "7;NA;None;q1;yes;", "7;NA;None;q2;1.0;2"]
    dataset = read_answers(table(*rows, header="Participant;Text;System;Question;Correct;Seconds"))
    assert scores(dataset) == {"None": (2, 0.75)}
    assert dataset.answers["seconds"].dropna().tolist() == [1.5, 2]


@pytest.mark.parametrize("second", ["a", "b"])
def test_only_the_first_reading_of_a_text_counts(table, second):
    dataset = read_answers(table("p1,t,a,q1,0", "p1,t,a,q2,0", f"p1,t,{second},q1,1", f"p1,t,{second},q2,1"))
    assert scores(dataset)["a"] == (1, 0)
    assert dataset.answers["scored"].tolist() == [1, 1, 0, 0]
    assert "p1 and t at row 4" in dataset.notes[0]


@pytest.mark.parametrize("control", ["no-text", "No text", "no_text"])
def test_guessing_without_the_text_is_neither_a_reading_nor_a_system(table, control):
    dataset = read_answers(table(f"p1,t,{control},q1,0", "p1,t,a,q1,1"))
    assert (scores(dataset), dataset.notes) == ({"a": (1, 1)}, ())


def test_scored_is_honoured_for_sittings_and_single_rows(table):
    rows = ["p1,t,a,q1,1,1", "p1,t,a,q2,0,0", "p2,t,a,q1,0,0", "p2,t,a,q2,0,0"]
    assert scores(read_answers(table(*rows, header=f"{HEADER},scored"))) == {"a": (1, 1)}


def test_the_study_says_which_questions_are_attention_checks(table):
    study = make_study(questions=2)
    check = study.questions[1].model_copy(update={"tags": ("check",)})
    study = type(study)(**{**dict(study), "questions": (study.questions[0], check)})
    dataset = read_answers(table("p1,t1,a,q1,0", "p1,t1,a,q2,1", "p2,t1,a,q1,1", "p2,t1,a,q2,0"), study)
    assert scores(dataset)["a"] == (1, 0)
    assert dataset.sittings["left_out"].tolist() == ["", "failed_check"]


def test_the_wrong_study_is_refused(table):
    with pytest.raises(Refusal, match="none of its texts"):
        read_answers(table("p1,other,a,q1,1"), make_study())


@pytest.mark.parametrize(
    "slip",
    [
        "P1,the text,DeepL",
        "p１,the text,DeepL",
        "p1,the\xa0text,DeepL",
        "p1,the text,deepl",
        "p1,the text,DeepL.",
    ],
)
def test_a_slip_in_a_name_does_not_split_a_sitting(table, slip):
    dataset = read_answers(table("p1,the text,DeepL,q1,1", "p1,the text,DeepL,q2,１", f"{slip},q3,0"))
    assert scores(dataset) == {"DeepL": (1, pytest.approx(2 / 3))}
    (warning,) = dataset.notes
    assert warning.endswith("at row 4.")


def test_the_studys_spelling_wins(table):
    dataset = read_answers(table("p1,T1,A,q1,1"), make_study())
    assert scores(dataset) == {"a": (1, 1), "b": (0, None)}


def test_missing_rows_are_pointed_out(table):
    (short,) = read_answers(table("p1,t,a,q1,1", "p1,t,a,q2,1", "p2,t,a,q1,1")).notes
    assert "In 1 sitting there are fewer questions" in short


def test_an_export_gives_the_figures_of_the_report_and_stays_simulated(tmp_path):
    qualities = {"zeta": 0.5, "=alpha": 0.7, "-mu": 0.8}
    original = drawn(make_study(tuple(qualities), texts=5, texts_per_participant=3), qualities, 60)
    original.answers.loc[original.answers["question"] == "q2", "excluded"] = 1
    again = read_answers(write_export(original, tmp_path)[0])
    ours, theirs = (json.loads(results(Assessment.of(dataset))) for dataset in (original, again))
    for part in ("systems", "comparisons", "cells", "simulated"):
        assert theirs[part] == ours[part]
    assert theirs["simulated"]
    assert again.notes == ()


def test_the_order_of_the_rows_changes_no_digit(tmp_path):
    qualities = {"a": 0.5, "b": 0.7, "c": 0.8}
    dataset = drawn(make_study(tuple(qualities), 5, 7, texts_per_participant=3), qualities, 60)
    written = set()
    for seed in (1, 2):
        write_csv(dataset.answers.sample(frac=1, random_state=seed), tmp_path / "answers.csv")
        written.add(results(Assessment.of(read_answers(tmp_path / "answers.csv"))))
    assert len(written) == 1


def test_an_exported_pilot_stays_out(tmp_path):
    reads = [Read("a", "+"), Read("a", "-", more={"kind": "pilot", "scored": 0})]
    assert scores(read_answers(write_export(spelled(reads), tmp_path)[0])) == {"a": (1, 1)}


@pytest.mark.parametrize(
    ("name", "published"),
    [
        ("creamt-ca", {"HT": 0.8571429, "MT": 0.8029412, "PE": 0.7823529}),
        ("creamt-nl", {"HT": 0.7774194, "MT": 0.7633333, "PE": 0.8034483, "source": 0.83}),
        ("creamt-avt-1", {"HT": 0.7535714, "MT": 0.7, "PE": 0.726087}),
        (
            "ats-eval",
            {"Original": 0.7833, "Elementary": 0.7722, "MUSS-SUP": 0.7611, "ChatGPT": 0.7444, "KIS": 0.2056},
        ),
    ],
)
def test_real_answers_give_their_authors_figures(outside_data, tmp_path, name, published):
    run = CliRunner().invoke(app, ["analyze", f"{outside_data}/answers/{name}.csv", "--out", str(tmp_path)])
    assert run.exit_code == 0, run.output
    found = {
        row["system"]: row["score"] for row in json.loads((tmp_path / "results.json").read_bytes())["systems"]
    }
    tolerance = 5e-5 if name == "ats-eval" else 5e-8
    assert {system: found[system] for system in published} == pytest.approx(published, abs=tolerance)


def test_analyze_prints_the_verdict_and_writes_the_report(table, tmp_path):
    rows = [
        f"{system}{n},t,{system},q{q},{int(q < right + n % 2)}"
        for system, right in (("a", 1), ("b", 3))
        for n in range(10)
        for q in range(4)
    ]
    run = CliRunner().invoke(
        app, ["analyze", str(table(*rows, "a0,t,b,q0,1")), "--out", str(tmp_path / "out")]
    )
    assert run.exit_code == 0, run.output
    assert run.stdout.startswith("Readers understood “b” better than “a” on this one text")
    assert "ordinary test" in run.stdout
    assert "37.50%  87.50%" in run.stdout
    assert "met a text twice" in run.stderr
    written = json.loads((tmp_path / "out" / "results.json").read_bytes())
    assert written["comparisons"][0]["difference"] == pytest.approx(0.5)


WAVES = ["w1,s1,p1,t,a,q1,1", "w1,s1,p1,t,a,q2,1", "w2,s1,p1,t,a,q1,0", "W2,s1,p1,t,a,q2,0"]


def test_two_studies_that_each_have_a_p1_are_two_stages_and_two_readers(table):
    dataset = read_answers(table(*WAVES, header=f"study,sitting,{HEADER}"))
    assert scores(dataset) == {"a": (2, 0.5)}
    assert dataset.sittings["stage"].str.lower().tolist() == ["w1", "w2"]
    assert dataset.participants["participant"].str.lower().tolist() == ["p1 (w1)", "p1 (w2)"]
    assert "taken for two people" in dataset.notes[-1]


def test_a_reader_stays_one_person_across_stages(table):
    dataset = read_answers(table(*WAVES, header=f"stage,sitting,{HEADER}"))
    assert scores(dataset) == {"a": (1, 1)}
    assert 'rename the column "stage" to "study"' in dataset.notes[-1]


def test_stage_comes_before_study(table):
    rows = ["x,1,p1,t,a,q1,1", "x,2,p2,t,a,q1,1"]
    assert read_answers(table(*rows, header=f"study,stage,{HEADER}")).sittings["stage"].tolist() == ["1", "2"]


def test_a_wave_named_only_on_its_first_row_is_refused(table):
    with pytest.raises(Refusal, match="row 3: stage is empty"):
        read_answers(table("w1,p1,t,a,q1,1", ",p1,t,a,q2,1", header=f"stage,{HEADER}"))


def test_a_guessed_encoding_is_named_with_a_sample(tmp_path):
    path = tmp_path / "answers.csv"
    path.write_text(f"{HEADER}\np1,Die Fähre fährt über den Fluß,a,q1,1", "cp1252")
    assert "was read as" in (note := read_answers(path).notes[0]) and "Fähre" in note
