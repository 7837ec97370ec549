// images: the response of a shoebox room, as the sum of a delayed pulse for each image of the
// source (Allen and Berkley, 1979). An image adds the powers of its fractional delay to one cell,
// and Farrow's filter (1988) then turns the cells into samples.
//
// Operands: room (16), bounds (4), the filter (taps, terms). Result: h (length). Options:
// max_order.
//
// images_gradient: the gradient of the sum of g h.
//
// Operands: room, bounds, g (length), the filter. Result: the gradient (16). Options: max_order.
#include <numeric>

#include "ops/images/lattice.h"
#include "runtime/call.h"
#include "runtime/scratch.h"
#include "simd/transpose.h"

namespace jaxdsp {
namespace {

// The terms of the filter's polynomials, as in farrow.py.
template <class T>
constexpr int kTerms = 2 * sizeof(T);

// What the two kernels share.
template <class T>
struct Rooms {
  const Rows<const T> rooms;
  const Rows<const std::int32_t> bounds;
  const Index length, taps, max_order;
  const T* filter;

  Rooms(const Call& call, const Batch& batch, Index samples, int filter_number)
      : rooms(batch.operand<T>(0, {kRoomValues})),
        bounds(batch.operand<std::int32_t>(1, {4})),
        length(samples),
        taps(call.operands.at(filter_number).extent(1)),
        max_order(call.integer("max_order", 0)),
        filter(batch.table<T>(filter_number, {taps, kTerms<T>})) {
    require(taps > 0 && taps % 2 == 0, "the filter needs an even number of taps");
    require(length + taps <= 1 << 24, "the response is too long");
  }

  // Sample n reads the cells from n on, and a delay of m whole samples belongs to cell m + taps
  // / 2.
  Index cells() const { return length + taps; }
  Index first_cell() const { return taps / 2; }
  Index horizon(Index row) const { return std::clamp<Index>(bounds[row][3], 0, length + taps / 2); }
  Lattice<T> lattice(Index row) const { return {rooms[row], bounds[row], horizon(row), max_order}; }

