"""`matura demo`, `matura run` and `matura backup`."""

import gc
import signal
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from bot.channels.settings import (
    DEFAULT_HOST,
    WebOptions,
    check_api_url,
    checked_token,
    user_ids,
    web_options,
)
from bot.cli.options import DEFAULT_DATABASE, Database
from bot.cli.review import confirm_first_look
from content.problems import Refusal

if TYPE_CHECKING:
    from bot.service import Options
    from content.model.study import Study

commands = typer.Typer()


@commands.command()
def demo(
    study: Annotated[
        str, typer.Argument(help="A study, or a shipped example: contrast, es-en, steps or gaps.")
    ] = "contrast",
    port: Annotated[int, typer.Option(min=0, max=65535, help="The page's port; 0 takes a free one.")] = 0,
    browser: Annotated[bool, typer.Option(help="Open the page in a browser.")] = True,
) -> None:
    """Try a study in a chat page on this machine. It needs no token and no network."""
    from tempfile import TemporaryDirectory

    from bot.channels.web.demo.channel import Demo
    from bot.runtime.engine import Engine
    from bot.runtime.incidents import log, start_logging
    from bot.service import Options
    from content.examples import example_folders
    from content.loading import require_study

    path = Path(study)
    loaded = require_study(path if path.exists() else example_folders().get(study, path))

    class AnnouncedDemo(Demo):
        async def open(self, engine: Engine) -> None:
            await super().open(engine)
            typer.echo(f"The demo of {loaded.name} is at {self.title}\nPress Ctrl-C to stop it.")
            if browser:
                typer.launch(self.title)

    start_logging("", verbose=False)
    log.setLevel("WARNING")
    with TemporaryDirectory(prefix="matura-demo-") as folder:
        options = Options("", Path(folder) / "demo.db", "", web=WebOptions(port), web_channel=AnnouncedDemo)
        _serve(options, [loaded], announce=lambda line: None)
    typer.echo("Stopped. The demo's database is deleted.")


@commands.command()
def run(
    study: Annotated[list[Path] | None, typer.Argument(help="Studies to add and open.")] = None,
    token: Annotated[
        str, typer.Option(envvar="MATURA_TOKEN", help="The bot token.", show_default=False)
    ] = "",
    db: Database = DEFAULT_DATABASE,
    researchers: Annotated[
        str, typer.Option(envvar="MATURA_RESEARCHERS", help="Telegram user ids, comma-separated.")
    ] = "",
    api_url: Annotated[
        str, typer.Option(envvar="MATURA_API_URL", help="The Bot API's root.")
    ] = "https://api.telegram.org",
    rate: Annotated[
        float, typer.Option(envvar="MATURA_RATE", min=0, help="Messages a second; 0 lifts all pacing.")
    ] = 30,
    web: Annotated[
        int | None,
        typer.Option(
            envvar="MATURA_WEB", min=0, max=65535, metavar="PORT", help="Serve a web link on this port."
        ),
    ] = None,
    host: Annotated[
        str, typer.Option(envvar="MATURA_HOST", help="Where --web listens; 0.0.0.0 is the whole network.")
    ] = DEFAULT_HOST,
    public_url: Annotated[
        str,
        typer.Option(
            envvar="MATURA_PUBLIC_URL", help="The address that readers open, behind a tunnel or proxy."
        ),
    ] = "",
    proxy: Annotated[
        str, typer.Option(envvar="MATURA_PROXY", help="Proxies on other machines, by IP address.")
    ] = "",
    update: Annotated[bool, typer.Option("--update", help="Replace stored studies that differ.")] = False,
    verbose: Annotated[bool, typer.Option("--verbose", help="Log each batch of updates.")] = False,
) -> None:
    """Serve Telegram, the web or both: resume the stored studies, and add and open any new ones named."""
    if web is None and (host != DEFAULT_HOST or public_url or proxy):
        raise Refusal("--host, --public-url and --proxy are for the web link. Add --web and a port.")
    site = None if web is None else web_options(web, host, public_url, proxy)
    if token or site is None:
        token = checked_token(token)
        check_api_url(api_url, token)

    from bot.runtime.incidents import start_logging
    from bot.service import Options
    from content.loading import require_study

    links = {"telegram": token.partition(":")[0], "port": web}
    notes = tuple(Path(typer.get_app_dir("matura"), f"{kind}-{id}") for kind, id in links.items() if id)
    options = Options(token, db, api_url, user_ids(researchers), rate, update, site, notes)
    studies = [require_study(path) for path in study or []]
    if len({one.name for one in studies}) < len(studies):
        raise Refusal("Two of these studies have the same name. Change `name` in one of them.")
    start_logging(token, verbose=verbose)
    # At Python's defaults, a fifth of a busy bot's time goes on searching live objects for garbage.
    gc.freeze()
    gc.set_threshold(20_000)
    _serve(options, studies, typer.echo)
    typer.echo("Stopped. Everything is stored; the same command resumes.")


@commands.command()
def backup(
    file: Annotated[Path, typer.Argument(help="The copy to write.")], db: Database = DEFAULT_DATABASE
) -> None:
    """Copy the database as it is at one moment, even while the bot runs."""
    from bot.store.files import back_up

    confirm_first_look(db, None)
    back_up(db, file)
    typer.echo(f"Wrote {file}. It holds participants' personal data, so keep it private.")


def _serve(options: "Options", studies: "list[Study]", announce: Callable[[str], object]) -> None:
    import asyncio

    from bot.service import serve

    with asyncio.Runner() as runner:
        stop, loop = asyncio.Event(), runner.get_loop()
        # Through `signal.signal`, since the event loop's own handlers do not exist on Windows.
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, lambda *_: loop.is_closed() or loop.call_soon_threadsafe(stop.set))
        runner.run(serve(options, studies, stop, announce))
