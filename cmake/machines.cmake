# The machines that programs can be compiled for. The plugin carries a runtime for each of AD_MACHINES:
# for its own, which comes first, and for the other if clang finds that one's C headers.
option(AD_CROSS "Also serve programs for the other machine, of x86-64 and AArch64" ON)
set(AD_CROSS_FLAGS "" CACHE STRING "What clang needs to find that machine's headers, such as --sysroot=DIR")

execute_process(COMMAND ${AD_CLANG} -dumpmachine OUTPUT_VARIABLE triple)
if(triple MATCHES "^x86_64-.*linux")
  set(AD_MACHINES x86_64)
  set(other aarch64)
  set(package libc6-dev-arm64-cross)
elseif(triple MATCHES "^aarch64-.*linux")
  set(AD_MACHINES aarch64)
  set(other x86_64)
  set(package libc6-dev-amd64-cross)
else()
  message(FATAL_ERROR "libad builds on Linux for x86-64 or AArch64, but this clang is for ${triple}")
endif()

if(SKBUILD) # a wheel compiles for the machine that it runs on
  return()
elseif(NOT AD_CROSS)
  message(STATUS "Leaving out programs for ${other}: AD_CROSS is off")
  return()
endif()

separate_arguments(flags UNIX_COMMAND "--target=${other}-linux-gnu ${AD_CROSS_FLAGS}")
execute_process(COMMAND ${AD_CLANG} ${flags} -fsyntax-only ${CMAKE_CURRENT_LIST_DIR}/has_headers.c
                RESULT_VARIABLE lacks_headers OUTPUT_QUIET ERROR_QUIET)
if(lacks_headers)
  message(STATUS "Leaving out programs for ${other}: they need its C headers (Debian: ${package})")
  return()
endif()
list(APPEND AD_MACHINES ${other})
set(AD_FLAGS_FOR_${other} ${flags})
