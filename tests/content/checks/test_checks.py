import pytest

from content.checks.overview import overview, readers_to_fill
from content.examples import example_folders
from planned_sizes import readers_needed
from study_forms import Material, errors, loaded, warnings, write

LONG = "The ferry to the island will not sail on Tuesday, because the pier is being repaired this week."


@pytest.fixture
def material():
    return Material()


@pytest.mark.parametrize(
    ("settings", "told"),
    [
        ({"minuts": 5}, 'line 3: there is no setting "minuts"; did you mean "minutes"?'),
        ({"minutes": 0}, 'minutes cannot be "0"; it should be greater than 0'),
        ({"minutes": True}, 'minutes cannot be "true"'),
        ({"name": "my study"}, "use up to 32 of a-z, 0-9 and -"),
        ({"language": "jp"}, 'did you mean "ja" (Japanese)?'),
        ({"ratings": ["fluncy"]}, 'did you mean "fluency"?'),
        ({"closes_at": "2099-01-01T10:00:00"}, "the offset from UTC"),
        ({"closes_at": 2099}, "the offset from UTC"),
        ({"readers_per_cell": 5, "participants": 9}, "both set the size"),
        ({"one_measure_each": True}, "needs ratings"),
        (
            {"order": ["alpha", "betta"]},
            'order names "betta", which made no translation; did you mean "beta"?',
        ),
        ({"reference": "human"}, "use one of alpha, beta"),
        ({"seconds_per_question": 0.5}, "no tap would count"),
        ({"completion.minutes": 5}, "move minutes above"),
        ({"completion.finishd": "X"}, 'did you mean "finished"?'),
        ({"wording.en.agre": "Yes"}, 'did you mean "agree"?'),
        ({"wording.en.agree": 5}, "is not text"),
        ({"wording": "pl"}, "wording needs a language"),
    ],
)
def test_a_wrong_setting_gets_one_error_with_a_remedy(tmp_path, material, settings, told):
    material.settings |= settings
    (error,) = errors(material.save(tmp_path))
    assert error.startswith("study.toml, line ") and told in error


@pytest.mark.parametrize(
    ("table", "row", "told"),
    [
        ("translations", ["ferry", "No-Text", "x"], "is kept for readers who get no text"),
        ("translations", ["Ferry", "alpha", "x"], "is given twice, first at translations.csv, row 2"),
        ("translations", ["bus", "alpha", "x"], "nothing is asked about 1 text (bus)"),
        ("translations", ["ferry", "", "x"], 'the cell under "system" is empty'),
        ("questions", ["fery", "Why?", "x", "y", "z", "A"], 'has no translation; did you mean "ferry"?'),
        ("questions", ["", "Why?", "x", "y", "z", "A"], 'the cell under "text" is empty'),
    ],
)
def test_a_wrong_row_gets_one_error_with_its_place(tmp_path, material, table, row, told):
    material.tables[table].append(row)
    (error,) = errors(material.save(tmp_path))
    assert error.startswith(f"{table}.csv, row {len(material.tables[table])}: ") and told in error


@pytest.mark.parametrize(
    ("column", "told"),
    [
        (("id", "q2", "", ""), 'question id "q2" of text "ferry" is given twice'),
        (("tags", "", "", "Check"), 'text "train" has only attention checks'),
        (("language", "de", "", ""), "is translated only into en"),
        (("language", "xx", "", ""), '"xx" is not a known language'),
    ],
)
def test_wrong_columns_of_questions(tmp_path, material, column, told):
    material.add_column("questions", *column)
    (error,) = errors(material.save(tmp_path))
    assert told in error


def test_every_problem_is_told_in_one_go(tmp_path, material):
    material.settings |= {"minuts": 5, "reference": "gamma"}
    material.tables["questions"][3][-1] = "F"
    material.tables["texts"] = [["text", "minutes"], ["ferry", "soon"]]
    material.tables["intake"] = [["id", "question"], ["age", "Age?"], ["age", "Again?"]]
    places = {
        error.split(": ")[0].removeprefix("study.xlsx, sheet ")
        for error in errors(material.save(tmp_path, "workbook"))
    }
    assert places == {"study, row 4", "study, row 5", "questions, row 4", "texts, row 2", "intake, row 3"}


