# Sets DUCC0_SOURCE to the `src` folder of the pinned ducc0 release. Only its FFT and the
# infrastructure under it are compiled; those files are also offered under the BSD 3-clause licence.
set(version 0.42.0)
set(sha256 4e11c59b53a43355b053aebb2a62ee16eebeed026575f7d216cf09d437ce52ef)
set(DUCC0_SOURCE "${CMAKE_BINARY_DIR}/ducc0-${version}/src")
set(archive "$ENV{JAXDSP_DUCC0}")

if(IS_DIRECTORY "${archive}")
  set(DUCC0_SOURCE "${archive}/src")
elseif(NOT EXISTS "${DUCC0_SOURCE}")
  if(NOT archive)
    set(archive "${CMAKE_BINARY_DIR}/ducc0-${version}.tar.gz")
    # pip runs the build backend of what it downloads, so it must check the hash first.
    file(WRITE "${CMAKE_BINARY_DIR}/ducc0.txt" "ducc0==${version} --hash=sha256:${sha256}\n")
    execute_process(
      COMMAND "${Python_EXECUTABLE}" -m pip download --quiet --no-deps --no-binary ducc0
              --dest "${CMAKE_BINARY_DIR}" --require-hashes -r "${CMAKE_BINARY_DIR}/ducc0.txt")
  endif()
  if(NOT EXISTS "${archive}")
    message(FATAL_ERROR "${archive} is missing. To build offline, set JAXDSP_DUCC0 to the "
                        "absolute path of ducc0-${version}.tar.gz, or of its unpacked folder.")
  endif()
  file(SHA256 "${archive}" found)
  if(NOT found STREQUAL sha256)
    message(FATAL_ERROR "${archive} has SHA-256 ${found}; ducc0 ${version} has ${sha256}.")
  endif()
  file(ARCHIVE_EXTRACT INPUT "${archive}" DESTINATION "${CMAKE_BINARY_DIR}")
endif()
