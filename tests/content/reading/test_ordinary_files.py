"""Files as researchers make them. Those in `field/` are model-written, and are about a text named ferry."""

import shutil
import zipfile
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from content import limits
from content.checks.overview import overview
from content.importers.aligned import import_aligned
from content.importers.options import ImportOptions
from content.loading import load_study
from content.questions.multiple_choice import LETTERS
from content.reading.headings import known_words
from content.reading.options import without_labels
from content.text.alphabets import ALPHABETS
from study_forms import Material, errors, loaded, warnings, write

FIELD = Path(__file__).with_name("field")
TIMES = ("At noon", "At dawn", "At dusk", "At midnight")


@pytest.fixture
def material():
    material = Material()
    for name, rows in material.tables.items():
        material.tables[name] = [row for row in rows if row[0] != "train"]
    return material


@pytest.fixture
def with_file(tmp_path, material):
    def study(name, table="questions"):
        del material.tables[table]
        folder = material.save(tmp_path)
        shutil.copy(FIELD / name, folder / f"{table}{Path(name).suffix}")
        return folder

    return study


@pytest.fixture
def with_options(tmp_path, material):
    def study(headings, answer="B", options=TIMES, form="folder"):
        material.tables["questions"] = [
            ["text", "question", "answer", *headings],
            ["ferry", "When?", answer, *options],
        ]
        return material.save(tmp_path, form)

    return study


def first_question(path):
    question = loaded(path).questions[0]
    return question.options, question.key


@pytest.mark.parametrize(
    "name", ["options-from-zero.csv", "cyrillic-heading.csv", "russian-keys.csv", "pasted-labels.csv"]
)
def test_all_four_options_are_read(with_file, name):
    folder = with_file(name)
    asked = [q for q in loaded(folder).questions if q.question.startswith("When")]
    assert {(q.options, q.key) for q in asked} == {(TIMES, 1)}
    assert warnings(folder) == []


def test_an_option_with_no_heading_is_refused_by_its_column(with_file):
    (error,) = errors(with_file("blank-heading.csv"))
    assert (
        error.startswith("questions.csv, row 1: the sheet's column F (no heading)") and 'head it "D"' in error
    )


@pytest.mark.parametrize(
    ("headings", "answer", "key"),
    [
        ("АВСD", "C", 2),
        ("ABСD", "С", 2),
        ("AБВГ", "в)", 2),
        ("ΑΒΓΔ", "Δ", 3),
        ("1234", "2", 1),
        ("アイウエ", "ウ", 2),
        (["choice0", "choice1", "choice2", "choice3"], "B", 1),
        (["A", "B", "Option 3", "Option 4"], "D", 3),
    ],
)
def test_option_headings_in_any_alphabet(with_options, headings, answer, key):
    assert first_question(with_options(headings, answer)) == (TIMES, key)


@pytest.mark.parametrize(
    ("headings", "answer"), [("0123", "0"), ("0123", "1"), ("0123", "3.0"), ("АБВГ", "B")]
)
def test_a_key_that_could_mean_two_columns_is_refused(with_options, headings, answer):
    (error,) = errors(with_options(headings, answer))
    assert "is ambiguous" in error


@pytest.mark.parametrize(
    ("headings", "told"),
    [
        (["A", "B", "C", "Optoin D"], 'column G ("Optoin D")'),
        (["A", "B", "X", "D"], 'column F ("X")'),
        (["A", "B", "Third", "D"], 'column F ("Third")'),
        (["A", "B", "C", "Distractor 3"], 'column G ("Distractor 3")'),
        (["", "A", "B", "C"], "column D (no heading)"),
        (["A", "B", "C"], "column G (no heading)"),
    ],
)
def test_a_column_that_may_be_an_option_is_never_dropped(with_options, headings, told):
    (error,) = errors(with_options(headings, form="workbook"))
    assert told in error


def test_a_ninth_option_is_refused(with_options):
    (error,) = errors(with_options("ABCDEFGHI", options="rstuvwxyz"))
    assert 'column L ("I")' in error and "at most 8 options" in error


