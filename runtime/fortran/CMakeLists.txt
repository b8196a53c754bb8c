# The module `ad` has no code, so flang only writes its interface, beside the headers.
find_program(AD_FLANG flang HINTS ${LLVM_TOOLS_BINARY_DIR} NO_DEFAULT_PATH)
if(NOT AD_FLANG OR LLVM_VERSION_MAJOR LESS 22)
  message(STATUS "Leaving out the Fortran module: it needs flang 22")
  return()
endif()

set(module ${PROJECT_BINARY_DIR}/include/ad.mod)
add_custom_command(
  OUTPUT ${module}
  COMMAND ${AD_FLANG} -fsyntax-only -module-dir ${PROJECT_BINARY_DIR}/include ${CMAKE_CURRENT_SOURCE_DIR}/ad.f90
  COMMAND ${CMAKE_COMMAND} -E touch ${module}
  DEPENDS ad.f90)
add_custom_target(ad-fortran-module DEPENDS ${module})
add_dependencies(ad-core ad-fortran-module)
