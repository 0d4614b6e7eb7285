"""The report and the export of a study with gaps."""

import re

import pytest

from analysis.data.export import write_export
from analysis.findings.passages import find_key, gap_passages
from analysis.report.blocks import Failure, ReportTable, unfolded
from analysis.report.contents import sections
from analysis.results import Results
from analysis.verbs import analyze
from bot.research.wording import say
from reviewed_studies import REFERENCE, WORDINGS, fill, gap_study

MARKUP = "=<b>x</b>\\y{%"


def blocks_of(results, kind):
    return [block for block in unfolded(sections(results.assessment)) if isinstance(block, kind)]


async def test_a_gap_study_is_reported_and_comes_back_from_its_export(lab, tmp_path):
    await lab.start(gap_study())
    for _ in range(8):
        await fill(
            lab, lambda chat: ("ship", MARKUP, None) if "ship" in chat else ("boat", "harbour", "slept")
        )
    await lab.send("/review")
    await lab.tap(say("review_accept"))
    results = Results(lab.data())

    tables = {table.name: table for table in blocks_of(results, ReportTable)}
    assert tables["keys-in-text"].data.set_index("system")["keys_in_text"].to_dict() == {
        "alpha": 3,
        "beta": 1,
    }
    assert tables["common-wrong-answers"].data[["answer", "answers"]].values.tolist() == [[MARKUP, 4]]
    assert tables["answer-outcomes"].data["do_not_know"].tolist() == [0, 4]
    card = next(card for card in blocks_of(results, Failure) if card.quotations.key == "harbour")
    beta, alpha = card.versions
    assert card.quotations.asked == "The ____ left the [____]."
    assert (beta.misses, beta.passage.marked) == (((4, f"typed “{MARKUP}”"),), "")
    assert "The ship left the boathouse." in beta.passage.text and alpha.passage.marked == "harbour"
    [undone] = [rule for rule in results.assessment.variants if "undone" in rule.rule]
    assert [score.score for score in undone.decision.systems] == [1, 0]

    page = results.to_html()
    words = re.sub(r"<style>.*?</style>|<[^>]*>", " ", page, flags=re.S)
    assert "<b>x</b>" not in page and "&lt;b&gt;x" in page
    assert not re.findall(r"\b(?:options?|letters?|multiple-choice|chose)\b", words)
    assert "accepted 1 of them" in words and "They answered 3 gaps a text" in words

    write_export(results.dataset, tmp_path / "export")
    assert f"'{MARKUP}" in (tmp_path / "export/answers.csv").read_text("utf-8-sig")
    again = analyze(tmp_path / "export")
    assert again.to_dict() == results.to_dict()
    assert again.dataset.decisions == results.dataset.decisions
    assert again.dataset.answers["answer"].tolist() == results.dataset.answers["answer"].tolist()
    assert again.dataset.study.gaps == results.dataset.study.gaps

    alone = analyze((tmp_path / "export/answers.csv").rename(tmp_path / "alone.csv"))
    assert alone.dataset.question_kind.needs_review and alone.systems["score"].tolist() == pytest.approx(
        [1, 1 / 3]
    )


@pytest.mark.parametrize(
    ("key", "text", "found"),
    [
        ("boat", "A boathouse, and a BOAT.", "BOAT"),
        ("boat", "A boathouse.", None),
        ("Łódź", "w lodz!", "lodz"),
        ("ice cream", "Some ice  cream, please", "ice  cream"),
        ("学校", "彼は学校に行く。", "学校"),
        ("น้ำ", "ดื่มน้ำเย็น", "น้ำ"),
        ("काम", "कम कामना", None),
        ("?", "Why?", None),
    ],
)
def test_a_key_stands_in_a_text_only_as_a_whole_word(key, text, found):
    span = find_key(key, text)
    assert (span and text[slice(*span)]) == found


def test_each_system_shows_its_wording_of_the_sentence():
    found = gap_passages("The boat left the harbour.", "boat", REFERENCE, WORDINGS)
    assert (found["alpha"].before, found["alpha"].marked) == ("… The ", "Boat")
    # A sentence that the reference lacks gives no clue to the place.
    assert gap_passages("Another one.", "boat", REFERENCE, WORDINGS)["beta"].text == WORDINGS["beta"]
