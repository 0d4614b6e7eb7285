from dataclasses import replace
from functools import cache

import pandas as pd
import pytest

from analysis.data.dataset import Standing
from analysis.data.export import Manifest, manifest_of
from analysis.figures.pictures import render
from analysis.findings.findings import Findings, with_goal
from analysis.prose.method import methods
from analysis.report.blocks import unfolded
from analysis.report.sections import differences
from analysis.results import Results
from content.problems import Refusal
from raced_datasets import raced
from report_datasets import Read, make_study, spelled

HIGH = ["++++", "+++-", "++++", "-+++"]
# Behind HIGH on the last question alone.
MIDDLE = ["+++-", "+++-", "+++-", "-+++", "+++-", "+++-", "++++", "-++-"]
LOW = ["+---", "++--", "----", "-+--"]


@cache
def won():
    return raced({"a": HIGH, "b": MIDDLE, "c": LOW, "human": HIGH}, reference="human")


def shown_as(results, name):
    return [
        one for one in unfolded(differences.blocks(results.assessment)) if getattr(one, "name", "") == name
    ]


def text(dataset):
    return " ".join(Results(dataset).verdict)


def without_q4(dataset):
    answers = dataset.answers
    return replace(dataset, answers=answers.assign(excluded=(answers["question"] == "q4").astype(int)))


def test_a_race_names_its_winner_and_those_dropped():
    results, last = Results(won()), won().looks[-1].round
    found = results.to_dict()
    assert 1 < last < 10
    assert (found["goal"], found["best"]) == ("best", "a")
    assert found["dropped"] == [
        {"system": "c", "round": 1, "sittings": 8},
        {"system": "b", "round": last, "sittings": 8 * last},
    ]
    assert "readers understood “a” best" in results.verdict[1]
    assert "a dropped system probably scored below its true level, and an early winner above" in text(won())
    (figure,) = shown_as(results, "race")
    rounds = {system: max(lane) for system, lane in figure.chart.lanes.items()}
    assert rounds == {"a": last, "b": last, "c": 1}
    drawn = render(figure.chart, ["svg"])["svg"].decode()
    assert all(f">{system}</text>" in drawn for system in "abc") and "human" not in drawn
    fates = f"c (dropped in round 1), b (dropped in round {last}) and a (won in round {last})"
    assert fates in methods(results.assessment.findings)


def test_an_exclusion_can_take_the_win_away():
    results = Results(without_q4(won()))
    assert results.to_dict()["best"] is None
    assert results.verdict[1].startswith("There is no winner. The race named “a”")
    assert "“b” would not have been dropped" in " ".join(results.verdict)


def test_a_look_is_worked_out_again_on_the_sittings_that_it_saw():
    course = Findings(won()).decision.race
    assert [standing.sittings for standing in course.standings[:2]] == [32, 56]
    assert [standing.systems[0].loss.lost for standing in course.standings[:2]] == [0, 0]
    assert course.again == tuple(replace(look, seen=()) for look in won().looks)


def test_a_reader_who_fails_a_later_check_does_not_undo_a_drop():
    def without(reason):
        dataset = won()
        gone = dataset.sittings.query("system == 'a'")["sitting"].iloc[[-2, -4]]
        sittings, answers = dataset.sittings.copy(), dataset.answers.copy()
        sittings.loc[sittings["sitting"].isin(gone), ["scored", "left_out"]] = 0, reason
        answers.loc[answers["sitting"].isin(gone), "scored"] = 0
        return Findings(replace(dataset, sittings=sittings, answers=answers)).decision.best

    assert (without("failed_check"), without("researcher")) == ("a", None)


def test_a_drop_that_all_the_answers_do_not_bear_out_is_not_called_a_result():
    dataset = raced({"a": HIGH, "b": HIGH, "c": HIGH}, each=4)
    looks = (replace(dataset.looks[0], dropped=("c",)), *dataset.looks[1:])
    assert "on all the answers, no system is clearly ahead of “c”." in text(replace(dataset, looks=looks))


def test_a_rule_changes_the_verdict_only_if_it_changes_the_winner():
    sheets = {"a": HIGH, "b": ["++--", "+++-"], "c": LOW}
    reads = [Read(system, own[turn % len(own)]) for system, own in sheets.items() for turn in range(24)]
    reads += [Read("c", "+++-", more={"scored": 0, "left_out": "too_fast"})] * 24
    results = Results(spelled(reads[:72] + reads[72:] * 2))
    (variant,) = (variant for variant in results.assessment.variants if variant.applies)
    assert (bool(variant.changed), variant.changes_verdict) == (True, False)
    assert "depends" not in results.verdict[0]


def test_between_looks_the_anytime_test_decides():
    dataset = raced({"a": HIGH, "b": MIDDLE, "c": LOW}, rounds=2)
    found = Results(dataset).to_dict()
    assert (found["best"], found["test"]) == (None, "anytime")
    assert "After round 2 of 10, “a” and “b” were still in the race." in found["verdict"]
    plain = raced({"a": HIGH, "b": LOW}, each=40, rounds=1)
    assert Findings(replace(plain, looks=(), standing=Standing.CLOSED_EARLY)).decision.best == "a"


def test_a_race_without_a_winner_says_so():
    said = text(raced({"a": HIGH, "b": HIGH, "c": LOW}, each=4))
    assert "does not show which system is best" in said
    assert "have the same score: a difference of 0.0 percentage points (95% interval −" in said
    assert "After round 10 of 10, “a” and “b” were still in the race." in said


