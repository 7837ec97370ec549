// cascade_gradient: pulls cotangents back through `cascade` by the adjoint recurrence.
//
// With g the cotangent of a section's output, the adjoint state obeys
// l[n] = A' l[n+1] + C' g[n], and the gradient of the system matrix is the sum over n of
// (l[n+1], g[n]) (s[n], u[n])'. A first sweep keeps only the states between tiles. The second goes
// against time, and recomputes each tile's states from those.
//
// Operands: those of `cascade`, then the cotangents of its two results.
// Results: the cotangents of x, of the state and of the systems, for each row.
// Options: backwards.
#include "ops/cascade/cpu.h"
#include "ops/cascade/section.h"
#include "runtime/call.h"
#include "runtime/scratch.h"

namespace jaxdsp {
namespace {

// What one section saw at one step: its two states and its input.
template <class V>
using Seen = std::array<V, 3>;

template <class V>
using Matrix = std::array<V, 9>;

template <class V>
JAXDSP_INLINE V step_and_record(const Section& section, std::array<V, 2>& s, const V& u,
                                Seen<V>& seen) {
  seen = {s[0], s[1], u};
  return section.step(s, u);
}

template <class V>
JAXDSP_INLINE V step_back(const Section& adjoint, std::array<V, 2>& l, const V& g,
                          const Seen<V>& seen, Matrix<V>& sums) {
  JAXDSP_UNROLL
  for (int j = 0; j < 3; ++j) {
    sums[j] += l[0] * seen[j];
    sums[3 + j] += l[1] * seen[j];
    sums[6 + j] += g * seen[j];
  }
  return adjoint.step(l, g);
}

template <class T>
class Worker {
 public:
  Worker(Index count, bool backwards)
      : count_(count), backwards_(backwards), tile_(1), seen_(count * kChains * kSteps) {}

  void start(const T* systems, const T* remainders, const T* initial, const T* final_cotangent) {
    sections_.clear();
    adjoints_.clear();
    states_.clear();
    costates_.clear();
    for (Index i = 0; i < count_; ++i) {
      sections_.emplace_back(systems + 9 * i, remainders + 9 * i).prepare();
      adjoints_.emplace_back(systems + 9 * i, remainders + 9 * i, /*transposed=*/true).prepare();
      states_.push_back({initial[2 * i], initial[2 * i + 1]});
      costates_.push_back({final_cotangent[2 * i], final_cotangent[2 * i + 1]});
    }
    sums_.assign(count_, {});
  }

  void run(const T* x, const T* g, T* out, Index length) {
    const Index whole = length / kSteps, tiles = ceil_div(whole, kSegments);
    const auto segments = [&](Index t) { return std::min<int>(kSegments, whole - t * kSegments); };
    const auto edge = [&](Index t) {
      return backwards_ ? length - t * kSegments * kSteps : t * kSegments * kSteps;
    };
    Tile& tile = tile_[0];

    checkpoints_.clear();
    for (Index t = 0; t < tiles; ++t) {
      checkpoints_.insert(checkpoints_.end(), states_.begin(), states_.end());
      tile.load(x + edge(t), segments(t), backwards_);
      for (Index i = 0; i < count_; ++i) sections_[i].filter(tile, segments(t), states_[i]);
    }
    run_remainder(x, g, out, whole * kSteps, length);
    for (Index t = tiles - 1; t >= 0; --t) {
      tile.load(x + edge(t), segments(t), backwards_);
      for (Index i = 0; i < count_; ++i) record(i, segments(t), checkpoints_[t * count_ + i]);
      tile.load(g + edge(t), segments(t), backwards_);
      for (Index i = count_ - 1; i >= 0; --i) pull_back(i, segments(t));
      tile.store(out + edge(t), segments(t), backwards_);
    }
  }

