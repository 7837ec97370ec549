// follow: an attack/release follower, in one launch. A block takes a row, tile after tile.
//
// With the right sign on x, a step gives the larger of what the two poles would, so a thread's
// steps are a rising, convex function f of the level that it starts from. Any fixed choice of poles
// is a line below f. Each round takes the line that touches f at the thread's present guess, and a
// scan of those lines gives higher guesses, which are still no higher than the truth (policy
// iteration; Howard, 1960). A round settles at least the first wrong thread, and a few settle all.
#include <cfloat>

#include "cuda/collectives.h"
#include "cuda/rows.h"
#include "cuda/tile.h"

namespace jaxdsp::gpu {
namespace {

constexpr int kSteps = 8, kThreads = 512;

// The map y -> max(floor, slope y + offset), for a slope that is not negative.
struct Ramp {
  double floor, slope, offset;

  __device__ static Ramp identity() { return {-DBL_MAX, 1, 0}; }
  __device__ double operator()(double y) const { return larger(floor, slope * y + offset); }
  __device__ Ramp then(const Ramp& late) const {
    return {late(floor), late.slope * slope, late.slope * offset + late.offset};
  }
};

// What a thread's steps do from one level.
struct Trial {
  Ramp below;      // It is below f from that level upwards, and touches f there.
  unsigned rises;  // A bit for each step that takes the fast pole.
};

struct Poles {
  double fast, slow;

  __device__ double step(double y, double x) const { return x + (x > y ? fast : slow) * (y - x); }

  // With `all_slow`, the line is that of the slow pole alone, which f has for very high levels.
  template <class T>
  __device__ Trial trial(double y, const T (&x)[kSteps], bool all_slow) const {
    Trial found = {Ramp::identity(), 0};
    JAXDSP_UNROLL
    for (int n = 0; n < kSteps; ++n) {
      const bool rises = x[n] > y && !all_slow;
      const double pole = rises ? fast : slow;
      found.rises |= unsigned(rises) << n;
      found.below.slope *= pole;
      found.below.offset = x[n] + pole * (found.below.offset - x[n]);
      y = step(y, x[n]);
    }
    found.below.floor = y;
    return found;
  }
};

// The level that this thread starts from. `level` moves past the tile.
template <class T>
__device__ double settled_start(const Poles& poles, const T (&x)[kSteps], double& level) {
  constexpr double kTolerance = sizeof(T) == 4 ? 1e-10 : 1e-14;
  // No level lies below the tile's first one and all the samples before it.
  double least = x[0];
  JAXDSP_UNROLL
  for (int n = 1; n < kSteps; ++n) least = -larger<double>(-least, -x[n]);
  double guess = -scan(Ramp{-least, 1, 0}).before(-level);

  // The slow line carries a peak across any number of threads, and is exact if the fast pole is 0.
  Trial trial = poles.trial(guess, x, /*all_slow=*/true);
  for (unsigned round = 0;; ++round) {
    const Scan<Ramp> lines = scan(trial.below);
    const double better = lines.before(level);
    const Trial next = poles.trial(better, x, false);
    const bool moved = round == 0 || abs(better - guess) > kTolerance * abs(better);
    const bool unsettled = next.rises != trial.rises && moved;
    if (!__syncthreads_or(unsettled) || round == blockDim.x) {
      level = lines.whole(level);
      return better;
    }
    guess = better, trial = next;
  }
}

template <class T>
struct Follower {
  DeviceRows<const T> x, attack, release, start;
};

template <class T>
__global__ void __launch_bounds__(kThreads, 1)
    follow_rows(Follower<T> in, Index samples, DeviceRows<T> out) {
  using FollowerTile = Tile<T, kSteps, kThreads>;
  const unsigned row = blockIdx.x;
  const double attack = *in.attack[row], release = *in.release[row];
  const T sign = attack <= release ? 1 : -1;
  const Poles poles = sign > 0 ? Poles{attack, release} : Poles{release, attack};
  const T* x = in.x[row];
  T* y = out[row];
  // A NaN in either pole must reach the output, even if that pole is never used.
  double level = sign * *in.start[row] + 0 * (attack + release);
  for (Index first = 0; first < samples; first += FollowerTile::size()) {
    T own[kSteps];
    FollowerTile::load(own, [&](int i) { return first + i < samples ? sign * x[first + i] : 0; });
    double value = settled_start(poles, own, level);
    JAXDSP_UNROLL
    for (T& sample : own) sample = static_cast<T>(value = poles.step(value, sample));
    FollowerTile::store(own, [&](int i, T followed) {
      if (first + i < samples) y[first + i] = sign * followed;
    });
  }
}

template <class T>
void run(const Call& call) {
  const DeviceBatch batch(call, 1);
  const Index samples = call.results[0].extent(0);
  const Follower<T> in = {batch.operand<T>(0, {samples}), batch.operand<T>(1, {}),
                          batch.operand<T>(2, {}), batch.operand<T>(3, {})};
  launch(call, {batch.rows(), Tile<T, kSteps, kThreads>::threads(samples)}, follow_rows<T>, in,
         samples, batch.result<T>(0, {samples}));
}

}  // namespace

JAXDSP_DEFINE_CUDA_KERNEL(follow, run)

}  // namespace jaxdsp::gpu
