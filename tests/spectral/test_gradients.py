"""The native adjoint of the STFT."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from support import assert_close, noise, use_backend

import jaxdsp as dsp


@pytest.mark.native
@pytest.mark.usefixtures("x64", "on_cpu")
def test_the_native_adjoint_equals_the_portable_one():
    x = noise(4, 70000, dtype=float)
    lengths = np.array([70000, 32768 + 20, 32768 + 1, 9])
    transforms = [
        lambda x: dsp.stft(x, 101, 13, pad_mode="reflect"),
        lambda x: dsp.spectrogram(x, 64, 100, power=0.7, pad_mode="edge"),
        lambda x: dsp.spectrogram(x, 40000, 20000, power=1, pad_mode="symmetric"),
        lambda x: dsp.melspectrogram(x, 16000, 400, 160, n_mels=40, center=False),
        lambda x: dsp.presets.kaldi_fbank(x, use_energy=True, snip_edges=False),
        dsp.presets.hifigan,
    ]

    def gradients():
        for transform in transforms:

            def loss(x, transform=transform):
                y = transform(dsp.Padded(x, lengths)).data
                return jnp.sum(y * (1 + 2j) * noise(*y.shape)).real

            yield np.asarray(jax.jit(jax.grad(loss))(x))

    native, again = list(gradients()), list(gradients())
    use_backend("portable")
    for first, second, portable in zip(native, again, gradients(), strict=True):
        np.testing.assert_array_equal(first, second)
        assert_close(first, portable, 1e-9)


@pytest.mark.native
@pytest.mark.usefixtures("on_cpu")
def test_the_backward_pass_stores_no_frames():
    x = jnp.zeros(48000)
    _, pull = jax.vjp(lambda x: dsp.melspectrogram(x, 16000, 400, 40, n_mels=40), x)
    assert max(leaf.size for leaf in jax.tree.leaves(pull)) == x.size
    assert "@jaxdsp_stft_adjoint" in jax.jit(pull).lower(jnp.zeros((40, 1201))).as_text()


@pytest.mark.usefixtures("x64")
def test_mel_matrices_may_be_learned(path, check_derivatives):
    x, filters = noise(2, 60, dtype=float), noise(3, 9, seed=1, dtype=float)
    bands = jax.jit(lambda x, filters: dsp.melspectrogram(x, 16000, 16, filters=filters, power=1))
    assert_close(bands(x, filters), filters @ np.asarray(dsp.spectrogram(x, 16, power=1)), 1e-12)
    check_derivatives(bands, (x, filters), every_mode=True)
