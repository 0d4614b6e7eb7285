"""What was decided. Sentences, tables, figures and `results.json` only show these values."""

from dataclasses import dataclass, replace
from enum import StrEnum
from functools import cached_property
from typing import NamedTuple

from analysis.stats.loss import Loss
from analysis.stats.rules import ALPHA, Rules
from content.model.race import ROUNDS, Look
from content.model.settings import Goal


class Interval(NamedTuple):
    low: float
    high: float

    def __neg__(self) -> "Interval":
        return Interval(-self.high, -self.low)


class Reason(StrEnum):
    """Why a claim is not made. The value is a label for a table, and the name a key of `results.json`."""

    CHANCE = "not clear"
    OTHER_TEXTS = "not clear: varies by text"
    FEW_TEXTS = "too few texts"
    ONE_SYSTEM_EACH = "readers kept to one system"
    LOST_READERS = "withheld: lost readers"
    UNREVIEWED = "withheld: awaits review"
    RACE_RULES = "withheld: the race's rules"
    NOT_ENOUGH_DATA = "not enough data"


class PairResult(StrEnum):
    """What is shown of a pair's `b` against its `a`."""

    BETTER = "better"
    NO_WORSE = "no worse, within the margin"
    WORSE = "worse"
    NOT_SHOWN = "not shown"
    UNTESTED = "not enough data"


@dataclass(frozen=True)
class SystemScore:
    """`score` is the plain mean. `interval` is that of `adjusted`, by the deciding test.

    `low` and `high` are its ordinary interval.
    """

    system: str
    sittings: int
    score: float | None
    adjusted: float | None
    low: float | None
    high: float | None
    anytime_interval: Interval | None
    interval: Interval | None
    loss: Loss

    def moved_to(self, level: float) -> "SystemScore":
        """With `level` as its adjusted score, and no figures but those that move with it."""
        shift = 0 if self.adjusted is None else level - self.adjusted
        interval = self.interval and Interval(*(min(1, max(0, end + shift)) for end in self.interval))
        return SystemScore(
            self.system, self.sittings, None, min(1, max(0, level)), None, None, None, interval, self.loss
        )


@dataclass(frozen=True)
class Trimmed:
    """A pair tested again without the other's lowest `sittings`, because its leader lost more readers.

    `difference` is b minus a, and `p` is its one-sided p-value, not adjusted. `p_untrimmed` is what the
    deciding p-value would be with no allowance for lost readers or unreviewed answers.
    """

    leader_loss: Loss
    other_loss: Loss
    sittings: float
    difference: float
    p: float
    p_untrimmed: float | None


class NoWorse(NamedTuple):
    """The test that b is less than the margin behind a. `p` is one-sided and Holm-adjusted."""

    p: float
    reason: Reason | None

    @property
    def withheld(self) -> bool:
        return self.reason in (Reason.LOST_READERS, Reason.UNREVIEWED)


