"""A feature folder as a random-access source."""

import operator
import os
from typing import Any

import numpy as np

from jaxdsp._core.lazy import cached_property
from jaxdsp._corpus.digest import digest
from jaxdsp._folders.claim import PARQUET
from jaxdsp._folders.npy import NpyReader
from jaxdsp._folders.parquet_reader import ParquetReader
from jaxdsp._folders.records import output_of
from jaxdsp._io.source import PathLike
from jaxdsp._storage import Options, locate


class FeatureSource:
    """What `jaxdsp features` or `extract` stored, in either format, read when it is indexed.

    The command's features are float32 `(bins, frames)`. The order is that of the keys, whatever the
    format. No features are read here, and the recordings need not exist any more.

    Args:
        folder: The feature folder, as a path or an fsspec URL.
        storage_options: fsspec's options for the store.

    Attributes:
        lengths: Each item's frames, which `BucketedBatches` counts as its samples.
        keys: Each item's key.
        sources: The recording or the shard that each item was made from.
        settings: The preset, which is None for `extract`, and all the options.

    Example:
        >>> import subprocess, sys
        >>> dsp.io.save("clip.wav", np.zeros(16000), 16000)
        >>> _ = subprocess.run([sys.executable, *"-m jaxdsp features clip.wav --out mel".split()])
        >>> source = dsp.data.FeatureSource("mel")
        >>> source[0].shape, source.lengths, source.settings["preset"]
        ((80, 100), array([100]), 'whisper')
    """

    def __init__(self, folder: PathLike, *, storage_options: Options = None) -> None:
        if not isinstance(folder, str | os.PathLike):
            raise TypeError(f"folder must be a path or a URL, got {folder!r:.80}")
        root = locate(folder, storage_options)
        self._reader = reader = (ParquetReader if PARQUET.read_claim(root) else NpyReader)(root)
        if not reader.keys:
            raise ValueError(f"folder must hold at least one recording's features, got {root}")
        if len(reader.settings) > 1:
            raise ValueError(f"{root} mixes features of different settings")
        self.keys, self.sources, self.lengths = reader.keys, reader.sources, reader.lengths
        self.settings: dict[str, Any] = reader.settings[0]

    @cached_property
    def records(self) -> list[dict[str, Any]]:
        """Each item's other fields, such as its transcript."""
        return self._reader.fields()

    def __len__(self) -> int:
        return len(self.keys)

    def __getitem__(self, index: int) -> np.ndarray:
        return self._reader.read(range(len(self))[operator.index(index)])

    def __repr__(self) -> str:
        # Grain compares this when it restores a checkpoint, which thus outlives a move.
        outputs = tuple(map(output_of, self.keys))
        content = outputs, self.lengths.tolist(), sorted(self.settings.items())
        return f"FeatureSource({len(self)} files, {digest(content)})"
