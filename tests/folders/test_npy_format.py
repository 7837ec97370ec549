import json
import os
import zlib
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner
from corpora import write_corpus

from jaxdsp._cli.main import main
from jaxdsp.data import FeatureSource

SETTINGS = {
    "preset": "whisper",
    "highpass": None,
    "lowpass": None,
    "sample_rate": 16000,
    "n_mels": 80,
}


@pytest.mark.usefixtures("in_tmp_path")
def test_a_folder_with_only_the_released_fields_opens_and_resumes():
    write_corpus("in", "files", 3)
    os.makedirs("out/.jaxdsp/0-of-1")
    Path("out/settings.json").write_text(json.dumps({"format_version": 1, "settings": SETTINGS}))
    with open("out/manifest.jsonl", "w") as manifest:
        for source in sorted(Path("in").resolve().iterdir())[:2]:
            np.save(output := f"out/{source.name}.npy", np.full((80, 5), 7, np.float32))
            line = {
                "format_version": 1,
                "source": str(source),
                "output": f"{source.name}.npy",
                "frames": 5,
                "seconds": 0.05,
                "settings": SETTINGS,
                "source_bytes": source.stat().st_size,
                "source_mtime_ns": source.stat().st_mtime_ns,
                "source_crc32": zlib.crc32(source.read_bytes()),
                "output_bytes": os.path.getsize(output),
            }
            print(json.dumps(line), file=manifest)
        manifest.write('{"format_version": 1, "sour')
    source = FeatureSource("out")
    assert (source.keys, source.records) == (("u000.flac", "u001.flac"), [{}, {}])
    # Grain's checkpoints hold this.
    assert repr(source) == "FeatureSource(2 files, f3cf5589b50c)"
    output = CliRunner().invoke(main, ["features", "in", "--out", "out"]).output
    assert "1 file written to out, 2 up to date, 0 failed" in output
    assert [bool((x == 7).all()) for x in FeatureSource("out")] == [True, True, False]
