"""The way in for answers: tells an export, a table of answers, one of ratings and a survey's apart."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import pandas as pd

from analysis.data import long_table
from analysis.data.dataset import Dataset
from analysis.data.export import export_at
from analysis.data.long_table import SCALES, WHO, RatingRange, Table, ratings_in, raw_tables_of
from analysis.data.responses import dataset_from_responses, require_texts
from analysis.data.survey import read_survey
from content.model.study import Study
from content.problems import Refusal, Unreadable
from content.tables.reader import MAX_ROWS, RawTable, TableSpec, find_header, find_table

_RATED = ("scale", "rating", *SCALES)
_ANY_LAYOUT = TableSpec(WHO, ("question", "correct", "key", *_RATED))


def read_answers(
    answers: Table, study: Study | None = None, ratings: Table | None = None, ends: str = ""
) -> Dataset:
    """`answers` is a table; or an export's folder, its zip, or the answers.csv in its folder.

    `ratings` is a table of ratings to go with a table of answers. `ends` is their range, such as 1-7.
    """
    found = export_at(Path(answers), study) if isinstance(answers, Path | str) else answers
    if not isinstance(found, Dataset):
        return _from_tables(found, study, ratings, long_table.rating_range(ends))
    if ratings is not None or ends:
        raise Refusal("An export has its own ratings. Leave out --ratings and --rating-range.")
    if study and len(found.sittings):
        require_texts(found.sittings, study, "sittings.csv")
    return found


def _from_tables(table: Table, study: Study | None, rated: Table | None, ends: RatingRange) -> Dataset:
    name = table.name if isinstance(table, Path) else "DataFrame"
    raws = raw_tables_of(table)
    columns = max((set(find_header(raw, _ANY_LAYOUT).positions) for raw in raws), key=len, default=set())
    survey = None
    if study and columns.isdisjoint(("question", "correct", "scale")):
        # A plain table of ratings is no survey, since it may also have waves and languages.
        survey = read_survey(raws, study, ends, needs_questions=columns >= set(WHO))
    rows, notes = survey or _answers_or_ratings(raws, columns, study, ends)
    notes = _encoding_notes(raws) + notes
    # The file's text may be large.
    del raws
    if study and "question" not in rows:
        # The verdict of a study that asks questions would wait for their answers.
        study = study.replaced(questions=(), gaps=())
    has_scored = "scored" in rows
    if rated is not None:
        if "scale" in rows:
            raise Refusal(f"{name} holds ratings already. Put all of them in one file.")
        found = find_table(raw_tables_of(rated), long_table.RATINGS, MAX_ROWS)
        rows = long_table.with_ratings(rows, ratings_in(found, ends))
        notes += _encoding_notes([found.raw])
    if "scale" in rows and ends != RatingRange():
        notes.append(
            f"The ratings were given from {ends.worst} (worst) to {ends.best} (best). "
            "The report shows them rescaled, in equal steps, to run from 1 to 4."
        )
    dataset = dataset_from_responses(rows, name, study, has_scored=has_scored, is_survey=bool(survey))
    return replace(dataset, notes=(*notes, *dataset.notes), rating_range=ends if "scale" in rows else None)


def _answers_or_ratings(
    raws: Sequence[RawTable], columns: set[str], study: Study | None, ends: RatingRange
) -> tuple[pd.DataFrame, list[str]]:
    has_answers = not columns.isdisjoint(("question", "correct"))
    if not has_answers and not columns.isdisjoint(_RATED):
        table = find_table(raws, long_table.RATINGS, MAX_ROWS)
        note = f"{table.name}: only its ratings are read. To grade answers in it too, give --study."
        return ratings_in(table, ends), [note] if table.unread and not study else []
    # `correct` decides where a table has it, since someone may have graded by other rules.
    spec = long_table.UNGRADED if "key" in columns and "correct" not in columns else long_table.GRADED
    try:
        table = find_table(raws, spec, MAX_ROWS)
    except Unreadable as unreadable:
        if has_answers:
            raise
        remedy = (
            "head each question's column with its wording in the study, or as text.id, such as ferry.q1"
            if study
            else "give --study, so that its keys can grade the answers"
        )
        raise Refusal(f"{unreadable}\nIf the table has a row for each reader, {remedy}.") from None
    return long_table.answers_in(table, ends), []


def _encoding_notes(raws: Sequence[RawTable]) -> list[str]:
    return [f"{raw.name} {raw.guess}." for raw in raws[:1] if raw.guess]
