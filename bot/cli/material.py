"""Commands that make and check a study: `new`, `check`, `gaps`, `draft` and `import`."""

import json
import shutil
import sys
import textwrap
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from bot.cli.options import StudyPath
from bot.cli.progress import working
from content import limits
from content.problems import Refusal
from content.text.phrases import quoted_for_shell

if TYPE_CHECKING:
    from analysis.verbs import Check
    from content.importers.building import ImportResult

commands = typer.Typer()
importers = typer.Typer(help="Make a study from files in another layout.", no_args_is_help=True)
commands.add_typer(importers, name="import")

_COLOURS = {"error": "red", "warning": "yellow"}

Out = Annotated[Path, typer.Option(metavar="DIR", help="The study's folder.")]
Language = Annotated[str, typer.Option(metavar="CODE", help="The translations' language.")]
Source = Annotated[Path | None, typer.Option(metavar="PATH", help="The original.")]
Reference = Annotated[Path | None, typer.Option(metavar="PATH", help="A human translation. Gaps need one.")]
SourceLanguage = Annotated[str, typer.Option(metavar="CODE", help="The source's language.")]
Readers = Annotated[int | None, typer.Option(min=1, metavar="N", help="Fit the study to this many readers.")]
Minutes = Annotated[
    float | None, typer.Option(min=1, max=1440, metavar="M", help="Each reader's time. Default 25.")
]
SampleSize = Annotated[int | None, typer.Option(min=1, metavar="N", help="Draw this many texts.")]
Seed = Annotated[int | None, typer.Option(metavar="S", help="The same seed draws the same texts. Default 1.")]
MinWords = Annotated[int | None, typer.Option(min=1, metavar="N", help="Leave out shorter texts.")]
MaxWords = Annotated[int | None, typer.Option(min=1, metavar="N", help="Cut longer texts.")]
Questions = Annotated[Path | None, typer.Option(metavar="FILE", help="Your table of questions.")]
Paragraphs = Annotated[bool, typer.Option("--paragraphs", help="Each line is a paragraph, not a sentence.")]
AllowSlips = Annotated[
    bool, typer.Option("--allow-slips", help="Import even if the translations seem out of step.")
]


@commands.command()
def new(path: Annotated[Path, typer.Argument(help="A new folder, or a new .xlsx workbook.")]) -> None:
    """Write a small working study to edit."""
    from content.writing.starter import write_starter

    write_starter(path)
    print(f"Wrote {path}. Put your texts and questions in it, then run:")
    print(f"  matura check {quoted_for_shell(path)}\n  matura demo {quoted_for_shell(path)}")


@commands.command()
def check(
    study: StudyPath,
    as_json: Annotated[
        bool, typer.Option("--json", help="Print the problems and the content as JSON.")
    ] = False,
) -> None:
    """List every problem in a study, and what a participant will face."""
    from analysis import verbs

    with working("Checking the study"):
        checked = verbs.check(study)
    if as_json:
        print(json.dumps(_as_json(checked), ensure_ascii=False, indent=2))
    else:
        _show(checked)
    if checked.study is None:
        raise typer.Exit(1)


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


@importers.command()
def aligned(
    paths: Annotated[list[str], typer.Argument(help="One file per system: FILE, or SYSTEM=FILE to name it.")],
    out: Out,
    language: Language = "",
    source: Source = None,
    source_language: SourceLanguage = "",
    reference: Reference = None,
    docs: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Each line's text id. Without it, blank lines end texts."),
    ] = None,
    readers: Readers = None,
    minutes: Minutes = None,
    sample: SampleSize = None,
    seed: Seed = None,
    min_words: MinWords = None,
    max_words: MaxWords = None,
    questions: Questions = None,
    names: Annotated[
        str, typer.Option(metavar="A,B,...", help="The texts' ids, in order, instead of 1, 2, 3.")
    ] = "",
    systems: Annotated[str, typer.Option(metavar="A,B,...", help="Take only these systems.")] = "",
    each_line: Annotated[bool, typer.Option("--each-line", help="Each line is a whole text.")] = False,
    paragraphs: Paragraphs = False,
    unescape: Annotated[
        bool, typer.Option("--unescape", help="Undo HTML escapes such as &#39; even if the source has them.")
    ] = False,
    allow_slips: AllowSlips = False,
) -> None:
    """Make a study from line-aligned MT output, or add systems to one."""
    # Each parameter is a field of ImportOptions.
    given = dict(locals())
    from content.importers.aligned import import_aligned
    from content.importers.options import ImportOptions

    with working("Importing"):
        imported = import_aligned(ImportOptions(**given))
    _show_import(imported, out)


