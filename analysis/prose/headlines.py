"""The answer to each goal: a headline, and then its details.

A lead has no sign. A change from a step, the baseline or no text has that of the report's tables.
"""

from collections.abc import Iterator, Sequence

from analysis.data.scoring import TEXT
from analysis.findings.measure import INFORMATIVENESS, Measure
from analysis.formatting.names import capitalised, listed, named
from analysis.formatting.numbers import these_texts
from analysis.prose.phrases import EXAGGERATION, WHY_NOT, leads, margin_size, name, names, sizes, step_name
from analysis.stats.decision import PairDifference, PairResult, RaceHistory, Reason
from analysis.stats.rules import MIN_DOCUMENTS
from content.model.race import ROUNDS
from content.model.settings import Claim, Goal
from content.problems import advice
from content.text.phrases import counted

_MOST_GROUPS = 4
_MOST_PAIRS = 3
_MOST_NAMED = 2
_MOST_LINES = 6
# For each measure: its verb, and the words for better and best.
_WORDS = {
    INFORMATIVENESS: ("understood", "better", "best"),
    "comprehensibility": ("rated", "easier to understand", "easiest to understand"),
    "fluency": ("rated", "more fluent", "most fluent"),
}
_HIDDEN = {
    Reason.LOST_READERS: "it lost more readers than the baseline",
    Reason.UNREVIEWED: "typed answers await review",
    Reason.OTHER_TEXTS: "the difference varies from text to text",
}

Wins = Sequence[PairDifference]


def answer(measure: Measure) -> Iterator[str]:
    decision, rules = measure.decision, measure.decision.rules
    reasons = {pair.reason for pair in decision.asked_pairs}
    if not reasons:
        yield f"{no_result(measure)}: there is not enough data to compare the systems."
    elif reasons in ({Reason.FEW_TEXTS}, {Reason.ONE_SYSTEM_EACH}):
        yield f"{no_result(measure)}. {_why_not(decision.asked_pairs[0])}"
        if not rules.running:
            yield advice("For a result about these texts alone, use `matura analyze --claim these-texts`.")
    elif rules.by_steps:
        yield from _steps(measure)
    else:
        yield from {Goal.RANKING: _ranking, Goal.BEST: _best, Goal.BASELINE: _baseline}[rules.goal](measure)


def no_result(measure: Measure) -> str:
    return "Too early to say" if measure.decision.rules.running else "No result"


def _ranking(measure: Measure) -> Iterator[str]:
    decision, groups = measure.decision, _groups(measure)
    unclear = [pair for pair in decision.asked_pairs if not pair.winner]
    by_chance = [pair for pair in unclear if pair.reason is Reason.CHANCE]
    if not groups:
        yield _no_winner(measure, unclear)
        if not decision.rules.running and by_chance == unclear:
            yield "This does not mean that the systems are equal. A larger study could find a difference."
        return
    if decision.leader:
        yield _winner(measure, decision.leader, groups[0])
    else:
        yield f"{_stated(measure, groups[0])} {_cannot_say(measure)} which system is best."
    yield from _in_detail(measure, groups)
    if by_chance:
        yield f"Any lead of {leads(by_chance)} may be due to chance. This does not mean that they are equal."


def _best(measure: Measure) -> Iterator[str]:
    decision, race, groups = measure.decision, measure.decision.race, _groups(measure)
    in_the_race = race.contenders if race and not race.replanned else decision.competitors
    leader = decision.best or next(system for system in decision.competitors if system in in_the_race)
    own = sorted((pair for pair in decision.asked_pairs if pair.involves(leader)), key=lambda pair: pair.size)
    unclear = [pair for pair in own if pair.winner != leader]
    if decision.best:
        yield _winner(measure, leader, [pair for pair in own if pair.winner == leader])
    elif race and race.overturned and race.announced and not race.replanned:
        cause = "corrections and exclusions" if race.corrected else "the sittings that were lost later"
        yield (
            f"There is no winner. The race named {named(race.announced)}, but after {cause}, "
            "its win no longer follows from the answers."
        )
    else:
        where = "" if decision.rules.running else f" on {_scope(measure)}"
        closest = next((pair for pair in unclear if pair.b == leader or not pair.size), None)
        how = "scored highest," if leader == decision.competitors[0] else "scored"
        why = f" {_unclear(measure, closest, how)}" if closest else ""
        yield f"{_cannot_say(measure)} which system is best{where}.{why}"
    others = names(measure, (pair.a if pair.b == leader else pair.b for pair in unclear), 8)
    if unclear and decision.best:
        yield (
            f"Its lead over {others} is not clear by itself. The race's rules do not need that: "
            "a system is out once any other is far enough ahead of it."
        )
    elif unclear:
        more = "" if decision.rules.running else " This does not mean that they are equal."
        yield f"{capitalised(name(measure, leader))} is not clearly ahead of {others}.{more}"
    if race:
        yield from _course(measure, race)
    if groups and groups[0][0].b != decision.best:
        yield _stated(measure, groups[0])
    yield from _in_detail(measure, groups)
    if race and race.exaggerated:
        yield EXAGGERATION


