import base64
import csv
import json
import re
import shutil
import subprocess
from dataclasses import replace
from html.parser import HTMLParser

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from matplotlib import font_manager

from analysis.data.dataset import Correction, Standing
from analysis.figures import pictures as drawing
from analysis.figures.charts import Intervals, Point
from analysis.figures.pictures import NO_FONT, render
from analysis.findings.metrics import metrics
from analysis.prose.verdict import Assessment
from analysis.report.blocks import Paragraph, ReportTable, unfolded
from analysis.report.contents import sections
from analysis.report.output.latex import escape, latex
from analysis.report.output.results import results
from analysis.report.tables import labels
from analysis.results import Results
from report_datasets import Read, drawn, make_study, spelled

pytestmark = pytest.mark.filterwarnings("error")

ORDER = ("=1+1", "<script>x</script>", r"$a_b$ & 5% \x{#}", "[human]")
SCALES = ("comprehensibility", "fluency")


class Page(HTMLParser):
    def __init__(self, data):
        super().__init__()
        self.tags, self.text = [], ""
        self.feed(data.decode())

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, data):
        self.text += data

    def values(self, tag, attribute):
        return [attributes[attribute] for name, attributes in self.tags if name == tag]


@pytest.fixture(scope="module")
def dataset():
    study = make_study(ORDER, 5, 6, order=ORDER, reference=ORDER[-1], ratings=SCALES, texts_per_participant=2)
    real, felt = (
        dict(zip(ORDER, levels, strict=True)) for levels in ([0.4, 0.8, 0.8, 0.8], [0.3, 0.35, 0.4, 0.8])
    )
    return replace(
        drawn(study, real, 200, felt=felt), decisions=(Correction("exclude", "p1", "<b>cheated</b>"),)
    )


@pytest.fixture(scope="module")
def folder(dataset, tmp_path_factory):
    out = tmp_path_factory.mktemp("report")
    Results(dataset).write(out)
    return out


def blocks(dataset, kind):
    return [block for block in unfolded(sections(Assessment.of(dataset))) if isinstance(block, kind)]


def test_the_page_folds_all_but_its_main_sections_and_fetches_nothing(folder):
    page = Page((folder / "report.html").read_bytes())
    assert page.values("section", "id") == ["verdict", "failures", "differences", "method", "more"]
    folds = [attributes["id"] for _, attributes in page.tags if attributes.get("class") == "fold"]
    assert folds[-6:] == ["measures", "texts", "questions", "breakdowns", "metrics", "participants"]
    links = [
        value for _, attributes in page.tags for name, value in attributes.items() if name in ("src", "href")
    ]
    assert all(link.startswith(("data:", "#")) for link in links)
    assert "the ratings of fluency do not, from “=1+1” to “<script>x</script>”" in page.text


def test_every_table_and_figure_on_the_page_has_its_files(folder):
    page = Page((folder / "report.html").read_bytes())
    tables = {
        attributes["id"].removeprefix("table-")
        for _, attributes in page.tags
        if attributes.get("class") == "table"
    }
    assert "writes: question-gaps." in page.text
    tables.add("question-gaps")
    assert {path.name for path in (folder / "tables").iterdir()} == {
        f"{t}.{e}" for t in tables for e in ("csv", "tex")
    }
    for pattern in ("*.png", "*.pdf"):
        assert len(list((folder / "figures").glob(pattern))) == len(page.values("img", "src")) == 5


def test_users_text_stays_text(folder):
    page = Page((folder / "report.html").read_bytes())
    assert "script" not in {tag for tag, _ in page.tags}
    assert all(text in page.text for text in (*ORDER, "<b>cheated</b>"))
    assert not re.search("&(lt|amp);|<bdi>", page.text)
    for path in (folder / "tables").glob("*.csv"):
        with path.open(encoding="utf-8-sig", newline="") as file:
            assert not [cell for row in csv.reader(file) for cell in row if cell.startswith("=")]
    assert escape(r"[$a_b$] & 5% \x{#} <~>") == (
        r"{[}\$a\_b\${]} \& 5\% \textbackslash{}x\{\#\} \textless{}\textasciitilde{}\textgreater{}"
    )


