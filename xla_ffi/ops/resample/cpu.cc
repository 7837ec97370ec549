// The two resampling kernels that work in the time domain. See cpu.h for their arrays.
#include <optional>

#include "ops/resample/cpu.h"
#include "runtime/call.h"

namespace jaxdsp {
namespace {

// The number of outputs in a panel, and the multiple that interpolated rows are padded to.
constexpr int kPanel = 16;
// Terms in a partial sum. One long float32 sum would put its rounding above the stop band.
constexpr Index kTerms = 512;

// Twelve accumulators keep both multiply-add units busy and still fit sixteen registers.
template <class T>
constexpr int kPeriods = std::max(1, 12 / (kPanel / kLanes<T>));
// A stream's chunk rarely has more periods than this.
constexpr int kFewPeriods = 2;

// One panel of outputs in each of some periods: a small matrix product.
template <int Periods, class T, class Store>
JAXDSP_INLINE void multiply_panel(const T* x, Index in_period, const T* weights, Index span,
                                  Store store) {
  using V = Vector<T>;
  constexpr int kVectors = kPanel / V::size();
  // With few periods, the terms go in turn to several sums, which need not wait for each other.
  constexpr int kChains = std::max(1, 8 / (Periods * kVectors));
  V totals[Periods][kVectors];
  Index t = 0;
  do {
    const bool first = t == 0;
    V sums[kChains][Periods][kVectors] = {};
    const auto add_term = [&](int chain) JAXDSP_INLINE_LAMBDA {
      JAXDSP_UNROLL
      for (int period = 0; period < Periods; ++period) {
        const V sample = x[period * in_period + t];
        JAXDSP_UNROLL
        for (int v = 0; v < kVectors; ++v) {
          sums[chain][period][v] += sample * V::load(weights + v * V::size());
        }
      }
      ++t, weights += kPanel;
    };
    const Index end = std::min(span, t + kTerms);
    while (t + kChains <= end) {
      JAXDSP_UNROLL
      for (int chain = 0; chain < kChains; ++chain) add_term(chain);
    }
    while (t < end) add_term(0);
    JAXDSP_UNROLL
    for (int i = 0; i < Periods * kVectors; ++i) {
      V& total = totals[i / kVectors][i % kVectors];
      V sum = sums[0][i / kVectors][i % kVectors];
      JAXDSP_UNROLL
      for (int chain = 1; chain < kChains; ++chain) sum += sums[chain][i / kVectors][i % kVectors];
      total = first ? sum : total + sum;
    }
  } while (t < span);
  for (int period = 0; period < Periods; ++period) {
    for (int v = 0; v < kVectors; ++v) store(period, v * V::size(), totals[period][v]);
  }
}

// resample_periodic: every in_period inputs give out_period outputs by the same weights,
//   y[p out_period + kPanel j + l] = sum_t weights[j, t, l] x[p in_period + starts[j] + t].
// Further operands: weights (panels, span, kPanel), starts (panels). Options: in_period,
// out_period.
template <int Periods, class T>
void multiply_panels(Call& call, const Signals<T>& signals, Index out_period) {
  const Index in_period = call.integer("in_period", 1, INT32_MAX);
  const Index panels = ceil_div(out_period, kPanel), span = call.operands.at(3).extent(1);
  const T* weights = signals.batch.template table<T>(3, {panels, span, kPanel});
  const auto* starts = signals.batch.template table<std::int32_t>(4, {panels});
  const Index lowest = *std::min_element(starts, starts + panels);
  const Index highest = *std::max_element(starts, starts + panels);

  // A block is long enough to reuse a panel's weights from the cache.
  const Index periods =
      Periods * ceil_div(std::clamp<Index>(signals.size, 1, 3072), Periods * out_period);
  signals.for_each_block(
      call, periods * out_period, (periods - 1) * in_period + highest - lowest + span, 0,
      0.5 * span / kLanes<T>,
      [&](Index, Index first) { return first / out_period * in_period + lowest; },
      [&](const T* x, Index, Index, Index count, T* y, Vector<T>*) {
        for (Index panel = 0; panel < panels; ++panel) {
          for (Index p = 0; p * out_period + panel * kPanel < count; p += Periods) {
            multiply_panel<Periods>(x + (p * in_period + starts[panel] - lowest), in_period,
                                    weights + panel * span * kPanel, span,
                                    [&](int period, int lane, const Vector<T>& sum) {
                                      const Index phase = panel * kPanel + lane;
                                      const Index n = (p + period) * out_period + phase;
                                      const Index room = std::min(out_period - phase, count - n);
                                      if (room > 0) sum.store(y + n, room);
                                    });
          }
        }
      });
}

template <class T>
void periodic(Call& call) {
  const Signals<T> signals(call);
  const Index out_period = call.integer("out_period", 1, INT32_MAX);
  if (signals.size <= 3 * kFewPeriods * out_period) {
    return multiply_panels<kFewPeriods>(call, signals, out_period);
  }
  multiply_panels<kPeriods<T>>(call, signals, out_period);
}

// resample_interpolated: with (m down + start) / up = n + (phase + u) / phases, for whole n and
// phase,
//   y[m] = sum_d u^d sum_t table[phase, d, t] x[n - left + t].
// Further operands: start (), int32, which may be left out for 0; table (phases, 4, taps).
// Options: up, down, left.
template <class T>
void interpolated(Call& call) {
  using V = Vector<T>;
  const Signals<T> signals(call);
  const Index up = call.integer("up", 1, 1 << 30), down = call.integer("down", 1, 1 << 30);
  const Index left = call.integer("left", 0);
  const int last = std::max<int>(call.operands.size() - 1, 3);
  const Index phases = call.operands.at(last).extent(2), taps = call.operands[last].extent(0);
  require(phases >= 1 && taps % kPanel == 0, "the table has the wrong shape");
  const T* table = signals.batch.template table<T>(last, {phases, 4, taps});
  std::optional<Rows<const std::int32_t>> starts;
  if (last > 3) starts = signals.batch.template operand<std::int32_t>(3, {});
  // The input at or before an output, and how far before, in units of 1 / up samples.
  const auto place = [&](Index row, Index m) {
    const Index ticks = m * down + (starts ? *(*starts)[row] : 0), rest = (ticks % up + up) % up;
    return std::pair{(ticks - rest) / up, rest};
  };

  const Index block = std::clamp<Index>(65536 * up / down, 1, 2048);
  signals.for_each_block(
      call, block, ceil_div(block * down, up) + taps, 0, 3.0 * taps / V::size(),
      [&](Index row, Index first) { return place(row, first).first - left; },
      [&](const T* x, Index row, Index first, Index count, T* y, Vector<T>*) {
        const Index stride = down / up, excess = down % up;
        const double phases_per_unit = static_cast<double>(phases) / up;
        Index remainder = place(row, first).second;
        for (Index m = 0; m < count; ++m) {
          const double position = remainder * phases_per_unit;
          const Index phase = static_cast<Index>(position);
          const V u = static_cast<T>(position - phase);
          const T* cubics = table + phase * 4 * taps;
          V total = 0;
          for (Index t = 0; t < taps;) {
            V sums[4] = {};
            for (const Index end = std::min(taps, t + kTerms * V::size()); t < end;
                 t += V::size()) {
              JAXDSP_UNROLL
              for (int d = 0; d < 4; ++d)
                sums[d] += V::load(x + t) * V::load(cubics + d * taps + t);
            }
            total += sums[0] + u * (sums[1] + u * (sums[2] + u * sums[3]));
          }
          y[m] = total.sum();
          remainder += excess;
          const bool carry = remainder >= up;
          remainder -= carry * up;
          x += stride + carry;
        }
      });
}

}  // namespace

JAXDSP_DEFINE_KERNEL(resample_periodic, periodic)
JAXDSP_DEFINE_KERNEL(resample_interpolated, interpolated)

}  // namespace jaxdsp
