"""Which words make a fair gap: whole content words that are neither names nor numbers."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from itertools import accumulate, pairwise

import regex
from babel import Locale, localedata
from icu4py.breakers import WordBreaker

from content.questions.grading import normal_form
from content.text.function_words import function_words, script_of_words

_WORD = regex.compile(r"[\p{L}\p{N}]")
# In characters. Other scripts need 4.
_SHORTEST = {"Han": 2, "Hangul": 2, "Thai": 5}
_LONGEST = 16

# Anything else that touches a word makes it part of a compound, an address or markup.
_FREE_BEFORE = regex.compile(r"(?:^|\s)[(\"“„«‘¿¡]*$")
_FREE_AFTER = regex.compile(r"[)\"”“»’.,;:!?…،؛؟।]*(?:\s|$)")

_GERMAN_ARTICLE = regex.compile(
    r"d(?:er|ie|as|e[mns])|(?:k?ein|sein|ihr|dies|jed)(?:e[mnrs]?)?|[ia]m|zu[mr]|vom"
)
_GERMAN_NOUN = regex.compile(r"(?:ung|heit|keit|schaft|tion|tät)(?:en)?$")
# These join the parts of a foreign name, as in "Tierra del Sol".
_NAME_PARTICLE = regex.compile(r"del?|della|di|la|le|van|of|the|and|for|[ae]l|y")
_ARABIC_NOUN = regex.compile(r"ال\p{L}{3,}")
# Vowels and endings that are found mostly in foreign names.
_HINDI_FOREIGN = regex.compile("[ॉऑ]|ैं|िय[ना]$|(?:ो|्स|इस|ेट|[ं्]ड|(?<!ष)्ट|िंग|[^्]्[वल][^्]*स)$")
_HAN_NUMERALS = "〇一二三四五六七八九十百千万萬亿億两兩"
# A Japanese word in kanji is whole if a particle, a form of する or punctuation follows it.
_JAPANESE_AFTER = regex.compile(r"[はがをにのでともへやなだ\p{P}]|から|まで|する|し[たてま]|され")
_CHINESE_FUNCTION = (
    "的了是在和与與及或被把将將对對从從为為于於以而也都就并並这這那其"
    "他她它我你们們个個不很更最有着著过過到等向由所之"
)
# Foreign names are spelt by sound, mostly with these characters.
_CHINESE_SOUNDS = "斯尔爾克拉尼姆洛阿伊卡罗羅兰蘭顿頓迪诺諾莱萊萨薩哥巴纽紐伦倫弗曼蒂亚亞玛瑪奥奧"


@dataclass(frozen=True, eq=False)
class Word:
    """`before` and `after` are the rest of its sentence. The other fields are the words around it."""

    text: str
    before: str
    after: str
    last_but_one: str
    previous: str
    following: str

    @property
    def touching(self) -> list[str]:
        """The neighbours with no space or punctuation between them and the word."""
        sides = ((self.previous, self.before.endswith), (self.following, self.after.startswith))
        return [other for other, touches in sides if other and touches(other)]

    @property
    def stands_free(self) -> bool:
        return bool(_FREE_BEFORE.search(self.before[-10:]) and _FREE_AFTER.match(self.after))


def split_words(sentence: str, language: str) -> list[Word]:
    ends = accumulate(map(len, WordBreaker(sentence, language)), initial=0)
    spans = [span for span in pairwise(ends) if _WORD.search(sentence, *span)]
    texts = ["", "", *(sentence[start:end] for start, end in spans), ""]
    return [
        Word(texts[n], sentence[:start], sentence[end:], texts[n - 2], texts[n - 1], texts[n + 1])
        for n, (start, end) in enumerate(spans, 2)
    ]


def makes_a_gap(word: Word, code: str) -> bool:
    script = script_of_words(code)
    if not _SHORTEST.get(script, 4) <= len(word.text) <= _LONGEST or not _is_content(word.text, code):
        return False
    # A word after a number is mostly its unit.
    if not _spelling(script).fullmatch(word.text) or word.previous[-1:].isdigit():
        return False
    return _RULES.get(code.partition("-")[0], _fits_between_spaces)(word)


def _is_content(word: str, code: str) -> bool:
    return normal_form(word) not in _unfit(code)


@cache
def _unfit(code: str) -> frozenset[str]:
    """Function words, countries and large cities. Many scripts have no capitals to show a name by."""
    words = list(function_words(code))
    if localedata.exists(language := code.partition("-")[0]):
        locale = Locale(language)
        words += locale.territories.values()
        words += (zone.get("city", "") for zone in locale.time_zones.values())
    return frozenset(map(normal_form, words))


@cache
def _spelling(script: str) -> regex.Pattern[str]:
    return regex.compile(rf"(?:(?=\p{{L}})\p{{Script={script}}}\p{{M}}*)+")


def _fits_between_spaces(word: Word) -> bool:
    """A capital may mark a name, even at the start of a sentence."""
    return word.stands_free and word.text == word.text.lower()


def _fits_english(word: Word) -> bool:
    """Adverbs have too many synonyms, and a text can lose them and keep its meaning."""
    return _fits_between_spaces(word) and not word.text.endswith("ly")


def _fits_german(word: Word) -> bool:
    """Every noun has a capital. Unlike a name, it mostly has an article, and no other capital beside it."""
    if word.text.islower():
        return word.stands_free
    previous, following = word.previous.lower(), word.following
    goes_on = following[:1].isupper() or following[:1].isdigit()
    if goes_on or _NAME_PARTICLE.fullmatch(previous) or _NAME_PARTICLE.fullmatch(following):
        return False
    has_adjective = word.previous.islower() and previous.endswith(("e", "en", "er", "es"))
    article = word.last_but_one.lower() if has_adjective and _is_content(previous, "de") else previous
    is_noun = _GERMAN_NOUN.search(word.text) or _GERMAN_ARTICLE.fullmatch(article)
    return word.stands_free and word.text.istitle() and bool(is_noun)


def _fits_arabic(word: Word) -> bool:
    """Conjunctions, prepositions and pronouns are joined to a word, but not to one that starts with "the"."""
    return word.stands_free and bool(_ARABIC_NOUN.fullmatch(normal_form(word.text)))


def _fits_hindi(word: Word) -> bool:
    """The word before ने is the one who acts, and often a name."""
    return word.stands_free and word.following != "ने" and not _HINDI_FOREIGN.search(word.text)


def _fits_japanese(word: Word) -> bool:
    """ICU cuts inflected words apart, and katakana is often a name. That leaves whole words in kanji."""
    in_compound = regex.match(r"[\p{Han}\p{Katakana}\p{Latin}ーおご]", word.before[-1:])
    is_number = set(word.text).intersection(_HAN_NUMERALS)
    return bool(_JAPANESE_AFTER.match(word.after)) and not in_compound and not is_number


def _fits_chinese(word: Word) -> bool:
    """A lone character beside a word is mostly a part of it that ICU has cut off."""
    if any(len(other) == 1 and other not in _CHINESE_FUNCTION for other in word.touching):
        return False
    if word.before.endswith(("·", "•")) or word.after.startswith(("·", "•")):
        return False
    return set(word.text).isdisjoint(_HAN_NUMERALS + _CHINESE_FUNCTION + _CHINESE_SOUNDS)


def _fits_thai(word: Word) -> bool:
    """ICU cuts compounds and names apart, so a word is surely whole only between function words."""
    return bool(word.touching) and not any(_is_content(other, "th") for other in word.touching)


_RULES: dict[str, Callable[[Word], bool]] = {
    "ar": _fits_arabic,
    "de": _fits_german,
    "en": _fits_english,
    "hi": _fits_hindi,
    "ja": _fits_japanese,
    "th": _fits_thai,
    "zh": _fits_chinese,
}
