"""The verdict leads with the systems, and gives the true reason when it names no winner."""

import re
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from typer.testing import CliRunner

from analysis.data.dataset import Standing
from analysis.figures.charts import differences_chart, scores_chart
from analysis.prose.verdict import Assessment
from bot.cli.results import commands
from bot.research.summaries import summary
from report_datasets import Read, make_study, spelled

CHANCE, FAIR = ("+---", "+x--", "++--", "---x"), ("++--", "+++-", "++--", "+-++")
GOOD = ("++++", "+++-", "++++", "+-++")
ABANDONED = {"status": "abandoned", "scored": 0}


def group(system, patterns, times=5, **rest):
    return [Read(system, signs, **rest) for signs in patterns * times]


def with_reference(**patterns):
    reads = [read for system, signs in patterns.items() for read in group(system, signs)]
    return spelled(reads, study=make_study(tuple(patterns), reference="human"))


def said(dataset):
    return Assessment.of(dataset).verdict


def test_the_reference_is_the_level_to_reach_and_not_the_winner():
    dataset = with_reference(human=GOOD, a=CHANCE, b=FAIR)
    assessment = Assessment.of(dataset)
    assert assessment.verdict.headline == (
        "Readers understood “b” better than “a” on this one text, by 37.5 percentage points "
        "(95% interval 27.4 to 47.6)."
    )
    (sentence,) = (text for text in assessment.verdict.sentences if "reference" in text)
    assert sentence.startswith("The reference (“human”) scored 87.5%.")
    assert sentence.endswith("“b” and “a” are clearly below it, by 25.0 to 62.5 percentage points.")
    assert re.findall("• (.*):", summary(assessment, "")) == ["b", "a", "human (reference)"]
    last = scores_chart(assessment.findings.primary, assessment.findings.shown_scores).points[-1]
    assert (last.label, last.level) == ("human (reference)", True)


def test_a_lead_of_the_reference_alone_is_no_result_among_the_systems():
    assert said(with_reference(human=GOOD, a=FAIR, b=FAIR)).headline.startswith("The study found no clear")


def test_the_best_system_need_not_beat_the_reference():
    verdict = said(with_reference(human=GOOD, a=CHANCE, b=FAIR, c=GOOD))
    assert verdict.headline == (
        "Of the 3 systems, readers understood “c” best on this one text. "
        "It is 25.0 percentage points (95% interval 16.8 to 33.2) ahead of the next, “b”."
    )
    assert verdict.details[-1].endswith("For “c”, the difference from it is not clear.")


def test_a_system_that_beats_the_reference_is_said_to():
    details = " ".join(said(with_reference(human=FAIR, a=CHANCE, b=GOOD)).details)
    assert "“b” is clearly above it, by 25.0 percentage points. “a” is clearly below" in details


def test_a_lone_system_is_compared_with_the_reference():
    assert "the reference (“human”) better than “a”" in said(with_reference(human=GOOD, a=FAIR)).headline


def test_a_step_to_the_reference_is_a_step_like_any_other():
    order = ("raw", "words", "human")
    reads = group("raw", FAIR) + group("words", FAIR) + group("human", GOOD)
    assert said(spelled(reads, study=make_study(order, order=order, reference="human"))).headline == (
        "Understanding rose from “words” to the reference (“human”) on this one text: "
        "+25.0 percentage points (95% interval +16.8 to +33.2)."
    )


def test_what_holds_on_other_texts_is_said_pair_by_pair():
    reads = []
    for number, patterns in enumerate([FAIR] * 3 + [GOOD] * 3):
        for system, signs in {"a": CHANCE, "b": patterns, "c": GOOD}.items():
            reads += group(system, signs, 3, text=f"t{number}")
    over_a, _, reach = said(spelled(reads)).details
    assert over_a.startswith("“c” is ahead of “a” by 62.5")
    assert reach == (
        "On other texts of the same kind, the difference should also hold for “c” over “a” and “b” over “a”. "
        "For “c” over “b”, the study cannot say."
    )


def test_a_win_that_lost_readers_could_explain_is_withheld_with_its_reason():
    both = ("+---", "++--", "++++", "+++-")
    reads = group("a", both, 10) + group("b", both[2:], 10) + group("b", ("....",), 20, more=ABANDONED)
    verdict = said(spelled(reads))
    assert verdict.headline.startswith(
        "There is no winner. “b” scored 25.0 percentage points (95% interval −"
    )
    assert "lost more of its readers, which could explain the difference." in verdict.headline
    assert (
        "It lost 50% of its sittings (abandoned, erased or left out), while “a” lost 0%" in verdict.details[0]
    )
    assert "chance" not in " ".join(verdict.sentences)


def test_a_win_that_survives_lost_readers_may_be_smaller():
    reads = group("a", CHANCE + FAIR, 9) + group("b", GOOD, 8) + group("b", ("....",), 32, more=ABANDONED)
    verdict = said(spelled(reads))
    assert verdict.headline.startswith("Readers understood “b” better than “a”")
    assert any(text.endswith("it may be smaller than it looks.") for text in verdict.details)


