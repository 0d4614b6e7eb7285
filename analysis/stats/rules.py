"""What a decision must find out, and by which test. All of it is fixed before any score is seen."""

from dataclasses import dataclass
from functools import cached_property
from itertools import combinations, pairwise

from content.model.race import ROUNDS
from content.model.settings import Claim, Goal

ALPHA = 0.05
NO_WORSE_LEVEL = ALPHA / 2
# A race drops a system at the first level, and names its winner at the second.
DROP_LEVEL = 0.0027
FINAL_LEVEL = 0.04
RACE_RULES = (
    f"The planned size is cut into {ROUNDS} equal rounds. After each but the last, a system is dropped if "
    f"another in the race leads it at two-sided p < {DROP_LEVEL}, and its places go to the others. The last "
    f"one left wins. At the planned size, the leader must beat each one left at two-sided p < {FINAL_LEVEL}."
)
# With fewer documents, each passage counts as a text of its own in the test over texts.
MIN_DOCUMENTS = 10

Pair = tuple[str, str]


def race_level(round: int) -> float:
    """A system is out of a race once another leads it at this level. Looks and plans both go by it."""
    return FINAL_LEVEL if round >= ROUNDS else DROP_LEVEL


@dataclass(frozen=True)
class Rules:
    """`margin` is in points out of 100. With `anytime`, the test allows for looking at results early.

    The `reference` is compared like any system, but cannot be the best one. `running` says that more
    answers are to come.
    """

    systems: tuple[str, ...]
    goal: Goal = Goal.RANKING
    claim: Claim = Claim.THESE_TEXTS
    baseline: str = ""
    margin: float | None = None
    order: tuple[str, ...] = ()
    reference: str = ""
    anytime: bool = False
    running: bool = False
    planned_sittings: int | None = None

    @cached_property
    def competitors(self) -> tuple[str, ...]:
        return tuple(system for system in self.systems if system != self.reference)

    @cached_property
    def all_pairs(self) -> tuple[Pair, ...]:
        """Every pair that the goal asks about."""
        if self.goal is Goal.BASELINE:
            return tuple((self.baseline, system) for system in self.systems if system != self.baseline)
        return tuple(combinations(self.systems, 2))

    @cached_property
    def steps(self) -> tuple[Pair, ...]:
        """Each system of the order against the next, and the first against the last."""
        if self.goal is not Goal.RANKING or len(self.order) < 3:
            return ()
        return (*pairwise(self.order), (self.order[0], self.order[-1]))

    @property
    def by_steps(self) -> bool:
        """Only one family of pairs may decide: with two, a system would have two chances to win."""
        return bool(self.steps) and len(self.order) == len(self.systems)

    @property
    def pairs(self) -> tuple[Pair, ...]:
        """The family that decides."""
        return self.steps if self.by_steps else self.all_pairs
