"""Who may command the bot."""

from pathlib import Path

import pytest

from bot.conversation import commands
from bot.research import access
from bot.research.router import COMMANDS
from bot.research.wording import say
from content.wording.catalogue import Catalogues
from labs import quick_study, saved, secret_in
from small_studies import with_question

to_readers = Catalogues().pick("en")
GUARDED = ("studies", "editions", "actions", "researchers", "invitations", "digests", "enrolments")
STUDIES = ("small", "ended", "draft")


async def stock(lab):
    """Give every command something to act on. Returns the command lines, and the data of every button."""
    await lab.start(quick_study(), quick_study(name="ended"))
    await lab.invite("Ann")
    await lab.read()
    await lab.upload(quick_study(name="draft"))
    await lab.upload(with_question(quick_study(), "q1", key=1))
    await lab.send("/close ended")
    await lab.tap("Yes, close it")
    for line in ("/invite", "/researchers", "/digest", "/studies", "/exclude small", "/preview small"):
        await lab.send(line)
    for line in ("/close small", "/unlink ended", "/pilot draft", *(f"/status {name}" for name in STUDIES)):
        await lab.send(line)
    shown = {button.data for message in lab.boss.chat.messages for button in message.buttons}
    assert {data.split()[0] for data in shown} <= {f"/{command}" for command in COMMANDS}
    lines = {f"/{command} {words}".strip() for command in COMMANDS for words in ("", *STUDIES)}
    lines |= {"/digest now", "/digest off", "/exclude small t1/q1 why", "/pilot draft 3", "/researchers 2"}
    return sorted(lines), sorted(shown | lines | {f"{line} !" for line in lines})


@pytest.mark.parametrize("place", ["private", "group"])
@pytest.mark.parametrize("who", ["stranger", "former researcher"])
async def test_no_command_button_or_upload_works_without_access(lab, tmp_path, who, place):
    lines, buttons = await stock(lab)
    group = lab.boss.create_group()
    await lab.send(f"/digest@{lab.telegram.username} daily 10:00", lab.boss.inside(group))
    outsider = lab.telegram.person()
    if who == "former researcher":
        outsider = await lab.invite("Bob")
        await lab.send("/exclude small t1/q1", outsider)
        await lab.send("/researchers")
        await lab.tap("Remove Researcher 3 (Bob)")
        await lab.tap("Yes, remove")
    if place == "group":
        outsider = outsider.inside(group)
    file = saved(quick_study(name="theirs"), tmp_path)

    def try_everything():
        outsider.send("a reason")
        outsider.send_document(file.name, file.read_bytes())
        for line in lines:
            outsider.send(line)
        for data in buttons:
            outsider.tap_data(data)

    before, jobs = [lab.rows(f"SELECT * FROM {table}") for table in GUARDED], list(lab.jobs)
    calls = len(lab.telegram.calls)
    said = await lab.heard(outsider, try_everything)

    assert [lab.rows(f"SELECT * FROM {table}") for table in GUARDED] == before
    assert lab.jobs == jobs
    allowed = {to_readers("hint_idle"), to_readers("help")} if place == "private" else set()
    assert {message.text for message in said} <= allowed
    assert {tap.toast for tap in outsider.taps} <= {"", to_readers("stale")}
    assert {call.chat for call in lab.telegram.calls[calls:]} <= {None, outsider.chat.id}


async def test_a_researcher_gets_an_answer_to_every_command(lab):
    await stock(lab)
    for command in COMMANDS:
        answer = await lab.ask(f"/{command}")
        assert answer not in ("", say("hint")), command
        assert "{" not in answer


def test_the_menu_has_every_command_that_is_typed():
    assert set(access.MENU) == set(COMMANDS) - {"update", "import", "cancel"}


async def test_a_group_gets_no_personal_data_no_access_and_no_study(lab, tmp_path):
    await lab.start(quick_study())
    there = lab.boss.inside(lab.boss.create_group())
    for command in ("export", "payments", "invite", "researchers", "preview", "exclude", "include", "unlink"):
        assert await lab.ask(f"/{command}@{lab.telegram.username} small", there) == say("private_only")
    assert await lab.send("/start small", there) == []
    assert await lab.upload(quick_study(name="other"), person=there) == ""
    assert lab.jobs == [] and lab.rows("SELECT * FROM enrolments") == []

    [status] = await lab.send(f"/status@{lab.telegram.username}", there)
    assert [button.label for button in status.buttons] == ["Report", "Link", "Pause", "Close"]
    assert "/export" not in await lab.ask("/help", there)


