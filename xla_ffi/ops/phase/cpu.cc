// phase: turns[n] is the sum of hz[m] / rate over m < n, or `backwards` over m > n, in double
// precision. With `wraps` its whole turns are dropped, and it is NaN where hz[n] is not finite.
//
// Operand: hz (samples). Result: turns (samples). Options: rate, wraps, backwards.
#include "runtime/call.h"

namespace jaxdsp {
namespace {

constexpr Index kBlock = 1024;

template <class T>
void run(Call& call) {
  const Batch batch(call, 1);
  const Index samples = call.results[0].extent(0);
  const auto frequencies = batch.operand<T>(0, {samples});
  const auto phases = batch.result<T>(0, {samples});
  const double rate = call.real("rate"), period = 1 / rate;
  const bool wraps = call.flag("wraps"), backwards = call.flag("backwards");

  share(call, batch.rows(), 4.0 * batch.rows() * samples, [&](Tasks& tasks) {
    for (Index row; tasks.take(row);) {
      const T* hz = frequencies[row];
      T* turns = phases[row];
      double sum = 0;
      for (Index first = 0; first < samples; first += kBlock) {
        for (Index i = first; i < std::min(first + kBlock, samples); ++i) {
          const Index n = backwards ? samples - 1 - i : i;
          const double whole = sum * period;
          turns[n] = static_cast<T>(wraps ? whole - std::rint(whole) + 0 * hz[n] : whole);
          sum += hz[n];
        }
        // The remainder is exact, and a small sum loses less to rounding.
        if (wraps) sum = std::fmod(sum, rate);
      }
    }
  });
}

}  // namespace

JAXDSP_DEFINE_KERNEL(phase, run)

}  // namespace jaxdsp
