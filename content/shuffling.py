"""Which questions would lose their meaning if their options were shuffled."""

import unicodedata
from functools import lru_cache

import regex

from content.study import LETTERS, Question

FIXED_TAG = "fixed"

_OTHER_OPTIONS = regex.compile(
    "|".join(
        (
            # English
            r"\b(?:all|none|both|neither|any|either|each|some|one|two) (?:of )?(?:the )?"
            r"(?:above|below|foregoing|preceding|previous|others?)(?: \w+)?(?: (?:is|are) \w+)?$",
            r"\b(?:all|none|both|neither|any|either) of the (?:above|foregoing)\b",
            r"^(?:all|none|both|neither|any|either) (?:of )?(?:these|those|them)(?: (?:is|are) \w+)?$",
            r"\b(?:all|none|both|neither|no|other|above|previous|these|first|second|third|last)"
            r"(?: of)?(?: the| these)?(?: two| three)? (?:answers|options?|choices)\b",
            r"^(?:both|neither)(?: (?:is|are) (?:correct|true|right))?$|\bthe (?:former|latter)$",
            # Polish
            r"\b(?:wszystk|żad|ob[aiuy])\w* (?:\w+ ){0,2}(?:powyższ|poniższ|wymienion|poprzedni|odpowiedzi)",
            r"^(?:żad\w+|wszystk\w+) z (?:nich|tych)$",
            # Spanish
            r"\b(?:tod[ao]s|ningun[ao]|amb[ao]s|cualquiera) (?:\w+ ){0,3}(?:anteriores|opciones|respuestas)",
            r"\b(?:todo|nada de) lo anterior|^(?:ningun[ao] de|tod[ao]s) (?:est|es|ell)[ao]s$",
            r"^(?:amb|tod)[ao]s son correct|^ninguna es correcta|^amb[ao]s$",
            # German
            r"\b(?:alle|kein|beide|nichts)\w* (?:\w+ ){0,2}(?:oben|obig|genannt|vorherig|antwort|option)",
            r"^(?:alles|nichts|kein\w*|beides) (?:davon|von beiden)$|^beides$",
            # French, Italian, Portuguese, Russian
            r"\b(?:toutes?|tous|aucune?) .{0,25}(?:ci-dessus|réponses|précédent)",
            r"\b(?:tutt[ei]|nessun[ao]) .{0,20}precedenti|\bnenhuma? .{0,20}(?:anteriores|acima)",
            r"\b(?:вс[её]|ничего|ни один) .{0,15}(?:перечисленн|вариант)",
            # Japanese, Chinese
            r"上記|^(?:以上|上|これら)の(?:すべて|全て|いずれ|どれ|どちら)|^(?:いずれ|どれ|どちら)(?:でも|も|にも)"
            r"(?:ない|正し|当てはま|あてはま|該当)|^(?:すべて|全て|両方)(?:とも)?正し|^両方$|^以上(?:都|皆|均|全|所有)",
            # Arabic
            r"ما سبق|مما سبق|ما ذكر|مما ذكر|أعلاه|(?:الإجابات|الخيارات|الأجوبة) (?:السابقة|صحيحة)|^كلاهما$",
        )
    )
)
_JOINERS = (
    r"both|neither|either|only|and|n?or|not|but|all|of|is|are|correct|true|answers?|options?|choices?"
    r"|zarówno|jak|oraz|i|lub|albo|ani|tylko|odpowied\w+|są|poprawn\w+|prawidłow\w+"
    r"|tanto|como|y|o|ni|s[oó]lo|amb[ao]s|las?|son|es|correctas?|respuestas?|opci\w+"
    r"|sowohl|als|auch|und|oder|weder|noch|nur|sind|ist|richtig|antwort(?:en)?|et|ou"
)
_UNSPACED_JOINERS = "と|か|や|または|および|の|両方|のみ|だけ|も|が|正しい|和|或|أو|و|فقط|كلا|كل|من|معا|لا"
_JOINER = regex.compile(rf"(?<![\p{{Latin}}])(?:{_JOINERS})(?![\p{{Latin}}])|{_UNSPACED_JOINERS}")
_ARABIC_LETTERS = "أبجد"
_NAMED_OPTION = regex.compile(r"\b(?i:answers?|options?|choices?) \(?[A-H]\b")


def keeps_order(question: Question) -> bool:
    """Whether the options refer to each other or to their places, or the researcher fixed them."""
    count = len(question.options)
    return FIXED_TAG in question.tags or any(_refers(option, count) for option in question.options)


@lru_cache(maxsize=8192)
def _refers(option: str, count: int) -> bool:
    plain = " ".join(unicodedata.normalize("NFKC", option).lower().split()).strip(".!。 ")
    if _OTHER_OPTIONS.search(plain) or _NAMED_OPTION.search(option):
        return True
    named = regex.findall(r"\w+", _JOINER.sub(" ", plain))
    return bool(named) and set(named) <= set(LETTERS[:count].lower() + _ARABIC_LETTERS)
