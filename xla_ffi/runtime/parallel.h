// Shares independent tasks between the calling thread and a borrowed pool.
#pragma once

#include <atomic>
#include <functional>

#include "simd/simd.h"

namespace jaxdsp {

class Pool {
 public:
  virtual ~Pool() = default;
  virtual Index threads() const = 0;
  virtual void schedule(std::function<void()> job) = 0;
};

// Hands out each task number once.
class Tasks {
 public:
  explicit Tasks(Index count) : count_(count) {}

  bool take(Index& task) {
    task = next_.fetch_add(1, std::memory_order_relaxed);
    return task < count_;
  }

 private:
  const Index count_;
  std::atomic<Index> next_{0};
};

// Runs `worker` on the calling thread and on as many pool threads as `cycles`, a rough total
// cost, repays. A worker allocates its scratch once, then takes tasks until none is left. The
// caller waits only for helpers that have started, so a busy pool cannot deadlock it. Subnormals
// are flushed on every thread, and a worker's exception is rethrown to the caller.
void share(Pool& pool, Index tasks, double cycles, const std::function<void(Tasks&)>& worker);

}  // namespace jaxdsp
