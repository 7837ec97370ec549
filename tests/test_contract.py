"""Puts every public array function through the rules in docs/concepts.md, in JAX's strict modes.

Every function gets the short contract. The tests marked `whole_contract` trace gradients and more,
so the quick run leaves them out for the table's `VARIANTS`.
"""

import functools
import inspect

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from contract_table import (
    CASES,
    EACH_CUDA_KERNEL,
    EACH_KERNEL,
    IS_VARIANT,
    OTHER_MODULES,
    OTHERS,
    VARIANTS,
    in_full,
    loss_of,
    marks,
    values,
)
from programs import (
    PATHS,
    WITH_CUDA,
    beyond_a_tpu,
    compiled_for,
    gathered,
    loop_bounds,
    traced_once,
)
from support import assert_close, assert_trees_close, nan_padded, on_path, run_python

import jaxdsp as dsp

pytestmark = pytest.mark.usefixtures("strict")


def pytest_generate_tests(metafunc):
    if "case" in metafunc.fixturenames:
        whole = metafunc.definition.get_closest_marker("whole_contract") is not None
        # A case's tests share their compiled programs, so they run in one process, in a row.
        names = [
            pytest.param(n, marks=[pytest.mark.xdist_group(n), *marks(n, whole)]) for n in CASES
        ]
        metafunc.parametrize("name", names, indirect=True, scope="module")


@pytest.fixture(scope="module")
def name(request):
    yield request.param
    traces.cache_clear()
    program.cache_clear()


@pytest.fixture
def case(name):
    return CASES[name]


