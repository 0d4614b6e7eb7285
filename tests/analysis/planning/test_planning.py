from dataclasses import replace
from random import Random

import pandas as pd
import pytest
from scipy import stats

from analysis.data.importing import read_answers
from analysis.planning.design import Design
from analysis.planning.planner import Planner
from analysis.planning.reader_model import ReaderModel
from analysis.planning.variances import Variances, assumed, from_pilot
from content.model.study import Study
from content.problems import Refusal
from planned_sizes import readers_needed
from simulated_studies import gather, shaped_study

pytestmark = pytest.mark.filterwarnings("error")


def planner(*shape, **settings):
    design = Design(shaped_study(*shape, **settings))
    return Planner(design, assumed(design.texts, design.questions))


def without(study, dropped):
    return study.model_copy(update={"translations": tuple(r for r in study.translations if not dropped(r))})


def test_two_groups_have_the_power_of_a_textbook_t_test():
    # Scores of 45% and 55% have 0.99 of the variance at 50%.
    variances = Variances("", score=0.5, reader=0.04 / 0.99, answer=0, system_text=0, system_question=0)
    plan = Planner(Design(shaped_study(1, 2, 5)), variances)
    assert plan.power(128, 0.1) == pytest.approx(stats.nct.sf(stats.t.ppf(0.975, 126), 126, 8**0.5), abs=1e-3)
    assert plan.readers_for(0.1) == 128


@pytest.mark.parametrize("texts_each", [1, 4])
def test_readers_and_difference_are_each_other_s_inverse(texts_each):
    plan = planner(6, 3, 4, texts_per_participant=texts_each)
    needed = plan.readers_for(0.12)
    assert plan.power(needed - 1, 0.12) < 0.8 <= plan.power(needed, 0.12)
    assert plan.difference_for(needed) == pytest.approx(0.12, abs=0.002)
    assert plan.readers_for(0.12, single_look=False) > 1.4 * needed


def test_several_texts_each_save_more_than_their_number_since_ability_cancels():
    one, six = (readers_needed(shaped_study(12, 3, 8, texts_per_participant=n), 0.05) for n in (1, 6))
    assert six < one / 6 * 0.8


def test_one_measure_each_needs_readers_for_every_measure():
    ratings = ("comprehensibility", "fluency")
    together, apart = (
        readers_needed(shaped_study(1, 7, 5, ratings=ratings, one_measure_each=each), 0.1)
        for each in (False, True)
    )
    assert apart == pytest.approx(3 * together, abs=3)


def test_steps_make_a_smaller_family_only_where_every_system_is_one():
    steps, some = (Design(shaped_study(1, 4, 5, order=("s1", "s2", "s3", "s4")[:n])) for n in (4, 3))
    assert steps.family == (("s1", "s2"), ("s2", "s3"), ("s3", "s4"), ("s1", "s4"))
    assert len(some.family) == 6


def test_the_plan_is_for_the_hardest_pair():
    partial = without(shaped_study(8, 3, 5), lambda row: row.system == "s3" and row.text > "t2")
    design = Design(partial)
    assert (design.pair, design.uneven, design.shared_texts) == (("s1", "s3"), True, 2)
    assert readers_needed(partial, 0.1) > 1.5 * readers_needed(shaped_study(8, 3, 5), 0.1)


def test_more_readers_cannot_stand_in_for_texts():
    plan = planner(6, 3, 5)
    texts = [plan.texts_for(0.1, per_cell)[0] for per_cell in (1, 5, 50, 5000)]
    assert texts == sorted(set(texts), reverse=True)
    assert texts[-1] > 10
    assert plan.texts_for(0.9, 50)[0] == 4


def test_too_few_readers_detect_nothing():
    assert [planner(9, 3, 10).difference_for(readers) for readers in (1, 5)] == [None, None]


@pytest.mark.parametrize(
    ("study", "cause"), [(shaped_study(3, 1, 5), "No two systems"), (shaped_study(3, 2, 0), "no questions")]
)
def test_a_study_with_nothing_to_compare_is_refused(study, cause):
    with pytest.raises(Refusal, match=cause):
        Design(study)


