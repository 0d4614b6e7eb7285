"""A measure's scores and differences as charts."""

import math

from analysis.claims import widest
from analysis.comparison import Comparison, PairDifference, SystemScore
from analysis.figures.charts import Intervals, Point, Steps
from analysis.measure import Measure, from_the_leader, sides
from analysis.phrases import one_line


def score_point(measure: Measure, score: SystemScore) -> Point:
    low, high = map(measure.level, measure.interval(score))
    return Point(
        one_line(score.system), measure.level(score.adjusted), low, high, measure.show_level(score.adjusted)
    )


def score_axis(measure: Measure) -> tuple[str, tuple[float, float]]:
    return (
        (f"{measure.name.capitalize()} (1 to 4)", (1, 4))
        if measure.is_rating
        else ("Correct answers (%)", (0, 100))
    )


def scores_chart(measure: Measure, *, in_order: bool) -> Intervals | None:
    scores = measure.all_pairs.systems if in_order else measure.ranked
    if all(score.adjusted is None for score in scores):
        return None
    return Intervals([score_point(measure, score) for score in scores], *score_axis(measure))


def steps_chart(measure: Measure, steps: Comparison) -> Steps | None:
    # There is a pair for each step and one for the whole way: as many as ordered systems, which come first.
    points = [score_point(measure, score) for score in steps.systems[: len(steps.pairs)]]
    if all(math.isnan(point.value) for point in points):
        return None
    clear = frozenset(place for place, pair in enumerate(steps.pairs[:-1]) if pair.winner)
    return Steps(points, *score_axis(measure), clear)


def differences_chart(measure: Measure, pairs: list[PairDifference]) -> Intervals | None:
    if widest(pairs) is None:
        return None
    points = [_lead_point(measure, pair) for pair in pairs if pair.difference is not None]
    low, high = min(0, *(point.low for point in points)), max(point.high for point in points)
    room = 0.06 * (high - low)
    axis = f"Lead ({measure.unit})"
    return Intervals(points, axis, (low - room, high + room), around_zero=True)


def _lead_point(measure: Measure, pair: PairDifference) -> Point:
    ahead, behind = sides(pair)
    low, high = map(measure.gap, from_the_leader(pair, measure.interval(pair)))
    lead = abs(pair.difference or 0)
    label = f"{one_line(ahead)}\nover {one_line(behind)}"
    return Point(label, measure.gap(lead), low, high, measure.show_gap(lead), filled=bool(pair.winner))
