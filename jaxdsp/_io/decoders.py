"""Gives each file to its decoder, by its first bytes and never by its name."""

import contextlib
import re
from collections.abc import Iterator

from jaxdsp._core.lazy import lazy_import
from jaxdsp._io import joins, wav
from jaxdsp._io.channels import in_wav_order
from jaxdsp._io.recording import Recording
from jaxdsp._io.sndfile import SndfileRecording, UnreadableError
from jaxdsp._io.source import File, Source, open_source
from jaxdsp._io.tags import after_id3

# libsndfile gets PCM in every container, the old telephone codecs and FLAC. It also knows MP3 and
# Ogg, but believes their first header and seeks inexactly, so FFmpeg gets those and all the rest.
_SNDFILE = re.compile(
    rb"(RIF[FX]|RF64)....WAVE|riff|fLaC|FORM....(AIF[FC]|8SVX|16SV)|\.snd|dns\.|NIST"
    rb"|caff.{24}(lpcm|alac|ulaw|alaw)|Creative|fap | paf|2BIT|PVF1|Extended Ins|ALawSoundFil"
    rb"|MATLAB 5|\0\0\x03\xe8(\0\0\0\x01){2}|\0{4}(\x01\0\0\0){2}"  # MATLAB 5 and 4
    rb"|\x64\xa3[\0-\x07]\0|\0[\0-\x07]\xa3\x64|\xf0\x7e.\x01|\x01\x04",  # IRCAM, SDS, MPC2K
    re.S,
)


@contextlib.contextmanager
def open_recording(file: File | Source) -> Iterator[Recording]:
    """Opens a path, a file's bytes or a binary file object."""
    with contextlib.ExitStack() as stack:
        source = open_source(file, stack)
        if not (head := source.read_at(0, 32)):
            raise ValueError(f"{source.name} is not audio: the file is empty")
        if len(starts := joins.starts(source, head)) > 1:
            yield joins.JoinedRecording(source, starts, _open_one)
        else:
            yield _open_one(source, stack, head)


def _open_one(source: Source, stack: contextlib.ExitStack, head: bytes = b"") -> Recording:
    head = head or source.read_at(0, 32)
    layout = wav.read_layout(source, head)
    if layout.for_sndfile if layout else _is_for_sndfile(source, head):
        try:
            return in_wav_order(SndfileRecording(source, layout, stack))
        except UnreadableError as error:
            # These containers may hold encodings that libsndfile lacks. If FFmpeg fails too, the
            # file is damaged, and libsndfile says better how.
            with contextlib.suppress(ValueError):
                return _open_with_ffmpeg(source, layout, stack)
            raise error from None
    return _open_with_ffmpeg(source, layout, stack)


def _open_with_ffmpeg(
    source: Source, layout: wav.Layout | None, stack: contextlib.ExitStack
) -> Recording:
    recording: Recording = lazy_import("jaxdsp._io.ffmpeg.recording").open_recording(source, stack)
    if layout and layout.loss:
        recording.losses.append(f"{source.name} {layout.loss}")
    return in_wav_order(recording)


def _is_for_sndfile(source: Source, head: bytes) -> bool:
    head = source.read_at(after_id3(source), 32) if head.startswith(b"ID3") else head
    if head.startswith(b"caff") and b"data" + b"\xff" * 8 in source.read_at(0, 2**13):
        return False  # It was written to a pipe, and libsndfile needs its size.
    # HTK has no signature but its length.
    htk = head[8:12] == b"\0\2\0\0" and 2 * int.from_bytes(head[:4]) + 12 == source.size
    return htk or bool(_SNDFILE.match(head))
