"""Write the database of today's schema version, with the tables that it must always give.

    PYTHONPATH=tests/support python tests/bot/store/databases/make.py

Run it once for each new version. All its readers are simulated.
"""

import asyncio
import json
import shutil
import sqlite3
import sys
import tempfile
from contextlib import closing
from pathlib import Path

import pytest

from bot.simulator import Fault
from bot.simulator.readers import Habits, simulated_readers
from bot.store.files import migrations
from content.loading import require_study
from labs import lab_in
from released import HALFWAY, RESEARCHER, STUDY, tables_of


async def fill(folder):
    study = require_study(STUDY)
    with pytest.MonkeyPatch.context() as patch:
        async with lab_in(folder, patch) as lab:
            telegram = lab.telegram
            lab.boss = telegram.person(RESEARCHER)
            await lab.start()
            zipped = Path(shutil.make_archive(str(folder / "kept"), "zip", STUDY)).read_bytes()
            await lab.heard(lab.boss, lambda: lab.boss.send_document("kept.zip", zipped))
            readers = simulated_readers(telegram, study, 9, seed=3, habits=Habits(gives_up=0.5))
            await lab.send("/pilot 1")
            await readers[0].take_part()
            await lab.settle()
            await lab.send("/open")
            for number, reader in enumerate(readers[1:]):
                await reader.take_part(f"kept_id{number}")
            await lab.send("/exclude id3 Took part twice")
            await lab.send("/exclude ferry/when Too easy")
            await lab.send("/digest weekly mon 09:00 Europe/Warsaw")
            await lab.invite("Colleague")
            halfway = await lab.join("kept_late", telegram.person(HALFWAY, is_bot=True))
            # The next card is still in the outbox when the bot stops.
            telegram.faults.once(
                Fault.TOO_MANY_REQUESTS, chat=HALFWAY, method="editMessageText", retry_after=99
            )
            tap = halfway.tap("A")
            await halfway.until(lambda: tap.answered)
    return lab.database


if __name__ == "__main__":
    kept = Path(__file__).with_name(f"v{len(migrations())}.sqlite")
    if kept.exists():
        sys.exit(f"{kept} exists, and a released version's database never changes.")
    with tempfile.TemporaryDirectory() as name:
        database = asyncio.run(fill(Path(name)))
        kept.with_suffix(".json").write_text(json.dumps(tables_of(database), indent=0), "utf-8")
        with closing(sqlite3.connect(database)) as db:
            db.execute("VACUUM INTO ?", [str(kept)])
