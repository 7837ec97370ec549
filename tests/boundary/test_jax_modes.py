"""Every array function in JAX's strict modes, under explicit sharding, and through `jax.export`.

The whole of test_contract.py runs in the strict modes too.
"""

import os
from unittest import mock

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from contract_table import (
    BA,
    CASES,
    SOS,
    Case,
    features,
    in_full,
    loss_of,
    marks,
    pooled,
    values,
)
from programs import PATHS, lowered_for, traced_once
from support import assert_trees_close, noise

import jaxdsp as dsp

pytestmark = pytest.mark.usefixtures("strict", "on_cpu")


def key():
    return jax.random.key(0)


def rows(x, low=0.2, high=0.4, *core):
    """A setting for each row of a batch, which is traced and sharded as the batch is."""
    setting = low + (high - low) * jax.nn.sigmoid(values(x)[:, 0])
    return setting[(..., *[None] * len(core))] * np.ones((1, *core), np.float32)


def streamed(s, x):
    state, y = s.step(s.init(values(x).shape[:-1]), values(x))
    return jnp.concatenate([y.data, s.flush(state).data], axis=-1)


# Functions of a batch `(rows, ...)` with what the contract's table leaves out: other arguments that
# are traced, and draws that differ between rows.
BATCHED = {
    "sosfiltfilt[traced]": Case(
        lambda x: dsp.sosfiltfilt(dsp.design.cheby1(3, 1.0, rows(x)).sos, x), tolerance=1e-3
    ),
    "sosfilt[butter, zi]": Case(
        lambda x: dsp.sosfilt(
            dsp.design.butter(5, rows(x)), x, zi=jnp.stack([rows(x, 0, 1, 2)] * 3)
        )[0]
    ),
    "equalizer_biquad[traced]": Case(lambda x: dsp.equalizer_biquad(x, 2, rows(x), 6.0)),
    "band_biquad[traced]": Case(lambda x: dsp.band_biquad(x, 2, 0.3, rows(x))),
    "lfilter[firwin]": Case(lambda x: dsp.lfilter(dsp.design.firwin(31, rows(x)[:, None]), 1, x)),
    "lfilter[zi]": Case(lambda x: dsp.lfilter(*BA, x, zi=rows(x, 0, 1, 4))[1]),
    "sosfilt[zi]": Case(lambda x: dsp.sosfilt(SOS, x, zi=jnp.stack([rows(x, 0, 1, 2)] * 2))[0]),
    "allpole[zi]": Case(lambda x: dsp.allpole(rows(x, 0, 0.2, 3, 1), x, zi=rows(x, 0, 1, 3))[0]),
    "deemphasis[traced]": Case(lambda x: dsp.deemphasis(x, coef=rows(x))),
    "svf[traced]": Case(lambda x: dsp.svf(x, 2, rows(x)[:, None])),
    "compressor[traced]": Case(lambda x: dsp.compressor(x, 1000, ratio=rows(x, 2, 4))),
    "onset_strength[max]": Case(lambda x: dsp.onset_strength(x, 16000, 64, n_mels=8, max_size=3)),
    "convolve[itself]": Case(lambda x: dsp.convolve(x, x, "same")),
    "time_stretch[bounds]": Case(
        lambda x: pooled(dsp.time_stretch(x, rows(x, 1, 2), bounds=(1, 2), n_fft=32)),
        tolerance=1e-3,
    ),
    "augment.gain[batch]": Case(lambda x: dsp.augment.gain(key(), x, p=0.5)),
    "augment.add_noise[batch]": Case(lambda x: dsp.augment.add_noise(key(), x)),
    "augment.add_noise[bank]": Case(lambda x: dsp.augment.add_noise(key(), x, noise=noise(3, 50))),
    "augment.reverb[batch]": Case(lambda x: dsp.augment.reverb(key(), x, 200)),
    "augment.reverb[bank]": Case(
        lambda x: dsp.augment.reverb(key(), x, 200, impulse_responses=noise(3, 50))
    ),
    "augment.room[batch]": Case(
        lambda x: dsp.augment.room(key(), x, 400, 0.2, microphones=np.eye(2, 3) / 9, p=0.5),
        tolerance=1e-4,
    ),
    "augment.equalize[batch]": Case(lambda x: dsp.augment.equalize(key(), x, 16000, bands=3)),
    "augment.speed[batch]": Case(lambda x: pooled(dsp.augment.speed(key(), x, p=0.5))),
    "augment.pitch_shift[batch]": Case(
        lambda x: dsp.augment.pitch_shift(key(), x, 16000, n_fft=32), tolerance=1e-3
    ),
    "augment.spec_augment[batch]": features(lambda x: dsp.augment.spec_augment(key(), x)),
}
ALL = CASES | BATCHED
# These take a symbolic length, as the STFT and what is elementwise after it do.
ANY_LENGTH = {
    *(
        "stft",
        "stft[complex]",
        "spectrogram",
        "melspectrogram",
        "melspectrogram[S]",
        "mfcc",
        "frame",
        "cmvn",
    ),
    *("power_to_db", "amplitude_to_db", "db_to_power", "db_to_amplitude"),
    *(name for name in CASES if name.startswith(("presets.", "spectral_"))),
}