@importers.command()
def documents(
    paths: Annotated[
        list[str],
        typer.Argument(help="A folder for each system, or one that holds those; one table; or XLIFF or TMX."),
    ],
    out: Out,
    language: Language = "",
    source: Source = None,
    source_language: SourceLanguage = "",
    reference: Reference = None,
    readers: Readers = None,
    minutes: Minutes = None,
    sample: SampleSize = None,
    seed: Seed = None,
    min_words: MinWords = None,
    max_words: MaxWords = None,
    questions: Questions = None,
    paragraphs: Paragraphs = False,
    allow_slips: AllowSlips = False,
) -> None:
    """Make a study from documents and their translations, or add systems to one."""
    given = dict(locals())
    from content.importers.documents import import_documents
    from content.importers.options import ImportOptions

    with working("Importing") as counting:
        imported = import_documents(ImportOptions(**given), counting)
    _show_import(imported, out)


@importers.command()
def belebele(
    source: Annotated[Path, typer.Argument(help="The source language's file, such as pol_Latn.jsonl.")],
    target: Annotated[Path, typer.Argument(help="The readers' language's file, such as eng_Latn.jsonl.")],
    out: Out,
    sample: Annotated[int, typer.Option(min=1, help="How many passages to draw.")] = 20,
    seed: Annotated[int, typer.Option(help="The same seed draws the same passages.")] = 1,
) -> None:
    """Make a study from Belebele's passages and questions."""
    from content.importers.belebele import SOURCE_FILE, import_belebele

    print(*import_belebele(source, target, out, sample=sample, seed=seed), sep="\n")
    print(f"Next: translate {out / SOURCE_FILE} line by line with each system, then run:")
    print(f"  matura import aligned OUTPUT... --out {quoted_for_shell(out)}")


@importers.command()
def questions(
    file: Annotated[
        Path, typer.Argument(help="Moodle's Aiken or GIFT format, or a quiz site's spreadsheet.")
    ],
    text: Annotated[str, typer.Option(metavar="ID", help="The text that the questions are about.")],
    study: Annotated[
        Path, typer.Option("--study", "--out", metavar="STUDY", help="The study's folder, zip or workbook.")
    ] = Path(),
    language: Annotated[
        str, typer.Option(metavar="CODE", help="The questions' language, if the text is in several.")
    ] = "",
) -> None:
    """Add questions from another tool's file to a study."""
    from content.importers.questions import import_questions

    if study == Path() and not any(study.glob("study.*")):
        raise Refusal("This folder is not a study. Name the study, as in --study my-study.")
    print(*import_questions(file, study, text, language), sep="\n")
    print(f"Next: matura check {quoted_for_shell(study)}")


def _show_import(imported: "ImportResult", out: Path) -> None:
    print(*imported.notes, sep="\n", end="\n\n")
    if imported.next_steps:
        print(*imported.next_steps, sep="\n")
        return
    from analysis import verbs

    with working("Checking the study"):
        checked = verbs.check(out)
    _show(checked)
    step = "matura demo" if checked.study else f"correct the files in {out}, then run: matura check"
    print(f"Next: {step} {quoted_for_shell(out)}")
    if checked.study is None:
        raise typer.Exit(1)


def _show(checked: "Check") -> None:
    for line in str(checked).split("\n"):
        # Piped output keeps a problem on one line, for grep.
        if sys.stdout.isatty():
            width = shutil.get_terminal_size().columns
            line = textwrap.fill(line, width, subsequent_indent="    ", break_on_hyphens=False)
        level, _, rest = line.partition(": ")
        typer.echo(f"{typer.style(level, _COLOURS[level])}: {rest}" if level in _COLOURS else line)


def _as_json(checked: "Check") -> dict[str, object]:
    study = checked.study
    return {
        "ok": study is not None,
        "problems": [asdict(problem) for problem in checked.problems],
        "translations": [row.model_dump() for row in study.translations] if study else [],
        "questions": [
            row.model_dump(exclude={"key"})
            | {"answer": row.options[row.key], "shuffled": not row.keeps_order}
            for row in (study.questions if study else ())
        ],
        "gaps": [row.model_dump() for row in study.gaps] if study else [],
    }
