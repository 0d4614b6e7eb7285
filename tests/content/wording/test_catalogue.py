import ast
import re
import unicodedata
from pathlib import Path
from typing import get_args

import pytest
from hypothesis import given
from hypothesis import strategies as st

import bot.conversation
from bot.conversation.cards import RATING_POINTS
from bot.conversation.commands import NAMES as COMMANDS
from bot.conversation.records import ENDINGS, Status
from bot.simulator.text import as_delivered
from content.allocation.allocator import Refused
from content.checks.wording import message_error, missing_messages
from content.loading import load_study, require_study
from content.model.settings import ExtraAnswer, Proficiency, Scale
from content.text.direction import LEFT_TO_RIGHT, RIGHT_TO_LEFT, in_direction
from content.wording.catalogue import Catalogues, locale, placeholders, shipped, shipped_languages
from content.writing.starter import write_starter

ENGLISH = shipped("en")
LEVELS = [f"level_{level}" for level in Proficiency]
POINTS = [f"{scale}_{point}" for scale in Scale for point in RATING_POINTS]
BUTTONS = [
    *("agree", "decline", "start", "to_text", "next_part", "to_questions", "to_rating", "go_on", "next_text"),
    *("unclear", "skills", "translator_no", "translator_yes", "try_again", "forget_yes", "forget_no"),
    *LEVELS,
    *POINTS,
]
every_language = pytest.mark.parametrize("language", shipped_languages())


def speaking(language):
    return Catalogues().pick(language)


def commands_in(text):
    text, entities = as_delivered(text)
    units = text.encode("utf-16-le")
    commands = (each for each in entities if each["type"] == "bot_command")
    return sorted(units[2 * each["offset"] :][: 2 * each["length"]].decode("utf-16-le") for each in commands)


def unmarked(text):
    return re.sub("[\u200e\u200f]\u200a?", "", text)


def test_thirty_languages_ship():
    assert len(shipped_languages()) >= 30


@pytest.mark.parametrize(
    ("code", "catalogue"),
    [
        *((code, "zh-hans") for code in ("zh", "zh-hans", "zh-CN", "zh_SG", "zh-Hans-HK")),
        *((code, "zh-hant") for code in ("zh-TW", "zh-HK", "zh-hant", "zh-Hant-CN")),
        *(("pt-br", "pt"), ("de-AT", "de"), ("es-419", "es"), ("iw", "he"), ("in-ID", "id"), ("uk", "uk")),
        *((code, "en") for code in ("", "*", "xx", "-", "kl")),
    ],
)
def test_the_codes_of_phones_and_browsers_find_their_catalogue(code, catalogue):
    assert speaking(code).language == catalogue


@every_language
def test_a_catalogue_has_every_message_with_the_same_placeholders(language):
    messages = shipped(language)
    assert {key: placeholders(messages[key]) for key in messages} == {
        key: placeholders(ENGLISH[key]) for key in ENGLISH
    }
    # This also holds toasts to 200 characters, and command descriptions within their 256.
    assert [error for key in messages if (error := message_error(key, messages[key]))] == []


@every_language
def test_a_catalogue_has_every_plural_form_of_its_language(language):
    forms = {key: set(value) for key, value in shipped(language).items() if isinstance(value, dict)}
    assert forms == {
        key: {"other", *locale(language).plural_form.tags}
        for key, value in ENGLISH.items()
        if isinstance(value, dict)
    }


@every_language
def test_commands_stay_tappable_and_telegram_changes_nothing(language):
    for key in ENGLISH:
        text = speaking(language)(key)
        assert commands_in(text) == commands_in(speaking("en")(key)), key
        assert as_delivered(text)[0] == text, key


@every_language
def test_labels_fit_a_phone_and_differ(language):
    say = speaking(language)
    for key in BUTTONS:
        label = say(key, language=say.name_of("pt"))
        assert sum(1 + (unicodedata.east_asian_width(char) == "W") for char in label) <= 36, label
    assert len({say(key) for key in BUTTONS}) == len(BUTTONS)


@every_language
def test_nothing_said_on_the_web_names_telegram(language):
    said = Catalogues().pick(language, channel="web").messages
    assert [key for key in said if re.search("Telegram|تيليجرام", str(said[key]))] == []


def keys_asked_for():
    """The keys that the conversation names outright, and all its other strings."""
    named, strings = set(), set()
    for file in Path(bot.conversation.__file__).parent.glob("*.py"):
        for node in ast.walk(ast.parse(file.read_text("utf-8"))):
            match node:
                case ast.Call(ast.Name("say") | ast.Attribute(attr="say"), [ast.Constant(key), *_]):
                    named.add(key)
                case ast.Constant(str(text)):
                    strings.add(text)
    return named, strings


