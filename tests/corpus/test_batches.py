import json

import numpy as np
import pytest
from support import noise, run_python

from jaxdsp.data import BucketedBatches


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
    shards = [list(BucketedBatches(clips, shard=(i, 3), **options)) for i in range(3)]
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
        BucketedBatches([np.ones(5)], max_samples=8, buckets=[4], lengths=[3])[0]


@pytest.mark.parametrize("seed", range(8))
def test_labels_stay_with_their_clips_in_one_shape_for_each_bucket(seed):
    rng = np.random.default_rng(seed)
    lengths, (multiple, shards) = rng.integers(0, 900, 50), rng.integers(1, 5, 2)
    clips = [noise(n, seed=n) for n in lengths]
    labels = [rng.integers(2**31, size=n // 30).tolist() for n in lengths]
    options = {"max_samples": 2000, "buckets": [20, 300, 900], "lengths": lengths, "seed": seed}
    seen, shapes = [], {}
    for shard in range(shards):
        for indices, batch, tokens in BucketedBatches(
            clips, shard=(shard, shards), labels=labels, batch_multiple=multiple, **options
        ):
            rows, size = batch.data.shape
            assert rows % multiple == 0
            assert rows == multiple or 2000 - multiple * size < rows * size <= 2000
            assert shapes.setdefault(size, tokens.data.shape) == tokens.data.shape
            assert (len(tokens.data), tokens.data.dtype) == (rows, np.int32)
            for index, clip, label in zip(indices, batch.unpad(), tokens.unpad(), strict=True):
                assert label.tolist() == (labels[index] if index >= 0 else [])
                assert clip.tolist() == (clips[index].tolist() if index >= 0 else [])
            seen += indices[indices >= 0].tolist()
    assert sorted(seen) == list(range(50))


def labelled(labels):
    return BucketedBatches(
        [np.ones(3)] * 2, max_samples=12, buckets=[4], lengths=[3, 3], labels=labels
    )[0][2]


def test_labels_may_be_classes_or_frames():
    classes = labelled(iter([7, 9]))
    assert (classes.data.tolist(), classes.lengths.tolist()) == ([[7], [9], [0]], [1, 1, 0])
    frames = labelled([np.full((2, 5), 0.5), np.ones((2, 3), int)])
    assert (frames.data.shape, frames.data.dtype, frames.data.sum()) == ((3, 2, 5), np.float32, 11)


@pytest.mark.parametrize(
    ("labels", "message"),
    [
        (["yes", "no"], r"labels\[0\] must be a number or an array of numbers.* got 'yes'"),
        ([1], "one entry for each of 2 clips, got 1"),
        ([[1], [[1]]], "differ only in their last axis"),
        ([1, 2**31], r"labels\[1\] must hold values of type int32"),
    ],
)
def test_bad_labels(labels, message):
    with pytest.raises((TypeError, ValueError), match=message):
        labelled(labels)


@pytest.mark.parametrize(
    ("too_long", "expected"),
    [
        ("crop", [([0, 1, -1], [4, 3, 0]), ([2, 3], [6, 6])]),
        ("drop", [([1, -1, -1], [3, 0, 0]), ([3, -1], [6, 0])]),
    ],
)
def test_what_is_too_long_is_cropped_or_dropped(too_long, expected):
    # The first has one sample more than was promised, and the third is beyond the last bucket.
    clips = [np.arange(n, dtype=np.float32) for n in (5, 3, 50, 6)]
    batches = BucketedBatches(
        clips,
        max_samples=12,
        buckets=[4, 6],
        lengths=[4, 3, 50, 6],
        labels=range(4),
        too_long=too_long,
    )
    for (indices, batch, labels), (wanted, lengths) in zip(batches, expected, strict=True):
        assert (indices.tolist(), batch.lengths.tolist()) == (wanted, lengths)
        assert [row.tolist() for row in batch.unpad()] == [list(range(n)) for n in lengths]
        assert [row.tolist() for row in labels.unpad()] == [[i] * (i >= 0) for i in wanted]


def test_max_samples_bounds_a_clip_too():
    options = {"max_samples": 3000, "lengths": [2999, 3001]}
    clips = [np.ones((2, n)) for n in options["lengths"]]
    cropped = BucketedBatches(clips, too_long="crop", **options)
    assert [(b.data.shape, *b.lengths) for _, b in cropped] == [
        ((1, 2, 3000), n) for n in (2999, 3000)
    ]
    assert [i.tolist() for i, _ in BucketedBatches(clips, too_long="drop", **options)] == [[0]]
    indices, empty = BucketedBatches(clips[1:], max_samples=9, lengths=[9], too_long="drop")[0]
    assert (indices.tolist(), empty.data.shape, empty.data.any()) == ([-1], (1, 2, 9), False)
    with pytest.raises(ValueError, match="would leave no clip: the shortest has 2999"):
        BucketedBatches(clips, buckets=[100], too_long="drop", **options)
    with pytest.raises(ValueError, match="too_long must be one of"):
        BucketedBatches(clips, too_long="pad", **options)


def test_an_older_checkpoint_restores_after_the_upgrade_step():
    # The state after eleven steps, and the rest of that run, as commit d78f2df gave them.
    state = {
        "version": 2,
        "last_seen_indices": {"0": 10},
        "last_worker_index": -1,
        "worker_count": 0,
        "data_source": "BucketedBatches(20 batches, 83909407616a)",
    }
    rest = [[16, 15], [1, 0, 6, -1, -1, -1], [29], [20], [14, 11, 9], [22], [28], [-1], [27]]
    script = """
import json, sys, grain, numpy as np, jaxdsp as dsp
clips = [np.ones(n) for n in range(10, 400, 13)]
batches = dsp.data.BucketedBatches(
    clips, max_samples=600, buckets=[100, 200], lengths=map(len, clips), seed=3, epochs=2,
    shard=(1, 2),
)
sampler = grain.samplers.IndexSampler(len(batches), num_epochs=1)
steps = iter(grain.DataLoader(data_source=batches, sampler=sampler))
state = json.loads(sys.argv[1]) | {"sampler": repr(sampler)}
state["data_source"] = repr(batches)
steps.set_state(json.dumps(state).encode())
print([indices.tolist() for indices, _ in steps])
"""
    assert json.loads(run_python(script, json.dumps(state))) == rest
