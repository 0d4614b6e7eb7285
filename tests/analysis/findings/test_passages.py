from itertools import combinations

from hypothesis import given
from hypothesis import strategies as st

from analysis.findings.passages import (
    Passage,
    _in_order,
    carry_over,
    contrast_passages,
    gap_passages,
    passages,
)
from content.questions.multiple_choice import Misreading, MultipleChoice
from report_datasets import OPTIONS


def story(sentence, at, filler, length=80):
    return "".join(sentence if place == at else filler.format(place) for place in range(length))


def ask(evidence=""):
    wording = "Who dyed the river green?"
    return MultipleChoice(
        text="t", language="en", id="q", question=wording, options=OPTIONS, key=0, evidence=evidence
    )


def test_the_evidence_marks_the_sentence_however_it_was_garbled():
    source = story("市長が川を緑に染めた。", 25, "これは{}番目の文です。")
    whole = story("Boss paints water. ", 25, "This is sentence number {}. ")
    found = passages(ask("川を 緑に"), source, {"whole": whole, "lost its start": whole[270:]})
    assert found["whole"].marked == "Boss paints water. "
    for passage in found.values():
        assert "Boss paints water. " in passage.text
        assert passage.after.endswith("…")


def test_without_evidence_the_other_systems_lead_to_a_garbled_sentence_and_nothing_is_marked():
    good = story("The mayor dyed the river green. ", 60, "Nothing happens on day {}. ")
    poor = "A long start that the system made up. " * 30 + story(
        "Boss paints water. ", 60, "Day {} is calm. "
    )
    found = passages(ask(), "", {"good": good, "poor": poor})
    assert "mayor dyed" in found["good"].text
    assert "Boss paints water" in found["poor"].text
    assert all(len(passage.text) < 800 and not passage.marked for passage in found.values())


def test_a_system_that_is_a_little_longer_is_not_the_only_one_cut():
    lengths = {"a": 36, "b": 36, "wordy": 50}
    texts = {
        name: story("The river is green. ", 0, "Nothing happens on day {}. ", n)
        for name, n in lengths.items()
    }
    assert passages(ask(), "", texts) == {name: Passage(text) for name, text in texts.items()}


def test_with_no_clue_a_long_text_gets_no_excerpt():
    assert passages(ask(), "", {"mt": "Blah blah. " * 200}) == {"mt": Passage()}


def test_a_gap_gets_its_own_sentence_when_the_counts_of_sentences_match_by_luck():
    reference = "Dr. Smith arrived early. The boat left the harbour. It rained all day, and nobody came."
    text = "Doctor Smith arrived early. The ship left the harbour. It rained all day. And nobody came."
    found = gap_passages("The boat left the harbour.", "boat", reference, {"mt": text})
    assert found["mt"].text == "… The ship left the harbour.\xa0…"


def test_a_gap_gets_its_sentence_where_a_system_moved_it():
    first, second = "The boat left the harbour.", "It rained all day, and nobody came to the old market."
    assert (
        gap_passages(first, "boat", f"{first} {second}", {"mt": f"{second} {first}"})["mt"].marked == "boat"
    )


def test_a_contrast_shows_one_sentence_of_each_system_with_the_writers_words_marked():
    source = "Padało. Burmistrz nie przyszedł. Wszyscy czekali."
    texts = {
        "wrong": "It rained. The mayor came along. Everyone waited.",
        "joined": "It rained, so they stayed in. Still. The mayor never came. Everyone waited.",
    }
    misleads = (Misreading(system="wrong", words="came along"),)
    found = contrast_passages(ask("nie przyszedł").model_copy(update={"misleads": misleads}), source, texts)
    assert found["wrong"] == Passage("… The mayor ", "came along", ".\xa0…")
    assert found["joined"] == Passage("… The mayor never came.\xa0…")


PIECES = st.lists(st.sampled_from(["river ", "green. ", "川", "。", "\n", " ", "7 ", "x" * 600]), max_size=12)
TEXTS = PIECES.map("".join)


@given(TEXTS, TEXTS, st.lists(TEXTS, max_size=3))
def test_a_passage_is_always_the_translations_own_words(evidence, rest, texts):
    question = ask().model_copy(update={"evidence": evidence})
    found = passages(question, rest + evidence, {str(place): text for place, text in enumerate(texts)})
    for text, passage in zip(texts, found.values(), strict=True):
        assert passage.text.removeprefix("… ").removesuffix("\xa0…") in text


@given(st.permutations(range(7)))
def test_the_ties_kept_are_the_most_that_do_not_cross(order):
    kept = [offset for _, offset in _in_order(list(enumerate(order)))]
    assert kept == sorted(kept)
    assert not any(list(run) == sorted(run) for run in combinations(order, len(kept) + 1))


def test_a_name_ties_two_languages_together():
    assert carry_over([10], "Byliśmy w Krakowie.", "Some time ago we were in Krakow.") == [25]
