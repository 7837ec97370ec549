// Arrays of noise to call kernels with, and the comparison of their results.
#pragma once

#include "tests/harness.h"

using Complex = std::complex<double>;

constexpr double kPi = 3.14159265358979323846;

inline Complex root(Index k, Index n) { return std::polar(1.0, -2 * kPi * (k % n) / n); }

template <class T>
struct Tensor {
  std::vector<Index> shape;
  std::vector<T> values;

  // Filled with noise, so that a result which is not written shows.
  Tensor(std::initializer_list<Index> extents, double scale = 1) : shape(extents) {
    Index size = 1;
    for (const Index extent : shape) size *= extent;
    std::uniform_real_distribution<double> noise(-scale, scale);
    for (Index i = 0; i < size; ++i) values.push_back(static_cast<T>(noise(generator)));
  }
  T& operator[](Index i) { return values[i]; }
  operator jaxdsp::Array() {
    return {jaxdsp::type_of<T>(), values.data(), shape.data(), static_cast<int>(shape.size())};
  }
};

// Noise in both parts.
template <class T>
Tensor<std::complex<T>> complex_noise(std::initializer_list<Index> extents) {
  Tensor<std::complex<T>> z(extents);
  Tensor<T> imaginary(extents);
  for (std::size_t i = 0; i < z.values.size(); ++i) z[i].imag(imaginary[i]);
  return z;
}

inline Tensor<std::int32_t> integers(std::initializer_list<std::int32_t> values) {
  Tensor<std::int32_t> tensor({static_cast<Index>(values.size())});
  tensor.values = values;
  return tensor;
}

inline void run(const char* kernel, std::vector<jaxdsp::Array> arrays, int results,
                const Options& options) {
  const std::string error = attempt(kernel, arrays, results, options);
  if (!error.empty()) expect(false, kernel + (": " + error));
}

// Gathers differences, and judges their norm against the expected values' when it ends.
template <class T>
class Check {
 public:
  Check(const char* name, Index size) : name_(name), size_(size) {}
  void operator()(Complex actual, Complex expected) {
    error_ += std::norm(actual - expected);
    norm_ += std::norm(expected);
  }
  ~Check() {
    const bool good = std::sqrt(error_) <= (sizeof(T) == 4 ? 2e-5 : 1e-10) * (1 + std::sqrt(norm_));
    expect(good, name_ + (", size " + std::to_string(size_)) + (sizeof(T) == 4 ? "" : ", double"));
  }

 private:
  const char* name_;
  Index size_;
  double error_ = 0, norm_ = 0;
};
