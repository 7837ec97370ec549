// beats: the chain of frames with the highest sum of scores, less tightness log²(gap / period) for
// each gap, which is from half a period to two. A chain stops at a frame before the first that has
// a hundredth of the highest score. It ends at the last local maximum of the sums that reaches half
// their median.
//
// Operands: scores (frames); lengths (); period (), int32; tightness (). Result: (frames), int32,
// 1 on the chain and 0 elsewhere.
#include "runtime/call.h"

namespace jaxdsp {
namespace {

Index last_beat(const std::vector<double>& sums) {
  const Index length = sums.size();
  const auto is_peak = [&](Index t) {
    return sums[t] > sums[t - 1] && sums[t] >= sums[std::min(t + 1, length - 1)];
  };
  std::vector<double> peaks;
  for (Index t = 1; t < length; ++t) {
    if (is_peak(t)) peaks.push_back(sums[t]);
  }
  std::sort(peaks.begin(), peaks.end());
  const Index count = peaks.size();
  for (Index t = length - 1; t > 0; --t) {
    if (is_peak(t) && sums[t] >= (peaks[(count - 1) / 2] + peaks[count / 2]) / 4) return t;
  }
  return length - 1;
}

template <class T>
void mark(const T* scores, Index length, Index period, double tightness, std::int32_t* chain) {
  // Half a period is rounded to the even side.
  const Index nearest = std::max<Index>(period / 2 + (period % 4 == 3), 1);
  std::vector<double> costs(std::min(2 * period, length) + 1), sums(length);
  for (Index gap = nearest; gap < Index(costs.size()); ++gap) {
    costs[gap] = tightness * std::pow(std::log(double(gap) / period), 2);
  }
  std::vector<Index> links(length, -1);
  const T audible = T(0.01) * *std::max_element(scores, scores + length);
  bool begun = false;
  for (Index t = 0; t < length; ++t) {
    double best = 0;
    Index link = -1;
    for (Index gap = nearest; gap <= std::min(2 * period, t); ++gap) {
      const double sum = sums[t - gap] - costs[gap];
      if (link < 0 || sum > best) best = sum, link = t - gap;
    }
    sums[t] = scores[t] + best;
    begun |= scores[t] >= audible;
    if (begun) links[t] = link;
  }
  for (Index t = last_beat(sums); t >= 0; t = links[t]) chain[t] = 1;
}

template <class T>
void run(Call& call) {
  const Batch batch(call, 1);
  const Index frames = call.results[0].extent(0);
  const auto scores = batch.operand<T>(0, {frames});
  const Lengths lengths = batch.lengths(1, frames), periods = batch.lengths(2, INT32_MAX);
  const auto tightness = batch.operand<T>(3, {});
  const auto chain = batch.result<std::int32_t>(0, {frames});

  share(call, batch.rows(), 100.0 * batch.rows() * frames, [&](Tasks& tasks) {
    for (Index row; tasks.take(row);) {
      std::fill_n(chain[row], frames, 0);
      if (lengths[row] == 0) continue;
      mark(scores[row], lengths[row], std::max<Index>(periods[row], 1), *tightness[row],
           chain[row]);
    }
  });
}

}  // namespace

JAXDSP_DEFINE_KERNEL_BY(beats, operands, run)

}  // namespace jaxdsp
