"""Finds the audio files below a folder."""

import os
from collections.abc import Callable, Iterator
from pathlib import Path

SUFFIXES = (
    *(".3gp", ".aac", ".ac3", ".aif", ".aifc", ".aiff", ".amr", ".ape", ".au", ".avi", ".bwf"),
    *(".caf", ".flac", ".flv", ".m4a", ".m4b", ".m4v", ".mka", ".mkv", ".mov", ".mp2", ".mp3"),
    *(".mp4", ".oga", ".ogg", ".ogv", ".opus", ".rf64", ".sph", ".w64", ".wav", ".wave"),
    *(".weba", ".webm", ".wma", ".wv"),
)


def walk(
    folder: Path, on_error: Callable[[OSError], None], ancestors: tuple[str, ...] = ()
) -> Iterator[Path]:
    """Yields every file in sorted order. Links are followed, except back into an ancestor."""
    real = os.path.realpath(folder)
    if real in ancestors:
        return
    try:
        names = sorted(os.listdir(folder))
    except OSError as error:
        on_error(error)
        return
    # macOS keeps metadata in "._" files that carry the audio file's suffix.
    for path in (folder / name for name in names if not name.startswith("._")):
        if os.path.isdir(path):
            yield from walk(path, on_error, (*ancestors, real))
        else:
            yield path


def has_suffix(path: Path) -> bool:
    """Whether the name ends in the suffix of audio or of a video, in any letter case."""
    return path.name.lower().endswith(SUFFIXES)
