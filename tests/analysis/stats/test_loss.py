import json
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from analysis.data.dataset import Standing
from analysis.findings.findings import Findings
from analysis.prose.method import methods
from analysis.prose.verdict import Assessment
from analysis.report.blocks import ReportTable, unfolded
from analysis.report.output.results import results
from analysis.report.sections import differences
from analysis.stats.estimator import Factors
from analysis.stats.loss import Loss, Losses, Trimming
from content.model.study import Cell
from report_datasets import Read, make_study, spelled

ABANDONED = {"status": "abandoned", "scored": 0}
losses = st.tuples(st.integers(0, 300), st.integers(1, 300)).map(lambda n: Loss(n[0], sum(n)))


def reads(system, rights, texts=1, **more):
    """A sitting of 10 questions for each number of right answers, on each text."""
    return [
        Read(system, "+" * right + "-" * (10 - right), f"t{text + 1}", more=more)
        for text in range(texts)
        for right in rights
    ]


def survivors(texts=1):
    """Two equal systems, but only the abler half of b's readers are scored."""
    return reads("a", [2, 3, 4, 7, 8, 9] * (8 // texts), texts) + reads("b", [7, 8, 9] * (8 // texts), texts)


def only_pair(dataset):
    (pair,) = Findings(dataset).primary.decision.pairs
    return pair


@given(losses, losses)
def test_trimming_leaves_both_with_the_same_loss(first, second):
    kept = [loss.ended - loss.lost for loss in (first, second)]
    system = np.repeat([0, 1], kept)
    factors = Factors(np.arange(len(system)), 0 * system, system, 2, 0 * system)
    counted = Losses(factors, [""], "ab", {("", "a"): first.lost, ("", "b"): second.lost})
    found = Trimming(counted, factors, np.linspace(-1, 1, len(system)), np.array([0]), np.array([1]))
    fewer, more = sorted((first.share, second.share))
    assert found.side[0] == np.sign(second.share - first.share)
    assert (1 - fewer) * (1 - found.share[0]) == pytest.approx(1 - more)
    assert found.rise[0] >= 0


def test_one_more_lost_sitting_is_enough_to_trim():
    pair = only_pair(spelled(survivors() + reads("b", [3], **ABANDONED)))
    assert (pair.winner, pair.trimmed.sittings) == ("b", pytest.approx(48 / 25))
    assert pair.interval.low < pair.ordinary_interval.low


@pytest.mark.parametrize("standing", [Standing.REACHED_PLAN, Standing.RUNNING])
@pytest.mark.parametrize(
    "how", [ABANDONED, {"scored": 0, "left_out": "failed_check"}, {"scored": 0, "left_out": "too_fast"}, None]
)
def test_a_lead_made_by_lost_readers_is_no_win(how, standing):
    assert only_pair(spelled(survivors(), standing)).winner == "b"
    if how:
        dataset = spelled(survivors() + reads("b", [3] * 24, **how), standing)
    else:
        dataset = spelled(survivors(), standing, erased={Cell("t1", "en", "b"): 24})
    pair = only_pair(dataset)
    assert (pair.winner, pair.win_withheld) == (None, True)
    assert (pair.trimmed.leader_loss, pair.trimmed.other_loss) == ((24, 48), (0, 48))
    assert (pair.difference, pair.trimmed.sittings) == (pytest.approx(0.25), 24)
    assert pair.trimmed.difference == pytest.approx(0, abs=0.005)
    assert (pair.p_holm, pair.p_anytime) == pytest.approx((0.5, 0.5), abs=0.05)


def test_a_withheld_win_does_not_hold_for_new_texts():
    assert only_pair(spelled(survivors(4))).holds_for_new_texts
    assert not only_pair(spelled(survivors(4) + reads("b", [3] * 6, 4, **ABANDONED))).holds_for_new_texts


def test_trimming_spares_the_readers_of_a_hard_text():
    hard = [replace(read, text="t2") for read in reads("a", [1, 2] * 10) + reads("b", [3, 4] * 10)]
    easy = reads("a", [6, 7] * 10) + reads("b", [8, 9] * 10)
    pair = only_pair(spelled(hard + easy + reads("b", [0] * 40, **ABANDONED)))
    assert (pair.trimmed.sittings, pair.trimmed.difference) == (20, pytest.approx(0.15, abs=0.005))
    assert (pair.winner, pair.win_withheld) == ("b", False)


def test_a_lead_that_trimming_reverses_is_a_win_for_neither():
    rows = reads("a", [0, 0, 10] * 20) + reads("b", [6, 7] * 15) + reads("b", [0] * 60, **ABANDONED)
    pair = only_pair(spelled(rows))
    assert pair.trimmed.difference < 0 < pair.difference
    assert (pair.interval.low < 0, pair.winner, pair.win_withheld) == (True, None, True)


def test_a_win_is_withheld_if_trimming_leaves_too_little():
    pair = only_pair(spelled(survivors(), erased={Cell("t1", "en", "b"): 5000}))
    assert (pair.winner, pair.win_withheld) == (None, True)


@pytest.mark.parametrize(
    "others",
    [
        reads("a", [3] * 24, **ABANDONED),
        reads("b", [3] * 24, status="running", scored=0),
        reads("b", [3] * 24, status="pending", scored=0),
        reads("b", [3] * 24, left_out="repeat", scored=0),
        reads("b", [3] * 24, kind="pilot", **ABANDONED),
        [Read("b", more={"measure": "fluency", **ABANDONED})] * 24,
    ],
)
def test_other_sittings_cost_the_leader_nothing(others):
    pair = only_pair(spelled(survivors() + others))
    assert (pair.winner, pair.trimmed) == ("b", None)


def test_ratings_and_steps_allow_for_loss():
    rows = [Read(system, ratings={"fluency": n}) for system in "ab" for n in [1, 2, 3, 4] * 10]
    rows += [Read("c", ratings={"fluency": n}) for n in [3, 4] * 10] + [Read("c", more=ABANDONED)] * 20
    findings = Findings(spelled(rows, study=make_study("abc", order=tuple("abc"), ratings=("fluency",))))
    (fluency,) = findings.ratings
    for family in (fluency.decision.steps, fluency.decision.all_pairs):
        assert {(p.a, p.b) for p in family if p.win_withheld} == {("a", "c"), ("b", "c")}


def test_loss_is_compared_within_the_stages_that_a_pair_shares():
    first = [replace(read, more={"stage": "1"}) for read in survivors()]
    first += reads("b", [3] * 24, stage="1", **ABANDONED)
    second = reads("a", [4, 6] * 5, stage="2") + reads("a", [3] * 60, stage="2", **ABANDONED)
    pair = only_pair(spelled(first + second))
    assert (pair.win_withheld, pair.trimmed.other_loss) == (True, (0, 48))


def test_the_report_says_why_the_win_is_withheld():
    assessment = Assessment.of(spelled(survivors(), erased={Cell("t1", "en", "b"): 24}))
    document = json.loads(results(assessment))
    assert [(row["lost"], row["ended"]) for row in document["systems"]] == [(0, 48), (24, 48)]
    (pair,) = document["comparisons"]
    assert (pair["winner"], pair["win_withheld"], pair["trimmed"]["sittings"]) == (None, True, 24)
    tables = {
        block.name: block
        for block in unfolded(differences.blocks(assessment))
        if isinstance(block, ReportTable)
    }
    shown = [column.cells[0] for column in tables["lost-readers"].columns]
    assert shown == ["b against a", "50%", "0%", "+25.0", "−0.4", "withheld: lost readers"]
    assert "24 sittings (erased at the reader's request)" in methods(assessment.findings)
    assert "This withheld the win of “b” over “a”." in methods(assessment.findings)


def test_another_rule_puts_too_fast_sittings_back():
    fast = reads("a", [10] * 40, scored=0, left_out="too_fast", flags="fast")
    found = {variant.rule: variant for variant in Assessment.of(spelled(survivors() + fast)).variants}
    again = found["Too-fast sittings scored"]
    assert (again.decision.sittings, [pair.winner for pair in again.changed]) == (112, [None])
    assert again.decision.systems[0].loss == (0, 88)


def test_undoing_an_exclusion_leaves_a_too_fast_sitting_out():
    gone = {"scored": 0, "left_out": "researcher"}
    rows = survivors() + reads("a", [5], **gone) + reads("a", [5], flags="fast", **gone)
    assert Assessment.of(spelled(rows)).variants[-1].decision.sittings == 73


def test_one_lost_sitting_is_never_shown_as_none():
    dataset = spelled(survivors() * 5, erased={Cell("t1", "en", "a"): 1, Cell("t1", "en", "b"): 120})
    assert "Each system lost <1% to 50% of its sittings." in methods(Findings(dataset))
