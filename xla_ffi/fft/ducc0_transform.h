// ducc0's transforms, which take any length. They are slow to compile, so one file holds them all.
#pragma once

#include "fft/plans.h"

namespace jaxdsp {

template <class V>
struct Ducc0Plans {
  static std::shared_ptr<const Transform<V>> complex(Index n);
  static std::shared_ptr<const Transform<V>> packed_real(Index n);
};

}  // namespace jaxdsp
