import datetime
import os
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from corpora import FORMATS, RATE, assert_holds, clip, encoded, extract, write_parquet

from jaxdsp._inputs import example, parquet
from jaxdsp.data import AudioSource

pytestmark = [
    pytest.mark.usefixtures("in_tmp_path"),
    pytest.mark.filterwarnings("ignore:the report"),
]


def test_rows_have_keys_of_their_place_and_keep_their_columns():
    extras = {
        "id": [7] * 5,
        "words": [["a", "b"]] * 5,
        "meta": pa.array(['{"a": 1}'] * 5, pa.json_()),
        "day": [datetime.date(2020, 1, 2)] * 5,
        "thumbnail": [b"\xff"] * 5,
    }
    for language, numbers in (("de", range(5)), ("en", range(5, 10))):
        write_parquet(f"in/{language}/train.parquet", numbers, **extras)
    source = AudioSource("in", sample_rate=RATE)
    assert source.keys == tuple(f"{la}/train/00000{i}" for la in ("de", "en") for i in range(5))
    fields = {
        "audio": {"path": "clip.flac"},
        "txt": "text 6",
        "id": 7,
        "words": ["a", "b"],
        "meta": {"a": 1},
    }
    assert source.records[6] == fields | {"day": datetime.date(2020, 1, 2)}
    for n in np.random.default_rng(0).permutation(10):
        np.testing.assert_array_equal(source[n], clip(n))
    for format in FORMATS:
        extract("in", format, format=format)
        stored = assert_holds(format, range(10))
        assert (stored.keys, stored.records[6]) == (source.keys, fields | {"day": "2020-01-02"})


def test_a_row_may_name_a_file_or_lack_its_audio():
    os.mkdir("in")
    for n in (1, 2):
        Path(f"in/{n}.flac").write_bytes(encoded(clip(n)))
    rows = [
        {"bytes": encoded(clip(0))},
        {"path": "1.flac"},
        {"path": os.path.abspath("in/2.flac")},
        None,
        {},
    ]
    pq.write_table(pa.table({"speech": rows}), "in/a.parquet")
    source = AudioSource("in/a.parquet", sample_rate=RATE)
    assert [len(source[i]) for i in range(3)] == [400, 401, 402]
    with pytest.raises(ValueError, match=r"clip 3: row 3 in .*a\.parquet has no audio"):
        source[3]
    assert list(extract("in/a.parquet", "out").failed) == ["a/000003", "a/000004"]
    assert_holds("out", range(3))


def test_a_named_file_is_found_among_large_rows():
    Path("1.flac").write_bytes(encoded(clip(1, 30)))
    rows = [{"bytes": encoded(clip(0, 30)), "path": "0.flac"}, {"path": os.path.abspath("1.flac")}]
    pq.write_table(pa.table({"audio": rows}), "a.parquet")
    assert AudioSource("a.parquet", sample_rate=RATE).lengths.tolist() == [12000, 12030]


def test_the_audio_column_is_found_or_asked_for():
    columns = {name: [{"bytes": encoded(clip(n)), "path": "x"}] for n, name in enumerate("ab")}
    pq.write_table(pa.table(columns), "two.parquet")
    pq.write_table(pa.table({"text": ["a"]}), "none.parquet")
    Path("junk.parquet").write_bytes(b"version https://git-lfs")
    assert AudioSource("two.parquet", sample_rate=RATE, audio_field="b").lengths == [401]
    for name, message in {
        "two": r"needs the audio field to be one of \['a', 'b'\]",
        "none": r"must have a column of \{bytes, path\}.* it has \['text'\]",
        "junk": "junk.parquet could not be read as Parquet",
    }.items():
        with pytest.raises(ValueError, match=message):
            AudioSource(f"{name}.parquet", sample_rate=RATE)
    assert len(extract("*.parquet", "out").failed) == 3


@pytest.mark.parametrize(
    ("module", "limit", "size", "failed"),
    [
        (example, "MOST_ENTRY_BYTES", 2000, 3),
        (example, "MOST_ENTRY_BYTES", 9000, 1),
        (parquet, "MOST_GROUP_BYTES", 9000, 3),
    ],
)
def test_a_row_or_a_row_group_past_the_limit_is_refused(monkeypatch, module, limit, size, failed):
    write_parquet("a.parquet", [0, 1, 2, 6000, 4, 5])
    monkeypatch.setattr(module, limit, size)
    report = extract("a.parquet", "out")
    assert [f"the limit is {size}" in cause for cause in report.failed.values()] == [True] * failed
    assert report.written == 6 - failed


@pytest.mark.parametrize("format", FORMATS)
def test_a_file_that_loses_a_row_doubles_none(format):
    extract(write_parquet("a.parquet", range(5)), "out", format=format)
    source = AudioSource("a.parquet", sample_rate=RATE)
    extract(write_parquet("a.parquet", [0, 2, 3, 4]), "out", format=format)
    assert_holds("out", [0, 2, 3, 4])
    with pytest.raises(ValueError, match="has changed since"):
        source[1]


def test_damage_anywhere_is_a_named_failure():
    content, rng = (
        Path(write_parquet("whole.parquet", range(6))).read_bytes(),
        np.random.default_rng(0),
    )
    failures = 0
    for i in range(60):
        damaged = np.frombuffer(content, np.uint8).copy()
        damaged[
            rng.integers(len(content) - (len(content) if i % 2 else 1500), len(content), 3)
        ] ^= 0x55
        Path("a.parquet").write_bytes(damaged)
        report = extract("a.parquet", f"out{i}", check_fn=False)
        assert all("a.parquet" in cause or "clip" in cause for cause in report.failed.values())
        failures += bool(report.failed)
    assert failures > 20
