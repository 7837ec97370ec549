// fft: the discrete Fourier transform of each row.
//
// Operand: x (size). Result: y (size). Real x gives bins 0 to n / 2, and real y is made from them.
// Options: n, forward, scale.
#include "kernels.h"
#include "plans.h"
#include "scratch.h"
#include "transpose.h"

namespace jaxdsp {
namespace {

// Rows as plain reals, two for each complex value.
template <class T>
struct Problem {
  Index rows, n, in_size, out_size;
  const T* in;
  T* out;
  T scale;
};

// Runs transform(data, work, scratch) on vectors of rows; it returns where its result lies.
template <class V, class T, class Run>
void for_each_vector(Call& call, const Problem<T>& p, Index work_size, Index scratch_size,
                     Run transform) {
  constexpr int kWidth = V::size();
  const Index vectors = ceil_div(p.rows, kWidth);
  const Index per_task = ceil_div(4096, p.n);
  share(call, ceil_div(vectors, per_task), vectors * transform_cycles(p.n), [&](Tasks& tasks) {
    const Scratch<V> memory(p.in_size + work_size + scratch_size);
    V *data = memory.data(), *work = data + p.in_size, *scratch = work + work_size;
    const V scale = p.scale;
    for (Index task; tasks.take(task);) {
      for (Index v = task * per_task; v < std::min(vectors, (task + 1) * per_task); ++v) {
        const T* in[kWidth];
        T* out[kWidth];
        for (int lane = 0; lane < kWidth; ++lane) {
          // Spare lanes repeat the last row.
          const Index row = std::min(v * kWidth + lane, p.rows - 1);
          in[lane] = p.in + row * p.in_size;
          out[lane] = p.out + row * p.out_size;
        }
        rows_to_lanes<V>(in, p.in_size, [=](Index i, const V& value) { data[i] = value; });
        const V* result = transform(data, work, scratch);
        lanes_to_rows<V>(out, p.out_size, [=](Index i) { return result[i] * scale; });
      }
    }
  });
}

template <class V, class T>
void transform_rows(Call& call, const Problem<T>& p, bool real_in, bool real_out) {
  if (!real_in && !real_out) {
    const auto plan = Transform<V>::complex(p.n);
    const bool forward = call.flag("forward");
    for_each_vector<V>(call, p, 0, plan->scratch_size(),
                       [&](V* data, V*, V* scratch) { return plan->run(data, scratch, forward); });
    return;
  }
  const auto plan = RealTransform<V>::of(p.n);
  for_each_vector<V>(call, p, p.out_size, plan->scratch_size(),
                     [&](V* data, V* work, V* scratch) -> const V* {
                       if (real_out) return plan->backward(data, work, scratch);
                       plan->forward(data, scratch, [=](Index k, const V& re, const V& im) {
                         work[2 * k] = re;
                         work[2 * k + 1] = im;
                       });
                       return work;
                     });
}

template <class T>
void run(Call& call) {
  using Complex = std::complex<T>;
  const Batch batch(call, 1);
  const Index n = call.integer("n", 1);
  const bool real_in = call.operands.at(0).type == type_of<T>();
  const bool real_out = call.results[0].type == type_of<T>();
  require(!real_in || !real_out, "one side of an FFT must be complex");
  const Index bins = real_in || real_out ? n / 2 + 1 : n;
  const Index blocks =
      real_in ? batch.operand<T>(0, {n}).blocks() : batch.operand<Complex>(0, {bins}).blocks();
  const Index rows =
      real_out ? batch.result<T>(0, {n}).blocks() : batch.result<Complex>(0, {bins}).blocks();
  require(blocks == rows, "an FFT has as many rows out as in");
  if (rows == 0) return;

  const Problem<T> problem{rows,
                           n,
                           real_in ? n : 2 * bins,
                           real_out ? n : 2 * bins,
                           static_cast<const T*>(call.operands[0].data),
                           static_cast<T*>(call.results[0].data),
                           static_cast<T>(call.real("scale"))};
  if (2 * rows >= kLanes<T> && rows > 1 && n <= kLongestAcrossLanes) {
    transform_rows<Vector<T>>(call, problem, real_in, real_out);
  } else {
    transform_rows<Simd<T, 1>>(call, problem, real_in, real_out);
  }
}

}  // namespace

JAXDSP_DEFINE_KERNEL(fft, run)

}  // namespace jaxdsp
