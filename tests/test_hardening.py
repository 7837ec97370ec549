"""Memory over time and with size, and sizes that must be refused."""

import ctypes
import re

import jax
import numpy as np
import pytest
from contract_table import CASES
from programs import compiled_for, lowered_for
from support import run_python

import jaxdsp as dsp

pytestmark = [pytest.mark.native, pytest.mark.usefixtures("on_cpu")]
on_linux = pytest.mark.skipif(not hasattr(ctypes.CDLL(None), "mallinfo2"), reason="it needs glibc")

STATUS = """
import re, numpy as np, jax, jaxdsp as dsp
def megabytes(field):
    return int(re.search(field + r":\\s*(\\d+)", open("/proc/self/status").read())[1]) / 1024
"""


@on_linux
@pytest.mark.parametrize(
    "call",
    [
        "dsp.host.spectrogram(dsp.host.sosfilt(dsp.design.lowpass(1e5, n), x[:n]), 16 + n % 3000)",
        "dsp.host.whisper(dsp.host.resample(x[:n], 8000 + 1000 * (n % 8), 16000, threads=2))",
        pytest.param("bucketed(x[:n])", marks=pytest.mark.slow),
    ],
    ids=["plans", "host", "bucketed"],
)
def test_memory_is_flat_over_10000_calls_at_changing_sizes(call):
    script = f"""
import ctypes
class Heap(ctypes.Structure):
    _fields_ = [("counts", ctypes.c_size_t * 10)]
heap = ctypes.CDLL(None).mallinfo2
heap.restype = Heap
x = np.ones(20_000, np.float32)
frontend = lambda x: dsp.presets.whisper(dsp.lowpass_biquad(x, 16000, 1e3))
bucketed = dsp.bucketed(frontend, [8000, 20000])
for i, n in enumerate(np.random.default_rng(0).integers(1, len(x), 10_000).tolist()):
    {call}
    if i in (1000, 9999):
        print(sum(heap().counts[field] for field in (4, 7)) / 2**20, megabytes("VmRSS"))
"""
    early, late = np.array(run_python(STATUS + script).split(), float).reshape(2, 2)
    # Bytes in use must not grow. Resident memory also holds freed blocks, which come and go.
    assert (late - early < [1.5, 30]).all()


def growth(fn, *core, dtype=np.float32):
    """How memory on the native path, and arithmetic, grow with ten times the samples.

    A native call reports no arithmetic, so that is counted in plain JAX, which does the same sums.
    """

    def cost(samples):
        x = jax.ShapeDtypeStruct((*core, samples), dtype)
        memory = compiled_for("native", fn, x).memory_analysis()
        flops = lowered_for("portable", fn, x).cost_analysis()["flops"]
        assert flops > samples
        return np.array([memory.temp_size_in_bytes + memory.output_size_in_bytes, flops])

    return cost(1_600_000) / cost(160_000)


@pytest.mark.parametrize(
    "name",
    [
        *("melspectrogram", "istft", "sosfiltfilt", "resample", "convolve", "compressor"),
        *("loudness", "cqt", "yin", "chroma_stft", "hpss", "augment.pitch_shift"),
    ],
)
def test_memory_and_arithmetic_grow_in_proportion(name):
    case = CASES[name]
    assert (growth(case.fn, *case.core, dtype=case.input().dtype) < 12).all()


def test_the_growth_check_sees_quadratic_work_in_a_native_call():
    assert growth(lambda x: dsp.convolve(x, x, method="direct"))[1] > 50


