// Presents each kernel to XLA as the FFI handler jaxdsp_<name>.

#include "runtime/call.h"
#include "runtime/scratch.h"
#include "runtime/xla_call.h"

namespace jaxdsp {
namespace {

class PooledCall final : public XlaCall<Call> {
 public:
  PooledCall(ffi::ThreadPool& pool, ffi::RemainingArgs args, ffi::RemainingRets rets,
             ffi::Dictionary options)
      : XlaCall(args, rets, options), pool_(pool) {
    for (std::size_t i = 0; i < rets.size(); ++i) {
      prefer_huge_pages(results[i].data, (*rets.get<ffi::AnyBuffer>(i))->size_bytes());
    }
  }

  Index threads() const override { return pool_.num_threads(); }
  void schedule(std::function<void()> job) override { pool_.Schedule(std::move(job)); }

 private:
  ffi::ThreadPool& pool_;
};

template <void (*Kernel)(Call&)>
ffi::Error handle(ffi::ThreadPool pool, ffi::RemainingArgs args, ffi::RemainingRets rets,
                  ffi::Dictionary options) {
  return outcome_of([&] {
    PooledCall call(pool, args, rets, options);
    Kernel(call);
  });
}

// Reports the size of the pool in its one result.
void count_threads(Call& call) { *Batch(call, 0).result<std::int32_t>(0, {})[0] = call.threads(); }

}  // namespace
}  // namespace jaxdsp

#define JAXDSP_HANDLER(name, kernel)                                                 \
  extern "C" [[gnu::visibility("default")]] XLA_FFI_Error* name(XLA_FFI_CallFrame*); \
  XLA_FFI_DEFINE_HANDLER_SYMBOL(                                                     \
      name, jaxdsp::handle<kernel>,                                                  \
      xla::ffi::Ffi::Bind().Ctx<xla::ffi::ThreadPool>().RemainingArgs().RemainingRets().Attrs());
#define JAXDSP_KERNEL(name)       \
  namespace jaxdsp {              \
  void name##_kernel(Call& call); \
  }                               \
  JAXDSP_HANDLER(jaxdsp_##name, jaxdsp::name##_kernel)

#include "cpu_kernels.inc"
JAXDSP_HANDLER(jaxdsp_threads, jaxdsp::count_threads)
