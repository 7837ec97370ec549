# What every build here shares.
set(CMAKE_CXX_STANDARD 17)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)

find_package(Python REQUIRED COMPONENTS Interpreter)
find_package(Threads REQUIRED)
get_filename_component(root "${CMAKE_CURRENT_LIST_DIR}" DIRECTORY)
include_directories("${root}")
include_directories(SYSTEM "${CMAKE_BINARY_DIR}/include")

# Gives a library XLA's headers, from the Python's jaxlib, and hides all of it but its entries.
function(target_xla_handlers target)
  # The headers are copied because an isolated build has them at a new path each time, which would
  # recompile everything.
  execute_process(
    COMMAND "${Python_EXECUTABLE}" -c "import jaxlib; print(jaxlib.__path__[0], end='')"
    OUTPUT_VARIABLE jaxlib)
  foreach(header api.h c_api.h ffi.h)
    configure_file("${jaxlib}/include/xla/ffi/api/${header}"
                   "${CMAKE_BINARY_DIR}/include/xla/ffi/api/${header}" COPYONLY)
  endforeach()
  if(NOT APPLE)
    target_link_options(${target} PRIVATE
      "LINKER:--version-script=${root}/runtime/exports.map" "LINKER:--gc-sections" "LINKER:--no-undefined")
  endif()
endfunction()

# Writes the header `name`, with a line JAXDSP_KERNEL(kernel) for each kernel that the sources after
# it define. The files that need every kernel include it, so no list is kept by hand.
function(list_kernels name)
  set(kernels "")
  foreach(source ${ARGN})
    file(STRINGS "${source}" definitions REGEX "^JAXDSP_DEFINE_")
    foreach(definition ${definitions})
      string(REGEX MATCH "\\([a-z0-9_]+" kernel "${definition}")
      string(APPEND kernels "JAXDSP_KERNEL${kernel})\n")
    endforeach()
  endforeach()
  file(CONFIGURE OUTPUT "${CMAKE_BINARY_DIR}/include/${name}" CONTENT "${kernels}")
endfunction()
