#include "harness.h"

int main() {
  test_definitions();
  test_host_definitions();
  test_music_definitions();
  test_random_calls();
  std::printf("%d passed, %d failed\n", passed.load(), failed.load());
  return failed != 0;
}
