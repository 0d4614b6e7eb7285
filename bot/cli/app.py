"""The commands, gathered."""

import atexit
import gc
import io
import os
import sys
from typing import Annotated

import typer

from bot.cli import material, planning, results, review, serving
from content.problems import Refusal

app = typer.Typer(
    help="Find out which machine translation people understand.",
    no_args_is_help=True,
    add_completion=False,
    # The boxed help gives every switch a <bool>, as if it took a value.
    rich_markup_mode=None,
    # A rich traceback prints local variables, and the token is one.
    pretty_exceptions_enable=False,
)
for group in (serving, material, planning, results, review):
    app.add_typer(group.commands)
    for command in group.commands.registered_commands:
        # Otherwise the list of commands cuts each description short.
        command.short_help = (command.callback.__doc__ or "").partition("\n")[0]


@app.callback(invoke_without_command=True)
def _options(version: Annotated[bool, typer.Option("--version", help="Show the version.")] = False) -> None:
    if version:
        from importlib import metadata

        typer.echo(f"Matura {metadata.version('matura')}")
        raise typer.Exit


def _restart_in_utf8_mode() -> None:
    """In an ASCII locale, Python can neither read other letters in an argument nor name a file with them."""
    if sys.getfilesystemencoding() == "ascii":
        command = [sys.executable, "-X", "utf8", *sys.orig_argv[1:]]
        os.execve(sys.executable, command, os.environ | {"PYTHONUTF8": "1"})


def main() -> None:
    _restart_in_utf8_mode()
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            # A path that the locale cannot spell comes as surrogates, and goes out as the bytes that it was.
            stream.reconfigure(encoding="utf-8", errors="surrogateescape", line_buffering=True)
    # Nearly all that the libraries make on import lives to the end, so searching it for garbage is wasted.
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)
    try:
        app()
    except Refusal as refusal:
        sys.exit(str(refusal))
    except OSError as error:
        sys.exit(f"{error.filename}: {error.strerror}." if error.filename else str(error))
