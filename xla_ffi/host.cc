#include "host.h"

#include <cstdio>
#include <string>
#include <thread>

#include "kernels/kernels.h"

namespace jaxdsp {
namespace {

// Starts a thread for each helper and joins it before returning, so a fork never inherits a pool.
class HostCall final : public Call {
 public:
  HostCall(const char* const* names, const double* values, int options, int threads)
      : names_(names), values_(values), options_(options), threads_(threads) {}
  ~HostCall() override {
    for (std::thread& helper : helpers_) helper.join();
  }

  double real(std::string_view name) const override {
    for (int i = 0; i < options_; ++i) {
      if (name == names_[i]) return values_[i];
    }
    throw std::invalid_argument("no option " + std::string(name));
  }
  Index threads() const override { return threads_; }
  void schedule(std::function<void()> job) override { helpers_.emplace_back(std::move(job)); }

 private:
  const char* const* names_;
  const double* values_;
  int options_, threads_;
  std::vector<std::thread> helpers_;
};

void run(std::string_view kernel, Call& call) {
#define JAXDSP_RUN_IF_NAMED(name) \
  if (kernel == #name) return kernels::name(call);
  JAXDSP_FOR_EACH_KERNEL(JAXDSP_RUN_IF_NAMED)
  throw std::invalid_argument("no such kernel");
}

}  // namespace
}  // namespace jaxdsp

int jaxdsp_run(const char* kernel, const jaxdsp::Array* arrays, int operands, int results,
               const char* const* names, const double* values, int options, int threads,
               char* error, int error_size) {
  try {
    jaxdsp::HostCall call(names, values, options, threads);
    call.operands.assign(arrays, arrays + operands);
    call.results.assign(arrays + operands, arrays + operands + results);
    jaxdsp::run(kernel, call);
    return 0;
  } catch (const std::exception& failure) {
    std::snprintf(error, error_size, "%s", failure.what());
    return dynamic_cast<const std::bad_alloc*>(&failure) ? 2 : 1;
  }
}
