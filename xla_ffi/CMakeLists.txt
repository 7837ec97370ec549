include(cmake/kernels.cmake)

function(add_installed_library name)
  add_library(${name} MODULE ${ARGN})
  set_target_properties(${name} PROPERTIES PREFIX "lib" SUFFIX ".so")
  install(TARGETS ${name} LIBRARY DESTINATION jaxdsp/_runtime)
endfunction()

# One shared object for each instruction set, exporting nothing but its entries: within one
# object, the linker could hand baseline code an AVX copy of an inline function.
function(add_kernels isa vector_bytes)
  set(name jaxdsp_${isa})
  add_installed_library(${name} runtime/handlers.cc)
  target_kernels(${name} ${vector_bytes} ${ARGN})
  target_xla_handlers(${name})
endfunction()

add_installed_library(jaxdsp_isa runtime/isa.cc)
add_subdirectory(cuda)
add_subdirectory(python)

# Levels are those of isa.cc.
option(JAXDSP_ONE_ISA "Build only the instruction set that this processor will use" OFF)
if(NOT CMAKE_SYSTEM_PROCESSOR MATCHES "^(x86_64|AMD64|amd64)$")
  set(levels 0)
elseif(JAXDSP_ONE_ISA)
  try_run(levels compiled "${CMAKE_BINARY_DIR}" "${CMAKE_CURRENT_SOURCE_DIR}/runtime/isa.cc"
          COMPILE_DEFINITIONS -DJAXDSP_PROBE)
else()
  set(levels 0 1 2)
endif()

if(0 IN_LIST levels)
  add_kernels(baseline 16)
endif()
if(1 IN_LIST levels)
  add_kernels(avx2 32 -mavx2 -mfma -mtune=skylake)
endif()
if(2 IN_LIST levels)
  add_kernels(avx512 64 -mavx2 -mfma -mavx512f -mavx512dq -mavx512vl -mavx512bw
              -mtune=skylake-avx512 -mprefer-vector-width=512)
endif()
