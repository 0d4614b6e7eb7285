from dataclasses import replace

import pytest

from analysis.data.importing import read_answers
from analysis.findings.findings import Findings
from analysis.planning.variances import from_pilot
from analysis.prose.method import methods
from analysis.prose.verdict import Assessment
from report_datasets import Read, make_study, spelled


def wave(stage, systems, level, texts=4):
    """Equal systems, whose readers get `level` of 10 questions right on average."""
    return [
        Read(system, "+" * right + "-" * (10 - right), f"t{text + 1}", more={"stage": stage})
        for system in systems
        for text in range(texts)
        for right in (level - 1, level, level + 1)
    ]


def test_two_waves_of_a_table_are_compared_through_the_system_that_they_share(tmp_path):
    rows = [
        f"{read.more['stage']},p{number},{read.text},{read.system},q{place},{int(sign == '+')}"
        for number, read in enumerate(wave("spring", "ab", 4) + wave("autumn", "bc", 8))
        for place, sign in enumerate(read.answers)
    ]
    (tmp_path / "waves.csv").write_text("\n".join(["study,participant,text,system,question,correct", *rows]))
    findings = Findings(read_answers(tmp_path / "waves.csv"))
    found = findings.primary.decision
    assert [score.score for score in found.systems] == pytest.approx([0.4, 0.6, 0.8])
    assert [score.adjusted for score in found.systems] == pytest.approx([0.6] * 3)
    assert [(pair.winner, pair.shared_stages) for pair in found.pairs] == [(None, 1), (None, 0), (None, 1)]
    assert "text, stage and system effects" in methods(findings)


def test_systems_that_no_chain_of_stages_links_have_not_enough_data():
    pairs = Findings(spelled(wave("1", "ab", 4) + wave("2", "cd", 8))).primary.decision.pairs
    assert [pair.a + pair.b for pair in pairs if pair.difference is not None] == ["ab", "cd"]
    assert [pair.a + pair.b for pair in pairs if pair.p_new_texts is not None] == ["ab", "cd"]


def test_abler_readers_do_not_hide_a_lead_from_the_test_for_new_texts():
    rows = wave("1", "a", 5) + wave("1", "b", 2) + wave("2", "bc", 7)
    pair = Findings(spelled(rows)).primary.decision.pairs[1]
    assert (pair.a, pair.b, pair.winner, pair.holds_for_new_texts) == ("a", "c", "a", True)


def test_subgroups_other_rules_and_pilots_respect_stages():
    rows = wave("1", "ab", 4) + wave("2", "bc", 8)
    dataset = spelled([*rows, replace(rows[0], more={"stage": "1", "flags": "outage"})])
    assessment = Assessment.of(dataset)
    (unflagged,) = (variant for variant in assessment.variants if variant.applies)
    scores = assessment.findings.primary.scores
    part = assessment.findings.scores_of(scores[scores["text"] != "t1"])
    for found in (unflagged.decision, part):
        assert [score.adjusted for score in found.systems] == pytest.approx([0.6] * 3)
    assert from_pilot(dataset).within_cell(10) < 0.012


def test_the_first_reader_of_a_new_stage_costs_no_system_its_score():
    first = [Read("a", "+-", text, "newcomer", more={"stage": "2"}) for text in ("t1", "t2")]
    found = Findings(spelled(wave("1", "ab", 5) + first)).primary.decision
    assert [score.adjusted for score in found.systems] == pytest.approx([0.5, 0.5])


def test_scores_are_held_against_guessing_where_the_options_are_known():
    rows = wave("1", "a", 8, texts=2) + wave("1", "b", 3, texts=2)
    study = make_study(texts=2, questions=10)
    findings = Findings(spelled(rows, study=study))
    assert (findings.chance_level, findings.not_above_chance) == (0.25, ("b",))
    halved = tuple(
        q.model_copy(update={"options": q.options[:2]}) if q.text == "t1" else q for q in study.questions
    )
    mixed = study.model_copy(update={"questions": halved})
    assert Findings(spelled(rows, study=mixed)).chance_level == pytest.approx(0.375)
    for unknown in (None, make_study(texts=1, questions=10)):
        findings = Findings(spelled(rows, study=unknown))
        assert (findings.chance_level, findings.not_above_chance) == (None, ())
