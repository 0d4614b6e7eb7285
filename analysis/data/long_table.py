"""A table with a row for each answer or rating, checked and converted. The index is the row's number."""

import math
import re
import unicodedata
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from analysis.data import codebook
from analysis.data.grading import NO_OPTION
from content import limits
from content.model.settings import Scale
from content.model.study import NO_TEXT
from content.problems import Refusal, Unreadable, refuse_all
from content.questions.kinds import GAP_FILLING
from content.tables.files import InputFile
from content.tables.reader import MAX_BYTES, InputTable, RawTable, TableSpec, raw_tables_in
from content.text.names import normalise, normalise_loosely
from content.text.phrases import quoted
from content.writing.formulas import unescape_formula

Table = Path | str | pd.DataFrame
SCALES = tuple(scale.value for scale in Scale)
WHO = ("participant", "text", "system")
# What MTurk writes for an empty field.
MTURK_BLANK = "{}"

_WAVES = ("study", "stage")
_OF_THE_READING = (*_WAVES, "language", "source_language", "document", "kind", "scored", "simulated")
_OPTIONAL = (*codebook.ANSWERS, *codebook.GAPS, *SCALES, *_OF_THE_READING, "sentence")
GRADED = TableSpec((*WHO, "question", "correct"), _OPTIONAL, name="answers")
UNGRADED = TableSpec((*WHO, "question", "key", "answer"), _OPTIONAL, name="answers")
RATINGS = TableSpec(WHO, ("scale", "rating", "question", *SCALES, *_OF_THE_READING), name="ratings")

_FLAGS = (
    *("correct", "scored", "attention_check", "excluded", "first_correct"),
    *("simulated", "stopped", "pilot", "unreviewed"),
)
_TIMES = ("seconds", "reading_seconds", "limit_seconds", "refunded_seconds", "waited_seconds")
_DECIMALS = (*_TIMES, "score", "used_translator")
_TYPES = dict.fromkeys(_DECIMALS, "float64") | dict.fromkeys((*_FLAGS, "rating", "sittings"), "int64")
# What stands in a column that the table lacks. Any other such column is empty text.
_DEFAULTS = {**dict.fromkeys(_TYPES, math.nan), **dict.fromkeys(_FLAGS, 0), "scored": 1, "option": NO_OPTION}
_WORDS = {"1": 1, "true": 1, "yes": 1, "0": 0, "false": 0, "no": 0}
_NO_NUMBER = ("", "na", "n/a", "nan", "null", "none", "-")
_NO_RATING = ("", "na", "n/a", "nan", "null", "-", "-99", MTURK_BLANK)
# Survey tools often write a label after the number.
_RATING = re.compile(r"(-?\d{1,3}(?:[.,]\d+)?)(?:(?: ?[-–=:(]|\.? ) ?[^\W\d].*)?")


class RatingRange(NamedTuple):
    """The worst and the best rating that readers could give."""

    worst: int = 1
    best: int = 4

    def on_four_points(self, cell: str) -> float:
        """NaN for no rating. Raises ValueError, with the remedy, for anything else out of the range."""
        if normalise(cell) in _NO_RATING:
            return math.nan
        if not (number := _RATING.fullmatch(normalise(cell))):
            raise ValueError(f"use a number from {self.worst} (worst) to {self.best} (best)")
        share = (float(number[1].replace(",", ".")) - self.worst) / (self.best - self.worst)
        if not 0 <= share <= 1:
            raise ValueError(
                f"use {self.worst} to {self.best}, or give your scale's ends, as in --rating-range 1-7"
            )
        return 1 + 3 * share


def rating_range(typed: str) -> RatingRange:
    ends = re.fullmatch(r"(-?\d{1,3}) ?(?:[-–:]|to) ?(-?\d{1,3})", normalise(typed or "1-4"))
    if not ends or int(ends[1]) == int(ends[2]):
        raise Refusal(f"--rating-range is {quoted(typed)}. Give the worst rating, then the best, as in 1-7.")
    return RatingRange(int(ends[1]), int(ends[2]))


