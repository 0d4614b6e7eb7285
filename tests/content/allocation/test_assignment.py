from collections import Counter
from random import Random

from hypothesis import given
from hypothesis import strategies as st

from content.allocation.allocator import Balance
from content.model.study import Cell, Study
from small_studies import edited, small_study

CELLS = [Cell(text, "en", system) for text in "tu" for system in "abc"]
counts = st.integers(0, 3)


@given(
    st.dictionaries(st.sampled_from(CELLS), counts, min_size=1),
    st.dictionaries(st.sampled_from("abc"), counts),
    st.randoms(),
)
def test_the_emptiest_cell_is_taken_and_among_those_the_system_seen_least(fill, seen, rng):
    chosen = Balance(fill, seen, rng).least_filled(list(fill))

    emptiest = [cell for cell in fill if fill[cell] == min(fill.values())]
    assert chosen in emptiest
    assert seen.get(chosen.system, 0) == min(seen.get(cell.system, 0) for cell in emptiest)


def test_ties_go_to_chance():
    rng = Random(1)
    chosen = Counter(Balance({}, {}, rng).least_filled(CELLS) for _ in range(600))

    assert all(50 < chosen[cell] < 150 for cell in CELLS)


def respelled(study, table, column, change):
    whole = study.model_dump()
    return Study.model_validate(
        whole | {table: [row | {column: change(row[column])} for row in whole[table]]}
    )


def test_a_text_is_the_same_under_another_name_by_its_source_or_by_one_translation():
    study = small_study()
    renamed = edited(study, name="again")
    same_source = respelled(renamed, "translations", "translation", lambda text: f"New {text}")
    no_source = respelled(renamed, "texts", "source", lambda _: "")
    retyped = respelled(
        no_source, "translations", "translation", lambda text: text.upper().replace(" ", "\n")
    )

    assert study.fingerprints["t1"] & same_source.fingerprints["t1"]
    assert study.fingerprints["t1"] & retyped.fingerprints["t1"]
    assert not study.fingerprints["t1"] & small_study(name="other").fingerprints["t1"]


def test_one_failure_message_given_for_two_texts_does_not_make_them_one():
    study = respelled(small_study(texts=2, systems="a"), "translations", "translation", lambda _: "No output")

    assert not study.fingerprints["t1"] & study.fingerprints["t2"]