@dataclass(frozen=True)
class PairDifference:
    """`difference` is b minus a. An interval that is still unbounded runs from -1 to 1.

    The deciding test gives `p_deciding`, `interval`, and the `reason` if there is no winner.
    That interval leaves out zero exactly when there is a winner. Only the pairs of a best system are not
    `corrected` for the number of pairs. The other figures are for the record.
    """

    a: str
    b: str
    difference: float | None
    p_deciding: float | None
    interval: Interval | None
    reason: Reason | None
    se: float | None
    df: float | None
    p: float | None
    p_holm: float | None
    p_anytime: float | None
    p_new_texts: float | None
    ordinary_interval: Interval | None
    anytime_interval: Interval | None
    new_texts_interval: Interval | None
    new_texts_withheld: Reason | None
    shared_texts: int
    shared_stages: int
    trimmed: Trimmed | None
    no_worse: NoWorse | None
    corrected: bool

    @property
    def ahead(self) -> str:
        return self.b if (self.difference or 0) >= 0 else self.a

    @property
    def winner(self) -> str | None:
        return None if self.reason else self.ahead

    @property
    def behind(self) -> str:
        return self.a if self.ahead == self.b else self.b

    @property
    def size(self) -> float:
        """Rounded, so that the last digits do not choose among equals."""
        return round(abs(self.difference or 0), 9)

    @property
    def is_no_worse(self) -> bool:
        return self.no_worse is not None and self.no_worse.reason is None

    @property
    def win_withheld(self) -> bool:
        return self.reason in (Reason.LOST_READERS, Reason.UNREVIEWED)

    @property
    def holds_for_new_texts(self) -> bool:
        return self.p_new_texts is not None and self.p_new_texts < ALPHA

    @property
    def result(self) -> PairResult:
        if self.difference is None:
            return PairResult.UNTESTED
        if self.winner == self.b:
            return PairResult.BETTER
        if self.is_no_worse:
            return PairResult.NO_WORSE
        return PairResult.WORSE if self.winner else PairResult.NOT_SHOWN

    @property
    def label(self) -> str:
        """The result or the reason, for a table."""
        if self.result is not PairResult.NOT_SHOWN:
            return self.result
        return (self.no_worse.reason if self.no_worse else None) or self.reason or self.result

    def involves(self, system: str) -> bool:
        return system in (self.a, self.b)

    def as_lead(self) -> "PairDifference":
        """The same pair with its leader as `b`, so that the difference is not negative."""
        if self.difference is None or self.ahead == self.b:
            return self
        trimmed = self.trimmed and replace(self.trimmed, difference=-self.trimmed.difference)
        names = ("interval", "ordinary_interval", "anytime_interval", "new_texts_interval")
        turned = {name: -interval for name in names if (interval := getattr(self, name))}
        return replace(self, a=self.b, b=self.a, difference=-self.difference, trimmed=trimmed, **turned)


@dataclass(frozen=True)
class RaceHistory:
    """A race's `looks` as they were taken, and `again` as today's data give them, up to the first winner.

    `standings` has, for each look, the scores on the sittings that it and earlier looks saw.
    `corrected` says that a researcher changed the data, and `replanned` that the race's rules ceased to hold.
    """

    competitors: tuple[str, ...]
    looks: tuple[Look, ...] = ()
    again: tuple[Look, ...] = ()
    standings: tuple["Decision", ...] = ()
    corrected: bool = False
    replanned: bool = False

    @property
    def announced(self) -> str | None:
        """The winner that was named while the race ran."""
        return self.looks[-1].winner if self.looks else None

    @property
    def is_over(self) -> bool:
        return any(look.winner or look.round >= ROUNDS for look in self.looks)

    @property
    def decides(self) -> bool:
        return self.is_over and not self.replanned

    @property
    def winner(self) -> str | None:
        """A correction may take the winner away. It never gives the win to another, or to one dropped."""
        found = self.again[-1].winner if self.is_over else None
        return found if self.announced in (None, found) and found not in self.dropped else None

    @property
    def overturned(self) -> bool:
        return self.announced is not None and self.winner is None

    @property
    def dropped(self) -> dict[str, int]:
        """The round after which each was served no more."""
        return {system: look.round for look in self.looks for system in look.dropped}

    @property
    def wrongly_dropped(self) -> list[str]:
        """Those that were dropped, but that no look drops on today's data."""
        again = {system for look in self.again for system in look.dropped}
        return [system for system in self.dropped if system not in again]

    @property
    def contenders(self) -> list[str]:
        """Those that the best system has yet to beat."""
        out = set(self.dropped).difference(self.wrongly_dropped)
        return [system for system in self.competitors if system not in out]

    @property
    def exaggerated(self) -> dict[str, str]:
        """The systems whose scores chose when they stopped being read, each with what happened to it."""
        found = {system: f"dropped in round {round}" for system, round in self.dropped.items()}
        if self.announced and self.looks[-1].round < ROUNDS:
            found[self.announced] = f"{'won' if self.winner else 'led'} in round {self.looks[-1].round}"
        return found


