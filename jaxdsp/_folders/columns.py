"""The columns of a Parquet part. Each field gets one, of the narrowest kind that holds its values.

pyarrow and `datasets` read a folder as one table only if all its parts have the same columns.
"""

import json
import re
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np

from jaxdsp._folders.claim import PARQUET
from jaxdsp._folders.records import Record, Settings, check_version
from jaxdsp._storage.parquet import arrow

# Each field's kind: Arrow's name for a plain type, or "json" for anything else.
Kinds = dict[str, str]

_PLAIN_KINDS = {type(None): "null", bool: "bool", int: "int64", float: "double", str: "string"}
_ORIGIN = {
    "source": "string",
    "source_bytes": "int64",
    "source_mtime_ns": "int64",
    "source_version": "string",
    "source_examples": "int64",
    "source_crc32": "int64",
    "seconds": "double",
}
# A field with the name of a column of ours gets a "_" after it, and so does one with such a name.
_OURS = re.compile(r"(key|features|shape|origin)_*")
_METADATA = b"jaxdsp"


def kinds_of(examples: Iterable[dict[str, Any]]) -> Kinds:
    """The kinds that hold these examples' fields."""
    found = {(name, _kind(value)) for fields in examples for name, value in fields.items()}
    return widest({name: kind} for name, kind in found)


def widest(all_kinds: Iterable[Kinds]) -> Kinds:
    """The kinds that hold whatever any of these does."""
    found: dict[str, set[str]] = {}
    for kinds in all_kinds:
        for name, kind in kinds.items():
            found.setdefault(name, set()).add(kind)
    return {name: _common_kind(found[name] - {"null"}) for name in sorted(found)}


def _kind(value: Any) -> str:
    too_large = type(value) is int and abs(value) >= 2**63
    return "json" if too_large else _PLAIN_KINDS.get(type(value), "json")


def _common_kind(kinds: set[str]) -> str:
    if len(kinds) <= 1:
        return next(iter(kinds), "null")
    return "double" if kinds == {"int64", "double"} else "json"


class Layout(NamedTuple):
    """All that decides a part's schema, in whose metadata it is kept."""

    settings: Settings
    dtype: str
    kinds: Kinds

    @classmethod
    def of(cls, schema: Any, where: str) -> "Layout":
        """Reads it from a part's schema."""
        stated = json.loads((schema.metadata or {}).get(_METADATA, "null"))
        check_version(
            stated, PARQUET.version, {"settings": dict, "dtype": str, "kinds": dict}, where
        )
        return cls(*(stated[name] for name in cls._fields))

    def schema(self) -> Any:
        """The columns."""
        pa = arrow()
        origin = pa.struct([(name, pa.type_for_alias(kind)) for name, kind in _ORIGIN.items()])
        # Values that cannot be null are written a third faster.
        value = pa.field("element", pa.from_numpy_dtype(np.dtype(self.dtype)), nullable=False)
        columns = [
            ("key", pa.string()),
            pa.field("features", pa.list_(value), nullable=False),
            ("shape", pa.list_(pa.int64())),
            *((_column_name(name), _arrow_type(kind)) for name, kind in self.kinds.items()),
            ("origin", origin),
        ]
        stated = {"format_version": PARQUET.version, **self._asdict()}
        return pa.schema(columns, {_METADATA: json.dumps(stated)})

    def table(self, schema: Any, records: Sequence[Record], features: Sequence[np.ndarray]) -> Any:
        """One row for each example."""
        pa = arrow()
        values = np.concatenate([array.reshape(-1) for array in features], dtype=self.dtype)
        offsets = np.cumsum([0, *(array.size for array in features)], dtype=np.int32)
        columns = [
            [record["key"] for record in records],
            pa.ListArray.from_arrays(offsets, values, schema.field("features").type),
            [array.shape for array in features],
            *(_column(records, name, kind) for name, kind in self.kinds.items()),
            records,  # Arrow takes the fields of `origin` from them.
        ]
        return pa.Table.from_arrays(
            [pa.array(column, field.type) for column, field in zip(columns, schema, strict=True)],
            schema=schema,
        )

    def fields(self, table: Any) -> list[dict[str, Any]]:
        """Each row's fields. A null is left out, since it may stand for a field that was absent."""
        rows: list[dict[str, Any]] = [{} for _ in range(len(table))]
        for name, kind in self.kinds.items():
            for row, value in zip(rows, table[_column_name(name)].to_pylist(), strict=True):
                if value is not None:
                    row[name] = json.loads(value) if kind == "json" else value
        return rows

    def records(self, table: Any) -> list[Record]:
        """Each row's record."""
        rows = zip(
            table["key"].to_pylist(), self.fields(table), table["origin"].to_pylist(), strict=True
        )
        return [{"key": key, "fields": fields, **origin} for key, fields, origin in rows]


def features_in(table: Any, row: int) -> np.ndarray:
    """One row's features, as a new array."""
    values = table["features"][row].values.to_numpy(zero_copy_only=False, writable=True)
    return np.asarray(values).reshape(table["shape"][row].as_py())


def _column_name(field: str) -> str:
    return f"{field}_" if _OURS.fullmatch(field) else field


def _arrow_type(kind: str) -> Any:
    return arrow().json_() if kind == "json" else arrow().type_for_alias(kind)


def _column(records: Sequence[Record], name: str, kind: str) -> list[Any]:
    values = [record["fields"].get(name) for record in records]
    if kind == "json":
        return [None if value is None else json.dumps(value, default=str) for value in values]
    return [None if v is None else float(v) for v in values] if kind == "double" else values
