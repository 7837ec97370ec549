// filter_bank: y[f, n] = sum_k taps[f, k] x[n + start - k], with x zero outside its range.
//
// A task takes a vector of filters and a vector of blocks. It transforms the blocks together, and
// then each block's product with all of the filters, by overlap-save.
//
// Operands: x (samples), taps (filters, width). Result: y (filters, samples). Options: start.
// If y is complex it has half as many rows, and each pair of filters gives the two parts of one.
#include "fft/plans.h"
#include "runtime/call.h"
#include "runtime/scratch.h"
#include "simd/transpose.h"

namespace jaxdsp {
namespace {

// A vector of filters. All are zero outside `count` taps from `first` on.
struct Group {
  Index top, filters, first, count;
  Index n, hop;  // The length of a transform, and the outputs that it gives.
};

template <class T>
Group plan_group(const T* taps, Index top, Index filters, Index width, Index samples) {
  Index first = width - 1, last = 0;
  for (const T* row = taps + top * width; row < taps + (top + filters) * width; row += width) {
    for (Index k = 0; k < first; ++k) first = row[k] != 0 ? k : first;
    for (Index k = width - 1; k > last; --k) last = row[k] != 0 ? k : last;
  }
  const Index count = std::max<Index>(last - first + 1, 1);
  // Longer transforms waste less on overlap, until they leave the cache.
  const Index wanted = std::max<Index>(std::min<Index>(6 * count, 4096), 2 * count);
  Index n = 256;
  while (n < std::min(wanted, samples + count - 1)) n *= 2;
  return {top, filters, first, count, n, n - count + 1};
}

template <class T>
class Worker {
 public:
  using V = Vector<T>;

  Worker(Index longest, Index scratch, bool paired)
      : paired_(paired),
        responses_(longest + 2),
        blocks_(longest + 2),
        work_(longest + 2),
        scratch_(scratch),
        spare_(longest * V::size()) {}

  // Transforms the filters, unless they are those of the last task.
  void use(const Group& group, const T* taps, Index width) {
    if (taps == std::exchange(taps_, taps)) return;
    transform_ = RealTransform<V>::of(group.n);
    const T* rows[V::size()];
    for (int lane = 0; lane < V::size(); ++lane) {
      rows[lane] = taps + std::min<Index>(lane, group.filters - 1) * width + group.first;
    }
    rows_to_lanes<V>(rows, group.count,
                     [&](Index i, const V& value) { work_[i] = value * (T(1) / group.n); });
    std::fill(&work_[group.count], &work_[group.n], V(0));
    transform_to(responses_.data());
  }

  // Gives a vector of blocks' outputs from `first` on. Output i needs the samples up to i + lead.
  void filter(const Group& group, const T* x, Index samples, Index lead, Index first, T* y) {
    const Index n = group.n, overlap = group.count - 1;
    const T* rows[V::size()];
    for (int lane = 0; lane < V::size(); ++lane) {
      rows[lane] = zero_extended(x, samples, first + lane * group.hop + lead - overlap, n,
                                 &spare_[lane * n]);
    }
    rows_to_lanes<V>(rows, n, [&](Index i, const V& value) { work_[i] = value; });
    transform_to(blocks_.data());

    for (int block = 0; block < V::size() && first < samples; ++block, first += group.hop) {
      for (Index k = 0; k <= n; k += 2) {
        const Complex<V> own{blocks_[k][block], blocks_[k + 1][block]};
        const Complex<V> product = own * Complex<V>{responses_[k], responses_[k + 1]};
        work_[k] = product.re, work_[k + 1] = product.im;
      }
      const Values<V> outputs = transform_->backward(work_.data(), scratch_.data());
      const auto output = [=](Index i) { return outputs[overlap + i]; };
      write(output, std::min(group.hop, samples - first), group.filters, samples, first, y);
    }
  }

 private:
  template <class Get>
  void write(Get output, Index count, Index filters, Index samples, Index first, T* y) {
    T* rows[V::size()];
    for (int lane = 0; lane < V::size(); ++lane) {
      rows[lane] = lane < filters && !paired_ ? y + lane * samples + first : &spare_[lane * count];
    }
    lanes_to_rows<V>(rows, count, output);
    for (Index lane = 0; paired_ && lane < filters; lane += 2) {
      const T *re = rows[lane], *im = rows[lane + 1];
      T* both = y + lane * samples + 2 * first;
      for (Index i = 0; i < count; ++i) both[2 * i] = re[i], both[2 * i + 1] = im[i];
    }
  }

  void transform_to(V* bins) {
    transform_->forward(work_.data(), scratch_.data(), [=](Index k, const V& re, const V& im) {
      bins[2 * k] = re, bins[2 * k + 1] = im;
    });
  }

  const bool paired_;
  const T* taps_ = nullptr;
  std::shared_ptr<const RealTransform<V>> transform_;
  Scratch<V> responses_, blocks_, work_, scratch_;
  Scratch<T> spare_;
};

template <class T>
void run(Call& call) {
  using V = Vector<T>;
  const Batch batch(call, 2);
  static_assert(V::size() % 2 == 0, "a pair of filters must share a vector");
  const bool paired = call.results[0].type != type_of<T>();
  const Index rows = call.results[0].extent(1), samples = call.results[0].extent(0);
  const Index filters = paired ? 2 * rows : rows;
  const Index width = call.operands.at(1).extent(0), start = call.integer("start", 0, width - 1);
  const auto x = batch.operand<T>(0, {samples});
  T* y = paired ? reinterpret_cast<T*>(batch.result<std::complex<T>>(0, {rows, samples}).block(0))
                : batch.result<T>(0, {rows, samples}).block(0);
  if (batch.rows() == 0) return;
  const T* taps = batch.table<T>(1, {filters, width});
  prefer_huge_pages(y, batch.rows() * filters * samples * sizeof(T));

  // A job is a group, and the first output of a vector of blocks. Each is a task for every row.
  std::vector<std::pair<Group, Index>> jobs;
  Index longest = 0, scratch = 0;
  for (Index top = 0; top < filters; top += V::size()) {
    const Group group =
        plan_group(taps, top, std::min<Index>(V::size(), filters - top), width, samples);
    longest = std::max(longest, group.n);
    scratch = std::max(scratch, RealTransform<V>::of(group.n)->scratch_size());
    for (Index first = 0; first < samples; first += V::size() * group.hop)
      jobs.push_back({group, first});
  }
  const double cycles = 4.0 * batch.rows() * filters * (samples + width);
  share(call, batch.rows() * jobs.size(), cycles, [&](Tasks& tasks) {
    Worker<T> worker(longest, scratch, paired);
    for (Index task; tasks.take(task);) {
      const auto& [group, first] = jobs[task / batch.rows()];
      const Index row = task % batch.rows();
      worker.use(group, taps + group.top * width, width);
      worker.filter(group, x[row], samples, start - group.first, first,
                    y + (row * filters + group.top) * samples);
    }
  });
}

}  // namespace

JAXDSP_DEFINE_KERNEL(filter_bank, run)

}  // namespace jaxdsp