def clips_of(case):
    """A whole clip, a part of one and the shortest, and the same as a batch padded with NaN."""
    clips = [
        case.input(size=size, seed=size) for size in (case.size, case.size // 2 + 1, case.shortest)
    ]
    return clips, *nan_padded(clips, case.size + 7)


def with_gradient(fn):
    """A function that gives the result, and the gradient of a loss of it in the first argument."""

    def loss(*args):
        return loss_of(lambda y: y)(result := fn(*args)), result

    return lambda *args: jax.grad(loss, has_aux=True)(*args)[::-1]


@functools.cache
def traces(case):
    clips, *batch = clips_of(case)
    of_batch = with_gradient(lambda data, lengths: case.fn(dsp.Padded(data, lengths)))
    return traced_once(with_gradient(case.fn), clips[1]), traced_once(of_batch, *batch)


@functools.cache
def program(case, form, route):
    """The result and the gradient, of the middle clip "alone" or of the "padded" batch."""
    clips, *batch = clips_of(case)
    if form == "alone":
        return compiled_for(route, traces(case)[0], clips[1])
    return compiled_for(route, traces(case)[1], *batch)


@pytest.fixture
def forms(name, request):
    """The programs to check. Each form and each path is among them, and in full each pair."""
    # With no kernels to hand, an accelerator is held against the CPU.
    first, second = PATHS if "native" in PATHS else ("portable on the CPU", *PATHS)
    others = [("alone", second), ("padded", first)] if in_full(name, request) else []
    if name in EACH_CUDA_KERNEL and WITH_CUDA != PATHS:
        others.append(("padded", "cuda"))
    return [("alone", first), ("padded", second), *others]


def of_middle_clip(case, form, route, clip):
    """The result and the gradient for a clip in that place."""
    if form == "alone":
        return program(case, form, route)(clip)
    _, data, lengths = clips_of(case)
    data[1, ..., : lengths[1]] = clip
    result, gradient = program(case, form, route)(data, lengths)
    return rows_of(result)[1], np.asarray(gradient)[1, ..., : lengths[1]]


def rows_of(result):
    return result.unpad() if isinstance(result, dsp.Padded) else np.asarray(result)


def test_the_table_covers_every_public_name():
    public = set()
    for name in set(dsp.__all__) - OTHER_MODULES:
        member = getattr(dsp, name)
        public |= {f"{name}.{n}" for n in member.__all__} if inspect.ismodule(member) else {name}
    assert public == {name.partition("[")[0] for name in CASES} | OTHERS
    assert not IS_VARIANT & {*VARIANTS, *EACH_KERNEL}
    assert IS_VARIANT | set(VARIANTS) <= set(CASES)


def test_examples_are_independent_under_any_leading_axes(case, name):
    x = case.input(2, 3)
    x[0, 1] *= 1e4
    x[1, 0, ..., 5] = np.nan
    y = case.fn(x)
    assert isinstance(y, np.ndarray if name.startswith("signal.") else jax.Array)
    for row in ((1, 2), (0, 0)):
        assert_close(np.asarray(y)[row], case.fn(x[row]), case.tolerance)
    assert case.fn(x[:, :0]).shape == (2, 0, *y.shape[2:])


def assert_rows_equal_plain_calls(case, result):
    for row, clip in zip(rows_of(result), clips_of(case)[0], strict=True):
        assert_close(row, case.fn(clip), case.tolerance)
    if isinstance(result, dsp.Padded):
        assert not np.asarray(result.data)[~np.asarray(result.mask)].any()


@pytest.mark.parametrize("variant", sorted(IS_VARIANT))
def test_a_variants_jitted_batch_equals_its_clips(variant):
    case = CASES[variant]
    result = jax.jit(lambda x: case.fn(x))(dsp.Padded(*clips_of(case)[1:]))
    assert_rows_equal_plain_calls(case, result)


@pytest.mark.whole_contract
def test_padded_rows_equal_their_clips(case, forms):
    _, data, lengths = clips_of(case)
    for run in (program(case, form, route) for form, route in forms if form == "padded"):
        result, gradient = run(data, lengths)
        assert_rows_equal_plain_calls(case, result)
        assert np.isfinite(gradient).all()
        assert not np.asarray(gradient)[np.isnan(data)].any()

        # Traced lengths are clamped.
        wild, _ = run(np.nan_to_num(data), np.array([2**31 - 1, lengths[1], -5], np.int32))
        tame, _ = run(np.nan_to_num(data), np.array([case.size + 7, lengths[1], 0], np.int32))
        if case.needs_samples:
            assert np.isnan([wild[2], tame[2]]).all()
            wild, tame = wild[:2], tame[:2]
        assert_trees_close(wild, tame, 1e-06)


@pytest.mark.whole_contract
def test_each_form_and_each_path_gives_one_answer(case, forms):
    clip = clips_of(case)[0][1]
    answers = [of_middle_clip(case, *form, clip) for form in forms]
    for result, gradient in answers:
        assert_close(result, case.fn(clip), case.tolerance)
        assert_close(gradient, answers[0][1], 100 * case.tolerance)


@pytest.mark.native
@pytest.mark.usefixtures("on_cpu")
def test_a_plain_call_compiles_nothing_whatever_it_is_given(case, name):
    if name == "lfilter[traced]":
        pytest.skip("the case itself calls jit")
    clip = clips_of(case)[0][1]
    with_padding = dsp.Padded(nan_padded([clip], case.size + 3)[0][0], clip.shape[-1])
    given = [clip, clip.astype(np.result_type(clip, np.float64)), with_padding]
    # With no array of JAX's, `signal` gives NumPy's; tests/signal checks that.
    arguments = [*map(jax.device_put, given)] if name.startswith("signal.") else given
    arguments = [*arguments, jax.device_put(clip)]
    expected, default = jax.eval_shape(case.fn, clip), jax.device_put(0.0).sharding
    case.fn(case.input())  # A key's draws may compile, once for all of these lengths.
    with dsp.count_compilations() as compilations:
        results = [case.fn(x) for x in arguments]
    assert compilations.count == 0
    for result in results:
        y = values(result)
        assert jax.typeof(y).dtype == expected.dtype
        assert (y.sharding, y.committed, y.weak_type) == (default, False, False)
        assert not any(np.shares_memory(np.asarray(y), values(x)) for x in given)
        assert_close(result.unpad()[0] if y is not result else y, results[0], case.tolerance)


@pytest.mark.native
@pytest.mark.usefixtures("on_cpu")
@pytest.mark.filterwarnings("error")
def test_no_warning_of_numpy_gets_out(case):
    for value in (0, 1e-42, 1e38, 1e300, np.inf, np.nan):
        x = case.input(dtype=np.float64)
        x[..., ::2] = value
        with np.errstate(all="raise"):
            assert values(case.fn(x if value else np.zeros_like(x))).size


def test_a_nan_shows_in_every_result_of_a_plain_call_that_depends_on_it(case):
    check_that_a_nan_shows(case, case.fn)


@pytest.mark.whole_contract
def test_a_nan_shows_in_every_result_of_a_program_that_depends_on_it(case, forms):
    for form in forms:
        check_that_a_nan_shows(case, lambda x, form=form: of_middle_clip(case, *form, x)[0])


def check_that_a_nan_shows(case, fn):
    if case.hides_nan:
        pytest.skip("its result rests on positions, which cannot be NaN")
    clip = clips_of(case)[0][1]

    def result(place, value):
        x = clip.copy()
        x.flat[place] = value
        return np.asarray(fn(x))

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


@pytest.mark.whole_contract
def test_gradients_are_finite_on_silence(case, forms):
    for form in forms:
        assert np.isfinite(of_middle_clip(case, *form, 0 * clips_of(case)[0][1])[1]).all()


def over_devices(fn):
    mesh = jax.sharding.Mesh(jax.devices()[:2], ("rows",), axis_types=(jax.sharding.AxisType.Auto,))
    return jax.shard_map(fn, mesh=mesh, in_specs=jax.P("rows"), out_specs=jax.P("rows"))


def transformed(case, x):
    """The function under each transformation, and three ways to its gradient."""
    sharded = over_devices(case.fn)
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


@pytest.mark.whole_contract
def test_transformations_agree(case, name, request):
    # JAX itself applies them to what is not a kernel. So the quick run tries them all only for the
    # cases that stand for the kernels, and otherwise `vmap`, and `shard_map` with its gradient.
    x = case.input(2)
    if in_full(name, request):
        results, gradients = jax.jit(functools.partial(transformed, case))(x)
    else:
        assert jax.eval_shape(jax.grad(loss_of(over_devices(case.fn))), x).shape == x.shape
        results, gradients = [jax.jit(jax.vmap(case.fn, -1))(np.moveaxis(x, 0, -1))], []
    for result in results:
        assert_close(result, [case.fn(row) for row in x], case.tolerance)
    for gradient in gradients[1:]:
        assert_close(gradient, gradients[0], 100 * case.tolerance)


# These have rules that only the other modes of a second derivative reach.
EVERY_MODE = {"svf", "losses.multi_resolution_stft[fixed target]"}


@pytest.mark.usefixtures("x64")
@pytest.mark.whole_contract
def test_derivatives_match_finite_differences(case, name, check_derivatives):
    if not case.smooth:
        pytest.skip("it has kinks, which finite differences would straddle")
    check_derivatives(case.fn, [case.input(dtype=np.float64)], every_mode=name in EVERY_MODE)


@pytest.mark.usefixtures("x64")
def test_double_precision_stays_double(case):
    assert case.fn(case.input(dtype=np.float64)).dtype in (np.float64, np.complex128)


@pytest.mark.parametrize("enabled", [False, True])
def test_narrow_types_become_single_precision(case, name, enabled):
    if enabled and name.startswith("signal."):
        pytest.skip("it has scipy's types then, which tests/signal checks")

    def result(dtype):
        return jax.eval_shape(case.fn, jax.ShapeDtypeStruct(case.input().shape, dtype))

    with jax.enable_x64(enabled):
        for dtype in (np.float32, np.float16, jnp.bfloat16, *[np.int16] * (not case.full_scale)):
            assert result(dtype).dtype in (np.float32, np.complex64)
        if case.full_scale:
            with pytest.raises(TypeError, match=r"got dtype int16; .* x / 32768"):
                result(np.int16)


@pytest.mark.parametrize(
    ("platform", "lengths"),
    [
        ("cuda", None),
        ("tpu", jax.ShapeDtypeStruct((2,), np.int32)),
        pytest.param("tpu", None, marks=pytest.mark.slow),
        pytest.param("cuda", jax.ShapeDtypeStruct((2,), np.int32), marks=pytest.mark.slow),
    ],
)
@pytest.mark.whole_contract
def test_accelerators_get_no_custom_call_and_no_work_by_the_sample(case, platform, lengths):
    def loss(x, lengths):
        return loss_of(case.of_samples or case.fn)(x if lengths is None else dsp.Padded(x, lengths))

    x = jax.ShapeDtypeStruct((2, *case.core, 100_000), case.input().dtype)
    traced = jax.jit(jax.value_and_grad(loss)).trace(x, lengths)
    with on_path("portable"):
        text = (lowered := traced.lower(lowering_platforms=(platform,))).as_text()
    assert platform != "tpu" or not beyond_a_tpu(lowered)
    assert "custom_call" not in text
    bounds = loop_bounds(text)
    assert bounds.count(None) == case.open_loops
    most = case.tpu_loop if platform == "tpu" and case.tpu_loop else case.loop
    assert max(filter(None, bounds), default=0) <= most
    assert case.gathers or gathered(text) < 50_000
    products = [line for line in text.splitlines() if "hlo.dot_g" in line or "hlo.convol" in line]
    assert all("HIGHEST" in line for line in products)


@pytest.mark.parametrize("variant", sorted(IS_VARIANT))
def test_a_variant_keeps_to_a_tpus_numbers(variant):
    x = (case := CASES[variant]).input()
    with on_path("portable"):
        lowered = jax.jit(lambda x: case.fn(x)).trace(x).lower(lowering_platforms=("tpu",))
    assert not beyond_a_tpu(lowered)


@pytest.mark.usefixtures("x64")
def test_the_check_sees_what_is_beyond_a_tpu():
    def beyond(value):
        return beyond_a_tpu(jax.jit(lambda x: x.astype(np.result_type(value)) * value).lower(1.0))

    assert not beyond(1e-30)
    assert beyond(1e300) == {1e300}
    assert beyond(np.array([1, 1e-154])) == {1e-154}
    assert beyond(1j) == {"complex128"}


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
    with pytest.raises((TypeError, ValueError), match=r"^\w+(\[0\])? must"):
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
