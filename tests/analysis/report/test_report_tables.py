import shutil
import subprocess

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from analysis.findings.findings import Findings
from analysis.formatting.names import isolated, kept_apart
from analysis.prose.verdict import Assessment
from analysis.report.blocks import ReportColumn, ReportTable, Section
from analysis.report.output import html
from analysis.report.output.latex import _parts, escape, latex
from analysis.report.sections import breakdowns
from analysis.report.tables import labels
from report_datasets import Read, spelled


def table(rows, systems=1, **more):
    scores = [ReportColumn(f"ControlSup-Grade{number}", ("100.00%",) * rows) for number in range(systems)]
    return ReportTable(
        "matura-table-1", "Scores", pd.DataFrame(), [labels("Text", range(rows)), *scores], **more
    )


def test_a_long_table_says_where_it_stops():
    page = html.page(Assessment.of(spelled([])), [Section("texts", "Texts", [table(1001)])], {}).decode()
    shown, _, folded = page.partition("<details>")
    assert "(the first 15 of 1,001 rows)" in shown
    assert (shown.count("100.00%"), folded.count("100.00%")) == (15, 285)
    assert "The page stops at 300 rows. All are in tables/matura-table-1.csv." in folded


def test_a_wide_table_is_split_for_a_paper_with_every_figure_once():
    source = latex(table(2, 12), "")
    assert [source.count(part) for part in (r"\begin{tabular}", r"100.00\%", r"\label")] == [3, 24, 1]


@given(st.lists(st.integers(1, 60), min_size=1, max_size=20))
def test_parts_keep_the_columns_in_order_and_fit_if_they_can(sizes):
    columns = [ReportColumn("x" * size, ()) for size in sizes]
    parts = _parts(columns)
    assert [column for part in parts for column in part[1:]] == columns[1:]
    for part in parts:
        assert part[0] is columns[0]
        assert len(part) <= 2 or sum(len(column.heading) for column in part) <= 110


def test_names_never_take_a_tables_own_headings():
    reads = [Read("All", "++", "All texts"), Read("text", "--", "t2")]
    first = next(
        block for block in breakdowns.by_text(Findings(spelled(reads))) if isinstance(block, ReportTable)
    )
    assert [column.heading for column in first.columns] == ["Text", "All (system)", "text (system)", "All"]
    assert first.data.iloc[0].to_dict() == {
        "text": "All texts", "direction": "", "All (system)": 1, "text (system)": 0, "All": 0.5,
    }  # fmt: skip
    assert first.columns[0].cells == ("All texts", "All texts (text)", "t2")
    assert kept_apart(["All", "All (system)"], ["all"]) == {
        "All": "All (system) (system)",
        "All (system)": "All (system)",
    }


def test_right_to_left_names_keep_their_places():
    pair = f"{isolated('نظام 2')} over {isolated('<עברית>')}"
    assert html.cell(pair) == "<bdi><bdi>نظام 2</bdi> over <bdi>&lt;עברית&gt;</bdi></bdi>"
    assert html.cell("<עברית> 2") == "<bdi>&lt;עברית&gt; 2</bdi>"
    assert html.sentence(f"{isolated('نظام')} “<b>” 62%, 5 chose “<لا>”") == (
        '<bdi>نظام</bdi> “&lt;b&gt;” 62%, 5 chose <span class="quoted">“<bdi>&lt;لا&gt;</bdi>”</span>'
    )
    assert html.cell("a < b") == "a &lt; b"


@pytest.mark.parametrize(
    ("text", "written"),
    [
        ("Việt", r"Vi\maturachar{ệ}{\maturacode{1EC7}}t"),
        ("Vie\u0323\u0302t", r"Vi\maturachar{ệ}{\maturacode{1EC7}}t"),
        ("beam ≥ 5", r"beam \maturachar{≥}{$\geq$} 5"),
        ("日", r"\maturachar{日}{\maturacode{65E5}}"),
        ("żółć", "żółć"),
    ],
)
def test_a_character_outside_t1_has_a_stand_in(text, written):
    assert escape(text) == written


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_any_character_compiles_under_the_documented_preamble(tmp_path):
    codes = [*range(0x600), *range(0x1E00, 0x2300), *range(0x2300, 0x20000, 211), *range(0xFF00, 0xFF60)]
    letters = "".join(chr(code) for code in codes if not 0xD800 <= code < 0xE000)
    names = labels("Việt MT", (letters[start : start + 20] for start in range(0, len(letters), 20)))
    source = latex(ReportTable("system-scores", "Names", pd.DataFrame(), [names], "beam ≥ 5, 日本語"), "")
    preamble = r"\documentclass{article}\usepackage[T1]{fontenc}\usepackage{booktabs,adjustbox}"
    (tmp_path / "paper.tex").write_text(f"{preamble}\\begin{{document}}\n{source}\\end{{document}}", "utf-8")
    command = ["pdflatex", "-draftmode", "-halt-on-error", "-interaction=nonstopmode", "paper.tex"]
    run = subprocess.run(command, cwd=tmp_path, capture_output=True, encoding="latin-1")
    assert run.returncode == 0, run.stdout[-800:]
    assert "The font has no U+65E5" in run.stdout
