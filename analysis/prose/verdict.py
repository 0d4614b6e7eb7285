"""The answer to the researcher's question, in plain sentences. They only show what was decided."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Self

from analysis.data.dataset import Dataset, Standing
from analysis.data.scoring import scored
from analysis.findings.findings import Findings
from analysis.findings.measure import Measure, or_nan
from analysis.findings.robustness import Variant, variants
from analysis.formatting.names import capitalised, listed, named
from analysis.formatting.numbers import number, percent, whole_percent
from analysis.prose.alerts import alerts
from analysis.prose.headlines import answer, no_result, one_system
from analysis.prose.method import deciding_test
from analysis.prose.phrases import WHY_NOT, awaiting, change_under, leads, name, names, sizes
from analysis.stats.decision import PairDifference, Reason
from content.model.settings import Claim
from content.model.study import NO_TEXT
from content.problems import advice
from content.text.phrases import counted

_MOST_NAMED = 3
# The share of the texts that two systems can have in common without a word on it.
_NEARLY_ALL = 0.9
# A lead that keeps this share of its size after trimming needs no word on it.
_MOST_OF_A_LEAD = 0.75
# A score further above guessing than this is only uncertain, and to call it chance would mislead.
_NEAR_CHANCE = 0.15


@dataclass(frozen=True)
class Verdict:
    label: str
    headline: str
    details: tuple[str, ...]
    basis: str

    @property
    def sentences(self) -> tuple[str, ...]:
        return tuple(filter(None, (self.label, self.headline, *self.points)))

    @property
    def points(self) -> tuple[str, ...]:
        return (*self.details, self.basis) if self.basis else self.details


@dataclass(frozen=True)
class Assessment:
    """What the terminal, the chat and the full report all rest on."""

    findings: Findings
    variants: list[Variant]
    verdict: Verdict
    attention: tuple[str, ...]

    @classmethod
    def of(cls, dataset: Dataset, *, anytime_only: bool = False) -> Self:
        findings = Findings(dataset, anytime_only)
        others = variants(findings)
        return cls(findings, others, verdict(findings, others), tuple(alerts(findings)))


def verdict(findings: Findings, variants: Sequence[Variant]) -> Verdict:
    measure, is_alone = findings.primary, len(findings.systems) == 1
    if measure.scores.empty:
        return Verdict(_label(findings), _no_scores(findings), tuple(_ratings(findings)), "")
    # The control matters for a lone system; and for gaps, which have no known chance level.
    matters = is_alone or not findings.dataset.question_kind.has_options
    control = findings.control if matters and findings.control_score else None
    headline, *points = one_system(measure, control) if is_alone else answer(measure)
    if _all_at_chance(findings):
        headline += " No system scored clearly better than chance."
    if any(variant.changes_verdict for variant in variants):
        headline += " This result depends on the scoring rules."
    details = (
        *_review(findings),
        *filter(None, points),
        *_in_words(findings),
        *_other_texts(measure),
        *_indirect(measure),
        *_lost_readers(measure),
        *_guessing(findings),
        *([_the_control(control, findings.shown_scores[-1].adjusted)] if control else []),
        *_the_reference(measure),
        *_untested(measure),
        *_other_rules(variants),
        *_early_lead(findings),
        *_ratings(findings),
    )
    return Verdict(_label(findings), headline, details, _basis(findings))


def _no_scores(findings: Findings) -> str:
    answers, kind = scored(findings.dataset.answers), findings.dataset.question_kind
    excluded = answers.loc[answers["attention_check"] == 0, "excluded"]
    if len(excluded) and excluded.all():
        return f"There are no scores: every {kind.noun} that readers answered is excluded."
    sitting = f"sitting with {kind.plural}" if findings.ratings else "sitting"
    return f"{no_result(findings.primary)}: no {sitting} has been scored."


def _label(findings: Findings) -> str:
    if not findings.stamp:
        return ""
    dataset = findings.dataset
    readers = dataset.sittings[dataset.sittings["kind"] != "pilot"]
    if readers.empty:
        readers = dataset.sittings
    everyone = readers["participant"].nunique()
    simulated = readers.loc[readers["simulated"] == 1, "participant"].nunique()
    if simulated == everyone:
        label = "These readers are simulated: the figures say nothing about people or real translations."
        return f"{label} {dataset.simulation}".strip()
    if not simulated:
        return "The pilot had simulated readers. They are not in the scores."
    return f"Simulated readers are mixed in ({simulated:,} of {everyone:,}): do not publish these figures."


def _with_reason(measure: Measure, reason: Reason) -> list[PairDifference]:
    """The largest first; but the headline is about the systems, so the reference's pairs come last."""
    decision = measure.decision
    pairs = (pair for pair in decision.shown_pairs if pair.reason is reason)
    return sorted(pairs, key=lambda pair: (pair.involves(decision.rules.reference), -pair.size))


