from collections import Counter
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from content.importers.aligned import import_aligned
from content.importers.corpus import Corpus
from content.importers.lines import LineFile
from content.importers.options import ImportOptions
from content.importers.record import Cutting, Sampling, import_record
from content.importers.sampling import draw_sample
from content.loading import read_unfinished
from content.problems import Refusal
from study_forms import write

# Each document's domain, and its lines' lengths in words.
DOCUMENTS = {
    **{f"talk.{n}": ("speech", [60]) for n in range(8)},
    **{f'news "{n}"': ("news", [10, 90, 90, 90]) for n in range(3)},
    "post": ("social", [30, 30]),
    "tiny": ("social", [5]),
    "wall": ("literary", [5, 400]),
}
LINES = [
    (text, domain, n, size) for text, (domain, sizes) in DOCUMENTS.items() for n, size in enumerate(sizes)
]


def output(path, word, longer=1):
    lines = [f"{word} " * (size * longer - 1) + f"line{n}." for _, _, n, size in LINES]
    return str(write(Path(path), "\n".join(["CANARY GUID 1", *lines, ""])))


@pytest.fixture(autouse=True)
def wmt(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write(Path("docs.txt"), "canary\tcanary\n" + "".join(f"{domain}\t{text}\n" for text, domain, *_ in LINES))
    for name in ("ref", "a", "b"):
        output(f"{name}.txt", name)


def imported(outputs=("a.txt", "b.txt"), out="study", **options):
    defaults = {
        "language": "en",
        "docs": Path("docs.txt"),
        "reference": Path("ref.txt"),
        "sample": 5,
    }
    import_aligned(ImportOptions(outputs, Path(out), **defaults | options))
    return read_unfinished(Path(out)).study


def last_lines(study, system):
    return {row.text: row.translation.split()[-1] for row in study.translations if row.system == system}


def test_a_sample_is_spread_over_domains_and_cut_at_one_line():
    study = imported()
    assert Counter(text.genre for text in study.texts) == {"speech": 2, "news": 2, "social": 1}
    assert (study.settings.reference, sorted(study.systems)) == ("reference", ["a", "b", "reference"])
    ends = {"speech": "line0.", "news": "line2.", "social": "line1."}
    for system in study.systems:
        assert last_lines(study, system) == {text.id: ends[text.genre] for text in study.texts}


def test_only_the_seed_and_the_reference_decide():
    first = last_lines(imported(), "reference")
    assert last_lines(imported([output("wordy.txt", "w", longer=9)], "other"), "wordy") == first
    assert last_lines(imported(out="reseeded", seed=2), "reference") != first


@pytest.mark.parametrize("options", [{}, {"docs": None, "reference": None, "sample": None}])
def test_a_later_system_gets_the_same_lines(options):
    imported()
    study = imported([output("late.txt", "l", longer=3)], **options)
    assert last_lines(study, "late") == last_lines(study, "a")


@pytest.mark.parametrize("first", [4, None])
def test_a_study_is_never_sampled_again(first):
    imported(sample=first)
    with pytest.raises(Refusal, match="already chosen"):
        imported([output("late.txt", "l")])


def test_a_pattern_may_match_the_other_files():
    output("source.txt", "quelle")
    output("copy.txt", "ref")
    study = imported(sorted(map(str, Path().glob("*.txt"))))
    assert sorted(study.systems) == ["a", "b", "reference"]
    assert all(text.source.startswith("quelle") for text in study.texts)


def test_a_system_with_empty_outputs_may_end_in_one():
    lines = Path("a.txt").read_text("utf-8").splitlines()
    write(Path("mute.txt"), "\n".join([lines[0], "", *lines[2:-1], "", ""]))
    assert "mute" in imported(["a.txt", "mute.txt"]).systems


def test_flores_domains_become_genres():
    rows = "".join(f"https://example.org/{text[:4]}\t{domain}\tx\n" for text, domain, *_ in LINES)
    write(Path("metadata.tsv"), f"URL\tdomain\ttopic\n{rows}")
    for name in ("ref.txt", "a.txt", "b.txt"):
        write(Path(name), Path(name).read_text("utf-8").partition("\n")[2])
    study = imported(docs=Path("metadata.tsv"))
    assert {text.id: text.genre for text in study.texts} == {
        "talk": "speech",
        "news": "news",
        "post": "social",
    }


def test_bounds_that_no_text_meets_are_refused():
    with pytest.raises(Refusal, match="No text has 500 to 600 words"):
        imported(min_words=500, max_words=600)
    assert not Path("study").exists()


def drawn(documents, sampling, cutting):
    """Each document is its lines' numbers of words, and what they end in."""
    ids = [document for document, lines in documents.items() for _ in lines]
    lines = [" ".join(["word"] * size) + end * bool(size) for own in documents.values() for size, end in own]
    return draw_sample(Corpus({"a": LineFile("a", lines)}, ids), sampling, cutting, [])[0]


@given(
    st.lists(st.lists(st.integers(1, 9), min_size=1, max_size=4), max_size=9),
    st.integers(1, 9),
    st.integers(),
)
def test_every_drawn_text_is_within_the_bounds(texts, size, seed):
    texts = [[5], *texts]
    documents = {str(number): [(words, ".") for words in lines] for number, lines in enumerate(texts)}
    sample = drawn(documents, Sampling(size, seed, 4, 12), Cutting.OPENING_LINES)
    assert 1 <= len(sample) <= size
    assert all(4 <= sum(texts[int(text)][: kept.stop]) <= 12 for text, kept in sample.items())


@given(st.lists(st.tuples(st.integers(0, 60), st.sampled_from(["", "."])), max_size=30))
def test_passages_hold_a_whole_document_once_and_none_is_a_scrap(lines):
    lines = [(50, "."), *lines]
    passages = drawn({"d": lines}, Sampling(None, 1, 1, 200), Cutting.PASSAGES).values()
    assert [n for _, start, stop in passages for n in range(start, stop)] == list(range(len(lines)))
    assert all(50 <= sum(words for words, _ in lines[start:stop]) <= 200 for _, start, stop in passages)


def test_a_class_decides_the_size_and_needs_no_reference():
    source = Path(output("source.txt", "quelle"))
    sampling = Sampling(None, 3, 50, 200, readers=4, minutes=10)
    study = imported(reference=None, source=source, sample=None, seed=3, readers=4, minutes=10)
    settings, record = study.settings, import_record(study.record)
    assert (settings.participants, settings.reference) == (4, "")
    assert 2 * len(study.texts) >= 4 * settings.texts_per_participant > 4
    assert all(text.document == text.id for text in study.texts)
    assert (record.sampling, record.documents, record.candidates) == (sampling, 14, 12)
    assert (record.measured_on, record.cutting) == ("source", Cutting.OPENING_LINES)
    assert record.shortened == sum(text.genre == "news" for text in study.texts) > 0


@pytest.mark.parametrize(("texts", "claim"), [(9, "these-texts"), (10, "similar-texts")])
def test_ten_texts_speak_for_similar_ones(texts, claim):
    assert imported(sample=texts).settings.claim == claim


def test_a_later_import_with_other_documents_is_refused():
    imported()
    canary, first, *rest = Path("docs.txt").read_text("utf-8").splitlines(keepends=True)
    write(Path("docs.txt"), "".join([canary, *rest, first]))
    with pytest.raises(Refusal, match=r'Line 2 belongs to "talk.1" now, but to "talk.0"'):
        imported([output("late.txt", "l")], reference=None, sample=None)


def test_a_study_of_0_2_takes_another_system():
    imported()
    Path("study/record/import.json").unlink()
    write(Path("study/import.toml"), "paragraphs = true\nunescape = false\n")
    write(Path("study/sample.toml"), '[sampling]\nsize = 5\nseed = 1\n[lines]\n"post" = 2\n')
    study = imported([output("late.txt", "l")], reference=None)
    [late] = [row for row in study.translations if row.system == "late"]
    assert (late.text, late.translation.count("\n\n")) == ("post", 1)


def test_a_domain_that_the_bounds_leave_out_is_named():
    options = ImportOptions(["a.txt"], Path("s"), "en", docs=Path("docs.txt"), sample=5)
    assert import_aligned(options).notes[1].startswith("None of them is in the domain literary.")
