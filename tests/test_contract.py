"""Puts every public array function through the rules in docs/concepts.md."""

import inspect
import re

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from contract_table import CASES, OTHER_MODULES, OTHERS
from jax.test_util import check_grads
from support import assert_close, nan_padded, run_python

import jaxdsp as dsp


@pytest.fixture(autouse=True, scope="module")
def _quick_compilation():
    # This module is nearly all compiling. The tests of values run with every optimisation.
    jax.config.update("jax_disable_most_optimizations", True)
    yield
    jax.config.update("jax_disable_most_optimizations", False)


@pytest.fixture(params=CASES)
def case(request):
    return CASES[request.param]


def values(result):
    return result.data if isinstance(result, dsp.Padded) else result


def loss_of(fn):
    def loss(x):
        y = values(fn(x))
        y = jnp.where(jnp.isinf(y), 0, y)
        return jnp.sum(jnp.sin(y.real) + jnp.cos(y.imag))

    return loss


def test_the_table_covers_every_public_name():
    public = set()
    for name in set(dsp.__all__) - OTHER_MODULES:
        member = getattr(dsp, name)
        public |= {f"{name}.{n}" for n in member.__all__} if inspect.ismodule(member) else {name}
    assert public == {name.partition("[")[0] for name in CASES} | OTHERS


def test_examples_are_independent_under_any_leading_axes(case):
    x = case.input(2, 3)
    x[0, 1] *= 1e4
    x[1, 0, ..., 5] = np.nan
    y = case.fn(x)
    assert isinstance(y, jax.Array)
    assert_close(y[1, 2], case.fn(x[1, 2]), case.tolerance)
    assert_close(y[0, 0], case.fn(x[0, 0]), case.tolerance)
    assert case.fn(x[:, :0]).shape == (2, 0, *y.shape[2:])


def test_padded_rows_equal_their_clips(case, path):
    sizes = [case.size, case.size // 2 + 1, case.shortest]
    clips = [case.input(size=size, seed=size) for size in sizes]
    data, lengths = nan_padded(clips, case.size + 7)

    @jax.jit
    def run(data, lengths):
        loss = loss_of(lambda d: case.fn(dsp.Padded(d, lengths)))
        return case.fn(dsp.Padded(data, lengths)), jax.grad(loss)(data)

    result, gradient = run(data, lengths)
    rows = result.unpad() if isinstance(result, dsp.Padded) else result
    for row, clip in zip(rows, clips, strict=True):
        assert_close(row, case.fn(clip), case.tolerance)
    if isinstance(result, dsp.Padded):
        assert not np.asarray(result.data)[~np.asarray(result.mask)].any()
    gradient = np.asarray(gradient)
    assert np.isfinite(gradient).all()
    assert not gradient[np.isnan(data)].any()
    alone = jax.jit(jax.grad(loss_of(case.fn)))(clips[1])
    assert_close(gradient[1, ..., : sizes[1]], alone, 100 * case.tolerance)

    # Traced lengths are clamped.
    data = np.nan_to_num(data)
    wild, _ = run(data, np.array([2**31 - 1, sizes[1], -5], np.int32))
    tame, _ = run(data, np.array([case.size + 7, sizes[1], 0], np.int32))
    jax.tree.map(np.testing.assert_array_equal, wild, tame)


def test_transformations_agree(case):
    x = case.input(2)
    mesh = jax.make_mesh((2,), ("rows",), axis_types=(jax.sharding.AxisType.Auto,))
    sharded = jax.shard_map(case.fn, mesh=mesh, in_specs=jax.P("rows"), out_specs=jax.P("rows"))

    @jax.jit
    def run(x):
        padded = dsp.Padded(x, jnp.full(2, case.size))
        plain = case.fn(x)
        results = [
            plain,
            jax.vmap(case.fn, in_axes=-1)(jnp.moveaxis(x, 0, -1)),
            values(jax.vmap(case.fn)(padded))[..., : plain.shape[-1]],
            jax.lax.map(case.fn, x),
            sharded(x),
        ]
        variants = (case.fn, jax.checkpoint(case.fn), sharded)
        return results, [jax.grad(loss_of(fn))(x) for fn in variants]

    results, gradients = run(x)
    for result in results[1:]:
        assert_close(result, results[0], case.tolerance)
    for gradient in gradients[1:]:
        assert_close(gradient, gradients[0], 100 * case.tolerance)


@pytest.mark.usefixtures("x64")
def test_derivatives_match_finite_differences(case):
    x = case.input(dtype=np.float64)
    assert jax.eval_shape(case.fn, x).dtype in (np.float64, np.complex128)
    if case.smooth:
        check_grads(jax.jit(case.fn), (x,), order=2, eps=1e-6, atol=1e-4, rtol=1e-4)


def test_gradients_are_finite_on_silence(case):
    assert np.isfinite(jax.jit(jax.grad(loss_of(case.fn)))(0 * case.input())).all()


@pytest.mark.parametrize("enabled", [False, True])
def test_narrow_types_become_single_precision(case, enabled):
    with jax.enable_x64(enabled):
        for dtype in (np.float32, np.int16, np.float16, jnp.bfloat16):
            x = jax.ShapeDtypeStruct(case.input().shape, dtype)
            assert jax.eval_shape(case.fn, x).dtype in (np.float32, np.complex64)


@pytest.mark.parametrize("platform", ["cuda", "tpu"])
def test_accelerators_get_no_custom_call_and_no_loop_over_samples(case, platform):
    x = jax.ShapeDtypeStruct((2, *case.core, 100_000), case.input().dtype)
    traced = jax.jit(jax.value_and_grad(loss_of(case.fn))).trace(x)
    text = traced.lower(lowering_platforms=(platform,)).as_text()
    assert "custom_call" not in text
    assert max(loop_bounds(text), default=0) <= case.loop
    assert all("HIGHEST" in line for line in re.findall(r"stablehlo\.(?:dot_g|convol).*", text))


def loop_bounds(text):
    conditions = re.findall(r"cond \{(.*?)\} do \{", text, re.DOTALL)
    assert len(conditions) == text.count("stablehlo.while")
    # A loop that runs until it converges has no constant in its condition.
    return [int(bound) for c in conditions for bound in re.findall(r"dense<(\d+)> : tensor<i", c)]


def test_the_loop_check_sees_a_loop_over_samples():
    scan = jax.jit(lambda x: jax.lax.scan(lambda s, v: (s + v, s), 0.0, x))
    assert loop_bounds(scan.lower(jnp.zeros(5000)).as_text()) == [5000]


@pytest.mark.parametrize("bad", ["clip.wav", None, 3.0j, [[1.0], [1.0, 2.0]]])
def test_bad_signals_are_refused_by_name(case, bad):
    if bad == 3.0j and case.core:
        bad = {}
    with pytest.raises((TypeError, ValueError), match=r"^\w+ must"):
        case.fn(bad)


def test_importing_changes_no_setting_and_starts_no_backend():
    run_python(
        """
import jax
before = dict(jax.config.values)
import jaxdsp
assert all(jax.config.values[name] == value for name, value in before.items())
jaxdsp.pad_to_bucket([[1.0, 2.0]])
jax.config.update("jax_num_cpu_devices", 3)  # This raises once a backend has started.
assert jax.device_count("cpu") == 3
"""
    )
