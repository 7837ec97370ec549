// Working memory for kernels.
#pragma once

#include <sys/mman.h>

#include <algorithm>
#include <memory>
#include <new>

#include "simd/simd.h"

namespace jaxdsp {

// Large buffers are mapped afresh for every call, and faulting them in 4 KiB at a time can cost
// more than the kernel. They are written whole, so huge pages waste nothing. NumPy does the same.
inline void prefer_huge_pages([[maybe_unused]] void* data, [[maybe_unused]] std::size_t bytes) {
#if defined(MADV_HUGEPAGE)
  constexpr std::uintptr_t kHuge = 2 << 20;
  const auto start = reinterpret_cast<std::uintptr_t>(data);
  const std::uintptr_t first = (start + kHuge - 1) / kHuge * kHuge;
  const std::uintptr_t last = (start + bytes) / kHuge * kHuge;
  if (first < last) madvise(reinterpret_cast<void*>(first), last - first, MADV_HUGEPAGE);
#endif
}

// An uninitialised array that starts on a cache line.
template <class T>
class Scratch {
 public:
  explicit Scratch(Index count)
      : memory_(static_cast<T*>(::operator new(std::max<Index>(count, 1) * sizeof(T), kLine))) {
    prefer_huge_pages(data(), std::max<Index>(count, 0) * sizeof(T));
  }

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
