"""A table with a row for each reader, from Qualtrics, Google Forms or LimeSurvey, as raw responses."""

import math
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import reduce
from itertools import islice, zip_longest

import pandas as pd

from analysis.data.grading import NO_OPTION
from analysis.data.long_table import MTURK_BLANK, SCALES, RatingRange, refuse, with_ratings
from analysis.formatting.names import listed
from content import limits
from content.model.study import NO_TEXT, Study
from content.problems import Refusal, Unreadable
from content.questions.multiple_choice import MultipleChoice
from content.questions.question import Question
from content.tables.reader import RawTable, column_letter
from content.text.cleaning import clean
from content.text.names import normalise, normalise_loosely
from content.text.phrases import counted, first_few, nearest, quoted, suggestion

# The ways out of a question, and what survey tools write for no answer.
_WAYS_OUT = ("unclear", "skills")
_NO_ANSWER = ("", "-99", "n/a", "na", MTURK_BLANK)
_SYSTEM_WORDS = ("system", "condition")
# A number or a code before a question or an option, as in "3. When...", "G01Q02. When..." or "b) At dawn".
_LABEL = re.compile(r"\(?\w{1,20}[.):]\s+")
_PUNCTUATION = str.maketrans("’‘“”–—", "''\"\"--")
# Qualtrics's third header row.
_IMPORT_ID = '{"ImportId"'
# Its Status of a row that is no real response, in English and as a code. Its channels are always in English.
_NOT_READERS = re.compile(r"(offline )?survey (preview|test)|(.* )?spam")
_NOT_READERS_CODES = ("1", "2", "8", "9", "12", "17", "40")
_NOT_READERS_CHANNELS = ("preview", "test")
# Not a blank, nor a placeholder that was never filled in, such as {{%PROLIFIC_PID%}}.
_RECRUIT_ID = re.compile(r"[\w-]{5,}")
_MOST_FAULTS = 100
_NO_RESPONSE = {"option": NO_OPTION, "answer": "", "outcome": ""}


@dataclass(frozen=True)
class Column:
    """Qualtrics gives a column two headings: a code, and the question's wording."""

    position: int
    headings: tuple[str, ...]
    cells: Sequence[str]

    @property
    def code(self) -> str:
        """MTurk puts Input. or Answer. before the researcher's own heading."""
        return _squashed(re.sub(r"^(Input|Answer)\.", "", self.headings[0]))

    @property
    def given(self) -> set[str]:
        """The different answers in it."""
        return {cell for cell in set(self.cells) if normalise(cell) not in (*_NO_ANSWER, *_WAYS_OUT)}

    def fault(self, place: int, remedy: object) -> ValueError:
        cell = self.cells[place]
        return ValueError(f"{self} is {quoted(cell, 40) if cell else 'empty'}; {remedy}")

    def __str__(self) -> str:
        return f"column {column_letter(self.position)} ({quoted(self.headings[-1], 40)})"


@dataclass(frozen=True)
class Meaning:
    """A column of answers to a question, or of ratings on a scale.

    `text` and `system` are empty where the heading does not tell.
    """

    column: Column
    what: Question | str
    text: str
    system: str = ""


def _squashed(name: str) -> str:
    """LimeSurvey allows only letters and digits in a code, so ferry.q1, ferry_q1 and ferryq1 are one."""
    return re.sub(r"[\s._:/\[\]()-]+", "", normalise(name))


def _loose(wording: str) -> str:
    return normalise(wording).translate(_PUNCTUATION).rstrip(" .?:*")


def _unlabelled(wording: str) -> str:
    return wording[label.end() :] if (label := _LABEL.match(wording)) else wording


def _option_in(cell: str, question: MultipleChoice) -> int | None:
    """The option whose text the cell holds. A bare letter or code would depend on the survey's own order."""
    if cell in question.options:
        return question.options.index(cell)
    for typed in (cell, _unlabelled(cell)):
        alike = [place for place, option in enumerate(question.options) if _loose(option) == _loose(typed)]
        if len(alike) == 1:
            return alike[0]
    return None


