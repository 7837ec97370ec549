// nonnegative: the rounds that jaxdsp/_ops/nonnegative/__init__.py defines, with the momentum
// i / (i + 3) after round i. Frames fill the lanes, and only the entries of A that are not zero are
// visited, which for mel filters is two in a column.
//
// Operands: start (n, frames), b (m, frames), A (m, n), steps (n). Result: x (n, frames).
// Options: rounds.
#include "runtime/call.h"
#include "runtime/scratch.h"

namespace jaxdsp {
namespace {

// The entries that are not zero, line by line.
template <class T>
class Sparse {
 public:
  // Entry j of line i is at(i, j).
  template <class At>
  Sparse(Index lines, Index size, At at) : starts_{0} {
    for (Index i = 0; i < lines; ++i) {
      for (Index j = 0; j < size; ++j) {
        if (const T value = at(i, j); value != 0) entries_.push_back({std::int32_t(j), value});
      }
      starts_.push_back(entries_.size());
    }
  }

  Index count() const { return entries_.size(); }

  JAXDSP_INLINE Vector<T> dot(Index line, const Vector<T>* values) const {
    const Entry *entry = entries_.data() + starts_[line],
                *end = entries_.data() + starts_[line + 1];
    Vector<T> even = T(0), odd = T(0);
    for (; end - entry >= 2; entry += 2) {
      even += entry[0].value * values[entry[0].place];
      odd += entry[1].value * values[entry[1].place];
    }
    if (entry < end) even += entry->value * values[entry->place];
    return even + odd;
  }

 private:
  struct Entry {
    std::int32_t place;
    T value;
  };
  std::vector<Entry> entries_;
  std::vector<Index> starts_;
};

template <class T>
void run(Call& call) {
  using V = Vector<T>;
  const Batch batch(call, 2);
  const Index n = call.results[0].extent(1), frames = call.results[0].extent(0);
  const Index m = call.operands.at(1).extent(1), rounds = call.integer("rounds", 0);
  require(n < INT32_MAX && m < INT32_MAX, "A is too large");
  const auto start = batch.operand<T>(0, {n, frames}), b = batch.operand<T>(1, {m, frames});
  const auto result = batch.result<T>(0, {n, frames});
  if (batch.rows() == 0) return;
  const T *A = batch.table<T>(2, {m, n}), *steps = batch.table<T>(3, {n});
  const Sparse<T> rows(m, n, [=](Index i, Index j) { return A[i * n + j]; });
  const Sparse<T> columns(n, m, [=](Index j, Index i) { return steps[j] * A[i * n + j]; });
  const auto positive = [](const V& v) { return V::wrap(v.raw <= 0 ? V(0).raw : v.raw); };

  const Index tiles = ceil_div(frames, V::size());
  const double cycles = 2.0 * (rounds + 1) * (n + rows.count()) * batch.rows() * tiles;
  share(call, batch.rows() * tiles, cycles, [&](Tasks& tasks) {
    const Scratch<V> x(n), z(n), wanted(m), residual(m);
    for (Index task; tasks.take(task);) {
      const Index row = task / tiles, first = task % tiles * V::size(), count = frames - first;
      const T *own_start = start[row] + first, *own_b = b[row] + first;
      for (Index j = 0; j < n; ++j) x[j] = z[j] = positive(V::load(own_start + j * frames, count));
      for (Index i = 0; i < m; ++i) wanted[i] = V::load(own_b + i * frames, count);
      for (Index round = 0; round < rounds; ++round) {
        const T momentum = T(round) / T(round + 3);
        for (Index i = 0; i < m; ++i) residual[i] = wanted[i] - rows.dot(i, z.data());
        for (Index j = 0; j < n; ++j) {
          const V next = positive(z[j] + columns.dot(j, residual.data()));
          z[j] = next + momentum * (next - x[j]);
          x[j] = next;
        }
      }
      T* own = result[row] + first;
      for (Index j = 0; j < n; ++j) x[j].store(own + j * frames, count);
    }
  });
}

}  // namespace

JAXDSP_DEFINE_KERNEL(nonnegative, run)

}  // namespace jaxdsp
