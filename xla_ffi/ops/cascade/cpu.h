// The arguments that `cascade` and its gradient share.
#pragma once

#include "runtime/call.h"

namespace jaxdsp {

template <class T>
struct Cascade {
  Batch batch;
  Index samples, count;
  Rows<const T> x, initial, systems, remainders;
  Lengths lengths;
  Rows<T> out, out_state;
  bool backwards;

  explicit Cascade(const Call& call)
      : batch(call, 1),
        samples(call.results[0].extent(0)),
        count(call.operands.at(1).extent(1)),
        x(batch.operand<T>(0, {samples})),
        initial(batch.operand<T>(1, {count, 2})),
        systems(batch.operand<T>(2, {count, 3, 3})),
        remainders(batch.operand<T>(3, {count, 3, 3})),
        lengths(batch.lengths(4, samples)),
        out(batch.result<T>(0, {samples})),
        out_state(batch.result<T>(1, {count, 2})),
        backwards(call.flag("backwards")) {}
};

}  // namespace jaxdsp
