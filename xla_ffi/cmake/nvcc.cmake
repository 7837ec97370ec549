# Sets `nvcc` to NVIDIA's compiler, or to nothing if the CUDA kernels are not to be built.
#
# JAXDSP_CUDA=ON asks for them and OFF leaves them out. By default they are built on Linux, if there
# is a compiler or a driver for NVIDIA's cards. Where only the compiler is missing, pip fetches it.
set(nvcc_packages
  nvidia-cuda-nvcc==13.0.88 nvidia-nvvm==13.0.88 nvidia-cuda-crt==13.0.88
  nvidia-cuda-runtime==13.0.96 nvidia-cuda-cccl==13.0.85)

function(find_nvcc wanted)
  if(NOT wanted MATCHES "^(ON|OFF|)$")
    message(FATAL_ERROR "JAXDSP_CUDA must be ON, OFF or empty, got '${wanted}'.")
  endif()
  set(nvcc "" PARENT_SCOPE)
  if(wanted STREQUAL "OFF" OR (NOT wanted AND NOT CMAKE_SYSTEM_NAME STREQUAL "Linux"))
    return()
  endif()

  find_program(JAXDSP_NVCC nvcc)
  find_program(JAXDSP_NVIDIA_SMI nvidia-smi)
  set(found "${JAXDSP_NVCC}")
  if(found)
    execute_process(COMMAND "${found}" --version OUTPUT_VARIABLE version)
  endif()
  if(NOT version MATCHES "release (1[3-9]|[2-9][0-9])\\.")
    if(NOT wanted AND NOT JAXDSP_NVIDIA_SMI)
      return()
    endif()
    set(found "${CMAKE_BINARY_DIR}/nvcc/nvidia/cu13/bin/nvcc")
    if(NOT EXISTS "${found}")
      execute_process(COMMAND "${Python_EXECUTABLE}" -m pip install --quiet --no-deps
                              --only-binary :all: --target "${CMAKE_BINARY_DIR}/nvcc" ${nvcc_packages})
    endif()
  endif()

  # nvcc refuses a C++ compiler that is newer than it knows, which must not spoil a CPU's install.
  file(WRITE "${CMAKE_BINARY_DIR}/empty.cu" "")
  execute_process(COMMAND "${found}" -ccbin "${CMAKE_CXX_COMPILER}" -E "${CMAKE_BINARY_DIR}/empty.cu"
                  RESULT_VARIABLE failed OUTPUT_QUIET ERROR_VARIABLE reason)
  if(NOT failed)
    set(nvcc "${found}" PARENT_SCOPE)
  elseif(wanted)
    message(FATAL_ERROR "The CUDA kernels need a working nvcc 13. ${found}: ${failed}\n${reason}")
  else()
    message(WARNING "The CUDA kernels are left out. ${found}: ${failed}\n${reason}")
  endif()
endfunction()
