"""The questions on which systems differ most, each with what its readers read and answered."""

from collections.abc import Iterator
from itertools import accumulate

import pandas as pd
from rich.cells import cell_len

from analysis.data import scoring
from analysis.findings import contrast, questions
from analysis.findings.findings import Findings
from analysis.findings.passages import Passage, Quotations, gap_sentences, quotations
from analysis.formatting.names import abridged, named
from analysis.formatting.numbers import p_value, percent
from analysis.report.blocks import Block, Failure, Paragraph, ReportTable, SystemReplies, folded
from analysis.report.sections.health import question_column
from analysis.report.tables import counts, labels, numbers, p_equals, shares_of
from analysis.stats.rules import ALPHA
from content.problems import advice
from content.text.phrases import counted

# How many cards there are, and how many of them are open.
_CARDS, _CONTRAST_CARDS = (10, 3), (30, 5)
_ROWS_FOR_A_PAPER = 12
_ENOUGH_EACH = 3
_MOST_MISSES = 3
# Room on paper, in lines of so many characters: for one card's translations, and for all the open cards.
_LINE, _CARD_LINES, _OPEN_LINES = 85, 26, 90
_REPLIES = {
    "unclear": "could not understand it",
    "skills": "blamed their own language",
    "wrong": "answered wrongly",
    scoring.DO_NOT_KNOW: "did not know",
}


def blocks(findings: Findings) -> Iterator[Block]:
    study, noun = findings.dataset.study, findings.dataset.question_kind.noun
    cells, ranked = findings.by_system, findings.most_harmful
    if not (ranked["gap"] > 0).any():
        return
    weak = _weak_systems(findings)
    contrasts = {(one.text, one.language, one.id) for one in contrast.contrast_questions(study)}
    failed = cells.loc[cells["failed"] & cells["system"].isin(weak), scoring.QUESTION]
    # With no study there are no words by which to judge a weak system's miss.
    suspected = contrasts | set(failed.itertuples(index=False, name=None)) if study else set()
    is_suspected = pd.MultiIndex.from_frame(ranked[scoring.QUESTION]).isin(suspected)
    # A contrast question asks where some system did err. Of the others, chance lets in about one at most.
    places = ranked[((ranked["p"] < min(ALPHA, 1 / len(ranked))) | is_suspected) & (ranked["gap"] > 0)]
    most, most_open = _CONTRAST_CARDS if contrasts else _CARDS
    cards = list(_cards(findings, places.head(most)))
    yield Paragraph(_summary(findings, ranked, len(cards)))
    opened = max(1, sum(lines <= _OPEN_LINES for lines in accumulate(map(_card_lines, cards[:most_open]))))
    yield from cards[:opened]
    if cards:
        yield Paragraph(_about_passages(findings, cards), "note")
    yield from folded("more-failures", f"The next {counted(len(cards) - opened, noun)}", cards[opened:])
    if contrasts:
        yield _misled(findings.misled)
    else:
        tables = _weak_spots(findings, cells, weak)
        yield from folded("weak-systems", "Each system's weak spots", tables) if cards or not weak else tables
    yield ReportTable(
        "question-gaps",
        f"The difference between systems on every {noun}",
        ranked,
        [
            labels(noun.capitalize(), ranked["text"] + " " + ranked["question"]),
            labels("Best", ranked["best"], map(percent, ranked["best_score"])),
            labels("Worst", ranked["worst"], map(percent, ranked["worst_score"])),
            numbers("p", ranked["p_holm"], p_value),
            counts("Answers", ranked["answers"]),
        ],
        "Fisher's exact test of each system against the rest, corrected for the number of systems and "
        f"{noun}s. Timeouts are left out. The most harmful come first.",
        on_page=False,
    )


def _weak_systems(findings: Findings) -> list[str]:
    """Those that lost most of their pairs, so that this section names no loser where the verdict does not."""
    pairs = findings.comprehension.decision.pairs
    lost = {
        system: [p.winner not in (None, system) for p in pairs if p.involves(system)]
        for system in findings.systems
    }
    return [system for system, results in lost.items() if 2 * sum(results) > len(results)]


