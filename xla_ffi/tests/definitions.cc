// Checks every kernel against its definition, computed plainly in double precision.
#include <array>

#include "tensor.h"

namespace {

constexpr double kPi = 3.14159265358979323846;

Complex root(Index k, Index n) { return std::polar(1.0, -2 * kPi * (k % n) / n); }

template <class T>
void test_fft(Index rows, Index n) {
  const Index bins = n / 2 + 1;
  Tensor<T> x({rows, n}), back({rows, n});
  Tensor<std::complex<T>> half({rows, bins}), z({rows, n}), full({rows, n});
  std::copy(x.values.begin(), x.values.end(), z.values.begin());
  run("fft", {x, half}, 1, {{"n", n}, {"scale", 1}});
  run("fft", {half, back}, 1, {{"n", n}, {"scale", 1.0 / n}});
  run("fft", {z, full}, 1, {{"n", n}, {"scale", 1}, {"forward", 1}});
  Check<T> check("fft", n);
  for (Index i = 0; i < rows * n; ++i) check(back[i], x[i]);
  for (int trial = 0; rows > 0 && trial < 6; ++trial) {
    const Index row = pick(0, rows - 1), k = pick(0, bins - 1);
    Complex sum = 0;
    for (Index i = 0; i < n; ++i) sum += double(x[row * n + i]) * root(i * k, n);
    check(half[row * bins + k], sum);
    check(full[row * n + k], sum);
  }
}

// The transform against its sum, and its two adjoints by <A x, g> = <x, A' g>.
template <class T>
void test_framed(Index n, Index hop, Index samples, bool reflect) {
  const Index left = n / 2, bins = n / 2 + 1, frames = samples / hop + 1;
  const std::int32_t length = pick(0, samples), count = length / hop + 1;
  Tensor<T> x({2, samples}), window({1, n}), pulled({2, samples}), made({2, samples});
  Tensor<T> power({2, bins, frames}), bands({2, 3, frames}), filters({1, 3, bins});
  Tensor<std::complex<T>> y({2, bins, frames}), g({2, bins, frames});
  for (T& weight : filters.values) weight = std::abs(weight);  // A sum that cancels is inexact.
  auto lengths = integers({length, INT32_MAX}), counts = integers({count, -7});
  Options options{{"hop", hop},  {"left", left}, {"mode", reflect},  {"n_fft", n},
                  {"power", 0},  {"epsilon", 0}, {"preemphasis", 0}, {"remove_mean", 0},
                  {"energy", 0}, {"filters", 0}};
  run("framed", {x, lengths, counts, window, y}, 1, options);
  run("framed_adjoint", {x, lengths, counts, window, g, pulled}, 1, options);
  run("synthesis", {g, lengths, counts, window, made}, 1, options);
  options["power"] = 2;
  run("framed", {x, lengths, counts, window, power}, 1, options);
  options["filters"] = 1;
  run("framed", {x, lengths, counts, window, filters, bands}, 1, options);

  Check<T> check("framed", n), adjoint("framed adjoints", n);
  const double scale = 1 / std::sqrt(1.0 + n * frames);
  double forward = 0, doubled = 0, backward = 0, synthesised = 0;
  for (Index f = 0; f < frames; ++f) {
    const Index k = pick(0, bins - 1);
    Complex sum = 0;
    for (Index i = 0; f < count && length > 0 && i < n; ++i) {
      Index at = f * hop - left + i;
      while (reflect && (at < 0 || at >= length))
        at = length == 1 ? 0 : at < 0 ? -at : 2 * (length - 1) - at;
      if (at >= 0 && at < length) sum += double(x[at] * window[i]) * root(i * k, n);
    }
    check(y[k * frames + f], sum);
    check(y[(bins + k) * frames + f], 0);
    check(power[k * frames + f], std::norm(sum));
    double band = 0;
    for (Index j = 0; j < bins; ++j) {
      band += filters[bins + j] * power[j * frames + f];
      const double term = (y[j * frames + f] * g[j * frames + f]).real();
      forward += term;
      doubled += (j == 0 || 2 * j == n ? 1 : 2) * term;
    }
    check(bands[frames + f], band);
  }
  for (Index i = 0; i < samples; ++i) {
    backward += x[i] * pulled[i];
    synthesised += x[i] * made[i];
  }
  adjoint(backward * scale / n, forward * scale / n);
  adjoint(synthesised * scale / n, doubled * scale / n);
}

// Against sums over what `framed` gives, its adjoint against that of `framed`, and then a loss.
template <class T>
void test_distance(Index n, Index hop, Index samples, bool banded) {
  const Index bins = n / 2 + 1, rows = banded ? 3 : bins, frames = samples / hop + 1;
  const std::int32_t length = pick(0, samples), count = length / hop + 1;
  Tensor<T> x({1, samples}), y({1, samples}), window({1, pick(n / 2 + 1, n)}), least({1});
  Tensor<T> filters({1, 3, bins}), a({1, rows, frames}), b({1, rows, frames});
  Tensor<T> sums({1, 3, frames}), g({1, 3, frames}), pulled({1, samples}), expected({1, samples});
  for (T& weight : filters.values) weight = std::abs(weight);
  least[0] = 0.3;
  auto lengths = integers({length}), counts = integers({count});
  const Options options{{"hop", hop},  {"left", n / 3},    {"mode", 1},        {"n_fft", n},
                        {"power", 1},  {"epsilon", 0},     {"preemphasis", 0}, {"remove_mean", 0},
                        {"energy", 0}, {"filters", banded}};
  using Arrays = std::vector<jaxdsp::Array>;
  const auto call = [&](const char* kernel, Arrays arrays, const Arrays& last, int results = 1) {
    if (banded) arrays.push_back(filters);
    arrays.insert(arrays.end(), last.begin(), last.end());
    run(kernel, arrays, results, options);
  };
  call("framed", {x, lengths, counts, window}, {a});
  call("framed", {y, lengths, counts, window}, {b});
  call("distance", {x, lengths, counts, window, y, least}, {sums});
  call("distance_adjoint", {x, lengths, counts, window, y, least}, {g, pulled});

  Check<T> check("distance", n), logs("log distance", n), adjoint("distance_adjoint", n);
  for (Index f = 0; f < frames; ++f) {
    double error = 0, energy = 0, distance = 0;
    for (Index i = f; f < count && i < rows * frames; i += frames) {
      const double p = std::max(a[i], least[0]), q = std::max(b[i], least[0]);
      error += (p - q) * (p - q), energy += q * q, distance += std::abs(std::log(p / q));
      a[i] = a[i] < least[0] ? 0 : 2 * (p - q) * g[f] + ((p > q) - (p < q)) * g[2 * frames + f] / p;
    }
    check(sums[f], error), check(sums[frames + f], energy), logs(sums[2 * frames + f], distance);
  }
  call("framed_adjoint", {x, lengths, counts, window}, {a, expected});
  for (Index i = 0; i < samples; ++i) adjoint(pulled[i], expected[i]);

  Tensor<T> weights({1, pick(1, 2)}), again({1, 3, frames});
  call("loss_gradient", {x, lengths, counts, window, y, least, weights}, {pulled, again}, 2);
  double error = 0, energy = 0;
  for (Index f = 0; f < frames; ++f) error += sums[f], energy += sums[frames + f];
  const bool converges = weights.values.size() == 2 && error > 0;
  std::fill_n(&g[0], frames, converges ? weights[1] / (2 * std::sqrt(error * energy)) : 0);
  std::fill_n(&g[2 * frames], frames, weights[0] / (count * rows));
  call("distance_adjoint", {x, lengths, counts, window, y, least}, {g, expected});
  Check<T> gradient("loss_gradient", n);
  for (Index i = 0; i < 3 * frames; ++i) check(again[i], sums[i]);
  for (Index i = 0; i < samples; ++i) gradient(count * pulled[i], count * expected[i]);
}

template <class T>
void test_logarithm(Index size, Index terms) {
  Tensor<T> x({2, 1, size}), floors({1, terms}), y({2, 1, size});
  for (T& value : x.values) value = std::exp(30 * value);
  floors.values = {T(1e-8), T(1e-6)}, floors.values.resize(terms);
  const Index lost = size + pick(0, size - 1);
  x[lost] = NAN;
  run("logarithm", {x, floors, y}, 1, {{"scale", 2}, {"reference", 3}});
  const double peak = *std::max_element(&x[0], &x[size]);
  const double least = std::max(1e-8, terms == 2 ? 1e-6 * peak : 0);
  Check<T> check("logarithm", size);
  for (Index i = 0; i < size; ++i) {
    check(y[i], 2 * std::log(std::max<double>(x[i], least) / 3));
    check(100 * std::isnan(y[size + i]), 100 * (terms == 2 || size + i == lost));
  }
}

template <class T>
void test_cascade(Index samples, Index count, bool backwards) {
  const std::int32_t length = pick(samples / 2, samples);
  Tensor<T> x({1, samples}), state({1, count, 2}), systems({1, count, 3, 3}, 0.4),
      remainders({1, count, 3, 3}, 0.05);
  Tensor<T> y({1, samples}), final({1, count, 2}), g({1, samples}), unused({1, count, 2}, 0);
  Tensor<T> by_x({1, samples}), by_state({1, count, 2}), by_system({1, count, 3, 3});
  auto lengths = integers({length});
  const Options options{{"backwards", backwards}};
  run("cascade", {x, state, systems, remainders, lengths, y, final}, 2, options);
  run("cascade_gradient",
      {x, state, systems, remainders, lengths, g, unused, by_x, by_state, by_system}, 3, options);

  Check<T> check("cascade", samples), adjoint("cascade_gradient", samples);
  std::vector<double> s(state.values.begin(), state.values.end());
  double loss = 0, linear = 0, last_row = 0;
  for (Index step = 0; step < samples; ++step) {
    const Index n = backwards && step < length ? length - 1 - step : step;
    double u = step < length ? x[n] : 0;
    for (Index i = 0; step < length && i < count; ++i) {
      const auto row = [&, v = std::array<double, 3>{s[2 * i], s[2 * i + 1], u}](int r) {
        const T *m = &systems[9 * i + 3 * r], *e = &remainders[9 * i + 3 * r];
        return m[0] * v[0] + m[1] * v[1] + m[2] * v[2] + e[0] * v[0] + e[1] * v[1] + e[2] * v[2];
      };
      s[2 * i] = row(0);
      s[2 * i + 1] = row(1);
      u = row(2);
    }
    check(y[n], u);
    loss += u * g[n];
    linear += x[n] * by_x[n];
  }
  for (Index i = 0; i < 2 * count; ++i) {
    check(final[i], s[i]);
    linear += state[i] * by_state[i];
  }
  // The loss is linear in the input and state together, and in the last section's output row.
  for (Index i = 9 * count - 3; i < 9 * count; ++i)
    last_row += (double{systems[i]} + remainders[i]) * by_system[i];
  adjoint(linear, loss);
  adjoint(last_row, loss);
}

template <class T>
void test_recurrences(Index samples, Index order) {
  Tensor<T> x({1, samples}), a({1, order, samples}, 0.9 / order), y({1, samples}), z({1, samples});
  Tensor<T> attack({1}), release({1}), start({1}), followed({1, samples});
  attack[0] = 0.5, release[0] = 0.9;
  run("allpole", {x, a, y}, 1, {{"transposed", 0}});
  run("allpole", {x, a, z}, 1, {{"transposed", 1}});
  run("follow", {x, attack, release, start, followed}, 1, {});
  Check<T> check("recurrences", samples);
  double level = start[0];
  for (Index n = 0; n < samples; ++n) {
    double lower = y[n], upper = z[n];
    for (Index k = 1; k <= order; ++k) {
      if (n >= k) lower += a[(k - 1) * samples + n] * y[n - k];
      if (n + k < samples) upper += a[(k - 1) * samples + n + k] * z[n + k];
    }
    check(lower, x[n]);
    check(upper, x[n]);
    level += (1.0 - (x[n] > level ? attack[0] : release[0])) * (x[n] - level);
    check(followed[n], level);
  }
}

template <class T>
void test_two_states(Index samples, bool backwards) {
  Tensor<T> u({1, samples}), v({1, samples}), p({1, samples}), q({1, samples});
  Tensor<T> a({1, samples}, 0.1), b({1, samples}, 0.2), c({1, samples}, 0.2), d({1, samples}, 0.1);
  for (Index n = 0; n < samples; ++n) a[n] -= 0.5, d[n] -= 0.5;
  run("recurrence", {u, v, a, b, c, d, p, q}, 2, {{"backwards", backwards}});
  Check<T> check("recurrence", samples);
  for (Index n = 0; n < samples; ++n) {
    const Index before = backwards ? n + 1 : n - 1;
    const bool first = before < 0 || before == samples;
    const double s = first ? 0 : p[before], t = first ? 0 : q[before];
    check(p[n], (1.0 + a[n]) * s + b[n] * t + u[n]);
    check(q[n], c[n] * s + (1.0 + d[n]) * t + v[n]);
  }
}

template <class T>
void test_finite_filters(Index samples, Index size, Index taps, Index up, Index down) {
  const std::int32_t length = pick(0, samples), count = pick(0, size);
  const Index left = pick(0, 50), panels = (up + 15) / 16, phases = pick(1, 9);
  Tensor<T> x({1, samples}), h({1, taps}), weights({panels, taps, 16}), table({phases, 4, 32});
  Tensor<T> correlated({1, size}), periodic({1, size}), interpolated({1, size});
  Tensor<std::int32_t> starts({panels}, 40);
  auto lengths = integers({length}), counts = integers({count});
  run("correlate", {x, h, correlated}, 1, {{"left", left}});
  run("resample_periodic", {x, lengths, counts, weights, starts, periodic}, 1,
      {{"in_period", down}, {"out_period", up}});
  run("resample_interpolated", {x, lengths, counts, table, interpolated}, 1,
      {{"up", up}, {"down", down}, {"left", left}});

  Check<T> check("finite filters", taps);
  const auto at = [&](Index n, Index end) { return n >= 0 && n < end ? double(x[n]) : 0; };
  for (Index m = 0; m < size; ++m) {
    double sums[3] = {};
    const Index panel = m % up / 16, ticks = m * down % up * phases;
    for (Index t = 0; t < taps; ++t) {
      sums[0] += h[t] * at(m + t - left, samples);
      sums[1] += weights[(panel * taps + t) * 16 + m % up % 16] *
                 at(m / up * down + starts[panel] + t, length);
    }
    for (Index i = 0; i < 4 * 32; ++i) {
      const double weight =
          table[ticks / up * 4 * 32 + i] * std::pow(1.0 * (ticks % up) / up, i / 32);
      sums[2] += weight * at(m * down / up - left + i % 32, length);
    }
    check(correlated[m], sums[0]);
    check(periodic[m], m < count ? sums[1] : 0);
    // A random table is not continuous, so the piece that a boundary falls in matters.
    if (ticks % up != 0) check(interpolated[m], m < count ? sums[2] : 0);
  }
}

// A block of a signal with few enough harmonics comes out as the same harmonics at the new rate.
template <class T>
void test_spectral(Index n, Index m) {
  const Index blocks = pick(1, 40), bins = std::min(n, m) / 2, k = pick(0, bins - 1);
  Tensor<T> x({1, blocks * n}), y({1, blocks * m});
  Tensor<std::complex<T>> gains({bins}, 1.0 / n);
  gains[k] *= std::complex<T>(root(k, 7));
  for (Index i = 0; i < blocks * n; ++i) x[i] = (1 + i / n) * root(i * k, n).real();
  auto lengths = integers({INT32_MAX}), counts = integers({std::int32_t(pick(0, blocks * m))});
  run("resample_spectral", {x, lengths, counts, gains, y}, 1,
      {{"in_size", n}, {"in_hop", n}, {"out_size", m}, {"out_hop", m}, {"left", 0}});
  Check<T> check("resample_spectral", n);
  for (Index i = 0; i < blocks * m; ++i) {
    const Complex wave = Complex(gains[k]) * std::conj(root(i * k, m));
    check(y[i], i < counts[0] ? n * (1 + i / m) * wave.real() : 0);
  }
}

// A Gaussian filter, which is as short in time as in frequency.
template <class T>
void test_gridded(Index samples, Index up, Index down, bool varied) {
  constexpr double kDeviation = 2;
  const Index size = samples * up / down + 40, points = 500;
  const std::int32_t length = pick(0, samples), count = pick(0, size),
                     start = varied ? 0 : pick(-up, up);
  Tensor<T> x({1, samples}), response({points}), y({1, size});
  for (Index i = 0; i < points; ++i) {
    response[i] = std::exp(-2 * std::pow(kPi * kDeviation * (i - 1) / (2 * (points - 3)), 2));
  }
  auto lengths = integers({length}), counts = integers({count});
  auto given = integers({varied ? std::int32_t(down) : start});
  run("resample_gridded", {x, lengths, counts, given, response, y}, 1,
      {{"up", up},
       {"down", varied ? 1 : down},
       {"gain", 3},
       {"reach", 14},
       {"shifted", !varied},
       {"varied", varied}});
  Check<float> check("resample_gridded", samples);
  const double width = kDeviation * std::max(1.0 * down / up, 1.0);
  for (Index m = 0; m < size; ++m) {
    const double place = 1.0 * (m * down + start) / up;
    double sum = 0;
    for (Index n = std::max(place - 7 * width, 0.0); n < length && n < place + 7 * width; ++n) {
      sum += x[n] * std::exp(-std::pow((n - place) / width, 2) / 2);
    }
    check(y[m], m < count ? 3 * sum / (width * std::sqrt(2 * kPi)) : 0);
  }
}

template <class T>
void test_interpolate(Index samples, Index size) {
  Tensor<T> halves({1, 2, samples}), table({8, 2, 8}), y({1, size});
  auto step = integers({std::int32_t(pick(0, 5000))});
  run("interpolate", {halves, step, table, y}, 1, {{"bits", 10}});
  Check<T> check("interpolate", size);
  for (Index m = 0; m < size; ++m) {
    const double u = m * step[0] % 1024 / 1024.0 - 0.5;
    double sum = 0;
    for (Index t = 0, n = m * step[0] / 1024; t < 16 && n < 2 * samples; ++t, ++n) {
      for (int d = 0; d < 8; ++d) {
        sum += halves[n % 2 * samples + n / 2] * table[16 * d + t % 2 * 8 + t / 2] *
               std::pow(u, 7 - d);
      }
    }
    check(y[m], sum);
  }
}

template <class T>
void test_vocoder(Index time, Index size) {
  Tensor<std::complex<T>> x({1, 1, time}), y({1, 1, size}), start({1, 1}), end({1, 1});
  start[0] = T(pick(0, 1)) * std::complex<T>(root(pick(0, 99), 100));
  Tensor<T> shares({1, size});
  Tensor<std::int32_t> frames({1, size});
  for (auto& value : x.values) value *= std::complex<T>(root(pick(0, 99), 100));
  for (auto& frame : frames.values) frame = pick(0, time);
  auto lengths = integers({std::int32_t(pick(0, time))}),
       counts = integers({std::int32_t(pick(0, size))});
  run("vocoder", {x, lengths, counts, frames, shares, start, y, end}, 2, {});
  Check<T> check("vocoder", size);
  const auto at = [&](Index n) { return n < lengths[0] ? Complex(x[n]) : 0; };
  double phase = std::arg(start[0] == T(0) ? at(0) : Complex(start[0]));
  for (Index t = 0; t < size; ++t) {
    const Complex a = at(frames[t]), b = at(frames[t] + 1);
    const double magnitude = std::abs(a) + shares[t] * (std::abs(b) - std::abs(a));
    check(y[t], t < counts[0] ? magnitude * std::polar(1.0, phase) : 0);
    if (t < counts[0]) phase += std::arg(b) - std::arg(a);
  }
  check(end[0], std::polar(1.0, phase));
}

template <class T>
void test_median(Index count, Index size, Index stride, bool network) {
  Tensor<T> x({1, count + (size - 1) * stride}), y({1, count});
  Tensor<std::int32_t> offsets({size}), pairs({network * size * (size - 1), 2});  // A bubble sort.
  for (Index k = 0; k < size; ++k) offsets[k] = k * stride;
  for (Index i = 0; i < 2 * pairs.shape[0]; ++i) pairs[i] = i / 2 % (size - 1) + i % 2;
  run("median", {x, offsets, pairs, y}, 1, {});
  Check<T> check("median", size);
  for (Index n = 0; n < count; ++n) {
    std::vector<T> near;
    for (Index k = 0; k < size; ++k) near.push_back(x[n + k * stride]);
    std::sort(near.begin(), near.end());
    check(y[n], near[size / 2]);
  }
}

// In noise there are no ties, so a base is the one lowest sample between higher ones.
template <class T>
void test_peaks(Index samples) {
  Tensor<T> x({1, samples}), levels({1, samples});
  Tensor<std::int32_t> peaks({1, samples}), lasts = peaks, lefts = peaks, rights = peaks;
  Tensor<std::int32_t> starts = peaks, ends = peaks, count({1});
  auto lengths = integers({std::int32_t(samples)});
  run("maxima", {x, lengths, peaks, lasts, count}, 3, {});
  run("bases", {x, lengths, peaks, count, lefts, rights}, 2, {{"reach", samples}});
  run("crossings", {x, peaks, count, levels, lefts, rights, starts, ends}, 2, {});
  Index j = 0;
  bool good = true;
  const auto first = x.values.begin(), last = x.values.end();
  for (Index n = 1; n + 1 < samples; ++n) {
    if (x[n] < x[n - 1] || x[n] < x[n + 1]) continue;
    const auto higher = [&](T v) { return v > x[n]; };
    const auto low = [&](T v) { return v <= levels[j]; };
    const auto back = std::make_reverse_iterator(first + n + 1);
    const auto left = std::min_element(back, std::find_if(back, x.values.rend(), higher));
    const auto right = std::min_element(first + n, std::find_if(first + n, last, higher));
    good &= peaks[j] == n && lasts[j] == n && lefts[j] == n - (left - back) &&
            rights[j] == right - first;
    good &= starts[j] == n - (std::find_if(back, left, low) - back);
    good &= ends[j] == std::find_if(first + n, right, low) - first;
    ++j;
  }
  expect(good && count[0] == j, "peaks");

  auto at = integers({1, 3, 5, 8}), order = integers({0, 2, 3, 1}), kept = at;
  Tensor<std::int32_t> four({});
  four[0] = 4;
  run("spaced", {at, four, order, kept}, 1, {{"distance", 3}});
  expect(kept.values == std::vector<std::int32_t>{0, 1, 0, 1}, "spaced");
}

// Each stage's errors are computed afresh, by the polynomial so far and by its mirror image.
template <class T>
void test_burg(Index samples, Index order) {
  Tensor<T> x({1, samples}), found({1, order + 1});
  auto lengths = integers({std::int32_t(pick(0, samples))});
  run("burg", {x, lengths, found}, 1, {{"floor", 0}});
  std::vector<double> a{1};
  for (Index m = 1; m <= order; ++m) {
    double energy = 1e-300, cross = 0;
    for (Index n = m; n < lengths[0]; ++n) {
      double f = 0, b = 0;
      for (Index i = 0; i < m; ++i) f += a[i] * x[n - i], b += a[i] * x[n - m + i];
      energy += f * f + b * b, cross += f * b;
    }
    a.push_back(0);
    const std::vector<double> mirrored(a.rbegin(), a.rend());
    for (Index i = 0; i <= m; ++i) a[i] -= 2 * cross / energy * mirrored[i];
  }
  Check<T> check("burg", samples);
  for (Index i = 0; i <= order; ++i) check(found[i], a[i]);
}

using Words = std::array<std::uint32_t, 2>;

Words threefry(Words key, Words x) {
  const std::uint32_t keys[] = {key[0], key[1], key[0] ^ key[1] ^ 0x1BD11BDA};
  const int turns[] = {13, 15, 26, 6, 17, 29, 16, 24};
  for (int round = 0;; ++round) {
    if (round % 4 == 0) x[0] += keys[round / 4 % 3], x[1] += keys[(round / 4 + 1) % 3] + round / 4;
    if (round == 20) return x;
    x[0] += x[1];
    x[1] = (x[1] << turns[round % 8] | x[1] >> (32 - turns[round % 8])) ^ x[0];
  }
}

void test_threefry(Index count, std::uint32_t first) {
  Tensor<std::int32_t> key({1, 2}), both({1, count, 2}), mixed({1, count, 1});
  const Words words{std::uint32_t(generator()), std::uint32_t(generator())};
  key[0] = words[0], key[1] = words[1];
  run("threefry", {key, both}, 1, {{"first", first}});
  run("threefry", {key, mixed}, 1, {{"first", first}});
  bool same = true;
  for (Index n = 0; n < count; ++n) {
    const auto [a, b] = threefry(words, {0, std::uint32_t(first + n)});
    same &= both[2 * n] == std::int32_t(a) && both[2 * n + 1] == std::int32_t(b) &&
            mixed[n] == std::int32_t(a ^ b);
  }
  expect(same, "threefry, size " + std::to_string(count));
}

template <class T>
void test_all() {
  for (const Index n : {1, 2, 400, 441, 512, 874, 16000, 44100, 10007, 66150}) {
    for (const Index rows : {0, 1, 9}) test_fft<T>(rows, n);
  }
  test_framed<T>(400, 160, 48000, true);
  test_distance<T>(33000, 20000, 50000, false);
  test_framed<T>(44100, 30000, 50000, false);
  for (const bool backwards : {false, true}) test_cascade<T>(200000, 2, backwards);
  for (int trial = 0; trial < 30; ++trial) {
    const Index samples = trial < 3 ? trial : pick(0, 3000);
    test_framed<T>(pick(1, 70), pick(1, 100), samples, trial % 2);
    test_cascade<T>(2 * samples, pick(1, 4), trial % 2);
    test_recurrences<T>(samples, pick(1, 20));
    test_two_states<T>(samples, trial % 2);
    test_finite_filters<T>(samples, pick(0, 1) * pick(0, 2200), trial == 9 ? 600 : pick(0, 100),
                           pick(1, 50), pick(1, 50));
    test_spectral<T>(pick(2, 300), pick(2, 300));
    test_logarithm<T>(1 + 12 * samples, 1 + trial % 2);
    test_gridded<T>(3 * samples, pick(20, 400), pick(20, 400), trial % 2);
    test_distance<T>(pick(2, 70), pick(1, 100), samples, trial % 2);
    test_interpolate<T>(samples, pick(0, 900));
    test_burg<T>(samples, pick(1, 12));
    test_median<T>(samples / 3, pick(1, 9), pick(1, 20), trial % 2);
    test_median<T>(samples / 3, pick(1, 70), 1, false);
    test_peaks<T>(samples / 5);
    test_vocoder<T>(samples / 10, pick(0, 300));
  }
}

}  // namespace

void test_definitions() {
  test_all<float>();
  test_all<double>();
  expect(threefry({~0u, ~0u}, {~0u, ~0u}) == Words{0x1cb996fc, 0xbb002be7},
         "Random123's known answer");
  for (const Index count : {0, 1, 7, 33, 50001}) test_threefry(count, count % 3 * 1500000000u);
}
