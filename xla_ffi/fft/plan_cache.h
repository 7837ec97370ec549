// Plans are made once for each length, and shared between calls and threads.
#pragma once

#include <algorithm>
#include <list>
#include <memory>
#include <mutex>

#include "simd/simd.h"

namespace jaxdsp {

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

}  // namespace jaxdsp
