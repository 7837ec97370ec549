// recurrence: s[n] = s[n-1] + F[n] s[n-1] + v[n] for a state of two numbers, from rest and in
// double precision.
//
// Operands, each (samples): the two entries of v, then the four of F by rows.
// Results: the two entries of s. Options: backwards, for s[n+1] in place of s[n-1].
#include <array>

#include "runtime/call.h"

namespace jaxdsp {
namespace {

template <class T>
void run(Call& call) {
  const Batch batch(call, 1);
  const Index samples = call.results[0].extent(0);
  const auto in = [&](int i) { return batch.operand<T>(i, {samples}); };
  const std::array operands{in(0), in(1), in(2), in(3), in(4), in(5)};
  const auto first = batch.result<T>(0, {samples}), second = batch.result<T>(1, {samples});
  const bool backwards = call.flag("backwards");

  share(call, batch.rows(), 10.0 * batch.rows() * samples, [&](Tasks& tasks) {
    for (Index row; tasks.take(row);) {
      const T *u = operands[0][row], *v = operands[1][row], *a = operands[2][row];
      const T *b = operands[3][row], *c = operands[4][row], *d = operands[5][row];
      T *out_s = first[row], *out_t = second[row];
      double s = 0, t = 0;
      for (Index step = 0; step < samples; ++step) {
        const Index n = backwards ? samples - 1 - step : step;
        const double next = u[n] + (1.0 + a[n]) * s + b[n] * t;
        t = v[n] + c[n] * s + (1.0 + d[n]) * t;
        s = next;
        out_s[n] = static_cast<T>(s);
        out_t[n] = static_cast<T>(t);
      }
    }
  });
}

}  // namespace

JAXDSP_DEFINE_KERNEL(recurrence, run)

}  // namespace jaxdsp
