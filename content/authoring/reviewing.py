"""A language model as the reviewer of typed answers. It never sees a system or a reader."""

import json
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from importlib.resources import files
from pathlib import Path
from typing import Any

from content.authoring.model_client import BadReply, ModelClient
from content.authoring.replies import objects_in
from content.tables.encodings import decode
from content.text.phrases import counted
from content.writing.replacing import replacing

# A small model on a server loses its place in a long list. An assistant is stronger, and each file costs
# the researcher a minute.
_FOR_A_SERVER, _FOR_A_FILE = 40, 300
_ROUNDS = 2
_REPLIES = {"true": True, "yes": True, "false": False, "no": False}
# A row of the review's table, of which the model sees these columns.
Row = Mapping[Any, str]
_SHOWN = ("id", "sentence", "key", "answer")


def requests_for(rows: Sequence[Row], size: int = _FOR_A_FILE) -> list[str]:
    brief = (files("content.authoring") / "review_brief.txt").read_text("utf-8")
    lines = [json.dumps({name: row[name] for name in _SHOWN}, ensure_ascii=False) for row in rows]
    return ["\n".join([brief, *lines[start : start + size], ""]) for start in range(0, len(lines), size)]


def verdicts_in(reply: str) -> dict[str, bool]:
    """Whether each answer fits, by id. Whatever is broken or cut short is simply asked again."""
    found = (one for one in objects_in(reply) if isinstance(one, dict))
    said = ((str(one.get("id")), str(one.get("fits")).lower()) for one in found)
    return {id: _REPLIES[fits] for id, fits in said if fits in _REPLIES}


def ask_server(
    client: ModelClient, rows: Sequence[Row], tell: Callable[[str], None]
) -> Iterator[dict[str, bool]]:
    """The new verdicts of each reply, as it comes."""
    waiting = {row["id"]: row for row in rows}
    for _ in range(_ROUNDS):
        if before := len(waiting):
            tell(f"Asking {client.name} at {client.host} about {counted(before, 'answer')}.")
        requests = requests_for(list(waiting.values()), _FOR_A_SERVER)
        for done, (_, reply) in enumerate(client.ask_all(requests), 1):
            verdicts = {} if isinstance(reply, BadReply) else verdicts_in(reply)
            yield {id: fits for id, fits in verdicts.items() if waiting.pop(id, None)}
            outcome = reply if isinstance(reply, BadReply) else f"{len(waiting):,} left"
            tell(f"[{done}/{len(requests)}] {outcome}")
        if len(waiting) == before:
            return


def read_replies(folder: Path) -> dict[str, bool]:
    replies = (decode(file.read_bytes(), file.name).text for file in _numbered(folder, "reply").values())
    return {id: fits for reply in replies for id, fits in verdicts_in(reply).items()}


def write_requests(folder: Path, rows: Sequence[Row]) -> dict[Path, Path]:
    """Each request's file, with the file for its reply. They replace the requests that have no reply."""
    replied = _numbered(folder, "reply")
    numbered = enumerate(requests_for(rows), max(replied, default=0) + 1)
    requests = {f"request-{number:02}.txt": text for number, text in numbered}
    stale = [file.name for number, file in _numbered(folder, "request").items() if number not in replied]
    if stale or requests:
        with replacing(folder, list({*stale, *requests})) as scratch:
            for name, text in requests.items():
                (scratch / name).write_bytes(text.encode())
    return {folder / name: folder / name.replace("request", "reply") for name in requests}


def _numbered(folder: Path, kind: str) -> Mapping[int, Path]:
    pattern = re.compile(rf"{kind}-(\d+)\..*", re.IGNORECASE)
    named = ((int(name[1]), file) for file in folder.glob("*") if (name := pattern.fullmatch(file.name)))
    return dict(sorted(named))
