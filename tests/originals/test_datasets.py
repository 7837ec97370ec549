"""Parquet that Hugging Face's `datasets` writes, and Parquet that it reads."""

import datasets
import numpy as np
import pytest
from corpora import RATE, assert_holds, clip, encoded, extract, two_rows

from jaxdsp.data import AudioSource

pytestmark = pytest.mark.usefixtures("in_tmp_path")


@pytest.mark.parametrize("embedded", [False, True])
def test_from_datasets_and_back(tmp_path, monkeypatch, embedded):
    monkeypatch.setattr(datasets.config, "HF_HUB_OFFLINE", True)
    rows = []
    for n in range(10):
        (path := tmp_path / f"{n}.flac").write_bytes(encoded(clip(n, 20)))
        rows.append({"audio": str(path), "txt": f"text {n}", "words": [{"at": n / 2}], "source": n})
    dataset = datasets.Dataset.from_list(rows).cast_column("audio", datasets.Audio(decode=False))
    if embedded:  # As `push_to_hub` does.
        arrow = dataset.with_format("arrow")
        dataset = arrow.map(datasets.table.embed_table_storage, batched=True).with_format(None)
    for i in range(2):
        dataset.shard(2, i).to_parquet(f"data/train-0000{i}-of-00002.parquet", batch_size=3)
    for path in tmp_path.glob("*.flac") if embedded else ():
        path.unlink()

    source = AudioSource("data", sample_rate=RATE)
    for n, (x, record) in enumerate(zip(source, source.records, strict=True)):
        np.testing.assert_array_equal(x, clip(n, 20))
        assert record | {"audio": rows[n]["audio"]} == rows[n]

    for i in range(2):
        extract("data", "out", format="parquet", shard=(i, 2))
    assert_holds("out", range(10), scale=20)
    for arguments in ({"path": "out"}, {"path": "parquet", "data_files": "out/*.parquet"}):
        stored = datasets.load_dataset(**arguments, split="train", cache_dir="cache").sort("key")
        assert (tuple(stored["key"]), list(stored["words"])) == (
            source.keys,
            [r["words"] for r in rows],
        )
        for n, row in enumerate(stored):
            np.testing.assert_array_equal(
                np.reshape(row["features"], row["shape"]), two_rows(clip(n, 20))
            )
