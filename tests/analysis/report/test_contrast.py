"""The report of a study with contrast questions."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from analysis.findings.contrast import points_lost, questions_in_1000_words
from analysis.prose.method import methods
from analysis.report.blocks import CostlyErrors, Failure, ReportTable, unfolded
from analysis.report.contents import sections
from analysis.results import Results
from content.model.study import Search, short_hash
from content.questions.multiple_choice import Misreading
from report_datasets import Read, make_study, spelled

KINDS = {"q1": "negation", "q2": "word-sense", "q3": "word-sense", "q4": "number"}


def contrast_study(doubted="a", writers=("one",) * 4, texts=5):
    """Each source has 50 words. The systems agree on the last text, and a draft on the first was deleted."""
    study = make_study(tuple("abc"), texts)
    questions = [
        question.model_copy(
            update={
                "tags": ("model-written", KINDS[question.id]),
                "evidence": "nie przyszedł",
                "misleads": (Misreading(system=doubted, words=f"as {doubted} has"),),
                "writer": writers[int(question.id[1]) - 1],
            }
        )
        for question in study.questions
        if question.text != f"t{texts}"
    ]
    seen = tuple(short_hash(row.translation) for row in study.translations)
    kept = [5, *[4] * (texts - 2), 0]
    return study.replaced(
        questions=questions,
        texts=[text.model_copy(update={"source": "Tak. " * 48 + "nie przyszedł."}) for text in study.texts],
        searches=[
            Search(text=text.id, language="en", writer="one", written=count, kept=count, seen=seen)
            for text, count in zip(study.texts, kept, strict=True)
        ],
    )


def class_of_one_reader_each():
    """System "b" loses every negation, and in t3 "c" does too. "a" slips once."""
    signs = {("a", "t1"): "+++x", ("c", "t3"): "-+++"}
    return [
        Read(system, signs.get((system, text), "-+++" if system == "b" else "++++"), text)
        for text in ("t1", "t2", "t3", "t4")
        for system in "abc"
    ]


def shown(results, kind):
    return [block for block in unfolded(sections(results.assessment)) if isinstance(block, kind)]


def test_a_card_has_the_sources_words_each_systems_and_what_its_readers_believed():
    results = Results(spelled(class_of_one_reader_each(), study=contrast_study("b")))
    first, second, *_ = shown(results, Failure)
    assert (first.where, first.quotations.source.marked, first.quotations.key) == (
        "negation · t3, q1",
        "nie przyszedł",
        "right",
    )
    assert [(one.system, one.passage.marked, one.misses) for one in first.versions] == [
        ("b", "as b has", ((1, "believed “near miss”"),)),
        ("c", "", ((1, "believed “near miss”"),)),
        ("a", "", ()),
    ]
    assert [one.remark for one in first.versions] == ["", "The writer saw no error here.", ""]
    assert (first.finding, second.finding) == ("", "one reader: may be a slip")
    page = results.to_html()
    assert "Where readers were misled" in page and "no single case is proof" in page
    assert "It is not the share of a text that is understood." in page


def test_the_writers_forecast_changes_no_order_and_no_figure():
    right, wrong = (
        Results(spelled(class_of_one_reader_each(), study=contrast_study(doubted))).to_dict()["contrast"]
        for doubted in "ba"
    )
    assert right["misled"][0]["words"] == "as b has"
    for found in (right, wrong):
        found["misled"] = [row | {"words": ""} for row in found["misled"]]
    assert right == wrong
    assert [(row["rank"], row["text"], row["system"]) for row in right["misled"][:2]] == [
        (1, "t3", "b"),
        (1, "t3", "c"),
    ]


def test_what_to_fix_first_names_a_kind_only_after_several_misses():
    results = Results(spelled(class_of_one_reader_each(), study=contrast_study("b")))
    losses = {one.system: one for one in shown(results, CostlyErrors)}
    [bar] = losses["b"].bars
    assert (bar.label, bar.shown, bar.detail, bar.length, bar.tick) == (
        "negation",
        "25.0",
        "4 of 4",
        1,
        1 / 8,
    )
    assert [words for _, words in losses["b"].example] == ["nie przyszedł", "as b has", "near miss"]
    assert losses["a"].bars == ()


@settings(max_examples=25)
@given(
    st.lists(
        st.tuples(st.sampled_from("abc"), st.text("+-?.", min_size=1, max_size=4)), min_size=1, max_size=8
    )
)
def test_a_systems_lost_points_add_up_to_what_its_score_lacks(sittings):
    study = contrast_study()
    findings = Results(spelled([Read(*one) for one in sittings], study=study)).assessment.findings
    lost = points_lost(study, findings.answers).groupby("system")["lost"].sum().to_dict()
    assert lost == pytest.approx(
        {one.system: 1 - one.score for one in findings.decision.systems if one.sittings}
    )


def test_a_lead_is_also_given_for_1000_words_of_every_text_that_was_searched():
    results = Results(spelled(class_of_one_reader_each() * 3, study=contrast_study()))
    table = next(one for one in shown(results, ReportTable) if one.name == "pairwise-differences").data
    # 16 questions in 250 words, and "b" misses 3 more of them than "c" does.
    assert table.set_index(["b", "a"]).loc[("c", "b"), "in_1000_words"] == pytest.approx(3 * 1000 / 250)


def test_the_writers_are_named_and_each_has_its_scores():
    study = contrast_study(writers=("one", "two", "two", "two"))
    results = Results(spelled(class_of_one_reader_each() * 2, study=study))
    text = methods(results.assessment.findings)
    assert "(one for 4 and two for 12) compared the translations of 5 texts" in text
    assert "On 1 text the systems agreed" in text and "we deleted 1." in text
    table = next(one for one in shown(results, ReportTable) if one.name == "by-writer").data
    assert table.loc[table["system"] == "b", "score"].tolist() == [0, 1]
    found = results.to_dict()["contrast"]
    assert (found["writers"], found["texts_agreed"], found["deleted_drafts"]) == (["one", "two"], 1, 1)


@pytest.mark.parametrize("reads", [[], [Read("a", "+-+-")], [Read("a", "++++"), Read("b", "++++")]])
def test_a_study_that_has_hardly_begun_shows_no_place_and_no_kind(reads):
    results = Results(spelled(reads, study=contrast_study()))
    assert shown(results, (Failure, CostlyErrors)) == []
    assert results.to_dict()["contrast"]["misled"] == []


def test_no_line_stands_for_other_systems_whose_readers_met_none_of_the_questions():
    reads = [
        Read(system, "+--+", text) for system, text in zip("aabb", ("t1", "t2", "t3", "t4"), strict=True)
    ]
    results = Results(spelled(reads, study=contrast_study()))
    assert [bar.tick for card in shown(results, CostlyErrors) for bar in card.bars] == [None, None]
    assert {row["others_lost"] for row in results.to_dict()["contrast"]["points_lost"]} == {None}
    assert "<u style" not in results.to_html()


def test_a_reference_in_another_language_counts_as_the_words_that_were_searched():
    study = contrast_study()
    row = study.translations[0]
    references = [
        row.model_copy(
            update={"text": one.id, "language": "de", "system": "human", "translation": "Ja " * 50}
        )
        for one in study.texts
    ]
    study = study.replaced(
        settings=study.settings.model_copy(update={"reference": "human"}),
        texts=[text.model_copy(update={"source": ""}) for text in study.texts],
        translations=[*study.translations, *references],
    )
    assert questions_in_1000_words(study) == 1000 * 16 / 250
