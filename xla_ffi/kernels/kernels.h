// The list of kernels. Each is described, with its arrays and options, where it is defined.
#pragma once

#include "call.h"

#define JAXDSP_FOR_EACH_KERNEL(X) \
  X(allpole)                      \
  X(bases)                        \
  X(beats)                        \
  X(burg)                         \
  X(cascade)                      \
  X(cascade_gradient)             \
  X(correlate)                    \
  X(crossings)                    \
  X(distance)                     \
  X(distance_adjoint)             \
  X(extremes)                     \
  X(fft)                          \
  X(follow)                       \
  X(framed)                       \
  X(framed_adjoint)               \
  X(interpolate)                  \
  X(locked_vocoder)               \
  X(logarithm)                    \
  X(loss_gradient)                \
  X(maxima)                       \
  X(median)                       \
  X(recurrence)                   \
  X(resample_gridded)             \
  X(resample_interpolated)        \
  X(resample_periodic)            \
  X(resample_spectral)            \
  X(spaced)                       \
  X(synthesis)                    \
  X(threefry)                     \
  X(troughs)                      \
  X(viterbi)                      \
  X(vocoder)

// These do on the host what XLA does by itself.
#define JAXDSP_FOR_EACH_HOST_KERNEL(X) \
  JAXDSP_FOR_EACH_KERNEL(X)            \
  X(conv1d)                            \
  X(elementwise)                       \
  X(standardise)                       \
  X(swap_axes)

namespace jaxdsp::kernels {

#define JAXDSP_DECLARE(name) void name(Call& call);
JAXDSP_FOR_EACH_HOST_KERNEL(JAXDSP_DECLARE)
#undef JAXDSP_DECLARE

}  // namespace jaxdsp::kernels
