"""Readers as researchers name them, and why readers and questions were left out of a study."""

import json
import re
import unicodedata
from collections.abc import Container, Mapping
from typing import NamedTuple

from bot.conversation.outside_ids import id_key
from bot.conversation.records import MAIN, Enrolment
from bot.store.connection import Database
from bot.store.researchers import EXCLUDE, INCLUDE
from bot.store.studies import personal_intake_ids

_REMOVED = "[removed]"
# A reply of a few words may be a name, of which a reason may quote any part.
_MOST_NAME_WORDS = 4
_SHORTEST_WORD = 3


class ListedReader(NamedTuple):
    id: int
    pseudonym: str
    outside_id: str
    status: str
    consented: bool
    excluded: bool
    first_arrival: int

    @property
    def participant(self) -> str | int:
        """The same for all who came with one outside id, even after that was removed."""
        return (self.outside_id and id_key(self.outside_id)) or self.first_arrival


async def arrivals(db: Database, study: str, *, everyone: bool) -> list[ListedReader]:
    """In order. With `everyone`, pilots' readers too, and those who have not consented."""
    sql = """SELECT id, pseudonym, outside_id, status, consent NOT NULL, excluded, coalesce(same_as, id)
        FROM enrolments
        WHERE study = ?1 AND iif(?3, round >= ?2, round = ?2 AND consent NOT NULL) ORDER BY id"""
    return [ListedReader(*row) for row in await db.rows(sql, study, MAIN, everyone)]


def _personal_words(outside_id: str, intake: Mapping[str, str], personal: Container[str]) -> set[str]:
    """Each is given without its spaces."""
    found = {"".join(outside_id.split())}
    for words in (reply.split() for id, reply in intake.items() if id in personal):
        found.add("".join(words))
        if len(words) <= _MOST_NAME_WORDS:
            found.update(word.strip(".,") for word in words if len(word) >= _SHORTEST_WORD)
    return {unicodedata.normalize("NFKC", one) for one in found if one}


async def scrub_reasons(db: Database, study: str, reader: Enrolment | None = None) -> bool:
    """Take this reader's names, or everyone's, out of the typed reasons. Returns whether any went."""
    personal = await personal_intake_ids(db, study)
    if reader:
        # A shorter id, such as 4, would match ordinary words in the reasons for other people's exclusions.
        theirs = _personal_words(reader.outside_id, reader.intake, personal)
        words = {word for word in theirs if len(word) >= _SHORTEST_WORD} | {reader.pseudonym}
    else:
        rows = await db.rows("SELECT outside_id, intake FROM enrolments WHERE study = ?", study)
        words = {word for id, intake in rows for word in _personal_words(id, json.loads(intake), personal)}
    sql = "SELECT id, reason FROM actions WHERE study = ? AND action IN (?, ?)"
    if not (words and (reasons := await db.rows(sql, study, EXCLUDE, INCLUDE))):
        return False
    # The longest comes first, so that no part of it is left behind. Spaces may be typed anywhere.
    choices = (r"\s*".join(map(re.escape, one)) for one in sorted(words, key=len, reverse=True))
    pattern = re.compile(rf"(?<![a-z0-9])(?:{'|'.join(choices)})(?![a-z0-9])", re.IGNORECASE)
    results = ((id, *pattern.subn(_REMOVED, unicodedata.normalize("NFKC", reason))) for id, reason in reasons)
    scrubbed = [(reason, id) for id, reason, count in results if count]
    await db.run_many("UPDATE actions SET reason = ? WHERE id = ?", scrubbed)
    return bool(scrubbed)
