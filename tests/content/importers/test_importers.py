import pytest
from hypothesis import given
from hypothesis import strategies as st

from content.importers.aligned import import_aligned
from content.importers.belebele import import_belebele
from content.importers.options import ImportOptions
from content.problems import Refusal
from content.text.names import from_file_name, to_file_name
from study_forms import belebele, delimited, errors, loaded, write


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def run(tmp_path):
    """Imports outputs given as name: content, and returns each text's translation by system."""

    def run(outputs, **options):
        for name, text in outputs.items():
            write(tmp_path / name.split("=")[-1], text)
        for option in options.keys() & {"docs", "source", "questions"}:
            options[option] = write(tmp_path / f"{option}.in", options[option])
        out = tmp_path / "study"
        import_aligned(ImportOptions(list(outputs), out, **{"language": "en"} | options))
        if "\nratings" not in (settings := (out / "study.toml").read_text("utf-8")):
            write(out / "study.toml", settings + 'ratings = ["fluency"]\n')
        return {(cell.text, cell.system): text for cell, text in loaded(out).cells.items()}

    return run


def test_blank_lines_end_texts(run):
    assert run(
        {"a.txt": "One.\r\nTwo.\r\n\r\n\r\nThree.\r\n\r\n", "b.txt": "一。\n二。\n \n\nA\u2028B\x0cC"}
    ) == {
        ("1", "a"): "One. Two.",
        ("1", "b"): "一。二。",
        ("2", "a"): "Three.",
        ("2", "b"): "A B\x0cC",
    }


def test_wmt_ids_name_the_texts_and_its_canary_is_dropped(run):
    docs = "canary\tcanary\nnews\tbbc/1:2\nnews\tbbc/1:2\nsocial\t007\n"
    first = run({"a.txt": "CANARY GUID 1\nOne.\nTwo.\nThree.\n"}, docs=docs, paragraphs=True)
    assert first == {("bbc/1:2", "a"): "One.\n\nTwo.", ("007", "a"): "Three."}
    assert run({"b.txt": "Kanarek\nUno.\n\nTres.\n"}) == first | {
        ("bbc/1:2", "b"): "Uno.",
        ("007", "b"): "Tres.",
    }


def test_a_text_about_a_canary_keeps_its_first_line(run):
    run({"a.txt": "Canary\nIt sang.\n"}, names="canary")
    assert run({"b.txt": "Songbird\nIt sings.\n"}) == {
        ("canary", "a"): "Canary\nIt sang.",
        ("canary", "b"): "Songbird\nIt sings.",
    }


@pytest.mark.parametrize(
    "docs", ["URL\tdomain\n{}\tnews\n{}\tnews\n", 'Dev\n\ndomain;"url"\nnews;{}\n;\nnews;{}']
)
def test_flores_metadata_names_the_texts(run, docs):
    docs = docs.format("https://example.org/wiki/Big_cats", "https://example.org/x/Big_cats")
    assert run({"a.txt": "One.\nTwo.\n"}, docs=docs) == {
        ("big-cats", "a"): "One.",
        ("big-cats_2", "a"): "Two.",
    }


@pytest.mark.parametrize(
    ("files", "systems"),
    [
        (["news.de-en.deepl.en", "news.de-en.gpt-4.1.en"], {"deepl", "gpt-4.1"}),
        (["out.deepl", "out.nllb"], {"deepl", "nllb"}),
        (["gpt-4.1.txt", "gpt-4.5.txt"], {"gpt-4.1", "gpt-4.5"}),
        (["deepl/out.txt", "nllb/out.txt"], {"deepl", "nllb"}),
        (["Our MT=x.txt", "y.txt"], {"Our MT", "y"}),
    ],
)
def test_systems_are_named_by_what_tells_their_files_apart(run, files, systems):
    assert {system for _, system in run(dict.fromkeys(files, "One.\n"))} == systems