def test_another_column_beside_the_options_is_remarked_on_if_it_is_filled(with_options):
    (warning,) = warnings(with_options(["A", "B", "C", "Notes"]))
    assert '"Notes"' in warning
    assert warnings(with_options(["A", "B", "C", "", "Notes"], options=TIMES[:3])) == []


@given(
    st.sampled_from(ALPHABETS),
    st.sampled_from(["{}) ", "({})", "{}. ", "{}: ", "{}）", "{}、", "[{}] ", "{} - "]),
    st.sampled_from([str.lower, str.upper]),
    st.integers(2, 4),
)
def test_labels_in_sequence_are_dropped(alphabet, label, case, count):
    bare = dict(zip(LETTERS, TIMES[:count], strict=False))
    typed = {
        letter: label.format(case(mark)) + option
        for mark, (letter, option) in zip(alphabet, bare.items(), strict=False)
    }
    assert without_labels(typed, "en")[0] == bare


@pytest.mark.parametrize(
    "options",
    [
        ("A. Smith", "J. Brown"),
        ("J. Brown", "K. Smith"),
        ("A) Paris", "London"),
        ("1.5 km", "2.5 m"),
        ("1:30", "2:45"),
        ("1 - 2 days", "2 - 3 weeks"),
        ("1. Stock", "2. Stock"),
        ("1. Mai", "2. Juni"),
        ("A.D. 40", "B.C. 50"),
        ("1 hour", "2 days"),
        ("①", "②"),
        ("1 Tag", "2 Nächte", "3 Wochen"),
        ("A major", "B minor"),
        ("A flat", "B flat", "C flat"),
        ("1 時間", "2 時間"),
    ],
)
def test_what_only_looks_like_labels_stays(options):
    typed = dict(zip("ABC", options, strict=False))
    assert without_labels(typed, "de") == (typed, {})


@pytest.mark.parametrize("labels", ["ア イ ウ ", "１　２　３　", "1 2 3 ", "a b c "])
def test_a_label_may_have_only_a_space_after_it(labels):
    bare = {"A": "東京", "B": "大阪", "C": "京都"}
    typed = {letter: labels[2 * n : 2 * n + 2] + city for n, (letter, city) in enumerate(bare.items())}
    assert without_labels(typed, "ja")[0] == bare


@pytest.mark.parametrize(("labels", "answer"), [("абвг", "в"), ("①②③④", "③"), ("абвг", "в) At dusk")])
def test_the_key_may_be_a_label(with_options, labels, answer):
    options = [f"{label}) {option}" for label, option in zip(labels, TIMES, strict=True)]
    assert first_question(with_options("ABCD", answer, options)) == (TIMES, 2)


def test_options_that_refer_keep_their_order_and_are_listed(with_file):
    study = loaded(with_file("options-that-refer.csv"))
    assert "The options keep their order in 2 questions: ferry q1, ferry q2." in overview(study)


def test_options_that_do_not_refer_are_shuffled(with_file):
    assert [q.keeps_order for q in loaded(with_file("options-that-do-not-refer.csv")).questions] == [
        False
    ] * 2


@pytest.mark.parametrize(
    ("name", "option", "encoding", "word"),
    [
        ("latin-2.csv", "Śnieżyca", "ISO-8859-2", "Śnieżyca"),
        ("mac-roman.csv", "À cause d’une grève", "MacRoman", "départ"),
    ],
)
def test_a_legacy_encoding_is_read_and_the_guess_is_shown(with_file, name, option, encoding, word):
    folder = with_file(name)
    assert loaded(folder).questions[0].options[0] == option
    (warning,) = warnings(folder)
    assert warning.startswith("questions.csv: ") and encoding in warning and word in warning


def test_guesses_are_shown_for_translation_files_settings_and_imports(tmp_path, material):
    folder = material.save(tmp_path, "files")
    german = "Die Fähre fährt über den Fluß, und zwar täglich."
    file = write(folder / "translations/beta/ferry.txt", german, "cp1252")
    write(folder / "study.toml", f'name = "x"\nlanguage = "en"\ntitle = "{german}"', "cp1252")
    assert [line.split(":")[0] for line in warnings(folder) if "Fähre" in line] == [
        "study.toml",
        "translations/beta/ferry.txt",
    ]
    assert "Fähre" in import_aligned(ImportOptions([str(file)], tmp_path / "new", language="de")).notes[0]


