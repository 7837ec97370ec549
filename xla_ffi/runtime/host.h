// The C entry through which `jaxdsp.host` and the test program call the kernels.
#pragma once

#include "runtime/arguments.h"

// Runs a kernel on `operands` arrays followed by `results` arrays, on at most `threads` threads.
// Each array is given as its type, its address, its rank and its extents.
// Returns 0, or 1 for a bad call, or 2 when out of memory, with a message in `error`.
extern "C" [[gnu::visibility("default")]] int jaxdsp_run(const char* kernel,
                                                         const jaxdsp::Index* arrays, int operands,
                                                         int results, const char* const* names,
                                                         const double* values, int options,
                                                         int threads, char* error, int error_size);
