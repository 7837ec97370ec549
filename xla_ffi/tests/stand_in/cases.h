// Cases that hold the CUDA kernels against their definitions, computed plainly in double precision.
#pragma once

#include <array>
#include <functional>

#include "cuda/call.h"
#include "tests/tensor.h"

namespace jaxdsp::gpu {
#define JAXDSP_KERNEL(name) void name##_kernel(const Call& call);
#include "cuda_kernels.inc"
}  // namespace jaxdsp::gpu

namespace gpu = jaxdsp::gpu;
using jaxdsp::ceil_div;
using Arrays = std::vector<jaxdsp::Array>;

// All but the tables have one batch axis.
struct Request {
  void (*kernel)(const jaxdsp::gpu::Call&);
  Arrays operands, tables, results;
  Options options;
};

// Runs a kernel, in the way that main.cc is testing at the time.
void send(const Request& request);

// A case takes its number of rows. The first row is whole, and the others have random lengths.
using Case = std::function<void(Index rows)>;
inline std::vector<Case> all_cases;

// Each operation's test_cuda.cc lists its cases in one of these.
struct Registered {
  Registered(std::initializer_list<Case> cases) { all_cases.insert(all_cases.end(), cases); }
};

inline Tensor<std::int32_t> random_lengths(Index rows, Index most) {
  Tensor<std::int32_t> lengths({rows});
  for (Index row = 0; row < rows; ++row) lengths[row] = row == 0 ? most : pick(0, most);
  return lengths;
}
