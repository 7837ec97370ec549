// `Rows`, `Lengths` and `Batch` of arguments.h, in forms that can be passed to a kernel by value.
#pragma once

#include "cuda/call.h"

namespace jaxdsp::gpu {

// Where each row's core block starts in an array. Adjacent batch axes that the array has in full
// make one group.
class RowOffsets {
 public:
  RowOffsets() = default;
  RowOffsets(const Array& array, const Index* batch, int batch_rank) {
    Index stride = 1, inner = 1;
    for (int axis = batch_rank; axis < array.rank; ++axis) stride *= array.shape[axis];
    bool extends = false;
    for (int axis = batch_rank - 1; axis >= 0; --axis) {
      const Index extent = array.shape[axis];
      if (extent != batch[axis]) {
        extends = false;
      } else if (extent > 1 && extends) {
        groups_[count_ - 1].extent *= extent;
      } else if (extent > 1) {
        require(count_ < kMostGroups, "an array has too many batch axes");
        groups_[count_++] = {unsigned(inner), unsigned(extent), stride};
        extends = true;
      }
      stride *= extent, inner *= batch[axis];
    }
  }

  JAXDSP_INLINE bool is_shared() const { return count_ == 0; }

  RowOffsets scaled(int factor) const {
    RowOffsets offsets = *this;
    for (Group& group : offsets.groups_) group.stride *= factor;
    return offsets;
  }

  __device__ Index operator[](unsigned row) const {
    Index offset = 0;
    JAXDSP_UNROLL
    for (int i = 0; i < kMostGroups; ++i) {
      if (i < count_) offset += row / groups_[i].inner % groups_[i].extent * groups_[i].stride;
    }
    return offset;
  }

 private:
  static constexpr int kMostGroups = 3;
  struct Group {
    unsigned inner, extent;  // The rows in one step along the group, and its steps.
    Index stride;
  };
  Group groups_[kMostGroups] = {};
  int count_ = 0;
};

template <class T>
struct DeviceRows {
  T* data = nullptr;
  RowOffsets offsets;

  __device__ T* operator[](unsigned row) const { return data + offsets[row]; }

  // A complex array as its real and imaginary parts in turn.
  template <class Part>
  DeviceRows<Part> parts() const {
    static_assert(2 * sizeof(Part) == sizeof(T));
    return {reinterpret_cast<Part*>(data), offsets.scaled(2)};
  }
};

struct DeviceLengths {
  DeviceRows<const std::int32_t> values;
  Index most;

  __device__ Index operator[](unsigned row) const { return min(Index(max(*values[row], 0)), most); }
};

class DeviceBatch {
 public:
  DeviceBatch(const Call& call, int core_rank)
      : call_(call), checked_(call, core_rank), rank_(call.results[0].rank - core_rank) {
    require(rows() <= INT32_MAX, "a batch has more than 2^31 - 1 rows");
  }

  Index rows() const { return checked_.rows(); }

  template <class T>
  DeviceRows<const T> operand(int number, std::initializer_list<Index> core) const {
    return {checked_.operand<T>(number, core).block(0), offsets(call_.operands[number])};
  }
  template <class T>
  DeviceRows<T> result(int number, std::initializer_list<Index> core) const {
    return {checked_.result<T>(number, core).block(0), offsets(call_.results[number])};
  }
  DeviceLengths lengths(int number, Index most) const {
    return {operand<std::int32_t>(number, {}), most};
  }
  template <class T>
  const T* table(int number, std::initializer_list<Index> core) const {
    return checked_.table<T>(number, core);
  }

 private:
  RowOffsets offsets(const Array& array) const { return {array, call_.results[0].shape, rank_}; }

  const Call& call_;
  Batch checked_;
  int rank_;
};

}  // namespace jaxdsp::gpu
