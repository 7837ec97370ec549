import jax
import jax.numpy as jnp
import numpy as np
import pytest
import scipy.signal as ss
from programs import PATHS, compiled_for
from support import assert_close, assert_trees_close, error_db, nan_padded, noise

import jaxdsp as dsp

MICS = [[4 + 0.05 * i, 3.2, 1.2] for i in range(4)]


def complex_noise(*shape, seed=0):
    return noise(*shape, seed=seed) + 1j * noise(*shape, seed=seed + 100)


def in_a_room(x, place, rt60=0.4):
    h = dsp.room.impulse_response([6, 5, 3], place, MICS, 16000, length=5000, rt60=rt60)
    h = ss.sosfilt(ss.butter(2, 50, "high", fs=16000, output="sos"), h)
    return np.float32(ss.fftconvolve(x[None], h)[:, : len(x)])


@pytest.fixture(scope="module")
def scene(speech):
    """What four microphones hear of a talker, and of a noise with their own hiss."""
    hiss = 1e-4 * noise(4, len(speech), seed=1)
    return in_a_room(speech, [2, 2, 1.6]), in_a_room(0.05 * noise(len(speech)), [5, 1, 1]) + hiss


def spectra(x):
    return np.asarray(dsp.stft(x, 512, 128))


def test_gcc_phat_peaks_at_the_delay_however_coloured_the_signal(speech, path):
    delays = np.arange(-30, 31, 6)
    x = np.stack([np.roll(speech, d) for d in delays]) + 1e-3 * noise(len(delays), len(speech))
    found = np.asarray(dsp.spatial.gcc_phat(x, speech, max_lag=30))
    np.testing.assert_array_equal(found.argmax(-1), 30 + delays)
    assert_close(dsp.spatial.gcc_phat(speech, speech * 1e-20, max_lag=2), np.eye(5)[2], 1e-3)


def test_gcc_phat_is_the_whitened_cross_spectrum(path):
    x, y = noise(2, 3000)
    padded = np.pad([x, y + np.roll(x, 3)], [(0, 0), (64, 127)]).astype(float)
    cross = ss.csd(padded[1], padded[0], nperseg=128, detrend=False)[1]
    expected = np.roll(np.fft.irfft(cross / abs(cross)), 9)[:19]
    assert_close(dsp.spatial.gcc_phat(x, y + np.roll(x, 3), max_lag=9, n_fft=128), expected)


def test_gcc_phat_aligns_recordings_of_different_lengths(speech):
    found = dsp.spatial.gcc_phat(speech[:50000], speech[12345:], max_lag=16000)
    assert found.argmax() == 16000 + 12345


def test_covariance_is_a_weighted_mean_and_masks_broadcast(path):
    X, masks = complex_noise(3, 11, 70), abs(noise(2, 11, 70))
    masks[:, 4] = 0
    shares = masks / np.maximum(masks.sum(-1, keepdims=True), 1e-30)
    expected = np.einsum("sft,aft,bft->sfab", shares, X, X.conj())
    assert_close(dsp.spatial.covariance(X, masks), expected)
    assert_close(dsp.spatial.covariance(X, masks[0, :1])[0], expected[0, 0])
    first = np.einsum("aft,bft->fab", X[..., :30], X[..., :30].conj()) / 30
    assert_close(dsp.spatial.covariance(X, np.arange(70)[None] < 30), first)
    data, lengths = nan_padded([np.ones((11, 30), np.float32)], 70)
    assert_close(dsp.spatial.covariance(X, dsp.Padded(data, lengths))[0], first)
    assert_close(dsp.spatial.covariance(dsp.Padded(X, 30), data[0]), first)


def souden(target, noise, reference, loading):
    target, noise = np.asarray(target, complex), np.asarray(noise, complex)
    trace = np.trace(noise, axis1=-2, axis2=-1)[..., None, None]
    M = np.linalg.solve(noise + loading * trace * np.eye(noise.shape[-1]), target)
    return M[..., reference] / np.trace(M, axis1=-2, axis2=-1)[..., None]


