# Builds the CUDA kernels: as part of an install, or alone, which needs no network.
cmake_minimum_required(VERSION 3.18)
project(jaxdsp_cuda LANGUAGES CXX)

include(../cmake/common.cmake)
include(../cmake/nvcc.cmake)
find_nvcc("$ENV{JAXDSP_CUDA}")
if(NOT nvcc)
  return()
endif()

# One pass through the front end serves all cards. The driver compiles the PTX for any not listed.
set(JAXDSP_CUDA_CODE "sm_80,sm_90,sm_120,compute_75" CACHE STRING "What nvcc is to generate")
execute_process(COMMAND "${nvcc}" --dryrun -E "${CMAKE_BINARY_DIR}/empty.cu" ERROR_VARIABLE plan)
string(REGEX MATCH "INCLUDES=\"-I([^\"]*)/include\"" _ "${plan}")
set(toolkit "${CMAKE_MATCH_1}")

file(GLOB sources CONFIGURE_DEPENDS "${root}/ops/*/*.cu")
file(GLOB headers CONFIGURE_DEPENDS "${root}/*/*.h" "${root}/ops/*/*.h")
list_kernels(cuda_kernels.inc ${sources})
foreach(source ${sources})
  string(REGEX REPLACE ".*/ops/(.*)/(.*)\\.cu" "\\1_\\2" name "${source}")
  add_custom_command(
    OUTPUT ${name}.o
    COMMAND "${nvcc}" -ccbin "${CMAKE_CXX_COMPILER}" -std=c++17 --expt-relaxed-constexpr
            -arch=compute_75 -code=${JAXDSP_CUDA_CODE} -O1 -compress-mode=size
            -Xcompiler=-fPIC,-fvisibility=hidden "-I${root}"
            $ENV{JAXDSP_NVCC_FLAGS} -c "${source}" -o ${name}.o
    DEPENDS "${source}" ${headers}
    VERBATIM)
  list(APPEND objects ${name}.o)
endforeach()

# CUDA's runtime is linked in. It loads the driver at the first launch, and needs nothing else.
find_library(JAXDSP_CUDART cudart_static PATHS "${toolkit}" PATH_SUFFIXES lib lib64 NO_DEFAULT_PATH)
add_library(jaxdsp_cuda MODULE handlers.cc ${objects})
target_xla_handlers(jaxdsp_cuda)
target_include_directories(jaxdsp_cuda SYSTEM PRIVATE "${toolkit}/include")
target_link_libraries(jaxdsp_cuda PRIVATE "${JAXDSP_CUDART}" Threads::Threads ${CMAKE_DL_LIBS} rt)
install(TARGETS jaxdsp_cuda LIBRARY DESTINATION jaxdsp/_runtime)
