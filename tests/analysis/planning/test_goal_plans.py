import re
from random import Random

import pandas as pd
import pytest

from analysis import verbs
from analysis.planning.drafts import with_gaps
from analysis.planning.plan_text import for_each_goal, remedies
from analysis.planning.reader_model import CONTRAST, GAPS, ReaderModel
from analysis.planning.variances import assumed, measured
from content.model.study import NO_TEXT, Cell
from content.model.timing import usual_minutes
from content.problems import Refusal
from planned_sizes import readers_needed
from simulated_studies import gather, shaped_study

pytestmark = pytest.mark.filterwarnings("error")


def test_a_race_of_two_is_planned_like_one_test_and_spends_less():
    study = shaped_study(12, 2, 5)
    race = verbs.plan(study, goal="best")
    assert 1 < race.readers_needed / readers_needed(study, 0.1) < 1.15
    assert 0.7 < race.readers_spent / race.readers_needed < 0.9


def test_a_race_is_cheaper_where_the_losers_are_far_behind():
    study = shaped_study(12, 6, 5, texts_per_participant=4, goal="best")
    close, spread = verbs.plan(study, difference=7), verbs.plan(study, expect="75,68,65,60,55,45")
    assert spread.readers_needed < 0.6 * close.readers_needed


def test_the_baseline_s_extra_readers_are_counted():
    planned = verbs.plan(shaped_study(1, 5, 5), baseline="s1")
    design = planned.planner.design
    # Of 60 readers, the baseline gets 20 and each other system 10.
    assert design.unit_variance(design.fill(60)) == pytest.approx(1 / 20 + 1 / 10, rel=0.01)
    assert len(design.family) == 4


def found_remedies(planned):
    return remedies(planned, for_each_goal(planned))


def test_a_remedy_s_size_is_that_of_the_changed_study_and_no_session_gets_longer():
    found = found_remedies(verbs.plan(shaped_study(12, 4, 5, texts_per_participant=2)))
    assert found["fewer systems (2)"] == readers_needed(shaped_study(12, 2, 5, texts_per_participant=2), 0.1)
    assert not any("texts" in change for change in found)


def test_too_few_texts_for_a_claim_about_others_are_not_mended_by_readers():
    settings = {"texts_per_participant": 4, "claim": "similar-texts"}
    planned = verbs.plan(shaped_study(6, 2, 5, **settings))
    [(change, readers)] = found_remedies(planned).items()

    assert "more texts than 6, however many people read" in " ".join(str(planned).split())
    enough = shaped_study(int(change.split()[0]), 2, 5, **settings)
    assert readers_needed(enough, 0.1) == pytest.approx(readers, abs=1)


@pytest.mark.parametrize("goal", ["ranking", "best"])
def test_a_claim_about_similar_texts_takes_more_readers(goal):
    study = shaped_study(40, 3, 5, texts_per_participant=3, goal=goal)
    assert verbs.plan(study, claim="similar-texts").readers_needed > 1.1 * verbs.plan(study).readers_needed


@pytest.mark.parametrize(("minutes", "texts"), [(5, 1), (25, 10), (600, 12)])
def test_minutes_set_the_texts_for_each_reader(minutes, texts):
    planned = verbs.plan(shaped_study(12, 3, 5, texts_per_participant=4), minutes=minutes)
    assert planned.study.texts_each == texts
    assert usual_minutes(planned.study) <= minutes


def test_a_study_with_a_reference_and_no_questions_is_planned_for_contrast_questions():
    planned = verbs.plan(shaped_study(60, 3, 0, reference="s3"), minutes=10)
    design = planned.planner.design
    # On some texts the systems will agree.
    assert (design.systems, design.texts, design.spread) == (("s1", "s2", "s3"), 50, CONTRAST)
    # Fewer texts with gaps fit the same time.
    gaps = readers_needed(with_gaps(shaped_study(60, 3, 0, reference="s3", texts_per_participant=3)), 0.1)
    assert design.texts_each == 8
    assert f"You would then need {gaps} readers of 3 texts each" in " ".join(str(planned).split())


