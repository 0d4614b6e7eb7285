from analysis.data.dataset import Standing, simulated_note
from analysis.findings.findings import Findings
from analysis.prose.alerts import pilot_brief
from analysis.prose.verdict import Assessment
from analysis.report.blocks import Paragraph, ReportTable
from analysis.report.sections.participation import blocks
from content.model.study import Cell
from report_datasets import Read, make_study, spelled


def section(dataset):
    found = list(blocks(Findings(dataset)))
    tables = {b.name: b.data.set_index(b.data.columns[0]) for b in found if isinstance(b, ReportTable)}
    return tables, " ".join(block.text for block in found if isinstance(block, Paragraph))


def test_every_sitting_begun_is_accounted_for():
    reads = [
        Read("a", "++"),
        Read("a", "++", more={"scored": 0, "left_out": "too_fast"}),
        Read("a", "..", more={"scored": 0, "status": "abandoned"}),
        Read("b", "+-"),
    ]
    erased = {Cell("t1", "en", "a"): 2, Cell("t2", "en", "a"): 1, Cell("t1", "en", "no-text"): 5}
    tables, words = section(spelled(reads, erased=erased))
    assert tables["sittings-by-system"]["a"].to_dict() == {
        "Begun": 6,
        "Scored": 1,
        "Abandoned": 1,
        "Erased by the reader": 3,
        "Left out: too fast to have been read": 1,
    }
    assert "had begun 3 more sittings" in words


def test_erased_sittings_show_when_no_other_is_left():
    tables, _ = section(spelled([], study=make_study(), erased={Cell("t1", "en", "b"): 2}))
    assert tables["sittings-by-system"].loc["Erased by the reader"].tolist() == [0, 2, 2]


def test_stops_are_told_apart_from_timeouts_and_paused_time_is_shown():
    reads = [
        Read("a", "++..", more={"status": "timeout", "stopped": 1, "refunded_seconds": 40}),
        Read("b", "+++.", more={"status": "timeout", "refunded_seconds": 0.2}),
        Read("b", "++++", more={"refunded_seconds": 0}),
    ]
    tables, _ = section(spelled(reads))
    sittings = tables["sittings-by-system"]
    assert sittings.loc["Scored, but ended by /stop"].tolist() == [1, 0, 1]
    assert sittings.loc["Scored, but ran out of time"].tolist() == [0, 1, 1]
    assert sittings.loc["Of all these, with the clock paused"].tolist() == [1, 1, 2]


def test_a_reader_who_had_met_the_texts_is_not_below_the_language_level():
    dataset = spelled([Read("a", "+"), Read("a", "+")])
    dataset.participants["status"] = ["already_read", "incomplete"]
    assert section(dataset)[0]["participant-endings"]["participants"].to_dict() == {
        "Reached the end, but abandoned most texts": 1,
        "Had met the texts before": 1,
    }


def test_a_system_named_all_is_not_the_total():
    tables, _ = section(spelled([Read("All", "+"), Read("b", "+")]))
    assert tables["sittings-by-system"].loc["Begun"].to_dict() == {"All (system)": 1, "b": 1, "All": 2}


def test_simulated_pilots_are_counted_apart():
    pilot = Read("a", "+", more={"simulated": 1, "kind": "pilot", "scored": 0})
    dataset = spelled([pilot, *[Read("a", "+", more={"simulated": 1})] * 2])
    assert dataset.simulated_readers == 2
    assert "2 in the study and 1 in pilots" in simulated_note(dataset)
    assert spelled([pilot]).simulated
    assert simulated_note(spelled([Read("a", "+")])) == ""


def warnings(reads, **extras):
    return " ".join(Assessment.of(spelled(reads, **extras)).attention)


def test_a_system_whose_readers_erase_themselves_raises_the_alarm():
    reads = [Read(system, "++") for system in "ab" * 30]
    assert warnings(reads) == ""
    told = warnings(reads, erased={Cell("t1", "en", "a"): 20})
    assert "“a” is losing its readers: 20 of 50 sittings abandoned or erased, against 0%" in told


def test_many_fast_or_paused_sittings_raise_the_alarm_and_stops_do_not_blame_the_limit():
    def told(**more):
        return warnings([Read("a", "++")] * 10 + [Read("a", "++", more=more)] * 10)

    assert "10 of 20 sittings were too fast" in told(left_out="too_fast", scored=0)
    assert "paused for over 5 s in 10 of 20 sittings" in told(refunded_seconds=40)
    assert "10 of 20 sittings ran out of time" in told(status="timeout")
    assert told(status="timeout", stopped=1) == ""


def test_a_pilot_times_only_those_who_read():
    pilot = {"kind": "pilot", "scored": 0, "limit_seconds": 200}
    reads = [
        Read("a", "++", more={**pilot, "seconds": 100}),
        Read("a", "++", more={**pilot, "seconds": 4, "left_out": "too_fast"}),
        Read("a", "..", more={**pilot, "status": "abandoned", "stopped": 1}),
    ]
    told = " ".join(pilot_brief(spelled(reads)))
    assert "took 1 min 40 s" in told
    assert "Nobody ran out of time. 1 of 3 ended because the reader sent /stop. Too fast" in told


def test_a_table_from_elsewhere_does_not_claim_that_nobody_left():
    dataset = spelled([Read("a", "+")], Standing.IMPORTED)
    dataset.participants["status"] = ""
    tables, words = section(dataset)
    assert list(tables["sittings-by-system"].index) == ["Begun", "Scored"]
    assert "The table has 1 participant" in words


def test_one_in_hundreds_is_not_shown_as_none():
    reads = [Read("a", "+")] * 300 + [Read("a", ".", more={"scored": 0, "status": "abandoned"})]
    table = next(block for block in blocks(Findings(spelled(reads))) if isinstance(block, ReportTable))
    assert table.columns[1].details == ("", ">99%", "<1%")
