"""From one table of raw responses to a dataset: grading, and which sittings count."""

import re
from collections import Counter
from collections.abc import Iterator
from pathlib import PurePath

import numpy as np
import pandas as pd

from analysis.data import codebook, scoring
from analysis.data.dataset import Dataset, Standing
from analysis.data.export import MANIFEST
from analysis.data.grading import NO_OPTION, grade, unreviewed
from analysis.data.long_table import refuse_contradictions, with_columns
from analysis.formatting.names import listed, named
from content.model.counting import enough_answered
from content.model.study import NO_TEXT, Study
from content.problems import Refusal
from content.questions.kinds import CHOICES, GAP_FILLING, QuestionKind
from content.text.names import normalise_loosely
from content.text.phrases import counted

_READING = ["study", "stage", "participant", *scoring.CELL, "sitting", "kind"]
# A table with all of these columns was once part of an export.
_MATURAS_OWN = {"sitting", "scored", "kind", "letter", "first_correct"}
_UNKNOWN_STANDING = (
    f"These answers come from Matura, but without the {MANIFEST} of their export, which says whether the "
    "study had ended and how many sittings were erased. For the study's own report, run `matura export`, "
    "and analyse its whole folder."
)
_GRADE = ["key", "answer", "outcome", "correct"]
_OPTION_LABEL = re.compile(r"[A-Ha-h1-8]")


def dataset_from_responses(
    rows: pd.DataFrame, file: str, study: Study | None, *, has_scored: bool, is_survey: bool
) -> Dataset:
    """A row with a `scale` is a rating. The index is the row's number in its file, and may repeat.

    With `has_scored`, the table itself says what counts, and has allowed for attention checks.
    """
    exported = set(rows.columns) >= _MATURAS_OWN
    graded_elsewhere = "correct" in rows and not exported
    kind = _kind(rows, study, graded_elsewhere)
    notes = [*([_UNKNOWN_STANDING] if exported else []), *_respell(rows, study)]
    rows = _with_defaults(rows)
    notes += _tell_readers_apart(rows)
    if study:
        _match(rows, study, file)
    rows = _with_grades(rows, kind, study, file)
    if "unreviewed" not in rows:
        rows["unreviewed"] = 0 if graded_elsewhere else unreviewed(rows)
    # Sittings go by number until the end, since numbers are much quicker to group by.
    reading = rows.groupby(_READING, sort=False).ngroup().to_numpy()
    # A question or a scale that comes again in the same reading belongs to a further one.
    again = rows.groupby([reading, "question", "scale"], sort=False).cumcount().to_numpy()
    rows["sitting"] = readings = pd.factorize(again * len(rows) + reading)[0]
    sittings = _sittings(rows, has_scored, is_survey)
    notes += _repeats(sittings, file)
    sitting_counts = sittings["scored"].to_numpy()[readings] == 1
    rows.loc[~sitting_counts, "scored"] = 0
    is_rating = ~rows["scale"].isin([""])
    # A row marked 0 in a sitting that counts is a question left out of it.
    if (is_left_out := (rows["scored"] == 0) & sitting_counts).any():
        rows.loc[is_left_out, "excluded"] = 1
        sittings = scoring.rescored(sittings, rows[~is_rating])
    if is_survey and (blank := int((rows["outcome"].isin(["timeout"]) & sitting_counts).sum())):
        cells = counted(blank, "cell")
        notes.append(f"{file}: an empty cell in a text that the reader read counts as wrong ({cells}).")
    notes += _warnings(rows[~is_rating], study)
    sittings["sitting"] = sittings["sitting"].astype(str)
    rows["sitting"] = sittings["sitting"].array.take(readings)
    answers = rows[~is_rating].filter([*codebook.ANSWERS, *codebook.GAPS, "sentence"])
    studies = [name for name in rows["study"].unique() if name]
    return Dataset(
        name=study.name if study else studies[0] if len(studies) == 1 else PurePath(file).stem,
        answers=answers.reset_index(drop=True),
        sittings=sittings.filter([*codebook.SITTINGS, "document"]).reset_index(drop=True),
        ratings=rows.loc[is_rating, list(codebook.RATINGS)].reset_index(drop=True),
        participants=_participants(sittings),
        standing=Standing.UNKNOWN if exported else Standing.IMPORTED,
        study=study,
        planned_sittings=study.planned_sittings if study else None,
        notes=tuple(notes),
        graded_elsewhere=graded_elsewhere,
    )


