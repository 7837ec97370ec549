// vocoder: the phase vocoder. Output t has the magnitude that lies shares[t] of the way from input
// frames[t] to the next, and the starting phase plus the differences of all earlier such pairs.
// Phases are unit complex numbers, multiplied in double precision, so no angle is ever taken.
#include "ops/vocoder/cpu.h"
#include "runtime/scratch.h"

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
  const VocoderArguments<T> args{call};
  const Index rows = args.batch.rows(), bins = args.bins, size = args.size, time = args.time;
  const Index groups = ceil_div(bins, kBinsPerTask);
  share(call, rows * groups, 10.0 * rows * bins * size, [&](Tasks& tasks) {
    Polar<T> in(time);
    for (Index task; tasks.take(task);) {
      const Index row = task / groups, first = task % groups * kBinsPerTask;
      const Index length = args.lengths[row], count = args.counts[row];
      const auto* frame = args.frames[row];
      const T* part = args.shares[row];
      for (Index bin = first; bin < std::min(bins, first + kBinsPerTask); ++bin) {
        in.load(reinterpret_cast<const T*>(args.x[row] + bin * time), length);
        std::complex<T>* out = args.y[row] + bin * size;
        const std::complex<T> given = args.start[row][bin];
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
        args.end[row][bin] = {T(re), T(im)};
        std::fill(out + count, out + size, T(0));
      }
    }
  });
}

}  // namespace

JAXDSP_DEFINE_KERNEL(vocoder, run)

}  // namespace jaxdsp
