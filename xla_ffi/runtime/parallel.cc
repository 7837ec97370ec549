#include "runtime/parallel.h"

#include <algorithm>
#include <chrono>
#include <condition_variable>
#include <exception>
#include <memory>
#include <mutex>
#include <thread>
#include <utility>

#if defined(__SSE__)
#include <xmmintrin.h>
#endif

namespace jaxdsp {
namespace {

// About the cost of waking a sleeping thread.
constexpr double kCyclesPerThread = 100e3;
constexpr std::chrono::microseconds kSpinTime{100};

// A decaying filter tail would otherwise spend most of its time in microcoded subnormals.
class FlushSubnormals {
 public:
  FlushSubnormals() : saved_(mode()) { set_mode(saved_ | kFlush); }
  ~FlushSubnormals() { set_mode(saved_); }

 private:
#if defined(__SSE__)
  static constexpr std::uint64_t kFlush = 0x8040;  // MXCSR: flush to zero, denormals are zero.
  static std::uint64_t mode() { return _mm_getcsr(); }
  static void set_mode(std::uint64_t bits) { _mm_setcsr(static_cast<unsigned>(bits)); }
#elif defined(__aarch64__)
  static constexpr std::uint64_t kFlush = 1 << 24;  // FPCR.FZ
  static std::uint64_t mode() {
    std::uint64_t bits;
    asm volatile("mrs %0, fpcr" : "=r"(bits));
    return bits;
  }
  static void set_mode(std::uint64_t bits) { asm volatile("msr fpcr, %0" : : "r"(bits)); }
#else
  static constexpr std::uint64_t kFlush = 0;
  static std::uint64_t mode() { return 0; }
  static void set_mode(std::uint64_t) {}
#endif
  const std::uint64_t saved_;
};

// The threads of one call. It outlives the call when a helper starts late; `worker_` is not touched
// once the team is closed.
class Team {
 public:
  Team(Index tasks, const std::function<void(Tasks&)>& worker) : tasks_(tasks), worker_(worker) {}

  void work() {
    {
      std::lock_guard lock(mutex_);
      if (closed_) return;
      ++active_;
    }
    std::exception_ptr failure;
    try {
      FlushSubnormals flush;
      worker_(tasks_);
    } catch (...) {
      failure = std::current_exception();
    }
    std::lock_guard lock(mutex_);
    if (failure) failure_ = std::move(failure);
    if (--active_ == 0) idle_.notify_all();
  }

  void close() {
    // The caller spins first: the helpers are on their last tasks, which usually end sooner than a
    // sleep would.
    const auto deadline = std::chrono::steady_clock::now() + kSpinTime;
    while (active_ > 0 && std::chrono::steady_clock::now() < deadline) std::this_thread::yield();
    std::unique_lock lock(mutex_);
    closed_ = true;
    idle_.wait(lock, [this] { return active_ == 0; });
    // The team lets go of the exception, or a late helper could be the one to free it.
    if (failure_) std::rethrow_exception(std::exchange(failure_, nullptr));
  }

 private:
  Tasks tasks_;
  const std::function<void(Tasks&)>& worker_;
  std::mutex mutex_;
  std::condition_variable idle_;
  std::atomic<int> active_{0};
  bool closed_ = false;
  std::exception_ptr failure_;
};

}  // namespace

void share(Pool& pool, Index tasks, double cycles, const std::function<void(Tasks&)>& worker) {
  if (tasks <= 0) return;
  const auto repaid = static_cast<Index>(std::min(cycles / kCyclesPerThread, 1e6));
  const Index threads = std::min({pool.threads(), tasks, repaid});
  if (threads <= 1) {
    Tasks own(tasks);
    const FlushSubnormals flush;
    return worker(own);
  }
  const auto team = std::make_shared<Team>(tasks, worker);
  try {
    for (Index helper = 1; helper < threads; ++helper) pool.schedule([team] { team->work(); });
  } catch (const std::exception&) {
    // The threads that did start share all the tasks.
  }
  team->work();
  team->close();
}

}  // namespace jaxdsp
