// Tests the CUDA kernels on the stand-in. Each array is its own exact allocation, so the address
// sanitizer sees any stray access.
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <list>
#include <utility>

#include "tests/stand_in/cases.h"

namespace {

using jaxdsp::Array;

constexpr Index kRows = 2;

class TestCall final : public jaxdsp::gpu::Call {
 public:
  explicit TestCall(const Request& request) : options_(request.options) {
    operands = request.operands, results = request.results;
    operands.insert(operands.end(), request.tables.begin(), request.tables.end());
  }
  double real(std::string_view name) const override { return options_.at(std::string(name)); }

 private:
  const Options& options_;
};

// Returns the error, or an empty string.
std::string attempt(const Request& request) {
  try {
    request.kernel(TestCall(request));
    return "";
  } catch (const std::exception& error) {
    return error.what();
  }
}

std::size_t bytes_of(const Array& array) {
  constexpr std::size_t kBytes[] = {4, 4, 8, 8, 16};
  std::size_t bytes = kBytes[static_cast<int>(array.type)];
  for (int axis = 0; axis < array.rank; ++axis) bytes *= array.shape[axis];
  return bytes;
}

void run_once(const Request& request) {
  const std::string error = attempt(request);
  expect(error.empty(), error);
}

// The second run takes its blocks, warps and lanes in another order.
void run_twice(const Request& request) {
  const auto results = [&] {
    std::string bytes;
    for (const Array& y : request.results) std::fill_n((char*)y.data, bytes_of(y), 0xff);
    run_once(request);
    for (const Array& y : request.results) bytes.append((char*)y.data, bytes_of(y));
    return bytes;
  };
  expect(results() == results(), "every run gives the same bits");
}

// Runs a row as the last of so many that it lies past element 2^31. The others are never touched.
void run_far(const Request& request) {
  const Index rows = (Index(1) << 31) / std::max<Index>(request.operands[0].extent(0), 64) + 2;
  Request far = request;
  std::list<std::vector<Index>> shapes;
  const auto last_row = [&](const Array& array) {
    return static_cast<char*>(array.data) + bytes_of(array) / rows * (rows - 1);
  };
  for (Arrays* arrays : {&far.operands, &far.results}) {
    for (Array& array : *arrays) {
      const Array row = array;
      shapes.emplace_back(row.shape, row.shape + row.rank)[0] = rows;
      array.shape = shapes.back().data();
      array.data = mmap(nullptr, bytes_of(array) + 1, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
      jaxdsp::require(array.data != MAP_FAILED, "the address space is too small");
      std::copy_n(static_cast<char*>(row.data), bytes_of(row), last_row(array));
    }
  }
  // As many blocks as the row has on its own, in the largest of its launches.
  Index blocks = 1;
  stand_in::settings.last_blocks = 0;
  stand_in::settings.on_launch = [&](unsigned grid, auto&) {
    blocks = std::max<Index>(blocks, grid);
    return cudaSuccess;
  };
  run_once(request);
  stand_in::settings = {"", blocks, {}};
  run_once(far);
  stand_in::settings = {};
  for (std::size_t i = 0; i < far.results.size(); ++i) {
    const Array& row = request.results[i];
    std::copy_n(last_row(far.results[i]), bytes_of(row), static_cast<char*>(row.data));
  }
  for (Arrays* arrays : {&far.operands, &far.results}) {
    for (const Array& array : *arrays) munmap(array.data, bytes_of(array) + 1);
  }
}

int damaged = 0, refused = 0;

// A call with one thing wrong must be refused, or else stay within its arrays.
void run_after_damaged_calls(const Request& request) {
  for (int trial = 0; trial < 6; ++trial) {
    Request wrong = request;
    Arrays& arrays = pick(0, 1) ? wrong.operands : wrong.results;
    Array& array = arrays[pick(0, arrays.size() - 1)];
    std::vector<Index> shape(array.shape, array.shape + array.rank);
    array.shape = shape.data();
    if (const Index kind = pick(0, 4); kind == 0) {
      arrays.pop_back();
    } else if (kind == 1 && !wrong.options.empty()) {
      constexpr double kValues[] = {-1, 0, 1, 3, 1e6, 1e30, NAN};
      std::next(wrong.options.begin(), pick(0, wrong.options.size() - 1))->second =
          kValues[pick(0, 6)];
    } else {
      shape[pick(0, array.rank - 1)] /= 2;
    }
    ++damaged, refused += !attempt(wrong).empty();
  }
  stand_in::settings.on_launch = [](unsigned, auto&) { return cudaErrorInvalidConfiguration; };
  expect(attempt(request).find("launch failed") != std::string::npos,
         "a failed launch is an error");
  stand_in::settings = {};
  run_once(request);
}

void (*way)(const Request&) = run_once;

// Every barrier in the source, as "path:line".
std::vector<std::string> barriers() {
  std::vector<std::string> sites;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(SOURCE_ROOT)) {
    if (!entry.is_regular_file() || entry.path().parent_path().filename() == "stand_in") continue;
    std::ifstream file(entry.path());
    int number = 1;
    for (std::string line; std::getline(file, line); ++number) {
      if (line.find("__syncthreads") == std::string::npos) continue;
      sites.push_back(entry.path().string() + ":" + std::to_string(number));
    }
  }
  return sites;
}

// Runs in a child, since a race may end in a stray access. A race need not show in every order,
// so the cases are run for several rounds.
bool fails_without(const std::string& barrier, const std::vector<Case>& cases, int rounds) {
  std::fflush(stdout);
  if (fork() == 0) {
    close(STDOUT_FILENO), close(STDERR_FILENO);
    stand_in::settings.skipped_barrier = barrier;
    failed = 0, way = run_once;
    for (std::size_t i = 0; i < rounds * cases.size() && !failed; ++i)
      cases[i % cases.size()](kRows);
    _exit(failed != 0);
  }
  int status = 0;
  wait(&status);
  return status != 0;
}

}  // namespace

void send(const Request& request) { way(request); }

int main() {
  std::map<std::string, std::vector<Case>> cases_at;
  way = run_twice;
  for (const Case& one : all_cases) {
    one(kRows);
    for (const std::string site : std::exchange(stand_in::barriers_met, {})) {
      cases_at[site].push_back(one);
    }
  }
  way = run_far;
  for (const Case& one : all_cases) one(1);
  way = run_after_damaged_calls;
  for (const Case& one : all_cases) one(1);
  expect(2 * refused > damaged, "most damaged calls are refused");

  const std::vector<std::string> sites = barriers();
  expect(!sites.empty() && !fails_without("none", all_cases, 1),
         "a child passes with all barriers");
  for (const std::string& site : sites) {
    expect(fails_without(site, cases_at[site], 10), "no case needs the barrier at " + site);
  }
  std::printf("%d passed, %d failed; %zu barriers were taken out in turn\n", passed.load(),
              failed.load(), sites.size());
  return failed != 0;
}
