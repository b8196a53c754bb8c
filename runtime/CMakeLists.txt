# The runtime is one piece of bitcode inside the plugin, and each family of library rules another. Each
# machine has its own, since clang has settled the ABI, `long double` and the system calls by then.
include(families.cmake)
file(GLOB sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}
     *.c budget/*.c contexts/*.c contraction/*.c cuda/*.c fortran/*.c models/*.c solve/*.c sparse/*.c threads/*.c)
list(FILTER sources EXCLUDE REGEX "/family.c$")

foreach(machine IN LISTS AD_MACHINES)
  set(parts "")
  foreach(source IN LISTS sources)
    string(REPLACE "/" "_" part "${source}.${machine}.bc")
    set(part ${CMAKE_CURRENT_BINARY_DIR}/${part})
    ad_compile_bitcode(${part} ${source} ${AD_FLAGS_FOR_${machine}})
    list(APPEND parts ${part})
  endforeach()
  set(stem ${CMAKE_CURRENT_BINARY_DIR}/runtime.${machine})
  add_custom_command(OUTPUT ${stem}.bc COMMAND ${AD_LLVM_LINK} ${parts} -o ${stem}.bc DEPENDS ${parts})
  list(APPEND runtimes ${stem}.bc)
  ad_list_bitcode(runtime ${machine} runtime ${stem} ${stem}.bc)
endforeach()

add_custom_target(ad-runtime DEPENDS ${runtimes})
add_dependencies(ad-core ad-runtime)

# Never built: it tells clang-tidy and editors the flags of what becomes the host's bitcode.
file(GLOB_RECURSE host_sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.c)
list(FILTER host_sources EXCLUDE REGEX "^(device|nn)/")
add_library(ad-runtime-flags OBJECT EXCLUDE_FROM_ALL ${host_sources})

# The plugin supplies the headers from the folder `include` beside it.
file(GLOB_RECURSE headers CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} include/*)
foreach(header IN LISTS headers)
  configure_file(${header} ${PROJECT_BINARY_DIR}/${header} COPYONLY)
endforeach()

add_subdirectory(blas)
add_subdirectory(cublas)
add_subdirectory(cudnn)
add_subdirectory(device)
add_subdirectory(eigen)
add_subdirectory(fftw)
add_subdirectory(fortran)
add_subdirectory(nn)
add_subdirectory(suitesparse)
add_subdirectory(solve)
