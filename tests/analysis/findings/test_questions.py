from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import fisher_exact

from analysis.findings import questions
from analysis.prose.verdict import Assessment
from analysis.report.sections import other_metrics
from report_datasets import Read, make_study, spelled

CONTROL = {"kind": "control", "scored": 0}


def ranked(reads):
    replies = questions.tally(spelled(reads).answers)
    return questions.most_harmful(replies, questions.by_system(replies))


@given(st.lists(st.integers(0, 30), min_size=4, max_size=4).filter(any))
def test_one_against_the_rest_is_fishers_test(table):
    a, b, c, d = table
    expected = fisher_exact([[a, b], [c, d]], alternative="greater").pvalue
    assert questions.against_the_rest([a], [a + b], [a + c], [sum(table)])[0] == pytest.approx(expected)


def test_gaps_allow_for_the_number_of_questions():
    reads = [Read("a", "+-+.")] * 5 + [Read("b", "+++.")] * 6
    gaps = ranked(reads)
    top = gaps.iloc[0]
    assert (len(gaps), top["question"], top["worst"], top["best"]) == (3, "q2", "a", "b")
    assert (top["p"], top["p_holm"]) == pytest.approx((2 / 462, 3 * 2 / 462))


def test_each_system_gets_the_question_on_which_it_falls_behind():
    reads = [Read("a", "-+-")] * 6 + [Read("a", "-++")] * 2 + [Read("b", "+-+")] * 8 + [Read("c", "+++")] * 8
    found = questions.weakest(questions.by_system(questions.tally(spelled(reads).answers))).set_index(
        "system"
    )
    assert found["question"].to_dict() == {"a": "q1", "b": "q2"}
    assert found.loc["a", "correct":].tolist() == [0, 8, 16, 16]


def test_a_belief_that_readers_share_is_more_harmful_than_as_many_different_misses():
    signs = {"a": "---+", "b": "+x-+", "c": "+?-+", **dict.fromkeys("def", "++++")}
    found = ranked([Read(system, answers) for system, answers in signs.items()])
    assert found["question"].tolist() == ["q3", "q2", "q1", "q4"]
    assert found["harm"].tolist()[:3] == pytest.approx([3 - 3 / 5, 1.5 - 3 / 5, 0.5 - 1 / 7])


def test_a_question_that_is_hard_in_every_system_does_less_harm_than_one_systems_error():
    reads = [Read("a", "--")] * 8 + [Read("a", "-+")] * 2 + [Read("b", "-+")] * 8 + [Read("b", "++")] * 2
    assert ranked(reads)["question"].tolist() == ["q2", "q1"]


def test_each_fault_of_a_question_gets_its_warning():
    reads = [Read("mt", "++-+x")] * 8 + [Read("mt", "++-+-")] * 4 + [Read("human", "++-?+")] * 4
    guesses = [Read("no-text", "-+xxx", more=CONTROL)] * 5
    gone = [Read("no-text", "+++++", more=CONTROL | {"left_out": "failed_check"})] * 20
    study = make_study(("mt", "human"), questions=5, reference="human")
    health = Assessment.of(spelled(reads + guesses + gone, study=study)).findings.health
    assert {name: health.loc[health[name], "question"].tolist() for name in questions.WARNINGS} == {
        "guessable": ["q2"],
        "suspect_key": ["q3"],
        "fails_on_reference": ["q3", "q4"],
        "at_chance": ["q5"],
    }


def test_a_reference_that_is_named_later_serves_as_the_study_s_own_would():
    reads = [Read("mt", "+++-")] * 8 + [Read("human", "+++-")] * 4
    own = spelled(reads, study=make_study(("mt", "human"), reference="human"))
    later = replace(spelled(reads, study=make_study(("mt", "human"))), reference="human")
    for assessment in map(Assessment.of, (own, later)):
        assert assessment.findings.health["fails_on_reference"].tolist() == [False, False, False, True]
        assert "automatic-metrics" in [
            getattr(one, "name", "") for one in other_metrics.blocks(assessment.findings)
        ]
