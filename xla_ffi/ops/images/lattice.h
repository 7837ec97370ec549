// The images of a source in the walls of a shoebox. They form a lattice, so an image's place and
// its gain are put together from three tables, one for each axis. Lengths are in samples.
#pragma once

#include <algorithm>
#include <array>
#include <vector>

#include "runtime/arguments.h"
#include "simd/simd.h"

namespace jaxdsp {

// Where a room's values start, as in reference.py.
enum RoomValue { kSize = 0, kSource = 3, kMicrophone = 6, kWalls = 9, kAdvance = 15, kRoomValues };

// A vector of images is transposed into cells, which may have as few as eight terms.
template <class T>
constexpr int kImageLanes = std::min(kLanes<T>, 8);
template <class T>
using ImageLanes = Simd<T, kImageLanes<T>>;

// The images with at most orders[axis] reflections along each axis. A negative order leaves none.
inline double most_images(const std::int32_t* orders) {
  double count = 1;
  for (int axis = 0; axis < 3; ++axis) count *= std::max(2.0 * orders[axis] + 1, 0.0);
  return count;
}

template <class T>
struct AxisCotangents;

// Entry i is image n = i - order, which lies in the room's n-th mirrored copy along this axis.
template <class T>
class Axis {
 public:
  const Index order;
  // The image's coordinate less the microphone's, and the product of its reflections.
  std::vector<T> offsets, gains;

  Axis(const T* room, int axis, Index most)
      : order(most), offsets(size() + kImageLanes<T>), gains(offsets), axis_(axis) {
    for (int wall : {0, 1}) {
      powers_[wall].assign(size() / 4 + 2, 1.0);
      for (std::size_t hits = 1; hits < powers_[wall].size(); ++hits) {
        powers_[wall][hits] = powers_[wall][hits - 1] * room[kWalls + 2 * axis + wall];
      }
    }
    const double length = room[kSize + axis], source = room[kSource + axis];
    for (Index i = 0; i < size(); ++i) {
      const Path path(i - order);
      offsets[i] = path.lengths * length + path.sign * source - room[kMicrophone + axis];
      gains[i] = powers_[0][path.hits[0]] * powers_[1][path.hits[1]];
    }
  }

  Index size() const { return std::max<Index>(2 * order + 1, 0); }

  // Sets the cotangents of this axis's values of the room.
  void pull_back(const AxisCotangents<T>& given, T* gradient) const {
    double size_sum = 0, source = 0, microphone = 0, walls[2] = {};
    for (Index i = 0; i < size(); ++i) {
      const Path path(i - order);
      const double by_offset = given.radial[i] * offsets[i];
      size_sum += path.lengths * by_offset, source += path.sign * by_offset;
      microphone -= by_offset;
      for (int wall : {0, 1}) {
        const Index hits = path.hits[wall];
        const double other = powers_[1 - wall][path.hits[1 - wall]];
        if (hits > 0) walls[wall] += hits * powers_[wall][hits - 1] * other * given.gains[i];
      }
    }
    gradient[kSize + axis_] = size_sum, gradient[kSource + axis_] = source;
    gradient[kMicrophone + axis_] = microphone;
    std::copy_n(walls, 2, gradient + kWalls + 2 * axis_);
  }

 private:
  // Image n is at lengths * size + sign * source. Its path hits the near and the far wall so often.
  struct Path {
    const Index lengths, sign, hits[2];
    explicit Path(Index n)
        : lengths(n + (n & 1)),
          sign(n & 1 ? -1 : 1),
          hits{std::abs(n >> 1), std::abs(lengths / 2)} {}
  };

  const int axis_;
  std::vector<double> powers_[2];
};

// The cotangents of an axis's tables. That of an offset is `radial` times the offset.
template <class T>
struct AxisCotangents {
  std::vector<T> radial, gains;
  explicit AxisCotangents(const Axis<T>& axis) : radial(axis.gains.size()), gains(radial) {}
};

// The images with entries i and j along x and y, and entries [first, last) along z.
struct Column {
  Index i, j, first, last;
};

// A vector of images. One that is left out has an inverse distance of zero, and no delay.
template <class T>
struct Images {
  ImageLanes<T> gain, inverse_distance;
  // The delay is whole + (phase + 1) / 2.
  ImageLanes<T> phase;
  Simd<std::int32_t, kImageLanes<T>> whole;
};

// The images that arrive before `horizon`, after at most `max_order` reflections.
template <class T>
class Lattice {
 public:
  const std::array<Axis<T>, 3> axes;

  Lattice(const T* room, const std::int32_t* orders, Index horizon, Index max_order)
      : axes{axis(room, orders, 0), axis(room, orders, 1), axis(room, orders, 2)},
        advance_(room[kAdvance]),
        height_(room[kSize + 2]),
        horizon_(horizon),
        max_order_(max_order) {}

  template <class Visit>
  void for_each_column(Visit visit) const {
    const auto& [x, y, z] = axes;
    const T radius = horizon_ + advance_ + 1;
    for (Index i = 0; i < x.size(); ++i) {
      for (Index j = 0; j < y.size(); ++j) {
        const Index left = max_order_ - std::abs(i - x.order) - std::abs(j - y.order);
        const T square = radius * radius - square_across(i, j);
        if (left < 0 || !(square > 0)) continue;
        // Image n is at least |n| - 1 heights from any point in the room.
        const T within = std::sqrt(square) / height_ + 1;
        const Index most = std::min(left, z.order);
        const Index order = within > 0 && within < most ? Index(within) : most;
        visit(Column{i, j, z.order - order, z.order + order + 1});
      }
    }
  }

  // A column's images from entry k on.
  JAXDSP_INLINE Images<T> images(const Column& column, Index k) const {
    using V = ImageLanes<T>;
    constexpr T kLaneNumbers[] = {0, 1, 2, 3, 4, 5, 6, 7};
    const auto& [x, y, z] = axes;
    const V height = V::load(&z.offsets[k]),
            square = height * height + square_across(column.i, column.j);
    const V distance = square.sqrt(), arrival = distance - advance_;
    const auto counts = (V::load(kLaneNumbers).raw < T(column.last - k)) & (distance.raw > 0) &
                        (arrival.raw >= 0) & (arrival.raw < horizon_);
    const auto counted = [&](const V& v) { return V::wrap(counts ? v.raw : V(0).raw); };
    const V delay = counted(arrival);
    const auto whole = delay.template as<std::int32_t>();
    return {V::load(&z.gains[k]) * (x.gains[column.i] * y.gains[column.j]),
            counted(T(1) / distance), T(2) * (delay - whole.template as<T>()) - T(1), whole};
  }

 private:
  static Axis<T> axis(const T* room, const std::int32_t* orders, int number) {
    require(orders[number] <= 1 << 20 && most_images(orders) <= INT32_MAX, "too many images");
    return {room, number, std::max(orders[number], -1)};
  }

  JAXDSP_INLINE T square_across(Index i, Index j) const {
    return axes[0].offsets[i] * axes[0].offsets[i] + axes[1].offsets[j] * axes[1].offsets[j];
  }

  const T advance_, height_, horizon_;
  const Index max_order_;
};

}  // namespace jaxdsp
