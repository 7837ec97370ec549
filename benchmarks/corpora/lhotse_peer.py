"""Lhotse's feature extraction, each way that it offers, with its manifest and processes ready."""

import contextlib
import multiprocessing
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any

import lhotse
import numpy as np
import torch

from benchmarks.corpora.setup import CORES

EXTRACTORS = {"whisper": lhotse.WhisperFbank, "kaldi_fbank": lhotse.Fbank}


@contextlib.contextmanager
def ways(audio: Path, out: Path) -> Iterator[dict[str, dict[str, Callable[[], Any]]]]:
    """Yields the ways for each front end, by name. They store uncompressed `.npy` files."""
    cuts = lhotse.CutSet.from_manifests(lhotse.RecordingSet.from_dir(audio, "*.flac")).to_eager()
    spawn, writer = multiprocessing.get_context("spawn"), lhotse.NumpyFilesWriter
    torch.set_num_threads(1)
    with ProcessPoolExecutor(len(CORES), spawn, torch.set_num_threads, (1,)) as pool:

        def both(extractor: Any) -> dict[str, Callable[[], Any]]:
            return {
                "processes": lambda: cuts.compute_and_store_features(
                    extractor,
                    out,
                    len(CORES),
                    storage_type=writer,
                    executor=pool,
                    progress_bar=False,
                ),
                "batches": lambda: cuts.compute_and_store_features_batch(
                    extractor, out, num_workers=len(CORES), storage_type=writer
                ),
            }

        yield {name: both(extractor()) for name, extractor in EXTRACTORS.items()}


def check_agreement(cuts: Any, fn: Callable[[np.ndarray], np.ndarray]) -> None:
    """Raises unless `fn` computes what Lhotse stored, apart from the frames at the ends."""
    cut = next(iter(cuts))
    ours = fn(cut.load_audio()[0]).T[2:-2]
    np.testing.assert_allclose(ours, cut.load_features()[2 : 2 + len(ours)], atol=0.02)
