// Working memory for kernels.
#pragma once

#include <algorithm>
#include <memory>
#include <new>

#include "simd.h"

namespace jaxdsp {

// An uninitialised array that starts on a cache line.
template <class T>
class Scratch {
 public:
  explicit Scratch(Index count)
      : memory_(static_cast<T*>(::operator new(std::max<Index>(count, 1) * sizeof(T), kLine))) {}

  T* data() const { return memory_.get(); }
  T& operator[](Index i) const { return data()[i]; }

 private:
  static constexpr std::align_val_t kLine{64};
  struct Release {
    void operator()(T* memory) const { ::operator delete(memory, kLine); }
  };
  std::unique_ptr<T, Release> memory_;
};

// Returns samples [start, start + count) of a signal that is zero outside [0, length): in place
// where they all exist, and otherwise copied to `spare`.
template <class T>
const T* zero_extended(const T* signal, Index length, Index start, Index count, T* spare) {
  if (start >= 0 && start + count <= length) return signal + start;
  const Index first = std::clamp<Index>(-start, 0, count);
  const Index last = std::clamp<Index>(length - start, first, count);
  std::fill(spare, spare + first, T(0));
  if (last > first) std::copy(signal + (start + first), signal + (start + last), spare + first);
  std::fill(spare + last, spare + count, T(0));
  return spare;
}

}  // namespace jaxdsp