@pytest.mark.parametrize("loading", [1e-7, 0, 0.01])
def test_mvdr_is_the_formula_in_float64_for_close_microphones(scene, loading, path):
    target, noise = (np.asarray(dsp.spatial.covariance(spectra(v))) for v in scene)
    assert np.linalg.cond(noise.astype(complex)).max() > 1e5
    for scale in (1, 2.0**-70, 2.0**70):
        w = dsp.spatial.mvdr(target * scale, noise / scale, reference=2, loading=loading)
        assert error_db(w, souden(target, noise, 2, loading)) < -110


def test_mvdr_is_the_formula_for_masks_of_either_sign_too(path):
    X = complex_noise(3, 20, 50)
    target, noise_ = (dsp.spatial.covariance(X, noise(20, 50, seed=s) + 0.2) for s in (1, 2))
    assert np.linalg.eigvalsh(noise_).min() < -0.1
    assert error_db(dsp.spatial.mvdr(target, noise_), souden(target, noise_, 0, 1e-7)) < -100


@pytest.mark.usefixtures("x64")
def test_mvdrs_derivatives_hold_for_each_entry_alone(path, check_derivatives):
    rows = complex_noise(2, 3, 9).astype(complex)
    check_derivatives(dsp.spatial.mvdr, list(rows @ rows.conj().mT))


def test_mvdr_keeps_its_target_and_cancels_an_interferer(path):
    wanted, other = complex_noise(2, 5, 4)
    target, noise = (v[..., None] * v[..., None, :].conj() for v in (wanted, other))
    w = dsp.spatial.mvdr(target, noise + 1e-3 * np.eye(4), reference=1)
    assert_close(dsp.spatial.beamform(w, wanted.T[..., None])[..., 0], wanted[:, 1], 1e-4)
    assert abs(dsp.spatial.beamform(w, other.T[..., None])).max() < 3e-3
    matched = wanted * wanted[:, :1].conj() / (abs(wanted) ** 2).sum(-1, keepdims=True)
    assert_close(dsp.spatial.mvdr(target, 0 * noise), matched)


def test_beamform_takes_weights_for_several_sources():
    w, (data, lengths) = complex_noise(2, 1, 5, 3), nan_padded([complex_noise(3, 5, 9)], 12)
    y = dsp.spatial.beamform(w, dsp.Padded(data, lengths))
    assert y.lengths.tolist() == [[9], [9]]
    assert_close(y.data[..., :9], np.einsum("sbfm,bmft->sbft", w.conj(), data[..., :9]))


@pytest.mark.parametrize(
    ("mics", "options"), [(4, {}), (1, {"taps": 15, "delay": 2, "iterations": 1})]
)
def test_wpe_is_nara_wpes(scene, mics, options, path):
    from nara_wpe import wpe

    X = spectra(scene[0] + 1e-3 * scene[1])[:mics, ::8]
    expected = wpe.wpe(X.astype(complex).swapaxes(0, 1), **options).swapaxes(0, 1)
    assert error_db(dsp.spatial.wpe(X, **options), expected) < -70
    assert error_db(dsp.spatial.wpe(X * np.float32(1e-25), **options) * 1e25, expected) < -55


@pytest.mark.native
def test_wpe_makes_reverberant_speech_more_intelligible(speech):
    wet, delay = in_a_room(speech, [2, 2, 1.6], 0.7), 110
    dried = dsp.istft(dsp.spatial.wpe(spectra(wet))[0], hop_length=128, length=len(speech))
    before, after = (dsp.metrics.stoi(v[delay:], speech[:-delay], 16000) for v in (wet[0], dried))
    assert after > before + 0.1


def test_wpe_leaves_a_clip_that_it_could_predict_exactly(path):
    X = complex_noise(2, 2, 3, 30)
    short, longer = dsp.spatial.wpe(dsp.Padded(X, [23, 24])).unpad()
    np.testing.assert_array_equal(short, X[0, ..., :23])
    assert error_db(longer, X[1, ..., :24]) > -10


