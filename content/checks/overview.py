"""What a participant will face, and how many participants fill its plan."""

import math
from collections import Counter
from collections.abc import Sequence

from content.model.settings import Claim, Goal
from content.model.study import Study
from content.model.timing import limit_seconds, usual_minutes, words
from content.text.chunking import chunks
from content.text.languages import language_name
from content.text.phrases import counted, first_few


def overview(study: Study) -> list[str]:
    """Lines of plain text, for a terminal or a chat. They name systems, so they are for researchers."""
    settings = study.settings
    pairs = study.texts_in_languages
    each = study.texts_each
    languages = first_few([language_name(code) for code in study.languages], most=6)
    lengths = [round(words(translation)) for translation in study.cells.values()]
    pieces = [len(chunks(translation)) for translation in study.cells.values()]
    limits = [limit_seconds(study, *pair, with_questions=True) / 60 for pair in pairs]
    # Which questions these are is partly a guess from their words, so the researcher should see it.
    fixed = list(dict.fromkeys(f"{row.text} {row.id}" for row in study.questions if row.keeps_order))
    order = f"The options keep their order in {counted(len(fixed), 'question')}: {first_few(fixed, most=20)}."
    return [
        f"{study.name}: {counted(len(study.served_texts), 'text')} in {languages}, "
        f"{counted(len(study.systems), 'system')} ({first_few(study.systems, most=8)}), "
        f"{counted(len(study.cells), 'cell')}.",
        f"A participant reads {counted(each, 'text')} of {_span(lengths, 'word')}, "
        f"in {_span(pieces, 'chunk')}"
        f"{' each' if each > 1 else ''}.",
        f"The task is {_tasks(study)}.",
        *([order] if fixed else []),
        *(["Nobody reads the reference, which holds the keys."] if study.unserved else []),
        f"The limit is {_span(limits, 'minute')} a text"
        + (f", or {settings.rating_minutes:g} for a rating" if settings.one_measure_each else "")
        + f". With joining, the consent card says about {counted(usual_minutes(study), 'minute')} in all.",
        _size(study),
    ]


def readers_to_fill(study: Study) -> int:
    """The fewest people who can fill the plan, if all finish; or without a plan, read every cell once."""
    settings, wanted = study.settings, Counter[str]()
    for cell in study.control_cells if study.planned_sittings else ():
        wanted[cell.text] += settings.no_text_readers
    if settings.participants:
        return settings.participants + math.ceil(wanted.total() / study.texts_each)
    for cell in study.cells:
        wanted[cell.text] += study.readers_wanted(cell.system) or 1
    # Nobody reads a text twice, so the fullest text sets a floor.
    return max(math.ceil(wanted.total() / study.texts_each), *wanted.values())


def _tasks(study: Study) -> str:
    counts = [len(study.questions_on(*pair)) for pair in study.texts_in_languages]
    questions = _span(counts, "question") if any(counts) else ""
    if study.gaps:
        questions = _span([len(study.gaps_on(*pair)) for pair in study.texts_in_languages], "gap")
        questions += " with attention checks" if study.questions else ""
    if study.settings.one_measure_each:
        ratings = f"one rating ({' or '.join(study.settings.ratings)})"
        return " or ".join(filter(None, (questions, ratings)))
    ratings = " and ".join(study.settings.ratings)
    return ", then ".join(filter(None, (questions, f"rating {ratings}" if ratings else "")))


def _size(study: Study) -> str:
    settings = study.settings
    cells = len(study.cells)
    readers = counted(readers_to_fill(study), "reader")
    if not (sittings := study.planned_sittings):
        return f"No size is planned. One reading of every cell takes {readers}."
    average = " on average" if settings.goal is not Goal.RANKING else ""
    gives = f"{round(sittings / cells, 1):g} a cell{average}"
    if settings.claim is Claim.SIMILAR_TEXTS and sittings < cells:
        texts = counted(sittings * len(study.served_texts) // cells, "text")
        gives = f"about {texts} that are read once in every system"
    if settings.no_text_readers:
        gives += f", and {settings.no_text_readers:,} a text for the questions alone"
    return f"The plan takes {readers} who finish, which gives {gives}."


def _span(numbers: Sequence[float], noun: str) -> str:
    low, high = min(numbers), max(numbers)
    return counted(high, noun) if low == high else f"{round(low, 2):,g} to {round(high, 2):,g} {noun}s"