class Headings:
    """The headings that a study's questions, ratings and systems can have."""

    def __init__(self, study: Study) -> None:
        self._questions = study.questions
        self._systems = {_squashed(system): system for system in (*study.systems, NO_TEXT)}
        self._by_wording: dict[str, list[Question]] = defaultdict(list)
        self._by_id: dict[str, list[Question]] = defaultdict(list)
        self._of_text: dict[str, list[tuple[str, Question | str]]] = defaultdict(list)
        for question in study.all_questions:
            self._by_wording[_loose(question.question)].append(question)
            self._by_id[_squashed(question.id)].append(question)
            self._of_text[question.text].append((_squashed(question.id), question))
        self._texts: dict[str, list[str]] = defaultdict(list)
        for text in study.texts_by_id:
            self._of_text[text] += ((scale, scale) for scale in SCALES)
            self._texts[_squashed(text)].append(text)

    def meanings(self, column: Column) -> list[Meaning]:
        """All that the column's headings could mean, by the most exact rule that finds any."""
        code = column.code
        if named := list(self._named(column, code)):
            return named
        worded = self._worded(column.headings[-1])
        if not worded and code in SCALES:
            return [Meaning(column, code, "")]
        # Qualtrics numbers its own questions Q1, Q2..., so beside another wording a bare id proves nothing.
        questions = worded or (self._by_id.get(code, []) if len(column.headings) == 1 else [])
        return [Meaning(column, question, question.text) for question in questions]

    def is_wording(self, code: str, cell: str) -> bool:
        """Whether the cell under this code is a second heading, as no reader's answer could be."""
        names_systems = cell == code and self.texts_of_system_column(Column(0, (code,), ()))
        return _squashed(cell) == "responseid" or bool(names_systems or self._worded(cell))

    def _worded(self, heading: str) -> list[Question]:
        wording = heading.removesuffix(" - Selected Choice")
        return self._by_wording.get(_loose(wording)) or self._by_wording.get(_loose(_unlabelled(wording)), [])

    def _named(self, column: Column, code: str) -> Iterator[Meaning]:
        """For `ferry.q1`, `ferry.fluency` and `ferry.deepl.q1`."""
        for cut in range(1, min(len(code), 200)):
            for text in self._texts.get(code[:cut], ()):
                for name, what in self._of_text[text]:
                    between = code[cut:].removesuffix(name)
                    if code[cut:].endswith(name) and (not between or between in self._systems):
                        yield Meaning(column, what, text, self._systems[between] if between else "")

    def texts_of_system_column(self, column: Column) -> list[str]:
        """The text of `system_ferry` or `ferry.condition`; [""] for a column that holds for every text."""
        code = column.code
        if code in _SYSTEM_WORDS:
            return [""]
        rests = {strip(word) for word in _SYSTEM_WORDS for strip in (code.removeprefix, code.removesuffix)}
        return [text for rest in rests - {code} for text in self._texts.get(rest, ())]

    def refuse_if_misheaded(self, column: Column) -> None:
        """Leaving out a column of answers would mark its readers wrong, or change every score."""
        if not (given := column.given):
            return
        close = nearest(_loose(column.headings[-1]), self._by_wording, cutoff=0.8)
        # Yes, no and numbers are also the answers to much else.
        has_words = any(len(cell) > 3 and not cell[0].isdigit() for cell in given)
        for question in self._questions:
            is_suspect = (has_words and len(question.options) > 2) or close == _loose(question.question)
            if is_suspect and len(given) <= len(question.options) and _holds_options(given, question):
                raise Refusal(
                    f"{column} seems to hold the answers to {quoted(question.question)}, under another "
                    f'heading. Head it "{question.text}.{question.id}", or remove it if it does not.'
                )


def _holds_options(cells: set[str], what: Question | str) -> bool:
    return not isinstance(what, MultipleChoice) or all(_option_in(cell, what) is not None for cell in cells)


def _one_meaning(meanings: list[Meaning], has_text_column: bool) -> list[Meaning]:
    """Questions that share a heading are told apart by each row's text, or else by their options."""
    if len(meanings) < 2 or (has_text_column and len({asked.text for asked in meanings}) == len(meanings)):
        return meanings
    column, given = meanings[0].column, meanings[0].column.given
    if not any(column.cells):
        return []
    fitting = [asked for asked in meanings if _holds_options(given, asked.what)]
    if len(fitting) == 1:
        return fitting
    names = [f"{a.text}.{a.what if isinstance(a.what, str) else a.what.id}" for a in fitting or meanings]
    raise Refusal(f"{column} could be {first_few(names, ' or ')}. Head it with the one that it is.")


