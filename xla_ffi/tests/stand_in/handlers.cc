// The CUDA kernels' own handlers, for XLA's CPU backend, and a way to count what they launch.
#include <optional>

#include "cuda_runtime.h"
#include "runtime/xla_call.h"

// The CPU backend has no stream to give.
template <>
struct xla::ffi::CtxDecoding<xla::ffi::PlatformStream<cudaStream_t>> {
  using Type = cudaStream_t;
  static std::optional<Type> Decode(const XLA_FFI_Api*, XLA_FFI_ExecutionContext*,
                                    DiagnosticEngine&) {
    return nullptr;
  }
};

#include "cuda/handlers.cc"

namespace {

std::int64_t launches, bytes;

// Runs no block, but counts the launches, and the whole of each buffer that one is given.
XLA_FFI_Error* count(XLA_FFI_Handler* handler, XLA_FFI_CallFrame* frame) {
  const auto add = [&](void** buffers, std::int64_t size, const std::vector<char>& arguments) {
    for (std::int64_t i = 0; i < size; ++i) {
      const auto* buffer = static_cast<XLA_FFI_Buffer*>(buffers[i]);
      if (memmem(arguments.data(), arguments.size(), &buffer->data, sizeof(void*))) {
        bytes += xla::ffi::AnyBuffer(buffer).size_bytes();
      }
    }
  };
  stand_in::settings.last_blocks = 0;
  stand_in::settings.on_launch = [&](unsigned, const std::vector<char>& arguments) {
    ++launches;
    add(frame->args.args, frame->args.size, arguments);
    add(frame->rets.rets, frame->rets.size, arguments);
    return cudaSuccess;
  };
  XLA_FFI_Error* error = handler(frame);
  stand_in::settings = {};
  return error;
}

}  // namespace

#define JAXDSP_EXPORT extern "C" [[gnu::visibility("default")]]
#define JAXDSP_KERNEL(name)                                                      \
  JAXDSP_EXPORT XLA_FFI_Error* jaxdsp_counted_##name(XLA_FFI_CallFrame* frame) { \
    return count(jaxdsp_cuda_##name, frame);                                     \
  }
#include "cuda_kernels.inc"

// Each returns its count, and starts it afresh.
JAXDSP_EXPORT std::int64_t jaxdsp_take_launches() { return std::exchange(launches, 0); }
JAXDSP_EXPORT std::int64_t jaxdsp_take_bytes() { return std::exchange(bytes, 0); }

// Makes every launch fail, or ends that.
JAXDSP_EXPORT void jaxdsp_fail_launches(bool fail) {
  stand_in::settings = {};
  if (fail) stand_in::settings.on_launch = [](auto...) { return cudaErrorInvalidConfiguration; };
}
