// The arguments that `cascade` and its gradient share.
#pragma once

#include "call.h"

namespace jaxdsp {

template <class T>
struct Cascade {
  Batch batch;
  Index samples, count;
  Rows<const T> x, initial, systems, pivots;
  Lengths lengths;
  Rows<T> out, out_state;
  bool backwards;

  explicit Cascade(const Call& call)
      : batch(call, 1),
        samples(call.results[0].extent(0)),
        count(call.operands.at(3).extent(0)),
        x(batch.operand<T>(0, {samples})),
        initial(batch.operand<T>(1, {count, 2})),
        systems(batch.operand<T>(2, {count, 3, 3})),
        pivots(batch.operand<T>(3, {count})),
        lengths(batch.lengths(4, samples)),
        out(batch.result<T>(0, {samples})),
        out_state(batch.result<T>(1, {count, 2})),
        backwards(call.flag("backwards")) {}
};

}  // namespace jaxdsp
