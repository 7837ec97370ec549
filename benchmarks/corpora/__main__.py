"""Prints the tables of docs/extraction.md. Give "throughput" or "scale" for only one of them."""

import sys
import tempfile
from pathlib import Path

from benchmarks.corpora import scale, throughput

if __name__ == "__main__":
    for name, table in (("throughput", throughput.table), ("scale", scale.table)):
        if name in (sys.argv[1:] or [name]):
            with tempfile.TemporaryDirectory() as folder:
                for line in table(Path(folder)):
                    print(line, flush=True)
            print()
