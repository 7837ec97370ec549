"""Opens Parquet files wherever they are."""

import contextlib
import os
from collections.abc import Iterator
from typing import Any

from jaxdsp._core.lazy import optional_import
from jaxdsp._storage.location import Location


class DamagedParquetError(ValueError):
    """The file was reached, and pyarrow could not read it."""


def arrow(module: str = "pyarrow") -> Any:
    """Imports pyarrow, or a module of it."""
    return optional_import(module, "Parquet", "pyarrow")


@contextlib.contextmanager
def open_parquet(location: Location, ahead: int = 0, **options: Any) -> Iterator[Any]:
    """Yields a `pyarrow.parquet.ParquetFile`. Read it with `use_threads=False`."""
    parquet = arrow("pyarrow.parquet")
    with location.open(ahead) as opened:
        # pyarrow copies what it reads from a Python file once more, and holds the GIL meanwhile.
        file = opened if location.is_remote else arrow().OSFile(os.fsencode(location.name))
        try:
            yield parquet.ParquetFile(file, pre_buffer=False, **options)
        except arrow().ArrowInvalid as error:
            raise DamagedParquetError(f"{location} could not be read as Parquet: {error}") from None
        except arrow().ArrowException as error:
            raise ValueError(f"{location} could not be read: {error}") from None
