"""Long signals are taken a block at a time: to the same result, and in bounded memory."""

import dataclasses
import tracemalloc

import jax
import numpy as np
import pytest
import scipy.signal
from contract_table import CASES, SOS, Case, loss_of, values
from programs import PATHS, compiled_for
from support import assert_close, nan_padded, noise

import jaxdsp as dsp
from jaxdsp._runtime import interface, numpy_runtime

# Each stands for one use of `_framing/blocks.py`.
IN_BLOCKS = {
    name: CASES[name]
    for name in (
        *("istft", "sosfiltfilt", "allpole", "svf", "compressor", "lpc"),
        *("resample[coprime]", "yin", "spectral_flatness[S]", "chroma_stft", "time_stretch"),
        *("losses.multi_resolution_stft", "metrics.sdr", "metrics.stoi", "spatial.wpe"),
        *("synth.harmonic", "tempogram"),
    )
} | {
    "presets.kaldi_fbank": dataclasses.replace(CASES["presets.kaldi_fbank"], size=1000),
    "multitaper": Case(lambda x: dsp.multitaper(x, 1, NW=2, nperseg=16)[1]),
    "delay_line": Case(lambda x: dsp.delay_line(x, 20 * noise(307) % 50, max_delay=50)),
    "cmvn[window]": dataclasses.replace(CASES["cmvn[window]"], size=900),
    "cmvn[causal]": Case(lambda x: dsp.cmvn(x, window=9, min_window=4), size=900),
    "allpole[varying]": Case(lambda x: dsp.allpole(0.1 * noise(9, 307), x)),
    "resample[panels]": Case(lambda x: dsp.resample(x, 1601, 1400), size=20_000),
    "chroma_cqt": dataclasses.replace(CASES["chroma_cqt"], size=90_000),
    "true_peak": Case(lambda x: dsp.true_peak(x, 16000), core=(2,), size=90_000),
    "hpss": Case(lambda x: dsp.hpss(x, 16, kernel_size=5, pad_mode="reflect")[1], size=2000),
    "pitch_shift[unlocked]": Case(
        lambda x: dsp.pitch_shift(x, 8, [5, -7], bounds=(-7, 7), n_fft=32, phase_lock=False),
        size=1000,
        tolerance=2e-4,
    ),
}


