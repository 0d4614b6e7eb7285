"""The answer to the researcher's question, in plain sentences."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from analysis.claims import (
    Claim,
    lead_name,
    leads,
    margin,
    overlap,
    ranking_claims,
    step_claims,
    steps_in_doubt,
    texts_behind,
    these_texts,
    widest,
)
from analysis.comparison import PairDifference
from analysis.dataset import Standing
from analysis.findings import Findings
from analysis.measure import Measure, known
from analysis.phrases import listed, named
from analysis.robustness import Variant
from content.phrases import counted

_MOST_CLAIMS = 4
_ANYTIME = "the anytime-valid test decides, which stays honest however often you look"
_TESTS = {
    Standing.RUNNING: f"The study has not ended, so {_ANYTIME}.",
    Standing.REACHED_PLAN: "The study reached its planned size or date, so the ordinary test decides.",
    Standing.CLOSED_EARLY: f"The study was closed early, so {_ANYTIME} but needs more readers.",
    Standing.EXTENDED: f"The study was extended or replanned, so {_ANYTIME} but needs more readers.",
    Standing.NO_PLAN: f"The study had no planned size, so {_ANYTIME} but needs more readers.",
    Standing.IMPORTED: "The ordinary test decides. It assumes a single look: that you did not choose when "
    "to stop by watching the results.",
}


@dataclass(frozen=True)
class Verdict:
    label: str
    headline: str
    details: tuple[str, ...]
    basis: str

    @property
    def sentences(self) -> tuple[str, ...]:
        return tuple(filter(None, (self.label, self.headline, *self.details, self.basis)))


def verdict(findings: Findings, variants: Sequence[Variant]) -> Verdict:
    measure = findings.primary
    if measure.scores.empty:
        sitting = "sitting with questions" if findings.ratings else "sitting"
        return Verdict(_label(findings), f"{_no_answer(findings)}: no {sitting} has been scored.", (), "")
    claims = claims_on(findings, measure)
    headline, *details = _shown(findings, claims) if claims else _not_shown(findings)
    if changed := dict.fromkeys((pair.a, pair.b) for variant in variants for pair in variant.changed):
        stands = claims and not any((pair.a, pair.b) in changed for pair in claims[0].pairs)
        headline += f" {'Other differences depend' if stands else 'The result depends'} on the scoring rules."
        first, *others = (variant for variant in variants if variant.changed)
        more = f" The result also changes under {counted(len(others), 'other rule')}." * bool(others)
        details.append(first.sentence + more)
    details += _ratings(findings)
    return Verdict(_label(findings), headline, tuple(details), _basis(findings))


def claims_on(findings: Findings, measure: Measure) -> list[Claim]:
    if measure.steps and findings.decided_by_steps:
        return step_claims(measure, measure.steps)
    return ranking_claims(measure)


def _open(findings: Findings) -> bool:
    return findings.dataset.standing is Standing.RUNNING


def _no_answer(findings: Findings) -> str:
    return "Too early to say" if _open(findings) else "No result"


def _label(findings: Findings) -> str:
    if not findings.stamp:
        return ""
    simulated, everyone = (
        findings.dataset.simulated_readers,
        findings.dataset.sittings["participant"].nunique(),
    )
    if simulated == everyone:
        label = "These readers are simulated: the figures say nothing about people or real translations."
        return f"{label} {findings.dataset.simulation}".strip()
    return f"Simulated readers are mixed in ({simulated:,} of {everyone:,}): do not publish these figures."


def _shown(findings: Findings, claims: list[Claim]) -> Iterator[str]:
    measure, first = findings.primary, claims[0]
    scope = (
        ", and this should hold for texts like them"
        if first.holds_for_new_texts
        else "; not shown for others"
    )
    yield f"{first.words} on {texts_behind(measure, first)}{scope}."
    yield leads(measure, first)
    if first.lacks_texts(measure):
        yield overlap(measure, first)
    for claim in claims[1:_MOST_CLAIMS]:
        here = ", on the texts compared" if claim.lacks_texts(measure) else ", on these texts"
        scope = "; this should hold for new texts too" if claim.holds_for_new_texts else here
        only = measure.all_pairs.texts == 1
        yield f"{claim.words}, by {margin(measure, claim)}{'' if only else scope}."
    if more := sum(len(claim.pairs) for claim in claims[_MOST_CLAIMS:]):
        yield f"The report lists {counted(more, 'more difference')}."
    yield from _undecided(findings)
    yield from _unread(findings)
    if not findings.single_look and findings.dataset.standing is not Standing.REACHED_PLAN:
        yield "A winner found by watching the results tends to look better than it is: expect a smaller gap."


def _undecided(findings: Findings) -> Iterator[str]:
    comparison = findings.deciding(findings.primary)
    pairs = [pair for pair in comparison.pairs if pair.difference is not None and not pair.winner]
    if findings.decided_by_steps:
        yield from filter(None, [steps_in_doubt(comparison)])
    elif len(pairs) == 1:
        between = f"{named(pairs[0].a)} and {named(pairs[0].b)}"
        yield f"The gap between {between} may be chance, which does not make them equal."
    elif pairs:
        yield f"The gaps in the other {len(pairs)} pairs may be chance, which does not make them equal."


def _unread(findings: Findings) -> Iterator[str]:
    pairs = findings.deciding(findings.primary).pairs
    tested = {system for pair in pairs if pair.difference is not None for system in (pair.a, pair.b)}
    if unread := [named(system) for system in findings.systems if system not in tested]:
        yield f"There is not enough data on {listed(unread)}."
    apart = (pair for pair in pairs if pair.difference is None and {pair.a, pair.b} <= tested)
    if untested := [f"{named(pair.a)} with {named(pair.b)}" for pair in apart]:
        yield f"There is not enough data on shared texts to compare {listed(untested, 4)}."


def _not_shown(findings: Findings) -> Iterator[str]:
    measure = findings.primary
    comparison = findings.deciding(measure)
    pair = widest(comparison.pairs)
    if len(findings.systems) == 1:
        only = comparison.systems[0]
        yield f"There is nothing to compare: {named(only.system)} is the only system."
        yield f"Its average is {measure.show_level(only.score)}."
        return
    if pair is None:
        yield f"{_no_answer(findings)}: not enough data to compare systems."
        yield "A comparison needs several readers for each system, on texts that the systems share."
        return
    quality = f"rated higher for {measure.name}" if measure.is_rating else "understood better"
    if _open(findings) and findings.decided_by_steps:
        yield f"Too early to say whether any step changes {measure.name}."
    elif _open(findings):
        yield f"Too early to say which system is {quality}."
    elif findings.decided_by_steps:
        yield f"No step was shown to change {measure.name} on {these_texts(comparison.texts)}."
    else:
        yield f"No system was shown to be {quality} than another on {these_texts(comparison.texts)}."
    yield _widest_gap(measure, pair, of_steps=findings.decided_by_steps)
    if not _open(findings):
        yield "That does not show that the systems are equal."
    yield from _unread(findings)


def _widest_gap(measure: Measure, pair: PairDifference, *, of_steps: bool) -> str:
    interval = measure.interval(pair)
    anything = interval.low <= -1 and interval.high >= 1
    if abs(known(pair.difference)) < 1e-9:
        possible = "any size" if anything else f"{measure.show_gaps(interval)} {measure.unit}"
        return f"The systems are level, but a gap of {possible} is possible."
    start = f"The widest gap{' tested' * of_steps}, {lead_name(pair)}, is"
    if anything:
        size = measure.show_gap(abs(known(pair.difference)), signed=False)
        return f"{start} {size} {measure.unit}, but with so few readers the true gap could be anything."
    if interval.low > 0 or interval.high < 0:
        return (
            f"{start} {measure.lead(pair)}. That interval leaves out zero, but the deciding test is "
            "stricter: it allows for every comparison made, and does not rule out chance."
        )
    return f"{start} {measure.lead(pair)}, and may be chance."


def _ratings(findings: Findings) -> Iterator[str]:
    for measure in findings.ratings:
        if measure is not findings.primary and (claims := claims_on(findings, measure)):
            yield f"{claims[0].words} on {texts_behind(measure, claims[0])}."


def _basis(findings: Findings) -> str:
    found, standing = findings.primary.all_pairs, findings.dataset.standing
    test = f"Here {_ANYTIME}." if findings.anytime_only and standing.single_look else _TESTS[standing]
    kind = "with a rating" if findings.primary.is_rating else "with questions"
    sittings = counted(found.sittings, "sitting") + f" {kind}" * bool(findings.ratings)
    readers = counted(found.participants, "reader")
    return f"Based on {sittings} by {readers}; a sitting is one person reading one translation. {test}"
