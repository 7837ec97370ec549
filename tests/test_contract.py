"""Puts every public array function through the rules in docs/concepts.md, in JAX's strict modes."""

import functools
import inspect

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from contract_table import CASES, OTHER_MODULES, OTHERS, loss_of, marks, values
from jax.test_util import check_grads
from programs import PATHS, compiled_for, gathered, loop_bounds
from support import assert_close, nan_padded, run_python

import jaxdsp as dsp

pytestmark = pytest.mark.usefixtures("strict")


# A case's tests share their compiled programs, so they run in one process, one after another.
@pytest.fixture(
    scope="module",
    params=[
        pytest.param(name, marks=[pytest.mark.xdist_group(name), *marks(name)]) for name in CASES
    ],
)
def case(request):
    yield CASES[request.param]
    alone.cache_clear()
    padded.cache_clear()


def clips_of(case):
    """A whole clip, a part of one and the shortest, and the same as a batch padded with NaN."""
    clips = [
        case.input(size=size, seed=size) for size in (case.size, case.size // 2 + 1, case.shortest)
    ]
    return clips, *nan_padded(clips, case.size + 7)


@functools.cache
def alone(case, path):
    """The program for the result and the gradient of the middle clip."""
    return compiled_for(
        path, lambda x: (case.fn(x), jax.grad(loss_of(case.fn))(x)), clips_of(case)[0][1]
    )


@functools.cache
def padded(case, path):
    """The same for the padded batch."""

    def run(data, lengths):
        loss = loss_of(lambda d: case.fn(dsp.Padded(d, lengths)))
        return case.fn(dsp.Padded(data, lengths)), jax.grad(loss)(data)

    return compiled_for(path, run, *clips_of(case)[1:])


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


@pytest.mark.parametrize("route", PATHS)
def test_padded_rows_equal_their_clips(case, route):
    (clips, data, lengths), run = clips_of(case), padded(case, route)
    result, gradient = run(data, lengths)
    middle, slopes = alone(case, route)(clips[1])
    rows = result.unpad() if isinstance(result, dsp.Padded) else np.asarray(result)
    for row, expected in zip(rows, (case.fn(clips[0]), middle, case.fn(clips[2])), strict=True):
        assert_close(row, expected, case.tolerance)
    if isinstance(result, dsp.Padded):
        assert not np.asarray(result.data)[~np.asarray(result.mask)].any()
    gradient = np.asarray(gradient)
    assert np.isfinite(gradient).all()
    assert not gradient[np.isnan(data)].any()
    assert_close(gradient[1, ..., : lengths[1]], slopes, 100 * case.tolerance)

    # Traced lengths are clamped.
    data = np.nan_to_num(data)
    wild, _ = run(data, np.array([2**31 - 1, lengths[1], -5], np.int32))
    tame, _ = run(data, np.array([case.size + 7, lengths[1], 0], np.int32))
    jax.tree.map(functools.partial(assert_close, tolerance=1e-6), wild, tame)


def test_the_two_paths_give_one_answer(case):
    # With no kernels to hand, an accelerator is held against the CPU.
    routes = PATHS if "native" in PATHS else ("portable on the CPU", "portable")
    clips, *batch = clips_of(case)
    for program, arguments in ((alone, clips[1:2]), (padded, batch)):
        native, portable = (program(case, route)(*arguments) for route in routes)
        jax.tree.map(lambda a, b: assert_close(a, b, case.tolerance), portable[0], native[0])
        assert_close(portable[1], native[1], 100 * case.tolerance)


@pytest.mark.native
@pytest.mark.usefixtures("on_cpu")
def test_a_plain_call_compiles_nothing_and_gives_what_jit_does(case):
    if case is CASES["lfilter[traced]"]:
        return
    clip = clips_of(case)[0][1]
    expected, _ = alone(case, "native")(clip)
    with_padding = dsp.Padded(nan_padded([clip], case.size + 3)[0][0], clip.shape[-1])
    given = clip, clip.astype(np.result_type(clip, np.float64)), jax.device_put(clip), with_padding
    case.fn(case.input())  # A key's draws may compile, once for all of these lengths.
    with dsp.count_compilations() as compilations:
        results = [case.fn(x) for x in given]
    assert compilations.count == 0
    for result in results:
        y = values(result)
        assert jax.typeof(y).dtype == expected.dtype
        assert (y.sharding, y.committed, y.weak_type) == (expected.sharding, False, False)
        assert not any(np.shares_memory(np.asarray(y), values(x)) for x in (*given[:2], given[3]))
        assert_close(result.unpad()[0] if y is not result else y, expected, case.tolerance)


@pytest.mark.native
@pytest.mark.usefixtures("on_cpu")
@pytest.mark.filterwarnings("error")
def test_no_warning_of_numpy_gets_out(case):
    for value in (0, 1e-42, 1e38, 1e300, np.inf, np.nan):
        x = case.input(dtype=np.float64)
        x[..., ::2] = value
        with np.errstate(all="raise"):
            assert values(case.fn(x if value else np.zeros_like(x))).size


@pytest.mark.parametrize("route", ["plain", *PATHS])
def test_a_nan_shows_in_every_result_that_depends_on_its_sample(case, route):
    if case.hides_nan:
        return
    clip = clips_of(case)[0][1]

    def result(place, value):
        x = clip.copy()
        x.flat[place] = value
        return np.asarray(case.fn(x) if route == "plain" else alone(case, route)(x)[0])

    for place in np.linspace(0, clip.size - 1, 8).astype(int):
        usual, spoiled = result(place, clip.flat[place]), result(place, np.nan * clip.flat[place])
        noticeable = 100 * case.tolerance * abs(usual[np.isfinite(usual)]).max(initial=0)
        for value in (-30, 30) if case.values != "positive" else (1e-3, 30):
            with np.errstate(invalid="ignore"):
                moved = abs(result(place, value) - usual) > noticeable
            assert np.isnan(spoiled[moved]).all()


# These raise values to a floor. XLA fuses that into a later sum only where the arrays are large.
FLOORED = ["power_to_db", "onset_strength", "spectral_flatness", "chroma_stft", "presets.whisper"]
FLOORED += ["presets.kaldi_fbank", "losses.multi_resolution_stft", "losses.multi_scale_mel"]


@pytest.mark.each_jax
@pytest.mark.parametrize("name", FLOORED)
def test_a_nan_outlasts_the_callers_sum_of_a_large_batch(name):
    x = (case := CASES[name]).input(200)
    x[1].flat[x[1].size // 2] = np.nan
    for route in PATHS:
        assert np.isnan(compiled_for(route, lambda x: values(case.fn(x)).sum(), x)(x))


@pytest.mark.parametrize("route", PATHS)
def test_gradients_are_finite_on_silence(case, route):
    assert np.isfinite(alone(case, route)(0 * clips_of(case)[0][1])[1]).all()


def transformed(case, x):
    """The function under each transformation, and three ways to its gradient."""
    devices = jax.devices()[:2]
    mesh = jax.sharding.Mesh(devices, ("rows",), axis_types=(jax.sharding.AxisType.Auto,))
    sharded = jax.shard_map(case.fn, mesh=mesh, in_specs=jax.P("rows"), out_specs=jax.P("rows"))
    plain, whole = case.fn(x), dsp.Padded(x, jnp.full(2, case.size))
    results = [
        plain,
        jax.vmap(case.fn, in_axes=-1)(jnp.moveaxis(x, 0, -1)),
        values(jax.vmap(case.fn)(whole))[..., : plain.shape[-1]],
        jax.lax.map(case.fn, x),
        sharded(x),
    ]
    variants = (case.fn, jax.checkpoint(case.fn), sharded)
    return results, [jax.grad(loss_of(fn))(x) for fn in variants]


def test_transformations_agree(case, request):
    # All are traced. JAX itself applies them to what is not a kernel, so the quick run compiles
    # them all only for the cases that stand for the kernels, and otherwise just `vmap`.
    everything = request.config.getoption("thorough") or request.node.get_closest_marker("each_jax")

    @jax.jit
    def run(x):
        results, gradients = transformed(case, x)
        assert len({v.shape for v in results}) == len({v.shape for v in gradients}) == 1
        return (results, gradients) if everything else (results[1:2], [])

    x = case.input(2)
    results, gradients = run(x)
    for result in results:
        assert_close(result, [case.fn(row) for row in x], case.tolerance)
    for gradient in gradients[1:]:
        assert_close(gradient, gradients[0], 100 * case.tolerance)


@pytest.mark.usefixtures("x64")
def test_derivatives_match_finite_differences(case, request):
    x, direction = (case.input(dtype=np.float64, seed=seed) for seed in (0, 5))
    assert jax.eval_shape(case.fn, x).dtype in (np.float64, np.complex128)
    if not case.smooth:
        return
    if request.config.getoption("thorough"):
        check_grads(jax.jit(case.fn), (x,), order=2, eps=1e-6, atol=1e-4, rtol=1e-4)
    # One program gives the forward, the reverse and the second derivative.
    run = jax.jit(lambda x: jax.jvp(jax.value_and_grad(loss_of(case.fn)), (x,), (direction,)))
    (_, gradient), (slope, curvature) = jax.device_get(run(x))
    after, before = (jax.device_get(run(x + step * direction)[0]) for step in (1e-7, -1e-7))
    rise, bend = ((a - b) / 2e-7 for a, b in zip(after, before, strict=True))
    np.testing.assert_allclose([slope, (gradient * direction).sum().real], rise, 1e-4, 1e-4)
    np.testing.assert_allclose(curvature, bend, atol=1e-4 * max(abs(bend).max(), 1))


@pytest.mark.parametrize("enabled", [False, True])
def test_narrow_types_become_single_precision(case, enabled):
    if enabled and any(case is CASES[name] for name in CASES if name.startswith("signal.")):
        return  # They have scipy's types then, which tests/signal checks.
    with jax.enable_x64(enabled):
        for dtype in (np.float32, np.int16, np.float16, jnp.bfloat16):
            x = jax.ShapeDtypeStruct(case.input().shape, dtype)
            assert jax.eval_shape(case.fn, x).dtype in (np.float32, np.complex64)


@pytest.mark.parametrize(
    ("platform", "lengths"),
    [
        ("cuda", None),
        ("tpu", jax.ShapeDtypeStruct((2,), np.int32)),
        pytest.param("tpu", None, marks=pytest.mark.slow),
        pytest.param("cuda", jax.ShapeDtypeStruct((2,), np.int32), marks=pytest.mark.slow),
    ],
)
def test_accelerators_get_no_custom_call_and_no_work_by_the_sample(case, platform, lengths):
    def loss(x, lengths):
        return loss_of(case.fn)(x if lengths is None else dsp.Padded(x, lengths))

    x = jax.ShapeDtypeStruct((2, *case.core, 100_000), case.input().dtype)
    traced = jax.jit(jax.value_and_grad(loss)).trace(x, lengths)
    text = traced.lower(lowering_platforms=(platform,)).as_text()
    assert "custom_call" not in text
    bounds = loop_bounds(text)
    assert bounds.count(None) == case.open_loops
    assert max(filter(None, bounds), default=0) <= case.loop
    assert case.gathers or gathered(text) < 50_000
    products = [line for line in text.splitlines() if "hlo.dot_g" in line or "hlo.convol" in line]
    assert all("HIGHEST" in line for line in products)


def test_the_checks_see_work_by_the_sample():
    def text(fn):
        return jax.jit(fn).lower(jnp.zeros(5000), 5000).as_text()

    def until(x, n):
        return jax.lax.while_loop(lambda i: (i < n) & (x[i] < 3), lambda i: i + 1, 0)

    assert loop_bounds(text(lambda x, _: jax.lax.scan(lambda s, v: (s + v, s), 0.0, x))) == [5000]
    assert loop_bounds(text(lambda x, n: jax.lax.fori_loop(0, n, lambda i, s: s + x[i], 0.0))) == [
        None
    ]
    assert loop_bounds(text(until)) == [None]
    assert gathered(text(lambda x, n: x[n - jnp.arange(4000)])) == 4000
    assert gathered(text(lambda x, n: x.at[n - jnp.arange(3000)].add(1))) == 3000


@pytest.mark.parametrize("bad", ["clip.wav", None, 3.0j, [[1.0], [1.0, 2.0]]])
def test_bad_signals_are_refused_by_name(case, bad):
    if bad == 3.0j and case.core:
        bad = {}
    with pytest.raises((TypeError, ValueError), match=r"^\w+ must"):
        case.fn(bad)


@pytest.mark.each_jax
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
