"""The questions here are model-written."""

import pytest

from content.importers.questions import import_questions
from content.problems import Refusal
from study_forms import Material, loaded, save_workbook, write

AIKEN = (
    "When did it leave?\nA. At noon\nB. At dawn\nC. At dusk\nANSWER: B\n\n"
    "Who missed it?\nA) The cook\nB) The pilot\nANSWER: A\n"
)
READ = [
    ("When did it leave?", ("At noon", "At dawn", "At dusk"), 1),
    ("Who missed it?", ("The cook", "The pilot"), 0),
]
GIFT = r"""// question: 0  name: Switch category
$CATEGORY: $course$/top

// question: 1
::Time\: one::[html]<p dir\="ltr">When did <b>it</b> leave?</p>{
	~<p>At noon</p>#No.
	=<p>At&nbsp;dawn<br></p>#Yes.
	~%-50%[plain]At dusk
	####It says so: a = b.
}

Who missed it? {~%100%The cook ~The pilot}
"""


@pytest.fixture
def study(tmp_path):
    return Material().save(tmp_path)


def added(study, file):
    before = len(loaded(study).questions_on("ferry", "en"))
    import_questions(file, study, "Ferry")
    return [(q.question, q.options, q.key) for q in loaded(study).questions_on("ferry", "en")[before:]]


@pytest.mark.parametrize("form", ["folder", "zip", "workbook"])
def test_aiken_is_added_once_to_a_study_in_any_form(tmp_path, form):
    study, file = Material().save(tmp_path, form), write(tmp_path / "quiz.txt", AIKEN)
    assert added(study, file) == READ
    assert added(study, file) == []


@pytest.mark.parametrize("text", [GIFT, AIKEN.replace("\n", "\r\n\r\n").replace("ANSWER: B", "Answer:b")])
def test_files_as_moodle_and_people_write_them(study, tmp_path, text):
    assert added(study, write(tmp_path / "quiz.txt", text)) == READ


@pytest.mark.parametrize(
    ("text", "question"),
    [
        ("It left at {=dawn ~noon} on Monday.", ("It left at _____ on Monday.", ("dawn", "noon"), 0)),
        ("[html]<p>H<sub>2</sub>O?</p>{=10<sup>3</sup> ~2<sup>n</sup>}", ("H₂O?", ("10³", "2^(n)"), 0)),
        ("Who? {~Ann ~=Bo}", ("Who?", ("Ann", "Bo"), 1)),
        ("It was late.{FALSE#Read it again.}", ("It was late.", ("True", "False"), 1)),
        (r"Is 1 \= 2 \{or\} 1 < 2? {~\~yes =\#no}", ("Is 1 = 2 {or} 1 < 2?", ("~yes", "#no"), 1)),
        (
            "A. Smith said?\nIn short.\nА) да\nБ) нет\nANSWER: Б",
            ("A. Smith said?\nIn short.", ("да", "нет"), 1),
        ),
    ],
)
def test_one_question(study, tmp_path, text, question):
    assert added(study, write(tmp_path / "quiz.txt", text)) == [question]


@pytest.mark.parametrize(
    ("answers", "kind"),
    [
        ("{}", "not a multiple-choice question"),
        ("{#1822:5}", "not a multiple-choice question"),
        ("{=a -> b =c -> d}", "not a multiple-choice question"),
        ("{=dawn =sunrise}", "not a multiple-choice question"),
        ("{~%50%a ~%50%b ~c}", "more than one option"),
        ("", "description"),
    ],
)
def test_other_kinds_are_named_and_left_out(study, tmp_path, answers, kind):
    notes = import_questions(write(tmp_path / "q.gift", f"Who? {{=a ~b}}\n\nWhat? {answers}"), study, "ferry")
    assert notes[0].startswith("Added 1 question")
    assert "q.gift, line 3: left out" in notes[1]
    assert kind in notes[1]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (AIKEN.replace("ANSWER: B\n", ""), 'line 6: "Who missed it\\?" is neither the next option'),
        (AIKEN.replace("ANSWER: A\n", ""), "line 7: the last question has no line"),
        (AIKEN.replace("ANSWER: B", "ANSWER: A, B"), "line 5: the answer .* names no option"),
        (AIKEN + AIKEN.replace("ANSWER: B", "ANSWER: C"), "line 11: the text already has this question"),
        ("Who? {=a ~b}\nWhat? {=c ~d}", "line 1: a question needs one pair of braces"),
        ("Who? {~a ~b}", "no option is marked as right"),
        ("Who? {=x ~ ~y}\n\nWhat? {~a ~b}", "line 1: .* none is empty\n.*line 3: no option is marked"),
        ("Who? {=a ~b ~c ~d ~e ~f ~g ~h ~i}", "2 to 8 options"),
        ("[html]Who? <img src\\=x> {=a ~b}", "no question to add.\n.*a picture"),
        ('<?xml version="1.0"?>\n<quiz>{}</quiz>', "is Moodle XML.* GIFT"),
        ("Dear colleague", "neither of Moodle's formats"),
    ],
)
def test_a_slip_adds_nothing(study, tmp_path, text, message):
    before = loaded(study)
    with pytest.raises(Refusal, match=message):
        import_questions(write(tmp_path / "quiz.txt", text), study, "ferry")
    assert loaded(study) == before


def test_a_quiz_template_needs_no_text_column(study, tmp_path):
    answers = [f"Answer {n} - max 75 characters" for n in range(1, 5)]
    limit, key = (
        "Time limit (sec) – 5, 10, 20, 30, 60, 90, 120, or 240 secs",
        "Correct answer(s) - choose at least one",
    )
    rows = [
        [None, "Quiz template"],
        [None, "Question - max 120 characters", *answers, limit, key],
        [1, "When did it leave?", "At noon", "At dawn", "At dusk", None, 20, 2],
        [2, "Who missed it?", "The cook", "The pilot", None, None, 20, 1],
        [3],
    ]
    assert added(study, save_workbook(tmp_path / "quiz.xlsx", {"Sheet1": rows})) == READ


def test_labels_are_removed_only_once(study, tmp_path):
    rows = "question,A,B,answer\nWho?,A) A. Smith,B) B. Jones,2\n"
    assert added(study, write(tmp_path / "quiz.csv", rows)) == [("Who?", ("A. Smith", "B. Jones"), 1)]


def test_the_tables_own_headings_and_ids_are_respected(tmp_path):
    material = Material()
    material.tables["questions"] = [
        ["Текст", "id", "Вопрос", "А", "Б", "В", "Ответ"],
        ["ferry", "q2", "Why?", "Fog", "Rain", "Ice", "В"],
        ["train", "", "Why?", "Fog", "Rain", "Ice", "А"],
    ]
    assert added(material.save(tmp_path), write(tmp_path / "quiz.txt", AIKEN)) == READ


def test_an_unknown_text_is_refused(study, tmp_path):
    with pytest.raises(Refusal, match='did you mean "ferry"'):
        import_questions(write(tmp_path / "quiz.txt", AIKEN), study, "fery")