def test_another_goal_for_a_race_takes_the_anytime_test():
    ranked = with_goal(won(), "Ranking", "", None)
    assert Results(ranked).to_dict()["test"] == "anytime"
    assert "chosen after the answers were in" in ranked.notes[0]


def test_the_manifest_keeps_the_looks():
    manifest = Manifest.model_validate_json(manifest_of(won()).model_dump_json())
    assert manifest.looks == won().looks


def table(each=200, **sheets):
    reads = [Read(system, own[turn % len(own)]) for system, own in sheets.items() for turn in range(each)]
    return spelled(reads, Standing.IMPORTED)


def test_no_worse_is_never_worded_as_equal():
    results = Results(with_goal(table(old=MIDDLE, new=HIGH, same=MIDDLE, poor=LOW), "", "old", "5%"))
    assert results.verdict[0] == (
        "Compared with the baseline (“old”) on this one text, “new” is better; “same” is no worse "
        "(within a margin of 5 percentage points); “poor” is worse."
    )
    assert any(sentence.startswith("“No worse” does not mean equal") for sentence in results.verdict)
    expected = [["old", "new", True], ["old", "poor", False], ["old", "same", True]]
    assert results.comparisons[["a", "b", "no_worse"]].to_numpy().tolist() == expected
    shown = shown_as(results, "pairwise-differences")[0]
    assert shown.columns[2].cells == ("better", "no worse, within the margin", "worse")


def test_a_long_list_keeps_the_system_that_the_headline_is_about():
    equals = {f"same{n}": HIGH for n in range(7)}
    verdict = Results(with_goal(table(each=24, old=HIGH, poor=LOW, **equals), "", "old", None)).verdict
    assert verdict[0].endswith("“poor” is worse; 7 systems are not clearly different.")
    assert verdict[1].startswith("“poor”: −62.5 percentage points (95% interval −")
    assert "Also not clearly different: “same5” and “same6”." in verdict


def test_the_headline_leaves_out_a_reference_that_beats_the_baseline():
    dataset = replace(table(each=40, old=MIDDLE, human=HIGH, poor=LOW), reference="human")
    verdict = Results(with_goal(dataset, "", "old", None)).verdict
    assert "“poor” is worse. The difference is −50.0" in verdict[0] and "human" not in verdict[0]
    assert verdict[2].startswith("The reference (“human”): +12.5 percentage points")


def test_the_verdict_says_if_a_loss_may_be_within_the_margin():
    def said(margin):
        return Results(with_goal(table(each=40, old=HIGH, new=MIDDLE), "", "old", margin)).verdict[1]

    assert said(15) == "“new”: It is clearly worse, but may still be within the margin."
    assert "may still" not in said(2)


def test_the_baseline_may_be_typed_in_any_case():
    assert with_goal(table(each=4, Old=HIGH, new=HIGH), "", "old", None).research_question.baseline == "Old"


def test_no_difference_from_the_baseline_is_not_no_worse():
    dataset = table(each=8, old=HIGH, new=HIGH)
    assert "does not show that a system is as good" in text(with_goal(dataset, "", "old", None))
    assert "does not show whether “new” is less than 5 percentage points behind" in text(
        with_goal(dataset, "", "old", 5)
    )


def test_a_goal_of_ratings_alone_uses_their_scale():
    reads = [Read(system, ratings={"fluency": 2 + turn % 2}) for system in "ab" for turn in range(100)]
    study = make_study(questions=0, ratings=("fluency",), goal="baseline", baseline="a", margin=10)
    assert "within a margin of 0.3 rating points" in text(spelled(reads, study=study))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (("bets", "", None), 'did you mean "best"'),
        (("baseline", "", None), "needs --baseline"),
        (("", "olb", None), 'no system is called "olb"'),
        (("best", "old", None), "go with --goal baseline"),
        (("", "old", 0.05), "from 1 to 50"),
        (("", "old", 0), "from 1 to 50"),
        (("", "old", "five"), "from 1 to 50"),
    ],
)
def test_a_goal_that_cannot_be_asked_is_refused(options, message):
    with pytest.raises(Refusal, match=message):
        with_goal(table(each=2, old=HIGH, new=HIGH), *options)


def test_without_a_goal_nothing_is_named_best():
    dataset = table(each=20, old=LOW, new=HIGH)
    assert with_goal(dataset, "", "", None) is dataset
    found = Results(dataset).to_dict()
    assert (found["goal"], found["best"], found["dropped"]) == ("ranking", None, [])
    best = Results(with_goal(dataset, "best", "", None))
    assert best.to_dict()["best"] == "new"
    pd.testing.assert_frame_equal(best.comparisons, Results(dataset).comparisons)


@pytest.mark.parametrize("reference", ["", "a"])
def test_ratings_against_a_baseline_say_nothing_of_the_other_pairs(reference):
    reads = [Read(system, "++-+", ratings={"fluency": 2 + n % 2}) for system in "abc" for n in range(20)]
    study = make_study(tuple("abc"), ratings=("fluency",), goal="baseline", baseline="a", reference=reference)
    results = Results(spelled(reads, study=study))
    said = " ".join(results.verdict)
    assert "no clear difference between the systems" not in said
    assert reference or "no clear difference from the baseline" in said
