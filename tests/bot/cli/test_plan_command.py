import re
import shutil
from pathlib import Path

import pandas as pd
import pytest
from typer.testing import CliRunner

from analysis import verbs
from bot.cli.app import app
from content.examples import example_folders
from content.loading import require_study
from content.problems import Refusal
from content.writing.starter import write_starter
from planned_sizes import readers_needed
from simulated_studies import shaped_study

STEPS = example_folders()["steps"]
PILOT = Path(__file__).parents[2] / "analysis" / "oracle" / "F.csv"


def plan(*options, study=STEPS):
    result = CliRunner().invoke(app, ["plan", str(study), *map(str, options)], catch_exceptions=False)
    assert result.exit_code == 0
    return " ".join(result.output.split())


def test_a_plan_answers_both_questions_and_states_its_assumptions(tmp_path):
    needed = readers_needed(require_study(STEPS), 0.15)
    said = plan("--details", "--difference", 15, "--readers", needed, "--out", tmp_path / "new")
    assert f"15 points with 80% power, you need {needed:,} readers" in said
    assert f"With {needed:,} readers, you can detect a difference of 15 points" in said
    for assumption in ("Matura's assumptions", "against the next", "1 sitting in 3", "anytime test"):
        assert assumption in said
    assert (tmp_path / "new" / "power-curve.png").read_bytes().startswith(b"\x89PNG")
    assert (tmp_path / "new" / "power-curve.pdf").read_bytes().startswith(b"%PDF")


@pytest.mark.parametrize(("difference", "power"), [("0.075", "0.9"), ("7.5%", "90%"), ("7,5", "90")])
def test_points_percentages_and_proportions_mean_the_same(difference, power):
    study = shaped_study(2, 2, 5)
    typed = verbs.plan(study, difference=difference, power=power)
    assert (typed.difference, typed.target) == (0.075, 0.9)


def test_a_plan_says_how_many_texts_a_claim_about_others_takes():
    assert re.search(r"about this one text\..* Readers per cell Texts Readers 5 \d+ ", plan("--details"))
    assert "you need more texts than 1" in plan("--claim", "similar-texts")


def test_an_expected_near_tie_is_named_as_the_reason_for_a_large_plan(starter):
    assert "smaller plan" not in plan()
    assert "scores that you expect are 1 point apart" in plan("--expect", "70,69", study=starter)


def test_a_pilot_replaces_the_assumed_variances():
    said = plan("--pilot", PILOT)
    assert "a pilot of 500 sittings" in said
    assert re.search(r"you need \S+", said)[0] not in plan()


def test_an_export_serves_as_a_pilot_and_simulated_readers_are_named(tmp_path):
    answers = pd.read_csv(PILOT).assign(simulated=1)
    pd.concat([answers, answers.head(5)]).to_csv(tmp_path / "answers.csv", index=False)
    said = plan("--pilot", tmp_path)
    assert "sittings by simulated readers" in said
    assert "1 reader met a text twice" in said
    assert "simulated" not in plan("--pilot", PILOT)


def test_answers_are_no_pilot_for_a_study_of_ratings(tmp_path):
    rated = shutil.copytree(STEPS, tmp_path / "rated", ignore=shutil.ignore_patterns("questions.*"))
    assert "one step of the scale is 33 points" in plan("--details", study=rated)
    with pytest.raises(Refusal, match="only ratings"):
        plan("--pilot", PILOT, study=rated)


def test_a_study_with_no_planned_size_is_told_what_a_class_can_find():
    planned = verbs.plan(shaped_study(12, 3, 5, texts_per_participant=4))
    smallest = 100 * planned.planner.difference_for(60)
    assert f"With a class of 60, you can detect a difference of {smallest:.3g} points" in str(planned)


def test_one_reader_detects_nothing():
    assert "With 1 reader, you cannot detect any difference" in plan("--readers", 1)


@pytest.mark.parametrize(
    "options",
    [
        ("--difference", 0),
        ("--difference", "nan"),
        ("--difference", "ten"),
        ("--difference", "0.5%"),
        ("--power", 100),
        ("--readers", 0),
        ("--goal", "winner"),
        ("--claim", "all"),
        ("--minutes", 2),
        ("--minutes", "nan"),
        ("--baseline", "nobody"),
        ("--margin", 5, "--goal", "best"),
        ("--margin", 0, "--baseline", "raw"),
        ("--expect", "70,60"),
        ("--expect", "70,70,60,60,60,60"),
        ("--score", 70, "--pilot", PILOT),
    ],
)
def test_an_impossible_option_is_named(options):
    with pytest.raises(Refusal, match=options[0]):
        plan(*options)


@pytest.fixture
def starter(tmp_path):
    write_starter(tmp_path / "study")
    return tmp_path / "study"


def set_in(folder, old, new):
    path = folder / "study.toml"
    path.write_text(path.read_text("utf-8").replace(old, new, 1), "utf-8")


def test_the_goals_stand_side_by_side_at_the_sizes_of_their_own_plans(starter):
    said = plan(study=starter)
    for goal, more in (("ranking", {}), ("best", {}), ("baseline", {"baseline": "system-a"})):
        own = verbs.plan(starter, goal=goal, **more)
        assert re.search(rf"{goal} Which [a-z ]+\? {own.readers_needed} {own.readers_spent} ", said)


def test_a_margin_is_planned_like_a_lead_of_that_size(starter):
    no_worse = verbs.plan(starter, baseline="System-A", margin="5")
    assert no_worse.readers_needed == verbs.plan(starter, baseline="system-a", difference=5).readers_needed
    assert "as good as “system-a” is less than 5 points behind it" in " ".join(str(no_worse).split())


def test_check_follows_the_goal_and_a_race_can_be_planned_before_it_has_a_size(starter):
    set_in(starter, 'goal = "ranking"', 'goal = "best"')
    needed = verbs.plan(starter).readers_needed
    last = verbs.check(starter).overview[-1]
    assert f"about {needed} to name a best system" in last
    assert "plans for only 20" in last
    set_in(starter, "readers_per_cell = 10", "")
    assert verbs.plan(starter).readers_needed == needed


def test_a_study_with_no_questions_is_told_to_draft_them(starter):
    (starter / "questions.csv").unlink()
    assert "Run `matura draft`" in plan(study=starter)
    with pytest.raises(Refusal, match="nothing is asked"):
        plan("--register", starter / "plan.md", study=starter)


def test_a_registration_has_the_hash_and_never_replaces_a_file(starter, tmp_path):
    file = tmp_path / "plan.md"
    set_in(starter, 'goal = "ranking"', 'goal = "best"')
    plan("--register", file, study=starter)
    written = " ".join(file.read_text("utf-8").split())
    for words in (require_study(starter).digest, "40 scored sittings", "10 equal rounds", "one letter"):
        assert words in written
    set_in(starter, "readers_per_cell = 10", "readers_per_cell = 20")
    with pytest.raises(Refusal, match="would overwrite"):
        plan("--register", file, study=starter)


@pytest.mark.parametrize(
    "options", [("--goal", "best"), ("--readers", 500), ("--claim", "similar-texts"), ("--minutes", 4)]
)
def test_only_the_study_as_it_will_run_can_be_registered(starter, options):
    with pytest.raises(Refusal, match="as it will run"):
        plan("--register", starter / "plan.md", *options, study=starter)
    assert not (starter / "plan.md").exists()
