// solve: x with (a + loading trace(a) I) x = b, for a symmetric a, in double precision.
// Lanes run across the rows of the batch.
//
// Operands: a (n, n), b (n, columns). Result: x (n, columns). Options: loading.
#include "ops/solve/elimination.h"
#include "runtime/call.h"
#include "runtime/scratch.h"

namespace jaxdsp {
namespace {

using V = Vector<double>;

template <class T>
void run(Call& call) {
  const Batch batch(call, 2);
  const Index n = call.results[0].extent(1), columns = call.results[0].extent(0);
  const auto a = batch.operand<T>(0, {n, n}), b = batch.operand<T>(1, {n, columns});
  const auto x = batch.result<T>(0, {n, columns});
  const double loading = call.real("loading");

  const Index width = n + columns, groups = ceil_div(batch.rows(), V::size());
  share(call, groups, groups * (20.0 + n) * n * width, [&](Tasks& tasks) {
    const Scratch<V> system(n * width), inverses(n);
    for (Index group; tasks.take(group);) {
      // Spare lanes repeat the last row.
      const auto row = [&](int lane) {
        return std::min(group * V::size() + lane, batch.rows() - 1);
      };
      for (int lane = 0; lane < V::size(); ++lane) {
        const T *matrix = a[row(lane)], *sides = b[row(lane)];
        double trace = 0;
        for (Index i = 0; i < n; ++i) trace += matrix[i * n + i];
        for (Index i = 0; i < n; ++i) {
          V* target = &system[i * width];
          for (Index j = i; j < n; ++j) target[j][lane] = matrix[i * n + j];
          for (Index j = 0; j < columns; ++j) target[n + j][lane] = sides[i * columns + j];
          target[i][lane] += loading * trace;
        }
      }
      eliminate(system.data(), n, width, inverses.data());
      for (int lane = 0; lane < V::size(); ++lane) {
        T* solution = x[row(lane)];
        for (Index i = 0; i < n; ++i) {
          for (Index j = 0; j < columns; ++j) *solution++ = system[i * width + n + j][lane];
        }
      }
    }
  });
}

}  // namespace

JAXDSP_DEFINE_KERNEL(solve, run)

}  // namespace jaxdsp
