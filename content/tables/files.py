"""The files of a folder or a zip. A zip is read in memory, so it can write nowhere."""

import io
import os
import unicodedata
import zipfile
import zlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path, PurePosixPath

from content import limits
from content.problems import Unreadable
from content.tables.encodings import encoding_of

RECORD_FOLDERS = ("record", "drafting")
SUBFOLDERS = ("translations", "wording", "metrics", *RECORD_FOLDERS)
_ZIP_ERRORS = (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, OSError, ValueError)
_UTF8_NAMES = 0x800
_ENCRYPTED = 0x1


@dataclass(frozen=True)
class InputFile:
    """`path` is from the study's root."""

    path: PurePosixPath
    size: int
    fetch: Callable[[], bytes]

    @classmethod
    def at(cls, path: Path, shown: str = "") -> "InputFile":
        if not path.is_file():
            fault = "is a folder, not a file" if path.is_dir() else "there is no such file"
            raise Unreadable(str(path), fault)
        return cls(_normalised_path(shown or path.name), path.stat().st_size, path.read_bytes)

    @property
    def name(self) -> str:
        return str(self.path)

    @property
    def suffix(self) -> str:
        return self.path.suffix.lower()

    def read(self, max_bytes: int = limits.FILE_BYTES) -> bytes:
        refuse_above(self.name, self.size, max_bytes, "is")
        try:
            return self.fetch()
        except _ZIP_ERRORS as error:
            raise Unreadable(self.name, f"cannot be read ({error}); save or copy it again") from None


def refuse_above(name: str, size: int, limit: int, verb: str) -> None:
    if size > limit:
        megabytes = f"{size / limits.MEGABYTE:,.1f} MB, and the limit is {limit // limits.MEGABYTE:,} MB"
        raise Unreadable(name, f"{verb} {megabytes}; split it, or remove what is not needed")


def folder_files(folder: Path, subfolders: Sequence[str] | None = SUBFOLDERS) -> list[InputFile]:
    """The top level, and all that is in these subfolders. By default, they are the ones that a study uses."""
    entries = [path for path in sorted(folder.iterdir()) if _is_wanted(path.name)]
    files = [InputFile.at(path) for path in entries if path.is_file()]
    _refuse_many(folder.name, len(files))
    for top in entries:
        if subfolders is None or top.name.lower() in subfolders:
            for parent, folders, names in os.walk(top, followlinks=True):
                folders[:] = sorted(filter(_is_wanted, folders))
                below = Path(parent).relative_to(folder).as_posix()
                wanted = sorted(filter(_is_wanted, names))
                files += (InputFile.at(Path(parent, name), f"{below}/{name}") for name in wanted)
                _refuse_many(folder.name, len(files))
    nested = sum(file.size for file in files if subfolders and len(file.path.parts) > 1)
    refuse_above(folder.name, nested, limits.UNPACKED_BYTES, "has subfolders of")
    return files


def open_zip(data: bytes, name: str, max_unpacked: int = limits.UNPACKED_BYTES) -> zipfile.ZipFile:
    try:
        archive = zipfile.ZipFile(io.BytesIO(data))
    except _ZIP_ERRORS:
        raise Unreadable(name, "is damaged, has a password or is in another format; save it again") from None
    entries = archive.infolist()
    _refuse_many(name, len(entries))
    if any(entry.flag_bits & _ENCRYPTED for entry in entries):
        raise Unreadable(name, "has a password; zip it again without one")
    # zipfile stops at an entry's declared size, but only deflate is unpacked a bounded piece at a time.
    if any(entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for entry in entries):
        raise Unreadable(name, "uses an unusual compression method; zip it again with Deflate")
    refuse_above(name, sum(entry.file_size for entry in entries), max_unpacked, "unpacks to")
    return archive


def zipped_file(archive: zipfile.ZipFile, entry: zipfile.ZipInfo, path: PurePosixPath) -> InputFile:
    def fetch() -> bytes:
        with archive.open(entry) as stream:
            return stream.read(entry.file_size)

    return InputFile(path, entry.file_size, fetch)


def zip_entries(file: InputFile, max_bytes: int = limits.FILE_BYTES) -> list[InputFile]:
    archive = open_zip(file.read(max_bytes), file.name, max_unpacked=4 * max_bytes)
    entries: dict[PurePosixPath, zipfile.ZipInfo] = {}
    for entry, path in named_entries(archive):
        if path.is_absolute() or ".." in path.parts:
            raise Unreadable(file.name, f'"{path}" points outside the zip; zip the folder again')
        is_folder = entry.filename.endswith(("/", "\\")) or not path.parts
        if is_folder or not all(map(_is_wanted, path.parts)):
            continue
        if entries.setdefault(path, entry) is not entry:
            raise Unreadable(file.name, f'holds "{path}" twice; zip the folder again')
    return [zipped_file(archive, entry, path) for path, entry in sorted(entries.items())]


def zip_files(file: InputFile) -> list[InputFile]:
    """The files of the study that a zip holds."""
    entries = zip_entries(file)
    root = _root([entry.path for entry in entries], file.name)
    return [replace(one, path=one.path.relative_to(root)) for one in entries if one.path.is_relative_to(root)]


def _root(paths: list[PurePosixPath], name: str) -> PurePosixPath:
    """The outermost folder that holds settings, or else any file."""
    settings = [path for path in paths if path.stem.lower() == "study"]
    depth = min((len(path.parts) for path in settings or paths), default=0)
    outermost = {path.parent for path in settings or paths if len(path.parts) == depth}
    if settings and len(outermost) > 1:
        raise Unreadable(name, "holds several studies; zip one at a time")
    return min(outermost, default=PurePosixPath())


def named_entries(archive: zipfile.ZipFile) -> list[tuple[zipfile.ZipInfo, PurePosixPath]]:
    """Without saying so, macOS writes names in UTF-8, and Windows in its DOS code page.

    zipfile takes such a name for code page 437, which keeps its bytes.
    """
    entries = archive.infolist()
    raw = {
        entry: entry.orig_filename.encode("cp437") for entry in entries if not entry.flag_bits & _UTF8_NAMES
    }
    encoding = encoding_of(b"\n".join(raw.values()))
    return [
        (entry, _normalised_path(raw[entry].decode(encoding, "replace") if entry in raw else entry.filename))
        for entry in entries
    ]


def _normalised_path(name: str) -> PurePosixPath:
    """Outside a UTF-8 locale, a name's bytes arrive as surrogates."""
    name = name.encode("utf-8", "surrogateescape").decode("utf-8", "replace")
    return PurePosixPath(unicodedata.normalize("NFC", name.replace("\\", "/")))


def _is_wanted(name: str) -> bool:
    is_hidden_or_temporary = name.startswith((".", "~$")) or name.endswith("~")
    return not is_hidden_or_temporary and name.lower() not in ("__macosx", "thumbs.db", "desktop.ini")


def _refuse_many(name: str, count: int) -> None:
    if count > limits.FILES:
        raise Unreadable(name, f"holds more than {limits.FILES:,} files; put the translations in one table")
