import jax
import numpy as np
import pytest
from support import assert_close, nan_padded, noise, tone

import jaxdsp as dsp


def decay(rt60, seconds, rate=8000):
    return 0.001 ** (np.arange(int(seconds * rate)) / rate / rt60)


@pytest.mark.parametrize("options", [{}, {"decay_db": 20}, {"fmin": 0}])
def test_an_exponential_gives_its_own_time_at_any_level_and_delay(options, path):
    times = [0.05, 0.3, 1.0]
    notes = (decay(t, 2 * t) * tone(1000, 1, int(16000 * t), 8000) for t in times)
    clips = [np.pad(np.float32(note), (77, 0)) for note in notes]
    data, lengths = nan_padded(
        [v * level for v, level in zip(clips, (1e-25, 1, 1e25), strict=True)], 17000
    )
    measured = dsp.room.rt60(dsp.Padded(data, lengths), 8000, **options)
    assert_close(measured / np.array(times), np.ones(3), 2e-3)
    assert_close(dsp.room.rt60(decay(0.5, 1), 8000, **options), 0.5, 1e-3)


def test_a_floor_of_noise_and_an_offset_do_not_lengthen_it(path):
    h = noise(20, 16000) * decay(0.5, 2)
    for spoiled in (h, h + noise(20, 16000, seed=1) * 10 ** (-50 / 20), h + 0.05):
        assert_close(dsp.room.rt60(spoiled, 8000), np.full(20, 0.5), 0.08)


def test_silence_and_an_impulse_have_none(path):
    assert dsp.room.rt60(np.eye(2, 1000) * [[1], [0]], 8000).tolist() == [0, 0]


def test_a_response_that_ends_too_early_is_an_error_and_nan_where_it_is_traced(path):
    h = noise(2, 2000) * np.stack([decay(0.2, 0.25), decay(0.5, 0.25)])
    with pytest.raises(ValueError, match=r"h must end 40 dB below .* -2\d\.\d+ dB at index \[1\]"):
        dsp.room.rt60(h, 8000)
    assert np.isnan(jax.jit(lambda h: dsp.room.rt60(h, 8000))(h)).tolist() == [False, True]
    assert_close(dsp.room.rt60(h, 8000, decay_db=15), [0.2, 0.5], 0.15)
    with pytest.raises(ValueError, match="h must end"):
        dsp.room.rt60(np.zeros(0), 8000)
