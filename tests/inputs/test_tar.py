import gzip
import json
import os
import subprocess
import tarfile
from pathlib import Path

import numpy as np
import pytest
import webdataset
from corpora import RATE, assert_holds, clip, encoded, extract, members, write_tar

from jaxdsp._inputs import sorting
from jaxdsp.data import AudioSource, FeatureSource

pytestmark = [
    pytest.mark.usefixtures("in_tmp_path"),
    pytest.mark.filterwarnings("ignore:the report"),
]


def test_shards_that_webdataset_wrote_read_as_it_reads_them():
    with webdataset.ShardWriter("%02d.tar", maxcount=4, verbose=0) as shards:
        for n in range(10):
            key = f"speaker {n % 2}/{'long' * 30}\xe9{n}"
            fields = {"txt": f"ol\xe9 {n}\n", "json": {"n": n, "words": ["a"]}, "cls": n}
            shards.write({"__key__": key, "flac": encoded(clip(n)), "raw.txt": "A", **fields})
    paths = [f"{i:02}.tar" for i in range(3)]
    theirs = list(webdataset.WebDataset(paths, shardshuffle=False).decode(partial=True))
    source = AudioSource("*.tar", sample_rate=RATE)
    assert list(source.keys) == [sample["__key__"] for sample in theirs]
    assert source.records == [{f: s[f] for f in ("txt", "json", "cls", "raw.txt")} for s in theirs]
    assert source.lengths.tolist() == list(range(400, 410))
    for n in np.random.default_rng(0).permutation(10):
        np.testing.assert_array_equal(source[n], clip(n))
    for format in ("npy", "parquet"):
        extract("*.tar", format, format=format)
        stored = FeatureSource(format)
        assert dict(zip(stored.keys, stored.records, strict=True)) == dict(
            zip(source.keys, source.records, strict=True)
        )


@pytest.mark.parametrize("run", [sorting.RUN, 3])
def test_a_folder_as_tar_packs_it(monkeypatch, run):
    monkeypatch.setattr(sorting, "RUN", run)
    os.mkdir("in")
    for name, content in [*members(range(9)), ("._u001.flac", b"macOS"), ("README", b"")]:
        Path("in", name).write_bytes(content)
    Path("in/u003.txt").write_text("text 3", "utf-16")
    Path("in/u004.txt").write_text("text 4", "utf-8-sig")
    Path("in/u005.jpg").write_bytes(b"\xff\xd8")
    names = np.random.default_rng(0).permutation(os.listdir("in"))
    command = ["tar", "cf", "a.tar", "-C", "in", "--no-recursion", ".", *(f"./{n}" for n in names)]
    subprocess.run(command, check=True)
    source = AudioSource("a.tar", sample_rate=RATE)
    found = sorted(zip(source.keys, source.records, map(len, source), strict=True))
    assert found == [(f"u{n:03}", {"txt": f"text {n}"}, 400 + n) for n in range(9)]


def test_archives_that_were_joined_are_read_whole():
    halves = (write_tar(Path("a.tar"), members(numbers)).read_bytes() for numbers in ([0, 1], [2]))
    Path("joined.tar").write_bytes(b"".join(halves))
    assert AudioSource("joined.tar", sample_rate=RATE).lengths.tolist() == [400, 401, 402]


@pytest.mark.parametrize(
    ("name", "mode"), [("a.tgz", "gz"), ("a.tar.bz2", "bz2"), ("A.TAR.XZ", "xz"), ("a.tar", "gz")]
)
def test_a_compressed_shard_is_only_streamed(name, mode):
    write_tar(name, members(range(5)), f"w:{mode}")
    with pytest.raises(ValueError, match=f"{name} is compressed, so it can only be streamed"):
        AudioSource(name, sample_rate=RATE)
    assert extract(name, "out").written == 5
    assert_holds("out", range(5))


@pytest.mark.parametrize("format", ["npy", "parquet"])
def test_no_name_leads_outside_the_folder(tmp_path, format):
    names = ["../up", "a/../../../far", f"{tmp_path}/absolute", "x/./y//z", "s3://b/k", "a::b"]
    names += [".jaxdsp/0-of-1/work", "manifest.jsonl/under", "[ab]*"]
    write_tar("a.tar", [(f"{name}.flac", encoded(clip(n))) for n, name in enumerate(names)])
    report = extract("a.tar", "deep/er/out", format=format)
    assert list(report.failed) == ["manifest.jsonl/under"] * (format == "npy")
    inside = {p for p in tmp_path.rglob("*") if tmp_path / "deep/er/out" in (p, *p.parents)}
    assert {p.name for p in set(tmp_path.rglob("*")) - inside} == {"a.tar", "deep", "er"}
    assert set(FeatureSource("deep/er/out").keys) == set(names) - set(report.failed)


