"""Every array function in JAX's strict modes, under explicit sharding, and through `jax.export`."""

import contextlib
import functools

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from contract_table import BA, CASES, EACH_KERNEL, SOS, Case, features, loss_of, pooled
from programs import PATHS
from support import assert_close, noise, use_backend

import jaxdsp as dsp



def key():
    return jax.random.key(0)


def rows(x, low=0.2, high=0.4, *core):
    """A setting for each row of a batch, which is traced and sharded as the batch is."""
    first = (x.data if isinstance(x, dsp.Padded) else x)[:, 0]
    values = low + (high - low) * jax.nn.sigmoid(first)
    return jnp.broadcast_to(values.reshape(-1, *[1] * len(core)), (*values.shape, *core)) if core else values


def streamed(s, x):
    data = x.data if isinstance(x, dsp.Padded) else x
    return s.step(s.init(data.shape[:-1]), data)[1]


# Functions of a batch `(rows, ...)` with what the contract's table leaves out: other arguments that
# are traced, and draws that differ between rows.
BATCHED = {
    "sosfilt[butter]": Case(lambda x: dsp.sosfilt(dsp.design.butter(5, rows(x)), x)),
    "sosfiltfilt[traced]": Case(
        lambda x: dsp.sosfiltfilt(dsp.design.cheby1(3, 1.0, rows(x)).sos, x), tolerance=1e-3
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
    "augment.equalize[batch]": Case(lambda x: dsp.augment.equalize(key(), x, 16000, bands=3)),
    "augment.speed[batch]": Case(lambda x: pooled(dsp.augment.speed(key(), x, p=0.5))),
    "augment.pitch_shift[batch]": Case(
        lambda x: dsp.augment.pitch_shift(key(), x, 16000, n_fft=32), tolerance=1e-3
    ),
    "augment.spec_augment[batch]": features(lambda x: dsp.augment.spec_augment(key(), x)),
}
