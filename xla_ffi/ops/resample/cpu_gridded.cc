// resample_gridded: overlap-save at any ratio, with lanes across blocks. With s = down / up and
// w = max(s, 1), output m is the signal at (m down + start) / up, after a filter whose response at
// f cycles a sample is gain Q(f w), and zero from f w = 1/2 on.
//
// Each block's spectrum is taken back to a grid of twice the rate that it needs, which a short
// Kaiser-Bessel kernel reads at the outputs; the filter undoes the kernel's droop (the non-uniform
// FFT of Dutt and Rokhlin, 1993). It also advances each block by the fraction of a sample that puts
// its first output on a sample, so that all blocks share the kernel's weights.
//
// Operands: those in cpu.h; with `shifted` start (), or with `varied` down (), both int32;
// and Q (points) at (i - 1) / (2 (points - 3)).
// Options: up, down, gain, shifted, varied, and reach, the filter's half width where w is 1.
#include <optional>

#include "fft/plans.h"
#include "ops/resample/cpu.h"
#include "runtime/call.h"
#include "simd/transpose.h"

namespace jaxdsp {
namespace {

// This width and shape of the kernel keep the grid's images below -130 dB.
constexpr int kTaps = 8;
constexpr double kBeta = 0.75 * M_PI * kTaps - 0.25;
constexpr Index kMostRatio = 64;  // The largest ratio of rates, which bounds the memory.

template <class T>
struct Filter {
  Index up, reach, points;
  double gain;
  const T* response;

  // Interpolates the table by the cubic through the nearest four.
  double at(double frequency) const {
    const double place = frequency * 2 * (points - 3);
    const Index i = std::min(static_cast<Index>(place), points - 4);
    const double u = place - i;
    const T* q = response + i;
    return gain * (u * (u - 1) * (q[3] * (u + 1) - q[0] * (u - 2)) / 6 +
                   (u + 1) * (u - 2) * (q[1] * (u - 1) - q[2] * u) / 2);
  }
};

// Takes blocks of n inputs, through a grid of m points, to `hop` outputs.
template <class T>
class Grid {
  using V = Vector<T>;
  static constexpr int kWidth = V::size();
  static constexpr Index kFine = 32;

 public:
  Grid(const Filter<T>& filter, Index down)
      : up_(filter.up),
        down_(down),
        step_(1.0 * down / up_),
        margin_(std::ceil(filter.reach * std::max(step_, 1.0))),
        n_(fast_size(10 * margin_)),
        bins_(n_ / (2 * std::max(step_, 1.0))),
        m_(fast_size(4 * bins_)),
        hop_((n_ - 2 * margin_ - 2) / step_ + 1),
        analysis_(RealTransform<V>::of(n_)),
        synthesis_(RealTransform<V>::of(m_)),
        gains_(bins_),
        weights_(hop_ * kTaps),
        firsts_(hop_),
        spare_((kWidth + 1) * n_),
        block_(std::max(n_, hop_)),
        spectrum_(m_ + 2),
        scratch_(std::max(analysis_->scratch_size(), synthesis_->scratch_size())),
        turns_(kFine + bins_ / kFine + 1) {
    for (Index k = 0; k < bins_; ++k) {
      // The kernel's own response is kTaps sinh(r) / r, where r is far above 1.
      const double r = std::sqrt(kBeta * kBeta - std::pow(M_PI * kTaps * k / m_, 2));
      gains_[k] =
          filter.at(k * std::max(step_, 1.0) / n_) * 2 * r * std::exp(kBeta - r) / (kTaps * n_);
    }
    tabulate_kernel();
  }

  Index down() const { return down_; }
  Index outputs() const { return kWidth * hop_; }

  // Computes `count` outputs, at most a vector of blocks, of which the first lies at `ticks`.
  void run(const T* x, Index length, Index ticks, Index count, T* y) {
    Index starts[kWidth];
    std::complex<double> turn[kWidth];
    for (int lane = 0; lane < kWidth; ++lane, ticks += hop_ * down_) {
      const Index rest = (ticks % up_ + up_) % up_;
      starts[lane] = (ticks - rest) / up_ - margin_;
      turn[lane] = std::polar(1.0, 2 * M_PI * rest / up_ / n_);
    }
    const Index next = starts[kWidth - 1] + n_;
    const T* signal = x;
    x = zero_extended(x, length, starts[0], next - starts[0], spare_.data());
    const T* in[kWidth];
    for (int lane = 0; lane < kWidth; ++lane) in[lane] = x + (starts[lane] - starts[0]);
    Complex<V>*fine = turns_.data(), *coarse = fine + kFine;
    powers(turn, kFine, fine);
    powers(turn, bins_ / kFine + 1, coarse);

    V *block = block_.data(), *spectrum = spectrum_.data();
    const T *gains = gains_.data(), *weights = weights_.data();
    rows_to_lanes<V>(in, n_, [=](Index i, const V& value) { block[i] = value; });
    analysis_->forward(
        block, scratch_.data(), [=, bins = bins_](Index k, const V& re, const V& im) {
          // The hardware cannot follow so many short runs, so the next vector's are fetched here.
          prefetch(signal, next + 2 * k * kWidth), prefetch(signal, next + (2 * k + 1) * kWidth);
          if (k >= bins) return;
          const Complex<V> z =
              V(gains[k]) * (Complex<V>{re, im} * (coarse[k / kFine] * fine[k % kFine]));
          spectrum[2 * k] = z.re, spectrum[2 * k + 1] = z.im;
        });
    std::fill(spectrum + 2 * bins_, spectrum + m_ + 2, V(0));
    const Values<V> grid = synthesis_->backward(spectrum, scratch_.data());

    // A last, partial vector goes through the block's memory.
    T* target = count == outputs() ? y : reinterpret_cast<T*>(block);
    T* out[kWidth];
    for (int lane = 0; lane < kWidth; ++lane) out[lane] = target + lane * hop_;
    lanes_to_rows<V>(out, hop_, [=, firsts = firsts_.data()](Index j) {
      prefetch(y, count + j * kWidth);
      V sum = 0;
      JAXDSP_UNROLL
      for (int t = 0; t < kTaps; ++t) sum += weights[j * kTaps + t] * grid[firsts[j] + t];
      return sum;
    });
    if (target != y) std::copy_n(target, count, y);
  }

