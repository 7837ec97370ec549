// Calls every kernel with seeded random shapes: empty axes, hops longer than the window, lengths
// out of range, and calls that are malformed. Each array is its own exact allocation, so a
// sanitizer sees any stray access.
#include <list>
#include <numeric>
#include <set>
#include <thread>

#include "tests/operation_test.h"

namespace {

template <class T>
std::vector<Request> requests() {
  std::vector<Request> all;
  for (const OperationTest& test : operation_tests) {
    const auto calls = test.random_calls(jaxdsp::type_of<T>(), jaxdsp::type_of<std::complex<T>>());
    all.insert(all.end(), calls.begin(), calls.end());
  }
  return all;
}

// Changes one extent, rank, type or option, or drops an operand.
void damage(Request& request) {
  auto& specs = pick(0, 2) ? request.operands : request.results;
  Spec& spec = specs[pick(0, specs.size() - 1)];
  switch (pick(0, 4)) {
    case 0:
      spec.shape[pick(0, spec.shape.size() - 1)] = pick(0, 9);
      break;
    case 1:
      spec.shape.pop_back();
      break;
    case 2:
      spec.type = static_cast<Type>(pick(0, 4));
      if (!spec.integers.empty())
        spec.type = Type::kInt32, spec.integers[pick(0, spec.integers.size() - 1)] = pick(-2, 70);
      break;
    case 3:
      request.operands.pop_back();
      break;
    default:
      for (auto& option : request.options) {
        const double wild[] = {-1, 0, 1, 3, 1e18, NAN};
        if (pick(0, 3) == 0) option.second = wild[pick(0, 5)];
      }
  }
}

// Operands get small noise, or integers of any sign. Results get NaN, which must all be replaced.
class Buffer {
 public:
  Buffer(const Spec& spec, bool is_result, bool extreme) : spec_(spec) {
    Index count = spec.type >= Type::kComplex64 ? 2 : 1;
    for (const Index extent : spec.shape) count *= extent;
    const auto value = [&] {
      return is_result ? NAN
                       : (spec.integers.empty() ? pick(-100, 100) : spec.integers[0]) / 3000.0;
    };
    const std::int32_t ends[] = {INT32_MIN, -1, 0, INT32_MAX};
    std::size_t next = 0;
    const auto integer = [&]() -> std::int32_t {
      if (!spec.integers.empty()) return spec.integers[next++ % spec.integers.size()];
      return extreme && pick(0, 1) ? ends[pick(0, 3)] : extent(7000) - 9;
    };
    if (spec.type == Type::kInt32) {
      data_ = filled(integers_, count, integer);
    } else if (spec.type == Type::kFloat32 || spec.type == Type::kComplex64) {
      data_ = filled(floats_, count, value);
    } else {
      data_ = filled(doubles_, count, value);
    }
  }

  jaxdsp::Array array() { return {spec_.type, data_, spec_.shape.data(), int(spec_.shape.size())}; }
  double sum() const {
    return std::accumulate(floats_.begin(), floats_.end(), 0.0) +
           std::accumulate(doubles_.begin(), doubles_.end(), 0.0);
  }

 private:
  template <class T, class Make>
  static void* filled(std::vector<T>& values, Index count, Make make) {
    values.resize(count);
    std::generate(values.begin(), values.end(), make);
    return values.data();
  }

  Spec spec_;
  std::vector<std::int32_t> integers_;
  std::vector<float> floats_;
  std::vector<double> doubles_;
  void* data_;
};

// Returns the error, and the sum of the results.
std::pair<std::string, double> send(const Request& request) {
  std::list<Buffer> operands, results;
  std::vector<jaxdsp::Array> arrays;
  for (const Spec& spec : request.operands) {
    // The one table of integers, the panels' starts, sets the size of a buffer.
    arrays.push_back(operands.emplace_back(spec, false, spec.shape.size() > 1).array());
  }
  for (const Spec& spec : request.results)
    arrays.push_back(results.emplace_back(spec, true, false).array());
  const std::string error = attempt(request.kernel, arrays, results.size(), request.options);
  double sum = 0;
  for (const Buffer& result : results) sum += result.sum();
  return {error, sum};
}

std::vector<double> valid_calls(int seed, int rounds) {
  generator.seed(seed);
  std::vector<double> sums;
  for (int round = 0; round < rounds; ++round) {
    for (const Request& request : round % 2 ? requests<float>() : requests<double>()) {
      const auto [error, sum] = send(request);
      const std::string where = request.kernel + (", round " + std::to_string(round));
      expect(error.empty() && !std::isnan(sum), where + ": " + error);
      sums.push_back(sum);
    }
  }
  return sums;
}

}  // namespace

void test_random_calls() {
  std::set<std::string> covered;
  for (const Request& request : requests<float>()) covered.insert(request.kernel);
#define JAXDSP_KERNEL(name) expect(covered.count(#name), #name " has no random call");
#include "cpu_kernels.inc"

  valid_calls(1, 120);

  int refused = 0;
  for (int round = 0; round < 100; ++round) {
    for (Request& request : requests<float>()) {
      damage(request);
      refused += !send(request).first.empty();
    }
  }
  expect(refused > 1000, "most damaged calls are refused");

  // Eight callers at once, sharing the plan caches, get what each gets alone.
  std::vector<std::vector<double>> together(8);
  std::vector<std::thread> callers;
  for (int i = 0; i < 8; ++i) callers.emplace_back([&, i] { together[i] = valid_calls(2 + i, 6); });
  for (std::thread& caller : callers) caller.join();
  for (int i = 0; i < 8; ++i) expect(together[i] == valid_calls(2 + i, 6), "eight callers at once");
}
