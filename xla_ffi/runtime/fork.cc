#include "runtime/fork.h"

#include <pthread.h>

#include <atomic>
#include <chrono>
#include <mutex>
#include <thread>

namespace jaxdsp {
namespace {

std::mutex entrance;
std::atomic<int> running{0};

// It polls, because a condition variable with waiters cannot be carried across a fork.
void close_entrance() {
  entrance.lock();
  while (running > 0) std::this_thread::sleep_for(std::chrono::microseconds(50));
}

void open_entrance() { entrance.unlock(); }

[[maybe_unused]] const int kRegistered =
    pthread_atfork(close_entrance, open_entrance, open_entrance);

}  // namespace

DelayFork::DelayFork() {
  std::lock_guard lock(entrance);
  ++running;
}

DelayFork::~DelayFork() { --running; }

}  // namespace jaxdsp
