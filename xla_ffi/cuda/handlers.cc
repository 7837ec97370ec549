// Presents each CUDA kernel to XLA as the FFI handler jaxdsp_cuda_<name>.

#include "cuda/call.h"
#include "runtime/xla_call.h"

namespace jaxdsp::gpu {
namespace {

template <void (*Kernel)(const Call&)>
ffi::Error handle(cudaStream_t stream, ffi::RemainingArgs args, ffi::RemainingRets rets,
                  ffi::Dictionary options) {
  return outcome_of([&] {
    XlaCall<Call> call(args, rets, options);
    call.stream = stream;
    Kernel(call);
  });
}

auto binding() {
  using Stream = ffi::PlatformStream<cudaStream_t>;
  return ffi::Ffi::Bind().Ctx<Stream>().RemainingArgs().RemainingRets().Attrs();
}

}  // namespace
}  // namespace jaxdsp::gpu

// The trait lets XLA capture a call in a CUDA graph.
#define JAXDSP_KERNEL(name)                                                                        \
  namespace jaxdsp::gpu {                                                                          \
  void name##_kernel(const Call& call);                                                            \
  }                                                                                                \
  extern "C" [[gnu::visibility("default")]] XLA_FFI_Error* jaxdsp_cuda_##name(XLA_FFI_CallFrame*); \
  XLA_FFI_DEFINE_HANDLER_SYMBOL(jaxdsp_cuda_##name,                                                \
                                jaxdsp::gpu::handle<jaxdsp::gpu::name##_kernel>,                   \
                                jaxdsp::gpu::binding(), {xla::ffi::Traits::kCmdBufferCompatible});

#include "cuda_kernels.inc"
#undef JAXDSP_KERNEL

// The toolkit that built this library, as 1000 * major + 10 * minor.
extern "C" [[gnu::visibility("default")]] int jaxdsp_cuda_version() { return CUDART_VERSION; }
