// prediction: X, which is what is left of Y[t] after its weighted least-squares prediction from the
// frames t - delay - k of all microphones, for k < taps. Each bin is fitted alone, in double
// precision.
//
// Operands: Y (mics, bins, frames), w (bins, frames), lengths (). Result: X, of Y's shape and zero
// past the length. Options: taps, delay.
//
// prediction_adjoint: the cotangents of Y and w.
//
// Operands: the same, and the cotangent of X. Results: those two, as JAX conjugates them.
#include "ops/prediction/predictor.h"
#include "runtime/call.h"

namespace jaxdsp {
namespace {

// The arguments that the two kernels share. A task is one group of the bins of one row.
template <class T>
struct Problem {
  const Batch batch;
  const Index mics, bins, frames, taps, delay, groups;
  const Rows<const std::complex<T>> Y;
  const Rows<const T> w;
  const Lengths lengths;

  explicit Problem(const Call& call)
      : batch(call, 3),
        mics(call.results[0].extent(2)),
        bins(call.results[0].extent(1)),
        frames(call.results[0].extent(0)),
        taps(call.integer("taps", 1, 1024)),
        delay(call.integer("delay", 1, 1024)),
        groups(ceil_div(bins, Bins::size())),
        Y(batch.operand<std::complex<T>>(0, {mics, bins, frames})),
        w(batch.operand<T>(1, {bins, frames})),
        lengths(batch.lengths(2, frames)) {
    require(mics * taps <= 1024, "there are too many unknowns");
  }

  Index tasks() const { return batch.rows() * groups; }
  double cycles() const { return 1.0 * tasks() * frames * mics * taps * mics * (taps + 8); }
  Spectra new_spectra() const { return {mics, frames, delay + taps}; }

  void read(const BinGroup& group, const std::complex<T>* from, Index length,
            const Spectra& to) const {
    for (Index mic = 0; mic < mics; ++mic)
      group.read(from + mic * bins * frames, frames, length, to[mic]);
    to.clear_around(length);
  }

  // Writes one microphone's frames, or the weights, and zeros after them.
  template <class Lanes, class Value>
  void write(const BinGroup& group, const Lanes* from, Index length, Value* to) const {
    group.write(from, length, to, frames);
    for (int lane = 0; lane < Bins::size(); ++lane) {
      std::fill_n(to + group.bin(lane) * frames + length, frames - length, T(0));
    }
  }
};

template <class T>
void predict(Call& call) {
  const Problem<T> all(call);
  const Index mics = all.mics, bins = all.bins, frames = all.frames;
  const auto X = all.batch.template result<std::complex<T>>(0, {mics, bins, frames});

  share(call, all.tasks(), all.cycles(), [&](Tasks& tasks) {
    const Predictor predictor(mics, frames, all.taps, all.delay, mics);
    const Spectra Y = all.new_spectra(), errors(1, frames, 0);
    for (Index task; tasks.take(task);) {
      const Index row = task / all.groups, length = all.lengths[row];
      const BinGroup group(task % all.groups, bins);
      group.read(all.w[row], frames, length, predictor.weights());
      all.read(group, all.Y[row], length, Y);
      predictor.set_normal_equations(Y, length);
      predictor.solve();
      for (Index mic = 0; mic < mics; ++mic) {
        std::copy_n(Y[mic], length + kFilteredFrames, errors[0]);
        predictor.subtract_prediction(Y, mic, length, errors[0]);
        all.write(group, errors[0], length, X[row] + mic * bins * frames);
      }
    }
  });
}

void conjugate_all(ComplexBins* values, Index count) {
  for (Index t = 0; t < count; ++t) values[t] = values[t].conj();
}

// sum_t a[t] conj(b[t]).
ComplexBins inner_product(const ComplexBins* a, const ComplexBins* b, Index count) {
  ComplexBins sum{0.0, 0.0};
  for (Index t = 0; t < count; ++t) sum = sum + a[t] * b[t].conj();
  return sum;
}

// With Z for the gradient in X, solve R L = sum_t conj(P) Z' as well, and let V = L' P and
// Q = Z - w V. Then the gradient in w is -Re(V^H X), that in Y[t] is Q, and that in its earlier
// copies P is -conj(A) Q - conj(L) w X.
template <class T>
void pull_back(Call& call) {
  const Problem<T> all(call);
  const Index mics = all.mics, bins = all.bins, frames = all.frames;
  const auto dX = all.batch.template operand<std::complex<T>>(3, {mics, bins, frames});
  const auto dY = all.batch.template result<std::complex<T>>(0, {mics, bins, frames});
  const auto dw = all.batch.template result<T>(1, {bins, frames});

  share(call, all.tasks(), 2 * all.cycles(), [&](Tasks& tasks) {
    const Predictor predictor(mics, frames, all.taps, all.delay, 2 * mics);
    const Spectra Y = all.new_spectra(), Q = all.new_spectra(), wX = all.new_spectra();
    const Spectra spare(1, frames, 0);
    const Scratch<Bins> by_weight(frames);
    for (Index task; tasks.take(task);) {
      const Index row = task / all.groups, length = all.lengths[row];
      const BinGroup group(task % all.groups, bins);
      const Bins* w = predictor.weights();
      group.read(all.w[row], frames, length, predictor.weights());
      all.read(group, all.Y[row], length, Y), all.read(group, dX[row], length, Q);
      predictor.set_normal_equations(Y, length);
      for (Index mic = 0; mic < mics; ++mic) {
        conjugate_all(Q[mic], length);
        for (Index other = 0; other < mics; ++other) {
          for (Index shift = all.delay; shift < all.delay + all.taps; ++shift) {
            predictor.side(shift, other, mics + mic) =
                inner_product(Q[mic], Y[other] - shift, length);
          }
        }
      }
      predictor.solve();

      std::fill_n(by_weight.data(), length, 0.0);
      for (Index mic = 0; mic < mics; ++mic) {
        ComplexBins *X = wX[mic], *minus_V = spare[0];
        std::copy_n(Y[mic], length + kFilteredFrames, X);
        std::fill_n(minus_V, length + kFilteredFrames, ComplexBins{0.0, 0.0});
        predictor.subtract_prediction(Y, mic, length, X);
        predictor.subtract_prediction(Y, mics + mic, length, minus_V);
        for (Index t = 0; t < length; ++t) {
          by_weight[t] += (X[t] * minus_V[t].conj()).re;
          Q[mic][t] = Q[mic][t] + w[t] * minus_V[t], X[t] = w[t] * X[t];
        }
      }
      wX.clear_around(length);
      all.write(group, by_weight.data(), length, dw[row]);
      for (Index mic = 0; mic < mics; ++mic) {
        std::copy_n(Q[mic], length + kFilteredFrames, spare[0]);
        predictor.subtract_adjoint(Q, 0, mic, length, spare[0]);
        predictor.subtract_adjoint(wX, mics, mic, length, spare[0]);
        conjugate_all(spare[0], length);
        all.write(group, spare[0], length, dY[row] + mic * bins * frames);
      }
    }
  });
}

}  // namespace

JAXDSP_DEFINE_KERNEL(prediction, predict)
JAXDSP_DEFINE_KERNEL(prediction_adjoint, pull_back)

}  // namespace jaxdsp
