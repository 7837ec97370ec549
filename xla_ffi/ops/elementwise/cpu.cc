// elementwise: evaluates a formula in one pass, a block of values at a time, as XLA would fuse it.
//
// Operands: inputs (size or 1), real or complex; constants (count); steps (count, 5), int32.
// Results: (size), real or complex; or with `summed`, the sum of each block (blocks).
// Options: size, summed.
#include <optional>

#include "ops/elementwise/operation.h"
#include "runtime/call.h"
#include "runtime/scratch.h"
#include "simd/elementary.h"
#include "simd/transpose.h"

namespace jaxdsp {
namespace {

using namespace formula;

constexpr Index kBlock = 512, kRegisters = 64, kValuesPerTask = 8192;

// A real or a complex array, as plain reals.
template <class T, class Complex>
class Port {
 public:
  Port(const Array& array, const Call& call, Index size)
      : size(size), parts(array.type == type_of<std::remove_const_t<T>>() ? 1 : 2) {
    const Array& first = call.results[0];
    if (parts == 1) {
      real_.emplace(array, first.shape, first.rank - 1, std::initializer_list<Index>{size});
    } else {
      complex_.emplace(array, first.shape, first.rank - 1, std::initializer_list<Index>{size});
    }
  }
  T* at(Index row, Index first) const {
    return real_ ? (*real_)[row] + first : reinterpret_cast<T*>((*complex_)[row] + first);
  }

  const Index size, parts;

 private:
  std::optional<Rows<T>> real_;
  std::optional<Rows<Complex>> complex_;
};

template <class T>
struct Formula {
  std::vector<Port<const T, const std::complex<T>>> inputs;
  std::vector<Port<T, std::complex<T>>> outputs;
  const T* constants;
  std::vector<Step> steps;
  Index size;
  bool summed;
};

template <class T>
class Machine {
  using V = Vector<T>;
  using Math = Elementary<T>;
  static constexpr Index kWidth = V::size();

 public:
  explicit Machine(const Formula<T>& formula) : formula_(formula), memory_(kRegisters * kBlock) {}

  void run(Index row, Index block) {
    row_ = row, first_ = block * kBlock, count_ = std::min(kBlock, formula_.size - first_);
    for (const Step& step : formula_.steps) execute(step);
  }

 private:
  struct Register {
    const T* values;
    Index mask;  // Zero for a scalar, whose one vector serves the whole block.
    JAXDSP_INLINE V operator[](Index i) const { return V::load(values + (i & mask)); }
  };

  T* own(Index number) const { return memory_.data() + number * kBlock; }

  void fill(Index target, T value) {
    V(value).store(own(target));
    registers_[target] = {own(target), 0};
  }

  void input(const Step& step) {
    const auto& port = formula_.inputs[step.a];
    const Index part = step.b != 0 && port.parts == 2, count = count_;
    if (port.size == 1) return fill(step.target, port.at(row_, 0)[part]);
    const T* source = port.at(row_, first_);
    T* target = own(step.target);
    const bool in_place = port.parts == 1 && count % kWidth == 0;
    registers_[step.target] = {in_place ? source : target, -1};
    for (Index i = 0; i < count && !in_place; i += kWidth) {
      if (port.parts == 1) {
        V::load(source + i, count - i).store(target + i);
        continue;
      }
      const Index left = 2 * (count - i);
      const V high = left > kWidth ? V::load(source + 2 * i + kWidth, left - kWidth) : V(0);
      const auto [re, im] = unzip(V::load(source + 2 * i, left), high);
      (part ? im : re).store(target + i);
    }
  }

  void output(const Step& step) {
    const auto& port = formula_.outputs[step.target];
    const Register a = registers_[step.a], b = registers_[step.b];
    const Index count = count_;
    if (formula_.summed) {
      V even = T(0), odd = T(0);
      Index i = 0;
      for (; i + 2 * kWidth <= count; i += 2 * kWidth) even += a[i], odd += a[i + kWidth];
      T sum = (even + odd).sum();
      for (; i < count; ++i) sum += a.values[i & a.mask];
      *port.at(row_, first_ / kBlock) = sum;
      return;
    }
    T* target = port.at(row_, first_);
    for (Index i = 0; i < count; i += kWidth) {
      if (port.parts == 1) {
        a[i].store(target + i, count - i);
        continue;
      }
      const Index left = 2 * (count - i);
      const auto [low, high] = zip(a[i], b[i]);
      low.store(target + 2 * i, left);
      if (left > kWidth) high.store(target + 2 * i + kWidth, left - kWidth);
    }
  }

  // The target may be one of the arguments, so scalars are read before any is written.
  template <class Function>
  JAXDSP_INLINE void apply(const Step& step, Function function) {
    Register given[] = {registers_[step.a], registers_[step.b], registers_[step.c]};
    T lone[3][kWidth];
    for (int k = 0; k < 3; ++k) {
      if (given[k].mask != 0) continue;
      given[k][0].store(lone[k]);
      given[k].values = lone[k];
    }
    const Register a = given[0], b = given[1], c = given[2];
    const Index mask = a.mask | b.mask | c.mask, count = mask ? count_ : 1;
    T* target = own(step.target);
    _Pragma("GCC unroll 2") for (Index i = 0; i < count; i += kWidth) {
      V(function(a[i], b[i], c[i])).store(target + i);
    }
    registers_[step.target] = {target, mask};
  }

  template <class Truth>
  JAXDSP_INLINE static V pick(const Truth& truth, const V& yes, const V& no) {
    return V::wrap(truth ? yes.raw : no.raw);
  }