def test_the_end_of_a_long_file_decides_its_encoding_too(tmp_path, material):
    material.tables["texts"] = [["text", "source", "note"], ["ferry", "x", "y" * 250_000], ["", "", ""]]
    material.tables["texts"].append(["żółw", "", ""])
    assert "żółw" in warnings(material.save(tmp_path))[0]


def test_valid_utf8_is_accepted(with_file):
    folder = with_file("camel-case-utf8.csv")
    assert (loaded(folder).questions[0].options[0], warnings(folder)) == ("eŠkola", [])


def test_a_quoted_cell_with_tabs_and_line_breaks_is_one_translation(with_file):
    cells = loaded(with_file("tabs-in-a-translation.tsv", "translations")).cells
    assert list(cells.values()) == [
        "The timetable:\nMonday\t6:00\tquay 1\nThe ferry left at dawn.",
        "At dawn the ferry went.",
    ]


def test_a_headline_stays_apart(tmp_path):
    import_aligned(ImportOptions([f"mt={FIELD / 'headline.ja.txt'}"], tmp_path, language="ja"))
    assert (tmp_path / "translations/mt/1.txt").read_text("utf-8") == (
        "フェリー、夜明けに出港\n港は濃い霧に包まれていた。乗客は四十人だった。\n"
    )


def test_markup_gives_a_system_away(with_file):
    told = " ".join(warnings(with_file("markup-in-translation.csv", "translations")))
    assert 'markup tags, such as "<v>"' in told and 'backslash codes, such as "\\newline"' in told


def test_a_row_wider_than_any_sheet_is_refused():
    (error,) = errors(FIELD / "empty-cells.xlsx")
    assert error.startswith("empty-cells.xlsx, sheet questions: ") and "over 16,384 columns" in error


def test_empty_cells_have_a_limit(tmp_path, material, monkeypatch):
    monkeypatch.setattr(limits, "EMPTY_CELLS", 100)
    with zipfile.ZipFile(material.save(tmp_path, "workbook")) as book:
        parts = {name: book.read(name) for name in book.namelist()}
    sheet, end = "xl/worksheets/sheet3.xml", b"</sheetData>"
    parts[sheet] = parts[sheet].replace(end, b"<row><c/><c/></row>" * 60 + end)
    with zipfile.ZipFile(tmp_path / "padded.xlsx", "w") as book:
        for name, data in parts.items():
            book.writestr(name, data)
    (error,) = errors(tmp_path / "padded.xlsx")
    assert "sheet questions: has 120 empty cells" in error


@pytest.mark.parametrize("inner", ["backup/alpha", "alpha/first try"])
def test_a_stray_folder_gets_one_message(tmp_path, inner):
    folder = Material().save(tmp_path, "files")
    for text in ("ferry", "train"):
        write(folder / "translations" / inner / f"{text}.txt", "An older one.")
    (error,) = errors(folder)
    assert error.startswith(f"translations/{inner}: ")


@pytest.mark.parametrize("form", ["folder", "workbook"])
@pytest.mark.parametrize("header", ["doc,prompt,A,B,C,solution", "doc,prompt,w,x,y,solution"])
def test_several_missing_columns_get_one_message(tmp_path, material, form, header):
    material.tables["questions"][0] = header.split(",")
    material.tables["questions"].insert(0, ["My quiz"])
    (error,) = errors(material.save(tmp_path, form))
    assert ', row 2: there is no column "text", "question"' in error
    assert 'found are "doc", "prompt"' in error and "needed are text, question, A, B, answer" in error


@pytest.mark.parametrize(
    ("table", "name"),
    [
        ("questions", "question"),
        ("translations", "MT"),
        ("translations", "translation"),
    ],
)
def test_a_misnamed_sheet_is_reported_at_that_sheet(tmp_path, material, table, name):
    material.tables[name] = material.tables.pop(table)
    (error,) = errors(material.save(tmp_path, "workbook"))
    assert error.startswith(f"study.xlsx, sheet {name}: ") and f'"{table}"' in error


