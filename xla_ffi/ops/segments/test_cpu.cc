#include "tests/operation_test.h"

namespace {

using Matrix = std::vector<std::vector<double>>;

// Gives each row no mean and unit length, and transposes.
Matrix standardise_and_transpose(const Matrix& rows) {
  Matrix columns(rows[0].size());
  for (const auto& row : rows) {
    double mean = 0, square = 0;
    for (const double v : row) mean += v / row.size();
    for (const double v : row) square += (v - mean) * (v - mean);
    for (std::size_t i = 0; i < row.size(); ++i)
      columns[i].push_back((row[i] - mean) / std::sqrt(square));
  }
  return columns;
}

template <class T>
void test_segments(Index bands, Index count, bool extended) {
  const Index frames = count + 29;
  Tensor<T> x({bands, frames}), y({bands, frames}), found({count});
  run("segments", {x, y, found}, 1, {{"extended", extended}, {"ceiling", 2}, {"floor", 0}});
  Check<T> check("segments", count);
  for (Index first = 0; first < count; ++first) {
    Matrix ours, wanted;
    for (Index band = 0; band < bands; ++band) {
      const T *a = &x[band * frames + first], *b = &y[band * frames + first];
      ours.emplace_back(a, a + 30), wanted.emplace_back(b, b + 30);
      double energies[2] = {};
      for (Index i = 0; i < 30; ++i) energies[0] += a[i] * a[i], energies[1] += b[i] * b[i];
      for (Index i = 0; i < 30 && !extended; ++i) {
        ours[band][i] = std::min(a[i] * std::sqrt(energies[1] / energies[0]), 2.0 * b[i]);
      }
    }
    for (int round = 0; round <= extended; ++round) {
      ours = standardise_and_transpose(ours), wanted = standardise_and_transpose(wanted);
    }
    double sum = 0;
    for (std::size_t i = 0; i < ours.size(); ++i) {
      for (std::size_t j = 0; j < ours[i].size(); ++j) sum += ours[i][j] * wanted[i][j];
    }
    check(found[first], sum / ours[0].size());
  }
}

struct SegmentsTest : RandomShapes {
  template <class T>
  static void check_definition() {
    for (int trial = 0; trial < 8; ++trial) {
      const Index bands = pick(4, 15);
      test_segments<T>(bands, signal_size(trial, 40), trial % 2);
    }
  }

  std::vector<Request> random_calls() {
    const Spec a = operand(real, {sections, frames + 29}),
               b = operand(real, {sections, frames + 29});
    const Options options{{"extended", pick(0, 1)}, {"ceiling", 6}, {"floor", 1e-20}};
    return {{"segments", {a, b}, {result(real, {frames})}, options}};
  }
};
const Registered<SegmentsTest> kSegmentsTest;

}  // namespace
