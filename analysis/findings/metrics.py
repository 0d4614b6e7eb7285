"""Other metrics: how well the study's own agree with its readers, and BLEU and chrF from sacreBLEU."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from analysis.data import scoring
from analysis.findings.findings import Findings
from analysis.stats.correlation import Correlation, pearson, within_texts
from analysis.stats.decision import Decision, PairDifference
from content.model.study import Cell, Study
from content.text.cleaning import one_line
from content.text.languages import usual_script

_TIE = 1e-9
# BLEU's usual tokeniser needs spaces, and those for Japanese and Korean need further downloads.
_TOKENISERS = dict.fromkeys(("Hans", "Hant", "Hani"), "zh") | dict.fromkeys(
    ("Jpan", "Kore", "Thai", "Laoo", "Khmr", "Mymr", "Tibt"), "char"
)


@dataclass(frozen=True)
class Agreement:
    """`scores` are the metric's own, for the systems that readers scored too.

    A positive correlation means agreement, whichever way the metric runs. The `pairs` are those that the
    verdict compared. The metric prefers the `same` system as readers, the `opposite` one, or neither.
    """

    metric: str
    lower_is_better: bool
    scores: dict[str, float]
    by_system: Correlation | None
    texts: int
    by_text: Correlation | None
    pairs: tuple[PairDifference, ...]
    same: tuple[PairDifference, ...]
    opposite: tuple[PairDifference, ...]


def agreements(findings: Findings) -> list[Agreement]:
    """The reference is left out: most metrics measure likeness to it."""
    study = findings.dataset.study
    if not study or not study.metrics:
        return []
    sittings = findings.primary.scores
    sittings = sittings[sittings["system"] != findings.rules.reference]
    cells = sittings.groupby(scoring.CELL)["score"].mean().reset_index(name="readers")
    rows = pd.DataFrame(row.model_dump() for row in study.metrics)
    return [
        _agreement(findings.decision, str(name), own, cells)
        for name, own in rows.groupby("metric", sort=False)
    ]


def _agreement(decision: Decision, metric: str, rows: pd.DataFrame, cells: pd.DataFrame) -> Agreement:
    lower = bool(rows["lower_is_better"].any())
    sign = -1 if lower else 1
    readers = {one.system: one.adjusted for one in decision.systems if one.adjusted is not None}
    readers.pop(decision.rules.reference, None)
    own = _system_scores(rows[rows["system"].isin(readers)])
    scores = {system: own[system] for system in readers if system in own}
    by_system = pearson(sign * np.array(list(scores.values())), np.array([readers[name] for name in scores]))

    both = _on_texts(rows, cells)
    texts = np.asarray(both.groupby(scoring.TEXT).ngroup(), dtype=np.intp)
    by_text = within_texts(sign * both["score"].to_numpy(), both["readers"].to_numpy(), texts)

    def lead(pair: PairDifference) -> float:
        return sign * (scores[pair.ahead] - scores[pair.behind])

    pairs = tuple(
        pair
        for pair in decision.shown_pairs
        if pair.a in scores and pair.b in scores and abs(pair.difference or 0) > _TIE
    )
    same = tuple(pair for pair in pairs if lead(pair) > _TIE)
    opposite = tuple(pair for pair in pairs if lead(pair) < -_TIE)
    return Agreement(metric, lower, scores, by_system, len(set(texts)), by_text, pairs, same, opposite)


def _system_scores(rows: pd.DataFrame) -> dict[str, float]:
    """Scores for whole systems, or the means over the texts on which every system has one. Never a mix."""
    whole = rows[rows["text"] == ""].groupby("system")["score"].mean()
    each = rows[rows["text"] != ""].pivot(index=scoring.TEXT, columns="system", values="score")
    means = each.dropna().mean().dropna()
    chosen = whole if len(whole) >= len(means) else means
    return {str(system): float(score) for system, score in chosen.items()}


def _on_texts(rows: pd.DataFrame, cells: pd.DataFrame) -> pd.DataFrame:
    """The cells that have both scores, on the texts that have two such cells or more."""
    both = cells.merge(rows.rename(columns={"language": "named"}), on=["text", "system"])
    both = both[(both["named"] == "") | (both["named"] == both["language"])]
    both = both.sort_values("named").drop_duplicates(scoring.CELL, keep="last").sort_values(scoring.CELL)
    return both[both.duplicated(scoring.TEXT, keep=False)]


@dataclass(frozen=True)
class Metrics:
    """`scores` has each system's `bleu` and `chrf` over `texts`, each of which is one segment."""

    texts: tuple[str, ...]
    scores: dict[str, dict[str, float]]
    signature: str


def metrics(study: Study, reference: str, language: str, read: set[str]) -> Metrics | None:
    """On the texts among `read` that the reference and every other system translated into `language`."""
    cells = {row.cell: one_line(row.translation) for row in study.translations if row.language == language}
    present = {cell.system for cell in cells} | {reference}
    texts = tuple(text for text in sorted(read) if all((text, language, one) in cells for one in present))
    if len(present) < 2 or not texts:
        return None
    from sacrebleu.metrics.bleu import BLEU
    from sacrebleu.metrics.chrf import CHRF

    wording = {system: [cells[Cell(text, language, system)] for text in texts] for system in present}
    references = [wording.pop(reference)]
    tokeniser = _TOKENISERS.get(usual_script(language), "13a")
    bleu, chrf = BLEU(tokenize=tokeniser, references=references, force=True), CHRF(references=references)
    scores = {
        system: {"bleu": bleu.corpus_score(lines, None).score, "chrf": chrf.corpus_score(lines, None).score}
        for system, lines in wording.items()
    }
    return Metrics(texts, scores, f"BLEU {bleu.get_signature()}; chrF {chrf.get_signature()}")