def _kind(rows: pd.DataFrame, study: Study | None, graded_elsewhere: bool) -> QuestionKind:
    """Without a study, keys show a gap test, unless they are the letters or numbers of options."""
    if study:
        return study.question_kind
    if graded_elsewhere or "key" not in rows:
        return CHOICES
    return CHOICES if all(map(_OPTION_LABEL.fullmatch, filter(None, rows["key"].unique()))) else GAP_FILLING


def _with_grades(rows: pd.DataFrame, kind: QuestionKind, study: Study | None, file: str) -> pd.DataFrame:
    """`correct` decides where a table has it, since someone may have graded by other rules."""
    unstated = rows["outcome"].isin([""])
    if "correct" in rows:
        rows.loc[unstated, "outcome"] = np.where(rows.loc[unstated, "correct"], "correct", "wrong")
        if kind.columns and "key" not in rows:
            rows["key"] = grade(rows.assign(key="", option=NO_OPTION, answer=""), study)["key"]
    else:
        rows = with_columns(rows, ["key", "option"])
        if scoring.DO_NOT_KNOW in kind.outcomes:
            blank = rows["answer"].isin([""]) & (rows["option"] == NO_OPTION)
            rows.loc[unstated & blank, "outcome"] = scoring.DO_NOT_KNOW
        rows[_GRADE] = grade(rows, study)[_GRADE]
        refuse_contradictions(rows, file)
    if not kind.columns:
        rows = rows.drop(columns=[*codebook.GAPS, "sentence"], errors="ignore")
    return with_columns(rows, kind.columns).assign(first_correct=rows.get("first_correct", rows["correct"]))


def _respell(rows: pd.DataFrame, study: Study | None) -> Iterator[str]:
    """Changes `rows`, and yields a warning for each column changed. A typo would split a sitting in two."""
    known = {"text": study.texts_by_id, "system": study.systems} if study else {}
    for column in (name for name in ("participant", "text", "system", "study", "stage") if name in rows):
        if misspelt := _misspellings(rows[column], set(known.get(column, ()))):
            is_wrong = rows[column].isin(misspelt)
            wrong = rows.loc[is_wrong, column]
            rows.loc[is_wrong, column] = wrong.map(misspelt).to_numpy()
            firsts = wrong.drop_duplicates().items()
            cases = (f"{named(name)} as {named(misspelt[name])} at row {row}" for row, name in firsts)
            yield (
                f"In {counted(len(wrong), 'row')}, the {column} differs from another only in capitals, "
                f"spacing or the like, and is read as the same: {listed(cases, 4)}."
            )


def _misspellings(names: pd.Series, known: set[str]) -> dict[str, str]:
    """Each misspelt name with the study's spelling of it, or else the commonest spelling."""
    counts, spellings = Counter(np.asarray(names).tolist()), dict[str, str]()
    best_first = (*sorted(known), *sorted(sorted(counts), key=counts.__getitem__, reverse=True))
    right = {name: spellings.setdefault(normalise_loosely(name), name) for name in best_first}
    return {name: right[name] for name in counts if name not in known and right[name] != name}


def _with_defaults(rows: pd.DataFrame) -> pd.DataFrame:
    # These three depend on the grades, or show that the table has its own.
    own = ("correct", "first_correct", "unreviewed")
    known = (*codebook.ANSWERS, *codebook.RATINGS, "source_language", "stage")
    rows = with_columns(rows, (name for name in known if name not in own))
    if rows["stage"].isin([""]).all():
        rows["stage"] = rows["study"]
    rows.loc[rows["kind"].isin([""]), "kind"] = "main"
    rows.loc[rows["system"].isin([NO_TEXT]) & rows["kind"].isin(["main"]), "kind"] = "control"
    return rows