def _groups(measure: Measure) -> list[Wins]:
    """The wins among the systems, from the top down. Systems that beat the same others share a group."""
    beaten: dict[str, list[PairDifference]] = {}
    for pair in measure.decision.wins:
        beaten.setdefault(pair.ahead, []).append(pair)
    groups: dict[tuple[str, ...], list[PairDifference]] = {}
    for wins in beaten.values():
        groups.setdefault(tuple(pair.a for pair in wins), []).extend(wins)
    return list(groups.values())


def _winner(measure: Measure, system: str, wins: Wins) -> str:
    verb, _, best = _WORDS[measure.name]
    among = len(measure.decision.competitors)
    if among == 2 and wins:
        return _stated(measure, wins)
    said = f"Of the {among} systems, readers {verb} {named(system)} {best} on {_scope(measure, wins)}."
    if not wins:
        return said
    closest = min(wins, key=lambda pair: pair.size)
    is_next = closest.a == next(other for other in measure.decision.competitors if other != system)
    return f"{said} It is {size(measure, closest)} ahead of {'the next, ' * is_next}{named(closest.a)}."


def _stated(measure: Measure, wins: Wins) -> str:
    verb, better, _ = _WORDS[measure.name]
    winners = dict.fromkeys(pair.b for pair in wins)
    who = names(measure, winners, _MOST_PAIRS)
    if len(winners) == len(measure.decision.competitors) - 1 > 2:
        who = f"each of the other {len(winners)} systems"
    whom = names(measure, dict.fromkeys(pair.a for pair in wins), _MOST_PAIRS)
    by = size(measure, wins[0]) if len(wins) == 1 else sizes(measure, wins)
    return f"Readers {verb} {who} {better} than {whom} on {_scope(measure, wins)}, by {by}."


def _in_detail(measure: Measure, groups: Sequence[Wins]) -> Iterator[str]:
    """The first group's leads, each with its interval; then the other groups."""
    if not groups:
        return
    first = sorted(groups[0], key=lambda pair: pair.size)
    if first[0].b == measure.decision.leader or len(first) == 1:
        # The closest has been given with its interval.
        first = first[1:]
    for pair in first if len(first) <= _MOST_PAIRS else (first[0], first[-1]):
        ahead, behind = name(measure, pair.b), name(measure, pair.a)
        yield f"{capitalised(ahead)} is ahead of {behind} by {size(measure, pair)}."
    yield from (_stated(measure, wins) for wins in groups[1:_MOST_GROUPS])
    if more := sum(map(len, groups[_MOST_GROUPS:])):
        yield f"The report lists {counted(more, 'more clear difference')}."


def _no_winner(measure: Measure, pairs: Sequence[PairDifference]) -> str:
    decision = measure.decision
    pair = max(pairs, key=lambda pair: (pair.reason is not Reason.CHANCE, pair.size))
    if pair.win_withheld:
        start = f"There is no winner{' so far' if decision.rules.running else ''}."
    elif decision.rules.running:
        quality = f"rate higher for {measure.name}" if measure.is_rating else "understand better"
        start = f"Too early to say which system readers {quality}."
    else:
        between = names(measure, decision.competitors) if len(decision.competitors) == 2 else "the systems"
        start = f"The study found no clear difference between {between} on {_scope(measure)}."
    is_largest = len(pairs) > 1 and pair.size >= max(other.size for other in pairs)
    return f"{start} {_unclear(measure, pair, 'has the largest lead,' if is_largest else 'scored')}"


def _unclear(measure: Measure, pair: PairDifference, how: str) -> str:
    first, second = capitalised(name(measure, pair.b)), name(measure, pair.a)
    if not pair.size:
        return f"{first} and {second} have the same score: a difference of {size(measure, pair)}."
    return f"{first} {how} {size(measure, pair)} ahead of {second}. {_why_not(pair)}"


