"""The MDCT, the PQMF and "same" frames, against their sums written out."""

import jax
import numpy as np
import pytest
import scipy.signal
from support import assert_close, error_db, noise

import jaxdsp as dsp


def lapped(name, size):
    sine = scipy.signal.windows.cosine(size)
    derived = scipy.signal.windows.kaiser_bessel_derived(size, 4 * np.pi)
    return {"sine": sine, "vorbis": np.sin(np.pi / 2 * sine**2), "kbd": derived}[name]


@pytest.mark.parametrize(("size", "window"), [(4, "sine"), (36, "vorbis"), (256, "kbd")])
def test_mdct_is_its_sum_and_imdct_its_transpose(size, window, path):
    x, N = noise(2, 700) + 1j * noise(2, 700, seed=1), size // 2
    basis = np.cos(np.pi / N * np.outer(np.arange(N) + 0.5, np.arange(size) + (N + 1) / 2))
    basis *= np.sqrt(2 / N) * lapped(window, size)
    padded = np.pad(x, [(0, 0), (N, N + -700 % N)])
    frames = np.lib.stride_tricks.sliding_window_view(padded, size, -1)[:, ::N]
    assert_close(dsp.mdct(x, size, window=window), basis @ frames.mT)
    X, sums = noise(N, 9), np.zeros(12 * N)
    for t in range(9):
        sums[t * N : t * N + size] += X[:, t] @ basis
    assert_close(dsp.imdct(X, window=window), sums[N : 9 * N])
    assert_close(dsp.imdct(X, window=lapped(window, size), length=11 * N), sums[N:])


def test_round_trips_of_the_recordings(recordings, path):
    batch = dsp.pad_to_bucket([x for x, _ in recordings.values()])
    lapped_ = dsp.imdct(dsp.mdct(batch, 2048)).unpad()
    banded = dsp.ipqmf(dsp.pqmf(batch, 4)).unpad()
    for x, first, second in zip(batch.unpad(), lapped_, banded, strict=True):
        assert error_db(first[: len(x)], x) < -100
        # A recording that is cut off in mid-sound has its bands cut off too.
        assert error_db(second[31 : len(x) - 31], x[31:-31]) < -55


@pytest.mark.native
def test_mdct_keeps_energy_and_is_undone_at_any_length():
    for n, quarter in np.random.default_rng(0).integers(1, [500, 80], (30, 2)).tolist():
        X = dsp.mdct(x := noise(n, seed=n), 4 * quarter)
        assert np.linalg.norm(X) == pytest.approx(np.linalg.norm(x), rel=1e-5)
        assert error_db(dsp.imdct(X, length=n), x) < -100


def test_a_learned_window_has_a_gradient():
    x, window = noise(64), np.float32(lapped("sine", 16))
    slopes = jax.grad(lambda w: (dsp.mdct(x, 16, window=w) ** 2).sum())(window)
    assert slopes @ window == pytest.approx(2 * x @ x, rel=1e-4)


@pytest.mark.parametrize(("bands", "taps", "cutoff"), [(4, 62, 0.142), (3, 10, 0.2), (8, 4, 0.1)])
def test_pqmf_is_the_bank_of_multi_band_melgan(bands, taps, cutoff, path):
    x, k, options = noise(30 * bands), np.arange(bands)[:, None], {"taps": taps, "cutoff": cutoff}
    prototype = scipy.signal.firwin(taps + 1, cutoff, window=("kaiser", 9), scale=False)
    angles = (2 * k + 1) * np.pi / (2 * bands) * (np.arange(taps + 1) - taps / 2)
    analysis, synthesis = (
        2 * prototype * np.cos(angles + s * (-1) ** k * np.pi / 4) for s in (1, -1)
    )
    X = np.array([np.correlate(x, h, "same")[::bands] for h in analysis])
    assert_close(dsp.pqmf(x, bands, **options), X)
    stuffed = np.kron(X, bands * np.eye(bands)[0])
    expected = sum(
        np.correlate(band, g, "same") for band, g in zip(stuffed, synthesis, strict=True)
    )
    assert_close(dsp.ipqmf(X, **options), expected)
    assert_close(dsp.ipqmf(X, length=7, **options), expected[:7])


@pytest.mark.native
@pytest.mark.parametrize("bands", [2, 3, 4, 7, 16, 64])
def test_pqmf_is_undone_for_any_number_of_bands(bands):
    x = np.pad(noise(20001), 8 * bands)
    assert error_db(dsp.ipqmf(dsp.pqmf(x, bands), length=len(x)), x) < -55


@pytest.mark.parametrize(("n_fft", "hop"), [(64, 16), (40, 15)])
def test_same_frames_give_a_hop_of_samples_each(n_fft, hop, path):
    X = noise(n_fft // 2 + 1, 20) + 1j * noise(n_fft // 2 + 1, 20, seed=1)
    window, sums = scipy.signal.get_window("hann", n_fft), np.zeros((2, 19 * hop + n_fft))
    for t, frame in enumerate(np.fft.irfft(X.T)):
        sums[:, t * hop :][:, :n_fft] += frame * window, window**2
    expected = np.divide(*sums[:, (n_fft - hop) // 2 :][:, : 20 * hop])
    assert_close(dsp.istft(X, n_fft, hop, center="same"), expected)
    spectra = dsp.stft(x := noise(20 * hop), n_fft, hop, center="same")
    assert spectra.shape == X.shape
    assert_close(dsp.istft(spectra, n_fft, hop, center="same"), x)
    there, back = (fn(n_fft, hop, center="same") for fn in (dsp.stream.stft, dsp.stream.istft))
    assert_close(dsp.stream.run(dsp.stream.chain(there, back), x, 37), x)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda x: dsp.mdct(x, 30), "frame_length must be a multiple of 4, got 30"),
        (lambda x: dsp.mdct(x, 32, window="hann"), "window must be one of 'sine', 'vorbis', 'kbd'"),
        (lambda x: dsp.mdct(x, 32, window=np.ones(16)), r"window must have shape \(32,\)"),
        (lambda x: dsp.imdct(x), "X must have an even number of bins"),
        (lambda x: dsp.pqmf(x, 1), "bands must be from 2 to 512"),
        (lambda x: dsp.pqmf(x, 4, taps=63), "taps must be even, got 63"),
        (lambda x: dsp.ipqmf(x, cutoff=2), "cutoff must be from 0 to 1"),
        (lambda x: dsp.stft(x, 8, 9, center="same"), 'with center="same", must be from 1 to 8'),
        (lambda x: dsp.istft(x, center="valid"), 'center must be True or False, or "same"'),
    ],
)
def test_bad_arguments(call, message):
    with pytest.raises((TypeError, ValueError), match=message):
        call(noise(3, 50))
