// Runs a grid on one thread of the CPU. The sanitizers must leave this file alone.
#include <ucontext.h>

#include <algorithm>
#include <memory>
#include <mutex>
#include <numeric>
#include <random>
#include <string_view>
#include <utility>

#include "cuda_runtime.h"

namespace stand_in {
namespace {

constexpr int kWarp = 32, kMostThreads = 1024, kStackBytes = 64 << 10;
constexpr char kAtShuffle[] = "a shuffle", kAtEnd[] = "the end";

// The compiler's own jumps take nanoseconds, where `swapcontext` makes a system call.
// `noipa` keeps it from assuming that a function which jumps changes only what it can see.
using Context = void* [5];

struct Fiber {
  Context context;
  std::unique_ptr<char[]> stack;  // None until it first runs.
  const char* waits_at;
  unsigned shuffles;
  // A lane may offer its next value before the others have read the present one.
  std::uint64_t offered[2];
};

std::mutex one_launch_at_a_time;
std::minstd_rand generator;
Fiber fibers[kMostThreads];
Context scheduler;
const std::function<void()>* current_kernel;
bool votes, verdict;

[[gnu::noinline, gnu::noipa]] void jump(Context& to) { __builtin_longjmp(to, 1); }

[[gnu::noinline, gnu::noipa]] void wait_at(const char* site) {
  fibers[threadIdx.x].waits_at = site;
  if (!__builtin_setjmp(fibers[threadIdx.x].context)) jump(scheduler);
}

void serve() {
  for (;;) {
    (*current_kernel)();
    wait_at(kAtEnd);
  }
}

[[gnu::noinline, gnu::noipa]] void start(Fiber& fiber) {
  static ucontext_t context;
  fiber.stack.reset(new char[kStackBytes]);
  getcontext(&context);
  // Stacks that all ended on one set of the cache would evict each other.
  context.uc_stack = {fiber.stack.get(), 0, kStackBytes - threadIdx.x % 64 * 64};
  makecontext(&context, serve, 0);
  setcontext(&context);
}

[[gnu::noinline, gnu::noipa]] void resume(unsigned thread) {
  threadIdx.x = thread;
  if (__builtin_setjmp(scheduler)) return;
  fibers[thread].stack ? jump(fibers[thread].context) : start(fibers[thread]);
}

std::vector<unsigned> shuffled(unsigned count) {
  std::vector<unsigned> order(count);
  std::iota(order.begin(), order.end(), 0);
  std::shuffle(order.begin(), order.end(), generator);
  return order;
}

// Where all of these threads wait, or null if they differ.
const char* common_site(unsigned first, unsigned count) {
  const char* site = fibers[first].waits_at;
  const auto is_there = [=](const Fiber& fiber) { return fiber.waits_at == site; };
  return std::all_of(fibers + first, fibers + first + count, is_there) ? site : nullptr;
}

// Returns false if threads diverge where they must not.
bool run_block() {
  const std::vector<unsigned> lanes = shuffled(kWarp);
  for (unsigned thread = 0; thread < blockDim.x; ++thread) fibers[thread].shuffles = 0;
  for (;;) {
    for (const unsigned warp : shuffled(blockDim.x / kWarp)) {
      do {
        for (const unsigned lane : lanes) resume(warp * kWarp + lane);
      } while (common_site(warp * kWarp, kWarp) == kAtShuffle);
    }
    verdict = std::exchange(votes, false);
    const char* site = common_site(0, blockDim.x);
    if (site == nullptr || site == kAtEnd) return site == kAtEnd;
    barriers_met.insert(site);
  }
}

}  // namespace

bool wait_for_block(const char* site, bool vote) {
  if (settings.skipped_barrier == site) return vote;
  votes |= vote;
  wait_at(site);
  return verdict;
}

std::uint64_t exchange(std::uint64_t bits, int source_lane) {
  const unsigned thread = threadIdx.x, turn = fibers[thread].shuffles++ % 2;
  fibers[thread].offered[turn] = bits;
  wait_at(kAtShuffle);
  return fibers[thread / kWarp * kWarp + source_lane % kWarp].offered[turn];
}

cudaError_t run_grid(const cudaLaunchConfig_t& config, const std::vector<char>& arguments,
                     const std::function<void()>& kernel) {
  const std::lock_guard lock(one_launch_at_a_time);
  const unsigned blocks = config.gridDim.x, threads = config.blockDim.x;
  if (blocks == 0 || blocks > INT32_MAX || threads == 0 || threads > kMostThreads ||
      threads % kWarp != 0) {
    return cudaErrorInvalidConfiguration;
  }
  if (settings.on_launch) {
    if (const cudaError_t error = settings.on_launch(blocks, arguments)) return error;
  }
  current_kernel = &kernel;
  blockDim = config.blockDim;
  for (const unsigned from_end : shuffled(std::min<std::int64_t>(blocks, settings.last_blocks))) {
    blockIdx.x = blocks - 1 - from_end;
    // These bytes read as NaN, so that a value which was never written shows.
    std::vector<unsigned char> memory(config.dynamicSmemBytes, 0xff);
    shared_bytes = memory.data();
    if (run_block()) continue;
    for (Fiber& fiber : fibers) fiber.stack.reset();
    return cudaErrorLaunchFailure;
  }
  return cudaSuccess;
}

}  // namespace stand_in