def test_ratings_that_do_not_differ_are_not_passed_over():
    reads = group("a", FAIR, ratings={"fluency": 3}) + group("b", GOOD, ratings={"fluency": 3})
    assert (
        said(spelled(reads)).details[-1].endswith("of fluency show no clear difference between the systems.")
    )


def test_guessing_is_called_so():
    everyone = said(spelled(group("a", CHANCE) + group("b", CHANCE), study=make_study()))
    assert everyone.headline.endswith("No system scored clearly better than chance.")
    one = said(spelled(group("a", CHANCE) + group("b", GOOD), study=make_study()))
    assert "chance" not in one.headline
    assert one.details[-1].startswith("With “a”, readers scored no better than chance")
    assert one.details[-1].endswith("Guessing would score about 25%.")


def test_a_high_score_from_few_readers_is_not_called_guessing():
    few = spelled(group("a", FAIR, 1) + group("b", FAIR, 1), Standing.RUNNING, make_study())
    assert "better than chance" not in " ".join(said(few).sentences)


def test_systems_from_different_stages_are_not_compared():
    dataset = spelled(group("a", CHANCE) + group("b", GOOD))
    verdict = said(replace(dataset, sittings=dataset.sittings.assign(stage=dataset.sittings["system"])))
    assert verdict.headline == "No result: there is not enough data to compare the systems."
    (reason,) = verdict.details
    assert reason.startswith("The study cannot compare “a” with “b”, because they were not read in the same")


def test_a_system_of_another_stage_is_not_said_to_lack_readers():
    dataset = spelled(group("a", CHANCE) + group("b", GOOD) + group("c", GOOD))
    stages = dataset.sittings["system"].map({"a": "1", "b": "1", "c": "2"})
    details = " ".join(said(replace(dataset, sittings=dataset.sittings.assign(stage=stages))).details)
    assert "cannot compare “a” with “c” and “b” with “c”" in details
    assert "not enough data" not in details


@pytest.mark.parametrize("standing", Standing)
def test_every_standing_has_words_with_questions_and_with_all_excluded(standing):
    dataset = spelled(group("a", FAIR, 1) + group("b", GOOD, 1), standing)
    assert ("ordinary test" in said(dataset).basis) == standing.single_look
    dataset.answers["excluded"] = 1
    assert said(dataset).sentences == (
        "There are no scores: every question that readers answered is excluded.",
    )


def test_pilots_are_not_counted_among_simulated_readers():
    pilots = group("a", FAIR, 1, more={"kind": "pilot", "scored": 0, "simulated": 1})
    people = group("a", FAIR, 1) + group("b", GOOD, 1)
    assert "(4 of 12)" in said(spelled(pilots + people + group("b", GOOD, 1, more={"simulated": 1}))).label
    assert "do not publish" not in said(spelled(pilots + people)).label


def test_long_names_stay_distinct_in_the_figure_of_differences():
    names = [f"organisation/a-very-long-model-name-{size}-instruct-2024-07-18-quantised" for size in (8, 70)]
    measure = Assessment.of(spelled(group(names[0], FAIR) + group(names[1], GOOD))).findings.primary
    (point,) = differences_chart(measure, measure.decision.shown_pairs).points
    ahead, behind = point.label.split("\nagainst ")
    assert "70-instruct" in ahead and "8-instruct" in behind


@pytest.mark.parametrize(
    ("name", "code", "words"),
    [("HT", 0, "The reference (“HT”) scored 87.5%"), ("ht", 1, 'did you mean "HT"?')],
)
def test_a_table_of_answers_can_name_its_reference(tmp_path, monkeypatch, name, code, words):
    monkeypatch.setattr("analysis.results.Results.write", lambda _, out: out)
    answers = spelled(group("HT", GOOD) + group("a", FAIR) + group("b", CHANCE)).answers
    answers[["participant", "text", "system", "question", "correct"]].to_csv(tmp_path / "a.csv", index=False)
    result = CliRunner(env={"COLUMNS": "200"}).invoke(
        commands, ["analyze", str(tmp_path / "a.csv"), "--reference", name]
    )
    assert result.exit_code == code
    assert words in result.output + str(result.exception)


@settings(max_examples=12, deadline=None, derandomize=True)
@given(
    st.lists(st.sampled_from([CHANCE, FAIR, GOOD, ()]), min_size=4, max_size=4),
    st.sampled_from([Standing.RUNNING, Standing.REACHED_PLAN]),
)
def test_the_headline_names_a_best_only_if_it_beat_each_system_and_never_the_reference(patterns, standing):
    systems = ("human", "a", "b", "c")
    reads = [read for both in zip(systems, patterns, strict=True) for read in group(*both)]
    assessment = Assessment.of(spelled(reads, standing, make_study(systems, reference="human")))
    pairs = [pair for pair in assessment.findings.primary.decision.pairs if "human" not in (pair.a, pair.b)]
    headline = assessment.verdict.headline
    assert "human" not in headline
    for system in "abc":
        assert (f"“{system}” best" in headline) == (sum(pair.winner == system for pair in pairs) == 2)
