#include "runtime/host.h"

#include <pthread.h>

#include <chrono>
#include <condition_variable>
#include <cstdio>
#include <deque>
#include <mutex>
#include <string>
#include <thread>

#include "runtime/call.h"

namespace jaxdsp {

#define JAXDSP_KERNEL(name) void name##_kernel(Call& call);
#include "cpu_kernels.inc"
#undef JAXDSP_KERNEL

namespace {

// Threads that stay between calls, since starting one costs as much as a short kernel. There are
// none until a call asks for them, and a forked child starts again with none.
class Helpers {
 public:
  void schedule(std::function<void()> job, Index most) {
    std::lock_guard lock(mutex_);
    if (static_cast<Index>(jobs_.size()) >= idle_ && started_ < most) {
      std::thread([this] { serve(); }).detach();
      ++started_, ++idle_;
    }
    jobs_.push_back(std::move(job));
    ++waiting_;
    wake_.notify_one();
  }

 private:
  // Threads spin for this long, since a function's next kernel usually comes sooner than a sleeping
  // thread would wake.
  static constexpr std::chrono::microseconds kSpinTime{200};

  void serve() {
    while (true) {
      const auto deadline = std::chrono::steady_clock::now() + kSpinTime;
      while (waiting_ == 0 && std::chrono::steady_clock::now() < deadline) {
        std::this_thread::yield();
      }
      std::unique_lock lock(mutex_);
      wake_.wait(lock, [this] { return !jobs_.empty(); });
      const std::function<void()> job = std::move(jobs_.front());
      jobs_.pop_front();
      --waiting_, --idle_;
      lock.unlock();
      job();
      ++idle_;
    }
  }

  std::mutex mutex_;
  std::condition_variable wake_;
  std::deque<std::function<void()>> jobs_;
  std::atomic<Index> waiting_{0}, idle_{0};
  Index started_ = 0;
};

// Never freed: its threads may outlive `main`, and a child cannot touch its parent's lock.
Helpers* helpers = new Helpers;
[[maybe_unused]] const int kRegistered =
    pthread_atfork(nullptr, nullptr, [] { helpers = new Helpers; });

class HostCall final : public Call {
 public:
  HostCall(const char* const* names, const double* values, int options, int threads)
      : names_(names), values_(values), options_(options), threads_(threads) {}

  double real(std::string_view name) const override {
    for (int i = 0; i < options_; ++i) {
      if (name == names_[i]) return values_[i];
    }
    throw std::invalid_argument("no option " + std::string(name));
  }
  Index threads() const override { return threads_; }
  void schedule(std::function<void()> job) override {
    helpers->schedule(std::move(job), threads_ - 1);
  }

 private:
  const char* const* names_;
  const double* values_;
  int options_, threads_;
};

void run(std::string_view kernel, Call& call) {
#define JAXDSP_KERNEL(name) \
  if (kernel == #name) return name##_kernel(call);
#include "cpu_kernels.inc"
  throw std::invalid_argument("no such kernel");
}

}  // namespace
}  // namespace jaxdsp

int jaxdsp_run(const char* kernel, const jaxdsp::Index* arrays, int operands, int results,
               const char* const* names, const double* values, int options, int threads,
               char* error, int error_size) {
  try {
    jaxdsp::HostCall call(names, values, options, threads);
    for (int i = 0; i < operands + results; ++i, arrays += 3 + arrays[2]) {
      (i < operands ? call.operands : call.results)
          .push_back({static_cast<jaxdsp::Type>(arrays[0]), reinterpret_cast<void*>(arrays[1]),
                      arrays + 3, static_cast<int>(arrays[2])});
    }
    jaxdsp::run(kernel, call);
    return 0;
  } catch (const std::exception& failure) {
    std::snprintf(error, error_size, "%s", failure.what());
    return dynamic_cast<const std::bad_alloc*>(&failure) ? 2 : 1;
  }
}
