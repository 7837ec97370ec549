// swap_axes: y[c, r] = x[r, c], tile by tile, so that both sides stay in the cache.
//
// Operand: x (rows, columns). Result: y (columns, rows).
#include "runtime/call.h"
#include "simd/transpose.h"

namespace jaxdsp {
namespace {

constexpr Index kSide = 128;

template <class T>
void swap_tile(const T* x, Index x_stride, T* y, Index y_stride, Index rows, Index columns) {
  using V = Vector<T>;
  Index r = 0;
  for (; columns >= V::size() && r + V::size() <= rows; r += V::size()) {
    const T* sources[V::size()];
    for (int lane = 0; lane < V::size(); ++lane) sources[lane] = x + (r + lane) * x_stride;
    rows_to_lanes<V>(sources, columns, [=](Index c, const V& v) { v.store(y + c * y_stride + r); });
  }
  if (rows - r > columns) {
    for (Index c = 0; c < columns; ++c) {
      for (Index i = r; i < rows; ++i) y[c * y_stride + i] = x[i * x_stride + c];
    }
    return;
  }
  for (; r < rows; ++r) {
    for (Index c = 0; c < columns; ++c) y[c * y_stride + r] = x[r * x_stride + c];
  }
}

template <class T>
void run(Call& call) {
  const Batch batch(call, 2);
  const Index rows = call.results[0].extent(0), columns = call.results[0].extent(1);
  const auto x = batch.operand<T>(0, {rows, columns});
  const auto y = batch.result<T>(0, {columns, rows});
  if (rows == 0 || columns == 0) return;

  // The tiles of a narrow array are longer, so that they hold as many values.
  const Index height = kSide * kSide / std::min(columns, kSide);
  const Index width = kSide * kSide / std::min(rows, kSide);
  const Index across = ceil_div(columns, width), tiles = across * ceil_div(rows, height);
  share(call, batch.rows() * tiles, 2.0 * batch.rows() * rows * columns, [&](Tasks& tasks) {
    for (Index task; tasks.take(task);) {
      const Index r = task % tiles / across * height, c = task % across * width;
      swap_tile(x[task / tiles] + r * columns + c, columns, y[task / tiles] + c * rows + r, rows,
                std::min(height, rows - r), std::min(width, columns - c));
    }
  });
}

}  // namespace

JAXDSP_DEFINE_KERNEL(swap_axes, run)

}  // namespace jaxdsp
