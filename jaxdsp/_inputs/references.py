"""Finds the file that a manifest or a Parquet row names."""

import os
import posixpath
import unicodedata

from jaxdsp._storage import Location, Options, locate
from jaxdsp._storage.locate import is_url


def is_relative(path: str) -> bool:
    """Whether it needs a folder to start at."""
    return not (is_url(path) or path.startswith(("/", "~")))


def follow(path: str, folder: Location, options: Options) -> Location:
    """Where a path or a URL leads. A relative one starts at `folder`."""
    if is_url(path):
        return locate(path, options)
    if not folder.is_remote or not is_relative(path):
        return locate(_on_disk(os.path.join(folder.name, os.path.expanduser(path))))
    path = posixpath.normpath(path)
    while path.startswith("../"):
        folder, path = folder.parent, path.removeprefix("../")
    return folder / path


def _on_disk(path: str) -> str:
    """Accents are one character or two, and a copy between macOS and Linux may change which."""
    if path.isascii():
        return path
    spellings = path, unicodedata.normalize("NFC", path), unicodedata.normalize("NFD", path)
    return next(filter(os.path.exists, spellings), path)
