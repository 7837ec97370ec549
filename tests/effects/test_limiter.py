import jax
import numpy as np
import pytest
from support import assert_close, error_db, noise, tone

import jaxdsp as dsp


def limited_by_a_loop(x, top, ahead, release):
    needed, held = np.log(np.maximum(abs(np.pad(x, ahead)), top) / top), [0.0] * ahead
    for n in range(len(x) + ahead):
        peak = needed[n : n + ahead + 1].max()
        held.append(max(peak, peak + (held[-1] - peak) * np.exp(-1 / release)))
    bell = np.hanning(ahead + 3)[1:-1]
    return x * np.exp(-np.convolve(held[ahead:], bell / bell.sum(), "valid"))


def test_it_is_the_loop_over_samples(path):
    x = noise(3000) * np.exp(noise(30, seed=1).repeat(100) - 1)
    y = dsp.limiter(x, 1000, ceiling=-6.0, lookahead=0.02, release=0.1)
    assert error_db(y, limited_by_a_loop(x.astype(float), 10**-0.3, 20, 100)) < -110


@pytest.mark.parametrize("lookahead", [0, 0.005, 0.3])
def test_no_sample_passes_the_ceiling(lookahead, path):
    rng = np.random.default_rng(0)
    x = np.float32(rng.standard_cauchy((200, 2000)) * 10 ** rng.uniform(-3, 25, (200, 1)))
    ceiling, release = np.float32([rng.uniform(-90, 20, 200), rng.uniform(0, 0.2, 200)])

    def limit(x, ceiling, release):
        return dsp.limiter(x, 8000, ceiling=ceiling, lookahead=lookahead, release=release)

    for fn in (limit, jax.jit(limit)):
        peaks = abs(np.asarray(fn(x, ceiling, release))).max(-1)
        shares = peaks / 10 ** (ceiling.astype(float) / 20)
        assert shares.max() <= 1
        assert np.median(shares) > 0.999


def test_a_quiet_signal_is_unchanged_and_a_loud_tone_stays_pure(path):
    x = np.float32(tone(400, 0.8, 16000))
    np.testing.assert_array_equal(dsp.limiter(x, 16000), x)
    assert error_db(dsp.limiter(5 * x, 16000, ceiling=0.0)[800:-800], x[800:-800] / 0.8) < -100


def test_what_precedes_the_look_ahead_is_unchanged(path):
    x = np.full(9000, 0.5, np.float32)
    x[8000] = 1e6
    np.testing.assert_array_equal(dsp.limiter(x, 8000, lookahead=0.1)[:7200], x[:7200])


def test_linked_channels_share_the_gain_of_the_louder(path):
    x = 3 * noise(2, 900)
    gains = np.asarray(dsp.limiter(x, 8000, channels=True)) / x
    louder = abs(x).max(0)
    assert_close(gains, [limited_by_a_loop(louder, 10**-0.05, 40, 400) / louder] * 2)


@pytest.mark.usefixtures("x64")
def test_derivatives_in_the_settings(path, check_derivatives):
    def limit(x, ceiling, release):
        return dsp.limiter(x, 1000, ceiling=ceiling, release=release)

    check_derivatives(limit, [noise(90, dtype=float), -3.0, 0.02])


@pytest.mark.parametrize(
    "option", [{"lookahead": -1}, {"lookahead": 9}, {"release": -1}, {"ceiling": -2000}]
)
def test_bad_arguments(option):
    with pytest.raises(ValueError, match=f"{next(iter(option))} must"):
        dsp.limiter(noise(900), 8000, **option)
