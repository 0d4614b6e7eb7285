"""The chat page as people meet it: `matura run --web` or `matura demo`, and a browser the size of a phone."""

import asyncio
import os
import re
import shutil
import signal
import sqlite3
import sys
from asyncio.subprocess import PIPE
from contextlib import closing, suppress
from pathlib import Path

import pytest
import pytest_asyncio
from aiohttp.test_utils import unused_port
from playwright.async_api import async_playwright, expect

from content.wording.catalogue import Catalogues

BROWSER = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
AXE = Path(__file__).parents[2] / "node_modules" / "axe-core" / "axe.min.js"
pytestmark = [
    pytest.mark.skipif(BROWSER is None, reason="needs Chromium on the PATH"),
    pytest.mark.skipif(os.name == "nt", reason="sends signals to a process group"),
    pytest.mark.asyncio(loop_scope="module"),
]
fixture = pytest_asyncio.fixture(loop_scope="module")
shared_fixture = pytest_asyncio.fixture(loop_scope="module", scope="module")

PATIENCE = 60
MARKUP = "<img src=x> <b>ferry</b> &amp; *x*"
# Several screens long, so that its buttons are out of sight.
STORY = MARKUP + "\n\nThe ferry left at nine." * 20
SETTINGS = (
    'name = "{}"\nlanguage = "en"\nmin_answer_seconds = 0\nminutes = 10\n[completion]\nfinished = "C0DE"'
)
TABLES = {
    "ferry": {
        "questions.csv": "text,question,A,B,answer"
        + "".join(f"\nferry,When did ferry {number} leave?,At nine,At ten,A" for number in range(5))
    },
    "gaps": {"gaps.csv": "text,sentence\ngaps,The [[boat]] sailed in the [[morning]]."},
}


def write_study(folder, name):
    files = TABLES[name] | {
        "study.toml": SETTINGS.format(name),
        f"translations/one/{name}.txt": f"{STORY} {name}",
        f"translations/two/{name}.txt": f"{STORY} {name}".replace("left", "went"),
    }
    for path, text in files.items():
        (folder / name / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / name / path).write_text(text, "utf-8")
    return folder / name


class Matura:
    """A command that serves a page, in its own process."""

    def __init__(self, folder, *arguments):
        self.folder, self.arguments = folder, arguments

    async def start(self):
        others = {name: value for name, value in os.environ.items() if not name.startswith("MATURA_")}
        self.process = await asyncio.create_subprocess_exec(
            *(sys.executable, "-m", "bot", *map(str, self.arguments)),
            stdout=PIPE,
            stderr=PIPE,
            env=others | {"TMPDIR": str(self.folder), "MATURA_DB": str(self.folder / "matura.db")},
            start_new_session=True,
        )
        announced = await asyncio.wait_for(self.process.stdout.readuntil(b"http://"), PATIENCE)
        announced += await self.process.stdout.readline()
        self.url = re.search(r"http://127\.0\.0\.1:\d+", announced.decode())[0]

    async def kill(self):
        with suppress(ProcessLookupError):
            os.killpg(self.process.pid, signal.SIGKILL)
        await self.process.wait()

    def rows(self, query):
        with closing(sqlite3.connect(self.folder / "matura.db")) as db:
            return db.execute(query).fetchall()

    def newest(self, columns, table):
        """The rows of the last person to join."""
        return self.rows(f"SELECT {columns} FROM {table} WHERE enrolment = (SELECT max(id) FROM enrolments)")


@shared_fixture
async def browser(tmp_path_factory):
    """One window for all the tests, since each new one costs about a second."""
    expect.set_options(timeout=PATIENCE * 1000)
    async with async_playwright() as playwright:
        browser = await playwright.chromium.launch_persistent_context(
            tmp_path_factory.mktemp("profile"),
            executable_path=BROWSER,
            args=["--disable-gpu", "--disable-software-rasterizer"],
            viewport={"width": 320, "height": 568},
        )
        browser.set_default_timeout(PATIENCE * 1000)
        yield browser
        await browser.close()


