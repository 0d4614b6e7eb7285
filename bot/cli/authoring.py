"""Commands that write what a study asks: `gaps` and `draft`."""

from typing import Annotated

import typer

from bot.cli.options import StudyPath
from content import limits
from content.text.phrases import quoted_for_shell

commands = typer.Typer()


@commands.command()
def gaps(
    study: StudyPath,
    density: Annotated[
        float, typer.Option(min=1, max=100, help="At most this percentage of a sentence's words are gaps.")
    ] = 20,
    per_text: Annotated[
        int, typer.Option(min=1, max=limits.QUESTIONS_PER_TEXT, help="At most this many gaps in a text.")
    ] = 10,
    seed: Annotated[int, typer.Option(help="The same seed chooses the same words.")] = 1,
) -> None:
    """Add gaps: words of the reference that readers fill in.

    Texts that have gaps keep them. To choose again, delete their rows from the gaps table.
    """
    from content.authoring.gap_table import add_gaps

    print("\n".join(add_gaps(study, density, per_text, seed).lines))
    print(f"Next: matura demo {quoted_for_shell(study)}")


@commands.command()
def draft(
    study: StudyPath,
    model: Annotated[str, typer.Option(help="The model that wrote the replies, for the report.")] = "",
    per_text: Annotated[
        int | None,
        typer.Option(min=1, max=limits.QUESTIONS_PER_TEXT, help="At most this many on a text; 4 at first."),
    ] = None,
    source_only: Annotated[
        bool | None,
        typer.Option("--source-only/--contrast", help="Ask about any fact, and show no translation."),
    ] = None,
    again: Annotated[bool, typer.Option("--again", help="Ask about every text once more.")] = False,
    drop: Annotated[list[str] | None, typer.Option(help="Remove these drafts, as in d4,d17.")] = None,
) -> None:
    """Add questions on the places where the translations differ in meaning, written by a language model.

    Writes requests for any chat assistant, and reads its replies when run again.
    With MATURA_MODEL_URL, asks the model MATURA_MODEL at that server, with the key MATURA_MODEL_KEY.
    """
    from content.verbs import draft

    try:
        drafted = draft(
            study, per_text=per_text, source_only=source_only, model=model, again=again, drop=drop or ()
        )
    except KeyboardInterrupt:
        print("\nStopped, and nothing is lost. Run the same command again to go on.")
        raise typer.Exit(130) from None
    print(drafted)
    if drafted.waiting and not (drafted.added or drafted.requests or drop):
        raise typer.Exit(1)
