"""Each clip's label, packed beside its batch."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from jaxdsp._boundary import Padded
from jaxdsp._bucketing.batching import cast_without_loss, pack


class Labels:
    """Numbers or arrays of shape `(..., length)`, which are read once here and again when packed.

    Attributes:
        lengths: Each label's length. A number counts as one.
    """

    def __init__(self, labels: Any, count: int) -> None:
        if not hasattr(labels, "__getitem__") or hasattr(labels, "iloc"):
            labels = list(labels)
        if len(labels) != count:
            raise ValueError(
                f"labels must have one entry for each of {count} clips, got {len(labels)}"
            )
        self._labels, self.lengths = labels, np.zeros(count, int)
        self._leading, kinds = self._label(0).shape[:-1], set()
        for index in range(count):
            label = self._label(index)
            if label.shape[:-1] != self._leading:
                raise ValueError(
                    f"labels must differ only in their last axis; got {self._label(0).shape} for "
                    f"labels[0] and {label.shape} for labels[{index}]"
                )
            self.lengths[index] = label.shape[-1]
            # An empty list has no type of its own.
            kinds |= {label.dtype.kind} if label.size else set()
        self._dtype = np.dtype(np.float32 if "f" in kinds else np.int32)

    def pack(self, indices: Sequence[int], rows: int, size: int) -> Padded:
        """These clips' labels in the first of `rows` rows."""
        labels = [cast_without_loss(self._label(i), self._dtype, f"labels[{i}]") for i in indices]
        return pack(labels or [np.zeros((*self._leading, 0))], rows, size, self._dtype)

    def _label(self, index: int) -> np.ndarray:
        given = self._labels[index]
        label = np.atleast_1d(np.asarray(given))
        if label.dtype.kind not in "biuf":
            raise TypeError(
                f"labels[{index}] must be a number or an array of numbers, such as token ids, "
                f"got {given!r:.80}"
            )
        return label
