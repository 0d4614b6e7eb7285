"""Which sittings count. The bot and the analysis both go by this."""

from enum import StrEnum

# How soon after a text's limit a reader must go on, for a pending sitting to count.
GRACE_MINUTES = 2


class SittingStatus(StrEnum):
    RUNNING = "running"
    FINISHED = "finished"
    # Cut short, but enough was answered.
    TIMEOUT = "timeout"
    # Cut short with little answered. It becomes TIMEOUT if the reader turns out to be still there.
    PENDING = "pending"
    ABANDONED = "abandoned"


COMPLETED = (SittingStatus.FINISHED, SittingStatus.TIMEOUT)


def counts(status: str, left_out: str) -> bool:
    """A pilot's or a control's sitting counts by the same rule, but never in the comparison of systems."""
    return status in COMPLETED and not left_out


def enough_answered(given: int, asked: int) -> bool:
    """Whether a sitting that was cut short is scored, with its other questions as misses."""
    return 2 * given >= asked
