"""Scores from outside the study: the metrics table, and WMT's score files."""

import math
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from statistics import fmean

from content.model.study import MetricScore, Translation
from content.problems import ProblemList, Unreadable
from content.reading.inputs import Inputs
from content.reading.rows import RowReader
from content.reading.translation_files import Record
from content.tables.encodings import decode
from content.tables.files import InputFile
from content.text.cleaning import clean
from content.text.languages import is_language
from content.text.names import Spellings, normalise, normalise_loosely
from content.text.phrases import first_few, natural, quoted

# Metrics that count errors. COMET-MQM and the MetricX of 2022 (metricx_xl) do not.
_ERROR_RATE = re.compile(r"(h?ter|wer|cer|character)(?![a-z])")
_PENALTY = re.compile(r"(mqm|metricx(?!.xx?l))(?![a-z])")
_WORST_PENALTY = 25
_MISSING = ("", "none", "na", "n/a", "nan")
_SUFFIXES = (".score", ".tsv", ".txt")
# Metrics' files are NAME-REF.LEVEL.score, and people's are SRC-TGT.NAME.LEVEL.score.
_LANGUAGE = r"[a-z]{2,3}(?:_[A-Za-z0-9]{2,4})*"
_LEVEL = "sys|doc|seg|domain"
_NAME = re.compile(rf"(?:({_LANGUAGE}-{_LANGUAGE})\.(?!(?:{_LEVEL})$))?(.+?)(?:\.({_LEVEL}))?")
# comet-score names the file that it scored, on a line for each segment and then on one for the whole.
_COMET = re.compile(r"(.+?)(\s+Segment \d+)?\s+score:\s*(\S+)")
_COARSEST_FIRST = ("sys", "doc", "seg")


def read_metrics(reader: RowReader, translations: Sequence[Translation]) -> tuple[MetricScore, ...]:
    systems, texts = {row.system for row in translations}, {row.text for row in translations}
    languages = {row.language for row in translations}
    records = [*reader.records["metrics"], *_file_records(reader.inputs, systems, reader.problems)]
    spell = Spellings.commonest((row["metric"].removesuffix(".") for _, row in records), normalise_loosely)
    scored = ((where, row) for where, row in records if normalise(row["score"]) not in _MISSING)
    by_metric = defaultdict(list)
    for where, row in reader.checked(scored, ("metric", "system"), language=""):
        by_metric[spell(row["metric"])].append((where, row))
    found = (
        score
        for metric, own in by_metric.items()
        for score in _scores(reader, metric, _of_own_pairs(reader, own, languages), systems, texts)
    )
    return tuple(sorted(found, key=lambda row: [natural(part) for part in _key(row)]))


def _of_own_pairs(reader: RowReader, records: list[Record], languages: set[str]) -> list[Record]:
    """WMT scores a system in several language pairs. Those of the study are kept."""
    pairs = list(dict.fromkeys(row.get("pair", "") for _, row in records))
    own = {}
    for pair in pairs:
        source, _, target = pair.partition("-")
        language = next((language for language in sorted(languages) if is_language(target, language)), "")
        if language and is_language(source, reader.settings.source_language or source):
            own[pair] = language
    if len(set(pairs) - {""}) < 2:
        return records
    if not own or len(own) > len(set(own.values())):
        message = f'the column "pair" or the files\' names have {first_few(pairs, most=6)}'
        remedy = "set language and source_language to one of them, or remove the others"
        reader.problems.error(records[0][0].partition(", row")[0], f"{message}; {remedy}")
        return []
    return [
        (where, {**row, "language": own[row["pair"]]} if len(own) > 1 and row.get("pair") else row)
        for where, row in records
        if row.get("pair", "") in ("", *own)
    ]


def _key(row: MetricScore) -> tuple[str, ...]:
    return row.metric, row.system, row.text, row.language


def _scores(
    reader: RowReader, metric: str, records: list[Record], systems: set[str], texts: set[str]
) -> Iterator[MetricScore]:
    problems, lower = reader.problems, _is_lower_better(metric, records, reader.problems)
    for where, row in records:
        system, text = reader.spell_system(row["system"]), row.get("text", "")
        if (score := _number(row["score"])) is None:
            problems.error(where, f"score cannot be {quoted(row['score'])}; use a number, or leave it empty")
        elif system not in systems:
            message = "a metric's score is left out, as its system made no translation in this study"
            problems.warn_each(where, message, f"{metric} of {system}", in_report=True)
        elif text and text not in texts:
            message = "a metric's score is left out, as its text is not in this study"
            problems.warn_each(where, message, f"{metric} of {system} on {text}", in_report=True)
        else:
            scored = {"system": system, "text": text, "language": row["language"]}
            one = MetricScore(metric=metric, score=score, lower_is_better=lower, **scored)
            if reader.is_first(where, one, ("metric", _key(one)), f"this {metric} score of {system}"):
                yield one