  void power(const Step& step) {
    const double logarithm = std::log(double(registers_[step.a].values[0]));
    if (sizeof(T) == 8 || registers_[step.a].mask || !std::isnormal(logarithm)) {
      return apply(step, [](V base, const V& exponent, const V&) {
        for (int lane = 0; lane < kWidth; ++lane) base[lane] = std::pow(base[lane], exponent[lane]);
        return base;
      });
    }
    // With one base, an exponential in double precision is as exact, and several times quicker.
    apply(step, [=](const V&, const V& exponent, const V&) {
      T lanes[kWidth];
      exponent.store(lanes);
      for (T* part = lanes; part < lanes + kWidth; part += kLanes<double>) {
        Elementary<double>::exp(Vector<double>::load_as(part) * logarithm).store_as(part);
      }
      return V::load(lanes);
    });
  }

  void execute(const Step& step) {
#define JAXDSP_CASE(operation, value)                                                             \
  case operation:                                                                                 \
    return apply(step, [](const V& a, [[maybe_unused]] const V& b, [[maybe_unused]] const V& c) { \
      return value;                                                                               \
    });
    switch (step.operation) {
      case kInput:
        return input(step);
      case kConstant:
        return fill(step.target, formula_.constants[step.a]);
      case kPower:
        return power(step);
      case kOutput:
        return output(step);
        JAXDSP_CASE(kAdd, a + b)
        JAXDSP_CASE(kSubtract, a - b)
        JAXDSP_CASE(kMultiply, a * b)
        JAXDSP_CASE(kDivide, a / b)
        JAXDSP_CASE(kMaximum, pick((a.raw > b.raw) | (a.raw != a.raw), a, b))
        JAXDSP_CASE(kMinimum, pick((a.raw < b.raw) | (a.raw != a.raw), a, b))
        JAXDSP_CASE(kLess, pick(a.raw < b.raw, 1, 0))
        JAXDSP_CASE(kLessEqual, pick(a.raw <= b.raw, 1, 0))
        JAXDSP_CASE(kEqual, pick(a.raw == b.raw, 1, 0))
        JAXDSP_CASE(kNotEqual, pick(a.raw != b.raw, 1, 0))
        JAXDSP_CASE(kWhere, pick(a.raw != 0, b, c))
        JAXDSP_CASE(kNegative, -a)
        JAXDSP_CASE(kAbsolute, Math::abs(a))
        JAXDSP_CASE(kFloor, Math::floor(a))
        JAXDSP_CASE(kSqrt, a.sqrt())
        JAXDSP_CASE(kExp, Math::exp(a))
        JAXDSP_CASE(kExpm1, Math::expm1(a))
        JAXDSP_CASE(kLog, Math::log(a))
        JAXDSP_CASE(kLog1p, Math::log1p(a))
        JAXDSP_CASE(kTan, a.map([](T v) { return std::tan(v); }))
    }
#undef JAXDSP_CASE
  }

  const Formula<T>& formula_;
  const Scratch<T> memory_;
  Register registers_[kRegisters] = {};
  Index row_ = 0, first_ = 0, count_ = 0;
};

// Refuses a step that names what is not there, and returns the cycles that a vector takes.
template <class T>
double checked_cost(const Formula<T>& formula, Index constants) {
  const auto below = [](Index number, Index count) { return number >= 0 && number < count; };
  bool written[kRegisters] = {};
  const auto readable = [&](Index number) { return below(number, kRegisters) && written[number]; };
  double cycles = 0;
  for (const Step& step : formula.steps) {
    const bool reads = readable(step.a) && readable(step.b) && readable(step.c);
    const bool source = step.operation == kInput      ? below(step.a, formula.inputs.size())
                        : step.operation == kConstant ? below(step.a, constants)
                                                      : reads;
    const Index targets = step.operation == kOutput ? formula.outputs.size() : kRegisters;
    require(below(step.operation, kOperations) && source && below(step.target, targets),
            "a step is out of range");
    if (step.operation != kOutput) written[step.target] = true;
    cycles += step.operation >= kPower ? 30 * kLanes<T> : step.operation >= kSqrt ? 16 : 2;
  }
  return cycles;
}

template <class T>
void run(Call& call) {
  const Batch batch(call, 1);
  require(call.operands.size() >= 2, "a formula needs its tables");
  const int inputs = call.operands.size() - 2;
  const Index constants = call.operands[inputs].extent(0), steps = call.operands.back().extent(1);
  Formula<T> formula{{},
                     {},
                     batch.table<T>(inputs, {constants}),
                     {},
                     call.integer("size", 0),
                     call.flag("summed")};
  const Index size = formula.size, blocks = ceil_div(size, kBlock);
  const auto* words = batch.table<std::int32_t>(inputs + 1, {steps, 5});
  for (const auto* w = words; w != words + 5 * steps; w += 5) {
    formula.steps.push_back({w[0], w[1], w[2], w[3], w[4]});
  }
  for (int i = 0; i < inputs; ++i) {
    formula.inputs.emplace_back(call.operands[i], call, call.operands[i].extent(0) == 1 ? 1 : size);
  }
  for (const Array& result : call.results) {
    formula.outputs.emplace_back(result, call, formula.summed ? blocks : size);
  }
  const double cycles = checked_cost(formula, constants) * batch.rows() * size / kLanes<T>;

  const Index total = batch.rows() * blocks;
  const Index per_task = kValuesPerTask / std::clamp<Index>(size, 1, kBlock);
  share(call, ceil_div(total, per_task), cycles, [&](Tasks& tasks) {
    Machine<T> machine(formula);
    for (Index task; tasks.take(task);) {
      for (Index i = task * per_task; i < std::min(total, (task + 1) * per_task); ++i) {
        machine.run(i / blocks, i % blocks);
      }
    }
  });
}

}  // namespace

JAXDSP_DEFINE_KERNEL(elementwise, run)

}  // namespace jaxdsp
