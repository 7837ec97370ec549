// cascade: second-order sections in series. See section.h for the method.
//
// Operands: x (samples), state (sections, 2), systems (sections, 3, 3), remainders (likewise),
// lengths ().
// Results: y (samples), zero from a row's length on, and the final state (sections, 2).
// Options: backwards, to run from a row's last valid sample to its first.
#include <limits>

#include "ops/cascade/cpu.h"
#include "ops/cascade/section.h"
#include "runtime/call.h"
#include "runtime/scratch.h"

namespace jaxdsp {
namespace {

// With fewer segments than this, a mostly empty tile costs more than going sample by sample.
constexpr int kFewestSegments = 3;
constexpr Index kShortestPiece = 1 << 15;
// A "lead" is the warm-up from rest that lets a lane guess its state. Leads pay off in a row that
// is `kLeads` times as long, and the guess is accurate enough up to the longest lead.
constexpr Index kLeads = 4 * kSegments, kLongestLead = 8192;

template <class T>
void filter_by_tiles(const std::vector<Section>& sections, std::vector<State>& states, const T* x,
                     T* y, Index length, bool backwards, Tile& tile) {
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
std::vector<Section> sections_of(const Cascade<T>& args, Index row) {
  std::vector<Section> sections;
  for (Index i = 0; i < args.count; ++i) {
    sections.emplace_back(args.systems[row] + 9 * i, args.remainders[row] + 9 * i);
    if (args.samples >= kFewestSegments * kSteps) sections.back().prepare();
  }
  return sections;
}

// Whether a guessed state is the true one, to well within T's rounding. A NaN never is.
template <class T>
bool agree(const State& guess, const State& truth) {
  constexpr double kTolerance = sizeof(T) == 4 ? 1e-9 : 1e-13;
  const double size = std::abs(truth[0]) + std::abs(truth[1]) + std::numeric_limits<T>::min();
  const double error = std::abs(guess[0] - truth[0]) + std::abs(guess[1] - truth[1]);
  return std::isfinite(size) && error <= kTolerance * size;
}

// A stable filter forgets, so its state can be guessed by running from rest over the samples just
// before. This is how many that takes, in whole segments, or about `most` if it takes more.
Index warm_up_length(const std::vector<Section>& sections, Index most) {
  double memory = 0;
  for (const Section& section : sections) memory += section.memory();
  return kSteps * (static_cast<Index>(std::min<double>(most, memory)) / kSteps + 1);
}

// Gives each lane a long stretch, and so saves finding every segment's first state. A stretch
// starts from rest, `lead` samples early, and what it writes there is replaced by the stretch
// before. Returns how many samples are done, or 0 if a guess was wrong, as when sound gives way to
// zeros.
template <class T>
Index filter_stretches(const std::vector<Section>& sections, std::vector<State>& states, const T* x,
                       T* y, Index length, Index lead, bool backwards, Tile& tile) {
  const std::size_t count = sections.size();
  // An odd number of segments spreads the stretches over the cache's sets.
  const Index pitch = kSteps * (((length - lead) / kSegments / kSteps - 1) | 1);
  const Index done = lead + kSegments * pitch;
  std::vector<DirectForm> forms;
  std::vector<std::array<Lanes, 2>> z(count), guesses;
  for (std::size_t i = 0; i < count; ++i) {
    forms.push_back(sections[i].direct_form());
    const State first = forms[i].state(states[i][0], states[i][1]);
    z[i][0][0] = first[0], z[i][1][0] = first[1];
  }
  for (Index t = 0; t < lead + pitch; t += kSteps) {
    if (t == lead) guesses = z;
    const Index edge = backwards ? length - t : t;
    tile.load(x + edge, kSegments, backwards, pitch);
    for (std::size_t i = 0; i < count; ++i) forms[i].filter(tile, z[i]);
    tile.store(y + edge, kSegments, backwards, pitch);
  }

  // The direct form's state may not determine the section's own, so the final state is found by a
  // warm-up too.
  std::vector<State> last(count);
  const T* end = x + (backwards ? length - done : done - lead);
  filter_by_tiles(sections, last, end, Scratch<T>(lead).data(), lead, backwards, tile);
  for (std::size_t i = 0; i < count; ++i) {
    for (int lane = 0; lane < kSegments; ++lane) {
      const State guess = lane + 1 < kSegments
                              ? State{guesses[i][0][lane + 1], guesses[i][1][lane + 1]}
                              : forms[i].state(last[i][0], last[i][1]);
      if (!agree<T>(guess, {z[i][0][lane], z[i][1][lane]})) return 0;
    }
  }
  states = last;
  return done;
}

template <class T>
void filter_row(const std::vector<Section>& sections, std::vector<State>& states, const T* x, T* y,
                Index length, bool backwards, Tile& tile) {
  Index done = 0;
  if (sizeof(T) == 4 && length >= kLeads * kSteps) {
    const Index lead = warm_up_length(sections, kLongestLead);
    if (lead <= kLongestLead && length >= kLeads * lead) {
      done = filter_stretches(sections, states, x, y, length, lead, backwards, tile);
    }
  }
  const Index skipped = backwards ? 0 : done;
  filter_by_tiles(sections, states, x + skipped, y + skipped, length - done, backwards, tile);
}

// Shares one row between threads. Each piece guesses its first state, and is redone if that proves
// wrong.
template <class T>
void filter_in_pieces(Pool& pool, const std::vector<Section>& sections, std::vector<State>& states,
                      const T* x, T* y, Index length, bool backwards, Tile& own_tile) {
  const Index lead = warm_up_length(sections, length);
  const Index pieces = std::min(pool.threads(), length / std::max(8 * lead, kShortestPiece));
  if (pieces < 2) return filter_row(sections, states, x, y, length, backwards, own_tile);

  const Index size = length / pieces;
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
        filter_by_tiles(sections, s, before, discarded.data(), lead, backwards, tile[0]);
        first[piece] = s;
      }
      filter_piece(piece, s, tile[0]);
      last[piece] = std::move(s);
    }
  });
  states = last[0];
  for (Index piece = 1; piece < pieces; ++piece) {
    if (std::equal(first[piece].begin(), first[piece].end(), states.begin(), agree<T>)) {
      states = last[piece];
    } else {
      filter_piece(piece, states, own_tile);
    }
  }
}

