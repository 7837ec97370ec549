"""Where a caller's arrays come in as `Track`s, and where results go back to the caller."""

from jaxdsp._boundary.audio import check_time_is_last
from jaxdsp._boundary.calls import (
    as_operand,
    as_track,
    as_tracks,
    compile_body,
    in_common_precision,
    run,
)
from jaxdsp._boundary.entry import answers_in_kind, replayable
from jaxdsp._boundary.padded import Kind, Padded, Signal, SignalKind, State, with_rank
from jaxdsp._boundary.refusal import refuse_any
from jaxdsp._boundary.track import Track
