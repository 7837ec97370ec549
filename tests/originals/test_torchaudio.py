"""The look-up table for torchaudio, and aligning real speech. Run with `make test-originals`."""

import numpy as np
import pytest
import torch
import torchaudio
import transformers
from look_up import check_line, check_whole, lines
from support import assert_close, noise

import jaxdsp as dsp

F = torchaudio.functional


def tensor(array):
    return torch.tensor(np.array(array))


def test_every_function_is_listed():
    check_whole("torchaudio.md", [F])


@pytest.mark.parametrize(("module", "call", "line"), lines("torchaudio.md"))
def test_a_line_gives_what_torchaudio_does(module, call, line):
    check_line("torchaudio.md", module, call, line, tensor)


@pytest.mark.parametrize("frames", [50, 333, 1500])
@pytest.mark.parametrize(("center", "variance"), [(False, False), (False, True), (True, True)])
def test_sliding_cmvn_with_kaldis_settings(frames, center, variance):
    x = 5 + noise(13, frames, dtype=float)
    expected = F.sliding_window_cmn(tensor(x.T), center=center, norm_vars=variance).T
    assert_close(dsp.cmvn(x, window=600, center=center, variance=variance), expected, 1e-4)


def test_word_times_from_wav2vec2(data):
    processor = transformers.Wav2Vec2Processor.from_pretrained("facebook/wav2vec2-base-960h")
    model = transformers.Wav2Vec2ForCTC.from_pretrained("facebook/wav2vec2-base-960h")
    x = dsp.io.load(data / "speech/jfk.flac", sample_rate=16000, mono=True)[0]
    words = (
        "AND SO MY FELLOW AMERICANS ASK NOT WHAT YOUR COUNTRY CAN DO FOR YOU "
        "ASK WHAT YOU CAN DO FOR YOUR COUNTRY"
    )
    labels = np.int32([processor.tokenizer(words).input_ids])
    log_probs = model(tensor(dsp.presets.wav2vec2(x))).logits.log_softmax(-1).detach()

    classes, scores = dsp.sequence.forced_align(log_probs.numpy().mT, labels)
    their_classes, their_scores = F.forced_align(log_probs, tensor(labels))
    np.testing.assert_array_equal(classes, their_classes)
    assert_close(scores, their_scores)

    # As in docs/sequences.md. A frame of this model is 20 ms.
    path, space = np.asarray(classes[0]), processor.tokenizer.word_delimiter_token_id
    word = np.cumsum((path == space) & (np.diff(path, prepend=0) != 0))
    spans = [np.flatnonzero((word == i) & (path != 0) & (path != space)) for i in range(22)]
    starts, ends = np.array([(span[0], span[-1] + 1) for span in spans]).T * 0.02
    print(*zip(words.split(), starts.round(2), ends.round(2), strict=True), sep="\n")

    # The speaker's three long pauses, found from the level alone, lie between the right words.
    sounds = dsp.split(x[0, :160_000], top_db=20).unpad()[0] / 16000
    longest = np.sort(np.argsort(sounds[0, 1:] - sounds[1, :-1])[-3:])
    after = np.array([4, 6, 13])  # "Americans", "not" and "you"
    np.testing.assert_allclose(ends[after], sounds[1, longest], atol=0.25)
    # CTC marks a letter late in its sound.
    np.testing.assert_allclose(starts[after + 1] - 0.15, sounds[0, longest + 1], atol=0.15)
