"""Several cores give the very figures that one gives."""

from analysis.findings.findings import Findings
from report_datasets import drawn, make_study


def test_a_comparison_is_the_same_on_several_cores(monkeypatch):
    qualities = {f"system-{number}": 0.3 + 0.15 * number for number in range(5)}
    study = make_study(tuple(qualities), 10, 4, texts_per_participant=5)
    dataset = drawn(study, qualities, 300, mess=0.1, seed=4)
    monkeypatch.setattr("analysis.stats.estimator._BATCH_ENTRIES", 2000)
    monkeypatch.setattr("analysis.stats.estimator._CACHED_PEOPLE", 45)
    on_one = Findings(dataset).comprehension.decision
    assert any(pair.trimmed for pair in on_one.pairs)
    monkeypatch.setattr("analysis.stats.estimator._THREADS_FROM", 0)
    assert Findings(dataset).comprehension.decision == on_one
