"""Aligning labels with the output of a model that was trained with CTC (Graves et al., 2006)."""

from typing import Any

import numpy as np

from jaxdsp._boundary import (
    Kind,
    Padded,
    Signal,
    Track,
    as_track,
    refuse_any,
    replayable,
    run,
)
from jaxdsp._core import checks
from jaxdsp._core.dtypes import Array, ArrayLike, as_array
from jaxdsp._core.slicing import pad_time, shift_time, take_time, take_within
from jaxdsp._ops.swap_axes.op import swap_last_axes
from jaxdsp._ops.viterbi.op import Chain, likeliest_path

_MOST_CELLS = 2**31


@replayable
def forced_align(
    log_probs: Kind | ArrayLike, labels: Signal, *, blank: int = 0
) -> tuple[Kind, Kind]:
    """The likeliest class of each frame, among the paths that spell out the labels.

    Args:
        log_probs: Log probabilities, `(..., classes, frames)`.
        labels: Integers, `(..., count)`, none of them `blank`. They may be traced, and a `Padded`.
            Each needs a frame, and so does a blank between two equal ones.
        blank: The class that stands for no label.

    Returns:
        Each frame's class in int32, and its log probability, which has a gradient; each
        `(..., frames)`. A row with a NaN gives -1 and NaN. So under `jit` does one that cannot be
        aligned, which is otherwise an error.

    See Also:
        `viterbi` takes any transitions.

    References:
        A. Graves, S. Fernández, F. Gomez and J. Schmidhuber, "Connectionist temporal
        classification", 2006.

    Example:
        >>> heard = jax.nn.log_softmax(9 * jax.nn.one_hot(jnp.array([0, 1, 1, 0, 2]), 3)).T
        >>> dsp.sequence.forced_align(heard, [1, 2])[0]
        Array([0, 1, 1, 0, 2], dtype=int32)
    """
    track = as_track(log_probs, "log_probs", rank=2, layout="classes, frames")
    text, classes = as_track(labels, "labels", beside=track), track.data.shape[-2]
    given = as_array("labels", labels.data if isinstance(labels, Padded) else labels)
    if given.dtype.kind not in "iu" and text.size:
        raise TypeError(f"labels must be integers, got dtype {given.dtype}")
    checks.fits("labels", given.shape, (*track.data.shape[:-2], text.size))
    checks.integer("the number of classes", classes, 1, 2**24)
    blank = checks.integer("blank", blank, 0, classes - 1)
    checks.integer("the frames times twice the labels", track.size * 2 * text.size, 0, _MOST_CELLS)
    found, scores, (stray, is_stray), (needed, frames, blocked) = run(
        _align, track, text, blank=blank
    )
    allowed = f"classes from 0 to {classes - 1}, but not the blank {blank}"
    refuse_any(is_stray, f"labels must be {allowed}; got {{}}{{place}}", stray)
    message = "log_probs must allow a path through the labels, which need {} frames; got {}{place}"
    refuse_any(blocked, message, needed, frames)
    return found, scores


def _chain(classes: Array, last: Array, x: Track) -> Chain:
    """Each state may stay or go on, and may skip a blank that lies between different labels."""
    xp, places = x.xp, x.xp.arange(classes.shape[-1], dtype=np.int32)

    def allowing(possible: Array) -> Array:
        return xp.where(possible, x.dtype.type(0), x.dtype.type(-np.inf))

    skips = allowing(shift_time(classes, -2) != classes)
    steps = pad_time(skips[..., None, None, :, None], 2, 0)
    ends = (places == last[..., None]) | (places == last[..., None] - 1)
    return Chain(allowing(places < 2), steps, allowing(ends))


def _align(x: Track, text: Track, *, blank: int) -> tuple[Any, ...]:
    xp, batch, frames = x.xp, x.data.shape[:-2], x.per_row(x.lengths, 2)
    labels = text.fill_padding(blank).astype(np.int32)
    # The states are a blank, the first label, a blank, the second label and so on to a last blank.
    pairs = pad_time((labels - blank)[..., None], 1, 0)
    classes = blank + pad_time(pairs.reshape(*labels.shape[:-1], 2 * text.size), 0, 1)
    by_frame = swap_last_axes(x.fill_padding(), x.runtime)
    observed = take_within(
        x.runtime.stop_gradient(by_frame), classes[..., None, :] if classes.ndim > 1 else classes
    )
    chain = _chain(classes, 2 * text.row_lengths, x)
    states = likeliest_path(observed, frames, chain, 0, x.runtime)
    found = take_time(classes, states)
    scores = take_time(by_frame, found[..., None])[..., 0]

    strays = text.mask & ((labels < 0) | (labels >= x.data.shape[-2]) | (labels == blank))
    stray = take_time(labels, pad_time(strays, 0, 1).argmax(-1, keepdims=True))[..., 0]
    needed = text.row_lengths + ((labels == shift_time(labels, 1)) & text.mask)[..., 1:].sum(-1)
    has_nan = ~(by_frame < np.inf).all((-2, -1))
    blocked = ((states < 0).any(-1) | (frames < needed)) & ~has_nan
    failed = (blocked | has_nan | strays.any(-1))[..., None]
    return (
        x.with_data(xp.where(failed, -1, found)),
        x.with_data(xp.where(failed, np.nan, scores)),
        (stray, strays.any(-1)),
        (xp.broadcast_to(needed, batch), xp.broadcast_to(frames, batch), blocked),
    )