def raw_tables_of(table: Table) -> list[RawTable]:
    """A DataFrame gets the checks and conversions that a file gets, but is text already."""
    if not isinstance(table, pd.DataFrame):
        return raw_tables_in(InputFile.at(Path(table)), MAX_BYTES)
    index_holds_columns = all(name and name not in table for name in table.index.names)
    frame = table.reset_index() if index_holds_columns else table
    header = [list(map(str, frame.columns.get_level_values(n))) for n in range(frame.columns.nlevels)]
    columns = [cells.astype("str").fillna("").tolist() for _, cells in frame.items()]

    def rows() -> Iterator[list[str]]:
        yield from header
        yield from map(list, zip(*columns, strict=True))

    return [RawTable("DataFrame", rows)]


def answers_in(table: InputTable, ends: RatingRange) -> pd.DataFrame:
    """With any ratings that stand beside them."""
    if not table.rows:
        raise Refusal(f"{table.name}: has a header but no answers")
    for name, most in (("system", limits.SYSTEMS), ("text", limits.TEXTS)):
        if (count := len(set(table.columns[name]))) > most:
            raise Refusal(
                f'{table.name}: the column "{name}" has {count:,} different values, and the limit is '
                f"{most:,}; see that it holds the {name}'s name"
            )
    # An empty cell would make a stage of its own.
    needed = [name for name in _WAVES if any(table.columns.get(name, ()))]
    own = dict.fromkeys(needed if "correct" in table.columns else [*needed, "key"], _id)
    answers = converted(table, own).drop(columns=list(SCALES), errors="ignore")
    has_ratings = any(any(table.columns.get(scale, ())) for scale in SCALES)
    return with_ratings(answers, ratings_in(table, ends)) if has_ratings else answers


def ratings_in(table: InputTable, ends: RatingRange) -> pd.DataFrame:
    """The table has the columns scale and rating, or a column for each scale."""
    has_scale_column = {"scale", "rating"} <= table.columns.keys()
    columns = ["rating"] if has_scale_column else [scale for scale in SCALES if scale in table.columns]
    if not columns:
        raise Unreadable(
            table.where(table.header_row),
            'ratings need a column "comprehensibility" or "fluency", or the columns "scale" and "rating"',
        )
    wanted = (*WHO, *_OF_THE_READING, *columns, *(["scale"] if has_scale_column else []))
    own = replace(table, columns={name: table.columns[name] for name in wanted if name in table.columns})
    ratings = converted(own, dict.fromkeys(columns, ends.on_four_points))
    ratings["reading"] = _readings(ratings, (*WHO, *_WAVES, "language"))
    if "question" in table.columns and "scored" in ratings:
        # One question that is left out does not take its reading's rating with it.
        ratings["scored"] = ratings.groupby("reading")["scored"].transform("max")
    if not has_scale_column:
        others = [name for name in ratings if name not in columns]
        ratings = ratings.melt(others, var_name="scale", value_name="rating", ignore_index=False)
    ratings = ratings.dropna(subset="rating").sort_index(kind="stable")
    unscaled = ratings.index[ratings["scale"] == ""]
    refuse(table.name, [(row, f"scale is empty; use {' or '.join(SCALES)}") for row in unscaled])
    if ratings.empty:
        raise Refusal(f"{table.name}: has a header but no ratings")
    if "question" in table.columns:
        # In a table of answers, a reading's rating may stand on each of its rows.
        ratings = ratings.drop_duplicates(["reading", "scale", "rating"])
        again = ratings.loc[ratings.duplicated(["reading", "scale"]), "scale"]
        refuse(table.name, (again + " differs from an earlier row of this reader and text").items())
    return ratings.drop(columns="reading")


def with_ratings(answers: pd.DataFrame, ratings: pd.DataFrame) -> pd.DataFrame:
    """One table, in which a rating is a row with a `scale`. Sittings are then worked out from both."""
    for wave in _WAVES:
        if wave in answers and wave not in ratings and answers[wave].nunique() > 1:
            raise Refusal(f'The answers have the column "{wave}", so the ratings need it too.')
    both = pd.concat([answers, ratings])
    reading = _readings(both, [name for name in (*WHO, *_WAVES) if name in answers and name in ratings])
    # What only one of the two says of a reading holds for both, but a rating leaves out no answer.
    for name in (*_OF_THE_READING, "sitting"):
        if (name in answers) != (name in ratings) and (name in answers or name != "scored"):
            of_reading = both[name].groupby(reading).transform("max" if name == "scored" else "first")
            both[name] = both[name].where(both[name].notna(), of_reading)
    defaults = {name: _DEFAULTS.get(name, "") for name in both.columns}
    return both.fillna(defaults).astype({**ratings.dtypes, **answers.dtypes})