def _tell_readers_apart(rows: pd.DataFrame) -> list[str]:
    """Each study numbers its readers afresh, so an id that two use gets its study's name. Changes `rows`."""
    studies = rows["study"].unique()
    if len(studies) < 2:
        return []
    note = f"The table mixes the studies {listed(studies)}. The same id is taken for the same text."
    joined = rows[["participant", "study"]].drop_duplicates()["participant"]
    reused = joined[joined.duplicated()].unique()
    if len(reused):
        people = rows["participant"]
        rows["participant"] = people.mask(people.isin(reused), people + " (" + rows["study"] + ")")
        note += (
            f" A reader's id that comes in two studies ({listed(reused, 3)}) is taken for two people. "
            'If it is one person, rename the column "study" to "stage".'
        )
    return [note]


def require_texts(rows: pd.DataFrame, study: Study, file: str) -> None:
    if not rows["text"].isin({cell.text for cell in study.cells}).any():
        raise Refusal(
            f'{file}: none of its texts, such as "{rows["text"].iloc[0]}", is in the study {study.name}; '
            "use the study's ids, or leave out --study"
        )


def _match(rows: pd.DataFrame, study: Study, file: str) -> None:
    """Adds what the study knows to `rows`: each text's languages, and which questions are checks."""
    require_texts(rows, study, file)
    read_in = pd.DataFrame(list(study.cells))[scoring.TEXT].drop_duplicates()
    only_language = dict(read_in.drop_duplicates("text", keep=False).to_numpy())
    sources = {text.id: text.source_language for text in study.texts}
    for column, of_text in (("language", only_language), ("source_language", sources)):
        rows[column] = rows[column].mask(rows[column] == "", rows["text"].map(of_text).fillna(""))
    if checks := [key for key, question in scoring.questions_by_id(study).items() if question.is_check]:
        rows.loc[pd.MultiIndex.from_frame(rows[scoring.QUESTION]).isin(checks), "attention_check"] = 1


def _sittings(rows: pd.DataFrame, has_scored: bool, is_survey: bool) -> pd.DataFrame:
    """Indexed by each one's first row."""
    is_answer = rows["scale"].isin([""])
    each = rows.assign(
        asked=is_answer,
        given=is_answer & ~rows["outcome"].isin(["timeout"]),
        failed=scoring.failed_checks(rows),
        score=rows["correct"].where(is_answer & (rows["attention_check"] == 0) & (rows["excluded"] == 0)),
    ).groupby("sitting", sort=False)
    marks = dict.fromkeys(("scored", "simulated", "stopped"), "max")
    found = each.agg({"asked": "sum", "given": "sum", "failed": "any", "score": "mean", **marks})
    sittings = rows.filter(["source_language", "document", *_READING])[~rows["sitting"].duplicated()]
    sittings = sittings.join(found, on="sitting")
    main, person = sittings["kind"] == "main", pd.factorize(sittings["participant"])[0]
    failed = sittings["failed"].groupby(person).transform("any")
    enough = np.array(list(map(enough_answered, sittings["given"].tolist(), sittings["asked"].tolist())))
    # A survey's reader may have left, as in the chat. Any other table holds the readings that were kept.
    accepted = main & (sittings["scored"] == 1) & (has_scored | ~failed) & (enough | (not is_survey))
    abandoned = ~accepted & ~enough
    # A reader who skipped a question in a survey did not run out of time.
    ran_out = (sittings["given"] < sittings["asked"]) & (not is_survey)
    unscored = (main & ~accepted & ~abandoned).groupby(person).transform("any")
    sittings = sittings.assign(
        status=np.select([abandoned, ran_out], ["abandoned", "timeout"], "finished"),
        left_out=np.select([~accepted & failed, ~accepted & unscored], ["failed_check", "unscored"], ""),
        measure="questions" if is_answer.all() else sittings["sitting"].map(_measures(rows)),
    )
    return with_columns(sittings, codebook.SITTINGS).assign(scored=scoring.scorable(sittings).astype(int))


