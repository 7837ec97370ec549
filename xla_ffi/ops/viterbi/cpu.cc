// viterbi: the likeliest path through pitch bins that are each voiced or unvoiced. A step from bin
// i to bin i + k - reach has the log probability leaving[i] + moves[s, k], where s says whether the
// voicing changes, or is forbidden if that is below `least`. Few voiced states of a frame are
// possible at all, so they are kept as a list.
//
// Operands: voiced (frames, bins), probabilities; unvoiced (frames), the log probability of each
// such state; lengths (); moves (2, 2 reach + 1); leaving (bins). Result: states (frames), int32,
// the bin if voiced and bins more if not; zero from a row's length on. Options: least.
#include <limits>

#include "runtime/call.h"
#include "runtime/scratch.h"

namespace jaxdsp {
namespace {

template <class T>
class Trellis {
 public:
  using V = Vector<T>;
  static constexpr T kNever = -std::numeric_limits<T>::infinity();
  static constexpr int kVectors = 4;

  Trellis(const T* moves, const T* leaving, Index reach, Index bins, Index frames, T least)
      : moves_(moves),
        reach_(reach),
        bins_(bins),
        least_(least),
        leaving_(bins + 2 * reach + kVectors * V::size(), kNever),
        sources_(leaving_),
        targets_(leaving_),
        unvoiced_(frames * bins) {
    std::copy_n(leaving, bins, &leaving_[reach]);
  }

  void decode(const T* voiced, const T* unvoiced, Index length, std::int32_t* states) {
    voiced_.clear();
    starts_.assign(1, 0);
    for (Index t = 0; t < length; ++t) advance(t, voiced + t * bins_, unvoiced[t]);
    for (Index t = length - 1; t >= 0; --t) {
      const auto last = [](Index, bool) { return T(0); };
      states[t] = t == length - 1 ? best(t, 0, bins_, last).state : into(t, states[t + 1]).state;
    }
  }

 private:
  struct Scored {
    std::int32_t state;
    T score;
  };

  T step(Index from, Index to, bool changes) const {
    const T cost =
        leaving_[reach_ + from] + moves_[changes * (2 * reach_ + 1) + to - from + reach_];
    return cost >= least_ ? cost : kNever;
  }

  // The first of frame t's states in bins [first, last) with the highest score plus `cost`.
  template <class Cost>
  Scored best(Index t, Index first, Index last, Cost cost) const {
    Scored found{std::int32_t(bins_ + first), kNever};
    const auto offer = [&](Index state, T score) {
      if (score > found.score) found = {std::int32_t(state), score};
    };
    for (Index n = starts_[t]; n < starts_[t + 1]; ++n) {
      const auto [bin, score] = voiced_[n];
      if (bin >= first && bin < last) offer(bin, score + cost(bin, true));
    }
    for (Index bin = first; bin < last; ++bin) {
      offer(bins_ + bin, unvoiced_[t * bins_ + bin] + cost(bin, false));
    }
    return found;
  }

  // The best way from frame t into a state of the next.
  Scored into(Index t, Index state) const {
    const Index to = state % bins_;
    return best(t, std::max<Index>(to - reach_, 0), std::min(to + reach_ + 1, bins_),
                [=](Index from, bool voiced) { return step(from, to, voiced != (state < bins_)); });
  }

  // Sets `targets_` to the best way from frame t into each unvoiced state.
  void spread(Index t) {
    std::copy_n(&unvoiced_[t * bins_], bins_, &sources_[reach_]);
    for (Index to = 0; to < bins_; to += kVectors * V::size()) {
      V highest[kVectors];
      for (V& value : highest) value = kNever;
      for (Index k = 0; k <= 2 * reach_; ++k) {
        JAXDSP_UNROLL
        for (int v = 0; v < kVectors; ++v) {
          const Index from = to + v * V::size() + 2 * reach_ - k;
          const auto cost = (V::load(&leaving_[from]) + moves_[k]).raw;
          const auto sum = V::load(&sources_[from]).raw + cost;
          const auto score = cost >= least_ ? sum : V(kNever).raw;
          highest[v].raw = score > highest[v].raw ? score : highest[v].raw;
        }
      }
      for (int v = 0; v < kVectors; ++v) highest[v].store(&targets_[to + v * V::size()]);
    }
    for (Index n = starts_[t]; n < starts_[t + 1]; ++n) {
      const auto [from, score] = voiced_[n];
      const Index last = std::min(from + reach_ + 1, bins_);
      for (Index to = std::max<Index>(from - reach_, 0); to < last; ++to) {
        targets_[to] = std::max(targets_[to], score + step(from, to, true));
      }
    }
  }

  // Scores are kept relative to the best way into an unvoiced state, so that they stay small.
  void advance(Index t, const T* voiced, T unvoiced) {
    t > 0 ? spread(t - 1) : std::fill(targets_.begin(), targets_.end(), T(0));
    const T base = *std::max_element(&targets_[0], &targets_[bins_]);
    for (Index bin = 0; bin < bins_; ++bin) {
      unvoiced_[t * bins_ + bin] = targets_[bin] - base + unvoiced;
    }
    for (Index bin = 0; bin < bins_; ++bin) {
      if (!(voiced[bin] > 0)) continue;
      const T score = t > 0 ? into(t - 1, bin).score : 0;
      voiced_.push_back({std::int32_t(bin), score - base + std::log(voiced[bin])});
    }
    starts_.push_back(voiced_.size());
  }

  const T* moves_;
  Index reach_, bins_;
  T least_;
  std::vector<T> leaving_, sources_, targets_;  // The first two start `reach_` before bin 0.
  Scratch<T> unvoiced_;
  std::vector<Scored> voiced_;
  std::vector<Index> starts_;  // Where each frame's part of `voiced_` begins.
};

template <class T>
void run(Call& call) {
  const Batch batch(call, 1);
  const Index frames = call.results[0].extent(0), bins = call.operands.at(0).extent(0);
  const Index reach = call.operands.at(3).extent(0) / 2;
  require(bins >= 1 && bins < (1 << 30), "the number of bins is out of range");
  const auto voiced = batch.operand<T>(0, {frames, bins});
  const auto unvoiced = batch.operand<T>(1, {frames});
  const Lengths lengths = batch.lengths(2, frames);
  const T *moves = batch.table<T>(3, {2, 2 * reach + 1}), *leaving = batch.table<T>(4, {bins});
  const auto states = batch.result<std::int32_t>(0, {frames});
  const T least = call.real("least");

  share(call, batch.rows(), 1.0 * batch.rows() * frames * bins * (reach + 4), [&](Tasks& tasks) {
    Trellis<T> trellis(moves, leaving, reach, bins, frames, least);
    for (Index row; tasks.take(row);) {
      std::fill_n(states[row], frames, 0);
      trellis.decode(voiced[row], unvoiced[row], lengths[row], states[row]);
    }
  });
}

}  // namespace

JAXDSP_DEFINE_KERNEL_BY(viterbi, operands, run)

}  // namespace jaxdsp