  double cycles(Index rows) const {
    double images = 0;
    for (Index row = 0; row < rows; ++row) images += most_images(bounds[row]) / 4;
    return 4 * images + 1.0 * rows * length * taps * kTerms<T> / kLanes<T>;
  }
};

// Adds amplitude * phase^p to term p of each image's cell.
template <class T>
JAXDSP_INLINE void deposit(const Images<T>& images, T* cells) {
  using V = ImageLanes<T>;
  V power = images.gain * images.inverse_distance;
  JAXDSP_UNROLL
  for (int first = 0; first < kTerms<T>; first += V::size()) {
    V square[V::size()];
    JAXDSP_UNROLL
    for (V& term : square) term = power, power *= images.phase;
    transpose(square);
    JAXDSP_UNROLL
    for (int lane = 0; lane < kImageLanes<T>; ++lane) {
      T* terms = cells + images.whole[lane] * kTerms<T> + first;
      (V::load(terms) + square[lane]).store(terms);
    }
  }
}

// Sets h[n] to the dot product of the filter and the cells from n on, a vector of samples at a
// time.
template <class T>
void apply_filter(const T* filter, Index taps, const T* cells, Index count, T* h) {
  using V = Vector<T>;
  for (Index n = 0; n < count; n += V::size()) {
    V sums[V::size()] = {};
    for (Index i = 0; i < taps * kTerms<T>; i += V::size()) {
      const V weights = V::load(filter + i);
      JAXDSP_UNROLL
      for (int k = 0; k < kLanes<T>; ++k) {
        sums[k] += weights * V::load(cells + (n + k) * kTerms<T> + i);
      }
    }
    transpose(sums);
    std::accumulate(sums + 1, sums + V::size(), sums[0]).store(h + n, count - n);
  }
}

template <class T>
void respond(Call& call) {
  const Batch batch(call, 1);
  const Rooms<T> all(call, batch, call.results[0].extent(0), 2);
  const auto h = batch.result<T>(0, {all.length});

  share(call, batch.rows(), all.cycles(batch.rows()), [&](Tasks& tasks) {
    const Index size = (all.cells() + kLanes<T>)*kTerms<T>;
    const Scratch<T> cells(size);
    for (Index row; tasks.take(row);) {
      std::fill_n(cells.data(), size, T(0));
      T* by_delay = cells.data() + all.first_cell() * kTerms<T>;
      const Lattice<T> lattice = all.lattice(row);
      lattice.for_each_column([&](const Column& column) {
        for (Index k = column.first; k < column.last; k += kImageLanes<T>) {
          deposit(lattice.images(column, k), by_delay);
        }
      });
      const Index reached = std::min(all.length, all.horizon(row) + all.first_cell());
      apply_filter(all.filter, all.taps, cells.data(), reached, h[row]);
      std::fill(h[row] + reached, h[row] + all.length, T(0));
    }
  });
}

constexpr int kCells = 8;

// The transpose of `apply_filter`, for kCells at a time. `g` has taps - 1 zeros before its samples.
template <class T>
void spread_cotangent(const T* filter, Index taps, const T* g, Index count, T* cells) {
  using V = ImageLanes<T>;
  for (Index cell = 0; cell < count; cell += kCells) {
    for (int term = 0; term < kTerms<T>; term += V::size()) {
      V sums[kCells] = {};
      for (Index j = 0; j < taps; ++j) {
        const V weights = V::load(filter + j * kTerms<T> + term);
        JAXDSP_UNROLL
        for (int k = 0; k < kCells; ++k) sums[k] += weights * g[cell + k + taps - 1 - j];
      }
      for (int k = 0; k < kCells; ++k) sums[k].store(cells + (cell + k) * kTerms<T> + term);
    }
  }
}

// The polynomial in each image's cell at its phase, and the derivative in the delay.
template <class T>
JAXDSP_INLINE auto evaluate(const Images<T>& images, const T* cells) {
  using V = ImageLanes<T>;
  const T* polynomials[V::size()];
  for (int lane = 0; lane < V::size(); ++lane) {
    polynomials[lane] = cells + images.whole[lane] * kTerms<T>;
  }
  V terms[kTerms<T>], value = T(0), slope = T(0);
  rows_to_lanes<V>(polynomials, kTerms<T>, [&](Index p, const V& term) { terms[p] = term; });
  JAXDSP_UNROLL
  for (int p = kTerms<T> - 1; p >= 0; --p) {
    slope = slope * images.phase + value;
    value = value * images.phase + terms[p];
  }
  return std::pair(value, T(2) * slope);
}

// An image contributes gain * value / distance, where distance² is the sum of its offsets' squares
// and its gain is the product of one for each axis.
template <class T>
void pull_back(const Lattice<T>& lattice, const T* by_delay, T* gradient) {
  using V = ImageLanes<T>;
  const Axis<T>&x = lattice.axes[0], &y = lattice.axes[1], &z = lattice.axes[2];
  AxisCotangents<T> dx(x), dy(y), dz(z);
  double by_advance = 0;
  lattice.for_each_column([&](const Column& column) {
    const auto add = [](T* target, const V& terms) { (V::load(target) + terms).store(target); };
    const T across = x.gains[column.i] * y.gains[column.j];
    V radial_sum = T(0), gain_sum = T(0), delay_sum = T(0);
    for (Index k = column.first; k < column.last; k += V::size()) {
      const Images<T> images = lattice.images(column, k);
      const auto [value, slope] = evaluate(images, by_delay);
      const V inverse = images.inverse_distance, amplitude = images.gain * inverse;
      const V by_gain = value * inverse, radial = amplitude * (slope - by_gain) * inverse;
      add(&dz.radial[k], radial);
      add(&dz.gains[k], by_gain * across);
      radial_sum += radial, gain_sum += by_gain * V::load(&z.gains[k]);
      delay_sum += amplitude * slope;
    }
    const T radial = radial_sum.sum(), by_across = gain_sum.sum();
    dx.radial[column.i] += radial, dx.gains[column.i] += by_across * y.gains[column.j];
    dy.radial[column.j] += radial, dy.gains[column.j] += by_across * x.gains[column.i];
    by_advance -= delay_sum.sum();
  });
  x.pull_back(dx, gradient), y.pull_back(dy, gradient), z.pull_back(dz, gradient);
  gradient[kAdvance] = by_advance;
}

template <class T>
void differentiate(Call& call) {
  const Batch batch(call, 1);
  const Rooms<T> all(call, batch, call.operands.at(2).extent(0), 3);
  const auto g = batch.operand<T>(2, {all.length});
  const auto gradients = batch.result<T>(0, {kRoomValues});

  share(call, batch.rows(), 2 * all.cycles(batch.rows()), [&](Tasks& tasks) {
    const Index count = ceil_div(all.cells(), kCells) * kCells;
    const Scratch<T> cells(count * kTerms<T>), spare(count + all.taps);
    for (Index row; tasks.take(row);) {
      const T* extended =
          zero_extended(g[row], all.length, 1 - all.taps, count + all.taps, spare.data());
      spread_cotangent(all.filter, all.taps, extended, count, cells.data());
      pull_back(all.lattice(row), cells.data() + all.first_cell() * kTerms<T>, gradients[row]);
    }
  });
}

}  // namespace

JAXDSP_DEFINE_KERNEL(images, respond)
JAXDSP_DEFINE_KERNEL(images_gradient, differentiate)

}  // namespace jaxdsp
