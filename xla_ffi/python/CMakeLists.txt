# The module takes Python's symbols from the process, so it needs only the headers.
execute_process(
  COMMAND "${Python_EXECUTABLE}" -c
          "import numpy, sysconfig; print(sysconfig.get_path('include'), numpy.get_include(), sep=';', end='')"
  OUTPUT_VARIABLE headers)
list(GET headers 0 python_headers)
if(NOT EXISTS "${python_headers}/Python.h")
  message(FATAL_ERROR "There is no Python.h in ${python_headers}. On Debian, install python3-dev.")
endif()

add_library(binding MODULE binding.cc)
set_target_properties(binding PROPERTIES PREFIX "_" SUFFIX ".abi3.so")
target_include_directories(binding SYSTEM PRIVATE ${headers})
target_compile_definitions(binding PRIVATE Py_LIMITED_API=0x030B0000)
target_compile_options(binding PRIVATE -Wall)
if(APPLE)
  target_link_options(binding PRIVATE "LINKER:-undefined,dynamic_lookup")
endif()
install(TARGETS binding LIBRARY DESTINATION jaxdsp/_runtime)
