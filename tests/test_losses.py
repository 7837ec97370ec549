import jax
import jax.numpy as jnp
import librosa
import numpy as np
import pytest
from support import assert_close, nan_padded, noise

import jaxdsp as dsp

TARGETS = [noise(n, seed=n) for n in (6000, 2500)]
ESTIMATES = [0.7 * x + 0.3 * noise(len(x)) + 0.1 for x in TARGETS]


def stft_formula(x, y):
    terms = []
    for n_fft, hop, width in ((1024, 120, 600), (2048, 240, 1200), (512, 50, 240)):
        a, b = (
            np.maximum(
                np.abs(
                    librosa.stft(
                        v, n_fft=n_fft, hop_length=hop, win_length=width, pad_mode="reflect"
                    )
                ),
                1e-4,
            )
            for v in (x, y)
        )
        terms.append(np.linalg.norm(a - b) / np.linalg.norm(b) + np.abs(np.log(a / b)).mean())
    return np.mean(terms)


def mel_formula(x, y):
    total = 0
    for scale in 2 ** np.arange(7):
        options = {"sr": 24000, "n_fft": 32 * scale, "hop_length": 8 * scale, "n_mels": 5 * scale}
        a, b = (
            librosa.feature.melspectrogram(y=v, power=1, pad_mode="reflect", **options)
            for v in (x, y)
        )
        total += np.abs(np.log10(np.maximum(a, 1e-5) / np.maximum(b, 1e-5))).mean()
    return total


def si_sdr_formula(x, y):
    correlation = np.corrcoef(x, y)[0, 1] ** 2
    return -10 * np.log10(correlation / (1 - correlation))


@pytest.mark.parametrize(
    ("loss", "formula"),
    [
        (dsp.losses.multi_resolution_stft, stft_formula),
        (lambda x, y: dsp.losses.multi_scale_mel(x, y, 24000), mel_formula),
        (dsp.losses.si_sdr, si_sdr_formula),
    ],
)
def test_each_example_matches_the_formula_over_its_valid_samples(loss, formula, path):
    estimate, _ = nan_padded([*ESTIMATES, noise(0)], 6001)
    values = loss(estimate, dsp.Padded(*nan_padded([*TARGETS, noise(0)], 6001)))
    assert_close(values, [*map(formula, ESTIMATES, TARGETS), 0])


def differentiable_formula(x, y, n_fft, hop, width):
    window = librosa.util.pad_center(librosa.filters.get_window("hann", width), size=n_fft)
    frames = np.arange(0, len(x) + 1 - n_fft % 2, hop)[:, None] + np.arange(n_fft)
    spectra = (jnp.fft.rfft(jnp.pad(v, n_fft // 2, "reflect")[frames] * window) for v in (x, y))
    a, b = (jnp.sqrt(jnp.maximum(S.real**2 + S.imag**2, 0.5)) for S in spectra)
    return jnp.linalg.norm(a - b) / jnp.linalg.norm(b) + abs(jnp.log(a / b)).mean()


@pytest.mark.parametrize("argnum", [0, 1])
@pytest.mark.parametrize("sizes", [(512, 50, 240), (127, 200, 30), (256, 1, 100)])
def test_the_stft_loss_has_the_gradient_of_its_formula(sizes, argnum, path):
    """The last has more frames than the CPU holds at once."""
    lists = dict(
        zip(("fft_sizes", "hop_sizes", "win_lengths"), np.c_[[*sizes]].tolist(), strict=True)
    )
    found, expected = (
        jax.jit(jax.value_and_grad(loss, argnum))(ESTIMATES[0], TARGETS[0])
        for loss in (
            lambda x, y: dsp.losses.multi_resolution_stft(x, y, eps=0.5, **lists),
            lambda x, y: differentiable_formula(x, y, *sizes),
        )
    )
    assert_close(found[0], expected[0])
    assert_close(found[1], expected[1], 1e-4)


def test_the_mel_loss_has_the_gradient_of_its_formula(path):
    filters = librosa.filters.mel(sr=24000, n_fft=256, n_mels=20)
    frames = np.arange(0, len(TARGETS[1]) + 1, 64)[:, None] + np.arange(256)

    def formula(x):
        window = librosa.filters.get_window("hann", 256)
        a, b = (
            abs(jnp.fft.rfft(jnp.pad(v, 128, "reflect")[frames] * window)) @ filters.T
            for v in (x, TARGETS[1])
        )
        return abs(jnp.log10(a / b)).mean()

    def loss(x):
        return dsp.losses.multi_scale_mel(x, TARGETS[1], 24000, win_lengths=[256], n_mels=[20])

    assert_close(*(jax.jit(jax.grad(f))(ESTIMATES[1]) for f in (loss, formula)), 1e-4)


def test_each_weight_scales_its_own_term_and_gradient(path):
    def loss(x, **weights):
        return dsp.losses.multi_resolution_stft(x, TARGETS[1], **weights)

    # Along x = s y at s = 3, the convergence is s - 1 and the log distance is log(s).
    for w_sc, w_log_mag in ((2, 0), (0, 5), (0.5, -1)):
        value, slope = jax.value_and_grad(
            lambda s, w=(w_sc, w_log_mag): loss(s * TARGETS[1], w_sc=w[0], w_log_mag=w[1])
        )(3.0)
        assert_close(value, 2 * w_sc + np.log(3) * w_log_mag, 1e-4)
        assert_close(slope, w_sc + w_log_mag / 3, 1e-4)


def test_ratios_whose_product_overflows(path):
    x, y = 1e9 * ESTIMATES[1], np.zeros_like(TARGETS[1])
    logs = dsp.losses.multi_resolution_stft(x, y, w_sc=0, eps=1e-8)
    shifted = dsp.losses.multi_resolution_stft(x / 1e8, y, w_sc=0, eps=1e-8)
    assert_close(logs, shifted + np.log(1e8))


def test_a_tangent_in_the_padding_is_ignored(path):
    (x, lengths), (y, _) = nan_padded(ESTIMATES, 6001), nan_padded(TARGETS, 6001)

    def slopes(x, y):
        return jax.jvp(lambda x: dsp.losses.multi_resolution_stft(x, y), [x], [x])[1]

    def padded(x):
        return dsp.losses.multi_resolution_stft(dsp.Padded(x, lengths), y)

    assert_close(jax.jvp(padded, [x], [x])[1], list(map(slopes, ESTIMATES, TARGETS)), 1e-4)


@pytest.mark.parametrize(
    "loss",
    [
        dsp.losses.multi_resolution_stft,
        lambda x, y: dsp.losses.multi_resolution_stft(x, y, hop_sizes=[1, 2, 1]),
        lambda x, y: dsp.losses.multi_scale_mel(x, y, 24000, win_lengths=[256], n_mels=[20]),
    ],
)
def test_a_perfect_estimate_has_no_loss_and_no_gradient(loss, path):
    value, gradient = jax.jit(jax.value_and_grad(loss))(TARGETS[1], TARGETS[1])
    assert value == 0
    assert not gradient.any()


def test_bad_arguments():
    with pytest.raises(
        ValueError, match=r"target must have the estimate's shape \(3,\), got \(4,\)"
    ):
        dsp.losses.si_sdr(noise(3), noise(4))
    with pytest.raises(ValueError, match="must be lists of one length"):
        dsp.losses.multi_resolution_stft(noise(3), noise(3), fft_sizes=[64])
