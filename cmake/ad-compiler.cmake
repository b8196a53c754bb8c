# Looks among the project's compilers for a clang or flang of one of the major versions that follow.
# Sets `version_out` to its version, or else `problem_out` to what the user has to do.
function(ad_find_compiler version_out problem_out)
  set(found "")
  foreach(language C CXX Fortran)
    if(NOT CMAKE_${language}_COMPILER_LOADED)
      continue()
    endif()
    set(compiler "${CMAKE_${language}_COMPILER_ID} ${CMAKE_${language}_COMPILER_VERSION}")
    list(APPEND found "${language} with ${compiler}")
    foreach(version IN LISTS ARGN)
      if(compiler MATCHES "^(Clang|LLVMFlang) ${version}\\.")
        set(${version_out} ${version} PARENT_SCOPE)
        set(${problem_out} "" PARENT_SCOPE)
        return()
      endif()
    endforeach()
  endforeach()

  list(JOIN found " and " found)
  list(JOIN ARGN " or " versions)
  string(CONCAT problem "libad is a plugin for clang ${versions}, but this project compiles ${found}. "
    "Configure a new build folder with\n  -DCMAKE_C_COMPILER=clang-${ARGV2} -DCMAKE_CXX_COMPILER=clang++-${ARGV2}\n"
    "  -DCMAKE_Fortran_COMPILER=flang-${ARGV2}, if it has Fortran\n"
    "Objects from clang link with those from GCC, so the derivatives may also be a library of their own.")
  set(${problem_out} "${problem}" PARENT_SCOPE)
endfunction()
