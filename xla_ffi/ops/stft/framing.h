// Where frames lie in a signal that is extended at both ends, and what is done to each.
#pragma once

#include "runtime/arguments.h"

namespace jaxdsp {

// In the order of `PadMode` in Python.
enum class PadMode { kConstant, kReflect, kSymmetric, kEdge };

// Frame f covers samples [f * hop - left, f * hop - left + size).
struct Framing {
  Index size, hop, left;
  PadMode mode;

  Framing(const Arguments& call, Index frame_size)
      : size(frame_size),
        hop(call.integer("hop", 1, INT32_MAX)),
        left(call.integer("left", INT32_MIN, INT32_MAX)),
        mode(static_cast<PadMode>(call.integer("mode", 0, 3))) {
    require(size >= 1, "a frame needs at least one sample");
  }

  JAXDSP_INLINE Index start(Index frame) const { return frame * hop - left; }

  // The sample that stands at a position outside a signal that is not empty.
  JAXDSP_INLINE Index source(Index position, Index length) const {
    if (mode == PadMode::kEdge || length == 1) return position < 0 ? 0 : length - 1;
    const Index repeat = mode == PadMode::kSymmetric;
    const Index period = 2 * (length - 1 + repeat);
    Index folded = position < 0 ? -position - repeat : position;
    if (folded >= period) folded %= period;
    return folded < length ? folded : period - repeat - folded;
  }
};

// The sizes and options that the CPU's and the GPU's kernels both read. cpu.h explains them.
template <class T>
struct AnalysisOptions {
  Framing framing;
  Index samples, frames;
  T power, epsilon, preemphasis;
  bool has_filters, remove_mean, energy;

  // `spectra` is the transform's result, or its cotangent.
  AnalysisOptions(const Arguments& call, const Array& spectra)
      : framing(call, call.operands.at(3).extent(0)),
        samples(call.operands[0].extent(0)),
        frames(spectra.extent(0)),
        power(call.real("power")),
        epsilon(call.real("epsilon")),
        preemphasis(call.real("preemphasis")),
        has_filters(call.flag("filters")),
        remove_mean(call.flag("remove_mean")),
        energy(call.flag("energy")) {
    require(power != 0 || (!energy && !has_filters), "filters and energy need a power");
  }
};

}  // namespace jaxdsp