def test_every_message_that_the_conversation_asks_for_exists_and_none_is_unused():
    named, strings = keys_asked_for()
    built = {
        *LEVELS,
        *POINTS,
        *Refused,
        *get_args(ExtraAnswer),
        *(ENDINGS - {Status.FAILED_CHECK}),
        *(f"{level}_means" for level in LEVELS),
        *(f"{scale}_question" for scale in Scale),
        *(f"command_{name}" for name in COMMANDS),
        *(key for key in ENGLISH if key.startswith(("web_", "page_"))),
        *("forget_yes", "forget_no", "time_up_heading", "stopped_text_heading", "minutes_and_seconds"),
    }
    assert (named | built) - set(Catalogues().pick("en", channel="web").messages) == set()
    assert set(ENGLISH) - strings - built == set()


@pytest.mark.parametrize(
    ("language", "count", "texts", "seconds", "duration"),
    [
        ("en", 1, "one text", 90, "1 minute 30 seconds"),
        ("pl", 22, "22 teksty", 22 * 60, "22 minuty"),
        ("pl", 12, "12 tekstów", 12 * 60 + 2, "12 minut i 2 sekundy"),
        ("de", 1, "einen Text", 60, "1 Minute"),
        ("es", 3, "3 textos", 45, "45 segundos"),
        ("ja", 1, "1編の文章", 480, "8 分"),
        ("ar", 2, "نصين", 150, "دقيقتان و30 ثانية"),
        ("ar", 11, "11 نصًا", 300, "5 دقائق"),
    ],
)
def test_counts_and_durations_agree_with_their_numbers(language, count, texts, seconds, duration):
    say = speaking(language)
    assert (say("texts", count=count), say.duration(seconds)) == (texts, duration)


@pytest.mark.parametrize(
    ("language", "code", "name"),
    [
        ("pl", "en", "angielski"),
        ("de", "pt-BR", "Portugiesisch (Brasilien)"),
        ("en", "zh-Hant", "Chinese (Traditional)"),
        # Babel has no locale for either.
        ("en", "arz", "Egyptian Arabic"),
        ("es", "ja-PL", "japonés (Polonia)"),
    ],
)
def test_a_language_is_named_in_the_readers_own(language, code, name):
    assert speaking(language).name_of(code) == name


def test_a_range_of_limits_names_its_unit_once():
    spans = [speaking("en").span(*limits) for limits in [(540, 600), (480, 480), (30, 120)]]
    assert spans == ["9–10 minutes", "8 minutes", "30 seconds – 2 minutes"]
    assert speaking("ar").span(60, 120) == "دقيقة – دقيقتان"


def test_an_inserted_value_is_never_filled_in_again():
    assert speaking("en")("part_heading", number="{total}", total=4) == "Part {total}/4"


@pytest.mark.parametrize(
    ("line", "marked"),
    [
        ("A) نعم", "<A) نعم"),
        ("B) NASA وكالة", "<B)< NASA وكالة"),
        ("C) 1990", "<C)< 1990"),
        ("NASA وكالة", "<_NASA وكالة"),
        ("1. NASA وكالة", "<_1. NASA وكالة"),
        ("الجزء 2/4", "الجزء 2/4"),
        ("إرسال /start.", "إرسال >_/start."),
        ("/stop – الانسحاب", "<_>_/stop – الانسحاب"),
        ("https://example.org/a هنا", "<_https://example.org/a هنا"),
        ("A line left in English.", "A line left in English."),
    ],
)
@pytest.mark.parametrize("language", ["ar", "he", "ary", "az-Arab"])
def test_a_right_to_left_line_reads_right_to_left(line, marked, language):
    shown = {ord("<"): RIGHT_TO_LEFT, ord(">"): LEFT_TO_RIGHT, ord("_"): "\u200a"}
    assert in_direction(line, language) == marked.translate(shown)
    assert in_direction(line, "en") == line


@pytest.mark.parametrize(
    ("line", "marked"),
    [
        ("للتواصل: +48 123 456 789", "للتواصل: >+48 123 456 789<"),
        ("نحو 100 000 ريال", "نحو >100 000< ريال"),
        ("بين 1990 1995 أو 3-5", "بين 1990 1995 أو 3-5"),
        ("شركة Google (Alphabet Inc) قالت", "شركة Google <(Alphabet Inc)< قالت"),
        ("الدالة f(x) (كذا) هنا", "الدالة f(x) (كذا) هنا"),
    ],
)
def test_numbers_and_brackets_keep_their_direction_in_arabic(line, marked):
    expected = marked.translate({ord("<"): RIGHT_TO_LEFT, ord(">"): LEFT_TO_RIGHT})
    assert in_direction(line, "ar") == expected
    assert in_direction(expected, "ar") == expected