  void finish(T* state_cotangent, T* system_cotangents) const {
    for (Index i = 0; i < count_; ++i) {
      std::copy(costates_[i].begin(), costates_[i].end(), state_cotangent + 2 * i);
      std::copy(sums_[i].begin(), sums_[i].end(), system_cotangents + 9 * i);
    }
  }

 private:
  // The last samples, which do not fill a segment, take the forward and the adjoint sweep one
  // sample at a time.
  void run_remainder(const T* x, const T* g, T* out, Index first, Index length) {
    std::vector<Seen<double>> seen((length - first) * count_);
    auto next = seen.begin();
    for (Index n = first; n < length; ++n) {
      double u = x[backwards_ ? length - 1 - n : n];
      for (Index i = 0; i < count_; ++i) u = step_and_record(sections_[i], states_[i], u, *next++);
    }
    for (Index n = length - 1; n >= first; --n) {
      const Index at = backwards_ ? length - 1 - n : n;
      double value = g[at];
      for (Index i = count_ - 1; i >= 0; --i) {
        value = step_back(adjoints_[i], costates_[i], value, *--next, sums_[i]);
      }
      out[at] = static_cast<T>(value);
    }
  }

  void record(Index i, int segments, State state) {
    Tile& tile = tile_[0];
    const Section& section = sections_[i];
    const auto starts = section.starts(tile, segments, state);
    std::array<Wide, 2> s[kChains];
    for (int c = 0; c < kChains; ++c) s[c] = {starts[0].chain[c], starts[1].chain[c]};
    Seen<Wide>* seen = &seen_[i * kChains * kSteps];
    for (Lanes& lanes : tile.step) {
      JAXDSP_UNROLL
      for (int c = 0; c < kChains; ++c) {
        lanes.chain[c] = step_and_record(section, s[c], lanes.chain[c], *seen++);
      }
    }
  }

  void pull_back(Index i, int segments) {
    Tile& tile = tile_[0];
    const Section& adjoint = adjoints_[i];
    const auto starts = adjoint.starts(tile, segments, costates_[i], /*backwards=*/true);
    const Seen<Wide>* seen = &seen_[i * kChains * kSteps];
    Matrix<Wide> sums;
    sums.fill(0.0);
    for (int c = 0; c < kChains; ++c) {
      std::array<Wide, 2> l{starts[0].chain[c], starts[1].chain[c]};
      for (int t = kSteps - 1; t >= 0; --t) {
        Wide& g = tile.step[t].chain[c];
        g = step_back(adjoint, l, g, seen[t * kChains + c], sums);
      }
    }
    for (int j = 0; j < 9; ++j) sums_[i][j] += sums[j].sum();
  }

  const Index count_;
  const bool backwards_;
  Scratch<Tile> tile_;
  Scratch<Seen<Wide>> seen_;
  std::vector<Section> sections_, adjoints_;
  std::vector<State> states_, costates_, checkpoints_;
  std::vector<Matrix<double>> sums_;
};

template <class T>
void run(Call& call) {
  const Cascade<T> args(call);
  const auto g = args.batch.template operand<T>(5, {args.samples});
  const auto final_cotangent = args.batch.template operand<T>(6, {args.count, 2});
  const auto system_cotangents = args.batch.template result<T>(2, {args.count, 3, 3});

  share(call, args.batch.rows(), 6.0 * args.count * args.batch.rows() * args.samples,
        [&](Tasks& tasks) {
          Worker<T> worker(args.count, args.backwards);
          for (Index row; tasks.take(row);) {
            worker.start(args.systems[row], args.remainders[row], args.initial[row],
                         final_cotangent[row]);
            worker.run(args.x[row], g[row], args.out[row], args.lengths[row]);
            std::fill(args.out[row] + args.lengths[row], args.out[row] + args.samples, T(0));
            worker.finish(args.out_state[row], system_cotangents[row]);
          }
        });
}

}  // namespace

JAXDSP_DEFINE_KERNEL(cascade_gradient, run)

}  // namespace jaxdsp