template <class T>
void run(Call& call) {
  const Cascade<T> args(call);
  const Index samples = args.samples, count = args.count, rows = args.batch.rows();
  // With threads to spare, this thread takes the rows in turn and shares out each one.
  const bool spare = 2 * rows <= call.threads() && samples >= 2 * kShortestPiece;

  share(call, rows, spare ? 0 : (1.0 + count) * rows * samples, [&](Tasks& tasks) {
    const Scratch<Tile> tile(1);
    std::vector<Section> sections;
    std::vector<State> states(count);
    std::pair<const T*, const T*> loaded;
    for (Index row; tasks.take(row);) {
      if (const std::pair wanted{args.systems[row], args.remainders[row]}; wanted != loaded) {
        loaded = wanted;
        sections = sections_of(args, row);
      }
      for (Index i = 0; i < 2 * count; ++i) states[i / 2][i % 2] = args.initial[row][i];
      const Index length = args.lengths[row];
      if (spare) {
        filter_in_pieces(call, sections, states, args.x[row], args.out[row], length, args.backwards,
                         tile[0]);
      } else {
        filter_row(sections, states, args.x[row], args.out[row], length, args.backwards, tile[0]);
      }
      std::fill(args.out[row] + length, args.out[row] + samples, T(0));
      for (Index i = 0; i < 2 * count; ++i)
        args.out_state[row][i] = static_cast<T>(states[i / 2][i % 2]);
    }
  });
}

}  // namespace

JAXDSP_DEFINE_KERNEL(cascade, run)

}  // namespace jaxdsp