def test_each_broken_example_is_named_and_the_rest_are_done():
    link = tarfile.TarInfo("link.flac")
    link.type, link.linkname = tarfile.SYMTYPE, "../../outside.flac"
    audio = encoded(clip(9))
    broken = [("junk.flac", b"junk"), link, ("two.a.wav", audio), ("two.b.wav", audio)]
    broken += [
        ("bad.flac", audio),
        ("bad.json", b"{"),
        ("old.flac", audio),
        ("old.txt", b"caf\xe9"),
    ]
    write_tar("a.tar", [*members([0]), *broken, ("mute.txt", b"no audio"), *members([1])])
    report = extract("a.tar", "out")
    causes = {
        "junk": "junk.flac in .*a.tar could not be read",
        "link": "is a link",
        "two": "choose a.wav or b.wav as the audio field",
        "bad": "has a .json that could not be read",
        "old": "has a .txt that could not be read: 'utf-8' codec",
    }
    assert report.failed.keys() == causes.keys()
    with pytest.warns(UserWarning, match="no audio for 1 of its stems, such as 'mute'"):
        source = AudioSource("a.tar", sample_rate=RATE)
    for key, cause in causes.items():
        with pytest.raises(ValueError, match=cause) as caught:
            source[source.keys.index(key)]
        assert report.failed[key] in str(caught.value)
    assert_holds("out", [0, 1])


def test_one_of_several_recordings_is_chosen():
    write_tar("a.tar", [("x.clean.flac", encoded(clip(1))), ("x.noisy.flac", encoded(clip(2)))])
    assert AudioSource("a.tar", sample_rate=RATE, audio_field="noisy.flac").lengths == [402]
    extract("a.tar", "out", audio_field="clean.flac")
    assert_holds("out", [1])
    with pytest.raises(ValueError, match=r"audio_field is clean\.flac there and noisy\.flac here"):
        extract("a.tar", "out", audio_field="noisy.flac")
    with pytest.raises(ValueError, match=r"must hold a \.wav member, and has none"):
        AudioSource("a.tar", sample_rate=RATE, audio_field="wav")


@pytest.mark.parametrize(("suffix", "size"), [("flac", 2**30 + 512), ("json", 2**24 + 512)])
def test_a_member_past_the_limit_is_refused_unread(suffix, size):
    header = tarfile.TarInfo(f"huge.{suffix}")
    header.size = size
    rest = [("huge.flac", encoded(clip(5)))] * (suffix == "json")
    with open("a.tar", "wb") as file:
        file.write(header.tobuf())
        file.seek(size, os.SEEK_CUR)  # It leaves a hole, which takes no room.
        file.write(write_tar(Path("rest.tar"), [*rest, *members([0])]).read_bytes())
    assert f"has {size} bytes, and the limit is" in extract("a.tar", "out").failed["huge"]
    assert_holds("out", [0])


def test_a_header_that_claims_gigabytes_is_refused():
    header = tarfile.TarInfo("pax")
    header.type, header.size = tarfile.XHDTYPE, 2**32
    Path("a.tgz").write_bytes(gzip.compress(header.tobuf()))
    assert "a header claims 4294967296 bytes" in json.dumps(extract("a.tgz", "out").failed)


@pytest.mark.parametrize("mode", ["w", "w:gz"])
def test_a_cut_or_damaged_shard_is_never_taken_for_whole(mode):
    content = write_tar(Path("whole.tar"), members(range(4)), mode).read_bytes()
    with tarfile.open("whole.tar") as archive:
        starts = [member.offset for member in archive] + [archive.offset]
    cuts = (
        [s + d for s in starts for d in (0, 100)]
        if mode == "w"
        else range(0, len(content) - 99, 400)
    )
    variants = [content[:cut] for cut in cuts]
    variants += [content[:s] + b"\xff" + content[s + 1 :] for s in starts[:-1] if mode == "w"]
    for i, variant in enumerate(variants):
        Path(f"{i}.tar").write_bytes(variant)
        report = extract(f"{i}.tar", f"out{i}")
        assert list(report.failed) == [os.path.realpath(f"{i}.tar")]
        if report.written:
            assert all(assert_holds(f"out{i}", range(report.written)).records)
        with pytest.raises(ValueError, match=f"{i}.tar"):
            AudioSource(f"{i}.tar", sample_rate=RATE)
    # Once the download is mended, the rest is done.
    Path(f"{i}.tar").write_bytes(content)
    assert not extract(f"{i}.tar", f"out{i}").failed
    assert_holds(f"out{i}", range(4))


def test_a_shard_that_is_replaced_gives_no_other_clip():
    source = AudioSource(write_tar("a.tar", members([1, 2])), sample_rate=RATE)
    write_tar("a.tar", members([3, 4]))
    with pytest.raises(ValueError, match=r"clip 0: .*a\.tar has changed since"):
        source[0]


def test_large_members_of_falling_sizes_keep_nothing_of_each_other():
    write_tar("a.tar", members([90, 60, 30, 0], scale=100))
    assert not extract("a.tar", "out", threads=1).warnings
    assert_holds("out", [0, 30, 60, 90], scale=100)
