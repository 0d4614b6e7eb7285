"""Names that the locale cannot spell."""

import os
import subprocess
import sys

import pytest

ASCII = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="elsewhere, file names are always Unicode")


def matura(*arguments, folder):
    command = [sys.executable, "-m", "bot", *arguments]
    return subprocess.run(command, cwd=folder, env=os.environ | ASCII, capture_output=True, encoding="utf-8")


def test_a_path_is_printed_as_it_was_typed(tmp_path):
    done = matura("new", "żółw", folder=tmp_path)
    assert (done.returncode, done.stderr) == (0, "")
    assert "matura check żółw" in done.stdout


def test_an_id_that_cannot_name_a_file_is_refused_with_nothing_written(tmp_path):
    (tmp_path / "deepl.txt").write_text("The turtle.", "utf-8")
    (tmp_path / "ids.txt").write_text("żółw", "utf-8")

    done = matura(
        *["import", "aligned", "deepl.txt", "--docs", "ids.txt", "--language", "en", "--out", "new"],
        folder=tmp_path,
    )

    assert done.stderr.startswith("Nothing was written") and "PYTHONUTF8=1" in done.stderr
    assert [path for path in (tmp_path / "new").rglob("*") if path.is_file()] == []
