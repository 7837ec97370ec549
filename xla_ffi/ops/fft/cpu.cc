// fft: the discrete Fourier transform of each row.
//
// Operand: x (size). Result: y (size). Real x gives bins 0 to n / 2, and real y is made from them.
// Options: n, forward, scale.
#include "fft/plans.h"
#include "fft/split_transform.h"
#include "runtime/call.h"
#include "runtime/scratch.h"

namespace jaxdsp {
namespace {

// Rows as plain reals, two for each complex value.
template <class T>
struct Problem {
  Index rows, n, in_size, out_size;
  const T* in;
  T* out;
  T scale;
  bool real_in, real_out, forward;
};

// Runs transform(data, work, scratch) on vectors of rows; it returns its result.
template <class V, class T, class Run>
void for_each_vector(Call& call, const Problem<T>& args, Index work_size, Index scratch_size,
                     Run transform) {
  constexpr int kWidth = V::size();
  const Index vectors = ceil_div(args.rows, kWidth);
  const Index per_task = ceil_div(4096, args.n);
  share(call, ceil_div(vectors, per_task), vectors * transform_cycles(args.n), [&](Tasks& tasks) {
    const Scratch<V> memory(args.in_size + work_size + scratch_size);
    V *data = memory.data(), *work = data + args.in_size, *scratch = work + work_size;
    const V scale = args.scale;
    for (Index task; tasks.take(task);) {
      for (Index v = task * per_task; v < std::min(vectors, (task + 1) * per_task); ++v) {
        const T* in[kWidth];
        T* out[kWidth];
        for (int lane = 0; lane < kWidth; ++lane) {
          // Spare lanes repeat the last row.
          const Index row = std::min(v * kWidth + lane, args.rows - 1);
          in[lane] = args.in + row * args.in_size;
          out[lane] = args.out + row * args.out_size;
        }
        rows_to_lanes<V>(in, args.in_size, [=](Index i, const V& value) { data[i] = value; });
        const auto result = transform(data, work, scratch);
        lanes_to_rows<V>(out, args.out_size, [=](Index i) { return result[i] * scale; });
      }
    }
  });
}

template <class V, class T>
void transform_rows(Call& call, const Problem<T>& args) {
  if (!args.real_in && !args.real_out) {
    const auto plan = Transform<V>::complex(args.n);
    return for_each_vector<V>(call, args, 0, plan->scratch_size(), [&](V* data, V*, V* scratch) {
      return plan->run(data, scratch, args.forward);
    });
  }
  const auto plan = RealTransform<V>::of(args.n);
  if (args.real_out) {
    return for_each_vector<V>(call, args, 0, plan->scratch_size(), [&](V* data, V*, V* scratch) {
      return plan->backward(data, scratch);
    });
  }
  for_each_vector<V>(call, args, args.out_size, plan->scratch_size(),
                     [&](V* data, V* work, V* scratch) {
                       plan->forward(data, scratch, [=](Index k, const V& re, const V& im) {
                         work[2 * k] = re;
                         work[2 * k + 1] = im;
                       });
                       return work;
                     });
}

// `untangle` for bins k to k + V::size() - 1 of one row, and for those that mirror them.
template <class V, class T>
JAXDSP_INLINE void untangle_run(const T* in, T* out, Index k, Index m, const T* twiddles, T g,
                                T sign) {
  constexpr int kWidth = V::size();
  const auto load = [](const T* at) {
    const auto [re, im] = unzip(V::load(at), V::load(at + kWidth));
    return Complex<V>{re, im};
  };
  const auto store = [](const Complex<V>& z, T* at) {
    const auto [low, high] = zip(z.re, z.im);
    low.store(at), high.store(at + kWidth);
  };
  const Index j = m - k - (kWidth - 1);
  const Complex<V> w = V(2 * g) * load(twiddles + 2 * k), mirrored = load(in + 2 * j);
  Complex<V> a = load(in + 2 * k), b{reversed(mirrored.re), reversed(mirrored.im)};
  untangle<V>(a, b, g, sign * w.re, w.im);
  store(a, out + 2 * k);
  store({reversed(b.re), reversed(b.im)}, out + 2 * j);
}

// Takes one row at a time, straight from the operand to the result. With threads to spare, it
// shares out each step of each row.
template <class T>
void split_rows(Call& call, const Problem<T>& args, const SplitTransform<T>& split) {
  using V = Vector<T>;
  constexpr Index kBinsPerTask = 4096;
  const Index m = args.n / 2;
  const auto real = args.real_in || args.real_out ? RealTransform<Simd<T, 1>>::of(args.n) : nullptr;
  const double row_cycles = transform_cycles(args.n) / V::size() * (real ? 1 : 2);
  const bool spare = 2 * args.rows <= call.threads();
  const double step_cycles = spare ? row_cycles : 0;

  const auto untangle_row = [&](const T* in, T* out, T g, T sign) {
    const T* twiddles = reinterpret_cast<const T*>(real->twiddles());
    share(call, ceil_div(m / 2, kBinsPerTask), step_cycles, [&](Tasks& tasks) {
      for (Index task; tasks.take(task);) {
        Index k = 1 + task * kBinsPerTask;
        const Index end = std::min(k + kBinsPerTask, m / 2 + 1);
        for (; k + V::size() <= end; k += V::size())
          untangle_run<V>(in, out, k, m, twiddles, g, sign);
        for (; k < end; ++k) untangle_run<Simd<T, 1>>(in, out, k, m, twiddles, g, sign);
      }
    });
  };
  // Neighbouring tasks write to the same cache lines, so a thread takes several together.
  const auto round = [&](Index count, auto step) {
    const Index together = ceil_div(count, 2 * call.threads());
    share(call, ceil_div(count, together), step_cycles, [&](Tasks& tasks) {
      const Scratch<V> work(split.work_size());
      for (Index task; tasks.take(task);) {
        for (Index i = task * together; i < std::min(count, (task + 1) * together); ++i)
          step(i, work.data());
      }
    });
  };

  share(call, args.rows, spare ? 0 : args.rows * row_cycles, [&](Tasks& tasks) {
    Scratch<V> middle = split.borrow_middle();
    for (Index row; tasks.take(row);) {
      const T* in = args.in + row * args.in_size;
      T* out = args.out + row * args.out_size;
      if (args.real_out) {
        out[0] = in[0] + in[args.n], out[1] = in[0] - in[args.n];
        untangle_row(std::exchange(in, out), out, 1, -1);
      }
      round(split.tasks_down(),
            [&](Index i, V* work) { split.down(i, in, middle.data(), work, args.forward); });
      round(split.tasks_across(), [&](Index i, V* work) {
        split.across(i, middle.data(), out, work, args.forward, args.scale);
      });
      if (args.real_in) {
        out[args.n] = out[0] - out[1], out[0] += out[1], out[1] = out[args.n + 1] = 0;
        untangle_row(out, out, 0.5, 1);
      }
    }
    split.give_back(std::move(middle));
  });
}

template <class T>
void run(Call& call) {
  const Batch batch(call, 1);
  const Index n = call.integer("n", 1);
  const bool real_in = call.operands.at(0).type == type_of<T>();
  const bool real_out = call.results[0].type == type_of<T>();
  require(!real_in || !real_out, "one side of an FFT must be complex");
  const Index bins = real_in || real_out ? n / 2 + 1 : n;
  const Index blocks = real_in ? batch.operand<T>(0, {n}).blocks()
                               : batch.operand<std::complex<T>>(0, {bins}).blocks();
  const Index rows = real_out ? batch.result<T>(0, {n}).blocks()
                              : batch.result<std::complex<T>>(0, {bins}).blocks();
  require(blocks == rows, "an FFT has as many rows out as in");
  if (rows == 0) return;

  const Problem<T> problem{rows,
                           n,
                           real_in ? n : 2 * bins,
                           real_out ? n : 2 * bins,
                           static_cast<const T*>(call.operands[0].data),
                           static_cast<T*>(call.results[0].data),
                           static_cast<T>(call.real("scale")),
                           real_in,
                           real_out,
                           real_in || (!real_out && call.flag("forward"))};
  if (2 * rows >= kLanes<T> && rows > 1 && n <= kLongestAcrossLanes) {
    return transform_rows<Vector<T>>(call, problem);
  }
  const bool real = real_in || real_out;
  const auto split = real && n % 2 == 1 ? nullptr : SplitTransform<T>::of(real ? n / 2 : n);
  split ? split_rows(call, problem, *split) : transform_rows<Simd<T, 1>>(call, problem);
}

}  // namespace

JAXDSP_DEFINE_KERNEL(fft, run)

}  // namespace jaxdsp