def test_broken_settings_do_not_hide_the_tables_or_echo(tmp_path, material):
    material.tables["questions"][1][-1] = "F"
    material.add_column("questions", "language", "en", "en", "en")
    folder = material.save(tmp_path)
    write(folder / "study.toml", 'name = "x"\nlanguage = “en”')
    assert [error.split(": ")[0] for error in errors(folder)] == [
        "study.toml, line 2",
        "questions.csv, row 2",
    ]


def test_a_misnamed_or_doubled_table_does_not_pass_unseen(tmp_path, material):
    material.settings["ratings"] = ["fluency"]
    folder = material.save(tmp_path)
    write(folder / "questions.tsv", "")
    assert "holds questions.csv and questions.tsv" in errors(folder)[0]
    (folder / "questions.tsv").unlink()
    (folder / "questions.csv").rename(folder / "question.csv")
    assert 'did you mean "questions"?' in errors(folder)[0]


@pytest.mark.parametrize(
    ("translation", "told"),
    [
        (LONG, "identical translation"),
        (LONG[:40], "may be truncated"),
        (LONG.replace("will not", "won&#39;t"), 'HTML escapes, such as "&#39;"'),
        (LONG.replace("pier", "<unk>"), "unknown-word"),
        (LONG.replace("ferry", "fer@@ ry"), "subword marks"),
        (LONG.replace(",", " ,"), "spaces before punctuation"),
        ("Here is the translation: " + LONG, "preamble"),
        (LONG.replace("pier", "\u202epier"), "U+202E in ferry by beta"),
        (LONG.replace("pier", "cafÃ©"), "garbled"),
        (LONG.replace("pier", "<b>pier</b>"), 'markup tags, such as "<b>"'),
        (LONG + "<|eot_id|>", "markup tags"),
        (LONG + "\\n", "backslash codes"),
        ("El ferri a la isla no saldrá el martes, porque van a reparar el muelle.", "repeats its source"),
        ("Паром на остров не пойдёт во вторник, потому что причал ремонтируют.", "script of English"),
    ],
)
def test_a_translation_that_would_spoil_the_result(tmp_path, material, translation, told):
    material.tables["translations"][1][2], material.tables["translations"][2][2] = LONG, translation
    source = "El ferri a la isla no saldrá el martes, porque van a reparar el muelle."
    material.tables["texts"] = [["text", "source"], ["ferry", source]]
    (warning,) = warnings(material.save(tmp_path))
    assert warning.startswith("translations.csv, row 3: ") and told in warning


def test_a_special_space_in_the_settings_is_named(tmp_path, material):
    folder = material.save(tmp_path)
    write(folder / "study.toml", 'name = "x"\nlanguage\u00a0= "en"')
    (error,) = errors(folder)
    assert error.startswith("study.toml, line 2") and "special space (U+00A0)" in error


def test_a_human_translation_of_some_texts_is_accepted(tmp_path, material):
    material.tables["translations"].append(["train", "human", "The train is delayed."])
    (warning,) = warnings(material.save(tmp_path))
    assert "human lacks 1 of 2: ferry" in warning


def test_a_mistyped_id_among_the_translations_is_pointed_out(tmp_path, material):
    material.settings["ratings"] = ["fluency"]
    material.tables["translations"][2][0] = "ferry."
    assert any('ferry.: did you mean "ferry"?' in line for line in warnings(material.save(tmp_path)))


def test_warnings_of_one_kind_are_grouped(tmp_path, material):
    material.settings["ratings"] = ["fluency"]
    material.tables["translations"] += [
        [f"t{n}", system, "Same."] for n in range(50) for system in ("alpha", "beta")
    ]
    (warning,) = warnings(material.save(tmp_path))
    assert "50 cases: t0 by alpha and beta; t1" in warning and "and 47 more" in warning


