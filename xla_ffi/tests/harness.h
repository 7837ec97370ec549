// What the C++ tests share. They need no Python, so they run under emulators and sanitizers.
#pragma once

#include <atomic>
#include <cmath>
#include <cstdio>
#include <map>
#include <random>
#include <string>

#include "runtime/host.h"

using jaxdsp::Index;
using Options = std::map<std::string, double>;

inline std::atomic<int> passed{0}, failed{0};
inline thread_local std::mt19937 generator(1);

inline Index pick(Index least, Index most) { return least + generator() % (most - least + 1); }

// Runs a kernel on three threads, and returns its error or an empty string.
inline std::string attempt(const char* kernel, const std::vector<jaxdsp::Array>& arrays,
                           int results, const Options& options) {
  std::vector<const char*> names;
  std::vector<double> values;
  for (const auto& [name, value] : options) {
    names.push_back(name.c_str());
    values.push_back(value);
  }
  std::vector<Index> words;
  for (const jaxdsp::Array& array : arrays) {
    words.insert(words.end(), {Index(array.type), Index(array.data), array.rank});
    words.insert(words.end(), array.shape, array.shape + array.rank);
  }
  char error[200] = "";
  jaxdsp_run(kernel, words.data(), arrays.size() - results, results, names.data(), values.data(),
             names.size(), /*threads=*/3, error, sizeof error);
  return error;
}

inline void expect(bool good, const std::string& what) {
  ++(good ? passed : failed);
  if (!good) std::printf("FAILED %s\n", what.c_str());
}
