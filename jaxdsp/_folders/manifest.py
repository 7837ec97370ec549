"""The manifest of a folder of `.npy` files, and the journals that are merged into it.

A store can neither append nor lock. So each commit is a new journal, whose lines count as if they
followed the manifest's, and a run merges them when it starts and when it ends.
"""

import contextlib
import json
import re
import secrets
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from jaxdsp._folders.claim import NPY, Ticket
from jaxdsp._folders.records import WORK, Record, check_version
from jaxdsp._storage import Location

MANIFEST, _JOURNALS = "manifest.jsonl", f"{WORK}/journals"
_JOURNAL, _MERGE = re.compile(r"\d+-\w+\.jsonl"), ".merge"
_FIELDS = {
    "source": str,
    "output": str,
    "frames": int,
    "seconds": int | float,
    "settings": dict,
    "source_bytes": int,
    "source_mtime_ns": int,
    "output_bytes": int,
}
_OPTIONAL_FIELDS = {"key": str, "fields": dict, "source_version": str, "source_examples": int}


class Manifest(NamedTuple):
    """Every line, the oldest first, and the names of the journals among them."""

    lines: list[Record]
    journals: list[str]

    @classmethod
    def read(cls, root: Location) -> "Manifest":
        """A journal that is merged meanwhile is not missed, since the manifest is read last."""
        journals = _list_journals(root)
        recent = [line for name in journals for line in _lines(root / _JOURNALS / name)]
        return cls([*_lines(root / MANIFEST), *recent], journals)

    @property
    def next_generation(self) -> int:
        """The number that puts a new journal after these."""
        return 1 + max((int(name.partition("-")[0]) for name in self.journals), default=0)

    def newest(self) -> dict[str, Record]:
        """The line that counts for each output, in order."""
        latest = {line["output"]: line for line in self.lines}
        return {output: latest[output] for output in sorted(latest)}


def write_journal(ticket: Ticket, generation: int, lines: Iterable[Record]) -> None:
    """Adds lines."""
    ticket.confirm()
    name = f"{generation:06}-{secrets.token_hex(8)}.jsonl"
    (ticket.root / _JOURNALS / name).write(_encode(lines), staging=ticket.staging)


def merge_journals(ticket: Ticket) -> None:
    """Rewrites the manifest with one line for each output that exists.

    Runs that share the folder may overwrite each other's manifest. So each announces its merge
    with an empty file, and writes again if another has been announced since it read. The last
    manifest is then whole. Journals are deleted once no run is left that could write an older one.
    """
    root, folder = ticket.root, ticket.root / _JOURNALS

    def announced() -> set[str]:
        return {name for name in folder.files() if name.endswith(_MERGE)}

    (folder / f"{secrets.token_hex(8)}{_MERGE}").write(staging=ticket.staging)
    known: set[str] = set()
    while not (merges := announced()) <= known:
        known, manifest = merges, Manifest.read(root)
        lines = manifest.newest()
        kept = (lines[output] for output in root.sizes(lines))
        (root / MANIFEST).write(_encode(kept), staging=ticket.staging)
    if known and ticket.is_alone():
        folder.remove([*manifest.journals, *known])


def _list_journals(root: Location) -> list[str]:
    return sorted(filter(_JOURNAL.fullmatch, (root / _JOURNALS).files()))


def _encode(lines: Iterable[Record]) -> bytes:
    return "".join(json.dumps(line, default=str) + "\n" for line in lines).encode()


def _lines(path: Location) -> Iterator[Record]:
    content = b""
    with contextlib.suppress(FileNotFoundError, NotADirectoryError):
        content = path.read()
    for number, text in enumerate(content.splitlines(True), 1):
        if not text.strip():
            continue
        try:
            line = json.loads(text)
        except ValueError:
            if not text.endswith(b"\n"):
                return  # The format allows the last line to be torn.
            line = None
        present = line if isinstance(line, dict) else ()
        fields = _FIELDS | {name: t for name, t in _OPTIONAL_FIELDS.items() if name in present}
        check_version(line, NPY.version, fields, f"line {number} of {path}")
        yield line
