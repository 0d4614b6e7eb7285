from pathlib import Path

import pandas as pd
import pytest

from analysis.findings.findings import Findings
from analysis.findings.matura_tables import matura_tables
from analysis.report.output import terminal
from report_datasets import Read, drawn, make_study, spelled

SYSTEMS = ["Google", "Kompas", "Translatica"]
PRINTED_ROWS = {
    "All texts": [65.34, 71.98, 74.16, 70.96],
    "pl-en": [78.17, 80.60, 89.25, 83.64],
    "en-pl": [58.22, 62.21, 59.83, 59.96],
}
PRINTED_TEXTS = {
    "alice": 81.41, "venice": 90.00, "pythagoreans": 92.80, "education_act": 78.11, "deluge": 80.64,
    "little_prince": 57.51, "st_patrick": 63.64, "what_you_wish": 66.67, "uprising": 53.84,
}  # fmt: skip


def scores_text(dataset):
    return terminal.scores_text(Findings(dataset))


def test_all_21_averages_of_the_paper_come_out_of_its_cells():
    cells = pd.read_csv(Path(__file__).parents[1] / "oracle" / "matura-cells.csv")
    tables = matura_tables(
        cells.assign(sittings=cells["readings"], matura_score=cells["percent"] / 100), SYSTEMS
    )
    percents = 100 * tables.scores.droplevel("direction")
    # The paper rounds in some places and truncates in others.
    for row, printed in PRINTED_ROWS.items():
        assert percents.loc[row].tolist() == pytest.approx(printed, abs=0.01)
    assert percents.loc[list(PRINTED_TEXTS), "All"].tolist() == pytest.approx(
        list(PRINTED_TEXTS.values()), abs=0.01
    )
    assert tables.sittings.head(3).to_numpy().tolist() == [
        [28, 32, 39, 99],
        [18, 15, 20, 53],
        [10, 17, 19, 46],
    ]


def test_a_cell_of_39_in_43_comes_out_of_raw_answers():
    answers = ["++++++++++", "++++++++-s", "+++++++?ss", "++++++++-.", "++++++?s.."]
    dataset = spelled([Read("a", signs) for signs in answers])
    cell = Findings(dataset).cells.iloc[0]
    assert (cell["matura_score"], cell["score"]) == pytest.approx((39 / 43, 39 / 50))
    assert "90.70%" in scores_text(dataset)


def test_a_cell_with_nothing_to_judge_is_left_out_of_the_averages():
    text = scores_text(spelled([Read("a", "+-"), Read("a", "ss", text="t2")]))
    assert [line.split() for line in text.splitlines()[2:5]] == [
        ["All", "texts", "50.00%", "50.00%"],
        ["t1", "50.00%", "50.00%"],
        ["t2", "–", "–"],
    ]


def test_texts_come_in_the_order_that_people_count_in():
    lines = scores_text(spelled([Read("a", "+", text=text) for text in ("t10", "t2")])).splitlines()
    assert [line.split()[0] for line in lines[3:5]] == ["t2", "t10"]


def test_a_study_much_larger_than_the_papers_gets_a_line_for_each_system():
    text = scores_text(drawn(make_study(texts=50, texts_per_participant=10), {"a": 0.6, "b": 0.7}, 30))
    assert [line.split()[0] for line in text.splitlines()] == ["Scores", "Adjusted", "b", "a"]
    assert "simulated" in text


def test_no_answers_give_no_tables():
    assert scores_text(spelled([])) == ""
