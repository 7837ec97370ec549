"""Format version 2 as extraction sees it: which rows there are, and which must go."""

import contextlib
import functools
import itertools
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from jaxdsp._folders.claim import PARQUET, Ticket
from jaxdsp._folders.columns import Kinds, Layout, features_in, widest
from jaxdsp._folders.interface import ParallelMap, Snapshot, Stored
from jaxdsp._folders.parquet_writer import ParquetWriter
from jaxdsp._folders.parts import INDEX_ROWS, Part, list_parts, new_part
from jaxdsp._folders.records import MARK, Origin, Record, key_digest, marks_of, newest, output_of
from jaxdsp._storage import Location
from jaxdsp._storage.parquet import DamagedParquetError, arrow, open_parquet
from jaxdsp._storage.ranges import LONG_READ


class _Summary(NamedTuple):
    """A damaged part has no layout and no marks."""

    part: Part
    layout: Layout | None
    marks: np.ndarray


class ParquetSnapshot(Snapshot):
    """It keeps only marks in memory, and reads an index again where a record is wanted."""

    format, follows_moves = PARQUET, False

    def __init__(self, root: Location, parallel_map: ParallelMap) -> None:
        arrow()
        self.root, self._map = root, parallel_map
        while not self._read_parts():
            pass  # Another run has just replaced a part.
        self._layouts = [layout for _, layout in self._parts if layout]
        # The cache must not hold the snapshot, or its marks would outlive it until a collection.
        self._read_index = functools.lru_cache(8)(functools.partial(Part.read_index, root=root))
        self.settings = [layout.settings for layout in self._layouts]
        self.unreadable = [part.name for part, layout in self._parts if not layout]

    def _read_parts(self) -> bool:
        """False if one has gone. The marks grow in place, as joining them would double them."""
        self._parts: list[tuple[Part, Layout | None]] = []
        self._starts, marks = [0], bytearray()
        for summary in self._map(functools.partial(_summarise, self.root), list_parts(self.root)):
            if summary is None:
                return False
            self._parts.append((summary.part, summary.layout))
            self._starts.append(self._starts[-1] + len(summary.marks))
            marks += summary.marks.tobytes()
        self.marks = np.frombuffer(marks, MARK)
        return True

    def stored(self, rows: np.ndarray) -> list[Stored]:
        numbers = np.searchsorted(self._starts, rows, "right") - 1
        found: dict[int, Record] = {}
        for number in np.unique(numbers).tolist():
            layout, table = self._read_index(self._parts[number][0])
            here = rows[numbers == number]
            records = layout.records(table.take(here - self._starts[number]))
            found.update(zip(here.tolist(), records, strict=True))
        return [Stored(found[row]) for row in rows.tolist()]

    def writer(self, ticket: Ticket, kinds: Kinds) -> ParquetWriter:
        generation = 1 + max((part.generation for part, _ in self._parts), default=0)
        kinds = widest([kinds, *(layout.kinds for layout in self._layouts)])
        return ParquetWriter(ticket, generation, kinds)

    def tidy(self, ticket: Ticket, withdrawn: Sequence[int] = ()) -> None:
        """Drops the rows that a later one has replaced, and gives all parts the same columns."""
        kept = np.zeros(len(self.marks), bool)
        kept[newest(self.marks)] = True
        kept[list(withdrawn)] = False
        live = []
        for (part, layout), (start, stop) in zip(
            self._parts, itertools.pairwise(self._starts), strict=True
        ):
            if layout and kept[start:stop].any():
                live.append((part, layout, self.marks["key"][start:stop][~kept[start:stop]]))
            else:
                part.remove(self.root)
        if live:
            dtype = np.result_type(*{layout.dtype for _, layout, _ in live}).name
            kinds = widest(layout.kinds for _, layout, _ in live)
            stale = [
                (part, keys)
                for part, layout, keys in live
                if len(keys) or (layout.dtype, layout.kinds) != (dtype, kinds)
            ]
            list(self._map(functools.partial(_revise, ticket, dtype, kinds), stale))


def _summarise(root: Location, part: Part) -> _Summary | None:
    marks = [np.empty(0, MARK)]
    try:
        with part.open_index(root) as (layout, file):
            for rows in file.iter_batches(INDEX_ROWS, columns=["key", "origin"], use_threads=False):
                origins = map(
                    Origin, *(rows["origin"].field(n).to_pylist() for n in Origin._fields)
                )
                marks.append(marks_of(map(output_of, rows["key"].to_pylist()), origins))
    except FileNotFoundError:
        return None
    except DamagedParquetError:
        return _Summary(part, None, marks[0])
    return _Summary(part, layout, np.concatenate(marks))


def _revise(ticket: Ticket, dtype: str, kinds: Kinds, job: tuple[Part, np.ndarray]) -> None:
    """Replaces a part by its next revision, which lacks the keys with these digests."""
    part, replaced = job[0], set(job[1].tolist())
    # If it is gone, another run or another try of this task has done the same.
    with contextlib.suppress(FileNotFoundError), contextlib.ExitStack() as stack:
        file = stack.enter_context(open_parquet(ticket.root / part.name, LONG_READ))
        old = Layout.of(file.schema_arrow, part.name)
        revision = stack.enter_context(new_part(ticket, Layout(old.settings, dtype, kinds)))
        for group in range(file.num_row_groups):
            table = file.read_row_group(group, use_threads=False)
            keys = table["key"].to_pylist()
            table = table.filter([key_digest(output_of(key)) not in replaced for key in keys])
            if len(table):
                features = [features_in(table, row) for row in range(len(table))]
                revision.add_row_group(old.records(table), features)
        revision.publish(ticket, part._replace(revision=part.revision + 1))
        part.remove(ticket.root)
