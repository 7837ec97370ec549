// Turns XLA's arguments into a kernel's, and a kernel's exceptions into XLA's errors.
#pragma once

#include <string>

#include "runtime/arguments.h"
#include "xla/ffi/api/ffi.h"

namespace jaxdsp {

namespace ffi = xla::ffi;

inline Type type_from(ffi::DataType type) {
  switch (type) {
    case ffi::DataType::S32:
    case ffi::DataType::U32:  // Kernels use these only as bit patterns.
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

inline Array array_from(const ffi::AnyBuffer& buffer) {
  const auto shape = buffer.dimensions();
  return {type_from(buffer.element_type()), buffer.untyped_data(), shape.begin(),
          static_cast<int>(shape.size())};
}

// `Call` is the CPU's or the GPU's.
template <class Call>
class XlaCall : public Call {
 public:
  XlaCall(ffi::RemainingArgs args, ffi::RemainingRets rets, ffi::Dictionary options)
      : options_(options) {
    for (std::size_t i = 0; i < args.size(); ++i) {
      const auto buffer = args.get<ffi::AnyBuffer>(i);
      require(buffer.has_value(), "an operand is not an array");
      this->operands.push_back(array_from(*buffer));
    }
    for (std::size_t i = 0; i < rets.size(); ++i) {
      auto buffer = rets.get<ffi::AnyBuffer>(i);
      require(buffer.has_value(), "a result is not an array");
      this->results.push_back(array_from(**buffer));
    }
  }

  double real(std::string_view name) const override {
    const auto value = options_.get<double>(name);
    if (!value.has_value()) throw std::invalid_argument("no option " + std::string(name));
    return *value;
  }

 private:
  ffi::Dictionary options_;
};

template <class Work>
ffi::Error outcome_of(Work work) {
  try {
    work();
    return ffi::Error::Success();
  } catch (const std::bad_alloc&) {
    return {ffi::ErrorCode::kResourceExhausted, "jaxdsp: out of memory"};
  } catch (const std::logic_error& error) {
    return ffi::Error::InvalidArgument(std::string("jaxdsp: ") + error.what());
  } catch (const std::exception& error) {
    return ffi::Error::Internal(std::string("jaxdsp: ") + error.what());
  }
}

}  // namespace jaxdsp
