"""A study's texts, questions and assignment in words, for the pre-registration and the methods paragraph."""

import json
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress

from analysis.formatting.names import listed
from content.importers.record import Cutting, ImportRecord, import_record
from content.model.settings import Claim
from content.model.study import Study
from content.questions.multiple_choice import MODEL_TAG
from content.text.languages import language_name
from content.text.phrases import counted

UNNAMED_WRITER = "an unnamed model"
_SPREAD = {"aligned": ", spread evenly over any genres,", "documents": ", spread evenly over the documents,"}
_MEASURED = {"reference": "the reference", "source": "the source", "systems": "the median translation"}
_CUT = {
    Cutting.OPENING_LINES: "the opening lines of a longer document, cut at the same line",
    Cutting.PASSAGES: "a passage of a longer document, split at the same paragraph",
}


def materials(study: Study) -> list[str]:
    """Sentences on the languages, the choice and cutting of texts, and how the questions were made."""
    pairs = [(study.texts_by_id[text].source_language, into) for text, into in study.texts_in_languages]
    record = import_record(study.record)
    return [*languages(pairs), *(_texts(study, record) if record else ()), *_questions(study), *_gaps(study)]


def assignment(study: Study) -> Iterator[str]:
    similar = study.settings.claim is Claim.SIMILAR_TEXTS
    then = " then to the text nearest to being read in every system," if similar else ""
    yield (
        "Among the texts new to the reader, each sitting goes to the translation with the fewest readers so "
        f"far, with ties going to the system that the reader has seen least,{then} and then to chance."
    )
    if study.settings.baseline and study.baseline_weight > 1:
        yield f"The baseline is given {study.baseline_weight:.1f} times the readers of each other system."


def languages(pairs: list[tuple[str, str]]) -> Iterator[str]:
    """Each pair is a source language and the language that was read. Either may be unknown."""
    directions = (
        " ".join(f"{way} {language_name(code)}" for way, code in (("from", source), ("into", read)) if code)
        for source, read in dict.fromkeys(pairs)
    )
    if known := listed(filter(None, directions), 12):
        yield f"The texts were translated {known}."


def _texts(study: Study, record: ImportRecord) -> Iterator[str]:
    sampling, taken = record.sampling, len(record.texts) or len(study.texts)
    pool = counted(record.candidates, "text")
    if record.importer == "belebele":
        pool += " of Belebele (Bandarkar et al., 2024)"
    else:
        if sampling:
            size = f"{sampling.min_words} to {sampling.max_words} words"
            pool += f" of {size} (counted in {_MEASURED[record.measured_on]})"
        pool += f" that {counted(record.documents, 'document')} gave"
    if sampling and taken < record.candidates:
        spread = _SPREAD.get(record.importer, "")
        yield f"We drew {taken:,} at random (seed {sampling.seed}){spread} from the {pool}."
    elif record.candidates:
        yield f"We took {'all ' * (record.candidates > 1)}the {pool}."
    if record.shortened and record.cutting in _CUT:
        yield f"In {counted(record.shortened, 'case')}, a text was {_CUT[record.cutting]} in every system."
    if taken != len(study.texts):
        yield f"After later changes, the study had {counted(len(study.texts), 'text')}."


def _questions(study: Study) -> Iterator[str]:
    questions = [question for question in study.questions if not question.is_check]
    drafts = [question for question in questions if MODEL_TAG in question.tags]
    contrasts = [question for question in drafts if question.misleads]
    if contrasts:
        yield (
            f"{_writers([one.writer for one in contrasts])} compared the translations of "
            f"{counted(len(study.searched) or len(study.texts), 'text')} without the systems' names, and "
            f"wrote {counted(len(contrasts), 'contrast question')}: each asks about a place where one "
            "translation would mislead its reader and another would not."
        )
    if study.agreed:
        yield f"On {counted(len(study.agreed), 'text')} the systems agreed, so no question was written."
    if others := [question.writer for question in drafts if not question.misleads]:
        yield (
            f"{_writers(others)} drafted {len(others):,} of the study's "
            f"{counted(len(questions), 'question')}."
        )
    if study.searches:
        written = sum(search.written for search in study.searches)
        failed = written - sum(search.kept for search in study.searches)
        yield (
            f"Of {counted(written, 'draft')}, automatic checks rejected {failed or 'none'}, and we deleted "
            f"{study.deleted_drafts or 'none'}."
        )
    if own := len(questions) - len(drafts):
        yield f"The study had {counted(own, 'multiple-choice question')} written outside Matura."


def _gaps(study: Study) -> Iterator[str]:
    if study.gaps:
        yield f"There were {counted(len(study.gaps), 'gap')} in all."
    # A record that was edited beyond reading must not stop a report.
    with suppress(ValueError, KeyError, TypeError):
        for run in map(json.loads, study.record.get("record/gaps.jsonl", "").splitlines()):
            yield (
                f"In {counted(len(run['texts']), 'text')}, Matura chose content words at random (seed "
                f"{run['seed']}): at most {run['density']:g}% of a sentence, and {run['per_text']} in a text."
            )


def _writers(names: list[str]) -> str:
    counts = Counter(name or UNNAMED_WRITER for name in names)
    if len(counts) > 1:
        return f"Language models ({listed(f'{name} for {count:,}' for name, count in counts.items())})"
    return f"A language model ({names[0]})" if names[0] else "A language model"
