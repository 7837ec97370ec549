"""A pytest plugin that points scipy's own installed filter tests at jaxdsp.

It only moves `axis` to the end, drops positional arguments into keywords and returns NumPy.
"""

import jax
import numpy as np

import jaxdsp as dsp


def pytest_configure():
    jax.config.update("jax_enable_x64", True)


def to_end(x, axis):
    return np.moveaxis(np.asarray(x), axis, -1)


def lfilter(b, a, x, axis=-1, zi=None):
    if zi is None:
        return np.moveaxis(np.array(dsp.lfilter(b, a, to_end(x, axis))), -1, axis)
    results = dsp.lfilter(b, a, to_end(x, axis), zi=to_end(zi, axis))
    return tuple(np.moveaxis(np.array(result), -1, axis) for result in results)


def sosfilt(sos, x, axis=-1, zi=None):
    if zi is None:
        return np.moveaxis(np.array(dsp.sosfilt(sos, to_end(x, axis))), -1, axis)
    inner = axis + (axis >= 0)
    y, zf = dsp.sosfilt(sos, to_end(x, axis), zi=to_end(zi, inner))
    return np.moveaxis(np.array(y), -1, axis), np.moveaxis(np.array(zf), -1, inner)


def filtfilt(b, a, x, axis=-1, padtype="odd", padlen=None, method="pad", irlen=None):
    others = {} if method == "pad" else {"method": method, "irlen": irlen}
    y = dsp.filtfilt(b, a, to_end(x, axis), padtype=padtype, padlen=padlen, **others)
    return np.moveaxis(np.array(y), -1, axis)


def sosfiltfilt(sos, x, axis=-1, padtype="odd", padlen=None):
    y = dsp.sosfiltfilt(sos, to_end(x, axis), padtype=padtype, padlen=padlen)
    return np.moveaxis(np.array(y), -1, axis)


def pytest_collection_modifyitems(items):
    for fn in (lfilter, sosfilt, filtfilt, sosfiltfilt, dsp.lfilter_zi, dsp.sosfilt_zi):
        setattr(items[0].module, fn.__name__, fn)
