// A call of a CUDA kernel. Each takes the arrays and options of the CPU's kernel of the same name,
// and whatever more is described where it is defined.
//
// A kernel only launches work on the call's stream. Its scratch memory comes as further results,
// which XLA plans like any other buffer. No block waits for another and there are no atomic sums,
// so the order in which blocks run cannot change a bit of the results.
#pragma once

#include <cuda_runtime.h>

#include "runtime/arguments.h"

namespace jaxdsp::gpu {

class Call : public Arguments {
 public:
  cudaStream_t stream = nullptr;
};

}  // namespace jaxdsp::gpu

// Defines the kernel `name` as function<float> or function<double>, by its first result's type.
#define JAXDSP_DEFINE_CUDA_KERNEL(name, function)                                    \
  void name##_kernel(const Call& call) {                                             \
    call.results.at(0).is_double() ? function<double>(call) : function<float>(call); \
  }
