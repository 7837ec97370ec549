// What a kernel is given: arrays and named options.
//
// Every array is (batch..., core...) in row-major order, and all have the same number of batch
// axes. An operand's batch axis may be shorter, and all rows then share its first entry. Shapes and
// types are checked here, so that a malformed call is an exception and never a stray access.
#pragma once

#include <algorithm>
#include <complex>
#include <initializer_list>
#include <stdexcept>
#include <string_view>
#include <type_traits>
#include <vector>

#include "runtime/basics.h"

namespace jaxdsp {

inline void require(bool condition, const char* message) {
  if (!condition) throw std::invalid_argument(message);
}

enum class Type { kInt32, kFloat32, kFloat64, kComplex64, kComplex128 };

template <class T>
constexpr Type type_of() {
  if (std::is_same_v<T, std::int32_t>) return Type::kInt32;
  if (std::is_same_v<T, float>) return Type::kFloat32;
  if (std::is_same_v<T, double>) return Type::kFloat64;
  return std::is_same_v<T, std::complex<float>> ? Type::kComplex64 : Type::kComplex128;
}

struct Array {
  Type type;
  void* data;
  const Index* shape;
  int rank;

  // Counts axes from the end: extent(0) is the last.
  Index extent(int from_end) const {
    require(from_end < rank, "an array has too few axes");
    return shape[rank - 1 - from_end];
  }
  bool is_double() const { return type == Type::kFloat64 || type == Type::kComplex128; }
};

class Arguments {
 public:
  std::vector<Array> operands, results;

  virtual ~Arguments() = default;
  virtual double real(std::string_view name) const = 0;

  Index integer(std::string_view name, Index least, Index most = Index(1) << 40) const {
    const double value = real(name);
    require(value >= least && value <= most, "an option is out of range");
    return static_cast<Index>(value);
  }
  bool flag(std::string_view name) const { return real(name) != 0; }
};

// An array seen as one core block for each row of the batch.
template <class T>
class Rows {
 public:
  Rows(const Array& array, const Index* batch, int batch_rank, std::initializer_list<Index> core)
      : data_(static_cast<T*>(array.data)), shape_(array.shape), batch_(batch), rank_(batch_rank) {
    require(array.type == type_of<std::remove_const_t<T>>(), "an array has the wrong type");
    require(array.rank == rank_ + static_cast<int>(core.size()) &&
                std::equal(core.begin(), core.end(), shape_ + rank_),
            "an array has the wrong shape");
    for (int axis = 0; axis < rank_; ++axis) {
      const bool shared = std::is_const_v<T> && shape_[axis] >= 1;
      require(shared || shape_[axis] == batch_[axis], "batch axes do not broadcast");
      blocks_ *= shape_[axis];
    }
    for (const Index extent : core) block_size_ *= extent;
  }

  Index blocks() const { return blocks_; }
  T* block(Index number) const { return data_ + number * block_size_; }

  Index block_of(Index row) const {
    if (blocks_ == 1) return 0;
    Index number = 0, stride = 1;
    for (int axis = rank_ - 1; axis > 0; --axis) {
      if (shape_[axis] == batch_[axis]) number += row % batch_[axis] * stride;
      row /= batch_[axis];
      stride *= shape_[axis];
    }
    return shape_[0] == batch_[0] ? number + row * stride : number;
  }
  T* operator[](Index row) const { return block(block_of(row)); }

 private:
  T* data_;
  const Index *shape_, *batch_;
  int rank_;
  Index blocks_ = 1, block_size_ = 1;
};

// The valid length of each row, clamped to the room there is.
class Lengths {
 public:
  Lengths(Rows<const std::int32_t> values, Index most) : values_(values), most_(most) {}
  Index operator[](Index row) const { return std::clamp<Index>(*values_[row], 0, most_); }

 private:
  Rows<const std::int32_t> values_;
  Index most_;
};

// The batch of a call: the axes of its first result before the last `core_rank`.
class Batch {
 public:
  Batch(const Arguments& call, int core_rank)
      : call_(call), shape_(call.results.at(0).shape), rank_(call.results[0].rank - core_rank) {
    require(rank_ >= 0, "a result has too few axes");
    for (int axis = 0; axis < rank_; ++axis) rows_ *= shape_[axis];
  }

  Index rows() const { return rows_; }

  template <class T>
  Rows<const T> operand(int number, std::initializer_list<Index> core) const {
    return {call_.operands.at(number), shape_, rank_, core};
  }
  template <class T>
  Rows<T> result(int number, std::initializer_list<Index> core) const {
    return {call_.results.at(number), shape_, rank_, core};
  }
  Lengths lengths(int number, Index most) const {
    return {operand<std::int32_t>(number, {}), most};
  }
  // An operand that all rows share. It may have no batch axes at all.
  template <class T>
  const T* table(int number, std::initializer_list<Index> core) const {
    const Array& array = call_.operands.at(number);
    const bool bare = array.rank == static_cast<int>(core.size()) || rows_ == 0;
    return Rows<const T>(array, shape_, bare ? 0 : rank_, core).block(0);
  }

 private:
  const Arguments& call_;
  const Index* shape_;
  int rank_;
  Index rows_ = 1;
};

}  // namespace jaxdsp
