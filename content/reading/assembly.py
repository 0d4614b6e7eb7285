"""Puts rows together into a study, in an order that does not depend on the form they came in."""

from dataclasses import dataclass
from pathlib import Path

from content import limits
from content.frozen import Frozen
from content.model.study import Study, Text
from content.problems import ProblemList, Unreadable
from content.reading.inputs import find_inputs
from content.reading.metrics import read_metrics
from content.reading.rows import RowReader
from content.reading.settings import RawSettings, read_raw_settings, valid_settings
from content.reading.wording import read_wording
from content.text.phrases import natural


@dataclass(frozen=True)
class ParsedStudy:
    """A study that is not checked yet, which reports a problem where the `part` was typed.

    A part is a row, or the name of a setting.
    """

    study: Study
    reader: RowReader
    raw_settings: RawSettings
    problems: ProblemList

    def error(self, part: Frozen | str, message: str) -> None:
        self.problems.error(self._where(part), message)

    def warn(self, part: Frozen | str, message: str) -> None:
        self.problems.warn(self._where(part), message)

    def warn_each(self, part: Frozen | str, message: str, case: str) -> None:
        self.problems.warn_each(self._where(part), message, case)

    def _where(self, part: Frozen | str) -> str:
        return self.raw_settings.where(part) if isinstance(part, str) else self.reader.locations[part]


def assemble(path: Path, problems: ProblemList) -> ParsedStudy:
    inputs = find_inputs(path, problems)
    raw = read_raw_settings(inputs, problems)
    settings = valid_settings(raw, problems)
    raw = raw or RawSettings(inputs.name)
    reader = RowReader(inputs, settings, problems)
    texts, translations = {text.id: text for text in reader.texts()}, list(reader.translations())
    # Gaps come first, so that an attention check with a gap's id is the one to rename.
    gaps, questions = list(reader.gaps()), list(reader.questions())
    translated = {row.text for row in translations}
    _refuse_many(raw.location, "texts", len(translated), limits.TEXTS)
    _refuse_many(raw.location, "systems", len({row.system for row in translations}), limits.SYSTEMS)
    for text in texts.values():
        if text.id not in translated:
            message = "a text has no translation, and is left out; add one or correct its id"
            problems.warn_each(reader.locations[text], message, text.id)

    # Translation files have no order, so the texts take theirs from the other tables.
    named = [*(row.text for row in questions), *texts, *sorted(translated, key=natural)]
    named += (row.text for row in gaps)
    rank = {text: position for position, text in enumerate(dict.fromkeys(named))}
    system_names = {
        "order": tuple(dict.fromkeys(map(reader.spell_system, settings.order))),
        "reference": reader.spell_system(settings.reference),
        "baseline": reader.spell_system(settings.baseline),
    }
    study = Study(
        settings=settings.model_copy(update=system_names),
        texts=tuple(
            texts.get(text) or Text(id=text, source_language=settings.source_language)
            for text in rank
            if text in translated
        ),
        translations=tuple(
            sorted(translations, key=lambda row: (rank[row.text], row.language, natural(row.system)))
        ),
        questions=tuple(sorted(questions, key=lambda row: (rank[row.text], row.language))),
        wording=read_wording(inputs, raw, problems),
        gaps=tuple(sorted(gaps, key=lambda row: (rank[row.text], row.language))),
        metrics=read_metrics(reader, translations),
        searches=tuple(reader.searches()),
        record=inputs.record(),
    )
    return ParsedStudy(study, reader, raw, problems)


def _refuse_many(where: str, things: str, count: int, limit: int) -> None:
    if count > limit:
        raise Unreadable(where, f"the study has {count:,} {things}, and the limit is {limit:,}; split it")
