// What an operation's test_cpu.cc provides: a class that is derived from `RandomShapes`, with
//
//   template <class T> static void check_definition();  // Compares with plain sums, in double.
//   std::vector<Request> random_calls();                // Valid calls, for random_calls.cc.
//
// and a `Registered` constant for that class.
#pragma once

#include <array>

#include "tests/tensor.h"

using jaxdsp::Type;
using Shape = std::vector<Index>;

// An array for a random call. If there are `integers`, they fill it over and over, and reals are
// 1/3000 of the first.
struct Spec {
  Type type;
  Shape shape;
  std::vector<std::int32_t> integers = {};
};

struct Request {
  const char* kernel;
  std::vector<Spec> operands, results;
  Options options;
};

// Mostly small, often empty, and now and then enough to be shared between threads.
inline Index extent(Index most, Index least = 0) {
  return std::max(least, pick(0, 5) == 0 ? pick(0, 2) : pick(0, pick(0, 3) ? most / 16 : most));
}

// The first three trials get the shortest signals.
inline Index signal_size(int trial, Index most = 3000) { return trial < 3 ? trial : pick(0, most); }

// Sizes, arrays and options that many kernels take, drawn anew for each round of random calls.
struct RandomShapes {
  const Type real, complex;
  const Shape batch{pick(0, 7) ? pick(1, 3) : 0, pick(1, 2)};
  const Index n = extent(6000), size = extent(6000), taps = extent(600), sections = extent(5, 1);
  const Index window = extent(500, 1), n_fft = window + pick(0, 1) * extent(100);
  const Index bins = n_fft / 2 + 1, frames = extent(100), bands = extent(40), order = extent(24, 1);
  const Spec x = operand(real, {n}), y = result(real, {n}), out = result(real, {size});
  const Spec lengths = operand(Type::kInt32, {}), counts = operand(Type::kInt32, {});
  const Spec w = operand(real, {window}), filters = operand(real, {bands, bins});
  const Options spectra{{"hop", extent(2000, 1)},
                        {"left", pick(-50, 900)},
                        {"mode", pick(0, 3)},
                        {"n_fft", n_fft},
                        {"power", 0},
                        {"epsilon", 0},
                        {"filters", 0},
                        {"energy", 0},
                        {"remove_mean", pick(0, 1)},
                        {"preemphasis", pick(0, 1)}};

  Spec result(Type type, Shape core) const {
    core.insert(core.begin(), batch.begin(), batch.end());
    return {type, core};
  }
  // One time in three, an operand is shared along a batch axis.
  Spec operand(Type type, const Shape& core) const {
    Spec spec = result(type, core);
    if (pick(0, 2) == 0) spec.shape[pick(0, 1)] = 1;
    return spec;
  }
};

struct OperationTest {
  void (*check_definition)();
  std::vector<Request> (*random_calls)(Type real, Type complex);
};
inline std::vector<OperationTest> operation_tests;

template <class Test>
struct Registered {
  Registered() {
    operation_tests.push_back(
        {[] {
           Test::template check_definition<float>();
           Test::template check_definition<double>();
         },
         [](Type real, Type complex) { return Test{{real, complex}}.random_calls(); }});
  }
};

void test_random_calls();
