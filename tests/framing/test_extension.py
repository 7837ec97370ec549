import jax
import jax.numpy as jnp
import numpy as np
import pytest
from contract_table import CASES
from programs import as_on
from support import assert_trees_close, nan_padded, noise

import jaxdsp as dsp
from jaxdsp._boundary import Track
from jaxdsp._framing import extension
from jaxdsp._framing.extension import splice_ends

pytestmark = pytest.mark.each_jax


@pytest.mark.parametrize("mode", ["reflect", "symmetric", "edge"])
def test_an_accelerators_padding_and_its_gradient(mode):
    clips = [noise(2, n, seed=n) for n in (40, 13, 2, 1)]
    data, lengths = nan_padded(clips, 41)
    y, vjp = jax.vjp(jax.jit(lambda x: splice_ends(Track(x, lengths), 7, 5, mode)), data)
    (counts,) = vjp(jnp.ones_like(y))
    for row, count, clip in zip(np.asarray(y), np.asarray(counts), clips, strict=True):
        sources = np.pad(np.arange(clip.shape[-1]), (7, 5), mode)
        np.testing.assert_array_equal(row[:, : len(sources)], clip[:, sources])
        np.testing.assert_array_equal(splice_ends(Track(clip, None), 7, 5, mode), clip[:, sources])
        np.testing.assert_array_equal(count[0], np.bincount(sources, minlength=41))


@pytest.mark.slow
@pytest.mark.parametrize(
    "name", ["stft", "delta", "rms", "zero_crossing_rate", "cqt", "hpss", "resample_poly"]
)
def test_that_padding_reaches_as_far_as_its_users_read(name, monkeypatch):
    case = CASES[name]
    clips = [case.input(size=size, seed=size) for size in (case.size, case.size // 2 + 1, 3)]
    expected = [case.fn(clip) for clip in clips]
    monkeypatch.setattr(extension, "_gather_all", splice_ends)
    jax.clear_caches()
    rows = as_on("gpu", case.fn, dsp.Padded(*nan_padded(clips, case.size + 7))).unpad()
    assert_trees_close(rows, expected, case.tolerance)