@shared_fixture
async def server(tmp_path_factory):
    folder = tmp_path_factory.mktemp("web")
    server = Matura(folder, "run", *(write_study(folder, name) for name in TABLES), "--web", unused_port())
    await server.start()
    yield server
    await server.kill()


@fixture
async def demo(tmp_path):
    demo = Matura(tmp_path, "demo", write_study(tmp_path, "ferry"), "--no-browser")
    await demo.start()
    yield demo
    await demo.kill()


@fixture
async def page(browser):
    """A newcomer's tab. No script may fail in it."""
    await browser.clear_cookies()
    page, errors = await browser.new_page(), []
    page.on("pageerror", lambda error: errors.append(error))
    yield page
    await page.close()
    assert errors == []


def button(page, name):
    return page.locator("button:enabled:visible", has_text=name).last


async def press(page, *names):
    for name in names:
        await button(page, name).click()


async def sees(page, text):
    await expect(page.get_by_text(text).last).to_be_in_viewport()


async def answer(page, number):
    await sees(page, f"Question {number} of 5")
    await press(page, "At nine")


async def seconds_left(page):
    minutes, seconds = re.search(r"(\d+):(\d\d)", await page.get_by_role("timer").inner_text()).groups()
    return 60 * int(minutes) + int(seconds)


async def set_hidden(page, hidden):
    """A browser with no window never hides a page."""
    await page.evaluate(
        """hidden => {
            Object.defineProperty(document, "hidden", { value: hidden, configurable: true });
            document.dispatchEvent(new Event("visibilitychange"));
        }""",
        hidden,
    )


async def test_a_reader_loses_and_doubles_nothing_whatever_the_phone_does(server, page):
    await page.goto(f"{server.url}/s/ferry")
    await press(page, "I agree", "Good", "Start", "Show the text")
    await sees(page, MARKUP)
    assert await page.locator(".log img, .log b").count() == 0
    await press(page, "Go to the questions")

    # A reload brings back the card, with the clock where it was.
    await expect(page.get_by_role("timer")).not_to_contain_text("10:00")
    before = await seconds_left(page)
    await page.reload()
    await sees(page, "Question 1 of 5")
    assert before - PATIENCE < await seconds_left(page) <= before
    await page.goto("about:blank")
    await page.go_back()
    await answer(page, 1)

    other_tab = await page.context.new_page()
    await other_tab.goto(f"{server.url}/s/ferry")
    await press(other_tab, "That was me")
    await answer(other_tab, 2)
    await sees(page, "Question 3 of 5")
    await other_tab.close()

    # The tap arrives, but its reply is lost, so the page sends it again.
    async def lose_reply(route):
        await route.fetch()
        await route.abort()

    await page.route("**/api/tap", lose_reply, times=1)
    await answer(page, 3)
    await sees(page, "Connected again")

    # The tap does not arrive, and the reader reloads.
    await page.route("**/api/tap", lambda route: route.abort())
    await answer(page, 4)
    await sees(page, "Reconnecting")
    await page.reload()
    await page.unroute("**/api/tap")
    await sees(page, "Question 5 of 5")

    await server.kill()
    await sees(page, "Reconnecting")
    await answer(page, 5)
    await server.start()
    await sees(page, "C0DE")
    assert server.newest("number, option", "answers") == [(number, 0) for number in range(5)]
    assert server.newest("translated", "sittings") == [(0,)]

    await page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    await press(page, "Copy")
    await sees(page, "Copied")
    assert await page.evaluate("navigator.clipboard.readText()") == "C0DE"