def _is_lower_better(metric: str, records: list[Record], problems: ProblemList) -> bool:
    """As any of its rows says, or else as its name and its scores suggest."""
    said: dict[str, str] = {}
    for where, row in records:
        better = normalise(row.get("better", ""))
        if better in ("higher", "lower"):
            said.setdefault(better, where)
        elif better:
            problems.error(where, f"better cannot be {quoted(row['better'])}; use higher or lower")
    if len(said) > 1:
        message = f"{quoted(metric)} is better when lower here, but when higher at {said['higher']}"
        problems.error(said["lower"], f"{message}; correct one")
    if said:
        return "lower" in said
    name, scores = normalise(metric), [_number(row["score"]) or 0 for _, row in records]
    # WMT publishes error counts with a minus sign, so that higher is always better.
    if min(scores, default=-1) < 0 or not (_ERROR_RATE.match(name) or _PENALTY.match(name)):
        return False
    # MQM is also given as a mark out of 100.
    lower = bool(_ERROR_RATE.match(name)) or max(scores) <= _WORST_PENALTY
    problems.warn(
        records[0][0],
        f"a {'lower' if lower else 'higher'} score of {quoted(metric)} is taken to be better; "
        'to be sure, write higher or lower in the metrics table\'s column "better"',
    )
    return lower


def _number(typed: str) -> float | None:
    """None if it is no number. No metric's scores reach thousands, so a comma is a decimal point."""
    try:
        score = float(normalise(typed).replace("−", "-").replace(",", ".").removesuffix("%"))
    except ValueError:
        return None
    return score if math.isfinite(score) else None


def _file_records(inputs: Inputs, systems: set[str], problems: ProblemList) -> Iterator[Record]:
    """Where a metric has files at several levels, those at the coarsest are read."""
    found: dict[tuple[str, str], dict[str, list[InputFile]]] = defaultdict(lambda: defaultdict(list))
    for file in (*(file for file in inputs.top if file.suffix == ".score"), *inputs.under("metrics")):
        named = _NAME.fullmatch(file.path.stem)
        if file.suffix not in _SUFFIXES or not named or named[3] == "domain":
            message = "only files such as COMET.sys.score, with a system and a score on each line, are read"
            problems.warn_each(file.name, message, file.name)
        else:
            found[named[1] or "", named[2]][named[3] or "sys"].append(file)
    for (pair, metric), levels in found.items():
        for file in levels[min(levels, key=_COARSEST_FIRST.index)]:
            with problems.catching():
                for system, scores in _scores_in(file, systems).items():
                    row = {"metric": metric, "pair": pair, "system": system, "score": repr(fmean(scores))}
                    yield file.name, row


def _scores_in(file: InputFile, systems: set[str]) -> dict[str, list[float]]:
    """Lines for documents or segments name none, so they can only be averaged."""
    scores = defaultdict(list)
    for number, line in enumerate(decode(file.read(), file.name).text.splitlines(), 1):
        cells = [cell.strip('"') for cell in clean(line).rsplit(maxsplit=1)]
        if comet := _COMET.fullmatch(clean(line)):
            cells = [] if comet[2] else [_system_of(comet[1], systems), comet[3]]
        if not cells or normalise(cells[-1]) in (*_MISSING, "score"):
            continue
        score = _number(cells[-1])
        if len(cells) < 2 or score is None:
            raise Unreadable(
                f"{file.name}, line {number}",
                f"{quoted(line)} is not a system and a score; write the name, a tab and a number",
            )
        scores[cells[0]].append(score)
    if not scores:
        raise Unreadable(file.name, "has no scores; copy it again, or remove it")
    return scores


def _system_of(path: str, systems: set[str]) -> str:
    """The longest name that is a part of the path, as `deepl` is of `out/news.deepl.txt`."""
    named = (name for name in systems if re.search(rf"(?<![^./\\]){re.escape(name)}(?![^./\\])", path, re.I))
    return max(named, key=len, default=path)
