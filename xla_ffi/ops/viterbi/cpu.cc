// viterbi: the likeliest path through layers of bins. All values are log probabilities.
// steps[a, b, i, k] is for the step from bin i of layer a to bin i + k - below of layer b.
//
// In many models few states of a frame are possible at all. So a vector of bins is skipped if none
// of them is, and otherwise it takes its best way from a list of the states that were.
//
// Operands: observed (frames, columns), whose last column serves any further states too; lengths
// (); first (states); steps (layers, layers, bins, width); last (states). Result: states (frames),
// int32; -1 if there is no path, and zero from a row's length on. Options: below.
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

  Trellis(Index layers, Index bins, Index width, Index below, Index frames, Index columns)
      : layers_(layers),
        bins_(bins),
        width_(width),
        below_(below),
        states_(layers * bins),
        pitch_(width + V::size()),
        columns_(columns),
        seen_(states_),
        steps_(layers * states_ * pitch_ + V::size()),
        scores_(frames * states_),
        live_(states_ + 1),
        ranks_(states_ + 1) {}

  // Copies the steps with a gap between rows, so that a vector may overhang either end of one.
  void use(const T* steps) {
    if (steps == std::exchange(given_, steps)) return;
    T* target = std::fill_n(steps_.data(), V::size(), kNever);
    for (Index row = 0; row < layers_ * states_; ++row) {
      target = std::fill_n(std::copy_n(steps + row * width_, width_, target), V::size(), kNever);
    }
  }

  void decode(const T* observed, const T* first, const T* last, Index length, std::int32_t* path) {
    if (length == 0) return;
    const T* seen = for_all_states(observed);
    for (Index s = 0; s < states_; ++s) scores_[s] = first[s] + seen[s];
    for (Index t = 1; t < length; ++t) {
      list_live(&scores_[(t - 1) * states_]);
      advance(for_all_states(observed + t * columns_), &scores_[t * states_]);
    }
    Best end;
    for (Index s = 0; s < states_; ++s) end.offer(s, scores_[(length - 1) * states_ + s] + last[s]);
    Index state = end.state;
    for (Index t = length - 1; t >= 0; --t) {
      path[t] = state;
      if (t > 0 && state >= 0) state = origin(&scores_[(t - 1) * states_], state);
    }
  }

 private:
  struct Live {
    Index offset;  // Of its row of steps, less its bin, within those of a pair of layers.
    T score;
  };
  struct Best {
    Index state = -1;
    T score = kNever;
    void offer(Index other, T value) {
      if (value > score) state = other, score = value;
    }
  };

  const T* for_all_states(const T* frame) {
    if (columns_ == states_) return frame;
    std::fill_n(std::copy_n(frame, columns_, seen_.data()), states_ - columns_,
                frame[columns_ - 1]);
    return seen_.data();
  }

  // The step from bin i of layer a to bin j of layer b is at i * (pitch_ - 1) + j from here.
  const T* between(Index a, Index b) const {
    return &steps_[V::size() + (a * layers_ + b) * bins_ * pitch_ + below_];
  }
  // The bins from which `count` bins from `to` on can be reached.
  std::pair<Index, Index> origins(Index to, Index count) const {
    return {std::max<Index>(to + below_ - width_ + 1, 0), std::min(to + below_ + count, bins_)};
  }

  JAXDSP_INLINE static V higher(const V& a, const V& b) {
    return V::wrap(a.raw > b.raw ? a.raw : b.raw);
  }

  // Lists the possible states, and how many of those precede each state. Scores become relative to
  // the highest, so that they stay small.
  void list_live(T* scores) {
    V highest = kNever;
    T top = kNever;
    Index s = 0, count = 0;
    for (; s + V::size() <= states_; s += V::size()) highest = higher(V::load(scores + s), highest);
    for (; s < states_; ++s) top = std::max(top, scores[s]);
    for (int lane = 0; lane < V::size(); ++lane) top = std::max(top, highest[lane]);
    for (s = 0; s < states_; ++s) scores[s] -= top;
    for (Index layer = 0; layer < layers_; ++layer) {
      for (Index bin = 0; bin < bins_; ++bin) {
        const T score = scores[layer * bins_ + bin];
        ranks_[layer * bins_ + bin] = count;
        live_[count] = {bin * (pitch_ - 1), score};
        count += score > kNever;
      }
    }
    ranks_[states_] = count;
  }

  void advance(const T* observed, T* scores) const {
    for (Index layer = 0; layer < layers_; ++layer) {
      for (Index to = 0; to < bins_; to += V::size()) {
        const Index state = layer * bins_ + to, count = std::min<Index>(bins_ - to, V::size());
        V seen = V::load(observed + state, count);
        const V possible = V::wrap(seen.raw > kNever ? V(1).raw : V(0).raw);
        if (std::memcmp(&possible, &kNone, sizeof(V)) != 0) seen += best_ways(layer, to);
        seen.store(scores + state, count);
      }
    }
  }

  // The best way into each of a vector of bins.
  V best_ways(Index layer, Index to) const {
    const auto [low, high] = origins(to, V::size());
    V best[4] = {kNever, kNever, kNever, kNever};
    for (Index from = 0; from < layers_; ++from) {
      const T* steps = between(from, layer) + to;
      const Live *live = &live_[ranks_[from * bins_ + low]],
                 *end = &live_[ranks_[from * bins_ + high]];
      const auto way = [=](const Live& own) { return V::load(steps + own.offset) + own.score; };
      for (; end - live >= 4; live += 4) {
        JAXDSP_UNROLL
        for (int i = 0; i < 4; ++i) best[i] = higher(way(live[i]), best[i]);
      }
      for (; live < end; ++live) best[0] = higher(way(*live), best[0]);
    }
    return higher(higher(best[0], best[1]), higher(best[2], best[3]));
  }

  // The state before `state` on the best way into it.
  Index origin(const T* scores, Index state) const {
    const Index to = state % bins_;
    const auto [low, high] = origins(to, 1);
    Best best;
    for (Index from = 0; from < layers_; ++from) {
      const T* steps = between(from, state / bins_) + to;
      for (Index bin = low; bin < high; ++bin) {
        best.offer(from * bins_ + bin, scores[from * bins_ + bin] + steps[bin * (pitch_ - 1)]);
      }
    }
    return best.state;
  }

  static constexpr T kNone[V::size()] = {};
  const Index layers_, bins_, width_, below_, states_, pitch_, columns_;
  const T* given_ = nullptr;
  Scratch<T> seen_, steps_, scores_;
  Scratch<Live> live_;
  Scratch<Index> ranks_;
};

