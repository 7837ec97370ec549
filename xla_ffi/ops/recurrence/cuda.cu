// recurrence, by the method of cuda.h.
#include "ops/recurrence/cuda.h"

namespace jaxdsp::gpu {
namespace {

struct TwoStates : Rule<6, 2, 2> {  // v, and F by rows
  __device__ static Map step(const double* v) {
    return {{{1 + v[2], v[3]}, {v[4], 1 + v[5]}}, {v[0], v[1]}};
  }
};

template <class T>
void run(const Call& call) {
  const DeviceBatch batch(call, 1);
  const Index samples = call.results[0].extent(0);
  const bool backwards = call.flag("backwards");
  const auto in = [&](int i) {
    return along_time(batch.operand<T>(i, {samples}), samples, backwards);
  };
  const auto out = [&](int i) {
    return along_time(batch.result<T>(i, {samples}), samples, backwards);
  };
  solve<T, TwoStates>(call, batch, {in(0), in(1), in(2), in(3), in(4), in(5)}, {out(0), out(1)});
}

}  // namespace

JAXDSP_DEFINE_CUDA_KERNEL(recurrence, run)

}  // namespace jaxdsp::gpu
