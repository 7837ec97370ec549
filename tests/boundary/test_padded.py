import pickle

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from support import assert_close, noise

import jaxdsp as dsp


@pytest.mark.parametrize(
    ("lengths", "error", "message"),
    [
        ([1, 2, 3], ValueError, r"lengths \(3,\) for data \(2, 5\)"),
        (np.ones((2, 5), int), ValueError, "before its time axis"),
        ([1, 6], ValueError, "from 0 to 5, got 6"),
        (jnp.array([-1, 2]), ValueError, "from 0 to 5, got -1"),
        ([1, 2**32 + 1], ValueError, "got 4294967297"),
        ([1.0, 2.0], TypeError, "integers, got dtype float64"),
    ],
)
def test_bad_lengths_are_refused(lengths, error, message):
    with pytest.raises(error, match=message):
        dsp.Padded(np.zeros((2, 5)), lengths)


@pytest.mark.parametrize(
    "use", [dsp.Padded.unpad, dsp.preemphasis, lambda x: x.mask, lambda x: x.map(jnp.exp)]
)
def test_lengths_that_left_a_program_too_long_are_refused(use, path):
    logits = jax.jit(lambda x: dsp.Padded(x.data.mT, x.lengths))(dsp.Padded(noise(1, 3, 9), [8]))
    with pytest.raises(ValueError, match=r"from 0 to 3, got 8 .* Time must be the last axis"):
        use(logits)


def test_mask_and_unpad_follow_the_leading_axes():
    data = np.arange(24.0).reshape(2, 3, 4)
    x = dsp.Padded(data, [1, 3])
    assert x.mask.shape == data.shape
    assert x.mask.sum((1, 2)).tolist() == [3, 9]
    np.testing.assert_array_equal(x.unpad()[1], data[1, :, :3])
    assert [clip.shape for clip in dsp.Padded(data, 2).unpad()] == [(2, 3, 2)]
    assert [len(c) for c in dsp.Padded(data, [[0, 1, 2], [3, 4, 0]]).unpad()] == [0, 1, 2, 3, 4, 0]


def test_map_keeps_padding_out_of_values_and_gradients():
    def total(data, scale):
        return dsp.Padded(data, 2).map(lambda v: scale * jnp.log(v)).data.sum()

    value, (by_data, by_scale) = jax.value_and_grad(total, (0, 1))(
        np.array([1, np.e, 0, np.nan]), 2.0
    )
    assert_close([value, by_scale], [2, 1])
    assert_close(by_data, [2, 2 / np.e, 0, 0])
    with pytest.raises(ValueError, match="must keep the shape"):
        dsp.Padded(np.ones(3), 2).map(jnp.sum)


@pytest.mark.parametrize("dtype", [np.uint8, np.int16, np.uint32])
def test_lengths_may_have_any_integer_type(dtype):
    y = dsp.resample(dsp.Padded(noise(2, 300), jnp.array([200, 7], dtype)), 1, 2)
    assert y.lengths.tolist() == [400, 14]


def test_channels_may_have_lengths_of_their_own(path):
    x, lengths = noise(2, 2, 500), np.array([[500, 300], [0, 41]])
    for row, y in zip(np.ndindex(2, 2), dsp.stft(dsp.Padded(x, lengths), 64).unpad(), strict=True):
        assert_close(y, dsp.stft(x[row][: lengths[row]], 64))


def test_it_pickles_and_is_not_mistaken_for_an_array():
    x = pickle.loads(pickle.dumps(dsp.Padded(np.ones((1, 3)), [2])))
    assert x.unpad()[0].tolist() == [1, 1]
    with pytest.raises(TypeError, match=r"use its \.data"):
        np.asarray(x)


def test_integers_are_not_scaled_or_wrapped():
    assert dsp.lfilter([1], [1], np.array([2**40, -3])).tolist() == [2.0**40, -3]