def test_simulated_readers_are_labelled_on_everything(folder):
    page = Page((folder / "report.html").read_bytes())
    pictures = [base64.b64decode(source.partition(",")[2]) for source in page.values("img", "src")]
    files = [path.read_bytes() for path in (*(folder / "tables").iterdir(), folder / "results.json")]
    assert all(b"imulated" in data for data in pictures + files)
    assert "These readers are simulated" in page.text


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_the_latex_compiles(folder, tmp_path):
    inputs = "".join(path.read_text("utf-8") + "\\clearpage\n" for path in (folder / "tables").glob("*.tex"))
    wide = [labels(f"system {number}", range(100)) for number in range(14)]
    inputs += latex(ReportTable("matura-table-1", "Long and wide", pd.DataFrame(), wide), "")
    preamble = r"\documentclass{article}\usepackage[T1]{fontenc}\usepackage{booktabs,adjustbox}"
    (tmp_path / "paper.tex").write_text(f"{preamble}\\begin{{document}}\n{inputs}\\end{{document}}", "utf-8")
    command = ["pdflatex", "-draftmode", "-halt-on-error", "-interaction=nonstopmode", "paper.tex"]
    run = subprocess.run(command, cwd=tmp_path, capture_output=True, encoding="latin-1")
    assert run.returncode == 0, run.stdout[-800:]
    assert not re.findall("Overfull.*|Float too large.*", run.stdout)


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_a_metrics_signature_stays_inside_a_papers_column(tmp_path):
    note = escape("chrF nrefs:1|case:mixed|eff:yes|nc:6|nw:0|space:no|version:2.6.0.")
    paper = rf"\documentclass[twocolumn,11pt]{{article}}\begin{{document}}{note}\end{{document}}"
    (tmp_path / "paper.tex").write_text(paper, "utf-8")
    command = ["pdflatex", "-draftmode", "-halt-on-error", "-interaction=nonstopmode", "paper.tex"]
    run = subprocess.run(command, cwd=tmp_path, capture_output=True, encoding="latin-1", check=True)
    assert "Overfull" not in run.stdout


def test_the_same_data_gives_the_same_page(dataset, folder):
    assert Results(dataset).to_html().encode() == (folder / "report.html").read_bytes()


def test_a_new_report_clears_the_old_one_and_nothing_else(folder, tmp_path):
    out = shutil.copytree(folder, tmp_path / "out")
    mine = {"notes.txt", "tables/mine.csv", "figures/mine.png"}
    for name in mine:
        (out / name).touch()
    Results(spelled([], Standing.RUNNING)).write(out)
    left = {path.relative_to(out).as_posix() for path in out.rglob("*") if path.is_file()}
    assert left == mine | {"report.html", "results.json", "matura-references.bib"}
    page = Page((out / "report.html").read_bytes())
    assert "Too early to say" in page.text
    assert page.values("section", "id") == ["verdict", "method", "more"]


def test_too_little_data_is_null_in_the_results():
    written = json.loads(results(Assessment.of(spelled([Read("a", "+-ss")], study=make_study()))))
    assert [
        [row[key] for key in ("system", "sittings", "score", "adjusted", "low", "high")]
        for row in written["systems"]
    ] == [
        ["a", 1, 0.25, None, None, None],
        ["b", 0, None, None, None, None],
    ]
    figures = ("difference", "se", "df", "p", "p_holm", "p_anytime", "p_new_texts", "winner")
    assert {written["comparisons"][0][key] for key in figures} == {None}
    assert written["cells"] == [
        {"text": "t1", "language": "en", "system": "a", "sittings": 1, "score": 0.25, "matura_score": 0.5}
    ]


def test_every_sitting_is_accounted_for():
    endings = [
        {"status": "abandoned"},
        {"status": "running"},
        {"left_out": "one_letter"},
        {"left_out": "failed_check", "status": "abandoned"},
    ]
    reads = [
        Read("a", "+", more={"flags": "fast outage"}),
        *(Read("b", "+", more={"scored": 0, **e}) for e in endings),
    ]
    table = next(t for t in blocks(spelled(reads), ReportTable) if t.name == "sittings-by-system")
    assert table.data.to_numpy().tolist() == [
        ["Begun", 1, 4, 5],
        ["Scored", 1, 0, 1],
        ["Abandoned", 0, 2, 2],
        ["Under way", 0, 1, 1],
        ["Left out: gave one letter throughout", 0, 1, 1],
        ["Scored, but implausibly fast", 1, 0, 1],
        ["Scored, but met an outage", 1, 0, 1],
    ]


