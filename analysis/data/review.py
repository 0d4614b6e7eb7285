"""Review in a dataset: the typed answers that await it, the table in which they are judged, and its effect.

The table names no system and no reader.
"""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from dataclasses import replace
from functools import cache, partial
from pathlib import Path

import pandas as pd

from analysis.data import scoring
from analysis.data.dataset import BY_MODEL, BY_PERSON, Correction, Dataset
from analysis.data.export import write_csv
from analysis.data.grading import gap_with_key
from analysis.data.long_table import Table, raw_tables_of, refuse
from content.problems import Refusal
from content.questions.gap import Gap
from content.questions.review import Judgement, Review, mark_of, wrong_answers
from content.tables.reader import MAX_ROWS, InputTable, TableSpec, find_header, find_table
from content.text.names import normalise
from content.text.phrases import counted, quoted
from content.writing.formulas import unescape_formula
from content.writing.replacing import replacing

# `accept` is for a person, and overrules `model_accepts`.
_COLUMNS = ["accept", "answer", "key", "sentence", "readers", "model_accepts", "model", "gap", "study", "id"]
_SPEC = TableSpec(("accept", "id"), tuple(_COLUMNS[1:-1]), name="review")
# A spreadsheet would take a mark such as 12e345 for a number.
_ID_START = "a-"
_REPLIES = {
    **dict.fromkeys(("yes", "y", "1", "1.0", "true", "accept"), True),
    **dict.fromkeys(("no", "n", "0", "0.0", "false", "reject"), False),
}


def review_of(dataset: Dataset) -> Review:
    """Of the answers that await it."""
    typed = ((gap, word, len(rows)) for gap, word, rows in _by_spelling(scoring.to_review(dataset), dataset))
    return Review(wrong_answers(typed, dataset.study.gaps if dataset.study else ()), {})


def with_judgements(dataset: Dataset, judgements: Mapping[str, Judgement]) -> Dataset:
    """The words come from the answers, so a word that only erased readers typed is not listed."""
    if not judgements:
        return dataset
    answers = dataset.answers.reset_index(drop=True)
    judges = dict[int, str]()
    now_right = list[int]()
    accepted = []
    for gap, word, rows in _by_spelling(answers[answers["unreviewed"] == 1], dataset):
        if judged := judgements.get(mark_of(gap, word)):
            judges |= dict.fromkeys(rows, BY_MODEL + judged.model if judged.model else BY_PERSON)
            if judged.accepted:
                now_right += rows
                accepted.append((gap, word, len(rows)))
    answers.loc[list(judges), "unreviewed"] = 0
    answers.loc[list(judges), "judged_by"] = pd.array(list(judges.values()), dtype="str")
    answers.loc[now_right, ["correct", "outcome"]] = 1, "correct"
    decisions = list(dataset.decisions)
    for mark, one in wrong_answers(accepted, ()).items():
        readers = counted(one.readers, "reader") + (" (model-judged)" if judgements[mark].model else "")
        reason = f"“{one.word}” for “{'|'.join(one.gap.accepted)}”, typed by {readers}"
        decisions.append(Correction("accept answer", one.subject, reason))
    sittings = scoring.rescored(dataset.sittings, answers)
    return replace(dataset, answers=answers, sittings=sittings, decisions=tuple(decisions))


def reviewed(dataset: Dataset, table: Table) -> Dataset:
    """With the judgements of a table that was filled in."""
    judged = judgements_in(read_table(table), review_of(dataset).answers)
    if dataset.opening and judged:
        note = "The review was made after the export, in a table."
        dataset = replace(dataset, notes=(*dataset.notes, note))
    return with_judgements(dataset, judged)


def _by_spelling(answers: pd.DataFrame, dataset: Dataset) -> Iterator[tuple[Gap, str, list[int]]]:
    """Each gap and spelling, with the index of its rows."""
    gap_at = cache(partial(gap_with_key, scoring.questions_by_id(dataset.study)))
    typed = answers.reindex(columns=["answer", *scoring.QUESTION, "key", "sentence"], fill_value="")
    rows = defaultdict(list)
    for row, *cells in typed.itertuples(name=None):
        rows[tuple(cells)].append(row)
    return ((gap_at(*gap), word, index) for (word, *gap), index in rows.items())


