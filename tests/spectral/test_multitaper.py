import jax
import numpy as np
import pytest
import scipy.signal
from support import assert_close, noise

import jaxdsp as dsp


@pytest.mark.parametrize(
    ("imaginary", "options"),
    [
        (0, {}),
        (0, {"NW": 2.5, "n_tapers": 3, "nperseg": 301, "nfft": 512, "detrend": "linear"}),
        (1j, {"NW": 1.0, "nperseg": 500, "detrend": None}),
    ],
)
def test_it_is_the_mean_of_scipys_estimates_under_each_taper(imaginary, options, path):
    x = 3 + noise(2, 1001) + imaginary * noise(2, 1001, seed=1)
    size, NW = options.get("nperseg", 1001), options.get("NW", 4)
    tapers = scipy.signal.windows.dpss(size, NW, options.get("n_tapers", int(2 * NW) - 1))
    rest = size, 0, options.get("nfft"), options.get("detrend", "constant") or False, not imaginary
    hz, densities = zip(*(scipy.signal.welch(x, 250, w, *rest) for w in tapers), strict=True)
    found = jax.jit(lambda x: dsp.multitaper(x, 250, **options))(x)
    assert_close(found[0], hz[0])
    assert_close(found[1], np.mean(densities, 0))


def test_white_noise_has_its_density_and_a_seventh_of_a_periodograms_variance():
    density = np.asarray(dsp.multitaper(noise(50, 2000), 2)[1])[:, 9:-9]
    assert_close([density.mean(), 7 * density.var()], [1, 1], 0.05)


@pytest.mark.parametrize(
    "option", [{"NW": 0}, {"NW": 50}, {"n_tapers": 101}, {"nperseg": 101}, {"nfft": 99}]
)
def test_bad_arguments(option):
    with pytest.raises(ValueError, match=f"{next(iter(option))} must"):
        dsp.multitaper(noise(100), 1, **option)
