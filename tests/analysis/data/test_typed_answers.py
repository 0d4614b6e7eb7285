"""Tables with `key` and `answer` in place of `correct`."""

import os
from pathlib import Path

import pandas as pd
import pytest

from analysis.verbs import analyze
from content.problems import Refusal
from content.questions.kinds import CHOICES, GAP_FILLING
from reviewed_studies import gap_study, typed_table
from small_studies import small_study


def table(*pairs, **more):
    rows = [("p1", "t1", "a", f"g{n}", key, answer) for n, (key, answer) in enumerate(pairs)]
    return pd.DataFrame(rows, columns=["participant", "text", "system", "question", "key", "answer"]).assign(
        **more
    )


def with_control(helped, guessed, systems=("mt",)):
    """Readers take turns, and fill about `helped` of four gaps with a text and `guessed` without."""
    rows = []
    for reader in range(12):
        for text in range(6):
            system = (*systems, "no-text")[(reader + text) % (len(systems) + 1)]
            filled = (guessed if system == "no-text" else helped) + (reader // 6 + text // 3) % 2
            rows += [
                (reader, text, system, gap, "boat", "boat" if gap < filled else "car") for gap in range(4)
            ]
    return pd.DataFrame(rows, columns=["participant", "text", "system", "question", "key", "answer"])


def test_typed_words_are_graded():
    dataset = analyze(
        table(("Łódź", " lodz."), ("boat|ship", "Ship"), ("boat", "boats"), ("null", "NULL"), ("a1", ""))
    ).dataset
    assert dataset.answers["outcome"].tolist() == ["correct", "correct", "wrong", "correct", "do_not_know"]
    assert dataset.question_kind is GAP_FILLING
    assert dataset.answers["unreviewed"].tolist() == [0, 0, 1, 0, 0]


def test_letters_are_graded_but_are_no_gaps():
    dataset = analyze(table(("A", "a"), ("B", "C"))).dataset
    assert dataset.answers["correct"].tolist() == [1, 0]
    assert dataset.question_kind is CHOICES


def test_a_column_correct_decides():
    assert analyze(table(("boat", "ship"), correct=1)).dataset.answers["correct"].tolist() == [1]


def test_answers_that_were_graded_elsewhere_say_so_and_await_no_review():
    typed = typed_table(["car"])
    ours, theirs = (analyze(rows, study=gap_study()).dataset for rows in (typed, typed.assign(correct=0)))
    assert (ours.graded_elsewhere, ours.answers["unreviewed"].tolist()) == (False, [1])
    assert (theirs.graded_elsewhere, theirs.answers["unreviewed"].tolist()) == (True, [0])


def test_the_studys_synonyms_count_in_either_layout():
    study, long = gap_study(also_accepted=("ship",)), typed_table(["boat", "ship", "car"])
    wide = long[["participant", "system"]].assign(g1=long["answer"])
    for rows in (long, wide):
        assert analyze(rows, study=study).dataset.answers["correct"].tolist() == [1, 1, 0]


def test_a_tables_own_key_decides_where_the_studys_is_another():
    rows = typed_table(["boat", "train"]).assign(key="train")
    assert analyze(rows, study=gap_study()).dataset.answers["correct"].tolist() == [0, 1]


def test_a_data_frame_is_never_decoded():
    rows = typed_table(["boat"]).assign(system="+MBRCOMET")
    assert analyze(rows).dataset.sittings["system"].tolist() == ["+MBRCOMET"]


def test_the_study_settles_whether_the_answers_are_to_gaps():
    graded = table(("", "car"), ("", "boat"), correct=[0, 1]).drop(columns="key")
    assert analyze(graded, study=gap_study()).dataset.answers["key"].tolist() == ["", "boat"]
    assert analyze(table(("1 right", "1 wrong")), study=small_study()).dataset.question_kind is CHOICES


def test_an_empty_key_is_refused():
    with pytest.raises(Refusal, match="row 3: key is empty"):
        analyze(table(("boat", "boat"), ("", "boat")))


@pytest.mark.parametrize(
    ("helped", "guessed", "start"),
    [(3, 0, "The translation helps"), (0, 3, "The translation misleads"), (2, 2, "The study does not show")],
)
def test_one_system_is_compared_with_no_text(helped, guessed, start):
    assert analyze(with_control(helped, guessed)).verdict[0].startswith(start)


def test_several_systems_are_each_compared_with_no_text_and_it_is_not_ranked():
    results = analyze(with_control(3, 0, ("a", "b")))
    assert "“a” and “b” are clearly above it, by 75.0 percentage points." in " ".join(results.verdict)
    assert results.systems["system"].tolist() == ["a", "b"]


def test_real_readers_did_better_with_a_translation():
    path = Path(os.environ.get("MATURA_TEST_DATA", ""), "gaps/tat-rus.csv")
    if not path.is_file():
        pytest.skip("MATURA_TEST_DATA does not hold the answers of Ageeva et al. (2015)")
    results = analyze(path)
    graded = results.dataset.answers.groupby("system")["correct"].agg(["sum", "size"])
    assert graded.values.tolist() == [[485, 826], [349, 852]]
    assert results.verdict[0].startswith("The translation helps")


def test_a_table_with_keys_alone_is_told_that_it_lacks_the_answers():
    with pytest.raises(Refusal, match='no column "answer"'):
        analyze(table(("boat", "boat")).drop(columns="answer"))