@given(
    st.lists(st.sampled_from(["A)", "(", "+48", "NASA", "نعم", "/stop", "@ann_k", "7", ".", " ", "\n"])).map(
        "".join
    )
)
def test_marks_change_no_word_and_no_command(text):
    marked = in_direction(text, "ar")
    assert unmarked(marked) == text
    assert commands_in(marked) == commands_in(text)


@pytest.mark.parametrize(
    "code", ["C1A2B3", "AB 12 CD", "https://example.org/?cc=A", "https://example.org/تم"]
)
@pytest.mark.parametrize("key", ["completion_code", "completion_link"])
def test_a_completion_code_is_copied_without_a_mark(key, code):
    assert speaking("ar")(key, code=code).split("\n")[-1] == code


@pytest.fixture
def worded(tmp_path):
    """The catalogues of a study with these settings and wording files."""

    def load(settings="", **files):
        folder = tmp_path / "study"
        write_starter(folder)
        (folder / "study.toml").write_text(f'name = "worded"\n{settings}', "utf-8")
        (folder / "wording").mkdir()
        for language, text in files.items():
            (folder / "wording" / f"{language}.toml").write_text(text, "utf-8")
        return Catalogues(require_study(folder))

    return load


def test_a_choice_beats_telegrams_language_which_beats_the_studys(worded):
    catalogues = worded('language = "es"')
    wishes = [("ja", "pl"), ("", "de-AT"), ("", "fi"), ("", "")]
    assert [catalogues.pick(*wish).language for wish in wishes] == ["ja", "de", "es", "es"]
    assert Catalogues().pick("fi").language == "en"


def test_a_study_overrides_one_message_in_one_language(worded):
    catalogues = worded('language = "en"\n[wording.pl]\nagree = "Wchodzę w to"')
    polish = catalogues.pick("pl")
    assert (polish("agree"), polish("decline")) == ("Wchodzę w to", "Nie, dziękuję")
    assert catalogues.pick("en")("agree") == "I agree"


def test_a_studys_consent_is_shown_in_every_language_that_has_no_version_of_it(worded):
    catalogues = worded('language = "en"\nconsent = "As approved."', de='consent = "Wie genehmigt."')
    shown = [catalogues.pick(language)("consent") for language in ("en", "ar", "de")]
    assert shown == ["As approved.", "As approved.", "Wie genehmigt."]


def test_a_study_brings_a_new_language(worded):
    slovak = (
        'agree = "Súhlasím"\n[texts]\none = "jeden text"\nfew = "{count} texty"\nother = "{count} textov"'
    )
    catalogues = worded('language = "en"', sk=slovak, en='decline = "Not today"')
    say = catalogues.pick("sk")
    assert [say("agree"), say("texts", count=3), say("texts", count=5)] == ["Súhlasím", "3 texty", "5 textov"]
    assert [say.duration(180), say.name_of("en"), say("decline")] == ["3 minúty", "angličtina", "Not today"]


def test_a_new_language_needs_no_locale(worded):
    say = worded('language = "en"', arz='hint = "صيفط /start"').pick("arz")
    assert (say("hint"), say.duration(120)) == (f"صيفط {LEFT_TO_RIGHT}\u200a/start", "2 minutes")


@pytest.mark.parametrize(
    ("messages", "words"),
    [
        ({"agre": "Yes"}, 'did you mean "agree"?'),
        ({"contact": "Write to {name}"}, "cannot fill in {name}; it takes {contact}"),
        ({"completion_code": "Thanks"}, "must contain {code}"),
        ({"texts": {"one": "a text"}}, 'needs the plural form "other"'),
        ({"stale": "😀" * 101}, "1 to 200 characters"),
        ({"agree": " "}, "1 to 200 characters"),
    ],
)
def test_faulty_wording_is_an_error(messages, words):
    [(key, wording)] = messages.items()
    assert words in message_error(key, wording)


def test_a_new_language_that_lacks_messages_gets_a_warning():
    warning = missing_messages("sk", {"agree": "Súhlasím"})
    assert warning.startswith(f"{len(ENGLISH) - 1} messages will be in English")


def test_check_warns_when_readers_would_get_their_consent_in_another_language(tmp_path):
    def warnings(language):
        write_starter(folder := tmp_path / language)
        (folder / "study.toml").write_text(f'name = "s"\nlanguage = "{language}"', "utf-8")
        return " ".join(map(str, load_study(folder).problems))

    assert "no messages in Kalaallisut, so its readers may get the consent" in warnings("kl")
    assert "no messages" not in warnings("zh-Hant")
