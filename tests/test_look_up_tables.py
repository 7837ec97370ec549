"""docs/librosa.md and docs/torchaudio.md. The second meets torchaudio in tests/originals."""

import inspect

import librosa
import pytest
from look_up import check_line, check_ours_run, check_whole, lines

pytestmark = pytest.mark.native


def test_every_function_of_librosa_is_listed():
    modules = [m for name in librosa.__all__ if inspect.ismodule(m := getattr(librosa, name))]
    modules.remove(librosa.core)  # Its functions are at the top level too.
    check_whole("librosa.md", [librosa, librosa.feature.inverse, *modules])


@pytest.mark.parametrize(("module", "call", "line"), lines("librosa.md"))
def test_a_line_gives_what_librosa_does(module, call, line):
    check_line("librosa.md", module, call, line)


@pytest.mark.parametrize("page", ["librosa.md", "torchaudio.md"])
def test_all_that_a_table_offers_exists_and_runs(page):
    check_ours_run(page)
