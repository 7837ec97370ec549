// Dynamic time warping, as jaxdsp/_ops/warp/__init__.py defines it. Both kernels end their operands
// with sizes (steps, 2), int32, and weights (2, steps), which are the factors and the penalties.
//
// warp. Operand: C (n, m). Result: D (n, m). Options: anywhere.
//
// warp_path. Operands: C (n, m), D (n, m), rows (), columns (). Results: cells (2, n + m - 1),
// int32, from the path's end back and then zero; length (), int32. Options: anywhere.
#include <limits>

#include "runtime/call.h"

namespace jaxdsp {
namespace {

template <class T>
constexpr T kBlocked = std::numeric_limits<T>::infinity();

template <class T>
struct Step {
  Index down, right;
  T factor, penalty;

  JAXDSP_INLINE T cost(T cell) const { return factor * cell + penalty; }
};

template <class T>
std::vector<Step<T>> read_steps(const Call& call, const Batch& batch, int operand) {
  const Index count = call.operands.at(operand).extent(1);
  const auto* sizes = batch.table<std::int32_t>(operand, {count, 2});
  const T* weights = batch.table<T>(operand + 1, {2, count});
  std::vector<Step<T>> steps;
  for (Index s = 0; s < count; ++s) {
    steps.push_back({sizes[2 * s], sizes[2 * s + 1], weights[s], weights[count + s]});
    const auto [fewest, most] = std::minmax(steps[s].down, steps[s].right);
    require(fewest >= 0 && most > 0, "a step must go forwards");
  }
  return steps;
}

// It is NaN if `way` is.
template <class T>
JAXDSP_INLINE T least(T best, T way) {
  return best < way ? best : way;
}

// Steps from earlier rows are taken for a whole row at once, and those within it cell by cell.
template <class T>
void accumulate(const T* C, Index n, Index m, const std::vector<Step<T>>& steps, bool anywhere,
                T* D) {
  std::vector<Step<T>> within;
  for (const auto& step : steps) {
    if (step.down == 0) within.push_back(step);
  }
  for (Index i = 0; i < n; ++i, C += m, D += m) {
    std::fill_n(D, m, kBlocked<T>);
    if (i == 0) std::copy_n(C, anywhere ? m : std::min<Index>(m, 1), D);
    for (const Step<T> step : steps) {
      if (step.down == 0 || step.down > i) continue;
      const T* above = D - step.down * m;
      for (Index j = step.right; j < m; ++j) {
        const T own = D[j], way = above[j - step.right] + step.cost(C[j]);
        D[j] = own == own ? least(own, way) : own;
      }
    }
    if (within.size() == 1 && within[0].right == 1) {
      // The usual case keeps the last cell in a register, and tests for NaN off its critical path.
      const Step<T> step = within[0];
      T left = kBlocked<T>;
      for (Index j = 0; j < m; ++j) {
        D[j] = left = least(D[j], left + (D[j] == D[j] ? step.cost(C[j]) : D[j]));
      }
      continue;
    }
    for (Index j = 0; j < m && !within.empty(); ++j) {
      for (const Step<T>& step : within) {
        if (j >= step.right && D[j] == D[j]) {
          D[j] = least(D[j], D[j - step.right] + step.cost(C[j]));
        }
      }
    }
  }
}

template <class T>
void run_warp(Call& call) {
  const Batch batch(call, 2);
  const Index n = call.results[0].extent(1), m = call.results[0].extent(0);
  const auto C = batch.operand<T>(0, {n, m});
  const auto D = batch.result<T>(0, {n, m});
  const auto steps = read_steps<T>(call, batch, 1);
  const bool anywhere = call.flag("anywhere");

  share(call, batch.rows(), 6.0 * batch.rows() * n * m, [&](Tasks& tasks) {
    for (Index row; tasks.take(row);) {
      accumulate(C[row], n, m, steps, anywhere, D[row]);
    }
  });
}

template <class T>
void run_path(Call& call) {
  const Batch batch(call, 2);
  const Index n = call.operands[0].extent(1), m = call.operands[0].extent(0);
  const Index room = std::max<Index>(n + m - 1, 0);
  const auto costs = batch.operand<T>(0, {n, m}), totals = batch.operand<T>(1, {n, m});
  const Lengths rows = batch.lengths(2, n), columns = batch.lengths(3, m);
  const auto cells = batch.result<std::int32_t>(0, {2, room});
  const auto lengths = batch.result<std::int32_t>(1, {});
  const auto steps = read_steps<T>(call, batch, 4);
  const bool anywhere = call.flag("anywhere");

  share(call, batch.rows(), 100.0 * batch.rows() * room, [&](Tasks& tasks) {
    for (Index row; tasks.take(row);) {
      const T *C = costs[row], *D = totals[row];
      std::int32_t *path = cells[row], &length = *lengths[row] = 0;
      std::fill_n(path, 2 * room, 0);
      Index i = rows[row] - 1, j = columns[row] - 1;
      if (i < 0 || j < 0) continue;
      for (Index other = j; anywhere && other >= 0; --other) {
        const T total = D[i * m + other];
        if (total <= D[i * m + j] || total != total) j = other;
      }
      const Step<T>* best = std::isfinite(D[i * m + j]) ? steps.data() : nullptr;
      while (best) {
        path[length] = i, path[room + length] = j, ++length;
        if (i == 0 && (j == 0 || anywhere)) break;
        T cheapest = kBlocked<T>;
        best = nullptr;
        for (const Step<T>& step : steps) {
          if (step.down > i || step.right > j) continue;
          const T way = D[(i - step.down) * m + j - step.right] + step.cost(C[i * m + j]);
          if (way < cheapest) cheapest = way, best = &step;
        }
        if (best) i -= best->down, j -= best->right;
      }
    }
  });
}

}  // namespace

JAXDSP_DEFINE_KERNEL(warp, run_warp)
JAXDSP_DEFINE_KERNEL_BY(warp_path, operands, run_path)

}  // namespace jaxdsp
