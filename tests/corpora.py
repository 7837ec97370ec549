"""One small corpus, in every form that corpora are stored in."""

import io
import json
import tarfile
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import soundfile

import jaxdsp as dsp

RATE = 8000
FORMS = ["files", "tar", "parquet", "manifest"]
FORMATS = ["npy", "parquet"]


def clip(number, scale=1):
    """Noise that 16 bits hold exactly. Its length tells its number."""
    values = np.random.default_rng(number).integers(-9999, 9999, scale * (400 + number))
    return (values / 32768).astype(np.float32)


def encoded(x, rate=RATE):
    soundfile.write(content := io.BytesIO(), x, rate, format="FLAC")
    return content.getvalue()


def write_tar(path, members, mode="w"):
    """From `(name, content)` pairs, or headers with no content."""
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    with tarfile.open(path, mode) as archive:
        for member in members:
            if isinstance(member, tarfile.TarInfo):
                archive.addfile(member)
            else:
                header = tarfile.TarInfo(member[0])
                header.size = len(member[1])
                archive.addfile(header, io.BytesIO(member[1]))
    return path


def members(numbers, scale=1):
    for n in numbers:
        yield f"u{n:03}.flac", encoded(clip(n, scale))
        yield f"u{n:03}.txt", f"text {n}".encode()


def write_parquet(path, numbers, scale=1, **columns):
    """With the audio column that `datasets` writes, in row groups of three."""
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    audio = [{"bytes": encoded(clip(n, scale)), "path": "clip.flac"} for n in numbers]
    table = pa.table({"audio": audio, "txt": [f"text {n}" for n in numbers], **columns})
    pq.write_table(table, path, row_group_size=3)
    return path


def write_corpus(folder, form, count=12, scale=1):
    """Clips 0 to `count`, in two shards if there are any. Returns the input that names them."""
    folder, halves = Path(folder), (range(count // 2), range(count // 2, count))
    folder.mkdir(parents=True, exist_ok=True)
    for i, numbers in enumerate(halves):
        if form == "tar":
            write_tar(folder / f"{i}.tar", members(numbers, scale))
        elif form == "parquet":
            write_parquet(folder / f"{i}.parquet", numbers, scale)
        else:
            for n in numbers:
                (folder / f"u{n:03}.flac").write_bytes(encoded(clip(n, scale)))
    if form != "manifest":
        return str(folder)
    lines = ({"audio_filepath": f"u{n:03}.flac", "txt": f"text {n}"} for n in range(count))
    (folder / "all.json").write_text("".join(json.dumps(line) + "\n" for line in lines))
    return str(folder / "all.json")


def two_rows(x):
    """The function that the tests extract."""
    return np.stack([x, -2 * x])


def extract(inputs, out, fn=two_rows, **options):
    return dsp.data.extract(fn, inputs, out, sample_rate=RATE, **options)


def assert_holds(out, numbers, storage_options=None, scale=1):
    """Each of these clips has one result, for jaxdsp and for a reader that knows only the files."""
    expected = [two_rows(clip(n, scale)) for n in numbers]
    source = dsp.data.FeatureSource(out, storage_options=storage_options)
    for found in (list(source), read_without_jaxdsp(out, storage_options)):
        for actual, wanted in zip(sorted(found, key=np.size), expected, strict=True):
            np.testing.assert_array_equal(actual, wanted, strict=True)
    for record, length in zip(source.records, source.lengths, strict=True):
        assert record.get("txt") in (None, f"text {length // scale - 400}")
    return source


def read_without_jaxdsp(out, storage_options=None):
    import fsspec

    store, root = fsspec.url_to_fs(str(out), use_listings_cache=False, **storage_options or {})
    if store.exists(f"{root}/_settings.json"):
        rows = pq.read_table(root, filesystem=store).to_pylist()
        return [np.array(row["features"], np.float32).reshape(row["shape"]) for row in rows]
    lines = map(json.loads, store.cat_file(f"{root}/manifest.jsonl").splitlines())
    return [np.load(io.BytesIO(store.cat_file(f"{root}/{line['output']}"))) for line in lines]
