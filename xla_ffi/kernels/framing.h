// Cuts a signal into frames, extending it at both ends as it goes.
#pragma once

#include "call.h"
#include "scratch.h"

namespace jaxdsp {

// In the order of PAD_MODES in Python.
enum class PadMode { kConstant, kReflect, kSymmetric, kEdge };

// Frame f covers samples [f * hop - left, f * hop - left + size).
struct Framing {
  Index size, hop, left;
  PadMode mode;

  Framing(const Call& call, Index frame_size)
      : size(frame_size),
        hop(call.integer("hop", 1, INT32_MAX)),
        left(call.integer("left", INT32_MIN, INT32_MAX)),
        mode(static_cast<PadMode>(call.integer("mode", 0, 3))) {
    require(size >= 1, "a frame needs at least one sample");
  }

  Index start(Index frame) const { return frame * hop - left; }

  // The sample that stands at a position outside a signal that is not empty.
  Index source(Index position, Index length) const {
    if (mode == PadMode::kEdge || length == 1) return std::clamp<Index>(position, 0, length - 1);
    const Index repeat = mode == PadMode::kSymmetric;
    const Index period = 2 * (length - 1 + repeat);
    Index folded = position < 0 ? -position - repeat : position;
    if (folded >= period) folded %= period;
    return folded < length ? folded : period - repeat - folded;
  }

  // Returns `count` samples in place. Only a run that crosses an end is built, in `spare`.
  template <class T>
  const T* run(const T* signal, Index length, Index first, Index count, T* spare) const {
    const T* samples = zero_extended(signal, length, first, count, spare);
    if (samples != spare || mode == PadMode::kConstant || length == 0) return samples;
    for (Index i = 0; i < std::min(count, -first); ++i)
      spare[i] = signal[source(first + i, length)];
    for (Index i = std::max<Index>(0, length - first); i < count; ++i) {
      spare[i] = signal[source(first + i, length)];
    }
    return spare;
  }
};

}  // namespace jaxdsp
