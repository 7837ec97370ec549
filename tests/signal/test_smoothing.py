"""The smoothers that are held against the maths, since scipy's values fall short of it."""

from fractions import Fraction

import jax
import numpy as np
import pytest
import scipy.signal
from support import assert_close, nan_padded, noise

import jaxdsp as dsp
from jaxdsp import signal

pytestmark = pytest.mark.usefixtures("x64")


@pytest.mark.parametrize("omega", [0, 0.4, np.pi / 3, np.pi / 2, np.pi])
def test_two_poles_filter_the_mirrored_signal_at_any_angle(omega):
    x, a = noise(200, dtype=float), [1, -np.cos(omega), 0.25]
    mirrored = scipy.signal.filtfilt([sum(a)], a, np.pad(x, 200, "symmetric"))[200:-200]
    assert_close(signal.symiirorder2(x, 0.5, omega), mirrored, 1e-12)
    assert_close(signal.symiirorder2(np.ones(99), 0.5, omega), np.ones(99), 1e-12)


def exact_smoothing(y, weights, lamb, order):
    """The normal equations, solved in fractions."""
    D = np.diff(np.eye(len(y), dtype=int), order, axis=0)
    w, y = (np.array([*map(Fraction, v)]) for v in (weights, y))
    system = np.c_[np.diag(w) + Fraction(lamb) * (D.T @ D).astype(object), w * y]
    for i in range(len(y)):
        row = system[i] / system[i, i]
        system -= np.outer(system[:, i], row)
        system[i] = row
    return system[:, -1].astype(float)


@pytest.mark.parametrize("order", [1, 2, 4])
def test_whittaker_keeps_its_digits_at_any_penalty(order, path):
    y, weights = noise(24, dtype=float), np.r_[0, 1:9, 0, 0, 0, 0, 1:10, 0, 0] / 4
    smooth = jax.jit(lambda v: signal.whittaker_henderson(y, lamb=v, order=order, weights=weights))
    for lamb in (2.0**-14, 3.0, 2.0**30, 2.0**70):
        assert_close(smooth(lamb).x, exact_smoothing(y, weights, lamb, order), 1e-8)


@pytest.mark.skipif(not hasattr(scipy.signal, "whittaker_henderson"), reason="needs scipy 1.18")
def test_each_clip_gets_scipys_likeliest_penalty(path):
    clips = [np.sin(np.arange(n) / 6) + n / 300 * noise(n, dtype=float) for n in (60, 33)]
    batch = dsp.Padded(*nan_padded(clips, 64))
    with jax.enable_x64(False):
        x, penalties = jax.jit(signal.whittaker_henderson)(batch)
    for clip, ours, lamb in zip(clips, x.unpad(), np.asarray(penalties), strict=True):
        theirs = scipy.signal.whittaker_henderson(clip)
        assert_close(ours, theirs.x, 1e-6)
        assert_close(lamb, theirs.lamb, 1e-5)


def test_whittakers_derivatives_in_the_signal_the_weights_and_the_penalty(check_derivatives):
    check_derivatives(
        lambda y, w, lamb: signal.whittaker_henderson(y, lamb=lamb, weights=w).x,
        [noise(15, dtype=float), 1 + abs(noise(15, seed=1, dtype=float)), 4.0],
        every_mode=True,
    )
