import jax
import jax.numpy as jnp
import numpy as np
import pytest
import scipy.signal as ss
from support import assert_close, error_db, nan_padded, noise

import jaxdsp as dsp

pytestmark = pytest.mark.cuda

SOS = ss.butter(4, 0.2, output="sos")


@pytest.mark.parametrize("btype", ["low", "high"])
def test_float32_accuracy_across_the_audio_band(btype, path):
    x = noise(96000)
    for cutoff in [*np.geomspace(20, 23000, 25), 11999, 12001, 20000]:
        sos = ss.butter(2, cutoff, btype, fs=48000, output="sos")
        assert error_db(dsp.sosfilt(sos, x), ss.sosfilt(sos, x)) < -120, cutoff


def test_sections_keep_their_accuracy_as_a_jit_argument(path):
    x, sos = noise(96000), ss.butter(3, 20, fs=48000, output="sos")
    assert error_db(jax.jit(dsp.sosfilt)(dsp.Sections.from_sos(sos), x), ss.sosfilt(sos, x)) < -115


def test_a_gain_too_small_for_float32_is_spread_over_the_sections(path):
    x, sos = noise(48000), ss.butter(20, 50, fs=48000, output="sos")
    assert sos[0, 0] < 1e-45
    assert error_db(dsp.sosfilt(sos, x), ss.sosfilt(sos, x)) < -100


def test_a_narrow_band_pass(path):
    sos = ss.butter(5, [49, 51], "band", fs=44000, output="sos")
    assert np.abs(dsp.sosfilt(sos, np.full(132000, 0.5))).max() == pytest.approx(
        0.0073312, rel=1e-4
    )


@pytest.mark.parametrize("order", [3, 12])
@pytest.mark.usefixtures("x64")
def test_states_are_scipys_at_each_true_end(order, path):
    sos = ss.cheby1(order, 1, 0.02, output="sos")
    sizes = [1, 2, 63, 64, 65, 191, 192, 1023, 1024, 1025, 2500, 20000]
    clips = [noise(n, seed=n, dtype=float) for n in sizes]
    zi = ss.sosfilt(
        sos, noise(len(clips), 300, dtype=float), zi=np.zeros((len(sos), len(clips), 2))
    )[1]
    y, zf = dsp.sosfilt(sos, dsp.Padded(*nan_padded(clips, 20000)), zi=zi)
    for i, (actual, clip) in enumerate(zip(y.unpad(), clips, strict=True)):
        expected, state = ss.sosfilt(sos, clip, zi=zi[:, i])
        assert_close(actual, expected, 1e-9)
        np.testing.assert_allclose(zf[:, i], state, rtol=1e-7)


def test_steady_state_layout(path):
    x = np.array([[1.0] * 8, [-2.0] * 8])
    zi = ss.sosfilt_zi(SOS)[:, None, :] * x[:, :1]
    y, zf = dsp.sosfilt(SOS, x, zi=zi)
    assert_close(y, x)
    assert_close(zf, zi)
    with pytest.raises(ValueError, match=r"zi must have shape \(2, 2, 2\), got \(2, 2\)"):
        dsp.sosfilt(SOS, x, zi=ss.sosfilt_zi(SOS))


def test_an_empty_chunk_returns_its_state_unchanged(path):
    zi = noise(2, 3, 2)
    for x in (np.zeros((3, 0)), dsp.Padded(noise(3, 9), 0)):
        np.testing.assert_array_equal(dsp.sosfilt(SOS, x, zi=zi)[1], zi)


def test_banks_and_per_example_filters(path):
    bank = np.stack([ss.butter(4, w, output="sos") for w in (0.1, 0.5, 0.9)])
    x = noise(2, 400)
    y = dsp.sosfilt(bank[:, None], dsp.Padded(x, [400, 250]))
    assert y.lengths.tolist() == [[400, 250]] * 3
    assert_close(y.data[2, 1, :250], ss.sosfilt(bank[2], x[1, :250]))
    assert_close(dsp.sosfilt(bank[:2], x)[1], ss.sosfilt(bank[1], x[1]))
    assert_close(jax.vmap(dsp.sosfilt, (0, None))(bank, x)[1], ss.sosfilt(bank[1], x))


