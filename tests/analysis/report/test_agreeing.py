"""Whatever the goal, claim and standing, the report's parts show the same result."""

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from analysis.data.dataset import Standing
from analysis.prose.method import methods
from analysis.prose.verdict import Assessment
from analysis.report.blocks import ReportTable, unfolded
from analysis.report.sections import differences, health, verdict
from analysis.results import Results
from analysis.verbs import analyze
from content.model.settings import Claim
from raced_datasets import raced
from report_datasets import Read, drawn, make_study, spelled

GOALS = [{}, {"order": tuple("abc")}, {"goal": "best"}, {"goal": "baseline", "baseline": "b", "margin": 15}]


WEAK, STRONG = ("+---", "+x--", "++--", "---x"), ("++++", "+++-", "++++", "+-++")


def parts(assessment):
    """Tables and charts, by kind and name."""
    blocks = unfolded(
        [*verdict.blocks(assessment), *differences.blocks(assessment), *health.blocks(assessment.findings)]
    )
    return {(isinstance(one, ReportTable), one.name): one for one in blocks if hasattr(one, "name")}


@settings(max_examples=20, deadline=None, derandomize=True)
@given(st.sampled_from(GOALS), st.sampled_from(Claim), st.sampled_from(Standing), st.integers(0, 99))
def test_the_table_the_figure_and_the_verdict_agree(goal, claim, standing, seed):
    study = make_study("abc", 8, participants=60, texts_per_participant=3, claim=claim, **goal)
    assessment = Assessment.of(drawn(study, {"a": 0.5, "b": 0.65, "c": 0.7}, 60, standing, seed=seed))
    found = parts(assessment)
    table, chart = found[True, "pairwise-differences"], found[False, "pairwise-differences"].chart
    _, shown, results = table.columns
    assert [(point.shown, point.shown_interval) for point in chart.points] == list(
        zip(shown.cells, shown.details, strict=True)
    )
    for point, result in zip(chart.points, results.cells, strict=True):
        assert (result == "better") == (point.low > 0)
        assert point.filled == result.startswith(("better", "worse", "no worse"))
    quoted = " ".join(assessment.verdict.sentences).replace("+", "").split("(95% interval ")[1:]
    assert {part.partition(")")[0] for part in quoted} <= {one.replace("+", "") for one in shown.details}
    changes = found[True, "scoring-rules"].columns[1].cells
    assert ("changes" in changes) == ("depends on the scoring rules" in assessment.verdict.headline)


def test_a_lone_system_is_drawn_above_its_control_by_the_headlines_difference():
    rows = [
        {"participant": f"{system}{text}{reader}", "text": text, "system": system, "answer": answer}
        for system, text, answers in [
            ("mt", "t1", "boat boat boat ship"),
            ("mt", "t2", "boat ship"),
            ("no-text", "t1", "boat ship"),
            ("no-text", "t2", "ship ship ship boat"),
        ]
        for reader, answer in enumerate(answers.split() * 3)
    ]
    table = pd.DataFrame(rows).assign(question="g1", key="boat", sentence="The { } left.")
    results = analyze(table)
    found = parts(results.assessment)
    system, control = found[False, "system-scores"].chart.points
    [gain] = found[True, "gain-over-no-text"].data["difference"]
    assert (control.label, system.value - control.value) == ("no text (control)", pytest.approx(100 * gain))
    assert found[True, "common-wrong-answers"].columns[0].details[0] == "[boat] The { } left."

    said, scores = " ".join(results.verdict), found[True, "system-scores"].columns
    assert f"no text scored {control.shown}," in said
    assert [column.cells[-1] for column in scores] == [control.label, "18", "–", control.shown]
    assert "2 typed answers await review." in said and "comparison with no text, count these as wrong" in said
    assert "2 typed answers await review. Every score counts" in methods(results.assessment.findings)


def test_the_terminal_shows_the_control_of_the_figure():
    reads = [Read("a", signs, f"t{n}") for n in range(13) for signs in STRONG]
    reads += [Read("no-text", signs, "t1", more={"kind": "control", "scored": 0}) for signs in WEAK * 2]
    results = Results(spelled(reads))
    control = parts(results.assessment)[False, "system-scores"].chart.points[-1]
    assert str(results).splitlines()[-1].split()[:2] == ["no-text", control.shown]


def test_the_table_and_the_methods_say_which_pairs_are_uncorrected():
    sheets = {"a": STRONG, "b": ("++--", "+++-"), "c": WEAK, "human": STRONG}
    assessment = Assessment.of(raced(sheets, reference="human"))
    table, text = parts(assessment)[True, "pairwise-differences"], methods(assessment.findings)
    names, _, results = table.columns
    marked = [name for name, p in zip(names.cells, results.details, strict=True) if "uncorrected" in p]
    assert marked == ["a against b", "a against c"]
    for said in (table.note, text):
        assert "The pairs of “a” with the other systems are uncorrected, because" in said
        assert "Any other pair has Holm's correction" in said and "multiplied by 1.25" in said
    assert "all pairs of systems at α = 0.05, except for the best system's own pairs." in text


def test_a_lead_on_the_own_texts_alone_is_nowhere_called_clear():
    reads = [Read(system, signs) for system, own in (("a", WEAK), ("b", STRONG)) for signs in own * 9]
    reads += [Read(system, signs, f"t{n}") for n in range(2, 6) for system in "ab" for signs in WEAK]
    assessment = Assessment.of(spelled(reads, study=make_study(texts=5, claim="similar-texts")))
    assert parts(assessment)[True, "pairwise-differences"].columns[2].cells == ("not clear: varies by text",)
    said = " ".join(assessment.verdict.details)
    assert "shows on the study's own texts, but is not clear" in said and "clear lead" not in said


def test_a_loss_to_the_baseline_is_not_called_a_lead():
    sheets = {"a": STRONG, "b": WEAK}
    reads = [Read(system, signs, f"t{n}") for n in range(1, 7) for system in "ab" for signs in sheets[system]]
    said = " ".join(Results(spelled(reads, study=make_study(texts=6, goal="baseline", baseline="a"))).verdict)
    assert "The clear difference should also hold" in said and "lead" not in said
