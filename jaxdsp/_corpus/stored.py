"""Reads a feature folder's manifest and settings. See docs/command-line.md for the format."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

FORMAT_VERSION = 1
MANIFEST, SETTINGS = "manifest.jsonl", "settings.json"
_FIELDS = {
    "source": str,
    "output": str,
    "frames": int,
    "seconds": int | float,
    "settings": dict,
    "source_bytes": int,
    "source_mtime_ns": int,
    "output_bytes": int,
}

Record = dict[str, Any]


def read_records(root: Path) -> dict[str, Record]:
    """The line that counts for each output: its last."""
    return {record["output"]: record for record in _lines(root / MANIFEST)}


def read_settings(root: Path) -> dict[str, Any] | None:
    """The settings that the folder was last claimed for, if it has been."""
    path = root / SETTINGS
    if not path.exists():
        return None
    try:
        described = json.loads(path.read_bytes())
    except ValueError:
        described = None
    return _valid_record(described, {"settings": dict}, str(path))["settings"]


def _lines(path: Path) -> Iterator[Record]:
    for number, line in enumerate(path.read_bytes().splitlines(True) if path.exists() else []):
        if not line.strip():
            continue
        try:
            record = json.loads(line)
        except ValueError:
            if not line.endswith(b"\n"):
                return  # A kill can tear the last line.
            record = None
        yield _valid_record(record, _FIELDS, f"line {number + 1} of {path}")


def _valid_record(record: Any, fields: dict[str, Any], where: str) -> Record:
    version = record.get("format_version") if isinstance(record, dict) else None
    if isinstance(version, int) and version > FORMAT_VERSION:
        raise ValueError(
            f"{where} has format version {version}, and this jaxdsp knows up to {FORMAT_VERSION}; "
            "upgrade jaxdsp"
        )
    if version != FORMAT_VERSION or not all(
        isinstance(record.get(name), kind) for name, kind in fields.items()
    ):
        raise ValueError(f"{where} is damaged or is not jaxdsp's; remove it, or use another folder")
    return record
