"""Numbers and lists as they stand in sentences and tables."""

import math
from collections.abc import Iterable

MISSING = "–"


def number(value: float, digits: int = 1, *, signed: bool = False) -> str:
    if not math.isfinite(value):
        return MISSING
    # The first rounding makes 76.25 read the same however it was computed. Adding zero turns -0.0 into 0.0.
    rounded = round(round(float(value), 9), digits) + 0.0
    return f"{rounded:{'+' if signed and rounded else ''},.{digits}f}".replace("-", "−")


def percent(share: float, digits: int = 0) -> str:
    return f"{number(100 * share, digits)}%" if math.isfinite(share) else MISSING


def p_value(p: float) -> str:
    return "<0.001" if p < 0.001 else number(p, 3)


def duration(seconds: float) -> str:
    if not math.isfinite(seconds):
        return MISSING
    if seconds < 10:
        return f"{seconds:.1f} s"
    minutes, rest = divmod(round(seconds), 60)
    return " ".join(f"{amount} {unit}" for amount, unit in ((minutes, "min"), (rest, "s")) if amount)


def listed(items: Iterable[str], most: int = 6) -> str:
    names = list(items)
    if len(names) > most:
        names = [*names[: most - 1], f"{len(names) - most + 1:,} others"]
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))


def named(system: str) -> str:
    """In a sentence, systems called "raw" or "words" would read as its own words."""
    return f"“{one_line(system)}”"


def one_line(text: str, most: int | None = None) -> str:
    line = " ".join(text.split())
    if most is None or len(line) <= most:
        return line
    # Names of models and files tend to differ at the end.
    return f"{line[: most - most // 3 - 1]}…{line[-(most // 3) :]}"
