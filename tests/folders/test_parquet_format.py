import json
import os
import pickle
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from click.testing import CliRunner
from corpora import RATE, assert_holds, clip, encoded, extract, two_rows, write_corpus

import jaxdsp as dsp
from jaxdsp._cli.main import main
from jaxdsp._folders import parquet_writer
from jaxdsp.data import FeatureSource

pytestmark = [
    pytest.mark.usefixtures("in_tmp_path"),
    pytest.mark.filterwarnings("ignore:the report"),
]


def test_the_command_writes_one_table_that_pyarrow_reads():
    inputs = write_corpus("in", "tar", scale=10)
    for format in ("parquet", "npy"):
        command = ["features", inputs, "--out", format, "--format", format, "--plot"]
        assert CliRunner().invoke(main, command, catch_exceptions=False).exit_code == 0
    table = pq.read_table("parquet")
    assert table.column_names == ["key", "features", "shape", "txt", "origin"]
    assert json.loads(table.schema.metadata[b"jaxdsp"])["format_version"] == 2
    for n, row in enumerate(table.sort_by("key").to_pylist()):
        expected = dsp.host.whisper(dsp.host.resample(clip(n, 10), RATE, 16000))
        np.testing.assert_allclose(np.reshape(row["features"], row["shape"]), expected, atol=1e-4)
        assert (row["txt"], row["origin"]["seconds"]) == (f"text {n}", (400 + n) / 800)
    assert repr(FeatureSource("parquet")) == repr(FeatureSource("npy"))


def test_parts_have_a_size_and_small_row_groups(monkeypatch):
    monkeypatch.setattr(parquet_writer, "PART_BYTES", 2**21)
    extract(write_corpus("in", "files", 24, scale=80), "out", format="parquet")
    parts = sorted(Path("out").glob("*.parquet"), key=os.path.getsize)
    assert [2**21 <= os.path.getsize(part) < 3 * 2**20 for part in parts[1:]] == [True] * 2
    assert pq.ParquetFile(parts[-1]).num_row_groups == 2
    source = pickle.loads(pickle.dumps(assert_holds("out", range(24), scale=80)))
    for n in np.random.default_rng(0).integers(-24, 24, 30):
        np.testing.assert_array_equal(source[n][0], clip(n % 24, 80))


def test_fields_of_any_kind_become_columns_that_all_parts_share():
    write_corpus("in", "files", 4)
    lines = [
        {"n": 1, "key": "C major", "key_": 1, "mixed": 1, "rare": None, "huge": 2**70},
        {"n": 2, "flag": True, "nested": {"a": [1, {}]}, "origin": "web"},
        {"n": 2.5, "mixed": "one", "rare": "\xe9"},
        {"nested": []},
    ]
    lines = [{"audio_filepath": f"in/u00{i}.flac", **line} for i, line in enumerate(lines)]
    for count in range(1, 5):  # Each run widens what the runs before it have written.
        Path("a.json").write_text("\n".join(map(json.dumps, lines[:count])))
        assert extract("a.json", "out", format="parquet").written == 1
    del lines[0]["rare"]
    assert assert_holds("out", range(4)).records == lines
    (schema,) = {pq.read_schema(part).remove_metadata() for part in Path("out").glob("*.parquet")}
    expected = {"n": pa.float64(), "key_": pa.string(), "key__": pa.int64(), "mixed": pa.json_()}
    assert {name: schema.field(name).type for name in expected} == expected


def test_a_function_whose_type_varies_loses_nothing():
    fn = lambda x: x.astype(float) / 3 if len(x) % 2 else x  # noqa: E731
    extract(write_corpus("in", "files", 4), "out", fn, format="parquet")
    assert pq.read_table("out").sort_by("key")["features"].to_pylist() == [
        fn(clip(n)).tolist() for n in range(4)
    ]


def test_a_name_that_parquet_cannot_hold_is_named():
    write_corpus("in", "files", 1)
    Path(os.fsdecode(b"in/caf\xe9.flac")).write_bytes(encoded(clip(1)))
    (cause,) = extract("in", "out", format="parquet").failed.values()
    assert "caf\\udce9.flac: Parquet takes only UTF-8" in cause
    assert_holds("out", [0])


def test_a_missing_or_cut_part_is_named_and_redone(monkeypatch):
    monkeypatch.setattr(parquet_writer, "MOST_ROWS", 4)
    extract(write_corpus("in", "tar"), "out", format="parquet")
    source, (gone, cut, _) = FeatureSource("out"), Path("out").glob("*.parquet")
    gone.unlink()
    with pytest.raises(FileNotFoundError, match=f"{gone.name} is missing"):
        list(source)
    os.truncate(cut, 3000)
    with pytest.raises(ValueError, match=f"{cut.name} could not be read as Parquet"):
        FeatureSource("out")
    report = extract("in", "out", format="parquet")
    assert (report.written, [cut.name in warning for warning in report.warnings]) == (8, [True])
    assert_holds("out", range(12))


def test_a_newer_format_is_left_alone():
    extract(write_corpus("in", "files", 1), "out", format="parquet")
    Path("out/_settings.json").write_text('{"format_version": 3}')
    for call in (lambda: FeatureSource("out"), lambda: extract("in", "out", format="parquet")):
        with pytest.raises(ValueError, match="has format version 3, and this jaxdsp knows up to 2"):
            call()


def test_a_folder_that_is_written_as_the_manual_says_opens_and_resumes():
    write_corpus("in", "files", 2)
    source, settings = Path("in/u000.flac").resolve(), {"preset": None, "sample_rate": RATE}
    origin = {
        "source": str(source),
        "source_bytes": source.stat().st_size,
        "source_mtime_ns": source.stat().st_mtime_ns,
        "source_version": "",
        "source_examples": 0,
        "source_crc32": 0,
        "seconds": 0.05,
    }
    struct = pa.Table.from_pylist([origin]).to_struct_array()
    claim = {"format_version": 2, "settings": settings}
    layout = json.dumps(claim | {"dtype": "float32", "kinds": {"txt": "string"}})
    os.mkdir("out")
    Path("out/_settings.json").write_text(json.dumps(claim))
    # The later generation counts, and within one the later revision.
    for name, x in (("00001-ff-0", clip(7)), ("00002-0a-9", clip(8)), ("00002-0a-10", clip(0))):
        features = pa.array(
            [two_rows(x).ravel()], pa.list_(pa.field("element", pa.float32(), False))
        )
        columns = {"key": [source.name], "features": features, "shape": [[2, len(x)]]}
        table = pa.table(
            columns | {"txt": ["text 0"], "origin": struct}, metadata={"jaxdsp": layout}
        )
        pq.write_table(table, f"out/part-{name}.parquet")
    np.testing.assert_array_equal(list(FeatureSource("out")), [two_rows(clip(0))])
    assert extract("in", "out", format="parquet").up_to_date == 1
    assert assert_holds("out", range(2)).records == [{"txt": "text 0"}, {}]
