import jax
import numpy as np
import pytest
from support import assert_close, nan_padded, noise

import jaxdsp as dsp

KEY, RATE = jax.random.key(0), 8000
PAIR = [[0, 0, 0], [0.2, 0, 0]]


@pytest.fixture(params=["jax", pytest.param("host", marks=pytest.mark.native)])
def room(request):
    if request.param == "host":
        return lambda x, *args, **options: dsp.host.augment.room(0, x, RATE, *args, **options)
    return lambda x, *args, **options: dsp.augment.room(KEY, x, RATE, *args, **options)


def clicks(*shape, at=100, size=3600):
    return np.broadcast_to(np.arange(size, dtype=np.float32) == at, (*shape, size)).astype("f4")


def test_the_direct_sound_stays_where_it_was_and_the_response_has_unit_energy(room):
    h = np.asarray(room(clicks(16), 0.3, distance=0.5))
    assert (h.argmax(-1) == 100).all()
    # A delay of even a fiftieth of a sample would leak this much into the sample before.
    assert (abs(h[:, :100]).max(-1) < 0.02 * h[:, 100]).all()
    assert_close((h**2).sum(-1), np.ones(16), 1e-3)
    assert (abs(h.sum(-1) - h[:, 100]) < 0.01).all()  # The echoes have no offset.


def test_the_reverberation_times_fill_their_range(room):
    measured = np.asarray(dsp.room.rt60(room(clicks(32), (0.2, 0.4)), RATE, decay_db=20))
    assert 0.14 < measured.min() < 0.24
    assert 0.33 < measured.max() < 0.48


def test_each_source_reaches_an_array_from_its_own_direction(room):
    y = np.asarray(room(clicks(16, 2), 0.2, microphones=PAIR, sources=True, distance=0.7))
    assert y.shape == (16, 2, 2, 3600)
    assert (y[..., 0, :].argmax(-1) == 100).all()
    lags = y[..., 1, :].argmax(-1) - 100
    assert (lags.min(), lags.max()) in [(-4, 4), (-5, 4), (-4, 5), (-5, 5)]  # 0.2 m is 4.7 samples.
    assert (lags[:, 0] != lags[:, 1]).sum() > 8


def test_sources_share_their_room(room):
    y = room(clicks(12, 2, size=6000), (0.2, 0.7), sources=True)
    first, second = np.asarray(dsp.room.rt60(y, RATE, decay_db=20)).T
    assert np.corrcoef(first, second)[0, 1] > 0.9


def test_an_example_that_is_left_alone_is_on_every_microphone(room):
    x = noise(32, 2, 300)
    batch = dsp.Padded(x, np.tile([300, 200], (32, 1)))
    y = room(batch, 0.2, microphones=PAIR, sources=True, p=0.5)
    np.testing.assert_array_equal(y.lengths, batch.lengths)
    same = (np.asarray(y.data)[..., :200] == x[..., None, :200]).all((-1, -2))
    assert (same[:, 0] == same[:, 1]).all()
    assert 6 < same[:, 0].sum() < 26


def test_a_program_draws_the_rooms_of_a_plain_call(path):
    def play(key, x):
        return dsp.augment.room(key, x, 2000, 0.2, microphones=PAIR)

    x = dsp.Padded(*nan_padded([noise(500), noise(300)], 500))
    assert_close(jax.jit(play)(KEY, x).data, play(KEY, x).data, 1e-3)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (
            {"rt60": (0.1, 0.5)},
            r"rt60 must be at least 0.169\d* seconds in a room of size \[10, 8, 4\]",
        ),
        ({"size": (5, 4)}, "size must be three numbers or ranges"),
        ({"size": (5, 4, (1, 3))}, "the height in size must be from 1.5 to 1000, got 1"),
        ({"microphones": [[0, 0, 0], [2, 0, 0]]}, "the length in size must be from 3.5"),
        ({"microphones": [0, 0, 0]}, r"microphones must be concrete, with shape \(mics, 3\)"),
        ({"distance": 0}, "distance must be at least 0.1"),
        ({"sources": True}, r"x must have shape \(..., sources, samples\)"),
        ({"rt60": 30}, "may take 2000000000 images"),
    ],
)
def test_bad_arguments_are_refused_by_name(options, message):
    with pytest.raises(ValueError, match=message):
        dsp.augment.room(KEY, np.zeros(100), RATE, **options)
