// Calls every kernel with seeded random shapes: empty axes, hops longer than the window, lengths
// out of range, and calls that are malformed. Each array is its own exact allocation, so a
// sanitizer sees any stray access.
#include <list>
#include <numeric>
#include <set>
#include <thread>

#include "../kernels/kernels.h"
#include "../kernels/operation.h"
#include "harness.h"

namespace {

using jaxdsp::Type;
using Shape = std::vector<Index>;

struct Spec {
  Type type;
  Shape shape;
  std::vector<std::int32_t> integers =
      {};  // If there are any, they fill it over and over. Reals are 1/3000 of the first.
};

struct Request {
  const char* kernel;
  std::vector<Spec> operands, results;
  Options options;
};

// Mostly small, often empty, and now and then enough to be shared between threads.
Index extent(Index most, Index least = 0) {
  return std::max(least, pick(0, 5) == 0 ? pick(0, 2) : pick(0, pick(0, 3) ? most / 16 : most));
}

// A formula of two inputs and a constant. Its operations make no NaN.
Spec steps() {
  using namespace jaxdsp::formula;
  std::vector<std::int32_t> words{kInput, 0, 0, 0, 0, kInput,    1, 1, 0, 0,
                                  kInput, 2, 1, 1, 0, kConstant, 3, 0, 0, 0};
  for (Index count = pick(0, 6); count >= 0; --count) {
    const Index operation = count == 0   ? Index(kOutput)
                            : pick(0, 1) ? pick(kAdd, kMultiply)
                                         : pick(kMaximum, kFloor);
    for (const Index word :
         {operation, count == 0 ? 0 : pick(0, 3), pick(0, 3), pick(0, 3), pick(0, 3)}) {
      words.push_back(word);
    }
  }
  return {Type::kInt32, {Index(words.size() / 5), 5}, words};
}

template <class T>
std::vector<Request> requests() {
  const Type real = jaxdsp::type_of<T>(), complex = jaxdsp::type_of<std::complex<T>>();
  const Shape batch{pick(0, 7) ? pick(1, 3) : 0, pick(1, 2)};
  const auto result = [&](Type type, Shape core) {
    core.insert(core.begin(), batch.begin(), batch.end());
    return Spec{type, core};
  };
  const auto operand = [&](Type type, Shape core) {
    Spec spec = result(type, core);
    if (pick(0, 2) == 0) spec.shape[pick(0, 1)] = 1;
    return spec;
  };
  const Index n = extent(6000), size = extent(6000), taps = extent(600), sections = extent(5, 1);
  const Index window = extent(500, 1), n_fft = window + pick(0, 1) * extent(100);
  const Index bins = n_fft / 2 + 1, frames = extent(100), bands = extent(40), order = extent(24, 1);
  const Index up = extent(300, 1), down = extent(300, 1);
  const Spec x = operand(real, {n}), y = result(real, {n}), out = result(real, {size});
  const Spec lengths = operand(Type::kInt32, {}), counts = operand(Type::kInt32, {});
  const Spec w = operand(real, {window}), filters = operand(real, {bands, bins});
  const Spec state = operand(real, {sections, 2}), systems = operand(real, {sections, 3, 3});
  const Spec remainders = operand(real, {sections, 3, 3}), final = result(real, {sections, 2});

  Options spectra{{"hop", extent(2000, 1)},
                  {"left", pick(-50, 900)},
                  {"mode", pick(0, 3)},
                  {"n_fft", n_fft},
                  {"power", 0},
                  {"epsilon", 0},
                  {"filters", 0},
                  {"energy", 0},
                  {"remove_mean", pick(0, 1)},
                  {"preemphasis", pick(0, 1)}};
  Options mel = spectra;
  mel["power"] = pick(1, 3), mel["filters"] = 1, mel["energy"] = pick(0, 1);
  const Shape features{bands + Index(mel["energy"]), frames};
  Options sizes = spectra;
  sizes["power"] = 1, sizes["remove_mean"] = sizes["preemphasis"] = 0;
  Options band_sizes = sizes;
  band_sizes["filters"] = 1;
  const Spec least{real, {1, 1}, {1}}, sums = result(real, {3, frames});
  const Options grid{{"up", 64},     {"down", pick(1, 300)}, {"gain", 1}, {"reach", pick(8, 20)},
                     {"shifted", 1}, {"varied", 0}};
  Options varied_grid = grid;
  varied_grid["shifted"] = 0, varied_grid["varied"] = 1;
  const Options fft{{"n", window}, {"scale", 1}, {"forward", pick(0, 1)}};
  const Options direction{{"backwards", pick(0, 1)}, {"transposed", pick(0, 1)}};
  const Options rates{{"up", up},
                      {"down", down},
                      {"left", pick(0, 900)},
                      {"bits", pick(0, 24)},
                      {"in_period", down},
                      {"out_period", up},
                      {"in_size", down},
                      {"out_size", up},
                      {"in_hop", pick(1, down)},
                      {"out_hop", pick(1, up)}};
  const Index panels = (up + 15) / 16, half = window / 2 + 1;
  const Spec peaks = operand(Type::kInt32, {taps}), places = result(Type::kInt32, {taps});
  const std::int32_t gap = pick(1, 3);
  return {
      {"allpole", {x, operand(real, {order, n})}, {y}, direction},
      {"beats", {operand(real, {taps}), lengths, counts, operand(real, {})}, {places}, {}},
      {"extremes",
       {operand(real, {order + 2, taps}),
        {Type::kInt32, {2, 3}, {0, 3, gap, 1, std::int32_t(order + 2), 2}}},
       {result(real, {2, taps}), result(real, {2, taps})},
       {}},
      {"locked_vocoder",
       {operand(complex, {bands, frames}), lengths, counts, operand(Type::kInt32, {taps}),
        operand(real, {taps}), operand(complex, {bands})},
       {result(complex, {bands, taps}), result(complex, {bands})},
       {}},
      {"troughs",
       {operand(real, {taps}), {real, {frames}}},
       {result(real, {bands})},
       {{"shortest", order}, {"top", 8}, {"octave", 12}, {"q", 0.2}, {"fallback", 0.01}}},
      {"viterbi",
       {operand(real, {frames, order}),
        operand(real, {frames}),
        lengths,
        {real, {2, 2 * sections - 1}},
        {real, {order}}},
       {result(Type::kInt32, {frames})},
       {{"least", -0.02}}},
      {"burg", {x, lengths}, {result(real, {order})}, {{"floor", 1e-11}}},
      {"allpole",
       {operand(complex, {n}), operand(complex, {order, sections})},
       {result(complex, {n})},
       {{"transposed", 0}}},
      {"bases", {x, lengths, peaks, counts}, {places, places}, {{"reach", size}}},
      {"crossings", {x, peaks, counts, operand(real, {taps}), peaks, peaks}, {places, places}, {}},
      {"maxima", {x, lengths}, {places, places, result(Type::kInt32, {})}, {}},
      {"spaced", {peaks, counts, peaks}, {places}, {{"distance", up}}},
      {"standardise",
       {x, lengths},
       {y},
       {{"ddof", pick(0, 1)}, {"inner", 0}, {"outer", 1e-5}, {"divides", pick(0, 1)}}},
      {"swap_axes", {operand(real, {taps, frames})}, {result(real, {frames, taps})}, {}},
      {"cascade", {x, state, systems, remainders, lengths}, {y, final}, direction},
      {"cascade_gradient",
       {x, state, systems, remainders, lengths, y, final},
       {y, final, result(real, {sections, 3, 3})},
       direction},
      {"conv1d",
       {operand(real, {sections, n}), operand(real, {order / 2, sections, order})},
       {result(real, {order / 2, taps})},
       {{"hop", pick(1, 9)}, {"left", pick(0, 30)}, {"dilation", pick(1, 3)}}},
      {"correlate", {x, operand(real, {taps})}, {out}, spectra},
      {"distance", {x, lengths, counts, w, y, least}, {sums}, sizes},
      {"distance", {x, lengths, counts, w, y, least, filters}, {sums}, band_sizes},
      {"distance_adjoint", {x, lengths, counts, w, y, least, sums}, {y}, sizes},
      {"distance_adjoint", {x, lengths, counts, w, y, least, filters, sums}, {y}, band_sizes},
      {"elementwise",
       {x, operand(complex, {pick(0, 1) ? n : 1}), {real, {1}}, steps()},
       {result(pick(0, 1) ? real : complex, {n})},
       {{"size", n}, {"summed", 0}}},
      {"elementwise",
       {x, operand(real, {n}), {real, {1}}, steps()},
       {result(real, {(n + 511) / 512})},
       {{"size", n}, {"summed", 1}}},
      {"fft", {result(real, {window})}, {result(complex, {half})}, fft},
      {"fft", {result(complex, {half})}, {result(real, {window})}, fft},
      {"fft", {result(complex, {window})}, {result(complex, {window})}, fft},
      {"follow", {x, operand(real, {}), operand(real, {}), operand(real, {})}, {y}, {}},
      {"framed", {x, lengths, counts, w}, {result(complex, {bins, frames})}, spectra},
      {"framed", {x, lengths, counts, w, filters}, {result(real, features)}, mel},
      {"framed_adjoint", {x, lengths, counts, w, result(complex, {bins, frames})}, {y}, spectra},
      {"framed_adjoint", {x, lengths, counts, w, filters, result(real, features)}, {y}, mel},
      {"interpolate", {operand(real, {2, n}), counts, {real, {8, 2, 8}}}, {out}, rates},
      {"logarithm",
       {operand(real, {bands, taps}), {real, {1, 1, pick(1, 2)}, {1}}},
       {result(real, {bands, taps})},
       {{"scale", 2}, {"reference", 3}}},
      {"loss_gradient", {x, lengths, counts, w, y, least, operand(real, {2})}, {y, sums}, sizes},
      {"loss_gradient",
       {x, lengths, counts, w, y, least, operand(real, {1}), filters},
       {y, sums},
       band_sizes},
      {"median",
       {operand(real, {n + 2 * gap}),
        {Type::kInt32, {3}, {0, gap, 2 * gap}},
        {Type::kInt32, {pick(0, 1), 2}, {0, 2}}},
       {y},
       {}},
      {"resample_interpolated",
       {x, lengths, counts, lengths, {real, {order, 4, 16}}},
       {out},
       rates},
      {"resample_gridded", {x, lengths, counts, lengths, {real, {order + 3}}}, {out}, grid},
      {"resample_gridded",
       {x, lengths, counts, {Type::kInt32, batch, {std::int32_t(up), 70}}, {real, {order + 3}}},
       {out},
       varied_grid},
      {"recurrence", {x, x, x, operand(real, {n}), x, y}, {y, y}, direction},
      {"resample_interpolated",
       {x, lengths, counts, {real, {order, 4, 16 * sections}}},
       {out},
       rates},
      {"resample_periodic",
       {x, lengths, counts, {real, {panels, taps, 16}}, {Type::kInt32, {panels}}},
       {out},
       rates},
      {"resample_spectral",
       {x, lengths, counts, {complex, {std::min(up, down) / 2}}},
       {out},
       rates},
      {"synthesis", {operand(complex, {half, frames}), lengths, counts, w}, {out}, spectra},
      {"threefry",
       {operand(Type::kInt32, {2})},
       {result(Type::kInt32, {n, pick(1, 2)})},
       {{"first", pick(0, INT32_MAX)}}},
      {"vocoder",
       {operand(complex, {bands, frames}), lengths, counts, operand(Type::kInt32, {taps}),
        operand(real, {taps}), operand(complex, {bands})},
       {result(complex, {bands, taps}), result(complex, {bands})},
       {}},
  };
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
#define JAXDSP_EXPECT_COVERED(name) expect(covered.count(#name), #name " has no random call");
  JAXDSP_FOR_EACH_HOST_KERNEL(JAXDSP_EXPECT_COVERED)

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
