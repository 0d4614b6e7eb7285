"""Arguments and options that several commands share."""

from pathlib import Path
from typing import Annotated

import typer

DEFAULT_DATABASE = Path("matura.db")

Database = Annotated[Path, typer.Option("--db", envvar="MATURA_DB", help="The database file.")]
StudyName = Annotated[
    str | None, typer.Argument(help="The study; not needed if the database holds only one.")
]
OutFolder = Annotated[Path, typer.Option("--out", help="The folder to write to.", file_okay=False)]
