"""Slow work: done in another process, and never lost."""

import asyncio
import pickle
import subprocess
import sys
from pathlib import Path

from hypothesis import given
from hypothesis import strategies as st

from bot.channels.telegram import channel
from bot.research import jobs
from bot.research.jobs import WorkOrder, in_another_process
from bot.research.wording import messages, say
from bot.simulator import Fault
from bot.store.tasks import Job, JobKind
from labs import PATIENCE, files_of, quick_study


def hold_jobs(monkeypatch):
    """Returns two events: one set when a job begins, and one that lets it go on."""
    begun, released, run = asyncio.Event(), asyncio.Event(), jobs.in_another_process

    async def held(order):
        begun.set()
        await released.wait()
        return await run(order)

    monkeypatch.setattr(jobs, "in_another_process", held)
    return begun, released


async def test_a_real_process_checks_an_upload_whatever_lies_in_the_working_folder(
    lab, tmp_path, monkeypatch
):
    monkeypatch.setattr(jobs, "in_another_process", in_another_process)
    monkeypatch.chdir(tmp_path)
    (tmp_path / "content.py").write_text("raise SystemExit(3)", "utf-8")
    await lab.start()
    assert "stored as a draft" in await lab.upload(quick_study())


ENDLESS_JOB = """
import time
from bot.research import worker
def endless(order, folder):
    (folder / "payments.csv").write_text("Ann")
    print(folder / "payments.csv", flush=True)
    time.sleep(600)
worker.carry_out = endless
worker.main()
"""


def test_the_worker_keeps_its_files_private_and_takes_them_along_when_the_bot_dies(tmp_path):
    pipes = {"stdin": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", ENDLESS_JOB], **pipes) as process:
        try:
            process.stdin.write(pickle.dumps(WorkOrder(Job(JobKind.PAYMENTS, (1,)), tmp_path)))
            process.stdin.flush()
            file = Path(process.stderr.readline().decode().strip())
            assert file.stat().st_mode & 0o777 == 0o600
            process.stdin.close()
            process.wait(PATIENCE)
        finally:
            process.kill()
    assert not file.parent.exists()


async def test_readers_go_on_during_a_job_and_a_restart_finishes_it(lab, monkeypatch):
    await lab.start(quick_study())
    begun, released = hold_jobs(monkeypatch)
    assert (await lab.boss.ask("/report", PATIENCE)).text == say("working")
    await begun.wait()
    lab.held_up = True
    await lab.read()

    await lab.stop()
    released.set()
    await lab.start()

    assert lab.boss.chat.transcript.count("small: results") == 1


async def test_someone_removed_while_their_export_is_made_does_not_get_it(lab, monkeypatch):
    await lab.start(quick_study())
    ann = await lab.invite()
    await lab.send("/researchers")
    await lab.tap(0)
    begun, released = hold_jobs(monkeypatch)
    ann.send("/export")
    await begun.wait()

    lab.boss.tap("Yes, remove")
    await lab.turn()
    await lab.heard(ann, released.set)

    assert files_of(ann.chat.messages) == {}


async def test_a_process_that_dies_is_tried_again_and_then_owned_up_to(lab, monkeypatch):
    deaths, run = [None] * 3, jobs.in_another_process

    async def dying(order):
        return deaths.pop() if deaths else await run(order)

    monkeypatch.setattr(jobs, "in_another_process", dying)
    monkeypatch.setattr(jobs, "_PAUSE_SECONDS", 0)
    await lab.start(quick_study())
    assert "the report of small failed: the server may be short" in await lab.ask("/report")
    assert "small: results" in await lab.ask("/report")


async def test_a_download_is_tried_again(lab, monkeypatch):
    monkeypatch.setattr(channel, "_DOWNLOAD_PAUSES", (0,) * 4)
    await lab.start()
    lab.telegram.faults.once(Fault.SERVER_ERROR, method="getFile")
    assert "stored as a draft" in await lab.upload(quick_study())


async def test_a_large_file_is_zipped_and_one_too_large_is_named(lab, monkeypatch):
    await lab.start(quick_study())
    monkeypatch.setattr(jobs, "_ZIPPED_ABOVE", 1000)
    assert "codebook.csv.zip" in files_of(await lab.send("/export"))
    monkeypatch.setattr(jobs, "_LARGEST_UPLOAD", 1000)
    assert say("too_large", name="codebook.csv.zip") in await lab.ask("/export")


@given(
    st.lists(st.tuples(st.sampled_from(["word ", "字", "😀"]), st.integers(1, 3000)), min_size=1, max_size=5)
)
def test_a_long_reply_is_split_within_the_limit_and_loses_nothing(lines):
    text = "\n".join(piece * times for piece, times in lines)
    pieces = [message.text for message in messages(1, text)]
    assert all(0 < len(piece.encode("utf-16-le")) // 2 <= 4000 for piece in pieces)
    assert "".join("".join(pieces).split()) == "".join(text.split())