async def test_gaps_are_typed_and_a_hidden_or_translated_page_is_flagged(server, page):
    await page.goto(f"{server.url}/s/gaps")
    await press(page, "I agree", "Good", "Start", "Go to the")
    field = page.get_by_role("textbox", name="Your answer")
    await expect(field).to_be_focused()
    await expect(field).to_have_attribute("autocorrect", "off")
    # The keyboard opens.
    await page.set_viewport_size({"width": 320, "height": 280})
    await expect(page.locator("mark")).to_be_in_viewport(ratio=1)
    await expect(field).to_be_in_viewport(ratio=1)
    assert server.newest("hidden, translated", "sittings") == [(0, 0)]

    await set_hidden(page, True)
    await page.evaluate("() => { const now = Date.now; Date.now = () => now() + 40_000; }")
    async with page.expect_response("**/api/observed") as reported:
        await set_hidden(page, False)
    assert 40 <= (await reported.value).request.post_data_json["hidden"] < 40 + PATIENCE
    await (
        page.get_by_role("log")
        .get_by_text(MARKUP)
        .evaluate("text => text.textContent = 'Die Fähre fuhr um neun.'")
    )
    await sees(page, "Your browser has translated this page")

    for number, word in enumerate(["boat", "evening"], 1):
        await expect(page.get_by_text(f"{number} of 2")).to_be_attached()
        await page.keyboard.type(word)
        await page.keyboard.press("Enter")
    await expect(page.get_by_text("C0DE")).to_be_visible()
    assert server.newest("typed", "answers") == [("boat",), ("evening",)]
    assert server.newest("hidden > 0, translated", "sittings") == [(1, 1)]


async def scrolled(page, part):
    return await page.locator(part).evaluate("node => node.scrollTop")


async def test_the_text_is_one_tap_away_and_both_keep_their_place(server, page):
    await page.goto(f"{server.url}/s/ferry")
    await sees(page, "More below")
    await press(page, "I agree", "Good", "Start", "Show the text", "Go to the questions")
    await answer(page, 1)
    await sees(page, "Question 2 of 5")
    text, at_question = page.get_by_role("region", name="Text"), await scrolled(page, ".log")

    await press(page, "Text")
    await expect(text).to_contain_text(MARKUP)
    await text.evaluate("node => node.scrollTop = 300")
    await press(page, "Back")
    assert await scrolled(page, ".log") == at_question
    await answer(page, 2)
    await sees(page, "Question 3 of 5")
    await press(page, "Text")
    assert await scrolled(page, ".passage") == 300

    await page.set_viewport_size({"width": 1200, "height": 700})
    await expect(text).to_be_in_viewport()
    await expect(button(page, "At nine")).to_be_in_viewport(ratio=1)
    await expect(page.get_by_role("button", name="Back")).to_be_hidden()


async def test_a_word_stays_whole_on_a_slow_network_and_the_keyboard_moves_no_reader(server, page):
    await page.goto(f"{server.url}/s/gaps")
    await press(page, "I agree", "Good", "Start", "Go to the")
    field = page.get_by_role("textbox", name="Your answer")
    await expect(field).to_be_focused()
    await page.locator(".log").evaluate("node => node.scrollTop = 40")
    await page.set_viewport_size({"width": 320, "height": 280})
    await press(page, "Text", "Back")
    await expect(field).to_be_focused()
    assert await scrolled(page, ".log") == 40

    held = asyncio.Queue()
    await page.route("**/api/text", held.put, times=1)
    await field.evaluate("field => field.onblur = () => field.dataset.left = 'yes'")
    await page.keyboard.type("배\nnor")
    await (await held.get()).continue_()
    await expect(page.get_by_text("2 of 2")).to_be_attached()
    await expect(field).to_have_attribute("data-left", "yes")
    await page.keyboard.type("thern\n")
    await expect(page.get_by_text("C0DE")).to_be_visible()
    assert server.newest("typed", "answers") == [("배",), ("northern",)]


