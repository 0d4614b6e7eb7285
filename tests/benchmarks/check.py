"""Times `matura check` on a study in each form, and the table reader on a million rows.

    python tests/benchmarks/check.py STUDY_FOLDER

The folder holds `study.toml` and CSV tables. Exits 1 if two forms give different studies.
"""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "support"))

from content.tables.reader import TableSpec, read_table
from study_forms import FORMS, Material, loaded

RUNS = 3
ROWS = 1_000_000


def timed(action, *arguments):
    """Processor time too, since a busy machine stretches the clock's."""
    runs = []
    for _ in range(RUNS):
        start, used = time.perf_counter(), sum(os.times()[:4])
        action(*arguments)
        runs.append((time.perf_counter() - start, sum(os.times()[:4]) - used))
    clock, processor = map(statistics.median, zip(*runs, strict=True))
    return f"{clock:5.1f} s ({processor:.1f} s of processor)"


def check(path):
    subprocess.run([sys.executable, "-m", "bot", "check", str(path)], check=True, capture_output=True)


def write_answers(path):
    columns = ("participant", "text", "system", "question", "correct", "outcome", "scored")
    with path.open("w", encoding="utf-8") as file:
        print(*columns, sep=",", file=file)
        for n in range(ROWS):
            print(f"p{n // 20},t{n // 5 % 500},s{n // 5 % 7},q{n % 5},{n % 2},wrong,1", file=file)
    return TableSpec(columns)


def main(folder):
    study = loaded(folder)
    print(f"{study.name}: {len(study.texts)} texts, {len(study.cells)} cells; median of {RUNS} runs")
    digests = {study.digest}
    with tempfile.TemporaryDirectory() as scratch:
        for form in FORMS:
            path = Material.of(folder).save(Path(scratch), form)
            digests.add(digest := loaded(path).digest)
            print(f"check, {form:12} {timed(check, path)}   digest {digest}")
        answers = Path(scratch) / "answers.csv"
        print(f"read {ROWS:,} rows {timed(read_table, answers, write_answers(answers))}")
    return len(digests) > 1


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1])) if len(sys.argv) == 2 else __doc__)
