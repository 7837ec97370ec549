#include "fft/ducc0_transform.h"

#include <numeric>

#include "fft/ducc0_simd.h"
#include "fft/plan_cache.h"

#include "ducc0/fft/fft1d_impl.h"

namespace jaxdsp {
namespace {

template <class V, bool IsComplex>
class Ducc0Transform final : public Transform<V> {
  using T = typename V::Scalar;
  static constexpr bool kSingle = V::size() == 1;
  using Real = std::conditional_t<kSingle, T, V>;
  using Value = std::conditional_t<IsComplex, ducc0::Cmplx<Real>, Real>;

 public:
  explicit Ducc0Transform(Index n) : plan_(n, /*vectorize=*/kSingle), places_(kSingle ? 0 : 2 * n) {
    std::iota(places_.begin(), places_.end(), 0);
  }

  Index scratch_size() const override { return plan_.bufsize() * (IsComplex ? 2 : 1); }

  Values<V> run(V* data, V* scratch, bool forward) const override {
    const Value* result = plan_.exec(reinterpret_cast<Value*>(data),
                                     reinterpret_cast<Value*>(scratch), T(1), forward);
    return {reinterpret_cast<const V*>(result), places_.data()};
  }

 private:
  std::conditional_t<IsComplex, ducc0::pocketfft_c<T>, ducc0::pocketfft_r<T>> plan_;
  std::vector<std::int32_t> places_;
};

}  // namespace

template <class V>
std::shared_ptr<const Transform<V>> Ducc0Plans<V>::complex(Index n) {
  return cached<Ducc0Transform<V, true>>(n);
}

template <class V>
std::shared_ptr<const Transform<V>> Ducc0Plans<V>::packed_real(Index n) {
  return cached<Ducc0Transform<V, false>>(n);
}

template <class T>
std::vector<std::complex<T>> roots_of_unity(Index n, Index count) {
  const ducc0::UnityRoots<T, ducc0::Cmplx<T>> table(n);
  std::vector<std::complex<T>> roots(count);
  for (Index k = 0; k < count; ++k) roots[k] = {table[k].r, table[k].i};
  return roots;
}

template struct Ducc0Plans<Vector<float>>;
template struct Ducc0Plans<Vector<double>>;
template struct Ducc0Plans<Simd<float, 1>>;
template struct Ducc0Plans<Simd<double, 1>>;
template std::vector<std::complex<float>> roots_of_unity(Index, Index);
template std::vector<std::complex<double>> roots_of_unity(Index, Index);

}  // namespace jaxdsp