def _readings(rows: pd.DataFrame, columns: Iterable[str]) -> NDArray[np.integer]:
    """A number for each row's reading, the same however its names are spelt."""
    names = (cells for _, cells in rows.filter(list(columns)).items())
    loose = [cells.map({cell: normalise_loosely(cell) for cell in cells.unique()}) for cells in names]
    return rows.groupby(loose, sort=False).ngroup().to_numpy()


def with_columns(rows: pd.DataFrame, names: Iterable[str]) -> pd.DataFrame:
    """Adds those that the table lacks."""
    return rows.assign(**{name: _DEFAULTS.get(name, "") for name in names if name not in rows})


def converted(table: InputTable, own: Mapping[str, Callable[[str], object]] = {}) -> pd.DataFrame:
    """`own` has readers in place of the usual ones. A reader raises ValueError with the remedy."""
    columns, faults = {}, list[tuple[int, str]]()
    for name, cells in table.columns.items():
        read, complaints = own.get(name) or _READERS.get(name, unescape_formula), {}
        # Each different cell is read once. A sitting's id only tells readings apart, and there are many.
        places, values = pd.factorize(np.fromiter(cells, object, len(cells)))
        for place, cell in enumerate(values if name != "sitting" else ()):
            try:
                values[place] = read(cell)
            except ValueError as remedy:
                complaints[cell] = f"{name} is {quoted(cell, 40) if cell else 'empty'}; {remedy}"
        if complaints:
            faults += ((n, complaints[c]) for n, c in zip(table.rows, cells, strict=True) if c in complaints)
        else:
            kind = None if name in own else _TYPES.get(name, "str")
            columns[name] = pd.Series(values.tolist(), dtype=kind).array.take(places)
    refuse(table.name, sorted(faults))
    rows = pd.DataFrame(columns, np.array(table.rows, np.int64), copy=False)
    if "outcome" in rows and "correct" in rows:
        refuse_contradictions(rows, table.name)
    return rows


def refuse(file: str, faults: Iterable[tuple[Hashable, str]]) -> None:
    """Raises if there are any faults. Each is a row's number, and what is wrong with it."""
    refuse_all([(f"{file}, row {row}", fault) for row, fault in faults])


def refuse_contradictions(rows: pd.DataFrame, file: str) -> None:
    odd = rows[~rows["outcome"].isin([""]) & (rows["outcome"].isin(["correct"]) != (rows["correct"] == 1))]
    faults = "correct is " + odd["correct"].astype("str") + ' but outcome is "' + odd["outcome"]
    refuse(file, (faults + '"; make them agree').items())


def _id(cell: str) -> str:
    if not cell:
        raise ValueError("fill it in on every row")
    return unescape_formula(cell)


def _flag(cell: str) -> int:
    cell = re.sub(r"[.,]0+$", "", normalise(cell))
    if cell not in _WORDS:
        raise ValueError("use 1 or 0")
    return _WORDS[cell]


def _whole(cell: str) -> int:
    if not (whole := re.fullmatch(r"([0-9]{1,9})([.,]0+)?", normalise(cell))):
        raise ValueError("use a whole number")
    return int(whole[1])


def _choice(choices: tuple[str, ...], cell: str) -> str:
    cell = normalise(cell)
    if cell and cell not in choices:
        raise ValueError(f"use one of {', '.join(choices)}")
    return cell


def _number(cell: str) -> float:
    with suppress(ValueError):
        if 0 <= (number := float(unicodedata.normalize("NFKC", cell).replace(",", "."))) <= 1e9:
            return number
    if normalise(cell) not in _NO_NUMBER:
        raise ValueError("use a number, such as 12.5, or leave it empty")
    return math.nan


_READERS: dict[str, Callable[[str], object]] = {
    **dict.fromkeys(("participant", "text", "question"), _id),
    **dict.fromkeys(_DECIMALS, _number),
    **dict.fromkeys(("rating", "sittings"), _whole),
    **dict.fromkeys(_FLAGS, _flag),
    "outcome": partial(_choice, GAP_FILLING.outcomes),
    "kind": partial(_choice, ("main", "control", "pilot")),
    "scale": partial(_choice, SCALES),
    "system": lambda cell: NO_TEXT if re.fullmatch(r"no[-_ ]?text", cell, re.IGNORECASE) else _id(cell),
    "answer": lambda cell: "" if cell == MTURK_BLANK else unescape_formula(cell),
}