def read_survey(
    raw_tables: Sequence[RawTable], study: Study, ends: RatingRange, *, needs_questions: bool
) -> tuple[pd.DataFrame, list[str]] | None:
    """With notes. None if no heading names a question; a rating will do, unless it `needs_questions`."""
    headings = Headings(study)
    found = [(header, raw) for raw in raw_tables if (header := _find_header(raw, headings, needs_questions))]
    if not found:
        return None
    if len(found) > 1 and found[0][1].sheet:
        sheets = first_few([raw.sheet for _, raw in found])
        raise Unreadable(found[0][1].name, f"the sheets {sheets} all hold answers; put them on one sheet")
    (_, first, last), raw = max(found, key=lambda pair: pair[0][0])
    columns, rows = _read_sheet(raw, first, last)
    try:
        parser = _Parser(columns, study, headings, ends)
    except Refusal as refusal:
        raise Refusal(f"{raw.name}: {refusal}") from None
    return parser.survey(raw.name, rows)


def _find_header(raw: RawTable, headings: Headings, needs_questions: bool) -> tuple[int, int, int] | None:
    """How many columns the header names, and its first and last row, from 0."""
    top = [list(map(clean, cells)) for cells in raw.head()]
    for first, cells in enumerate(top):
        last = first + 1 if _has_wording_row(top[first : first + 3], headings) else first
        asked = (one for column in _columns(top[first : last + 1], []) for one in headings.meanings(column))
        known = [one for one in asked if isinstance(one.what, Question) or not needs_questions]
        if known and sum(map(bool, cells)) > 1:
            return len(known), first, last
    return None


def _has_wording_row(rows: list[list[str]], headings: Headings) -> bool:
    """Qualtrics puts the wording, in any language, under its codes. Only its newer CSV has a third row."""
    codes, wording, third = (*rows, [], [])[:3]
    if len(codes) != len(wording):
        return False
    if any(cell.startswith(_IMPORT_ID) for cell in third):
        return all(code for code, id in zip(codes, third, strict=False) if id)
    return any(map(headings.is_wording, codes, wording))


def _columns(header: list[list[str]], body: list[list[str]]) -> list[Column]:
    """Short rows are filled up with empty cells."""
    columns = islice(zip_longest(*header, *body, fillvalue=""), len(header[0]))
    return [Column(place, cells[: len(header)], cells[len(header) :]) for place, cells in enumerate(columns)]


def _read_sheet(raw: RawTable, first: int, last: int) -> tuple[list[Column], list[int]]:
    """The columns, and the number of each row."""
    every = [list(map(clean, cells)) for cells in islice(raw.rows(), limits.ROWS + 1)]
    if len(every) > limits.ROWS:
        raise Unreadable(raw.name, f"has more than {limits.ROWS:,} rows, the limit for a row for each reader")
    header = every[first : last + 1]
    # Files that were joined have the header again.
    body = {
        number: cells
        for number, cells in enumerate(every[last + 1 :], last + 2)
        if any(cells) and cells not in header and not any(cell.startswith(_IMPORT_ID) for cell in cells)
    }
    overlong = [number for number, cells in body.items() if any(cells[len(header[0]) :]) and not raw.sheet]
    refuse(raw.name, [(row, "has more cells than the header; export the table again") for row in overlong])
    return _columns(header, list(body.values())), list(body)


def _headed(columns: Sequence[Column], *names: str) -> Column | None:
    """By the first name that a column has. Older files from Qualtrics have theirs only in the second row."""
    headed = {_squashed(heading): column for column in reversed(columns) for heading in column.headings}
    return next((headed[name] for name in names if name in headed), None)


