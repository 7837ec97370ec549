// locked_vocoder: `vocoder` with identity phase locking (Laroche and Dolson, 1999). Only the peaks
// of input frames[t] advance their phases. Every other bin is turned from its input phase by as
// much as the nearest peak is, the lower of two as near. A NaN in that frame spoils them all.
#include "ops/vocoder/cpu.h"

namespace jaxdsp {
namespace {

// One input frame's magnitudes, and its phases as unit complex numbers.
template <class T>
struct Column {
  explicit Column(Index bins) : size(bins), re(bins), im(bins) {}

  void load(const std::complex<T>* X, Index time, Index length, Index n) {
    const Index bins = size.size();
    for (Index k = 0; k < bins; ++k) {
      const std::complex<T> z = n < length ? X[k * time + n] : T(0);
      re[k] = z.real(), im[k] = z.imag();
    }
    for (Index k = 0; k < bins; ++k) {
      const T power = re[k] * re[k] + im[k] * im[k], silent = power == 0;
      const T root = std::sqrt(power), inverse = 1 / (root + silent);
      size[k] = root, re[k] = re[k] * inverse + silent, im[k] *= inverse;
    }
    frame = n;
    spoiled = std::any_of(size.begin(), size.end(), [](T v) { return v != v; });
  }

  // Lists the peaks, and returns their number. Even a frame of NaN has one.
  Index find_peaks(Index* peaks) const {
    const Index bins = size.size();
    Index count = 0;
    for (Index k = 0; k < bins; ++k) {
      peaks[count] = k;
      count +=
          int(k == 0 || size[k] > size[k - 1]) & int(size[k] >= size[std::min(k + 1, bins - 1)]);
    }
    return std::max<Index>(count, 1);
  }

  std::vector<T> size, re, im;
  Index frame = -1;
  bool spoiled = false;
};

template <class T>
class Locked {
 public:
  Locked(const std::complex<T>* X, Index bins, Index time, Index length,
         const std::complex<T>* start)
      : X_(X),
        bins_(bins),
        time_(time),
        length_(length),
        columns_(3, Column<T>(bins)),
        peaks_(bins),
        turns_(bins, 1.0),
        earlier_(bins) {
    const Column<T>& first = column(0, nullptr, nullptr);
    for (Index k = 0; k < bins; ++k) {
      if (start[k] != T(0)) turns_[k] = start[k] * std::complex<T>(first.re[k], -first.im[k]);
    }
    ahead_ = &first;
  }

  void finish(std::complex<T>* end) const {
    for (Index k = 0; k < bins_; ++k)
      end[k] = turns_[k] * std::complex<double>(ahead_->re[k], ahead_->im[k]);
  }

  void step(Index n, T part, std::complex<T>* out, Index stride) {
    const Column<T>& now = column(n, ahead_, nullptr);
    const Column<T>& next = column(n + 1, ahead_, &now);
    turn(now, *ahead_);
    for (Index k = 0; k < bins_; ++k) {
      const T size = now.size[k] + part * (next.size[k] - now.size[k]);
      const T cos = turns_[k].real(), sin = turns_[k].imag(), re = now.re[k], im = now.im[k];
      out[k * stride] = {size * (re * cos - im * sin), size * (re * sin + im * cos)};
    }
    ahead_ = &next;
  }

 private:
  // Finds frame n, or loads it into a column that is not in use.
  const Column<T>& column(Index n, const Column<T>* used, const Column<T>* also) {
    for (const Column<T>& held : columns_) {
      if (held.frame == n) return held;
    }
    Column<T>* spare = columns_.data();
    while (spare == used || spare == also) ++spare;
    spare->load(X_, time_, length_, n);
    return *spare;
  }

  // A peak gains the phase from `now` to the frame after the one that the last output read.
  void turn(const Column<T>& now, const Column<T>& ahead) {
    const Index count = now.find_peaks(peaks_.data());
    turns_.swap(earlier_);
    for (Index i = 0, k = 0; i < count; ++i) {
      const Index p = peaks_[i], end = i + 1 < count ? (p + peaks_[i + 1]) / 2 + 1 : bins_;
      const double a = now.re[p], b = now.im[p], c = ahead.re[p], d = ahead.im[p];
      const double cos = c * a + d * b, sin = d * a - c * b;
      const double re = earlier_[p].real() * cos - earlier_[p].imag() * sin;
      const double im = earlier_[p].real() * sin + earlier_[p].imag() * cos;
      // The factors are of length 1 only to T's precision; a Newton step takes that out.
      const double correction = now.spoiled ? NAN : 1.5 - 0.5 * (re * re + im * im);
      for (; k < end; ++k) turns_[k] = {re * correction, im * correction};
    }
  }

  const std::complex<T>* X_;
  Index bins_, time_, length_;
  std::vector<Column<T>> columns_;
  const Column<T>* ahead_;
  std::vector<Index> peaks_;
  std::vector<std::complex<double>> turns_, earlier_;
};

template <class T>
void run(Call& call) {
  const VocoderArguments<T> args{call};
  const Index rows = args.batch.rows(), bins = args.bins, size = args.size, time = args.time;
  share(call, rows, 20.0 * rows * bins * size, [&](Tasks& tasks) {
    for (Index row; bins > 0 && tasks.take(row);) {
      const Index length = args.lengths[row], count = args.counts[row];
      Locked<T> vocoder(args.x[row], bins, time, length, args.start[row]);
      for (Index t = 0; t < count; ++t) {
        vocoder.step(std::clamp<Index>(args.frames[row][t], 0, length), args.shares[row][t],
                     args.y[row] + t, size);
      }
      vocoder.finish(args.end[row]);
      for (Index bin = 0; bin < bins; ++bin) {
        std::fill_n(args.y[row] + bin * size + count, size - count, T(0));
      }
    }
  });
}

}  // namespace

JAXDSP_DEFINE_KERNEL(locked_vocoder, run)

}  // namespace jaxdsp
