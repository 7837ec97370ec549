import json
import os
import pickle
import sys
from pathlib import Path

import numpy as np
import pytest
from corpora import (
    FORMS,
    RATE,
    assert_holds,
    clip,
    encoded,
    extract,
    members,
    write_corpus,
    write_tar,
)

from jaxdsp.data import AudioSource, FeatureSource, Segment

pytestmark = pytest.mark.usefixtures("in_tmp_path")


def keys(inputs):
    return list(AudioSource(inputs, sample_rate=RATE).keys)


@pytest.mark.parametrize("form", FORMS)
def test_a_source_and_an_extraction_find_the_same(form):
    inputs = write_corpus("in", form)
    source = pickle.loads(pickle.dumps(AudioSource(inputs, sample_rate=RATE)))
    for n, x in enumerate(source):
        np.testing.assert_array_equal(x, clip(n))
    extract(inputs, "out")
    stored = assert_holds("out", range(12))
    assert stored.keys == source.keys
    assert stored.records == (source.records or [{}] * 12)
    assert repr(source) == repr(AudioSource(f"file://{os.path.abspath(inputs)}", sample_rate=RATE))


def test_a_globs_keys_start_at_its_first_wildcard():
    for name in (
        "in/a/1.flac",
        "in/a/deep/2.flac",
        "in/b/1.flac",
        "in/b/notes.json",
        "in/[b].flac",
    ):
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_bytes(encoded(clip(0)))
    everything = ["[b].flac", "a/1.flac", "a/deep/2.flac", "b/1.flac"]
    assert keys("in") == keys("in/*") == keys("in/**") == keys("in/**/*.flac") == everything
    assert keys("in/?/1.flac") == ["a/1.flac", "b/1.flac"]
    assert keys("in/a/*.flac") == ["1.flac"]
    assert keys("in/[b].flac") == ["[b].flac"]
    with pytest.raises(FileNotFoundError, match="No file has this name or matches it"):
        keys("in/*.wav")
    with pytest.raises(ValueError, match=r"clips 0 and 2 share the key '1\.flac'"):
        keys(["in/a", "in/b"])


def test_a_folder_with_audio_leaves_its_archives_out_and_says_so():
    write_corpus("in", "files", 2)
    write_tar("in/download.tar.gz", members([5]), "w:gz")
    with pytest.warns(UserWarning, match="its 1 shards were left out.*download.tar.gz"):
        assert keys("in") == ["u000.flac", "u001.flac"]


def test_the_output_is_no_input_though_it_lies_among_them():
    write_corpus("in", "parquet")
    for done in (0, 12):
        assert extract("in", "in/out", format="parquet").up_to_date == done


def test_a_linked_shard_is_known_by_the_links_name():
    os.symlink(write_tar("blob", members([0])), "train.tar")
    assert keys("train.tar") == ["u000"]


def test_segments_have_keys_of_their_times():
    write_corpus("audio", "files", 2, scale=40)
    lines = [
        {"audio_filepath": "../audio/u000.flac", "offset": 0, "duration": 0.5},
        {"audio_filepath": "../audio/u000.flac", "offset": "1.25"},
        {"audio_filepath": os.path.abspath("audio/u001.flac"), "duration": 1},
    ]
    os.mkdir("lists")
    Path("lists/a.jsonl").write_text("\n".join(map(json.dumps, lines)))
    inputs = ["lists/a.jsonl", Segment("audio/u001.flac", 1, 0.25)]
    expected = {
        "../audio/u000.flac@0.0+0.5": clip(0, 40)[:4000],
        "../audio/u000.flac@1.25": clip(0, 40)[10000:],
        os.path.abspath("audio/u001.flac")[1:]: clip(1, 40)[:8000],
        "u001.flac@1.0+0.25": clip(1, 40)[8000:10000],
    }
    assert keys(inputs) == list(expected)
    extract(inputs, "out", np.copy)
    stored = FeatureSource("out")
    np.testing.assert_equal(dict(zip(stored.keys, stored, strict=True)), expected)


@pytest.mark.parametrize(
    ("module", "inputs", "options"),
    [
        ("pyarrow", "a.parquet", {}),
        ("pyarrow", "a.tar", {"format": "parquet"}),
        ("fsspec", "memory://a.tar", {}),
    ],
)
def test_a_missing_extra_gives_the_command_to_install_it(monkeypatch, module, inputs, options):
    Path("a.parquet").touch()
    write_tar("a.tar", members([0]))
    for name in [module, *(name for name in sys.modules if name.startswith(f"{module}."))]:
        monkeypatch.setitem(sys.modules, name, None)
    with pytest.raises(ImportError, match=f"run `pip install {module}`"):
        extract(inputs, "out", **options)
    assert extract("a.tar", "out").written == 1
