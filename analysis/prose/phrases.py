"""The phrases from which the verdict's sentences are made. A pair always reads as its b against its a."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from analysis.findings.measure import Measure
from analysis.findings.robustness import Variant
from analysis.formatting.names import listed, named
from analysis.formatting.numbers import from_to, number
from analysis.stats.decision import PairDifference, Reason
from content.model.settings import MIN_SHARED_TEXTS
from content.text.phrases import counted

WHY_NOT = {
    Reason.CHANCE: "This may be due to chance.",
    Reason.OTHER_TEXTS: "But this varies from text to text, so it may be luck with these texts.",
    Reason.FEW_TEXTS: f"A claim about similar texts needs {MIN_SHARED_TEXTS} texts read with both systems.",
    Reason.ONE_SYSTEM_EACH: "A claim about similar texts needs readers who see more than one system.",
    Reason.LOST_READERS: "But the one ahead lost more of its readers, which could explain the difference.",
    Reason.UNREVIEWED: "But this could come from its wording alone: typed answers await review.",
    Reason.RACE_RULES: "But the race ended sooner than its rules allow on these answers.",
}
EXAGGERATION = (
    "A race stops reading a system when its score is unusually low or high, which is partly luck. So a "
    "dropped system probably scored below its true level, and an early winner above: expect smaller leads."
)


def name(measure: Measure, system: str) -> str:
    """The reference is always called the reference."""
    if system != measure.decision.rules.reference:
        return named(system)
    return "the reference" if system.casefold() == "reference" else f"the reference ({named(system)})"


def names(measure: Measure, systems: Iterable[str], most: int = 6) -> str:
    return listed((name(measure, system) for system in systems), most)


def leads(pairs: Iterable[PairDifference], most: int = 4) -> str:
    return listed((f"{named(pair.ahead)} over {named(pair.behind)}" for pair in pairs), most)


def step_name(measure: Measure, step: PairDifference) -> str:
    return f"from {name(measure, step.a)} to {name(measure, step.b)}"


def sizes(measure: Measure, pairs: Sequence[PairDifference]) -> str:
    """How large the differences are, from the smallest to the largest."""
    ordered = sorted(pair.size for pair in pairs)
    low, high = (measure.show_gap(gap, signed=False) for gap in (ordered[0], ordered[-1]))
    return f"{from_to(low, high)} {measure.unit}"


def awaiting(count: int) -> str:
    return f"{counted(count, 'typed answer')} {'awaits' if count == 1 else 'await'} review."


def margin_size(measure: Measure) -> str:
    points = number(measure.gap((measure.decision.rules.margin or 0) / 100), 2).rstrip("0").rstrip(".")
    return f"{points} {measure.unit.removesuffix('s') if points == '1' else measure.unit}"


def change_under(variant: Variant) -> str:
    """A sentence on the results that another scoring rule changes, in the words of the table of pairs."""
    pairs = defaultdict(list)
    for pair in variant.changed:
        pairs[pair.label].append(f"{named(pair.b)} against {named(pair.a)}")
    changes = "; ".join(f"the result becomes “{label}” for {listed(own, 3)}" for label, own in pairs.items())
    rule = f"{variant.rule[0].lower()}{variant.rule[1:]}"
    return f"With {rule}, {changes or 'the race has another result'}."
