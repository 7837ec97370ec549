"""Tells a URL from a path."""

import os
import re
from collections.abc import Mapping
from typing import Any

from jaxdsp._io.source import PathLike
from jaxdsp._storage.credentials import safe_to_show
from jaxdsp._storage.local import LocalPath
from jaxdsp._storage.location import Location
from jaxdsp._storage.remote import Url, options_for

Options = Mapping[str, Any] | None

# A protocol, or a chain such as "simplecache::s3", and its slashes.
_PROTOCOL = re.compile(r"(?:\w+::)*([A-Za-z][\w+]+):(//?)")


def is_url(path: object) -> bool:
    """Whether it starts with a protocol."""
    return isinstance(path, str) and bool((match := _PROTOCOL.match(path)) and match[2] == "//")


def locate(path: PathLike, storage_options: Options = None) -> Location:
    """Where a path or a URL points.

    Args:
        path: A relative path starts at the working folder.
        storage_options: fsspec's options for the store, or a dict of them for each protocol.
    """
    if not isinstance(storage_options, Mapping | None):
        raise TypeError(f"storage_options must be a dict, got a {type(storage_options).__name__}")
    text = os.fsdecode(path).removeprefix("file://")
    if not (match := _PROTOCOL.match(text)) or (match[2] == "/" and os.path.lexists(text)):
        return LocalPath(_absolute(text))
    if match[2] == "/":
        meant = safe_to_show(text.replace(":/", "://", 1))
        raise ValueError(f"a URL must be a str with two slashes, as in {meant}; a Path drops one")
    url = text if text == match[0] else text.rstrip("/")
    return Url(url, options_for(match[1], storage_options or {}, is_chained="::" in match[0]))


def _absolute(path: str) -> str:
    """Tidying "link/.." away would lead elsewhere, so there the links before it are followed."""
    folder, name = os.path.split(path)
    if ".." in path.split("/"):
        return os.path.normpath(os.path.join(os.path.realpath(folder), name))
    return os.path.abspath(path)
