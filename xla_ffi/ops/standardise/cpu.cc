// standardise: y = (x - mean) / (sqrt(variance + inner) + outer) over each row's valid samples, or
// x - mean unless `divides`. The moments of runs that fit the cache are joined as Chan, Golub and
// LeVeque (1979) do, so one reading of x gives both.
//
// Operands: x (samples), lengths (). Result: y (samples), zero from a row's length on.
// Options: ddof, inner, outer, divides.
#include "runtime/call.h"

namespace jaxdsp {
namespace {

constexpr Index kRun = 4096;
constexpr int kVectors = 4;

struct Moments {
  double count = 0, mean = 0, squares = 0;

  void add(const Moments& other) {
    if (other.count == 0) return;
    const double gap = other.mean - mean, share = other.count / (count + other.count);
    squares += other.squares + gap * gap * count * share;
    mean += gap * share, count += other.count;
  }
};

template <class T, class Term>
double sum(const T* x, Index count, Term term) {
  using V = Vector<T>;
  V sums[kVectors] = {};
  Index n = 0;
  for (; n + kVectors * V::size() <= count; n += kVectors * V::size()) {
    JAXDSP_UNROLL
    for (int v = 0; v < kVectors; ++v) sums[v] += term(V::load(x + n + v * V::size()));
  }
  double total = (sums[0] + sums[1] + (sums[2] + sums[3])).sum();
  for (; n < count; ++n) total += term(x[n]);
  return total;
}

// Measured from `origin`, the row's first sample, so that a constant row gives exactly zero.
template <class T>
Moments moments(const T* x, Index count, T origin) {
  const double mean = sum(x, count, [=](auto v) { return v - origin; }) / count;
  const auto square = [=, centre = T(mean)](auto v) {
    const auto gap = v - origin - centre;
    return gap * gap;
  };
  return {double(count), mean, sum(x, count, square)};
}

template <class T>
void run(Call& call) {
  const Batch batch(call, 1);
  const Index samples = call.results[0].extent(0), runs = ceil_div(samples, kRun);
  const auto x = batch.operand<T>(0, {samples});
  const Lengths lengths = batch.lengths(1, samples);
  const auto y = batch.result<T>(0, {samples});
  const double ddof = call.integer("ddof", 0, 1);
  const double inner = call.real("inner"), outer = call.real("outer");
  const bool divides = call.flag("divides");

  std::vector<Moments> parts(batch.rows() * runs), wholes(batch.rows());
  const auto each_run = [&](auto work) {
    share(call, parts.size(), 0.5 * batch.rows() * samples, [&](Tasks& tasks) {
      for (Index task; tasks.take(task);) {
        const Index row = task / runs, first = task % runs * kRun;
        work(task, row, first, std::clamp<Index>(lengths[row] - first, 0, kRun));
      }
    });
  };
  each_run([&](Index task, Index row, Index first, Index count) {
    if (count > 0) parts[task] = moments(x[row] + first, count, *x[row]);
  });
  for (std::size_t task = 0; task < parts.size(); ++task) wholes[task / runs].add(parts[task]);
  each_run([&](Index, Index row, Index first, Index count) {
    const double variance = wholes[row].squares / std::max(wholes[row].count - ddof, 1.0);
    const T gain = divides ? 1 / (std::sqrt(variance + inner) + outer) : 1;
    const T origin = *x[row], centre = wholes[row].mean, *in = x[row] + first;
    T* out = y[row] + first;
    for (Index n = 0; n < count; ++n) out[n] = (in[n] - origin - centre) * gain;
    std::fill(out + count, out + std::min(kRun, samples - first), T(0));
  });
}

}  // namespace

JAXDSP_DEFINE_KERNEL(standardise, run)

}  // namespace jaxdsp
