"""Reads NeMo's manifests: a JSON object on each line, which names a stretch of a file."""

import io
import json
import posixpath
import re
from collections.abc import Iterator
from typing import IO, Any

from jaxdsp._inputs.example import AudioFile, Example, segment_key
from jaxdsp._inputs.references import follow, is_relative
from jaxdsp._inputs.segment import Segment
from jaxdsp._io.source import File, content_of, name_of
from jaxdsp._storage import Location, Options, locate
from jaxdsp._storage.credentials import without_credentials
from jaxdsp._storage.ranges import LONG_READ

MOST_LINE_CHARACTERS = 2**24
_PATH_KEYS = ("audio_filepath", "audio_file", "audio_filename")
_TIME_KEYS = ("offset", "duration")
_UNDECODED = re.compile("[\udc80-\udcff]")


def read_manifest(
    manifest: Location | File, options: Options, prefix: str = ""
) -> Iterator[Example]:
    """Each line's example, whose fields are the line. A relative path's key gets `prefix`."""
    if isinstance(manifest, Location):
        with manifest.open(LONG_READ) as file:
            yield from _examples(file, str(manifest), manifest.parent, options, prefix)
    else:
        content = io.BytesIO(content_of(manifest))
        yield from _examples(content, name_of(manifest), locate("."), options, prefix)


def _examples(
    file: IO[bytes], name: str, home: Location, options: Options, prefix: str
) -> Iterator[Example]:
    base, record = None, None
    for number, line in _lines(file, name):
        try:
            record = json.loads(line)
            path = record[path_key := _path_key(record)]
            if base is None and is_relative(path):
                base = _start_of_paths(path, home)
            record |= {key: _number(key, record[key]) for key in _TIME_KEYS if key in record}
            offset, duration = map(record.get, _TIME_KEYS)
            # To NeMo, a duration of 0 is the whole file.
            segment = Segment(
                path, 0 if offset is None else offset, None if duration == 0 else duration
            )
            audio = AudioFile(follow(path, base or home, options))
        except json.JSONDecodeError as error:
            raise ValueError(
                f"line {number} of {name} must be one JSON object, got "
                f"{without_credentials(line)!r:.80}: {error.msg} at column {error.colno}"
            ) from None
        except (TypeError, ValueError, RecursionError) as error:
            raise ValueError(
                f"line {number} of {name}: {without_credentials(str(error))}"
            ) from None
        record[path_key] = path = without_credentials(path)
        key = posixpath.join(prefix, path) if is_relative(path) else path.rpartition("://")[2]
        key = posixpath.normpath(key).lstrip("/")
        if offset is not None:
            key = segment_key(key, segment.offset, segment.duration)
        yield Example(key, audio, record, segment.offset, segment.duration)
    if record is None:
        raise ValueError(f"{name} must list at least one recording, got none")


def _lines(file: IO[bytes], name: str) -> Iterator[tuple[int, str]]:
    """The lines that are not blank, with their numbers."""
    encoding = json.detect_encoding(file.read(4))
    file.seek(0)
    text = io.TextIOWrapper(file, encoding, "surrogateescape")
    for number, line in enumerate(iter(lambda: text.readline(MOST_LINE_CHARACTERS), ""), 1):
        if len(line) == MOST_LINE_CHARACTERS:
            raise ValueError(f"line {number} of {name} must be shorter than {len(line)} characters")
        if _UNDECODED.search(line):
            raise ValueError(f"line {number} of {name} is not UTF-8 text; save it as UTF-8")
        # Manifests that were joined have a byte order mark at each joint.
        if line := line.lstrip("\ufeff").strip():
            yield number, line


def _start_of_paths(path: str, home: Location) -> Location:
    """As in NeMo, relative paths start at the manifest, or else at the working folder."""
    if home.is_remote or follow(path, home, None).exists():
        return home
    return here if follow(path, here := locate("."), None).exists() else home


def _path_key(record: Any) -> str:
    if not isinstance(record, dict):
        raise TypeError(f"each line must be one JSON object, got {record!r:.80}")
    key = next((key for key in _PATH_KEYS if key in record), None)
    if key is None:
        raise ValueError(f"the key 'audio_filepath' is missing; there are {list(record)}")
    if not isinstance(record[key], str) or not record[key]:
        raise ValueError(f"{key} must be a path, got {record[key]!r:.80}")
    return key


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
