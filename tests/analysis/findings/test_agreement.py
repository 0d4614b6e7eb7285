import json
from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

from analysis.data.export import write_export
from analysis.data.importing import read_answers
from analysis.findings.findings import Findings
from analysis.findings.metrics import agreements
from analysis.prose.verdict import Assessment
from analysis.report.blocks import Paragraph
from analysis.report.output.results import results
from analysis.report.sections import other_metrics
from analysis.stats.correlation import pearson, within_texts
from content.model.study import MetricScore
from report_datasets import Read, make_study, spelled

pytestmark = pytest.mark.filterwarnings("error")


def dataset(systems, metrics, texts=1, **settings):
    """Each system's readers get one more answer right than the last system's."""
    study = make_study(tuple(systems), texts, questions=6, **settings).replaced(metrics=metrics)
    reads = [
        Read(system, ("+" * (place + more)).ljust(6, "-"), text.id)
        for place, system in enumerate(systems)
        for text in study.texts
        for more in (0, 1) * 6
    ]
    return spelled(reads, study=study)


def whole(metric, scores, **more):
    return [MetricScore(metric=metric, system=name, score=score, **more) for name, score in scores.items()]


def said(data):
    blocks = other_metrics.blocks(Findings(data))
    return " ".join(block.text for block in blocks if isinstance(block, Paragraph))


def test_the_interval_over_systems_is_scipy_s():
    x, y = np.random.default_rng(1).normal(size=(2, 9))
    theirs = stats.pearsonr(x, y)
    assert pearson(x, y) == pytest.approx((theirs.statistic, *theirs.confidence_interval()))
    assert pearson(np.full(9, 0.1), y) is None


@pytest.mark.parametrize(("texts", "systems"), [(5, 2), (12, 4)])
def test_the_interval_by_text_covers_the_truth_however_hard_the_texts(texts, systems):
    rng, codes = np.random.default_rng(2), np.repeat(np.arange(texts), systems)
    covered = []
    for _ in range(500):
        x, noise = rng.normal(size=(2, len(codes)))
        found = within_texts(x + 9 * codes, 0.6 * x + 0.8 * noise - 9 * codes, codes)
        covered.append(found.low <= 0.6 <= found.high)
    assert np.mean(covered) >= 0.94


def test_a_metric_is_judged_only_on_the_pairs_that_the_verdict_compared():
    scores = whole("X", {"a": 1, "b": 3, "c": 2})
    (found,) = agreements(Findings(dataset("abc", scores, goal="baseline", baseline="a")))
    assert ({(pair.a, pair.b) for pair in found.pairs}, found.opposite) == ({("a", "b"), ("a", "c")}, ())


def test_a_metric_of_errors_agrees_when_it_falls_and_its_mistake_is_named():
    mqm = whole("MQM", {"a": 9, "b": 7, "c": 2, "d": 3, "e": 1}, lower_is_better=True)
    data = dataset("abcde", mqm)
    (found,) = agreements(Findings(data))
    assert found.by_system.r == pytest.approx(stats.pearsonr([-9, -7, -2, -3, -1], range(5)).statistic)
    assert ([(pair.a, pair.b) for pair in found.opposite], len(found.same)) == ([("c", "d")], 9)
    *_, table = other_metrics.blocks(Findings(data))
    assert [column.cells[0] for column in table.columns[:2]] == ["MQM", "d against c"]


def test_few_systems_give_no_correlation_and_the_reference_is_not_one_of_them():
    data = dataset("abcde", whole("BLEU", dict(zip("abcde", range(5), strict=True))), reference="e")
    (found,) = agreements(Findings(data))
    assert (list(found.scores), found.by_system) == (list("abcd"), None)
    assert "too few systems to tell" in said(data)


def test_scores_by_text_are_averaged_over_the_texts_that_every_system_has():
    metrics = [row for n in range(1, 6) for row in whole("X", {"a": n, "b": n + 1}, text=f"t{n}")]
    metrics += whole("X", {"a": 100}, text="t6")
    (found,) = agreements(Findings(dataset("ab", metrics, texts=6)))
    assert (found.scores, found.texts) == ({"a": 3, "b": 4}, 5)
    assert found.by_text.r == pytest.approx(1)


def test_a_metric_of_no_system_that_was_read_says_so():
    data = dataset("ab", whole("X", {"b": 1}), reference="b")
    assert "this study has 0" in said(data)


def test_metrics_survive_an_export_and_may_be_added_to_one(tmp_path):
    data = dataset("ab", whole("X", {"a": 2, "b": 1}))
    write_export(data, tmp_path / "with")
    write_export(replace(data, study=data.study.replaced(metrics=())), tmp_path / "without")
    for again in (read_answers(tmp_path / "with"), read_answers(tmp_path / "without", data.study)):
        (record,) = json.loads(results(Assessment.of(again)))["metrics"]
        assert [(pair["readers_prefer"], pair["clear"]) for pair in record["opposite"]] == [("b", True)]
        assert not again.notes