def test_escapes_are_undone_unless_the_source_has_them(run):
    lines = "&quot;It&#39;s&amp;quot; ?a=1&copy=2 &notes;\n\nWrite &lt; as &amp;lt;, it&#39;s safe.\n"
    first = run({"a.txt": lines}, source="Es ?a=1\n\nEscribe &lt; &amp;lt;\n")
    assert first["1", "a"] == '"It\'s" ?a=1&copy=2 &notes;'
    assert first["2", "a"] == "Write &lt; as &amp;lt;, it's safe."
    assert run({"b.txt": lines})["2", "b"] == first["2", "a"]
    assert run({"c.txt": lines}, unescape=True)["2", "c"] == "Write < as <, it's safe."


def test_the_last_output_may_be_empty(run):
    found = run({"a.txt": "One.\nTwo.\nThree.\n", "b.txt": "Uno.\nDos.\n\n"}, docs="t\nt\nt\n")
    assert found["t", "b"] == "Uno. Dos."


def test_an_added_system_is_formatted_like_the_first(run):
    lines = "It&#39;s one.\nTwo.\n"
    run({"a.txt": lines}, paragraphs=True, unescape=True)
    assert set(run({"b.txt": lines}).values()) == {"It's one.\n\nTwo."}


def test_paragraphs_are_kept_in_a_study_with_no_record_of_its_import(run, tmp_path):
    run({"a.txt": "One.\nTwo.\n"}, paragraphs=True)
    (tmp_path / "study/record/import.json").unlink()
    assert run({"b.txt": "Uno.\nDos.\n"})["1", "b"] == "Uno.\n\nDos."


@pytest.mark.parametrize("ids", ["news;bus\nNews;bus", "news,bus\nnews,bus", '"news"\t"bus"\n"news"\t"bus"'])
def test_ids_may_be_saved_from_a_spreadsheet(tmp_path, ids):
    write(tmp_path / "a.txt", "One.\nTwo.\n")
    import_aligned(
        ImportOptions(["a.txt"], tmp_path / "s", language="en", docs=write(tmp_path / "ids.csv", ids))
    )
    assert (tmp_path / "s/documents.txt").read_text("utf-8") == "bus\nbus\n"


def test_wmts_ids_may_have_spaces_for_tabs(tmp_path):
    write(tmp_path / "a.txt", "One.\nTwo.\n")
    docs = write(tmp_path / "en-de.docs", "news    bus\nsocial  car\n")
    import_aligned(ImportOptions(["a.txt"], tmp_path / "s", language="en", docs=docs))
    assert (tmp_path / "s/texts.csv").read_text("utf-8").split()[1:] == ["bus,bus,news", "car,car,social"]


def test_paragraphs_cannot_set_one_system_apart(run):
    run({"a.txt": "One.\nTwo.\n"})
    with pytest.raises(Refusal, match="imported without --paragraphs"):
        run({"b.txt": "Uno.\nDos.\n"}, paragraphs=True)


@pytest.mark.parametrize(
    ("line", "joint"),
    [
        *((line, "\n") for line in ("Ferry leaves", "Паром ушёл", "غادرت العبارة", "Line 2 (north)", "“Go”")),
        *((line, " ") for line in ("It left.", "“Go!”", "Wait…", "लौट गई।", "لماذا؟", "„Ja.“", "It left,")),
    ],
)
def test_only_a_line_with_closing_punctuation_is_joined_to_the_next(run, line, joint):
    assert run({"a.txt": f"{line}\nNext.\n"})["1", "a"] == f"{line}{joint}Next."


def test_questions_and_sources_come_along_and_no_formula_can_run(run, tmp_path):
    questions = delimited([["text", "question", "A", "B", "answer"], ["Bus", "Why?", "x", "y", "B"]], ";")
    run(
        {"a.txt": "One.\nTwo.\n"},
        each_line=True,
        names="bus,car",
        source="=1+1\nDos.\n",
        questions=questions,
    )
    study = loaded(tmp_path / "study")
    assert [(text.id, text.source) for text in study.texts] == [("bus", "=1+1"), ("car", "Dos.")]
    assert study.questions[0].text == "bus"
    assert not (tmp_path / "study/texts.csv").exists()


