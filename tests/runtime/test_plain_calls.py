"""Calls outside any transformation. test_contract.py compares each function's with its program."""

import chex
import jax
import jax.numpy as jnp
import numpy as np
import pytest
import scipy.signal
from contract_table import SOS
from support import assert_close, nan_padded, noise, run_python

import jaxdsp as dsp

pytestmark = [pytest.mark.native, pytest.mark.each_jax, pytest.mark.usefixtures("on_cpu")]


def filtered(x):
    return dsp.sosfilt(SOS, x)


@pytest.mark.parametrize("wide", [False, True])
@pytest.mark.parametrize("place", [np.asarray, jax.device_put])
@pytest.mark.parametrize("dtype", [np.int16, np.int64, jnp.bfloat16, np.float32, np.float64, bool])
def test_types_are_those_of_jit(dtype, place, wide):
    with jax.enable_x64(wide):
        x = place((9 * noise(101)).astype(dtype))
        with dsp.count_compilations() as compilations:
            y = filtered(x)
        assert compilations.count == 0
        assert y.dtype == jax.eval_shape(filtered, x).dtype
    assert_close(y, scipy.signal.sosfilt(SOS, np.asarray(x).astype(float)))


def test_the_result_lies_where_a_program_would_leave_it():
    first, second = jax.devices("cpu")[:2]
    x, lengths = noise(2, 50), np.array([50, 9])
    for default, given in (
        (first, jax.device_put(x, second)),
        (first, dsp.Padded(x, jax.device_put(lengths, second))),
        (second, x),
        (second, jax.device_put(x)),
        (second, jax.device_put(x, first)),
    ):
        with jax.default_device(default):
            with dsp.count_compilations() as compilations:
                y = filtered(given)
            assert compilations.count == 0
            for a, b in zip(*map(jax.tree.leaves, (y, jax.jit(filtered)(given))), strict=True):
                assert (a.devices(), a.committed) == (b.devices(), b.committed)
    with pytest.raises(ValueError, match="incompatible devices"):
        dsp.convolve(jax.device_put(x, first), jax.device_put(x, second))


def test_an_array_over_several_devices_stays_there():
    mesh = jax.sharding.Mesh(jax.devices("cpu")[:2], ("rows",))
    x = jax.device_put(noise(2, 77), jax.NamedSharding(mesh, jax.P("rows")))
    assert filtered(x).sharding.is_equivalent_to(x.sharding, 2)


@pytest.mark.parametrize("size", [64, 100_000])
@pytest.mark.parametrize(
    "same",
    [
        lambda x: dsp.resample(x, 8000, 8000),
        lambda x: dsp.frame(x, len(x), 1)[:, 0],
        lambda x: dsp.Padded(x, len(x)).map(lambda v: v).data,
    ],
)
def test_a_result_outlives_changes_to_its_argument(same, size):
    x = dsp.pad_to_bucket([noise(size)], [size]).data[0]  # JAX would not copy an aligned array.
    y = same(x)
    x[:] = 0
    np.testing.assert_array_equal(y, noise(size))


def test_a_result_and_its_argument_may_each_be_donated():
    x, negated = jnp.asarray(noise(100_000)), jax.jit(jnp.negative, donate_argnums=0)
    first, second = (dsp.resample(x, 8000, 8000) for _ in range(2))
    np.testing.assert_array_equal(negated(first), -noise(100_000))
    np.testing.assert_array_equal(negated(x), -noise(100_000))
    np.testing.assert_array_equal(second, noise(100_000))


def test_jaxs_checks_see_what_they_see_of_a_program():
    x = jax.device_put(noise(100))
    with jax.transfer_guard("disallow"):
        y = dsp.stft(x, 16)
    assert y.shape == (9, 26)
    with jax.debug_nans(), pytest.raises(FloatingPointError, match=r"nan.* in jaxdsp_cascade"):
        filtered(np.float32([0, np.inf, -np.inf]))


def test_a_constant_inside_jit_is_computed_by_the_program():
    assert "jaxdsp" in jax.jit(lambda: filtered(noise(9))).lower().as_text()


@pytest.mark.parametrize("place", [np.asarray, jax.device_put])
@pytest.mark.parametrize("size", [37, 5003])
def test_the_methods_of_padded_compile_nothing(place, size):
    clips = [noise(2, size), noise(2, 5)]
    x = dsp.Padded(*map(place, nan_padded(clips, size + 1)))
    with dsp.count_compilations() as compilations:
        mask, mapped, rows = x.mask, x.map(lambda v: v), x.unpad()
    assert compilations.count == 0
    assert all(isinstance(y, jax.Array) for y in (mask, mapped.data))
    np.testing.assert_array_equal(mask, ~np.isnan(np.asarray(x.data)))
    np.testing.assert_array_equal(mapped.data, np.nan_to_num(np.asarray(x.data)))
    chex.assert_trees_all_equal(rows, clips)


@pytest.mark.parametrize("env", [{}, {"NPROC": "1"}, {"NPROC": "5"}])
def test_it_takes_as_many_threads_as_jax(env):
    code = """
import jaxdsp as dsp
from jaxdsp._runtime import plain
print(plain.runtime_like_xla().threads, dsp.build_info()["threads"])
"""
    ours, theirs = run_python(code, **env).split()
    assert ours == theirs
