import itertools

import jax
import librosa
import numpy as np
import pytest
import scipy.special
from support import assert_close, nan_padded, noise

import jaxdsp as dsp
from jaxdsp.sequence import forced_align, viterbi


@pytest.mark.usefixtures("x64")
@pytest.mark.parametrize(("states", "least"), [(1, None), (3, None), (37, 0.02)])
def test_viterbi_is_librosas_alone_and_in_a_jitted_batch(states, least, path):
    rng = np.random.default_rng(states)
    clips = [rng.random((states, n)) * (rng.random((states, n)) > 0.2) for n in (50, 1, 23)]
    transition, first = rng.dirichlet(np.ones(states), states), rng.dirichlet(np.ones(states))
    options = {"p_init": first, "return_logp": True, "transition_min_prob": least}
    batch = dsp.Padded(*nan_padded(clips, 52))
    paths, logps = jax.jit(lambda p, T: viterbi(p, T, **options))(batch, transition)
    for clip, found, logp in zip(clips, paths.unpad(), np.asarray(logps), strict=True):
        theirs, (their_logp,) = librosa.sequence.viterbi(clip, transition, **options)
        np.testing.assert_array_equal(found, theirs)
        assert_close(logp, their_logp, 1e-12)
    np.testing.assert_array_equal(viterbi(clips[0], transition, **options)[0], paths.unpad()[0])


def test_viterbi_tells_small_differences_apart_after_a_million_frames():
    prob = np.full((2, 10**6), 1e-3, np.float32)
    prob[1, -5:] *= 1.001
    found = np.asarray(viterbi(prob, np.full((2, 2), 0.5)))
    assert np.flatnonzero(found).tolist() == [*range(10**6 - 5, 10**6)]


def spelled(classes, blank):
    return [c for c, _ in itertools.groupby(classes) if c != blank]


def best_of_all_paths(log_probs, labels, blank):
    classes, frames = log_probs.shape
    paths = (
        p for p in itertools.product(range(classes), repeat=frames) if spelled(p, blank) == labels
    )
    return max(paths, key=lambda p: log_probs[p, range(frames)].sum())


@pytest.mark.parametrize("blank", [0, 2])
def test_forced_align_finds_the_best_of_all_paths(blank, path):
    a, b = sorted({0, 1, 2} - {blank})
    texts = [[a, b, a], [a, a, b, b], [b], [], [a, a, a, a], [b, a]]
    clips = [
        scipy.special.log_softmax(3 * noise(3, n, seed=i), 0)
        for i, n in enumerate((7, 7, 5, 3, 7, 2))
    ]
    labels = dsp.Padded([text + [99] * (5 - len(text)) for text in texts], [*map(len, texts)])
    batch = dsp.Padded(*nan_padded(clips, 9))

    def align(*arguments):
        return forced_align(*arguments, blank=blank)

    for found, scores in (align(batch, labels), jax.jit(align)(batch, labels)):
        for clip, text, own, score in zip(clips, texts, found.unpad(), scores.unpad(), strict=True):
            assert tuple(own) == best_of_all_paths(clip, text, blank)
            assert_close(score, clip[own, range(len(own))])


def test_a_long_alignment_spells_its_labels():
    labels = np.random.default_rng(0).integers(1, 5, (2, 300))
    found, _ = forced_align(noise(2, 5, 1000), labels)
    assert [spelled(row, 0) for row in np.asarray(found)] == labels.tolist()


def test_under_jit_only_the_rows_that_cannot_be_aligned_are_marked(path):
    log_probs, labels = (
        noise(5, 4, 3),
        np.array([[1, 2, 3], [1, 1, 2], [1, 9, 2], [1, 2, 3], [3, 2, 1]]),
    )
    log_probs[3, 0, 0], log_probs[4, 2] = np.nan, -np.inf
    found, scores = jax.jit(forced_align)(log_probs, labels)
    assert found.tolist() == [[1, 2, 3], *[[-1] * 3] * 4]
    assert np.isnan(scores).tolist() == [[False] * 3, *[[True] * 3] * 4]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (
            lambda p: viterbi(np.log(p), np.eye(3)),
            "prob must be at least 0, and no logarithm; got -1.38",
        ),
        (lambda p: viterbi(p, np.eye(4)), r"transition must have shape \(3, 3\)"),
        (lambda p: viterbi(p, np.ones((3, 3))), "transition must sum to 1"),
        (lambda p: viterbi(p, np.eye(3), p_init=[1, 1, 1]), "p_init must sum to 1"),
        (lambda p: viterbi(p, np.ones((3, 3)) / 3, transition_min_prob=0.5), "at most 0.33"),
        (lambda p: forced_align(p, [1.0]), "labels must be integers"),
        (lambda p: forced_align(p, [1, 0]), "from 0 to 2, but not the blank 0; got 0"),
        (lambda p: forced_align(p, [1, 3]), "from 0 to 2, but not the blank 0; got 3"),
        (lambda p: forced_align(p, [1, 1, 2, 2]), "which need 6 frames; got 5"),
        (lambda p: forced_align(p, [[1], [2]]), r"labels must broadcast to shape \(1,\)"),
    ],
)
def test_bad_arguments(call, message):
    with pytest.raises((TypeError, ValueError), match=message):
        call(np.full((3, 5), 0.25))