def each(names):
    return [pytest.param(n, marks=marks(n)) for n in names]


def batch(case, rows, size=None):
    """A plain batch, and the same with lengths."""
    x = case.input(rows, size=size)
    return x, dsp.Padded(x, x.shape[-1] - 3 * np.arange(rows))


def gradient(case, x):
    if isinstance(x, dsp.Padded):
        return jax.grad(loss_of(lambda data: case.fn(dsp.Padded(data, x.lengths))))(x.data)
    return jax.grad(loss_of(case.fn))(x)


def assert_same(actual, expected, case):
    assert_trees_close(actual, expected, case.tolerance)


@pytest.mark.parametrize("name", each(ALL))
def test_an_explicitly_sharded_batch_stays_sharded(name, request):
    case = ALL[name]
    plain, padded = batch(case, 4)
    explicit = (jax.sharding.AxisType.Explicit,)
    mesh = jax.make_mesh((2,), ("rows",), axis_types=explicit, devices=jax.devices("cpu"))
    with jax.set_mesh(mesh):
        both = jax.device_put((plain, padded), jax.P("rows"))
        # Shardings are types, so they are checked in tracing. Only kernels lower them themselves.
        gradients = traced_once(lambda both: [gradient(case, x) for x in both], both)
        for route in PATHS if in_full(name, request) else ():
            lowered_for(route, gradients, both)
        result = jax.jit(case.fn)(both[1])
    assert values(result).sharding.spec[0] == "rows"
    # `keyed` and `rows` use JAX, which would compile step by step in a plain call.
    assert_same(
        result,
        (jax.jit(case.fn) if "augment" in name or name in BATCHED else case.fn)(padded),
        case,
    )


def rows_of(result):
    return str(result.shape[0])


def symbolic(x, shape):
    symbols = jax.export.symbolic_shape(shape, like=values(x).shape)
    return jax.tree.map(lambda v: jax.ShapeDtypeStruct(symbols[: v.ndim], v.dtype), x)


def exported(case, x, shape, platforms=("cpu", "cuda", "tpu")):
    """The function of a symbolic shape, on the portable path, after a trip through bytes."""
    specs = symbolic(x, shape)
    with mock.patch.dict(os.environ, JAXDSP_BACKEND="portable"):
        program = jax.export.export(jax.jit(lambda x: case.fn(x)), platforms=platforms)(specs)
    return jax.export.deserialize(program.serialize())


@pytest.mark.parametrize("name", each(ALL))
def test_export_takes_a_symbolic_batch_size(name, request):
    case = ALL[name]
    plain, padded = batch(case, 3)
    # Only kernels differ between platforms, and a program for three is slow to lower.
    if in_full(name, request):
        assert_same(exported(case, padded, "rows, ...").call(padded), case.fn(padded), case)
        result = exported(case, plain, "rows, ...", ["cuda"]).out_avals[0]
    else:
        assert rows_of(exported(case, padded, "rows, ...", ["tpu"]).out_avals[0]) == "rows"
        result = jax.eval_shape(case.fn, symbolic(plain, "rows, ..."))
    assert rows_of(result) == "rows"


