// One second-order section, run over a tile of samples with lanes across time.
//
// Notation: s[n+1] = A s[n] + B u[n] and y[n] = C s[n] + D u[n], always in double precision.
//
// A tile is kSegments consecutive segments of kSteps samples, one segment to a lane. The state at
// the start of each segment comes first, from s' = A^kSteps s + sum_t A^(kSteps-1-t) B u[t]. After
// that the segments are independent, and all advance together.
#pragma once

#include <array>

#include "simd/transpose.h"

namespace jaxdsp {

using Wide = Vector<double>;
using State = std::array<double, 2>;

constexpr int kSteps = 64;
constexpr int kChains = 4;  // Independent vectors, enough to hide the latency of the feedback.
constexpr int kSegments = kChains * Wide::size();

// One value for each segment.
struct Lanes {
  Wide chain[kChains];

  double& operator[](int segment) { return chain[segment / Wide::size()][segment % Wide::size()]; }
};

struct Tile {
  Lanes step[kSteps];

  // Reads `segments` segments that start `pitch` apart, and zeroes the others. Backwards, time runs
  // down from `edge`.
  template <class T>
  void load(const T* edge, int segments, bool backwards, Index pitch = kSteps) {
    using V = Simd<T, Wide::size()>;
    static constexpr T kSilence[kSteps] = {};
    const Index ahead = next_tile(backwards, pitch);
    for (int first = 0; first < kSegments; first += V::size()) {
      const T* rows[V::size()];
      for (int i = 0; i < V::size(); ++i) {
        rows[i] = first + i < segments ? edge + offset(first + i, backwards, pitch) : kSilence;
        fetch(rows[i], ahead);
      }
      double* lanes = &step[backwards ? kSteps - 1 : 0][first];
      const Index stride = backwards ? -kSegments : kSegments;
      rows_to_lanes<V>(rows, kSteps,
                       [=](Index t, const V& value) { value.store_as(lanes + t * stride); });
    }
  }

  template <class T>
  void store(T* edge, int segments, bool backwards, Index pitch = kSteps) {
    using V = Simd<T, Wide::size()>;
    T discarded[kSteps];
    const Index ahead = next_tile(backwards, pitch);
    for (int first = 0; first < segments; first += V::size()) {
      T* rows[V::size()];
      for (int i = 0; i < V::size(); ++i) {
        rows[i] = first + i < segments ? edge + offset(first + i, backwards, pitch) : discarded;
        fetch(rows[i], ahead);
      }
      const double* lanes = &step[backwards ? kSteps - 1 : 0][first];
      const Index stride = backwards ? -kSegments : kSegments;
      lanes_to_rows<V>(rows, kSteps, [=](Index t) { return V::load_as(lanes + t * stride); });
    }
  }

 private:
  static Index offset(int segment, bool backwards, Index pitch) {
    return backwards ? -kSteps - segment * pitch : segment * pitch;
  }
  static Index next_tile(bool backwards, Index pitch) {
    return (backwards ? -kSteps : kSteps) * (pitch == kSteps ? kSegments : 1);
  }
  template <class T>
  JAXDSP_INLINE static void fetch(const T* segment, Index ahead) {
    for (int t = 0; t < kSteps; t += 64 / sizeof(T)) prefetch(segment, ahead + t);
  }
};

// A section in transposed direct form, which takes five operations a sample where the state-space
// form takes nine. In double precision its conditioning does no harm over a segment, nor to float32
// results while the section forgets within some thousands of samples.
struct DirectForm {
  double b0, b1, b2, a1, a2;
  State c, e;  // Its state is z1 = c s and z2 = e s, where c = C and e = C (A + a1 I).

  template <class V>
  JAXDSP_INLINE std::array<V, 2> state(const V& s1, const V& s2) const {
    return {c[0] * s1 + c[1] * s2, e[0] * s1 + e[1] * s2};
  }

  // Filters each segment in place from a state of its own, and leaves the last one there.
  JAXDSP_INLINE void filter(Tile& tile, std::array<Lanes, 2>& z) const {
    const DirectForm f = *this;
    Lanes z1 = z[0], z2 = z[1];
    for (Lanes& lanes : tile.step) {
      JAXDSP_UNROLL
      for (int i = 0; i < kChains; ++i) {
        const Wide u = lanes.chain[i], y = f.b0 * u + z1.chain[i];
        z1.chain[i] = (f.b1 * u + z2.chain[i]) - f.a1 * y;
        z2.chain[i] = f.b2 * u - f.a2 * y;
        lanes.chain[i] = y;
      }
    }
    z = {z1, z2};
  }
};

class Section {
 public:
  // The 3 by 3 matrix [[A, B], [C, D]], or its transpose, is `system` plus `remainder`.
  template <class T>
  Section(const T* system, const T* remainder, bool transposed = false) {
    for (int i = 0; i < 3; ++i) {
      for (int j = 0; j < 3; ++j) {
        const int at = transposed ? 3 * j + i : 3 * i + j;
        m_[i][j] = static_cast<double>(system[at]) + remainder[at];
      }
    }
  }

