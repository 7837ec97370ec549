"""PyTorch and torchaudio, which take part if they are installed."""

import importlib.util
from collections.abc import Callable
from typing import Any

import numpy as np

from benchmarks.harness import Peer, Way
from benchmarks.ways import clip_by_clip

INSTALLED = importlib.util.find_spec("torchaudio") is not None

if INSTALLED:
    import torch
    import torchaudio

    if not hasattr(torch.ops.torchaudio, "_lfilter_core_loop"):
        raise RuntimeError("torchaudio's C++ lfilter is not loaded, so it would be an unfair peer")


def torch_peer(
    name: str,
    build: Callable[[Any, Any], Callable[[Any], Any]],
    x: np.ndarray,
    *args: Any,
    whole: bool = True,
) -> Peer | None:
    """`build(torch, torchaudio)` does any set-up, and returns a function of the tensor `x`.

    If `x` is a batch, the function takes any one clip; and the batch too, unless not `whole`.
    """
    if not INSTALLED:
        return None
    run, tensor = torch.inference_mode()(build(torch, torchaudio)), torch.from_numpy(np.array(x))
    ways: list[Way] = [lambda: run(tensor)] * whole
    return Peer(name, ways + (clip_by_clip(run, tensor) if x.ndim > 1 else []), *args)