@pytest.mark.parametrize(
    "name", [pytest.param(n, marks=marks(n, False)) for n in sorted(ANY_LENGTH)]
)
def test_export_takes_a_symbolic_length_for_framed_transforms(name):
    case = CASES[name]
    shape = f"rows, {'_, ' * len(case.core)}time"
    long, short = batch(case, 3)[1], batch(case, 1, 11)[0]
    for x in (long, short):
        assert_same(exported(case, x, shape, ["cpu"]).call(x), case.fn(x), case)


@pytest.mark.parametrize("name", [name for name in CASES if name not in ANY_LENGTH])
def test_elsewhere_a_symbolic_length_is_a_clear_error(name):
    case = CASES[name]
    with pytest.raises(ValueError, match=r"must have a fixed length .* got the symbolic shape"):
        exported(case, case.input(2), "_, " * (1 + len(case.core)) + "time")


@pytest.mark.native
@pytest.mark.parametrize("name", ["presets.whisper", "sosfilt", "resample"])
def test_the_native_path_exports_with_its_custom_calls_allowed(name):
    case, x = CASES[name], CASES[name].input(3)
    spec = jax.ShapeDtypeStruct(jax.export.symbolic_shape("rows, _", like=x.shape), x.dtype)
    kernels = ("stft", "logarithm", "cascade", "resample_periodic")
    allowed = [jax.export.DisabledSafetyCheck.custom_call(f"jaxdsp_{k}") for k in kernels]
    program = jax.export.export(jax.jit(lambda x: case.fn(x)), disabled_checks=allowed)(spec)
    assert "custom_call @jaxdsp" in program.mlir_module()
    assert_same(program.call(x), case.fn(x), case)


# What the tables leave out, because it does not map signals to signals.
OF_A_CUTOFF = {
    "stream.sosfilt": lambda f, x: streamed(dsp.stream.sosfilt(dsp.design.butter(3, f)), x),
    "stream.convolve": lambda f, x: streamed(dsp.stream.convolve(dsp.design.firwin(9, f)), x),
    "stream.chain": lambda f, x: streamed(
        dsp.stream.chain(dsp.stream.resample(3, 2), dsp.stream.stft(32), dsp.stream.istft(32)),
        f * x,
    ),
    "stream.pcen": lambda f, x: streamed(dsp.stream.pcen(b=f), x * x),
    "freqz": lambda f, x: abs(dsp.freqz(dsp.design.firwin(9, f), 1, x[0])[1]),
    "freqz_sos": lambda f, x: abs(dsp.freqz_sos(dsp.design.peaking(2, f, x[:, 0]), 8)[1]),
    "group_delay": lambda f, x: dsp.group_delay(dsp.design.ellip(3, 1, 40, [f, 0.6], "bp"), 8)[1],
    "sosfilt_zi": lambda f, x: dsp.sosfilt_zi(dsp.design.bessel(3, f).sos),
    "lfilter_zi": lambda f, x: dsp.lfilter_zi(x[:, :3], [1, f]),
    "design.cascade": lambda f, x: (
        dsp.design.cascade(dsp.design.stable(x[:, None, :5]), dsp.design.lowshelf(2, f, 3), SOS).sos
    ),
}


@pytest.mark.parametrize("name", OF_A_CUTOFF)
def test_streams_and_designs_are_the_same_in_strict_modes(name):
    def program():
        loss = jax.value_and_grad(lambda f, x: OF_A_CUTOFF[name](f, x).sum())
        return jax.jit(loss).lower(np.float32(0.3), noise(2, 100)).as_text()

    in_strict_modes = program()
    with jax.numpy_rank_promotion("allow"), jax.numpy_dtype_promotion("standard"):
        assert len(program()) == len(in_strict_modes)
