import inspect
import operator
import pickle
from pathlib import Path

import jax
import numpy as np
import pytest
import scipy.signal as ss
from contract_table import CASES, LEFT_TO_CHANCE, ON_HOST, SOS, fixed, values
from support import assert_close, assert_trees_close, nan_padded, noise, run_python

import jaxdsp as dsp

pytestmark = pytest.mark.native
# These take no signal, and return NumPy arrays anyway.
OF_FILTERS = {"freqz", "freqz_sos", "group_delay", "lfilter_zi", "sosfilt_zi", "mel_filters"}


def hosted(name):
    return operator.attrgetter(name.partition("[")[0].removeprefix("presets."))(dsp.host)


def test_every_array_function_is_on_the_host():
    assert set(ON_HOST) == set(CASES) - {"lfilter[traced]"}
    assert dsp.host.design is dsp.design
    for name in {*CASES, *OF_FILTERS, "fft.next_fast_len"}:
        assert pickle.loads(pickle.dumps(hosted(name))) is hosted(name)
    functions = [*map(hosted, CASES), dsp.host.signal.ShortTimeFFT.stft, dsp.host.signal.dlsim]
    assert all(
        "threads" in inspect.signature(f).parameters for f in functions if not inspect.isclass(f)
    )


@pytest.mark.usefixtures("on_cpu")
@pytest.mark.parametrize("name", ON_HOST)
def test_host_gives_the_jax_functions_numbers(name):
    """They are called plainly here, and test_contract.py holds such calls against programs."""
    case, theirs = ON_HOST[name], (CASES | fixed(dsp.augment, jax.random.key(0)))[name]
    clips = [
        case.input(size=size, seed=size) for size in (case.size, case.size // 2 + 1, case.shortest)
    ]
    strided = case.input(2, size=2 * case.size)[..., ::-2]
    given = [strided, dsp.Padded(*nan_padded(clips, case.size + 7))]
    with dsp.count_compilations() as compilations:
        results = [case.fn(x) for x in given]
    assert compilations.count == 0
    assert all(type(leaf) is np.ndarray for leaf in jax.tree.leaves(results))
    if name in LEFT_TO_CHANCE:
        pytest.skip("the host draws other numbers")
    with jax.enable_x64(name.startswith("signal.")):
        fn = jax.jit(theirs.fn) if name.startswith("augment.") else theirs.fn
        expected = [fn(x) for x in jax.device_put(given)]
    assert [y.dtype for y in jax.tree.leaves(results)] == [
        y.dtype for y in jax.tree.leaves(expected)
    ]
    assert_trees_close(results, expected, case.tolerance)


@pytest.mark.usefixtures("on_cpu")
@pytest.mark.parametrize("name", [name for name in ON_HOST if not name.startswith("signal.")])
def test_float64_stays_and_integers_of_any_byte_order_become_float32(name):
    case = ON_HOST[name]
    x = np.ceil(100 * case.input(dtype=np.float64).real)
    narrow = values(case.fn(x.astype(">f4" if case.full_scale else ">i2")))
    assert (values(case.fn(x)).real.dtype, narrow.real.dtype) == (np.float64, np.float32)
    np.testing.assert_array_equal(narrow, values(case.fn(x.astype(np.float32))))


@pytest.mark.parametrize(
    "call",
    [
        lambda x, **k: dsp.host.mfcc(x, 16000, 400, 160, **k),
        lambda x, **k: dsp.host.resample(x, 44100, 16000, **k),
        lambda x, **k: dsp.host.kaldi_fbank(x, use_energy=True, **k),
        lambda x, **k: dsp.host.loudness(x, 16000, **k),
        lambda x, **k: dsp.host.pitch_shift(x, 16000, 2, **k),
        lambda x, **k: dsp.host.conv1d(x, noise(5, 2, 9), stride=3, **k),
        lambda x, **k: dsp.host.losses.si_sdr(x, x[::-1], **k),
        lambda x, **k: dsp.host.augment.add_noise(0, x, **k),
    ],
)
def test_the_number_of_threads_changes_nothing(call):
    x = noise(2, 100_000)
    np.testing.assert_array_equal(call(x, threads=3), call(x))


def test_a_key_is_a_seed_or_a_generator():
    x, generator, gain = np.ones((4, 1)), np.random.default_rng(5), dsp.host.augment.gain
    np.testing.assert_array_equal(gain(5, x), gain(generator, x))
    assert (gain(5, x) != gain(generator, x)).all()
    with pytest.raises(TypeError, match=r"key must be a seed or a numpy\.random\.Generator"):
        gain(jax.random.key(0), x)
    with pytest.raises(ValueError, match="key must be from 0"):
        gain(-1, x)


def test_double_precision_states_and_dither():
    x, zi = noise(2, 500, dtype=float), noise(2, 2, 2, dtype=float)
    for actual, expected in zip(
        dsp.host.sosfilt(SOS, x, zi=zi), ss.sosfilt(SOS, x, zi=zi), strict=True
    ):
        assert_close(actual, expected, 1e-12)
    energy = dsp.host.kaldi_fbank(np.zeros(16000), use_energy=True, dither=1.0, key=0)[0]
    assert np.exp(energy).mean() == pytest.approx(399, rel=0.05)
    with pytest.raises(ValueError, match="threads must be from 1"):
        dsp.host.whisper(x, threads=0)


FORKING = """
import multiprocessing, threading, warnings
import jax, numpy as np, pytest, jaxdsp as dsp
warnings.simplefilter("ignore")
x = np.random.default_rng(0).standard_normal(131072).astype(np.float32)

def in_child(fn):
    child = multiprocessing.get_context("fork").Process(target=fn, daemon=True)
    child.start()
    child.join(60)
    assert child.exitcode == 0, child.exitcode
"""


@pytest.mark.each_jax
@pytest.mark.usefixtures("on_cpu")
def test_a_child_forked_after_jax_has_run():
    run_python(
        FORKING
        + """
expected = np.asarray(jax.jit(dsp.spectrogram)(x))
chain = dsp.stream.chain(dsp.stream.stft())
state = chain.init()
chain.step(state, x), chain.flush(state)
running = True

def busy(fn):
    n_fft = 100
    while running:
        n_fft = 100 + (n_fft + 1) % 700
        fn(n_fft)

work = [lambda n: dsp.host.spectrogram(x, n, threads=2), lambda n: np.asarray(dsp.spectrogram(x))]
threads = [threading.Thread(target=busy, args=[fn], daemon=True) for fn in work]
for thread in threads:
    thread.start()

def child():
    np.testing.assert_array_equal(dsp.host.spectrogram(x, threads=2), expected)
    streamed = lambda x: dsp.stream.run(dsp.stream.stft(), x, 99)
    stepped, flushed = lambda x: chain.step(state, x), lambda _: chain.flush(state)
    for call in (dsp.spectrogram, dsp.bucketed(dsp.stft), streamed, stepped, flushed):
        with pytest.raises(RuntimeError, match="jaxdsp.host.*spawn"):
            call(x)

for _ in range(25):
    in_child(child)
running = False
for thread in threads:
    thread.join()
"""
    )


@pytest.mark.each_jax
@pytest.mark.usefixtures("on_cpu")
@pytest.mark.parametrize("has_run", [True, False])
def test_every_function_runs_in_a_forked_child_and_starts_no_backend(has_run):
    run_python(
        FORKING
        + f"""
from contract_table import ON_HOST, values

def everything():
    return {{name: values(case.fn(case.input(2))) for name, case in ON_HOST.items()}}

expected = everything()
if {has_run}:
    jax.jit(dsp.spectrogram)(x), dsp.spectrogram(x)
    in_child(lambda: jax.tree.map(np.testing.assert_array_equal, everything(), expected))
else:
    jax.config.update("jax_num_cpu_devices", 3)  # This raises once a backend has started.
""",
        PYTHONPATH=str(Path(__file__).parents[1]),
    )


@pytest.mark.each_jax
@pytest.mark.usefixtures("on_cpu")
def test_host_starts_no_backend_so_a_later_child_may_use_jax():
    run_python(
        FORKING
        + """
features = dsp.host.whisper(dsp.host.sosfilt(dsp.design.butter(2, 0.5), dsp.host.resample(x, 3, 2)))
dsp.host.kaldi_fbank(dsp.pad_to_bucket([x]))
expected = dsp.host.melspectrogram(x, 16000)
in_child(lambda: np.testing.assert_array_equal(dsp.melspectrogram(x, 16000), expected))
"""
    )


@pytest.mark.each_jax
@pytest.mark.usefixtures("on_cpu")
@pytest.mark.parametrize("devices", [None, 3])
def test_a_fork_never_gives_a_setting_another_value(devices):
    run_python(
        FORKING
        + f"""
if {devices}:
    jax.config.update("jax_num_cpu_devices", {devices})
before, update, seen = repr(jax.config.values), jax.config.update, []

def watched(name, value):
    update(name, value)
    seen.append(repr(jax.config.values))

jax.config.update = watched
in_child(lambda: dsp.spectrogram(x))
assert {{*seen, repr(jax.config.values)}} == {{before}}
assert jax.device_count() == ({devices} or 1)
"""
    )


@pytest.mark.each_jax
@pytest.mark.parametrize("slow", ["an import", "a property"])
def test_a_fork_may_come_in_the_middle_of(slow):
    run_python(
        FORKING
        + f"""
import os, sys, time
from jaxdsp._ops.stft import transform
parent, inside = os.getpid(), threading.Event()

def stall():
    if os.getpid() == parent and not inside.is_set():
        inside.set()
        time.sleep(0.3)

class Finder:
    def find_spec(self, name, *_):
        if name == "scipy.signal._filter_design":
            stall()

if {slow == "an import"}:
    sys.meta_path.insert(0, Finder())
else:
    options = transform.framing_options
    transform.framing_options = lambda framing: stall() or options(framing)

def work():
    assert dsp.host.stft(x, 64, window=("kaiser", 5)).shape == (33, 8193)

threading.Thread(target=work).start()
assert inside.wait(60)
in_child(work)
"""
    )