def test_simulated_readers_of_gaps_vary_as_the_plan_assumes():
    study = with_gaps(shaped_study(60, 2, 0))
    model = ReaderModel(study, dict.fromkeys(study.systems, GAPS.score), seed=1)
    scores = gather(model, list(study.cells), range(500), 4, Random(1))
    found, planned = measured(scores, simulated=True, spread=GAPS), assumed(60, 10, spread=GAPS)
    assert scores["score"].mean() == pytest.approx(GAPS.score, abs=0.02)
    assert model.chance(0, Cell("t1", "en", NO_TEXT), "new0") == pytest.approx(349 / 852, abs=0.01)
    assert found.within_cell(10) == pytest.approx(planned.within_cell(10), rel=0.1)


@pytest.mark.parametrize("chosen", [True, False])
def test_a_registration_states_the_rule_on_same_ratings(tmp_path, chosen):
    study = shaped_study(4, 2, 3, ratings=("fluency",), leave_out_same_ratings=chosen, participants=40)
    words = " ".join(verbs.plan(study).register(tmp_path / "plan.md").read_text("utf-8").split())
    assert ("one and the same rating" in words) is chosen


def test_a_pilot_of_gaps_cannot_plan_questions():
    pilot = pd.DataFrame(
        {"participant": n, "text": "t1", "system": "s1", "question": "g1", "key": "boat", "answer": "ship"}
        for n in range(20)
    )
    with pytest.raises(Refusal, match="answers to gaps, but this plan is for questions"):
        verbs.plan(shaped_study(4, 2, 3), pilot=pilot)


def test_a_registration_states_the_claim_and_the_rules_that_follow_from_the_study(tmp_path):
    def registered(study):
        file = verbs.plan(study).register(tmp_path / f"{study.digest}.md")
        return " ".join(file.read_text("utf-8").split())

    plain = registered(shaped_study(12, 2, 3, participants=40))
    gaps = registered(with_gaps(shaped_study(12, 2, 0, participants=40, claim="similar-texts")))
    assert "carries on within 2 minutes" in plain
    for words in ('claim "similar-texts"', "t-test over texts", "unreviewed answers"):
        assert (words in gaps, words in plain) == (True, False)
    for words in (
        'claim "these-texts"',
        "before any score has left the database",
        "Whenever the leader",
        "into English",
    ):
        assert words in plain


@pytest.mark.parametrize("claim", ["these-texts", "similar-texts"])
def test_a_race_of_one_reader_detects_nothing(claim):
    planned = verbs.plan(shaped_study(5, 3, 4, goal="best", participants=1, claim=claim))
    assert planned.planner.difference_for(1) is None


def test_a_size_by_the_cell_is_given_with_the_readers_that_it_comes_to():
    said = " ".join(str(verbs.plan(shaped_study(20, 3, 5, texts_per_participant=4))).split())
    readers, per_cell = re.search(r"about (\d+) readers: readers_per_cell = (\d+)", said).groups()
    assert int(readers) == int(per_cell) * 20 * 3 / 4


@pytest.mark.parametrize(
    ("settings", "rule"),
    [
        ({}, "Every pair of systems is tested"),
        ({"goal": "best", "reference": "s3"}, "served in the first 3 rounds only"),
        ({"goal": "baseline", "baseline": "s1", "margin": 10}, "minus the margin is under 0.025"),
    ],
)
def test_the_details_and_the_registration_state_the_goal_s_tests(tmp_path, settings, rule):
    planned = verbs.plan(shaped_study(4, 3, 3, participants=40, **settings))
    for text in (planned.details, planned.register(tmp_path / "plan.md").read_text("utf-8")):
        assert rule in " ".join(text.split())