def _measures(rows: pd.DataFrame) -> pd.Series:
    """What each sitting asked for. One with a single measure is not counted as lost to the others."""
    asked = rows["scale"].replace("", "questions").groupby(rows["sitting"])
    return asked.first().where(asked.nunique() == 1, "all")


def _repeats(sittings: pd.DataFrame, file: str) -> list[str]:
    """Leaves out every later reading of a text, and returns the warning."""
    scored = sittings[["sitting", "participant", "text", "stage"]][sittings["scored"] == 1]
    later = scored[scored.duplicated(["participant", "text"])]
    if later.empty:
        return []
    is_later = sittings["sitting"].isin(later["sitting"])
    sittings.loc[is_later, "scored"] = 0
    sittings.loc[is_later, "left_out"] = "repeat"
    cases = (
        f"{who} and {text} at row {row}" for row, who, text in later[["participant", "text"]].itertuples()
    )
    note = (
        f"{file}: {counted(later['participant'].nunique(), 'reader')} met a text twice or more, and only the "
        f"first reading counts ({listed(cases, 4)})."
    )
    if len(later) > scored.duplicated(["participant", "text", "stage"]).sum():
        note += ' If each stage numbered its readers afresh, rename the column "stage" to "study".'
    return [note]


def _participants(sittings: pd.DataFrame) -> pd.DataFrame:
    each = sittings.assign(pilot=(sittings["kind"] == "pilot").astype(int)).groupby("participant", sort=False)
    people = each.agg({"study": "first", "pilot": "max", "simulated": "max"}).assign(sittings=each.size())
    failed = people.index.isin(sittings.loc[sittings["left_out"] == "failed_check", "participant"])
    people["left_out"] = np.where(failed, "failed_check", "")
    return with_columns(people.reset_index(), codebook.PARTICIPANTS)[list(codebook.PARTICIPANTS)]


def _warnings(rows: pd.DataFrame, study: Study | None) -> Iterator[str]:
    needed = ["sitting", *scoring.QUESTION, "system", "scored", "kind", "attention_check", "excluded"]
    counting = scoring.on_content(scoring.scored(rows[needed]))
    sized = counting.assign(size=counting.groupby("sitting", sort=False)["scored"].transform("size"))
    # One text may have several sets of gaps, so a sitting is set beside those that share a gap with it.
    most = sized.groupby(scoring.QUESTION if "key" in rows else scoring.TEXT)["size"].transform("max")
    remedy = "an empty answer" if "key" in rows else "correct = 0"
    if short := sized.loc[sized["size"] < most, "sitting"].nunique():
        yield (
            f"In {counted(short, 'sitting')} there are fewer questions than in others on the same text, and "
            f"the score is over those present. If a question went unanswered, give it a row with {remedy}."
        )
    controls = rows.loc[rows["kind"].isin(["control"]), "participant"]
    read = rows.loc[rows["participant"].isin(controls), ["participant", "text", "kind"]].drop_duplicates()
    both = read[read["kind"] == "control"].merge(read[read["kind"] == "main"], on=["participant", "text"])
    # Some designs ask questions before the text and again after it. A gap test is seldom meant that way.
    if len(both) and "key" in rows:
        yield (
            f"In {counted(len(both), 'case')}, one reader met a text both with its translation and with no "
            "text. Both sittings count, although the first may have helped with the second."
        )
    if study:
        known = scoring.questions_by_id(study)
        asked = counting[scoring.QUESTION].drop_duplicates().itertuples(index=False, name=None)
        if unknown := [f"{key[0]} {key[2]}" for key in asked if key not in known]:
            yield (
                "The study lacks some questions, "
                f"which are scored but have no wording or tags: {listed(unknown, 4)}."
            )
        if unknown := [name for name in counting["system"].unique() if name not in study.systems]:
            yield f"The study has no translations by {listed(unknown)}."