def table_of(review: Review, study: str) -> pd.DataFrame:
    """The answers that wait come first."""
    rows = []
    for one in sorted(review.answers.values(), key=lambda one: one.mark in review.judgements):
        row = {"answer": one.word, "key": "|".join(one.gap.accepted), "sentence": one.sentence}
        row |= {"readers": str(one.readers), "gap": one.subject, "study": study, "id": _ID_START + one.mark}
        if judged := review.judgements.get(one.mark):
            row["model_accepts" if judged.model else "accept"] = "yes" if judged.accepted else "no"
            row["model"] = judged.model
        rows.append(row)
    return pd.DataFrame(rows, columns=_COLUMNS, dtype="str").fillna("")


def as_read(table: Table) -> pd.DataFrame:
    """With the researcher's own columns left out, and every cell as text."""
    found = read_table(table)
    judgements_in(found)
    rows = pd.DataFrame(found.columns, dtype="str")
    return rows.reindex(columns=_COLUMNS, fill_value="").map(unescape_formula)


def joined(waiting: pd.DataFrame, earlier: Table) -> pd.DataFrame:
    """For a review that goes on after more answers have come in."""
    return pd.concat([waiting, as_read(earlier)], ignore_index=True).drop_duplicates("id", keep="last")


def undecided(table: pd.DataFrame) -> pd.DataFrame:
    return table[(table["accept"] == "") & (table["model_accepts"] == "")]


def with_verdicts(table: pd.DataFrame, verdicts: Mapping[str, bool], model: str) -> pd.DataFrame:
    """With what a model said, by id, of the answers that had no judgement."""
    said = undecided(table)["id"].map({id: "yes" if fits else "no" for id, fits in verdicts.items()}).dropna()
    table = table.copy()
    table.loc[said.index, "model_accepts"] = said.astype("str")
    table.loc[said.index, "model"] = model
    return table


def write_table(table: pd.DataFrame, path: Path) -> None:
    """It replaces only a review's table that holds nothing which the new one lacks."""
    if path.suffix.lower() != ".csv":
        raise Refusal(f"{path.name}: a review's table is written as CSV; use a name that ends in .csv")
    if path.exists() and not (is_review_table(path) and _adds_to(read_table(table), read_table(path))):
        raise Refusal(
            f"{path} was left as it is, since it may hold your work. To get a new one, move it away."
        )
    with replacing(path.parent, [path.name]) as scratch:
        write_csv(table, scratch / path.name)


def _adds_to(new: InputTable, old: InputTable) -> bool:
    return not old.unread and judgements_in(old).items() <= judgements_in(new).items()


def is_review_table(path: Path) -> bool:
    try:
        return any(not find_header(raw, _SPEC).missing for raw in raw_tables_of(path))
    except Refusal:
        return False


def read_table(table: Table) -> InputTable:
    return find_table(raw_tables_of(table), _SPEC, MAX_ROWS)


def judgements_in(table: InputTable, marks: Collection[str] | None = None) -> dict[str, Judgement]:
    """By mark. Of those that are not among `marks`, a reader may have erased the word."""
    found: dict[str, Judgement] = {}
    faults = []
    for row, (_, cells) in zip(table.rows, table.records(), strict=True):
        column = "accept" if cells["accept"] else "model_accepts"
        if not (reply := cells.get(column, "")):
            continue
        if (accepted := _REPLIES.get(normalise(reply).rstrip("."))) is None:
            faults.append((row, f"{column} is {quoted(reply, 40)}; write yes or no, or leave it empty"))
            continue
        model = unescape_formula(cells.get("model", "")) or "unnamed"
        judged = Judgement(accepted, "" if cells["accept"] else model)
        if not cells["id"].startswith(_ID_START):
            faults.append((row, "its id is gone; judge only the answers that Matura listed"))
        elif found.setdefault(cells["id"].removeprefix(_ID_START), judged).accepted != accepted:
            faults.append((row, "an earlier row has the opposite for this answer; keep one"))
    refuse(table.name, faults)
    known = {mark: one for mark, one in found.items() if marks is None or mark in marks}
    if found and not known:
        raise Refusal(
            f"{table.name}: none of its answers awaits review here. See that it was made from these answers, "
            "and with the same study."
        )
    return known
