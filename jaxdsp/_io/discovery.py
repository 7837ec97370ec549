"""Finds the audio files below a folder."""

import os
from collections.abc import Callable, Iterator
from pathlib import Path

SUFFIXES = (
    *(".aif", ".aifc", ".aiff", ".au", ".bwf", ".caf", ".flac", ".mp3"),
    *(".oga", ".ogg", ".opus", ".rf64", ".sph", ".w64", ".wav", ".wave"),
)
# Audio that libsndfile cannot decode.
UNREADABLE_SUFFIXES = (".aac", ".amr", ".ape", ".m4a", ".mp4", ".webm", ".wma", ".wv")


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


def has_suffix(path: Path, suffixes: tuple[str, ...] = SUFFIXES) -> bool:
    """Whether the name ends in one of the suffixes, in any letter case."""
    return path.name.lower().endswith(suffixes)