def test_questions_under_another_name_are_known_by_their_header(tmp_path, material):
    material.tables["Quiz"] = material.tables.pop("questions")
    error, warning = load_study(material.save(tmp_path, "workbook")).problems
    assert error.message.startswith("nothing is asked about 1 text")
    assert warning.where == "study.xlsx, sheet Quiz" and '"questions"' in warning.message


def test_bad_wording_and_nested_settings_are_reported_at_their_row_or_line(tmp_path, material):
    material.tables["wording"] = [
        ["language", "message", "text"],
        ["en", "agree", "Yes"],
        ["en", "agre", "x"],
    ]
    folder = material.save(tmp_path)
    write(folder / "wording/pl.toml", 'agree = "Tak"\ndecline = "{nie}"')
    write(
        folder / "study.toml",
        """name = "x"
        language = "en"
        [completion]
        ful = "x"
        [[intake]]
        id = "a"
        question = "?"
        [[intake]]
        id = "1"
        question = "?"
        [wording.de]
        agree = "Ja"
        declin = "Nein"
        """,
    )
    assert {error.split(": ")[0] for error in errors(folder)} == {
        *(f"study.toml, line {line}" for line in (4, 8, 13)),
        "wording.csv, row 3",
        "wording/pl.toml, line 2",
    }


@pytest.mark.parametrize(
    "name", ["quiz-site-headings.csv", "quiz-template-headings.csv", "polish-headings.csv"]
)
def test_headings_of_quiz_sites_and_teachers_are_read_without_a_warning(with_file, name):
    study = with_file(name)
    assert first_question(study) == (TIMES, 1)
    assert warnings(study) == []


@pytest.mark.parametrize(
    ("header", "answer"),
    [
        ("Текст,Вопрос,Вариант А,Вариант Б,Вариант В,Вариант Г,Правильный ответ", "Вариант Б"),
        ("文本,问题,选项A,选项B,选项C,选项D,正确答案", "选项B"),
        ("テキスト,問題,ア,イ,ウ,エ,正解", "イ"),
        ("METİN,SORU,A ŞIKKI,B ŞIKKI,C ŞIKKI,D ŞIKKI,DOĞRU CEVAP", "b"),
        ("ΚΕΙΜΕΝΟ,ΕΡΩΤΗΣΗ,Α,Β,Γ,Δ,ΑΠΑΝΤΗΣΗ", "Β"),
        ("tekst,pytanie,odpowiedz 1,odpowiedz 2,odpowiedz 3,odpowiedz 4,poprawna odpowiedz", "2"),
        ("متن,سوال,گزینه ۱,گزینه ۲,گزینه ۳,گزینه ۴,پاسخ صحیح", "۲"),
        ("पाठ,प्रश्न,विकल्प क,विकल्प ख,विकल्प ग,विकल्प घ,सही उत्तर", "ख"),
        (
            "text,Question Text,Answer 1,Answer 2,Answer 3 (Optional),Answer 4 (Optional),Correct Answer(s)",
            "2",
        ),
    ],
)
def test_headings_and_keys_may_be_in_any_language(tmp_path, material, header, answer):
    material.tables["questions"] = [header.split(","), ["ferry", "When?", *TIMES, answer]]
    assert first_question(material.save(tmp_path)) == (TIMES, 1)


def test_translations_and_texts_have_headings_in_other_languages_too(tmp_path, material):
    rows = [row[:3] for row in material.tables["translations"][1:]]
    material.tables["translations"] = [["Texto", "Sistema", "Traducción"], *rows]
    material.tables["texts"] = [["Texto", "Original", "Género"], ["ferry", "El barco salió.", "news"]]
    text = loaded(material.save(tmp_path)).texts_by_id["ferry"]
    assert (text.source, text.genre) == ("El barco salió.", "news")


def test_a_foreign_word_in_an_english_header_is_only_a_note(with_options):
    study = loaded(with_options(["A", "B", "C", "D", "Idioma", "Alternative"], options=[*TIMES, "de", "x"]))
    assert (study.questions[0].language, study.questions[0].options) == ("en", TIMES)


def test_no_word_names_two_columns():
    assert len(dict(known_words())) == len(set(known_words()))
