// Takes `logarithm` of the bands as `stft` makes them, which saves two passes over the result.
//
// A row's floor may rest on its peak, which is known only at the end. So each run of frames reports
// its extremes, and afterwards only those that reach below the floor are raised.
#pragma once

#include <mutex>

#include "ops/logarithm/levels.h"
#include "ops/stft/cpu.h"

namespace jaxdsp {

// The least and the greatest value so far in each lane. `sum` shows a NaN, which they ignore.
template <class V>
struct Extremes {
  V least = INFINITY, greatest = 0, sum = 0;

  JAXDSP_INLINE void include(const V& x) {
    least = V::wrap(x.raw < least.raw ? x.raw : least.raw);
    greatest = V::wrap(x.raw > greatest.raw ? x.raw : greatest.raw);
    sum += x;
  }

  // Includes the first `count` lanes of others.
  void include(const Extremes& other, Index count) {
    for (Index lane = 0; lane < count; ++lane) {
      least[lane] = std::min(least[lane], other.least[lane]);
      greatest[lane] = std::max(greatest[lane], other.greatest[lane]);
      sum[lane] += other.sum[lane];
    }
  }
};

template <class T>
class Logarithms {
 public:
  // The floors are operand `floors`, as `logarithm` takes them.
  Logarithms(Call& call, const Analysis<T>& args, int floors)
      : call_(call),
        args_(args),
        terms_(call.operands[floors].extent(0)),
        floors_(args.batch.template operand<T>(floors, {terms_})),
        peaks_(args.batch.rows()) {
    require(terms_ == 1 || terms_ == 2, "there are one or two floors");
    require(args.has_filters && !args.energy, "logarithms are taken of bands alone");
  }

  Levels<T> levels(Index row) const { return {call_, floors_[row][0]}; }

  // Notes the extremes of a row's frames [first, last), before the logarithm.
  template <class V>
  void report(Index row, Index first, Index last, const Extremes<V>& found) {
    if (terms_ == 1) return;
    T least = INFINITY, peak = std::isnan(found.sum.sum()) ? NAN : 0;
    for (int lane = 0; lane < V::size(); ++lane) {
      least = std::min(least, found.least[lane]), peak = larger(peak, found.greatest[lane]);
    }
    std::lock_guard lock(mutex_);
    peaks_[row] = larger(peaks_[row], peak);
    runs_.push_back({row, first, last, least});
  }

  void raise_to_floors(T* results) const {
    using V = Vector<T>;
    const double cycles = 2.0 * args_.batch.rows() * args_.outputs * args_.frames / V::size();
    share(call_, runs_.size(), cycles, [&](Tasks& tasks) {
      for (Index task; tasks.take(task);) {
        const auto [row, first, last, least] = runs_[task];
        const T floor = floors_[row][1] * peaks_[row];
        if (least >= floor) continue;
        const V level = levels(row)(V(floor));
        for (Index m = 0; m < args_.outputs; ++m) {
          T* y = results + (row * args_.outputs + m) * args_.frames;
          for (Index i = first; i < last; i += V::size()) {
            const V value = V::load(y + i, last - i);
            V::wrap(value.raw >= level.raw ? value.raw : level.raw).store(y + i, last - i);
          }
        }
      }
    });
  }

 private:
  struct Run {
    Index row, first, last;
    T least;
  };

  Call& call_;
  const Analysis<T>& args_;
  Index terms_;
  Rows<const T> floors_;
  std::mutex mutex_;
  std::vector<T> peaks_;
  std::vector<Run> runs_;
};

}  // namespace jaxdsp
