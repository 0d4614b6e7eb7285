from dataclasses import replace

from analysis.prose.method import where_read
from analysis.prose.verdict import Assessment
from analysis.report.sections import breakdowns
from report_datasets import Read, spelled


def on_channels(*reads):
    dataset = spelled(reads)
    channels = dataset.sittings.set_index("participant")["channel"]
    people = dataset.participants.assign(channel=dataset.participants["participant"].map(channels))
    assessment = Assessment.of(replace(dataset, participants=people))
    tables = [
        one.data for one in breakdowns.blocks(assessment.findings) if "channel" in getattr(one, "name", "")
    ]
    return assessment.findings, tables


def test_scores_and_dropout_are_given_for_each_channel():
    web, telegram = {"channel": "web"}, {"channel": "telegram"}
    findings, tables = on_channels(
        Read("a", "++++", more=telegram),
        Read("a", "+---", more=web),
        Read("b", "++--", more=web),
        Read("b", "....", more=web | {"scored": 0, "status": "abandoned"}),
    )
    scores, dropout = tables
    assert scores.dropna(subset="score").set_index(["channel", "system"])["score"].to_dict() == {
        ("telegram", "a"): 1,
        ("web", "a"): 0.25,
        ("web", "b"): 0.5,
    }
    assert dropout[["channel", "sittings", "abandoned"]].values.tolist() == [
        ["telegram", 1, 0],
        ["web", 3, 1],
    ]
    assert where_read(findings.sittings) == "in Telegram (n = 1) or in a web browser (n = 3)"


def test_one_channel_needs_no_breakdown():
    findings, tables = on_channels(
        Read("a", "+", more={"channel": "web"}), Read("b", "-", more={"channel": "web"})
    )
    assert tables == []
    assert where_read(findings.sittings) == "in a web browser"
