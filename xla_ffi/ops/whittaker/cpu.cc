// whittaker: solves (W + lamb D'D) x = b in double precision, by the two recursions that
// jaxdsp/_ops/whittaker/__init__.py derives.
//
// Operands: b (samples), weights (samples), lamb (). Results: x (samples); terms (2), which are
// lamb |D x|² and log det(W + lamb D'D) - (samples - order) log lamb. Options: order.
#include "runtime/call.h"
#include "runtime/scratch.h"

namespace jaxdsp {
namespace {

constexpr Index kMostOrder = 8;

// The cost s' J s - 2 h' s of the samples from some step on.
class Cost {
 public:
  explicit Cost(Index order) : order_(order) {}

  // Minimises over entry i of the state, whose square costs `extra` more. It writes the rule
  // s[i] = rule[order] - sum_j rule[j] s[j], and returns the pivot.
  double minimise(Index i, double extra, double* rule) {
    const double pivot = extra + J_[i][i] == 0 ? 1 : extra + J_[i][i], inverse = 1 / pivot;
    double column[kMostOrder];
    for (Index j = 0; j < order_; ++j) column[j] = J_[i][j], rule[j] = column[j] * inverse;
    rule[order_] = h_[i] * inverse;
    for (Index j = 0; j < order_; ++j) {
      h_[j] -= column[j] * rule[order_];
      for (Index k = 0; k <= j; ++k) J_[k][j] = J_[j][k] -= column[j] * rule[k];
    }
    // In row i that difference would cancel, if `extra` is small.
    for (Index j = 0; j < order_; ++j) J_[i][j] = J_[j][i] = extra * rule[j];
    h_[i] = extra * rule[order_];
    return pivot;
  }

  // Goes one step back: J = F' J F and h = F' h, and then that step's own sample.
  void step_back(double b, double weight) {
    for (Index i = order_ - 1; i > 0; --i) {
      h_[i] += h_[i - 1];
      for (Index j = 0; j < order_; ++j) J_[i][j] += J_[i - 1][j];
    }
    for (Index i = 0; i < order_; ++i) {
      for (Index j = order_ - 1; j > 0; --j) J_[i][j] += J_[i][j - 1];
    }
    J_[0][0] += weight, h_[0] += b;
  }

 private:
  Index order_;
  double J_[kMostOrder][kMostOrder] = {}, h_[kMostOrder] = {};
};

double apply(const double* rule, const double* state, Index order) {
  double value = rule[order];
  for (Index j = 0; j < order; ++j) value -= rule[j] * state[j];
  return value;
}

// `rules` is room for samples + order of them: one for each u, and then the first state's.
template <class T>
void solve(const T* b, const T* weights, double lamb, Index samples, Index order, double* rules,
           T* x, T* terms) {
  const auto rule = [=](Index n) { return rules + n * (order + 1); };
  Cost cost(order);
  double log_det = 0, roughness = 0, state[kMostOrder] = {};
  for (Index n = samples - 1; n >= 0; --n) {
    log_det += std::log(cost.minimise(order - 1, lamb, rule(n)) / lamb);
    cost.step_back(b[n], weights[n]);
  }
  for (Index i = 0; i < order; ++i)
    log_det += std::log(std::abs(cost.minimise(i, 0, rule(samples + i))));
  for (Index i = order - 1; i >= 0; --i) state[i] = apply(rule(samples + i), state, order);
  for (Index n = 0; n < samples; ++n) {
    x[n] = static_cast<T>(state[0]);
    for (Index i = 0; i + 1 < order; ++i) state[i] += state[i + 1];
    const double u = apply(rule(n), state, order);
    state[order - 1] += u, roughness += u * u;
  }
  terms[0] = static_cast<T>(lamb * roughness), terms[1] = static_cast<T>(log_det);
}

template <class T>
void run(Call& call) {
  const Batch batch(call, 1);
  const Index samples = call.results[0].extent(0), order = call.integer("order", 1, kMostOrder);
  const auto b = batch.operand<T>(0, {samples}), weights = batch.operand<T>(1, {samples});
  const auto lamb = batch.operand<T>(2, {});
  const auto x = batch.result<T>(0, {samples}), terms = batch.result<T>(1, {2});

  share(call, batch.rows(), (60.0 + 4 * order * order) * batch.rows() * samples, [&](Tasks& tasks) {
    Scratch<double> rules((samples + order) * (order + 1));
    for (Index row; tasks.take(row);) {
      solve(b[row], weights[row], *lamb[row], samples, order, rules.data(), x[row], terms[row]);
    }
  });
}

}  // namespace

JAXDSP_DEFINE_KERNEL(whittaker, run)

}  // namespace jaxdsp