def _summary(findings: Findings, ranked: pd.DataFrame, cards: int) -> str:
    noun = findings.dataset.question_kind.noun
    every, each = counted(len(ranked), noun), (ranked["answers"] / ranked["systems"]).median()
    if not cards:
        why = f" Most have under {_ENOUGH_EACH} answers a system." if each < _ENOUGH_EACH else ""
        return f"Taken one by one, none of the {every} shows a clear difference between systems.{why}"
    sureness = f"Among so many {noun}s, any of these may be chance, so take them as hints."
    if clear := int((ranked["p_holm"] < ALPHA).sum()):
        sureness = f"Tested one by one, the difference is beyond chance on {clear:,}; any others are hints."
        if findings.rules.anytime or findings.decision.stages > 1:
            sureness += " That test allows neither for repeated looks nor for stages."
    elif each < _ENOUGH_EACH:
        sureness = (
            f"Most translations had under {_ENOUGH_EACH} readers, and any reader can slip. "
            "So no single case is proof, and their order is rough: judge each by its words."
        )
    return f"These are the most harmful of the {every}, by what readers answered. {sureness}"


def _about_passages(findings: Findings, cards: list[Failure]) -> str:
    study = findings.dataset.study
    if not study:
        return advice("Run matura analyze with --study to see every system's wording.")
    if contrast.contrast_questions(study):
        marks = "The marked words are those that the question's writer quoted. They do not affect the order."
    elif not study.question_kind.has_options:
        marks = "The key is marked where it stands in a system's wording."
    elif any(version.passage.marked for card in cards for version in card.versions):
        marks = "The mark follows the question's evidence."
    else:
        marks = "Fill in a question's “evidence” column to have the sentence with its answer marked."
    return f"{marks} Sentences are matched automatically. On screen, each card also has the whole texts."


def _cards(findings: Findings, places: pd.DataFrame) -> Iterator[Failure]:
    behind = findings.by_system[[*scoring.QUESTION, "system", "behind"]]
    study, gaps = findings.dataset.study, gap_sentences(findings.dataset)
    asked = scoring.questions_by_id(study)
    replies = findings.replies.merge(places[scoring.QUESTION]).merge(behind)
    by_question = dict(list(replies.groupby(scoring.QUESTION)))
    for place, name in zip(places.to_dict("records"), findings.text_names(places), strict=True):
        id = (place["text"], place["language"], place["question"])
        shown = quotations(study, asked.get(id), gaps.get(id))
        systems = by_question[id].groupby("system")
        versions = [_version(findings, str(system), own, shown) for system, own in systems]
        first = _that_fit(versions)
        yield Failure(
            where=" · ".join(filter(None, (shown.kind.replace("-", " "), f"{name}, {place['question']}"))),
            finding=_finding(place["p_holm"], versions),
            clear=place["p_holm"] < ALPHA,
            summary=_counts(versions),
            language=place["language"],
            quotations=shown,
            versions=tuple(first),
            other_versions=tuple(version for version in versions if version not in first),
        )


def _version(findings: Findings, system: str, replies: pd.DataFrame, shown: Quotations) -> SystemReplies:
    kind = findings.dataset.question_kind
    verb = "believed" if kind.has_options else kind.verb
    missed = replies[replies["outcome"] != "correct"].sort_values("answers", ascending=False, kind="stable")
    misses = [
        (count, f"{verb} “{abridged(answer, 200)}”" if answer and outcome == "wrong" else _REPLIES[outcome])
        for outcome, answer, count in missed[["outcome", "answer", "answers"]].itertuples(index=False)
    ]
    if len(rest := misses[_MOST_MISSES:]) > 1:
        misses[_MOST_MISSES:] = [(sum(count for count, _ in rest), "gave other answers")]
    behind, remark = bool(replies["behind"].any()), ""
    if shown.doubted.get(system) == "":
        remark = "The writer found something left out."
    elif behind and shown.doubted and system not in shown.doubted:
        remark = "The writer saw no error here."
    correct, answers = (int(replies[column].sum()) for column in ("correct", "answers"))
    passage = shown.passages.get(system, Passage())
    return SystemReplies(system, correct, answers, behind, tuple(misses), passage, remark)


