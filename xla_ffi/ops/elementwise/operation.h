// The steps of a formula for the elementwise kernel.
//
// A step's last four numbers name registers, unless its operation says otherwise. A register holds
// a block of values, or one value that stands for all of them. Booleans are stored as 1 and 0.
#pragma once

#include <cstdint>

namespace jaxdsp::formula {

enum Operation : std::int32_t {
  kInput,     // Part b, real or imaginary, of input a.
  kConstant,  // Number a.
  kOutput,    // To result `target`, with b as the imaginary part if that is complex.
  kAdd,
  kSubtract,
  kMultiply,
  kDivide,
  kMaximum,
  kMinimum,
  kLess,
  kLessEqual,
  kEqual,
  kNotEqual,
  kWhere,
  kNegative,
  kAbsolute,
  kFloor,
  kSqrt,
  kExp,
  kExpm1,
  kLog,
  kLog1p,
  kPower,
  kTan,
  kOperations
};

struct Step {
  std::int32_t operation, target, a, b, c;
};

}  // namespace jaxdsp::formula
