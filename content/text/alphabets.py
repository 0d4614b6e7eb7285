"""The marks that people list options by: A, B, C; 1, 2, 3; а, б, в; ア, イ, ウ."""

import unicodedata
from collections.abc import Mapping

Alphabet = tuple[str, ...]

LATIN: Alphabet = tuple("abcdefgh")
ALPHABETS: tuple[Alphabet, ...] = (
    LATIN,
    tuple("12345678"),
    tuple("01234567"),
    ("i", "ii", "iii", "iv", "v", "vi", "vii", "viii"),
    ("α", "β", "γ", "δ", "ε", "στ", "ζ", "η"),
    ("الف", "ب", "ج", "د", "ه"),
    *map(tuple, ("абвгдежз", "абвгґдеє", "абвгдђеж", "αβγδεζηθ", "աբգդեզէը", "აბგდევზთ")),
    *map(tuple, ("ابجدهوزح", "ابتثجحخد", "אבגדהוזח", "कखगघङचछज", "अबसद", "কখগঘঙচছজ", "அஆஇஈஉஊஎஏ")),
    *map(tuple, ("กขคงจฉชซ", "アイウエオカキク", "イロハニホヘトチ", "あいうえおかきく", "甲乙丙丁戊己庚辛")),
    *map(tuple, ("가나다라마바사아", "ᄀᄂᄃᄅᄆᄇᄉᄋ")),
)
# Cyrillic and Greek capitals that look like Latin ones, here in lower case.
_LOOKALIKES = str.maketrans("авсенαβεη", "abcehabeh")
_SHAPES = frozenset(mark.translate(_LOOKALIKES) for alphabet in ALPHABETS for mark in alphabet)


def mark_of(typed: str) -> str:
    """One spelling for a mark, whatever its case, width, ring or kind of numeral."""
    if len(typed) == 1 and unicodedata.name(typed, "").startswith(("ROMAN", "SMALL ROMAN")):
        return unicodedata.normalize("NFKC", typed).lower()
    mark = unicodedata.normalize("NFKC", typed).casefold().strip("().ـ").replace("أ", "ا")
    number = unicodedata.numeric(mark, None) if len(mark) == 1 else None
    return mark if number is None else f"{number:g}"


def is_mark(mark: str) -> bool:
    return mark.translate(_LOOKALIKES) in _SHAPES


def look_alike(mark: str, other: str) -> bool:
    return mark.translate(_LOOKALIKES) == other.translate(_LOOKALIKES)


def run_in_sequence(marks: Mapping[int, str]) -> bool:
    """Whether, in one alphabet, each mark is the one for its position. Positions count from 0."""
    return any(
        all(
            position < len(alphabet) and look_alike(mark, alphabet[position])
            for position, mark in marks.items()
        )
        for alphabet in ALPHABETS
    )