async def test_the_next_person_sees_nothing_of_the_last_and_starts_anew(server, page):
    await page.clock.install()
    await page.goto(f"{server.url}/s/gaps?id=ann")
    await press(page, "I agree", "None")
    await sees(page, "no text for you")
    await press(page, "Not you?", "That was me")
    await page.reload()
    await press(page, "That was me")
    await sees(page, "no text for you")
    await page.clock.fast_forward("05:01")
    await sees(page, "Someone has already taken part")
    await expect(page.get_by_text("no text for you")).to_be_hidden()

    await page.goto(f"{server.url}/s/gaps")
    await sees(page, "That was me")
    assert await page.locator("article").count() == 0
    await page.goto(f"{server.url}/s/gaps?id=bob")
    await sees(page, "another participant ID")
    assert await page.get_by_text("That was me").count() == 0
    await press(page, "Not you?", "I agree")
    await sees(page, "How well")
    assert server.rows("SELECT outside_id FROM enrolments ORDER BY id")[-2:] == [("ann",), ("bob",)]


async def test_a_tap_that_was_lost_offline_is_reported(server, page):
    await page.goto(f"{server.url}/s/ferry")
    await press(page, "I agree", "Good", "Start", "Show the text", "Go to the questions")
    await sees(page, "Question 1 of 5")
    await page.route("**/api/tap", lambda route: route.abort())
    async with page.expect_request("**/api/tap") as lost:
        await press(page, "At nine")
    await sees(page, "Reconnecting")
    # Meanwhile the card passes, as when its time runs out.
    await page.request.post(f"{server.url}/api/tap", data=(await lost.value).post_data_json | {"id": 1})
    await page.unroute("**/api/tap")
    await sees(page, "your last answer did not count")
    await answer(page, 2)
    await expect(page.get_by_text("did not count")).to_have_count(0)


async def test_blocked_cookies_are_explained_before_anything_is_stored(server, page):
    await page.set_extra_http_headers({"Accept-Language": "de"})
    before = server.rows("SELECT count(*) FROM enrolments")

    async def drop_cookie(route):
        response = await route.fetch()
        await page.context.clear_cookies()
        await route.fulfill(json=await response.json())

    await page.route("**/api/hello", drop_cookie)
    await page.goto(f"{server.url}/s/ferry")
    await expect(page.get_by_role("alert")).to_have_text(Catalogues().pick("de")("page_cookies"))
    assert server.rows("SELECT count(*) FROM enrolments") == before


async def test_a_warning_moves_no_button_and_the_end_of_time_is_seen(server, page):
    """The server's polls are replaced, so as not to wait for a real clock."""
    views = asyncio.Queue()

    async def next_view(route):
        await route.fulfill(json=await views.get())

    await page.goto(f"{server.url}/s/ferry")
    await press(page, "I agree", "Good", "Start", "Show the text", "Go to the questions")
    await sees(page, "Question 1 of 5")
    # Left first, or a last poll of the old page could take a view that is meant for the new one.
    await page.goto("about:blank")
    await page.route("**/api/poll", next_view)
    async with page.expect_response("**/api/open") as opened:
        await page.go_back()
    view = await (await opened.value).json() | {"reset": False, "unseen": "", "order": 2**53}
    card = view["messages"][-1]
    place = await button(page, "At nine").bounding_box()

    views.put_nowait(view | {"messages": [card | {"text": card["text"] + "\n\nTime is almost up."}]})
    await expect(page.get_by_role("status")).to_have_text("Time is almost up.")
    assert await button(page, "At nine").bounding_box() == place

    await page.get_by_role("log").get_by_text(MARKUP).scroll_into_view_if_needed()
    end = {"card": "end", "heading": "Time is up", "text": "", "buttons": [[{"label": "Go on", "data": "x"}]]}
    views.put_nowait(view | {"messages": [card | end], "clock": None})
    await sees(page, "Time is up")
    await expect(page.get_by_role("timer")).to_be_hidden()
    await page.unroute_all(behavior="ignoreErrors")
    # A poll that is left waiting would fail whichever later test collects its garbage.
    views.put_nowait(view)


