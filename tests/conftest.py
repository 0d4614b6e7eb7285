import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "seeded", derandomize=True, deadline=None, max_examples=60, suppress_health_check=[HealthCheck.too_slow]
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def outside_data():
    """A folder of real studies and answers, whose licences keep them out of this repository."""
    folder = os.environ.get("MATURA_TEST_DATA")
    if not folder or not Path(folder).is_dir():
        pytest.skip("needs the outside data sets: set MATURA_TEST_DATA to their folder")
    return Path(folder)


@pytest.fixture
async def lab(tmp_path, monkeypatch):
    from labs import lab_in

    async with lab_in(tmp_path, monkeypatch) as lab:
        yield lab
