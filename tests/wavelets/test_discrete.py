import sys
import typing

import jax
import numpy as np
import pytest
import pywt
from support import assert_close, assert_trees_close, error_db, nan_padded, noise

import jaxdsp as dsp
from jaxdsp._wavelets.discrete import Extension
from jaxdsp.wavelets import wavedec, waverec

MODES = typing.get_args(Extension)
pytestmark = pytest.mark.filterwarnings("ignore:Level value")


@pytest.mark.native
def test_every_wavelet_both_ways():
    x = noise(3, 1001)
    for name in pywt.wavelist(kind="discrete"):
        found, expected = wavedec(x, name), pywt.wavedec(x.astype(float), name)
        assert max(error_db(*pair) for pair in zip(found, expected, strict=True)) < -115
        assert error_db(waverec(found, name), pywt.waverec(expected, name)) < -115


@pytest.mark.native
@pytest.mark.usefixtures("x64")
@pytest.mark.parametrize("mode", MODES)
def test_every_mode_on_signals_shorter_than_the_filters_too(mode):
    assert set(MODES) == set(pywt.Modes.modes)
    for size in (*range(2, 20), 64, 99):
        for name in ("db2", "sym5", "bior3.3"):
            x = noise(size, seed=size, dtype=float)
            expected = pywt.wavedec(x, name, mode, level=2)
            found = wavedec(x, name, mode=mode, level=2)
            assert [*map(len, found)] == [*map(len, expected)]
            assert_close(np.concatenate(found), np.concatenate(expected), 1e-11)
            spoiled = [noise(len(c), dtype=float) for c in expected]
            assert_close(
                waverec(spoiled, name, mode=mode), pywt.waverec(spoiled, name, mode), 1e-11
            )


def test_every_mode_of_a_jitted_complex_batch_with_lengths(path):
    clips = [noise(n) + 1j * noise(n, seed=1) for n in (50, 33, 4)]

    def both(x, mode):
        return (coeffs := wavedec(x, "db3", mode=mode, level=2)), waverec(coeffs, "db3", mode=mode)

    found = jax.jit(lambda x: [both(x, m) for m in MODES])(dsp.Padded(*nan_padded(clips, 53)))
    for mode, (coeffs, y) in zip(MODES, found, strict=True):
        for i, x in enumerate(clips):
            expected = pywt.wavedec(x, "db3", mode, level=2)
            assert_trees_close([c.unpad()[i] for c in coeffs], expected)
            assert_close(y.unpad()[i], pywt.waverec(expected, "db3", mode))


def test_a_missing_detail_is_zeros(path):
    a, _, d = pywt.wavedec(noise(64), "db2", level=2)
    assert_close(waverec([a, None, d], "db2"), pywt.waverec([a, None, d], "db2"))


@pytest.mark.usefixtures("x64")
def test_a_filter_bank_can_be_learned(path, check_derivatives):
    def shrunk(x, bank):
        return waverec([c**2 for c in wavedec(x, bank, level=2)], bank)

    check_derivatives(shrunk, [noise(20, dtype=float), pywt.Wavelet("db2").filter_bank])


def test_without_pywavelets_only_a_name_is_refused(monkeypatch):
    bank, expected = pywt.Wavelet("db2").filter_bank, pywt.wavedec(noise(30), "db2")
    monkeypatch.setitem(sys.modules, "pywt", None)
    assert_trees_close(wavedec(noise(30), bank), expected)
    with pytest.raises(ImportError, match="PyWavelets"):
        wavedec(noise(30), "never seen")


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda x: wavedec(x, "morl"), "wavelet must be one of .*'discrete'.*got 'morl'"),
        (lambda x: wavedec(x, np.ones((4, 3))), r"wavelet must .* got shape \(4, 3\)"),
        (lambda x: wavedec(x, "db2", mode="wrap"), "mode must"),
        (lambda x: wavedec(x, "db2", level=-1), "level must"),
        (lambda x: wavedec(dsp.Padded(x, 9), "db2"), "level must be given"),
        (lambda x: waverec(x, "db2"), "coeffs must be a list"),
        (lambda x: waverec([x, x[:9]], "db2"), r"coeffs\[1\] must have shape \(90,\)"),
    ],
)
def test_bad_arguments(call, message):
    with pytest.raises((TypeError, ValueError), match=message):
        call(noise(90))
