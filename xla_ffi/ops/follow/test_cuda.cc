#include "tests/stand_in/cases.h"

namespace {

template <class T>
void test_follow(Index rows, Index samples, double up, double down) {
  Tensor<T> x({rows, samples}), y = x, attack({1}), release({1}), start({rows});
  for (Index i = 0; i < rows * samples; ++i) x[i] *= 1.1 + std::sin(i / 300.0);
  attack[0] = up, release[0] = down;
  send({gpu::follow_kernel, {x, attack, release, start}, {}, {y}, {}});

  Check<T> check("follow", samples);
  for (Index row = 0; row < rows; ++row) {
    double level = start[row];
    for (Index i = row * samples; i < (row + 1) * samples; ++i) {
      const double pole = x[i] > level ? attack[0] : release[0];
      check(y[i], level = pole * level + (1 - pole) * x[i]);
    }
  }
}

const Registered kFollowCases{
    [](Index rows) { test_follow<float>(rows, 7000, 0.9, 0.999); },
    [](Index rows) { test_follow<double>(rows, 700, 0.995, 0); },
};

}  // namespace
