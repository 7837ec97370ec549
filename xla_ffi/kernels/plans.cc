#include "plans.h"

#include <algorithm>
#include <list>
#include <mutex>

#include "ducc0_simd.h"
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

template <class V, bool Complex>
class Ducc0Transform final : public Transform<V> {
  using T = typename V::Scalar;
  static constexpr bool kSingle = V::size() == 1;
  using Real = std::conditional_t<kSingle, T, V>;
  using Value = std::conditional_t<Complex, ducc0::Cmplx<Real>, Real>;

 public:
  explicit Ducc0Transform(Index n) : plan_(n, /*vectorize=*/kSingle) {}

  Index scratch_size() const override { return plan_.bufsize() * (Complex ? 2 : 1); }

  V* run(V* data, V* scratch, bool forward) const override {
    return reinterpret_cast<V*>(plan_.exec(reinterpret_cast<Value*>(data),
                                           reinterpret_cast<Value*>(scratch), T(1), forward));
  }

 private:
  std::conditional_t<Complex, ducc0::pocketfft_c<T>, ducc0::pocketfft_r<T>> plan_;
};

}  // namespace

template <class V>
std::shared_ptr<const Transform<V>> Transform<V>::complex(Index n) {
  if constexpr (V::size() == 1) {
    using Split = SplitTransform<typename V::Scalar>;
    if (Split::rows_for(n)) return cached<Split>(n);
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
  const ducc0::UnityRoots<T, ducc0::Cmplx<T>> roots(n);
  for (Index k = 0; k <= n / 4; ++k) {
    twiddles_.push_back(roots[k].r / 2);
    twiddles_.push_back(roots[k].i / 2);
  }
}

template class Transform<Vector<float>>;
template class Transform<Vector<double>>;
template class Transform<Simd<float, 1>>;
template class Transform<Simd<double, 1>>;
template class RealTransform<Vector<float>>;
template class RealTransform<Vector<double>>;
template class RealTransform<Simd<float, 1>>;
template class RealTransform<Simd<double, 1>>;

}  // namespace jaxdsp
