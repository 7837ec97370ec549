// threefry: the hash Threefry-2x32 with 20 rounds (Salmon and others, 2011), of the counters from
// `first` on. These are the bits of JAX's generator, whose loop XLA takes long to compile.
//
// Operand: key (2). Result: (count, words), both words of each hash or else their exclusive or.
// All are 32-bit integers. Options: first.
#include "runtime/call.h"

namespace jaxdsp {
namespace {

using Word = std::uint32_t;
using Words = Vector<Word>::Raw;

constexpr int kWidth = kLanes<Word>, kVectors = 2;
constexpr Index kHashesPerTask = 8192;
constexpr int kRotations[8] = {13, 15, 26, 6, 17, 29, 16, 24};
constexpr Word kParity = 0x1BD11BDA;

// Two vectors at once, since each round waits for the one before.
JAXDSP_INLINE void hash(const Word (&key)[3], Words (&a)[kVectors], Words (&b)[kVectors]) {
  JAXDSP_UNROLL
  for (Word group = 0; group <= 5; ++group) {
    for (int v = 0; v < kVectors; ++v) {
      a[v] += key[group % 3], b[v] += key[(group + 1) % 3] + group;
      JAXDSP_UNROLL
      for (int round = 0; round < 4 && group < 5; ++round) {
        const int turn = kRotations[group % 2 * 4 + round];
        a[v] += b[v];
        b[v] = (b[v] << turn | b[v] >> (32 - turn)) ^ a[v];
      }
    }
  }
}

template <class>
void run(Call& call) {
  const Batch batch(call, 2);
  const Index count = call.results[0].extent(1), words = call.results[0].extent(0);
  const Index first = call.integer("first", 0, UINT32_MAX);
  require(words == 1 || words == 2, "a hash has one word or two");
  require(first + count <= Index(1) << 32, "a counter is out of range");
  const auto keys = batch.operand<std::int32_t>(0, {2});
  const auto hashes = batch.result<std::int32_t>(0, {count, words});

  const Index runs = ceil_div(count, kHashesPerTask);
  share(call, batch.rows() * runs, 40.0 / kWidth * batch.rows() * count, [&](Tasks& tasks) {
    Words lanes;
    for (int lane = 0; lane < kWidth; ++lane) lanes[lane] = lane;
    for (Index task; tasks.take(task);) {
      const Word k0 = keys[task / runs][0], k1 = keys[task / runs][1];
      const Word key[3] = {k0, k1, k0 ^ k1 ^ kParity};
      Word* out = reinterpret_cast<Word*>(hashes[task / runs]);
      const Index start = task % runs * kHashesPerTask;
      const Index end = std::min(count, start + kHashesPerTask);
      for (Index n = start; n < end; n += kVectors * kWidth) {
        Words a[kVectors] = {}, b[kVectors];
        for (int v = 0; v < kVectors; ++v) b[v] = lanes + Word(first + n + v * kWidth);
        hash(key, a, b);
        for (int v = 0; v < kVectors; ++v) {
          const Index at = n + v * kWidth;
          if (words == 1 && at < end) Vector<Word>::wrap(a[v] ^ b[v]).store(out + at, end - at);
          for (int lane = 0; words == 2 && lane < std::min<Index>(kWidth, end - at); ++lane) {
            out[2 * (at + lane)] = a[v][lane], out[2 * (at + lane) + 1] = b[v][lane];
          }
        }
      }
    }
  });
}

}  // namespace

JAXDSP_DEFINE_KERNEL(threefry, run)

}  // namespace jaxdsp
