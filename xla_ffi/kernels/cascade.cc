// cascade: second-order sections in series. See section.h for the method.
//
// Operands: x (samples), state (sections, 2), systems (sections, 3, 3), remainders (likewise),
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
constexpr Index kShortestPiece = 1 << 15;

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
std::vector<Section> sections_of(const Cascade<T>& p, Index row) {
  std::vector<Section> sections;
  for (Index i = 0; i < p.count; ++i) {
    sections.emplace_back(p.systems[row] + 9 * i, p.remainders[row] + 9 * i);
    if (p.samples >= kFewestSegments * kSteps) sections.back().prepare();
  }
  return sections;
}

// Whether a guessed state is the true one, to well within T's rounding. A NaN never is.
template <class T>
bool agree(const std::vector<State>& guess, const std::vector<State>& truth) {
  constexpr double kTolerance = sizeof(T) == 4 ? 1e-9 : 1e-13;
  return std::equal(guess.begin(), guess.end(), truth.begin(), [](const State& a, const State& b) {
    const double size = std::abs(b[0]) + std::abs(b[1]);
    return std::isfinite(size) &&
           std::abs(a[0] - b[0]) + std::abs(a[1] - b[1]) <= kTolerance * size;
  });
}

// Shares one row between threads. A stable filter forgets, so each piece guesses its first state by
// running from rest over the samples just before it. A piece whose guess proves wrong is redone.
template <class T>
void filter_in_pieces(Pool& pool, const std::vector<Section>& sections, std::vector<State>& states,
                      const T* x, T* y, Index length, bool backwards, Tile& own_tile) {
  constexpr Index kTile = kSegments * kSteps;
  double memory = 0;
  for (const Section& section : sections) memory += section.memory();
  const Index lead =
      kTile * ceil_div(static_cast<Index>(std::min<double>(length, memory)) + 1, kTile);
  const Index size = std::max(8 * lead, kShortestPiece), pieces = length / size;
  if (pieces < 2) return filter_row(sections, states, x, y, length, backwards, own_tile);

  const auto start = [=](Index from, Index to) { return backwards ? length - to : from; };
  const auto filter_piece = [&](Index piece, std::vector<State>& s, Tile& tile) {
    const Index from = piece * size, to = piece + 1 == pieces ? length : from + size;
    filter_row(sections, s, x + start(from, to), y + start(from, to), to - from, backwards, tile);
  };
  std::vector<std::vector<State>> first(pieces, states), last(pieces);
  share(pool, pieces, (1.0 + sections.size()) * length, [&](Tasks& tasks) {
    const Scratch<Tile> tile(1);
    const Scratch<T> discarded(lead);
    for (Index piece; tasks.take(piece);) {
      std::vector<State> s = piece == 0 ? first[0] : std::vector<State>(sections.size());
      if (piece > 0) {
        const T* before = x + start(piece * size - lead, piece * size);
        filter_row(sections, s, before, discarded.data(), lead, backwards, tile[0]);
        first[piece] = s;
      }
      filter_piece(piece, s, tile[0]);
      last[piece] = std::move(s);
    }
  });
  states = last[0];
  for (Index piece = 1; piece < pieces; ++piece) {
    if (agree<T>(first[piece], states)) {
      states = last[piece];
    } else {
      filter_piece(piece, states, own_tile);
    }
  }
}

template <class T>
void run(Call& call) {
  const Cascade<T> p(call);
  const Index samples = p.samples, count = p.count, rows = p.batch.rows();
  // With threads to spare, this thread takes the rows in turn and shares out each one.
  const bool spare = 2 * rows <= call.threads() && samples >= 2 * kShortestPiece;

  share(call, rows, spare ? 0 : (1.0 + count) * rows * samples, [&](Tasks& tasks) {
    const Scratch<Tile> tile(1);
    std::vector<Section> sections;
    std::vector<State> states(count);
    std::pair<const T*, const T*> loaded;
    for (Index row; tasks.take(row);) {
      if (const std::pair wanted{p.systems[row], p.remainders[row]}; wanted != loaded) {
        loaded = wanted;
        sections = sections_of(p, row);
      }
      for (Index i = 0; i < 2 * count; ++i) states[i / 2][i % 2] = p.initial[row][i];
      const Index length = p.lengths[row];
      if (spare) {
        filter_in_pieces(call, sections, states, p.x[row], p.out[row], length, p.backwards,
                         tile[0]);
      } else {
        filter_row(sections, states, p.x[row], p.out[row], length, p.backwards, tile[0]);
      }
      std::fill(p.out[row] + length, p.out[row] + samples, T(0));
      for (Index i = 0; i < 2 * count; ++i)
        p.out_state[row][i] = static_cast<T>(states[i / 2][i % 2]);
    }
  });
}

}  // namespace

JAXDSP_DEFINE_KERNEL(cascade, run)

}  // namespace jaxdsp