 private:
  // The least of 4, 5 and 6 times a power of two that is large enough.
  static Index fast_size(Index least) {
    Index unit = 16;
    while (6 * unit < least) unit *= 2;
    return std::max<Index>(ceil_div(least, unit), 4) * unit;
  }

  // Writes the first `count` powers of each lane's base, and leaves the next power in its place.
  static void powers(std::complex<double> (&bases)[kWidth], Index count, Complex<V>* table) {
    double re[kWidth], im[kWidth];
    std::fill_n(re, kWidth, 1.0), std::fill_n(im, kWidth, 0.0);
    for (Index i = 0; i < count; ++i) {
      table[i] = {V::load_as(re), V::load_as(im)};
      for (int lane = 0; lane < kWidth; ++lane) {
        const double c = bases[lane].real(), s = bases[lane].imag();
        im[lane] = im[lane] * c + std::exchange(re[lane], re[lane] * c - im[lane] * s) * s;
      }
    }
    for (int lane = 0; lane < kWidth; ++lane) bases[lane] = {re[lane], im[lane]};
  }

  // The kernel is exp(-beta) I0(beta r) with r² = 1 - (2 t / kTaps)², and I0(beta r) is the sum of
  // (beta r / 2)^2k / k!².
  void tabulate_kernel() {
    constexpr int kTerms = 28;
    double terms[kTerms] = {std::exp(-kBeta)};
    for (int k = 1; k < kTerms; ++k) terms[k] = terms[k - 1] * std::pow(kBeta / 2 / k, 2);
    constexpr Index kRun = 8;
    for (Index first = 0; first < hop_; first += kRun) {
      double squares[kRun * kTaps], sums[kRun * kTaps] = {};
      for (Index j = 0; j < kRun; ++j) {
        const double place = (margin_ + (first + j) * step_) * m_ / n_;
        const Index start = static_cast<Index>(place) + 1 - kTaps / 2;
        if (first + j < hop_) firsts_[first + j] = start;
        for (int t = 0; t < kTaps; ++t) {
          squares[j * kTaps + t] = 1 - std::pow((place - start - t) * (2.0 / kTaps), 2);
        }
      }
      for (int k = kTerms - 1; k >= 0; --k) {
        for (int i = 0; i < kRun * kTaps; ++i) sums[i] = sums[i] * squares[i] + terms[k];
      }
      std::copy_n(sums, std::min(kRun, hop_ - first) * kTaps, &weights_[first * kTaps]);
    }
  }

  const Index up_, down_;
  const double step_;
  const Index margin_, n_, bins_, m_, hop_;
  const std::shared_ptr<const RealTransform<V>> analysis_, synthesis_;
  const Scratch<T> gains_, weights_;
  const Scratch<std::int32_t> firsts_;
  const Scratch<T> spare_;
  const Scratch<V> block_, spectrum_, scratch_;
  const Scratch<Complex<V>> turns_;
};

template <class T>
void run(Call& call) {
  const Signals<T> signals(call);
  const Batch& batch = signals.batch;
  const bool shifted = call.flag("shifted"), varied = call.flag("varied");
  const int last = 3 + (shifted || varied);
  const Index points = call.operands.at(last).extent(0), down = call.integer("down", 1, 1 << 30);
  const Filter<T> filter{call.integer("up", 1, 1 << 30), call.integer("reach", 8, 256), points,
                         call.real("gain"), batch.table<T>(last, {points})};
  require(points >= 4 && signals.size <= INT32_MAX, "an array has the wrong shape");
  std::optional<Rows<const std::int32_t>> given;
  if (last > 3) given = batch.operand<std::int32_t>(3, {});

  const Index rows = batch.rows(), parts = ceil_div(4 * call.threads(), std::max<Index>(rows, 1));
  const double cycles = rows * (40.0 * (signals.samples + signals.size) / kLanes<T> + 5e4);
  share(call, rows * parts, cycles, [&](Tasks& tasks) {
    std::optional<Grid<T>> grid;
    for (Index task; tasks.take(task);) {
      const Index row = task / parts, part = task % parts, count = signals.counts[row];
      const Index ticks = varied ? *(*given)[row] : down, start = shifted ? *(*given)[row] : 0;
      require(ticks <= kMostRatio * filter.up && filter.up <= kMostRatio * ticks,
              "the ratio is out of range");
      if (!grid || grid->down() != ticks) grid.emplace(filter, ticks);
      const Index size = grid->outputs(), vectors = ceil_div(count, size);
      for (Index v = vectors * part / parts; v < vectors * (part + 1) / parts; ++v) {
        grid->run(signals.x[row], signals.lengths[row], v * size * ticks + start,
                  std::min(size, count - v * size), signals.y[row] + v * size);
      }
      if (part == 0) std::fill(signals.y[row] + count, signals.y[row] + signals.size, T(0));
    }
  });
}

}  // namespace

JAXDSP_DEFINE_KERNEL(resample_gridded, run)

}  // namespace jaxdsp
