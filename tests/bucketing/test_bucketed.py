import threading

import chex
import cloudpickle
import jax
import numpy as np
import pytest
from support import assert_close, noise, run_python

import jaxdsp as dsp


@pytest.mark.each_jax
def test_200_lengths_need_few_compilations():
    lengths = np.random.default_rng(0).integers(16000, 640001, 198).tolist()
    x, features = (
        noise(640000),
        dsp.bucketed(chex.assert_max_traces(lambda x: dsp.presets.whisper(x), 24)),
    )
    with dsp.count_compilations() as compilations:
        for n in [16000, 640000, *lengths]:
            assert features(x[:n]).shape == (80, n // 160)
    assert 1 < compilations.count <= 24


@pytest.mark.parametrize("max_samples", [None, 5000])
def test_the_number_of_clips_does_not_cause_compilations(max_samples):
    clips = [noise(n, seed=n) for n in (900, 1900, 1000, 0, 1500, 950, 990, 7, 2000)]
    double = dsp.bucketed(lambda x: dsp.lfilter([2], [1], x), [1000, 2000], max_samples=max_samples)
    with dsp.count_compilations() as compilations:
        for count in range(len(clips) + 1):
            for result, clip in zip(double(clips[:count]), clips[:count], strict=True):
                np.testing.assert_array_equal(result, 2 * clip)
        double(clips[0])
    assert compilations.count == 2


@pytest.mark.parametrize("max_samples", [None, 9000])
def test_arguments_pytrees_and_mixed_channels(max_samples):
    def fn(x, gain, *, shift):
        return {"scaled": x.map(lambda v: gain * v + shift), "total": x.data.sum()}

    clips = [noise(2, 30), noise(50), np.arange(4, dtype=np.int16)]
    for result, clip in zip(
        dsp.bucketed(fn, max_samples=max_samples)(clips, 3.0, shift=1.0), clips, strict=True
    ):
        assert_close(result["scaled"], 3 * clip + 1)
        assert_close(result["total"], clip.sum())
        assert result["scaled"].flags.writeable


@pytest.mark.parametrize("lengths", [2500, range(900, 2501), [10, 1100, 1500, 1999, 2001]])
def test_warmup_leaves_nothing_to_compile(lengths):
    scale = dsp.bucketed(lambda x, gain: x.map(lambda v: gain * v))
    scale.warmup(lengths, 1.0, shape=(2,))
    with dsp.count_compilations() as compilations:
        scale([noise(2, n) for n in range(0, 2501, 50)], 2.0)
    assert compilations.count == 0


@pytest.mark.parametrize("max_samples", [None, 5000])
def test_audio_and_transcripts_are_padded_apart(max_samples):
    def fn(gain, audio, labels):
        assert (audio.data.dtype, labels.data.dtype) == (np.float32, np.int32)
        return gain * audio.data.sum(), labels, labels.data.shape[-1]

    run = dsp.bucketed(fn, [[1000, 2000], [4, 8]], max_samples=max_samples, argnums=(1, 2))
    clips = [np.ones(n, np.int16) for n in (900, 1900, 950, 10)]
    texts = [[2**24 + 1, 2], np.arange(7), np.arange(5), []]
    run.warmup(2000, 2.0, texts)
    with dsp.count_compilations() as compilations:
        results = [*run(2.0, clips, texts), run(2.0, clips[0], texts[0])]
    assert compilations.count == 0
    assert [(total, labels.tolist(), size) for total, labels, size in results] == [
        (1800, [2**24 + 1, 2], 4),
        (3800, [*range(7)], 8),
        (1900, [*range(5)], 8),
        (20, [], 4),
        (1800, [2**24 + 1, 2], 4),
    ]


def test_an_estimate_and_its_target():
    loss, x = dsp.bucketed(dsp.losses.si_sdr, argnums=(0, 1)), noise(2, 1500, dtype=float)
    loss.warmup(1500, None)
    estimate, target = x - x.mean(1, keepdims=True)
    part = target * (estimate @ target) / (target @ target)
    with dsp.count_compilations() as compilations:
        result = loss(estimate, target)
    assert compilations.count == 0
    assert_close(result, -10 * np.log10((part @ part) / ((estimate - part) ** 2).sum()), 1e-4)


def test_labels_stay_integers():
    batch = dsp.pad_to_bucket([[2**24 + 1, 5], [], np.uint8([7])], [3], dtype=np.int32)
    assert batch.data.dtype == np.int32
    assert batch.data.tolist() == [[2**24 + 1, 5, 0], [0, 0, 0], [7, 0, 0]]


def test_time_major_results_are_refused():
    logits = dsp.bucketed(lambda x: dsp.Padded(x.data.T, x.lengths))
    with pytest.raises(
        ValueError, match=r"got 900 for data \(1024, 5\). Time must be the last axis"
    ):
        logits(noise(5, 900))


def test_warmup_compiles_side_by_side_and_counts(capsys, monkeypatch):
    together, compile_one = threading.Barrier(2), jax.stages.Lowered.compile

    def compile_with_another(program):
        together.wait(60)
        return compile_one(program)

    monkeypatch.setattr(jax.stages.Lowered, "compile", compile_with_another)
    with dsp.count_compilations() as compilations:
        dsp.bucketed(lambda x: x.data.sum(), [10, 20, 30, 40]).warmup(40)
    assert compilations.count == 4
    assert capsys.readouterr().err.endswith("\rjaxdsp: 4 of 4 buckets compiled\n")


@pytest.mark.each_jax
def test_the_persistent_cache_serves_a_second_process(tmp_path):
    script = """
import jax, jaxdsp as dsp
events = []
jax.monitoring.register_event_listener(lambda event, **_: events.append(event))
def features(x, key):
    x = dsp.augment.add_noise(key, dsp.augment.speed(key, x))
    return dsp.augment.spec_augment(key, dsp.presets.whisper(x))
dsp.bucketed(features).warmup([16000, 32000], jax.random.key(0))
print(*(events.count(f"/jax/compilation_cache/cache_{kind}") for kind in ("hits", "misses")))
"""
    env = {
        "JAX_COMPILATION_CACHE_DIR": str(tmp_path),
        "JAX_PERSISTENT_CACHE_MIN_COMPILE_TIME_SECS": "0",
    }
    first, second = ([*map(int, run_python(script, **env).split())] for _ in range(2))
    assert first[1] >= 2
    assert second == [sum(first), 0]


def test_batches_cover_every_clip_once_in_few_shapes():
    clips = [noise(n, seed=n) for n in np.random.default_rng(0).integers(0, 5000, 80)]
    seen, shapes = [], set()
    for indices, batch in dsp.batches(clips, max_samples=4500, buckets=[500, 2000, 5000]):
        shapes.add(batch.data.shape)
        seen += indices.tolist()
        assert not batch.lengths[len(indices) :].any()
        for index, row in zip(indices, batch.unpad(), strict=False):
            np.testing.assert_array_equal(row, clips[index])
    assert sorted(seen) == list(range(80))
    assert shapes == {(9, 500), (2, 2000), (1, 5000)}


def test_pad_to_bucket_stays_on_the_host():
    clips = [jax.numpy.ones((2, 5)), np.ones((2, 9), np.int16)]
    with dsp.count_compilations() as compilations:
        batch = dsp.pad_to_bucket(clips, dsp.Buckets([16]))
    assert compilations.count == 0
    assert isinstance(batch.data, np.ndarray)
    assert (batch.data.shape, batch.data.dtype, batch.data.sum()) == ((2, 2, 16), np.float32, 28)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: dsp.pad_to_bucket([]), "at least one clip"),
        (lambda: dsp.pad_to_bucket([noise(2, 5), noise(5)]), r"\(5,\) for clips\[1\]"),
        (lambda: dsp.pad_to_bucket([1.0, 2.0]), r"clips\[0\] must have shape"),
        (lambda: dsp.pad_to_bucket([noise(5)], 16), "buckets must be"),
        (lambda: dsp.batches([noise(5)], max_samples=0), "max_samples must be from 1"),
        (lambda: jax.jit(dsp.bucketed(dsp.stft))(noise(5)), "pad outside jit"),
        (lambda: dsp.pad_to_bucket([[1.5]], dtype=int), r"clips\[0\] must hold .* got 1.5"),
        (lambda: dsp.pad_to_bucket([[300]], dtype=np.uint8), "of type uint8, got 300"),
        (lambda: dsp.pad_to_bucket([[1]], dtype=str), "dtype must be a type of numbers"),
        (lambda: dsp.bucketed(dsp.stft, argnums=(0, 0)), "argnums must be one or more different"),
        (lambda: dsp.bucketed(dsp.stft, [[5], [6]]), "one entry for each of argnums"),
        (lambda: dsp.bucketed(dsp.convolve, argnums=(0, 1))(noise(5)), "given by position"),
        (lambda: dsp.bucketed(dsp.convolve, argnums=(0, 1))([noise(5)], []), "hold 1 clips, got 0"),
        (lambda: dsp.bucketed(dsp.convolve, argnums=(0, 1))(noise(5), [2**40]), "of type int32"),
    ],
)
def test_bad_arguments(call, message):
    with pytest.raises((ValueError, TypeError), match=message):
        call()


