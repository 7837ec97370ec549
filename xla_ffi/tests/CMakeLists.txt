cmake_minimum_required(VERSION 3.18)
project(jaxdsp_kernels_test LANGUAGES CXX)

set(VECTOR_BYTES 16 CACHE STRING "The vector width. Any width runs on any processor.")
include(../cmake/kernels.cmake)

add_executable(kernels_test
  main.cc definitions.cc host_definitions.cc music_definitions.cc random_calls.cc)
target_kernels(kernels_test ${VECTOR_BYTES})

# Checking the pinned ducc0's own arithmetic would double the build. The address and thread
# sanitizers, which can see us misuse it, stay on.
set_source_files_properties("${root}/kernels/ducc0_transform.cc" PROPERTIES
  COMPILE_OPTIONS -fno-sanitize=undefined SKIP_PRECOMPILE_HEADERS ON)