def _that_fit(versions: list[SystemReplies]) -> list[SystemReplies]:
    """Worst first. The worst and the best always show, and as many more as fit."""
    worst, *middle, best = sorted(versions, key=lambda version: version.correct / version.answers)
    room = _CARD_LINES - _lines(worst) - _lines(best)
    fit = sum(lines <= room for lines in accumulate(map(_lines, middle)))
    return [worst, *middle[:fit], best]


def _lines(version: SystemReplies) -> float:
    said = sum(len(reply) for _, reply in version.misses) + len(version.remark)
    return 0.3 + max(1, -(-cell_len(version.passage.text) // _LINE) + -(-said // _LINE))


def _card_lines(card: Failure) -> float:
    opening = (card.quotations.source.text, card.quotations.asked)
    return 3 + sum(cell_len(text) // _LINE + 1 for text in opening) + sum(map(_lines, card.versions))


def _counts(versions: list[SystemReplies]) -> str:
    def missed(side: list[SystemReplies]) -> str:
        answers = sum(one.answers for one in side)
        return f"{answers - sum(one.correct for one in side):,} of {answers:,}"

    behind, rest = ([one for one in versions if one.behind is side] for side in (True, False))
    who = named(behind[0].system) if len(behind) == 1 else counted(len(behind), "system")
    return f"Missed by {missed(behind)} readers of {who}, and by {missed(rest)} others"


def _finding(p: float, versions: list[SystemReplies]) -> str:
    if p < ALPHA:
        return f"beyond chance, {p_equals(p)}"
    misses = sum(version.answers - version.correct for version in versions if version.behind)
    return "one reader: may be a slip" if misses == 1 else ""


def _misled(rows: pd.DataFrame) -> ReportTable:
    first = rows.head(_ROWS_FOR_A_PAPER)
    believed = first["believed"].where(first["believed"] != "", first["outcome"].map(_REPLIES))
    readers = first["readers"].astype(str) + " of " + first["answers"].astype(str)
    words = first["evidence"] + " → " + first["words"].replace("", "…")
    columns = [
        labels("System", first["system"]),
        labels("The source, and the system's words", words),
        labels("Readers believed", believed, readers),
    ]
    note = "The most harmful places, by readers' answers. The words are those that the writer quoted."
    return ReportTable("misled-readers", "Where readers were misled", rows, columns, note, on_page=False)


def _weak_spots(findings: Findings, cells: pd.DataFrame, weak: list[str]) -> Iterator[ReportTable]:
    noun = findings.dataset.question_kind.noun
    rows = questions.failed_questions(cells)
    # With many readers a weak system seldom falls under half, and this count would flatter it.
    if weak and rows["failed"].any() and cells["answers"].median() < _ENOUGH_EACH:
        yield ReportTable(
            "failed-questions",
            f"{noun.capitalize()}s that each system failed on",
            rows,
            [
                labels("System", rows["system"]),
                counts("Answerable", rows["answerable"]),
                counts("Failed", rows["failed"]),
                numbers("Share", rows["share"], percent),
            ],
            f"A {noun} is answerable if at least {percent(questions.ANSWERABLE_SHARE)} of the other "
            f"systems' readers, and at least {questions.ANSWERABLE_READERS}, got it right. A system failed "
            "on it if under half of its own readers did. Readers also slip, so even a perfect translation "
            "fails on some.",
        )
    rows = questions.weakest(cells).sort_values("system")
    if len(rows):
        own = shares_of("Correct", rows["correct"] / rows["answers"], rows["answers"])
        others = shares_of("Others", rows["others_correct"] / rows["others_answers"], rows["others_answers"])
        yield ReportTable(
            "weakest-questions",
            "Where each system falls furthest behind",
            rows,
            [labels("System", rows["system"]), question_column(findings, rows), own, others],
            f"Each is the worst of many {noun}s, so it is a hint and may be chance.",
        )