@pytest.mark.parametrize(("right", "warned"), [("A much longer answer", True), ("yes", False)])
def test_a_key_may_always_be_first_but_not_always_longest(tmp_path, material, right, warned):
    material.tables["questions"] += [["ferry", f"Why {n}?", right, "wrong", "false", "A"] for n in range(9)]
    assert ["longest option" in line for line in warnings(material.save(tmp_path))] == [True] * warned


@pytest.mark.parametrize(
    ("settings", "column", "told"),
    [
        ({"minutes": 0.3}, None, "too short even for a brisk reader"),
        ({"texts_per_participant": 3}, None, "the study has 2 texts"),
        ({"completion.finished": "AB"}, None, "set completion.incomplete or contact"),
        ({"closes_at": "2001-01-01T00:00:00Z"}, None, "has passed"),
        ({}, ("langauge", "", "", ""), 'did you mean "language"?'),
        ({}, ("tags", "attention check", "", ""), 'did you mean "check"?'),
        (
            {},
            ("evidence", "Sale a la una.", "Sale a mediodía", ""),
            "the evidence is not in the source; copy it from there (ferry q1)",
        ),
    ],
)
def test_other_warnings(tmp_path, material, settings, column, told):
    material.settings |= settings
    material.tables["texts"] = [["text", "source"], ["ferry", "Sale a mediodía."]]
    if column:
        material.add_column("questions", *column)
    (warning,) = warnings(material.save(tmp_path))
    assert told in warning


@pytest.mark.parametrize(
    ("settings", "needed"),
    [
        ({}, 4),
        ({"readers_per_cell": 10}, 40),
        ({"readers_per_cell": 10, "texts_per_participant": 5}, 20),
        ({"readers_per_cell": 10, "no_text_readers": 3}, 46),
        ({"participants": 7}, 7),
    ],
)
def test_the_readers_that_fill_the_plan(tmp_path, material, settings, needed):
    material.settings |= settings
    assert readers_to_fill(loaded(material.save(tmp_path))) == needed


@pytest.mark.parametrize("setting", ["completion.incomplete", "contact"])
def test_a_code_or_a_contact_strands_no_reader(tmp_path, material, setting):
    material.settings |= {"completion.finished": "AB", setting: "CD"}
    assert warnings(material.save(tmp_path)) == []


@pytest.mark.parametrize("name", ["es-en", "steps"])
def test_the_examples_plan_as_many_readers_as_their_check_asks_for(name):
    study = loaded(example_folders()[name])
    assert readers_to_fill(study) >= readers_needed(study, 0.1)


def test_the_overview_says_what_a_participant_will_face(tmp_path, material):
    material.settings |= {"texts_per_participant": 2, "readers_per_cell": 10, "ratings": ["fluency"]}
    assert overview(loaded(material.save(tmp_path))) == [
        "trips: 2 texts in English, 2 systems (alpha, beta), 4 cells.",
        "A participant reads 2 texts of 4 to 9 words, in 1 chunk each.",
        "The task is 1 to 2 questions, then rating fluency.",
        "The limit is 3 minutes a text. With joining, the consent card says about 4 minutes in all.",
        "The plan takes 20 readers who finish, which gives 10 a cell.",
    ]


@pytest.mark.parametrize(
    ("rows", "told"),
    [
        ([["en", "agree", "Yes", ""], ["EN", "Agree", "Yes!", ""]], "is given twice"),
        ([["en", "agree", "Yes", "other"], ["en", "agree", "Yes!", "several"]], "may have zero, one"),
        ([["xx", "agree", "Yes", ""]], "not a known language"),
    ],
)
def test_a_wrong_row_of_wording_gets_one_error(tmp_path, material, rows, told):
    material.tables["wording"] = [["language", "message", "text", "plural"], *rows]
    (error,) = errors(material.save(tmp_path))
    assert error.startswith("wording.csv, row ") and told in error


def test_evidence_may_skip_sentences_and_change_punctuation(tmp_path, material):
    material.tables["texts"] = [["text", "source"], ["ferry", "Sale hoy. Hace sol. Lleve su billete, señor."]]
    material.add_column("questions", "evidence", "Sale hoy. Lleve su billete señor", "«Hace [...] sol»", "")
    assert warnings(material.save(tmp_path)) == []