def test_a_study_of_ratings_is_planned_as_three_answers_a_rating():
    rated = shaped_study(2, 2, 0, ratings=("fluency",))
    assert readers_needed(rated, 0.1) == readers_needed(shaped_study(2, 2, 3), 0.1)


def pilot(folder, scores, **columns):
    rows = [
        (f"p{row.participant}", row.text, row.system, f"q{n}", int(n < round(row.score * row.answers)))
        for row in scores.itertuples()
        for n in range(row.answers)
    ]
    table = pd.DataFrame(rows, columns=["participant", "text", "system", "question", "correct"])
    table.assign(**columns).to_csv(folder / "answers.csv", index=False)
    return from_pilot(read_answers(folder / "answers.csv"))


def simulated(texts, readers, texts_each):
    study = shaped_study(texts, 3, 5)
    model = ReaderModel(study, dict.fromkeys(study.systems, 0.6), seed=1)
    return gather(model, list(study.cells), range(readers), texts_each, Random(1))


def test_a_large_pilot_recovers_the_variances_of_the_readers_that_made_it(tmp_path):
    found, truth = pilot(tmp_path, simulated(150, 1000, 5)), assumed(150, 5, 0.6)
    assert found.unmeasured == ()
    assert found.answer == pytest.approx(truth.answer, rel=0.1)
    assert found.reader == pytest.approx(truth.reader, rel=0.2)
    assert found.between_cells(5) == pytest.approx(truth.between_cells(5), rel=0.4)


def test_a_small_pilot_does_not_pass_noise_off_as_luck_with_texts(tmp_path):
    found = pilot(tmp_path, simulated(6, 40, 1))
    assert "luck with a text" in found.unmeasured
    assert found.between_cells(5) == pytest.approx(assumed(6, 5, found.score).between_cells(5))


def test_a_small_pilot_s_uncertainty_is_paid_for_in_readers():
    plan = planner(1, 2, 5)
    small, large = (replace(plan, variances=replace(plan.variances, pilot_df=df)) for df in (10, 10_000))
    # The noncentral t's quantile takes the place of the two normal ones.
    z = stats.norm.ppf([0.975, 0.8])
    more = (stats.nct.ppf(0.8, 10, z[0]) / z.sum()) ** 2
    assert small.readers_for(0.05) == pytest.approx(more * plan.readers_for(0.05), rel=0.01)
    assert large.readers_for(0.05) == pytest.approx(plan.readers_for(0.05), abs=1)


def test_an_exported_pilot_counts_though_it_is_not_scored(tmp_path):
    scores = simulated(1, 30, 1)
    found = pilot(tmp_path, scores, kind="pilot", scored=0)
    assert found.within_cell(5) == pytest.approx(scores.groupby("system")["score"].var().mean())
    assert (found.source, found.pilot_df) == ("a pilot of 30 sittings", 27)
    assert "luck with a text" in found.unmeasured


@pytest.mark.parametrize("readers", [3, 14])
def test_a_pilot_too_small_to_measure_is_refused(tmp_path, readers):
    with pytest.raises(Refusal, match=f"{readers} usable sittings"):
        pilot(tmp_path, simulated(4, readers, 1))


def test_a_pilot_with_no_spread_is_refused(tmp_path):
    with pytest.raises(Refusal, match="all scored alike"):
        pilot(tmp_path, simulated(1, 30, 1).assign(score=1.0))


def test_one_passage_under_two_ids_is_read_once():
    study = shaped_study(3, 2, 5, texts_per_participant=3, participants=40)
    twins = (
        text.model_copy(update={"source": "The same." if text.id != "t3" else "Other."})
        for text in study.texts
    )
    study = Study(**{**dict(study), "texts": tuple(twins)})
    design = Design(study)
    assert (design.texts_each, design.planned_readers) == (2, 40)
    assert readers_needed(study, 0.1) > 1.2 * readers_needed(
        shaped_study(3, 2, 5, texts_per_participant=3), 0.1
    )
