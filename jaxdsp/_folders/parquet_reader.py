"""Format version 2 as `FeatureSource` sees it."""

import functools
import secrets
import sys
from collections.abc import Iterator
from typing import Any

import numpy as np

from jaxdsp._core.threads import WAITING_THREADS, map_in_order, thread_count
from jaxdsp._folders.columns import Layout, features_in
from jaxdsp._folders.interface import ADVICE, Reader
from jaxdsp._folders.parts import Part, list_parts
from jaxdsp._folders.records import distinct, output_of
from jaxdsp._storage import Location
from jaxdsp._storage.parquet import open_parquet


class ParquetReader(Reader):
    """Reads only the parts' indexes until it is indexed, and then one row group at a time."""

    def __init__(self, root: Location) -> None:
        self._root, self._parts = root, list_parts(root)
        # A folder that is deleted and made again has the same names, so caches go by this too.
        self._token = secrets.token_hex(8)
        keys: list[str] = []
        sources: list[str] = []
        lengths: list[int] = []
        starts, settings = [0], []
        for layout, table in self._indexes():
            keys += table["key"].to_pylist()
            # All the rows of a shard share one string.
            sources += map(sys.intern, table.flatten()["origin.source"].to_pylist())
            lengths += (shape[-1] for shape in table["shape"].to_pylist())
            starts.append(len(keys))
            settings.append(layout.settings)
        self.settings = distinct(settings)
        # Rows are numbered through all the parts.
        latest = {output_of(key): row for row, key in enumerate(keys)}
        rows = [latest[output] for output in sorted(latest)]
        self._rows, self._starts = np.array(rows, np.int64), np.array(starts)
        self.keys, self.sources = tuple(keys[i] for i in rows), tuple(sources[i] for i in rows)
        self.lengths = np.array(lengths, np.int64)[self._rows]

    def fields(self) -> list[dict[str, Any]]:
        rows = [row for layout, table in self._indexes() for row in layout.fields(table)]
        return [rows[row] for row in self._rows]

    def read(self, index: int) -> np.ndarray:
        number, row = _locate_row(self._starts, self._rows[index])
        path = self._root / self._parts[number].name
        try:
            group, row = _locate_row(_footer(path, self._token)[1], row)
            table = _row_group(path, self._token, group)
        except FileNotFoundError:
            raise FileNotFoundError(f"{path} is missing; {ADVICE}") from None
        if table["key"][row].as_py() != self.keys[index]:
            raise ValueError(f"{path} has changed since the folder was opened; {ADVICE}")
        return features_in(table, row)

    def _indexes(self) -> Iterator[tuple[Layout, Any]]:
        read = functools.partial(Part.read_index, root=self._root)
        futures = map_in_order(read, self._parts, thread_count(WAITING_THREADS))
        return (future.result() for future in futures)


def _locate_row(starts: np.ndarray, row: int) -> tuple[int, int]:
    """Which of the pieces that begin at `starts` holds the row, and where."""
    piece = int(np.searchsorted(starts, row, "right")) - 1
    return piece, int(row - starts[piece])


@functools.lru_cache(maxsize=64)
def _footer(path: Location, token: str) -> tuple[Any, np.ndarray]:
    """A part's metadata, and the first row of each row group."""
    with open_parquet(path) as file:
        groups = map(file.metadata.row_group, range(file.num_row_groups))
        return file.metadata, np.cumsum([0, *(group.num_rows for group in groups)])


@functools.lru_cache(maxsize=4)
def _row_group(path: Location, token: str, group: int) -> Any:
    """The three columns lie side by side, so that a store is asked once."""
    metadata = _footer(path, token)[0]
    with open_parquet(path, metadata.row_group(group).total_byte_size, metadata=metadata) as file:
        return file.read_row_group(group, ["key", "features", "shape"], use_threads=False)
