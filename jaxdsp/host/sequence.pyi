# Written by `make stubs`.
from typing import Literal, overload

import numpy as np

from jaxdsp._boundary import Padded, Signal
from jaxdsp._boundary.padded import HostKind
from jaxdsp._core.dtypes import ArrayLike
from jaxdsp._sequences.warping import Metric

__all__ = ["dtw", "forced_align", "soft_dtw", "viterbi"]

@overload
def dtw(
    X: HostKind | ArrayLike | None = ...,
    Y: HostKind | ArrayLike | None = ...,
    *,
    C: HostKind | ArrayLike | None = ...,
    metric: Metric = ...,
    step_sizes_sigma: ArrayLike | None = ...,
    weights_add: ArrayLike | None = ...,
    weights_mul: ArrayLike | None = ...,
    subseq: bool = ...,
    backtrack: Literal[True] = ...,
    global_constraints: bool = ...,
    band_rad: float = ...,
    threads: int = 1,
) -> tuple[HostKind, Padded]: ...
@overload
def dtw(
    X: HostKind | ArrayLike | None = ...,
    Y: HostKind | ArrayLike | None = ...,
    *,
    C: HostKind | ArrayLike | None = ...,
    metric: Metric = ...,
    step_sizes_sigma: ArrayLike | None = ...,
    weights_add: ArrayLike | None = ...,
    weights_mul: ArrayLike | None = ...,
    subseq: bool = ...,
    backtrack: Literal[False],
    global_constraints: bool = ...,
    band_rad: float = ...,
    threads: int = 1,
) -> HostKind: ...
def forced_align(
    log_probs: HostKind | ArrayLike, labels: Signal, *, blank: int = 0, threads: int = 1
) -> tuple[HostKind, HostKind]: ...
def soft_dtw(
    X: Signal | None = None,
    Y: Signal | None = None,
    *,
    C: Signal | None = None,
    gamma: ArrayLike = 1.0,
    metric: Metric = "sqeuclidean",
    threads: int = 1,
) -> np.ndarray: ...
@overload
def viterbi(
    prob: HostKind | ArrayLike,
    transition: ArrayLike,
    *,
    p_init: ArrayLike | None = ...,
    return_logp: Literal[False] = ...,
    transition_min_prob: float | None = ...,
    threads: int = 1,
) -> HostKind: ...
@overload
def viterbi(
    prob: HostKind | ArrayLike,
    transition: ArrayLike,
    *,
    p_init: ArrayLike | None = ...,
    return_logp: Literal[True],
    transition_min_prob: float | None = ...,
    threads: int = 1,
) -> tuple[HostKind, np.ndarray]: ...
