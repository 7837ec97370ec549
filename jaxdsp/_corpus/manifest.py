"""Reads NeMo's manifests: a JSON object on each line, which names a stretch of a file."""

import json
import os
import re
import unicodedata
from typing import Any

from jaxdsp._corpus.segment import Segment
from jaxdsp._io.source import File, content_of, name_of

_PATH_KEYS = ("audio_filepath", "audio_file", "audio_filename")
_TIME_KEYS = ("offset", "duration")


def read_manifest(file: File) -> tuple[list[Segment], list[dict[str, Any]]]:
    """Each line's segment, and the line itself."""
    name, home = name_of(file), os.getcwd()
    if isinstance(file, str | os.PathLike):
        home = os.path.dirname(os.path.abspath(file))
    content = content_of(file)
    try:
        text = content.decode(json.detect_encoding(content))
    except UnicodeDecodeError as error:
        number = content.count(b"\n", 0, error.start) + 1
        raise ValueError(f"line {number} of {name} is not UTF-8 text; save it as UTF-8") from None
    segments, records, base = [], [], None
    # `splitlines` would also break at separators that a transcript may hold.
    for number, line in enumerate(re.split("\r\n?|\n", text), 1):
        # Manifests that were joined have a byte order mark at each joint.
        if not (line := line.lstrip("\ufeff").strip()):
            continue
        try:
            record = json.loads(line)
            path = os.path.expanduser(_path_in(record))
            if base is None and not os.path.isabs(path):
                # As in NeMo, relative paths start at the manifest, or else at the working folder.
                here, there = (
                    os.path.exists(_on_disk(p)) for p in (path, os.path.join(home, path))
                )
                elsewhere = here and not there
                base = os.getcwd() if elsewhere else home
            record |= {key: _number(key, record[key]) for key in _TIME_KEYS if key in record}
            offset, duration = map(record.get, _TIME_KEYS)
            path = _on_disk(os.path.join(base or "", path))
            start = 0.0 if offset is None else offset
            # To NeMo, a duration of 0 is the whole file.
            segments.append(Segment(path, start, None if duration == 0 else duration))
        except json.JSONDecodeError as error:
            raise ValueError(
                f"line {number} of {name} must be one JSON object, got {line!r:.80}: "
                f"{error.msg} at column {error.colno}"
            ) from None
        except (TypeError, ValueError) as error:
            raise ValueError(f"line {number} of {name}: {error}") from None
        records.append(record)
    if not records:
        raise ValueError(f"{name} must list at least one recording, got none")
    return segments, records


def _path_in(record: Any) -> str:
    if not isinstance(record, dict):
        raise TypeError(f"each line must be one JSON object, got {record!r:.80}")
    key = next((key for key in _PATH_KEYS if key in record), None)
    if key is None:
        raise ValueError(f"the key 'audio_filepath' is missing; there are {list(record)}")
    if not isinstance(record[key], str) or not record[key]:
        raise ValueError(f"{key} must be a path, got {record[key]!r:.80}")
    return record[key]


def _number(key: str, value: Any) -> Any:
    """A manifest made from a table has its numbers as text, and "" for an empty cell."""
    if not isinstance(value, str):
        return value
    try:
        return float(value) if value.strip() else None
    except ValueError:
        raise ValueError(
            f"{key} must be a number, got {value!r:.80}; write seconds as in 1.5"
        ) from None


def _on_disk(path: str) -> str:
    """Accents are one character or two, and a copy between macOS and Linux may change which."""
    if path.isascii():
        return path
    spellings = path, unicodedata.normalize("NFC", path), unicodedata.normalize("NFD", path)
    return next(filter(os.path.exists, spellings), path)