def _previews(columns: Sequence[Column]) -> tuple[set[int], list[str]]:
    """The places of the rows that Qualtrics marks as no real response, and what to say about them."""
    id, status, channel = (_headed(columns, name) for name in ("responseid", "status", "distributionchannel"))
    statuses = dict(enumerate(status.cells if status else ()))
    # In another tool's table, a status of 1 may well mean complete.
    codes = _NOT_READERS_CODES if id else ()
    found = {n for n, cell in statuses.items() if cell in codes or _NOT_READERS.fullmatch(normalise(cell))}
    kept = {cell for place, cell in statuses.items() if cell and place not in found}
    notes = []
    if channel:
        found |= {n for n, cell in enumerate(channel.cells) if normalise(cell) in _NOT_READERS_CHANNELS}
    elif id and len(kept) > 1 and not kept & {"0", "IP Address"}:
        notes.append(
            f"every row counts, whatever its Status ({listed(sorted(kept), 4)}). Remove any previews."
        )
    if found:
        notes.append(
            f"left out {counted(len(found), 'row')} that Qualtrics marks as a preview, a test or spam."
        )
    return found, notes


class _Parser:
    """Collects every fault before it refuses the file."""

    def __init__(self, columns: list[Column], study: Study, headings: Headings, ends: RatingRange) -> None:
        self._columns, self._study, self._ends = columns, study, ends
        self._participant = _headed(columns, "participant", "responseid", "id")
        self._recruit = _headed(columns, "prolificpid", "prolificid", "workerid")
        self._first_ids: dict[str, str] = {}
        self._text = next((column for column in columns if column.code == "text"), None)
        self._texts = {normalise_loosely(text): text for text in study.texts_by_id}
        self._systems = {normalise_loosely(name): name for name in (*study.systems, NO_TEXT)}
        self._systems["no text"] = NO_TEXT
        self._system_columns: dict[str, list[Column]] = defaultdict(list)
        self._asked: list[Meaning] = []
        for column in columns:
            if texts := headings.texts_of_system_column(column):
                for text in texts:
                    self._system_columns[text].append(column)
            elif meanings := headings.meanings(column):
                self._asked += _one_meaning(meanings, self._text is not None)
            elif column not in (self._participant, self._recruit, self._text):
                headings.refuse_if_misheaded(column)
        unplaced = (a for a in self._asked if not a.system and a.text not in self._system_columns)
        if not self._system_columns.get("") and (asked := next(unplaced, None)):
            raise Refusal(
                'nothing says which translation each reader read. Add a column "system" with the names '
                f"{first_few(study.systems)}. If it differs by text, add one for each text, as in "
                f'"{asked.text or study.texts[0].id}.system".'
            )
        self._questions: dict[tuple[str, str], dict[Question, None]] = defaultdict(dict)
        for asked in self._asked:
            if isinstance(asked.what, Question):
                self._questions[asked.text, asked.what.language][asked.what] = None

    def survey(self, name: str, numbers: list[int]) -> tuple[pd.DataFrame, list[str]]:
        previews, notes = _previews(self._columns)
        rows, faults = list[dict[str, object]](), list[tuple[int, str]]()
        for place, number in enumerate(numbers):
            try:
                if place not in previews and len(faults) < _MOST_FAULTS:
                    rows += self._responses(place, number)
            except ValueError as fault:
                faults.append((number, str(fault)))
        refuse(name, faults)
        if not rows:
            raise Refusal(f"{name}: has a header but no answers")
        notes += self._notes(empty=len(numbers) - len(previews) - len({row["row"] for row in rows}))
        answers, ratings = ([row for row in rows if column in row] for column in ("question", "scale"))
        tables = [pd.DataFrame(part).set_index("row") for part in (answers, ratings) if part]
        return reduce(with_ratings, tables), [f"{name}: {note}" for note in notes]

    def _responses(self, place: int, row: int) -> Iterator[dict[str, object]]:
        """The answers and ratings in one row."""
        readings = self._readings(place)
        participant = self._participant.cells[place] if self._participant else f"row {row}"
        if readings and not participant:
            raise ValueError(f"{self._participant} is empty; fill it in on every row")
        # A recruiter's id shows who came twice. It is personal, so the report never has it.
        if readings and self._recruit and _RECRUIT_ID.fullmatch(id := self._recruit.cells[place]):
            participant = self._first_ids.setdefault(id.casefold(), participant)
        for text, filled in readings.items():
            system = self._system(place, text, filled)
            who = {"row": row, "participant": participant, "text": text, "system": system}
            cells: dict[Question | str, Column] = {}
            for asked in filled:
                if (other := cells.setdefault(asked.what, asked.column)) is not asked.column:
                    raise ValueError(f"{other} and {asked.column} ask the same, and both are filled in")
            for language in sorted({what.language for what in cells if isinstance(what, Question)}):
                for question in self._questions[text, language]:
                    response = _response(question, cells.get(question), place)
                    yield who | {"language": language, "question": question.id} | _NO_RESPONSE | response
            for scale, column in cells.items():
                if isinstance(scale, str) and not math.isnan(rating := self._rating(column, place)):
                    yield who | {"scale": scale, "rating": rating}

    def _readings(self, place: int) -> dict[str, list[Meaning]]:
        """The filled columns of each text that this reader read."""
        cells = ((one, one.column.cells[place]) for one in self._asked)
        filled = [a for a, cell in cells if normalise(cell) not in _NO_ANSWER or _is_meant(a.what, cell)]
        texts = list(dict.fromkeys(asked.text for asked in filled if asked.text))
        if self._text and filled:
            texts = [own := _name_in(self._text, place, self._texts)]
            positions = {asked.column.position for asked in filled if asked.text in (own, "")}
            if stray := next((asked for asked in filled if asked.column.position not in positions), None):
                raise ValueError(f"text is {quoted(own)}, but {stray.column} belongs to {quoted(stray.text)}")
        elif rating := next((asked for asked in filled if not asked.text), None):
            texts = texts or list(self._study.texts_by_id)
            if len(texts) > 1:
                raise ValueError(f'{rating.column} names no text; head it as in "{texts[0]}.{rating.what}"')
        return {text: [asked for asked in filled if asked.text in (text, "")] for text in texts}

    def _system(self, place: int, text: str, filled: list[Meaning]) -> str:
        columns = self._system_columns.get(text) or self._system_columns.get("", [])
        named = {asked.system for asked in filled if asked.system}
        named = named or {_name_in(column, place, self._systems) for column in columns}
        if len(named) != 1:
            found = first_few(sorted(named), " and ") or "no system"
            raise ValueError(f"the reader has {found} for the text {quoted(text)}; there must be one")
        return named.pop()

    def _rating(self, column: Column, place: int) -> float:
        try:
            return self._ends.on_four_points(column.cells[place])
        except ValueError as remedy:
            raise column.fault(place, remedy) from None

    def _notes(self, empty: int) -> Iterator[str]:
        if not (self._participant or self._recruit):
            yield 'there is no column "participant", so each row is taken for a different reader.'
        if empty:
            yield f"left out {counted(empty, 'row')} with no answers."
        missing = [
            f"{question.text}.{question.id}"
            for (text, language), present in self._questions.items()
            for question in self._study.questions_on(text, language)
            if question not in present
        ]
        if missing:
            yield f"some of the study's questions have no column, and are not scored: {listed(missing, 4)}."


def _name_in(column: Column, place: int, names: Mapping[str, str]) -> str:
    """`names` are the study's, by their loose form."""
    if not (name := names.get(normalise_loosely(typed := column.cells[place]))):
        raise column.fault(place, suggestion(typed, list(dict.fromkeys(names.values()))))
    return name


def _is_meant(question: Question | str, cell: str) -> bool:
    """Whether the cell is an option or a gap's key, which may look like a way out or like no answer."""
    if isinstance(question, MultipleChoice):
        return bool(cell) and _option_in(cell, question) is not None
    return isinstance(question, Question) and question.is_right(cell)


def _response(question: Question, column: Column | None, place: int) -> dict[str, object]:
    if column is None:
        return {"outcome": "timeout"}
    cell = column.cells[place]
    if normalise(cell) in _WAYS_OUT and not _is_meant(question, cell):
        return {"outcome": normalise(cell)}
    if not isinstance(question, MultipleChoice):
        return {"answer": cell}
    if (option := _option_in(cell, question)) is None:
        options = first_few([quoted(option, 30) for option in question.options], most=8)
        raise column.fault(place, f"use one of the study's options ({options}), and export text, not codes")
    return {"option": option}
