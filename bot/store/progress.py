"""Counts for researchers who are watching a study."""

import json
from collections import Counter
from dataclasses import dataclass
from typing import NamedTuple

from bot.conversation.records import MAIN
from bot.store.connection import Database
from content.settings import Proficiency
from content.study import NO_TEXT

HOUR, WEEK = 3600, 7 * 24 * 3600


@dataclass(frozen=True)
class Tally:
    """Sittings of translations. The times are steady time."""

    scored: int
    ended_since: int
    scored_since: int
    last_hour: int
    last_week: int
    first_ended: float | None


class Recent(NamedTuple):
    pseudonym: str
    status: str


async def headcount(db: Database, study: str, round: int) -> Counter[str]:
    """Those who consented, each under one of the keys that the researchers' catalogue names."""
    sql = """SELECT CASE
            WHEN busy THEN 'reading'
            WHEN left_out != '' THEN 'left_out'
            WHEN status = 'finished' AND EXISTS (
                SELECT 1 FROM sittings s WHERE enrolment = id AND s.status != 'abandoned') THEN 'finished'
            WHEN status IN ('enrolling', 'screened_out', 'full') THEN status
            ELSE 'dropped_out' END, count(*)
        FROM enrolments WHERE study = ? AND round = ? AND consent IS NOT NULL GROUP BY 1"""
    return Counter({row[0]: row[1] for row in await db.rows(sql, study, round)})


async def simulated(db: Database, study: str, round: int) -> int:
    sql = "SELECT count(*) FROM enrolments WHERE study = ? AND round = ? AND simulated AND quota"
    return int(await db.value(sql, study, round))


async def tally(db: Database, study: str, round: int, since: float, now: float) -> Tally:
    sql = """SELECT total(scored), total(ended > ?4), total(scored AND ended > ?4),
            total(scored AND ended > ?5), total(scored AND ended > ?6), min(ended)
        FROM (SELECT ended, left_out = '' AND s.status IN ('finished', 'timeout') AND system != ?3 AS scored
            FROM enrolments JOIN sittings s ON enrolment = id WHERE study = ?1 AND round = ?2)"""
    *counts, first = (await db.rows(sql, study, round, NO_TEXT, since, now - HOUR, now - WEEK))[0]
    scored, ended_since, scored_since, last_hour, last_week = map(int, counts)
    return Tally(scored, ended_since, scored_since, last_hour, last_week, first)


async def levels_given(db: Database, study: str) -> set[tuple[str, Proficiency]]:
    """Each language and level that anyone enrolled has given."""
    rows = await db.rows(
        "SELECT DISTINCT proficiency FROM enrolments WHERE study = ? AND round >= ?", study, MAIN
    )
    return {(language, Proficiency(level)) for row in rows for language, level in json.loads(row[0]).items()}


async def participants(db: Database, study: str, *, excluded: bool, most: int) -> list[Recent]:
    """Those who have read something, latest first."""
    sql = """SELECT pseudonym, status FROM enrolments WHERE study = ? AND round = ? AND quota AND excluded = ?
        ORDER BY id DESC LIMIT ?"""
    return [Recent(*row) for row in await db.rows(sql, study, MAIN, excluded, most)]
