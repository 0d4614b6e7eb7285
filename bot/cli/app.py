"""The commands, gathered."""

import io
import sys

import typer

from bot.cli import demo, findings, material, planning, results, serving
from content.problems import Refusal

app = typer.Typer(
    help="Find out which machine translation people understand.",
    no_args_is_help=True,
    add_completion=False,
    # A rich traceback prints local variables, and the token is one.
    pretty_exceptions_enable=False,
)
for group in (demo, serving, material, planning, results, findings):
    app.add_typer(group.commands)


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", line_buffering=True)
    try:
        app()
    except (Refusal, OSError) as refusal:
        sys.exit(str(refusal))