def _in_words(findings: Findings) -> Iterator[str]:
    """What a score on contrast questions is, and each lead as a number of misunderstandings."""
    if findings.primary.is_rating or not (rate := findings.questions_in_1000_words):
        return
    said = (
        "The score is the share of right answers at places where the systems differ. "
        "It is not the share of a text that is understood."
    )
    if wins := findings.decision.wins[:_MOST_NAMED]:
        extra = (
            f"{number(rate * pair.size)} more{' misunderstandings' * (pair is wins[0])} "
            f"with {named(pair.behind)} than with {named(pair.ahead)}"
            for pair in wins
        )
        said += (
            f" For every 1,000 source words that were searched, readers had {listed(extra)}. "
            "That is a lower bound, since not every error got a question."
        )
    yield said


def _other_texts(measure: Measure) -> Iterator[str]:
    """Whether the leads should hold on texts that were not read."""
    decision, wins = measure.decision, measure.decision.wins
    if decision.rules.claim is Claim.SIMILAR_TEXTS:
        if lucky := [pair for pair in decision.asked_pairs if pair.reason is Reason.OTHER_TEXTS]:
            yield (
                f"For {leads(lucky)}, the lead shows on the study's own texts, but is not clear: it varies "
                "from text to text. More texts would help more than more readers."
            )
        for reason in (Reason.FEW_TEXTS, Reason.ONE_SYSTEM_EACH):
            if (pairs := _with_reason(measure, reason)) and len(pairs) < len(decision.pairs):
                yield f"{WHY_NOT[reason]} So there is no result for {leads(pairs)}."
        return
    held, unsure = ([pair for pair in wins if pair.holds_for_new_texts is holds] for holds in (True, False))
    subject, s = ("clear difference", "s") if len(wins) == 1 else ("clear differences", "")
    if held and unsure:
        yield (
            f"On other texts of the same kind, the difference should also hold for {leads(held)}. "
            f"For {leads(unsure)}, the study cannot say."
        )
    elif held:
        yield f"The {subject} should also hold on other texts of the same kind."
    elif unsure:
        why = dict.fromkeys(WHY_NOT[pair.new_texts_withheld] for pair in unsure if pair.new_texts_withheld)
        yield " ".join([f"The study cannot say whether the {subject} also hold{s} on other texts.", *why])
    if any(pair.is_no_worse for pair in decision.pairs):
        yield "“No worse” is shown for the study's own texts. It may not hold on others."


def _indirect(measure: Measure) -> Iterator[str]:
    """Wins between systems that were not read on the same texts, or at the same time."""
    decision = measure.decision
    if apart := [pair for pair in decision.wins if not pair.shared_texts or not pair.shared_stages]:
        yield (
            f"For {leads(apart)}, the two were not read on the same texts, or not in the same stage of the "
            "study: their difference comes from comparing each with other systems."
        )
    pair = min(decision.wins, key=lambda pair: pair.shared_texts, default=None)
    if pair and 0 < pair.shared_texts < _NEARLY_ALL * decision.texts and not decision.fates:
        both = names(measure, (pair.ahead, pair.behind))
        yield (
            f"Not every text was read in every system. For example, {both} "
            f"have only {pair.shared_texts:,} of the study's {decision.texts:,} texts in common."
        )


