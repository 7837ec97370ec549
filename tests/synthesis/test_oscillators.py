import jax
import jax.numpy as jnp
import numpy as np
import pytest
from support import assert_close, error_db, nan_padded, noise

import jaxdsp as dsp
from jaxdsp.synth import harmonic, oscillators

RATE = 16000


def closed_form(hz, amplitudes, xp=np):
    phases = 2 * np.pi / RATE * (xp.cumsum(hz, -1) - hz)
    return (amplitudes * (abs(hz) < RATE / 2) * xp.sin(phases)).sum(-2)


def of_harmonics(f0, amplitudes, xp=np):
    numbers = np.arange(1, amplitudes.shape[-2] + 1.0)[:, None]
    return closed_form(numbers * f0[..., None, :], amplitudes, xp)


def controls(samples):
    """Two notes with vibrato, whose upper partials cross Nyquist."""
    f0 = np.array([[110], [233]]) * (1 + 0.05 * np.sin(np.arange(samples) / 500))
    return np.float32(f0), noise(2, 60, samples)


def test_four_seconds_of_60_harmonics_are_the_closed_form(path):
    f0, amplitudes = controls(4 * RATE)
    expected = of_harmonics(f0.astype(float), amplitudes)
    for fn in (harmonic, jax.jit(harmonic, static_argnums=2)):
        assert error_db(fn(f0, amplitudes, RATE), expected) < -95


def test_so_are_their_gradients(path):
    (f0, amplitudes), weights = controls(RATE), noise(2, RATE, seed=1)

    def gradients(fn):
        return jax.jit(jax.grad(lambda *both: (fn(*both) * weights).sum(), (0, 1)))

    found = gradients(lambda *both: harmonic(*both, RATE))(f0, amplitudes)
    with jax.enable_x64():
        expected = gradients(lambda *both: of_harmonics(*both, jnp))(f0.astype(float), amplitudes)
    for ours, theirs in zip(found, expected, strict=True):
        assert error_db(ours, np.asarray(theirs)) < -90


@pytest.mark.usefixtures("x64")
def test_higher_derivatives_in_both_controls(path, check_derivatives):
    f0, amplitudes = 9 + noise(2, 20, dtype=float), noise(3, 20, dtype=float)
    check_derivatives(lambda *both: harmonic(*both, 100), [f0, amplitudes], every_mode=True)


@pytest.mark.parametrize(
    ("hz", "amplitudes"), [((2, 5, 900), (5, 900)), ((5, 1), (2, 1, 900)), ((1, 900), (5, 1))]
)
def test_oscillators_share_what_has_one_value(hz, amplitudes, path):
    hz, amplitudes = np.broadcast_arrays(*(given := (6000 * noise(*hz), noise(*amplitudes))))
    assert error_db(oscillators(*given, RATE), closed_form(hz.astype(float), amplitudes)) < -115


def test_the_phase_after_ten_minutes_in_float32(path):
    f0 = np.float32(997.3 + 40 * np.sin(np.arange(600 * RATE) / 3000))
    turns = (np.cumsum(f0, dtype=np.longdouble) - f0)[-RATE:] / RATE % 1
    seventh = np.eye(7, dtype=np.float32)[:, 6:]
    last = jax.jit(lambda f0: harmonic(f0, seventh, RATE)[-RATE:])(f0)
    # A sine of amplitude 1 is off by as much as its phase is, in radians, where it crosses zero.
    assert abs(np.asarray(last) - np.sin(14 * np.pi * turns.astype(float))).max() < 2e-5


def test_partials_from_nyquist_up_are_silent(path):
    hz = np.float32([[8000], [8001], [-9000], [23000]])
    assert not np.any(oscillators(hz, np.ones((4, 50)), RATE))
    assert np.any(oscillators(hz - 2, np.ones((4, 50)), RATE))
    upper = np.ones((9, 50)) * (np.arange(1, 10)[:, None] >= 4)
    assert not np.any(harmonic(np.full(50, 2000), upper, RATE))


def test_the_amplitudes_may_carry_the_lengths(path):
    clips = [noise(3, 90), noise(3, 41, seed=1)]
    rows = harmonic(np.float32([[300], [500]]), dsp.Padded(*nan_padded(clips, 99)), RATE).unpad()
    for row, clip, f0 in zip(rows, clips, (300, 500), strict=True):
        assert_close(row, of_harmonics(np.full(clip.shape[-1], f0), clip))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: harmonic(np.ones(640), np.ones((5, 10)), RATE), "amplitudes must have the 640"),
        (lambda: harmonic(np.ones(9), np.ones(9), RATE), "amplitudes must .*partials, samples"),
        (lambda: harmonic(np.ones((2, 9)), np.ones((3, 4, 9)), RATE), "f0.*amplitudes"),
        (lambda: harmonic(np.ones(9), np.ones((4097, 1)), RATE), "partials must .* 4096"),
        (lambda: oscillators(np.ones((2, 9)), np.ones((3, 9)), RATE), "frequencies.*amplitudes"),
        (lambda: oscillators(np.ones((2, 9)), np.ones((2, 9)), 0), "sample_rate must"),
    ],
)
def test_bad_arguments(call, message):
    with pytest.raises(ValueError, match=message):
        call()