@pytest.mark.parametrize(
    "a", [[1, -1, 0], [1, -2, 1], [1, 0, -1], [1, 0, 1], [1, -1.01, 0], [1, 0, 0], [2, 1.8, 0.405]]
)
@pytest.mark.usefixtures("x64")
def test_marginal_repeated_and_unstable_poles(a, path):
    x = noise(1500, dtype=float)
    assert_close(dsp.sosfilt([0, 1, 0.5, *a], x), ss.lfilter([0, 1, 0.5], a, x), 1e-9)


@pytest.mark.usefixtures("x64")
def test_derivatives_in_coefficients_signal_and_state(path, check_derivatives):
    def run(sos, x, zi):
        y, zf = dsp.sosfilt(sos, dsp.Padded(x, np.array([270, 131])), zi=zi)
        return y.data, zf

    args = (
        ss.butter(4, [0.3, 0.8], "band", output="sos"),
        noise(2, 270, dtype=float),
        noise(4, 2, 2, dtype=float),
    )
    check_derivatives(run, args, every_mode=path == "native")


@pytest.mark.usefixtures("on_cpu")
def test_shared_coefficients_get_the_whole_gradient_under_shard_map(path):
    mesh = jax.sharding.Mesh(
        jax.devices("cpu"), ("rows",), axis_types=(jax.sharding.AxisType.Auto,)
    )
    sharded = jax.shard_map(
        dsp.sosfilt, mesh=mesh, in_specs=(jax.P(), jax.P("rows")), out_specs=jax.P("rows")
    )
    whole, split = (
        jax.jit(jax.grad(lambda sos, fn=fn: jnp.sum(fn(sos, noise(4, 300)) ** 2)))(SOS)
        for fn in (dsp.sosfilt, sharded)
    )
    assert_close(split, whole)


@pytest.mark.parametrize(
    ("sos", "message"),
    [
        (np.ones((2, 5)), r"sos must have shape \(..., sections, 6\), got \(2, 5\)"),
        (np.ones((0, 6)), "sos must have shape"),
        ([[1, 0, 0, 0, 1, 0]], "a0"),
        ([[1, 0, 0, 1, np.nan, 0]], "sos must be finite, got nan"),
        (np.ones((3, 1, 6)), r"sos \(3,\) and x \(2,\) must broadcast"),
    ],
)
def test_bad_sections(sos, message):
    with pytest.raises(ValueError, match=message):
        dsp.sosfilt(sos, noise(2, 10))


@pytest.mark.native
@pytest.mark.parametrize("kind", ["noise", "silence after a burst", "nan"])
@pytest.mark.parametrize("cutoff", [0.2, 1e-3, 1e-5])
def test_a_row_shared_between_threads_is_the_same_row(kind, cutoff):
    sos, x = ss.butter(4, cutoff, output="sos"), noise(400_001, dtype=np.float64)
    if kind != "noise":
        x[100_000:] *= 1e-30
        x[50_000] = np.nan if kind == "nan" else 1e6
    zi = noise(2, 2, dtype=np.float64) * 1e-6
    y, zf = dsp.host.sosfilt(sos, x, zi=zi, threads=4)
    expected, final = ss.sosfilt(sos, x, zi=zi)
    for part in np.array_split(np.arange(len(x)), 9):
        size = np.nan_to_num(abs(expected[part])).max()
        np.testing.assert_allclose(y[part][64:], expected[part][64:], rtol=0, atol=1e-5 * size)
    np.testing.assert_allclose(zf, final, rtol=1e-4)
