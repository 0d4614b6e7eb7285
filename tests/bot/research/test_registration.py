from analysis import verbs
from analysis.report.sections.method import departures
from content.model.study import MetricScore
from labs import quick_study
from small_studies import with_question


async def test_the_report_keeps_the_registered_hash_through_later_changes(lab, tmp_path):
    study = quick_study(participants=30)
    registered = verbs.plan(study).register(tmp_path / "plan.md").read_text("utf-8")
    await lab.start(study)
    await lab.read()
    assert departures(lab.data()) == []

    later = with_question(study, "q1", key=1).replaced(
        metrics=[MetricScore(metric="X", system="beta", score=1)]
    )
    await lab.start(later, update=True)

    data = lab.data()
    assert f"Study hash: {data.opening.digest}" in registered
    assert data.study.digest == later.digest != study.digest
    assert departures(data) == ["Keys were corrected (t1/q1: key A → B)."]
    assert data.opening.other_changes == ("metric X",)
