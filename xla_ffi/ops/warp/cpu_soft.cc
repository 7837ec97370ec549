// soft_warp: D[i, j] = C[i, j] - log(exp(-D[i - 1, j - 1]) + exp(-D[i, j - 1]) + exp(-D[i - 1,
// j])). The cells of an antidiagonal do not depend on each other, so they fill the lanes.
//
// Operand: C (n, m). Result: D (n, m).
#include "runtime/call.h"
#include "simd/elementary.h"

namespace jaxdsp {
namespace {

template <class T>
constexpr T kBlocked = std::numeric_limits<T>::infinity();

template <class T>
JAXDSP_INLINE Vector<T> soft_least(const Vector<T>& a, const Vector<T>& b, const Vector<T>& c) {
  using V = Vector<T>;
  using E = Elementary<T>;
  const auto lesser = a.raw < b.raw ? a.raw : b.raw, least = lesser < c.raw ? lesser : c.raw;
  const V base = V::wrap(least < kBlocked<T> ? least : V(0).raw);
  return base - E::log(E::exp(base - a) + E::exp(base - b) + E::exp(base - c));
}

template <class T>
void accumulate(const T* C, Index n, Index m, T* D) {
  using V = Vector<T>;
  // Three antidiagonals, each with the cell of row i at i + 1. The path starts before the first
  // row.
  std::vector<T> older(n + 1 + V::size(), kBlocked<T>), last = older, next = older;
  older[0] = 0;
  for (Index number = 0; number < n + m - 1; ++number) {
    const Index top = std::max<Index>(number - m + 1, 0), end = std::min(number + 1, n);
    for (Index i = top; i < end; i += V::size()) {
      soft_least<T>(V::load(&older[i]), V::load(&last[i + 1]), V::load(&last[i]))
          .store(&next[i + 1]);
    }
    for (Index i = top; i < end; ++i) D[i * m + number - i] = next[i + 1] += C[i * m + number - i];
    next[top] = next[end + 1] = kBlocked<T>;
    older.swap(last), last.swap(next);
  }
}

template <class T>
void run(Call& call) {
  const Batch batch(call, 2);
  const Index n = call.results[0].extent(1), m = call.results[0].extent(0);
  const auto C = batch.operand<T>(0, {n, m});
  const auto D = batch.result<T>(0, {n, m});

  share(call, batch.rows(), 10.0 * batch.rows() * n * m, [&](Tasks& tasks) {
    for (Index row; tasks.take(row);) accumulate(C[row], n, m, D[row]);
  });
}

}  // namespace

JAXDSP_DEFINE_KERNEL(soft_warp, run)

}  // namespace jaxdsp