async def test_the_printed_link_makes_one_researcher(lab):
    stale = secret_in(await lab.start(researchers=[]))
    secret = secret_in(await lab.start(researchers=[]))
    first, second = lab.telegram.person(), lab.telegram.person()

    assert await lab.ask(f"/start {stale}", first) == say("invitation_dead")
    assert "/studies" in await lab.ask(f"/start {secret}", first)
    assert await lab.ask(f"/start {secret}", second) == say("invitation_dead")
    assert "?start=" not in await lab.start(researchers=[])
    assert await lab.ask("/studies", first) == say("no_studies")


async def test_an_invitation_works_once_and_everyone_is_told(lab):
    await lab.start()
    secret = secret_in(await lab.ask("/invite Ann"))
    assert secret not in str(lab.rows("SELECT * FROM invitations"))
    # Trying their own link does not use it up.
    await lab.send(f"/start {secret}")
    ann, other = lab.telegram.person(), lab.telegram.person()

    [told] = await lab.heard(lab.boss, lambda: (ann.open_link(secret), other.open_link(secret)))

    assert "Researcher 2 (Ann) now has researcher access" in told.text
    assert "report" in ann.menu
    assert other.chat.last.text == say("invitation_dead")


async def test_an_invitation_lapses_after_a_day(lab):
    await lab.start()
    secret = secret_in(await lab.ask("/invite"))
    lab.ahead += 24 * 3600 + 1
    assert await lab.ask(f"/start {secret}", lab.telegram.person()) == say("invitation_dead")


async def test_an_invitation_can_be_withdrawn(lab):
    await lab.start()
    secret = secret_in(await lab.ask("/invite"))
    await lab.send("/researchers")
    await lab.tap("Withdraw unused invitations (1)")
    assert await lab.ask(f"/start {secret}", lab.telegram.person()) == say("invitation_dead")


async def test_removal_takes_the_menu_the_digests_and_the_invitations(lab):
    await lab.start(quick_study())
    ann = await lab.invite("Ann")
    secret = secret_in(await lab.ask("/invite", ann))
    await lab.send("/digest daily", ann.inside(ann.create_group()))

    await lab.send("/researchers")
    await lab.tap("Remove Researcher 2 (Ann)")
    await lab.tap("Yes, remove")

    assert ann.chat.last.text == say("access_ended")
    assert list(ann.menu) == list(commands.NAMES)
    assert await lab.ask(f"/start {secret}", ann) == say("invitation_dead")
    assert lab.rows("SELECT address FROM digests") == [(str(lab.boss.id),)]


async def test_the_only_researcher_cannot_be_removed(lab):
    await lab.send(f"/start {secret_in(await lab.start(researchers=[]))}")
    await lab.send("/researchers")
    assert await lab.tap("Remove Researcher 1") == say("remove_last")


async def test_leaving_the_list_ends_access_but_not_an_invited_colleagues(lab):
    await lab.start()
    ann = await lab.invite()
    await lab.start(researchers=[])
    assert await lab.ask("/studies") == to_readers("hint_idle")
    assert await lab.ask("/studies", ann) == say("no_studies")


@pytest.mark.parametrize("first_words", ["/start", "/start small", "/status"])
async def test_the_menu_comes_when_a_listed_researcher_first_writes(lab, first_words):
    newcomer = lab.telegram.person()
    await lab.start(quick_study(), researchers=[newcomer])
    reader = await lab.read()
    assert list(newcomer.menu) == list(reader.menu) == list(commands.NAMES)

    await lab.send(first_words, newcomer)

    assert list(newcomer.menu) == list(access.MENU)
    assert list(reader.menu) == list(commands.NAMES)


async def test_actions_are_logged_under_the_researchers_number(lab):
    await lab.start(quick_study())
    ann = await lab.invite("Ann")
    await lab.send("/pause", ann)
    await lab.send("/exclude t1/q2 two right options")
    await lab.send("/report", ann)
    assert lab.rows("SELECT researcher, action, study, reason FROM actions") == [
        (None, "add", "small", ""),
        (None, "open", "small", ""),
        (1, "invite", "", ""),
        (2, "join", "", ""),
        (2, "pause", "small", ""),
        (1, "exclude", "small", "two right options"),
        (2, "report", "small", ""),
    ]


def test_the_manual_has_every_command():
    manual = (Path(__file__).parents[3] / "docs" / "chat.md").read_text("utf-8")
    assert [name for name in access.MENU if f"`/{name}" not in manual] == []
