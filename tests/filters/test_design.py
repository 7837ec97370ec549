import jax
import jax.numpy as jnp
import numpy as np
import pytest
import scipy.optimize
import scipy.signal as ss
from support import assert_close, error_db, noise

import jaxdsp as dsp

FAMILIES = {"butter": (), "cheby1": (1.0,), "cheby2": (50.0,), "ellip": (0.5, 60.0), "bessel": ()}
BANDS = {"lowpass": 0.2, "highpass": 0.7, "bandpass": [0.05, 0.6], "bandstop": [0.3, 0.4]}


@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.parametrize("btype", BANDS)
@pytest.mark.usefixtures("x64")
def test_responses_and_outputs_are_scipys(family, btype):
    x = noise(2, 500, dtype=float)
    for order in (1, 2, 3, 6, 9):
        args = order, *FAMILIES[family], BANDS[btype], btype
        expected, ours = (
            getattr(ss, family)(*args, output="sos"),
            getattr(dsp.design, family)(*args),
        )
        assert_close(dsp.freqz_sos(ours)[1], ss.freqz_sos(expected)[1], 1e-9)
        assert_close(dsp.sosfilt(ours, x), ss.sosfilt(expected, x), 1e-9)
        assert_close(dsp.sosfiltfilt(ours, x), ss.sosfiltfilt(expected, x), 1e-9)


@pytest.mark.parametrize("btype", BANDS)
def test_traced_designs_are_accurate_and_differentiable(btype):
    def designs(module, Wn, **options):
        return [
            getattr(module, family)(3, *FAMILIES[family], Wn, btype, **options)
            for family in ("butter", "ellip")
        ]

    x, Wn = noise(48000), np.array(BANDS[btype])
    outputs = jax.jit(lambda Wn: [dsp.sosfilt(d, x) for d in designs(dsp.design, Wn)])(Wn / 64)
    for y, sos in zip(outputs, designs(ss, Wn / 64, output="sos"), strict=True):
        assert error_db(y, ss.sosfilt(sos, x)) < -95

    direction, weights = noise(*Wn.shape, dtype=float), noise(2, 18, dtype=float).view(complex)

    def ours(Wn):
        responses = [dsp.freqz_sos(d, 9)[1] for d in designs(dsp.design, Wn)]
        return (weights * jax.numpy.stack(responses)).real.sum()

    def scipys(Wn):
        responses = [ss.freqz_sos(sos, 9)[1] for sos in designs(ss, Wn, output="sos")]
        return (weights * responses).real.sum()

    def slopes(Wn):
        return jax.jvp(ours, (Wn,), (direction,))[1], (jax.grad(ours)(Wn) * direction).sum()

    expected = (scipys(Wn + 1e-7 * direction) - scipys(Wn - 1e-7 * direction)) / 2e-7
    with jax.enable_x64():
        np.testing.assert_allclose(jax.jit(slopes)(Wn), expected, 1e-5)


@pytest.mark.parametrize(
    ("cutoff", "options"),
    [
        (0.3, {}),
        (0.3, {"pass_zero": "highpass", "width": 0.1}),
        ([100, 300], {"pass_zero": False, "fs": 1000, "window": ("kaiser", 4)}),
        ([0.1, 0.2, 0.5, 0.7], {"scale": False}),
        ([0.1, 0.2, 0.5], {"pass_zero": False}),
    ],
)
def test_firwin_is_scipys(cutoff, options):
    expected = ss.firwin(41, cutoff, **options)
    assert_close(dsp.design.firwin(41, cutoff, **options), expected, 1e-12)
    assert_close(
        jax.jit(lambda c: dsp.design.firwin(41, c, **options))(np.array(cutoff, float)), expected
    )


def test_the_stable_form_is_stable_for_any_value(path):
    params = noise(300, 1, 5) * np.geomspace(0.1, 1e6, 300)[:, None, None].astype(np.float32)
    params[..., 2:] = noise(300, 1, 3, seed=1)
    y = jax.jit(lambda p: dsp.sosfilt(dsp.design.stable(p), ss.unit_impulse(100_000)))(params)
    # The impulse response of a stable section cannot exceed its peak gain.
    _, h = dsp.freqz_sos(dsp.design.stable(params), np.geomspace(1e-5, np.pi, 20000))
    assert (np.abs(np.asarray(y)).max(-1) <= 1.001 * np.maximum(np.abs(h).max(-1), 1)).all()
    assert all(np.abs(np.roots(row[0, 3:])).max() < 1 for row in dsp.design.stable(params).sos)


def test_gradient_descent_recovers_a_hidden_equaliser(recordings):
    x, rate = recordings["hungarian-dance-5.hq.ogg"]
    x = x[100_000:160_000]

    def equalise(p):
        hz, gain = jnp.exp(p[:3]), 10 * p[3:6]
        bands = (
            dsp.design.lowshelf(rate, hz[0], gain[0]),
            dsp.design.peaking(rate, hz[1], gain[1], jnp.exp(p[6])),
            dsp.design.highshelf(rate, hz[2], gain[2]),
        )
        return dsp.sosfilt(dsp.design.cascade(*bands), x)

    hidden = np.array([*np.log([220, 1300, 4000]), 0.5, -0.7, 0.4, np.log(1.6)])
    target = equalise(hidden)
    step = jax.jit(
        jax.value_and_grad(lambda p: jnp.log(jnp.mean((equalise(p) - target) ** 2) + 1e-12))
    )
    start = np.array([*np.log([150, 1000, 6000]), 0, 0, 0, 0])
    found = scipy.optimize.minimize(
        lambda p: [np.float64(v) for v in step(p)], start, jac=True, method="L-BFGS-B"
    )
    np.testing.assert_allclose(found.x, hidden, atol=0.01)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: dsp.design.butter(2, 1.0), "Wn must be above 0 and below 1, got 1"),
        (lambda: dsp.design.bessel(2, 9000, fs=16000), "below 8000, got 9000"),
        (lambda: dsp.design.butter(0, 0.1), "N must be from 1 to 64"),
        (lambda: dsp.design.butter(2, 0.1, "band"), "two edges"),
        (lambda: dsp.design.butter(2, [0.3, 0.1], "band"), "lower edge first"),
        (lambda: dsp.design.ellip(2, 3, 1, 0.1), "rs must be above rp"),
        (lambda: dsp.design.firwin(10, 0.1, pass_zero=False), "numtaps must be odd"),
        (lambda: dsp.design.firwin(11, 1.0), "cutoff must be above 0 and below 1"),
        (lambda: dsp.design.stable(np.zeros(5)), "params must have shape"),
    ],
)
def test_bad_arguments(call, message):
    with pytest.raises(ValueError, match=message):
        call()
