import sqlite3
from contextlib import closing

import pytest

from bot.channels.web import chats


@pytest.fixture
def database(tmp_path):
    return tmp_path / "matura.db"


@pytest.fixture
def rows(database):
    def select(sql):
        with closing(sqlite3.connect(database)) as db:
            return db.execute(sql).fetchall()

    return select


@pytest.fixture
def on_disk(database):
    return lambda: b"".join(file.read_bytes() for file in database.parent.glob("matura.db*"))


@pytest.fixture(autouse=True)
def prompt_polls(monkeypatch):
    monkeypatch.setattr(chats, "_GATHER_SECONDS", 0.01)
