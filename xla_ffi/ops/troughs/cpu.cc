// troughs: pYIN's candidates for one frame. A threshold is drawn from n equal steps up to 1. Of the
// N troughs of d below it, number i from the shortest lag is chosen with probability
// (1 - q) q^i / (1 - q^N); if there is none, the deepest is, with probability `fallback`.
// A trough at lag k, refined by a parabola, lies in bin round(octave (top - log2(shortest + k))),
// or bin 0 if that is negative. Of two in one bin, the longer lag counts.
//
// Operands: d (lags); masses (n), each threshold's probability. Result: probabilities (bins).
// Options: shortest, top, octave, q, fallback.
#include <numeric>

#include "runtime/call.h"

namespace jaxdsp {
namespace {

constexpr Index kRowsPerTask = 16;

struct Trough {
  Index lag, level;  // It is below the thresholds from `level` on.
};

template <class T>
void find(const T* d, Index lags, Index levels, std::vector<Trough>& troughs) {
  troughs.resize(lags);
  Index count = 0;
  for (Index k = 0; lags > 1 && k < lags; ++k) {
    troughs[count].lag = k;
    count += k == 0 ? d[0] < d[1] : (d[k] < d[k - 1]) & (d[k] <= d[std::min(k + 1, lags - 1)]);
  }
  troughs.resize(count);
  for (Trough& trough : troughs) {
    trough.level = static_cast<Index>(std::clamp<T>(d[trough.lag] * T(levels), 0, levels));
  }
}

template <class T>
double refined(const T* d, Index lags, Index k) {
  if (k == 0 || k == lags - 1) return k;
  const double slope = (d[k + 1] - d[k - 1]) / 2, bend = d[k + 1] + d[k - 1] - 2 * d[k];
  return std::abs(slope) < std::abs(bend) ? k - slope / bend : k;
}

template <class T>
void run(Call& call) {
  const Batch batch(call, 1);
  const Index lags = call.operands.at(0).extent(0), levels = call.operands.at(1).extent(0);
  const Index bins = call.results[0].extent(0), shortest = call.integer("shortest", 1);
  const auto differences = batch.operand<T>(0, {lags});
  const T* masses = batch.table<T>(1, {levels});
  const auto probabilities = batch.result<T>(0, {bins});
  const double top = call.real("top"), octave = call.real("octave");
  const double q = call.real("q"), fallback = call.real("fallback");

  const Index runs = ceil_div(batch.rows(), kRowsPerTask);
  share(call, runs, 10.0 * batch.rows() * (lags + levels), [&](Tasks& tasks) {
    std::vector<Trough> troughs;
    std::vector<double> shares(levels + 1);
    const auto compute = [&](const T* d, T* out) {
      std::fill_n(out, bins, T(0));
      find(d, lags, levels, troughs);
      std::fill(shares.begin(), shares.end(), 1.0);
      Index deepest = troughs.empty() ? 0 : troughs[0].lag;
      for (const Trough& trough : troughs) {
        shares[trough.level] *= q;
        if (d[trough.lag] < d[deepest]) deepest = trough.lag;
      }
      double power = 1;  // q^N
      for (Index j = 0; j < levels; ++j) {
        power *= shares[j];
        shares[j] = power == 1 ? 0 : masses[j] * (1 - q) / (1 - power);
      }
      for (const auto [lag, level] : troughs) {
        double sum = lag == deepest ? fallback * std::accumulate(masses, masses + level, 0.0) : 0;
        for (Index j = level; j < levels; ++j) sum += shares[j], shares[j] *= q;
        if (!(T(sum) > 0)) continue;
        const double bin = octave * (top - std::log2(shortest + refined(d, lags, lag))) + 0.5;
        if (bins > 0 && bin < bins) out[bin > 0 ? static_cast<Index>(bin) : 0] = T(sum);
      }
    };
    for (Index task; tasks.take(task);) {
      const Index first = task * kRowsPerTask, last = std::min(batch.rows(), first + kRowsPerTask);
      for (Index row = first; row < last; ++row) compute(differences[row], probabilities[row]);
    }
  });
}

}  // namespace

JAXDSP_DEFINE_KERNEL(troughs, run)

}  // namespace jaxdsp
