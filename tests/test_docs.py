"""The manual's commands work, its links lead somewhere, and nothing that users can type is left out."""

import asyncio
import re
import shlex
from pathlib import Path
from unittest.mock import Mock

import openpyxl
import pytest
import typer
from typer.testing import CliRunner

from bot.cli.app import app
from bot.conversation.commands import NAMES as COMMANDS
from bot.research import router
from bot.results.simulation import Simulation
from bot.simulator import Simulator
from content.loading import require_study
from content.model.settings import Completion, Intake, Settings
from mt_outputs import write_test_set
from stand_in_writer import answer_requests
from study_forms import belebele

ROOT = Path(__file__).parents[1]
PAGES = {
    path.relative_to(ROOT).as_posix(): path.read_text("utf-8")
    for path in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
}
BLOCK = re.compile(r"^ *```.*?\n(.*?)^ *```", re.DOTALL | re.MULTILINE)


def examples(page):
    """The lines of a page's code blocks that are commands to type, and not a synopsis."""
    lines = (line.strip() for block in BLOCK.findall(PAGES[page]) for line in block.splitlines())
    return [line for line in lines if re.match(r"matura |# translate ", line) and "[" not in line]


def leaves(command, name="matura"):
    if not hasattr(command, "commands"):
        return {name: command}
    return {k: v for word, own in command.commands.items() for k, v in leaves(own, f"{name} {word}").items()}


def test_every_command_option_and_variable_is_documented():
    for name, command in leaves(typer.main.get_command(app)).items():
        assert f"`{name}" in PAGES["docs/commands.md"]
        told = "\n".join(text for text in PAGES.values() if name in text)
        for option in (one for one in command.params if one.param_type_name == "option"):
            assert any(flag in told for flag in (*option.opts, *option.secondary_opts)), (name, option.opts)
            assert (option.envvar or "") in told


def test_every_chat_command_is_documented():
    assert [name for name in COMMANDS if f"`/{name}" not in PAGES["docs/taking-part.md"]] == []
    assert [name for name in router.COMMANDS if f"`/{name}" not in PAGES["docs/chat.md"]] == []


def test_every_setting_is_documented():
    page = PAGES["docs/study-format.md"]
    names = [name for model in (Settings, Intake, Completion) for name in model.model_fields]

    assert [name for name in names if not re.search(rf"[`.]{name}[`.]", page)] == []


def test_every_link_leads_to_a_file_and_heading_and_every_page_is_listed():
    assert [page for page in PAGES if f"({page})" not in PAGES["README.md"]] == ["README.md"]
    for page, text in {**PAGES, "CHANGELOG.md": (ROOT / "CHANGELOG.md").read_text("utf-8")}.items():
        for file, anchor in re.findall(r'(?:\]\(|src=")(?!http)([^)#"]*)#?([^)"]*)', BLOCK.sub("", text)):
            target = ROOT / page if not file else (ROOT / page).parent / file
            assert target.exists(), (page, file)
            if anchor:
                headings = re.findall(r"^#+ (.*)", target.read_text("utf-8").lower(), re.MULTILINE)
                assert anchor in [re.sub(r"[^\w -]", "", h).replace(" ", "-") for h in headings], (
                    page,
                    anchor,
                )


def test_every_page_that_the_source_names_exists():
    files = (path for package in ("analysis", "bot", "content") for path in (ROOT / package).rglob("*.*"))
    texts = (path.read_text("utf-8") for path in files if path.suffix in {".py", ".toml", ".js", ".md"})
    named = {page for text in texts for page in re.findall(r"docs/[\w-]+\.md", text)}

    assert named
    assert named - PAGES.keys() == set()


def test_every_path_that_the_architecture_names_exists():
    named = re.findall(r"`([\w./]+(?:/|\.py|\.toml))`", PAGES["docs/architecture.md"])
    homes = [ROOT, ROOT / "bot", ROOT / "bot" / "conversation", ROOT / "bot" / "research"]

    assert [path for path in named if not any((home / path).exists() for home in homes)] == []


@pytest.mark.parametrize("page", [page for page in PAGES if examples(page)])
@pytest.mark.usefixtures("blank_figures")
async def test_the_commands_on_a_page_run_in_turn(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    # A server is stopped as soon as it has started.
    monkeypatch.setattr("bot.cli.serving.signal", Mock(signal=lambda number, handler: handler()))
    monkeypatch.setattr("bot.runtime.incidents.start_logging", lambda *_, **__: None)
    monkeypatch.setattr("typer.launch", lambda url: None)
    bring_the_first_studys_files()
    for language in ("pol_Latn", "eng_Latn"):
        belebele(tmp_path, language, passages=25)
    for system in ("source", "deepl", "google"):
        Path(system).mkdir()
        Path(system, "leaflet.txt").write_text(f"A leaflet by {system}.", "utf-8")

    async with Simulator() as telegram:

        async def matura(line):
            environment = {"MATURA_TOKEN": telegram.token, "MATURA_API_URL": telegram.url, "MATURA_DB": None}
            typed = shlex.split(line, comments=True)[1:]
            words = [str(one) for word in typed for one in (Path().glob(word) if "*" in word else [word])]
            # Another program may have the port that the manual names.
            words = ["0" if word == "8080" else word for word in words]
            # `matura run` calls its public address.
            if "--public-url" in words:
                words[words.index("--public-url") + 1] = "http://127.0.0.1:1"
            result = await asyncio.to_thread(CliRunner().invoke, app, words, env=environment)
            assert result.exit_code == 0, (line, result.output, result.exception)
            if words[0] == "draft":
                answer_requests(Path(words[1]))
                assert CliRunner().invoke(app, words).exit_code == 0

        if page not in ("README.md", "docs/first-study.md"):
            imports = [line for line in examples("docs/first-study.md") if "import" in line]
            await matura(imports[-1])
            await gather_answers(require_study(Path("my-study")))
            await matura("matura export")
        for line in examples(page):
            if line.startswith("#"):
                translate(Path(line.split()[2].rstrip(",")))
            else:
                await matura(line)


async def test_the_python_examples_run_in_turn_beside_an_event_loop_as_in_a_notebook(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    CliRunner().invoke(app, ["new", "my-study"])
    await gather_answers(require_study(Path("my-study")))

    exec("\n".join(BLOCK.findall(PAGES["docs/python.md"])), {})

    assert "Simulated readers" in Path("my-report/report.html").read_text("utf-8")
    for file in ("plan/power-curve.png", "export/answers.csv", "payments/payments.csv"):
        assert Path(file).stat().st_size


def bring_the_first_studys_files():
    page = PAGES["docs/first-study.md"]
    write_test_set(Path())
    for system in ("deepl", "google", "ours"):
        Path(f"{system}.txt").write_text(re.search("```text\n([^`]*)", page)[1], "utf-8")
    book = openpyxl.Workbook()
    for row in re.findall(r"^\| ((?:text|\d) \|.*) \|$", page, re.MULTILINE):
        book.active.append(row.split(" | "))
    book.save("questions.xlsx")


def translate(source):
    for system in ("deepl", "google"):
        lines = (f"{system} says: {line}" for line in source.read_text("utf-8").splitlines())
        Path(f"{system}.txt").write_text("\n".join(lines), "utf-8")


async def gather_answers(study):
    rehearsal = Simulation(study, dict.fromkeys(study.systems, 0.7), dropout=0, seed=1)
    for _ in range(40):
        rehearsal.add_reader(wall=0)
    await rehearsal.store(Path("matura.db"))