def _course(measure: Measure, race: RaceHistory) -> Iterator[str]:
    racing = listed(named(system) for system in race.competitors if system not in race.dropped)
    last = race.looks[-1].round if race.looks else 0
    if race.winner and not race.replanned:
        when = "in the last round" if last >= ROUNDS else f"in round {last} of {ROUNDS}, as the last one left"
        yield f"{named(race.winner)} won the race {when}."
    elif last and not race.announced and not race.replanned:
        yield f"After round {last} of {ROUNDS}, {racing} were still in the race."
    if race.dropped:
        dropped = listed((f"{named(system)} (round {round})" for system, round in race.dropped.items()), 8)
        beaten = {pair.a for pair in measure.decision.wins}
        unproved = listed(named(system) for system in race.dropped if system not in beaten)
        yield f"Dropped for being behind at the time, so that the others got more readers: {dropped}."
        if unproved:
            yield f"A drop is not a result: on all the answers, no system is clearly ahead of {unproved}."
    if wrong := race.wrongly_dropped:
        yield (
            f"As the answers are scored now, {listed(map(named, wrong))} would not have been dropped. "
            "Only a new study can give a dropped system more readers."
        )


def _steps(measure: Measure) -> Iterator[str]:
    rules, (*single, whole) = measure.decision.rules, measure.decision.steps
    subject = f"Rated {measure.name}" if measure.is_rating else "Understanding"

    def moved(step: PairDifference, where: str = "") -> str:
        verb = ("rose" if step.winner == step.b else "fell") + " overall" * (step is whole)
        return f"{subject} {verb} {step_name(measure, step)}{where}: {size(measure, step, signed=True)}."

    # The steps between systems come first, and the largest of those.
    clear = sorted((s for s in single if s.winner), key=lambda s: (s.involves(rules.reference), -s.size))
    clear += [whole] if whole.winner else []
    if clear:
        yield moved(clear[0], f" on {_scope(measure, clear[:1])}")
        yield from map(moved, clear[1:])
    else:
        widest = max(measure.decision.asked_pairs, key=lambda step: step.size)
        start = f"No step made a clear difference to {subject.lower()} on {_scope(measure)}."
        if rules.running:
            start = f"Too early to say whether any step changes {subject.lower()}."
        change = f"{step_name(measure, widest)}: {size(measure, widest, signed=True)}"
        yield f"{start} The largest change tested is {change}. {_why_not(widest)}"
    if any(step.reason is Reason.CHANCE for step in single):
        which = "No other" if any(step.winner for step in single) else "No"
        none = f"{which} single step made a clear difference. " if clear else ""
        yield f"{none}A step may still have a small effect, which takes many readers to find."


def _baseline(measure: Measure) -> Iterator[str]:
    rules = measure.decision.rules
    pairs = [pair for pair in measure.decision.shown_pairs if pair.difference is not None]
    asked = list(measure.decision.asked_pairs)
    yield _against_the_baseline(measure, asked)
    # What is shown comes first, so that a long list never leaves out the headline's own figures.
    pairs.sort(key=lambda pair: (pair not in asked, pair.result is PairResult.NOT_SHOWN))
    for pair in pairs[:_MOST_LINES]:
        # A lone system's figure is in the headline.
        figure = "" if asked == [pair] else f"{size(measure, pair, signed=True)} from the baseline. "
        yield f"{capitalised(name(measure, pair.b))}: {figure}{_judged(measure, pair)}"
    for result, words in _results(measure).items():
        if rest := [pair.b for pair in pairs[_MOST_LINES:] if pair.result is result]:
            yield f"Also {words}: {names(measure, rest, 12)}."
    if any(pair.is_no_worse for pair in pairs):
        yield "“No worse” does not mean equal: a system may be behind, but by less than the margin."
    elif not rules.margin and not rules.running and any(pair.reason is Reason.CHANCE for pair in pairs):
        yield "“Not clearly different” does not show that a system is as good. That needs a margin."
    if len(measure.decision.pairs) > 1:
        yield "Each system was compared with the baseline only, and not with the others."


def _results(measure: Measure) -> dict[PairResult, str]:
    margin = measure.decision.rules.margin
    return {
        PairResult.BETTER: "better",
        PairResult.NO_WORSE: f"no worse (within a margin of {margin_size(measure)})",
        PairResult.WORSE: "worse",
        PairResult.NOT_SHOWN: "undecided" if margin else "not clearly different",
    }