def test_it_and_a_stream_travel_to_a_worker_as_loaders_send_them(tmp_path):
    double = dsp.bucketed(lambda x: dsp.lfilter([2], [1], x))
    running = dsp.stream.chain(dsp.stream.sosfilt([1, 0, 0, 1, -1, 0]))
    double(np.ones(3))
    (tmp_path / "sent").write_bytes(cloudpickle.dumps((double, running)))
    code = """
import pathlib, pickle, sys, numpy as np, jaxdsp as dsp
double, running = pickle.loads(pathlib.Path(sys.argv[1]).read_bytes())
print(dsp.stream.run(running, double(np.ones(3)), 2))
"""
    assert run_python(code, tmp_path / "sent") == "[2. 4. 6.]"


def padded_size(x):
    return np.int32(x.data.shape[-1])


@pytest.mark.usefixtures("on_cpu")
def test_a_light_function_shares_a_larger_bucket_until_its_own_pays(monkeypatch):
    own, clips = dsp.Buckets.geometric(), [noise(n) for n in (2000, 90000, 30000)]
    fn = dsp.bucketed(lambda x: (padded_size(x), x.map(abs)))
    with dsp.count_compilations() as compilations:
        results = [*fn(clips), fn(clips[0])]
    assert compilations.count == 1
    for (size, y), clip in zip(results, [*clips, clips[0]], strict=True):
        assert size == own(90000)
        np.testing.assert_array_equal(y, abs(clip))
    monkeypatch.setattr("jaxdsp._bucketing.sharing._SECONDS_TO_COMPILE", 1e-3)
    sizes = [fn(clips[0])[0] for _ in range(100)]
    assert (sizes[0], sizes[-1]) == (own(90000), own(2000))


