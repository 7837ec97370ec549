#include "tests/operation_test.h"

int main() {
  for (const OperationTest& test : operation_tests) test.check_definition();
  test_random_calls();
  std::printf("%d passed, %d failed\n", passed.load(), failed.load());
  return failed != 0;
}
