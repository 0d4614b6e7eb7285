"""How long the installed `matura --help` takes."""

import shutil
import subprocess
import sysconfig
import time

import rig

RUNS, MOST_SECONDS = 20, 0.5


async def benchmark(_, targets):
    command, times = shutil.which("matura", path=sysconfig.get_path("scripts")), []
    for _ in range(RUNS):
        start = time.perf_counter()
        subprocess.run([command, "--help"], check=True, capture_output=True)
        times.append(time.perf_counter() - start)
    targets.check(max(times) < MOST_SECONDS, f"{RUNS} runs: {rig.spread(times)}", f"{MOST_SECONDS} s")


if __name__ == "__main__":
    rig.run(benchmark)