ABSURD = """
dsp.stft(x, 10**9)
dsp.stft(long, 2**20, 1)
dsp.istft(np.ones((5, 1000), complex), hop_length=10**9)
dsp.melspectrogram(x, 16000, n_mels=10**9)
dsp.melspectrogram(x, 16000, 2**22, n_mels=60000)
dsp.mfcc(x, 16000, n_mfcc=10**9)
dsp.frame(long, 2**19, 1)
dsp.fft.rfft(x, 10**10)
dsp.hilbert(x, 10**10)
dsp.welch(x, nfft=10**10)
dsp.delta(x, width=10**9 + 1)
dsp.griffinlim(np.ones((5, 9)), length=10**10)
dsp.resample(x, 1, 10**9)
dsp.resample(long, 1, 60000)
dsp.resample_poly(x, 10**9, 1)
dsp.decimate(x, 10**9)
dsp.lpc(x, order=10**9)
dsp.conv1d(x[None], np.ones((1, 1, 2)), padding=10**10)
dsp.filtfilt([1, 1], 1, x, padlen=10**10)
dsp.freqz([1], worN=10**10)
dsp.design.butter(10**9, 0.1)
dsp.design.firwin(10**10, 0.1)
dsp.presets.whisper(x, pad_to=10**10)
dsp.presets.kaldi_fbank(x, frame_length=1e9)
dsp.loudness(x, 1e12)
dsp.rms(x, 10**10)
dsp.cqt(x, 16000, n_bins=10**9)
dsp.cqt(x, 16000, filter_scale=1e9)
dsp.chroma_stft(x, 16000, n_chroma=10**9)
dsp.chroma_stft(x, 16000, 2**22, n_chroma=1200)
dsp.yin(x, 16000, 10**10, fmin=50, fmax=500)
dsp.yin(long, 16000, 2**20, 1, fmin=50, fmax=500)
dsp.pyin(x, 16000, fmin=50, fmax=500, resolution=1e-3)
dsp.tempo(x, 16000, ac_size=1e9)
dsp.beat_track(x, 16000, bpm=1e-9)
dsp.onset_detect(x, 16000, pre_avg=10**10)
dsp.chroma_cqt(x, 22050, n_octaves=10**9)
dsp.mdct(x, 2**40)
dsp.imdct(np.ones((4, 9)), length=10**10)
dsp.pqmf(x, 10**6)
dsp.presets.ast(x, max_length=10**10)
dsp.conv1d(x[None], np.ones((1, 1, 2)), padding="same", dilation=10**9)
dsp.hpss(x, kernel_size=10**6)
dsp.time_stretch(x, 1e-9)
dsp.speed(x, 1.0, bounds=(1e-9, 1))
dsp.augment.reverb(key, x, 16000, 1e9)
dsp.augment.spec_augment(key, x[None], time_masks=10**9)
dsp.stream.convolve(x, block_size=10**10)
dsp.stream.run(dsp.stream.stft(), x, 10**10)
dsp.pad_to_bucket([x], [10**10])
dsp.host.spectrogram(long, 2**20, 1)
""".strip().splitlines()

CAPPED = """
import resource, sys
x, long, key = np.ones(1000, np.float32), np.ones(10**6, np.float32), jax.random.key(0)
dsp.pitch_shift(x, 16000, 1).block_until_ready(), dsp.design.butter(2, 0.1)
cap = int(megabytes("VmData") + 600) * 2**20
resource.setrlimit(resource.RLIMIT_DATA, (cap, cap))
"""


@on_linux
def test_sizes_past_a_limit_are_refused_under_a_memory_cap():
    script = """
for call in sys.argv[1:]:
    try:
        jax.block_until_ready(eval(call))
        print(call, "was accepted")
    except ValueError:
        pass
    except Exception as error:
        print(call, "raised", type(error))
"""
    assert run_python(STATUS + CAPPED + script, *ABSURD) == ""


@on_linux
def test_a_kernel_that_runs_out_of_memory_raises():
    script = """
window = np.ones(4_194_301)  # A prime length needs several times that for its plan.
resource.setrlimit(resource.RLIMIT_DATA, (int(megabytes("VmData") + 150) * 2**20, cap))
try:
    dsp.host.spectrogram(x.astype(float), len(window), window=window, threads=2)
except MemoryError as error:
    print(error, dsp.host.spectrogram(x, 4, window="boxcar")[0, 5])
"""
    assert re.fullmatch(r"jaxdsp: .* 16\.0", run_python(STATUS + CAPPED + script))