  // Fills the tables that tiles need.
  void prepare() {
    State response{m_[0][2], m_[1][2]};
    leap_ = {State{1, 0}, State{0, 1}};
    for (int t = kSteps - 1; t >= 0; --t) {
      reach_[t] = response;
      step(response, 0.0);
      step(leap_[0], 0.0);
      step(leap_[1], 0.0);
    }
  }

  // The samples in which the slower pole falls below rounding; infinite if it does not fall.
  double memory() const {
    const double mean = (m_[0][0] + m_[1][1]) / 2, gap = (m_[0][0] - m_[1][1]) / 2;
    const double spread = gap * gap + m_[0][1] * m_[1][0];
    const double radius =
        spread < 0 ? std::sqrt(mean * mean - spread) : std::abs(mean) + std::sqrt(spread);
    return radius < 1 ? 2 - 40 / std::log(radius) : HUGE_VAL;
  }

  // Advances by one sample, or by one in each lane.
  template <class V>
  JAXDSP_INLINE V step(std::array<V, 2>& s, const V& u) const {
    const V y = m_[2][2] * u + m_[2][0] * s[0] + m_[2][1] * s[1];
    s = {m_[0][2] * u + m_[0][0] * s[0] + m_[0][1] * s[1],
         m_[1][2] * u + m_[1][0] * s[0] + m_[1][1] * s[1]};
    return y;
  }

  // Returns the state at the start of each segment, and moves `state` past `segments` of them.
  JAXDSP_INLINE std::array<Lanes, 2> starts(const Tile& tile, int segments, State& state,
                                            bool backwards = false) const {
    Wide first[kChains] = {}, second[kChains] = {};
    for (int t = 0; t < kSteps; ++t) {
      const State& reach = reach_[backwards ? kSteps - 1 - t : t];
      JAXDSP_UNROLL
      for (int c = 0; c < kChains; ++c) {
        first[c] += reach[0] * tile.step[t].chain[c];
        second[c] += reach[1] * tile.step[t].chain[c];
      }
    }
    std::array<Lanes, 2> lanes;
    JAXDSP_UNROLL
    for (int c = 0; c < kChains; ++c) {
      lanes[0].chain[c] = first[c];
      lanes[1].chain[c] = second[c];
    }
    State s = state;
    for (int i = 0; i < segments; ++i) {
      const int segment = backwards ? segments - 1 - i : i;
      const State driven{std::exchange(lanes[0][segment], s[0]),
                         std::exchange(lanes[1][segment], s[1])};
      s = {driven[0] + leap_[0][0] * s[0] + leap_[1][0] * s[1],
           driven[1] + leap_[0][1] * s[0] + leap_[1][1] * s[1]};
    }
    state = s;
    return lanes;
  }

  DirectForm direct_form() const {
    const double a1 = -m_[0][0] - m_[1][1], a2 = m_[0][0] * m_[1][1] - m_[0][1] * m_[1][0];
    const State c{m_[2][0], m_[2][1]};
    const State e{c[1] * m_[1][0] - c[0] * m_[1][1], c[0] * m_[0][1] - c[1] * m_[0][0]};
    const double b0 = m_[2][2];
    const double b1 = b0 * a1 + c[0] * m_[0][2] + c[1] * m_[1][2];
    const double b2 = b0 * a2 + e[0] * m_[0][2] + e[1] * m_[1][2];
    return {b0, b1, b2, a1, a2, c, e};
  }

  // Filters a tile in place.
  void filter(Tile& tile, int segments, State& state) const {
    auto z = starts(tile, segments, state);
    const DirectForm form = direct_form();
    JAXDSP_UNROLL
    for (int i = 0; i < kChains; ++i) {
      const auto [z1, z2] = form.state(z[0].chain[i], z[1].chain[i]);
      z[0].chain[i] = z1, z[1].chain[i] = z2;
    }
    form.filter(tile, z);
  }

 private:
  double m_[3][3];
  State reach_[kSteps];        // A^(kSteps-1-t) B
  std::array<State, 2> leap_;  // The columns of A^kSteps.
};

}  // namespace jaxdsp