def faulty_arrays():
    X = complex_noise(3, 4, 60)
    dead, twins, gap = X.copy(), X.copy(), X.copy()
    dead[2], twins[2], gap[..., 20:45] = 0, X[0], 0
    return np.stack(
        [dead, twins, 0 * X, X[[0, 0, 0]], dead[::-1], gap, 1e-18 * twins, 1e15 * twins]
    )


def enhance(X, mask):
    X = dsp.spatial.wpe(X, taps=3)
    w = dsp.spatial.mvdr(dsp.spatial.covariance(X, mask), dsp.spatial.covariance(X, 1 - mask))
    return dsp.spatial.beamform(w, X)


def test_silence_and_dead_or_identical_microphones_have_finite_values_and_gradients(path):
    def loss(X, mask):
        y = enhance(X, mask)
        return (y.real + y.imag).sum(), y

    X, mask = faulty_arrays(), jax.nn.sigmoid(noise(4, 60))
    run = jax.jit(jax.grad(loss, (0, 1), has_aux=True))
    for masks in (0 * mask, 4e-21 * mask, 0 * mask + 1, mask):
        slopes, y = run(X, masks)
        assert all(np.isfinite(v).all() for v in (*slopes, y))
    assert not y[2].any()
    assert abs(slopes[0][:4]).max() < 1e3
    # A dead microphone changes nothing.
    assert_close(y[0], enhance(X[0, :2], mask), 1e-3)


def test_wpes_gradient_is_one_on_both_paths():
    def loss(X):
        return jnp.sin(
            dsp.spatial.wpe(dsp.Padded(X, np.array([250, 201])), taps=14).data.real
        ).sum()

    X = complex_noise(2, 2, 9, 250)
    first, *others = (compiled_for(route, jax.grad(loss), X)(X) for route in PATHS)
    assert not first[1, ..., 201:].any()
    assert_trees_close(others, [first] * len(others), 1e-3)


def test_gcc_phat_has_a_finite_gradient_for_a_dead_microphone(path):
    x = noise(3, 500) * np.float32([[0], [1], [1e-20]])
    assert np.isfinite(
        jax.grad(lambda x: dsp.spatial.gcc_phat(x, x[:, None], max_lag=4).sum())(x)
    ).all()


X = np.ones((2, 5, 9))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (
            lambda: dsp.spatial.wpe(X[0]),
            r"X must have shape \(..., mics, bins, frames\), got \(5, 9\)",
        ),
        (lambda: dsp.spatial.wpe(X[:0]), "the number of microphones in X must be from 1"),
        (lambda: dsp.spatial.wpe(X, taps=600), "taps, with 2 microphones, must be from 1 to 512"),
        (lambda: dsp.spatial.wpe(X, delay=0), "delay must be from 1"),
        (lambda: dsp.spatial.wpe(dsp.Padded(X, [9, 9])), "the lengths of X must match"),
        (lambda: dsp.spatial.covariance(X, X[0].T), r"mask must broadcast to shape \(5, 9\)"),
        (lambda: dsp.spatial.covariance(X, 1j * X[0]), "mask must be real"),
        (
            lambda: dsp.spatial.mvdr(X, X),
            r"target_covariance must have shape \(..., bins, mics, mics",
        ),
        (
            lambda: dsp.spatial.mvdr(np.eye(2), np.eye(3)),
            "noise_covariance must be for the target's 2",
        ),
        (
            lambda: dsp.spatial.mvdr(np.eye(2), np.eye(2), reference=2),
            "reference must be from -2 to 1",
        ),
        (lambda: dsp.spatial.beamform(X[..., 0], X), r"weights must have shape \(..., 5, 2\)"),
        (lambda: dsp.spatial.gcc_phat(X, X, max_lag=9, n_fft=32), "n_fft must be from 36"),
    ],
)
def test_bad_arguments_are_refused_by_name(call, message):
    with pytest.raises((TypeError, ValueError), match=message):
        call()
