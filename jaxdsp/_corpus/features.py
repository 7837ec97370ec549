"""A feature folder as a random-access source."""

import operator
import os
from pathlib import Path, PurePosixPath
from typing import Any

import numpy as np

from jaxdsp._core.text import printable
from jaxdsp._corpus.digest import digest
from jaxdsp._corpus.stored import MANIFEST, read_records


class FeatureSource:
    """What `jaxdsp features` stored, as float32 `(bins, frames)`, read when they are indexed.

    The order is that of the outputs' names. Only the manifest is read here, and the recordings
    need not exist any more.

    Args:
        folder: The command's `--out`.

    Attributes:
        lengths: Each item's frames, which `BucketedBatches` counts as its samples.
        sources: The recording that each item was made from.
        settings: The preset and all its options.

    Example:
        >>> import subprocess, sys
        >>> dsp.io.save("clip.wav", np.zeros(16000), 16000)
        >>> _ = subprocess.run([sys.executable, *"-m jaxdsp features clip.wav --out mel".split()])
        >>> source = dsp.data.FeatureSource("mel")
        >>> source[0].shape, source.lengths, source.settings["preset"]
        ((80, 100), array([100]), 'whisper')
    """

    def __init__(self, folder: str | os.PathLike[str]) -> None:
        if not isinstance(folder, str | os.PathLike):
            raise TypeError(f"folder must be a path, got {folder!r:.80}")
        self._root, name = Path(folder).absolute(), printable(os.fspath(folder))
        if not (self._root / MANIFEST).is_file():
            raise FileNotFoundError(
                f"folder must be one that `jaxdsp features` wrote, got {name}, "
                f"which has no {MANIFEST}"
            )
        records = [record for _, record in sorted(read_records(self._root).items())]
        if not records:
            raise ValueError(f"folder must hold at least one recording's features, got {name}")
        self._outputs = tuple(record["output"] for record in records)
        self.sources: tuple[str, ...] = tuple(record["source"] for record in records)
        self.lengths: np.ndarray = np.array([record["frames"] for record in records])
        self.settings: dict[str, Any] = records[0]["settings"]
        for output, record in zip(self._outputs, records, strict=True):
            if output.startswith("/") or (".." in output and ".." in PurePosixPath(output).parts):
                raise ValueError(f"{name} has a damaged manifest: {output!r} is outside the folder")
            if record["settings"] != self.settings:
                raise ValueError(f"{name} mixes features of different settings, as at {output!r}")

    def __len__(self) -> int:
        return len(self._outputs)

    def __getitem__(self, index: int) -> np.ndarray:
        path = self._root / self._outputs[operator.index(index)]
        advice = "run `jaxdsp features` again, and open the folder anew"
        try:
            with path.open("rb") as file:
                features = np.lib.format.read_array(file)
        except FileNotFoundError:
            raise FileNotFoundError(f"{printable(path)} is missing; {advice}") from None
        except ValueError as error:
            raise ValueError(f"{printable(path)} is damaged ({error}); {advice}") from None
        if features.shape[-1:] != (self.lengths[index],):
            raise ValueError(
                f"{printable(path)} has shape {features.shape}, and the manifest says "
                f"{self.lengths[index]} frames; {advice}"
            )
        return features

    def __repr__(self) -> str:
        # Grain compares this when it restores a checkpoint, which thus outlives a move.
        content = self._outputs, self.lengths.tolist(), sorted(self.settings.items())
        return f"FeatureSource({len(self)} files, {digest(content)})"
