"""Format version 1: a `.npy` file for each example, and a line in the manifest."""

import io
import time
from collections.abc import Sequence
from typing import Any

import numpy as np

from jaxdsp._folders.claim import NPY, Ticket
from jaxdsp._folders.columns import Kinds
from jaxdsp._folders.interface import ADVICE, ParallelMap, Reader, Snapshot, Stored, Writer
from jaxdsp._folders.manifest import MANIFEST, Manifest, merge_journals, write_journal
from jaxdsp._folders.records import Origin, Record, distinct, marks_of, output_of
from jaxdsp._storage import Location

# Lines wait for a second, or for a hundredth of the time so far, so that journals stay few.
SECONDS_BETWEEN_COMMITS = 1.0


class NpyWriter(Writer):
    """Each output is written before its line. So a kill leaves at worst a few that are redone."""

    def __init__(self, ticket: Ticket, generation: int) -> None:
        self.ticket, self._generation = ticket, generation
        self._lines: list[Record] = []
        self._started = self._committed = 0.0

    def prepare(self, record: Record, features: np.ndarray) -> Record:
        output, header = output_of(record["key"]), io.BytesIO()
        # np.save would copy the values, or hide the cause of a failed write.
        np.lib.format.write_array_header_1_0(
            header, np.lib.format.header_data_from_array_1_0(features)
        )
        values = features.reshape(-1).view(np.uint8).data
        (self.ticket.root / output).write(header.getvalue(), values, staging=self.ticket.staging)
        return {
            "format_version": NPY.version,
            **record,
            "output": output,
            "frames": features.shape[-1],
            "settings": self.ticket.settings,
            "output_bytes": header.tell() + features.nbytes,
        }

    def add(self, prepared: Record) -> None:
        now = time.monotonic()
        if not self._started:
            self._started = self._committed = now
        self._lines.append(prepared)
        if now - self._committed >= max(SECONDS_BETWEEN_COMMITS, (now - self._started) / 100):
            self.commit()

    def commit(self) -> None:
        if self._lines:
            write_journal(self.ticket, self._generation, self._lines)
        self._lines, self._committed = [], time.monotonic()


class NpySnapshot(Snapshot):
    """The lines whose outputs exist."""

    format, follows_moves = NPY, True

    def __init__(self, root: Location, parallel_map: ParallelMap) -> None:
        self.root, self._manifest = root, Manifest.read(root)
        sizes = root.sizes(self._manifest.newest())
        lines = [line for line in self._manifest.lines if line["output"] in sizes]
        self._stored = [
            Stored(line, sizes[line["output"]] == line["output_bytes"]) for line in lines
        ]
        self.settings = distinct(line["settings"] for line in self._manifest.lines)
        self.marks = marks_of((line["output"] for line in lines), map(Origin.of, lines))
        # These match no example, so that a damaged output is redone, and an old line is reviewed.
        self.marks["stamp"][[not stored.is_whole for stored in self._stored]] = b""
        self.marks["source"][["source_crc32" not in line for line in lines]] = b""

    def stored(self, rows: np.ndarray) -> list[Stored]:
        return [self._stored[row] for row in rows]

    def writer(self, ticket: Ticket, kinds: Kinds) -> NpyWriter:
        return NpyWriter(ticket, self._manifest.next_generation)

    def tidy(self, ticket: Ticket, withdrawn: Sequence[int] = ()) -> None:
        self.root.remove(self._stored[row].record["output"] for row in withdrawn)
        merge_journals(ticket)


class NpyReader(Reader):
    """Reads only the manifest until it is indexed."""

    def __init__(self, root: Location) -> None:
        lines = Manifest.read(root).newest()
        if not lines and not (root / MANIFEST).exists():
            raise FileNotFoundError(
                f"folder must be one that `jaxdsp features` or `data.extract` wrote, got {root}, "
                f"which has no {MANIFEST}"
            )
        for output in lines:
            if output.startswith("/") or ".." in output.split("/"):
                raise ValueError(f"{root} has a damaged manifest: {output!r} is outside the folder")
        self._root, self._outputs = root, tuple(lines)
        self._fields = [line.get("fields", {}) for line in lines.values()]
        self.keys = tuple(line.get("key", out.removesuffix(".npy")) for out, line in lines.items())
        self.sources = tuple(line["source"] for line in lines.values())
        self.lengths = np.array([line["frames"] for line in lines.values()], int)
        self.settings = distinct(line["settings"] for line in lines.values())

    def fields(self) -> list[dict[str, Any]]:
        return self._fields

    def read(self, index: int) -> np.ndarray:
        path = self._root / self._outputs[index]
        try:
            features = read_npy(path)
        except FileNotFoundError:
            raise FileNotFoundError(f"{path} is missing; {ADVICE}") from None
        except ValueError as error:
            raise ValueError(f"{path} is damaged ({error}); {ADVICE}") from None
        if features.shape[-1:] != (self.lengths[index],):
            raise ValueError(
                f"{path} has shape {features.shape}, and the manifest says "
                f"{self.lengths[index]} frames; {ADVICE}"
            )
        return features


def read_npy(path: Location) -> np.ndarray:
    """One output. From a store it takes one request."""
    with io.BytesIO(path.read()) if path.is_remote else path.open(0) as file:
        return np.lib.format.read_array(file)
