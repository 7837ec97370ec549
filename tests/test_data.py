import numpy as np
import pytest
import soundfile
from support import assert_close, noise, run_python, tone

import jaxdsp as dsp


@pytest.fixture
def folder(tmp_path):
    for i in range(23):
        rate = [16000, 44100][i % 2]
        soundfile.write(
            tmp_path / f"{i:02}.flac", tone(100 * (i + 1), 0.5, rate * (i + 3) // 50, rate), rate
        )
    return tmp_path


def test_the_source_decodes_and_resamples(folder):
    source = dsp.data.AudioSource(folder, sample_rate=16000)
    assert (
        source.lengths.tolist()
        == [len(clip) for clip in source]
        == [320 * (i + 3) for i in range(23)]
    )
    assert_close(source[5][100:-100], tone(600, 0.5, 2560)[100:-100], 1e-3)
    with pytest.raises(FileNotFoundError):
        dsp.data.AudioSource(folder / "typo", sample_rate=16000)


def test_shards_cover_each_epoch_once_in_the_same_few_shapes():
    lengths = np.random.default_rng(0).integers(0, 900, 41)
    clips = [noise(2, n, seed=n) for n in lengths]
    options = {
        "max_samples": 2000,
        "buckets": [300, 900],
        "lengths": lengths,
        "seed": 1,
        "epochs": 2,
    }
    shards = [list(dsp.data.BucketedBatches(clips, shard=(i, 3), **options)) for i in range(3)]
    assert {batch.data.shape for _, batch in shards[0]} == {(6, 2, 300), (2, 2, 900)}
    order = []
    for step in zip(*shards, strict=True):
        assert len({batch.data.shape for _, batch in step}) == 1
        for indices, batch in step:
            for index, row in zip(indices, batch.unpad(), strict=True):
                np.testing.assert_array_equal(row, clips[index] if index >= 0 else np.zeros((2, 0)))
            order += indices[indices >= 0].tolist()
    assert sorted(order[:41]) == sorted(order[41:]) == list(range(41))
    assert order[:41] != order[41:]


def test_a_clip_longer_than_promised_is_an_error():
    with pytest.raises(ValueError, match=r"source\[0\] must fit shape \(4,\)"):
        dsp.data.BucketedBatches([np.ones(5)], max_samples=8, buckets=[4], lengths=[3])[0]


def test_grain_workers_are_deterministic_and_resume(folder):
    script = """
import sys, absl.flags, grain, jax, numpy as np, jaxdsp as dsp
absl.flags.FLAGS.mark_as_parsed()
source = dsp.data.AudioSource(sys.argv[1], sample_rate=16000)
batches = dsp.data.BucketedBatches(source, max_samples=16000, seed=0, epochs=2)
dataset = grain.MapDataset.source(batches).map(lambda item: dsp.host.whisper(item[1]))
workers = dataset.to_iter_dataset().mp_prefetch(grain.MultiprocessingOptions(num_workers=2))
first = iter(workers)
seen = [next(first) for _ in range(5)]
resumed = iter(workers)
resumed.set_state(first.get_state())
first.close()
seen += list(resumed)
for actual, (_, batch) in zip(seen, batches, strict=True):
    jax.tree.map(np.testing.assert_array_equal, actual, dsp.host.whisper(batch))
"""
    run_python(script, folder)
