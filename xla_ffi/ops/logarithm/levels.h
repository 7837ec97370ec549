// The formula of `logarithm`, which `stft` can apply as well.
#pragma once

#include "runtime/arguments.h"
#include "simd/elementary.h"

namespace jaxdsp {

// scale (log max(x, floor) - log reference), for a vector of any width.
template <class T>
class Levels {
 public:
  Levels(const Arguments& call, T floor)
      : floor_(floor),
        scale_(std::isnan(floor) ? floor : call.real("scale")),
        zero_(Elementary<T>::log(T(call.real("reference")))[0]) {}

  template <class V>
  JAXDSP_INLINE V operator()(const V& x) const {
    if constexpr (V::size() == 1) {
      return (*this)(Vector<T>(x[0]))[0];
    } else {
      const V floor = floor_, floored = V::wrap(x.raw < floor.raw ? floor.raw : x.raw);
      return scale_ * (Elementary<T>::log_of_positive(floored) - zero_);
    }
  }

 private:
  T floor_, scale_, zero_;
};

}  // namespace jaxdsp
