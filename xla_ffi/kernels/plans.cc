#include "plans.h"

#include <algorithm>
#include <list>
#include <mutex>
#include <numeric>

#include "ducc0_simd.h"
#include "in_place_transform.h"
#include "split_transform.h"

#include "ducc0/fft/fft1d_impl.h"

namespace jaxdsp {
namespace {

// Keeps the most recently used plans of one kind. A plan's memory is proportional to its length.
template <class Plan>
class PlanCache {
 public:
  std::shared_ptr<const Plan> get(Index n) {
    if (auto plan = find(n)) return plan;
    auto plan = std::make_shared<const Plan>(n);
    if (n > kTotalLength) return plan;
    std::lock_guard lock(mutex_);
    entries_.emplace_front(n, plan);
    length_ += n;
    while (entries_.size() > kPlans || length_ > kTotalLength) {
      length_ -= entries_.back().first;
      entries_.pop_back();
    }
    return plan;
  }

 private:
  static constexpr std::size_t kPlans = 32;
  static constexpr Index kTotalLength = 1 << 22;

  std::shared_ptr<const Plan> find(Index n) {
    std::lock_guard lock(mutex_);
    const auto entry = std::find_if(entries_.begin(), entries_.end(),
                                    [n](const auto& candidate) { return candidate.first == n; });
    if (entry == entries_.end()) return nullptr;
    entries_.splice(entries_.begin(), entries_, entry);
    return entry->second;
  }

  std::mutex mutex_;
  std::list<std::pair<Index, std::shared_ptr<const Plan>>> entries_;
  Index length_ = 0;
};

template <class Plan>
std::shared_ptr<const Plan> cached(Index n) {
  static PlanCache<Plan> cache;
  return cache.get(n);
}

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

template <class T>
std::vector<std::complex<T>> roots_of_unity(Index n, Index count) {
  const ducc0::UnityRoots<T, ducc0::Cmplx<T>> table(n);
  std::vector<std::complex<T>> roots(count);
  for (Index k = 0; k < count; ++k) roots[k] = {table[k].r, table[k].i};
  return roots;
}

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
  return cached<Ducc0Transform<V, true>>(n);
}

template <class V>
std::shared_ptr<const Transform<V>> Transform<V>::packed_real(Index n) {
  return cached<Ducc0Transform<V, false>>(n);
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