@pytest.mark.skipif(not AXE.exists(), reason="needs axe-core: run `npm install --no-save axe-core`")
async def test_large_arabic_type_is_not_cut_and_axe_finds_nothing(server, page):
    say = Catalogues().pick("ar")
    await page.set_extra_http_headers({"Accept-Language": "ar"})
    await page.goto(f"{server.url}/s/ferry")
    await page.evaluate("document.documentElement.style.fontSize = '200%'")
    await press(page, *map(say, ["agree", "level_good", "start", "to_text", "to_questions"]))
    await expect(button(page, "At nine")).to_be_visible()
    await expect(page.locator("html")).to_have_attribute("dir", "rtl")
    too_wide = "all => all.filter(each => each.scrollWidth > each.clientWidth).map(each => each.outerHTML)"
    assert await page.locator("body, header, .log, button, form").evaluate_all(too_wide) == []

    await page.evaluate(AXE.read_text("utf-8"))
    await press(page, say("page_text"))
    for scheme, width in (("light", 320), ("dark", 1200)):
        await page.emulate_media(color_scheme=scheme)
        await page.set_viewport_size({"width": width, "height": 568})
        assert await page.evaluate("axe.run().then(found => found.violations)") == []
    await page.set_viewport_size({"width": 320, "height": 568})
    await press(page, say("page_back"))
    for scheme in ("light", "dark"):
        await page.emulate_media(color_scheme=scheme)
        assert await page.evaluate("axe.run().then(found => found.violations)") == []


async def test_a_visitor_takes_part_gets_a_report_and_stops_the_demo(demo, page, tmp_path):
    await page.route("**/poll", lambda route: route.abort(), times=1)
    await page.goto(demo.url)
    await press(page, "Start", "I agree", "Good", "Start", "Show the text", "Go to the questions")
    assert 600 - PATIENCE < await seconds_left(page) <= 600
    for number in range(1, 6):
        await answer(page, number)
    await sees(page, "C0DE")

    await press(page, "Demo")
    await page.get_by_label("How many").fill("4")
    await button(page, "Add simulated readers").dblclick()
    await expect(page.get_by_text("4 of 4 simulated readers finished")).to_be_visible()
    await press(page, "Send /report as the researcher", "Yes, look now")
    async with page.expect_download() as download:
        await page.get_by_role("link", name="report.html").click()
    assert "(4 of 5)" in Path(await (await download.value).path()).read_text("utf-8")

    await page.locator("textarea").fill(f"{demo.url}/s/ferry")
    await page.keyboard.press("Enter")
    await page.locator(".mine:not(.pending) a").click()
    await expect(button(page, "Preview")).to_be_visible()
    await press(page, "Demo", "Send /end")
    await expect(page.get_by_text("End ferry now?")).to_be_visible()
    await page.get_by_role("button", name="Participant", exact=True).click()
    await expect(page.get_by_text("C0DE")).to_be_visible()

    assert list(tmp_path.glob("matura-demo-*/demo.db"))
    os.killpg(demo.process.pid, signal.SIGINT)
    output, complaints = await asyncio.wait_for(demo.process.communicate(), PATIENCE)
    assert (demo.process.returncode, complaints) == (0, b"")
    assert b"Stopped" in output
    assert not list(tmp_path.glob("matura-demo-*"))
    await sees(page, "the demo has stopped")


async def test_what_a_researcher_asked_for_comes_into_view(tmp_path, page):
    server = Matura(tmp_path, "run", write_study(tmp_path, "ferry"), "--web", unused_port())
    await server.start()
    try:
        await server.process.stdout.readuntil(b"/r/")
        await page.goto(f"{server.url}/r/{(await server.process.stdout.readline()).decode().strip()}")
        await press(page, "Take access")
        await page.get_by_role("link", name="/status").click()
        await press(page, "Export")
        await sees(page, "ferry-export.zip")
        await page.reload()
        await sees(page, "ferry-export.zip")
    finally:
        await server.kill()
