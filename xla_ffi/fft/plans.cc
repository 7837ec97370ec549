#include "fft/plans.h"

#include "fft/ducc0_transform.h"
#include "fft/in_place_transform.h"
#include "fft/plan_cache.h"
#include "fft/split_transform.h"

namespace jaxdsp {

template <class T>
std::shared_ptr<const SplitTransform<T>> SplitTransform<T>::of(Index n) {
  return rows_for(n) ? cached<SplitTransform>(n) : nullptr;
}

template <class V>
std::shared_ptr<const Transform<V>> Transform<V>::complex(Index n) {
  if constexpr (V::size() == 1) {
    if (auto split = SplitTransform<typename V::Scalar>::of(n)) return split;
  } else {
    if (InPlaceTransform<V>::suits(n)) return cached<InPlaceTransform<V>>(n);
  }
  return Ducc0Plans<V>::complex(n);
}

template <class V>
std::shared_ptr<const Transform<V>> Transform<V>::packed_real(Index n) {
  return Ducc0Plans<V>::packed_real(n);
}

template <class V>
std::shared_ptr<const RealTransform<V>> RealTransform<V>::of(Index n) {
  return cached<RealTransform>(n);
}

template <class V>
RealTransform<V>::RealTransform(Index n) : n_(n) {
  if (n % 2 == 1) {
    inner_ = Transform<V>::packed_real(n);
    return;
  }
  inner_ = Transform<V>::complex(n / 2);
  twiddles_ = roots_of_unity<T>(n, n / 4 + 1);
  for (auto& twiddle : twiddles_) twiddle /= 2;
}

template class SplitTransform<float>;
template class SplitTransform<double>;
template class Transform<Vector<float>>;
template class Transform<Vector<double>>;
template class Transform<Simd<float, 1>>;
template class Transform<Simd<double, 1>>;
template class RealTransform<Vector<float>>;
template class RealTransform<Vector<double>>;
template class RealTransform<Simd<float, 1>>;
template class RealTransform<Simd<double, 1>>;

}  // namespace jaxdsp
