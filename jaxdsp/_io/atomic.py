"""Files that appear whole or not at all."""

import contextlib
import os
import secrets
from collections.abc import Iterator
from pathlib import Path

PARTIAL_PATTERN = ".jaxdsp-*.partial"


@contextlib.contextmanager
def replacing(path: Path, staging: Path | None = None) -> Iterator[Path]:
    """Yields a temporary path, which replaces `path` if the block succeeds.

    It lies in `staging`, which must be on the same file system, or else beside `path`.
    """
    partial = (staging or path.parent) / PARTIAL_PATTERN.replace("*", secrets.token_hex(8))
    try:
        yield partial
        os.replace(partial, path)
    finally:
        partial.unlink(missing_ok=True)
