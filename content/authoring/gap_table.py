"""Adds gaps to a study, for each text that has a reference and no gaps yet."""

import json
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

from content.authoring.adding import add_rows, write_record
from content.authoring.gaps import choose_gaps
from content.loading import read_unfinished
from content.model.study import Study
from content.problems import Refusal, advice
from content.reading import specs
from content.text.function_words import other_language
from content.text.languages import language_name
from content.text.phrases import counted, first_few, quoted

# A line for each run.
_RECORD = "record/gaps.jsonl"


class AddedGaps(NamedTuple):
    """`example` is the first new sentence, as the table holds it. It is empty if nothing was added."""

    example: str
    lines: list[str]


def add_gaps(path: Path, density: float = 20, per_text: int = 10, seed: int = 1) -> AddedGaps:
    """Gaps that are there already are never changed."""
    study = read_unfinished(path).study
    lacking = [pair for pair in study.texts_in_languages if not study.gaps_on(*pair)]
    _refuse_unfit(study, lacking)
    rows = list[dict[str, str]]()
    done = []
    left_out = defaultdict(list)
    for text, language in lacking:
        name = f"{text} in {language}" if len(study.languages) > 1 else text
        # An empty cell follows the study's language.
        own_language = "" if language == study.settings.language else language
        try:
            sentences = _sentences(study, text, language, density, per_text, seed)
            rows += ({"text": text, "sentence": one, "language": own_language} for one in sentences)
            done.append(name)
        except Refusal as reason:
            left_out[str(reason)].append(name)
    notes = [f"No gaps for {first_few(texts)}: {reason}" for reason, texts in left_out.items()]
    if had_gaps := len(study.texts_in_languages) - len(lacking):
        remedy = "To choose again, delete their rows from the gaps table."
        notes.insert(0, f"Kept the gaps of {counted(had_gaps, 'text')} as they are. {remedy}")
    elif not rows:
        raise Refusal("\n".join(["No gaps were made.", *notes]))
    if not rows:
        return AddedGaps("", notes)
    file = add_rows(path, specs.GAPS, rows)
    run = json.dumps({"density": density, "per_text": per_text, "seed": seed, "texts": done})
    write_record(path, {_RECORD: f"{study.record.get(_RECORD, '')}{run}\n"})
    example, count = rows[0]["sentence"], sum(row["sentence"].count("[[") for row in rows)
    added = f"Added {counted(count, 'gap')} in {counted(len(done), 'text')} to {file}."
    return AddedGaps(example, [added, f"For example: {example}", *notes])


def _refuse_unfit(study: Study, lacking: list[tuple[str, str]]) -> None:
    reference = study.settings.reference
    if not reference:
        raise Refusal(
            "Gaps are cut from a reference translation, and this study names none. If one of its systems "
            f"({first_few(study.systems)}) is a human translation, set reference to it in the settings. "
            f"If not, add one{advice(' with `matura import aligned --reference`')}."
        )
    if any(not question.is_check for question in study.questions):
        raise Refusal(
            "This study has questions, and a study has questions or gaps. To use gaps, copy the study and "
            "delete the copy's questions. Attention checks may stay."
        )
    if reference in study.settings.order:
        raise Refusal(f"With gaps, nobody reads the reference. Take {quoted(reference)} out of order first.")
    # In another language, any word could become a gap.
    for language in study.languages:
        texts = "\n".join(study.reference_of(*pair) for pair in lacking if pair[1] == language)
        if other := other_language(texts, language):
            raise Refusal(
                f"The study says that its texts are in {language_name(language)}, but the reference seems to "
                f"be in {language_name(other)}. Correct the study's language, or give another reference."
            )


def _sentences(study: Study, text: str, language: str, density: float, per_text: int, seed: int) -> list[str]:
    reference = study.reference_of(text, language)
    if not reference:
        raise Refusal("There is no reference.")
    if all(row.system == study.settings.reference for row in study.translations_of(text, language)):
        raise Refusal("There is only the reference, which nobody reads. Add a system's translation.")
    if sentences := choose_gaps(reference, language, density, per_text, seed, study.texts_by_id[text].source):
        return sentences
    raise Refusal(
        f"No word makes a fair gap. If the reference is in {language_name(language)}, "
        f"{advice('raise --density or ')}write the gaps yourself."
    )
