// vocoder: the phase vocoder. Output t has the magnitude that lies shares[t] of the way from input
// frames[t] to the next, and the starting phase plus the differences of all earlier such pairs.
// Phases are unit complex numbers, multiplied in double precision, so no angle is ever taken.
//
// Operands: X (bins, time), complex and zero from a row's length on; lengths (); counts ();
// frames (size), int32; shares (size); start (bins), the starting phase, or zero for input 0's.
// Results: (bins, size), zero from a row's count on; and (bins), the phase that would come next.
#include "kernels.h"
#include "scratch.h"

namespace jaxdsp {
namespace {

constexpr Index kBinsPerTask = 16;

// One bin's inputs: each magnitude, and the rotation from each phase to the next.
template <class T>
class Polar {
 public:
  explicit Polar(Index time) : size(time + 2), re(time + 2), im(time + 2) {}

  void load(const T* pairs, Index length) {
    for (Index n = 0; n < length; ++n) {
      const T a = pairs[2 * n], b = pairs[2 * n + 1], power = a * a + b * b;
      const T silent = power == 0, root = std::sqrt(power), inverse = 1 / (root + silent);
      size[n] = root;
      re[n] = a * inverse + silent;
      im[n] = b * inverse;
    }
    for (const Index n : {length, length + 1}) size[n] = im[n] = 0, re[n] = 1;
  }

  Scratch<T> size, re, im;
};

template <class T>
void run(Call& call) {
  const Batch batch(call, 2);
  const Index bins = call.results[0].extent(1), size = call.results[0].extent(0);
  const Index time = call.operands.at(0).extent(0), groups = ceil_div(bins, kBinsPerTask);
  const auto x = batch.operand<std::complex<T>>(0, {bins, time});
  const Lengths lengths = batch.lengths(1, time), counts = batch.lengths(2, size);
  const auto frames = batch.operand<std::int32_t>(3, {size});
  const auto shares = batch.operand<T>(4, {size});
  const auto start = batch.operand<std::complex<T>>(5, {bins});
  const auto end = batch.result<std::complex<T>>(1, {bins});
  const auto y = batch.result<std::complex<T>>(0, {bins, size});

  share(call, batch.rows() * groups, 10.0 * batch.rows() * bins * size, [&](Tasks& tasks) {
    Polar<T> in(time);
    for (Index task; tasks.take(task);) {
      const Index row = task / groups, first = task % groups * kBinsPerTask;
      const Index length = lengths[row], count = counts[row];
      const auto* frame = frames[row];
      const T* part = shares[row];
      for (Index bin = first; bin < std::min(bins, first + kBinsPerTask); ++bin) {
        in.load(reinterpret_cast<const T*>(x[row] + bin * time), length);
        std::complex<T>* out = y[row] + bin * size;
        const std::complex<T> given = start[row][bin];
        double re = given == T(0) ? in.re[0] : given.real();
        double im = given == T(0) ? in.im[0] : given.imag();
        for (Index t = 0; t < count; ++t) {
          const Index n = std::clamp<Index>(frame[t], 0, length);
          const T magnitude = in.size[n] + part[t] * (in.size[n + 1] - in.size[n]);
          out[t] = {magnitude * T(re), magnitude * T(im)};
          const double a = in.re[n], b = in.im[n], c = in.re[n + 1], d = in.im[n + 1];
          const double cos = c * a + d * b, sin = d * a - c * b;
          const double turned = re * cos - im * sin;
          im = re * sin + im * cos;
          re = turned;
          if (t % 8 == 7) {
            // The factors are of length 1 only to T's precision; a Newton step takes that out.
            const double correction = 1.5 - 0.5 * (re * re + im * im);
            re *= correction;
            im *= correction;
          }
        }
        end[row][bin] = {T(re), T(im)};
        std::fill(out + count, out + size, T(0));
      }
    }
  });
}

}  // namespace

JAXDSP_DEFINE_KERNEL(vocoder, run)

}  // namespace jaxdsp
