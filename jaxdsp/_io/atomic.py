"""Files that appear whole or not at all."""

import contextlib
import os
import secrets
from collections.abc import Iterator
from pathlib import Path


@contextlib.contextmanager
def partial_file(folder: Path) -> Iterator[Path]:
    """Yields a new path in a folder, and removes what the block leaves there."""
    partial = folder / f".jaxdsp-{secrets.token_hex(8)}.partial"
    try:
        yield partial
    finally:
        partial.unlink(missing_ok=True)


@contextlib.contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yields a temporary path beside `path`, which replaces it if the block succeeds."""
    with partial_file(path.parent) as partial:
        yield partial
        os.replace(partial, path)