@dataclass(frozen=True)
class Decision:
    """`all_pairs` and `steps` are the families of `rules`, each with its own correction for many tests.

    Only the goal `best` sets `best`, and `race` if the study ran as one.
    """

    rules: Rules
    systems: tuple[SystemScore, ...] = ()
    all_pairs: tuple[PairDifference, ...] = ()
    steps: tuple[PairDifference, ...] = ()
    sittings: int = 0
    participants: int = 0
    texts: int = 0
    documents: int = 0
    stages: int = 0
    best: str | None = None
    race: RaceHistory | None = None

    @property
    def pairs(self) -> tuple[PairDifference, ...]:
        """The family that decides."""
        return self.steps if self.rules.by_steps else self.all_pairs

    @cached_property
    def ranked(self) -> tuple[SystemScore, ...]:
        """Best first; then the systems with too little data for an adjusted score."""
        return tuple(sorted(self.systems, key=lambda s: (s.adjusted is None, -round(s.adjusted or 0, 9))))

    @cached_property
    def competitors(self) -> tuple[str, ...]:
        """Best first. The reference competes only where there is nothing else to compare a system with."""
        ranked = tuple(score.system for score in self.ranked)
        others = tuple(system for system in ranked if system != self.rules.reference)
        return others if len(others) > 1 else ranked

    @cached_property
    def shown_systems(self) -> tuple[SystemScore, ...]:
        """In the order of the steps; or best first, with the reference last."""
        if self.rules.by_steps:
            return self.systems
        return tuple(sorted(self.ranked, key=lambda score: score.system == self.rules.reference))

    @cached_property
    def shown_pairs(self) -> tuple[PairDifference, ...]:
        """The deciding pairs, in the order and with the sign that every sentence, table and figure uses.

        Each reads as "b against a": a step, a system against the baseline, or else a lead.
        """
        if self.rules.by_steps:
            return self.steps
        place = {score.system: index for index, score in enumerate(self.shown_systems)}
        pairs = self.pairs if self.rules.goal is Goal.BASELINE else map(PairDifference.as_lead, self.pairs)

        def position(pair: PairDifference) -> tuple[bool, bool, int, int]:
            return pair.difference is None, pair.involves(self.rules.reference), place[pair.b], place[pair.a]

        return tuple(sorted(pairs, key=position))

    @cached_property
    def asked_pairs(self) -> tuple[PairDifference, ...]:
        """The tested pairs that the headline is about. A step or a baseline may involve the reference."""
        if self.rules.by_steps or self.rules.baseline:
            tested = tuple(pair for pair in self.shown_pairs if pair.difference is not None)
            systems = tuple(pair for pair in tested if pair.b != self.rules.reference)
            return tested if self.rules.by_steps else systems or tested
        among = set(self.competitors)
        return tuple(p for p in self.shown_pairs if p.difference is not None and {p.a, p.b} <= among)

    @property
    def wins(self) -> tuple[PairDifference, ...]:
        return tuple(pair for pair in self.asked_pairs if pair.winner)

    @cached_property
    def leader(self) -> str | None:
        """The system that the verdict calls best, under the goal `best` or by winning all its pairs."""
        if self.rules.goal is not Goal.RANKING or self.rules.by_steps:
            return self.best
        winners = [pair.winner for pair in self.wins]
        return next((one for one in winners if winners.count(one) == len(self.competitors) - 1), None)

    @cached_property
    def answer(self) -> frozenset[tuple[str, ...]]:
        """What the headline says. Two decisions with the same answer have the same verdict."""
        if self.leader or self.rules.goal is Goal.BEST:
            return frozenset([(self.leader,)] if self.leader else [])
        shown = (pair for pair in self.asked_pairs if pair.result is not PairResult.NOT_SHOWN)
        return frozenset((pair.a, pair.b, pair.result) for pair in shown)

    @property
    def fates(self) -> dict[str, str]:
        """The systems whose scores chose when a race stopped reading them, and what became of each."""
        return self.race.exaggerated if self.race else {}
