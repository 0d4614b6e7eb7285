import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import fisher_exact

from analysis import questions
from analysis.assessment import Assessment
from analysis.passages import passages
from content.study import Question
from report_datasets import OPTIONS, Read, make_study, spelled

CONTROL = {"kind": "control", "scored": 0}


@given(st.lists(st.integers(0, 30), min_size=4, max_size=4).filter(any))
def test_one_against_the_rest_is_fishers_test(table):
    a, b, c, d = table
    expected = fisher_exact([[a, b], [c, d]], alternative="greater").pvalue
    assert questions.against_the_rest([a], [a + b], [a + c], [sum(table)])[0] == pytest.approx(expected)


def test_gaps_allow_for_the_number_of_questions():
    reads = [Read("a", "+-+.")] * 5 + [Read("b", "+++.")] * 6
    gaps = questions.gaps(questions.tally(spelled(reads).answers))
    top = gaps.iloc[0]
    assert (len(gaps), top["question"], top["worst"], top["best"]) == (3, "q2", "a", "b")
    assert (top["p"], top["p_holm"]) == pytest.approx((2 / 462, 3 * 2 / 462))


def test_each_system_gets_the_question_on_which_it_falls_behind():
    reads = [Read("a", "-+-")] * 6 + [Read("a", "-++")] * 2 + [Read("b", "+-+")] * 8 + [Read("c", "+++")] * 8
    found = questions.weakest(questions.tally(spelled(reads).answers)).set_index("system")
    assert found["question"].to_dict() == {"a": "q1", "b": "q2"}
    assert found.loc["a", "correct":].tolist() == [0, 8, 16, 16]


def test_questions_read_once_in_each_system_are_ranked_by_their_answers_and_not_their_names():
    reads = [Read(system, "--" if system == "a" else "-+" if system < "d" else "++") for system in "abcdef"]
    assert questions.gaps(questions.tally(spelled(reads).answers))["question"].tolist() == ["q2", "q1"]


def test_each_fault_of_a_question_gets_its_warning():
    reads = [Read("mt", "++-+x")] * 8 + [Read("mt", "++-+-")] * 4 + [Read("human", "++-?+")] * 4
    guesses = [Read("no-text", "-+xxx", more=CONTROL)] * 5
    gone = [Read("no-text", "+++++", more=CONTROL | {"left_out": "failed_check"})] * 20
    study = make_study(("mt", "human"), questions=5, reference="human")
    health = Assessment.of(spelled(reads + guesses + gone, study=study)).health
    assert {name: health.loc[health[name], "question"].tolist() for name in questions.WARNINGS} == {
        "guessable": ["q2"],
        "suspect_key": ["q3"],
        "fails_on_reference": ["q3", "q4"],
        "at_chance": ["q5"],
    }


def story(sentence, at, filler, length=40):
    return "".join(sentence if place == at else filler.format(place) for place in range(length))


def ask(evidence=""):
    wording = "Who dyed the river green?"
    return Question(
        text="t", language="en", id="q", question=wording, options=OPTIONS, key=0, evidence=evidence
    )


def test_the_evidence_finds_the_sentence_however_it_was_garbled():
    source = story("市長が川を緑に染めた。", 25, "これは{}番目の文です。")
    translation = story("Boss paints water. ", 25, "This is sentence number {}. ")
    assert passages(ask("川を緑に"), source, {"mt": translation}) == {"mt": "… Boss paints water.\xa0…"}


def test_without_evidence_the_questions_words_find_it_in_every_system():
    found = passages(
        ask(),
        "",
        {
            "good": story("The mayor dyed the river green. ", 30, "Nothing happens on day {}. "),
            "poor": story("Mayor coloured stream greenly. ", 27, "Day {} is without events. ", 38),
            "short": "Too short to cut.",
        },
    )
    assert "mayor dyed" in found["good"]
    assert "Mayor coloured" in found["poor"]
    assert len(found["poor"]) < 120
    assert found["short"] == "Too short to cut."