def _lost_readers(measure: Measure) -> Iterator[str]:
    """The wins that were withheld because the leader lost more readers, and those that stood even so."""
    withheld = _with_reason(measure, Reason.LOST_READERS)
    if withheld and (trimmed := withheld[0].trimmed):
        first, second = name(measure, withheld[0].ahead), name(measure, withheld[0].behind)
        more, fewer = (whole_percent(loss.share) for loss in (trimmed.leader_loss, trimmed.other_loss))
        yield (
            f"{capitalised(first)} scored {sizes(measure, withheld[:1])} higher than {second}, "
            f"but this does not count as a win. It lost {more} of its sittings (abandoned, erased or left "
            f"out), while {second} lost {fewer}. If the weakest readers are the ones who left, the score of "
            f"{first} is too high."
        )
    if withheld[1:]:
        yield f"For the same reason, there is no win for {leads(withheld[1:])}."
    wins = measure.decision.wins
    if stood := [p for p in wins if p.trimmed and abs(p.trimmed.difference) < _MOST_OF_A_LEAD * p.size]:
        yield (
            f"For {leads(stood)}, the leader lost more readers than the other. The lead is still clear "
            "after allowing for that, but it may be smaller than it looks."
        )


def _review(findings: Findings) -> Iterator[str]:
    if findings.primary.is_rating or not (count := findings.awaiting_review):
        return
    scores = "The scores, and the comparison with no text," if findings.control else "The scores"
    said = f"{awaiting(count)} A word that differs from the key may mean the same. "
    said += f"{scores} count these as wrong. "
    if len(findings.systems) > 1:
        said += "A win between systems must also stand with them counted as right. "
    if withheld := _with_reason(findings.primary, Reason.UNREVIEWED):
        said += f"That withholds the win of {leads(withheld)}. "
    how = advice("Run `matura review`", "Send /review")
    if findings.dataset.standing is Standing.IMPORTED:
        how = advice("Fill in review.csv, beside the report, and pass it with --review", "Review them")
    yield f"{said}{how}."


def _untested(measure: Measure) -> Iterator[str]:
    systems, pairs = measure.decision.rules.systems, measure.decision.pairs
    tested = {system for pair in pairs if pair.difference is not None for system in (pair.a, pair.b)}
    missing = [pair for pair in pairs if pair.difference is None]
    read = {score.system for score in measure.decision.systems if score.sittings}
    if other_stage := [pair for pair in missing if not pair.shared_stages and {pair.a, pair.b} <= read]:
        yield (
            f"The study cannot compare {_each_with(other_stage)}, because they were not read in the same "
            "stage (a period or wave of the study). One stage can have better readers than another."
        )
        missing = [pair for pair in missing if pair not in other_stage]
        systems = tuple(system for system in systems if not any(p.involves(system) for p in other_stage))
    if tested and (unread := [system for system in systems if system not in tested]):
        yield f"There is not enough data on {names(measure, unread)}."
    if apart := [pair for pair in missing if {pair.a, pair.b} <= tested]:
        yield f"There is not enough data to compare {_each_with(apart)}."
    if missing:
        yield "A comparison needs several readers for each system, on texts that the systems share."


def _each_with(pairs: Sequence[PairDifference]) -> str:
    return listed((f"{named(pair.a)} with {named(pair.b)}" for pair in pairs), 4)


def _at_chance(findings: Findings) -> list[str]:
    """The systems whose scores are near what guessing gives, and not clearly above it."""
    if findings.primary.is_rating or findings.chance_level is None:
        return []
    return [
        score.system
        for score in findings.decision.ranked
        if score.system in findings.not_above_chance
        and or_nan(score.adjusted) < findings.chance_level + _NEAR_CHANCE
        and score.interval
        and score.interval.high < 1
    ]


def _all_at_chance(findings: Findings) -> bool:
    scored = {score.system for score in findings.decision.systems if score.adjusted is not None}
    competing = scored.intersection(findings.decision.competitors)
    return bool(competing) and competing <= set(_at_chance(findings))