def test_the_questions_table_is_ready_to_fill_in(tmp_path):
    write(tmp_path / "a.txt", "One.\n")
    steps = import_aligned(ImportOptions(["a.txt"], tmp_path / "s", language="en")).next_steps
    table = tmp_path / "s/questions.csv"
    assert str(table) in steps[0]
    assert "nothing is asked about 1 text" in errors(tmp_path / "s")[0]
    write(table, table.read_text("utf-8").replace("1,,,,,,", "1,Why?,x,y,,,B", 1))
    assert [question.options for question in loaded(tmp_path / "s").questions] == [("x", "y")]


@pytest.mark.parametrize(
    ("outputs", "options", "told"),
    [
        (
            {"a.txt": "1\n2\n", "b.txt": "1\n2\n3\n", "c.txt": "1\n2\n3"},
            {},
            "a.txt has 2 lines, but b.txt has 3",
        ),
        ({"a.txt": "1\n2\n3\n"}, {"docs": "t\nt\n"}, "a.txt has 3 lines, but .*docs.in has 2"),
        ({"a.txt": "1\n3\n", "b.txt": "1\n2\n3\n"}, {"docs": "t\nt\nu\n"}, "a.txt has 2 lines"),
        ({"a.txt": "1\n\n2\n3", "b.txt": "1\n2\n\n3"}, {}, "a.txt, line 2: is blank, but not in every file"),
        ({"a.txt": "1\n2\n\n3"}, {"source": "1\n\n2\n3"}, 'a.txt, line 2: holds "2"'),
        ({"a.txt": "1\n2"}, {"docs": "t\tnews\nu\tnews"}, "line 2: .* columns may be swapped"),
        ({"a.txt": "1\n2"}, {"docs": "news\tt\tok\nnews\tu\tok"}, "line 1: has 3 columns"),
        ({"a.txt": "1\n2"}, {"docs": "news\tt\nnews\t"}, "line 2: has 1 column"),
        ({"a.txt": ""}, {}, "a.txt is empty"),
        ({"a.txt": "1"}, {"language": ""}, "--language en"),
        ({"a.txt": "1"}, {"names": "x,y"}, "--names needs 1 different name"),
        ({"a.txt": "1"}, {"names": "caf\udce9"}, "is not in UTF-8"),
        ({"x=a.txt": "1", "X=b.txt": "1"}, {}, "Two systems are called"),
        ({"a.txt": "1"}, {"questions": "text,question,A,B,answer\nbus,Why?,x,y,A"}, 'add --names "bus"'),
    ],
)
def test_unclear_files_are_refused_and_nothing_is_written(run, tmp_path, outputs, options, told):
    with pytest.raises(Refusal, match=told):
        run(outputs, **options)
    assert not (tmp_path / "study").exists()


def test_an_import_never_overwrites(run, tmp_path):
    before = run({"a.txt": "One.\n"})
    with pytest.raises(Refusal, match="would overwrite"):
        run({"b.txt": "New.\n", "a.txt": "Changed.\n"})
    assert {
        (cell.text, cell.system): text for cell, text in loaded(tmp_path / "study").cells.items()
    } == before


@given(st.text('aC./\\%2F:~"ż\0', min_size=1) | st.sampled_from(["con", "NUL.x", ".."]))
def test_any_name_survives_as_a_file_name(name):
    file_name = to_file_name(name)
    assert from_file_name(file_name) == name
    assert not set(file_name) & set('/\\:"\0') and not file_name.startswith((".", "~", "con", "NUL"))


