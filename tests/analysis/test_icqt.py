import jax
import librosa
import numpy as np
import pytest
from support import error_db, noise, tone

import jaxdsp as dsp


@pytest.mark.parametrize(
    ("bins", "options"),
    [
        (84, {}),
        (252, {"bins_per_octave": 36, "length": 60_000}),
        (41, {"hop_length": 96, "fmin": 110, "scale": False, "tuning": 0.2, "norm": 2}),
        (30, {"hop_length": 125, "fmin": 200, "window": "hamming", "sparsity": 0.0}),
    ],
)
def test_it_is_librosas(recordings, bins, options, path):
    x = recordings["hungarian-dance-5.hq.ogg"][0][100_000:230_000:2]
    C = librosa.cqt(x, sr=22050, n_bins=bins, **{k: options[k] for k in {*options} - {"length"}})
    found = jax.jit(lambda C: dsp.icqt(C, 22050, **options))(C)
    assert error_db(found, librosa.icqt(C, sr=22050, **options)) < -60


def test_a_chord_comes_back():
    x = sum(tone(hz, 0.3, 44100, 22050) for hz in (110, 277, 659, 1500))
    options = {"hop_length": 128, "bins_per_octave": 36}
    y = dsp.icqt(dsp.cqt(x, 22050, n_bins=252, **options), 22050, **options, length=len(x))
    assert error_db(y[12_000:-12_000], x[12_000:-12_000]) < -30


@pytest.mark.parametrize("option", [{"hop_length": 0}, {"length": -1}, {"window": np.ones(9)}])
def test_bad_arguments(option):
    with pytest.raises((TypeError, ValueError), match=f"{next(iter(option))} must"):
        dsp.icqt(noise(84, 9) + 0j, 22050, **option)
