// What the resampling kernels share. All take x (samples), lengths () and counts () first, treat x
// as zero outside [0, length), and give y (size), which is zero from a row's count on.
#pragma once

#include "runtime/call.h"
#include "runtime/scratch.h"

namespace jaxdsp {

template <class T>
struct Signals {
  Batch batch;
  Index samples, size;
  Rows<const T> x;
  Lengths lengths, counts;
  Rows<T> y;

  explicit Signals(const Call& call)
      : batch(call, 1),
        samples(call.operands.at(0).extent(0)),
        size(call.results[0].extent(0)),
        x(batch.operand<T>(0, {samples})),
        lengths(batch.lengths(1, samples)),
        counts(batch.lengths(2, size)),
        y(batch.result<T>(0, {size})) {}

  // Cuts every row into blocks of outputs and calls fill(input, row, first, count, output, work) on
  // their valid parts. `input` holds the `reach` samples from start(row, first) on, and `work` has
  // room for `vectors`.
  template <class Start, class Fill>
  void for_each_block(Call& call, Index block, Index reach, Index vectors, double cycles_per_output,
                      Start start, Fill fill) const {
    const Index blocks = ceil_div(size, block);
    share(call, batch.rows() * blocks, cycles_per_output * batch.rows() * size, [&](Tasks& tasks) {
      const Scratch<T> spare(reach);
      const Scratch<Vector<T>> work(vectors);
      for (Index task; tasks.take(task);) {
        const Index row = task / blocks, first = task % blocks * block;
        const Index last = std::min(first + block, size);
        const Index valid = std::clamp(counts[row], first, last);
        if (valid > first) {
          const T* input =
              zero_extended(x[row], lengths[row], start(row, first), reach, spare.data());
          fill(input, row, first, valid - first, y[row] + first, work.data());
        }
        std::fill(y[row] + valid, y[row] + last, T(0));
      }
    });
  }
};

}  // namespace jaxdsp