template <class T>
void run(Call& call) {
  const Batch batch(call, 1);
  const Array& table = call.operands.at(3);
  const Index layers = table.extent(2), bins = table.extent(1), width = table.extent(0);
  require(layers >= 1 && bins >= 1 && width >= 1 && layers * bins < (1 << 30),
          "steps has the wrong shape");
  const Index frames = call.results[0].extent(0), states = layers * bins;
  const Index below = call.integer("below", 0, width - 1);
  const Index columns = call.operands[0].extent(0);
  require(columns >= 1 && columns <= states, "observed has the wrong shape");
  const auto observed = batch.operand<T>(0, {frames, columns});
  const Lengths lengths = batch.lengths(1, frames);
  const auto first = batch.operand<T>(2, {states}), last = batch.operand<T>(4, {states});
  const auto steps = batch.operand<T>(3, {layers, layers, bins, width});
  const auto path = batch.result<std::int32_t>(0, {frames});

  share(call, batch.rows(), batch.rows() * frames * states * (4 + width / 8.0), [&](Tasks& tasks) {
    Trellis<T> trellis(layers, bins, width, below, frames, columns);
    for (Index row; tasks.take(row);) {
      std::fill_n(path[row], frames, 0);
      trellis.use(steps[row]);
      trellis.decode(observed[row], first[row], last[row], lengths[row], path[row]);
    }
  });
}

}  // namespace

JAXDSP_DEFINE_KERNEL_BY(viterbi, operands, run)

}  // namespace jaxdsp