def test_belebele_then_aligned_gives_a_study(tmp_path):
    out = tmp_path / "study"
    import_belebele(belebele(tmp_path, "pol_Latn"), belebele(tmp_path, "eng_Latn"), out, sample=4, seed=1)
    write(tmp_path / "mt.txt", (out / "source.txt").read_text("utf-8").replace("pol_Latn", "MT"))
    import_aligned(ImportOptions(["mt.txt"], out))
    study = loaded(out)
    assert (len(study.texts), study.systems, study.languages) == (4, ("mt", "reference"), ("en",))
    for text in study.texts:
        n = int(text.source.removeprefix("pol_Latn passage ")[0])
        assert text.source_language == "pl"
        assert [row.translation for row in study.translations_of(text.id, "en")] == [
            f"MT passage {n}. More.",
            f"eng_Latn passage {n}. More.",
        ]
        assert [(q.id, q.question, q.key) for q in study.questions_on(text.id, "en")] == [
            (name, f"eng_Latn question {n}?", n % 4) for name in ("q1", "q2")
        ]


def test_the_seed_decides_the_sample(tmp_path):
    files = belebele(tmp_path, "pol_Latn"), belebele(tmp_path, "eng_Latn")
    for name, seed in (("a", 1), ("b", 1), ("c", 2)):
        import_belebele(*files, tmp_path / name, sample=4, seed=seed)
    assert loaded(tmp_path / "a").texts == loaded(tmp_path / "b").texts != loaded(tmp_path / "c").texts


def test_without_splits_passages_that_share_a_link_are_never_mixed(tmp_path):
    def unsplit(row):
        link = row["link"] + (row["split"] if "Page_0" not in row["link"] else "")
        return {name: value for name, value in row.items() if name != "split"} | {"link": link}

    files = belebele(tmp_path, "pol_Latn", unsplit), belebele(tmp_path, "eng_Latn", unsplit)
    notes = import_belebele(*files, tmp_path / "s", sample=99, seed=1)
    assert len(loaded(tmp_path / "s").texts) == 8
    assert "Left out 1 passage" in notes[1]


def test_a_question_whose_answer_is_there_twice_is_left_out(tmp_path):
    def doubled(row):
        return row | {"mc_answer1": "option 2"} if row["question_number"] == 1 else row

    files = belebele(tmp_path, "pol_Latn"), belebele(tmp_path, "eng_Latn", doubled)
    assert "Left out 6 questions" in import_belebele(*files, tmp_path / "s", sample=10, seed=1)[1]
    assert len(loaded(tmp_path / "s").questions) == 14


@pytest.mark.parametrize(
    ("change", "told"),
    [
        (lambda row: [row], "line 1: is not a JSON object"),
        (lambda row: {"link": "x"}, "line 1: question_number is missing"),
        (lambda row: row | {"correct_answer_num": 0}, "correct_answer_num is missing or wrong"),
        (lambda row: row | {"question_number": None}, "question_number is missing or wrong"),
        (lambda row: row | {"link": "elsewhere"}, "no passage in common"),
    ],
)
def test_other_json_is_refused(tmp_path, change, told):
    files = belebele(tmp_path, "pol_Latn"), belebele(tmp_path, "eng_Latn", change)
    with pytest.raises(Refusal, match=told):
        import_belebele(*files, tmp_path / "s", sample=4, seed=1)


def test_files_with_no_breaks_point_to_the_ways_of_cutting_them(tmp_path):
    write(tmp_path / "a.txt", "One.\nTwo.\n")
    write(tmp_path / "q.csv", "text,question,A,B,answer\nbus,Why?,x,y,A\ncar,How?,x,y,A\n")

    def notes(out, **options):
        return " ".join(
            import_aligned(ImportOptions(["a.txt"], tmp_path / out, language="en", **options)).notes
        )

    assert "All 2 lines became one text" in notes("joined")
    assert "--each-line" not in notes("named", names="bus") + notes("cut", each_line=True)
    with pytest.raises(Refusal, match="--docs or --each-line"):
        notes("asked", questions=tmp_path / "q.csv")
