import re
from pathlib import Path

import pytest
from typer.testing import CliRunner

import content
from analysis.planning import readers_needed
from bot.cli.app import app
from content.loading import require_study
from content.problems import Refusal

STEPS = Path(content.__file__).parent / "examples" / "steps"
PILOT = Path(__file__).parents[1] / "analysis" / "oracle" / "F.csv"


def plan(*options):
    result = CliRunner().invoke(app, ["plan", str(STEPS), *map(str, options)], catch_exceptions=False)
    assert result.exit_code == 0
    return " ".join(result.output.split())


def test_a_plan_answers_both_questions_and_states_its_assumptions(tmp_path):
    needed = readers_needed(require_study(STEPS), 0.15)
    said = plan("--difference", 15, "--readers", needed, "--out", tmp_path / "new")
    assert f"15 points with 80% power, you need {needed:,} readers" in said
    assert f"With {needed:,} readers, you can detect 15 points" in said
    for assumption in ("simulated readers", "adjacent steps", "1 sitting in 3", "anytime test"):
        assert assumption in said
    assert (tmp_path / "new" / "power-curve.png").read_bytes().startswith(b"\x89PNG")
    assert (tmp_path / "new" / "power-curve.pdf").read_bytes().startswith(b"%PDF")


def test_points_and_proportions_mean_the_same():
    assert plan("--difference", 7, "--power", 90) == plan("--difference", 0.07, "--power", 0.9)


def test_a_pilot_replaces_the_assumed_variances():
    said = plan("--pilot", PILOT)
    assert "the pilot's 500 sittings" in said
    assert re.search(r"you need \S+", said)[0] not in plan()


def test_one_reader_detects_nothing():
    assert "With 1 reader, you cannot detect any difference" in plan("--readers", 1)


@pytest.mark.parametrize(
    "options",
    [
        ("--difference", 0),
        ("--difference", "nan"),
        ("--power", 100),
        ("--readers", 0),
        ("--score", 70, "--pilot", PILOT),
    ],
)
def test_an_impossible_option_is_named(options):
    with pytest.raises(Refusal, match=options[0]):
        plan(*options)
