// allpole, for real coefficients of order 1 or 2, or complex ones of order 1.
#include "ops/recurrence/cuda.h"

namespace jaxdsp::gpu {
namespace {

struct FirstOrder : Rule<2, 1, 1> {  // x, a[0]
  __device__ static Map step(const double* v) { return {{{-v[1]}}, {v[0]}}; }
};
struct SecondOrder : Rule<3, 2, 1> {  // x, a[0], a[1]
  __device__ static Map step(const double* v) { return {{{-v[1], -v[2]}, {1, 0}}, {v[0], 0}}; }
};
struct ComplexFirstOrder : Rule<4, 2, 2> {  // The two parts of x, and of a[0]
  __device__ static Map step(const double* v) {
    return {{{-v[2], v[3]}, {-v[3], -v[2]}}, {v[0], v[1]}};
  }
};

// The real or the imaginary part.
template <class T, class Z>
Sequence<T> part_of(const Sequence<Z>& z, int part) {
  return {z.rows.template parts<T>(), 2 * z.origin + part, 2 * z.stride, z.onset};
}

// `Value` is T, or complex.
template <class T, class Value>
void solve_allpole(const Call& call) {
  const DeviceBatch batch(call, 1);
  const Index samples = call.results[0].extent(0);
  const Index order = call.operands.at(1).extent(1), times = call.operands[1].extent(0);
  require(times == samples || times == 1, "a has the wrong shape");
  const bool transposed = call.flag("transposed");
  const auto x = along_time(batch.operand<Value>(0, {samples}), samples, transposed);
  const auto y = along_time(batch.result<Value>(0, {samples}), samples, transposed);
  const auto a = [&, rows = batch.operand<Value>(1, {order, times})](int k) {
    if (times == 1) return Sequence<const Value>{rows, k, 0, k + 1};
    // In the transposed system, sample n is multiplied by a[k, n + 1 + k].
    const Index origin = k * samples + (transposed ? samples + k : 0);
    return Sequence<const Value>{rows, origin, x.stride, k + 1};
  };
  if constexpr (std::is_same_v<T, Value>) {
    require(order == 1 || order == 2, "a real order must be 1 or 2");
    if (order == 1) solve<T, FirstOrder>(call, batch, {x, a(0)}, {y});
    if (order == 2) solve<T, SecondOrder>(call, batch, {x, a(0), a(1)}, {y});
  } else {
    require(order == 1, "a complex order must be 1");
    const auto part = part_of<const T, const Value>;
    solve<T, ComplexFirstOrder>(call, batch, {part(x, 0), part(x, 1), part(a(0), 0), part(a(0), 1)},
                                {part_of<T>(y, 0), part_of<T>(y, 1)});
  }
}

template <class T>
void run(const Call& call) {
  const bool real = call.results[0].type == type_of<T>();
  real ? solve_allpole<T, T>(call) : solve_allpole<T, std::complex<T>>(call);
}

}  // namespace

JAXDSP_DEFINE_CUDA_KERNEL(allpole, run)

}  // namespace jaxdsp::gpu
