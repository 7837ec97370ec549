import jax.numpy as jnp
import librosa
import numpy as np
import pytest
from support import assert_close, nan_padded, noise

import jaxdsp as dsp


@pytest.mark.parametrize("name", ["power_to_db", "amplitude_to_db"])
@pytest.mark.parametrize("ref", [1.0, 0.03, 0.0, np.max, np.median, np.mean])
@pytest.mark.parametrize("top_db", [80.0, 20.0, None])
def test_each_padded_example_matches_librosa(name, ref, top_db):
    clips = [noise(8, n, seed=n) ** 8 * scale for n, scale in ((30, 1), (11, 1e-4))]
    result = getattr(dsp, name)(dsp.Padded(*nan_padded(clips, 31)), ref=ref, top_db=top_db)
    for actual, clip in zip(result.unpad(), clips, strict=True):
        assert_close(actual, getattr(librosa, name)(clip.astype(float), ref=ref, top_db=top_db))


def test_the_floor_is_not_shared_by_a_batch():
    result = dsp.power_to_db(np.array([[[1, 1e-10]], [[1e-6, 1e-12]]]), amin=1e-20)
    assert_close(result, [[[0, -80]], [[-60, -120]]])


def test_curves_in_a_batch_are_separate_examples():
    curves, expected = np.array([[1, 1e-10], [1e-6, 1e-12]]), [[0, -80], [-60, -120]]
    assert_close(dsp.power_to_db(dsp.Padded(curves, [2, 2]), amin=1e-20).data, expected)
    assert_close(dsp.power_to_db(curves, amin=1e-20, axes=-1), expected)


def test_scalars_complex_values_and_other_references():
    assert_close(dsp.power_to_db(100), 20)
    assert_close(dsp.amplitude_to_db(np.array([6 + 8j])), [20])
    assert_close(dsp.power_to_db(np.array([1.0, 9.0]), ref=jnp.sum)[0], -10)
    assert_close(dsp.power_to_db(np.zeros(1), amin=1e-300), [-379.3], 1e-3)


@pytest.mark.parametrize("name", ["db_to_power", "db_to_amplitude"])
def test_inverses_match_librosa(name):
    x = 20 * noise(4, 9)
    np.testing.assert_allclose(
        getattr(dsp, name)(x, ref=3.0), getattr(librosa, name)(x, ref=3.0), 1e-5
    )


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"amin": 0}, "amin must be above 0"),
        ({"top_db": -1}, "top_db must be at least 0"),
        ({"axes": 0}, "across the clips"),
        ({"ref": jnp.sum}, "ref for a Padded"),
        ({"ref": np.ones((5, 1, 1))}, "ref must broadcast"),
    ],
)
def test_bad_arguments(options, message):
    with pytest.raises(ValueError, match=message):
        dsp.power_to_db(dsp.Padded(np.ones((2, 3)), [1, 2]), **options)
