"""Parquet files with a column of `{bytes, path}`, as Hugging Face's `datasets` stores audio."""

import contextlib
import functools
import itertools
import json
import os
from collections.abc import Iterable, Iterator
from typing import Any

from jaxdsp._inputs.example import (
    AudioFile,
    Entry,
    Example,
    Shard,
    Warn,
    fault_of_size,
)
from jaxdsp._inputs.references import follow
from jaxdsp._io.source import Source
from jaxdsp._storage import Options
from jaxdsp._storage.credentials import without_credentials
from jaxdsp._storage.location import Location
from jaxdsp._storage.parquet import arrow, open_parquet

MOST_GROUP_BYTES = 2**32
# Rows that are smaller than this on average may well hold no audio.
_FEWEST_BYTES = 2**12
_ROWS_LISTED_AT_ONCE = 4096
# The small columns of a row group lie side by side, and one request is to fetch them all.
_FIELDS_AHEAD = 2**14
_BYTES_FETCHED_AT_ONCE = 2**23


class ParquetShard(Shard):
    """An entry's place is its row group, and its row in that."""

    has_numbered_keys = True
    _column: str

    def __init__(
        self, location: Location, path: str, audio_field: str | None, options: Options
    ) -> None:
        super().__init__(location, path, audio_field)
        self._options = options

    def examples(self, streamed: bool, warn: Warn) -> Iterator[Example]:
        self.stamp = self.location.stamp()
        with open_parquet(self.location, _FIELDS_AHEAD) as file:
            self._column, self.count = self._audio_column(file.schema_arrow), file.metadata.num_rows
            rows = (self._rows(file, group) for group in range(file.num_row_groups))
            for number, (audio, fields) in enumerate(itertools.chain.from_iterable(rows)):
                if isinstance(audio, Entry):
                    audio = audio._replace(label=f"row {number}")
                # Neither `path` nor a column such as `id` is unique in every published corpus.
                yield Example(f"{self.path.rpartition('.')[0]}/{number:06}", audio, fields)

    def open_entry(self, entry: Entry, stack: contextlib.ExitStack, whole: bool) -> Source:
        group, row = entry.place
        return entry.with_data(_audio_of_group(self, group)[row].as_py()).open(stack, whole)

    def fetch(self, entries: Iterable[Entry]) -> Iterator[bytes | None]:
        with self._open_unchanged() as file:
            for (group, size), wanted in itertools.groupby(entries, lambda e: (e.place[0], e.size)):
                at_once = min(max(_BYTES_FETCHED_AT_ONCE // max(size, 1), 1), 1024)
                batches = file.iter_batches(at_once, [group], [self._bytes], use_threads=False)
                rows = enumerate(cell for b in batches for cell in b[0].flatten()[0])
                for entry in wanted:
                    cell = next((cell for row, cell in rows if row == entry.place[1]), None)
                    yield None if cell is None else cell.as_py()

    def block_of(self, entry: Entry) -> int:
        return entry.place[0]

    def read_footer(self) -> Any:
        """The file's metadata."""
        with self._open_unchanged() as file:
            return file.metadata

    def read_group(self, group: int) -> Any:
        """The audio of a row group, as an Arrow array."""
        with self._open_unchanged(_footer(self)) as file:
            return self._audio(file, group)

    def _audio(self, file: Any, group: int) -> Any:
        return file.read_row_group(group, [self._bytes], use_threads=False).flatten()[0]

    @property
    def _bytes(self) -> str:
        return f"{self._column}.bytes"

    def _open_unchanged(self, footer: Any = None) -> contextlib.AbstractContextManager[Any]:
        if self.location.stamp() != self.stamp:
            raise self._changed()
        return open_parquet(self.location, metadata=footer, buffer_size=2**20)

    def _audio_column(self, schema: Any) -> str:
        found = [
            field.name
            for field in schema
            if arrow().types.is_struct(field.type) and {"bytes", "path"} <= set(field.type.names)
        ]
        chosen = self.audio_field or (found[0] if len(found) == 1 else "audio")
        if chosen in found:
            return chosen
        if found:
            raise ValueError(f"{self.location} needs the audio field to be one of {found}")
        raise ValueError(
            f"{self.location} must have a column of {{bytes, path}}, as `datasets` stores audio; "
            f"it has {schema.names}"
        )

    def _rows(self, file: Any, group: int) -> Iterator[tuple[AudioFile | Entry, dict[str, Any]]]:
        """Each row's audio and fields. A row that has a path and no bytes names a file."""
        # A column's own metadata would tell more, but pyarrow aborts if that is damaged.
        described = file.metadata.row_group(group)
        total = described.total_byte_size
        fault = fault_of_size(size := total // max(described.num_rows, 1))
        if total > MOST_GROUP_BYTES and not fault:
            fault = f"is in a row group of {total} bytes, and the limit is {MOST_GROUP_BYTES}"
        lacks_bytes = functools.cache(lambda: self._audio(file, group).is_null().to_pylist())
        for row, fields in enumerate(self._fields(file, group)):
            audio: AudioFile | Entry = Entry(self, "", (group, row), size, fault)
            if path := fields.pop(self._column)["path"]:
                fields[self._column] = {"path": without_credentials(path)}
                # Looking at the bytes reads them all, so that takes a reason to think it needed.
                may_lack_bytes = not fault and (size < _FEWEST_BYTES or os.path.isfile(path))
                if may_lack_bytes and lacks_bytes()[row]:
                    audio = AudioFile(follow(path, self.location.parent, self._options))
            yield audio, fields

    def _fields(self, file: Any, group: int) -> Iterator[dict[str, Any]]:
        """Each row's audio path, and its other columns but those that hold binary data."""
        schema = [field for field in file.schema_arrow if "binary" not in str(field.type)]
        columns = [f"{self._column}.path", *(field.name for field in schema)]
        as_json = [field.name for field in schema if field.type == arrow().json_()]
        for batch in file.iter_batches(_ROWS_LISTED_AT_ONCE, [group], columns, use_threads=False):
            for row in batch.to_pylist():
                row[self._column] = row[self._column] or {"path": None}
                yield row | {name: json.loads(row[name] or "null") for name in as_json}


_footer = functools.lru_cache(maxsize=64)(ParquetShard.read_footer)
# Parquet reads no less than a row group, and neighbours are often wanted next.
_audio_of_group = functools.lru_cache(maxsize=4)(ParquetShard.read_group)
