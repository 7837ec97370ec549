// cascade: second-order sections in series. See section.h for the method.
//
// Operands: x (samples), state (sections, 2), systems (sections, 3, 3), pivots (sections),
// lengths ().
// Results: y (samples), zero from a row's length on, and the final state (sections, 2).
// Options: backwards, to run from a row's last valid sample to its first.
#include "cascade.h"
#include "kernels.h"
#include "scratch.h"
#include "section.h"

namespace jaxdsp {
namespace {

// With fewer segments than this, a mostly empty tile costs more than going sample by sample.
constexpr int kFewestSegments = 3;

template <class T>
void filter_row(const std::vector<Section>& sections, std::vector<State>& states, const T* x, T* y,
                Index length, bool backwards, Tile& tile) {
  const std::size_t count = sections.size();
  Index done = 0;
  while (length - done >= kFewestSegments * kSteps) {
    const int segments = std::min<Index>(kSegments, (length - done) / kSteps);
    const Index edge = backwards ? length - done : done;
    tile.load(x + edge, segments, backwards);
    for (std::size_t i = 0; i < count; ++i) sections[i].filter(tile, segments, states[i]);
    tile.store(y + edge, segments, backwards);
    done += segments * kSteps;
  }
  for (; done < length; ++done) {
    const Index n = backwards ? length - 1 - done : done;
    double value = x[n];
    for (std::size_t i = 0; i < count; ++i) value = sections[i].step(states[i], value);
    y[n] = static_cast<T>(value);
  }
}

template <class T>
void run(Call& call) {
  const Cascade<T> p(call);
  const Index samples = p.samples, count = p.count;

  share(call, p.batch.rows(), (1.0 + count) * p.batch.rows() * samples, [&](Tasks& tasks) {
    const Scratch<Tile> tile(1);
    std::vector<Section> sections;
    std::vector<State> states(count);
    std::pair<const T*, const T*> loaded;
    for (Index row; tasks.take(row);) {
      if (const std::pair wanted{p.systems[row], p.pivots[row]}; wanted != loaded) {
        loaded = wanted;
        sections.clear();
        for (Index i = 0; i < count; ++i) {
          sections.emplace_back(wanted.first + 9 * i, wanted.second[i]);
          if (samples >= kFewestSegments * kSteps) sections.back().prepare();
        }
      }
      for (Index i = 0; i < 2 * count; ++i) states[i / 2][i % 2] = p.initial[row][i];
      filter_row(sections, states, p.x[row], p.out[row], p.lengths[row], p.backwards, tile[0]);
      std::fill(p.out[row] + p.lengths[row], p.out[row] + samples, T(0));
      for (Index i = 0; i < 2 * count; ++i)
        p.out_state[row][i] = static_cast<T>(states[i / 2][i % 2]);
    }
  });
}

}  // namespace

JAXDSP_DEFINE_KERNEL(cascade, run)

}  // namespace jaxdsp
