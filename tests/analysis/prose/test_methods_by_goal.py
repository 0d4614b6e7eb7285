"""The methods paragraph names the tests that decided, and no others."""

import pytest

from analysis.data.dataset import Standing
from analysis.findings.findings import Findings, with_goal
from analysis.prose.method import methods
from report_datasets import drawn, make_study

QUALITIES = {"a": 0.4, "b": 0.5, "c": 0.9}
SENTENCES = {
    "all pairs": "Holm's correction over all pairs of systems at α = 0.05",
    "steps": "Holm's correction over adjacent steps and the first against the last",
    "baseline": "the comparisons of each system with the baseline, a,",
    "weight": "The baseline is given 1.4 times the readers",
    "margin": "rejected a deficit of 5 percentage points at α = 0.025",
    "over texts": "in that model, and in a paired t-test over the texts, adjusted for readers' ability",
    "completing": "then to the text nearest to being read in every system",
    "later": "This analysis differs from the one that the study was run for.",
    "best": "The leader was named best if it beat each other system",
}


def dataset_of(standing=Standing.REACHED_PLAN, **settings):
    study = make_study(tuple(QUALITIES), 12, texts_per_participant=6, **settings)
    return drawn(study, QUALITIES, 40, standing, mess=0)


def stated(dataset):
    text = methods(Findings(dataset))
    return {name for name, sentence in SENTENCES.items() if sentence in text}


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ({}, {"all pairs"}),
        ({"order": ("a", "b", "c")}, {"steps"}),
        ({"claim": "similar-texts"}, {"all pairs", "over texts", "completing"}),
        ({"goal": "baseline", "baseline": "a"}, {"baseline", "weight"}),
        ({"goal": "baseline", "baseline": "a", "margin": 5}, {"baseline", "weight", "margin"}),
    ],
)
def test_each_goal_and_claim_has_its_own_tests(settings, expected):
    assert stated(dataset_of(**settings)) == expected


def test_a_goal_that_was_chosen_later_changes_the_tests_but_not_how_readers_were_assigned():
    later = with_goal(dataset_of(), "", "a", None, "similar-texts")
    assert stated(later) == {"baseline", "over texts", "later"}


def test_an_imported_table_finds_its_best_system_at_one_look():
    assert stated(dataset_of(Standing.IMPORTED, goal="best", participants=40)) == {"all pairs", "best"}


def test_the_test_over_texts_counts_documents_where_there_are_enough():
    dataset = dataset_of(claim="similar-texts")
    documents = {"t1": "one", "t2": "one"}
    dataset.sittings["document"] = dataset.sittings["text"].map(documents).fillna("")
    assert "a paired t-test over the 11 documents" in methods(Findings(dataset))
