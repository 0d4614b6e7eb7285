"""What the researcher asked for: the options, each file's role, and the names of the systems."""

import filecmp
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path, PurePath
from typing import Final

from content import limits
from content.problems import Refusal
from content.text.cleaning import clean, one_line
from content.text.languages import language_code
from content.text.names import normalise
from content.text.phrases import quoted
from content.writing.files import require_folder

SOURCE: Final = "source"
REFERENCE: Final = "reference"
_ROLES = {"src": SOURCE, SOURCE: SOURCE, "original": SOURCE, "ref": REFERENCE, REFERENCE: REFERENCE}


@dataclass(frozen=True)
class ImportOptions:
    """The options of `import aligned` and `import documents`, as typed. A path may be `system=path`."""

    paths: Sequence[str]
    out: Path
    language: str = ""
    source_language: str = ""
    source: Path | None = None
    reference: Path | None = None
    docs: Path | None = None
    questions: Path | None = None
    readers: int | None = None
    minutes: float | None = None
    sample: int | None = None
    seed: int | None = None
    min_words: int | None = None
    max_words: int | None = None
    names: str = ""
    systems: str = ""
    each_line: bool = False
    paragraphs: bool = False
    unescape: bool = False
    allow_slips: bool = False

    def __post_init__(self) -> None:
        require_folder(self.out)
        if self.docs and self.each_line:
            raise Refusal("--docs and --each-line both say where texts end. Give one.")
        if self.minutes and not self.readers:
            raise Refusal("--minutes fits the study to a class. Say how large it is, as in --readers 30.")
        if self.seed is not None and not self.sample and not self.readers:
            raise Refusal("--seed draws a sample. Say how many texts, as in --sample 20.")


def checked_language(where: str, typed: str) -> str:
    try:
        return language_code(typed) if typed else ""
    except ValueError as error:
        raise Refusal(f"{where}: {error}") from None


def role_of(name: str) -> str:
    """`SOURCE`, `REFERENCE`, or else the name, which is a system's."""
    return _ROLES.get(name.lower(), name)


def assign_roles(options: ImportOptions, notes: list[str]) -> dict[str, Path]:
    """Each file by its system or role. A pattern such as *.txt often matches them all."""
    others = {REFERENCE: options.reference, SOURCE: options.source, "ids": options.docs}
    given = []
    for name, path in map(name_and_path, options.paths):
        role = next((role for role, other in others.items() if other and _is_same(path, other)), "")
        if role and not name:
            notes.append(f"{path} holds the {role}, so it is not taken as a system's output.")
        else:
            given.append((name, path))
    guessed = iter(names_of([path.absolute() for name, path in given if not name]))
    files = []
    for name, path in given:
        system = one_line(clean(name or next(guessed)))
        if not name and (role := role_of(system)) in (SOURCE, REFERENCE) and not others[role]:
            notes.append(f"Took {path} as the {role}. If it is a system's output, give it as NAME={path}.")
            system = role
        files.append((system, path))
    files += ((role, other) for role in (REFERENCE, SOURCE) if (other := others[role]))
    check_names([name for name, _ in files], "systems", limits.SYSTEMS)
    return dict(files)


def name_and_path(typed: str) -> tuple[str, Path]:
    name, path = ("", typed) if Path(typed).exists() or "=" not in typed else typed.split("=", 1)
    return name, Path(path).expanduser()


def _is_same(path: Path, other: Path) -> bool:
    """A copy counts too."""
    return path.is_file() and other.is_file() and filecmp.cmp(path, other, shallow=False)


def names_of(paths: Sequence[PurePath]) -> list[str]:
    """What tells the files apart: `deepl` of `news.de-en.deepl.txt`, or else of `deepl/out.txt`."""
    if len(paths) > 1 and len({path.name for path in paths}) == 1:
        return [path.parent.name for path in paths]
    # The dot of gpt-4.1 separates nothing.
    parts = [re.split(r"\.(?!\d)", path.name) for path in paths]
    if len({path.stem for path in paths}) == len(paths):
        parts = [name[:-1] or name for name in parts]
    for end in (0, -1):
        while (
            len(parts) > 1
            and all(len(name) > 1 for name in parts)
            and len({name[end] for name in parts}) == 1
        ):
            parts = [name[1:] if end == 0 else name[:-1] for name in parts]
    return [".".join(name) for name in parts]


def check_names(names: Sequence[str], things: str, limit: int) -> None:
    if len(names) > limit:
        raise Refusal(f"There are {len(names):,} {things}, and a study holds {limit:,}. Import fewer.")
    seen = set()
    for name in names:
        # Bytes that are not UTF-8 reach Python from the command line as surrogates.
        if re.search("[\ud800-\udfff]", name):
            raise Refusal(f"The name {name!a} is not in UTF-8. Type it again in a terminal set to UTF-8.")
        if len(name) > limits.NAME_CHARACTERS:
            raise Refusal(
                f"{quoted(name)} is too long for a name: {things} have "
                f"names of up to {limits.NAME_CHARACTERS} characters."
            )
        if normalise(name) in seen:
            hint = " Name each file, as in google=out1.txt." if things == "systems" else " Rename one."
            raise Refusal(f"Two {things} are called {quoted(name)}.{hint}")
        seen.add(normalise(name))