@pytest.mark.parametrize("case", ["heavy", "a loop", "given buckets", "warmed up"])
def test_other_clips_run_in_their_own_buckets(case):
    def fn(x):
        if case == "heavy":
            return padded_size(x), jax.numpy.tanh(x.data[:, None] + np.arange(20000.0)).sum()
        if case == "a loop":
            return padded_size(x), jax.lax.scan(lambda s, v: (s / 2 + v, None), 0.0, x.data)[0]
        return padded_size(x), x

    own = dsp.Buckets.geometric()
    run = dsp.bucketed(fn, own if case == "given buckets" else None)
    if case == "warmed up":
        run.warmup([1000, 30000])
    assert [size for size, _ in run([noise(30000), noise(1000)])] == [own(30000), own(1000)]


def test_a_list_compiles_its_new_buckets_once_and_quietly(capsys):
    run = dsp.bucketed(lambda x: x, [10, 20, 30])
    with dsp.count_compilations() as compilations:
        results = run([noise(n) for n in (5, 25, 15, 6)])
    assert [len(y) for y in results] == [5, 25, 15, 6]
    assert (compilations.count, capsys.readouterr().err) == (3, "")


def test_a_size_that_the_function_refused_is_not_shared():
    def up_to_a_second(x):
        if x.data.shape[-1] > 16000:
            raise ValueError("too long")
        return x

    run = dsp.bucketed(up_to_a_second)
    with pytest.raises(ValueError, match="too long"):
        run(noise(50000))
    assert run(noise(900)).shape == (900,)
