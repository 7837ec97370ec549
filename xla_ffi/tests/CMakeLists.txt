cmake_minimum_required(VERSION 3.18)
project(jaxdsp_kernels_test LANGUAGES CXX)

set(VECTOR_BYTES 16 CACHE STRING "The vector width. Any width runs on any processor.")
include(../cmake/kernels.cmake)

# Each operation's tests lie beside it. They share headers, and so compile sooner together.
file(GLOB op_tests CONFIGURE_DEPENDS "${root}/ops/*/test_cpu.cc")
add_executable(kernels_test main.cc random_calls.cc ${op_tests})
set_target_properties(kernels_test PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
set_source_files_properties(${op_tests} PROPERTIES UNITY_GROUP op_tests)
target_kernels(kernels_test ${VECTOR_BYTES})

# Checking the pinned ducc0's own arithmetic would double the build. The address and thread
# sanitizers, which can see us misuse it, stay on.
set_source_files_properties("${root}/fft/ducc0_transform.cc" PROPERTIES
  COMPILE_OPTIONS -fno-sanitize=undefined SKIP_PRECOMPILE_HEADERS ON)
