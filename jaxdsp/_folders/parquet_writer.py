"""Gathers examples into row groups, and row groups into parts."""

import contextlib
import hashlib
import json
import time
from typing import NamedTuple

import numpy as np

from jaxdsp._core.interrupts import deferred_interrupts
from jaxdsp._folders.claim import Ticket
from jaxdsp._folders.columns import Kinds, Layout
from jaxdsp._folders.interface import Writer
from jaxdsp._folders.parts import NewPart, Part, new_part
from jaxdsp._folders.records import Record

PART_BYTES = 2**28
# Reading one example reads its whole row group.
_GROUP_BYTES = 2**20
# A part's index is held in memory, and all of its work is lost with a kill.
MOST_ROWS, _MOST_SECONDS = 2**17, 600
# A row must fit in a page, whose size Parquet counts in 32 bits.
MOST_FEATURE_BYTES = 2**30


class Row(NamedTuple):
    """An example, and its record as JSON."""

    record: Record
    features: np.ndarray
    text: bytes


class ParquetWriter(Writer):
    """Each part is a commit."""

    def __init__(self, ticket: Ticket, generation: int, kinds: Kinds) -> None:
        self.ticket, self._generation, self._kinds = ticket, generation, kinds
        self._group: list[Row] = []
        self._part: NewPart | None = None
        self._rows, self._digest = 0, b""
        self._group_bytes, self._started, self._dtype = 0, 0.0, np.dtype(np.float32)
        self._stack = contextlib.ExitStack()

    def prepare(self, record: Record, features: np.ndarray) -> Row:
        if features.dtype.kind == "c" or features.nbytes > MOST_FEATURE_BYTES:
            raise ValueError(
                f"Parquet takes real features of at most {MOST_FEATURE_BYTES} bytes, got "
                f"{features.nbytes} bytes of {features.dtype}; use the npy format"
            )
        try:
            text = json.dumps(record, ensure_ascii=False, default=str).encode()
        except UnicodeEncodeError:
            raise ValueError(
                "Parquet takes only UTF-8 in a name or a field; rename it, or use the npy format"
            ) from None
        # The features may be a view of the clip, or of a buffer that the function uses again.
        return Row(record, features.copy(), text)

    def add(self, prepared: Row) -> None:
        _, features, text = prepared
        if self._rows and features.dtype != self._dtype:
            self.commit()
        if not self._rows:
            self._started, self._dtype = time.monotonic(), features.dtype
        self._group.append(prepared)
        self._rows, self._digest = self._rows + 1, hashlib.sha256(self._digest + text).digest()
        self._group_bytes += features.nbytes + len(text)
        if self._group_bytes >= _GROUP_BYTES:
            self._write_group()
        is_full = self._rows >= MOST_ROWS or (self._part and self._part.size >= PART_BYTES)
        if is_full or time.monotonic() - self._started > _MOST_SECONDS:
            self.commit()

    def commit(self) -> None:
        self._write_group()
        with self._stack:
            part, name = self._part, Part(self._generation, self._digest.hex()[:16], 0)
            self._part, self._rows, self._digest = None, 0, b""
            if part:
                part.publish(self.ticket, name)

    def _write_group(self) -> None:
        if not self._group:
            return
        with deferred_interrupts():
            (records, features, _), self._group = zip(*self._group, strict=True), []
            self._group_bytes = 0
            # If writing fails, the part is left out of reach, so that `commit` only deletes it.
            part, self._part = self._part, None
            if part is None:
                layout = Layout(self.ticket.settings, self._dtype.name, self._kinds)
                part = self._stack.enter_context(new_part(self.ticket, layout))
            part.add_row_group(records, features)
            self._part = part
