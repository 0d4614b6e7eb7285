"""Counts for researchers who are watching a study."""

import json
from collections import Counter
from typing import NamedTuple

from bot.conversation.records import MAIN
from bot.conversation.world import StudyState
from bot.store.connection import Database, json_array
from content.model.settings import Proficiency
from content.model.study import NO_TEXT

HOUR, WEEK = 3600, 7 * 24 * 3600


class Tally(NamedTuple):
    """Sittings of translations. The times are steady time."""

    scored: int
    ended_since: int
    scored_since: int
    last_hour: int
    last_week: int
    too_fast: int
    first_ended: float | None


async def headcount(db: Database, study: str, round: int) -> Counter[str]:
    """Those who consented, by status, and then the simulated readers among them."""
    sql = """WITH joined AS NOT MATERIALIZED (
            SELECT * FROM enrolments WHERE study = ? AND round = ? AND consent IS NOT NULL)
        SELECT CASE WHEN status IN ('idle', 'stopped') OR status = 'reading' AND NOT busy THEN 'dropped_out'
            WHEN status = 'already_read' AND shared_id THEN 'came_again' ELSE status END, count(*)
        FROM joined GROUP BY 1
        UNION ALL SELECT 'simulated', count(*) FROM joined WHERE simulated AND quota GROUP BY 1"""
    return Counter({row[0]: row[1] for row in await db.rows(sql, study, round)})


async def count_left_out(db: Database, study: str, round: int) -> dict[str, int]:
    """The number of readers who were left out, by reason."""
    sql = """SELECT left_out, count(*) FROM enrolments WHERE study = ? AND round = ? AND left_out != ''
        GROUP BY left_out"""
    return {row[0]: row[1] for row in await db.rows(sql, study, round)}


async def tally(db: Database, state: StudyState, since: float, now: float) -> Tally:
    sql = """SELECT total(scored), total(ended > ?4), total(scored AND ended > ?4),
            total(scored AND ended > ?5), total(scored AND ended > ?6), total(too_fast), min(ended)
        FROM (SELECT ended, too_fast,
                counts AND system != ?3
                AND (scales != '' OR text NOT IN (SELECT value FROM json_each(?7))) AS scored
            FROM enrolments JOIN sittings s ON enrolment = id WHERE study = ?1 AND round = ?2)"""
    emptied = json_array(texts_without_questions(state))
    rows = await db.rows(sql, state.name, state.round, NO_TEXT, since, now - HOUR, now - WEEK, emptied)
    *totals, first = rows[0]
    return Tally._make([*map(int, totals), first])


def texts_without_questions(state: StudyState) -> list[str]:
    """The texts whose questions are all excluded."""
    asked = [(question.text, question.id) for question in state.study.all_questions if not question.is_check]
    kept = {text for text, id in asked if (text, id) not in state.excluded_questions}
    return list(dict.fromkeys(text for text, _ in asked if text not in kept))


async def levels_given(db: Database, study: str) -> set[tuple[str, Proficiency]]:
    """Each language and level that anyone enrolled has given."""
    rows = await db.rows(
        "SELECT DISTINCT proficiency FROM enrolments WHERE study = ? AND round >= ?", study, MAIN
    )
    return {(language, Proficiency(level)) for row in rows for language, level in json.loads(row[0]).items()}
