"""Reads a study from a folder, a zip or a workbook, and checks it."""

from dataclasses import dataclass
from pathlib import Path

from content.checks import questions, settings, translations, wording
from content.model.study import Study
from content.problems import Level, Problem, ProblemList, Refusal, advice, one_a_line
from content.reading.assembly import ParsedStudy, assemble
from content.reading.settings import UNKNOWN_LANGUAGE
from content.text.phrases import counted

_ALWAYS = (
    settings.check_settings,
    wording.check_wording,
    questions.check_questions,
    translations.check_characters,
)
_WITH_TRANSLATIONS = (
    settings.check_systems,
    settings.check_goal,
    questions.check_questions_have_texts,
    questions.check_gaps,
    translations.check_coverage,
    translations.check_stray_ids,
    translations.check_translations,
    translations.check_artefacts,
    wording.check_readers_languages,
    settings.check_time,
)


@dataclass(frozen=True)
class Checked:
    """`study` is None if any problem is an error. Errors come first."""

    study: Study | None
    problems: tuple[Problem, ...]

    @property
    def errors(self) -> tuple[Problem, ...]:
        return tuple(problem for problem in self.problems if problem.level is Level.ERROR)

    def required(self, path: Path) -> Study:
        """The study, or a refusal that lists the errors in `path`."""
        if self.study is None:
            errors = counted(len(self.errors), "error")
            raise Refusal(f"{path.name or path} has {errors}:\n{one_a_line(self.errors)}")
        return self.study


def load_study(path: Path, *, unfinished: bool = False) -> Checked:
    """Bad input never raises, and nothing is written. If `unfinished`, questions may be missing."""
    problems = ProblemList()
    study = None
    try:
        with problems.catching():
            parsed = assemble(path, problems)
            _run_checks(parsed, unfinished=unfinished)
            study = _without_unread_texts(parsed.study)
    except OSError as error:
        problems.error(
            str(error.filename or path), f"cannot be read ({error.strerror}); check its permissions"
        )
    return Checked(None if problems.errors else study, problems.to_report())


def _run_checks(parsed: ParsedStudy, *, unfinished: bool) -> None:
    """When a table is unreadable, the checks that need it are skipped: they would only repeat its error."""
    for check in _ALWAYS:
        check(parsed)
    if not _has_translations(parsed):
        return
    for check in _WITH_TRANSLATIONS:
        check(parsed)
    if not unfinished and parsed.reader.inputs.broken.isdisjoint(("questions", "gaps")):
        questions.check_searches(parsed)
        if parsed.study.settings.language != UNKNOWN_LANGUAGE:
            questions.check_texts_have_tasks(parsed)


def _has_translations(parsed: ParsedStudy) -> bool:
    if "translations" in parsed.reader.inputs.broken:
        return False
    if not parsed.study.translations:
        remedy = "add a translations table, or files named translations/<system>/<text>.txt"
        remedy += advice(", or run `matura import aligned`")
        parsed.problems.error(parsed.reader.inputs.name, f"has no translations; {remedy}")
    return bool(parsed.study.translations)


def _without_unread_texts(study: Study) -> Study:
    """Some texts are too short for any gap. That must not stop a study of hundreds."""
    if not study.gaps:
        return study
    read = {pair for pair in study.texts_in_languages if study.settings.ratings or study.gaps_on(*pair)}
    texts = {text for text, _ in read}
    return study.replaced(
        texts=tuple(text for text in study.texts if text.id in texts),
        translations=tuple(row for row in study.translations if (row.text, row.language) in read),
        metrics=tuple(row for row in study.metrics if not row.text or row.text in texts),
    )


def require_study(path: Path) -> Study:
    return load_study(path).required(path)


def read_unfinished(path: Path) -> ParsedStudy:
    """Quicker than `load_study`, and texts may lack questions. An error in a table or setting is refused."""
    problems = ProblemList()
    parsed = assemble(path, problems)
    if not problems.errors and _has_translations(parsed):
        settings.check_systems(parsed)
        questions.check_questions_have_texts(parsed)
    if problems.errors:
        raise Refusal(f"Correct the study first:\n{one_a_line(problems.errors)}")
    return parsed
