"""The sentences here are model-written."""

import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from content.authoring.gap_table import add_gaps
from content.authoring.gaps import choose_gaps, split_sentences
from content.problems import Refusal
from content.text.function_words import other_language
from content.wording.catalogue import Catalogues
from study_forms import Material

NOUNS = "ferry harbour ticket island storm captain engine bridge village doctor garden piano winter".split()  # noqa: SIM905


def keys(sentences):
    return re.findall(r"\[\[(.*?)\]\]", " ".join(sentences))


def possible(text, language):
    return {key for seed in range(20) for key in keys(choose_gaps(text, language, 50, 1, seed))}


@pytest.mark.parametrize(
    ("language", "text", "words"),
    [
        ("en-GB", "Then Anna slowly sold 12 boxes of the well-known cheese to a baker.", "sold cheese baker"),
        ("en", "😀 See shop.example/prices or ask @harbour about the [red] ferry.", "ferry"),
        ("cs", "V jejím domě musíte všechny lístky zaplatit.", "domě lístky zaplatit"),
        ("pl", "Wczoraj Anna kupiła w Łodzi bilet, który był na prom.", "kupiła bilet prom"),
        (
            "de",
            "Gestern hat Anna in Bremen mit dem Kapitän auf die Fähre gewartet.",
            "Kapitän Fähre gewartet",
        ),
        ("de", "Es ist in der Tierra del Sol, bei der Boeing 737 und an dem Hafen.", "Hafen"),
        ("de", "Es ist bei der Aviation Safety Agency und an dem Hafen.", "Hafen"),
        ("ru", "Вчера Анна купила в Москве билет, и он был на паром.", "купила билет паром"),
        ("ar", "ذهب أحمد من اليابان إلى المدرسة في الصباح وبالحافلة.", "المدرسة الصباح"),
        ("hi", "मोहन ने जॉर्ज के लिए बाजार से किताब ली।", "बाजार किताब"),
        ("ja", "トムは日本で切符を買って、病院に向かいました。", "切符 病院"),
        ("zh", "特斯拉在医院的花园和他的朋友。", "医院 花园 朋友"),
        ("th", "เขาไปที่ตลาดและอยู่ในโรงเรียนกับรัฐบาล", "โรงเรียน รัฐบาล"),
    ],
)
def test_only_whole_content_words_are_gapped(language, text, words):
    assert possible(text, language) == set(words.split())


@pytest.mark.parametrize(
    ("language", "text", "only"),
    [
        ("en", "It is a city of all the cities by the river.", "river"),
        ("en", "We run and they are running to the river.", "river"),
        ("en", "It is a boat and not a lifeboat on the river.", "river"),
        ("de", "Das ist das Haus, und das sind die Häuser an dem Fluss.", "Fluss"),
        ("pl", "To jest ryba, a to są ryby na stole.", "stole"),
    ],
)
def test_a_word_whose_other_form_is_shown_is_no_gap(language, text, only):
    assert possible(text, language) == {only}


def test_a_german_word_that_the_source_spells_alike_is_a_name():
    text, source = "Es ist bei dem Tagesspiegel und an dem Hafen.", "It is at the Tagesspiegel, by the port."
    assert keys(choose_gaps(text, "de", 100, source=source)) == ["Hafen"]


def test_a_reference_in_another_language_is_refused(tmp_path):
    german = "Gestern hat sie mit dem Kapitän auf die Fähre gewartet, aber es war zu spät. " * 5
    material = Material({"name": "trips", "language": "en", "reference": "alpha"})
    del material.tables["questions"]
    material.tables["translations"][1][2] = german
    with pytest.raises(Refusal, match="texts are in English, but the reference seems to be in German"):
        add_gaps(material.save(tmp_path))


@pytest.mark.parametrize("language", Catalogues().languages)
def test_no_shipped_language_is_taken_for_another(language):
    own = Catalogues().pick(language)
    assert not other_language(" ".join(map(own, ("instructions_gaps", "consent_typed", "help"))), language)


def test_an_abbreviation_ends_no_sentence():
    text = "We met Dr. Lee and J. Doe of the U.S. Army. They left.\nA title"

    assert list(split_sentences(text, "en")) == [
        "We met Dr. Lee and J. Doe of the U.S. Army.",
        "They left.",
        "A title",
    ]
    assert len(list(split_sentences("Er kam am 3. Mai zurück. Sie blieb.", "de"))) == 2


def test_gaps_are_spread_over_the_text_and_follow_the_seed():
    text = " ".join(f"And then there was the {noun} again." for noun in NOUNS[:12])

    chosen = [keys(choose_gaps(text, "en", 20, 3, seed)) for seed in (1, 1, 2)]

    assert [[NOUNS.index(key) // 4 for key in own] for own in chosen] == [[0, 1, 2]] * 3
    assert chosen[0] == chosen[1] != chosen[2]


@settings(max_examples=60, derandomize=True, deadline=None)
@given(
    st.lists(st.lists(st.sampled_from([*NOUNS, "the", "of", "and"]), min_size=1, max_size=14), max_size=6),
    st.integers(1, 100),
    st.integers(1, 10),
)
def test_every_choice_keeps_the_rules(sentences, density, per_text):
    lines = [f"Then {' '.join(words)}." for words in sentences]

    shown = choose_gaps("\n".join(lines), "en", density, per_text, 1)

    assert len(keys(shown)) <= per_text
    for sentence in shown:
        assert re.sub(r"[][]", "", sentence) in lines
        assert 0 < len(keys([sentence])) * 100 <= density * len(sentence.split())
        assert "]] [[" not in sentence
    for key in keys(shown):
        assert key in NOUNS
        assert " ".join(shown).count(key) == 1


def test_a_sentence_that_already_looks_gapped_is_left_out():
    assert choose_gaps("It was the [[ferry]] that was in the harbour.", "en") == []


@pytest.mark.parametrize(("code", "name"), [("is", "Icelandic"), ("vi", "Vietnamese"), ("hi-Latn", "Hindi")])
def test_a_language_beyond_the_library_is_refused(code, name):
    with pytest.raises(Refusal, match=rf"cannot choose gaps in {name}.*yourself"):
        choose_gaps("Any text.", code)
