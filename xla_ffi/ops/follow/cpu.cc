// follow: an attack/release follower. From y[-1] = start it obeys
// y[n] = p y[n-1] + (1 - p) x[n], with p = attack where x[n] > y[n-1] and p = release elsewhere.
//
// Operands: x (samples), attack (), release (), start (). Result: y (samples).
#include "runtime/call.h"

namespace jaxdsp {
namespace {

template <class T>
void run(Call& call) {
  const Batch batch(call, 1);
  const Index samples = call.results[0].extent(0);
  const auto x = batch.operand<T>(0, {samples});
  const auto attack = batch.operand<T>(1, {}), release = batch.operand<T>(2, {});
  const auto start = batch.operand<T>(3, {});
  const auto followed = batch.result<T>(0, {samples});

  share(call, batch.rows(), 6.0 * batch.rows() * samples, [&](Tasks& tasks) {
    for (Index row; tasks.take(row);) {
      const double up = *attack[row], down = *release[row];
      const T* in = x[row];
      T* out = followed[row];
      double y = *start[row];
      for (Index n = 0; n < samples; ++n) {
        // The faster pole gives the larger value where x rises and the smaller where it falls, so a
        // maximum or minimum replaces the branch on x.
        const double a = up * y + (1 - up) * in[n], b = down * y + (1 - down) * in[n];
        y = up <= down ? std::max(a, b) : std::min(a, b);
        out[n] = static_cast<T>(y);
      }
    }
  });
}

}  // namespace

JAXDSP_DEFINE_KERNEL(follow, run)

}  // namespace jaxdsp