def _against_the_baseline(measure: Measure, pairs: Sequence[PairDifference]) -> str:
    rules = measure.decision.rules
    base = f"the baseline ({named(rules.baseline)}) on {_scope(measure, pairs)}"
    figure = f" The difference is {size(measure, pairs[0], signed=True)}." if len(pairs) == 1 else ""
    if all(pair.result is PairResult.NOT_SHOWN for pair in pairs):
        who = name(measure, pairs[0].b) if len(pairs) == 1 else "any system"
        asked = f"less than {margin_size(measure)} behind" if rules.margin else "better or worse than"
        return f"{_cannot_say(measure)} whether {who} is {asked} {base}.{figure}"
    said = []
    for result, words in _results(measure).items():
        if group := [pair.b for pair in pairs if pair.result is result]:
            who = names(measure, group) if len(group) <= _MOST_NAMED else f"{len(group)} systems"
            said.append(f"{who} {'is' if len(group) == 1 else 'are'} {words}")
    return f"Compared with {base}, {'; '.join(said)}.{figure}"


def _judged(measure: Measure, pair: PairDifference) -> str:
    margin = measure.decision.rules.margin
    if pair.result is PairResult.BETTER:
        return "It is clearly better."
    if pair.result is PairResult.NO_WORSE:
        return "It is clearly behind, though by less than the margin." if pair.winner else "It is no worse."
    if pair.result is PairResult.WORSE:
        within = margin and pair.interval and pair.interval.high > -margin / 100
        return f"It is clearly worse{', but may still be within the margin' if within else ''}."
    if pair.no_worse and pair.no_worse.reason is Reason.CHANCE:
        return "It may be further behind than the margin, or not."
    if pair.no_worse and pair.no_worse.reason:
        return f"It looks no worse, but may be further behind: {_HIDDEN[pair.no_worse.reason]}."
    return _why_not(pair)


def one_system(measure: Measure, control: Measure | None) -> Iterator[str]:
    (only,) = measure.decision.systems
    if control:
        (pair,) = control.decision.pairs
        start = f"{_cannot_say(control)} whether the translation helps"
        if pair.winner:
            start = f"The translation {'helps' if pair.winner == pair.b else 'misleads'}"
        gain = size(control, pair, signed=True)
        said = f"{start}. Compared with no text on {_scope(control, [pair])}, {named(pair.b)} scored {gain}."
        yield said if pair.winner else f"{said} {_why_not(pair)}"
    else:
        yield f"There is nothing to compare: only {name(measure, only.system)} is in the study."
    yield f"Its average score is {measure.show_level(only.score)}."


def size(measure: Measure, pair: PairDifference, *, signed: bool = False) -> str:
    """A difference, with the interval of the test that decides it. One that rules nothing out is left off."""
    said = f"{measure.show_gap(pair.difference, signed=signed)} {measure.unit}"
    if pair.interval in (None, (-1, 1)):
        return said
    return f"{said} (95% interval {measure.show_gaps(pair.interval, signed=signed)})"


def _scope(measure: Measure, pairs: Sequence[PairDifference] = ()) -> str:
    """The texts that a claim is about: those read on both sides of it; failing any, those read on either."""
    decision, count = measure.decision, measure.decision.texts
    if decision.rules.claim is Claim.SIMILAR_TEXTS:
        if decision.documents == 1:
            return "passages of this one document" if count > 1 else "texts like this one"
        if decision.documents < min(MIN_DOCUMENTS, count):
            return f"passages of these {decision.documents} documents"
        return f"texts like these {count:,}"
    if any(pair.shared_texts < count for pair in pairs):
        read = measure.scores.groupby([*TEXT, "system"]).size().unstack().notna()
        a, b = (read[[getattr(pair, side) for pair in pairs]].to_numpy() for side in "ab")
        count = int((a & b).any(axis=1).sum() or (a | b).any(axis=1).sum())
    if count == decision.texts:
        return these_texts(count)
    return "the one text compared" if count == 1 else "the texts compared"


def _why_not(pair: PairDifference) -> str:
    """A sentence on why a pair has no winner."""
    reason = pair.reason or Reason.CHANCE
    if reason is Reason.CHANCE and pair.interval == (-1, 1):
        return "With so few readers, the true difference could be anything."
    return WHY_NOT[reason]


def _cannot_say(measure: Measure) -> str:
    return "Too early to say" if measure.decision.rules.running else "The study does not show"