@pytest.mark.parametrize("name", IN_BLOCKS)
def test_blocks_change_neither_results_nor_gradients(name, monkeypatch, request):
    case = IN_BLOCKS[name]
    data, lengths = nan_padded([case.input(), case.input(size=case.size // 2 + 1)], case.size + 7)

    def result(data):
        return values(case.fn(dsp.Padded(data, lengths)))

    def gradient(data):
        return jax.grad(loss_of(result))(data) if request.config.getoption("thorough") else 0 * data

    expected, slopes, used = result(data), jax.jit(gradient)(data), []
    monkeypatch.setattr(numpy_runtime, "_CACHED_VALUES", 50)
    monkeypatch.setattr(interface, "_LONG_WORK", 50)
    for module in (interface, numpy_runtime):
        monkeypatch.setattr(module, "FEWEST_BLOCK_STEPS", 7)
    jax.clear_caches()
    try:
        assert_close(result(data), expected, case.tolerance)
        for route in PATHS:
            run = compiled_for(route, lambda x: (result(x), gradient(x)), data)
            used.append("while" in run.as_text())
            y, g = run(data)
            assert_close(y, expected, case.tolerance)
            assert_close(np.nan_to_num(g), np.nan_to_num(slopes), 100 * case.tolerance)
    finally:
        jax.clear_caches()
    assert any(used)


def test_a_zoom_into_a_long_signal_is_taken_in_pieces(path):
    x = noise(2, 200_001)
    assert_close(dsp.signal.zoom_fft(x, [0.1, 0.2], 50), scipy.signal.zoom_fft(x, [0.1, 0.2], 50))
    folded = np.pad(x, [(0, 0), (0, 63)]).reshape(2, -1, 64).sum(1, float)
    assert_close(dsp.signal.czt(x, 64), np.fft.fft(folded))


RATE = 16000
OF_AUDIO = {
    "hpss": dsp.hpss,
    "yin": lambda x: dsp.yin(x, RATE, fmin=65, fmax=2000),
    "pyin": lambda x: dsp.pyin(x, RATE, fmin=65, fmax=2000),
    "resample": lambda x: dsp.resample(x, 44101, 16000),
    "pitch_shift": lambda x: dsp.pitch_shift(x, RATE, 11, phase_lock=False),
    "pcen": lambda x: dsp.pcen(x.reshape(1000, -1)),
    "augment.pitch_shift": lambda x: dsp.augment.pitch_shift(jax.random.key(0), x, RATE),
    "time_stretch": lambda x: dsp.time_stretch(x, 1.1),
    "svf": lambda x: dsp.svf(x, RATE, 500.0),
    "allpole": lambda x: dsp.allpole(np.full((8, 1), 0.05), x),
    "lpc": lambda x: dsp.lpc(x, order=16),
    "decimate": lambda x: dsp.decimate(x, 4),
    "sosfiltfilt": lambda x: dsp.sosfiltfilt(SOS, x),
    "mdct": lambda x: dsp.mdct(x, 2048),
    "losses": lambda x: dsp.losses.multi_resolution_stft(*x.reshape(2, -1)),
    "sdr": lambda x: dsp.metrics.sdr(*x.reshape(2, -1)),
    "stoi": lambda x: dsp.metrics.stoi(*x.reshape(2, -1), RATE),
    "gcc_phat": lambda x: dsp.spatial.gcc_phat(*x.reshape(2, -1), max_lag=20),
    "wpe": lambda x: dsp.spatial.wpe(dsp.stft(x.reshape(4, -1), 512, 256)),
    "griffinlim": lambda x: dsp.griffinlim(x.reshape(1000, -1), hop_length=500, n_iter=2),
    "zoom_fft": lambda x: dsp.signal.zoom_fft(x, [0.1, 0.2], 1000),
    "cmvn[window]": lambda x: dsp.cmvn(x.reshape(80, -1), window=600),
    "multitaper": lambda x: dsp.multitaper(x, RATE, nperseg=4000),
    "mel_to_stft": lambda x: dsp.mel_to_stft(x.reshape(800, -1)[:128], RATE, 512, n_iter=2),
    "delay_line": lambda x: dsp.delay_line(x, abs(x), max_delay=9),
    "cwt": lambda x: dsp.wavelets.cwt(x, [2, 8, 32, 128], "morl")[0],
    "waverec": lambda x: dsp.wavelets.waverec(dsp.wavelets.wavedec(x, "db4", level=4), "db4"),
} | {
    name: lambda x, name=name: getattr(dsp, name)(x, RATE)
    for name in (
        *("mfcc", "spectral_rolloff", "spectral_contrast", "chroma_stft", "chroma_cqt"),
        *("beat_track", "true_peak", "loudness_range", "compressor", "limiter"),
        *("tempogram", "tonnetz", "chroma_cens", "reassigned_spectrogram"),
    )
}
QUICK = ("hpss", "yin", "resample")
EACH = [pytest.param(n, marks=[] if n in QUICK else [pytest.mark.slow]) for n in OF_AUDIO]


@pytest.mark.usefixtures("on_cpu")
@pytest.mark.parametrize("route", PATHS)
@pytest.mark.parametrize("name", EACH)
def test_an_hour_plans_at_most_four_times_its_input_and_output(name, route):
    hour = jax.ShapeDtypeStruct((3600 * RATE,), np.float32)
    plan = compiled_for(route, OF_AUDIO[name], hour).memory_analysis()
    assert plan.temp_size_in_bytes <= 4 * (plan.argument_size_in_bytes + plan.output_size_in_bytes)


@pytest.mark.native
@pytest.mark.usefixtures("on_cpu")
@pytest.mark.parametrize("name", EACH)
def test_so_does_a_plain_call_on_ten_minutes(name):
    x = noise(600 * RATE)
    tracemalloc.start()
    try:
        results, peak = OF_AUDIO[name](x), tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    output = sum(y.nbytes for y in jax.tree.leaves(results))
    assert output < peak <= output + 4 * (x.nbytes + output)
