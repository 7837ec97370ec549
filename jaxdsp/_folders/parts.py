"""The files of a Parquet folder: their names, which rank them, and their indexes.

Of two rows with one key, that in the part with the later name counts. A part is never changed. To
drop rows from one, its next revision is written and then it is deleted, so no kill loses a row.

A part has small row groups for the sake of random access, which makes its keys slow to read from a
store. So a copy of all but its features is kept as its index, which may be deleted.
"""

import contextlib
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from jaxdsp._folders.claim import Ticket
from jaxdsp._folders.columns import Layout
from jaxdsp._folders.records import WORK, Record
from jaxdsp._storage import Location
from jaxdsp._storage.parquet import arrow, open_parquet

_NAME = re.compile(r"part-(\d+)-([0-9a-f]+)-(\d+)\.parquet")
# The rows in a row group of an index. Many indexes are read at once, each a row group at a time.
INDEX_ROWS = 4096


class Part(NamedTuple):
    """A part, ordered by rank.

    Attributes:
        generation: One more than that of any part which its run found.
        digest: Of its first revision's records, so that a task that runs twice leaves one part.
        revision: How often rows have been dropped from it.
        size: In bytes.
    """

    generation: int
    digest: str
    revision: int
    size: int = 0

    @property
    def name(self) -> str:
        """Its path in the folder."""
        return f"part-{self.generation:05}-{self.digest}-{self.revision}.parquet"

    @property
    def index_name(self) -> str:
        """Its index's. A part that has been cut short has none, and so is found out."""
        return f"{WORK}/indexes/{self.name.removesuffix('.parquet')}-{self.size}"

    @contextlib.contextmanager
    def open_index(self, root: Location) -> Iterator[tuple[Layout, Any]]:
        """Yields its layout, and its index as a `ParquetFile`, or itself if it has no index."""
        file = None
        with contextlib.suppress(FileNotFoundError, arrow().ArrowInvalid):
            content = arrow().BufferReader((root / self.index_name).read())
            file = arrow("pyarrow.parquet").ParquetFile(content)
        with contextlib.nullcontext(file) if file else open_parquet(root / self.name) as file:
            yield Layout.of(file.schema_arrow, str(root / self.name)), file

    def read_index(self, root: Location) -> tuple[Layout, Any]:
        """Its layout, and a table of all its columns but the features."""
        with self.open_index(root) as (layout, file):
            names = [name for name in file.schema_arrow.names if name != "features"]
            return layout, file.read(names, use_threads=False)

    def remove(self, root: Location) -> None:
        """Deletes it."""
        root.remove([self.name, self.index_name])


def list_parts(root: Location) -> list[Part]:
    """The folder's parts, from the lowest rank."""
    named = ((_NAME.fullmatch(name), size) for name, size in root.files().items())
    return sorted(Part(int(m[1]), m[2], int(m[3]), size) for m, size in named if m)


class NewPart:
    """A part that is being built on this machine's disk."""

    def __init__(self, layout: Layout, scratch: Path, stack: contextlib.ExitStack) -> None:
        self.layout, self._schema, self._scratch = layout, layout.schema(), scratch
        self._index = [self._schema.empty_table().drop_columns("features")]
        self._file = stack.enter_context(scratch.open("wb"))
        # Features hardly compress, and their statistics are of no use.
        self._writer = arrow("pyarrow.parquet").ParquetWriter(
            self._file,
            self._schema,
            compression="none",
            use_dictionary=False,
            write_statistics=False,
        )
        stack.callback(self._abandon)

    @property
    def size(self) -> int:
        """The bytes so far."""
        return self._file.tell()

    def add_row_group(self, records: Sequence[Record], features: Sequence[np.ndarray]) -> None:
        """Appends these examples."""
        table = self.layout.table(self._schema, records, features)
        self._writer.write_table(table, len(table))
        self._index.append(table.drop_columns("features"))

    def publish(self, ticket: Ticket, part: Part) -> None:
        """Puts it in the folder."""
        self._writer.close()
        part, index = part._replace(size=self.size), arrow().BufferOutputStream()
        self._file.close()
        table = arrow().concat_tables(self._index)
        arrow("pyarrow.parquet").write_table(table, index, INDEX_ROWS, compression="zstd")
        ticket.confirm()
        (ticket.root / part.index_name).write(memoryview(index.getvalue()), staging=ticket.staging)
        (ticket.root / part.name).take(self._scratch)

    def _abandon(self) -> None:
        with contextlib.suppress(OSError):
            self._writer.close()


@contextlib.contextmanager
def new_part(ticket: Ticket, layout: Layout) -> Iterator[NewPart]:
    """Nothing is left of it unless it is published within the block."""
    with ticket.staging.scratch_file() as scratch, contextlib.ExitStack() as stack:
        yield NewPart(layout, scratch, stack)
