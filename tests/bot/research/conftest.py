import pytest

from labs import lab_in


@pytest.fixture
async def lab(tmp_path, monkeypatch):
    async with lab_in(tmp_path, monkeypatch) as lab:
        yield lab