def test_directions_are_scored_apart_and_a_text_in_two_languages_is_two():
    polish = {"language": "pl", "source_language": "en"}
    dataset = spelled(
        [Read("a", "++"), Read("b", "+-"), Read("a", "--", more=polish), Read("b", "+-", more=polish)]
    )
    table = next(t for t in blocks(dataset, ReportTable) if t.name == "by-direction")
    assert table.data[["direction", "system", "score"]].to_numpy().tolist() == [
        ["en → pl", "a", 0], ["en → pl", "b", 0.5], ["pl → en", "a", 1], ["pl → en", "b", 0.5],
    ]  # fmt: skip
    assert Assessment.of(dataset).findings.comprehension.decision.texts == 2


def test_a_tag_is_scored_on_its_own_questions():
    table = next(
        t
        for t in blocks(spelled([Read("a", "+-+-")], study=make_study(("a",))), ReportTable)
        if t.name == "by-tag"
    )
    assert dict(table.data[["tag", "score"]].to_numpy()) == {"negation": 0.5, "number": 1, "word sense": 0}


def test_metrics_are_sacrebleus_against_the_reference():
    from sacrebleu import corpus_bleu, corpus_chrf

    found = metrics(make_study(("mt", "human"), 2, reference="human"), "human", "en", {"t1", "t2"})
    mt, human = ([f"Text t{n}, as {system} has it." for n in (1, 2)] for system in ("mt", "human"))
    expected = {"bleu": corpus_bleu(mt, [human]).score, "chrf": corpus_chrf(mt, [human]).score}
    assert found.scores == {"mt": expected}


def test_a_picture_says_when_no_font_has_a_letter(monkeypatch):
    monkeypatch.setattr(drawing, "_fallbacks", list)
    titles = {}
    monkeypatch.setattr(
        "matplotlib.figure.Figure.savefig",
        lambda figure, _, format, metadata: titles.update({format: figure.axes[0].get_title("right")}),
    )
    render(Intervals([Point("हिन्दी", 50, 40, 60, "50%")], "Score", (0, 100)), ["svg", "png", "pdf"])
    assert titles == {"svg": "", "png": NO_FONT, "pdf": NO_FONT}


def test_polish_japanese_and_arabic_are_drawn_with_no_system_font(monkeypatch):
    own = [font for font in font_manager.fontManager.ttflist if "site-packages" in font.fname]
    monkeypatch.setattr(font_manager.fontManager, "ttflist", own)
    drawing._fallbacks.cache_clear()
    names = ["Tłumacz żółć", "日本語の翻訳", "الترجمة الآلية"]
    chart = Intervals([Point(name, 50, 40, 60, "50%") for name in names], "Score", (0, 100))
    # A missing glyph is a warning, and warnings are errors here.
    pictures = render(chart, ["png", "pdf", "svg"])
    assert all(name in pictures["svg"].decode() for name in names)
    assert render(chart, ["png", "pdf", "svg"]) == pictures
    drawing._fallbacks.cache_clear()


ODD_READS = st.builds(
    Read,
    system=st.sampled_from(["a", "b", "c"]),
    answers=st.sampled_from(["", "++", "++", "+-", "?s", "..", "ss"]),
    text=st.sampled_from(["t1", "t1", "t2"]),
    participant=st.sampled_from(["", "", "p"]),
    ratings=st.dictionaries(st.sampled_from(SCALES), st.integers(1, 4)),
    more=st.sampled_from(
        [{}, {}, {}, {"flags": "fast"}, {"kind": "pilot", "scored": 0}, {"status": "abandoned", "scored": 0},
         {"kind": "control", "scored": 0, "system": "no-text"}, {"left_out": "researcher", "scored": 0}]
    ),
)  # fmt: skip
ODD_STUDIES = [None, make_study("abc", 2, 2, reference="c"), make_study("abc", 2, 2, order=tuple("abc"))]


@settings(max_examples=20)
@given(
    st.lists(ODD_READS, max_size=8),
    st.sampled_from([1, 6]),
    st.sampled_from(Standing),
    st.sampled_from(ODD_STUDIES),
)
def test_any_odd_little_study_gives_a_clean_report(reads, times, standing, study):
    assessment = Assessment.of(spelled(reads * times, standing, study))
    every = list(unfolded(sections(assessment)))
    words = [block.text for block in every if isinstance(block, Paragraph)]
    words += [latex(block, "") for block in every if isinstance(block, ReportTable)]
    assert not re.findall(r"\b(nan|None|inf)\b(?! of)", " ".join(words))
    assert "no-text" not in [row["system"] for row in json.loads(results(assessment))["systems"]]
