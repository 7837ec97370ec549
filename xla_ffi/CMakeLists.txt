cmake_minimum_required(VERSION 3.18)
project(jaxdsp LANGUAGES CXX)

set(CMAKE_CXX_STANDARD 17)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)

find_package(Python REQUIRED COMPONENTS Interpreter)
find_package(Threads REQUIRED)
include(cmake/ducc0.cmake)

# The headers are copied because an isolated build has them at a new path each time, which would
# recompile everything.
execute_process(
  COMMAND "${Python_EXECUTABLE}" -c "import jaxlib; print(jaxlib.__path__[0], end='')"
  OUTPUT_VARIABLE jaxlib)
foreach(header api.h c_api.h ffi.h)
  configure_file("${jaxlib}/include/xla/ffi/api/${header}" "include/xla/ffi/api/${header}" COPYONLY)
endforeach()

file(GLOB kernel_sources CONFIGURE_DEPENDS kernels/*.cc)

function(add_installed_library name)
  add_library(${name} MODULE ${ARGN})
  set_target_properties(${name} PROPERTIES PREFIX "lib" SUFFIX ".so")
  install(TARGETS ${name} LIBRARY DESTINATION jaxdsp/_kernels)
endfunction()

# One shared object for each instruction set, exporting nothing but its handlers: within one
# object, the linker could hand baseline code an AVX copy of an inline function.
function(add_kernels isa vector_bytes)
  set(name jaxdsp_${isa})
  add_installed_library(${name} handlers.cc ${kernel_sources}
    "${DUCC0_SOURCE}/ducc0/infra/threading.cc")
  target_include_directories(${name} SYSTEM PRIVATE "${DUCC0_SOURCE}" "${CMAKE_BINARY_DIR}/include")
  target_compile_definitions(${name} PRIVATE
    JAXDSP_VECTOR_BYTES=${vector_bytes} DUCC0_NO_LOWLEVEL_THREADING)
  target_compile_options(${name} PRIVATE
    -Wall -Wextra -Wno-psabi -ffp-contract=fast -fno-math-errno -ffunction-sections
    "-ffile-prefix-map=${DUCC0_SOURCE}/=" "-ffile-prefix-map=${CMAKE_BINARY_DIR}/=" ${ARGN})
  target_link_libraries(${name} PRIVATE Threads::Threads)
  if(NOT APPLE)
    target_link_options(${name} PRIVATE
      "LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map"
      "LINKER:--gc-sections" "LINKER:--no-undefined")
  endif()
endfunction()

add_installed_library(jaxdsp_cpu cpu.cc)
add_kernels(baseline 16)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "^(x86_64|AMD64|amd64)$")
  add_kernels(avx2 32 -mavx2 -mfma -mtune=skylake)
  add_kernels(avx512 64 -mavx2 -mfma -mavx512f -mavx512dq -mavx512vl -mavx512bw
              -mtune=skylake-avx512 -mprefer-vector-width=512)
endif()
