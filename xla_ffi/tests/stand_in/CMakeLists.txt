# Builds the CUDA kernels for the CPU: as a library for XLA, or as a test under the sanitizers.
cmake_minimum_required(VERSION 3.18)
project(jaxdsp_stand_in LANGUAGES CXX)

include(../../cmake/common.cmake)
file(GLOB cuda_sources CONFIGURE_DEPENDS "${root}/cuda/*.cu")
set_source_files_properties(${cuda_sources} PROPERTIES LANGUAGE CXX COMPILE_OPTIONS -xc++)
set_source_files_properties(fibers.cc PROPERTIES COMPILE_OPTIONS "-O2;-fno-sanitize=all")
set_source_files_properties(handlers.cc PROPERTIES COMPILE_OPTIONS -O0)
include_directories(.)
# The kernels view memory as several types.
add_compile_options(-Wall -Wextra -fno-strict-aliasing)

option(SANITIZED_TEST "Build the test in place of the library" OFF)
if(SANITIZED_TEST)
  add_executable(cuda_test ${cuda_sources} fibers.cc main.cc recurrences.cc transforms.cc)
  set(sanitizers
    -fsanitize=address,undefined -fno-sanitize=null,object-size -fno-sanitize-recover=all)
  target_compile_options(cuda_test PRIVATE -Og -g1 ${sanitizers})
  target_link_options(cuda_test PRIVATE ${sanitizers})
  target_compile_definitions(cuda_test PRIVATE CUDA_SOURCES="${root}/cuda")
else()
  add_library(jaxdsp_stand_in MODULE ${cuda_sources} fibers.cc handlers.cc)
  target_compile_options(jaxdsp_stand_in PRIVATE -O1)
  target_xla_handlers(jaxdsp_stand_in)
endif()
