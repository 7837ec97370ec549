# Compiles the kernels and their C entry into `target`, for vectors of `vector_bytes`. Further
# arguments are compiler flags.
include("${CMAKE_CURRENT_LIST_DIR}/common.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/ducc0.cmake")

file(GLOB kernel_sources CONFIGURE_DEPENDS "${root}/ops/*/cpu*.cc" "${root}/fft/*.cc")
list_kernels(cpu_kernels.inc ${kernel_sources})

function(target_kernels target vector_bytes)
  target_sources(${target} PRIVATE
    ${kernel_sources} "${root}/runtime/fork.cc" "${root}/runtime/host.cc"
    "${root}/runtime/parallel.cc" "${DUCC0_SOURCE}/ducc0/infra/threading.cc")
  target_include_directories(${target} SYSTEM PRIVATE "${DUCC0_SOURCE}")
  target_compile_definitions(${target} PRIVATE
    JAXDSP_VECTOR_BYTES=${vector_bytes} DUCC0_NO_LOWLEVEL_THREADING)
  target_compile_options(${target} PRIVATE
    -Wall -Wextra -Wno-psabi -ffp-contract=fast -fno-math-errno -ffunction-sections
    "-ffile-prefix-map=${DUCC0_SOURCE}/=" "-ffile-prefix-map=${CMAKE_BINARY_DIR}/=" ${ARGN})
  # Parsing these again for each kernel would take a third of the build.
  target_precompile_headers(${target} PRIVATE
    "${root}/runtime/call.h" "${root}/runtime/scratch.h"
    <array> <limits> <mutex> <numeric> <optional>)
  target_link_libraries(${target} PRIVATE Threads::Threads)
endfunction()
