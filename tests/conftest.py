import gc
import io
import os
import socket
import tempfile
from pathlib import Path
from uuid import uuid4

import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "seeded", derandomize=True, deadline=None, max_examples=60, suppress_health_check=[HealthCheck.too_slow]
)
settings.load_profile("seeded")

# The libraries' many objects live as long as the run, and the default threshold rescans them often.
gc.set_threshold(50_000)


def pytest_collection_modifyitems(items):
    """End-to-end tests mostly wait, so they start first, while the other workers have plenty to do."""
    items.sort(key=lambda item: "e2e" not in item.path.parts)


@pytest.fixture(autouse=True)
def own_settings_folder(tmp_path_factory, monkeypatch):
    """`matura run` notes there which database each link leads to."""
    for name in ("XDG_CONFIG_HOME", "APPDATA"):
        monkeypatch.setenv(name, str(tmp_path_factory.getbasetemp() / f"settings-{uuid4()}"))


@pytest.fixture(scope="session", autouse=True)
def own_temporary_folder(tmp_path_factory):
    """Each bot's token leaves a lock file there. pytest's own folder is made first, so that it stays."""
    tmp_path_factory.getbasetemp()
    with (
        tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder,
        pytest.MonkeyPatch.context() as patch,
    ):
        patch.setenv("TMPDIR", folder)
        patch.setattr(tempfile, "tempdir", folder)
        yield


@pytest.fixture(scope="session", autouse=True)
def only_this_machine():
    """No test calls another host, whatever an example names or the developer's environment holds."""
    look_up = socket.getaddrinfo

    def look_up_loopback(host, *rest, **options):
        if host not in (None, "localhost", "127.0.0.1", "::1"):
            raise socket.gaierror(socket.EAI_NONAME, f"Tests do not look up {host}")
        return look_up(host, *rest, **options)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(socket, "getaddrinfo", look_up_loopback)
        for name in list(os.environ):
            if name == "MATURA_PUBLIC_URL" or name.lower() in ("http_proxy", "https_proxy", "all_proxy"):
                patch.delenv(name)
        yield


@pytest.fixture
def blank_figures(monkeypatch):
    """For tests that never look at a figure. Our charts are still built, but not laid out or painted."""
    from PIL import Image

    blank = io.BytesIO()
    Image.new("1", (1, 1)).save(blank, "PNG")
    monkeypatch.setattr("matplotlib.layout_engine.ConstrainedLayoutEngine.execute", lambda *_: None)
    monkeypatch.setattr(
        "matplotlib.figure.Figure.savefig", lambda _, file, **__: file.write(blank.getvalue())
    )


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
