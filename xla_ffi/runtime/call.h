// A call of one of the CPU's kernels: its arguments and a pool of threads.
#pragma once

#include "runtime/arguments.h"
#include "runtime/fork.h"
#include "runtime/parallel.h"

namespace jaxdsp {

class Call : public Arguments, public Pool {};

}  // namespace jaxdsp

// Defines the kernel `name` as function<float> or function<double>, by the type of the first of its
// `operands` or `results`. The build finds kernels by the lines that start with these macros.
#define JAXDSP_DEFINE_KERNEL_BY(name, arrays, function)                             \
  void name##_kernel(Call& call) {                                                  \
    const DelayFork delay;                                                          \
    call.arrays.at(0).is_double() ? function<double>(call) : function<float>(call); \
  }
#define JAXDSP_DEFINE_KERNEL(name, function) JAXDSP_DEFINE_KERNEL_BY(name, results, function)
