// segments: STOI's correlation of two sets of envelopes within each run of 30 frames, as in
// reference.py. Lanes run across the runs.
//
// Operands: x and y (bands, frames). Result: (frames - 29). Options: extended, ceiling, floor.
#include "runtime/call.h"
#include "runtime/scratch.h"

namespace jaxdsp {
namespace {

constexpr Index kSegment = 30;

// A band's frames within a segment, or a frame's bands.
template <class T>
struct Line {
  using V = Vector<T>;
  V* values;
  Index count, stride;

  V& operator[](Index i) const { return values[i * stride]; }

  V dot(const Line& other) const {
    V sum = T(0);
    for (Index i = 0; i < count; ++i) sum += (*this)[i] * other[i];
    return sum;
  }
  V norm(T floor) const { return (dot(*this) + floor).sqrt(); }
  void standardise(T floor) const {
    V sum = T(0);
    for (Index i = 0; i < count; ++i) sum += (*this)[i];
    const V mean = sum / T(count);
    for (Index i = 0; i < count; ++i) (*this)[i] -= mean;
    const V gain = T(1) / norm(floor);
    for (Index i = 0; i < count; ++i) (*this)[i] *= gain;
  }
};

// Overwrites the segments, which are (bands, kSegment).
template <class T, class V = Vector<T>>
V correlate(V* x, V* y, Index bands, bool extended, T ceiling, T floor) {
  for (Index band = 0; band < bands; ++band) {
    const Line<T> ours{x + band * kSegment, kSegment, 1}, wanted{y + band * kSegment, kSegment, 1};
    if (!extended) {
      const V gain = wanted.norm(floor) / ours.norm(floor);
      for (Index i = 0; i < kSegment; ++i) {
        const V scaled = gain * ours[i], most = ceiling * wanted[i];
        ours[i] = V::wrap(most.raw < scaled.raw ? most.raw : scaled.raw);
      }
    }
    ours.standardise(floor), wanted.standardise(floor);
  }
  V sum = T(0);
  for (Index frame = 0; frame < kSegment; ++frame) {
    const Line<T> ours{x + frame, bands, kSegment}, wanted{y + frame, bands, kSegment};
    if (extended) ours.standardise(floor), wanted.standardise(floor);
    sum += ours.dot(wanted);
  }
  return sum / T(extended ? kSegment : bands);
}

template <class T>
void run(Call& call) {
  using V = Vector<T>;
  const Batch batch(call, 1);
  const Index count = call.results[0].extent(0), frames = count + kSegment - 1;
  const Index bands = call.operands.at(0).extent(1), vectors = ceil_div(count, V::size());
  require(bands > 0, "there must be a band");
  const auto x = batch.operand<T>(0, {bands, frames}), y = batch.operand<T>(1, {bands, frames});
  const auto scores = batch.result<T>(0, {count});
  const bool extended = call.flag("extended");
  const T ceiling = call.real("ceiling"), floor = call.real("floor");

  const Index all = batch.rows() * vectors;
  share(call, all, 20.0 * all * bands * kSegment, [&](Tasks& tasks) {
    const Scratch<V> ours(bands * kSegment), wanted(bands * kSegment);
    for (Index task; tasks.take(task);) {
      const Index row = task / vectors, first = task % vectors * V::size(), left = count - first;
      const auto cut = [&](const T* envelopes, V* segments) {
        for (Index band = 0; band < bands; ++band) {
          const T* start = envelopes + band * frames + first;
          for (Index i = 0; i < kSegment; ++i) *segments++ = V::load(start + i, left);
        }
      };
      cut(x[row], ours.data()), cut(y[row], wanted.data());
      correlate(ours.data(), wanted.data(), bands, extended, ceiling, floor)
          .store(scores[row] + first, left);
    }
  });
}

}  // namespace

JAXDSP_DEFINE_KERNEL(segments, run)

}  // namespace jaxdsp
