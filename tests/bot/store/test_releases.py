"""What users stored under any release opens whole."""

import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from bot.store import files
from bot.store.extract import extract
from content.loading import require_study
from labs import lab_in
from released import HALFWAY, RESEARCHER, STUDY, tables_of

KEPT = Path(__file__).parent / "databases"


@pytest.fixture(params=sorted(KEPT.glob("*.sqlite")), ids=lambda path: path.stem)
def kept(request, tmp_path):
    shutil.copy(request.param, tmp_path / "matura.db")
    return request.param


def schema_of(path):
    files.migrate(path)
    with closing(sqlite3.connect(path)) as db:
        return sorted(db.execute("SELECT name, coalesce(sql, '') FROM sqlite_schema"))


def test_an_old_database_ends_up_with_the_schema_of_a_new_one(kept, tmp_path):
    assert schema_of(tmp_path / "matura.db") == schema_of(tmp_path / "new.db")


def test_it_gives_the_tables_that_it_gave_then(kept, tmp_path):
    then = json.loads(kept.with_suffix(".json").read_text("utf-8"))
    now = tables_of(tmp_path / "matura.db")

    assert {column: now[column] for column in then} == then


def test_a_study_in_format_1_reads_as_it_was_stored(kept, tmp_path):
    assert require_study(STUDY).model_dump() == extract(tmp_path / "matura.db", None).state.study.model_dump()


async def test_its_study_goes_on_where_it_stopped(kept, tmp_path, monkeypatch):
    async with lab_in(tmp_path, monkeypatch) as lab:
        lab.boss, reader = lab.telegram.person(RESEARCHER), lab.telegram.person(HALFWAY, is_bot=True)
        reader.chat.known_to_bot = True
        await lab.start()

        assert reader.chat.card.text.startswith("Question 2")
        assert len(lab.data().sittings.query("status == 'running'")) == 1
        await lab.tap("A", reader)
        assert lab.data().sittings.query("status == 'running'").empty
        assert "Warsaw" in await lab.ask("/digest")
        assert "Colleague" in await lab.ask("/researchers")


def test_schema_1_readers_turned_away_at_a_high_enough_level_had_met_the_texts(tmp_path):
    path = shutil.copy(KEPT / "v1.sqlite", tmp_path / "matura.db")
    with closing(sqlite3.connect(path)) as db, db:
        for id, level in ((2, "basic"), (3, "native")):
            levels = json.dumps({"en": level})
            db.execute(
                "UPDATE enrolments SET status = 'screened_out', proficiency = ? WHERE id = ?", [levels, id]
            )

    rows = extract(path, None)

    assert rows.enrolments.set_index("enrolment").loc[[2, 3], "status"].tolist() == [
        "screened_out",
        "already_read",
    ]
    assert rows.sittings["refunded_seconds"].isna().all()


async def test_forget_leaves_no_byte_of_an_id_that_an_earlier_release_stored(tmp_path, monkeypatch):
    path, id = shutil.copy(KEPT / "v1.sqlite", tmp_path / "matura.db"), 3_141_592_653_589_793
    with closing(sqlite3.connect(path)) as db, db:
        for table in ("people", "enrolments"):
            db.execute(f"UPDATE {table} SET account = ? WHERE account = ?", [id, HALFWAY])
    async with lab_in(tmp_path, monkeypatch) as lab:
        reader = lab.telegram.person(id)
        reader.chat.known_to_bot = True
        await lab.start()
        await lab.send("/forget", reader)
        await lab.tap("Yes, erase my data", reader)

    stored = path.read_bytes()
    assert str(id).encode() not in stored and id.to_bytes(7) not in stored


def test_a_database_of_the_newest_schema_is_kept():
    assert (KEPT / f"v{len(files.migrations())}.sqlite").exists()