def _guessing(findings: Findings) -> Iterator[str]:
    if systems := _at_chance(findings):
        yield (
            f"With {names(findings.primary, systems)}, readers scored no better than chance, as far as the "
            f"study can tell. Guessing would score about {percent(or_nan(findings.chance_level))}."
        )
        if _all_at_chance(findings):
            yield "Before you use these scores, check the answer keys, and that readers read the texts."


def _the_reference(measure: Measure) -> Iterator[str]:
    """It is the level to reach, and no competitor. Steps and a baseline have said what they test of it."""
    decision, reference = measure.decision, measure.decision.rules.reference
    score = next((score.adjusted for score in decision.systems if score.system == reference), None)
    if score is None or reference in decision.competitors or decision.rules.baseline:
        return
    said = (
        f"{capitalised(name(measure, reference))} scored {measure.show_level(score)}. "
        "It shows the level for the systems to reach, and is not ranked with them."
    )
    yield said if decision.rules.by_steps else " ".join([said, *_against(measure, reference)])


def _the_control(control: Measure, level: float | None) -> str:
    said = f"Readers who had no text scored {control.show_level(level)}, adjusted to the same mix of texts."
    if len(control.decision.pairs) == 1:
        return said
    return " ".join([said, "That is the level to beat on these texts.", *_against(control, NO_TEXT)])


def _against(measure: Measure, level: str) -> Iterator[str]:
    """Which systems are above the reference or the control, which are below, and which are near."""
    pairs = (p for p in measure.decision.shown_pairs if p.involves(level) and p.difference is not None)
    tested = {pair.a if pair.b == level else pair.b: pair for pair in pairs}
    above = [system for system, pair in tested.items() if pair.winner == system]
    below = [system for system, pair in tested.items() if pair.winner == level]
    for where, group in (("above", above), ("below", below)):
        if group:
            by = sizes(measure, [tested[system] for system in group])
            yield f"{names(measure, group)} {'are' if group[1:] else 'is'} clearly {where} it, by {by}."
    if near := [system for system, pair in tested.items() if not pair.winner]:
        yield f"For {names(measure, near)}, the difference from it is not clear."


def _other_rules(variants: Sequence[Variant]) -> Iterator[str]:
    if changing := [variant for variant in variants if variant.changes_verdict]:
        first, *others = changing
        more = f" The verdict also changes under {counted(len(others), 'other rule')}." if others else ""
        yield f"Matura also tried other rules for scoring. {change_under(first)}{more}"


def _early_lead(findings: Findings) -> Iterator[str]:
    if findings.decision.wins and findings.rules.anytime and not findings.dataset.standing.single_look:
        yield "A result found by watching the scores often looks too large: expect a smaller difference."


def _ratings(findings: Findings) -> Iterator[str]:
    rated = [one for one in findings.ratings if one is not findings.primary and one.decision.asked_pairs]
    said = [next(answer(measure)) for measure in rated if measure.decision.wins]
    if level := [measure.name for measure in rated if not measure.decision.wins]:
        rules = findings.rules
        where = "at any step" if rules.by_steps else "between the systems"
        where = "from the baseline" if rules.baseline else where
        said.append(
            f"Their ratings of {listed(level)} show no clear difference {where}{' so far' * rules.running}."
        )
    if said:
        said[0] = f"Readers also gave ratings, from 1 to 4. {said[0]}"
    yield from said


def _basis(findings: Findings) -> str:
    sittings = counted(findings.decision.sittings, "sitting")
    if findings.ratings:
        asked = "a rating" if findings.primary.is_rating else findings.dataset.question_kind.plural
        sittings += f" with {asked}"
    models = findings.dataset.review_models
    judged = f"Some typed answers are model-judged, by {listed(models)}. " if models else ""
    return (
        f"Based on {sittings} by {counted(findings.decision.participants, 'reader')}. {judged}"
        "A sitting is one person reading one translation. "
        f"A difference is clear only if it is statistically significant. {deciding_test(findings)}"
    )
