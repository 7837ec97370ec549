// Presents each kernel to XLA as the FFI handler jaxdsp_<name>.

#include <string>

#include "kernels/kernels.h"
#include "kernels/scratch.h"
#include "xla/ffi/api/ffi.h"

namespace jaxdsp {
namespace {

namespace ffi = xla::ffi;

Type type_from(ffi::DataType type) {
  switch (type) {
    case ffi::DataType::S32:
    case ffi::DataType::U32:  // Only ever as bits.
      return Type::kInt32;
    case ffi::DataType::F32:
      return Type::kFloat32;
    case ffi::DataType::F64:
      return Type::kFloat64;
    case ffi::DataType::C64:
      return Type::kComplex64;
    case ffi::DataType::C128:
      return Type::kComplex128;
    default:
      throw std::invalid_argument("an array has an unsupported type");
  }
}

Array array_from(const ffi::AnyBuffer& buffer) {
  const auto shape = buffer.dimensions();
  return {type_from(buffer.element_type()), buffer.untyped_data(), shape.begin(),
          static_cast<int>(shape.size())};
}

class XlaCall final : public Call {
 public:
  XlaCall(ffi::ThreadPool& pool, ffi::RemainingArgs args, ffi::RemainingRets rets,
          ffi::Dictionary options)
      : pool_(pool), options_(options) {
    for (std::size_t i = 0; i < args.size(); ++i) {
      const auto buffer = args.get<ffi::AnyBuffer>(i);
      require(buffer.has_value(), "an operand is not an array");
      operands.push_back(array_from(*buffer));
    }
    for (std::size_t i = 0; i < rets.size(); ++i) {
      auto buffer = rets.get<ffi::AnyBuffer>(i);
      require(buffer.has_value(), "a result is not an array");
      results.push_back(array_from(**buffer));
      prefer_huge_pages((*buffer)->untyped_data(), (*buffer)->size_bytes());
    }
  }

  double real(std::string_view name) const override {
    const auto value = options_.get<double>(name);
    if (!value.has_value()) throw std::invalid_argument("no option " + std::string(name));
    return *value;
  }
  Index threads() const override { return pool_.num_threads(); }
  void schedule(std::function<void()> job) override { pool_.Schedule(std::move(job)); }

 private:
  ffi::ThreadPool& pool_;
  ffi::Dictionary options_;
};

template <void (*Kernel)(Call&)>
ffi::Error handle(ffi::ThreadPool pool, ffi::RemainingArgs args, ffi::RemainingRets rets,
                  ffi::Dictionary options) {
  try {
    XlaCall call(pool, args, rets, options);
    Kernel(call);
    return ffi::Error::Success();
  } catch (const std::bad_alloc&) {
    return {ffi::ErrorCode::kResourceExhausted, "jaxdsp: out of memory"};
  } catch (const std::exception& error) {
    return ffi::Error::InvalidArgument(std::string("jaxdsp: ") + error.what());
  }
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
#define JAXDSP_KERNEL_HANDLER(name) JAXDSP_HANDLER(jaxdsp_##name, jaxdsp::kernels::name)

JAXDSP_FOR_EACH_KERNEL(JAXDSP_KERNEL_HANDLER)
JAXDSP_HANDLER(jaxdsp_threads, jaxdsp::count_threads)
